"""What kind of call a transaction is, judged by itself."""

import re

from envbuild.capture.readers.assets import asset_rank
from envbuild.capture.readers.urls import origin_of
from envbuild.capture.transaction import Transaction
from envbuild.wire import first

_BEACON_TYPES = ("ping", "beacon", "cspviolationreport", "csp_report")
_BEACON_MEDIA_TYPES = ("text/ping", "application/csp-report", "application/reports+json")
_URL_ORIGIN = re.compile(r"https?://[^/?#]*")


def is_asset(transaction: Transaction) -> bool:
    """Whether it fetches a script, style, font, image or other static file. A page is not an asset."""
    media_type = transaction.response_body.media_type
    return asset_rank(transaction.method, transaction.path, media_type, transaction.resource_type) is not None


def is_preflight(transaction: Transaction) -> bool:
    if transaction.method != "OPTIONS":
        return False
    asks = first(transaction.request_headers, "access-control-request-method") is not None
    return asks or transaction.resource_type == "preflight"


def is_beacon(transaction: Transaction) -> bool:
    """Whether it is a report whose answer the page never reads."""
    return transaction.resource_type in _BEACON_TYPES or transaction.request_body.media_type in _BEACON_MEDIA_TYPES


def is_page(transaction: Transaction) -> bool:
    """Whether a tab showed it. Where the capture does not say, a frame passes for a page."""
    if transaction.response_body.media_type not in ("text/html", "application/xhtml+xml"):
        return False
    kind = first(transaction.request_headers, "sec-fetch-dest") or transaction.resource_type or "document"
    return kind == "document" and 200 <= transaction.status < 300


def carries_data(transaction: Transaction) -> bool:
    """Whether it reads or changes something, as opposed to a file, a page or an acknowledged report."""
    body = transaction.response_body
    if body.kind == "json":
        return body.data not in ({}, [], None) and not is_asset(transaction)
    if transaction.method in ("PUT", "PATCH", "DELETE") or transaction.status == 201:
        return True
    if transaction.method == "POST" and (300 <= transaction.status < 400 or is_page(transaction)):
        return True
    return body.kind != "none" and body.media_type.endswith(("json", "/xml"))


def caller_of(transaction: Transaction) -> str:
    """The origin of the page that made the call, or "" if the capture does not say."""
    for name in ("origin", "referer"):
        if found := _URL_ORIGIN.match(first(transaction.request_headers, name) or ""):
            return origin_of(found.group())
    return ""
