"""Bodies that a format holds as base64, as hexadecimal or as parsed JSON, unwrapped for the walk and wrapped again."""

import base64
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from envbuild import decimals
from envbuild.capture.readers.exchange import from_base64, json_payload
from envbuild.capture.readers.nock import binary_body
from envbuild.capture.readers.vcrpy import holds_fields, is_pairs
from envbuild.jsontypes import Json, JsonObject

_BASE64 = ("base64_string", "base64Body", "binaryEqualTo")
_PARSED = ("jsonBody", "equalToJson")


class Wrapped(NamedTuple):
    key: str
    body: str | bytes
    wrap: Callable[[Json], Json]


def wrapped_bodies(holder: JsonObject) -> Iterator[Wrapped]:
    for key in _BASE64:
        if isinstance(holder.get(key), str):
            with suppress(ValueError):  # It is then visited as the text that it is.
                yield Wrapped(key, from_base64(holder[key]), lambda raw: base64.b64encode(raw).decode())
    for key in _PARSED:
        yield from _parsed(holder, key)
    if "uri" in holder and "method" in holder and holds_fields(body := holder.get("body")) and not is_pairs(body):
        yield from _parsed(holder, "body")


def nock_body(definition: JsonObject, key: str) -> Iterator[Wrapped]:
    if (raw := binary_body(definition, key)) is None:
        yield from _parsed(definition, key)
    else:
        yield Wrapped(key, raw, (lambda new: [new.hex()]) if isinstance(definition[key], list) else bytes.hex)


def _parsed(holder: JsonObject, key: str) -> Iterator[Wrapped]:
    """As text, so that the application's own field names are not taken for those of a format."""
    held = holder.get(key)
    if isinstance(held, str):
        yield Wrapped(key, held, str)
    elif isinstance(held, dict | list) and (text := json_payload(held).content):
        yield Wrapped(key, text, _parse)


def _parse(text: str) -> Json:
    try:
        return decimals.loads(text)
    except ValueError:  # A stand-in has taken the place of a number.
        return text
