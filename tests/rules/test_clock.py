from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from envbuild.rules import clock

SIX = datetime(2025, 10, 2, 6, tzinfo=UTC).timestamp()
ISO = "%Y-%m-%dT%H:%M:%S"
TIMES = [
    ("2025-10-02T06:00:00Z", SIX, f"{ISO}Z"),
    ("2025-10-02T06:00:00.120Z", SIX + 0.12, f"{ISO}.%3fZ"),
    ("2025-10-02T06:00:00.123456000+00:00", SIX + 0.123456, f"{ISO}.%9f+00:00"),
    ("2025-10-02T08:00:00+0200", SIX, f"{ISO}+0200"),
    ("2025-10-02 00:30:00-05:30", SIX, "%Y-%m-%d %H:%M:%S-05:30"),
    ("2025-10-02 08:00:00+02", SIX, "%Y-%m-%d %H:%M:%S+02"),
    ("2025-10-02 08:00:00 +0200 CEST", SIX, "%Y-%m-%d %H:%M:%S +0200 CEST"),
    ("2025-10-02T06:00", SIX, "%Y-%m-%dT%H:%M"),
    ("2025-10-02", SIX - 6 * 3600, "%Y-%m-%d"),
    ("20251002T060000Z", SIX, "%Y%m%dT%H%M%SZ"),
    ("Thu, 02 Oct 2025 06:00:00 GMT", SIX, "%a, %d %b %Y %H:%M:%S GMT"),
    ("Thu, 2 Oct 2025 02:00:00 EDT", SIX, "%a, %-d %b %Y %H:%M:%S EDT"),
    ("Thursday, 02-Oct-25 06:00:00 GMT", SIX, "%A, %d-%b-%y %H:%M:%S GMT"),
    ("Thu Oct  2 06:00:00 2025", SIX, "%a %b %e %H:%M:%S %Y"),
    ("Thu Oct 02 2025 08:00:00 GMT+0200 (CEST)", SIX, "%a %b %d %Y %H:%M:%S GMT+0200 (CEST)"),
    ("October 2nd, 2025 at 6:00 am", SIX, "%B %-d%o, %Y at %-I:%M %P"),
    ("10/2/2025, 6:00:00 PM", SIX + 12 * 3600, "%m/%-d/%Y, %-I:%M:%S %p"),
    ("02.10.2025 06:00", SIX, "%d.%m.%Y %H:%M"),
    ("13/10/2025 06:00", SIX + 11 * 86400, "%d/%m/%Y %H:%M"),
    ("2025/10/02 06:00", SIX, "%Y/%m/%d %H:%M"),
    ("0001-01-01T00:00:00Z", -62135596800, f"{ISO}Z"),
    ("1970-01-01T00:00:00Z", 0, f"{ISO}Z"),
    ("9999-12-31T23:59:59.999Z", 253402300799.999, f"{ISO}.%3fZ"),
    (1759384800, SIX, "epoch_s"),
    (1759384800123, SIX + 0.123, "epoch_ms"),
    (1759384800123456, SIX + 0.123456, "epoch_us"),
    (1759384800123456000, SIX + 0.123456, "epoch_ns"),
    (1759384800.25, SIX + 0.25, "epoch_s_float"),
    ("1759384800123", SIX + 0.123, "epoch_ms_text"),
    ("1759384800.250000", SIX + 0.25, "epoch_s_text6"),
]


@pytest.mark.parametrize(("value", "instant", "format"), TIMES)
def test_parse_and_render(value, instant, format):
    assert clock.parse(value) == (instant, format)
    rendered = clock.render(instant, format)
    assert (rendered, type(rendered)) == (value, type(value))


@pytest.mark.parametrize(
    "value",
    [
        *("", "Harbour news 2025", "2025-13-01", "2025-02-30", "2025-10-02T25:00:00", "1.2.3", "10.0.0.1"),
        *("Fri, 02 Oct 2025 06:00:00 GMT", "10/2/2025 13:00 PM", "2025-10-02-notes", "20251002", "２０２５-10-02"),
        *(42, 5_000_000_000, -1759384800, True, float("nan"), float("inf"), 10**400),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_what_is_not_a_time(value):
    assert clock.parse(value) is None


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(st.integers(10**15, 3 * 10**15), st.sampled_from([format for _, _, format in TIMES]))
def test_whatever_is_rendered_reads_back(microseconds, format):
    value = clock.render(microseconds / 10**6, format)
    assert clock.render(*clock.parse(value)) == value


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        pytest.param(["2025-10-02T06:00:00.12Z", "2025-10-02T06:00:00.1234Z"], f"{ISO}%.4fZ", id="trimmed"),
        pytest.param(["2025-10-02T06:00:00", "2025-10-02T06:00:00.120000"], f"{ISO}%?6f", id="omitted-when-zero"),
        pytest.param(["2025-07-02T06:00:00+02:00", "2025-01-02T06:00:00+01:00"], f"{ISO}+01:00", id="summer-time"),
        pytest.param(["2025-07-02T06:00:00+01:00", "2025-01-02T06:00:00Z"], f"{ISO}Z", id="summer-time-from-z"),
        pytest.param(["May 12, 2025", "March 2, 2025"], "%B %-d, %Y", id="short-month-name"),
        pytest.param(["10/12/2025", "3/4/2025"], "%-m/%-d/%Y", id="unpadded"),
        pytest.param([1759384800, 1759384800.5], "epoch_s_float", id="whole-float"),
        pytest.param(["2025-07-02T06:00:00+05:00", "2025-01-02T06:00:00+01:00"], None, id="other-zone"),
        pytest.param(["2025-07-02T06:00:00+01:00", "2025-01-02T06:00:00"], None, id="zone-and-none"),
        pytest.param(["2025-07-02", "2025-01-02T06:00:00Z"], None, id="other-layout"),
        pytest.param([1759384800, 1759384800123], None, id="other-unit"),
        pytest.param([], None, id="none"),
    ],
)
def test_common_format(values, expected):
    assert clock.common_format(clock.parse(value)[1] for value in values) == expected


@pytest.mark.parametrize(
    ("format", "whole", "fractional", "seconds"),
    [
        ("%S%.6f", "00", "00.12", 1e-6),
        ("%S%?3f", "00", "00.120", 1e-3),
        ("%S", "00", "00", 1),
        ("%H:%M", "06:00", "06:00", 60),
        ("%d", "02", "02", 86400),
        ("epoch_ms", 1759384800000, 1759384800120, 1e-3),
    ],
)
def test_fractions_and_resolution(format, whole, fractional, seconds):
    assert (clock.render(SIX, format), clock.render(SIX + 0.12, format)) == (whole, fractional)
    assert clock.resolution(format) == seconds


@pytest.mark.parametrize(
    ("phrase", "span"),
    [
        ("9 minutes ago", (510, 600)),
        ("a second ago", (0.5, 2)),
        ("An hour ago", (1800, 7200)),
        ("3d ago", (216000, 345600)),
        ("now", (0, 1)),
        ("just now", (0, 60)),
        ("long ago", None),
        ("5ms ago", None),
    ],
)
def test_parse_ago(phrase, span):
    assert clock.parse_ago(phrase) == span


@pytest.mark.parametrize(
    ("seconds", "example", "expected"),
    [
        (0.2, "9 minutes ago", "now"),
        (1, "9 minutes ago", "a second ago"),
        (3700, "now", "an hour ago"),
        (3700, "1 minute ago", "1 hour ago"),
        (30, "Just now", "Just now"),
        (150, "Just now", "2 minutes ago"),
        (150, "3d ago", "2m ago"),
        (7300, "5 mins ago", "2 hrs ago"),
    ],
)
def test_render_ago(seconds, example, expected):
    assert clock.render_ago(seconds, example) == expected


DAY_END = [("2031-12-01", "2031-12-01T23:59:59Z")]
HTTP = [("2025-10-02T06:00:00", "Thu, 02 Oct 2025 06:00:00 GMT")]
WINTER = [("2025-01-10T06:00:00", "2025-01-10T07:00:00")]
SUMMER = [("2025-07-10T09:30:00", "2025-07-10T11:30:00")]
CONVERSIONS = {
    "time-of-day": (DAY_END, "2032-02-29", "2032-02-29T23:59:59Z"),
    "time-of-day-shown-only-for-dates": (DAY_END, "2032-02-29T10:00:00Z", None),
    "time-replaced": (
        [("2031-12-01T10:11:12Z", "2031-12-01T23:59:59Z")],
        "2032-01-05T01:00:00Z",
        "2032-01-05T23:59:59Z",
    ),
    "format": (HTTP, "2026-01-01T00:00:01Z", "Thu, 01 Jan 2026 00:00:01 GMT"),
    "offset-never-shown": (HTTP, "2026-01-01T00:00:01+02:00", None),
    "not-a-time": (HTTP, "soon", None),
    "zone-dropped": (
        [("2026-12-25T10:20:59.323759+0000", "2026-12-25T10:20:59.323759")],
        "2027-01-01T00:00:00.000001+0000",
        "2027-01-01T00:00:00.000001",
    ),
    "to-utc": (
        [("2025-10-02T08:00:00+02:00", "2025-10-02T06:00:00Z")],
        "2025-10-02T01:00:00-05:00",
        "2025-10-02T06:00:00Z",
    ),
    "wall-time-kept": (
        [("2025-10-02T08:00:00+02:00", "2025-10-02 08:00")],
        "2025-10-02T01:00:00-05:00",
        "2025-10-02 01:00",
    ),
    "offset-kept-or-fixed": ([("2025-10-02T08:00+02:00", "2025-10-02T08:00:00+02:00")], "2025-10-02T01:00-05:00", None),
    "epoch": ([(1759384800123, "2025-10-02T06:00:00Z")], 1759384861999, "2025-10-02T06:01:01Z"),
    "to-date": ([("2025-10-02T06:00:00Z", "2025-10-02")], "2025-12-31T23:59:59Z", "2025-12-31"),
    "day-first": ([("2025-10-02", "02/10/2025")], "2025-03-04", "04/03/2025"),
    "expiry": ([(1759384861, 1759384861 + 30 * 86400)], 1800000000, 1800000000 + 30 * 86400),
    "zone-in-the-season-seen": (WINTER, "2025-12-01T23:30:00", "2025-12-02T00:30:00"),
    "zone-in-another-season": (WINTER, "2025-08-01T10:00:00", None),
    "summer-time": (WINTER + SUMMER, "2026-08-01T10:00:00", "2026-08-01T12:00:00"),
    "from-summer-time": ([pair[::-1] for pair in WINTER + SUMMER], "2026-08-01T12:00:00", "2026-08-01T10:00:00"),
}


@pytest.mark.parametrize(("pairs", "source", "expected"), CONVERSIONS.values(), ids=CONVERSIONS)
def test_learned_conversion(pairs, source, expected):
    style = clock.fit(pairs)
    assert clock.apply(source, style) == expected
    assert all(clock.resembles(*pair) and clock.apply(pair[0], style) == pair[1] for pair in pairs)


@pytest.mark.parametrize(
    "pairs",
    [
        pytest.param([], id="no-evidence"),
        pytest.param([("2025-10-02", "2025-10-02")], id="unchanged"),
        pytest.param([("2025-10-02", "soon")], id="not-a-time"),
        pytest.param([("2025-10-02T06:00:00Z", "2025-10-02T06:07:13Z")], id="one-arbitrary-gap"),
        pytest.param([("2025-10-02", "2025-10-09")], id="one-pair-of-dates"),
        pytest.param([*DAY_END, ("2031-12-02", "2031-12-02T00:00:00Z")], id="contradiction"),
    ],
)
def test_no_conversion(pairs):
    assert clock.fit(pairs) is None


@pytest.mark.parametrize("result", ["2025-10-02T06:07:13Z", "soon", 7])
def test_unrelated_values_do_not_resemble(result):
    assert not clock.resembles("2025-10-02T06:00:00Z", result)


@pytest.mark.parametrize(
    ("style", "message"),
    [
        ("epoch_sm", "did you mean 'epoch_"),
        ("%Y-%Q", "unknown directive '%Q'"),
        ("%Y%", "unknown directive '%'"),
        ("%Y; shfit=+1h", "did you mean 'shift'"),
        ("%Y; at=noon", "like at=23:59:59"),
        ("%Y; zone=Europe/Berln", "did you mean 'Europe/Berlin'"),
    ],
)
def test_malformed_style(style, message):
    with pytest.raises(ValueError, match=message):
        clock.apply("2025-10-02", style)
