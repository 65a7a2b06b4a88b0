"""The words of a name, in any case style."""

import re
from functools import lru_cache

_WORD = re.compile(r"[A-Z]+s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


def words_as_written(name: str) -> list[str]:
    """The lower-case words of a name, without its digits and punctuation."""
    return [word.lower() for word in _WORD.findall(name)]


@lru_cache(maxsize=16384)
def words(name: str) -> tuple[str, ...]:
    """`projectIds`, `project_id` and `projects[ID]` all give `project`, `id`."""
    return tuple(map(singular, words_as_written(name)))


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def singular(word: str) -> str:
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    if word.endswith(("sses", "xes", "ches", "shes", "tuses", "iases")):
        return word[:-2]
    return word[:-1] if word.endswith("s") and not word.endswith(("ss", "us", "is", "ias")) and len(word) > 2 else word
