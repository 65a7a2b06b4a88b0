"""A rule's closure gives what its plain evaluation gives, and does the same things in the same order."""

import copy
import pickle
from pathlib import Path as File

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

import envbuild
from envbuild import effort
from envbuild.decimals import LongDecimal
from envbuild.environments.engine import world as worlds
from envbuild.environments.engine.guessing.candidates import FirstKnown
from envbuild.environments.engine.messages import Refusal
from envbuild.environments.engine.state import State
from envbuild.environments.engine.store import Layer
from envbuild.environments.model import Model
from envbuild.rules import compiling, expressions
from envbuild.rules.compiling import closure_of, compiled
from envbuild.rules.expressions import (
    COMPARISONS,
    Array,
    Call,
    Choice,
    Compare,
    Concat,
    Const,
    Expr,
    Logic,
    Not,
    Object,
    Path,
    call,
)
from envbuild.rules.functions import FUNCTIONS
from envbuild.rules.scope import ROOTS, Scope
from envbuild.rules.syntax import parse
from envbuild.rules.values import ABSENT, UNKNOWN, Ref

GITEA = File(__file__).parents[2] / "environments" / "gitea"
NOTE = {
    "keys": ["id"],
    "fields": {name: {} for name in ("id", "a", "b", "a.b")}
    | {"up": {"link": "note"}, "sum": {"computed": {"rule": "{a}-{next('sums')}"}}},
    "views": {
        "plain": {"id": "{id}", "b": "{b}", "deep": "{a.b}", "kind": "note"},
        "full": {"sum": "{sum}", "up": "{view(up, 'plain')}", "key": "{token('hex:4')}", "b?": {"b": "{b}"}},
        "long": "{a}{a}{a}{a}{a}",
    },
}
SCHEMA = worlds.Schema(Model(name="notes", clock=1.7e9, types={"note": NOTE}))
ONE, TWO, THREE, GONE = (Ref("note", each) for each in range(1, 5))
RECORDS = {
    ONE: {"id": 1, "a": "tea", "b": ABSENT, "a.b": 2.5, "up": None, "sum": "stale"},
    TWO: {"id": 2, "a": {"b": [1, "x"]}, "b": [ONE, THREE], "up": ONE},
    THREE: {"id": 3, "up": TWO, "undeclared": True},
}
WORDS = ["id", "a", "b", "up", "sum", "0", "undeclared"]
ODD = [None, True, False, 0, 1, -2, 2.0, LongDecimal("0.1234567890123456789"), "", "1", "é <b>", "x" * 9, "y" * 25]
ODD += [UNKNOWN, ABSENT, ONE, TWO, GONE, [], [ONE, TWO], [1, UNKNOWN], list(range(9)), {}, {"a": {"b": 1}, "b": None}]
ODD += [{"a": UNKNOWN, "b": ABSENT}, {"a": "sent"}, "note", "plain", "full", "long", "hex:4", "%Y-%m-%d", *WORDS]

VALUES = st.sampled_from(ODD)
PARTS = st.lists(st.sampled_from(WORDS), max_size=3).map(tuple)
PATHS = st.builds(Path, st.sampled_from(["this", "this", "body", *sorted(ROOTS)]), PARTS)
DRAWS = st.sampled_from([call("next", "n"), call("token", "hex:4"), call("find", "note", "id", 9)])
SHOWN = st.builds(call, st.just("view"), st.just(Path("this")), st.sampled_from(["plain", "full", "long", "none"]))
LEAVES = st.builds(Const, VALUES) | PATHS | DRAWS | SHOWN


def calls_of(name, inner):
    function = FUNCTIONS[name]
    arguments = st.lists(inner, min_size=function.least, max_size=min(function.most, function.least + 2))
    return st.builds(Call, st.just(name), arguments.map(tuple))


def sent_or(parts, otherwise):
    return Choice(call("has", Path("body", parts)), Path("body", parts), otherwise)


def nodes(inner):
    several, keys = st.lists(inner, min_size=1, max_size=3).map(tuple), st.sampled_from("pqrs")
    return {
        Call: st.sampled_from(sorted(FUNCTIONS)).flatmap(lambda name: calls_of(name, inner)) | calls_of("has", inner),
        Concat: st.builds(Concat, several),
        Choice: st.builds(Choice, inner, inner, inner) | st.builds(sent_or, PARTS, inner),
        Logic: st.builds(Logic, st.sampled_from(["and", "or"]), several),
        Not: st.builds(Not, inner),
        Compare: st.builds(Compare, st.sampled_from(sorted(COMPARISONS)), inner, inner),
        Object: st.builds(Object, st.lists(st.tuples(keys, inner), max_size=4).map(tuple), st.frozensets(keys)),
        Array: st.builds(Array, several),
        FirstKnown: st.builds(FirstKnown, several),
    }


SMALL = LEAVES | st.one_of(*nodes(LEAVES).values())
KINDS = nodes(SMALL) | {Const: st.builds(Const, VALUES), Path: PATHS}
SITUATIONS = st.tuples(st.sampled_from([ONE, TWO, THREE, GONE, None]), VALUES, VALUES, st.booleans())


class PlainWorld(worlds.StateWorld):
    """It works out views and computed fields without closures."""

    def get(self, ref, field):
        """With a `get` of its own, no field is taken straight from a record."""
        return super().get(ref, field)

    def view(self, ref, name):
        return self._plainly(super().view, ref, name)

    def work_out(self, rule, ref):
        return self._plainly(super().work_out, rule, ref)

    def _plainly(self, work, *arguments):
        earlier, worlds.compiled = worlds.compiled, compiling.plain
        try:
            return work(*arguments)
        finally:
            worlds.compiled = earlier


@effort.limited
def outcome(run, world, scope):
    """The result, the numbers drawn in the order of their first draws, and the effort."""
    try:
        result = repr(run(scope))
    except (Refusal, effort.TooCostlyError, KeyError, IndexError) as error:
        result = repr(error)
    return result, list(world.layer.counters.items()), effort.steps_taken()


def both_ways(rule, schema, state, this, names, has_before=True):
    def one_way(run, kind):
        world = kind(schema, state, Layer(state.layer), dict(names))
        return outcome(run, world, Scope(world, this, world.names, world if has_before else None))

    return one_way(closure_of(rule), worlds.StateWorld), one_way(rule.evaluate, PlainWorld)


def assert_alike(rule, situation):
    this, body, other, has_before = situation
    layer = Layer()
    for ref, record in RECORDS.items():
        layer.put(ref, record)
    names = {"body": body, "found": {"a": TWO}, "query": {"a": other}, "value": other, "caller": ONE}
    with pytest.MonkeyPatch.context() as patch:  # so that short values meet the limits
        patch.setattr(effort, "MAX_CHARACTERS", 30)
        patch.setattr(expressions, "LONG", 8)
        patch.setattr(compiling, "LONG", 8)
        by_closure, plainly = both_ways(rule, SCHEMA, State(layer), this, names, has_before)
    assert by_closure == plainly


def test_every_kind_of_node_is_tried_and_has_a_closure():
    assert {each.__name__ for each in Expr.__subclasses__()} == {each.__name__ for each in KINDS}
    assert set(KINDS) <= set(closure_of.registry)


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.__name__)
@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(data=st.data(), situations=st.lists(SITUATIONS, min_size=3, max_size=3))
def test_a_closure_does_what_its_rule_does(kind, data, situations):
    rule = data.draw(KINDS[kind])
    for situation in situations:
        assert_alike(rule, situation)


@settings(max_examples=8, derandomize=True, deadline=None, database=None)
@given(st.randoms(use_true_random=True))
def test_every_function_is_called_alike(chance):
    leaves = [
        *map(Const, ODD),
        *(Path(root, (word,)) for root in ("this", "body") for word in WORDS),
        call("next", "n"),
    ]
    for name, function in sorted(FUNCTIONS.items()):
        for count in range(function.least, min(function.most, function.least + 2) + 1):
            situation = (chance.choice([ONE, TWO, None]), chance.choice(ODD), chance.choice(ODD), True)
            assert_alike(Call(name, tuple(chance.choices(leaves, k=count))), situation)


@pytest.mark.parametrize("this", [ONE, TWO, THREE, GONE, None])
def test_every_short_path_and_view_is_read_alike(this):
    paths = [(), *((each,) for each in WORDS), *((one, two) for one in ("a", "b", "up") for two in WORDS)]
    for parts in paths:
        for root in ("this", "old", "found"):
            assert_alike(Object((("p", Path(root, parts)), ("q", Const(ABSENT)))), (this, None, None, True))
    for parts, body in ((parts, body) for parts in [("a",), ("b",), ("a", "b")] for body in ODD):
        assert_alike(sent_or(parts, call("next", "n")), (this, body, None, True))
    for name in NOTE["views"]:
        assert_alike(call("view", Path("this"), name), (this, None, None, True))


def rules_in(part):
    if isinstance(part, Expr):
        yield part
    members = vars(part) if isinstance(part, BaseModel) else part
    if isinstance(members, dict | list):
        for member in members if isinstance(members, list) else members.values():
            yield from rules_in(member)


def test_all_rules_of_a_real_environment_are_alike():
    environment = envbuild.load(GITEA)
    model, start, known = environment.model, environment.start, 0
    latest = {name: refs[-1] for name in model.types if (refs := start.layer.members(name))}
    parts = [(each, name, {}) for name, each in model.types.items()]
    parts += [(each, each.type, each.example) for each in model.operations] + [([model.access, model.http], None, {})]
    for part, type_name, example in parts:
        names = {"found": latest, "caller": latest["user"], "value": "a", "page": {"rows": list(latest.values())}}
        for rule in rules_in(part):
            by_closure, plainly = both_ways(
                rule, environment.engine.schema, start, latest.get(type_name), names | example
            )
            assert by_closure == plainly, rule
            known += not isinstance(rule, Const) and by_closure[0] != "unknown"

    assert known > 300


def test_a_rule_is_compiled_once_and_can_still_be_copied():
    rule = parse("{body.title} by {caller.name}")

    assert compiled(rule) is compiled(rule)
    assert pickle.loads(pickle.dumps(rule)) == copy.deepcopy(rule) == rule


def test_a_rule_too_deep_to_compile_is_evaluated():
    rule = Const(True)
    for _ in range(600):
        rule = Not(rule)

    assert compiled(rule)(None) is True
