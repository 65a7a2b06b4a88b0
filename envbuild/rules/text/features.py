"""What implementations differ on. A pipeline learned from text without a feature says nothing of text with it."""

import re
from collections.abc import Iterable

from envbuild.rules.text import markup
from envbuild.rules.text.encodings import DIGEST_LENGTHS
from envbuild.rules.text.steps import Pipeline

_PATTERNS = {
    "ampersand": markup.BARE_AMPERSAND.pattern,
    "angles": "[<>]",
    "apostrophe": "'",
    "quotes": '"',
    "dashes": r"--|(?<=\S )-(?= )",
    "dots": r"\.\.\.",
    "symbols": markup.SYMBOLS,
    "lines": r"\S[ \t]*\r?\n[ \t]*\S",
    "paragraphs": r"\S[ \t]*\r?\n\s*\n[ \t]*\S",
    "links": r"https?://|www\.|(?<![\w&])[@#]\w|:[a-z_]{2,}:",
    "sections": r"(?m)^(?:#+ |```|\||[-*] \[[ x]\])",
    "capitals": "[A-Z]",
    "padding": r"^[ \t]|[ \t]\Z",
    "long": r"(?s)^.{200}",
}
_COMPILED = {name: re.compile(pattern) for name, pattern in _PATTERNS.items()}
FEATURES = (*_PATTERNS, "tags")

_ESCAPED = {"ampersand", "angles", "tags", "apostrophe", "quotes"}
_RENDERED = _ESCAPED | {"dashes", "dots", "lines"}
# The features that applications treat in their own ways alongside each step.
_RELEVANT = {
    "escape": _ESCAPED,
    "escape-once": _ESCAPED,
    "typography": _RENDERED | {"symbols"},
    "paragraphs": _RENDERED | {"padding"},
    "blocks": _RENDERED | {"padding"},
    "wrap": _RENDERED | {"padding", "paragraphs"},
    "markdown": _RENDERED | {"links", "sections"},
    # Tags are most often stripped to make an excerpt.
    "strip-tags": {"paragraphs", "long"},
    "strip-comments": {"paragraphs", "long"},
    "strip-leading": {"capitals"},
    **{name: {"padding"} for name in ("lower", "upper")},
    **{name: {"capitals", "padding"} for name in DIGEST_LENGTHS},
}
# The features that a step, or an argument of one, settles by being there.
_SETTLED = {
    "typography": {"apostrophe", "quotes", "dots"},
    "amp": {"ampersand"},
    "lt": {"angles", "tags"},
    **{name: {"padding"} for name in ("trim", "collapse")},
    **{name: {"long"} for name in ("characters", "clip", "whole-words", "words")},
}


def features_of(text: str, among: Iterable[str] = FEATURES) -> set[str]:
    prose = markup.strip_tags(text)
    return {name for name in among if (prose != text if name == "tags" else _COMPILED[name].search(prose))}


def unseen_features(pipelines: Iterable[Pipeline], sources: Iterable[str]) -> list[str]:
    """The features that matter to these pipelines and that no source showed."""
    words = {word for pipeline in pipelines for step in pipeline for word in (step.name, *step.arguments)}
    unseen = {feature for word in words for feature in _RELEVANT.get(word, ())}
    unseen -= {feature for word in words for feature in _SETTLED.get(word, ())}
    seen = {feature for source in sources for feature in features_of(source, unseen)}
    if "typography" not in words and seen & {"apostrophe", "quotes", "dots"}:
        # Whatever joins dashes and dots also curls quotes, and these were left straight.
        seen |= {"dashes", "dots"}
    return [feature for feature in FEATURES if feature in unseen - seen]
