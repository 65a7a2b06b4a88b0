"""Put a field's proposals to the judge, and make one rule of the cheapest and its rivals."""

from dataclasses import replace

from envbuild.learn.priors import values as bits
from envbuild.learn.synthesis import cost
from envbuild.learn.synthesis.proposers import AT_HAND, SEARCHED, SPLITTING
from envbuild.learn.synthesis.solve import Candidate, close, solve
from envbuild.learn.synthesis.task import Proposal, Task
from envbuild.learn.synthesis.values import DEEPEST, ValueTask
from envbuild.rules.expressions import NOT_KNOWN, Choice, Expr, agreed
from envbuild.rules.values import UNKNOWN

_MOST_WORK = 2000  # examples, in all the parts of one task, after which only the rules at hand are tried


def fit(task: ValueTask, depth: int = DEEPEST) -> Expr | None:
    """The rule for the task, or None if `unknown` is cheaper. The rules that lost are left in `task.rivals`."""
    task.depth = depth
    found = search(task)
    return found.rule if found else None


def search(task: ValueTask) -> Proposal[Expr] | None:
    """As `fit`, with the rule's size, for the proposers that build on it."""
    return task.once((task.rows, task.depth, task.source), lambda: _search(task)) if task.targets else None


def _search(task: ValueTask) -> Proposal[Expr] | None:
    stakes = cost.stakes(task)
    # A field that no rule works out on each read is not withheld, but stored.
    withheld = sum(stakes.values()) + (
        bits.CONSTANT if task.mode == "read" and task.depth == DEEPEST and task.steady else bits.WITHHOLDING
    )
    before = task.table.column(task.old) if task.mode == "update" else None
    news = {row for row, value in task.targets.items() if (before[row] not in (UNKNOWN, value) if before else value)}
    task.searched.append(len(task.targets))
    work = sum(task.searched) + 10 * len(task.searched)
    sizes: dict[Expr, float] = {}
    ranked: list[Candidate[Expr, int]] = []
    for proposers in (AT_HAND, SEARCHED, SPLITTING):
        if proposers is not AT_HAND and work > _MOST_WORK:
            break
        if ranked and _is_out_of_reach(task, ranked[0], splitting=proposers is SPLITTING):
            continue
        proposals = (proposal for propose in proposers for proposal in propose(task, search))
        for each in solve(Task(task.rows, proposals, task.verdict, stakes.__getitem__)):
            size = each.cost - sum(stake for row, stake in stakes.items() if row not in each.explained)
            wanted = task.source is None or task.source.expr in each.rule.walk()
            # Unless it says where it is unknown, a rule that explains only blanks or what stayed explains nothing.
            telling = not news or not news.isdisjoint(each.explained) or NOT_KNOWN in each.rule.walk()
            if wanted and each.explained and telling and size < sizes.get(each.rule, size + 1):
                sizes[each.rule] = size
                ranked.append(replace(each, cost=each.cost - cost.prior(task, each.rule)))
        ranked = sorted((each for each in ranked if each.cost < withheld), key=lambda each: each.cost)
    if not ranked:
        return None
    rule = _merged([each.rule for each in _rivals(task, ranked)])
    task.rivals += [each.rule for each in ranked if each.rule != rule]
    return Proposal(rule, sizes[ranked[0].rule])


def _is_out_of_reach(task: ValueTask, best: Candidate[Expr, int], splitting: bool) -> bool:
    """Whether the dearer kinds of rule need not be looked for."""
    if not splitting:
        return best.cost <= bits.CONSTANT
    searched = any(atom.expr in best.rule.walk() for atom in cost.inputs_for(task))  # its branches were
    # Many held entities were read only in part: a second rule for the rest would explain nothing more.
    shown = task.mode == "read" and len({repr(task.targets[row]) for row in best.explained}) > 1
    return searched or (NOT_KNOWN not in best.rule.walk() and (shown or len(best.explained) == len(task.targets)))


def _rivals(task: ValueTask, ranked: list[Candidate[Expr, int]]) -> list[Candidate[Expr, int]]:
    best, *others = close(ranked, bits.MARGIN)[: bits.MOST_RIVALS]
    # Stored fields that agreed on this many values are one value under two names; sent ones may differ next time.
    twins = (
        task.mode == "read"
        or len({repr(each) for each in [*task.values(), *(task.held.values() if task.held else ())]}) > 3
    )
    return [best, *(each for each in others if not (twins and _is_stored(best.rule) and _is_stored(each.rule)))]


def _is_stored(rule: Expr) -> bool:
    return {path.root for path in rule.paths()} == {"this"} and not isinstance(rule, Choice)


def _merged(rivals: list[Expr]) -> Expr:
    """One rule that answers where the rivals agree. Rivals that ask the same question ask it once."""
    first, choices = rivals[0], [each for each in rivals if isinstance(each, Choice)]
    if len(choices) == len(rivals) > 1 and len({each.condition for each in choices}) == 1:
        branches = (_merged([each.children()[side] for each in choices]) for side in (1, 2))
        return Choice(choices[0].condition, *branches)
    # Two draws of a token or a number would never agree.
    draws = first.calls("token", "next", "next_within", "above")
    return agreed([first, *(each for each in rivals if not (draws and each.calls("token", "next", "next_within")))])
