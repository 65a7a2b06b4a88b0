"""Keep the explored calls that make the model better.

A call may show something that no rule can express, and the learner then withholds what it answered rightly before.
Each trial leaves the application as it found it, so the others stay a true history without it.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain

from envbuild.capture.transaction import Transaction
from envbuild.environments.verify.replay import Verdict, replay
from envbuild.explore.subject import Learned

_MOST_LEARNINGS, _MOST_AT_THE_END = 5, 16  # after a round
_WRONG = -2  # a wrong answer, where one that agrees earns 1
_DEARNESS = 5  # of a loss on the captures, which show what users really send, against a gain on explored reads
_NOISE = 1  # a loss that is no reason to give up evidence


@dataclass(frozen=True, eq=False)
class Episode:
    """The calls of one trial or session, from its first create to its last delete."""

    type: str
    entries: range  # in the capture
    calls: list[Transaction]
    weight: float  # how much its calls are like those that users make
    written: frozenset[str] = frozenset()  # the types of what it made


Groups = dict[str, list[Episode]]
Scores = dict[str, float]  # both by type


class Selection:
    def __init__(self, learn: Callable[[set[int]], Learned], model: Learned) -> None:
        """`learn` is given the entries to learn from."""
        self._learn, self.model = learn, model
        self._judging: list[Episode] = []
        self._has_refused = False
        self._loss_before = sum(model.losses.values())
        self._gained = 0.0
        self._kept: set[Episode] = set()
        self._waiting: dict[str, list[list[Episode]]] = defaultdict(list)  # by type: groups that are still to be tried

    @property
    def kept(self) -> set[int]:
        return _entries(self._kept)

    @property
    def does_harm(self) -> bool:
        """Whether the first lists, on which all the rest builds, lost more than the rest has won back."""
        return _DEARNESS * (sum(self.model.losses.values()) - self._loss_before - _NOISE) > max(self._gained, 0)

    @property
    def keeps_all(self) -> bool:
        return not (self._has_refused or self.is_undecided)

    @property
    def is_undecided(self) -> bool:
        return any(self._waiting.values())

    def begin(self, opening: Episode, reads: list[Episode]) -> None:
        """The first lists are always kept: they tell the learner in which state the rest began."""
        self._kept.add(opening)
        self._judging.append(opening)
        self.model = self._learn(self.kept)
        self.weigh(reads)

    def weigh(self, episodes: list[Episode], is_the_end: bool = False) -> None:
        """Try each type's new episodes together, and in halves where they do harm. The types go side by side."""
        self._judging += episodes
        for name in dict.fromkeys(each.type for each in episodes):
            self._waiting[name].insert(0, [each for each in episodes if each.type == name])
        scores = self._scores(self.model)
        tried: Groups = {}
        suspects: Groups = {}  # were blamed a turn ago, and are now left out to see if the harm goes with them
        harm: dict[str, int] = {}
        for _ in range(_MOST_AT_THE_END if is_the_end else _MOST_LEARNINGS):
            tried = tried or {name: groups.pop(0) for name, groups in self._waiting.items() if groups}
            if not tried:
                break
            chosen = {*self._kept, *chain(*tried.values())}
            model = self._learn(_entries(chosen))
            found = self._scores(model)
            gains = {name: _gain(group, scores, found) for name, group in tried.items()}
            earlier, (harm, blamed) = harm, self._blame(tried, gains, model)
            for name in [each for each in suspects if harm.get(each, 0) >= earlier.get(each, math.inf)]:
                self._waiting[name].insert(0, suspects.pop(name))  # The harm was another type's doing.
            self._halve(suspects)
            suspects = {name: tried.pop(name) for name in list(tried) if name in blamed}
            if not suspects:
                self._gained += sum(gains.values())
                self.model, self._kept, scores, tried = model, chosen, found, {}
            elif not tried:
                self._halve(suspects)
                suspects = {}
        self._halve(suspects)
        for name, group in tried.items():
            self._waiting[name].insert(0, group)

    def _halve(self, harmful: Groups) -> None:
        for name, group in harmful.items():
            self._has_refused = True
            self._waiting[name] += _halves(group)

    def _blame(self, tried: Groups, gains: Scores, model: Learned) -> tuple[dict[str, int], set[str]]:
        """How much worse each type's recorded calls are answered, and the types whose groups may have done harm."""
        harm, blamed = {}, {name for name, gain in gains.items() if gain < -_NOISE}
        for worse in model.losses:
            lost = model.losses[worse] - self.model.losses.get(worse, 0)
            writers = {name for name, group in tried.items() if any(worse in each.written for each in group)}
            causes = {worse} & tried.keys() or writers or set(tried)
            # What a write gains is judged on the very calls that taught it, so it makes up for nothing.
            reading = (gains[each] for each in causes if not any(episode.written for episode in tried[each]))
            if _DEARNESS * lost > max([0, *reading]):
                harm[worse] = lost
                blamed |= causes
        return harm, blamed

    def _scores(self, model: Learned) -> Scores:
        """Every episode is replayed from the state without it, whether or not it was learned from."""
        scores: Scores = defaultdict(float)
        for episode in self._judging:
            scores[episode.type] += episode.weight * sum(map(_worth, replay(model.environment, episode.calls)))
        return scores


def _entries(episodes: Iterable[Episode]) -> set[int]:
    return {entry for each in episodes for entry in each.entries}


def _halves(group: list[Episode]) -> list[list[Episode]]:
    """Odd calls are the likeliest to have done the harm, so they are parted from the others first."""
    heaviest = max(each.weight for each in group)
    ordinary = [each for each in group if each.weight == heaviest]
    first = ordinary if len(ordinary) < len(group) else group[: len(group) // 2]
    return [first, [each for each in group if each not in first]] if first else []


def _gain(group: list[Episode], before: Scores, after: Scores) -> float:
    """Of its own type, less what the types beside it lose."""
    own = group[0].type
    beside = {name for each in group for name in each.written} - {own}
    return after[own] - before[own] + sum(min(after[name] - before[name], 0) / 2 for name in beside)


def _worth(verdict: Verdict) -> float:
    if verdict.outcome == "withheld":
        return 0.5 / len(verdict.differences) ** 0.25 if verdict.differences else 0
    return 1 if verdict.outcome == "agree" else _WRONG
