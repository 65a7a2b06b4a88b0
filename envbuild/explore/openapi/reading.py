"""The routes of an OpenAPI 3 or Swagger 2 file. Of a server's address only the path is used, never the host."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from envbuild.explore.openapi.bodies import slots_for
from envbuild.explore.openapi.document import Document, items, members
from envbuild.explore.slots import Slot
from envbuild.jsontypes import Json, JsonObject

_METHODS = ("get", "post", "put", "patch", "delete")
_FORM = "application/x-www-form-urlencoded"
# A parameter is a whole segment, but for an extension. No segment may lead out of its folder.
_TEMPLATE = re.compile(r"(/(\{[^{}/]+\}(\.\w+)?|(?!\.\.?(/|$))[^{}/?#\\\s%]+))*/?")


@dataclass(frozen=True)
class Route:
    method: str
    template: str
    query: tuple[Slot, ...] = ()  # what it requires
    filters: tuple[Slot, ...] = ()  # optional parameters with few values
    body: tuple[Slot, ...] = ()
    media_type: str = ""
    shows: tuple[str, ...] = ()  # the fields of its answer
    says_created: bool = False

    @property
    def label(self) -> str:
        return f"{self.method} {self.template}"

    @property
    def shape(self) -> str:
        return shape_of(self.template)


@dataclass(frozen=True)
class Description:
    routes: tuple[Route, ...]
    prefixes: tuple[str, ...]

    def beside(self, recorded: Collection[str]) -> list[Route]:
        """Under the prefix with which most of them have one of the `recorded` shapes; else under the first."""
        prefix = max([*self.prefixes, ""], key=lambda at: sum(at + each.shape in recorded for each in self.routes))
        return [replace(each, template=prefix + each.template) for each in self.routes]


@lru_cache(maxsize=4096)
def shape_of(template: str) -> str:
    return re.sub(r"\{[^}]*\}", "{}", template).rstrip("/")


def read_description(path: Path) -> Description:
    """Raises `EnvbuildError` for a file that is of no use."""
    document, routes = Document(path), []
    for template, node in members(document.root.get("paths")).items():
        if template.startswith("/") and _TEMPLATE.fullmatch(template):
            item = document.resolved(node)
            plain = re.sub(r"\{[^}]*\}", lambda found: "{" + re.sub(r"\W", "_", found[0][1:-1]) + "}", template)
            routes += [_route(document, each, plain, item) for each in _METHODS if type(item.get(each)) is dict]
    if not routes:
        raise document.error("its `paths` list no route", "give the file that describes the application's API")
    return Description(tuple(routes), tuple(dict.fromkeys(_prefixes(document.root))))


def _prefixes(root: JsonObject) -> Iterator[str]:
    for server in [*map(members, items(root.get("servers"))), {"url": root.get("basePath")}]:
        if type(url := server.get("url")) is str:
            for name, variable in members(server.get("variables")).items():
                url = url.replace(f"{{{name}}}", str(members(variable).get("default", "")))
            path = ("/" + re.sub(r"^([^/]*//[^/]*|\{[^/]*\}|\.(?=/|$))", "", url).strip("/")).rstrip("/")
            if "{" not in path and _TEMPLATE.fullmatch(path):
                yield path


def _route(document: Document, method: str, template: str, item: JsonObject) -> Route:
    operation = members(item[method])
    listed = map(document.resolved, [*items(item.get("parameters")), *items(operation.get("parameters"))])
    parameters = {(str(each.get("in")), str(each.get("name"))): each for each in listed}
    query, filters = [], []
    for (where, name), parameter in parameters.items():
        if where == "query":
            schema = document.schema(parameter.get("schema") or parameter)
            slot = next(slots_for(document, schema, ("query", name)))
            if parameter.get("required") is True:
                query.append(slot)
            elif len(slot.choices) > 1:
                filters.append(slot)
    media_type, schema = _body(document, operation, parameters)
    body = tuple(slots_for(document, schema, ("body",))) if schema is not None else ()
    answers = members(operation.get("responses"))
    answer = document.resolved(next((each for status, each in answers.items() if status.startswith("2")), None))
    contents = [answer, *map(members, members(answer.get("content")).values())]
    shows = tuple(name for each in contents for name in document.schema(each.get("schema"))["properties"])
    return Route(method.upper(), template, tuple(query), tuple(filters), body, media_type, shows, "201" in answers)


def _body(document: Document, operation: JsonObject, parameters: dict[tuple[str, str], JsonObject]) -> tuple[str, Json]:
    """An empty schema stands for a body that cannot be written, and None for no body."""
    content = members(document.resolved(operation.get("requestBody")).get("content"))
    for media_type in sorted(content, key=lambda each: (not each.startswith("application/json"), "json" not in each)):
        if "json" in media_type or media_type.startswith(_FORM):
            return media_type, members(content[media_type]).get("schema") or {}
    if sent := [each.get("schema") or {} for (where, _), each in parameters.items() if where == "body"]:
        return "application/json", sent[0]
    if fields := {name: each for (where, name), each in parameters.items() if where == "formData"}:
        return _FORM, {"properties": fields, "required": [name for name in fields if fields[name].get("required")]}
    return "", {} if content else None
