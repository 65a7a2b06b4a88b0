"""Recognising a time and the format that it is written in."""

import re
from datetime import datetime
from functools import cache, lru_cache

from envbuild.rules.clock.formats import (
    EPOCH,
    MONTHS,
    PER_SECOND,
    PRESS_MONTHS,
    WEEKDAYS,
    ZONE_HOURS,
    Time,
    offset_of,
    render,
)

# A number is taken for a time only between the starts of 2001 and 2101.
_FIRST_EPOCH, _LAST_EPOCH = 978_307_200, 4_133_980_800
_EPOCH_TEXT = re.compile(r"([1-9][0-9]{8,18})(?:\.([0-9]{1,9}))?")
_COULD_BE_TIME = re.compile(r"\d{1,4}[-/. ]|\d{8}T|\d\d?(?:st|nd|rd|th) |[ADFJMNOSTW][a-z]{2,8}[,.]? .*\d\d", re.ASCII)
_MONTH_NUMBERS = {name[:3]: number for number, name in enumerate(MONTHS, 1)}


@cache
def _layouts(day_first: bool) -> list[re.Pattern[str]]:
    def names(words: tuple[str, ...]) -> str:
        return "|".join([*words, *(word[:3] for word in words)])

    year, month, day = r"(?P<Y>\d{4})", r"(?P<m>\d\d?)", r"(?P<d>\d\d?)"
    name, weekday = (
        f"(?P<b>{'|'.join(map(re.escape, PRESS_MONTHS))}|{names(MONTHS)})",
        f"(?:(?P<a>{names(WEEKDAYS)}),? )?",
    )
    ordinal = f"{day}(?P<o>st|nd|rd|th)?"
    fraction = r"(?:[.,](?P<f>\d{1,9}))?"
    clock = rf"(?P<H>\d\d?):(?P<M>\d\d)(?::(?P<S>\d\d){fraction})?(?:[ \u202f]?(?P<p>[AP]M|[ap]m))?"
    offset = r"[+-](?:[01]\d|2[0-3])(?::?[0-5]\d)?"
    zone = rf"(?:Z| ?(?:GMT|UTC)?{offset}(?: [A-Z]{{3,4}}| \([A-Za-z ]+\))?| (?:{'|'.join(ZONE_HOURS)}))?"
    time = f"(?:(?:T|,? | at ){clock}{zone})?"
    slashed = [f"{month}[-/]{day}[-/]{year}{time}", f"{day}[-/.]{month}[-/.]{year}{time}"]
    layouts = [
        rf"{year}-(?P<m>\d\d)-(?P<d>\d\d){time}",
        rf"{year}/{month}/{day}{time}",
        rf"{year}(?P<m>\d\d)(?P<d>\d\d)T(?P<H>\d\d)(?P<M>\d\d)(?P<S>\d\d){fraction}{zone}",
        rf"{weekday}{ordinal}[ -]{name},?[ -](?:{year}|(?P<y>\d\d)){time}",
        rf"{weekday}{name} {ordinal},? {year}{time}",
        rf"{weekday}{name} (?P<d>[ \d]?\d) {clock}{zone} {year}",
        *(reversed(slashed) if day_first else slashed),
    ]
    return [re.compile(layout, re.ASCII) for layout in layouts]


def parse(value: Time) -> tuple[float, str] | None:
    """Seconds since the epoch and the format, or None for what is not a time. Text with no zone is read as UTC."""
    return read(value, day_first=False)


def read(value: Time, day_first: bool) -> tuple[float, str] | None:
    """As `parse`; `day_first` says how to take a date such as 01/02/2031 that reads both ways."""
    if isinstance(value, str):
        if not 8 <= len(value) <= 80:
            return None
        if digits := _EPOCH_TEXT.fullmatch(value):
            return _read_epoch(float(value) if digits[2] else int(value), f"_text{len(digits[2] or '') or ''}")
        return _read_text(value, day_first) if _COULD_BE_TIME.match(value) else None
    return _read_epoch(value, "_float" if isinstance(value, float) else "")


def _read_epoch(number: float, suffix: str) -> tuple[float, str] | None:
    for unit, per_second in PER_SECOND.items():
        if _FIRST_EPOCH * per_second <= number < _LAST_EPOCH * per_second:
            # Nanoseconds are cut, not rounded, as they are in text.
            seconds = number // 1000 / 10**6 if unit == "ns" else number / per_second
            return seconds, f"epoch_{unit}{suffix}"
    return None


@lru_cache(maxsize=16384)
def _read_text(text: str, day_first: bool) -> tuple[float, str] | None:
    for layout in _layouts(day_first):
        if (match := layout.fullmatch(text)) and (reading := _read_match(match)):
            return reading
    return None


def _read_match(match: re.Match[str]) -> tuple[float, str] | None:
    fields = {name: text for name, text in match.groupdict().items() if text}
    try:
        moment = _moment(fields)
    except ValueError:
        return None
    format = match.string
    for name in sorted(fields, key=match.start, reverse=True):
        format = format[: match.start(name)] + _directive(name, fields, match) + format[match.end(name) :]
    instant = (moment - EPOCH).total_seconds() - offset_of(format)
    # Writing it back catches a wrong weekday or hour, and a fraction that a float cannot hold in a distant year.
    expected = re.sub(r"(?<=[.,]\d{6})\d+", lambda finer: "0" * len(finer[0]), match.string)
    return (instant, format) if render(instant, format) == expected else None


def _moment(fields: dict[str, str]) -> datetime:
    year = int(fields["Y"]) if "Y" in fields else 1970 + (int(fields["y"]) - 70) % 100
    month = _MONTH_NUMBERS[fields["b"][:3]] if "b" in fields else int(fields["m"])
    hour, minute, second = (int(fields.get(name, 0)) for name in "HMS")
    if "p" in fields:
        hour = hour % 12 + (12 if fields["p"].lower() == "pm" else 0)
    return datetime(year, month, int(fields["d"]), hour, minute, second, int(fields.get("f", "").ljust(6, "0")[:6]))


def _directive(name: str, fields: dict[str, str], match: re.Match[str]) -> str:
    text = fields[name]
    match name:
        case "f":
            return f"%{len(text)}f"
        case "b" if text.endswith("."):
            return "%N"
        case "a" | "b":
            return f"%{name.upper() if len(text) > 3 else name}"
        case "p":
            return "%p" if text.isupper() else "%P"
        case "H" if "p" in fields:
            return "%I" if text[0] == "0" else "%-I"
        case "d" if text[0] == " ":
            return "%e"
        case "d" if "b" in fields and match.start("b") < match.start("d") and not re.match(r"\w{3} \w{3} ", match[0]):
            # Prose such as "March 12, 2031" does not pad its days.
            return "%d" if text[0] == "0" else "%-d"
    return f"%-{name}" if len(text) == 1 else f"%{name}"
