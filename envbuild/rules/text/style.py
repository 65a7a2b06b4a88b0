"""The text of a style: `STEP STEP(ARGUMENT,...) | STEP ...; unseen=FEATURE,...`.

Each part between bars is one surviving pipeline, whose steps run from left to right.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from envbuild.rules.near_match import unknown_word
from envbuild.rules.text.features import FEATURES, features_of
from envbuild.rules.text.steps import KINDS, Pipeline, Step, run

_STEP = re.compile(r"([\w-]+)(?:\(([^()]*)\))?")
_TAGGING = frozenset({"paragraphs", "blocks", "wrap", "markdown"})
_DECODING = frozenset({"unescape", "percent-decode", "base64-decode", "json"})


def apply(source: str, style: str = "") -> str | None:
    """`source` transformed, or None where the style's pipelines disagree or it has an unseen feature."""
    pipelines, unseen = _read_style(style)
    if unseen and features_of(source, unseen):
        return None
    results = {run(pipeline, source) for pipeline in pipelines}
    return results.pop() if len(results) == 1 else None


def only_escapes(style: str) -> bool:
    """Whether the style does nothing but write entities, which an application does alike wherever it does it."""
    return all(step.name in ("escape", "escape-once") for pipeline in _read_style(style)[0] for step in pipeline)


def writes_markup(style: str) -> bool:
    """Whether the style makes tags of its own, and decodes nothing that could become one."""
    names = [{step.name for step in pipeline} for pipeline in _read_style(style)[0]]
    return all(each & _TAGGING and not each & _DECODING for each in names)


def write_style(pipelines: Sequence[Pipeline], unseen: Sequence[str]) -> str:
    survivors = " | ".join(" ".join(map(str, pipeline)) for pipeline in pipelines)
    return f"{survivors}; unseen={','.join(unseen)}" if unseen else survivors


@lru_cache(maxsize=512)
def _read_style(style: str) -> tuple[list[Pipeline], frozenset[str]]:
    survivors, _, condition = re.sub(r"\s*,\s*", ",", style).partition(";")
    pipelines = [tuple(map(_read_step, survivor.split())) for survivor in (survivors.strip() or "trim").split("|")]
    if not all(pipelines):
        raise ValueError(f"text style {style!r} has nothing on one side of a '|'")
    return pipelines, _read_unseen(condition.strip())


def _read_step(word: str) -> Step:
    match = _STEP.fullmatch(word)
    if not match:
        raise ValueError(f"cannot read text step {word!r}: write NAME or NAME(ARGUMENT,...), with spaces between steps")
    if match[1] not in KINDS:
        raise unknown_word("text step", match[1], KINDS)
    step = Step(match[1], tuple(match[2].split(",")) if match[2] else ())
    KINDS[step.name].check(step.name, step.arguments)
    return step


def _read_unseen(condition: str) -> frozenset[str]:
    if not condition:
        return frozenset()
    name, _, features = condition.partition("=")
    if name != "unseen":
        raise unknown_word("text option", name, ["unseen"])
    for feature in features.split(","):
        if feature not in FEATURES:
            raise unknown_word("text feature", feature, FEATURES)
    return frozenset(features.split(","))
