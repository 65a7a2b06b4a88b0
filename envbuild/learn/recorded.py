"""Choose the recordings that are true of the starting state, and say which writes would make each stale."""

import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from urllib.parse import urljoin, urlsplit

from envbuild.capture.applications import is_asset
from envbuild.capture.transaction import Transaction
from envbuild.codecs.bodies import parse_pairs
from envbuild.environments.engine.calls import Call, decode_call
from envbuild.environments.engine.http import rpc
from envbuild.environments.engine.http.navigation import SHELL
from envbuild.environments.engine.recordings import ANY_WRITE, PASSING, UNEXPLAINED, Recording, call_key, input_digests
from envbuild.environments.engine.replies import WITHHELD_HEADERS
from envbuild.environments.engine.router import Router
from envbuild.graph.places import is_html
from envbuild.learn.exchanges import Exchange, spread
from envbuild.learn.http.served import served_headers
from envbuild.learn.http.shells import find_shells, shell_places
from envbuild.learn.http.variants import Variants
from envbuild.learn.priors.names import is_name_like
from envbuild.learn.priors.operations import SUMMARY
from envbuild.learn.structure.history import History, LearnedType
from envbuild.learn.structure.unexplained import find_culprits
from envbuild.wire import Pairs, first

_WORD = re.compile(r"[\w-]{3,}")
_MEMBER_NAME = re.compile(r'"[\w-]*"\s*:')
_ROW_OR_COUNT = re.compile(rb"\[\s*[^\]\s]|[1-9]")
_MOST_TURNS = 20


class Recorder:
    """Makes recordings of a history's calls, and of `others` that were not learned from: assets, `minor` variants."""

    def __init__(self, history: History, transactions: list[Transaction], others: set[str], minor: set[str]) -> None:
        self._history, self._marks = history, _marks(history)
        self._openings = {mark.partition(" ")[0] for mark in self._marks if " " in mark}
        self._neighbours: dict[LearnedType, set[str]] = defaultdict(set)  # by links, either way
        for type_ in history.types.values():
            for _, target in type_.links():
                self._neighbours[type_].add(target.name)
                self._neighbours[target].add(type_.name)
        self.culprits = find_culprits(history)
        writes = {each.cite for each in history.exchanges if _has_rules_to_write(each)} if minor else set()
        counts = itertools.accumulate(each.cite in writes for each in transactions)
        # For each minor variant: whether a write came before it, and whether one came after.
        self._minor = {
            each.cite: {"first": count > 0, "last": count < len(writes)}
            for each, count in zip(transactions if minor else (), counts, strict=False)
            if each.cite in minor
        }
        canonical = Router[str](history.aliases).canonical
        self._writes: dict[str, list[int]] = defaultdict(list)
        self._reads: dict[str, list[Exchange]] = defaultdict(list)  # all that has no rule to change the state, by key
        self._keys: dict[Exchange, str] = {}
        for exchange in history.exchanges:
            for topic in written_topics(exchange):
                self._writes[topic].append(exchange.t)
            if not _has_rules_to_write(exchange) and is_kept(exchange.transaction):
                key = self._keys[exchange] = call_key(exchange.call, canonical(exchange.call.segments))
                self._reads[key].append(exchange)
        last = {
            each.subject: each.action for each in history.exchanges if each.action in ("create", "delete") and each.ok
        }
        self._grown = {entity.type.name for entity, action in last.items() if entity and action == "create"}
        self._others: dict[str, list[Transaction]] = defaultdict(list)
        for each in (each for each in transactions if others and each.cite in others and is_kept(each)):
            call = call_of(each)
            self._others[call_key(call, canonical(call.segments))].append(each)
        self.variants = Variants(self._repeats())
        shells = find_shells(history, transactions, lambda text: bool(self._types_shown(text)))
        self.shell_places = shell_places(shells, transactions)
        self._shells = [each.loads[0] for each in shells if each.loads[0].cite in self.shell_places.values()]
        self._shell_loads = {load.cite for each in shells for load in each.loads}

    def _repeats(self) -> Iterator[list[Transaction]]:
        for exchanges in (each for each in self._reads.values() if len(each) > 1):
            for _, alike in itertools.groupby(exchanges, lambda each: self._history.epoch(each.t)):
                yield [each.transaction for each in alike]
        for key, others in self._others.items():
            yield [
                *(each.transaction for each in self._reads.get(key, [])[:1] if not is_asset(others[0])),
                *others,
            ]

    def choose(self, start: str, answered: Callable[[Exchange], bool]) -> list[Recording]:
        """`answered` says whether the rules already give the whole answer to a call, which then needs no recording."""
        recordings = []
        for key, exchanges in self._reads.items():
            # A refusal for want of credentials says nothing of the state, and a sign-in is answered as one that worked.
            lasting = [each for each in exchanges if self._is_lasting(each.transaction)]
            admitted = (each for each in lasting if each.transaction.status not in (401, 403))
            variants: dict[Pairs, list[Exchange]] = defaultdict(list)
            for each in [each for each in admitted if each.ok or not each.route.signs_in] or lasting:
                variants[self.variants.asked(each.transaction)].append(each)
            for asked, alike in variants.items():
                recordings += [replace(each, key=key, asked=asked) for each in self._turns(alike, start, answered)]
        known = {(each.key, each.asked) for each in recordings}
        for key, others in self._others.items():
            for real in map(_whole, filter(self._is_lasting, others)):
                asked, minor = self.variants.asked(real), self._minor.get(real.cite)
                if (key, asked) not in known and not (minor and minor[start]):
                    known.add((key, asked))
                    recordings.append(replace(_sought(real), key=key, asked=asked, depends=[ANY_WRITE] * bool(minor)))
        for real in self._shells:
            recordings.append(replace(_sought(real), key=SHELL + real.cite, asked=self.variants.asked(real)))
        return sorted(recordings, key=lambda each: (each.call, each.key))

    def _is_lasting(self, real: Transaction) -> bool:
        """A redirect to the same address under another of the application's origins would go round for ever here."""
        if real.status in PASSING or not (real.method == "GET" and 300 < real.status < 400):
            return real.status not in PASSING
        try:
            to = urlsplit(urljoin(real.origin + real.path, first(real.response_headers, "location") or "-"))
        except ValueError:
            return True
        origin, same = f"{to.scheme}://{to.netloc}", (to.path or "/", parse_pairs(to.query)) == (real.path, real.query)
        return not (same and origin != real.origin and origin in self._history.origins)

    def _turns(self, exchanges: list[Exchange], start: str, answered: Callable[[Exchange], bool]) -> list[Recording]:
        history, chosen = self._history, exchanges[0] if start == "first" else exchanges[-1]
        if chosen.action == "sign-in":  # A form answers a wrong password with its page again, and then is sent anew.
            chosen = next(
                filter(_redirects, exchanges),
                chosen if chosen.transaction.response_body.kind == "json" else exchanges[-1],
            )
        writing = chosen.ok and not chosen.route.reads
        depends = self.depends(chosen, exchanges)
        times = (self._writes[topic] for topic in depends if self._writes.get(topic))
        stale = any(each[0] < chosen.t if start == "first" else each[-1] > chosen.t for each in times)
        # The reads of a type that is served would miss what a recorded write did to it.
        served_type = chosen.route.type or any(noun in history.types for noun in chosen.route.nouns[:1])
        served_type = served_type or any(each.t in self.culprits for each in exchanges)
        if stale or answered(chosen) or (writing and chosen.action != "sign-in" and served_type):
            return []
        epoch = history.epoch(chosen.t)
        alike = [each for each in exchanges if start == "first" and each.route.reads and history.epoch(each.t) == epoch]
        turns = {each.transaction.response_body.raw: each for each in alike if type(each.data) is dict}
        served = [*turns.values()][:_MOST_TURNS] if len(turns) > 1 else [chosen]
        if _redirects(chosen):  # A detour that no cookie explains is made once.
            served = [chosen, *itertools.islice((each for each in alike if not _redirects(each)), 1)]
        touches = written_topics(chosen)
        return [replace(_sought(each.transaction, each.call), depends=depends, touches=touches) for each in served]

    def depends(self, exchange: Exchange, repeats: list[Exchange] | None = None) -> list[str]:
        """The topics whose writes may change the answer. `repeats` are the times that the call was made."""
        history, route, body = self._history, exchange.route, exchange.transaction.response_body
        repeats = repeats or self._reads.get(self._keys.get(exchange, "")) or [exchange]
        unrelated = route.type is None and not exchange.ok and not route.successes and not route.bindings
        if exchange.action == "sign-in" or unrelated or exchange.cite in self._shell_loads:
            return []
        is_opaque = body.kind in ("text", "binary") and not (is_html(body) or is_asset(exchange.transaction))
        if exchange.ok and is_opaque and _shows_more(exchange):
            return [ANY_WRITE, UNEXPLAINED]  # Nothing tells what an export or a report is made from.
        if exchange.ok and not route.reads:
            # An answer with a figure in it, such as a new balance, may be another the next time.
            answers = [_without_rpc_id(each) for each in repeats[:_MOST_TURNS]]
            moves = re.search(r"\d", answers[0]) and (len(answers) == 1 or len(set(answers)) > 1)
            return written_topics(exchange)[-1:] if moves and body.kind == "json" else []
        top = route.top.type if route.top else None
        types = [*filter(None, [route.type, top, *(each.type for each in route.bindings[-1:])])]
        topics = {name for type_ in types for name in (type_.name, *self._neighbours[type_])}
        if body.kind == "json" or exchange.call.encoding == "xml" or not exchange.ok:
            topics |= set(route.nouns[:2])
        text = body.raw[:300_000].decode(errors="replace") + " " + repr(exchange.sent)
        topics |= self._types_shown(text) if body.kind in ("json", "text") else set()
        if body.kind == "json" and not types:
            topics -= self._namesakes(exchange, repeats, topics)
        if history.epoch(repeats[0].t) != history.epoch(repeats[-1].t):
            moves = any(
                each.transaction.response_body.raw != repeats[0].transaction.response_body.raw for each in repeats
            )
        else:
            members = body.data if type(body.data) is dict else ()
            summary = SUMMARY.search(route.template.rpartition("/")[2]) or any(map(SUMMARY.fullmatch, members))
            moves = bool(summary and (re.search(rb"[1-9]", body.raw) or not topics))
        return sorted(topics | {ANY_WRITE} if moves and body.kind == "json" and not types else topics)

    def _types_shown(self, text: str) -> set[str]:
        found = _WORD.findall(text)
        pairs = (f"{word} {following}" for word, following in itertools.pairwise(found) if word in self._openings)
        return {name for mark in {*found, *pairs} & self._marks.keys() for name in self._marks[mark]}

    def _namesakes(self, exchange: Exchange, repeats: list[Exchange], topics: set[str]) -> set[str]:
        """The types that only share a word with a call: its answer outlasted all their writes, and shows no new one.

        A call that may select some of a type, by an input or by another word of its route, proves nothing that way.
        """
        answer, nouns = exchange.transaction.response_body, set(exchange.route.nouns)
        spanned = {
            topic
            for topic in topics & self._grown
            if repeats[0].t < self._writes[topic][0] and self._writes[topic][-1] < repeats[-1].t
        }
        if not spanned or exchange.path or any(exchange.sent.values()):
            return set()
        if any(each.transaction.response_body.raw != answer.raw for each in repeats):
            return set()
        shown = self._types_shown(_MEMBER_NAME.sub("", answer.raw.decode(errors="replace")))
        is_empty = not _ROW_OR_COUNT.search(answer.raw)  # A full first page also outlasts a create.
        return {topic for topic in spanned - shown if topic not in nouns or (nouns == {topic} and is_empty)}


def _without_rpc_id(exchange: Exchange) -> str:
    data = exchange.transaction.response_body.data
    return repr(data.get("result") if type(data) is dict and rpc.ids_of(exchange.call) else data)


def _shows_more(exchange: Exchange) -> bool:
    """Whether an answer is more than a word such as `OK`, or a version."""
    said = exchange.transaction.response_body.raw.strip()
    if not exchange.route.reads:
        return len(said) > 20
    return bool(exchange.route.bindings) or not re.fullmatch(rb"[A-Za-z .!]{0,20}|v?\d+\.\d+\.[\w.+-]+", said)


def _has_rules_to_write(exchange: Exchange) -> bool:
    return exchange.ok and exchange.action in ("create", "update", "delete")


def written_topics(exchange: Exchange) -> list[str]:
    if _has_rules_to_write(exchange):
        type_ = exchange.subject.type if exchange.subject else exchange.route.type
        return list(dict.fromkeys([ANY_WRITE, *([type_.name] if type_ else []), *exchange.route.nouns[:1]]))
    unexplained = exchange.ok and exchange.action == "other" and not exchange.route.reads
    return [UNEXPLAINED, *exchange.route.nouns[:1]] if unexplained else []


def is_kept(real: Transaction) -> bool:
    """Whether the capture holds all of the answer that a client reads."""
    return real.response_body.kind != "unknown" or 300 <= real.status < 400 or real.method == "HEAD"


def call_of(real: Transaction) -> Call:
    return decode_call(real.method, real.path, real.query, real.request_headers, real.request_body)


def _redirects(exchange: Exchange) -> bool:
    return 300 < exchange.transaction.status < 400


def _whole(real: Transaction) -> Transaction:
    """A browser asks for a sound or a film as the range from its first byte on."""
    size = len(real.response_body.raw)
    if real.status != 206 or first(real.response_headers, "content-range") != f"bytes 0-{size - 1}/{size}":
        return real
    headers = tuple(pair for pair in real.response_headers if pair[0] not in ("content-range", "accept-ranges"))
    return replace(real, status=200, response_headers=(*headers, ("accept-ranges", "bytes")))


def _marks(history: History) -> dict[str, set[str]]:
    """Words that give away that an answer shows a type: those of its entities' names and opaque keys."""
    marks: dict[str, set[str]] = defaultdict(set)
    for type_ in history.types.values():
        names = [name for name in type_.fields if is_name_like(name.partition(".")[0]) or name in type_.ids]
        for entity in spread(type_.entities, 2000):
            for value in (value for name in names for value in entity.values(name)[:1] + entity.values(name)[-1:]):
                found = _WORD.findall(value) if type(value) is str and not value.isdecimal() else []
                if len(found) > 1 or (found and (len(found[0]) > 6 or "-" in found[0])):
                    marks[" ".join(found[:2])].add(type_.name)
    return marks


def recording_of(real: Transaction, call: Call) -> Recording:
    body, (headers, withheld) = real.response_body, served_headers(real)
    if body.media_type and not first(headers, "content-type"):
        headers += (("content-type", body.media_type),)
    if real.method == "HEAD" and not first(real.response_headers, "content-encoding"):
        headers += tuple(pair for pair in real.response_headers if pair[0] == "content-length")
    headers += ((WITHHELD_HEADERS, ", ".join(withheld)),) if withheld else ()
    return Recording("", "", real.status, headers, lambda: body.raw, real.cite, ids=rpc.ids_of(call))


def _sought(real: Transaction, call: Call | None = None) -> Recording:
    """A recording with what tells a call that nearly matches it."""
    call = call or call_of(real)
    return replace(recording_of(real, call), call=f"{real.method} {real.path}", inputs=input_digests(call))
