"""The entities that a type holds, as evidence: one row for each state in which an answer showed one."""

from collections.abc import Sequence

from envbuild.learn.entities.history import Entity, History, Kind
from envbuild.learn.exchanges import spread
from envbuild.learn.fitting.spellings import Spellings
from envbuild.learn.fitting.table import Atom, Problem, Row, Table
from envbuild.learn.naming import is_blank, stem, tail
from envbuild.rules.scope import Scope
from envbuild.rules.values import UNKNOWN, Ref, same

_PROPOSED_FROM = 120
_CHECKED_ON = 3000


class Holdings:
    def __init__(self, history: History, spellings: Spellings, kind: Kind) -> None:
        self.history, self.spellings, self.kind = history, spellings, kind
        states: dict[tuple[Ref, int], tuple[Entity, float]] = {}
        for view in kind.views.values():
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
        self.sent = _sent_fields(history, kind)
        self._problems: dict[str, Problem] = {}

    def problem(self, name: str, atoms: Sequence[Atom] = (), table: Table | None = None) -> Problem:
        table = table or self.table
        readings = (
            self.history.reading(row.entity, name, self.moments[id(row)]) if row.entity else UNKNOWN
            for row in table.rows
        )
        targets = {at: value for at, value in enumerate(readings) if value is not UNKNOWN}
        return Problem(self.history, self.spellings, table, targets, atoms, name, "read", self.kind)

    def held(self, name: str) -> Problem:
        if name not in self._problems:
            self._problems[name] = self.problem(name)
        return self._problems[name]


def _sent_fields(history: History, kind: Kind) -> set[str]:
    """The fields that clients set: by their name, or by sending just the value that they then have."""
    writes = spread([(entity, each) for entity in kind.entities for each in entity.writes], 200)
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
        for name, trait in kind.traits.items()
        if "." not in name and (tail(name) in names or (trait.link and stem(name) in stems))
    }
    for source, uses in sent.items():
        telling = [(at, value) for at, value in uses if not is_blank(value) and value is not True]
        claimed = any(stem(name) == stem(source) for name in found)
        for name in kind.traits if telling else ():
            if claimed and not ("." in name and tail(name) == tail(source)):
                continue
            pairs = [
                (value, held)
                for at, value in telling
                if (held := history.value(writes[at][0], name, writes[at][1].t)) is not UNKNOWN
            ]
            if pairs and all(same(*pair) for pair in pairs) and not kind.traits[name].variant_of:
                found.add(name)
    return found
