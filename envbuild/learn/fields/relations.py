"""Links to a type, and counts over them that include entities that no answer showed."""

from functools import cache, partial
from math import inf

from envbuild.environments.model import Rule
from envbuild.learn.fields.evidence import rule_from
from envbuild.learn.priors import values as bits
from envbuild.learn.priors.names import related
from envbuild.learn.structure.history import Entity, History, LearnedField, LearnedType
from envbuild.learn.synthesis import cost
from envbuild.learn.synthesis.proposers.aggregates import count_cost, counts_of
from envbuild.learn.synthesis.solve import close, solve
from envbuild.learn.synthesis.task import Proposal, Task
from envbuild.learn.synthesis.values import ValueTask
from envbuild.rules.expressions import Const, Expr, agreed, call, own
from envbuild.rules.values import UNKNOWN


def referrers(history: History, type_: LearnedType) -> list[tuple[LearnedType, str]]:
    return [
        (other, name)
        for other in history.types.values()
        for name, target in other.links()
        if target is type_ and not other.fields[name].computed
    ]


def offset_counter(task: ValueTask, type_: LearnedType) -> Rule | None:
    """A count of linked entities that is off by a fixed number for each entity: those that no answer showed."""
    if any(type(value) is not int for value in task.values()) or task.steady:
        return None
    rows, stakes = task.table.rows, cost.stakes(task)
    gaps = cache(partial(_uncounted, task))

    def verdict(count: Expr, row: int) -> bool | None:
        counted, entity = task.table.column(count)[row], rows[row].entity
        return None if counted is UNKNOWN else counted + gaps(count).get(entity, inf) == task.targets[row]

    def size(other: LearnedType, count: Expr, word: str) -> float:
        return count_cost(task, other, count, word) + sum(map(cost.novelty, gaps(count).values()))

    proposals = (
        Proposal(count, size(other, count, word))
        for other, link in task.linking or ()
        for count, word in counts_of(other, link)
        if (not word or related(task.name, word)) and _moves(task, count)
    )
    # While entities that no recorded call made or changed come and go, an early reading may be off.
    ranked = solve(Task(task.rows, proposals, verdict, stakes.__getitem__, miss=0))
    rivals = close([each for each in ranked if len(each.contradicted) <= len(task.targets) // 10], bits.MARGIN)
    if not rivals:
        return None
    rule, unseen = agreed([each.rule for each in rivals[: bits.MOST_RIVALS]]), gaps(rivals[0].rule)
    if any(unseen.values()):
        rest = f"{task.name.replace('.', '_')}_unseen"
        type_.fields[rest] = LearnedField(hidden=True, initial=Const(0))
        for entity in (each for each in type_.entities if each in unseen or each.birth):
            entity.fixed[rest] = unseen.get(entity, 0)
        rule = call("plus", rule, own(rest))
    return rule_from(task, rule)


def _uncounted(task: ValueTask, count: Expr) -> dict[Entity | None, int]:
    """How far the count falls short of each entity's last reading. A new entity has nothing that was not seen."""
    column, rows = task.table.column(count), task.table.rows
    gaps = {rows[row].entity: value - column[row] for row, value in task.targets.items() if column[row] is not UNKNOWN}
    return {entity: gap for entity, gap in gaps.items() if gap == 0 or (gap > 0 and entity and not entity.birth)}


def _moves(task: ValueTask, count: Expr) -> bool:
    """Whether the count was seen to change. Any number is one that never did, plus the rest."""
    column = task.table.column(count)
    seen = {(task.table.rows[row].entity, column[row]) for row in task.targets if column[row] is not UNKNOWN}
    return len(seen) > len({entity for entity, _ in seen})
