"""What HTML renderers differ on. A pipeline learned from text without a feature says nothing of text with it."""

import re
from collections.abc import Iterable

from envbuild.rules.text import markup
from envbuild.rules.text.steps import Pipeline

_PATTERNS = {
    "ampersand": markup.BARE_AMPERSAND.pattern,
    "entities": markup.ENTITY.pattern,
    "angles": "[<>]",
    "apostrophe": "'",
    "quotes": '"',
    "dashes": "--| - ",
    "dots": r"\.\.\.",
    "lines": r"\S[ \t]*\r?\n[ \t]*\S",
    "links": r"https?://|www\.|(?<![\w&])[@#]\w|:[a-z_]{2,}:",
}
_COMPILED = {name: re.compile(pattern) for name, pattern in _PATTERNS.items()}
FEATURES = (*_PATTERNS, "tags")
_RENDERERS = frozenset({"typography", "paragraphs", "blocks", "wrap", "markdown"})


def features_of(text: str) -> set[str]:
    prose = markup.strip_tags(text)
    return {name for name, pattern in _COMPILED.items() if pattern.search(prose)} | (
        {"tags"} if prose != text else set()
    )


def unseen_features(pipelines: Iterable[Pipeline], sources: Iterable[str]) -> list[str]:
    """The features that matter to these pipelines and that no source showed."""
    steps = {step for pipeline in pipelines for step in pipeline}
    names = {step.name for step in steps}
    relevant: set[str] = set()
    if names & {"escape", "escape-once"}:
        relevant |= {"ampersand", "angles", "tags", "apostrophe", "quotes"}
    if names & _RENDERERS:
        relevant |= {"ampersand", "angles", "tags", "apostrophe", "quotes", "dashes", "dots", "lines"}
    if "markdown" in names:
        relevant.add("links")
    seen = {feature for source in sources for feature in features_of(source)}
    if "typography" in names:
        seen |= {"apostrophe", "quotes", "dots"}
    elif seen & {"apostrophe", "quotes", "dots"}:
        # Whatever joins dashes and dots also curls quotes.
        seen |= {"dashes", "dots"}
    escaped = {argument for step in steps for argument in step.arguments}
    if "lt" in escaped:
        seen |= {"angles", "tags"}
    if "amp" in escaped:
        seen.add("ampersand")
    return [feature for feature in FEATURES if feature in relevant - seen]
