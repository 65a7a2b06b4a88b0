"""The words of routes and names, which tie a write to the recordings that it may make stale."""

import re

from envbuild.names import words, words_as_written

_FILLER = frozenset(["api", "v", "rest", "json", "php", "ajax", "index", "by", "of", "and", "admin", "app", "html"])
CREATE_WORDS = frozenset(["create", "new", "add", "insert", "register", "upload", "import"])
DELETE_WORDS = frozenset(["delete", "remove", "destroy", "erase", "purge"])
READ_WORDS = frozenset(
    ["get", "list", "search", "filter", "query", "count", "paginate", "find", "read", "fetch", "all"]
)
VERBS = CREATE_WORDS | DELETE_WORDS | READ_WORDS | {"update", "edit", "set", "save", "rename", "restore", "mutation"}


def noun_of(text: str) -> str:
    """`work_pool` for `work-pools`; empty for a verb or a version."""
    said = words(text)
    kept = [word for word in said if word not in VERBS and word not in _FILLER]
    # In `saved_query`, `task-lists` or `uploads` the verb is a noun.
    plural = bool(said) and said[-1] in VERBS and said[-1] != words_as_written(text)[-1]
    if plural or (kept and text.islower() and "." not in text and said[-1] in READ_WORDS - {"get", "count", "all"}):
        kept.append(said[-1])
    return "_".join(kept)


def operation_named(variant: str) -> str:
    """What a variant calls its operation, without a GraphQL document's digest or the names of inputs."""
    return variant.split()[1] if " " in variant else re.sub(r"accept=[^/]*|[^/=]+=", "", variant).strip("/")


def route_nouns(path: str, variant: str = "") -> list[str]:
    """The things that a route names, the nearest first."""
    segments = [segment for segment in path.split("/") if not segment.startswith("{")]
    return [
        noun for segment in reversed([*segments, *operation_named(variant).split("/")]) if (noun := noun_of(segment))
    ]
