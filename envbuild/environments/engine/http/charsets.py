"""Have a browser read a page or a style sheet in the character set that its bytes are in."""

import re

from envbuild.codecs.bodies import media_type_of
from envbuild.environments.engine.messages import Answer

_STATED = re.compile(rb"""charset\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE)
_DECLARED = {
    "text/html": re.compile(rb"<meta\s[^<>]*?" + _STATED.pattern, re.IGNORECASE),
    "text/css": re.compile(rb'\A@charset "([\w.:-]+)"'),
}


def with_true_charset(answer: Answer) -> Answer:
    """Captures hold text decoded and rules write UTF-8, whatever the document declares. The header overrules it."""
    if answer.verbatim or answer.body.isascii():
        return answer
    content_type = answer.header("content-type") or ""
    media_type = media_type_of(content_type)
    if media_type not in _DECLARED:
        return answer
    named = _STATED.search(content_type.encode()) or _DECLARED[media_type].search(answer.body)
    if named and named[1].lower() not in (b"utf-8", b"utf8") and _is_utf8(answer.body):
        true = f"{media_type}; charset=utf-8"
        answer.headers = tuple((name, true if name == "content-type" else value) for name, value in answer.headers)
    return answer


def _is_utf8(body: bytes) -> bool:
    """Text in another character set is almost never valid UTF-8 as well."""
    try:
        body.decode()
    except UnicodeDecodeError:
        return False
    return True
