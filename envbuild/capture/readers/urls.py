"""Split a recorded URL into the parts of a transaction."""

import re
import string
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from envbuild.capture.readers.exchange import NOT_HTTP, WEBSOCKET, MalformedError, SkippedError
from envbuild.codecs.bodies import parse_pairs
from envbuild.wire import Pairs

_URL = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*):(?://([^/?#]*))?([^?#]*)(?:\?([^#]*))?")
_HOST = re.compile(r"[a-z0-9_.-]+|[0-9a-f:.]+")
_NEEDS_QUOTING = re.compile(r"[^!-~]")
_PLACEHOLDER_BASE = re.compile(r"<{1,2}[\w-]+>{1,2}")
_PLACEHOLDER_HOST = re.compile(r"https?://(?:[^/?#@]*@)?(?=[^/?#:@]*<)([\w.<>-]++)(?![^/?#]*@)")
_DEFAULT_PORTS = {"http": 80, "https": 443}


class Address(NamedTuple):
    origin: str
    path: str
    query: Pairs
    userinfo: str


def split_url(url: str) -> Address:
    """Raises `SkippedError` for what is not the address of an HTTP request."""
    parts = _URL.match(_with_a_host(url.strip()) if "<" in url else url.strip())
    if not parts or "\ufffd" in url:
        raise MalformedError("url")
    scheme, authority, path, query = parts.groups("")
    scheme = scheme.lower()
    if scheme not in _DEFAULT_PORTS:
        raise SkippedError(WEBSOCKET if scheme in ("ws", "wss") else NOT_HTTP)
    userinfo, _, host = authority.rpartition("@")
    origin = origin_of(f"{scheme}://{host}")
    if not origin:
        raise MalformedError("url")
    if _NEEDS_QUOTING.search(path):
        path = quote(path, safe=string.punctuation)
    return Address(origin, path or "/", parse_pairs(query) if query else (), unquote(userinfo))


def _with_a_host(url: str) -> str:
    """A recorder's filter may leave `<NAME>` for a host or a base URL. It becomes a host that cannot exist."""
    if base := _PLACEHOLDER_BASE.match(url):
        url = f"https://{base[0]}/{url[base.end() :].removeprefix('/')}"
    if not (found := _PLACEHOLDER_HOST.match(url)):
        return url
    host = re.sub("[<>]", "", found[1]).replace("_", "-")
    return f"{url[: found.start(1)]}{host}.invalid{url[found.end() :]}"


@lru_cache(maxsize=4096)
def origin_of(url: str) -> str:
    """`scheme://host[:port]` as a browser spells it, or "" if `url` has no HTTP origin."""
    try:
        parts = urlsplit(url)
        host, port = parts.hostname or "", parts.port
        if not host.isascii():
            host = host.encode("idna").decode()
    except ValueError:
        return ""
    if parts.scheme not in _DEFAULT_PORTS or not _HOST.fullmatch(host):
        return ""
    origin = f"{parts.scheme}://[{host}]" if ":" in host else f"{parts.scheme}://{host}"
    return origin if port in (None, _DEFAULT_PORTS[parts.scheme]) else f"{origin}:{port}"
