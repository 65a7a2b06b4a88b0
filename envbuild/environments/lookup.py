"""Find the type, field or operation that a user names, or say which one they may have meant."""

import re
from pathlib import PurePath
from urllib.parse import unquote

from envbuild.environments.engine.router import Router
from envbuild.environments.model import Model, Operation
from envbuild.environments.shown import Shown
from envbuild.environments.survey import FieldEntry, Survey
from envbuild.errors import EnvbuildError
from envbuild.wording import near_match


def route_shape(route: str) -> str:
    """A route without its parameters' names, which learning chooses."""
    return re.sub(r"\{\w+\}", "{}", route)


def require_type(model: Model, name: str) -> str:
    if name not in model.types:
        raise EnvbuildError(f"{model.name} has no type `{name}`", near_match(name, model.types))
    return name


def find_field(survey: Survey, label: str) -> FieldEntry:
    type_name, _, name = label.partition(".")
    fields = survey.fields[require_type(survey.model, type_name)]
    if name not in fields:
        labels = [entry.label for entry in fields.values()]
        raise EnvbuildError(f"{type_name} has no field `{name}`", near_match(label, labels))
    return fields[name]


def find_pages(survey: Survey, file: str) -> list[Shown]:
    """The uses of the template in a file."""
    name = PurePath(file).stem
    if found := [each for each in survey.all_pages() if each.page.template == name]:
        return found
    files = dict.fromkeys(survey.template_file(each.page.template) for each in survey.all_pages())
    raise EnvbuildError(f"{survey.model.name} has no template `{name}`", near_match(file, files))


def find_operations(model: Model, text: str) -> list[Operation]:
    """The operations with that name, label or route. A real path, or other parameter names, find the route too."""
    if named := [each for each in model.operations if text == each.name or (each.variant and text == each.label)]:
        return named
    method, _, path = text.strip().rpartition(" ") if text.lstrip().startswith("/") else text.strip().partition(" ")
    router: Router[Operation] = Router(model.aliases, model.routing.deep)
    for operation in model.operations:
        router.add(operation.method if method else "", operation.path, "", operation)
    segments = [unquote(each) for each in path.strip().partition("?")[0].split("/")[1:]]
    # Nobody remembers which routes end in a slash.
    for tried in (segments, [*segments, ""], segments[:-1] if segments[-1:] == [""] else segments):
        if segments and (found := router.match(method.upper(), tried, "")[0]):
            return found
    choices = [each.label if "/" in text else each.name for each in model.operations]
    raise EnvbuildError(f"{model.name} has no operation `{text}`", near_match(text, choices))
