import hashlib
from pathlib import Path

import pytest

from envbuild.rules import text
from envbuild.rules.text.features import FEATURES
from envbuild.rules.text.steps import KINDS

ONCE = [("Food & Drink", "Food &amp; Drink"), ("Fish &amp; Chips", "Fish &amp; Chips")]
CURLED = [("A buyer's", "A buyer&#8217;s"), ("Oars & Pins", "Oars &#038; Pins")]
WRAPPED = [("Meet.", "<p>Meet.</p>\n"), ("<p>A.</p>", "<p>A.</p>\n"), ("", "")]
BLOCK = "<!-- x -->\n<p>W.</p>\n<!-- /x -->"
STORY = "The tide came in over the flats and lifted every boat"
OTHER = "Seventeen good uses for an old anchor chain in winter"
NESTED = ("<ul><li>a</li></ul>", "<ul>\n<li>a</li>\n</ul>\n")


def md5(value):
    return hashlib.md5(value.encode()).hexdigest()


LEARNED = {
    "trim": ([(" a b ", "a b")], "  c  d ", "c  d"),
    "collapse": ([("a   b", "a b")], " c  d", "c d"),
    "lower": ([("Ann@X.org", "ann@x.org")], "ÉVA", "éva"),
    "lower-trimming-unseen": ([("Ann", "ann")], " Bo", None),
    "upper": ([("eur", "EUR")], "usd", "USD"),
    "title": ([("tide tables", "Tide Tables")], "boat show", "Boat Show"),
    "title-dialects-disagree": ([("tide tables", "Tide Tables")], "o'neil's BBQ", None),
    "capitalise": ([("tide TABLES", "Tide tables")], "boat SHOW", "Boat show"),
    "leading-symbol": ([("#00AAbb", "00aabb"), ("d93f0b", "d93f0b")], "#FFF", "fff"),
    "leading-symbol-case-unseen": ([("#00aabb", "00aabb")], "#FFF", None),
    "escape-once": (ONCE, "Café & R&amp;D.", "Café &amp; R&amp;D."),
    "escape-twice": ([("a &amp; b", "a &amp;amp; b")], "R&amp;D", "R&amp;amp;D"),
    "escape-once-or-twice": (ONCE[:1], "R&amp;D", None),
    "escape-apostrophe-unseen": (ONCE, "Zoë's", None),
    "escape-apostrophe-seen": ([*ONCE, ("It's", "It's")], "Zoë's & co", "Zoë's &amp; co"),
    "escape-quotes": ([('<"it\'s">', "&lt;&#34;it&#39;s&#34;&gt;")], "a & 'b'", "a &amp; &#39;b&#39;"),
    "escape-letters": ([("é & e", "&eacute; &amp; e")], "ñ", "&ntilde;"),
    "unescape": ([("a &amp; b", "a & b")], "&lt;é&#39;", "<é'"),
    "strip-tags": ([("<b>a</b> b", "a b")], "<i>c</i><!-- d -->", "c"),
    "strip-tags-may-be-an-excerpt": ([("<b>a</b> b", "a b")], STORY * 5, None),
    "typography": (CURLED, 'Zoë\'s "café" & more...', "Zoë&#8217;s &#8220;café&#8221; &#038; more&#8230;"),
    "typography-ampersand-unseen": (CURLED[:1], "A & B", None),
    "typography-symbols-unseen": (CURLED, "1920x1080", None),
    "typography-symbols": ([*CURLED, ("2x4", "2&#215;4")], '9" nail', "9&#8243; nail"),
    "typography-characters": ([("it's", "it’s")], "'a'", "‘a’"),
    "paragraphs": (WRAPPED, "Café.\n\nTwo.", "<p>Café.</p>\n<p>Two.</p>\n"),
    "paragraphs-or-markdown": (WRAPPED[:1], "Very *nice*", None),
    "paragraphs-apostrophe-unseen": (WRAPPED, "It's", None),
    "paragraphs-despite-nested-evidence": ([*WRAPPED, NESTED], "Hi.", "<p>Hi.</p>\n"),
    "blocks": ([*WRAPPED, (BLOCK, "\n<p>W.</p>\n")], BLOCK.replace("W", "Z"), "\n<p>Z.</p>\n"),
    "blocks-in-an-excerpt": ([*WRAPPED, (BLOCK, "<p>W.</p>\n")], BLOCK.replace("W", "Z"), "<p>Z.</p>\n"),
    "four-steps": (
        [(BLOCK, "<p>W.</p>\n"), ("Al's & co", "<p>Al&#8217;s &amp; co</p>\n")],
        "Zoë's & co.",
        "<p>Zoë&#8217;s &amp; co.</p>\n",
    ),
    "markdown": ([("[a](/b) *c*", '<p><a href="/b">a</a> <em>c</em></p>\n')], "**d**", "<p><strong>d</strong></p>\n"),
    "markdown-no-final-newline": ([("*c*", "<p><em>c</em></p>")], "`d`", "<p><code>d</code></p>"),
    "markdown-links-unseen": ([("*c*", "<p><em>c</em></p>")], "see https://example.org", None),
    "final-newline": ([("a", "a\n"), ("b\n", "b\n")], "c", "c\n"),
    "newlines": ([("a\r\nb", "a\nb")], "c\r\nd\r\n", "c\nd\n"),
    "first-line": ([("Fix it\n\nBecause.", "Fix it")], "Add it\nnow", "Add it"),
    "percent": ([("a b", "a%20b")], "é c", "%C3%A9%20c"),
    "percent-slash-unseen": ([("a b", "a%20b")], "c/d", None),
    "percent-path": ([("a b/c&d", "a%20b/c%26d")], "e/f g", "e/f%20g"),
    "percent-of-what-a-path-forbids": ([("é&l'eau", "%C3%A9&l'eau")], "a (b), c", "a%20(b),%20c"),
    "percent-form": ([("a b", "a+b")], "c & d", "c+%26+d"),
    "base64": ([("tide", "dGlkZQ==")], "é", "w6k="),
    "base64-decode": ([("dGlkZQ==", "tide")], "w6k=", "é"),
    "base64-decode-of-other-text": ([("dGlkZQ==", "tide")], "not base64!", None),
    "digest-of-normalised": ([(" Ann@X.org", md5("ann@x.org"))], "Bo@X.org ", md5("bo@x.org")),
    "digest-case-unseen": ([("ann@x.org", md5("ann@x.org"))], "Bo@x.org", None),
    "sha256": ([("a", hashlib.sha256(b"a").hexdigest())], "b", hashlib.sha256(b"b").hexdigest()),
    "json": ([('{"b":1,"a":2}', '{"b": 1, "a": 2}')], '{"z":[1,2]}', '{"z": [1, 2]}'),
    "json-order-unseen": ([('{"a":1}', '{"a": 1}')], '{"b":1,"a":2}', None),
    "characters": ([(STORY, STORY[:22] + "..."), (OTHER, OTHER[:22] + "...")], "x" * 30, "x" * 22 + "..."),
    "characters-leaves-short-text": ([(STORY, STORY[:22] + "...")], "Short", "Short"),
    "words": ([(STORY, "The tide came…"), (OTHER, "Seventeen good uses…")], "a b c d e", "a b c…"),
    "words-or-characters": ([(STORY, "The tide came…")], OTHER, None),
}


@pytest.mark.parametrize(("pairs", "source", "expected"), LEARNED.values(), ids=LEARNED)
def test_learned_style_transforms_new_text(pairs, source, expected):
    style = text.fit(pairs)
    assert text.apply(source, style) == expected
    assert style == text.fit(pairs[::-1])
    assert all(text.resembles(*pair) for pair in pairs)
    assert all(text.apply(before, style) == after for before, after in pairs if (before, after) != NESTED)


@pytest.mark.parametrize(
    "pairs",
    [
        pytest.param([], id="no-evidence"),
        pytest.param([("a", "a"), ("B", "B")], id="unchanged"),
        pytest.param([("Tide", "tide"), ("Boat", "BOAT")], id="contradiction"),
        pytest.param([("a & b", "a &amp; b"), ("c & d", "c &#038; d")], id="ampersand-both-ways"),
        pytest.param([("Tide", "Boat")], id="unrelated"),
        pytest.param([("Tide tables", "tide-tables")], id="slug"),
    ],
)
def test_nothing_is_learned(pairs):
    assert text.fit(pairs) is None


@pytest.mark.parametrize(
    ("source", "result"), [("Tide", "Boat"), ("Tide tables", "Tide"), ("a", md5("b")), ("Tide", ""), ("", "Tide")]
)
def test_unrelated_text_does_not_resemble(source, result):
    assert not text.resembles(source, result)


@pytest.mark.parametrize(
    ("style", "source", "expected"),
    [
        ("", " a ", "a"),
        ("trim upper words(2, dots)", " a b c ", "A B..."),
        ("escape", "<'&'>", "&lt;&#39;&amp;&#39;&gt;"),
        ("typography", '<a href="x">"it\'s"</a> <code>--</code>', '<a href="x">“it’s”</a> <code>--</code>'),
        ("paragraphs", "a\nb", "<p>a<br />\nb</p>\n"),
        ("paragraphs", NESTED[0], None),
        ("lower | upper", "a", None),
        ("json", "[" * 100_000, None),
        ("percent", "\ud800", "%ED%A0%80"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_hand_written_style(style, source, expected):
    assert text.apply(source, style) == expected


@pytest.mark.parametrize(
    ("style", "message"),
    [
        ("lowr", "did you mean 'lower'"),
        ("percent(pth)", "did you mean 'path'"),
        ("words", "needs a count"),
        ("trim(1)", "too many arguments"),
        ("escape(nope)", "not an HTML entity"),
        ("words(3", "cannot read"),
        ("trim; unseen=quote", "did you mean 'quotes'"),
        ("trim |", "nothing on one side"),
    ],
)
def test_malformed_style(style, message):
    with pytest.raises(ValueError, match=message):
        text.apply("a", style)


def test_every_step_and_feature_is_documented():
    page = (Path(__file__).parents[2] / "docs/spelling.md").read_text(encoding="utf-8")
    assert [name for name in [*KINDS, *FEATURES] if f"`{name}`" not in page and f"`{name}(" not in page] == []
