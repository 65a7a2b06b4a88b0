import re
import warnings

import pytest

from envbuild.effort import TooCostlyError
from envbuild.rules import patterns

TEXTS = [
    "",
    "a",
    "aa",
    "A",
    "a]",
    "²",
    "e\u0301",
    "\x1c",
    "\xa0",
    "ß",
    "ss",
    "a{e<=1}",
    "b",
    "-",
    "&",
    "all",
    "a b",
    "#",
]


@pytest.mark.parametrize(
    "pattern",
    [
        *(r"\w+", r"\W", r"[^\W_]+", r"\s", r"[^@\s]+", r"[\S]", r"(?a)\w", r"(?a:\s)|\w", r"e\b.", r"a\Ba"),
        *("[[:alpha:]]", "a{e<=1}", "a{,}", "[a&&b]", "[+--]", "[]a]+", "[^]a]", "[a-]", "[a||b]", r"[\x41-\x5a]"),
        *(
            "(?i)ß",
            "(?i:ss)",
            "(?x) a \xa0? # [ (\n a",
            "(?x:a [ ] b)|#",
            "a(?#[)a",
            r"(?P<n>a)(?P=n)",
            r"\N{DIGIT ONE}",
        ),
        r"(?!(?i:all|any|none|null|me|\*)$)[^~!<>=].*",
    ],
)
def test_a_pattern_means_what_it_does_in_re(pattern):
    with warnings.catch_warnings(action="ignore"):
        expected = [bool(re.fullmatch(pattern, each)) for each in TEXTS]
    assert [patterns.fullmatch(pattern, each) for each in TEXTS] == expected


@pytest.mark.parametrize(
    ("pattern", "said"),
    [
        pytest.param("(", "not a regular", id="broken"),
        pytest.param(r"\p{L}", "not a regular", id="of-another-dialect"),
        pytest.param("a{99999999999999999999}", "not a regular", id="count-overflows"),
        pytest.param("(" * 2000 + ")" * 2000, "not a regular", id="deep"),
        pytest.param("a{1000000}", "longer than", id="huge-count"),
        pytest.param("(?:a{1000}){1000}", "longer than", id="counts-multiply"),
        pytest.param("(?x)(?:a{1000}) #[\n {1000}#]", "longer than", id="count-after-a-comment"),
        pytest.param("(" * 40 + "a" + "b)+" * 40, "longer than", id="repeats-double"),
    ],
)
def test_a_pattern_that_cannot_be_compiled_cheaply_is_refused(pattern, said):
    assert said in patterns.flaw(pattern)


def test_a_wide_upper_bound_costs_nothing():
    assert patterns.fullmatch(".{1,1000000}", "a" * 100_000)


def test_backtracking_is_stopped():
    with pytest.raises(TooCostlyError, match="regular expression"):
        patterns.fullmatch("(a|aa)+", "a" * 80 + "b")
