"""Whether a value is a credential, from its name, its looks and the way it is written."""

import re
from enum import IntEnum
from functools import lru_cache

from envbuild.capture.secrets.names import Role, has_other_meanings, is_keyed_header, role_of
from envbuild.capture.secrets.scan import Syntax
from envbuild.capture.secrets.standins import UUID
from envbuild.capture.secrets.values import could_be_token, is_label, is_words, looks_generated, reads_as_words
from envbuild.names import word_set, words_as_written


class Verdict(IntEnum):
    NO = 0
    IF_KNOWN = 1  # reads like a caption, unless the same text is a credential somewhere else
    UNLESS_DATA = 2  # words, unless the application shows words under the same name
    UNLESS_ID = 3  # unless the application also gives it as an id, a hash or a cursor
    YES = 4


_ID_WORDS = word_set(
    "id ids uid uuid guid pk oid sha hash digest checksum etag commit rev revision version cursor slug ref after "
    "before next prev previous marker offset md"
)
_OPTIONS = word_set("include omit same-origin required optional basic bearer enabled disabled yes no on off")
_LINK_OR_SENTENCE = re.compile(r"\A(?:/[a-z]*[/?]|https?:)|[a-z]{2}[+ ][a-z]{2,12}[+ ][\w%]")
_NO_VARIABLE = re.compile(r"(?=.*[A-Za-z]{3})(?=(?:\D*\d){3})[\w!@*.+/~^-]{8,200}")
_MESSAGE_KEY = re.compile(r"[A-Za-z_]+(?:\.[A-Za-z_]+)+")


@lru_cache(maxsize=1 << 14)
def is_id_name(name: str) -> bool:
    """Whether a field of this name holds something that identifies or pages, and grants nothing."""
    parts = words_as_written(name)
    if not parts or role_of(name) not in (Role.NONE, Role.IN_URL) or name == "sha1":
        return False
    return parts[-1] in _ID_WORDS or parts[-1].endswith("token")


def may_be_data(name: str, value: str) -> bool:
    """Words under a name that has other meanings. Only the traffic can tell whether they are a credential."""
    return has_other_meanings(name) and reads_as_words(value) and not re.search("(?i)secret|passw|token", value)


def judge(name: str, value: str, syntax: Syntax, sent: bool) -> Verdict:
    """`sent` is true of what the client sent, where a password is never a caption."""
    verdict = _by_name_and_looks(name, value, syntax, sent)
    if verdict > Verdict.IF_KNOWN and may_be_data(name, value):
        return Verdict.UNLESS_DATA
    return verdict


def _by_name_and_looks(name: str, value: str, syntax: Syntax, sent: bool) -> Verdict:
    if syntax is Syntax.FORM:
        return Verdict.YES
    if syntax is Syntax.LINK:
        return _unless_id(_is_unnamed_token(value, 16))
    if syntax is Syntax.HIDDEN:
        return _unless_id(
            _is_unnamed_token(value, 10) and not is_id_name(name) and words_as_written(name)[-1:] != ["key"]
        )
    role = role_of(name)
    if name.lower() == "pin":
        is_code = sent and syntax in (Syntax.FIELD, Syntax.PARAMETER) and value.isdigit() and 4 <= len(value) <= 8
        return Verdict.UNLESS_ID if is_code else Verdict.NO
    if role is Role.IN_URL:
        return _unless_id(syntax is Syntax.PARAMETER and _is_unnamed_token(value, 16))
    if role is Role.MAYBE:
        return _unless_id(syntax is not Syntax.BARE and looks_generated(value))
    if role is Role.NONE:
        return Verdict.NO
    if syntax is Syntax.BARE and role in (Role.PASSWORD, Role.KEY) and _NO_VARIABLE.fullmatch(value):
        return Verdict.IF_KNOWN if reads_as_words(value) else _in_code(role, value)
    if syntax is Syntax.BARE:
        is_generated = looks_generated(value) and bool(re.fullmatch(r"(?=(?:\D*\d){2})[\w+/-]+=*", value))
        return Verdict.UNLESS_ID if is_generated else Verdict.IF_KNOWN
    if syntax is Syntax.CODE:
        return _in_code(role, value)
    if role is Role.PASSWORD:
        return _password(name, value, sent)
    return _key(name, value, sent) if role is Role.KEY else _token(name, value)


def judge_header(name: str, value: str) -> Verdict:
    role = role_of(name)
    parts = words_as_written(name)
    if role in (Role.PASSWORD, Role.KEY) or (role is Role.TOKEN and ("token" in parts or could_be_token(value))):
        return Verdict.YES
    if parts[-1:] in (["key"], ["authentication"]) and (is_keyed_header(name) or role is Role.MAYBE):
        return _unless_id(len(value) >= 10 and could_be_token(value) and not reads_as_words(value))
    return _unless_id((role is Role.MAYBE or is_keyed_header(name)) and looks_generated(value))


def judge_cookie(name: str, value: str, http_only: bool) -> Verdict:
    """A cookie can be called anything, so a generated value is enough. A language or a theme is left."""
    role = role_of(name)
    if role is not Role.NONE and could_be_token(value):
        return Verdict.YES
    if role in (Role.PASSWORD, Role.KEY, Role.TOKEN) and not re.search("cookie|consent", name, re.IGNORECASE):
        return Verdict.YES if len(value) > 2 and value.lower() not in _OPTIONS else Verdict.NO
    pieces = re.split(r"[^\w+/-]+", value)
    is_generated = looks_generated(value, 8 if http_only else 12) or any(map(looks_generated, pieces))
    return _unless_id(is_generated and not _LINK_OR_SENTENCE.search(value))


def is_distinctive(value: str) -> bool:
    """Whether the same text anywhere else is surely the secret again, and not a word or a number of the data."""
    if value.isdigit():
        return len(value) >= 12
    if value.isalpha() and (value.islower() or value.istitle() or value.isupper()):
        return len(value) >= 14 or (value.isascii() and could_be_token(value))
    return len(value) >= (10 if is_words(value) and not could_be_token(value) else 6)


def _unless_id(condition: bool) -> Verdict:
    return Verdict.UNLESS_ID if condition else Verdict.NO


def _is_unnamed_token(value: str, shortest: int) -> bool:
    return looks_generated(value, shortest) and not UUID.fullmatch(value)


def _in_code(role: Role, value: str) -> Verdict:
    is_expression = bool(re.fullmatch(r"[\w$]{1,12}(?:\.[\w$]{1,12})+|.*(?:\|\||[?!]\w+[.:=]|=>|==.).*", value))
    is_expression = is_expression and not re.search(r"[a-z]\d{3}|\A\d", value)  # no variable is `harbour1234.ab`
    if is_expression or not could_be_token(value) or "..." in value:
        return Verdict.IF_KNOWN
    if role is Role.TOKEN:
        return _unless_id(looks_generated(value, 10))
    return Verdict.YES if len(value) >= 8 or role is Role.PASSWORD else Verdict.IF_KNOWN


def _password(name: str, value: str, sent: bool) -> Verdict:
    if value.isdigit() and len(value) < 4:
        return Verdict.NO  # a count or a flag
    is_spelled_out = bool(re.search("passw|pwd|phrase", name, re.IGNORECASE))
    if sent:
        return Verdict.YES if is_spelled_out or value.lower() not in _OPTIONS else Verdict.NO
    if _is_caption(name, value) or (not is_spelled_out and not could_be_token(value)):
        return Verdict.IF_KNOWN
    return Verdict.YES


def _key(name: str, value: str, sent: bool) -> Verdict:
    if could_be_token(value):
        return Verdict.YES
    if value.isdigit():
        return Verdict.YES if sent and len(value) >= 6 and "code" in name.lower() else Verdict.NO
    if sent:
        is_prose = " " in value and not re.search("secret$|mnemonic", name, re.IGNORECASE)
        return _unless_id(not is_prose and value.lower() not in _OPTIONS and "://" not in value)
    return Verdict.IF_KNOWN if len(value) < 8 or _is_caption(name, value) else Verdict.UNLESS_ID


def _token(name: str, value: str) -> Verdict:
    if looks_generated(value, 8):
        return Verdict.UNLESS_ID
    if words_as_written(name) in (["session"], ["auth"], ["pat"], ["sid"]) or value.isdigit():
        return Verdict.IF_KNOWN
    if (len(value) >= 8 and could_be_token(value)) or (len(value) >= 12 and not _is_caption(name, value)):
        return Verdict.UNLESS_ID
    return Verdict.IF_KNOWN


def _is_caption(name: str, value: str) -> bool:
    if is_label(value) or _MESSAGE_KEY.fullmatch(value) or re.match(r"\d{4}-\d\d-\d\d", value):
        return True
    return is_words(value) and "".join(words_as_written(value)) in "".join(words_as_written(name))
