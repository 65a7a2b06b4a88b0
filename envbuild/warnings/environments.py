"""Checks of an environment's folder."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeAlias

import yaml
from pydantic import BaseModel

from envbuild import pointers
from envbuild.capture.secrets.personal import scalars
from envbuild.capture.secrets.wording import counted, listed, safe_name, safe_pointer
from envbuild.codecs.bodies import decode_body
from envbuild.diagnostic import Diagnostic
from envbuild.environments.corrections.checking import correction_warnings
from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.model import Guard, Model, Operation, Page, Rule
from envbuild.environments.storage.files import MODEL, PAGES, RECORDINGS, STATE, load, read_json
from envbuild.environments.storage.overrides import OVERRIDES
from envbuild.environments.storage.tapes import REPLAY
from envbuild.pointers import Steps
from envbuild.safe_yaml import compose_yaml
from envbuild.warnings.codes import CONTRADICTED_CORRECTION, SINGLE_EXAMPLE, WITHHELD_RULE
from envbuild.warnings.personal import PersonalFields
from envbuild.warnings.positions import line_and_column, offsets
from envbuild.wire import Pairs, first

Positions: TypeAlias = dict[tuple[str, str], tuple[int, int]]


def environment_warnings(folder: Path) -> tuple[list[Diagnostic], Positions]:
    """The warnings, and the line and column of their pointers by file."""
    environment, file = load(folder), str(folder / MODEL)
    of_rules = _rule_warnings(environment.model, file)
    root = compose_yaml(_text(folder / MODEL), file) if of_rules else None
    positions = {(file, each): _position(root, each) for warning in of_rules for each in warning.pointers if root}
    in_state = _personal_in_state(folder / STATE, positions)
    recorded = [(each.body(), each.headers) for each in environment.recordings]
    calls = environment.tapes().calls
    taped = [
        body
        for each in calls
        for body in ((each.request.body, each.headers), (each.answer.body(), each.answer.headers))
    ]
    in_bodies = [*_personal_in_bodies(recorded, folder / RECORDINGS), *_personal_in_bodies(taped, folder / REPLAY)]
    return [*of_rules, *in_state, *in_bodies, *_contradicted(environment, folder, positions)], positions


def _contradicted(environment: Environment, folder: Path, positions: Positions) -> list[Diagnostic]:
    """What `learn` found against the corrections in the model, and what speaks against those made on load."""
    known = [*environment.model.warnings, *(each.to_json() for each in correction_warnings(environment))]
    warnings, file = [], str(folder / OVERRIDES)
    for each in known:
        if each.get("code") == CONTRADICTED_CORRECTION.name and Path(each["file"]).name == OVERRIDES:
            pointer = f"/line/{each['line']}"
            positions[file, pointer] = each["line"], 1
            warnings.append(CONTRADICTED_CORRECTION.warning(each["message"], file, [pointer]))
    return warnings


def _rule_warnings(model: Model, file: str) -> list[Diagnostic]:
    withheld: dict[str, str] = {}
    single: dict[str, str] = {}
    of_pages: set[str] = set()
    for steps, part in _parts(model, ()):
        if isinstance(part, Page):
            for name, slot in part.slots.items():
                # A slot counts once for its template. A page that was seen once is one finding, not one for each slot.
                file_name = f"{PAGES}/{safe_name(part.template)}.html"
                label = f"`{safe_name(name)}` in {file_name}" if slot.withheld else f"the slots of {file_name}"
                if (slot.withheld or slot.support == 1) and label not in of_pages:
                    of_pages.add(label)
                    (withheld if slot.withheld else single)[safe_pointer((*steps, "slots", name))] = label
        elif part.withheld:
            withheld[safe_pointer(steps)] = _label(model, steps, part)
        elif isinstance(part, Rule) and part.support == 1:
            single[safe_pointer(steps)] = _label(model, steps, part)
    warnings = []
    if withheld:
        claim = counted(len(withheld), "rule or operation is", "rules or operations are")
        warnings.append(WITHHELD_RULE.warning(f"{claim} withheld: {listed(withheld.values())}", file, withheld))
    if single:
        claim = counted(len(single), "rule rests", "rules rest")
        warnings.append(SINGLE_EXAMPLE.warning(f"{claim} on one example: {listed(single.values())}", file, single))
    return warnings


def _parts(value: object, steps: Steps) -> Iterator[tuple[Steps, Rule | Guard | Operation | Page]]:
    if isinstance(value, Rule | Guard | Operation | Page):
        yield steps, value
    members: Iterable[tuple[str | int, object]] = ()
    if isinstance(value, BaseModel) and not isinstance(value, Page):
        members = iter(value)
    elif isinstance(value, dict):
        members = value.items()
    elif isinstance(value, list):
        members = enumerate(value)
    for step, member in members:
        yield from _parts(member, (*steps, step))


def _label(model: Model, steps: Steps, part: Rule | Guard | Operation) -> str:
    if steps[0] != "operations":
        return f"`{safe_name(str(steps[1]))}.{safe_name(str(steps[3]))}`"
    operation = model.operations[int(steps[1])].label
    if isinstance(part, Operation):
        return operation
    return f"`{safe_name(part.name if isinstance(part, Guard) else str(steps[-1]))}` of {operation}"


def _position(node: yaml.Node, pointer: str) -> tuple[int, int]:
    mark = node.start_mark
    for step in pointers.split(pointer):
        if isinstance(node, yaml.SequenceNode) and step.isdecimal() and int(step) < len(node.value):
            node = node.value[int(step)]
            mark = node.start_mark
        elif isinstance(node, yaml.MappingNode) and (named := [pair for pair in node.value if pair[0].value == step]):
            mark, node = named[0][0].start_mark, named[0][1]
        else:
            break
    return mark.line + 1, mark.column + 1


def _personal_in_state(path: Path, positions: Positions) -> list[Diagnostic]:
    found = PersonalFields()
    found.look(scalars({"entities": read_json(path)["entities"]}))
    text = _text(path)
    places = offsets(text, found.first.values())
    positions.update({(str(path), each): line_and_column(text, places[at]) for each, at in found.first.items()})
    return found.warnings(str(path))


def _personal_in_bodies(bodies: list[tuple[bytes, Pairs]], path: Path) -> list[Diagnostic]:
    found = PersonalFields()
    for body, headers in bodies:
        found.look_in_body(decode_body(body, first(headers, "content-type") or ""))
    return found.warnings(str(path))


def _text(path: Path) -> str:
    content = path.read_bytes()
    return content.decode(json.detect_encoding(content), "replace")
