"""The values that take the place of credentials. They are numbered, so they say nothing of what they replace."""

import base64
import json
import re
import zlib
from collections.abc import Container

MARKER = re.compile(r"\[REDACTED(?::[^\]\s]{1,200})?\]")
UUID = re.compile(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
JWT = re.compile(r"eyJ[\w-]{7,}\.[\w-]{2,}\.[\w-]*", re.ASCII)

_HEX = re.compile(r"[0-9a-f]{10,}|[0-9A-F]{10,}")
_HEX_MARK = "5ec2e7"  # "secret", as near as hexadecimal spells it
# Each branch begins with a plain character, which lets a search skip all the others.
ANY_STAND_IN = re.compile(
    rf"eyJ[\w-]+\.[\w-]+\.redacted\d{{6,}}x*|redacted\d{{6,}}x*|{_HEX_MARK}00-0000-4000-8000-[0-9a-f]{{12}}"
    rf"|{_HEX_MARK[0]}(?i:{_HEX_MARK[1:]}[0-9a-f]{{4,}})|9(?<!\d9)999\d{{6}}(?!\d)|{MARKER.pattern}"
)
_LONGEST = 64
_BLOCKS, _BLOCK = 900, 1000
_YEAR_2100 = 4102444800


def is_stand_in(value: str) -> bool:
    """Whether the value already hides a credential: one of our stand-ins, or a marker of Evidence."""
    return bool(ANY_STAND_IN.fullmatch(value))


class StandIns:
    """Gives each secret one stand-in, numbered in the order of asking."""

    def __init__(self, taken: Container[str] = ()) -> None:
        self.given: dict[str, str] = {}
        self._taken = taken
        self._count = 0
        self._spelled: set[str] = set()

    def count_from(self, source: str) -> None:
        """Number the next ones from a point that only the name of their source decides."""
        self._count = zlib.crc32(source.encode(errors="replace")) % _BLOCKS * _BLOCK

    def of(self, secret: str, *, keep_form: bool) -> str:
        """A password's length is part of the secret, so only issued values keep their form."""
        while secret not in self.given:
            self._count += 1
            stand_in = _spell(secret, self._count, keep_form)
            if stand_in not in self._taken and stand_in not in self._spelled:
                self._spelled.add(stand_in)
                self.given[secret] = stand_in
        return self.given[secret]


def _spell(secret: str, number: int, keep_form: bool) -> str:
    plain = f"redacted{number:06d}"
    if secret.isascii() and secret.isdigit():
        return f"9999{number % 10**6:06d}"  # it may stand where JSON has a number
    if not keep_form:
        return plain
    if JWT.fullmatch(secret):
        parts = ({"alg": "HS256", "typ": "JWT"}, {"sub": plain, "exp": _YEAR_2100})
        return ".".join([*(_segment(json.dumps(part, separators=(",", ":"))) for part in parts), plain.ljust(44, "x")])
    if UUID.fullmatch(secret):
        return f"{_HEX_MARK}00-0000-4000-8000-{number:012x}"
    if _HEX.fullmatch(secret):
        room = len(secret) - len(_HEX_MARK)
        digits = f"{_HEX_MARK}{number % 16**room:0{room}x}"
        return digits.upper() if secret.isupper() else digits
    return plain.ljust(min(len(secret), _LONGEST), "x")


def _segment(text: str) -> str:
    return base64.urlsafe_b64encode(text.encode()).decode().rstrip("=")
