"""One time written as another, and its style text: `FORMAT; OPTION=VALUE ... | FORMAT; ...`."""

import re
from dataclasses import dataclass
from datetime import UTC, timedelta, tzinfo
from functools import lru_cache

from envbuild.rules.clock.formats import (
    DAY,
    EPOCH,
    Time,
    check_format,
    has_zone,
    offset_of,
    render,
    resolution,
    with_offset,
)
from envbuild.rules.clock.reading import read
from envbuild.rules.near_match import unknown_word

KINDS = ("date", "local", "utc", "same-offset", "offset")

_DEFAULT_FORMAT = "%Y-%m-%dT%H:%M:%SZ"
_SHIFT_UNITS = {"d": DAY, "h": 3600, "m": 60, "s": 1}
_ZONE = r"[A-Za-z_]+(?:/[A-Za-z_-]+){0,2}"
# Each option's values, and an example for the error message.
_OPTIONS = {
    "shift": (r"[+-]?[0-9]{1,9}[dhms]", "+2h"),
    "at": (r"(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](?:\.[0-9]{1,6})?", "23:59:59"),
    "zone": (_ZONE, "Europe/Berlin"),
    "source-zone": (_ZONE, "Europe/Berlin"),
    "order": ("day-first", "day-first"),
    "from": (rf"(?:{'|'.join(KINDS)})(?:,(?:{'|'.join(KINDS)}))*", ",".join(KINDS)),
}


@dataclass(frozen=True)
class Conversion:
    format: str
    shift: int = 0
    at: str = ""
    zone: str = ""
    source_zone: str = ""
    day_first: bool = False
    kinds: tuple[str, ...] = KINDS

    def convert(self, source: Time) -> Time | None:
        reading = read(source, self.day_first)
        if reading is None or self.kind_of(reading[1]) not in self.kinds:
            return None
        instant, source_format = reading
        if self.source_zone and not has_zone(source_format):
            instant -= _zone_offset(self.source_zone, instant, is_wall_time=True)
        offset = offset_of(source_format if self.zone == "source" else self.format)
        if self.zone not in ("", "source"):
            offset = _zone_offset(self.zone, instant, is_wall_time=False)
        if self.at:
            hours, minutes, seconds = map(float, self.at.split(":"))
            date = reading[0] if resolution(source_format) == DAY else (instant + offset) // DAY * DAY
            instant = date + hours * 3600 + minutes * 60 + seconds - offset
        format = with_offset(self.format, offset) if self.zone else self.format
        return render(instant + (self.shift + offset - offset_of(format)), format)

    def kind_of(self, source_format: str) -> str:
        if resolution(source_format) == DAY:
            return "date"
        if offset := offset_of(source_format):
            return "same-offset" if offset == offset_of(self.format) else "offset"
        return "utc" if has_zone(source_format) else "local"

    def __str__(self) -> str:
        unit = next(unit for unit, size in _SHIFT_UNITS.items() if self.shift % size == 0)
        options = {
            "shift": self.shift and f"{self.shift // _SHIFT_UNITS[unit]:+}{unit}",
            "at": self.at,
            "zone": self.zone,
            "source-zone": self.source_zone,
            "order": self.day_first and "day-first",
            "from": self.kinds != KINDS and ",".join(self.kinds),
        }
        written = " ".join(f"{name}={value}" for name, value in options.items() if value)
        return f"{self.format}; {written}" if written else self.format


def apply(source: Time, style: str = "") -> Time | None:
    """`source` rewritten, or None where the survivors disagree or it is not a kind of time that they were shown."""
    results = {conversion.convert(source) for conversion in _read_style(style)}
    return results.pop() if len(results) == 1 else None


def _zone_offset(name: str, instant: float, is_wall_time: bool) -> int:
    # Clamped so that a zero time in year 1 does not overflow when it is moved.
    moment = EPOCH + timedelta(seconds=min(max(instant, -6e10), 2e11))
    zone = _zone(name)
    local = moment.replace(tzinfo=zone) if is_wall_time else moment.replace(tzinfo=UTC).astimezone(zone)
    return int((local.utcoffset() or timedelta()).total_seconds())


def _zone(name: str) -> tzinfo:
    from zoneinfo import ZoneInfo, available_timezones

    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise unknown_word("time zone", name, available_timezones()) from None


@lru_cache(maxsize=512)
def _read_style(style: str) -> list[Conversion]:
    return [_read_conversion(survivor) for survivor in style.split("|")]


def _read_conversion(text: str) -> Conversion:
    format, _, written = text.partition(";")
    format = format.strip() or _DEFAULT_FORMAT
    check_format(format)
    options = {}
    for word in written.split():
        name, _, value = word.partition("=")
        if name not in _OPTIONS:
            raise unknown_word("time option", name, _OPTIONS)
        pattern, example = _OPTIONS[name]
        if not re.fullmatch(pattern, value):
            raise ValueError(f"cannot read time option {word!r}: write it like {name}={example}")
        if pattern == _ZONE and word != "zone=source":
            _zone(value)
        options[name] = value
    shift = options.get("shift", "0s")
    return Conversion(
        format,
        shift=int(shift[:-1]) * _SHIFT_UNITS[shift[-1]],
        at=options.get("at", ""),
        zone=options.get("zone", ""),
        source_zone=options.get("source-zone", ""),
        day_first="order" in options,
        kinds=tuple(options["from"].split(",")) if "from" in options else KINDS,
    )
