"""Group the gaps by the recording that would close them, and put first what would unlock most."""

import math
from collections import defaultdict
from dataclasses import dataclass

from envbuild.environments.model import Operation
from envbuild.environments.survey import Survey
from envbuild.review.gaps import Gap, Remedy, find_gaps
from envbuild.wording import some

_ADVICE: dict[Remedy, str] = {
    "again": "again with other values, and a read after it",
    "spelling": "with awkward text, such as `Salt & Pepper`",
    "refusal": "with values that it may refuse",
    "missing": "for something that does not exist",
    "omit": "without each of its usual inputs",
    "vary": "with other values of its switches",
    "whole": "to its last page",
    "order": "after creating and changing entities out of order",
    "filter": "with values that tell its filters apart",
    "held": "for each held entity",
    "slot": "with other inputs, before and after other writes",
    "other": "with other inputs, between reads of what it concerns",
}
_SETTLES: dict[Remedy, str] = {
    "spelling": "the spelling of {}",
    "refusal": "its answer in the case {}",
    "omit": "whether it needs {}",
    "vary": "what other values of {} do",
    "filter": "what is tested by {}",
    "held": "the unseen fields of {}",
    "slot": "what the page shows as {}",
}
_MOST_REASONS = 3
# Many small gaps in rare cases must not outrank a field that every call lacks.
_MOST_SHARE: dict[Remedy, float] = {"omit": 0.2, "vary": 0.1, "refusal": 0.3, "missing": 0.2, "spelling": 0.5}


@dataclass(frozen=True)
class Suggestion:
    gaps: list[Gap]

    @property
    def remedy(self) -> Remedy:
        return self.gaps[0].remedy

    @property
    def type(self) -> str | None:
        return self.gaps[0].type

    @property
    def operation(self) -> Operation | None:
        return self.gaps[0].operation

    @property
    def gain(self) -> float:
        """The part of an operation that it would unlock, weighted by how much the operation was used."""
        share = min(sum(gap.share for gap in self.gaps), _MOST_SHARE.get(self.remedy, 1))
        return round(10 * share * math.log2(2 + (self.operation.calls if self.operation else 0)), 1)

    @property
    def record(self) -> str:
        if self.remedy == "unrecorded":
            return f"a call that {self.gaps[0].subject}s a {self.type}"
        return f"{self.operation.label if self.operation else f'a write of a {self.type}'} {_ADVICE[self.remedy]}"

    @property
    def settles(self) -> str:
        """What would be known after that recording."""
        if self.remedy == "unrecorded":
            return f"how to {self.gaps[0].subject} a {self.type}"
        if self.remedy == "missing":
            return "its answer for something that is not there"
        subjects = [gap.subject for gap in sorted(self.gaps, key=lambda each: -each.share)]
        if self.remedy in ("whole", "order") and all(subjects):
            lists = some([each for each in subjects if each not in ("its rows", "its order")], 4) or "the list"
            return f"{'the order' if self.remedy == 'order' else 'the full contents'} of {lists}"
        if not all(subjects):
            return "how to answer calls other than the recorded ones"
        return _SETTLES.get(self.remedy, "{}").format(some(subjects, 4))

    @property
    def reasons(self) -> list[str]:
        subjects: dict[str, list[str]] = defaultdict(list)
        for gap in sorted(self.gaps, key=lambda each: -each.share):
            subjects[gap.reason] += [gap.subject] if gap.subject and gap.remedy not in ("unrecorded", "missing") else []
        lines = [f"{some(names, 4)}: {reason}" if names else reason for reason, names in subjects.items()]
        rest = len(lines) - _MOST_REASONS
        return lines if rest <= 1 else [*lines[:_MOST_REASONS], f"and {rest} more reasons"]


def rank_suggestions(survey: Survey) -> list[Suggestion]:
    groups: dict[tuple[str | None, ...], list[Gap]] = defaultdict(list)
    for gap in find_gaps(survey):
        about = gap.operation.name if gap.operation else gap.subject if gap.remedy == "unrecorded" else ""
        groups[gap.remedy, gap.type, about].append(gap)
    return sorted(map(Suggestion, groups.values()), key=lambda each: -each.gain)
