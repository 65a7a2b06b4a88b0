"""Expressions as data: JSON whose strings are templates, such as `"/f/{uid}/{slug(title)}"`.

What stands between braces is read with Python's parser and never run: only the node kinds below are accepted.
"""

import ast
import keyword
import math
import re
import sys
import warnings

from envbuild.decimals import LongDecimal
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import Json
from envbuild.rules.expressions import Array, Call, Choice, Compare, Concat, Const, Expr, Logic, Not, Object, Path
from envbuild.rules.functions import FUNCTIONS
from envbuild.rules.scope import ROOTS
from envbuild.rules.values import ABSENT, UNKNOWN, Marker
from envbuild.wording import closest

_WORDS = {"true": True, "false": False, "null": None, "absent": ABSENT, "unknown": UNKNOWN}
_OPERATORS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_OPERATORS |= {ast.In: "in", ast.NotIn: "not in"}
_HOLE_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[{}]""", re.DOTALL)
_BRACE = re.compile(r"\{\{|\}\}|[{}]")
_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)


class RuleError(EnvbuildError):
    """An expression cannot be read."""


def parse(data: Json) -> Expr:
    try:
        return _from_data(data)
    except (RecursionError, MemoryError):
        raise RuleError("the rule is nested too deeply", "split it over several fields") from None


def _from_data(data: Json) -> Expr:
    if isinstance(data, str):
        return _template(data)
    if isinstance(data, dict):
        return _object([(str(key), _from_data(value)) for key, value in data.items()])
    if isinstance(data, list):
        return _array([_from_data(item) for item in data])
    if data is None or isinstance(data, int | float):
        return Const(data)
    raise RuleError(f"a {type(data).__name__} is not a JSON value", "put it in quotes")


def _plain(expr: Expr) -> bool:
    return isinstance(expr, Const) and not isinstance(expr.value, Marker)


def _object(members: list[tuple[str, Expr]]) -> Expr:
    optional = frozenset(key[:-1] for key, _ in members if key.endswith("?"))
    named = tuple({key[:-1] if key.endswith(("?", "\\")) else key: value for key, value in members}.items())
    if not optional and all(_plain(value) for _, value in named):
        return Const({key: value.value for key, value in named if isinstance(value, Const)})
    return Object(named, optional)


def _array(items: list[Expr]) -> Expr:
    if all(map(_plain, items)):
        return Const([item.value for item in items if isinstance(item, Const)])
    return Array(tuple(items))


def _template(text: str) -> Expr:
    pieces: list[Expr] = []
    literal, position = "", 0
    while brace := _BRACE.search(text, position):
        literal += text[position : brace.start()]
        if len(brace[0]) == 2:
            literal, position = literal + brace[0][0], brace.end()
        elif brace[0] == "}":
            raise RuleError(f"the `}}` at column {brace.end()} closes nothing", "write `}}` for a brace that is text")
        else:
            position = _hole_end(text, brace.start())
            pieces += [*([Const(literal)] if literal else []), _hole(text[brace.end() : position - 1])]
            literal = ""
    literal += text[position:]
    if literal or not pieces:
        pieces.append(Const(literal))
    return pieces[0] if len(pieces) == 1 else Concat(tuple(pieces))


def _hole_end(text: str, start: int) -> int:
    depth = 0
    for token in _HOLE_TOKEN.finditer(text, start):
        depth += (token[0] == "{") - (token[0] == "}")
        if depth == 0:
            return token.end()
    raise RuleError(f"the `{{` at column {start + 1} is never closed", "write `{{` for a brace that is text")


def _hole(source: str) -> Expr:
    if _NAME.fullmatch(source) and not keyword.iskeyword(source):
        return _name(source)
    try:
        with warnings.catch_warnings(action="ignore"):
            return _node(ast.parse(source.strip(), mode="eval").body)
    except (SyntaxError, ValueError) as error:
        cause = error.msg if isinstance(error, SyntaxError) else "it holds a character that needs an escape"
        raise RuleError(f"cannot read {source[:80]!r}: {cause}", "docs/model.md lists the syntax") from None


def _name(name: str) -> Expr:
    return Const(_WORDS[name]) if name in _WORDS else Path(name) if name in ROOTS else Path("this", (name,))


def _node(node: ast.expr | None) -> Expr:
    match node:
        case ast.Constant(value=str() | None as value):
            return Const(value)
        case ast.Constant(value=int() | float() as number):
            return _number(number)
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return _number(-number)
        case ast.Name(id=name):
            return _name(name)
        case ast.Attribute(value=base, attr=part) | ast.Subscript(value=base, slice=ast.Constant(value=str() as part)):
            if isinstance(path := _node(base), Path):
                return Path(path.root, (*path.parts, part))
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
            return _call(name, tuple(map(_node, arguments)))
        case ast.BinOp(left=left, op=ast.Add(), right=right):
            start = _node(left)
            return Concat((*(start.pieces if isinstance(start, Concat) else (start,)), _node(right)))
        case ast.IfExp(test=test, body=then, orelse=otherwise):
            return Choice(_node(test), _node(then), _node(otherwise))
        case ast.BoolOp(op=operator, values=operands):
            return Logic("or" if isinstance(operator, ast.Or) else "and", tuple(map(_node, operands)))
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return Not(_node(operand))
        case ast.Compare(left=left, ops=[comparison], comparators=[right]) if type(comparison) in _OPERATORS:
            return Compare(_OPERATORS[type(comparison)], _node(left), _node(right))
        case ast.List(elts=items):
            return _array([_node(item) for item in items])
        case ast.Dict(keys=keys, values=values):
            names = [key.value for key in keys if isinstance(key, ast.Constant) and isinstance(key.value, str)]
            if len(names) == len(values):
                return _object(list(zip(names, map(_node, values), strict=True)))
    shown = ast.unparse(node)[:80] if node else "**"
    raise RuleError(f"{shown!r} is not part of the rule language", "docs/model.md lists the syntax")


def _number(number: float) -> Const:
    if abs(number) > sys.float_info.max:
        raise RuleError("a number in the rule is too large", "put it in quotes")
    return Const(number)


def _call(name: str, arguments: tuple[Expr, ...]) -> Call:
    function = FUNCTIONS.get(name)
    if function is None:
        near = closest(name, FUNCTIONS)
        advice = f"did you mean `{near}`?" if near else "docs/model.md lists the functions"
        raise RuleError(f"there is no function `{name}`", advice)
    if not function.least <= len(arguments) <= function.most:
        raise RuleError(f"`{name}` does not take {len(arguments)} arguments", f"write {function.signature}")
    return Call(name, arguments)


def to_data(expr: Expr) -> Json:
    """The inverse of `parse`."""
    match expr:
        case Const(value=str() as text):
            return text.replace("{", "{{").replace("}", "}}")
        case Const(value=dict() as members):
            return {_key(key): to_data(Const(value)) for key, value in members.items()}
        case Const(value=list() as items):
            return [to_data(Const(item)) for item in items]
        case Const(value=value) if not isinstance(value, Marker):
            return value
        case Object(members=members, optional=optional):
            return {_key(key, key in optional): to_data(member) for key, member in members}
        case Array(items=items):
            return [to_data(item) for item in items]
        case Concat(pieces=pieces) if Const("") not in pieces:
            return "".join(to_data(each) if _is_text(each) else _braced(each) for each in pieces)
    return _braced(expr)


def to_text(expr: Expr) -> str:
    """The expression on one line, as a template."""
    data = to_data(expr)
    return data if isinstance(data, str) else _braced(expr)


def _is_text(expr: Expr) -> bool:
    return isinstance(expr, Const) and isinstance(expr.value, str)


def _key(key: str, optional: bool = False) -> str:
    return f"{key}?" if optional else f"{key}\\" if key.endswith(("?", "\\")) else key


def _braced(expr: Expr) -> str:
    source = _source(expr)
    return f"{{ {source} }}" if source.startswith("{") else f"{{{source}}}"


def _source(expr: Expr, tightness: int = 0) -> str:
    text, binds = _source_and_precedence(expr)
    return f"({text})" if binds < tightness else text


def _source_and_precedence(expr: Expr) -> tuple[str, int]:
    match expr:
        case Choice(condition=condition, then=then, otherwise=otherwise):
            return f"{_source(then, 1)} if {_source(condition, 1)} else {_source(otherwise)}", 0
        case Logic(operator=operator, operands=operands):
            binds = 1 if operator == "or" else 2
            return f" {operator} ".join(_source(each, binds + 1) for each in operands), binds
        case Not(operand=operand):
            return f"not {_source(operand, 3)}", 3
        case Compare(operator=operator, left=left, right=right):
            return f"{_source(left, 5)} {operator} {_source(right, 5)}", 4
        case Concat(pieces=pieces):
            return " + ".join(_source(each, 6) for each in pieces), 5
        case Call(name=name, arguments=arguments):
            return f"{name}({', '.join(map(_source, arguments))})", 6
        case Object(members=members, optional=optional):
            return "{" + ", ".join(f"{_key(k, k in optional)!r}: {_source(v)}" for k, v in members) + "}", 6
        case Array(items=items):
            return f"[{', '.join(map(_source, items))}]", 6
        case Path():
            return _path(expr), 6
    assert isinstance(expr, Const)
    return _literal(expr.value), 6


def _literal(value: Json) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_key(key)!r}: {_literal(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, LongDecimal):
        return f"number({value.text!r})"
    if isinstance(value, float) and not math.isfinite(value):
        return "unknown"
    return next((word for word, meant in _WORDS.items() if value is meant), None) or repr(value)


def _path(path: Path) -> str:
    steps = [
        f".{part}" if _NAME.fullmatch(part) and not keyword.iskeyword(part) else f"[{part!r}]" for part in path.parts
    ]
    bare = path.root == "this" and steps and steps[0][0] == "." and path.parts[0] not in (*ROOTS, *_WORDS)
    return "".join(steps)[1:] if bare else path.root + "".join(steps)
