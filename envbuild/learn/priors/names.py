"""What names suggest. A name proposes a candidate or breaks a tie; values decide."""

import re
from functools import lru_cache

from envbuild.jsontypes import Json
from envbuild.names import word_set, words
from envbuild.rules.values import Marker

ID_WORDS = ("id", "uuid", "uid", "pk", "guid", "gid")
NAME_WORDS = word_set("name title slug label login username key code subject email handle")
PERSON_WORDS = word_set("user author owner creator assignee member reporter by account editor")
WRAPPERS = word_set("result data item record object value node edge info row content hit")
SELF_WORDS = word_set("me self current whoami myself profile user account viewer")
LIFECYCLE_WORDS = word_set("status state stage deleted archived active trashed lifecycle") | word_set(
    "hidden published closed enabled done completed visibility type"
)
# Not the end of an English word, such as `valid`, `paid`, `hybrid` or `android`.
_GLUED_ID = re.compile(r"(?<=[a-z]{3})(?<!val|sol|rap)(?<!pa|br|gr|vo)(?<!andro)(?<!u)id$")
_CHANGED = re.compile(r"updat|modif|chang|edit|last|touch|mtime", re.IGNORECASE)


@lru_cache(maxsize=16384)
def tail(name: str) -> str:
    """The last step of a dotted name, in snake case: `host_id` for `params.hostId` and for `hostid`."""
    return _GLUED_ID.sub("_id", "_".join(words(re.sub(r"(\.\d+)+$", "", name).rpartition(".")[2])))


@lru_cache(maxsize=16384)
def stem(name: str) -> str:
    """What a field or an input is about: `label` for `body.label_ids`, `name` for `new_name`."""
    return "_".join(word for word in tail(name).split("_") if word not in (*ID_WORDS, "new")) or tail(name)


def is_plain_id(name: str) -> bool:
    return name.lower().strip("_@") in ID_WORDS


@lru_cache(maxsize=16384)
def is_id_like(name: str) -> bool:
    return is_plain_id(name) or tail(name).rpartition("_")[2] in ID_WORDS


@lru_cache(maxsize=16384)
def is_name_like(name: str) -> bool:
    return tail(name).rpartition("_")[2] in NAME_WORDS


def names_a_change(name: str) -> bool:
    return bool(_CHANGED.search(name))


@lru_cache(maxsize=65536)
def related(first: str, second: str) -> bool:
    """Whether two names share a word that says something."""
    return bool(
        set(words(first))
        & set(words(second)) - {*ID_WORDS, "body", "query", "path", "at", "on", "in", "of", "is", "has", "link"}
    )


def is_blank(value: Json) -> bool:
    """Null, absent, empty, zero or false: what a field holds when nothing was said."""
    return isinstance(value, Marker) or not value


def is_scalar_key(value: Json) -> bool:
    return type(value) is int or (type(value) is str and 0 < len(value) <= 512)


def is_word(value: Json) -> bool:
    """Whether a value could be one of a few that a field allows."""
    return type(value) is str and len(value) <= 40 and value.replace("-", "_").isidentifier()


def describes_the_client(name: str) -> bool:
    """Such a field is the same throughout one recording, and another for every other client."""
    return "".join(words(name)).endswith(("useragent", "referer", "referrer"))
