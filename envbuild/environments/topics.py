"""The words of routes and names, which tie a write to the recordings that it may make stale."""

from envbuild.names import words

_FILLER = frozenset(["api", "v", "rest", "json", "php", "ajax", "index", "by", "of", "and", "admin", "app", "html"])
CREATE_WORDS = frozenset(["create", "new", "add", "insert", "register", "upload", "import"])
DELETE_WORDS = frozenset(["delete", "remove", "destroy", "erase", "purge"])
READ_WORDS = frozenset(
    ["get", "list", "search", "filter", "query", "count", "paginate", "find", "read", "fetch", "all"]
)
VERBS = CREATE_WORDS | DELETE_WORDS | READ_WORDS | {"update", "edit", "set", "save", "rename", "restore", "mutation"}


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
