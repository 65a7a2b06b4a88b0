"""Which calls the proxy turns away."""

from envbuild.capture.browsing.hosts import site_of
from envbuild.capture.proxy.headers import Headers, value_of
from envbuild.capture.scenario.urls import origin_of
from envbuild.errors import EnvbuildError


class Refusal(EnvbuildError):
    """The proxy answers in the application's place. It quotes nothing of the call, which may hold a secret."""

    def __init__(self, status: int, message: str, help: str) -> None:
        super().__init__(message, help)
        self.status = status


def admit(method: str, target: bytes, headers: Headers, application: str, proxy: str) -> str:
    """The origin under which the client knows the proxy. Raises `Refusal`."""
    if method.upper() == "CONNECT" or not target.startswith(b"/"):
        advice = f"give the client {proxy} as its base address, not as its HTTP proxy"
        raise Refusal(400, f"only paths of {application} are forwarded", advice)
    # A page whose name was pointed at loopback sends no Origin with a GET, but its Host gives it away.
    known_as = origin_of(f"http://{host}") if (host := value_of(headers, "host")) else proxy
    if not known_as or not _is_local(known_as):
        raise Refusal(403, "a call's Host is not this machine", f"call {proxy}, and set no Host header")
    if page := value_of(headers, "origin"):
        foreign = origin_of(page) != application and not _is_local(origin_of(page) or "")
    else:
        foreign = value_of(headers, "sec-fetch-site") == "cross-site"
    if foreign:
        raise Refusal(403, "a call comes from a page of another site", f"send no Origin, or {application}")
    if value_of(headers, "upgrade").lower() == "websocket":
        raise Refusal(501, "WebSockets are not forwarded", f"open them at {application}")
    return known_as


def _is_local(origin: str) -> bool:
    return site_of(origin) == "localhost"
