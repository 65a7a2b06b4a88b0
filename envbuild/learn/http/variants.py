"""Which headers of a request its recorded answer depends on."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from itertools import pairwise

from envbuild.capture.secrets import is_credential_name
from envbuild.capture.transaction import Transaction
from envbuild.environments.engine.http.variants import COOKIE, cookies, facet
from envbuild.environments.engine.recordings import PASSING
from envbuild.wire import Pairs, first

# An answer may name these in `Vary`, but they tell who asks, or how the bytes travel.
_NO_CHOICE = re.compile(r"\*?|accept-encoding|cookie|origin|host|user-agent|(access-control|x-forwarded|sec)-.*")
_NEGOTIATED = ("accept", "accept-language")
_MOST_COMPARED = 40


class Variants:
    def __init__(self, repeats: Iterable[list[Transaction]]) -> None:
        """Each of `repeats` is one call, made several times with no write in between."""
        self._telling: dict[tuple[str, str], set[str]] = defaultdict(set)  # by call: the headers that were seen to
        self._idle: dict[tuple[str, str], set[str]] = defaultdict(set)  # change its answer, and those seen not to
        self._detours: dict[str, list[str]] = {}  # by a redirect's citation: the cookies that would have spared it
        for calls in repeats:
            usual = [each for each in calls[:_MOST_COMPARED] if each.status not in (*PASSING, 206, 401, 403)]
            for one, other in pairwise(usual):
                self._compare(one, other)

    def _compare(self, one: Transaction, other: Transaction) -> None:
        names = {*_NEGOTIATED, *_varying(one), *_varying(other)}
        differing = {name for name in names if facet(one.request_headers, name) != facet(other.request_headers, name)}
        alike = _outcome(one) == _outcome(other)
        (self._idle if alike else self._telling)[one.method, one.path] |= differing
        redirects = [each for each in (one, other) if first(each.response_headers, "location")]
        if redirects and not alike and not differing:
            held, later = cookies(one.request_headers), cookies(other.request_headers)
            changed = sorted({name for name, _ in held.items() ^ later.items()})
            self._detours.setdefault(redirects[0].cite, [COOKIE + name for name in changed])

    def asked(self, transaction: Transaction, *, in_order: bool = False) -> Pairs:
        """`in_order` is for a tape, whose order tells a detour from its end, whatever cookies the client has."""
        call = (transaction.method, transaction.path)
        names = {*_varying(transaction)} - self._idle.get(call, set()) | self._telling.get(call, set())
        names |= {"range"} if transaction.status in (206, 416) else set()
        names |= {"if-match", "if-none-match"} if transaction.status in (412, 428) else set()
        names.update(() if in_order else self._detours.get(transaction.cite, ()))
        hidden = {name for name, value in transaction.request_headers if not value}
        return tuple((name, facet(transaction.request_headers, name)) for name in sorted(names - hidden))


def _varying(transaction: Transaction) -> Iterator[str]:
    # Some captures keep no request headers, and then nothing tells what was asked.
    for name, value in transaction.response_headers if transaction.request_headers else ():
        for each in value.lower().replace(" ", "").split(",") if name == "vary" else ():
            if not _NO_CHOICE.fullmatch(each) and not is_credential_name(each):
                yield each


def _outcome(transaction: Transaction) -> Hashable:
    return transaction.status, first(transaction.response_headers, "location"), transaction.response_body.raw
