"""Send requests to one origin: counted, paced, patient with 429, and kept for the capture."""

import ssl
import time
from collections.abc import Callable
from email.utils import parsedate_to_datetime
from http.cookiejar import CookieJar

import httpx

from envbuild.capture.proxy.calls import Call
from envbuild.capture.transaction import Transaction
from envbuild.codecs.bodies import decode_body, parse_pairs
from envbuild.explore.interruption import Interruption
from envbuild.limits import MAX_BODY_BYTES
from envbuild.wire import Body, Pairs, first

_TIMEOUT_SECONDS = 30
_MOST_RETRIES = 5
LONGEST_WAIT_SECONDS = 300
_NOTICED_SECONDS = 5  # a longer wait is always announced
_GLANCE_SECONDS = 0.05


class Stopped(Exception):
    """Exploring cannot go on. The message says why, and holds nothing that was sent or answered."""

    def __init__(self, why: str, next_step: str = "") -> None:
        super().__init__(why)
        self.next_step = next_step


class Client:
    def __init__(self, origin: str, limit: int, rate: float, stop: Interruption, tell: Callable[[str], None]) -> None:
        self.origin, self.limit, self.stop, self._tell = origin, limit, stop, tell
        self.failure = ""  # why the last call had no answer
        self.is_unsettled = False  # the last call may have been carried out, though no answer says so
        self._was_slowed = self._has_told_of_stopping = False
        self.calls: list[Call] = []
        self.sent = 0
        self.cookies = httpx.Cookies(CookieJar())
        self._gap, self._next = 1 / rate, 0.0
        # Not a client, which would bring redirects and the environment's proxy. A write is never sent twice,
        # so none goes over a kept connection that may just be closing.
        self._transport = httpx.HTTPTransport(limits=httpx.Limits(max_keepalive_connections=0))

    def close(self) -> None:
        self._transport.close()

    def send(self, method: str, target: str, headers: Pairs, body: bytes) -> Transaction | None:
        """None if no answer came."""
        for attempt in range(_MOST_RETRIES + 1):
            answer = self._send_once(method, target, headers, body)
            asked = answer and first(answer.response_headers, "retry-after")
            if not answer or not (answer.status == 429 or (answer.status == 503 and asked)):
                return answer
            wait = _seconds(asked or "") or 2.0**attempt
            if wait > LONGEST_WAIT_SECONDS:
                self._next = float("inf")
                why = f"the application asked for a wait of {wait:,.0f} s, which is over {LONGEST_WAIT_SECONDS} s"
                raise Stopped(why, "try again later, with a lower --rate")
            if wait > _NOTICED_SECONDS or not self._was_slowed:
                self._tell(f"the application answered {answer.status}; waiting {wait:.3g} s, and going on more slowly")
            self._was_slowed = True
            self._gap, self._next = min(self._gap * 1.5, max(self._gap, 1.0)), time.monotonic() + wait
        why = f"the application answered 429 or 503 to {_MOST_RETRIES + 1} tries of one call"
        raise Stopped(why, "try again later, with a lower --rate")

    def wait(self, seconds: float) -> None:
        self._next = max(self._next, time.monotonic() + seconds)

    def _pace(self) -> None:
        with self.stop.breaking_off(at=2):
            while True:
                if self.stop.count and not self._has_told_of_stopping:
                    self._has_told_of_stopping = True
                    self._tell("stopping; press Ctrl-C again to skip the clean-up")
                if (rest := self._next - time.monotonic()) <= 0:
                    return
                time.sleep(min(rest, _GLANCE_SECONDS))

    def _send_once(self, method: str, target: str, headers: Pairs, body: bytes) -> Transaction | None:
        self.is_unsettled = False
        if self.sent >= self.limit or self._next == float("inf"):
            raise Stopped("no call is left", "give more --calls")
        self._pace()
        encoded = [(name.encode(), value.encode()) for name, value in headers]
        timeouts = {"timeout": httpx.Timeout(_TIMEOUT_SECONDS).as_dict()}
        url = httpx.URL(self.origin).copy_with(raw_path=target.encode())
        request = httpx.Request(method, url, headers=encoded, content=body or None, extensions=timeouts)
        began, self._next, self.sent = time.time(), time.monotonic() + self._gap, self.sent + 1
        self.is_unsettled = True
        try:
            with self.stop.breaking_off(at=2):
                response = self._transport.handle_request(request)
                content = _read(response, began)
        except httpx.HTTPError as error:
            self.failure = _why_unanswered(error)
            self.is_unsettled = not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
            return None
        self.is_unsettled = response.status_code >= 500
        response.request = request
        self.cookies.extract_cookies(response)
        # The body is kept unpacked, so these two no longer hold.
        stale = (b"content-encoding", b"content-length") if "content-encoding" in response.headers else ()
        answered = [each for each in response.headers.raw if each[0].lower() not in stale]
        sent = (began, method, str(url), list(request.headers.raw), body)
        self.calls.append(
            Call(*sent, response.status_code, response.reason_phrase, answered, content, (time.time() - began) * 1000)
        )
        path, _, query = target.partition("?")
        shown = (
            decode_body(content, response.headers.get("content-type", "")) if content is not None else Body("unknown")
        )
        return Transaction(
            *("explored", len(self.calls) - 1, method, self.origin, path, response.status_code, parse_pairs(query)),
            response_headers=tuple(response.headers.multi_items()),
            response_body=shown,
            started=began,
        )


def _why_unanswered(error: httpx.HTTPError) -> str:
    """Not the library's own message, which may quote a header."""
    cause: BaseException | None = error
    while cause and not isinstance(cause, OSError):
        cause = cause.__cause__ or cause.__context__
    if isinstance(error, httpx.TimeoutException):
        return f"none within {_TIMEOUT_SECONDS} s"
    if isinstance(cause, ssl.SSLCertVerificationError):
        return "its certificate is not trusted; SSL_CERT_FILE names the ones that are"
    if isinstance(cause, ssl.SSLError):
        return "it does not speak https"
    if isinstance(error, httpx.LocalProtocolError):
        return "a header cannot be sent as it is"
    return cause.strerror.lower() if isinstance(cause, OSError) and cause.strerror else "the connection was closed"


def _read(response: httpx.Response, began: float) -> bytes | None:
    """None for a body that is too long, or a stream that does not end."""
    content = bytearray()
    try:
        for chunk in response.iter_bytes():
            content += chunk
            if len(content) > MAX_BODY_BYTES or time.time() - began > _TIMEOUT_SECONDS:
                return None
    finally:
        response.close()
    return bytes(content)


def _seconds(retry_after: str) -> float:
    try:
        return (
            float(retry_after)
            if retry_after.replace(".", "", 1).isdecimal()
            else max(parsedate_to_datetime(retry_after).timestamp() - time.time() + 1, 0)
        )
    except ValueError:
        return 0
