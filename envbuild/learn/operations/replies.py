"""Learn an answer's status, headers and envelope from its recorded examples."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from envbuild.environments.model import Reply
from envbuild.jsontypes import Json
from envbuild.learn.structure.flatten import Place
from envbuild.learn.structure.history import History
from envbuild.learn.synthesis.search import fit
from envbuild.learn.synthesis.spellings import Spellings
from envbuild.learn.synthesis.values import Atom, Row, Table, ValueTask
from envbuild.rules.expressions import NOT_KNOWN, Array, Const, Expr, Object, Path
from envbuild.rules.values import ABSENT, UNKNOWN, as_text
from envbuild.wire import first

_LEARNED_HEADER = re.compile(
    r"location|content-range|x-(?!rate).*(total|count|pages?|page-size|per-page).*|total.*|www-authenticate"
)
_LONGEST_TEXT = 2000
_MOST_ITEMS = 30
# Sees a place and its examples' values; returns the rule for it, if it knows one.
Shortcut = Callable[[Place, ValueTask], Expr | None]


@dataclass
class ReplyFitter:
    history: History
    spellings: Spellings
    rows: list[Row]
    atoms: list[Atom]
    holes: dict[Place, Expr] = field(default_factory=dict)  # places that a view fills
    shortcut: Shortcut = lambda place, task: None

    def fit(self) -> Reply:
        status = Counter(row.exchange.transaction.status for row in self.rows).most_common(1)[0][0]
        self.rows = [row for row in self.rows if row.exchange.transaction.status == status]
        self.table = Table(self.rows)
        bodies = {at: row.exchange.transaction.response_body for at, row in enumerate(self.rows)}
        kept = {at: body for at, body in bodies.items() if body.kind != "unknown"}
        reply = Reply(status=status, headers=self._headers(), evidence=[row.exchange.cite for row in self.rows][:2])
        types = {body.kind for body in kept.values()}
        if "json" in types:
            reply.prefix = next(body.prefix for body in kept.values() if body.kind == "json")
            reply.body = self._node((), {at: body.data for at, body in kept.items() if body.kind == "json"})
        elif types <= {"none"} and (kept or status in (204, 205) or 300 <= status < 400):
            reply.body = Const(ABSENT)
        elif not kept and "json" in bodies[0].media_type:
            reply.body = NOT_KNOWN
        elif status < 300 or status >= 400:
            texts = {
                at: body.data if body.kind == "text" else "" if body.kind == "none" else UNKNOWN
                for at, body in kept.items()
            }
            short = texts and all(type(text) is str and len(text) < _LONGEST_TEXT for text in texts.values())
            reply.text, reply.body = True, (self._leaf(("text",), texts, depth=0) if short else NOT_KNOWN)
        return reply

    def _headers(self) -> dict[str, Expr]:
        transactions = [row.exchange.transaction for row in self.rows]
        types = Counter(
            first(each.response_headers, "content-type") or each.response_body.media_type for each in transactions
        )
        content_type = types.most_common(1)[0][0]
        headers: dict[str, Expr] = {"content-type": Const(content_type)} if "/" in content_type else {}
        for name in dict.fromkeys(name for each in transactions for name, _ in each.response_headers):
            if _LEARNED_HEADER.fullmatch(name):
                values = [first(each.response_headers, name) for each in transactions]
                targets = {
                    at: ABSENT if value is None else int(value) if value.isdecimal() else value
                    for at, value in enumerate(values)
                    if value != ""
                }
                hidden = name == "location" and not targets and transactions[0].status == 201
                headers[name] = self._own_address() if hidden else self._leaf(("header", name), targets)
        return headers

    def _own_address(self) -> Expr:
        """A capture may keep only the name of `Location`. A new entity that states its own address gives the value."""
        below = [
            re.escape(each.exchange.transaction.origin + each.exchange.transaction.path.rstrip("/"))
            for each in self.rows
        ]
        for atom in self.atoms:
            values = zip(below, self.table.column(atom.expr), strict=True)
            if not atom.sent and all(
                re.fullmatch(f"{collection}/[^/?#]+/?", str(value)) for collection, value in values
            ):
                return atom.expr
        return NOT_KNOWN

    def task(self, place: Place, targets: dict[int, Json]) -> ValueTask:
        name = next((step for step in reversed(place) if type(step) is str), "body")
        return ValueTask(self.history, self.spellings, self.table, targets, self.atoms, name, "reply")

    def _leaf(self, place: Place, targets: dict[int, Json], depth: int = 2) -> Expr:
        task = self.task(place, targets)
        rule = self.shortcut(place, task) or (fit(task, depth=depth) if targets else None) or NOT_KNOWN
        if self._holds_entities(place):
            return rule.map(lambda node: NOT_KNOWN if _is_filled_list(node) else node)
        return NOT_KNOWN if self._quotes_the_call(rule) else rule

    def _holds_entities(self, place: Place) -> bool:
        """Entities that are sent along beside a list's rows are no constant: they depend on the rows."""
        route = self.rows[0].exchange.route
        site = route.sites.get((*map(str, place), "*"))
        return route.mode == "list" and site is not None and site.type is not None

    def _quotes_the_call(self, rule: Expr) -> bool:
        """A message that prints what was sent, as in `{ size: 3 }`, is another for the next call."""
        texts = [node.value for node in rule.walk() if isinstance(node, Const) and type(node.value) is str]
        sent = (
            [item for row in self.rows[:3] for item in row.exchange.sent.items()]
            if any("{" in each for each in texts)
            else []
        )
        printed = (
            re.compile(rf"""\b{re.escape(name.rpartition(".")[2])}["']?: ?["']?{re.escape(as_text(value))}""")
            for name, value in sent
            if type(value) in (str, int, bool)
        )
        return any(pattern.search(text) for pattern in printed for text in texts)

    def _node(self, place: Place, targets: dict[int, Json]) -> Expr:
        if place in self.holes:
            return self.holes[place]
        values = [value for value in targets.values() if value is not ABSENT]
        holding = any(hole[: len(place)] == place for hole in self.holes)
        if not holding and (not any(values) or {type(value) for value in values} not in ({dict}, {list})):
            return self._leaf(place, targets)
        if not holding and (whole := self._whole(place, targets)):
            return whole
        if any(type(value) is dict for value in values):
            return self._object(place, targets)
        lengths = {len(value) for value in values if type(value) is list}
        if len(lengths) > 1 or len(values) < len(targets) or max(lengths, default=0) > _MOST_ITEMS:
            return self._leaf(place, targets)
        return _folded(
            Array(
                tuple(
                    self._node((*place, at), {row: value[at] for row, value in targets.items()})
                    for at in range(max(lengths, default=0))
                )
            )
        )

    def _whole(self, place: Place, targets: dict[int, Json]) -> Expr | None:
        """An object or a list that is one known value, or that never varied and holds none."""
        task = self.task(place, targets)
        values = list(targets.values())
        if rule := self.shortcut(place, task):
            return rule
        exact = [
            atom.expr
            for atom in self.atoms
            if self.table.column(atom.expr)[task.rows[0]] == values[0] and task.fits(atom.expr, task.rows)
        ]
        if exact:
            return min(exact, key=lambda expr: isinstance(expr, Path) and expr.root == "this")
        several = len({repr(self.rows[row].exchange.sent) + repr(self.rows[row].exchange.path) for row in targets}) > 2
        return (
            Const(values[0])
            if all(value == values[0] for value in values) and (several or len(repr(values[0])) > 600)
            else None
        )

    def _object(self, place: Place, targets: dict[int, Json]) -> Expr:
        held = {row: value if type(value) is dict else {} for row, value in targets.items()}
        names = dict.fromkeys(
            [
                *(name for value in held.values() for name in value),
                *(hole[len(place)] for hole in self.holes if hole[: len(place)] == place),
            ]
        )
        members = tuple(
            (name, self._node((*place, name), {row: value.get(name, ABSENT) for row, value in held.items()}))
            for name in names
        )
        optional = frozenset(
            name
            for name in names
            if any(name not in value for value in held.values()) and isinstance(dict(members)[name], Object)
        )
        return _folded(Object(members, optional))


def _folded(expr: Expr) -> Expr:
    plain = all(isinstance(child, Const) and child.value is not UNKNOWN for child in expr.children())
    return Const(expr.evaluate(None)) if plain else expr  # type: ignore[arg-type]


def _is_filled_list(expr: Expr) -> bool:
    return isinstance(expr, Const) and type(expr.value) is list and bool(expr.value) and type(expr.value[0]) is dict
