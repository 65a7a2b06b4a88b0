"""An opaque value that only encodes another, as a Relay id does `Type:12`."""

from envbuild.learn.priors import values as bits
from envbuild.learn.synthesis.proposers.protocol import Proposals, Search
from envbuild.learn.synthesis.task import Proposal
from envbuild.learn.synthesis.values import ValueTask
from envbuild.rules import tokens
from envbuild.rules.expressions import Const, call


def propose(task: ValueTask, search: Search) -> Proposals:
    plain = {row: tokens.decoded(value) for row, value in task.targets.items() if type(value) is str}
    if (
        len(plain) == len(task.targets)
        and all(plain.values())
        and (inner := search(task.about(task.name, plain)))
        and not isinstance(inner.rule, Const)
    ):
        padded = any(value.endswith("=") for value in task.values()) or all(
            len(each) % 4 == 0 for each in task.values()
        )
        yield Proposal(call("base64", inner.rule, *([] if padded else [False])), inner.cost + bits.STEP)
