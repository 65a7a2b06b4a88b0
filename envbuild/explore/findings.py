"""What a model leaves open, and what of that a later model has settled, in a reader's words."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.model import Operation
from envbuild.environments.survey import Survey
from envbuild.review.gaps import Gap, find_gaps
from envbuild.wording import some

_NAMED_ANEW = ("refusal", "held", "slot")  # Their subjects' names do not last from one model to the next.


class Findings:
    def __init__(self, environment: Environment, left_alone: Collection[str]) -> None:
        """`left_alone` are the labels of operations that are never called. They are reported apart."""
        operations = (each for each in environment.model.operations if each.method != "OPTIONS")
        self._operations = [each for each in operations if each.label not in left_alone]
        labels, types = {each.label for each in self._operations}, {each.type for each in self._operations}
        self._gaps = [
            each
            for each in sorted(find_gaps(Survey(environment)), key=_weight, reverse=True)
            if (each.operation.label in labels if each.operation else each.type in types)
        ]

    def open(self) -> list[str]:
        return [f"{place}: {what}" for place, what in _described(self._gaps)]

    def settled_in(self, later: "Findings") -> list[str]:
        """A gap also vanishes when its operation is withheld whole, or gets another name. That settles nothing."""
        served = {_route(each) for each in later._operations if not each.withheld}
        remaining = {key for each in later._gaps for key in _keys(each)}

        def is_settled(gap: Gap) -> bool:
            if gap.operation:
                return _route(gap.operation) in served and remaining.isdisjoint(_keys(gap))
            routes = {_route(each) for each in self._operations if each.type == gap.type}
            names = {each.type for each in later._operations if _route(each) in routes and each.type}
            return bool(names) and all((name, _subject(gap)) not in remaining for name in names)

        return [f"{place}: {what}" for place, what in _described(filter(is_settled, self._gaps))]


def _weight(gap: Gap) -> float:
    return float(gap.share * (1 + (gap.operation.calls if gap.operation else 0)) ** 0.25)


def _route(operation: Operation) -> str:
    return re.sub(r"\{[^}]*\}", "{}", operation.label)


def _subject(gap: Gap) -> str:
    if gap.remedy in _NAMED_ANEW or (gap.remedy == "missing" and gap.subject != "this"):
        return gap.remedy
    return gap.subject.removeprefix(f"{gap.type}.")


def _keys(gap: Gap) -> list[tuple[str, str]]:
    """A field's label begins with its type, which may be another than the operation's."""
    place = _route(gap.operation) if gap.operation else gap.type or ""
    return [(place, _subject(gap)), (place, _subject(gap).rpartition(".")[2])]


def _described(gaps: Iterable[Gap]) -> list[tuple[str, str]]:
    """One line for all that an operation lacks for one reason."""
    subjects: dict[tuple[str, str, bool], list[str]] = defaultdict(list)
    for gap in gaps:
        place = gap.operation.label if gap.operation else gap.type or "the application"
        is_refusal = gap.remedy == "refusal"
        is_named = gap.remedy not in ("unrecorded", "missing") and not (is_refusal and gap.subject in gap.reason)
        subjects[place, gap.reason, is_refusal] += [gap.subject] if is_named and gap.subject else []
    return [
        (place, f"{'when ' * is_refusal}{some(names, 4)}: {reason}" if names else reason)
        for (place, reason, is_refusal), names in subjects.items()
    ]
