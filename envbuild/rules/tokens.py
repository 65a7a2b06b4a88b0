"""Random-looking values: recognise their form, and make new ones of it."""

import hashlib
import re
import string
import uuid
from collections.abc import Sequence

from envbuild.jsontypes import Json
from envbuild.rules.text.encodings import base64_decode

UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_ALPHABETS = {
    "digits": string.digits,
    "hex": "0123456789abcdef",
    "HEX": "0123456789ABCDEF",
    "lower": string.digits + string.ascii_lowercase,
    "upper": string.digits + string.ascii_uppercase,
    "mixed": string.digits + string.ascii_letters,
}
_OPAQUE = re.compile(r"[\w-]{4,256}={0,2}", re.ASCII)
_WORDS = re.compile(r"(?:[A-Z]?[a-z]{2,}|[A-Z]{2,}|\d{1,4}|[A-Za-z](?![A-Za-z\d]))")
_PREFIX = re.compile(r"[A-Za-z]{1,12}[_:-]")
_CROCKFORD = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
# Ids that begin with the time, so that they sort by age: an ObjectId's seconds and a ULID's milliseconds.
_TIMED = {"objectid": "[5-7][0-9a-f]{23}", "ulid": f"0[1-2][{_CROCKFORD}]{{24}}"}
_NUMBERED = re.compile(r"(\D*|.*[/:]\D*)(\d{1,19})(/?)")


def numbered(text: str) -> tuple[str, str, str] | None:
    """The digits of a serial number such as `INV-007` or `/tasks/7/`, with what stands before and after them."""
    found = _NUMBERED.fullmatch(text) if len(text) < 300 else None
    return (found[1], found[2], found[3]) if found else None


def decoded(text: str) -> str | None:
    """What an opaque id such as `VGFzazo3` holds in base64, if that is a name and a value."""
    plain = base64_decode(text) if _OPAQUE.fullmatch(text) and len(text) >= 8 else None
    return plain if plain and re.fullmatch(r"(\d*:)?[A-Za-z][\w.]{2,}[:/-]?[ -~]+", plain, re.ASCII) else None


def serial_in(value: Json) -> int | None:
    """The number in a key that counts up, however it is dressed."""
    if type(value) is not str:
        return value if type(value) is int else None
    found = numbered(decoded(value) or value)
    return int(found[1]) if found else None


def looks_random(value: str) -> bool:
    """Whether one value alone is evidently no word, name or slug."""
    if UUID.fullmatch(value) or (re.fullmatch(r"[0-9a-f]{12,}|[0-9A-F]{12,}", value) and not value.isdigit()):
        return True
    if len(value) < 6 or not _OPAQUE.fullmatch(value) or value.isdigit():
        return False
    longest = max(re.split(r"[_-]", value), key=len)
    switches = len(re.findall(r"[a-z](?=\d)|\d(?=[A-Za-z])|[A-Z](?=\d)|[a-z](?=[A-Z][^a-z])", longest))
    return switches >= 2 or (len(longest) >= 8 and len(_WORDS.sub("", longest)) >= 2)


def form_of(values: Sequence[str], *, lenient: bool = False) -> tuple[str, str] | None:
    """The fixed prefix and the form that all the values share. `lenient` needs only equal lengths, as for a key."""
    found = None if UUID.fullmatch(values[0]) else _PREFIX.match(values[0])
    prefix = found[0] if found and all(value.startswith(found[0]) for value in values) else ""
    rest = [value[len(prefix) :] for value in values]
    if all(UUID.fullmatch(value) for value in rest):
        return prefix, "uuid7" if all(value[14] == "7" for value in rest) else "uuid4"
    if timed := next((name for name, form in _TIMED.items() if all(re.fullmatch(form, each) for each in rest)), None):
        return prefix, timed
    if len({len(value) for value in rest}) > 1 or not all(_OPAQUE.fullmatch(value) for value in rest):
        return None
    if not (lenient and len(set(rest)) > 1) and 2 * sum(map(looks_random, rest)) < len(rest):
        return None
    letters = set("".join(rest)) - set("_-=")
    alphabet = next(name for name, allowed in _ALPHABETS.items() if letters <= set(allowed))
    return prefix, f"{alphabet}:{len(rest[0])}"


def generate(form: str, entropy: bytes, now: float) -> str:
    if form == "uuid4":
        return str(uuid.UUID(bytes=entropy[:16], version=4))
    if form == "uuid7":
        digits = f"{int(now * 1000):012x}7{uuid.UUID(bytes=entropy[:16], version=4).hex[13:]}"
        return str(uuid.UUID(digits))
    if form == "objectid":
        return f"{int(now):08x}{entropy[:8].hex()}"
    if form == "ulid":
        number = int(now * 1000) << 80 | int.from_bytes(entropy[:10])
        return "".join(_CROCKFORD[number >> shift & 31] for shift in range(125, -1, -5))
    name, _, length = form.partition(":")
    if name not in _ALPHABETS or not 0 < int(length) <= 4096:
        raise ValueError(f"{form} is not a token form")
    alphabet, noise = _ALPHABETS[name], hashlib.shake_128(entropy).digest(int(length))
    text = "".join(alphabet[byte % len(alphabet)] for byte in noise)
    # Clients take a token of digits alone for a number, and a number does not begin with 0.
    return alphabet[-1] + text[1:] if text.isdigit() and (name != "digits" or text[0] == "0") else text
