"""Which fields hold e-mail addresses or phone numbers."""

import re
from collections.abc import Container, Iterable, Sequence

from ahocorasick_rs import BytesAhoCorasick

from envbuild import pointers
from envbuild.capture.secrets.masks import Masks
from envbuild.capture.secrets.personal import emails_in, phones_in, scalars
from envbuild.capture.secrets.wording import listed, safe_name
from envbuild.capture.transaction import Capture
from envbuild.diagnostic import Diagnostic
from envbuild.jsontypes import Json
from envbuild.pointers import Steps
from envbuild.warnings.codes import PERSONAL_DATA
from envbuild.wire import Body

# Most bodies hold neither, and looking at their bytes is far cheaper than walking them.
_HINTS = (b"@", b"%40", b"u0040", b"+", b"%2B", b"hone", b"HONE", b"obile", b"tel", b"Tel", b"cell", b"fax", b"msisdn")
_HINT_SEARCH = BytesAhoCorasick(_HINTS)
_DIALLED = re.compile(rb"-\d\d\d\d(?![\w-])")
_MAY_HOLD = re.compile(r"@|\d[\d ().-]{6}")


class PersonalFields:
    """Gathers the places of personal data in one file."""

    def __init__(self, masked: Container[str] = ()) -> None:
        self._masked = masked
        self._seen: set[bytes] = set()
        self._names: dict[str, dict[str, None]] = {"e-mail addresses": {}, "phone numbers": {}}
        self.first: dict[str, str] = {}  # for each pointer with wildcards, the first place that it stands for

    def look(self, fields: Iterable[tuple[Steps, Json]]) -> None:
        for steps, value in fields:
            if type(value) in (str, int) and _MAY_HOLD.search(text := str(value)):
                name = "".join(pointers.names(steps)[-1:])
                self._note("e-mail addresses", steps, name, emails_in(text))
                self._note("phone numbers", steps, name, phones_in(text, name))

    def look_in_body(self, body: Body) -> None:
        if body.data is None or (body.raw and (body.raw in self._seen or not _has_hint(body.raw))):
            return
        self._seen.add(body.raw)
        if body.kind != "text":
            self.look(scalars(body.data))
        elif not re.search("script|css", body.media_type):
            self._note("e-mail addresses", (), "", emails_in(body.data))

    def _note(self, kind: str, steps: Steps, name: str, values: list[str]) -> None:
        if any(value not in self._masked and value.lower() not in self._masked for value in values):
            self._names[kind][f"`{safe_name(name)}`" if name else "the text of a body"] = None
            if steps:
                route = ("*" if isinstance(step, int) or step.isdigit() else safe_name(step) for step in steps)
                self.first.setdefault(pointers.join(route), pointers.join(steps))

    def warnings(self, file: str) -> list[Diagnostic]:
        claims = [f"{kind} in {listed(names)}" for kind, names in self._names.items() if names]
        return [PERSONAL_DATA.warning("; ".join(claims), file, self.first)] if claims else []


def personal_data_in_captures(captures: list[Capture], mask: Sequence[str] = ()) -> list[Diagnostic]:
    """One warning a file. Its pointers lead into the bodies, with `*` for any index."""
    values = Masks(captures, mask).values
    masked = {each.lower() for value in values for each in (value, *emails_in(value), *phones_in(value))}
    warnings = []
    for capture in captures:
        found = PersonalFields(masked)
        for each in capture.transactions:
            found.look(((name,), value) for name, value in each.query)
            found.look_in_body(each.request_body)
            found.look_in_body(each.response_body)
        warnings += found.warnings(str(capture.path))
    return warnings


def _has_hint(raw: bytes) -> bool:
    return bool(_HINT_SEARCH.find_matches_as_indexes(raw) or _DIALLED.search(raw))
