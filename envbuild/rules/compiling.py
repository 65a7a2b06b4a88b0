"""Expressions as closures, which decide once what `Expr.evaluate` decides on every run.

No source is generated. `evaluate` says what a rule means: a closure gives the same value, and takes the same steps
and draws in the same order. It needs one method more of its world: `stored(ref)`, which gives `Stored`.
"""

from collections.abc import Callable, Mapping
from functools import cache, singledispatch
from typing import TypeAlias

from envbuild import effort
from envbuild.jsontypes import Json
from envbuild.rules.expressions import (
    COMPARISONS,
    LONG,
    MISFITS,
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
    follow,
    if_filled,
)
from envbuild.rules.functions import FUNCTIONS
from envbuild.rules.scope import Closure, Scope
from envbuild.rules.values import ABSENT, NUMBERS, UNKNOWN, Ref, same

# An entity's record, and the fields for which `World.get` only looks into it.
Stored: TypeAlias = tuple[Mapping[str, Json], frozenset[str]]
Copier: TypeAlias = Callable[[Mapping[str, Json]], Json]
Compiler: TypeAlias = Callable[[Expr], Closure]

_SIZED = frozenset({str, list})
NOTHING_STORED: Stored = ({}, frozenset())


def compiled(rule: Expr) -> Closure:
    """The rule's closure, made when it is first asked for."""
    try:
        return rule.closure
    except AttributeError:
        try:
            closure = closure_of(rule)
        except RecursionError:  # Compiling takes more of the stack than evaluating does.
            closure = rule.evaluate
        object.__setattr__(rule, "closure", closure)
        return closure


def plain(rule: Expr) -> Closure:
    """In place of `compiled`, for a rule that is run too seldom to repay it."""
    return rule.evaluate


@singledispatch
def closure_of(node: Expr) -> Closure:
    return node.evaluate


@closure_of.register
def _const(node: Const) -> Closure:
    value = node.value
    return lambda scope: value


@closure_of.register
def _path(node: Path) -> Closure:
    root, parts, name = node.root, node.parts, node.name
    head, rest = "".join(parts[:1]), parts[1:]

    def this(scope: Scope) -> Json:
        return scope.this or UNKNOWN

    def field(scope: Scope) -> Json:
        return scope.world.get(scope.this, name) if scope.this else UNKNOWN

    def field_of_link(scope: Scope) -> Json:
        world, ref = scope.world, scope.this
        if ref is None:
            return UNKNOWN
        if name in world.fields(ref[0]):
            return world.get(ref, name)
        linked = world.get(ref, head)
        if type(linked) is Ref:
            return world.get(linked, rest[0])
        return None if linked is None else follow(world, linked, rest)

    def old_field(scope: Scope) -> Json:
        return scope.before.get(scope.this, name) if scope.before and scope.this else UNKNOWN

    def whole(scope: Scope) -> Json:
        return scope.names.get(root, UNKNOWN)

    def member(scope: Scope) -> Json:
        value = scope.names.get(root, UNKNOWN)
        return value.get(name, ABSENT) if type(value) is dict else follow(scope.world, value, parts)

    by_length = {"this": {0: this, 1: field, 2: field_of_link}, "old": {1: old_field}}.get(root, {0: whole, 1: member})
    return by_length.get(len(parts), node.evaluate)


@closure_of.register
def _call(node: Call) -> Closure:
    match node:
        case Call("has", (sent,)):
            return _has(closure_of(sent))
        case Call("view", (Path("this", ()), Const(str(name)))):
            return _own_view(name)
    run, arguments = FUNCTIONS[node.name].run, node.arguments
    constants = [each.value if type(each) is Const else UNKNOWN for each in arguments]
    varying = [(at, closure_of(each)) for at, each in enumerate(arguments) if constants[at] is UNKNOWN]

    def call(scope: Scope) -> Json:
        values, known = constants.copy(), True
        for at, argument in varying:
            values[at] = value = argument(scope)
            if value is UNKNOWN:
                known = False
        if not known:
            return UNKNOWN
        try:
            result = run(scope, *values)
        except MISFITS:
            return UNKNOWN
        return _counted(result) if type(result) in _SIZED and len(result) > LONG else result

    def call_with_a_constant(scope: Scope) -> Json:
        """As the generators are called."""
        try:
            result = run(scope, constants[0])
        except MISFITS:
            return UNKNOWN
        return _counted(result) if type(result) in _SIZED and len(result) > LONG else result

    return call_with_a_constant if len(constants) == 1 and not varying else call


def _has(sent: Closure) -> Closure:
    return lambda scope: UNKNOWN if (value := sent(scope)) is UNKNOWN else value is not ABSENT


def _own_view(name: str) -> Closure:
    def own_view(scope: Scope) -> Json:
        try:
            shown: Json = scope.world.view(scope.this, name) if scope.this else UNKNOWN
        except MISFITS:
            return UNKNOWN
        return _counted(shown) if type(shown) in _SIZED and len(shown) > LONG else shown

    return own_view


def _counted(result: Json) -> Json:
    effort.made(result)
    return result


@closure_of.register
def _concat(node: Concat) -> Closure:
    pieces: list[Json] = [
        each.value if type(each) is Const and type(each.value) is str else closure_of(each) for each in node.pieces
    ]

    def concat(scope: Scope) -> Json:
        text = ""
        for piece in pieces:
            if type(piece) is str:
                text += piece
            elif type(value := piece(scope)) is str:
                text += value
            elif type(value) in NUMBERS:
                text += str(value)
            else:
                return UNKNOWN
            if len(text) > effort.MAX_CHARACTERS:
                raise effort.too_large()
        if len(text) > LONG:
            effort.made(text)
        return text

    return concat


@closure_of.register
def _choice(node: Choice) -> Closure:
    condition, then, otherwise = map(closure_of, node.children())

    def choice(scope: Scope) -> Json:
        decided = condition(scope)
        if decided is not UNKNOWN:
            return then(scope) if decided else otherwise(scope)
        either = then(scope)
        return either if same(either, otherwise(scope)) else UNKNOWN

    sent = node.then
    if not (type(sent) is Path and sent.root == "body" and sent.parts and node.condition == Call("has", (sent,))):
        return choice
    parts = sent.parts

    def sent_or_else(scope: Scope) -> Json:
        """`body.x if has(body.x) else y` sets most fields."""
        value = scope.names.get("body")
        for part in parts:
            if type(value) is not dict:
                return choice(scope)
            if part not in value:
                return otherwise(scope)
            value = value[part]
        return choice(scope) if value is UNKNOWN or value is ABSENT else value

    return sent_or_else


@closure_of.register
def _logic(node: Logic) -> Closure:
    wanted, operands = node.operator == "or", list(map(closure_of, node.operands))

    def logic(scope: Scope) -> Json:
        unsure, value = False, None
        for operand in operands:
            value = operand(scope)
            if value is UNKNOWN:
                unsure = True
            elif value if wanted else not value:
                return UNKNOWN if unsure and value is not wanted else value
        return UNKNOWN if unsure else value

    return logic


@closure_of.register
def _not(node: Not) -> Closure:
    operand = closure_of(node.operand)
    return lambda scope: UNKNOWN if (value := operand(scope)) is UNKNOWN else not value


@closure_of.register
def _compare(node: Compare) -> Closure:
    holds, left, right = COMPARISONS[node.operator], closure_of(node.left), closure_of(node.right)

    def compare(scope: Scope) -> Json:
        one, other = left(scope), right(scope)
        if one is UNKNOWN or other is UNKNOWN:
            return UNKNOWN
        try:
            return holds(one, other)
        except TypeError:
            return False

    return compare


@closure_of.register
def _array(node: Array) -> Closure:
    items = list(map(closure_of, node.items))
    return lambda scope: [value for item in items if (value := item(scope)) is not ABSENT]


@closure_of.register
def _object(node: Object) -> Closure:
    """A view is mostly constants and stored fields. The first are laid out here, and the second need one record."""
    layout = {key: each.value if type(each) is Const else None for key, each in node.members}
    if len(layout) < len(node.members):  # A key stands twice.
        return node.evaluate
    varying = [
        (key, None, _optional(closure_of(each))) if key in node.optional else (key, _own(each), closure_of(each))
        for key, each in node.members
        if key in node.optional or type(each) is not Const
    ]
    shows_fields = any(field is not None for _, field, _ in varying)

    @cache
    def parted(stored: frozenset[str]) -> tuple[list[Json], list[tuple[str, Closure]]]:
        copied = [(key, field) for key, field, _ in varying if field in stored]
        return copied, [(key, member) for key, field, member in varying if field not in stored]

    def members(scope: Scope) -> Json:
        world: Json = scope.world
        record, stored = world.stored(scope.this) if shows_fields and scope.this else NOTHING_STORED
        (copied, others), result = parted(stored), layout.copy()
        for key, field in copied:
            result[key] = record.get(field, UNKNOWN)
        for key, member in others:
            result[key] = member(scope)
        return _without_absent(result) if ABSENT in result.values() else result

    return members


def copier(view: Expr, stored: frozenset[str]) -> Copier | None:
    """For a view of nothing but constants and `stored` fields: what makes it from a record alone."""
    if type(view) is not Object or not all(type(each) is Const or _own(each) in stored for _, each in view.members):
        return None
    layout = {key: each.value if type(each) is Const else None for key, each in view.members}
    if view.optional or len(layout) < len(view.members):
        return None
    fields = [(key, each.name) for key, each in view.members if type(each) is Path]

    def copy(record: Mapping[str, Json]) -> Json:
        result = layout.copy()
        for key, field in fields:
            result[key] = record.get(field, UNKNOWN)
        return _without_absent(result) if ABSENT in result.values() else result

    return copy


def _without_absent(members: dict[str, Json]) -> dict[str, Json]:
    return {key: value for key, value in members.items() if value is not ABSENT}


def _optional(member: Closure) -> Closure:
    return lambda scope: if_filled(member(scope))


def _own(node: Expr) -> str | None:
    return node.name if type(node) is Path and node.root == "this" and node.parts else None
