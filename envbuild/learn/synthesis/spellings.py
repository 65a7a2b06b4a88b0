"""Pool what each field showed about slugs and text, since an application spells alike everywhere."""

from functools import lru_cache

from envbuild.rules import slug, text
from envbuild.rules.expressions import Call, Const, Expr

Pairs = tuple[tuple[str, str], ...]
_MOST_PAIRS = 60


@lru_cache(maxsize=4096)
def _fit(function: str, pairs: Pairs) -> str | None:
    return slug.fit(pairs) if function == "slug" else text.fit(pairs)


class Spellings:
    def __init__(self) -> None:
        self._pairs: dict[tuple[str, str], dict[tuple[str, str], None]] = {}
        self._names: dict[tuple[str, str], set[str]] = {}
        self._pooled: dict[tuple[str, str], str] = {}

    def fit(self, function: str, pairs: list[tuple[str, str]], name: str) -> str | None:
        distinct = _most_telling(list(dict.fromkeys(pairs)))
        style = _fit(function, distinct)
        if style is not None:
            self._pairs.setdefault((function, style), {}).update(dict.fromkeys(distinct))
            self._names.setdefault((function, style), set()).add(name)
        return style

    def pool(self, used: list[Expr]) -> None:
        """Join the evidence of the styles in use wherever one style explains it all."""
        keys = dict.fromkeys(key for expr in used for node in expr.walk() if (key := _key(node)) in self._pairs)
        groups: list[tuple[list[tuple[str, str]], list[tuple[str, str]], str]] = []
        for key in sorted((key for key in keys if key), key=lambda key: -len(self._pairs[key])):
            for at, (members, pairs, _) in enumerate(groups[:20]):
                joined = list(dict.fromkeys([*pairs, *self._pairs[key]]))
                if self._are_kin(key, members[0]) and (style := _fit(key[0], _most_telling(joined))) is not None:
                    groups[at] = ([*members, key], joined, style)
                    break
            else:
                groups.append(([key], list(self._pairs[key]), key[1]))
        self._pooled = {key: style for members, _, style in groups for key in members}

    def _are_kin(self, one: tuple[str, str], other: tuple[str, str]) -> bool:
        if "slug" in (one[0], other[0]):
            return one[0] == other[0]
        return bool(self._names[one] & self._names[other]) or all(text.only_escapes(each[1]) for each in (one, other))

    def respelled(self, expr: Expr) -> Expr:
        def change(node: Expr) -> Expr:
            key = _key(node)
            return Call(key[0], (node.children()[0], Const(self._pooled[key]))) if key in self._pooled and key else node

        return expr.map(change) if expr.calls("slug", "text") else expr


def _key(node: Expr) -> tuple[str, str] | None:
    if isinstance(node, Call) and node.name in ("slug", "text") and isinstance(style := node.arguments[-1], Const):
        return node.name, str(style.value)
    return None


def _most_telling(pairs: list[tuple[str, str]]) -> Pairs:
    """A bounded choice of pairs that still shows every unusual character."""
    if len(pairs) <= _MOST_PAIRS:
        return tuple(pairs)
    seen: set[tuple[str, int]] = set()
    novel: list[tuple[str, str]] = []
    plain: list[tuple[str, str]] = []
    for source, result in pairs:
        marks = {
            (each, min(max(len(result) - len(source), -3), 3))
            for each in source
            if not (each.isascii() and each.isalnum())
        }
        (plain if marks <= seen else novel).append((source, result))
        seen |= marks
    return tuple([*novel, *plain][: max(_MOST_PAIRS, min(len(novel), 3 * _MOST_PAIRS))])
