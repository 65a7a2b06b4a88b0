"""The entities that a type holds, as evidence: one row for each state in which an answer showed one."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, partial

from envbuild.jsontypes import Json
from envbuild.learn.exchanges import spread
from envbuild.learn.priors.names import is_blank, stem, tail
from envbuild.learn.structure.history import Entity, History, LearnedType
from envbuild.learn.synthesis.spellings import Spellings
from envbuild.learn.synthesis.values import Atom, Row, Table, ValueTask
from envbuild.rules.scope import Scope
from envbuild.rules.values import UNKNOWN, Ref, same

_PROPOSED_FROM = 120
_CHECKED_ON = 3000


class HeldValues:
    def __init__(self, history: History, spellings: Spellings, type_: LearnedType) -> None:
        self.history, self.spellings, self.type = history, spellings, type_
        states: dict[tuple[Ref, int], tuple[Entity, float]] = {}
        linked = type_.links() or any(to is type_ for each in history.types.values() for _, to in each.links())
        for view in type_.views.values():
            latest: dict[Entity, tuple[object, float]] = {}
            for entity, t, values, _ in view.samples:
                if entity not in latest or latest[entity][0] != values:
                    states.setdefault((entity.ref, history.epoch(t)), (entity, t))
                latest[entity] = values, t
            # A field that stayed as it was while a linked entity changed is not worked out from that entity.
            for entity, (_, t) in latest.items() if linked else ():
                states.setdefault((entity.ref, history.epoch(t)), (entity, t))
        ordered = spread([states[key] for key in sorted(states)], _CHECKED_ON)
        self.everything = [
            Row(Scope(history.at(t), entity.ref, {}), history.exchanges[int(t + 0.5)], entity) for entity, t in ordered
        ]
        self.moments = {id(row): t for row, (_, t) in zip(self.everything, ordered, strict=True)}
        self.table = Table(spread(self.everything, _PROPOSED_FROM))
        self.sent = _sent_fields(history, type_)
        self._problems: dict[str, ValueTask] = {}

    def task(
        self, name: str, atoms: Sequence[Atom] = (), table: Table | None = None, targets: dict[int, Json] | None = None
    ) -> ValueTask:
        """Without `targets`, the values that the table's entities were read with."""
        table = table or self.table
        if targets is None:
            rows = ((at, row.entity, self.moments[id(row)]) for at, row in enumerate(table.rows) if row.entity)
            targets = {
                at: value for at, each, t in rows if (value := self.history.reading(each, name, t)) is not UNKNOWN
            }
        return ValueTask(self.history, self.spellings, table, targets, atoms, name, "read", self.type)

    def held(self, name: str) -> ValueTask:
        if name not in self._problems:
            self._problems[name] = self.task(name)
        return self._problems[name]


def _sent_fields(history: History, type_: LearnedType) -> set[str]:
    """The fields that clients set: by their name, or by sending just the value that they then have."""
    writes = spread([(entity, each) for entity in type_.entities for each in entity.writes], 200)
    sent: dict[str, list[tuple[int, object]]] = {}
    for at, (_, exchange) in enumerate(writes):
        naming = {f"{source.root}.{source.name}" for source in exchange.route.key_sources}
        for name, value in exchange.sent.items():
            if name not in naming:
                sent.setdefault(name, []).append((at, value))
    names = {tail(name) for name in sent} | {tail(name).removeprefix("new_") for name in sent}
    stems = {stem(name) for name in sent}
    found = {
        name
        for name, field_ in type_.fields.items()
        if "." not in name and (tail(name) in names or (field_.link and stem(name) in stems))
    }
    holders = {tail(step) for name in sent for step in name.split(".")[1:-1]}  # An object is sent member by member.
    for name in (name for name in type_.fields if tail(name) in holders and not type_.fields[name].link):
        found |= {name} if "." not in name else set()
    claimed, holding = set(map(stem, found)), cache(partial(_fields_by_value, history, type_))
    for source, uses in sent.items():
        telling = [(*writes[at], value) for at, value in uses if not is_blank(value) and value is not True]
        for name in {name for entity, write, value in telling[:5] for name in holding(entity, write.t)[repr(value)]}:
            if type_.fields[name].variant_of or (
                stem(source) in claimed and not ("." in name and tail(name) == tail(source))
            ):
                continue
            pairs = ((value, history.value(entity, name, write.t)) for entity, write, value in telling)
            found |= {name} if all(held is UNKNOWN or same(value, held) for value, held in pairs) else set()
    return found


def _fields_by_value(history: History, type_: LearnedType, entity: Entity, t: int) -> dict[str, list[str]]:
    names = defaultdict(list)
    for name in type_.fields:
        names[repr(history.value(entity, name, t))].append(name)
    return names
