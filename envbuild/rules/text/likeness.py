"""A quick test of whether one string could come from another through any pipeline."""

import re
from functools import lru_cache
from urllib.parse import unquote

from envbuild.rules.text import encodings, markup

# A shorter prefix with no ellipsis is more likely another value than an excerpt.
SHORTEST_EXCERPT = 20
_WORD = re.compile(r"[^\W_]+")
_HEX = re.compile("[0-9a-fA-F]+")
_ALGORITHMS = {length: name for name, length in encodings.DIGEST_LENGTHS.items()}
_ELLIPSIS = re.compile(r"(?:\.\.\.|…|&hellip;)\]?(?:</p>)?\s*$")
_MARKDOWN_ONLY = re.compile(r"\]\([^()]*\)|!\[[^\[\]]*|^[ \t]*(?:\d+[.)] |```\w+)", re.MULTILINE)


def resembles(source: str, result: str) -> bool:
    """True when `result` has the letters and digits of `source` or of its start, or encodes or hashes it."""
    if source == result:
        return True
    before, after = _skeletons(source), _skeletons(result)
    if not before.isdisjoint(after):
        return bool(result.strip()) or not source.strip() or "<" in source
    if len(result) in _ALGORITHMS and _HEX.fullmatch(result):
        return result.lower() in _digests(source, _ALGORITHMS[len(result)])
    if len(result) >= SHORTEST_EXCERPT or "\n" in source or _ELLIPSIS.search(result):
        return any(start and whole.startswith(start) for whole in before for start in after) and _is_cut(source, result)
    return False


def _is_cut(source: str, result: str) -> bool:
    return len(result) >= SHORTEST_EXCERPT or bool(_ELLIPSIS.search(result)) or source.splitlines()[0] == result


@lru_cache(maxsize=8192)
def _digests(source: str, algorithm: str) -> frozenset[str]:
    return frozenset(encodings.digest(algorithm, text) for text in (source, source.strip(), source.strip().lower()))


@lru_cache(maxsize=8192)
def _skeletons(text: str) -> frozenset[str]:
    """The lower-case letters and digits of each way to read the text."""
    readings = {text}
    if "<" in text:
        readings.add(markup.strip_tags(text))
    if "%" in text:
        readings.add(unquote(text))
    readings |= {_MARKDOWN_ONLY.sub("", reading) for reading in readings}
    if "&" in text:
        readings |= {markup.unescape(reading) for reading in readings}
    if "×" in text or "™" in text or "&#" in text:
        readings |= {reading.replace("×", "x").replace("™", "tm") for reading in readings}
    if " " not in text and (decoded := encodings.base64_decode(text)):
        readings.add(decoded)
    if text.lstrip().startswith(("{", "[")) and (canonical := encodings.reserialise_json(text, "sorted")):
        readings.add(canonical)
    return frozenset("".join(_WORD.findall(reading.casefold())) or reading.strip() for reading in readings)
