"""Write a fitted expression down as a rule, with what speaks for and against it."""

from envbuild.environments.model import Rule
from envbuild.jsontypes import Json
from envbuild.learn.synthesis.values import ValueTask
from envbuild.rules.expressions import NOT_KNOWN, Expr
from envbuild.rules.syntax import to_text
from envbuild.rules.values import Marker, Ref

MOST_CITED = 4
_LONGEST_VALUE = 70


def rule_from(task: ValueTask, expr: Expr | None) -> Rule:
    rows = task.table.rows
    cites = {row: rows[row].exchange.cite for row in task.targets}
    rivals = [to_text(each) for each in dict.fromkeys(task.rivals[:4])][:3]
    if expr is None:
        return Rule(rule=NOT_KNOWN, withheld=_why_none(task), against=_some(list(cites.values())), rivals=rivals)
    borne_out = [row for row in task.targets if task.verdict(expr, row)]
    held = task.held
    supporters = {rows[row].entity for row in borne_out}
    supporters |= {held.table.rows[row].entity for row in held.targets if held.verdict(expr, row)} if held else set()
    return Rule(
        rule=expr,
        withheld="it is known only for the cases that the rule names" if NOT_KNOWN in expr.walk() else None,
        support=len(supporters) if task.mode == "read" else max(len(supporters), len(borne_out)),
        example=_example(task, expr, borne_out),
        evidence=_some([cites[row] for row in borne_out]),
        rivals=[each for each in rivals if each != to_text(expr)],
    )


def _some(cites: list[str]) -> list[str]:
    return list(dict.fromkeys(cites))[:MOST_CITED]


def _why_none(task: ValueTask) -> str:
    if not task.targets:
        return "no answer shows it after this call; record a read of the entity after one"
    if len(task.targets) == 1:
        return "one example does not settle it; record a second, with other values"
    return f"no one rule explains all {len(task.targets)} examples"


def _example(task: ValueTask, expr: Expr, rows: list[int]) -> str | None:
    inputs = list(dict.fromkeys(expr.paths()))[:3]
    if not rows or not inputs or expr in inputs:
        return None
    row = max(rows, key=lambda each: (bool(task.targets[each]), not str(task.targets[each]).replace(" ", "").isalnum()))
    given = ", ".join(f"{to_text(path)[1:-1]}={_shown(task.table.column(path)[row])}" for path in inputs)
    return f"{given} -> {_shown(task.targets[row])}"


def _shown(value: Json) -> str:
    if isinstance(value, Ref):
        return f"a {value.type}"
    if isinstance(value, list) and value and isinstance(value[0], Ref):
        return f"{len(value)} of {value[0].type}"
    text = value.value if isinstance(value, Marker) else repr(value)
    return text if len(text) <= _LONGEST_VALUE else f"{text[: _LONGEST_VALUE - 1]}…"
