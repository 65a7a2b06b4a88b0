"""A recorded answer's headers as a stand-in may send them: on another day, and from a state that can be reset."""

import re
from email.utils import parsedate_to_datetime
from functools import lru_cache
from typing import Literal

from envbuild.capture.applications import is_asset
from envbuild.capture.transaction import Transaction
from envbuild.learn.structure.routes.grouping import dated
from envbuild.wire import HEADER_NAME, Pairs, first

# These belong to the connection, or the server writes its own.
_FRAMING = re.compile(
    r"connection|keep-alive|host|content-(length|encoding)|transfer-encoding|trailer|upgrade|status|x-envbuild-.*"
)
# These were true of the recorded moment or host alone.
_BYGONE = re.compile(
    r"date|age|via|expires|alt-svc|content-security-policy.*|strict-transport-security|report(-to|ing-endpoints)|nel"
    r"|content-md5|(content-|repr-)?digest"
)
_FRESHNESS = re.compile(r"(max-age|s-maxage|stale-.*)=\"?0*[1-9].*|immutable")
_EXPIRES = re.compile(r";\s*expires=([^;]*)", re.IGNORECASE)


def served_headers(transaction: Transaction) -> tuple[Pairs, list[str]]:
    """The headers to send, and the names of those that are withheld."""
    headers, withheld = [], []
    for name, value in transaction.response_headers:
        if (kind := _kind(name)) == "bygone" or (kind and not value):
            withheld.append(name)
        elif kind and name != "cache-control":
            headers.append((name, _lasting(value, transaction) if name == "set-cookie" else value))
    if caching := _caching(transaction):
        headers.append(("cache-control", caching))
    return tuple(headers), list(dict.fromkeys(withheld))


@lru_cache(maxsize=1024)
def _kind(name: str) -> Literal["lasting", "bygone", ""]:
    """Empty for a header that is not the application's."""
    if _FRAMING.fullmatch(name) or not HEADER_NAME.fullmatch(name):
        return ""
    return "bygone" if _BYGONE.fullmatch(name) else "lasting"


def _caching(transaction: Transaction) -> str:
    """A static file stays fresh for as long as it did. Anything else may change with the next write or reset."""
    headers = transaction.response_headers
    stated = ", ".join(value for name, value in headers if name == "cache-control" and value)
    if is_asset(transaction):
        lifetime = None if "max-age" in stated else _seconds_until(first(headers, "expires"), transaction)
        return stated if lifetime is None else ", ".join(filter(None, [stated, f"max-age={lifetime}"]))
    directives = [each.strip() for each in stated.split(",") if each.strip()]
    kept = [each for each in directives if not _FRESHNESS.fullmatch(each.lower())]
    guessed = transaction.status in (301, 308) or first(headers, "last-modified")  # Browsers then choose a lifetime.
    uncached = re.search(r"no-cache|no-store|max-age=0", " ".join(kept).lower())
    return ", ".join([*kept, "no-cache"]) if (kept != directives or guessed) and not uncached else ", ".join(kept)


def _lasting(cookie: str, transaction: Transaction) -> str:
    """`Max-Age` counts from when the cookie is received (RFC 6265, 5.2.2), so it stands in for a recorded date."""
    if not (found := _EXPIRES.search(cookie)):
        return cookie
    lifetime = None if "max-age=" in cookie.lower() else _seconds_until(found[1], transaction)
    return cookie[: found.start()] + ("" if lifetime is None else f"; Max-Age={lifetime}") + cookie[found.end() :]


def _seconds_until(date: str | None, transaction: Transaction) -> int | None:
    """None if the date cannot be read, or the call has none to count from."""
    try:
        until = parsedate_to_datetime(re.sub(r"(?<=\w)-(?=\w)", " ", date or "")).timestamp()
    except (ValueError, OverflowError):
        return None
    now = dated(transaction) or transaction.started
    if now is None:
        return 0 if until < 10**9 else None  # A date in the last century deletes.
    seconds = max(until - now, 0)
    return round(seconds) if seconds < 600 else round(seconds / 60) * 60  # so that a jitter makes no other cookie
