"""The words of a name, in any case style."""

import re
from functools import lru_cache

_WORD = re.compile(r"[A-Z]+s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_IN_VES = (
    "shelf",
    "half",
    "calf",
    "wolf",
    "loaf",
    "thief",
    "scarf",
    "wharf",
    "knife",
    "wife",
)  # not `leave` or `valve`


def words_as_written(name: str) -> list[str]:
    """The lower-case words of a name, without its digits and punctuation."""
    return [word.lower() for word in _WORD.findall(name)]


@lru_cache(maxsize=16384)
def words(name: str) -> tuple[str, ...]:
    """`projectIds`, `project_id` and `projects[ID]` all give `project`, `id`."""
    return tuple(map(singular, words_as_written(name)))


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def plural(noun: str) -> str:
    """`singular` gives the noun back."""
    if re.search(r"[^aeiou]y$", noun) and len(noun) > 2:
        return noun[:-1] + "ies"
    if noun.endswith(_IN_VES):
        return noun.removesuffix("e")[:-1] + "ves"
    return noun + ("es" if noun.endswith(("ss", "x", "ch", "sh", "tus", "ias")) else "s")


def singular(word: str) -> str:
    if word.endswith("ves"):
        return next((each for each in (word[:-3] + "f", word[:-3] + "fe") if each.endswith(_IN_VES)), word[:-1])
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    if word.endswith(("sses", "xes", "ches", "shes", "tuses", "iases")):
        return word[:-2]
    return word[:-1] if word.endswith("s") and not word.endswith(("ss", "us", "is", "ias")) and len(word) > 2 else word
