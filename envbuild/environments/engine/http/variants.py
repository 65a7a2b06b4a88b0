"""Which of a call's recorded answers a request's headers ask for (RFC 9110, 12).

A recording names the facets of the request that it depends on: each a header, or `cookie NAME`.
"""

import re
from typing import Protocol

from envbuild.codecs.bodies import media_type_of
from envbuild.wire import Pairs, first

COOKIE = "cookie "
_QUALITY = re.compile(r"q=([01](?:\.\d*)?)")


class Variant(Protocol):
    asked: Pairs
    headers: Pairs


def facet(headers: Pairs, name: str) -> str:
    if name.startswith(COOKIE):
        return cookies(headers).get(name.removeprefix(COOKIE), "")
    value = ", ".join(value for each, value in headers if each == name)
    if name == "accept-language":  # Clients spell one wish in many ways.
        return re.split(r"[,;]", value)[0].strip(" *").lower()
    return value


def cookies(headers: Pairs) -> dict[str, str]:
    sent = (cookie.strip().partition("=") for name, value in headers if name == "cookie" for cookie in value.split(";"))
    return {name: value for name, _, value in sent}


def preference(variant: Variant, headers: Pairs) -> float:
    """0 if the variant is not the answer to this request; otherwise more, the more exactly it is."""
    fits = [_fit(variant, name, recorded, facet(headers, name)) for name, recorded in variant.asked]
    return 1 + sum(fits) if all(fits) else 0


def unmet(variant: Variant, headers: Pairs) -> list[str]:
    names = (name for name, recorded in variant.asked if not _fit(variant, name, recorded, facet(headers, name)))
    return [name if name.startswith(COOKIE) else f"header {name}" for name in names]


def _fit(variant: Variant, name: str, recorded: str, sent: str) -> float:
    if recorded == sent:
        return 2
    if name == "accept":
        return quality(sent, first(variant.headers, "content-type") or "")
    if name == "accept-language":  # Whoever names no language takes any.
        return 1 if recorded.partition("-")[0] == sent.partition("-")[0] else 0 if sent and recorded else 0.5
    return 0


def quality(accept: str, content_type: str) -> float:
    """How much an Accept header wants a media type. A range with a parameter, such as a version, wants another."""
    offered = media_type_of(content_type)
    wanted: dict[str, float] = {}
    for item in (accept or "*/*").lower().replace(" ", "").split(","):
        media_range, *parameters = item.split(";")
        if all(each.startswith(("q=", "charset=")) for each in parameters):
            wanted.setdefault(media_range, float(found[1]) if (found := _QUALITY.search(item)) else 1)
    ranges = (offered, f"{offered.partition('/')[0]}/*", "*/*")
    return next((wanted[each] for each in ranges if each in wanted), 0) if offered else 1
