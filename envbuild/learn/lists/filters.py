"""Find what each remaining parameter of a list filters by."""

from envbuild.environments.listing import passes
from envbuild.environments.model import Parameter
from envbuild.environments.queries import VALUE, clauses, comparison
from envbuild.environments.topics import words
from envbuild.jsontypes import Json
from envbuild.learn.lists.hidden import learn_default
from envbuild.learn.lists.meanings import BOUNDS, by_words, candidate_tests, words_of
from envbuild.learn.lists.puzzle import DEFAULT, SEARCH_WORDS, Puzzle, agrees
from envbuild.learn.lists.samples import Sample
from envbuild.learn.lists.text_search import text_search
from envbuild.learn.naming import LIFECYCLE_WORDS, tail
from envbuild.rules.expressions import Expr, agreed, call
from envbuild.rules.values import as_text


def learn_filters(puzzle: Puzzle) -> list[str]:
    """Returns the parameters that every call sent with one value: their effect looks like the list's own."""
    for name, uses in puzzle.sent.items():
        if 2 * sum(bool(clauses(value, puzzle.kind.traits)) for _, value in uses) >= len(uses):
            puzzle.listing.parameters[name] = Parameter(role="query", evidence=_cites(uses))
    constant = [
        name
        for name, uses in puzzle.sent.items()
        if len(uses) == len(puzzle.samples)
        and len({repr(value) for _, value in uses}) == 1
        and name not in puzzle.listing.parameters
        and not puzzle.names_a_field(name)
    ]
    for name in constant:
        puzzle.listing.parameters[name] = Parameter(role="ignored", only=[puzzle.sent[name][0][1]])
    # What a list hides shows only beside its plain filters, so those are taken on trust until it is known.
    trusted = {
        name: rule for name in puzzle.sent if name not in puzzle.listing.parameters and (rule := _evident(puzzle, name))
    }
    puzzle.listing.parameters |= {name: Parameter(role="filter", rule=rule) for name, rule in trusted.items()}
    learn_default(puzzle)
    puzzle.listing.parameters = {name: each for name, each in puzzle.listing.parameters.items() if name not in trusted}
    for _ in range(3):
        pending = [name for name in puzzle.sent if name not in puzzle.listing.parameters]
        for name in sorted(
            pending, key=lambda each: min(map(puzzle.open_terms, (sample for sample, _ in puzzle.sent[each])))
        ):
            _learn_parameter(puzzle, name)
        if len(pending) == sum(name not in puzzle.listing.parameters for name in puzzle.sent):
            _learn_ranges(puzzle)
            _ignore_the_idle(puzzle)
    return constant


def _evident(puzzle: Puzzle, name: str) -> Expr | None:
    """The link that a parameter names, if every row that it ever gave has the value asked for."""
    uses = puzzle.sent[name]
    for path in (
        each for each in puzzle.subjects if each.name not in puzzle.kind.traits and puzzle.is_named(name, each)
    ):
        rule = call("matches", path, VALUE)
        verdicts = [passes(sample.scope, row, [(rule, value)]) for sample, value in uses for row in sample.rows]
        if verdicts and all(each is True for each in verdicts):
            return rule
    return None


def _learn_parameter(puzzle: Puzzle, name: str) -> None:
    uses = [(sample, value) for sample, value in puzzle.sent[name] if puzzle.open_terms(sample) == 1]
    if not uses:
        return
    parameters, default = puzzle.listing.parameters, puzzle.listing.parameters.get(DEFAULT)
    survivors = []
    for rule, merit in candidate_tests(puzzle, name, uses):
        replaces = default is not None and default.rule is not None and default.rule == rule
        parameter = Parameter(role="filter", rule=rule, default=default.default if replaces and default else None)
        if puzzle.holds(name, parameter, uses, replaces):
            survivors.append((merit, parameter))
    idle = puzzle.holds(name, Parameter(role="ignored"), uses, False) and not _lacks_what_others_show(puzzle, uses)
    best = max((merit for merit, _ in survivors), default=(0, 0))
    telling = any(sample.rows for sample, _ in uses) and not idle
    if best[0] or (survivors and telling):
        rivals = [each for merit, each in survivors if merit == best]
        chosen = next((each for each in rivals if each.default is not None), None) or rivals[0].model_copy(
            update={"rule": agreed([each.rule for each in rivals[:3] if each.rule])}
        )
    elif not (chosen := text_search(puzzle, name, uses, idle) or by_words(puzzle, name, uses, idle)):  # type: ignore[assignment]
        if idle and not (SEARCH_WORDS & set(words(name.partition(".")[2])) and tail(name) != "operator"):
            values = list({as_text(value): value for _, value in puzzle.sent[name]}.values())
            parameters[name] = Parameter(
                role="ignored",
                only=values
                if len(values) < 2
                or any(as_text(each) in ("true", "false") for each in values)
                or (len(values) < 4 and _is_a_mode(puzzle, name))
                else None,
                evidence=_cites(uses),
            )
        return
    if chosen.default is not None:
        del parameters[DEFAULT]
        chosen.only = [*words_of(puzzle, chosen.rule), *chosen.values] or None
    chosen.evidence = _cites(uses)
    parameters[name] = chosen


def _is_a_mode(puzzle: Puzzle, name: str) -> bool:
    """Whether other values of a parameter are likely to do what the recorded ones did not."""
    said = set(words(name.partition(".")[2]))
    return puzzle.names_a_field(name) or bool(
        said
        & {
            *LIFECYCLE_WORDS,
            "context",
            "view",
            "include",
            "expand",
            "operator",
            "mode",
            "filter",
            "format",
            "scope",
        }
    )


def _learn_ranges(puzzle: Puzzle) -> None:
    """`from` and `to` name no field, and often come together."""
    for sample in puzzle.samples:
        pending = [name for name in sample.terms if name not in puzzle.listing.parameters]
        signs = {
            name: sign
            for name in pending
            for sign, hints in BOUNDS.items()
            if set(words(name.partition(".")[2])) & set(hints)
        }
        fitting = []
        for path in (
            each
            for each in puzzle.subjects
            if len(signs) == len(pending) > 0
            and each.name in puzzle.kind.traits
            and puzzle.kind.traits[each.name].clock
        ):
            trial = {name: Parameter(role="filter", rule=comparison(path, sign + "=")) for name, sign in signs.items()}
            listing = puzzle.listing.model_copy(update={"parameters": puzzle.listing.parameters | trial})
            if sample.rows and all(
                agrees(each, listing, puzzle.kind.traits) is not False
                for name in signs
                for each, _ in puzzle.sent[name]
            ):
                fitting.append(path)
        for name, sign in signs.items() if fitting else ():
            rule = agreed(
                [
                    comparison(path, sign + strictness)
                    for path in fitting[:2]
                    for strictness in ("=", "")[: 2 - (tail(name) in ("from", "to"))]
                ]
            )
            puzzle.listing.parameters[name] = Parameter(role="filter", rule=rule, evidence=[sample.exchange.cite])


def _lacks_what_others_show(puzzle: Puzzle, uses: list[tuple[Sample, Json]]) -> bool:
    """Whether the entities that may or may not have existed yet are missing only where this was asked."""
    asking = {sample for sample, _ in uses}
    lacking = {
        ref for sample in asking if sample.whole for ref in sample.unsure if puzzle.history.entity(ref).born is None
    }
    return any(lacking.intersection(each.rows) for each in puzzle.samples if each not in asking) and not any(
        each.whole and lacking & each.unsure for each in puzzle.samples if each not in asking
    )


def _ignore_the_idle(puzzle: Puzzle) -> None:
    """Parameters that only ever came together, and together changed nothing."""
    for sample in puzzle.samples:
        names = [
            name
            for name in sample.terms
            if name not in puzzle.listing.parameters
            and not puzzle.names_a_field(name)
            and not SEARCH_WORDS & set(words(name.rpartition(".")[2]))
        ]
        for name in names if puzzle.open_terms(sample) > 1 else ():
            puzzle.listing.parameters[name] = Parameter(
                role="ignored",
                only=list({as_text(value): value for _, value in puzzle.sent[name]}.values()),
                evidence=_cites(puzzle.sent[name]),
            )
        refuted = any(
            agrees(each, puzzle.listing, puzzle.kind.traits) is False for name in names for each, _ in puzzle.sent[name]
        )
        if refuted or any(_lacks_what_others_show(puzzle, puzzle.sent[name]) for name in names):
            for name in names:
                puzzle.listing.parameters.pop(name, None)


def _cites(uses: list[tuple[Sample, Json]]) -> list[str]:
    return [sample.exchange.cite for sample, _ in uses][:2]
