"""Meanings that speak of a field with few values: what a list hides unasked, and words such as `all` that lift it."""

import re
from collections.abc import Iterator

from envbuild.environments.engine.queries import VALUE, plain_name
from envbuild.environments.model import Parameter
from envbuild.jsontypes import Json
from envbuild.learn.lists.fit import Fit
from envbuild.learn.lists.meanings import Meanings
from envbuild.learn.lists.samples import Sample
from envbuild.learn.lists.subjects import is_a_stage
from envbuild.learn.priors import lists as priors
from envbuild.learn.priors.names import related
from envbuild.learn.synthesis.task import Proposal
from envbuild.names import words
from envbuild.rules.expressions import Expr, Not, Path, call, own
from envbuild.rules.values import ABSENT, as_list, as_text


class State:
    """One subject with few values, and those that each sample shows."""

    def __init__(self, fit: Fit, subject: Expr, label: str) -> None:
        self.label, self.rule, self.derived = label, call("matches", subject, VALUE), not isinstance(subject, Path)
        self.shown = {each: set(map(as_text, each.values(subject, each.rows))) for each in fit.samples}
        values = (value for each in fit.samples for value in each.values(subject, each.rows + each.left_out))
        self.held = {as_text(value): value for value in values if value is not ABSENT}
        self.doubt = fit.subjects.doubt(label) + self.derived
        self.cost = priors.STATE_COSTS[is_a_stage(label)] + self.doubt

    def among(self, samples: list[Sample]) -> Json:
        """The value or values that the samples show; None if they show none, or all that there are."""
        shown = {text for each in samples for text in self.shown[each]}
        values = [self.held[text] for text in sorted(shown & self.held.keys())]
        return None if len(values) in (0, len(self.held)) else values[0] if len(values) == 1 else values

    def defaults(self, samples: list[Sample]) -> list[Json]:
        """What may be shown unasked: by all the samples, by those that ask for no state, or for nothing at all."""
        silent = [each for each in samples if not any(map(repr(each.terms).__contains__, self.held))]
        choices = ([each for each in samples if not each.terms], [each for each in samples if each.left_out], silent)
        return list({repr(each): each for each in map(self.among, (*choices, samples)) if each is not None}.values())

    def meaning(self, word: str, samples: list[Sample]) -> tuple[Json, float]:
        """What a sent word most likely stands for, and the cost of saying so."""
        shown = {text for each in samples for text in self.shown[each]}
        alike = [text for text in self.held if text == word or (len(text) > 3 and plain_name(text) in plain_name(word))]
        alike += ["true"] * (shown == {"true"} and related(word, self.label))
        if alike and shown <= {alike[0]}:
            return self.held[alike[0]], 0.5 * (alike[0] != word)
        if priors.EVERY_VALUE.intersection([word.lower(), *words(word)]):
            return None, 0.5
        return (self.among(samples), priors.IDLE) if shown else (word, 0.5)


def states_of(fit: Fit) -> Iterator[State]:
    """The fields with few plain values, and of those that may be blank, whether they are."""
    subjects, looks = fit.subjects, fit.samples[:: len(fit.samples) // 3 + 1]
    for subject, label in subjects.filterable.items():
        if isinstance(subject, Path) and label not in fit.type.keys and (label in subjects.held or is_a_stage(label)):
            values = [value for each in looks for value in each.values(subject, each.pool[:40])]
            kinds, few = set(map(type, values)), 0 < len({*map(repr, values)}) <= priors.MOST_STATES
            if few and kinds <= {str, bool, int} and not (subjects.is_prose(label) or subjects.is_time(label)):
                yield State(fit, subject, label)
            if not all(values) and kinds != {bool}:
                yield State(fit, Not(Not(subject)), label)


def hidden_filters(fit: Fit, states: list[State], samples: list[Sample]) -> Meanings:
    for state, default in ((one, each) for one in states for each in one.defaults(samples)):
        parameter = Parameter(role="filter", rule=state.rule, default=default, overridable=True)
        yield Proposal(parameter, state.cost + len(as_list(default)))
    # An entity that was there from the start and that no list ever shows costs itself, not the list.
    unlisted = {ref for each in samples for ref in each.left_out} - {ref for each in samples for ref in each.rows}
    strangers = [entity for entity in map(fit.subjects.history.entity, sorted(unlisted)) if entity.born is None]
    for key in fit.type.ids[:1] if strangers and not fit.counting else ():
        rule, keys = Not(call("matches", own(key), VALUE)), [each for one in strangers for each in one.values(key)[:1]]
        yield Proposal(Parameter(role="filter", rule=rule, default=keys), priors.STRANGER * len(strangers))


def named_states(fit: Fit, states: list[State], name: str, samples: list[Sample]) -> Meanings:
    """Each word that the parameter was sent stands for some values of a state, or for all."""
    sent = {each: as_text(each.terms[name]) for each in samples if name in each.terms}
    asking = {word: [each for each in sent if sent[each] == word] for word in sent.values()}
    wordlike = len(asking) <= priors.MOST_STATES and all(re.fullmatch(r"[\w*!-]{1,40}", word) for word in asking)
    telling = any(each.rows for each in sent) and priors.SORT_WORDS.isdisjoint(words(name))
    for state in states if wordlike else ():
        if (naming := fit.subjects.naming(name, state.label)) > priors.HELD and not telling:
            continue
        meanings = {word: state.meaning(word, held) for word, held in asking.items()}
        values = {word: meaning for word, (meaning, _) in meanings.items() if as_text(meaning) != word}
        cost = 1 + min(naming + state.doubt, state.cost + 1) + sum(each for _, each in meanings.values())
        # The other values of the field are taken to name themselves, unless a recorded word speaks against that.
        odd = (meant is not None if word in state.held else type(meant) is bool for word, meant in values.items())
        only = list(dict.fromkeys([*(() if state.derived or any(odd) else sorted(state.held)), *asking]))
        required = len(sent) == len(samples) and None in values.values()
        parameter = Parameter(role="filter", rule=state.rule, values=values, only=only, required=required)
        yield from [Proposal(parameter, cost)] if values or state.derived else ()
        for default in state.defaults([each for each in samples if each not in sent]):
            hiding = parameter.model_copy(update={"default": default, "overridable": True})
            yield Proposal(hiding, cost + len(as_list(default)))
