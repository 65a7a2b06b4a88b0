"""One route's lists, and what has been found of them."""

from dataclasses import dataclass, field
from functools import cached_property

from envbuild.environments.engine.clauses import Test
from envbuild.environments.engine.listing import plan_filters
from envbuild.environments.engine.messages import Refusal
from envbuild.environments.model import Listing, Parameter, Role
from envbuild.learn.exchanges import Route
from envbuild.learn.lists.samples import Sample, Uses, uses_of
from envbuild.learn.lists.subjects import Subjects
from envbuild.learn.structure.history import LearnedType

HIDDEN = "(always)"  # the name of the filter that a list applies unasked


@dataclass
class Usual:
    """What the application's other lists suggest of one."""

    parameters: dict[str, tuple["Fit", Parameter]] = field(default_factory=dict)  # each with the route that showed it
    orders: dict[str, float] = field(default_factory=dict)  # what each costs less
    first_page: int = 1


@dataclass(eq=False)
class Fit:
    route: Route
    type: LearnedType
    subjects: Subjects
    samples: list[Sample]
    listing: Listing = field(default_factory=Listing)
    usual: Usual = field(default_factory=Usual)
    total_place: str | None = None  # where its envelope states the total

    @cached_property
    def uses(self) -> dict[str, Uses]:
        return uses_of(self.samples)

    @property
    def counting(self) -> bool:
        return self.samples[0].exchange.counts

    def has(self, *roles: Role) -> bool:
        return any(each.role in roles for each in self.listing.parameters.values())

    def is_sibling(self, other: "Fit") -> bool:
        """Whether two routes list or count one type under one name."""
        return self.type is other.type and self.route.nouns[:1] == other.route.nouns[:1]

    def tests(self, sample: Sample, parameters: dict[str, Parameter] | None = None) -> list[Test] | None:
        """The filters of a recorded call; None if the parameters do not cover it."""
        parameters = self.listing.parameters if parameters is None else parameters
        try:
            return plan_filters(parameters, sample.terms, self.type.fields)
        except Refusal:
            return None

    def filters_rightly(self, sample: Sample, parameters: dict[str, Parameter] | None = None) -> bool | None:
        """Whether the filters let through just the entities that the sample shows or counts."""
        tests = self.tests(sample, parameters)
        return None if tests is None else sample.admits(tests) and not sample.strays(tests)
