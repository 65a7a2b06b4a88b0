"""Recorded answers, for calls that no rule answers. One is served only while no write has made it stale."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, field

from envbuild.environments.engine.calls import Call, is_noise
from envbuild.environments.engine.store import Layer
from envbuild.jsontypes import Json
from envbuild.rules.values import ABSENT
from envbuild.wire import Pairs

ANY_WRITE = "*"


@dataclass(slots=True)
class Recording:
    key: str  # see `call_key`
    call: str  # the method and path, for people
    status: int
    headers: Pairs
    body: Callable[[], bytes]  # assets can be large, so a body is read when it is first asked for
    evidence: str
    depends: list[str] = field(default_factory=list)  # a write to one of these topics makes it stale
    touches: list[str] = field(default_factory=list)  # the topics that serving it counts as a write to


def call_key(call: Call, segments: list[str]) -> str:
    """What two calls must share to be the same call. Credentials and cache busters do not count."""
    identity = [call.method, segments, call.variant, _essential(call.query), _essential(call.body)]
    return hashlib.sha256(json.dumps(identity, sort_keys=True, default=repr).encode()).hexdigest()[:20]


def _essential(data: Json) -> Json:
    if isinstance(data, dict):
        return {name: _essential(value) for name, value in data.items() if not is_noise(name)}
    return None if data is ABSENT else data


def touch(layer: Layer, topics: list[str]) -> None:
    for topic in topics:
        layer.counters[f"touched {topic}"] = 1


def is_fresh(recording: Recording, layer: Layer) -> bool:
    return not any(layer.counter(f"touched {topic}") for topic in recording.depends)
