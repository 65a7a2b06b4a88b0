"""Expression trees and their evaluation. An unknown input makes an unknown result."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from envbuild import effort
from envbuild.jsontypes import Json
from envbuild.rules.functions import FUNCTIONS
from envbuild.rules.scope import ROOTS, Closure, Scope, World
from envbuild.rules.values import ABSENT, NUMBERS, UNKNOWN, Ref, as_list, as_text, same

LONG = 10_000  # items or characters, past which a result is checked against the limits
MISFITS = (TypeError, ValueError, AttributeError, OverflowError)  # of an input of a kind that the rule never met


class Expr:
    __slots__ = ("closure",)
    closure: Closure  # once `compiling.compiled` has made it

    def evaluate(self, scope: Scope) -> Json:
        raise NotImplementedError

    def children(self) -> tuple["Expr", ...]:
        return ()

    def rebuilt(self, children: tuple["Expr", ...]) -> "Expr":
        return self

    def walk(self) -> Iterator["Expr"]:
        yield self
        for child in self.children():
            yield from child.walk()

    def map(self, change: Callable[["Expr"], "Expr"]) -> "Expr":
        """The tree with `change` applied to every node, leaves first."""
        return change(self.rebuilt(tuple(child.map(change) for child in self.children())))

    def replaced(self, old: "Expr", new: "Expr") -> "Expr":
        return self.map(lambda node: new if node == old else node)

    def calls(self, *names: str) -> bool:
        return any(isinstance(node, Call) and node.name in names for node in self.walk())

    def paths(self) -> list["Path"]:
        return [node for node in self.walk() if isinstance(node, Path)]


@dataclass(frozen=True, slots=True, eq=False)
class Const(Expr):
    value: Json

    def evaluate(self, scope: Scope) -> Json:
        return self.value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Const) and same(self.value, other.value)

    def __hash__(self) -> int:
        return hash(type(self.value) if isinstance(self.value, list | dict) else self.value)


@dataclass(frozen=True, slots=True)
class Path(Expr):
    """A sent value or a field. It follows links, and gives one value for each entity of a list of them."""

    root: str
    parts: tuple[str, ...] = ()
    _name: str = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        assert self.root in ROOTS
        object.__setattr__(self, "_name", ".".join(self.parts))

    @property
    def name(self) -> str:
        return self._name

    def evaluate(self, scope: Scope) -> Json:
        if self.root == "this":
            if len(self.parts) == 1 and scope.this is not None:
                return scope.world.get(scope.this, self._name)
            return follow(scope.world, scope.this or UNKNOWN, self.parts)
        if self.root == "old":
            if len(self.parts) == 1 and scope.before and scope.this:
                return scope.before.get(scope.this, self._name)
            return follow(scope.before, scope.this, self.parts) if scope.before and scope.this else UNKNOWN
        value = scope.names.get(self.root, UNKNOWN)
        if len(self.parts) == 1 and type(value) is dict:
            return value.get(self._name, ABSENT)
        return follow(scope.world, value, self.parts)


def follow(world: World, value: Json, parts: tuple[str, ...]) -> Json:
    while parts:
        taken = 1
        if type(value) is dict:
            value = value.get(parts[0], ABSENT)
        elif type(value) is Ref:
            # A nested field has dots in its name, so the longest name that the type knows wins.
            known, taken = world.fields(value.type), len(parts)
            while taken > 1 and ".".join(parts[:taken]) not in known:
                taken -= 1
            value = world.get(value, ".".join(parts[:taken]))
            if value is None:
                return None
        elif type(value) is list and parts[0].isdecimal():
            value = value[int(parts[0])] if int(parts[0]) < len(value) else ABSENT
        elif type(value) is list:
            effort.step()
            values = [follow(world, item, parts) for item in value]
            return UNKNOWN if any(item is UNKNOWN for item in values) else values
        else:
            return UNKNOWN if value is UNKNOWN else ABSENT
        parts = parts[taken:]
    return value


@dataclass(frozen=True, slots=True)
class Call(Expr):
    name: str
    arguments: tuple[Expr, ...] = ()

    def evaluate(self, scope: Scope) -> Json:
        values, known = [], True
        for argument in self.arguments:
            values.append(value := argument.evaluate(scope))
            known = known and value is not UNKNOWN
        if not known:
            return UNKNOWN
        try:
            result = FUNCTIONS[self.name].run(scope, *values)
        except MISFITS:
            return UNKNOWN
        if (type(result) is str or type(result) is list) and len(result) > LONG:
            effort.made(result)
        return result

    def children(self) -> tuple[Expr, ...]:
        return self.arguments

    def rebuilt(self, children: tuple[Expr, ...]) -> Expr:
        return Call(self.name, children)


@dataclass(frozen=True, slots=True)
class Concat(Expr):
    pieces: tuple[Expr, ...]

    def evaluate(self, scope: Scope) -> Json:
        text = ""
        for piece in self.pieces:
            value = piece.evaluate(scope)
            if type(value) is not str and type(value) not in NUMBERS:
                return UNKNOWN
            text += as_text(value)
            if len(text) > effort.MAX_CHARACTERS:
                raise effort.too_large()
        if len(text) > LONG:
            effort.made(text)
        return text

    def children(self) -> tuple[Expr, ...]:
        return self.pieces

    def rebuilt(self, children: tuple[Expr, ...]) -> Expr:
        return Concat(children)


@dataclass(frozen=True, slots=True)
class Choice(Expr):
    condition: Expr
    then: Expr
    otherwise: Expr

    def evaluate(self, scope: Scope) -> Json:
        decided = self.condition.evaluate(scope)
        if decided is not UNKNOWN:
            return (self.then if decided else self.otherwise).evaluate(scope)
        either = self.then.evaluate(scope)
        return either if same(either, self.otherwise.evaluate(scope)) else UNKNOWN

    def children(self) -> tuple[Expr, ...]:
        return (self.condition, self.then, self.otherwise)

    def rebuilt(self, children: tuple[Expr, ...]) -> Expr:
        return Choice(*children)


@dataclass(frozen=True, slots=True)
class Logic(Expr):
    """`or` gives the first operand that is not empty, `and` the first that is; failing that, the last."""

    operator: str
    operands: tuple[Expr, ...]

    def evaluate(self, scope: Scope) -> Json:
        wanted, unsure, value = self.operator == "or", False, None
        for operand in self.operands:
            value = operand.evaluate(scope)
            if value is UNKNOWN:
                unsure = True
            elif bool(value) is wanted:
                # After an unknown operand only a yes or no is certain, not which value came first.
                return UNKNOWN if unsure and value is not wanted else value
        return UNKNOWN if unsure else value

    def children(self) -> tuple[Expr, ...]:
        return self.operands

    def rebuilt(self, children: tuple[Expr, ...]) -> Expr:
        return Logic(self.operator, children)


@dataclass(frozen=True, slots=True)
class Not(Expr):
    operand: Expr

    def evaluate(self, scope: Scope) -> Json:
        value = self.operand.evaluate(scope)
        return UNKNOWN if value is UNKNOWN else not value

    def children(self) -> tuple[Expr, ...]:
        return (self.operand,)

    def rebuilt(self, children: tuple[Expr, ...]) -> Expr:
        return Not(*children)


COMPARISONS: dict[str, Callable[[Json, Json], bool]] = {
    "==": lambda a, b: a == b,
    "!=": lambda a, b: a != b,
    "<": lambda a, b: a < b,
    "<=": lambda a, b: a <= b,
    ">": lambda a, b: a > b,
    ">=": lambda a, b: a >= b,
    "in": lambda a, b: a in as_list(b),
    "not in": lambda a, b: a not in as_list(b),
}


@dataclass(frozen=True, slots=True)
class Compare(Expr):
    operator: str
    left: Expr
    right: Expr

    def evaluate(self, scope: Scope) -> Json:
        left, right = self.left.evaluate(scope), self.right.evaluate(scope)
        if left is UNKNOWN or right is UNKNOWN:
            return UNKNOWN
        try:
            return COMPARISONS[self.operator](left, right)
        except TypeError:
            return False

    def children(self) -> tuple[Expr, ...]:
        return (self.left, self.right)

    def rebuilt(self, children: tuple[Expr, ...]) -> Expr:
        return Compare(self.operator, *children)


@dataclass(frozen=True, slots=True)
class Object(Expr):
    """A JSON object without its absent members. An `optional` member is also left out when nothing is inside it."""

    members: tuple[tuple[str, Expr], ...]
    optional: frozenset[str] = frozenset()

    def evaluate(self, scope: Scope) -> Json:
        result = {}
        for key, member in self.members:
            value = member.evaluate(scope)
            if self.optional and key in self.optional:
                value = if_filled(value)
            if value is not ABSENT:
                result[key] = value
        return result

    def children(self) -> tuple[Expr, ...]:
        return tuple(member for _, member in self.members)

    def rebuilt(self, children: tuple[Expr, ...]) -> Expr:
        return Object(tuple(zip((key for key, _ in self.members), children, strict=True)), self.optional)


def _leaves(value: Json) -> Iterator[Json]:
    if type(value) in (dict, list):
        for member in value.values() if type(value) is dict else value:
            yield from _leaves(member)
    else:
        yield value


def _hollow(value: Json) -> bool:
    return value == {} or (type(value) is list and all(map(_hollow, value)))


def if_filled(value: Json) -> Json:
    """An optional member is absent if it is hollow, and may be so if all that it holds is unknown."""
    if type(value) is not dict and type(value) is not list:
        return value
    if _hollow(value):
        return ABSENT
    return UNKNOWN if {leaf is UNKNOWN for leaf in _leaves(value)} == {True} else value


@dataclass(frozen=True, slots=True)
class Array(Expr):
    items: tuple[Expr, ...]

    def evaluate(self, scope: Scope) -> Json:
        return [value for item in self.items if (value := item.evaluate(scope)) is not ABSENT]

    def children(self) -> tuple[Expr, ...]:
        return self.items

    def rebuilt(self, children: tuple[Expr, ...]) -> Expr:
        return Array(children)


THIS = Path("this")
NOT_KNOWN = Const(UNKNOWN)


def own(name: str, root: str = "this") -> Path:
    """The field `name` of the entity, or with `root`, of the entity as it was or of the caller."""
    return Path(root, tuple(name.split(".")))


def call(name: str, *arguments: Json) -> Call:
    return Call(name, tuple(each if isinstance(each, Expr) else Const(each) for each in arguments))


def agreed(rivals: list[Expr]) -> Expr:
    """One expression for rules that the evidence could not tell apart."""
    distinct = tuple(dict.fromkeys(rivals))
    return distinct[0] if len(distinct) == 1 else Call("agreed", distinct)


def any_of(operands: list[Expr]) -> Expr:
    return operands[0] if len(operands) == 1 else Logic("or", tuple(operands))


def all_of(operands: list[Expr]) -> Expr:
    return operands[0] if len(operands) == 1 else Logic("and", tuple(operands))
