"""Move addresses between the application's origin and the proxy's, so that a client that follows one stays here."""

import re
from dataclasses import dataclass

from envbuild.capture.browsing.hosts import server_of
from envbuild.capture.proxy.headers import Headers, value_of, with_length, without
from envbuild.capture.scenario.urls import origin_of
from envbuild.codecs.bodies import media_type_of
from envbuild.codecs.compression import TooLargeError, decompress
from envbuild.limits import MAX_BODY_BYTES

_ORIGIN = rb'(?i:(https?):)?(\\?/){2}([\w.:\[\]-]{1,260})(?=[/?#>"\\]|$)'
# Only where an address begins: one inside another, such as a `redirect_uri`, is for someone else to check.
_IN_HEADER = re.compile(rb"(?:^|(?<=<))" + _ORIGIN)
_IN_JSON = re.compile(rb'(?<=")(?<!\\")' + _ORIGIN)
_ADDRESS_HEADERS = (
    *(b"location", b"content-location", b"operation-location", b"link"),
    *(b"origin", b"referer", b"destination"),
)
_VOUCHES_FOR_BYTES = re.compile(rb"digest|md5|sha\d|checksum|signature|hmac|content-range", re.IGNORECASE)
_COOKIE_DOMAIN = re.compile(rb";\s*domain\s*=[^;]*", re.IGNORECASE)
_COOKIE_SECURE = re.compile(rb";\s*secure\s*(?=;|$)", re.IGNORECASE)


def is_editable_json(headers: Headers) -> bool:
    is_json = media_type_of(value_of(headers, "content-type")).endswith(("/json", "+json"))
    return is_json and not any(_VOUCHES_FOR_BYTES.search(name) for name, _ in headers)


@dataclass(frozen=True, slots=True)
class Move:
    """Writes the origin `new` for the origin `old`."""

    old: str
    new: str

    def headers(self, headers: Headers) -> Headers:
        return [(name, self._header(name.lower(), value)) for name, value in headers]

    def json(self, headers: Headers, body: bytes) -> tuple[Headers, bytes]:
        """The message as it is unless its body holds an address to move. Then it is no longer compressed."""
        try:
            plain = decompress(body, value_of(headers, "content-encoding"), MAX_BODY_BYTES)
        except TooLargeError:
            plain = None
        if plain is None or (moved := _IN_JSON.sub(self._origin, plain)) == plain:
            return headers, body
        return with_length(without(headers, "content-encoding"), moved), moved

    def _header(self, name: bytes, value: bytes) -> bytes:
        if name == b"set-cookie":
            # A client would not return the cookie to plain HTTP on loopback. These prefixes are void without Secure.
            value = _COOKIE_DOMAIN.sub(b"", value)
            keeps_secure = self.old.startswith("http:") or value.lower().startswith((b"__host-", b"__secure-"))
            return value if keeps_secure else _COOKIE_SECURE.sub(b"", value)
        return _IN_HEADER.sub(self._origin, value) if name in _ADDRESS_HEADERS else value

    def _origin(self, match: re.Match[bytes]) -> bytes:
        scheme, slash, host = match.groups(self.old.partition(":")[0].encode())
        found = origin_of(f"{scheme.decode()}://{host.decode()}")
        return self.new.encode().replace(b"/", slash) if found and server_of(found) == server_of(self.old) else match[0]
