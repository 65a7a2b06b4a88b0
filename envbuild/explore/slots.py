"""What each value of a recorded request is: an entity's key, a text to be made anew, a choice, or none of these."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from envbuild.capture.secrets.names import is_credential_name
from envbuild.capture.secrets.standins import ANY_STAND_IN
from envbuild.environments.engine.calls import is_noise
from envbuild.environments.model import Model, Operation
from envbuild.explore.drafts import Draft, Place, at, leaves, name_of
from envbuild.explore.reading import Seen
from envbuild.explore.safety import may_displace
from envbuild.jsontypes import Json, JsonObject
from envbuild.learn.priors.names import is_id_like, is_name_like, is_plain_id, is_scalar_key, stem, tail
from envbuild.names import words
from envbuild.rules import clock
from envbuild.rules.expressions import Call, Const, Expr, Path
from envbuild.rules.values import ABSENT, as_list, as_text

# key: names the entity that the call is about. parent: names one that the route nests under. link: names any other.
# current: a field, sent back as it was read. stray: names something, but it is not known what.
Role = Literal["key", "parent", "link", "current", "name", "prose", "choice", "secret", "stray", "fixed"]
NAMING: tuple[Role, ...] = ("key", "parent", "link")
_PROSE = re.compile(r"(<\w+>)?[^\W\d][^{}*=;<>\\]* [^{}*=;<>\\]*(</\w+>)?\s*")
_MOST_CHOICES = 6


@dataclass(frozen=True)
class Slot:
    place: Place
    value: Json
    role: Role
    type: str = ""  # of the entity that it names
    field: str = ""  # of that entity; for any other role, the field that it feeds
    choices: tuple[Json, ...] = ()
    repeats: Place | None = None  # it has the value of this other slot


class Values:
    """What the captures show of each type's fields, and what each operation was sent."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.held: dict[tuple[str, str], dict[Json, Json]] = defaultdict(dict)  # by each entity's key and the value
        self.sent: dict[tuple[str, Place], list[Json]] = defaultdict(list)
        self.keys: dict[str, dict[tuple[str, str], None]] = defaultdict(dict)  # the types and fields that had a value
        self.since: dict[str, int] = {}  # how many calls came before each key was first shown
        self.calls = 0
        self.latest: dict[tuple[str, str, str], JsonObject] = {}

    def see(self, seen: Seen) -> None:
        keys = self.model.types[seen.type].keys if seen.type in self.model.types else []
        identity = repr([seen.fields.get(key) for key in keys[:1]])
        for name, value in seen.fields.items():
            if type(value) in (str, int, float, bool):
                self.held[seen.type, name][identity, value] = value
            if is_scalar_key(value) and (name in keys or (is_name_like(name) and "." not in name)):
                self.keys[as_text(value)][seen.type, name] = None
                self.since.setdefault(as_text(value), self.calls)
                self.latest.setdefault((seen.type, name, as_text(value)), {}).update(seen.fields)

    def of(self, type_name: str | None, field: str) -> list[Json]:
        return list(self.held.get((type_name or "", field), {}).values())

    def named_by(self, place: Place, value: Json, draft: Draft, own_type: str | None) -> tuple[str, str] | None:
        """The type and field of an entity that was seen with this value, if the names around the value agree."""
        holder = draft.get(place[:-1])
        beside = holder.values() if type(holder) is dict else holder
        said = {word for each in place[-3:] for word in (*words(each), *stem(each).split("_"))}
        said |= {"_".join(words(each)) for each in beside if type(each) is str}
        holders = sorted(self.keys.get(as_text(value), ()), key=lambda each: each[1] != place[-1])
        for type_name, name in holders:
            is_key = name in self.model.types[type_name].keys
            is_said = type_name.rpartition("_")[2] in said and (type_name != own_type or is_id_like(name_of(place)))
            is_below = "parent" in said and type_name == own_type and is_key
            is_token = is_key and is_id_like(name) and not as_text(value).isdecimal()
            if is_token or is_below or (is_said and (is_key or tail(name) == tail(place[-1]) or place[-1].isdecimal())):
                return type_name, name
        return None


def find_slots(values: Values, operation: Operation, draft: Draft, inputs: JsonObject) -> list[Slot]:
    """`inputs` is the request without what only chooses its operation. `values` holds what was seen before it."""
    named = dict(_named_by_rules(values.model, operation, draft))
    key = next((each for each in named.values() if each.role == "key"), None)
    current = values.latest.get((key.type, key.field, as_text(key.value)), {}) if key else {}
    slots: list[Slot] = []
    for place, value in draft.leaves():
        if at(inputs, place) is ABSENT:
            continue
        slot = Slot(place, value, "fixed", field=_field_fed_by(operation, place))
        if type(value) is str and ANY_STAND_IN.search(value):
            slot = replace(slot, role="secret" if is_credential_name(name_of(place)) else "fixed")
        elif place in named:
            slot = named[place]
        elif is_noise(name_of(place), value) or value in (None, ""):
            pass
        elif operation.kind == "update" and _is_sent_back(slot, current):
            slot = replace(slot, role="current")
        elif (
            is_scalar_key(value)
            and not _pages(operation, place)
            and (found := values.named_by(place, value, draft, operation.type))
        ):
            slot = Slot(place, value, "link", *found)
        else:
            slot = replace(slot, role="choice")
        slots.append(_as_repeat(slot, [*named.values(), *slots]))
    return [_as_part_of_a_copy(slot, slots, values) for slot in slots]


def _as_part_of_a_copy(slot: Slot, slots: list[Slot], values: Values) -> Slot:
    """A link may be sent as a whole copy of its entity. A new name in that copy could rename the entity."""
    for link in slots:
        is_copy = link.role == "link" and link.place[-1] == link.field and is_id_like(link.field) and link.place[2:]
        if is_copy and slot is not link and slot.place[: len(link.place) - 1] == link.place[:-1]:
            name = ".".join(slot.place[len(link.place) - 1 :])
            shown = values.latest.get((link.type, link.field, as_text(link.value)), {})
            is_field = is_scalar_key(slot.value) and shown.get(name) == slot.value
            return Slot(slot.place, slot.value, "link", link.type, name) if is_field else replace(slot, role="fixed")
    return slot


def settle(values: Values, operation: Operation, slot: Slot) -> Slot:
    """Tell texts from choices, once all the captures have been seen."""
    if slot.role != "choice":
        return slot
    name, value = name_of(slot.place), slot.value
    sent, held = values.sent[operation.label, slot.place], values.of(operation.type, slot.field)
    alike = [each for each in [value, *sent, *held] if type(each) is type(value) and each != ""]
    is_enum = len(held) > 3 and len(set(held) - {""}) * 2 <= len([each for each in held if each != ""])
    type_ = values.model.types.get(operation.type or "")
    is_key = slot.place[0] == "path" or (type_ is not None and slot.field in type_.keys)
    if operation.kind in ("create", "update") and slot.place[0] != "query" and not _only_echoed(operation, slot):
        is_text = type(value) is str and not clock.parse(value) and not value.startswith(("{", "[", "http"))
        if is_key and slot.place[0] == "path" and operation.kind == "update":
            return replace(slot, role="stray")
        if is_key or (is_text and is_name_like(name) and not is_enum and len(slot.place) <= _depth(values, operation)):
            is_title = any(type(each) is str and " " in each for each in alike)
            return replace(slot, role="name", choices=("title",) if is_title else ())
        if is_text and not is_enum and any(map(_PROSE.fullmatch, alike if value.isalnum() else [value])):
            return replace(slot, role="prose")
    if slot.place[0] == "path" or (is_id_like(name) and type(value) is not bool and not _only_echoed(operation, slot)):
        return replace(slot, role="stray")
    if may_displace(name) and operation.kind in ("create", "update"):
        return replace(
            slot, choices=tuple(each for each in (False, "0", "false", 0) if type(each) is type(value))[:1] or (value,)
        )
    opposite = [not value] if type(value) is bool else {"true": ["false"], "false": ["true"]}.get(value, [])
    return replace(slot, choices=tuple(dict.fromkeys([*alike, *opposite]))[:_MOST_CHOICES])


def _depth(values: Values, operation: Operation) -> int:
    """An entity's own names stand at the top of what is sent. Deeper ones belong to its settings."""
    places = (place for label, place in values.sent if label == operation.label and place[0] == "body")
    return min((len(place) for place in places if is_name_like(name_of(place))), default=0) + 1


def _only_echoed(operation: Operation, slot: Slot) -> bool:
    """As the id of a remote call is."""
    return bool(operation.variant) and len(slot.place) == 2 and is_plain_id(slot.place[1])


def _pages(operation: Operation, place: Place) -> bool:
    parameter = operation.listing.parameters.get(".".join(place)) if operation.listing else None
    return parameter is not None and parameter.role in ("size", "page", "offset", "cursor")


def _is_sent_back(slot: Slot, current: JsonObject) -> bool:
    return type(slot.value) is not bool and current.get(slot.field, ABSENT) == slot.value


def _as_repeat(slot: Slot, earlier: list[Slot]) -> Slot:
    """A body may repeat a key of the path, and an application may well go by the body's."""
    if slot.role in ("fixed", "secret", "key", "parent") or type(slot.value) is bool:
        return slot
    for other in earlier:
        is_alike = (
            slot.place[-1] == other.field or stem(slot.place[-1]) == other.type or not as_text(slot.value).isdecimal()
        )
        is_address = other.role in ("key", "parent") or other.place[0] == "path"
        if is_address and other.place != slot.place and as_text(other.value) == as_text(slot.value) and is_alike:
            return replace(slot, role="fixed", repeats=other.place)
    return slot


def _field_fed_by(operation: Operation, place: Place) -> str:
    rules = operation.effects[0].set if operation.effects else {}
    fed = [name for name, rule in rules.items() if Path(place[0], place[1:]) in rule.rule.paths()]
    copied = [name for name in fed if isinstance(rules[name].rule, Path)]
    return name_of(place) if name_of(place) in fed else next(iter(copied or fed), name_of(place))


def _named_by_rules(model: Model, operation: Operation, draft: Draft) -> Iterator[tuple[Place, Slot]]:
    def slots(source: Expr, role: Role, type_name: str, field: str) -> Iterator[tuple[Place, Slot]]:
        wanted = {(each.root, *each.parts) for each in source.paths() if each.root in ("path", "query", "body")}
        for place, value in leaves(draft.parts) if len(wanted) == 1 else ():
            bare = tuple(step for step in place if not step.isdecimal())
            if (
                wanted & {place, place[:-1] if place[-1].isdecimal() else (), bare}
                and is_scalar_key(value)
                and value != "0"
            ):
                yield place, Slot(place, value, role, type_name, field)

    parameters = operation.listing.parameters if operation.listing else {}
    for name, parameter in parameters.items():
        root, *parts = name.split(".")
        for path in parameter.rule.paths() if parameter.rule and root in ("query", "body") else ():
            field = model.types[operation.type or ""].fields.get(path.parts[0]) if path.parts else None
            if path.root == "this" and field and field.link and len(path.parts) == 2:
                yield from slots(Path(root, tuple(parts)), "link", field.link, path.parts[1])
    rules = [rule.rule for effect in operation.effects for rule in effect.set.values()]
    for node in (node for rule in [*rules, *(each.when for each in operation.guards)] for node in rule.walk()):
        match node:
            case Call(name="find" | "missing", arguments=(Const(value=target), Const(value=key), source)):
                yield from slots(source, "link", target, key)
    # A create by PUT names the same parents as the read of its address does.
    beside = (
        one for each in model.operations if each.path == operation.path and not operation.variant for one in each.find
    )
    for locator in [*(each for each in beside if each.name != "this" and each.type != operation.type), *operation.find]:
        for name, rule in (pair for way in _safest_last(locator.by) for pair in way.items()):
            yield from slots(rule, "key" if locator.name == "this" else "parent", locator.type, name)


def _safest_last(ways: list[dict[str, Expr]]) -> list[dict[str, Expr]]:
    """Where an entity may be named by its id or by its name, an id is the safer."""
    return sorted(ways, key=lambda way: any(map(is_id_like, way)))


def as_sent(value: Json, like: Json) -> Json:
    """A key in the kind in which the recorded call sent one."""
    value = next(iter(as_list(value)), value)
    if type(like) is int and type(value) is str and value.isdecimal():
        return int(value)
    return as_text(value) if type(like) is str else value
