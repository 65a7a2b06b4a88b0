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

_MOST_LEARNINGS = 6  # for one round's calls
_WRONG = -2  # a wrong answer, where one that agrees earns 1
_RECORDED = 4  # a call of the captures, which shows what users really send
_NOISE = 1  # a loss that is no reason to give up evidence


@dataclass(frozen=True, eq=False)
class Episode:
    """The calls of one trial or session, from its first create to its last delete."""

    type: str
    entries: range  # in the capture
    calls: list[Transaction]
    weight: float  # how much its calls are like those that users make
    written: frozenset[str] = frozenset()  # the types of what it made


class Selection:
    def __init__(self, learn: Callable[[set[int]], Learned], model: Learned) -> None:
        """`learn` is given the entries to learn from."""
        self._learn, self.model = learn, model
        self._judging: list[Episode] = []
        self._has_refused = False
        self._kept: set[Episode] = set()
        self._waiting: dict[str, list[list[Episode]]] = defaultdict(list)  # by type: groups that are still to be tried

    @property
    def kept(self) -> set[int]:
        return _entries(self._kept)

    @property
    def keeps_all(self) -> bool:
        return not self._has_refused

    def begin(self, opening: Episode) -> None:
        """The reads of what was there are always kept: they tell the learner in which state the rest began."""
        self._kept.add(opening)
        self._judging.append(opening)
        self.model = self._learn(self.kept)

    def weigh(self, episodes: list[Episode]) -> None:
        """Try each type's new episodes together, and in halves where they do harm. The types go side by side."""
        self._judging += episodes
        for name in dict.fromkeys(each.type for each in episodes):
            self._waiting[name].insert(0, [each for each in episodes if each.type == name])
        kept, scores = set(self._kept), self._scores(self.model)
        best = sum(scores.values()) - _NOISE
        unlearned = False  # whether `kept` is a choice that no model was learned from
        for _ in range(_MOST_LEARNINGS):
            tried = {name: groups.pop(0) for name, groups in self._waiting.items() if groups}
            if not tried:
                break
            model = self._learn(_entries({*kept, *chain(*tried.values())}))
            found = self._scores(model)
            harmful = [name for name, group in tried.items() if _gain(group, scores, found) < -_NOISE]
            for name, group in tried.items():
                if name not in harmful:
                    kept.update(group)
                    scores[name] = found[name]
                elif len(group) > 1:
                    self._waiting[name] += [group[: len(group) // 2], group[len(group) // 2 :]]
            self._has_refused |= bool(harmful)
            unlearned = bool(harmful) and kept != self._kept
            if not harmful:
                scores = found
                best = self._adopt(model, kept, sum(found.values()), best)
        if unlearned:
            model = self._learn(_entries(kept))
            self._adopt(model, kept, sum(self._scores(model).values()), best)

    def _adopt(self, model: Learned, kept: set[Episode], score: float, best: float) -> float:
        self._has_refused |= score < best
        if score >= best:
            self.model, self._kept = model, set(kept)
        return max(score - _NOISE, best)

    def _scores(self, model: Learned) -> dict[str, float]:
        """Every episode is replayed from the state without it, whether or not it was learned from."""
        scores = defaultdict(float, {name: -_RECORDED * lost for name, lost in model.losses.items()})
        for episode in self._judging:
            scores[episode.type] += episode.weight * sum(map(_worth, replay(model.environment, episode.calls)))
        return scores


def _entries(episodes: Iterable[Episode]) -> set[int]:
    return {entry for each in episodes for entry in each.entries}


def _gain(group: list[Episode], before: dict[str, float], after: dict[str, float]) -> float:
    """Of its own type, less what the types beside it lose."""
    own = group[0].type
    beside = {name for each in group for name in each.written} - {own}
    return after[own] - before[own] + sum(min(after[name] - before[name], 0) / 2 for name in beside)


def _worth(verdict: Verdict) -> float:
    if verdict.outcome == "withheld":
        return 0.5 / len(verdict.differences) ** 0.25 if verdict.differences else 0
    return 1 if verdict.outcome == "agree" else _WRONG
