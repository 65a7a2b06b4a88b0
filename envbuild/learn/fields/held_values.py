"""The entities that a type holds, as evidence: one row for each state in which an answer showed one."""

from collections.abc import Sequence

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
        for view in type_.views.values():
            latest: dict[Entity, object] = {}
            for entity, t, values, _ in view.samples:
                if latest.get(entity) != values:
                    latest[entity] = values
                    states.setdefault((entity.ref, history.epoch(t)), (entity, t))
        ordered = spread([states[key] for key in sorted(states)], _CHECKED_ON)
        self.everything = [
            Row(Scope(history.at(t), entity.ref, {}), history.exchanges[int(t + 0.5)], entity) for entity, t in ordered
        ]
        self.moments = {id(row): t for row, (_, t) in zip(self.everything, ordered, strict=True)}
        self.table = Table(spread(self.everything, _PROPOSED_FROM))
        self.sent = _sent_fields(history, type_)
        self._problems: dict[str, ValueTask] = {}

    def task(self, name: str, atoms: Sequence[Atom] = (), table: Table | None = None) -> ValueTask:
        table = table or self.table
        readings = (
            self.history.reading(row.entity, name, self.moments[id(row)]) if row.entity else UNKNOWN
            for row in table.rows
        )
        targets = {at: value for at, value in enumerate(readings) if value is not UNKNOWN}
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
        naming = {
            f"{source.root}.{source.name}"
            for binding in exchange.route.bindings
            for key in binding.keys
            for source in key.values()
        }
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
    for source, uses in sent.items():
        telling = [(at, value) for at, value in uses if not is_blank(value) and value is not True]
        claimed = any(stem(name) == stem(source) for name in found)
        for name in type_.fields if telling else ():
            if claimed and not ("." in name and tail(name) == tail(source)):
                continue
            pairs = [
                (value, held)
                for at, value in telling
                if (held := history.value(writes[at][0], name, writes[at][1].t)) is not UNKNOWN
            ]
            if pairs and all(same(*pair) for pair in pairs) and not type_.fields[name].variant_of:
                found.add(name)
    return found
