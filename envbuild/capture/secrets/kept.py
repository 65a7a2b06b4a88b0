"""List what looks like a secret and was not replaced, so that a person can look. By place, never by value."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from envbuild import pointers
from envbuild.capture.secrets.formats import long_words
from envbuild.capture.secrets.judge import is_id_name
from envbuild.capture.secrets.names import is_credential_name
from envbuild.capture.secrets.personal import texts_where
from envbuild.capture.secrets.scan import Syntax, mentions
from envbuild.capture.secrets.standins import ANY_STAND_IN
from envbuild.capture.secrets.values import is_label, is_placeholder, looks_generated
from envbuild.capture.secrets.wording import counted, safe_name
from envbuild.jsontypes import JsonObject
from envbuild.wire import Body

if TYPE_CHECKING:
    from envbuild.capture.transaction import Transaction

NAMED, GENERATED = "has a credential's name", "looks generated"
_PLAIN_HEADERS = re.compile(
    r"(?:access-control|content|sec|if|accept|cf|x-amz-cf)-.*|.*(?:trace|request|cache|idempotency).*"
    r"|link|location|referer|user-agent|(?:set-)?cookie"
)
_ADDRESS = re.compile(r"\w+://\S*|data:\S*|\A/\S*")
_HASH = re.compile(r"[0-9a-fA-F]{32,}")
_MOST_LISTED = 12


@dataclass(slots=True)
class Kept:
    place: str  # such as: response field `/items/*/key`
    reason: str
    file: str  # of the first one
    entry: int
    count: int = 0  # of calls

    def to_json(self) -> JsonObject:
        return {"place": self.place, "reason": self.reason, "count": self.count, "file": self.file, "entry": self.entry}


def kept_places(redacted: "Iterable[Transaction]") -> list[Kept]:
    """The places of redacted calls that deserve a look, those with a credential's name first."""
    places: dict[tuple[str, str], Kept] = {}
    for each in redacted:
        for found in set(_suspects(each)):
            (places.get(found) or places.setdefault(found, Kept(*found, each.capture, each.entry))).count += 1
    _reason.cache_clear()
    return sorted(places.values(), key=lambda each: (each.reason != NAMED, each.place))


def kept_lines(kept: list[Kept]) -> list[str]:
    if not kept:
        return []
    lines = [f"Kept what may be secret in {counted(len(kept), 'place', 'places')}; `--mask FIELD` replaces a field:"]
    lines += [
        f"  {each.place} {each.reason} ({counted(each.count, 'call', 'calls')}, first {each.file} entry {each.entry})"
        for each in kept[:_MOST_LISTED]
    ]
    more = len(kept) - _MOST_LISTED
    return lines + ([f"  and {more:,} more, which --json lists"] if more > 0 else [])


def _suspects(call: "Transaction") -> Iterator[tuple[str, str]]:
    for name, value in call.query:
        if reason := _reason(name, value):
            yield f"request parameter `{safe_name(name)}`", reason
    for side, headers, body in (
        ("request", call.request_headers, call.request_body),
        ("response", call.response_headers, call.response_body),
    ):
        for name, value in headers:
            if len(value) >= 20 and _reason(name, value) == GENERATED and not _PLAIN_HEADERS.fullmatch(name):
                yield f"{side} header `{safe_name(name)}`", GENERATED
        for place, reason in _in_body(body) if body.data is not None else ():
            yield f"{side} {place}", reason


def _in_body(body: Body) -> Iterator[tuple[str, str]]:
    if body.kind in ("json", "form", "multipart"):
        for steps, name, value in texts_where(body.data, _reason):
            general = pointers.join("*" if isinstance(step, int) else safe_name(step) for step in steps)
            yield f"field `{general}`" if steps else "body", _reason(name, value)
    elif isinstance(body.data, str) and not body.media_type.endswith(("script", "css")):
        for each in mentions(body.data):
            if each.syntax is not Syntax.BARE and _reason(each.name, each.value) and looks_generated(each.value, 8):
                yield f"text, where `{safe_name(each.name)}`" if each.name else "text, where a link", GENERATED
        # Pages and scripts are full of generated names.
        if "html" not in body.media_type and _reason("", body.data):
            yield "body", GENERATED


@lru_cache(maxsize=1 << 14)
def _reason(name: str, value: str) -> str:
    if is_credential_name(name) and "cookie" not in name:
        is_plain = is_placeholder(value) or is_label(value) or len(value) < 3 or ANY_STAND_IN.search(value)
        return "" if is_plain else NAMED
    if len(value) < 20 or is_id_name(name):
        return ""
    if _HASH.fullmatch(value):
        return "" if ANY_STAND_IN.search(value) else GENERATED
    words = long_words(_ADDRESS.sub(" ", value) if "/" in value else value)
    is_generated = any(_is_random(word) and not ANY_STAND_IN.search(word) for word in words)
    return GENERATED if is_generated and not value.startswith("Basic ") else ""


def _is_random(word: str) -> bool:
    """Stricter than `looks_generated`, which counts on a name: `camelCase` words have too few capitals and digits."""
    parts = [part for part in re.split(r"[.:_-]", word) if len(part) >= 16]
    parts += [] if word.islower() or word.isupper() else [word]
    return any(looks_generated(part) and 5 * len(re.findall(r"[A-Z\d]", part)) > len(part) + 4 for part in parts)
