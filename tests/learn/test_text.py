"""Slugs, text, times and exact values, as a whole application shows them."""

import html
import re
import unicodedata
from datetime import timedelta, timezone
from email.utils import format_datetime
from urllib.parse import quote

from markdown_it import MarkdownIt

from tests.support.application import Reply, route, slugify
from tests.support.collection import CREATED, HELD, Folders, create, deriving, plain, session
from tests.support.twins import cases, learned


def unaccented(title):
    return unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode()


LONG = ["A very long account of the spring floods", "Notes taken on the slow train to the northern coast"]
TRANSFORMS = {
    "slug with underscores": (lambda title: slugify(title, "_"), [], "Lamp Oil Stock"),
    "slug that keeps case": (lambda title: "-".join(title.split()), [], "Lamp OIL stock"),
    "slug without accents": (lambda title: slugify(unaccented(title)), ["Café Señor", "Crème Brûlée"], "Élan Olé"),
    "slug that drops apostrophes": (lambda title: slugify(title.replace("'", "")), ["Ann's Desk"], "Don't Panic"),
    "slug that splits at apostrophes": (slugify, ["Ann's Desk"], "Don't Panic"),
    "slug without symbols": (slugify, ["Ready, Set: Go!", "Why (Not)?"], "Wait, What (Again)!"),
    "slug cut to a length": (lambda title: slugify(title)[:20], LONG, "Seventeen reasons against moving house"),
    "trimmed": (str.strip, ["  Padded Out ", " Left Only"], "   Lamp Oil  "),
    "upper case": (str.upper, [], "Lamp oil"),
    "lower case": (str.lower, [], "Lamp OIL"),
    "escaped": (lambda title: html.escape(title, quote=False), ["Salt & Pepper", "1 < 2 > 0"], "x < y & z"),
    "wrapped": (lambda title: f"<p>{title}</p>\n", [], "Lamp Oil"),
    "markdown": (MarkdownIt().render, ["Some **bold** words", "# Heading\n\nand *more*"], "An *odd* **pair**"),
    "percent-encoded": (lambda title: f"/find?q={quote(title, safe='')}", ["Salt & Pepper/Mill"], "Oil & Wick/Set"),
    "excerpt of characters": (
        lambda title: title if len(title) <= 24 else title[:24] + "...",
        LONG,
        "Seventeen reasons against moving house",
    ),
    "excerpt of words": (
        lambda title: " ".join(title.split()[:5]) + " […]" * (len(title.split()) > 5),
        [*LONG, "It is so to be at sea"],
        "Ten or so reasons against moving house",
    ),
}


@cases(("derive", "shown", "asked"), TRANSFORMS)
def test_a_transform_that_was_shown_is_applied_to_new_text(derive, shown, asked):
    learned(Folders(deriving("display", derive)), session([*CREATED, *shown])).twins().agree(create(asked))


@cases(
    ("derive", "shown", "asked"),
    {name: case for name, case in TRANSFORMS.items() if name.startswith("slug") and case[1] not in ([], LONG)},
)
def test_a_slug_option_that_was_not_shown_is_not_guessed(derive, shown, asked):
    learned(Folders(deriving("display", derive)), session()).twins().never_wrong(create(asked))


def test_a_transform_outside_the_language_is_withheld():
    scrambled = deriving("display", lambda title: re.sub("[aeiou]", "", title)[::-1])
    learned(Folders(scrambled), session()).twins().withhold(create("Lamp Oil"), "/display")


@cases(
    "spell",
    {
        "seconds in UTC": lambda now: now.strftime("%Y-%m-%dT%H:%M:%SZ"),
        "milliseconds": lambda now: now.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        "microseconds and an offset": lambda now: now.isoformat(),
        "another zone": lambda now: now.astimezone(timezone(timedelta(hours=5.5))).isoformat(timespec="seconds"),
        "no zone": lambda now: now.strftime("%Y-%m-%d %H:%M:%S"),
        "as in HTTP": lambda now: format_datetime(now, usegmt=True),
        "epoch seconds": lambda now: int(now.timestamp()),
        "epoch milliseconds": lambda now: int(now.timestamp() * 1000),
        "a date": lambda now: now.date().isoformat(),
    },
)
def test_a_new_time_has_the_format_and_zone_of_the_application(spell):
    folders = Folders(lambda application, sent: {**plain(application, sent), "made": spell(application.now)})
    learned(folders, session()).twins().agree(create("Lamp Oil"), "GET /api/folders")


def test_the_clock_starts_after_the_recording_and_advances_with_each_write():
    folders = Folders(lambda application, sent: {**plain(application, sent), "made": application.stamp()})
    sandbox = learned(folders, session()).environment.sandbox()
    first, second = (sandbox.call("POST", "/api/folders", json={"title": each}).json()["made"] for each in "AB")
    assert "2026-03-02T09:00:25Z" < first < second


@cases(
    ("recorded", "asked"),
    {
        "integers beyond a double": ([2**53 + 1, 2**53 + 3, 2**62 + 1], 2**53 + 5),
        "integers beyond 64 bits": ([2**64 + 1, 10**30 + 7, -(2**70)], 10**25 + 1),
        "leading zeros": (["007", "010", "0"], "0042"),
        "whole floats": ([1.0, 2.5, 100.0], 3.0),
        "integers among floats": ([1.0, 2, 2.5], 4),
        "unicode": (["naïve ☃", "日本語", "👩‍🚀 e\u0301"], "עברית \u2028 𝒳"),
        "words that YAML reads otherwise": (["no", "null", "1e3"], "~"),
        "braces": (["{id}", "{{title}}", "}{"], "{slug(title)}"),
    },
)
def test_values_come_back_as_they_went_in(recorded, asked):
    held = [{"title": title, "value": value} for title, value in zip(HELD, recorded * 2, strict=True)]
    bodies = [{"title": title, "value": value} for title, value in zip(CREATED, recorded, strict=True)]
    twins = learned(Folders(plain, held), session(bodies)).twins()
    twins.agree("GET /api/folders/12", create("Lamp Oil", value=asked), "GET /api/folders/<id>", "GET /api/folders")


@cases("constant", {"large": 2**70, "zeros": "007", "float": 1.0, "yaml": "no", "date": "2001-02-03", "braces": "{id}"})
def test_a_constant_survives_the_model_file(constant):
    learned(Folders(deriving("edition", lambda title: constant)), session()).twins().agree(create("Lamp Oil"))


def test_a_binary_body_comes_back_byte_for_byte():
    blob = bytes(range(256)) * 3

    class Exporting(Folders):
        @route("GET /api/backup")
        def backup(self):
            return Reply(200, blob, {"content-type": "application/octet-stream"})

    answer = learned(Exporting(plain), ["GET /api/backup", *session()]).environment.sandbox().call("GET", "/api/backup")
    assert (answer.body, answer.header("content-type")) == (blob, "application/octet-stream")
