"""Which trials to run, and in what order: those first that bear on most of what the model withholds."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from envbuild.environments.openness import TELLING_TEXTS, open_spellings
from envbuild.environments.survey import Survey
from envbuild.explore.lab import Lab
from envbuild.explore.repertoire import Example, Repertoire, one_each
from envbuild.explore.trials import inputs, lists, lives, routes
from envbuild.review.gaps import Gap, Remedy

# Each kind of trial: the gaps that it can close, and what it is worth where the model sees none.
_KINDS: dict[str, tuple[tuple[Remedy, ...], float]] = {
    "unrecorded routes": (("unrecorded",), 0.5),
    "recorded writes with new values": (("again",), 9),
    "filters, orders and pages": (("order", "filter", "whole", "vary"), 1),
    "deletes and missing entities": (("missing",), 0.6),
    "parents and children": (("again",), 0.6),
    "each input alone": (("again", "vary", "omit"), 0.6),
    "changes of state": (("again", "vary"), 0.5),
    "inputs left out": (("omit", "refusal"), 0.5),
    "other choices": (("vary", "again"), 0.3),
    "items in another order": (("vary", "again"), 0.6),
    "duplicates": (("refusal",), 0.5),
    "awkward texts": (("spelling",), 0.2),
    "bounds": (("refusal",), 0.1),
    "the size of a page": (("other",), 0),
}
_ODD, _ODD_WEIGHT = ("unrecorded routes", "bounds", "awkward texts", "the size of a page"), 0.3
_FIRST_TEXTS = 3  # are tried even where no rule spells anything, since none may have had cause to


@dataclass(frozen=True)
class Trial:
    kind: str
    type: str
    example: Example | None
    run: Callable[[Lab], None]
    about: str = ""

    @property
    def key(self) -> tuple[str, ...]:
        """What stays when the model is learned again, and its types get other names."""
        return self.kind, self.example.label if self.example else self.type, self.about

    @property
    def weight(self) -> float:
        """How much its calls are like those that users make."""
        return _ODD_WEIGHT if self.kind in _ODD else 1

    def closes(self, gap: Gap, repertoire: Repertoire) -> bool:
        """The gap may be of a later model, in which the types have other names."""
        ours = [self.example] if self.example else [each for each in repertoire.examples if each.type == self.type]
        is_near = gap.operation.label in {each.label for each in ours} if gap.operation else gap.type == self.type
        return is_near and gap.remedy in _KINDS[self.kind][0]


def plan(survey: Survey, repertoire: Repertoire, gaps: list[Gap]) -> list[Trial]:
    """A type's later trials count for less, so that a small budget reaches every type."""

    def worth(trial: Trial) -> float:
        at_stake = min(sum(gap.share for gap in gaps if trial.closes(gap, repertoire)), 1)
        used = sum(each.calls for each in repertoire.model.operations if each.type == trial.type)
        is_blocking = trial.kind == "unrecorded routes" and not repertoire.removals(trial.type)
        return (_KINDS[trial.kind][1] + at_stake + 20 * is_blocking) * math.log2(2 + used)

    found = {trial: worth(trial) for name in repertoire.types for trial in _trials(survey, repertoire, name)}
    ordered: list[Trial] = []
    turns: Counter[str] = Counter()
    while found:
        ordered.append(max(found, key=lambda each: found[each] * 0.9 ** turns[each.type]))
        turns[ordered[-1].type] += 1
        del found[ordered[-1]]
    return ordered


def _trials(survey: Survey, repertoire: Repertoire, name: str) -> Iterator[Trial]:
    def of_type(kind: str, run: Callable[[Lab, str], None]) -> Trial:
        return Trial(kind, name, None, lambda lab: run(lab, name))

    def of_call(kind: str, example: Example, run: Callable[[Lab, Example], None], about: str = "") -> Trial:
        return Trial(kind, name, example, lambda lab: run(lab, example), about)

    creates = one_each(repertoire.of(name, "create"))
    direct = [each for each in creates if not each.is_indirect]
    if repertoire.of(name, "list"):
        yield of_type("filters, orders and pages", lists.listing)
    if not creates:
        return
    yield of_type("unrecorded routes", routes.unrecorded)
    yield of_type("recorded writes with new values", lives.life)
    yield of_type("deletes and missing entities", lives.absence)
    yield of_type("changes of state", lives.states)
    changes = [each for each in one_each(repertoire.changes(name)) if each.inputs]
    for create in direct:
        yield of_call("inputs left out", create, inputs.left_out)
        yield of_call("other choices", create, inputs.choices)
        yield of_call("duplicates", create, inputs.duplicates)
    senders = {
        tuple(inputs.lists_of_several(each)): each for each in repertoire.of(name, "create") if not each.is_indirect
    }
    for places, create in (each for each in senders.items() if each[0]):
        yield of_call("items in another order", create, inputs.reordered, repr(places))
    families = {
        slot.type: each for each in reversed(repertoire.of(name, "create")) for slot in each.having("parent", "link")
    }
    for parent, create in families.items():
        if repertoire.of(parent, "create"):
            yield of_call("parents and children", create, partial(lives.family, parent_type=parent), parent)
    for change in changes:
        yield of_call("each input alone", change, inputs.each_alone)
    for write in (each for each in (*direct, *changes) if each.having("name", "prose")):
        yield of_call("bounds", write, inputs.bounds)
        texts = _open_texts(survey, write)
        yield of_call("awkward texts", write, partial(inputs.spellings, texts=texts), str(len(texts) > _FIRST_TEXTS))
    for example in one_each(repertoire.of(name, "list"))[:1]:
        listing = example.operation.listing
        if listing and listing.size is None and repertoire.removals(name):
            yield of_call("the size of a page", example, lists.page_size)


def _open_texts(survey: Survey, write: Example) -> list[str]:
    """The telling texts on which the surviving spellings disagree."""
    operations = [each for each in survey.model.operations if each.label == write.label and each.type]
    rules = [placed.rule for each in operations for _, placed in survey.written_by(each)]
    fields = (field for each in operations for field in survey.model.types[each.type or ""].fields.values())
    rules += [each.computed for each in fields if each.computed]
    names = {*list(TELLING_TEXTS)[:_FIRST_TEXTS], *(name for rule in rules for name in open_spellings(rule.rule))}
    return [name for name in TELLING_TEXTS if name in names]
