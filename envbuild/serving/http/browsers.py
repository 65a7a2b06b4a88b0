"""Fit an answer's headers to the place it is now served from: cookies, transport security and CORS."""

from functools import lru_cache

from envbuild.environments.engine.messages import Answer
from envbuild.environments.engine.replies import SOURCE, header_text
from envbuild.wire import HEADER_NAME, Pairs

# These spoke of the recorded connection or host. HSTS would also bind every other server on this host name.
_DROPPED = frozenset(
    {"alt-svc", "connection", "content-encoding", "content-length", "keep-alive", "nel", "report-to"}
    | {"reporting-endpoints", "strict-transport-security", "trailer", "transfer-encoding", "upgrade"}
)
_NEEDS_TLS = ("secure", "partitioned", "samesite=none")


def relocated(headers: Pairs, secure: bool) -> Pairs:
    for name, _ in headers:
        if not _stays_as_it_is(name):
            kept = (pair for pair in headers if pair[0].lower() not in _DROPPED and HEADER_NAME.fullmatch(pair[0]))
            return tuple((name.lower(), _value(name.lower(), value, secure)) for name, value in kept)
    return headers


@lru_cache(maxsize=1024)
def _stays_as_it_is(name: str) -> bool:
    rewritten = name.startswith(("set-cookie", "content-security-policy"))
    return name.islower() and bool(HEADER_NAME.fullmatch(name)) and name not in _DROPPED and not rewritten


def _value(name: str, value: str, secure: bool) -> str:
    if name == "set-cookie":
        return _cookie(value, secure)
    if name.startswith("content-security-policy"):
        unwanted = ("report-uri", "report-to", *(() if secure else ("upgrade-insecure-requests",)))
        return ";".join(part for part in value.split(";") if not part.strip().lower().startswith(unwanted)).strip()
    return value


def _cookie(cookie: str, secure: bool) -> str:
    """Without its Domain a cookie belongs to whichever host serves it. A prefixed name is void without Secure."""
    pair, *attributes = cookie.split(";")
    unwanted = ("domain=",) if secure or pair.startswith(("__Host-", "__Secure-")) else ("domain=", *_NEEDS_TLS)
    return ";".join([pair, *(each for each in attributes if not each.replace(" ", "").lower().startswith(unwanted))])


def with_cors(headers: Pairs, origin: str | None) -> Pairs:
    """The headers with the recorded CORS grant replaced by one for `origin`; by none for a page that is not allowed."""
    kept = tuple(pair for pair in headers if not pair[0].startswith("access-control-"))
    if origin is None:
        return kept
    exposed = ", ".join(dict.fromkeys(name for name, _ in kept if name != "set-cookie"))
    return (*kept, *_grant(origin), ("access-control-expose-headers", exposed))


def preflight(origin: str, sent: dict[str, str]) -> Answer:
    asked = (
        ("access-control-allow-methods", header_text(sent["access-control-request-method"])),
        ("access-control-allow-headers", header_text(sent.get("access-control-request-headers", ""))),
        ("access-control-allow-private-network", "true"),
    )
    return Answer(204, ((SOURCE, "state"), *_grant(origin), *asked), b"", "state")


def _grant(origin: str) -> Pairs:
    allowed = ("access-control-allow-origin", header_text(origin))
    return (allowed, ("access-control-allow-credentials", "true"), ("vary", "origin"))
