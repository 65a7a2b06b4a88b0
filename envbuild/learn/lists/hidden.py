"""Find what a list hides when nothing is asked."""

from envbuild.environments.model import Parameter
from envbuild.environments.queries import VALUE
from envbuild.environments.topics import words
from envbuild.jsontypes import Json
from envbuild.learn.lists.puzzle import DEFAULT, SEARCH_WORDS, Puzzle, agrees
from envbuild.learn.lists.samples import Sample
from envbuild.learn.naming import LIFECYCLE_WORDS, is_blank, tail
from envbuild.rules.expressions import Expr, Not, call, own
from envbuild.rules.values import UNKNOWN


def learn_default(puzzle: Puzzle) -> None:
    plain = [
        each
        for each in puzzle.samples
        if all(
            name in puzzle.listing.parameters and puzzle.listing.parameters[name].role != "query" for name in each.terms
        )
    ]
    fewest = min((puzzle.open_terms(each) for each in puzzle.samples), default=0)
    plain = plain or [
        each for each in puzzle.samples if puzzle.open_terms(each) == fewest and not _filters_by_name(puzzle, each)
    ]
    hidden = [(each, ref) for each in plain if each.whole for ref in each.pool if ref not in each.shown]
    if not any(ref not in each.unsure for each, ref in hidden) and not any(
        each.total is not None and each.total < len(each.pool) - len(each.unsure) for each in plain
    ):
        return
    found = []
    through = {
        f"{link}.{name}": trait
        for link, target in puzzle.kind.links()
        if LIFECYCLE_WORDS & set(words(link))
        for name, trait in target.traits.items()
        if LIFECYCLE_WORDS & set(words(name))
    }
    for name, trait in (through | puzzle.kind.traits).items():
        rule, default = _hiding(name, plain)
        if rule is not None and not trait.variant_of:
            puzzle.listing.parameters[DEFAULT] = Parameter(
                role="filter", rule=rule, default=default, evidence=[each.exchange.cite for each in plain][:2]
            )
            faults = sum(agrees(each, puzzle.listing, puzzle.kind.traits) is False for each in plain)
            found.append(
                (
                    (-faults, bool(LIFECYCLE_WORDS & set(words(name))), not trait.computed, rule.calls("matches")),
                    puzzle.listing.parameters.pop(DEFAULT),
                )
            )
    if (
        found
        and -max(merit for merit, _ in found)[0] <= len(plain) // 4
        and -max(merit for merit, _ in found)[0]
        < sum(agrees(each, puzzle.listing, puzzle.kind.traits) is False for each in plain)
    ):
        puzzle.listing.parameters[DEFAULT] = max(found, key=lambda each: each[0])[1]


def _filters_by_name(puzzle: Puzzle, sample: Sample) -> bool:
    return any(
        name not in puzzle.listing.parameters
        and (puzzle.names_a_field(name) or SEARCH_WORDS & set(words(name.partition(".")[2])))
        for name in sample.terms
    )


def _hiding(name: str, samples: list[Sample]) -> tuple[Expr | None, Json]:
    shown = {
        repr(value): value
        for each in samples
        for row in each.rows
        if (value := own(name).evaluate(each.scope.about(row))) is not UNKNOWN
    }
    values = list(shown.values())
    if (
        values
        and len(values) <= 3
        and all(
            type(value) is bool
            or (type(value) is str and value.replace("-", "_").isidentifier())
            or (type(value) is int and tail(name) in LIFECYCLE_WORDS)
            for value in values
        )
    ):
        return call("matches", own(name), VALUE), values[0] if len(values) == 1 else sorted(values, key=repr)
    if values and all(map(is_blank, values)):
        return Not(own(name)), True
    return None, None
