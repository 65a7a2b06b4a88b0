"""Which kinds of call may be sent to a real application at all. `Lab.send` judges each single call."""

from itertools import pairwise

from envbuild.environments.model import Operation
from envbuild.environments.topics import CREATE_WORDS, DELETE_WORDS, READ_WORDS, operation_named
from envbuild.explore.drafts import Draft
from envbuild.names import word_set, words

# No evidence could show that a route is harmless before it is called, so here names do forbid.
_ANYWHERE = word_set(
    "logout logoff signout signoff password passwd pwd token setting preference secret credential apikey oauth otp "
    "totp mfa shutdown restart reboot impersonate"
)
_AS_A_SEGMENT = word_set("config configuration option pref session auth login signin key")
_CHANGING = CREATE_WORDS | DELETE_WORDS | word_set("update set save reset clear unsubscribe mutation toggle")
_EXCLUSIVE = word_set("default primary")


def is_off_limits(draft: Draft, variant: str = "") -> bool:
    """Whether it goes to a sign-out, password, token or settings route."""
    segments = [each for each in draft.template.split("/") if not each.startswith("{")]
    asked = [value for value in draft.parts["query"].values() if type(value) is str and value.isidentifier()]
    named = [words(each) for each in (*segments, *operation_named(variant).split("/"))]
    for said in (*named, *map(words, asked)):
        if not _ANYWHERE.isdisjoint([*said, *map("".join, pairwise(said))]):
            return True
    return any("".join(said).removesuffix("json") in _AS_A_SEGMENT for said in named)


def only_reads(operation: Operation) -> bool:
    """Whether the call itself says so. That no change was seen is too little for data that is not ours."""
    last = operation.path.rstrip("/").rpartition("/")[2]
    said = {*words(operation_named(operation.variant) or ("" if last.startswith("{") else last))}
    if operation.kind in ("create", "update", "delete", "sign-in"):
        return False
    if operation.variant.startswith("query "):
        return True
    if operation.method in ("GET", "OPTIONS"):
        return operation.kind != "other" or said.isdisjoint(_CHANGING)
    return operation.method == "POST" and operation.kind != "other" and bool(said & READ_WORDS) and not said & _CHANGING


def may_displace(name: str) -> bool:
    """Whether setting this flag on one entity is likely to take it from another."""
    return not _EXCLUSIVE.isdisjoint(words(name))
