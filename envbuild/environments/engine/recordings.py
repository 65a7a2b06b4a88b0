"""Recorded answers, for calls that no rule answers. One is served only while no write has made it stale."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from envbuild.environments.engine import replies
from envbuild.environments.engine.calls import Call, is_noise
from envbuild.environments.engine.http import oauth, rpc
from envbuild.environments.engine.http.variants import preference, unmet
from envbuild.environments.engine.inputs import sent_inputs
from envbuild.environments.engine.messages import Answer
from envbuild.environments.engine.store import Layer
from envbuild.jsontypes import Json
from envbuild.rules.values import ABSENT
from envbuild.wire import Pairs, first
from envbuild.wording import some

ANY_WRITE, UNEXPLAINED = "*", "?"  # the topics of every write that has rules, and of every write that has none
TOUCHED = "touched "  # begins the counter that marks a topic as written to, with one of these:
WRITTEN_HERE, WRITTEN_BY_TAPE = 1, 2
PASSING = frozenset({408, 429, 502, 503, 504})  # statuses that tell of the moment, not of the call
_MOST_INPUTS = 40
_MOST_COMPARED = 200


@dataclass(slots=True)
class Recording:
    key: str  # see `call_key`
    call: str  # the method and path, for people
    status: int
    headers: Pairs
    body: Callable[[], bytes]
    evidence: str
    depends: list[str] = field(default_factory=list)  # a write to one of these topics makes it stale
    touches: list[str] = field(default_factory=list)  # the topics that serving it counts as a write to
    asked: Pairs = ()  # the request headers that it is the answer to; see `http.variants`
    inputs: dict[str, str] = field(default_factory=dict)  # see `input_digests`
    ids: list[Json] = field(default_factory=list)  # those of its JSON-RPC requests

    @property
    def content_type(self) -> str:
        return first(self.headers, "content-type") or ""

    def suits(self, headers: Pairs) -> float:
        return preference(self.asked, self.content_type, headers) if self.asked else 1

    def answer(self, call: Call) -> Answer:
        headers = [(name, replies.header_text(value)) for name, value in self.headers if name != "content-length"]
        body = rpc.with_ids(self.body(), self.ids, rpc.ids_of(call)) if self.ids else self.body()
        stated = first(self.headers, "content-length") or ""
        withheld = ("/*",) if first(self.headers, replies.WITHHELD) else ()
        answer = Answer(self.status, ((replies.SOURCE, "recording"), *headers), body, "recording", withheld)
        answer.length = int(stated) if call.method == "HEAD" and stated.isdecimal() else None
        return answer


class Recordings:
    def __init__(self, recordings: Iterable[Recording], canonical: Callable[[list[str]], list[str]]) -> None:
        self._canonical = canonical
        self._by_key: dict[str, list[Recording]] = {}
        self._by_line: dict[str, list[Recording]] = defaultdict(list)
        for recording in recordings:
            self._by_key.setdefault(recording.key, []).append(recording)
            self._by_line[recording.call].append(recording)

    def answer(self, call: Call, headers: Pairs, layer: Layer) -> Answer | None:
        variants = self._of(call)
        best = max(variants, key=lambda each: each.suits(headers), default=None)
        if best is None or not best.suits(headers):
            return None
        # Answers that differed with no write between them are a poll: they are given in turn, and the last stays.
        turns = [each for each in variants if each.asked == best.asked]
        counter = f"turn {best.key}{f' {best.evidence}' if best.asked else ''}"
        turn = min(layer.counter(counter), len(turns) - 1)
        if not is_fresh(turns[turn], layer):
            return None
        if turn + 1 < len(turns):
            layer.counters[counter] = turn + 1
        touch(layer, turns[turn].touches)
        return turns[turn].answer(call)

    def why_not(self, call: Call, headers: Pairs) -> str:
        """What keeps the nearest recording from answering, if there is one. It names inputs, never their values."""
        if variants := self._of(call):
            differing = min((unmet(each.asked, each.content_type, headers) for each in variants), key=len)
            return (
                f"its recording is for another {some(differing)}"
                if differing
                else "a write has made its recording stale"
            )
        sent, alike = input_digests(call), self._by_line.get(f"{call.method} {call.path}", [])[:_MOST_COMPARED]
        gaps = (sorted({name for name, _ in sent.items() ^ each.inputs.items()}) for each in alike)
        nearest = min(filter(None, gaps), key=len, default=[])
        return f"the nearest recording differs in {some(nearest)}" if nearest else ""

    def _of(self, call: Call) -> list[Recording]:
        segments = self._canonical(call.segments)
        if found := self._by_key.get(call_key(call, segments)):
            return found
        # Earlier releases kept what a client makes up in the key.
        return self._by_key.get(digest(_described(call, segments)), []) if _essence(call) is not call else []


def call_key(call: Call, segments: list[str]) -> str:
    return digest(identity(call, segments))


def identity(call: Call, segments: list[str]) -> list[Json]:
    """What two calls must share to be the same call. Credentials, cache busters and made-up ids do not count."""
    return _described(_essence(call), segments)


def digest(data: Json) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True, default=repr).encode()).hexdigest()[:20]


def input_digests(call: Call) -> dict[str, str]:
    """Enough of each input to tell that another call's differs, and too little to tell what it was."""
    sent = sent_inputs(_essence(call), set()).items()
    named = [(name, value) for name, value in sent if not is_noise(name.rpartition(".")[2])]
    return {name: digest(value)[:3] for name, value in named[:_MOST_INPUTS]}


def _essence(call: Call) -> Call:
    return oauth.without_state(rpc.without_ids(call))


def _described(call: Call, segments: list[str]) -> list[Json]:
    return [call.method, segments, call.variant, _essential(call.query), _essential(call.body)]


def _essential(data: Json) -> Json:
    if isinstance(data, dict):
        return {name: _essential(value) for name, value in data.items() if not is_noise(name)}
    return None if data is ABSENT else data


def touch(layer: Layer, topics: list[str], mark: int = WRITTEN_HERE) -> None:
    for topic in topics:
        layer.counters[TOUCHED + topic] = mark


def is_fresh(recording: Recording, layer: Layer) -> bool:
    return not any(layer.counter(TOUCHED + topic) for topic in recording.depends)
