"""What a proposer is given, and what it gives."""

from collections.abc import Callable, Iterator
from typing import Protocol

from envbuild.learn.synthesis.task import Proposal
from envbuild.learn.synthesis.values import ValueTask
from envbuild.rules.expressions import Expr

Proposals = Iterator[Proposal[Expr]]
Search = Callable[[ValueTask], Proposal[Expr] | None]  # the judge's rule for a part of the task


class Proposer(Protocol):
    def __call__(self, task: ValueTask, search: Search) -> Proposals: ...
