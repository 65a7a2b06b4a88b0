"""Pair the ids, tokens and cursors that an application made up with the stand-in's, and rewrite later calls."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from urllib.parse import quote

from envbuild.capture.secrets import is_stand_in
from envbuild.environments.engine.calls import Call
from envbuild.environments.engine.sandbox import Sandbox
from envbuild.environments.model import Model, Operation
from envbuild.environments.topics import noun_of, route_nouns
from envbuild.environments.verify.agreement import Agreement, Place, equal, is_id_name, leaves, paired_pieces
from envbuild.jsontypes import Json
from envbuild.names import words
from envbuild.rules import expressions
from envbuild.rules.expressions import Const, Expr
from envbuild.rules.tokens import looks_random
from envbuild.rules.values import Ref, as_key
from envbuild.wire import Pairs

Key = tuple[str, str]  # a type and its field
_NUMBERED = ("next", "next_within", "above")
_OPAQUE_NAME = re.compile(r"cursor|token|continuation|marker|^(next|prev|previous|after|before)$", re.IGNORECASE)
_WORD = re.compile(r"[\w.-]+")
_SHORTEST_TOKEN = 6


@dataclass(frozen=True, slots=True)
class _Made:
    """A value that the stand-in generated. A number within a parent holds only under that parent's path."""

    key: Key
    value: str
    under: frozenset[str]


class Counterparts:
    """A number is paired within its type, since most types have a 7. An opaque value is paired wherever it stands."""

    def __init__(self, sandbox: Sandbox, agreement: Agreement) -> None:
        self._sandbox, self._model, self._agreement = sandbox, sandbox.environment.model, agreement
        self._numbers: dict[tuple[Key, str], list[_Made]] = {}
        self._paired: set[_Made] = set()
        self._opaque: dict[str, str] = {}
        self._tags: dict[str, str | None] = {}  # without their quotes; None where the stand-in withheld its own
        self._waiting: dict[str, list[_Made]] = {}  # generated, and not yet seen beside the application's
        self._seen: dict[str, int] = {}
        self._slots: dict[str, dict[str, Key]] = {}
        self._generated = _generated_fields(self._model)
        self._key_names = {name.rpartition(".")[2] for name in _key_fields(self._model)}
        self._held = {
            str(record.get(key))
            for name, records in sandbox.base.layer.records.items()
            for record in filter(None, records.values())
            for key in self._model.types[name].keys
        }

    def may_be_key(self, place: Place) -> bool:
        name = _name_at(place)
        return name in self._key_names or name in ("", "body") or is_id_name(name.removesuffix("s"))

    def translate(self, call: Call, operations: list[Operation], path: dict[str, str]) -> Call | None:
        """The call with the stand-in's values. None if it names a number that the stand-in gave to another entity."""
        slots = {name: key for operation in reversed(operations) for name, key in self._slots_of(operation).items()}
        rewrite = _Rewrite(self, slots, frozenset(path.values()))
        segments = list(map(self.text, call.segments))
        if operations:
            template = operations[0].path.rstrip("/").split("/")[1:] + [""] * (segments[-1:] == [""])
            # An alias may have a prefix of another length, so the two are aligned at their ends.
            for at in range(-min(len(template), len(segments)), 0):
                if found := re.fullmatch(r"\{(\w+)\}(.*)", template[at]):
                    segments[at] = rewrite.value(f"path.{found[1]}", path[found[1]]) + found[2]
        sent = call.path if segments == call.segments else "".join(f"/{quote(each, safe='')}" for each in segments)
        query, body = rewrite.value("query", call.query), rewrite.value("body", call.body)
        return None if rewrite.clashed else replace(call, path=sent, segments=segments, query=query, body=body)

    def text(self, text: str) -> str:
        if not self._opaque:
            return text
        return self._opaque.get(text) or _WORD.sub(lambda found: self._opaque.get(found[0], found[0]), text)

    def number(self, key: Key, theirs: str, path: frozenset[str]) -> str | None:
        for made in reversed(self._numbers.get((key, theirs), ())):
            if made.under <= path:
                return made.value
        return None if _Made(key, theirs, frozenset()) in self._paired else theirs

    def key_named(self, source: str) -> Key | None:
        """The key that a name such as `filter.project_id` refers to, where no rule says."""
        parts = source.split(".")
        nouns = ("_".join(word for word in words(part) if word != "id") for part in reversed(parts[-2:]))
        keys = (key for noun in nouns for key in self._generated if key[0] == noun)
        return next(keys, None) if self.may_be_key((parts[-1],)) else None

    def notice(self, real: Json, got: Json, path: dict[str, str]) -> None:
        """Pair what the stand-in has generated with what stands in its place in the application's answer."""
        fresh = list(self._newly_made(frozenset(path.values())))
        for made in fresh:
            self._waiting.setdefault(made.value, []).append(made)
        pairs = [each for each in leaves(real, got) if type(each[1]) is type(each[2]) and type(each[1]) in (str, int)]
        # The entity that an answer is about lies above the ones embedded in it.
        for place, theirs, ours in sorted(pairs, key=lambda each: len(each[0])):
            if self.may_be_key(place):
                name = _name_at(place)
                self._pair(str(theirs), str(ours), name, fresh)
            if type(theirs) is str and theirs != ours:
                self._pair_opaque(place, theirs, ours)
        for place, theirs, ours in pairs:
            if type(theirs) is str and ("/" in theirs or place[-1:] == ("location",)):
                for their_piece, our_piece in reversed(paired_pieces(theirs, ours)):
                    self._pair(their_piece, our_piece, "", fresh)
                    if their_piece != our_piece:
                        self._pair_opaque((), their_piece, our_piece)
            elif not equal(theirs, ours):
                self._pair(str(theirs), str(ours), "", fresh)

    def notice_tags(self, real: Json, got: Json, theirs: str | None, ours: str | None) -> None:
        """A client takes an entity's tag from the `ETag` header, or from a field."""
        shown = (each[1:] for each in leaves(real, got) if type(each[1]) in (str, int) and each[1] != each[2])
        for tag, own in (*(pair for pair in shown if len(str(pair[0])) >= _SHORTEST_TOKEN), (theirs, ours)):
            if tag:
                self._tags[_unquoted(tag)] = _unquoted(own) if type(own) in (str, int) else None

    def condition(self, sent: str) -> str | None:
        """An `If-Match` with the stand-in's tag. None if it has given none for the application's."""
        own = self._tags.get(_unquoted(sent), _unquoted(sent))
        return own and sent.replace(_unquoted(sent), own)

    def notice_cookies(self, real: Pairs, got: Pairs) -> None:
        theirs, ours = _cookies(real), _cookies(got)
        self._opaque |= {value: ours[name] for name, value in theirs.items() if name in ours and is_stand_in(value)}

    def _pair(self, theirs: str, ours: str, name: str, fresh: list[_Made]) -> None:
        waiting = self._waiting.get(ours, [])
        if not waiting or theirs.isdecimal() != ours.isdecimal():
            return
        # An entity of the starting state keeps its key, so finding that in the place shows only another row.
        start = self._sandbox.base.layer
        possible = [made for made in waiting if made.under or not start.lookup(*made.key, as_key(theirs))]
        named = [made for made in possible if made.key[1].rpartition(".")[2] == name]
        # Long after the create, an equal number is more likely another type's than this one's.
        made = next((each for each in [*named, *possible] if each in fresh or (theirs != ours and named)), None)
        if made is None:
            return
        waiting.remove(made)
        self._agreement.bind(theirs, ours)
        if ours.isdecimal():
            self._paired.add(made)
            self._numbers.setdefault((made.key, theirs), []).append(made)
        else:
            self._opaque[theirs] = ours

    def _pair_opaque(self, place: Place, theirs: str, ours: str) -> None:
        is_cursor = bool(_OPAQUE_NAME.search(_name_at(place))) and "?" not in theirs and bool(theirs and ours)
        if theirs in self._held or ours in self._held:
            return
        if is_cursor or is_stand_in(theirs) or (looks_random(theirs) and looks_random(ours)):
            self._agreement.bind(theirs, ours)
            if len(theirs) >= _SHORTEST_TOKEN or (is_cursor and not theirs.isalnum()):
                self._opaque[theirs] = ours

    def _newly_made(self, path: frozenset[str]) -> Iterator[_Made]:
        for name, records in self._sandbox.layer.records.items():
            start, self._seen[name] = self._seen.get(name, 0), len(records)
            refs: list[Ref] = list(records)[start:] if len(records) > start else []
            for ref in refs:
                record = records[ref] if ref.id >= self._sandbox.base.made_from else None
                for (owner, field), within in self._generated.items():
                    if owner == name and record and field in record:
                        yield _Made((name, field), str(record[field]), path if within else frozenset())

    def _slots_of(self, operation: Operation) -> dict[str, Key]:
        if operation.name not in self._slots:
            self._slots[operation.name] = dict(_slots(self._model, operation, self._generated))
        return self._slots[operation.name]


@dataclass(slots=True)
class _Rewrite:
    counterparts: Counterparts
    slots: dict[str, Key]
    path: frozenset[str]
    clashed: bool = False

    def value(self, source: str, sent: Json) -> Json:
        if type(sent) is dict:
            return {name: self.value(f"{source}.{name}", member) for name, member in sent.items()}
        if type(sent) is list:
            return [self.value(source, item) for item in sent]
        if type(sent) not in (str, int):
            return sent
        numbers = str(sent).split(",")
        key = all(map(str.isdecimal, numbers)) and (self.slots.get(source) or self.counterparts.key_named(source))
        if not key:
            return self.counterparts.text(sent) if type(sent) is str else sent
        ours = [self.counterparts.number(key, each, self.path) for each in numbers]
        self.clashed |= None in ours
        return sent if None in ours else type(sent)(",".join(map(str, ours)))


def _cookies(headers: Pairs) -> dict[str, str]:
    settings = (value.partition(";")[0].partition("=") for name, value in headers if name == "set-cookie")
    return {name: value for name, _, value in settings}


def _name_at(place: Place) -> str:
    return next((step for step in reversed(place) if isinstance(step, str)), "")


def _key_fields(model: Model) -> Iterator[str]:
    for entity_type in model.types.values():
        yield from entity_type.keys
        yield from (name for name, field in entity_type.fields.items() if field.link)


def _generated_fields(model: Model) -> dict[Key, bool]:
    """Each field that the stand-in makes up, and whether it counts within a parent."""
    return {
        (effect.type, name): each.rule.calls("next_within") or any(len(call) > 1 for call in _calls(each.rule, "above"))
        for operation in model.operations
        for effect in operation.effects
        for name, each in effect.set.items()
        if effect.do == "create" and each.rule.calls("token", *_NUMBERED)
    }


def _calls(rule: Expr, *names: str) -> Iterator[tuple[Expr, ...]]:
    return (node.arguments for node in rule.walk() if isinstance(node, expressions.Call) and node.name in names)


def _slots(model: Model, operation: Operation, generated: dict[Key, bool]) -> Iterator[tuple[str, Key]]:
    """The inputs that hold a generated key, by their dotted names. A later one overrules an earlier."""
    for segment in re.finditer(r"\{(\w+)\}", operation.path):
        nouns = route_nouns(operation.path[: segment.start()])[:1]
        yield from ((f"path.{segment[1]}", key) for key in reversed(generated) if [noun_of(key[0])] == nouns)
    for name, parameter in operation.listing.parameters.items() if operation.listing else ():
        for path in parameter.rule.paths() if parameter.rule else ():
            if path.root == "this" and (key := _key_at(model, operation.type, path.parts)) in generated:
                yield name, key
    rules = [(guard.when, None) for guard in operation.guards]
    for rule, each in [*rules, *_effect_rules(operation)]:
        for owner, field, sent, *_ in _calls(rule, "find", "missing"):
            if isinstance(owner, Const) and isinstance(field, Const):
                yield from ((source, (owner.value, field.value)) for source in _sources(sent, each))
    for locator in operation.find:
        for field_name, rule in (pair for wanted in locator.by for pair in wanted.items()):
            if (locator.type, field_name) in generated or len(locator.by) == 1:
                yield from ((source, (locator.type, field_name)) for source in _sources(rule, None))


def _effect_rules(operation: Operation) -> Iterator[tuple[Expr, Expr | None]]:
    for effect in operation.effects:
        rules = [effect.target, effect.each, *(each.rule for each in effect.set.values())]
        yield from ((rule, effect.each) for rule in rules if rule)


def _sources(rule: Expr, each: Expr | None) -> Iterator[str]:
    for path in rule.paths():
        if path.root in ("path", "query", "body"):
            yield ".".join([path.root, *path.parts])
        elif path.root == "value" and each:
            yield from (".".join([source, *path.parts]) for source in _sources(each, None))


def _key_at(model: Model, type_name: str | None, parts: tuple[str, ...]) -> Key:
    owner = type_name or ""
    while len(parts) > 1 and owner and (field := model.types[owner].fields.get(parts[0])) and field.link:
        owner, parts = field.link, parts[1:]
    return owner, ".".join(parts)


def _unquoted(tag: Json) -> str:
    return str(tag).removeprefix("W/").strip('"')
