"""Read and check a workflow file together with the sign-in it names."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from envbuild.errors import EnvbuildError
from envbuild.jsontypes import Json
from envbuild.wording import closest
from envbuild.workflows import model
from envbuild.workflows.model import FORMAT_VERSION, Workflow
from envbuild.workflows.template import names_in
from envbuild.workflows.yamlfile import parse_yaml

MAX_FILE_BYTES = 8 << 20
ORIGIN = "origin"  # the one name that every workflow has

_KEYS = {field.alias or name for part in model.Part.__subclasses__() for name, field in part.model_fields.items()}
_MEND = "correct the file, or write it again with `envbuild distill`"


@dataclass(frozen=True, slots=True)
class Tool:
    """A checked workflow. A sign-in that is run by itself is its own `sign_in`."""

    path: Path
    workflow: Workflow
    sign_in: Workflow | None = None


def load_tool(path: Path) -> Tool:
    workflow = read_workflow(path)
    return check_tool(path, workflow, read_workflow(path.parent / workflow.sign_in) if workflow.sign_in else None)


def check_tool(path: Path, workflow: Workflow, sign_in: Workflow | None) -> Tool:
    if workflow.kind == "sign-in":
        return Tool(path, workflow, workflow)
    if sign_in is not None and sign_in.kind != "sign-in":
        _refuse(path, [f"sign_in: {workflow.sign_in!r} is not a workflow of kind sign-in"])
    _refuse(path, _name_problems(workflow, sign_in.provides if sign_in else []))
    return Tool(path, workflow, sign_in)


def read_workflow(path: Path) -> Workflow:
    return parse_workflow(_read_document(path), path)


def parse_workflow(document: Json, path: Path) -> Workflow:
    if not isinstance(document, dict) or not document.keys() & {"steps", "version"}:
        raise EnvbuildError(f"{path} is not a workflow: it has no `steps`", "make one with `envbuild distill`")
    version = document.get("version")
    if type(version) is int and version > FORMAT_VERSION:
        raise EnvbuildError(f"{path} has format version {version}, and {FORMAT_VERSION} is known", "upgrade envbuild")
    if version != FORMAT_VERSION:
        _refuse(path, [f"version: must be the number {FORMAT_VERSION}"])
    try:
        workflow = Workflow.model_validate(document)
    except ValidationError as error:
        raise _invalid(path, map(_explain, error.errors())) from None
    _refuse(path, _kind_problems(workflow))
    if workflow.kind == "sign-in":
        _refuse(path, _name_problems(workflow, []))
    return workflow


def did_you_mean(name: str, known: Iterable[str]) -> str:
    nearest = closest(name, sorted(set(known) - {name}))
    return f"; did you mean {nearest}?" if nearest else ""


def _read_document(path: Path) -> Json:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or "not a file name"
        raise EnvbuildError(f"cannot read {str(path)!r}: {reason}", "give a file from `envbuild distill`") from None
    if len(content) > MAX_FILE_BYTES:
        raise EnvbuildError(f"{path} is not a workflow: it is over 8 MiB", "make one with `envbuild distill`")
    return parse_yaml(content, str(path))


def _invalid(path: Path, problems: Iterable[str]) -> EnvbuildError:
    return EnvbuildError("\n  ".join([f"{path} is not a valid workflow:", *problems]), _MEND)


def _refuse(path: Path, problems: Iterable[str]) -> None:
    if found := list(problems):
        raise _invalid(path, found)


def _explain(error: ErrorDetails) -> str:
    keys = [key for key in error["loc"] if key != "[key]"]
    place = "".join(f"[{key}]" if isinstance(key, int) else f".{repr(key)[1:-1]}" for key in keys).lstrip(".")
    wording = {
        "missing": "is required",
        "model_type": "must be a mapping",
        "dict_type": "must be a mapping",
        "string_type": "must be text; put it in quotes",
        "too_short": "has too few items",
        "extra_forbidden": f"unknown key{did_you_mean(str(keys[-1]), _KEYS)}" if keys else "",
    }
    plain = error["msg"].removeprefix("Value error, ").replace("Input should", "must")
    return f"{place}: {wording.get(error['type'], plain)}"


def _kind_problems(workflow: Workflow) -> Iterator[str]:
    foreign = ("sign_in", "fallback", "parameters") if workflow.kind == "sign-in" else ("page", "provides")
    yield from (f"{key}: is not for a workflow of kind {workflow.kind}" for key in foreign if getattr(workflow, key))
    if workflow.kind == "tool":
        asked = (name for name, credential in workflow.credentials.items() if credential.one_time)
        yield from (f"credentials.{name}: only a sign-in can ask for a one-time code" for name in asked)
    repeated = (name for name, count in Counter(step.id for step in workflow.steps).items() if count > 1)
    yield from (f"steps: the id {name} stands twice" for name in repeated)


def _name_problems(workflow: Workflow, provided: list[str]) -> Iterator[str]:
    """Every name has one meaning, and has its value by the time a step uses it."""
    given = [ORIGIN, *provided, *workflow.parameters, *workflow.credentials, *workflow.values]
    extracted = [name for step in workflow.steps for name in step.extract]
    yield from (f"the name {name} has two meanings" for name, count in Counter(given + extracted).items() if count > 1)
    yield from (f"provides: no step extracts {name}" for name in workflow.provides if name not in extracted)

    defaults = {name: list(names_in(parameter.default)) for name, parameter in workflow.parameters.items()}
    for name, needed in defaults.items():
        if any(other in defaults for other in needed):
            yield f"parameters.{name}.default: cannot name a parameter"
    known = set(given)
    for index, step in enumerate(workflow.steps):
        used = list(names_in(step.model_dump()))
        used += [needed for parameter in used for needed in defaults.get(parameter, [])]
        for name in dict.fromkeys(used):
            if name not in known:
                yield f"steps[{index}]: nothing before this step gives ${{{name}}}{did_you_mean(name, known)}"
        known.update(step.extract)
