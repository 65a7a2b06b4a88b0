"""One route's lists, and what has been found of them."""

from dataclasses import dataclass, field

from envbuild.environments.engine.clauses import Test
from envbuild.environments.engine.listing import plan_filters
from envbuild.environments.engine.messages import Refusal
from envbuild.environments.model import Listing, Parameter, Role
from envbuild.learn.exchanges import Route
from envbuild.learn.lists.samples import Sample, uses_of
from envbuild.learn.lists.subjects import Subjects
from envbuild.learn.structure.history import LearnedType

HIDDEN = "(always)"  # the name of the filter that a list applies unasked


@dataclass
class Usual:
    """What the application's other lists suggest of one."""

    parameters: dict[str, Parameter] = field(default_factory=dict)
    donors: dict[str, "Fit"] = field(default_factory=dict)  # the route that showed each
    orders: set[str] = field(default_factory=set)
    long_orders: list[str] = field(default_factory=list)  # by several fields, as other lists of the type have them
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

    def __post_init__(self) -> None:
        self.uses, self.counting = uses_of(self.samples), self.samples[0].exchange.counts

    def has(self, *roles: Role) -> bool:
        return any(each.role in roles for each in self.listing.parameters.values())

    def is_sibling(self, other: "Fit") -> bool:
        """Whether two routes list or count one type under one name."""
        return self.type is other.type and self.route.nouns[:1] == other.route.nouns[:1]

    def follow_own_way(self, direction: Parameter) -> None:
        """Where no call shows the way of a sort word that is sent alone, it is that of the list's own order."""
        if self.listing.order and not direction.values:
            direction.default = "desc" if self.listing.order[0].startswith("-") else "asc"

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
