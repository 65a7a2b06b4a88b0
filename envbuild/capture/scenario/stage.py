"""What every step acts on."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from envbuild.capture.scenario.schema import Save
from envbuild.capture.scenario.session import Session
from envbuild.capture.scenario.traffic import Exchange, Traffic
from envbuild.capture.scenario.urls import origin_of, path_matches
from envbuild.capture.scenario.values import Values


@dataclass(frozen=True, slots=True)
class Watch:
    """Selects the requests with one method and path that start after the watch did."""

    traffic: Traffic
    earlier: int
    method: str
    origin: str
    path: str

    def __call__(self, exchange: Exchange) -> bool:
        return exchange.number > self.earlier and self.names(exchange.request.method, exchange.request.url)

    def names(self, method: str, url: str) -> bool:
        return method == self.method and origin_of(url) == self.origin and path_matches(self.path, url)

    def matches(self) -> list[Exchange]:
        return list(filter(self, self.traffic.exchanges[self.earlier :]))


@dataclass(slots=True)
class Stage:
    session: Session
    traffic: Traffic
    values: Values
    origin: str
    deadline: float | None = None  # of the current step, in seconds since the epoch
    awaited: str = ""  # what the current step is waiting for, should it time out
    withheld: list[Callable[[Exchange], bool]] = field(default_factory=list)

    @property
    def remaining_ms(self) -> float:
        """As Playwright takes it: 0 is no deadline."""
        return 0 if self.deadline is None else max(1, (self.deadline - time.time()) * 1000)

    @contextmanager
    def watching(self, method: str, path: str, saves: list[Save]) -> Iterator[Watch]:
        """If the block fails, a secret in the watched response may be unknown, so that response is withheld."""
        watch = Watch(self.traffic, len(self.traffic.exchanges), method, self.origin, path)
        try:
            yield watch
        except BaseException:
            if any(save.secret for save in saves):
                self.withheld.append(watch)
            raise
