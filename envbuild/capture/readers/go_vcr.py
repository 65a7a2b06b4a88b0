"""The interactions of a go-vcr cassette. Version 2 of the format only adds fields, and may leave out empty ones."""

import re
from urllib.parse import urlencode

from envbuild.capture.readers.exchange import (
    Exchange,
    Payload,
    as_amount,
    as_object,
    as_size,
    as_status,
    as_text,
    header_pairs,
    object_at,
)
from envbuild.codecs.bodies import FORM, media_type_of
from envbuild.jsontypes import Json, JsonObject

_SECONDS_IN = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600}
_DURATION_PART = re.compile(rf"(\d{{1,12}}(?:\.\d{{1,12}})?)({'|'.join(_SECONDS_IN)})")


def wrote(interaction: Json) -> bool:
    """vcrpy gives its list the same name, but has `uri` for `url`."""
    request = as_object(as_object(interaction).get("request"))
    return "url" in request and "uri" not in request


def exchange(interaction: JsonObject) -> Exchange:
    request, response = object_at(interaction, "request"), object_at(interaction, "response", optional=True)
    sent, request_payload = header_pairs(request.get("headers")), _payload(request)
    form = as_object(request.get("form"))
    if form and not request_payload.content and media_type_of(dict(sent).get("content-type", "")) == FORM:
        request_payload = Payload(urlencode(form, doseq=True))
    return Exchange(
        method=as_text(request.get("method")),
        url=as_text(request.get("url")),
        status=as_status(response.get("code")),
        request_headers=sent,
        response_headers=header_pairs(response.get("headers")),
        request=request_payload,
        response=_payload(response),
        elapsed=_seconds(response.get("duration")),
    )


def _payload(message: JsonObject) -> Payload:
    body = message.get("body")
    if isinstance(body, dict | list):
        return Payload()
    content = body if isinstance(body, bytes | str) else as_text(body)
    # Hooks shorten bodies and leave the length, so it only tells a body that was removed from an empty one.
    return Payload(content, size=-1 if content else as_size(message.get("content_length")))


def _seconds(duration: Json) -> float | None:
    """From nanoseconds, or from text such as `1m2.5s`."""
    if (nanoseconds := as_amount(duration)) is not None:
        return nanoseconds / 1e9 or None
    return sum(float(count) * _SECONDS_IN[unit] for count, unit in _DURATION_PART.findall(as_text(duration))) or None
