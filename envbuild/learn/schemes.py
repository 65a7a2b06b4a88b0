"""Where the application's callers put their credentials."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from envbuild.capture.secrets import is_stand_in
from envbuild.environments.engine.access import presented, proves_identity
from envbuild.learn.exchanges import Exchange
from envbuild.wire import Pairs

_MOST_SCHEMES = 12
_SCHEME = re.compile(r"([A-Za-z][A-Za-z-]{1,24}) ")


def find_schemes(exchanges: list[Exchange]) -> list[str]:
    """As `Access.schemes` spells them."""
    used = Counter(place for each in exchanges if each.ok and each.action != "sign-in" for place in _places(each))
    return sorted(place for place, _ in used.most_common(_MOST_SCHEMES))


def _places(exchange: Exchange) -> Iterator[str]:
    for name, value in exchange.call.query.items():
        if isinstance(value, str) and proves_identity(name) and is_stand_in(value):
            yield f"query {name}"
    yield from _places_among(exchange.transaction.request_headers)


@lru_cache(maxsize=256)
def _places_among(headers: Pairs) -> tuple[str, ...]:
    return tuple(_header_places(headers))


def _header_places(headers: Pairs) -> Iterator[str]:
    for name, value in headers:
        if name == "cookie":
            for cookie in value.split(";"):
                if any(each and is_stand_in(each) for each in presented(((name, cookie),), {})):
                    yield f"cookie {cookie.partition('=')[0].strip()}"
        elif name == "authorization" and (scheme := _SCHEME.match(value)):
            yield f"authorization {scheme[1]}"
        elif proves_identity(name) and not name.startswith("proxy-"):
            yield f"header {name}"
