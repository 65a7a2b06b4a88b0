"""Write distilled workflows without replacing anything that is not theirs to replace."""

import os
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from envbuild.atomic import write_atomically
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import JsonObject
from envbuild.workflows.distill.compose import Distilled
from envbuild.workflows.distill.recording import Recording
from envbuild.workflows.files import Tool, check_tool, parse_workflow, read_workflow
from envbuild.workflows.model import Workflow
from envbuild.workflows.yamlfile import dump_yaml


def write_workflows(recording: Recording, distilled: Distilled, output: Path, sign_in_path: Path | None) -> Tool:
    """Write the tool to `output`, and its sign-in beside it unless the same one is already there."""
    if output.exists() and output.stat().st_size:
        existing = _existing(output)
        if existing is None or (existing.kind == "sign-in" and distilled.tool is not None):
            what = "not a workflow" if existing is None else "a sign-in, which other workflows may use"
            raise EnvbuildError(f"{output} exists and is {what}", "choose another path for -o")
    files: dict[Path, JsonObject] = {}
    sign_in = parse_workflow(distilled.sign_in, output) if distilled.sign_in else None
    if distilled.tool is None:
        document = distilled.sign_in or {}
    else:
        if sign_in_path is None and sign_in:
            sign_in_path = next(
                path for path in _sign_in_paths(output) if not path.exists() or _serves_as(path, sign_in)
            )
        if sign_in_path is not None and sign_in_path.resolve() == output.resolve():
            raise EnvbuildError("the workflow and its sign-in cannot be one file", "choose another path for -o")
        if sign_in_path is not None and (sign_in_path.exists() or not distilled.sign_in):
            sign_in = read_workflow(sign_in_path)
        elif sign_in_path is not None and distilled.sign_in:
            files[sign_in_path] = distilled.sign_in
        document = _with_sign_in(distilled.tool, os.path.relpath(sign_in_path, output.parent) if sign_in_path else None)
    files[output] = document

    tool = check_tool(output, parse_workflow(document, output), sign_in)
    texts = {path: dump_yaml(content) for path, content in files.items()}
    if any(map(recording.holds_secret, texts.values())):
        message = "the goal sends a secret in a place that a workflow cannot fill, such as inside a field's name"
        raise EnvbuildError(message, "write this workflow by hand; docs/workflow-format.md describes the file")
    for path, text in texts.items():
        write_atomically(path, text)
    return tool


def _with_sign_in(tool: JsonObject, path: str | None) -> JsonObject:
    head = {key: tool[key] for key in ("version", "name", "description", "origin")}
    return head | ({"sign_in": Path(path).as_posix()} if path else {}) | tool


def _sign_in_paths(output: Path) -> Iterator[Path]:
    for number in count(1):
        path = output.with_name("sign-in.yaml" if number == 1 else f"sign-in-{number}.yaml")
        if path != output:
            yield path


def _existing(path: Path) -> Workflow | None:
    try:
        return read_workflow(path)
    except EnvbuildError:
        return None


def _serves_as(path: Path, sign_in: Workflow) -> bool:
    """Whether the file signs in the same way. It is then kept as it is, with whatever its owner has changed."""
    existing = _existing(path)
    if existing is None or existing.kind != "sign-in" or not set(sign_in.provides) <= set(existing.provides):
        return False
    writes = [[(step.method, step.path) for step in each.steps if step.is_write] for each in (existing, sign_in)]
    return writes[0] == writes[1] and existing.credentials.keys() == sign_in.credentials.keys()
