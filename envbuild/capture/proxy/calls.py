"""A call as the application saw it, and its HAR entry."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from envbuild.capture.proxy.headers import Headers, value_of
from envbuild.capture.scenario.har import har_call, har_request, har_response
from envbuild.capture.scrub.walk import Walk
from envbuild.codecs.compression import TooLargeError, decompress
from envbuild.codecs.text import utf8_or_latin1
from envbuild.jsontypes import JsonObject
from envbuild.limits import MAX_BODY_BYTES, in_mib

_NOT_KEPT = f"it is over {in_mib(MAX_BODY_BYTES)}, or cannot be decompressed"


@dataclass(slots=True)
class Call:
    """A call to which the application has begun to answer. A body is None unless it is whole and within the limit."""

    started_at: float
    method: str
    url: str
    request_headers: Headers
    request_body: bytes | None
    status: int
    reason: str
    answer_headers: Headers
    answer_body: bytes | None = None
    elapsed_ms: float | None = None  # set when the answer has ended

    def entry(self, warn: Callable[[str], None]) -> JsonObject:
        asked, answered = partial(har_request, self.method, self.url), partial(har_response, self.status, self.reason)
        request, has_request_body = _written(asked, self.request_headers, self.request_body)
        answer, has_answer_body = _written(answered, self.answer_headers, self.answer_body)
        if not has_request_body:
            warn(f"a request is recorded without its body: {_NOT_KEPT}")
        if not has_answer_body:
            answer["_error"] = "it did not end" if self.elapsed_ms is None else _NOT_KEPT
            warn(f"an answer is recorded without its body: {answer['_error']}")
        return har_call(self.started_at, self.elapsed_ms or 0, request, answer)


def _written(
    write: Callable[[list[tuple[str, str]], bytes | None], JsonObject], headers: Headers, body: bytes | None
) -> tuple[JsonObject, bool]:
    """A message, and whether it has its body. One that cannot be searched for secrets is left out."""
    pairs = [(name.decode(), utf8_or_latin1(value)) for name, value in headers]
    with suppress(TooLargeError):
        plain = body and decompress(body, value_of(headers, "content-encoding"), MAX_BODY_BYTES)
        message = write(pairs, plain)
        # Redaction also unpacks a body such as a .gz download, and gives up on the whole recording if it is too large.
        Walk(lambda text, spot: text, lambda holder: None).document(message)
        return message, plain is not None
    return write(pairs, None), False
