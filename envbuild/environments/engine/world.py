"""The state as expressions see it: stored fields, computed fields, views and generators."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import combinations

from envbuild import effort
from envbuild.environments.engine.indexes import totals
from envbuild.environments.engine.indexes.index import FEW
from envbuild.environments.engine.indexes.tiers import Reads, UnindexableError
from envbuild.environments.engine.indexes.tracing import NoNames, TracingLayer
from envbuild.environments.engine.messages import Refusal
from envbuild.environments.engine.state import ALL_KEYS, State, link_term
from envbuild.environments.engine.store import Layer, Record
from envbuild.environments.model import Listing, Model, Part
from envbuild.jsontypes import Json
from envbuild.rules.compiling import NOTHING_STORED, Copier, Stored, compiled, copier
from envbuild.rules.expressions import Call, Const, Expr
from envbuild.rules.functions.entities import GATHERING, Tallying
from envbuild.rules.scope import Scope
from envbuild.rules.values import UNKNOWN, Ref, as_key, as_text

WRITES_MADE, TOKENS_DRAWN = "writes", "tokens"
RETIRED = "retired "
_TICK = 1.013127  # over a second, so that whole-second clocks move too
_MOST_TERMS = 8


class Schema:
    """The model's types, arranged for quick answers."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.stored: dict[str, frozenset[str]] = {}
        self.copiers: dict[str, dict[str, Copier | None]] = {}
        self.fields = {name: each.fields for name, each in model.types.items()}
        self.computed: dict[str, dict[str, Expr]] = {}
        self.referrers: dict[str, list[tuple[str, str]]] = {name: [] for name in model.types}
        self.gathers: dict[tuple[str, str], list[str]] = {}  # by computed field: the marks that it may miss an entity
        self.doubts: dict[tuple[str, str], list[str]] = {}  # by computed field: the marks that a guess deleted one
        self._reading_all_rows: set[int] | None = None  # the `id` of each such listing
        for name, entity_type in model.types.items():
            fields = entity_type.fields.items()
            self.computed[name] = {each: field.computed.rule for each, field in fields if field.computed}
            self.stored[name] = frozenset(entity_type.fields.keys() - self.computed[name])
            self.copiers[name] = {each: copier(view, self.stored[name]) for each, view in entity_type.views.items()}
            for each, rule in self.computed[name].items():
                if marks := [lost_link(*pair) for pair in _gathered(rule)]:
                    self.gathers[name, each] = marks
                    self.doubts[name, each] = [guessed_away(type_name) for type_name, _ in _gathered(rule)]
            for each, field in fields:
                if field.link and not field.computed:
                    self.referrers.setdefault(field.link, []).append((name, each))

    def __reduce__(self) -> tuple[type["Schema"], tuple[Model]]:
        """Neither closures nor identities can be copied."""
        return Schema, (self.model,)

    def reads_all_rows(self, listing: Listing) -> bool:
        """Whether a rule of the list's answer reads the rows of all its pages."""
        if self._reading_all_rows is None:
            everywhere = _reads_matching(self.model.types)
            lists = (each for each in self.model.operations if each.listing)
            self._reading_all_rows = {id(each.listing) for each in lists if everywhere or _reads_matching(each)}
        return id(listing) in self._reading_all_rows


def _reads_matching(part: object) -> bool:
    if isinstance(part, Expr):
        return any(path.root == "page" and path.parts[:1] in ((), ("matching",)) for path in part.paths())
    members = vars(part) if isinstance(part, Part) else part
    within = members.values() if isinstance(members, dict) else members if isinstance(members, list) else ()
    return any(map(_reads_matching, within))


class StateWorld(Tallying):
    __slots__ = ("_worked_out", "layer", "names", "recorded", "schema", "state")
    indexes = True

    def __init__(self, schema: Schema, state: State, layer: Layer, names: dict[str, Json]) -> None:
        self.schema, self.state = schema, state
        self.layer, self.names = layer, names
        self.recorded: dict[Ref, Record] | None = None  # while a recorded write is repeated: what it made and changed
        self._worked_out: dict[tuple[Ref, str], Json] | None = None  # during a view, which changes nothing

    @property
    def now(self) -> float:
        return self.schema.model.clock + _TICK * self.layer.counter(WRITES_MADE)

    def fields(self, type_name: str) -> Collection[str]:
        return self.schema.fields.get(type_name, ())

    def keys(self, type_name: str) -> Sequence[str]:
        return self.schema.model.types[type_name].keys

    def has_lost(self, type_name: str, link: str) -> bool:
        return bool(self.layer.counter(lost_link(type_name, link)) or self.layer.counter(untold(type_name)))

    def get(self, ref: Ref, field: str) -> Json:
        rule = self.schema.computed[ref[0]].get(field)
        if rule is not None:
            if (doubts := self.schema.doubts.get((ref[0], field))) and any(map(self.layer.counter, doubts)):
                return UNKNOWN
            if (known := self._worked_out) is None:
                value = self.work_out(rule, ref)
            elif (ref, field) in known:
                value = known[ref, field]
            else:
                value = known[ref, field] = self.work_out(rule, ref)
            if value is not UNKNOWN or any(map(self.layer.counter, self.schema.gathers.get((ref[0], field), ()))):
                return value
        # A computed field keeps its recorded value for as long as its inputs are unknown and untouched.
        record = self.layer.record(ref)
        return UNKNOWN if record is None else record.get(field, UNKNOWN)

    def stored(self, ref: Ref) -> Stored:
        """A world that has a `get` of its own is asked for every field."""
        if type(self).get is not StateWorld.get:
            return NOTHING_STORED
        return self.layer.record(ref) or {}, self.schema.stored[ref[0]]

    def work_out(self, rule: Expr, ref: Ref) -> Json:
        effort.step()
        value = compiled(rule)(Scope(self, ref, self.names))
        if (type(value) is list or type(value) is dict) and value:
            effort.require_small(value)
        return value

    def rank(self, ref: Ref) -> float:
        return ref.id

    def members(self, type_name: str) -> Sequence[Ref]:
        return self.layer.members(type_name)

    def lookup(self, type_name: str, field: str, value: Json) -> Sequence[Ref]:
        key = as_key(value)
        if field in self.schema.computed.get(type_name, ()):
            many = self.layer.at_most(type_name) if self.indexes else 0
            if many > FEW and (found := totals.namesakes(self, type_name, field, key, True, {}, many)) is not None:
                return found
            return [ref for ref in self.members(type_name) if as_key(self.get(ref, field)) == key]
        return self.layer.lookup(type_name, field, key)

    def count(self, type_name: str, link: str, target: Ref, field: str, value: Json) -> Json:
        many = self._many(type_name, link, target, 2 * FEW if field else 8 * FEW)
        return totals.count(self, type_name, link, target, field, value, many) if many else None

    def total(self, type_name: str, link: str, target: Ref, field: str) -> Json:
        many = self._many(type_name, link, target, 2 * FEW)
        return totals.total(self, type_name, link, target, field, many) if many else None

    def namesakes(self, type_name: str, field: str, value: Json, also: dict[str, Json]) -> Sequence[Ref] | None:
        if not (many := self._many(type_name, field, key := as_key(value), FEW)):
            return None
        plain = {name: each for name, each in also.items() if type(each) in (str, Ref)}
        return totals.namesakes(self, type_name, field, key, False, plain, many) if plain else None

    def _many(self, type_name: str, field: str, key: str | Ref, few: int) -> int:
        """About how many entities hold the key in a stored field, if that is more than a few."""
        many = self.layer.at_most(type_name, field, key)
        return many if many > few and self.indexes and field not in self.schema.computed.get(type_name, ()) else 0

    def tracing(self, layer: Layer, reads: Reads) -> Callable[[Ref], Scope]:
        return _TracingWorld(self.schema, self.state, TracingLayer(layer, reads)).about

    def covers(self, type_name: str, links: dict[str, Ref], terms: Iterable[str] = ()) -> bool:
        """Whether every entity with these links that passes these filters is known."""
        marked = self.layer.counter
        if marked(untold(type_name)) and not any(
            marked(untold(type_name, each.type)) and not marked(untold(type_name, each)) for each in links.values()
        ):
            return False
        if any(target.id >= self.state.made_from for target in links.values()):
            return True
        regions = self.state.complete.get(type_name, ())
        asked = [*(link_term(link, target) for link, target in links.items()), *terms][:_MOST_TERMS]
        parts = (frozenset(part) for size in range(len(asked) + 1) for part in combinations(asked, size))
        return any(part in regions for part in parts)

    def knows_all(self, type_name: str) -> bool:
        return self.covers(type_name, {})

    def rules_out(self, type_name: str, field: str, value: Json, links: dict[str, Ref] | None = None) -> bool:
        if links is None:  # A reference names no parent, but the route does.
            parents = {ref.type: ref for ref in self.names.get("found", {}).values() if isinstance(ref, Ref)}
            fields = self.schema.model.types[type_name].fields
            links = {name: parents[each.link] for name, each in fields.items() if each.link in parents}
        text = as_text(value)
        unissued = text.isdecimal() and len(text) < 40 and 0 < self.layer.counter(f"{type_name}.{field}") <= int(text)
        retired = self.layer.counter(retired_key(type_name, field, value))
        return bool(unissued or retired) or self.covers(type_name, links, [ALL_KEYS])

    def dangling(self, type_name: str) -> Json:
        raise Refusal(
            f"the call refers to a {type_name} that is not known", f"this call, or a read of that {type_name}"
        )

    def view(self, ref: Ref, name: str) -> Json:
        effort.step()
        if (copy := self.schema.copiers[ref[0]].get(name)) and type(self) is StateWorld:
            return copy(self.layer.record(ref) or {})
        view = self.schema.model.types[ref[0]].views.get(name)
        if view is None:
            return UNKNOWN
        # Computed fields build on each other, so working each out anew takes exponential time.
        outer, self._worked_out = self._worked_out, self._worked_out or {}
        try:
            return compiled(view)(Scope(self, ref, self.names))
        finally:
            self._worked_out = outer

    def entropy(self) -> bytes:
        seed = f"{self.schema.model.name} {self.schema.model.clock} {self.advance(TOKENS_DRAWN, 0)}"
        return hashlib.sha256(seed.encode(errors="replace")).digest()

    def advance_within(self, type_name: str, field: str, link: str, parent: Ref, first: int) -> Json:
        sequence = sequence_within(type_name, field, link, parent)
        if not self.layer.counter(sequence):
            if not self.covers(type_name, {link: parent}, [ALL_KEYS]):
                return UNKNOWN
            start = self.state.layer
            held = [(start.record(ref) or {}).get(field) for ref in start.lookup(type_name, link, parent)]
            first = max((int(each) + 1 for each in held if each is not None), default=first)
        return self.advance(sequence, first)

    def advance(self, sequence: str, first: int = 1) -> int:
        number = self.layer.counter(sequence, first)
        self.layer.counters[sequence] = number + 1
        return number


class _TracingWorld(StateWorld):
    """Notes what an entry of an index reads, and raises `UnindexableError` for what differs from call to call."""

    __slots__ = ("_tracing",)
    indexes = False

    def __init__(self, schema: Schema, state: State, layer: TracingLayer) -> None:
        super().__init__(schema, state, layer, NoNames())
        self._tracing = layer

    @property
    def now(self) -> float:
        raise UnindexableError

    def about(self, ref: Ref) -> Scope:
        self._tracing.reader = ref
        return Scope(self, ref, NoNames())

    def get(self, ref: Ref, field: str) -> Json:
        self._tracing.note_read(ref, field)
        return super().get(ref, field)

    def advance(self, sequence: str, first: int = 1) -> int:
        raise UnindexableError


def sequence_within(type_name: str, field: str, link: str, parent: Ref) -> str:
    return f"{type_name}.{field} {link_term(link, parent)}"


def retired_key(type_name: str, field: str, value: Json) -> str:
    """The counter that marks a key as given up by a delete or a rename."""
    return f"{RETIRED}{type_name}.{field}={as_key(value)}"


def _gathered(rule: Expr) -> Iterator[tuple[str, str]]:
    """Each type and link over which the rule lists, counts or sums."""
    for node in rule.walk():
        if isinstance(node, Call) and node.name in GATHERING:
            type_name, link = node.arguments[:2]
            if isinstance(type_name, Const) and isinstance(link, Const):
                yield type_name.value, link.value


def lost_link(type_name: str, link: str) -> str:
    return f"lost {type_name}.{link}"


def guessed_away(type_name: str) -> str:
    """The counter that marks a guessed delete, after which the type may have an entity that the state lacks."""
    return f"guessed away {type_name}"


def untold(type_name: str, under: Ref | str = "") -> str:
    """The counter that marks where a call may have made entities that the state lacks: under a parent, or its type."""
    return f"untold {type_name} {under}"
