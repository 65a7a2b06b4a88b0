"""Check what a caller gives against a workflow's parameters."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from envbuild import decimals
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import Json, JsonObject
from envbuild.rules.values import NUMBERS
from envbuild.workflows.files import did_you_mean
from envbuild.workflows.model import Parameter, Workflow
from envbuild.workflows.template import UNSET, Upload, names_in, to_json

_TYPES: dict[str, tuple[tuple[type, ...], str]] = {
    "string": ((str,), "text"),
    "integer": ((int,), "a whole number"),
    "number": (NUMBERS, "a number"),
    "boolean": ((bool,), "true or false"),
    "array": ((list,), 'a JSON array such as ["a", "b"]'),
    "object": ((dict,), 'a JSON object such as {"a": 1}'),
    "any": ((str, *NUMBERS, bool, list, dict, type(None)), "a JSON value"),
    "file": ((Upload,), "a file"),
}
_FILE_SCHEMA = {
    "type": "object",
    "properties": {"filename": {"type": "string"}, "content": {"type": "string"}},
    "required": ["filename", "content"],
}


def parse_assignments(workflow: Workflow, assignments: Iterable[str]) -> JsonObject:
    """`name=value` texts as values of each parameter's type. A file parameter's value is a path."""
    given: JsonObject = {}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        if not equals:
            raise EnvbuildError("a parameter is given without =", "write -p name=value")
        if name in given:
            raise EnvbuildError(f"the parameter {name!r} is given twice", "give a list as a JSON array")
        given[name] = _from_text(workflow.parameters.get(name, Parameter()), text)
    return given


def check_arguments(workflow: Workflow, given: Mapping[str, Json]) -> JsonObject:
    """The arguments of one run. Those that are left to their default stay out; a default may await a step."""
    usage = ", ".join(_describe(name, parameter) for name, parameter in workflow.parameters.items())
    advice = f"{workflow.name} takes {usage or 'no parameters'}"
    for name in given:
        if name not in workflow.parameters:
            raise EnvbuildError(f"there is no parameter {name!r}{did_you_mean(name, workflow.parameters)}", advice)
    if missing := [name for name, parameter in workflow.parameters.items() if parameter.required and name not in given]:
        raise EnvbuildError(f"no value is given for {', '.join(missing)}", advice)

    arguments: JsonObject = {}
    for name, parameter in workflow.parameters.items():
        if name not in given:
            if not parameter.has_default:
                arguments[name] = UNSET
        elif parameter.optional and given[name] in (None, ""):
            arguments[name] = UNSET
        else:
            arguments[name] = _checked(name, parameter, given[name], advice)
    return arguments


def input_schema(workflow: Workflow) -> JsonObject:
    return {
        "type": "object",
        "properties": {name: _schema(parameter) for name, parameter in workflow.parameters.items()},
        "required": [name for name, parameter in workflow.parameters.items() if parameter.required],
        "additionalProperties": False,
    }


def _from_text(parameter: Parameter, text: str) -> Json:
    if parameter.type == "string" or not text:
        return text
    if parameter.type == "file":
        try:
            return Upload(Path(text).name, Path(text).read_bytes())
        except OSError as error:
            raise EnvbuildError(f"cannot read {text}: {error.strerror}", "give the path of the file to send") from None
    try:
        return decimals.loads(text.lower() if parameter.type == "boolean" else text)
    except (ValueError, RecursionError):
        return text


def _checked(name: str, parameter: Parameter, value: Json, advice: str) -> Json:
    types, wording = _TYPES[parameter.type]
    try:
        if parameter.type == "file" and isinstance(value, dict):
            # Callers that are not at the command line send content: they may not choose among this machine's files.
            value = Upload(str(value["filename"]), str(value["content"]).encode())
        json.dumps(value, allow_nan=False, default=str)
        to_json(value).encode()
    except (KeyError, ValueError, RecursionError):
        raise EnvbuildError(f"the value of {name} cannot be sent as {wording}", advice) from None
    if type(value) not in types and not (parameter.has_default and value == parameter.default):
        raise EnvbuildError(f"{name} must be {wording}", advice)
    return value


def _describe(name: str, parameter: Parameter) -> str:
    return f"{name} ({parameter.type}{'' if parameter.required else ', optional'})"


def _schema(parameter: Parameter) -> JsonObject:
    schema: JsonObject = {"file": dict(_FILE_SCHEMA), "any": {}}.get(parameter.type, {"type": parameter.type})
    if parameter.description:
        schema["description"] = parameter.description
    if parameter.example is not None and parameter.type != "file":
        schema["examples"] = [parameter.example]
    if parameter.default is not None and not any(names_in(parameter.default)):
        schema["default"] = parameter.default
    return schema
