"""Addresses as a browser spells them."""

import re
from urllib.parse import unquote, urlsplit

_DEFAULT_PORTS = {"http": 80, "https": 443, "ws": 80, "wss": 443}


def origin_of(url: str) -> str | None:
    """`scheme://host[:port]` without a default port, or None when `url` has no such origin."""
    try:
        # A browser reads a backslash as a slash, so the host ends there too.
        parts = urlsplit(url.replace("\\", "/"))
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        return None
    if parts.scheme not in _DEFAULT_PORTS or not host or re.search(r"[\s<>^|{}%]", host):
        return None
    host = f"[{host}]" if ":" in host else host
    return f"{parts.scheme}://{host}" + ("" if port in (None, _DEFAULT_PORTS[parts.scheme]) else f":{port}")


def without_userinfo(url: str) -> str:
    return re.sub(r"^([A-Za-z][A-Za-z0-9+.-]*://)[^/\\?#]*@", r"\1", url)


def before_query(url: str) -> str:
    return re.split(r"[?#]", url, maxsplit=1)[0]


def path_matches(pattern: str, url: str) -> bool:
    """Whether the path of `url` is `pattern`, in which `{*}` stands for one segment. Queries are ignored."""
    wanted, found = before_query(pattern).split("/"), urlsplit(url).path.split("/")
    return len(wanted) == len(found) and all(
        bool(segment) if expected == "{*}" else unquote(expected) == unquote(segment)
        for expected, segment in zip(wanted, found, strict=True)
    )
