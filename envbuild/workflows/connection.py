"""HTTP to one origin, and to no other."""

import ipaddress
import re
from collections.abc import Iterable
from functools import cache
from ssl import SSLContext
from urllib.parse import quote, quote_plus, urljoin, urlsplit

import httpx

from envbuild.capture.scenario.urls import origin_of
from envbuild.codecs.bodies import decode_body
from envbuild.jsontypes import Json
from envbuild.workflows.reply import REDIRECTS, Reply
from envbuild.workflows.request import Outgoing
from envbuild.workflows.template import as_text

DEFAULT_TIMEOUT = 60.0
MAX_ANSWER_BYTES = 256 << 20
MAX_REDIRECTS = 10
HIDDEN = "[hidden]"
_SHORTEST_SECRET = 4
_SHORTEST_SECRET_COOKIE = 12  # shorter ones are settings, such as a language


class NoAnswer(Exception):
    def __init__(self, reason: str, *, sent: bool) -> None:
        super().__init__(reason)
        self.sent = sent  # whether the application may have received the request


class Connection:
    """Keeps the cookies of a run, and knows which values must stay out of what the run reports."""

    def __init__(self, origin: str, timeout: float = DEFAULT_TIMEOUT, transport: httpx.BaseTransport | None = None):
        self.origin = origin
        self._client = httpx.Client(
            timeout=timeout, transport=transport, verify=_certificates(), trust_env=not _is_loopback(origin)
        )
        self.jar = self._client.cookies.jar
        self._referer = f"{origin}/"
        self._secrets: set[str] = set()

    def close(self) -> None:
        self._client.close()

    def send(self, outgoing: Outgoing) -> Reply:
        """Send once. Nothing is repeated and no redirect is followed."""
        try:
            request = outgoing.build(self._client, self.origin, self._referer)
        except (httpx.InvalidURL, UnicodeError):
            raise NoAnswer("a request that cannot be spelled in HTTP", sent=False) from None
        self.keep_secret([request.headers.get("authorization", "").rpartition(" ")[2]])
        return self._exchange(request)

    def follow(self, reply: Reply) -> Reply:
        """The page that `reply` redirects to, or the last answer before the way leaves the origin."""
        for _ in range(MAX_REDIRECTS):
            if reply.status not in REDIRECTS or not reply.location:
                break
            try:
                url = urljoin(self.origin + reply.path, reply.location)
                request = self._client.build_request("GET", url)
            except (ValueError, httpx.InvalidURL):
                break
            if origin_of(url) != self.origin or origin_of(str(request.url)) != self.origin or request.url.userinfo:
                break
            reply = self._exchange(request)
        return reply

    def keep_secret(self, values: Iterable[Json]) -> None:
        for text in map(as_text, values):
            if len(text) >= _SHORTEST_SECRET:
                raw = text.encode(errors="replace")
                self._secrets.update((text, quote(raw, safe=""), quote_plus(raw)))

    def hide(self, value: Json) -> Json:
        """`value` without the credentials, tokens and cookies of this run."""
        self._note_cookies()
        if not self._secrets:
            return value
        return _replace(value, re.compile("|".join(map(re.escape, sorted(self._secrets, key=len, reverse=True)))))

    def _note_cookies(self) -> None:
        self.keep_secret(cookie.value for cookie in self.jar if len(cookie.value or "") >= _SHORTEST_SECRET_COOKIE)

    def _exchange(self, request: httpx.Request) -> Reply:
        self._note_cookies()
        try:
            response = self._client.send(request, stream=True)
            try:
                content = bytearray()
                for chunk in response.iter_bytes():
                    content += chunk
                    if len(content) > MAX_ANSWER_BYTES:
                        raise NoAnswer("an answer of more than 256 MiB", sent=True)
            finally:
                response.close()
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise NoAnswer(f"no connection to {self.origin} ({error})", sent=False) from None
        except httpx.TimeoutException:
            raise NoAnswer(f"no answer within {self._client.timeout.read:g} seconds", sent=True) from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise NoAnswer(f"a broken answer ({type(error).__name__})", sent=True) from None
        path = urlsplit(str(request.url)).path
        body = decode_body(bytes(content), response.headers.get("content-type", ""))
        if request.method == "GET" and response.is_success and "html" in body.media_type:
            self._referer = str(request.url)
        return Reply(path, response.status_code, tuple(response.headers.multi_items()), body)


@cache
def _certificates() -> SSLContext:
    return httpx.create_ssl_context()


def _is_loopback(origin: str) -> bool:
    """A proxy named in the environment cannot reach this machine's own addresses."""
    host = urlsplit(origin).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def _replace(value: Json, secrets: re.Pattern[str]) -> Json:
    if isinstance(value, dict):
        return {key: _replace(member, secrets) for key, member in value.items()}
    if isinstance(value, list):
        return [_replace(member, secrets) for member in value]
    return secrets.sub(HIDDEN, value) if isinstance(value, str) else value
