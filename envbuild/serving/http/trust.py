"""Who may use the control routes, and which web pages may read the server's answers."""

import base64
import hmac
import ipaddress
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import urlsplit

from envbuild.serving.http.answers import Rejected
from envbuild.wire import Pairs, first

TOKEN_VARIABLE = "ENVBUILD_CONTROL_TOKEN"
_GIVE_A_TOKEN = f"start the server with {TOKEN_VARIABLE} set, and send it as `Authorization: Bearer TOKEN`"


@dataclass(frozen=True, slots=True)
class Trust:
    token: str | None = None
    exposed: bool = False  # the server listens beyond loopback
    origins: frozenset[str] = frozenset()  # whose pages may call the application, besides loopback; `*` allows any
    controlling: frozenset[str] = frozenset()  # the same for the control routes; an environment never chooses these

    def allows_origin(self, origin: str) -> bool:
        return _is_among(origin, self.origins)

    def allows_control_from(self, origin: str) -> bool:
        return _is_among(origin, self.controlling) or (bool(self.token) and self.allows_origin(origin))

    def require_control(self, headers: Pairs) -> None:
        if self.token:
            expected = self.token.encode(errors="replace")
            if not any(hmac.compare_digest(sent, expected) for sent in _tokens(headers)):
                advice = "send it as `Authorization: Bearer TOKEN` or `X-Envbuild-Token: TOKEN`"
                raise Rejected(401, "the control routes need the token", advice, (("www-authenticate", "Bearer"),))
        elif self.exposed:
            raise Rejected(403, "beyond loopback the control routes need a token, and none is set", _GIVE_A_TOKEN)
        else:
            if (origin := first(headers, "origin")) is not None and not self.allows_control_from(origin):
                raise _foreign_page()
            # A page whose name was pointed at loopback sends no Origin with a GET, but its Host gives it away.
            host = first(headers, "host")
            if host and not any(self.allows_control_from(f"{scheme}://{host}") for scheme in ("http", "https")):
                raise Rejected(403, "under this Host the control routes need a token", _GIVE_A_TOKEN)

    def require_no_foreign_page(self, headers: Pairs) -> None:
        origin = first(headers, "origin")
        if origin is not None and not self.allows_origin(origin):
            raise _foreign_page()


def _foreign_page() -> Rejected:
    return Rejected(403, "pages of this Origin are not allowed", "name it with --allow-origin")


def _is_among(origin: str, allowed: frozenset[str]) -> bool:
    return "*" in allowed or origin in allowed or is_loopback(_host_of(origin))


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def _host_of(origin: str) -> str:
    try:
        return urlsplit(origin).hostname or ""
    except ValueError:
        return ""


def _tokens(headers: Pairs) -> Iterator[bytes]:
    for name, value in headers:
        scheme, _, credentials = value.encode("latin-1", "replace").partition(b" ")
        if name == "x-envbuild-token":
            yield value.encode("latin-1", "replace")
        elif name == "authorization" and scheme.lower() == b"bearer":
            yield credentials.strip()
        elif name == "authorization" and scheme.lower() == b"basic":  # for clients that take only a URL
            try:
                yield base64.b64decode(credentials).partition(b":")[2]
            except ValueError:
                continue
