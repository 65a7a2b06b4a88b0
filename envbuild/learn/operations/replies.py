"""Learn an answer's status, headers and envelope from its recorded examples."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from envbuild.codecs.xml.tree import xml_text
from envbuild.environments.engine.echoes import text_of
from envbuild.environments.model import Reply
from envbuild.jsontypes import Json
from envbuild.learn.behaviours import Behaviour
from envbuild.learn.priors.names import is_name_like
from envbuild.learn.priors.operations import ACKNOWLEDGEMENTS, LEARNED_HEADERS
from envbuild.learn.structure.flatten import Place
from envbuild.learn.structure.history import History
from envbuild.learn.synthesis.search import fit
from envbuild.learn.synthesis.spellings import Spellings
from envbuild.learn.synthesis.values import Atom, Row, Table, ValueTask
from envbuild.rules.expressions import NOT_KNOWN, Array, Concat, Const, Expr, Object, Path, call, own
from envbuild.rules.values import ABSENT, UNKNOWN, as_text
from envbuild.wire import first

_LONGEST_TEXT = 2000
_MOST_ITEMS = 30
_QUOTED_NAME = re.compile(r"""["'`](?![a-z_]+["'`])([^"'`]{3,80})["'`]""")  # A plain word is more often a field.
_LONG_BOILERPLATE = 600  # an unchanging part this long is a constant, however few calls showed it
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
            reply.prefix, reply.xml = next((body.prefix, body.xml) for body in kept.values() if body.kind == "json")
            alike = {at: body for at, body in kept.items() if body.kind == "json" and body.xml == reply.xml}
            reply.body = self._node((), {at: body.data for at, body in alike.items()})
        elif types <= {"none"} and (kept or status in (204, 205) or 300 <= status < 400):
            reply.body = Const(ABSENT)
        elif not kept and "json" in bodies[0].media_type:
            reply.body = NOT_KNOWN
        elif status < 300 or status >= 400:
            texts = {at: {"text": body.data, "none": ""}.get(body.kind, UNKNOWN) for at, body in kept.items()}
            short = texts and all(type(text) is str and len(text) < _LONGEST_TEXT for text in texts.values())
            reply.text, reply.body = True, (self._leaf(("text",), texts, depth=0) if short else NOT_KNOWN)
            reply.body = reply.body if self._stays_text(reply) else NOT_KNOWN
            # XML that is only text to us would get sent values without their escapes.
            if self.rows[0].exchange.call.encoding == "xml" and not isinstance(reply.body, Const):
                reply.body = NOT_KNOWN if any(map(xml_text, kept.values())) else reply.body
        return reply

    def _stays_text(self, reply: Reply) -> bool:
        """False if a recorded answer had a value as markup, which the engine would not repeat."""
        content_type = reply.headers.get("content-type", Const("")).evaluate(self.rows[0].scope)
        made = ((reply.body.evaluate(row.scope), text_of(reply.body, row.scope, content_type)) for row in self.rows)
        return all(type(raw) is not str or raw.count("<") == str(safe).count("<") for raw, safe in made)

    def _headers(self) -> dict[str, Expr]:
        transactions = [row.exchange.transaction for row in self.rows]
        types = (first(each.response_headers, "content-type") or each.response_body.media_type for each in transactions)
        content_type = Counter(types).most_common(1)[0][0]
        headers: dict[str, Expr] = {"content-type": Const(content_type)} if "/" in content_type else {}
        for name in dict.fromkeys(name for each in transactions for name, _ in each.response_headers):
            if re.fullmatch(LEARNED_HEADERS, name):
                texts = {at: first(each.response_headers, name) for at, each in enumerate(transactions)}
                values = {at: int(text) if text and text.isdecimal() else text for at, text in texts.items()}
                targets = {at: ABSENT if value is None else value for at, value in values.items() if value != ""}
                headers[name] = self._leaf(("header", name), targets)
        return headers

    def task(self, place: Place, targets: dict[int, Json]) -> ValueTask:
        name = next((step for step in reversed(place) if type(step) is str), "body")
        return ValueTask(self.history, self.spellings, self.table, targets, self.atoms, name, "reply")

    def _leaf(self, place: Place, targets: dict[int, Json], depth: int = 2) -> Expr:
        task = self.task(place, targets)
        rule = self.shortcut(place, task) or self._formality(place, list(targets.values()))
        rule = rule or (fit(task, depth=depth) if targets else None) or NOT_KNOWN
        if self._holds_entities(place):
            return rule.map(lambda node: NOT_KNOWN if _is_filled_list(node) else node)
        return NOT_KNOWN if self._quotes_the_call(rule) else rule

    def _formality(self, place: Place, values: list[Json]) -> Expr | None:
        """An error that repeats its status, or a write's bare "done", may equal something that was sent by chance."""
        exchange, said = self.rows[0].exchange, {as_text(value).strip().lower() for value in values}
        repeats = not exchange.ok and said == {str(exchange.transaction.status)}
        done = exchange.action in ("update", "delete") and place in ((), ("text",)) and said <= ACKNOWLEDGEMENTS
        return Const(values[0]) if len(said) == 1 and (repeats or done) else None

    def _holds_entities(self, place: Place) -> bool:
        """Entities that are sent along beside a list's rows are no constant: they depend on the rows."""
        route = self.rows[0].exchange.route
        site = route.sites.get((*map(str, place), "*"))
        return route.mode == "list" and site is not None and site.type is not None

    def _quotes_the_call(self, rule: Expr) -> bool:
        """A message that prints what was sent, or names an entity, in a way that no rule explains is no constant."""
        text = "\n".join(node.value for node in rule.walk() if isinstance(node, Const) and type(node.value) is str)
        printed = []
        for name, value in (item for row in self.rows[:3] for item in row.exchange.sent.items() if " " in text):
            label = re.escape(name.rpartition(".")[2])
            printed += [rf"""\b{label}["']?: ?["']?{re.escape(as_text(value))}"""] * ("{" in text)
            items = value if type(value) is list else []
            printed += [rf"\b{re.escape(each)}\b" for each in items if type(each) is str and each]
        quoted = [] if self.rows[0].exchange.ok and self.rows[0].exchange.route.reads else _QUOTED_NAME.findall(text)
        names = ((type_, name) for type_ in self.history.types.values() for name in filter(is_name_like, type_.fields))
        named = bool(quoted) and any(self.history.holders(*pair, each) for pair in names for each in quoted)
        return named or any(re.search(each, text) for each in printed)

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
        columns = ({row: value[at] for row, value in targets.items()} for at in range(max(lengths, default=0)))
        return _folded(Array(tuple(self._node((*place, at), column) for at, column in enumerate(columns))))

    def _whole(self, place: Place, targets: dict[int, Json]) -> Expr | None:
        """An object or a list that is one known value, or that never varied and holds none."""
        task = self.task(place, targets)
        values = list(targets.values())
        if rule := self.shortcut(place, task):
            return rule
        likely = (each.expr for each in self.atoms if self.table.column(each.expr)[task.rows[0]] == values[0])
        if exact := [expr for expr in likely if task.fits(expr, task.rows)]:
            return min(exact, key=lambda expr: isinstance(expr, Path) and expr.root == "this")
        several = len({repr(self.rows[row].exchange.sent) + repr(self.rows[row].exchange.path) for row in targets}) > 2
        constant = all(value == values[0] for value in values) and (several or len(repr(values[0])) > _LONG_BOILERPLATE)
        return Const(values[0]) if constant else None

    def _object(self, place: Place, targets: dict[int, Json]) -> Expr:
        held = {row: value if type(value) is dict else {} for row, value in targets.items()}
        filled = (hole[len(place)] for hole in self.holes if hole[: len(place)] == place)
        members = {
            name: self._node((*place, name), {row: value.get(name, ABSENT) for row, value in held.items()})
            for name in dict.fromkeys([*(name for value in held.values() for name in value), *filled])
        }
        objects = (name for name, member in members.items() if isinstance(member, Object))
        optional = frozenset(name for name in objects if any(name not in value for value in held.values()))
        return _folded(Object(tuple(members.items()), optional))


def address_of(history: History, behaviour: Behaviour) -> Expr:
    """Where a capture kept only the name of `Location`, it is what HTTP says: the address of the new entity."""
    type_, origin = behaviour.type, behaviour.exchanges[0].transaction.origin
    routes = (each for each in history.routes if each.mode == "item" and each.type is type_ and not each.variant)
    below = behaviour.route.template.rstrip("/") + "/{"
    for route in sorted(routes, key=lambda each: (not each.template.startswith(below), len(each.template))):
        values: dict[str, Expr] = {}
        for binding in (each for each in route.bindings if each.type is type_ or each.type in type_.scopes):
            key = min(binding.keys, key=lambda each: each.keys().isdisjoint(binding.type.ids), default={})
            link = "" if binding.type is type_ else f"{type_.scopes[binding.type]}."
            for name, source in key.items():
                values[source.name] = own(link + name) if route.deep else call("quote", own(link + name))
        pieces = re.split(r"\{(\w+)\}", origin + route.template.removesuffix(".json"))
        if values and values.keys() == set(pieces[1::2]):
            return Concat(tuple(values[piece] if at % 2 else Const(piece) for at, piece in enumerate(pieces) if piece))
    return NOT_KNOWN


def _folded(expr: Expr) -> Expr:
    plain = all(isinstance(child, Const) and child.value is not UNKNOWN for child in expr.children())
    return Const(expr.evaluate(None)) if plain else expr  # type: ignore[arg-type]


def _is_filled_list(expr: Expr) -> bool:
    return isinstance(expr, Const) and type(expr.value) is list and bool(expr.value) and type(expr.value[0]) is dict
