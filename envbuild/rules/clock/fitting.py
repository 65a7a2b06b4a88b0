"""Finding the conversions that explain one time written as another."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from envbuild.rules.clock.conversion import KINDS, Conversion
from envbuild.rules.clock.formats import DAY, Time, common_format, has_zone, offset_of, render, resolution, with_offset
from envbuild.rules.clock.reading import parse, read

Pair = tuple[Time, Time]
Reading = tuple[float, str]

_QUARTER_HOUR = 900
_WIDEST_ZONE = 14 * 3600
# One zone for each widespread pair of winter offset and summer-time calendar.
_SUMMER_TIME_ZONES = (
    "Europe/London", "Europe/Berlin", "Europe/Helsinki", "America/New_York", "America/Chicago", "America/Denver",
    "America/Los_Angeles", "Australia/Sydney", "Pacific/Auckland",
)  # fmt: skip


def resembles(source: Time, result: Time) -> bool:
    """True for two times that are whole minutes apart, or of which one is a date or the end of the other's day."""
    before = parse(source)
    after = before and parse(result)
    if not before or not after:
        return False
    step = max(resolution(before[1]), resolution(after[1]))
    gap = after[0] - before[0]
    if step == DAY or abs((gap + 30) % 60 - 30) < step + 1e-6:
        return True
    return abs(gap) < DAY and (after[0] + offset_of(after[1]) + 1) % DAY <= 1


def fit(pairs: Sequence[Pair]) -> str | None:
    """The style of the simplest conversions that explain all pairs; None when there is none or nothing changes."""
    if all(source == result for source, result in pairs):
        return None
    for source_day_first, result_day_first in [(False, False), (True, True), (True, False), (False, True)]:
        sources = [reading for source, _ in pairs if (reading := read(source, source_day_first))]
        results = [reading for _, result in pairs if (reading := read(result, result_day_first))]
        if not len(sources) == len(results) == len(pairs):
            return None
        for rivals in _proposals(sources, results):
            ordered = [replace(rival, day_first=source_day_first) for rival in rivals]
            if survivors := [conversion for conversion in ordered if _explains(conversion, pairs)]:
                return " | ".join(str(_limited_to_seen(conversion, sources)) for conversion in survivors)
    return None


def _explains(conversion: Conversion, pairs: Sequence[Pair]) -> bool:
    for source, result in pairs:
        converted = conversion.convert(source)
        # Comparing the readings forgives digits finer than a microsecond.
        if converted != result and (converted is None or parse(converted) != parse(result)):
            return False
    return True


def _proposals(sources: Sequence[Reading], results: Sequence[Reading]) -> Iterator[list[Conversion]]:
    """Groups of equally simple conversions, simplest first."""
    formats = [format for _, format in results]
    fixed = [Conversion(common)] if (common := common_format(formats)) else []
    movable = _movable_format(formats)
    following = [Conversion(movable, zone="source")] if movable else []
    zoned = [Conversion(movable, zone=zone) for zone in _SUMMER_TIME_ZONES if movable]
    # Times of one season cannot tell a fixed offset from a zone that has summer time.
    moved = any(
        offset_of(ours) not in (0, offset_of(theirs)) for ours, (_, theirs) in zip(formats, sources, strict=True)
    )
    yield fixed + zoned if moved else fixed
    yield following

    (before, source_format), (after, result_format) = min(zip(sources, results, strict=True))
    varied = len({instant for instant, _ in sources}) > 1
    time_of_day = (after + offset_of(result_format)) % DAY
    at = str(render(time_of_day, "%H:%M:%S%.6f"))
    from_date = resolution(source_format) == DAY
    if resolution(result_format) < DAY and (varied or _is_round(time_of_day, from_date)):
        yield [replace(conversion, at=at) for conversion in (fixed + zoned if moved else fixed)]
        yield [replace(conversion, at=at) for conversion in following]

    step = max(resolution(result_format), 1)
    shift = round(after // step * step - before // step * step)
    shifted = [replace(conversion, shift=shift) for conversion in fixed]
    if shift % _QUARTER_HOUR == 0 and abs(shift) <= _WIDEST_ZONE:
        rivals = [] if has_zone(result_format) else zoned
        rezoned = [replace(base, source_zone=zone) for base in fixed for zone in _SUMMER_TIME_ZONES]
        yield shifted + rivals + ([] if has_zone(source_format) else rezoned)
    # Any two times are some shift apart, so a single pair shows one only if it is zone-sized or whole days.
    elif varied or (shift % DAY == 0 and before % _QUARTER_HOUR):
        yield shifted


def _movable_format(formats: Sequence[str]) -> str | None:
    """The results' one format apart from their offsets, written for UTC."""
    if (common := common_format(with_offset(format, 3600) for format in formats)) is None:
        return None
    if any(format.endswith("Z") for format in formats):
        return common.removesuffix("+01:00") + "Z"
    return with_offset(common, 0)


def _is_round(time_of_day: float, from_date: bool) -> bool:
    """Whether a single pair is enough to take this time of day for a fixed one."""
    return time_of_day == 0 or time_of_day >= DAY - 60 or (from_date and time_of_day % 3600 == 0)


def _limited_to_seen(conversion: Conversion, sources: Sequence[Reading]) -> Conversion:
    kinds = {conversion.kind_of(format) for _, format in sources}
    in_utc = not (conversion.shift or conversion.zone or conversion.source_zone or offset_of(conversion.format))
    if in_utc and kinds & {"local", "utc"}:
        kinds |= {"local", "utc"}
    if "offset" in kinds:
        kinds |= {"utc", "same-offset"}
    return replace(conversion, kinds=tuple(kind for kind in KINDS if kind in kinds))
