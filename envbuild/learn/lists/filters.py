"""Choose what each parameter filters by: each in turn is put to the judge, given the best meanings of the others."""

from functools import cached_property
from itertools import chain

from envbuild.environments.engine.clauses import Test
from envbuild.environments.engine.listing import parameter_for
from envbuild.environments.engine.queries import VALUE
from envbuild.environments.model import Parameter
from envbuild.environments.openness import tied_rivals
from envbuild.learn.lists import meanings
from envbuild.learn.lists.fit import HIDDEN, Fit
from envbuild.learn.lists.samples import Sample, cites, distinct
from envbuild.learn.lists.states import State, hidden_filters, named_states, states_of
from envbuild.learn.priors import lists as priors
from envbuild.learn.synthesis.solve import Candidate, close, solve
from envbuild.learn.synthesis.task import Proposal, Task
from envbuild.rules.expressions import Const, agreed

# A sample and a number of stray rows: it is explained if fewer are left. Half an account of a list thus earns part of
# its stake, and two parameters that were only sent together are found one after the other. 0 asks for any effect.
Example = tuple[Sample, int]
Ranking = list[Candidate[Parameter, Example]]
_ROUNDS, _MOST_RIVALS = 3, 3
_NO_FILTER = Parameter(role="ignored")


class Filters:
    def __init__(self, fit: Fit) -> None:
        self.fit, self.samples = fit, distinct(fit.samples)
        self.usual = {
            name: each for name, (_, each) in fit.usual.parameters.items() if each.role in ("filter", "query")
        }
        self.names = [*(name for name in fit.uses if name not in fit.listing.parameters), HIDDEN]
        self.chosen = fit.listing.parameters | dict.fromkeys(self.names, _NO_FILTER)

    def learn(self) -> None:
        rankings = {name: self._rank(name) for name in self.names}
        # What explains most goes first, so that a weak meaning does not take the credit for a part of it.
        turns = sorted(self.names, key=lambda name: rankings[name][0].cost - rankings[name][-1].cost)
        stale: set[str] = set()
        for name in turns * _ROUNDS:
            if name in stale:
                rankings[name] = self._rank(name)
                stale.remove(name)
            before, meaning = self.chosen[name], rankings[name][0].rule
            self.chosen = self._with(name, meaning)
            if before != meaning and {before.role, meaning.role} != {"ignored"}:
                together = {other for sample, _ in self.fit.uses.get(name, ()) for other in sample.terms}
                everywhere = before.default is not None or meaning.default is not None
                stale |= {each for each in turns if each != name and (everywhere or each in (HIDDEN, *together))}
        for name in self.names:
            if parameter := self._settled(name, rankings[name]):
                self.fit.listing.parameters[name] = parameter

    def _with(self, name: str, parameter: Parameter) -> dict[str, Parameter]:
        """The meanings with one replaced. A default takes the place of a hidden filter on the same field."""
        replaces = parameter.default is not None and parameter.rule == self.chosen[HIDDEN].rule
        return self.chosen | ({HIDDEN: _NO_FILTER} if replaces else {}) | {name: parameter}

    @cached_property
    def _states(self) -> list[State]:
        return states_of(self.fit)

    def _proposals(self, name: str, others: dict[Sample, list[Test]]) -> meanings.Meanings:
        """All meanings but the tests of one field, which are too many to list before their use is known."""
        fit = self.fit
        lacking = any(each.strays(tests, surely=False) for each, tests in others.items())
        if name == HIDDEN:
            for each in (each for each in self.usual.values() if each.default is not None):
                yield Proposal(Parameter(role="filter", rule=each.rule, default=each.default, overridable=True), 1)
            yield from hidden_filters(self._states, self.samples) if lacking else ()
            return
        usual = parameter_for(name, self.usual, fit.type.fields)
        if usual and not (usual.rule and (tied_rivals(usual.rule) or usual.rule.calls("mentions"))):
            yield Proposal(usual.model_copy(update={"order": None, "required": False, "never": []}), priors.CONVENTION)
        yield from meanings.queries(fit, fit.uses[name])
        yield from meanings.searches(fit, name, {each: tests for each, tests in others.items() if name in each.terms})
        if lacking or self.chosen[HIDDEN].rule or fit.subjects.is_named(name.partition(".")[2]):
            yield from named_states(self._states, name, self.samples)

    def _rank(self, name: str) -> Ranking:
        """The cheapest meaning, its close rivals, and last of all the meaning that it has no effect."""
        without = self.chosen | {name: _NO_FILTER}
        others = {each: tests for each in self.samples if (tests := self.fit.tests(each, without)) is not None}
        proposals = sorted(self._proposals(name, others), key=lambda each: each.cost)
        everywhere = any(each.rule.default is not None for each in proposals)
        examples = [
            (each, count)
            for each in others
            if everywhere or name in each.terms
            for count in (0, *(2**power for power in range(max(len(each.left_out), 1).bit_length())))
            if count or (name in each.terms and each.room is None and each.rows)
        ]
        outcomes: dict[Sample, tuple[int, bool] | bool | None] = {}

        def verdict(parameter: Parameter, example: Example) -> bool | None:
            sample, count = example
            if sample not in outcomes:
                outcomes[sample] = self._outcome(name, parameter, sample, others[sample])
            if not isinstance(outcome := outcomes[sample], tuple):
                return outcome if count == 1 else None
            return (outcome[0] < count if count else outcome[1] and not parameter.values) or None

        def stake(example: Example) -> float:
            sample, count = example
            return priors.STRAY_STAKES[count > 1] if count else min(2 * len(sample.rows), priors.WITNESS_STAKE)

        def judged(proposal: Proposal[Parameter]) -> Ranking:
            outcomes.clear()
            return solve(Task(examples, [proposal], verdict, stake, priors.MISS))

        def budget() -> float:
            return ranking[0].cost + priors.MARGIN

        ranking = no_effect = judged(
            Proposal(_NO_FILTER) if name == HIDDEN else meanings.idle(name, self.fit.uses[name])
        )
        plain = meanings.field_tests(self.fit, name, budget) if name != HIDDEN else ()
        for proposal in (each for each in chain(plain, proposals) if each.cost <= budget()):
            ranking = close(sorted([*ranking, *judged(proposal)], key=lambda each: each.cost), priors.MARGIN)
        return [*ranking, *no_effect]

    def _outcome(
        self, name: str, parameter: Parameter, sample: Sample, rest: list[Test]
    ) -> tuple[int, bool] | bool | None:
        """The stray rows that are left, and whether the parameter rejects any; False if a shown row is rejected."""
        acts = name in sample.terms or parameter.default is not None
        tests = self.fit.tests(sample, self._with(name, parameter)) if acts else rest
        if tests is None or not sample.admits(tests):
            return None if tests is None else False
        before, after = (len(sample.passing(each, surely=False)) for each in (rest, tests))
        unproven = sample.rows and not all(
            True in sample.verdicts(each, sample.rows) for each in tests if each not in rest
        )
        if unproven:  # A test of a field that no shown row is known to have says nothing.
            return None
        # A total that is right without the parameter is wrong with one that rejects any row.
        lost = before - after if before == sample.room else 0
        return sample.strays(tests, surely=False) + lost, after < before

    def _hides_latecomers(self, name: str) -> bool:
        """Whether entities that may not have existed yet are missing only where the parameter was sent."""
        asking = {sample for sample, _ in self.fit.uses[name]}
        entity = self.fit.subjects.history.entity
        lacking = {ref for each in asking if each.room == 0 for ref in each.unsure if entity(ref).born is None}
        others = [each for each in self.fit.samples if each not in asking]
        return any(lacking & each.shown for each in others) and not any(
            each.room == 0 and lacking & each.unsure for each in others
        )

    def _settled(self, name: str, ranking: Ranking) -> Parameter | None:
        """The cheapest meaning, answered only where its close rivals agree."""
        chosen, uses = self.chosen[name], self.fit.uses.get(name, [])
        if chosen.role == "ignored":
            # Only a list with rows shows that a parameter does not filter.
            always = len(uses) == len(self.fit.samples)
            if not any(always or each.rows or each.total for each, _ in uses) or self._hides_latecomers(name):
                return None
            return chosen.model_copy(
                update={"evidence": cites(uses), "required": always and bool(self.chosen[HIDDEN].rule)}
            )
        rivals = [
            each.rule for each in close(ranking, priors.MARGIN) if each.rule.role == "filter" and not each.rule.values
        ]
        update: dict[str, object] = {"evidence": cites(uses or [(each, None) for each in self.samples])}
        if name == HIDDEN and len(rivals) > 1:
            tests = [each.rule.replaced(VALUE, Const(each.default)) for each in rivals if each.rule]
            update |= {"rule": agreed(tests[:_MOST_RIVALS]), "default": True}
        elif chosen.role == "filter" and chosen.default is None and not chosen.values and chosen.rule:
            tests = [chosen.rule, *(each.rule for each in rivals if each.rule and each.default is None)]
            update["rule"] = agreed(list(dict.fromkeys(tests))[:_MOST_RIVALS])
        return chosen.model_copy(update=update)
