import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from envbuild.rules import slug
from envbuild.rules.slug.characters import PARENTS
from envbuild.rules.slug.dialects import DIALECTS
from envbuild.rules.slug.speller import SETTINGS

FOLDED = [
    ("Oars & Rowlocks", "oars-rowlocks"),
    ("Åsa's Façade TOUR", "asas-facade-tour"),
    ("Fish &amp; Chips", "fish-chips"),
    ("Renee.Tallis", "renee-tallis"),
    ("Crème brûlée: l'été!", "creme-brulee-lete"),
]
ENCODED = [("Knots & Hitches", "Knots-%26-Hitches"), ("Marées d'équinoxe", "Mar%C3%A9es-d%27%C3%A9quinoxe")]
CLEANED = [
    ("Zoë's Café & KPIs", "Zoës-Café--KPIs"),
    ("cider press 2", "cider-press-2"),
    ("profit-loss", "profit-loss"),
]
PLAIN = [("Harbour News", "harbour-news"), ("Tide tables", "tide-tables")]
CUT = [
    ("The long and winding road to the harbour", "the-long-and-winding-roa"),
    ("Seventeen uses for an old anchor chain", "seventeen-uses-for-an-ol"),
]
CUT_AT_WORDS = [
    ("The long and winding roadway to the harbour", "the-long-and-winding"),
    ("Seventeen uses for an old anchor chain", "seventeen-uses-for-an-old"),
]
LOVE = [*PLAIN, ("I ♥ é", "i-adore-e")]
SIGNS_KEPT = [("Tide – tables, too", "tide-–-tables-too"), ("Café é", "cafe-e")]
ODD = [*PLAIN, ("Ready, set, row", "ready-set-row"), ("Oars ^ pins", "oars-~~-pins")]
ANDED = [("Müller & Söhne's", "mueller-and-soehnes")]
GERMAN = [("Müller & Söhne", "mueller-und-soehne")]


@pytest.mark.parametrize(
    ("pairs", "title", "expected"),
    [
        pytest.param(FOLDED, "Søren & Niña, på tur?", "soren-nina-pa-tur", id="other-accents-and-punctuation"),
        pytest.param(ENCODED, "Søren: why?", "S%C3%B8ren%3A-why%3F", id="percent-encoded"),
        pytest.param(CLEANED, "Ñu & Straße!", "Ñu--Straße", id="accents-and-runs-kept"),
        pytest.param(PLAIN, "Boat Show: day 2!", None, id="punctuation-that-dialects-dispute"),
        pytest.param(PLAIN, "Boat Show 2", "boat-show-2", id="plain-title"),
        pytest.param(PLAIN, "Salt & Pepper", None, id="ampersand-never-shown"),
        pytest.param(FOLDED[3:], "Salt & Pepper", None, id="ampersand-not-taken-from-a-dialect"),
        pytest.param(FOLDED[:1], "Café", None, id="accents-never-shown"),
        pytest.param(FOLDED[:1], "Salt & Pepper", "salt-pepper", id="ampersand-dropped"),
        pytest.param(FOLDED[:1], "R&D", None, id="dropped-or-separator-still-open"),
        pytest.param([("Oars & Pins", "oars-and-pins")], "Salt & Pepper", "salt-and-pepper", id="ampersand-as-word"),
        pytest.param(GERMAN, "Öl & Ärger", "oel-und-aerger", id="german"),
        pytest.param([("tide tables", "tide-tables")], "Boat Show", None, id="case-never-shown"),
        pytest.param([("Tides", "tides")], "Boat Show", None, id="separator-never-shown"),
        pytest.param([("Tide tables", "tide_tables")], "Boat Show", "boat_show", id="underscore"),
        pytest.param([("Tide tables", "tidetables")], "Boat Show", "boatshow", id="no-separator"),
        pytest.param([("Tide tables", "TIDE_TABLES")], "Boat Show", "BOAT_SHOW", id="upper"),
        pytest.param([("tide tables", "Tide_tables")], "boat Show", "Boat_Show", id="first-letter-raised"),
        pytest.param([("Tide tables", "Tide_tables")], "boat show", None, id="first-letter-never-shown-small"),
        pytest.param([("tideTable v2", "tide-table-v-2")], "boatShow 4x", "boat-show-4-x", id="camel-and-digits"),
        pytest.param(CUT, "Abcdefghij klmnopqrst uvwxyz", "abcdefghij-klmnopqrst-uv", id="length"),
        pytest.param(CUT_AT_WORDS, "Abcdefghij klmnopqrst uvwxyzabcd", "abcdefghij-klmnopqrst", id="length-at-a-word"),
        pytest.param(CUT_AT_WORDS, "Abcdefghij klmnopqrst uvwx yz", None, id="length-within-the-open-range"),
        pytest.param([*PLAIN, ("I ♥ é", "i-adore-e")], "Café", "cafe", id="own-table-costs-only-its-class"),
        pytest.param([*PLAIN, ("I ♥ é", "i-adore-e")], "A ♦ b", None, id="own-table-is-not-guessed"),
        pytest.param([("Привет мир", "privet-mir"), *PLAIN], "Щука", None, id="letter-that-tables-dispute"),
        pytest.param([("Щука река", "shchuka-reka"), *PLAIN], "Лещ", "leshch", id="disputed-letter-that-was-shown"),
        pytest.param([("Щёлк река", "shchiolk-reka"), *PLAIN], "Лещ", None, id="two-open-letters-side-by-side"),
        pytest.param(LOVE, "We ♥ boats", "we-adore-boats", id="own-word-that-was-shown"),
        pytest.param(LOVE, "We♥boats", None, id="own-word-may-or-may-not-part-its-neighbours"),
        pytest.param([*PLAIN, ("Ship ½ é", "ship-half-e")], "Fore – aft", "fore-aft", id="odd-sign-spares-dashes"),
        pytest.param(SIGNS_KEPT, "Fore — aft…", "fore-—-aft…", id="one-sign-speaks-for-its-class"),
        pytest.param(ODD, "Boat show, day 2", "boat-show-day-2", id="odd-title-spares-the-rule"),
        pytest.param(ODD, "Knots ^ bends", None, id="odd-title-costs-its-own-kind"),
        pytest.param(ANDED, "iPad cases", None, id="splitting-words-is-not-taken-from-a-dialect"),
    ],
)
def test_learned_style_spells_a_new_title(pairs, title, expected):
    assert slug.apply(title, slug.fit(pairs)) == expected


@pytest.mark.parametrize("pairs", [FOLDED, ENCODED, CLEANED, PLAIN, CUT, CUT_AT_WORDS, GERMAN])
def test_style_is_one_line_that_reproduces_its_evidence_in_any_order(pairs):
    style = slug.fit(pairs)
    assert re.fullmatch(r"[\w =|;,:?-]{1,250}", style)
    assert style == slug.fit(pairs[::-1])
    assert [(title, slug.apply(title, style)) for title, _ in pairs] == pairs
    assert all(slug.resembles(*pair) for pair in pairs)


@pytest.mark.parametrize(
    "pairs",
    [
        pytest.param([], id="no-evidence"),
        pytest.param([("Oars & Pins", "oars-pins"), ("Salt & Tar", "salt-and-tar")], id="ampersand-both-ways"),
        pytest.param([("Tide tables", "tide-tables"), ("Boat show", "boat_show")], id="two-separators"),
        pytest.param([*PLAIN, ("New name", "old-name")], id="renamed"),
        pytest.param([*PLAIN, ("Boats", "boats-2")], id="suffix"),
        pytest.param([("Draft", "")], id="empty-slug"),
        pytest.param([("Привет", "a7f3"), ("Мир", "b91c")], id="token-beside-another-script"),
    ],
)
def test_nothing_is_learned(pairs):
    assert slug.fit(pairs) is None


@pytest.mark.parametrize(
    ("title", "result"),
    [
        ("Harbour News", "tide-tables"),
        ("Harbour News", "harbour"),
        ("Harbour News", "Harbour News"),
        ("", "a"),
        ("a", ""),
    ],
)
def test_unrelated_text_does_not_resemble(title, result):
    assert not slug.resembles(title, result)


@pytest.mark.parametrize(
    ("style", "expected"),
    [
        ("", "zoes-r-d-cafe"),
        ("separator=underscore case=upper", "ZOES_R_D_CAFE"),
        ("ampersand=word:and", "zoes-r-and-d-cafe"),
        ("django", "zoes-rd-cafe"),
        ("python-slugify; length=7", "zoe-s-r"),
        ("django | python-slugify", None),
        ("case=lower,keep", None),
        ("unseen=accents", None),
        ("ë=join:ee", "zoees-r-d-cafe"),
    ],
)
def test_hand_written_style(style, expected):
    assert slug.apply("Zoë's R&D Café", style) == expected


@pytest.mark.parametrize(
    ("style", "message"),
    [
        ("djnago", "did you mean 'django'"),
        ("seperator=dot", "did you mean 'separator'"),
        ("case=lowr", "did you mean 'lower'"),
        ("ampersand=and", "word:and"),
        ("length=0", "positive whole number"),
        ("django lower", "NAME=VALUE"),
        ("django |", "nothing on one side"),
    ],
)
def test_malformed_style(style, message):
    with pytest.raises(ValueError, match=message):
        slug.apply("A title", style)


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.sampled_from(sorted(DIALECTS)), st.lists(st.text("abXY12 &'.:-_éøß", max_size=12), min_size=1, max_size=5))
def test_a_dialect_is_never_contradicted_by_what_is_learned_from_it(dialect, tails):
    pairs = [(title, slug.apply(title, dialect)) for title in (f"Tide table{tail}" for tail in tails)]
    style = slug.fit(pairs)
    for title in ["Salt & Pepper", "Zoë's café", "v2.1: Straße", "snake_case", "A - b"]:
        assert slug.apply(title, style) in (None, slug.apply(title, dialect))


def test_every_dialect_and_option_is_documented():
    page = (Path(__file__).parents[2] / "docs/spelling.md").read_text(encoding="utf-8")
    assert [name for name in [*DIALECTS, *SETTINGS, *PARENTS] if f"`{name}`" not in page] == []
