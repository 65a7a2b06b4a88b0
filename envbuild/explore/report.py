"""What a run of explore found."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from envbuild.explore.trials.held import Comparison
from envbuild.jsontypes import JsonObject


@dataclass
class Report:
    output: Path
    calls: int = 0
    mark: str = ""  # every text that it made up holds this
    stopped: str = ""  # why it ended early
    rounds: list[JsonObject] = field(default_factory=list)  # the calls so far, and how the round's were predicted
    fresh: Counter[str] = field(default_factory=Counter)  # the last sessions' calls, by outcome
    settled: list[str] = field(default_factory=list)
    open: list[str] = field(default_factory=list)
    left_behind: list[str] = field(default_factory=list)
    left_alone: dict[str, str] = field(default_factory=dict)
    held: Comparison | None = None

    @property
    def ok(self) -> bool:
        return not self.stopped and not (self.held and self.held.changed)

    def to_json(self) -> JsonObject:
        return {
            "output": str(self.output),
            "calls": self.calls,
            "stopped": self.stopped or None,
            "mark": self.mark,
            "rounds": self.rounds,
            "agreement": {"calls": self.fresh.total()}
            | {each: self.fresh[each] for each in ("agree", "withheld", "wrong")},
            "settled": self.settled,
            "open": self.open,
            "left_behind": self.left_behind,
            "left_alone": self.left_alone,
            "held": self.held and vars(self.held),
        }
