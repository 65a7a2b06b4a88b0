"""The close calls about structure, kept so that replay can have the next candidate tried."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

from envbuild.learn.priors.structure import RIVAL
from envbuild.learn.synthesis.solve import Candidate, close

if TYPE_CHECKING:
    from envbuild.learn.exchanges import Route

Rule = TypeVar("Rule")
Example = TypeVar("Example", bound=Hashable)


@dataclass
class Choices:
    """Routes go by `Route.identity`, which outlasts one round of learning."""

    refuted: dict[str, set[str]] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    open: dict[str, set[str]] = field(default_factory=dict)  # what was taken although a rival was close
    stored: set[tuple[str, str]] = field(default_factory=set)  # types and fields whose computed rule replay refuted

    def take(self, route: "Route", candidates: list[Candidate[Rule, Example]]) -> Rule | None:
        standing = [each for each in candidates if str(each.rule) not in self.refuted.get(route.identity, ())]
        if len({str(each.rule) for each in close(standing, RIVAL) if each.rule}) > 1:
            self.open.setdefault(route.identity, set()).add(str(standing[0].rule))
        return standing[0].rule if standing else None
