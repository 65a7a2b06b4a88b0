"""Links to a type, and the fields that follow from them only in part."""

from collections import Counter, defaultdict
from functools import cache, partial
from math import inf

from envbuild.environments.model import Rule
from envbuild.learn.fields.evidence import rule_from
from envbuild.learn.fields.held_values import HeldValues
from envbuild.learn.priors import values as bits
from envbuild.learn.priors.names import related
from envbuild.learn.structure.history import Entity, History, LearnedField, LearnedType
from envbuild.learn.synthesis import cost
from envbuild.learn.synthesis.proposers.aggregates import count_cost, counts_of
from envbuild.learn.synthesis.search import fit
from envbuild.learn.synthesis.solve import close, solve
from envbuild.learn.synthesis.task import Proposal, Task
from envbuild.learn.synthesis.values import Rows, Table, ValueTask
from envbuild.rules.expressions import NOT_KNOWN, Choice, Const, Expr, agreed, call, own
from envbuild.rules.scope import Scope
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


def while_linked(held: HeldValues, task: ValueTask) -> Rule | None:
    """A rule that holds while others link to the entity. Without them the value is stored, as it may linger."""
    rows, sides = task.table.rows, defaultdict(list)
    for atom in (each for each in task.atoms if not each.name and each.expr.calls("count") and task.usable(each)):
        column = task.table.column(atom.expr)
        linked = tuple(row for row in task.targets if column[row] is not UNKNOWN and column[row])
        if len(linked) < len(task.targets) and len({repr(task.targets[row]) for row in linked}) > 2:
            sides[linked].append(atom.expr)
    if not sides:
        return None
    # Entities to which the rule does not apply tend to share one value.
    expr = fit(task.part(min(sides, key=lambda side: (_most_sharing(task, side), -len(side)))), 0)
    widest = max((side for side in sides if expr and task.fits(expr, side)), key=len, default=())
    # The links are the cause only if some entity was seen to take the value with them.
    unlike = {rows[row].entity for row in task.targets if expr and task.verdict(expr, row) is False}
    if not expr or unlike.isdisjoint(rows[row].entity for row in widest):
        return None
    condition, rest = agreed(sides[widest][: bits.MOST_RIVALS]), f"{task.name.replace('.', '_')}_unlinked"
    whole = held.task(task.name, table=Table(held.everything))
    if not whole.fits(Choice(condition, expr, NOT_KNOWN), whole.rows):
        return None
    held.type.fields[rest] = LearnedField(hidden=True)
    for entity in held.type.entities:
        for t, value in zip(*entity.lines.get(task.name, ((), ())), strict=True):
            is_unlinked = condition.evaluate(Scope(held.history.at(t), entity.ref, {})) == 0
            entity.observe(rest, t, value if is_unlinked else UNKNOWN)
            if not is_unlinked:
                break  # What lingers from here on says nothing of what the entity began with.
    return rule_from(task, Choice(condition, expr, own(rest)))


def _most_sharing(task: ValueTask, rows: Rows) -> int:
    """The most entities of one era that have the same value."""
    held = {(entity, repr(task.targets[row])) for row in rows if (entity := task.table.rows[row].entity)}
    return max(Counter((entity.era, value) for entity, value in held).values())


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
