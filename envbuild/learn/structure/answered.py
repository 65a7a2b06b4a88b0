"""The values in a write's answer that may name what it made."""

from urllib.parse import unquote_plus

from envbuild.environments.engine.locating import one_key
from envbuild.jsontypes import Json
from envbuild.learn.exchanges import Exchange
from envbuild.learn.priors.names import is_scalar_key
from envbuild.rules.values import as_key
from envbuild.wire import first


def answered_values(data: Json) -> list[Json]:
    values: list[Json] = []
    pending = [data]
    while pending and len(values) < 50:
        data = pending.pop()
        pending += data.values() if type(data) is dict else []
        values += [] if type(data) is dict else [data]
    return values


def answered_keys(exchange: Exchange) -> list[Json]:
    """The values of a write's answer that could be the key of what it made."""
    values = [first(exchange.transaction.response_headers, "location")]
    values += [key for value in answered_values(exchange.data) if is_scalar_key(key := one_key(value))]
    sent = {as_key(value) for value in [*exchange.path.values(), *exchange.sent.values()] if is_scalar_key(value)}
    keys = [
        part
        for value in values
        if value
        for part in (str(value).rstrip("/").split("/")[-2:] if "/" in str(value) else [str(value)])
    ]
    # An address may spell a parent's name with `+` for its spaces.
    return list(dict.fromkeys(as_key(key) for key in keys if sent.isdisjoint((as_key(key), unquote_plus(key)))))
