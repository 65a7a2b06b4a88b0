"""Time formats: strftime-like text whose literal zone (`+02:00`, `EST`) is also the offset to write in."""

import re
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from decimal import Decimal
from functools import lru_cache, partial
from operator import attrgetter

from envbuild.rules.near_match import unknown_word

Time = str | int | float

EPOCH = datetime(1970, 1, 1)
DAY = 86400
MONTHS = (
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
)  # fmt: skip
PRESS_MONTHS = ("Jan.", "Feb.", "March", "April", "May", "June", "July", "Aug.", "Sept.", "Oct.", "Nov.", "Dec.")
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
ZONE_HOURS = {
    "UTC": 0, "GMT": 0, "UT": 0, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9,
    "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
}  # fmt: skip
PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}

_EPOCH_FORMAT = re.compile(r"epoch_(s|ms|us|ns)(?:_(float)|_(text)([1-9])?)?")
_DIRECTIVE = re.compile(r"%(?:[.?]?[1-9]f|-?.?)", re.DOTALL)
_FRACTION = re.compile(r"[.,]%([1-9])f|%[.?]([1-9])f")
_OFFSET = re.compile(r"([+-])(\d\d)(?:(:?)(\d\d))?|(?<=[SMf])Z")
_ZONE_NAME = re.compile(rf"\b(?:{'|'.join(ZONE_HOURS)})\b")
_LATEST = (datetime.max - EPOCH) // timedelta(microseconds=1)
_EARLIEST = (datetime.min - EPOCH) // timedelta(microseconds=1)

_NUMBERS: dict[str, Callable[[datetime], int]] = {
    "m": lambda moment: moment.month,
    "d": lambda moment: moment.day,
    "H": lambda moment: moment.hour,
    "I": lambda moment: moment.hour % 12 or 12,
    "M": lambda moment: moment.minute,
    "S": lambda moment: moment.second,
    "y": lambda moment: moment.year % 100,
}
_TEXTS: dict[str, Callable[[datetime], str]] = {
    "Y": lambda moment: f"{moment.year:04}",
    "B": lambda moment: MONTHS[moment.month - 1],
    "b": lambda moment: MONTHS[moment.month - 1][:3],
    "N": lambda moment: PRESS_MONTHS[moment.month - 1],
    "A": lambda moment: WEEKDAYS[moment.weekday()],
    "a": lambda moment: WEEKDAYS[moment.weekday()][:3],
    "e": lambda moment: f"{moment.day:2}",
    "o": lambda moment: {1: "st", 2: "nd", 3: "rd", 21: "st", 22: "nd", 23: "rd", 31: "st"}.get(moment.day, "th"),
    "p": lambda moment: "AM" if moment.hour < 12 else "PM",
    "P": lambda moment: "am" if moment.hour < 12 else "pm",
    "f": lambda moment: f"{moment.microsecond:06}",
    "%": lambda _: "%",
}
_PADDED = {
    code: (f"%0{width}d", attrgetter(name))
    for code, width, name in zip(
        "YmdHMSf", "4222226", ("year", "month", "day", "hour", "minute", "second", "microsecond"), strict=True
    )
}


def render(instant: float, format: str) -> Time:
    """`instant`, in seconds since the epoch, written in `format`. What is finer than the format is cut off."""
    check_format(format)
    microseconds = to_microseconds(instant)
    if epoch := _EPOCH_FORMAT.fullmatch(format):
        return _render_epoch(microseconds, epoch)
    local = min(max(microseconds + offset_of(format) * 10**6, _EARLIEST), _LATEST)
    moment = EPOCH + timedelta(microseconds=local)
    layout, writers = _layout(format)
    return layout % tuple([write(moment) for write in writers])


@lru_cache(maxsize=1024)
def _layout(format: str) -> tuple[str, list[Callable[[datetime], object]]]:
    """The format with a `%` placeholder for each directive, and what fills each."""
    codes = [directive[1:] for directive in _DIRECTIVE.findall(format)]
    layout = _DIRECTIVE.sub(lambda found: _PADDED[found[0][1:]][0] if found[0][1:] in _PADDED else "%s", format)
    return layout, [_PADDED[code][1] if code in _PADDED else partial(_render_directive, code) for code in codes]


def to_microseconds(instant: float) -> int:
    # The float's shortest decimal is the time that was meant, even in years where a float is coarser than that.
    return round(Decimal(repr(instant)).scaleb(6))


def _render_epoch(microseconds: int, format: re.Match[str]) -> Time:
    unit, as_float, as_text, digits = format.groups()
    whole, rest = divmod(microseconds * PER_SECOND[unit], 10**6)
    if as_float:
        return microseconds * PER_SECOND[unit] / 10**6
    if digits:
        return f"{whole}.{f'{rest:06}000'[: int(digits)]}"
    return str(whole) if as_text else whole


def _render_directive(code: str, moment: datetime) -> str:
    if code in _TEXTS:
        return _TEXTS[code](moment)
    if code[-1] in _NUMBERS:
        return str(_NUMBERS[code[-1]](moment)).zfill(1 if code[0] == "-" else 2)
    digits = f"{moment.microsecond:06}000"[: int(code[-2])]
    if code[0] == ".":
        return f".{digits}".rstrip("0").rstrip(".")
    if code[0] == "?":
        return f".{digits}" if int(digits) else ""
    return digits


@lru_cache(maxsize=1024)
def check_format(format: str) -> None:
    if _EPOCH_FORMAT.fullmatch(format):
        return
    directives = _DIRECTIVE.findall(format)
    if not directives:
        examples = ["%Y-%m-%dT%H:%M:%SZ", *(f"epoch_{unit}" for unit in PER_SECOND), "epoch_s_float", "epoch_s_text"]
        raise unknown_word("time format", format, examples)
    for directive in directives:
        code = directive[1:]
        if code not in _TEXTS and code.removeprefix("-") not in _NUMBERS and not re.fullmatch(r"[.?]?[1-9]f", code):
            known = " ".join(f"%{letter}" for letter in [*_NUMBERS, *_TEXTS])
            raise ValueError(
                f"unknown directive {directive!r} in time format {format!r}: use {known} or %3f, "
                "and write a zone as it appears, such as Z or +02:00"
            )


@lru_cache(maxsize=1024)
def offset_of(format: str) -> int:
    """Seconds east of UTC; 0 for a format with no zone."""
    offset = _OFFSET.search(format)
    if offset and offset[1]:
        return int(offset[1] + "1") * (int(offset[2]) * 3600 + int(offset[4] or 0) * 60)
    name = _ZONE_NAME.search(format)
    return ZONE_HOURS[name[0]] * 3600 if name else 0


def has_zone(format: str) -> bool:
    return format.startswith("epoch") or bool(_OFFSET.search(format) or _ZONE_NAME.search(format))


def with_offset(format: str, seconds: int) -> str:
    """The format with its numeric zone, if it has one, changed to another offset."""

    def spelled(old: re.Match[str]) -> str:
        if old[0] == "Z" and not seconds:
            return "Z"
        hours, minutes = divmod(abs(seconds) // 60, 60)
        tail = "" if old[2] and not old[4] and not minutes else f"{':' if old[3] is None else old[3]}{minutes:02}"
        return f"{'-' if seconds < 0 else '+'}{hours:02}{tail}"

    return _OFFSET.sub(spelled, format, count=1)


@lru_cache(maxsize=1024)
def resolution(format: str) -> float:
    """The smallest step, in seconds, that the format shows; never finer than a microsecond."""
    check_format(format)
    if epoch := _EPOCH_FORMAT.fullmatch(format):
        return 1e-6 if epoch[2] else max(1e-6, 1 / (PER_SECOND[epoch[1]] * float(10 ** int(epoch[4] or 0))))
    codes = [directive[1:] for directive in _DIRECTIVE.findall(format)]
    if digits := [int(code[-2:-1] or 6) for code in codes if code.endswith("f")]:
        return 1 / float(10 ** min(max(digits), 6))
    letters = {code[-1] for code in codes}
    return 1.0 if "S" in letters else 60.0 if "M" in letters else 3600.0 if letters & {"H", "I"} else float(DAY)


def common_format(formats: Iterable[str]) -> str | None:
    """One format for values that differ only by trimmed fraction digits, padding or summer time; else None."""
    distinct = set(formats)
    for merge in (_merge_epochs, _merge_fractions, _merge_ambiguous, _merge_offsets):
        if len(distinct) > 1:
            distinct = merge(distinct)
    return distinct.pop() if len(distinct) == 1 else None


def _merge_epochs(formats: set[str]) -> set[str]:
    # JSON writers drop the fraction of a float that happens to be whole.
    floats = {format for format in formats if f"{format}_float" not in formats}
    return {max(floats)} if all(re.fullmatch(r"epoch_s_text\d?", format) for format in floats) else floats


def _merge_fractions(formats: set[str]) -> set[str]:
    fractions = [_FRACTION.search(format) for format in formats]
    widths = {int(fraction[1] or fraction[2]) for fraction in fractions if fraction}
    if len({fraction and fraction[0] for fraction in fractions}) == 1:
        return formats
    trimmed = len(widths) > 1 or widths.isdisjoint({3, 6}) or any("%." in format for format in formats)
    merged = f"%S%{'.' if trimmed else '?'}{max(widths)}f"
    return {_FRACTION.sub("", format).replace("%S", merged) for format in formats}


def _merge_ambiguous(formats: set[str]) -> set[str]:
    """`12` does not show its padding, nor `May` its length; the reader's guess yields to a value that does."""
    month_first = any(re.search("%[BbN] %-?d", format) for format in formats)
    day = ("%-d", "%d") if month_first and not any(format.startswith("%a %b") for format in formats) else ("%d", "%-d")
    months = [("%b", "%B"), ("%b", "%N"), ("%B", "%N")]
    for guess, shown in [day, ("%d", "%e"), ("%m", "%-m"), ("%H", "%-H"), ("%-I", "%I"), *months]:
        if any(shown in format for format in formats):
            formats = {format.replace(guess, shown) for format in formats}
    return formats


def _merge_offsets(formats: set[str]) -> set[str]:
    offsets = sorted({offset_of(format) for format in formats})
    shapes = {_ZONE_NAME.sub("", with_offset(format, 3600)) for format in formats}
    if len(formats) == len(offsets) == 2 and offsets[1] - offsets[0] == 3600 and len(shapes) == 1:
        return {min(formats, key=offset_of)}
    return formats
