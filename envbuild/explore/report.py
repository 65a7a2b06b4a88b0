"""What a run of explore found."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from envbuild.explore.trials.held import Comparison
from envbuild.jsontypes import JsonObject

OUTCOMES = ("agree", "withheld", "wrong")


@dataclass
class Round:
    """One learned model. All are judged on the same last sessions, from which none of them was learned."""

    calls: int  # that had been sent when it was learned
    open: int
    fresh: Counter[str] = field(default_factory=Counter)  # those sessions' calls, by outcome


@dataclass
class Report:
    output: Path
    calls: int = 0
    set_aside: int = 0  # of the calls: `learn` skips them, as they made the model worse or were not tried
    mark: str = ""  # every text that it made up holds this
    stopped: str = ""  # why it ended early
    next_step: str = ""  # what to do about that
    rounds: list[Round] = field(default_factory=list)  # the first is of the captures alone
    settled: list[str] = field(default_factory=list)
    open: list[str] = field(default_factory=list)
    found: list[str] = field(default_factory=list)  # routes that work, and that no capture shows
    left_behind: list[str] = field(default_factory=list)
    left_alone: dict[str, str] = field(default_factory=dict)
    held: Comparison | None = None

    @property
    def fresh(self) -> Counter[str]:
        return self.rounds[-1].fresh if self.rounds else Counter()

    @property
    def ok(self) -> bool:
        return not self.stopped and not (self.held and self.held.changed)

    def to_json(self) -> JsonObject:
        return {
            "output": str(self.output),
            "calls": self.calls,
            "set_aside": self.set_aside,
            "stopped": self.stopped or None,
            "mark": self.mark,
            "rounds": [
                {"calls": each.calls, "open": each.open, "agreement": _agreement(each.fresh)} for each in self.rounds
            ],
            "agreement": _agreement(self.fresh),
            "found": self.found,
            "settled": self.settled,
            "open": self.open,
            "left_behind": self.left_behind,
            "left_alone": self.left_alone,
            "held": self.held and vars(self.held),
        }


def _agreement(outcomes: Counter[str]) -> JsonObject:
    return {"calls": outcomes.total()} | {each: outcomes[each] for each in OUTCOMES}
