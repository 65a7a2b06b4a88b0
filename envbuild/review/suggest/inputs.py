"""New values for a recorded call's inputs: like the recorded ones in form, and unlike them and each other."""

import copy
import re
import uuid
from dataclasses import dataclass
from itertools import count
from typing import Literal

from envbuild.environments.model import Operation
from envbuild.environments.survey import Survey
from envbuild.jsontypes import Json, JsonObject
from envbuild.names import words
from envbuild.rules import clock
from envbuild.rules.expressions import Call, Const, Expr, Path
from envbuild.rules.tokens import UUID
from envbuild.rules.values import ABSENT, as_list, as_text

Place = tuple[str, ...]  # `("body", "user", "name")`
Form = Literal["prose", "name", "choice", "fixed"]
_NAME_WORDS = frozenset(["name", "title", "slug", "key", "username", "login", "email", "label", "handle", "subject"])
# Neither in alphabetical order nor of one case, so that lists show how they sort.
_WORDS = ("Maple", "cedar", "Willow", "Aspen", "rowan", "Birch", "Spruce", "hazel", "Larch", "Olive", "Juniper")


@dataclass(frozen=True)
class Sent:
    """One input of a recorded call."""

    place: Place
    value: Json
    form: Form
    choices: list[Json]  # for `choice`, the other values that the application is known to hold

    @property
    def name(self) -> str:
        return ".".join(self.place)


def place_named(name: str) -> Place:
    return tuple(name.split("."))


def place_of(expr: Expr) -> Place | None:
    """The one part of the request that an expression reads."""
    sent = {(path.root, *path.parts) for path in expr.paths() if path.root in ("path", "query", "body")}
    return sent.pop() if len(sent) == 1 else None


def get(request: JsonObject, place: Place) -> Json:
    value: Json = request
    for step in place:
        value = value.get(step, ABSENT) if isinstance(value, dict) else ABSENT
    return value


def with_value(request: JsonObject, place: Place, value: Json) -> JsonObject:
    """A copy of the request with one value set, or removed if it is `ABSENT`."""
    changed = node = copy.deepcopy(request)
    for step in place[:-1]:
        if not isinstance(node.get(step), dict):
            if value is ABSENT:
                return changed
            node[step] = {}
        node = node[step]
    if value is ABSENT:
        node.pop(place[-1], None)
    else:
        node[place[-1]] = value
    return changed


def fields_fed_by(operation: Operation, place: Place) -> list[str]:
    rules = operation.effects[0].set.items() if operation.effects else ()
    return [name for name, rule in rules if Path(place[0], place[1:]) in rule.rule.paths()]


def fields_moved_by(survey: Survey, operation: Operation, place: Place) -> set[str]:
    """The fields that an input feeds, and those that are worked out from them."""
    fields = survey.model.types[operation.type or ""].fields
    rules = {name: each.computed for name, each in fields.items() if each.computed}
    rules |= operation.effects[0].set if operation.effects else {}
    moved = {*fields_fed_by(operation, place), place[-1]}
    while more := {
        name
        for name, rule in rules.items()
        if name not in moved and any(path.root == "this" and path.name in moved for path in rule.rule.paths())
    }:
        moved |= more
    return moved


def references(operation: Operation) -> dict[Place, tuple[str, str]]:
    """The inputs that name another entity, each with that entity's type and key."""
    found = {}
    for rule in (rule.rule for effect in operation.effects for rule in effect.set.values()):
        for node in rule.walk():
            match node:
                case Call(name="find", arguments=(Const(value=target), Const(value=key), Path() as source)):
                    if source.root in ("body", "query"):
                        found[source.root, *source.parts] = (target, key)
    return found


def repeated_keys(operation: Operation) -> dict[Place, tuple[str, str]]:
    """Where a body repeats the key by which the call finds an entity. An application may well go by the body's."""
    found = {}
    for locator in operation.find:
        for key, rule in (pair for way in locator.by for pair in way.items()):
            value = as_text(get(operation.example, place_of(rule) or ("",)))
            for place in _places(operation.example.get("body"), ("body",)):
                is_named = words(place[-1]) == words(f"{locator.type}_{key}") or (
                    place[-1] == key and locator.name == "this"
                )
                if is_named and as_text(get(operation.example, place)) == value:
                    found[place] = (locator.type, key)
    return found


def sent_by(survey: Survey, operation: Operation) -> list[Sent]:
    """The body's inputs, but for those that say which entity is meant."""
    located = {place_of(rule) for locator in operation.find for key in locator.by for rule in key.values()}
    located.update(repeated_keys(operation))
    linked, inputs = references(operation), []
    for place in _places(operation.example.get("body"), ("body",)):
        if place in located:
            continue
        value, known = get(operation.example, place), operation.inputs.get(".".join(place))
        fed = fields_fed_by(operation, place)
        field = place[-1] if place[-1] in fed or not fed else fed[0]
        held = [each for each in survey.values(operation.type or "", field) if type(each) is type(value)]
        is_key = field in survey.model.types[operation.type or ""].keys
        fixed = place in linked or (known is not None and known.only is not None)
        others = [not value] if type(value) is bool else [each for each in held if each != value]
        inputs.append(Sent(place, value, "fixed" if fixed else _form(place, value, held, is_key), others))
    return inputs


def _places(data: Json, above: Place) -> list[Place]:
    if not isinstance(data, dict):
        return [above] if len(above) > 1 else []
    return [place for key, member in data.items() for place in _places(member, (*above, key))]


def _form(place: Place, value: Json, held: list[Json], is_key: bool) -> Form:
    if type(value) is not str or clock.parse(value) or value.lstrip().startswith(("{", "[")):
        return "name" if is_key and type(value) is int else "choice" if type(value) in (bool, int, float) else "fixed"
    texts = [each for each in [value, *held] if each]
    is_enum = len(set(texts)) * 2 <= len(texts) - 2
    if any(" " in each for each in texts) and not is_enum:
        return "prose"
    return "name" if value and (is_key or not _NAME_WORDS.isdisjoint(words(place[-1]))) else "choice"


class Inventor:
    """Makes values that no earlier round made: each holds a mark that comes from the environment's clock."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        seconds = int(survey.model.clock)
        self._mark = "".join("bcdfghjklmnpqrstvwxz"[seconds // 20**power % 20] for power in range(3))
        self._numbers = count()

    def word(self) -> str:
        number = next(self._numbers)
        return f"{_WORDS[number % len(_WORDS)]}{self._mark}{number}"

    def other_than(self, sent: Sent) -> Json:
        if sent.form == "prose":
            return f"{self.word()} Trail"
        if sent.form == "name":
            return self.name_like(sent.value)
        return sent.choices[0] if sent.form == "choice" and sent.choices else sent.value

    def name_like(self, recorded: str | int) -> str | int:
        word = self.word().lower()
        unique = uuid.uuid5(uuid.NAMESPACE_OID, word)
        if isinstance(recorded, int) or recorded.isdecimal():
            return type(recorded)(10**8 + unique.int % 10**8)
        if UUID.fullmatch(recorded):
            return str(uuid.UUID(bytes=unique.bytes, version=4))
        local, _, domain = recorded.rpartition("@")
        separator = next(iter(re.findall(r"[-_]", recorded)), "")
        return f"{word}@{domain}" if local else f"{word}{separator}trail"

    def with_held_references(self, operation: Operation, request: JsonObject) -> JsonObject:
        """What the recorded call referred to may have been made, and deleted, by the recording itself."""
        for place, (type_name, key) in references(operation).items():
            value, held = get(request, place), self._survey.values(type_name, key)
            if value and held and not all(str(each) in map(str, held) for each in as_list(value)):
                request = with_value(request, place, held[:1] if type(value) is list else held[0])
        return request
