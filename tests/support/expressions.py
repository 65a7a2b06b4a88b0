"""Hypothesis strategies for rule expressions, whole and damaged."""

from hypothesis import strategies as st

from envbuild.rules.expressions import Array, Concat, Const, Object
from envbuild.rules.functions import FUNCTIONS

_TEXT = st.text("ab {}'\"\\?.\n\0é☃", max_size=5)
_PATHS = ["title", "body.name", "this", "old.count", "this['if']", "body['a.b']", "this.body", "this.true", "caller.id"]
_ATOMS = (
    st.sampled_from([*_PATHS, "true", "null", "absent", "unknown"])
    | st.builds("body[{!r}]".format, _TEXT)
    | (_TEXT | st.integers() | st.floats(allow_nan=False, allow_infinity=False)).map(repr)
)
_FORMS = ["({} + {})", "({} or {})", "({} and {})", "({} == {})", "({} not in {})", "(not {})", "[{}, {}]"]
_FORMS += ["({} if {} else {})", "{{'a': {}, 'b?': {}}}"]


def _call(name, *arguments):
    return f"{name}({', '.join((arguments * 3)[: FUNCTIONS[name].least])})"


def _larger(inner):
    forms, names = st.sampled_from(_FORMS), st.sampled_from(sorted(FUNCTIONS))
    return st.builds(str.format, forms, inner, inner, inner) | st.builds(_call, names, inner, inner)


_HOLES = st.recursive(_ATOMS, _larger, max_leaves=8).map("{{ {} }}".format)
_TEMPLATES = st.lists(_HOLES | _TEXT.map(lambda text: text.replace("{", "{{").replace("}", "}}")), max_size=3).map(
    "".join
)
DATA = st.recursive(
    _TEMPLATES | st.none() | st.booleans() | st.integers(),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.lists(st.tuples(_TEXT, inner), max_size=2, unique_by=lambda pair: pair[0].rstrip("?\\")).map(dict)
    ),
    max_leaves=3,
)
_DEBRIS = [
    "{",
    "}",
    "'",
    "(",
    "\\",
    "\0",
    "\ud800",
    "*",
    "lambda:",
    "b''",
    "1j",
    "...",
    "1e999",
    "9" * 5000,
    "0x" + "f" * 5000,
]
_DEBRIS += ["(" * 300, "-", "not " * 3000, "title+" * 3000, "#", "\n", "f'{", ":=", "-True", ".a" * 3000]
DAMAGED = st.builds(
    lambda text, at, cut, debris: text[: at % len(text)] + debris + text[at % len(text) + cut :],
    _HOLES,
    st.integers(0, 200),
    st.integers(0, 5),
    st.sampled_from(_DEBRIS) | st.text(max_size=2),
)


def meaning(expression):
    """The expression with nested concatenations flattened and neighbouring texts joined, which printing may do."""

    def simplified(node):
        if not isinstance(node, Concat):
            return node
        pieces = []
        for piece in (part for each in node.pieces for part in (each.pieces if isinstance(each, Concat) else [each])):
            if _is_text(piece) and pieces and _is_text(pieces[-1]):
                pieces[-1] = Const(pieces[-1].value + piece.value)
            elif piece != Const(""):
                pieces.append(piece)
        return Concat(tuple(pieces)) if not all(map(_is_text, pieces)) else next(iter(pieces), Const(""))

    def folded(node):
        node = simplified(node)
        members = node.children()
        if isinstance(node, Array | Object) and not getattr(node, "optional", ()) and all(map(_is_plain, members)):
            values = [each.value for each in members]
            return Const(values if isinstance(node, Array) else dict(zip(dict(node.members), values, strict=False)))
        return node

    return expression.map(folded)


def _is_plain(node):
    return isinstance(node, Const) and isinstance(node.value, str | int | float | list | dict | None)


def _is_text(node):
    return isinstance(node, Const) and isinstance(node.value, str)
