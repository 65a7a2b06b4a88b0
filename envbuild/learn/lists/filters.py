"""Choose what each parameter filters by: each in turn is put to the judge, given the best meanings of the others."""

from collections.abc import Callable, Iterable
from functools import cache, cached_property
from itertools import chain
from math import inf

from envbuild.environments.engine.clauses import Test
from envbuild.environments.engine.listing import parameter_for
from envbuild.environments.engine.queries import VALUE
from envbuild.environments.model import Parameter
from envbuild.learn.exchanges import spread
from envbuild.learn.lists import meanings, states
from envbuild.learn.lists.fit import HIDDEN, Fit
from envbuild.learn.lists.samples import Sample, distinct
from envbuild.learn.priors import lists as priors
from envbuild.learn.synthesis.solve import Candidate, close, solve
from envbuild.learn.synthesis.task import Proposal, Task
from envbuild.rules.expressions import Const, agreed

# A sample and a number of stray rows: it is explained if fewer are left. Half an account of a list thus earns part of
# its stake, and two parameters that were only sent together are found one after the other. 0 asks for any effect.
Example = tuple[Sample, int]
Ranking = list[Candidate[Parameter, Example]]
Others = dict[Sample, list[Test]]  # the tests that each sample makes by its other parameters
_ROUNDS, _MOST_RIVALS, _MOST_LEFT_OUT = 3, 3, 1000
_NO_FILTER = Parameter(role="ignored")


class Filters:
    def __init__(self, fit: Fit) -> None:
        self.fit, self.samples = fit, distinct(fit.samples)
        self.usual = {name: each for name, each in fit.usual.parameters.items() if each.role in ("filter", "query")}
        self.names = [*(name for name in fit.uses if name not in fit.listing.parameters), HIDDEN]
        self.chosen = fit.listing.parameters | dict.fromkeys(self.names, _NO_FILTER)

    def learn(self) -> None:
        # A list whose left-out rows need not be counted is judged by some of them. The check sees them all.
        whole = {each: each.left_out for each in self.fit.samples if not each.room}
        for sample, refs in whole.items():
            sample.left_out = spread(refs, max(_MOST_LEFT_OUT // len(whole), 40))
        # The likely meanings come first: with those in place, few rows are left for the many unlikely ones to explain.
        rankings = self._take_turns({}, priors.IDLE + priors.MARGIN)
        rankings = self._take_turns({name: each for name, each in rankings.items() if each[0].cost <= priors.IDLE}, inf)
        settled = ((name, self._settled(name, rankings[name])) for name in self.names)
        self.fit.listing.parameters |= {name: each.model_copy() for name, each in settled if each}
        for sample, refs in whole.items():
            sample.left_out = refs

    def _take_turns(self, kept: dict[str, Ranking], dearest: float) -> dict[str, Ranking]:
        rankings = {name: kept.get(name) or self._rank(name, dearest) for name in self.names}
        # What explains most goes first, so that a weak meaning does not take the credit for a part of it.
        # What the list hides unasked goes before all, or any parameter's default could take the credit for that.
        turns = sorted(self.names, key=lambda name: (name != HIDDEN, rankings[name][0].cost - rankings[name][-1].cost))
        stale: set[str] = set()
        for name in turns * _ROUNDS:
            rankings[name] = self._rank(name, dearest) if name in stale else rankings[name]
            before, meaning = self.chosen[name], rankings[name][0].rule
            self.chosen = self._with(name, meaning)
            if before != meaning and {before.role, meaning.role} != {"ignored"}:
                together = {other for sample, _ in self.fit.uses.get(name, ()) for other in sample.terms}
                stale |= {HIDDEN, *together} if before.default is meaning.default is None else set(turns)
            stale.discard(name)
        return rankings

    def _with(self, name: str, parameter: Parameter) -> dict[str, Parameter]:
        """The meanings with one replaced. A default takes the place of a hidden filter on the same field."""
        replaces = parameter.default is not None and parameter.rule == self.chosen[HIDDEN].rule
        return self.chosen | ({HIDDEN: _NO_FILTER} if replaces else {}) | {name: parameter}

    @cached_property
    def _states(self) -> list[states.State]:
        return list(states.states_of(self.fit))

    def _proposals(self, name: str, others: Others) -> meanings.Meanings:
        """All meanings but the tests of one field, which are too many to list before their use is known."""
        fit, lacking = self.fit, any(each.strays(tests, surely=False) for each, tests in others.items())
        if name == HIDDEN:
            for each in (each for each in self.usual.values() if each.default is not None):
                yield Proposal(Parameter(role="filter", rule=each.rule, default=each.default, overridable=True), 1)
            yield from states.hidden_filters(fit, self._states, self.samples) if lacking else ()
            return
        usual = parameter_for(name, self.usual, fit.type.fields)
        if usual and not (usual.rule and usual.rule.calls("agreed", "mentions")):
            yield Proposal(usual, priors.CONVENTION)
        yield from meanings.queries(fit, fit.uses[name])
        yield from meanings.selectors(fit, name)
        asking = {each: tests for each, tests in others.items() if name in each.terms}
        if lacking or priors.hinted_operators(name.partition(".")[2]) or any(each.room is None for each in asking):
            yield from meanings.searches(fit, name, asking)
        if lacking or self.chosen[HIDDEN].rule or fit.subjects.is_named(name):
            yield from states.named_states(fit, self._states, name, self.samples)

    def _rank(self, name: str, dearest: float) -> Ranking:
        """The cheapest meaning, its close rivals, and last of all the meaning that it has no effect."""
        without = self.chosen | {name: _NO_FILTER}
        others = {each: tests for each in self.samples if (tests := self.fit.tests(each, without)) is not None}
        proposals = sorted(self._proposals(name, others), key=lambda each: each.cost)
        everywhere = any(each.rule.default is not None for each in proposals)
        stakes: dict[Example, float] = {}
        for each in (each for each in others if everywhere or name in each.terms):
            powers = range(max(len(each.left_out), 1).bit_length())
            stakes |= {(each, 2**power): priors.STRAY_STAKES[power > 0] for power in powers}
            stakes[each, 0] = min(2 * len(each.rows), priors.WITNESS_STAKE) * (name in each.terms and each.room is None)

        def judged(proposal: Proposal[Parameter], examples: Iterable[Example] = stakes, limit: float = inf) -> Ranking:
            account = cache(lambda sample: self._account(name, proposal.rule, sample, others[sample]))
            return solve(
                Task(
                    [*examples], [proposal], lambda _, at: account(at[0])(at[1]), stakes.__getitem__, priors.MISS, limit
                )
            )

        def budget() -> float:
            return min(ranking[0].cost + priors.MARGIN - floor, dearest)

        ranking = idle = judged(meanings.idle(name, self.fit.uses[name]) if name != HIDDEN else Proposal(_NO_FILTER))
        # A test without a default cannot lower the cost of the samples that do not send it.
        floor = judged(Proposal(_NO_FILTER), (each for each in stakes if name not in each[0].terms))[0].cost
        # The examples that no effect leaves unexplained go first: most meanings fail them too, and soon pass the limit.
        examples = sorted(stakes, key=idle[0].explained.__contains__)
        asking = [each for each in examples if name in each[0].terms]
        for proposal in chain(meanings.field_tests(self.fit, name, budget) if name != HIDDEN else (), proposals):
            is_default = proposal.rule.default is not None
            if proposal.cost <= budget() + floor * is_default:
                priced = proposal if is_default else Proposal(proposal.rule, proposal.cost + floor)
                found = judged(priced, examples if is_default else asking, ranking[0].cost + priors.MARGIN)
                ranking = close(sorted(ranking + found, key=lambda each: each.cost), priors.MARGIN)
        return ranking + idle

    def _account(self, name: str, meaning: Parameter, sample: Sample, rest: list[Test]) -> Callable[[int], bool | None]:
        """The verdict on a sample, for each number of stray rows. It is false if a shown row is rejected."""
        acts = name in sample.terms or meaning.default is not None
        tests = self.fit.tests(sample, self._with(name, meaning)) if acts else rest
        if tests is not None and not sample.admits(tests):
            return lambda count: False if count == 1 else None
        # A test of a field that no shown row is known to have says nothing.
        own = (each for each in tests or () if sample.rows and each not in rest)
        if tests is None or not all(True in sample.verdicts(each, sample.rows) for each in own):
            return lambda count: None
        before, after = (len(sample.passing(each, surely=False)) for each in (rest, tests))
        # A total that is right without the parameter is wrong with one that rejects any row.
        strays = sample.strays(tests, surely=False) + (before - after) * (before == sample.room)
        return lambda count: (strays < count if count else after < before and not meaning.values) or None

    def _settled(self, name: str, ranking: Ranking) -> Parameter | None:
        """The cheapest meaning, answered only where its close rivals agree."""
        chosen, asking = self.chosen[name], [sample for sample, _ in self.fit.uses.get(name, [])]
        if chosen.role == "ignored":
            # Only a list with rows shows that a parameter does not filter; and not one that alone lacks some entities.
            rest, entity = [each for each in self.fit.samples if each not in asking], self.fit.subjects.history.entity
            lacking = {ref for each in asking if each.room == 0 for ref in each.unsure if entity(ref).born is None}
            hides = any(lacking & each.shown for each in rest) and not any(lacking & each.unsure for each in rest)
            shown = not hides and any(each.rows or each.total or not rest for each in asking)
            required = not rest and bool(self.chosen[HIDDEN].rule)
            return chosen.model_copy(update={"required": required}) if shown else None
        near = (each.rule for each in close(ranking, priors.MARGIN))
        rivals = [each for each in near if each.role == "filter" and not each.values]
        if name == HIDDEN and len(rivals) > 1:
            tests = [each.rule.replaced(VALUE, Const(each.default)) for each in rivals if each.rule]
            return chosen.model_copy(update={"rule": agreed(tests[:_MOST_RIVALS]), "default": True})
        if chosen not in rivals or chosen.default is not None:
            return chosen
        tests = list(dict.fromkeys(each.rule for each in rivals if each.rule and each.default is None))
        return chosen.model_copy(update={"rule": agreed(tests[:_MOST_RIVALS])})
