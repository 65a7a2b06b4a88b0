"""Entity tags, and the requests that depend on them (RFC 9110, 8.8 and 13)."""

import hashlib
import re
from collections.abc import Mapping
from email.utils import parsedate

from envbuild.environments.engine.messages import Answer
from envbuild.environments.engine.store import Layer

CONDITIONS = ("if-match", "if-none-match")
_TAG = re.compile(r'(?:W/)?("[^"]*"|[^\s,]+)')
_ONLY_WITH_A_BODY = ("content-type", "content-range", "content-language", "content-disposition")


def tag_of(body: bytes, form: str) -> str:
    """A tag that changes when the body does. `form` is the application's way to write one, with `*` for the digest."""
    return form.replace("*", hashlib.sha256(body).hexdigest()[:32])


def note_alias(recorded: str, own: str, layer: Layer) -> None:
    """A tape gave out the application's tag for what the stand-in tags otherwise."""
    for opaque in _opaque(recorded):
        layer.set_note(f"tag {opaque}", own)


def names(condition: str, tag: str | None, layer: Layer) -> bool:
    """Whether the value of `If-Match` or `If-None-Match` names the tag of something that exists.

    Applications that give out weak tags take them in `If-Match` too, so the comparison is weak for both.
    """
    sent = _opaque(condition)
    aliases = (alias for each in sent for alias in _opaque(layer.note(f"tag {each}") or ""))
    return condition.strip() == "*" or not {*sent, *aliases}.isdisjoint(_opaque(tag or ""))


def is_held(answer: Answer, sent: Mapping[str, str], layer: Layer) -> bool:
    """Whether the client has this answer already."""
    if "if-none-match" in sent:
        tag = answer.header("etag")
        return tag is not None and names(sent["if-none-match"], tag, layer)
    held, changed = parsedate(sent.get("if-modified-since")), parsedate(answer.header("last-modified"))
    return held is not None and changed is not None and held[:6] >= changed[:6]


def not_modified(answer: Answer) -> Answer:
    headers = tuple(pair for pair in answer.headers if pair[0] not in _ONLY_WITH_A_BODY)
    return Answer(304, headers, b"", answer.source, answer.withheld, answer.operation)


def _opaque(tags: str) -> list[str]:
    return [each.strip('"') for each in _TAG.findall(tags)]
