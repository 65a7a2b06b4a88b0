"""The steps that encode, decode or hash text. Each gives None for text that it cannot take."""

import base64
import hashlib
import json
from urllib.parse import quote, quote_plus, unquote

from envbuild.codecs.text import to_bytes

# What each way of percent-encoding leaves alone, beyond letters, digits and `-._~`.
PERCENT_SAFE = {
    "strict": "",
    "component": "!*'()",
    "path": "/",
    "segment": "$&+:=@",
    "uri": "!*'();/?:@&=+$,#",
    "rfc-segment": "!$&'()*+,;=:@",
    "rfc-path": "!$&'()*+,;=:@/",
}
PERCENT_KINDS = (*PERCENT_SAFE, "form")
DIGEST_LENGTHS = {"md5": 32, "sha1": 40, "sha256": 64, "sha512": 128}
JSON_LAYOUTS = ("compact", "spaced", "indent2", "indent4")


def percent_encode(text: str, kind: str = "strict") -> str:
    return quote_plus(to_bytes(text)) if kind == "form" else quote(to_bytes(text), safe=PERCENT_SAFE[kind])


def percent_decode(text: str) -> str | None:
    try:
        return unquote(text, errors="strict")
    except UnicodeError:
        return None


def base64_encode(text: str, *flags: str) -> str:
    encoded = (base64.urlsafe_b64encode if "url" in flags else base64.b64encode)(to_bytes(text)).decode()
    return encoded.rstrip("=") if "unpadded" in flags else encoded


def base64_decode(text: str) -> str | None:
    packed = "".join(text.split())
    try:
        return base64.b64decode(packed + "=" * (-len(packed) % 4), altchars=b"-_", validate=True).decode()
    except ValueError:
        return None


def digest(algorithm: str, text: str) -> str:
    return hashlib.new(algorithm, to_bytes(text), usedforsecurity=False).hexdigest()


def reserialise_json(text: str, *flags: str) -> str | None:
    indent = 2 if "indent2" in flags else 4 if "indent4" in flags else None
    try:
        return json.dumps(
            json.loads(text),
            indent=indent,
            separators=None if indent or "spaced" in flags else (",", ":"),
            sort_keys="sorted" in flags,
            ensure_ascii="ascii" in flags,
        )
    except (ValueError, RecursionError):
        return None
