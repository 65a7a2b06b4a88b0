"""The words of routes and names, which tie a write to the recordings that it may make stale."""

import re
from functools import lru_cache

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_FILLER = frozenset(["api", "v", "rest", "json", "php", "ajax", "index", "by", "of", "and", "admin", "app", "html"])
CREATE_WORDS = frozenset(["create", "new", "add", "insert", "register", "upload", "import"])
DELETE_WORDS = frozenset(["delete", "remove", "destroy", "erase", "purge"])
READ_WORDS = frozenset(
    ["get", "list", "search", "filter", "query", "count", "paginate", "find", "read", "fetch", "all"]
)
VERBS = CREATE_WORDS | DELETE_WORDS | READ_WORDS | {"update", "edit", "set", "save", "rename", "restore", "mutation"}


@lru_cache(maxsize=16384)
def words(text: str) -> tuple[str, ...]:
    """The lower-case, singular words of a name in any case style."""
    return tuple(singular(word.lower()) for word in _WORD.findall(text))


def singular(word: str) -> str:
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    if word.endswith(("sses", "xes", "ches", "shes", "tuses", "iases")):
        return word[:-2]
    return word[:-1] if word.endswith("s") and not word.endswith(("ss", "us", "is", "ias")) and len(word) > 2 else word


def noun_of(text: str) -> str:
    """`work_pool` for `work-pools`; empty for a verb or a version."""
    kept = [word for word in words(text) if word not in VERBS and word not in _FILLER]
    # In `saved_query` or `task-lists` the verb is a noun.
    if kept and text.islower() and words(text)[-1] in READ_WORDS - {"get", "count", "all"}:
        kept.append(words(text)[-1])
    return "_".join(kept)


def route_nouns(path: str, variant: str = "") -> list[str]:
    """The things that a route names, the nearest first."""
    segments = [segment for segment in path.split("/") if not segment.startswith("{")]
    named = variant.split()[1] if variant.count(" ") else variant
    return [noun for segment in reversed([*segments, named]) if (noun := noun_of(segment))]
