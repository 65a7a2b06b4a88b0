"""The rows of a list as groups of an index. Links and equalities choose the groups, so one index serves all values."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import NamedTuple

from envbuild.decimals import LongDecimal
from envbuild.environments.engine.clauses import Test
from envbuild.environments.engine.indexes.index import Definition, Index, index_of
from envbuild.environments.engine.indexes.tiers import ONE_ROW, Entry, UnindexableError
from envbuild.environments.engine.ordering import NUMERAL, Reader, sort_reader
from envbuild.environments.engine.queries import VALUE
from envbuild.environments.engine.world import StateWorld
from envbuild.environments.model import Listing
from envbuild.jsontypes import Json
from envbuild.rules.expressions import Call, Compare, Expr
from envbuild.rules.functions.predicates import TRUTHS, as_named
from envbuild.rules.scope import Scope
from envbuild.rules.values import UNKNOWN, Ref, as_list, as_text

# What an entry adds up, each beside the position of the value.
NOT_KNOWN, WORDS, NUMERALS = "unknown", "words", "numerals"
_IN_SEVERAL = "several"  # it passes the equality for more than one value
_ANY = None  # in a group's name: whether it passes is unknown for every value
_MOST_GROUPS, _LONGEST_NAME = 512, 20_000

Passed = dict[Json, bool]  # each value for which a row may pass a test, and whether it surely does


class Selection(NamedTuple):
    source: Index
    groups: list[str]
    doubtful: list[str]  # those among them whose rows may or may not pass


@dataclass(slots=True)
class _Equality:
    """A filter that only compares its `value` with what the row holds, in one way or in rival ones."""

    name: str
    ways: list[tuple[str, Expr]]
    wanted: list[Json]

    def passed(self, scope: Scope) -> Passed:
        held = [(way, subject.evaluate(scope)) for way, subject in self.ways]
        if any(value is UNKNOWN for _, value in held):
            return {_ANY: False}
        if len(held) == 1 and held[0][0] != "==" and type(held[0][1]) is bool:
            return {held[0][1]: True}
        texts = [_equal_texts(scope, *each) for each in held]
        return {text: all(text in others for others in texts) for each in texts for text in each}


def _equal_texts(scope: Scope, way: str, held: Json) -> set[str]:
    if way == "==":
        return {held} if type(held) is str else set()
    if type(held) is bool:
        return {as_text(held), *(word for word, meant in TRUTHS.items() if meant == as_text(held))}
    held = as_named(scope, held) if way == "matches" else held
    return set(map(as_text, held)) if type(held) is list else {as_text(held)}


def _equality(rule: Expr, value: Json, several: bool) -> _Equality | None:
    ways: list[tuple[str, Expr]] = []
    for each in rule.arguments if isinstance(rule, Call) and rule.name == "agreed" else (rule,):
        match each:
            case Call("matches" | "matches_all" as way, (subject, sent)) if sent == VALUE:
                ways.append((way, subject))
            case Compare("==", subject, sent) | Compare("==", sent, subject) if sent == VALUE and type(value) is str:
                ways.append(("==", subject))
            case _:
                return None
    if not ways or any(_reads_value(subject) for _, subject in ways):
        return None
    texts = [as_text(each) for each in as_list(value)]
    truths = [word == "true" for each in texts if (word := TRUTHS.get(each, each)) in ("true", "false")]
    texts += value.split(",") if type(value) is str and "," in value else []
    if len(texts) != 1 and not (several and texts and all(way == "matches" for way, _ in ways)):
        return None
    return _Equality(repr(rule), ways, [*dict.fromkeys([*texts, *truths])])


def _reads_value(rule: Expr) -> bool:
    return any(path.root == "value" for path in rule.paths())


class _Rows:
    """How one list's entries are worked out. Every test is tried, so that none that would refuse the scan is missed."""

    def __init__(
        self, world: StateWorld, type_name: str, links: dict[str, Ref], filters: Sequence[Test], several: bool
    ) -> None:
        self.world, self.type, self.links = world, type_name, links
        self.lost = [link for link in links if world.has_lost(type_name, link)]
        self.equalities: list[_Equality] = []
        self.fixed: list[Test] = []
        for rule, value in filters:
            if equality := _equality(rule, value, several):
                self.equalities.append(equality)
            else:
                self.fixed.append((rule, value))
        self.equalities.sort(key=lambda each: each.name)

    def select(self, rules: Listing, columns: list[str], scanned: int) -> Selection | None:
        name = repr((*self.links, self.lost, [each.name for each in self.equalities], self.fixed, columns))
        asked = [[tuple(self.links.values()), _ANY][: 1 + bool(self.lost)]]
        asked += [[*each.wanted, _ANY] for each in self.equalities]
        if len(name) > _LONGEST_NAME or prod(map(len, asked)) > _MOST_GROUPS:
            return None
        readers = [sort_reader(column, self.world.fields(self.type)) for column in columns]
        passing = not all(_is_standing(rules, *test) for test in self.fixed)
        definition = Definition(self.type, name, lambda scope: self._entry(scope, readers), passing)
        if (index := index_of(self.world, definition, scanned)) is None:
            return None
        sure, doubtful = (
            [group for values in product(*asked) if index.total([group := repr((surely, *values))])]
            for surely in (True, False)
        )
        return Selection(index, sure + doubtful, doubtful)

    def overlaps(self, selection: Selection) -> bool:
        """Whether a row may pass for two of the values that are asked for."""
        several = (at for at, each in enumerate(self.equalities) if sum(type(one) is str for one in each.wanted) > 1)
        return any(selection.source.total(selection.groups, (_IN_SEVERAL, at)) for at in several)

    def _entry(self, scope: Scope, readers: list[Reader]) -> Entry | None:
        passed = [self._linked(scope), *[each.passed(scope) for each in self.equalities]]
        verdicts = []
        for rule, value in self.fixed:
            scope.names["value"] = value
            verdicts.append(rule.evaluate(scope))
        scope.names.pop("value", None)
        if not (all(passed) and all(each or each is UNKNOWN for each in verdicts)):
            return None
        if prod(map(len, passed)) > _MOST_GROUPS:
            raise UnindexableError
        sure, values = all(verdicts), tuple([read(scope) for read in readers])
        groups = [repr((sure and all(map(dict.get, passed, each)), *each)) for each in product(*passed)]
        labels = [(_IN_SEVERAL, at) for at, each in enumerate(passed[1:]) if len(each) > 1]
        labels += [(kind, at) for at, value in enumerate(values) if (kind := _kind(value))]
        return Entry(tuple(groups), (*ONE_ROW, *[(label, 1) for label in labels]), values)

    def _linked(self, scope: Scope) -> Passed:
        if not self.links:
            return {(): True}
        assert scope.this
        held = {link: scope.world.get(scope.this, link) for link in self.links}
        if any(held[link] is UNKNOWN for link in self.lost):
            return {_ANY: False}
        if (first := next(iter(held))) in self.world.schema.computed[self.type] and type(held[first]) is list:
            return {}  # A lookup takes a computed value whole.
        targets = ([each for each in as_list(value) if type(each) is Ref] for value in held.values())
        return dict.fromkeys(product(*targets), True)


def _kind(value: Json) -> str:
    if type(value) is str:
        return NUMERALS if NUMERAL.fullmatch(value) else WORDS
    if type(value) is LongDecimal or value != value:  # These have no one order among the other numbers.
        raise UnindexableError
    return NOT_KNOWN if value is UNKNOWN else ""


def _is_standing(rules: Listing, rule: Expr, value: Json) -> bool:
    """Whether the model itself names the test and its value, so that there are only so many."""
    return any(
        each.rule is rule and (value == each.default or value in each.values.values() or not _reads_value(rule))
        for each in rules.parameters.values()
    )


def select(
    world: StateWorld,
    type_name: str,
    rules: Listing,
    links: dict[str, Ref],
    filters: Sequence[Test],
    columns: list[str],
    scanned: int,
) -> Selection | None:
    rows = _Rows(world, type_name, links, filters, several=True)
    selection = rows.select(rules, columns, scanned)
    if selection and rows.overlaps(selection):
        return _Rows(world, type_name, links, filters, several=False).select(rules, columns, scanned)
    return selection
