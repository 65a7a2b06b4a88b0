"""Keep the explored calls that make the model better.

A call may show something that no rule can express, and the learner then withholds what it answered rightly before.
Each trial leaves the application as it found it, so the others stay a true history without it.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain

from envbuild.capture.transaction import Transaction
from envbuild.environments.verify.replay import Verdict, replay
from envbuild.explore.subject import Learned

_MOST_LEARNINGS, _MOST_AT_THE_END = 5, 16  # after a round
_WRONG = -2  # a wrong answer, where one that agrees earns 1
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
        self._kept: set[Episode] = set()
        self._waiting: dict[str, list[list[Episode]]] = defaultdict(list)  # by type: groups that are still to be tried

    @property
    def kept(self) -> set[int]:
        return _entries(self._kept)

    @property
    def does_harm(self) -> bool:
        """Whether the first lists, on which all the rest builds, lost more than the rest has won back."""
        return sum(self.model.losses.values()) > self._loss_before + _NOISE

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
        hopeful: Groups = {}  # did no harm, but were learned beside groups that did
        most = _MOST_AT_THE_END if is_the_end else _MOST_LEARNINGS
        for turn in range(most):
            is_last = turn == most - 1
            tried = {
                name: groups.pop(0) for name, groups in self._waiting.items() if groups and not (is_last and hopeful)
            }
            if not (tried or hopeful):
                break
            chosen = {*self._kept, *chain(*hopeful.values(), *tried.values())}
            model = self._learn(_entries(chosen))
            found = self._scores(model)
            harmful = self._blamed(tried or hopeful, model, scores, found)
            for name in harmful & tried.keys():
                self._waiting[name] += _halves(tried[name])
            if harmful:
                self._has_refused = True
                innocent = {
                    name: [*hopeful.get(name, ()), *group] for name, group in tried.items() if name not in harmful
                }
                hopeful = hopeful | innocent if tried else {name: hopeful[name] for name in hopeful.keys() - harmful}
            else:
                self.model, self._kept, scores, hopeful = model, chosen, found, {}
        for name, group in hopeful.items():
            self._waiting[name].insert(0, group)

    def _blamed(self, tried: Groups, model: Learned, before: Scores, after: Scores) -> set[str]:
        """The captures show what users really send, so no gain makes up for answering fewer of their calls."""
        blamed = {name for name, group in tried.items() if _gain(group, before, after) < -_NOISE}
        for worse in (name for name, lost in model.losses.items() if lost > self.model.losses.get(name, 0)):
            writers = {name for name, group in tried.items() if any(worse in each.written for each in group)}
            blamed |= {worse} & tried.keys() or writers or set(tried)
        return blamed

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
