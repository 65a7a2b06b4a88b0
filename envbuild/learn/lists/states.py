"""Meanings that speak of a field with few values: what a list hides unasked, and words such as `all` that lift it."""

import re
from collections.abc import Iterator

from envbuild.environments.engine.queries import VALUE, plain_name
from envbuild.environments.model import Parameter
from envbuild.jsontypes import Json
from envbuild.learn.lists.fit import Fit
from envbuild.learn.lists.meanings import Meanings
from envbuild.learn.lists.samples import Sample
from envbuild.learn.priors import lists as priors
from envbuild.learn.priors.names import LIFECYCLE_WORDS, related
from envbuild.learn.synthesis.task import Proposal
from envbuild.names import words
from envbuild.rules.expressions import Expr, Not, Path, call
from envbuild.rules.values import as_list, as_text


class State:
    """One subject with few values, and those that each sample shows."""

    def __init__(self, fit: Fit, subject: Expr, label: str) -> None:
        self.fit, self.label = fit, label
        self.rule = call("matches", subject, VALUE)
        self.shown = {
            each: {as_text(value): value for value in each.values(subject, each.rows)} for each in fit.samples
        }
        self.held = {as_text(value): value for each in fit.samples for value in each.values(subject, each.left_out)}
        self.held |= {text: value for shown in self.shown.values() for text, value in shown.items()}
        self.derived = not isinstance(subject, Path)
        self.cost = (2 if LIFECYCLE_WORDS.intersection(words(label)) else 6) + fit.subjects.doubt(label) + self.derived

    def among(self, samples: list[Sample]) -> Json:
        """The value or values that the samples show; None if they show none, or all that there are."""
        values = [self.held[text] for text in sorted({text for each in samples for text in self.shown[each]})]
        return None if len(values) in (0, len(self.held)) else values[0] if len(values) == 1 else values

    def meaning(self, word: str, samples: list[Sample]) -> tuple[Json, float]:
        """What a sent word most likely stands for, and the cost of saying so."""
        shown = {text for each in samples for text in self.shown[each]}
        alike = [text for text in self.held if text == word or (len(text) > 3 and plain_name(text) in plain_name(word))]
        if alike and shown <= {alike[0]}:
            return self.held[alike[0]], 0.5 * (alike[0] != word)
        if shown == {"true"} and related(word, self.label):
            return True, 0.5
        if priors.EVERY_VALUE.intersection([word.lower(), *words(word)]):
            return None, 0.5
        return (self.among(samples), 4) if shown else (word, 0.5)


def states_of(fit: Fit) -> list[State]:
    """The fields with few plain values, and of those that may be blank, whether they are."""
    states = []
    for subject, label in fit.subjects.filterable.items():
        looks = fit.samples[:: len(fit.samples) // 3 + 1]
        values = [value for each in looks for value in each.values(subject, each.pool[:40])]
        few = len({*map(repr, values)}) <= priors.MOST_STATES and not fit.subjects.is_prose(label)
        if not isinstance(subject, Path) or label in fit.type.keys:
            continue
        if few and all(type(each) in (str, bool, int) for each in values) and not fit.subjects.is_time(label):
            states.append(State(fit, subject, label))
        if not all(values) and not all(type(each) is bool for each in values):
            states.append(State(fit, Not(Not(subject)), label))
    return [each for each in states if each.held]


def hidden_filters(states: list[State], samples: list[Sample]) -> Meanings:
    for state in states:
        plain = [each for each in samples if not any(map(str.strip, map(as_text, each.terms.values())))]
        for default in _defaults(state, plain, [each for each in samples if each.left_out], samples):
            yield Proposal(
                Parameter(role="filter", rule=state.rule, default=default, overridable=True),
                state.cost + len(as_list(default)),
            )


def _defaults(state: State, *choices: list[Sample]) -> Iterator[Json]:
    """What is shown unasked, by each choice of samples, and by those among the last that ask for no state."""
    silent = [each for each in choices[-1] if not any(text in repr(each.terms) for text in state.held)]
    found = {repr(default): default for samples in (*choices, silent) if (default := state.among(samples)) is not None}
    yield from found.values()


def named_states(states: list[State], name: str, samples: list[Sample]) -> Meanings:
    """Each word that the parameter was sent stands for some values of a state, or for all."""
    asking: dict[str, list[Sample]] = {}
    for sample in (each for each in samples if name in each.terms):
        asking.setdefault(as_text(sample.terms[name]), []).append(sample)
    wordlike = all(re.fullmatch(r"[\w*!-]{1,40}", word) for word in asking)
    for state in states if wordlike and len(asking) <= priors.MOST_STATES else ():
        meanings = {word: state.meaning(word, held) for word, held in asking.items()}
        values = {word: meaning for word, (meaning, _) in meanings.items() if as_text(meaning) != word}
        naming = state.fit.subjects.naming(name.partition(".")[2], state.label)
        cost = min(naming + state.fit.subjects.doubt(state.label) + state.derived, state.cost + 1) + sum(
            each for _, each in meanings.values()
        )
        if naming > priors.NAMING[1] and not any(each.rows for held in asking.values() for each in held):
            continue
        # The other values of the field are taken to name themselves, unless a recorded one did not.
        plain = not state.derived and all(meaning is None for word, meaning in values.items() if word in state.held)
        plain = plain and not any(word not in state.held and type(meaning) is bool for word, meaning in values.items())
        only = list(dict.fromkeys([*(sorted(state.held) if plain else ()), *asking]))
        parameter = Parameter(role="filter", rule=state.rule, values=values, only=only)
        unasked = [each for each in samples if name not in each.terms]
        if values or state.derived:
            yield Proposal(parameter.model_copy(update={"required": not unasked and None in values.values()}), cost + 1)
        for default in _defaults(state, unasked):
            yield Proposal(
                parameter.model_copy(update={"default": default, "overridable": True}), cost + 1 + len(as_list(default))
            )
