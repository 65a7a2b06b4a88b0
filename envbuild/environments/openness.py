"""Where a rule leaves its result open."""

from typing import Literal

from envbuild.environments.model import Rule
from envbuild.rules import slug, text
from envbuild.rules.expressions import NOT_KNOWN, Call, Const, Expr

Status = Literal["served", "partly", "withheld"]

# Each shows one or two features, so that a surprise in one text does not hide what the others teach.
TELLING_TEXTS = {
    "`&`": "Salt & Pepper",
    "accents": "Crème Brûlée à Zürich",
    "apostrophes": "Sam's Diner",
    "punctuation": "Wait, What? Yes: v2.5 (Final)!",
    "quotes": 'The "Blue" Door',
    "`/` and `_`": "Either/Or snake_case",
    "angle brackets": "When 3 < 5 > 4",
    "HTML tags": "A <em>Bold</em> Move",
    "dashes and dots": "North - South -- East...",
    "letters such as `ø`": "Søren Straße",
    "extra spaces": "  Wide  Gaps",
}
_STYLED = {"slug": slug.apply, "text": text.apply}


def open_spellings(expr: Expr) -> list[str]:
    """The names of the telling texts that a slug or text style in the expression cannot spell."""
    styles = [
        (_STYLED[node.name], str(style.value))
        for node in expr.walk()
        if isinstance(node, Call) and node.name in _STYLED
        for style in node.arguments[1:]
        if isinstance(style, Const)
    ]
    try:
        return [
            name for name, probe in TELLING_TEXTS.items() if any(way(probe, style) is None for way, style in styles)
        ]
    except ValueError:  # a style that was mistyped in the model spells nothing
        return list(TELLING_TEXTS)


def tied_rivals(expr: Expr) -> list[Expr]:
    """The rules that the evidence could not tell apart."""
    ties = (node for node in expr.walk() if isinstance(node, Call) and node.name == "agreed")
    return list(dict.fromkeys(rival for node in ties for rival in node.arguments))


def has_unknown(expr: Expr) -> bool:
    return NOT_KNOWN in expr.walk()


def is_withheld(rule: Rule) -> bool:
    """Whether it is unknown for every call like the recorded ones: it may still store an input that none sent."""
    return rule.rule == NOT_KNOWN or (has_unknown(rule.rule) and not (rule.support or rule.corrected))


def is_assumed(rule: Rule) -> bool:
    """Whether it follows the type's conventions, with nothing recorded for or against it."""
    return not (rule.support or rule.evidence or rule.against or rule.withheld or rule.corrected)


def rule_status(rule: Rule) -> Status:
    if is_withheld(rule):
        return "withheld"
    is_open = rule.withheld or has_unknown(rule.rule) or tied_rivals(rule.rule) or open_spellings(rule.rule)
    return "partly" if is_open or rule.against else "served"
