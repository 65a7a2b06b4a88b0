"""Which of a call's recorded answers a request's headers ask for (RFC 9110, 12).

An answer names the facets of the request that it depends on: each a header, or `cookie NAME`.
"""

import re

from envbuild.codecs.bodies import media_type_of
from envbuild.wire import Pairs

COOKIE = "cookie "
_EXACT = 2
_QUALITY = re.compile(r"q=([01](?:\.\d*)?)")


def facet(headers: Pairs, name: str) -> str:
    if name.startswith(COOKIE):
        return cookies(headers).get(name.removeprefix(COOKIE), "")
    value = ", ".join(value for each, value in headers if each == name)
    if name == "accept-language":  # Clients spell one wish in many ways.
        return max(value.lower().replace(" ", "").split(","), key=_weight).partition(";")[0].strip("*")
    return value


def cookies(headers: Pairs) -> dict[str, str]:
    sent = (cookie.strip().partition("=") for name, value in headers if name == "cookie" for cookie in value.split(";"))
    return {name: value for name, _, value in sent}


def preference(asked: Pairs, content_type: str, headers: Pairs) -> float:
    """0 if the answer to `asked` is not the one for these headers; otherwise more, the more exactly it is."""
    fits = [_fit(content_type, name, recorded, facet(headers, name)) for name, recorded in asked]
    return 1 + sum(fits) if all(fits) else 0


def exact_fit(asked: Pairs) -> float:
    """The preference of a request that has just those headers."""
    return 1 + _EXACT * len(asked)


def unmet(asked: Pairs, content_type: str, headers: Pairs) -> list[str]:
    names = (name for name, recorded in asked if not _fit(content_type, name, recorded, facet(headers, name)))
    return [name if name.startswith(COOKIE) else f"header {name}" for name in names]


def _fit(content_type: str, name: str, recorded: str, sent: str) -> float:
    if recorded == sent:
        return _EXACT
    if name == "accept":
        # A format that had to be asked for by name is not what the application gives unasked.
        is_usual = "json" in content_type or "html" in content_type or "*/*" in (recorded or "*/*")
        wanted = quality(sent if is_usual else sent.replace("*/*", "") or "none", content_type)
        # The application may have what the client likes better. A browser says so of a page wherever it goes.
        return wanted if "text/html" in sent or wanted >= max(map(_weight, sent.split(","))) else 0
    if name == "accept-language":  # Whoever names no language takes any.
        return 1 if recorded.partition("-")[0] == sent.partition("-")[0] else 0 if sent and recorded else 0.5
    return 0


def _weight(item: str) -> float:
    return float(found[1]) if (found := _QUALITY.search(item)) else 1


def quality(accept: str, content_type: str) -> float:
    """How much an Accept header wants a media type. A range with a parameter, such as a version, wants another."""
    offered = media_type_of(content_type)
    wanted: dict[str, float] = {}
    for item in (accept or "*/*").lower().replace(" ", "").split(","):
        media_range, *parameters = item.split(";")
        if all(each.startswith(("q=", "charset=")) for each in parameters):
            wanted.setdefault(media_range, _weight(item))
    ranges = (offered, f"application/{offered.rpartition('+')[2]}", f"{offered.partition('/')[0]}/*", "*/*")
    return next((wanted[each] for each in ranges if each in wanted), 0) if offered else 1
