"""The credentials of remote procedure calls, whose arguments have places and no names. Only the method tells."""

import re
from collections.abc import Iterator

from envbuild.capture.secrets.names import Role, role_of
from envbuild.capture.secrets.scan import Mention, Syntax
from envbuild.capture.secrets.spellings import unescape_html, unescape_json
from envbuild.capture.secrets.values import could_be_token
from envbuild.names import words_as_written

_SIGNS_IN = ("login", "logon", "signin", "authenticate", "auth")
_METHOD = re.compile(r'"method"\s*:\s*"([\w./:-]{1,100})"|<methodName>\s*([\w./:-]{1,100})')
_REACH = 4096  # how far from its method the arguments may stand
_JSON_ARGUMENTS = re.compile(r'"(?:params|args|arguments)"\s*:\s*(\[(?:"(?:[^"\\]|\\.)*"|[^"\[\]{}])*)')
_JSON_TEXT = re.compile(r'"((?:[^"\\]|\\.)*)"')
_XML_TEXT = re.compile(r"<param>\s*<value>(?:\s*<string>)?([^<]*)</")
_RESULT = re.compile(r'"result"\s*:\s*"([^"\\]+)"|<methodResponse>\s*<params>\s*' + _XML_TEXT.pattern)
_ADDRESS = re.compile(r"[\w.+-]+@[\w-]+\.[a-z.]+|\w+://.*")


def calls_in(text: str) -> list[re.Match[str]]:
    return list(_METHOD.finditer(text)) if "method" in text else []


def signs_in(call: re.Match[str]) -> bool:
    words = words_as_written(call[1] or call[2])
    return any("".join(words[start:]) in _SIGNS_IN for start in (-1, -2))


def passwords_of(call: re.Match[str]) -> Iterator[Mention]:
    """The texts that a call to sign in, or to set a password, sends after the user's name."""
    sets_password = role_of(call[1] or call[2]) is Role.PASSWORD
    if not sets_password and not signs_in(call):
        return
    arguments, text = _arguments(call), call.string
    for place, argument in enumerate(arguments):
        value = (unescape_json if call[1] else unescape_html)(argument[1])
        is_user = place == 0 and len(arguments) > 1 and not (sets_password and could_be_token(value))
        if not is_user and not _ADDRESS.fullmatch(value):
            start, end = argument.span(1)
            # A weak password is replaced only where the same text leads up to it.
            before = re.sub(r"\A\w+", "", text[max(0, start - 24) : start])
            yield Mention("password", value, Syntax.FIELD, before, text[end : end + 1], start, end)


def result_of(text: str) -> str | None:
    """The one text that an answer gives."""
    found = _RESULT.search(text)
    return found and (found[1] or found[2])


def _arguments(call: re.Match[str]) -> list[re.Match[str]]:
    text, start, end = call.string, call.start(), call.end()
    if call[2]:
        return list(_XML_TEXT.finditer(text, end, end + _REACH))
    for found in _JSON_ARGUMENTS.finditer(text, max(0, start - _REACH), end + _REACH):
        between = text[end : found.start()] or text[found.end() : start]
        if "{" not in between.replace("{}", ""):  # Otherwise they belong to another call of a batch.
            return list(_JSON_TEXT.finditer(text, *found.span(1)))
    return []
