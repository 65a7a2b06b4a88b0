"""What a whole call says of values that have no telling name: what it signs in with, issues, stores or pages by."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from envbuild.capture.secrets.judge import is_id_name
from envbuild.capture.secrets.names import Role, is_attribute, is_keyed_header, role_of
from envbuild.capture.secrets.spellings import unescape_json, unescape_url
from envbuild.capture.secrets.values import could_be_token, looks_generated, reads_as_words
from envbuild.wire import Pairs

_OPERATION = ("action", "op", "do", "method", "cmd")
_SIGNS_IN = re.compile(r"(?i)(?:log|sign)[_-]?(?:in|on)|authenticat|\A(?:sessions|refresh)\Z")
_HOLDS_KEYS = re.compile(r"(?i)/(?:[\w-]*[_-])?(?:api|access)?(?:keys|tokens)(?:/[^/]+){0,2}/?\Z")
_HOLDS_SECRETS = re.compile(r"(?i)/(?:[\w-]*[_-])?(?:secrets?|credentials?|passwords?)(?:/[^/]+){0,3}/?\Z")
_NAMED_RESULT = re.compile(r'\A\s*"?([^\s"]+)"?\s*\Z|"(?:key|sha1|value|result|data|code)"\s*:\s*"([^"\\]+)"')
_MEMBER = re.compile(r'"([\w.-]{1,80})"\s*:\s*"((?:[^"\\]|\\.){6,4096}+)"')
_ISSUED = ("key", "access", "refresh", "ticket", "value", "result", "data", "sha1", "plain", "plaintext", "raw")
_STORED = ("value", "data", "encrypted_value", "plaintext", "payload", "new", "old", "current")
_DATA = re.compile(r'"(?:data|stringData)"\s*:\s*\{([^{}]*+)\}')
_PAGE_LINK = re.compile(r'"[@\w.-]{0,20}(?i:next|prev)[\w-]{0,12}"\s*:\s*(?:\{\s*"href"\s*:\s*)?"([^"?]*+\?[^"]*+)"')
_PAGE_HEADER = re.compile(r"(?i)link|.*(?:next|prev).*")
_QUERY = re.compile(r"(?<![^\s<>])([^\s<>?]*+)\?([^\s<>#]*)")


class Call(NamedTuple):
    path: str
    query: Pairs
    sent: str
    answer: str
    answer_headers: Pairs = ()


def named_results(call: Call) -> Iterator[str]:
    """A route such as `/csrf_token` names a value that the body only calls `result`."""
    if any(not name.isdigit() and role_of(name) not in (Role.NONE, Role.IN_URL) for name in _asked(call)):
        values = (match[1] or match[2] for match in _NAMED_RESULT.finditer(call.answer))
        yield from (value for value in values if looks_generated(value, 10))


def issued(call: Call) -> Iterator[tuple[str, str]]:
    """The `key` or `access` in the answer to a sign-in, or of a collection of keys, with its name."""
    if _signs_in(call) or _holds_keys(call.path):
        yield from ((name, value) for name, value in _generated(call.answer) if name.lower() in _ISSUED)
        if _signs_in(call) and looks_generated(whole := call.answer.strip().strip('"')):
            yield "", whole


def given_on_signing_in(call: Call) -> Iterator[str]:
    """Any of these is a credential if the client goes on to send it in a header."""
    if _signs_in(call) or "passw" in call.sent:
        yield from (value for name, value in _generated(call.answer) if not is_id_name(name))


def stored(call: Call) -> Iterator[tuple[str, str]]:
    """The `value` that is written to, or read from, a collection of secrets."""
    if _HOLDS_SECRETS.search(call.path):
        for text in (call.sent, call.answer):
            held = [each for each in _members(text) if each[0].lower() in _STORED]
            held += [each for data in _DATA.findall(text) for each in _members(data) if not _describes(each[0])]
            yield from ((name, value) for name, value in held if could_be_token(value) and not reads_as_words(value))


def _describes(name: str) -> bool:
    return is_attribute(name) or is_id_name(name) or bool(re.search("(?i)user|host|login|owner", name))


def cursors(call: Call) -> Iterator[str]:
    """What a link to another page of the same list adds. A credential in such a link was in the request too."""
    links = [value for name, value in call.answer_headers if "?" in value and _PAGE_HEADER.fullmatch(name)]
    links += map(unescape_json, _PAGE_LINK.findall(call.answer)) if "?" in call.answer else ()
    for address, query in (each for link in links for each in _QUERY.findall(link)):
        if not address or address.endswith(call.path):
            values = {unescape_url(pair.partition("=")[2]) for pair in query.split("&")}
            sent = {value.replace(" ", "+") for _, value in call.query}
            yield from (value for value in values - sent if value not in call.sent)


def _holds_keys(path: str) -> bool:
    """`/cache/keys` holds keys of another kind."""
    found = _HOLDS_KEYS.search(path)
    return found is not None and is_keyed_header(f"x {path[: found.start()].rpartition('/')[2]} key")


def _asked(call: Call) -> list[str]:
    return [call.path.rstrip("/").rpartition("/")[2], *(value for name, value in call.query if name in _OPERATION)]


def _signs_in(call: Call) -> bool:
    return bool(call.sent) and any(map(_names_sign_in, _asked(call)))


@lru_cache(maxsize=4096)
def _names_sign_in(name: str) -> bool:
    return bool(_SIGNS_IN.search(name)) or role_of(name) in (Role.KEY, Role.TOKEN)


def _members(text: str) -> Iterator[tuple[str, str]]:
    return ((name, unescape_json(value)) for name, value in _MEMBER.findall(text))


def _generated(text: str) -> Iterator[tuple[str, str]]:
    return ((name, value) for name, value in _members(text) if looks_generated(value))
