"""The only judge: refute proposals on the examples, rank the survivors by cost, and keep close rivals."""

from dataclasses import dataclass
from math import inf
from typing import Generic

from envbuild.learn.synthesis.task import Example, Proposal, Rule, Task


@dataclass(frozen=True)
class Candidate(Generic[Rule, Example]):
    rule: Rule
    explained: frozenset[Example]
    contradicted: frozenset[Example]
    cost: float  # size + examples left unknown - priors


def solve(task: Task[Rule, Example]) -> list[Candidate[Rule, Example]]:
    """The proposals that survive, cheapest first; of equals, the one proposed first."""
    stakes = [(example, task.stake(example)) for example in task.examples]
    judged = (_judge(task, proposal, stakes) for proposal in task.proposals)
    return sorted(filter(None, judged), key=lambda candidate: candidate.cost)


def close(candidates: list[Candidate[Rule, Example]], margin: float) -> list[Candidate[Rule, Example]]:
    """The cheapest candidate and its rivals. A call is answered only where they agree."""
    return [each for each in candidates if each.cost <= candidates[0].cost + margin]


def best(task: Task[Rule, Example]) -> Rule | None:
    return next((candidate.rule for candidate in solve(task)), None)


def _judge(
    task: Task[Rule, Example], proposal: Proposal[Rule], stakes: list[tuple[Example, float]]
) -> Candidate[Rule, Example] | None:
    explained, contradicted, cost = [], [], proposal.cost
    for example, stake in stakes:
        verdict = task.verdict(proposal.rule, example)
        if verdict:
            explained.append(example)
        elif verdict is None:
            cost += stake
        elif task.miss == inf:
            return None
        else:
            contradicted.append(example)
            cost += stake + task.miss
        if cost > task.limit:
            return None
    return Candidate(proposal.rule, frozenset(explained), frozenset(contradicted), cost)
