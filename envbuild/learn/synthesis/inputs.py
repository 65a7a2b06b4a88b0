"""Take a rule apart into what it does with a sent value, and what it does without."""

from collections.abc import Iterator

from envbuild.rules.expressions import Choice, Expr, Path, call


def sent_paths(expr: Expr) -> list[Path]:
    return [path for path in expr.paths() if path.root in ("body", "query") and path.parts]


def input_branches(expr: Expr) -> Iterator[tuple[Path, Expr, Expr]]:
    """The input that a rule takes its value from, the condition for that, and the value."""
    if isinstance(expr, Choice):
        if len(sources := set(sent_paths(expr.condition))) == 1 and sources == set(sent_paths(expr.then)):
            yield sources.pop(), expr.condition, expr.then
    elif len(sources := set(sent_paths(expr))) == 1 and all(path.root != "old" for path in expr.paths()):
        yield (source := sources.pop()), call("has", source), expr


def unsent(rule: Expr) -> Expr | None:
    """What the rule gives where the field is not sent; None if it has to be."""
    while any(input_branches(rule)):
        if not isinstance(rule, Choice):
            return None
        rule = rule.otherwise
    return rule
