"""Ages in words, such as "9 minutes ago"."""

import math
import re

_UNITS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 604800, "month": 2629800, "year": 31557600}
_SHORT = {"second": "sec", "minute": "min", "hour": "hr", "day": "day", "month": "mo", "year": "yr"}
_LETTERS = {"second": "s", "minute": "m", "hour": "h", "day": "d", "week": "w", "month": "mo", "year": "y"}
_SPELLINGS = {word: unit for unit in _UNITS for word in (unit, _SHORT.get(unit, unit), _LETTERS[unit])}
# Each phrase for a very recent time, with the age in seconds up to which it is used.
_MOMENTS = {
    "now": 1,
    "just now": 60,
    "right now": 10,
    "a moment ago": 60,
    "moments ago": 60,
    "a few seconds ago": 45,
    "less than a minute ago": 60,
}
_AGO = re.compile(rf"(about |over |almost )?(an?(?= )|[0-9]{{1,4}})(\s?)({'|'.join(_SPELLINGS)})(s?) ago")


def parse_ago(text: str) -> tuple[float, float] | None:
    """The least and most seconds that the phrase may stand for, whether its writer rounds or cuts."""
    if len(text) > 30:
        return None
    phrase = text.lower()
    if phrase in _MOMENTS:
        return 0.0, float(_MOMENTS[phrase])
    match = _AGO.fullmatch(phrase)
    if not match or (match[4] == "m" and match[5]):
        return None
    count, unit = int(match[2]) if match[2].isdigit() else 1, _UNITS[_SPELLINGS[match[4]]]
    return max(0.0, (count - 0.5) * unit), float((count + 1) * unit)


def render_ago(seconds: float, example: str) -> str:
    """An age in the wording of `example`: its articles, abbreviations and phrase for the present."""
    phrase = example.lower()
    match = _AGO.fullmatch(phrase)
    moment = phrase if phrase in _MOMENTS else "now"
    if seconds < _MOMENTS[moment]:
        words = moment
    else:
        words = _count_in_words(max(seconds, 1), match, articles=moment != "less than a minute ago")
    return words.capitalize() if example[:1].isupper() else words


def _count_in_words(seconds: float, example: re.Match[str] | None, articles: bool) -> str:
    units = [unit for unit in _UNITS if unit != "week" or (example and _SPELLINGS[example[4]] == "week")]
    unit = max((unit for unit in units if _UNITS[unit] <= seconds), key=_UNITS.__getitem__)
    count = math.floor(seconds / _UNITS[unit])
    space, word = (example[3], example[4]) if example else (" ", "second")
    if word not in _UNITS and (not space or len(word) == 1):
        return f"{count}{space}{_LETTERS[unit]} ago"
    name = unit if word in _UNITS else _SHORT.get(unit, unit)
    if count > 1:
        return f"{count}{space}{name}s ago"
    if articles and word in _UNITS and not (example and example[2] == "1"):
        return f"{'an' if unit == 'hour' else 'a'} {name} ago"
    return f"1{space}{name} ago"
