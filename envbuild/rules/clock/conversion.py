"""One time written as another. A style is `FORMAT; OPTION=VALUE ...`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from envbuild.rules.clock.formats import (
    DAY,
    Time,
    check_format,
    common_format,
    has_zone,
    offset_of,
    render,
    resolution,
    with_offset,
)
from envbuild.rules.clock.reading import parse, read
from envbuild.rules.near_match import unknown_word

Reading = tuple[float, str]

_DEFAULT_FORMAT = "%Y-%m-%dT%H:%M:%SZ"
_SHIFT_UNITS = {"d": DAY, "h": 3600, "m": 60, "s": 1}
_QUARTER_HOUR = 900
_WIDEST_ZONE = 14 * 3600
_KINDS = ("date", "local", "utc", "offset")
# Each option's values, and an example for the error message.
_OPTIONS = {
    "shift": (r"[+-]?[0-9]{1,9}[dhms]", "+2h"),
    "at": (r"(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](?:\.[0-9]{1,6})?", "23:59:59"),
    "zone": ("source", "source"),
    "order": ("day-first", "day-first"),
    "from": (rf"(?:{'|'.join(_KINDS)})(?:,(?:{'|'.join(_KINDS)}))*", ",".join(_KINDS)),
}


@dataclass(frozen=True)
class _Conversion:
    format: str
    shift: int = 0
    at: str = ""
    source_zone: bool = False
    day_first: bool = False
    kinds: tuple[str, ...] = _KINDS

    def convert(self, source: Time) -> Time | None:
        reading = read(source, self.day_first)
        if reading is None or _kind(reading[1]) not in self.kinds:
            return None
        instant, source_format = reading
        format = self.format
        if self.source_zone:
            format = with_offset(format, offset_of(source_format))
            instant += offset_of(source_format) - offset_of(format)
        if self.at:
            hours, minutes, seconds = map(float, self.at.split(":"))
            date = instant if _kind(source_format) == "date" else (instant + offset_of(format)) // DAY * DAY
            instant = date + hours * 3600 + minutes * 60 + seconds - offset_of(format)
        return render(instant + self.shift, format)

    def __str__(self) -> str:
        unit = next(unit for unit, size in _SHIFT_UNITS.items() if self.shift % size == 0)
        options = {
            "shift": self.shift and f"{self.shift // _SHIFT_UNITS[unit]:+}{unit}",
            "at": self.at,
            "zone": self.source_zone and "source",
            "order": self.day_first and "day-first",
            "from": self.kinds != _KINDS and ",".join(self.kinds),
        }
        written = " ".join(f"{name}={value}" for name, value in options.items() if value)
        return f"{self.format}; {written}" if written else self.format


def _kind(format: str) -> str:
    if resolution(format) == DAY:
        return "date"
    return "offset" if offset_of(format) else "utc" if has_zone(format) else "local"


def resembles(source: Time, result: Time) -> bool:
    """True for two times that are whole minutes apart, or of which one is the other's date or its day's end."""
    before = parse(source)
    after = before and parse(result)
    if not before or not after:
        return False
    step = max(resolution(before[1]), resolution(after[1]))
    gap = after[0] - before[0]
    if step == DAY or abs((gap + 30) % 60 - 30) < step + 1e-6:
        return True
    return abs(gap) < DAY and (after[0] + offset_of(after[1]) + 1) % DAY < 1


def apply(source: Time, style: str = "") -> Time | None:
    """`source` rewritten, or None when it is not a time of a kind that the style was learned from."""
    return _read_style(style).convert(source)


def fit(pairs: Sequence[tuple[Time, Time]]) -> str | None:
    """The style of the simplest conversion that explains all pairs; None when there is none or nothing changes."""
    if all(source == result for source, result in pairs):
        return None
    for source_day_first, result_day_first in [(False, False), (True, True), (True, False), (False, True)]:
        sources = [reading for source, _ in pairs if (reading := read(source, source_day_first))]
        results = [reading for _, result in pairs if (reading := read(result, result_day_first))]
        if not len(sources) == len(results) == len(pairs):
            return None
        for proposal in _proposals(sources, results):
            conversion = replace(proposal, day_first=source_day_first)
            if all(_same(conversion.convert(source), result) for source, result in pairs):
                return str(replace(conversion, kinds=_settled_kinds(conversion, sources)))
    return None


def _same(converted: Time | None, result: Time) -> bool:
    """Equal, but for digits finer than a microsecond."""
    return converted == result or (converted is not None and parse(converted) == parse(result))


def _proposals(sources: Sequence[Reading], results: Sequence[Reading]) -> Iterator[_Conversion]:
    formats = [format for _, format in results]
    bases = []
    if fixed := common_format(formats):
        bases.append(_Conversion(fixed))
    if following := common_format(with_offset(format, 3600) for format in formats):
        zero = next((format for format in formats if not offset_of(format)), "")
        bases.append(
            _Conversion(
                re.sub(r"\+01:00$", "Z", following) if zero.endswith("Z") else with_offset(following, 0),
                source_zone=True,
            )
        )
    yield from bases
    (before, source_format), (after, result_format) = min(zip(sources, results, strict=True))
    time_of_day = (after + offset_of(result_format)) % DAY
    varied = len({instant for instant, _ in sources}) > 1
    if resolution(result_format) < DAY and (varied or _is_round(time_of_day, _kind(source_format) == "date")):
        at = str(render(time_of_day, "%H:%M:%S%.6f"))
        yield from (replace(base, at=at) for base in bases)
    step = max(resolution(result_format), 1)
    shift = round(after - before // step * step) if step > 1 else int(after // 1 - before // 1)
    # Any two times are some shift apart, so a single pair shows one only if it is the size of a zone or whole days.
    zone_sized = shift % _QUARTER_HOUR == 0 and abs(shift) <= _WIDEST_ZONE
    if varied or zone_sized or (shift % DAY == 0 and before % _QUARTER_HOUR):
        yield from (replace(base, shift=shift) for base in bases)


def _is_round(time_of_day: float, from_date: bool) -> bool:
    """Whether a single pair is enough to take this time of day for a fixed one."""
    return time_of_day == 0 or time_of_day >= DAY - 60 or (from_date and time_of_day % 3600 == 0)


def _settled_kinds(conversion: _Conversion, sources: Sequence[Reading]) -> tuple[str, ...]:
    kinds = {_kind(format) for _, format in sources}
    if kinds & {"local", "utc"} and not conversion.shift and not offset_of(conversion.format):
        kinds |= {"local", "utc"}
    if "offset" in kinds and not conversion.source_zone:
        if all(offset_of(format) in (0, offset_of(conversion.format)) for _, format in sources) and "utc" not in kinds:
            return tuple(kind for kind in _KINDS if kind in kinds)
        kinds.add("utc")
    return tuple(kind for kind in _KINDS if kind in kinds)


@lru_cache(maxsize=512)
def _read_style(style: str) -> _Conversion:
    format, _, written = style.partition(";")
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
        options[name] = value
    shift = options.get("shift", "0s")
    return _Conversion(
        format,
        shift=int(shift[:-1]) * _SHIFT_UNITS[shift[-1]],
        at=options.get("at", ""),
        source_zone="zone" in options,
        day_first="order" in options,
        kinds=tuple(options["from"].split(",")) if "from" in options else _KINDS,
    )
