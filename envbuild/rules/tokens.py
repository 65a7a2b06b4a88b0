"""Random-looking values: recognise their form, and make new ones of it."""

import hashlib
import re
import string
import uuid
from collections.abc import Sequence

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
    name, _, length = form.partition(":")
    if name not in _ALPHABETS or not 0 < int(length) <= 4096:
        raise ValueError(f"{form} is not a token form")
    alphabet, noise = _ALPHABETS[name], hashlib.shake_128(entropy).digest(int(length))
    text = "".join(alphabet[byte % len(alphabet)] for byte in noise)
    # Clients take a token of digits alone for a number, and a number does not begin with 0.
    return alphabet[-1] + text[1:] if text.isdigit() and (name != "digits" or text[0] == "0") else text
