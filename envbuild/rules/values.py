"""The values that rules work on: JSON, references to entities, and two markers."""

from typing import Final, NamedTuple
from urllib.parse import unquote

from envbuild.decimals import LongDecimal
from envbuild.jsontypes import Json


class Marker:
    """Not an `Enum`, which JSON encoders would write out as if it were data."""

    __slots__ = ("value",)

    def __init__(self, value: str) -> None:
        self.value = value

    def __bool__(self) -> bool:
        return False

    def __repr__(self) -> str:
        return self.value

    def __reduce__(self) -> str:
        return self.value.upper()  # a copy is the marker itself


UNKNOWN: Final = Marker("unknown")  # nobody recorded it
ABSENT: Final = Marker("absent")  # known not to be there, which is not null


class Ref(NamedTuple):
    """An entity's own identity, which outlives any change to its keys."""

    type: str
    id: int


NUMBERS: Final[tuple[type, ...]] = (int, float, LongDecimal)
_KINDS = dict.fromkeys(NUMBERS, "number") | {bool: "boolean", str: "string", list: "array", dict: "object", Ref: "link"}


def kind_of(value: Json) -> str:
    return _KINDS.get(type(value)) or (value.value if isinstance(value, Marker) else "null")


def same(a: Json, b: Json) -> bool:
    """Equality that tells `true` from `1` and `1` from `1.0`."""
    return type(a) is type(b) and bool(a == b)


def as_text(value: Json) -> str:
    """A scalar as it is written in a URL or a form."""
    if type(value) is str:
        return value
    if value is None or type(value) is bool:
        return "null" if value is None else "true" if value else "false"
    return str(value)


def as_key(value: Json) -> str | Ref:
    """What a lookup compares: `7` finds `"7"`, and a key stored percent-encoded finds its decoded form."""
    if type(value) is str:
        return unquote(value) if "%" in value else value
    return value if type(value) is Ref else as_text(value)


def as_list(value: Json) -> list[Json]:
    return value if type(value) is list else [] if value is None or value is ABSENT else [value]


def holds_unknown(value: Json) -> bool:
    if type(value) is dict:
        return any(map(holds_unknown, value.values()))
    return any(map(holds_unknown, value)) if type(value) is list else value is UNKNOWN
