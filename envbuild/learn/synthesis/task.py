"""The question that is put to the judge: which rule explains these examples?"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from math import inf
from typing import Generic, TypeVar

Rule = TypeVar("Rule")
Proposed = TypeVar("Proposed", covariant=True)
Example = TypeVar("Example", bound=Hashable)


@dataclass(frozen=True, slots=True)
class Proposal(Generic[Proposed]):
    """What a proposer suggests. It never judges: `cost` is only the rule's size, less the priors that favour it."""

    rule: Proposed
    cost: float = 0


def _one(example: object) -> float:
    return 1


@dataclass(frozen=True)
class Task(Generic[Rule, Example]):
    """A rule is an expression, a filter, an order, or a hypothesis about structure. Costs are in bits."""

    examples: Sequence[Example]
    proposals: Iterable[Proposal[Rule]]
    verdict: Callable[[Rule, Example], bool | None]  # None where the rule gives `unknown`
    stake: Callable[[Example], float] = _one  # what an example costs unexplained; little, if chance would match it
    miss: float = inf  # what a contradiction costs beyond that; by default one refutes the rule
    limit: float = inf  # a proposal that comes to cost more is of no interest, so it is not judged to the end
