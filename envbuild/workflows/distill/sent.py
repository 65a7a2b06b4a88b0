"""One field of a request, as each recorded call of its operation sent it."""

import re
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from jsonpointer import unescape

from envbuild.capture.secrets.standins import UUID
from envbuild.capture.transaction import Transaction
from envbuild.decimals import LongDecimal
from envbuild.graph.coincidence import is_id_name
from envbuild.graph.places import Place
from envbuild.jsontypes import Json
from envbuild.names import word_set, words
from envbuild.workflows.model import Generator, ParameterType
from envbuild.workflows.page import Control
from envbuild.workflows.template import as_text

# Fields with these names hold a choice among a few values, which the person often leaves as it is.
_SETTINGS = word_set(
    "status state type kind mode visibility format locale lang language timezone priority sort order direction context "
    "view scope provider source typename remember submit commit redirect next"
)
_PER_REQUEST = word_set("idempotency request mutation correlation client transaction uuid guid")
_ENVELOPES = word_set("data variable input param")
_JSON_TYPES: dict[type, ParameterType] = {
    str: "string",
    int: "integer",
    float: "number",
    LongDecimal: "number",
    bool: "boolean",
    list: "array",
    dict: "object",
}
_CLOCK_SLACK = 5  # seconds between the time in a request and the time it was sent


@dataclass(frozen=True)
class Sent:
    place: Place
    calls: list[tuple[Transaction, Json]]  # those that had the field; the first is the one being written down
    total: int  # how many calls there are, with the field or without
    typed: bool = False  # whether values carry a JSON type, which those of a form do not
    name_hint: str = ""
    control: Control | None = None
    form_marks_required: bool = False

    @property
    def transaction(self) -> Transaction:
        return self.calls[0][0]

    @property
    def value(self) -> Json:
        return self.calls[0][1]

    @property
    def text(self) -> str:
        return as_text(self.value)

    @cached_property
    def keys(self) -> list[str]:
        """The names that lead to the field: `/issue[title]` gives `issue`, `title`."""
        parts = [part for step in self.place.name.split("/") for part in re.split(r"[\[\]]+", unescape(step))]
        return (
            [self.name_hint]
            if self.name_hint
            else [part for part in parts if part and not part.isdecimal()] or ["body"]
        )

    @property
    def wishes(self) -> tuple[str, str]:
        qualified = "_".join(self.keys[-2:])
        return self.keys[-1] if self.label == words(self.keys[-1]) else qualified, qualified

    @cached_property
    def label(self) -> tuple[str, ...]:
        own = words(self.keys[-1])
        owner = words(self.keys[-2]) if own == ("id",) and len(self.keys) > 1 else ()
        return own if _ENVELOPES.issuperset(owner) else owner + own

    @property
    def is_id(self) -> bool:
        return is_id_name(self.label)

    @property
    def is_setting(self) -> bool:
        return bool(_SETTINGS.intersection(self.label)) and " " not in self.text

    @property
    def is_prose(self) -> bool:
        return isinstance(self.value, str) and re.search(r"\s|[^\x00-\x7f]|^[A-Z][a-z]+$", self.value) is not None

    @property
    def varies(self) -> bool:
        return self.sometimes_absent or any(value != self.value for _, value in self.calls)

    @property
    def sometimes_absent(self) -> bool:
        return len(self.calls) < self.total

    @property
    def example(self) -> Json:
        return next((value for _, value in self.calls if value not in ("", None, [], {})), self.value)

    @property
    def type(self) -> ParameterType:
        values = [value for _, value in self.calls if value is not None]
        if not self.typed:
            if any(isinstance(value, list) for value in values) or self.place.name.endswith("[]"):
                return "array"
            counts = self.is_id or (self.control is not None and self.control.type == "number")
            if not counts or not all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", value) for value in values):
                return "string"
            return "integer" if self.is_id else "number"
        types = {_JSON_TYPES[type(value)] for value in values}
        return types.pop() if len(types) == 1 else "number" if types == {"integer", "number"} else "any"

    def as_type(self, value: Json) -> Json:
        """A form's text as a value of the field's type."""
        if self.typed or not isinstance(value, str):
            return value
        return [value] if self.type == "array" else value if self.type == "string" else int(value)

    def generator(self) -> Generator | None:
        """What the client's script made up for this request, if it did."""
        repeated = len({as_text(value) for _, value in self.calls}) < len(self.calls)
        if UUID.fullmatch(self.text) and not repeated:
            own_id = self.label == ("id",) and self.transaction.status == 201
            return "uuid" if own_id or self.place.part == "header" or _PER_REQUEST.intersection(self.label) else None
        kinds = {_clock(as_text(value), call.started) for call, value in self.calls}
        return kinds.pop() if len(kinds) == 1 and self.control is None else None


def _clock(text: str, started: float | None) -> Generator | None:
    readings: dict[Generator, float] = {}
    if re.fullmatch(r"[0-9]{10,13}", text):
        readings = {"seconds": int(text), "milliseconds": int(text) / 1000}
    elif re.fullmatch(r"\d{4}-\d\d-\d\dT[\d:.]+Z", text):
        try:
            readings = {"time": datetime.fromisoformat(text).timestamp()}
        except ValueError:
            return None
    return next((kind for kind, time in readings.items() if started and abs(time - started) <= _CLOCK_SLACK), None)
