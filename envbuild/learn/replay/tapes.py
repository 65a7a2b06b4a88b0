"""Put every recorded call on its capture's tape."""

from collections import defaultdict, deque
from collections.abc import Iterator
from functools import lru_cache, partial
from urllib.parse import urlencode

from envbuild.capture.applications import Application, is_asset
from envbuild.capture.secrets import is_stand_in
from envbuild.capture.transaction import Transaction
from envbuild.environments.engine import answering, replies
from envbuild.environments.engine.access import presented
from envbuild.environments.engine.http.retries import RETRY
from envbuild.environments.engine.http.variants import facet
from envbuild.environments.engine.recordings import ANY_WRITE, TOUCHED, UNEXPLAINED, WRITTEN_BY_TAPE
from envbuild.environments.engine.replay.tapes import Facts, Tape, TapedCall, Tapes, fingerprint, region_mark
from envbuild.environments.engine.routing import ACCEPT
from envbuild.environments.engine.state import State, name_entities
from envbuild.environments.model import Model
from envbuild.learn.exchanges import Exchange
from envbuild.learn.http.retries import find_retries
from envbuild.learn.pages.lifting import PART
from envbuild.learn.recorded import Recorder, call_of, is_kept, recording_of, written_topics
from envbuild.learn.replay.facts import OPENING, find_facts, types_named
from envbuild.learn.snapshots import Snapshots
from envbuild.learn.structure.history import START, History
from envbuild.wire import Pairs

# Past this many reads, one that the tape has left behind is taken to depend on every write.
_MOST_EXAMINED = 5000
_DECODING = ("content-type", "content-disposition", "x-http-method-override", "x-http-method", "x-method-override")


def make_tapes(
    application: Application,
    history: History,
    snapshots: Snapshots,
    recorder: Recorder,
    model: Model,
    start: State,
) -> Tapes:
    first = start if model.start == "first" else snapshots.starting_state(START)
    facts, maker = find_facts(history, snapshots, first, recorder.culprits), _Maker(history, recorder, model)
    for part in (each for each in history.exchanges if each.transaction.resource_type == PART and each.t in facts):
        facts[part.t + 1] = facts.pop(part.t).followed_by(facts.get(part.t + 1, Facts()))  # Its whole comes next.
    calls, retries = [], find_retries(application.transactions)[1]
    carried: dict[str, list[str]] = defaultdict(list)  # what the calls in each batch write
    for part in (each for each in history.exchanges if each.transaction.resource_type == PART):
        carried[part.cite] += written_topics(part)
    for real, exchange in _in_one_order(application, history):
        calls.append(maker.taped(real, exchange))
        calls[-1].answer.touches = list(dict.fromkeys([*calls[-1].answer.touches, *carried.get(real.cite, ())]))
        calls[-1].answer.asked += RETRY if real.cite in retries else ()
        calls[-1].facts = facts.get(exchange.t, calls[-1].facts) if exchange else calls[-1].facts
    opening = facts.get(OPENING, Facts())
    if first is not start:
        whole = {ref: record for held in first.layer.records.values() for ref, record in held.items()}
        # The recordings are true of the end of the captures, so they are stale wherever a write is still to come.
        written = {TOUCHED + topic: WRITTEN_BY_TAPE for call in calls for topic in call.answer.touches}
        opening = Facts(whole, first.layer.counters | written).followed_by(opening)
    names = name_entities(start.layer, model)
    for name, regions in sorted(start.complete.items()):
        unheld = (each for each in regions if not all(names.term(name, term, reading=False) for term in each))
        opening.counters |= dict.fromkeys(sorted(region_mark(name, each) for each in unheld), 1)
    own: dict[str, list[Transaction]] = defaultdict(list)
    for each in application.transactions:
        own[each.capture].append(each)
    return Tapes([Tape(name, [name], fingerprint(own[name])) for name in sorted(own)], calls, opening)


def _in_one_order(application: Application, history: History) -> Iterator[tuple[Transaction, Exchange | None]]:
    """The history's order. A call that was not learned from stays behind the one before it in its capture."""
    exchanges = [each for each in history.exchanges if each.transaction.resource_type != PART]
    learned = {each.cite: each for each in exchanges}
    recorded = {each.cite: each for each in application.transactions}  # Passes change an exchange's own.
    ahead: dict[str, list[Transaction]] = defaultdict(list)
    behind: dict[Exchange, list[Transaction]] = defaultdict(list)
    latest: dict[str, Exchange] = {}
    captures = {each.capture for each in application.transactions}
    unheeded = [each for each in application.unheeded if each.capture in captures]
    for real in _merged(application.transactions, unheeded) if unheeded else application.transactions:
        if exchange := learned.get(real.cite):
            latest[real.capture] = exchange
        else:
            (behind[latest[real.capture]] if real.capture in latest else ahead[real.capture]).append(real)
    for exchange in exchanges:
        yield from ((each, None) for each in ahead.pop(exchange.transaction.capture, ()))
        yield recorded[exchange.cite], exchange
        yield from ((each, None) for each in behind.get(exchange, ()))
    yield from ((each, None) for held in ahead.values() for each in held)


def _merged(transactions: list[Transaction], others: list[Transaction]) -> Iterator[Transaction]:
    """Each of the others comes before the first call of its capture that began after it."""
    waiting: dict[str, deque[Transaction]] = defaultdict(deque)
    for each in others:
        waiting[each.capture].append(each)
    for real in transactions:
        held = waiting[real.capture]
        while held and (held[0].started or 0, held[0].entry) < (real.started or 0, real.entry):
            yield held.popleft()
        yield real
    yield from (each for held in waiting.values() for each in held)


class _Maker:
    def __init__(self, history: History, recorder: Recorder, model: Model) -> None:
        self._history, self._recorder, self._examined = history, recorder, 0
        self._topics: dict[tuple[str, str], list[str]] = defaultdict(list)
        self._read: set[str] = {*_DECODING}  # the request headers that the engine reads
        for operation in (each for each in model.operations if each.effects):
            self._topics[operation.route, operation.variant] += answering.written_topics(operation)
            rules = (rule.rule for effect in operation.effects for rule in effect.set.values())
            self._read.update(path.name for rule in rules for path in rule.paths() if path.root == "header")
        choosers = {name for names in model.routing.chosen_by.values() for name in names if name.startswith("header.")}
        self._read.update(name.removeprefix("header.") for name in choosers)
        self._choosing = sorted(name.removeprefix("header.") for name in choosers - {ACCEPT})

    def taped(self, real: Transaction, exchange: Exchange | None) -> TapedCall:
        answer = recording_of(real, exchange.call if exchange else call_of(real))
        answer.asked = self._recorder.variants.asked(real, in_order=True)
        answer.asked += tuple((name, value) for name in self._choosing if (value := facet(real.request_headers, name)))
        answer.headers += () if is_kept(real) else ((replies.WITHHELD, "/*"),)
        if exchange and (topics := written_topics(exchange)):
            route = exchange.route
            ruled = self._topics.get((f"{route.method} {route.template}", route.variant), []) * (ANY_WRITE in topics)
            named = [] if ANY_WRITE in topics else types_named(self._history, exchange)
            named += sorted(self._recorder.culprits.get(exchange.t, ()), key=lambda each: each.name)
            answer.touches = list(dict.fromkeys([*topics, *ruled, *(each.name for each in named)]))
        elif not is_asset(real):
            answer.depends = self._depends(exchange)
        target = f"{real.path}?{urlencode(real.query)}" if real.query else real.path
        body = None if real.request_body.kind == "unknown" else partial(bytes, real.request_body.raw)
        return TapedCall(real.method, target, self._headers(real), body, answer, bool(answer.touches))

    def _depends(self, exchange: Exchange | None) -> list[str]:
        self._examined += 1
        topics = self._recorder.depends(exchange) if exchange and self._examined <= _MOST_EXAMINED else [ANY_WRITE]
        # On a tape a page is served in step, so nothing is lost by holding that any write may change it.
        if ANY_WRITE in topics or (exchange and exchange.transaction.response_body.kind != "json"):
            return [ANY_WRITE, UNEXPLAINED]
        return topics

    def _headers(self, real: Transaction) -> Pairs:
        headers = tuple(pair for pair in real.request_headers if pair[0] in self._read and pair[1])
        if real.request_body.media_type and "content-type" not in dict(headers):
            headers += (("content-type", real.request_body.media_type),)
        return headers + tuple(each for pair in real.request_headers for each in _credentials(pair))


@lru_cache(maxsize=4096)
def _credentials(header: tuple[str, str]) -> Pairs:
    """Who called, by stand-ins alone: nothing else of a cookie or an authorization is kept."""
    shown = dict.fromkeys(each if is_stand_in(each) else "" for each in presented((header,), {}))
    return tuple(("authorization", each) for each in shown)
