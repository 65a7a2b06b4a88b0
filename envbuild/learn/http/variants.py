"""Which headers of a request its recorded answer depends on."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from itertools import pairwise

from envbuild.capture.secrets import is_credential_name
from envbuild.capture.transaction import Transaction
from envbuild.environments.engine.http.variants import COOKIE, cookies, facet, preference
from envbuild.environments.engine.recordings import PASSING
from envbuild.environments.model import Operation
from envbuild.graph.places import is_html
from envbuild.learn.behaviours import Behaviour
from envbuild.learn.exchanges import spread
from envbuild.learn.files.transfers import find_transfers
from envbuild.wire import Pairs, first

# An answer may name these in `Vary`, but they tell who asks, or how the bytes travel.
_NO_CHOICE = re.compile(r"\*?|accept-encoding|cookie|origin|host|user-agent|(access-control|x-forwarded|sec)-.*")
_NEGOTIATED = ("accept", "accept-language")
_MOST_COMPARED = 40


class Variants:
    def __init__(self, repeats: Iterable[list[Transaction]]) -> None:
        """Each of `repeats` is one call, made several times with no write in between."""
        self._telling: dict[tuple[str, str], set[str]] = defaultdict(
            set
        )  # by call: the headers that changed its answer
        self._idle: set[str] = set()  # those that changed some call's answer in nothing
        self._detours: dict[str, list[str]] = {}  # by a redirect's citation: the cookies that would have spared it
        for calls in repeats:
            usual = [each for each in calls[:_MOST_COMPARED] if each.status not in (*PASSING, 206, 401, 403)]
            for one, other in pairwise(usual):
                self._compare(one, other)
        self.telling = {name for names in self._telling.values() for name in names}
        self._idle -= self.telling

    def _compare(self, one: Transaction, other: Transaction) -> None:
        names = {*_NEGOTIATED, *_varying(one), *_varying(other)}
        differing = {name for name in names if facet(one.request_headers, name) != facet(other.request_headers, name)}
        alike = _outcome(one) == _outcome(other)
        (self._idle if alike else self._telling[one.method, one.path]).update(differing)
        redirects = [each for each in (one, other) if first(each.response_headers, "location")]
        if redirects and not alike and not differing:
            held, later = cookies(one.request_headers), cookies(other.request_headers)
            changed = sorted({name for name, _ in held.items() ^ later.items()})
            self._detours.setdefault(redirects[0].cite, [COOKIE + name for name in changed])

    def asked(self, transaction: Transaction, *, in_order: bool = False) -> Pairs:
        """`in_order` is for a tape, whose order tells a detour from its end, whatever cookies the client has."""
        call = (transaction.method, transaction.path)
        names = {*_varying(transaction)} - self._idle | self._telling.get(call, set())
        names |= {"range"} if transaction.status in (206, 416) else set()
        names |= {"if-match", "if-none-match"} if transaction.status in (412, 428) else set()
        names.update(() if in_order else self._detours.get(transaction.cite, ()))
        hidden = {name for name, value in transaction.request_headers if not value} if names else set()
        return tuple((name, _recorded_facet(transaction, name)) for name in sorted(names - hidden))


def minor_variants(transactions: list[Transaction]) -> set[str]:
    """The citations of the reads in another language or format than the usual, which would show an entity otherwise."""
    reads = [each for each in transactions if each.method == "GET" and each.status == 200]
    exports = [each for each in reads if _is_an_export(each)]
    with_data = {each.path for each in reads if each.response_body.kind == "json"} if exports else set()
    minor = {each.cite for each in exports if each.path in with_data}
    if minor:  # An uploaded file may be at its entity's address too, and has rules of its own.
        minor = minor if minor.isdisjoint(find_transfers(transactions)) else set()
    if not any(any(_varying(each)) for each in spread(reads, 500)):
        return minor
    repeats: dict[tuple[int, str, Pairs], list[Transaction]] = defaultdict(list)
    writes = 0
    for each in transactions:
        writes += each.method != "GET"
        repeats[writes, each.path, each.query] += [each] * (each.method == "GET" and each.response_body.kind == "json")
    for name in Variants(repeats.values()).telling - {"accept"}:
        varying = [each for held in repeats.values() for each in held if name in _varying(each)]
        usual = [value for value, _ in Counter(facet(each.request_headers, name) for each in varying).most_common(1)]
        minor.update(each.cite for each in varying if facet(each.request_headers, name) not in usual)
    return minor


def _is_an_export(real: Transaction) -> bool:
    body = real.response_body
    return body.kind in ("text", "binary") and not is_html(body) and not body.media_type.endswith("xml")


def limit_to_recorded_variants(operation: Operation, behaviour: Behaviour, variants: Variants) -> None:
    """A read is served from state only to requests that ask for what its recorded calls asked for."""
    own = [each.transaction for each in behaviour.examples]
    names = {
        name
        for each in spread(behaviour.route.successes, _MOST_COMPARED)
        for name, _ in variants.asked(each.transaction)
    }
    offered = first(own[0].response_headers, "content-type") or own[0].response_body.media_type
    for name in sorted(names & {*_NEGOTIATED, *variants.telling}) if behaviour.route.reads else ():
        asked = ((name, _recorded_facet(own[0], name)),)
        if all(preference(asked, offered, each.request_headers) for each in own):
            operation.asked |= dict(asked)


def _recorded_facet(real: Transaction, name: str) -> str:
    """An answer to a call that named no language is the one for the language that it says it is in."""
    unasked = first(real.response_headers, "content-language") if name == "accept-language" else ""
    return facet(real.request_headers, name) or (unasked or "").lower()


def _varying(transaction: Transaction) -> Iterator[str]:
    # Some captures keep no request headers, and then nothing tells what was asked.
    for name, value in transaction.response_headers if transaction.request_headers else ():
        for each in value.lower().replace(" ", "").split(",") if name == "vary" else ():
            if not _NO_CHOICE.fullmatch(each) and not is_credential_name(each):
                yield each


def _outcome(transaction: Transaction) -> Hashable:
    return transaction.status, first(transaction.response_headers, "location"), transaction.response_body.raw
