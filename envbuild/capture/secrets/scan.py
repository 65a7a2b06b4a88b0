"""Find the values in any text that a name, a tag or their own form points to. Judging them is left to the caller.

JSON, forms, multipart, HTML, XML and scripts all write a name and then its value, so one scan serves them all, and
also serves one of them inside another.
"""

import re
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from ahocorasick_rs import BytesAhoCorasick, MatchKind

from envbuild.capture.secrets.names import Role, is_attribute, is_keyed_header, role_of
from envbuild.capture.secrets.spellings import is_word_start, unescape_html, unescape_json, unescape_url
from envbuild.capture.secrets.values import FORM, ISSUED, PRIVATE_KEY, looks_generated, reads_as_words


class Syntax(Enum):
    """How a value is tied to its name, which says how surely it is data."""

    FIELD = "field"  # a JSON member, a form's part, an input, an element
    PARAMETER = "parameter"  # name=value in a URL or a form
    CODE = "code"  # a string in a script or a line of settings, which may as well be a constant's own name
    BARE = "bare"  # a word without quotes, which is far more often a variable
    HIDDEN = "hidden"  # a hidden input, whatever its name
    LINK = "link"  # the last part of a link that resets a password or accepts an invitation
    FORM = "form"  # nothing but the value's own form


class Mention(NamedTuple):
    name: str
    value: str  # with the escapes of its own syntax undone
    syntax: Syntax
    before: str  # the text from the name to the value, as written
    after: str
    start: int = 0
    end: int = 0


_STEMS = (
    "pass pw psw otp cvv cvc secret jwt bearer basic auth authoriz authoris cred mnemonic psk csrf xsrf nonce forgery "
    "sess sid token cookie pat key code sig ticket hmac saml assertion verifier pin access refresh "
    "security kennwort wachtwoord contrasena senha"
)
_COMMON_WORDS = "path patch patt author side assign design ping encode decode"
_KEYWORDS = [word.encode() for word in f"{_STEMS} {_COMMON_WORDS}".split()]
_STEM_COUNT = len(_STEMS.split())
_NAMES = BytesAhoCorasick(_KEYWORDS, MatchKind.LeftmostLongest)
_LINKS = ("reset", "verif", "confirm", "invit", "activat", "magic", "unsubscribe", "/token/", "/services/T", "hooks/")
_OPTIONS = (" -u ", " --user ", " -p")
_OPENINGS = ["://", "<input", "<INPUT", "<meta", "<META", "PRIVATE KEY", "eyJ", *_OPTIONS, *ISSUED, *_LINKS]
_FORMS = BytesAhoCorasick([opening.encode() for opening in _OPENINGS])
_NAME_CHARACTERS = bytes(
    ord(chr(byte).lower()) if byte < 128 and (chr(byte).isalnum() or chr(byte) in "_-.[]") else 32
    for byte in range(256)
)
_LONGEST_NAME = 120
_LONGEST_SEARCHED_VALUE = 4096

_STRING = r'"(?P<double>(?:[^"\\\n]|\\.)*+)"|' + r"'(?P<single>(?:[^'\\\n]|\\.)*+)'"
_QUOTED = re.compile(_STRING)
_GAP = r"[\s+]{0,80}"
_TIE = re.compile(rf"""(?:%5[BD])*(?P<quote>["'])?\]?{_GAP}(?P<tie>=>|[:=,])(?!=)(?P<gap>{_GAP})""")
_PAIR_VALUE = re.compile(r"""["']\s*,(?:[^{}\[\]]{0,200}?,)??\s*["']?(?:\w{0,20}Value|value|val|content)["']?\s*:\s*""")
_PAIR_NAME = re.compile(r"""(?i:name|key|field|header|id)["']?\s*[:=]\s*["']\Z|"path"\s*:\s*"[\w/\\~-]*/\Z""")
_VALUE_FIRST = re.compile(r""""(?:[vV]alue|val)"\s*:\s*(?="(?:[^"\\]|\\.)*+"\s*,[^{}\[\]]*\Z)""")
_PAIR_ON_LINES = re.compile(r"""["']?\r?\n[ \t]*value:[ \t]*["']?([^\s"']+)""")
_NAMING_ATTRIBUTE = re.compile(
    r"""<(?!(?i:input|meta|button|option)\b)([\w:.-]+)\s(?:[^<>]*\s)?(?:name|key|id)=["']\Z"""
)
_TEXT_OF_TAG = re.compile(r"\s*+(?:<value>|<!\[CDATA\[)?([^<]{1,8192}?)(?:\]\]>)?\s{0,80}</")
_SETTING = re.compile(r"""=([^\s"'`<>\\;&$%({\[][^\s"'`<>\\;]*+)""")
_AFTER_WORDS = re.compile(
    r"""(?: is:?| was|(?= ')|(?P<flag>))(?: +["']?|",\s*")([^\s"'`<>\\-][^\s"'`<>\\]{0,512}?)[.,;)]?(?=[\s"'`<\\]|\Z)"""
)
_USER_OPTION = re.compile(r""" --?\w+ +["']?[\w.@+-]{1,100}:([^\s"'`<>\\$]{4,200}+)""")
_PASSWORD_OPTION = re.compile(r""" -p["']?([^\s"'`<>\\$]{4,200}+)""")
_AFTER_LOGIN = re.compile(r"\blogin \S+\s+\Z")
_NEXT_CELL = re.compile(
    r":?\s*</(?:th|td|dt|label)>(?:\s*<(?:td|dd|code|span|pre)\b[^<>]*>){1,3}\s*([^\s<]{6,512}+)\s*</"
)
_NEXT_INPUT = re.compile(r':?\s*</label>\s*<input\s[^<>]{0,300}?\bvalue="([^\s"]{6,512}+)"')
_LINE_START = re.compile(r"""(?:\A|[\n"])[ \t]*(?:- |export )?\Z""")
_LINE_VALUE = re.compile(r"""(?:[^\s"'`<>\\(){}\[\]]|(?!))++(?<![,;])(?=[ \t]*(?:[\r\n]|\Z|"\s*[,}\]]| #))""")
_TOKEN_AS_USER = re.compile(r"://([\w.~-]{16,200}+)(?::(?:x|x-oauth-basic)?)?@(?=[\w\[])")
_PART = re.compile(r'"\r?\n(?:[\w-]+:[^\n]*\n)*\r?\n(.*?)(?=\r?\n--|\Z)', re.DOTALL)
_ELEMENT = re.compile(r"(?:\s[^<>]*+)?>\s*+(?:<!\[CDATA\[)?([^<]{0,8192}?)(?:\]\]>)?\s{0,80}</")
_OPENS_ELEMENT = re.compile(r"<(?:[\w.-]+:)?\Z")
_STRUCT_MEMBER = re.compile(r"</(?:name>\s*+<value>(?:\s*+<string>)?|key>\s*+<string>)([^<]{0,8192}+)</")
_PARAMETER_VALUE = re.compile(r"[^&#]*")
_BARE_VALUE = re.compile(r"""(?:[^\s&"'`<>\\;#,()\[\]{}]|\\/)*+""")
_NOT_A_URL = re.compile(r'[\s"<]')
_PARAMETER_START = re.compile(r"(?:\A|[?#]|(?<!&)&|&amp;|&#0*38;|\\u0026|%5B)\Z")
_CONTAINER = re.compile(r"\[[^\[\]]*+|\{[^\[\]{}]*+")
_MEMBER = re.compile(r'(?:"(?P<key>[^"\\]*)"\s*:\s*)?(?:"(?P<value>(?:[^"\\]|\\.)*+)"|[\w.+{-]+)')
_CONNECTION_SETTING = re.compile(r"(?i:password|pwd)=|(?:Account|SharedAccess)Key=")
_INNER_NAMES = ("key", "value", "code", "data", "sha1")
_SCHEME = re.compile(r"(?:[ +]|%20)([\w.~+/=|:-]{8,}+)", re.ASCII)
_LINK = re.compile(
    r"(?:/token|/services/T\w{1,20}/B\w{1,20}|hooks/\d{7,20}|[a-z_-]{5,30}(?:/\w{1,6})??)/([\w~-]{16,}+)(?!\.\w)",
    re.ASCII,
)
_USER_INFO = re.compile(r"""://[^\s/:@"'<>\\]{0,200}+:([^\s/@"'<>\\]{1,200}+)@(?=[\w\[])""")
# `|(?!)` never matches. In early Python 3.11 releases, a possessive group without it can match wrongly.
_TAG = re.compile(r"""<\w+\s(?:[^<>"']|"[^"<]*+"|'[^'<]*+'|(?!))*+>""")
_ATTRIBUTE = re.compile(r"""(?<![\w:-])([\w:-]++)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"'>\\&]+))""")
_ESCAPED_LETTER = re.compile(r"(?:%|\\u00|\\x|&#x)(?:3\d|[46][1-9a-f]|[57][0-9a])", re.IGNORECASE)
_NESTED = re.compile(r"""\\["'/nu]|&(?:quot|apos|#0*3[49]|#x2[27]|lt);|%(?:2[2567BbFf]|3[ADFadf])""")


def mentions(text: str) -> list[Mention]:
    """The named and self-evident values of this text, leaving aside what is escaped inside it."""
    ascii_text = text.encode("ascii", "replace")  # one byte a character, so offsets carry over
    found = list(_by_name(text, ascii_text.translate(_NAME_CHARACTERS) + b" "))
    covered = 0
    for index, start, _ in _FORMS.find_matches_as_indexes(ascii_text):
        if start >= covered and (mention := _by_form(text, start, _OPENINGS[index])):
            found.append(mention)
            covered = mention.end
    return found


def next_layer(text: str, settled: list[Mention]) -> str | None:
    """The text with one level of escapes undone, if it has any. Settled values are left out: they would be cut up."""
    if not (("\\" in text or "&" in text or "%" in text) and _NESTED.search(text)):
        return None
    kept, position = [], 0
    for mention in sorted(settled, key=lambda each: each.start):
        if mention.start >= position:
            kept.append(text[position : mention.start])
        position = max(position, mention.end)
    rest = "****".join([*kept, text[position:]])
    return unescape_url(unescape_html(unescape_json(rest)))


def _by_name(text: str, names: bytes) -> Iterator[Mention]:
    end, is_url = 0, None
    for index, position, _ in _NAMES.find_matches_as_indexes(names):
        if index >= _STEM_COUNT or position < end:
            continue
        start, end = names.rfind(b" ", 0, position) + 1, names.find(b" ", position)
        if end - start > _LONGEST_NAME:
            continue
        if start and text[start - 1] in "%\\":
            start += 2 if text[start - 1] == "%" else 5 if text.startswith("u00", start) else 1
        if text.endswith(("API ", "Secret ", "Access "), 0, start) and text[start:end].lower() == "key":
            start = names.rfind(b" ", 0, start - 1) + 1  # a caption of two words
        name = text[start:end]
        if name in ("Bearer", "bearer", "Basic") and (scheme := _SCHEME.match(text, end)):
            yield Mention("authorization", f"{name} {scheme[1]}", Syntax.CODE, "", "", start, scheme.end())
        elif name.lower().endswith("-key") and role_of(name) is Role.NONE and is_keyed_header(name):
            # The name of a header, as a stored request has it.
            if name[0].isupper() or name.startswith("x-"):
                found = _values_of(text, start, end, False)
                yield from (each._replace(name="api-key") for each in found if not reads_as_words(each.value))
        elif role_of(name) is not Role.NONE or name.lower() in ("pin", "nonces"):
            is_url = not _NOT_A_URL.search(text) if is_url is None else is_url
            for mention in _values_of(text, start, end, is_url):
                yield mention
                # Reading a long value again for each name inside it would take quadratic time.
                end = mention.end if mention.end - mention.start > _LONGEST_SEARCHED_VALUE else end


def _values_of(text: str, start: int, end: int, is_url: bool) -> Iterator[Mention]:
    name = text[start:end]

    def mention(span: tuple[int, int], value: str, syntax: Syntax, after: str = "") -> Mention:
        written = text[span[0] : span[1]]
        # Only punctuation is searched for in other spellings, so an escaped letter stays as it was written.
        value = written if value != written and _ESCAPED_LETTER.search(written) else value
        if span[0] < start:
            return Mention(name, value, syntax, text[max(0, span[0] - 1) : span[0]], text[span[1] : end], *span)
        return Mention(name, value, syntax, text[start : span[0]], after, *span)

    def quoted(position: int, syntax: Syntax) -> Iterator[Mention]:
        if string := _QUOTED.match(text, position):
            group = string.lastgroup or ""
            yield mention(string.span(group), unescape_json(string[group]), syntax, text[position])

    is_pair = text[end : end + 1] in "\"'" and _leads_to_a_pairs_name(text[max(0, start - 80) : start])
    if text.endswith(' name="', 0, start) and (part := _PART.match(text, end)):
        yield mention(part.span(1), part[1], Syntax.FIELD, text[part.end() : part.end() + 1])
    elif (held := _in_named_tag(text, start)) is not None:
        yield mention(held[0], unescape_html(text[slice(*held[0])]), held[1])
    elif is_pair and (pair := _PAIR_VALUE.match(text, end)):
        yield from quoted(pair.end(), Syntax.FIELD)
    elif is_pair and (earlier := _VALUE_FIRST.search(text, max(0, start - _LONGEST_SEARCHED_VALUE // 8), start)):
        yield from quoted(earlier.end(), Syntax.FIELD)
    elif text.endswith(("name: ", 'name: "'), 0, start) and (pair := _PAIR_ON_LINES.match(text, end)):
        yield mention(pair.span(1), pair[1], Syntax.CODE)
    elif not is_url and _is_variable_or_option(text, start, end) and (setting := _SETTING.match(text, end)):
        yield mention(setting.span(1), setting[1], Syntax.FIELD if role_of(name) is Role.PASSWORD else Syntax.CODE)
    elif (cell := _NEXT_CELL.match(text, end) or _NEXT_INPUT.match(text, end)) and not reads_as_words(cell[1]):
        yield mention(cell.span(1), unescape_html(cell[1]), Syntax.CODE)
    elif (said := _AFTER_WORDS.match(text, end)) and (said["flag"] is None or _takes_next_word(text, start, said[2])):
        if not reads_as_words(said[2]):
            yield mention(said.span(2), said[2], Syntax.CODE)
    elif _OPENS_ELEMENT.search(text, max(0, start - 32), start) and (element := _ELEMENT.match(text, end)):
        yield mention(element.span(1), unescape_html(element[1]), Syntax.FIELD)
    elif member := _STRUCT_MEMBER.match(text, end):
        yield mention(member.span(1), unescape_html(member[1]), Syntax.FIELD)
    elif tie := _TIE.match(text, end):
        position, opening = tie.end(), text[tie.end() : tie.end() + 1]
        syntax = Syntax.FIELD if tie["quote"] and tie["tie"] == ":" else Syntax.CODE
        if tie["tie"] == "," and not text.endswith(('("', "('"), 0, start):
            return
        elif opening in ('"', "'") and not (is_url and tie["tie"] == "="):
            yield from quoted(position, syntax)
        elif opening in ("[", "{") and syntax is Syntax.FIELD:
            yield from _inside(text, position, name)
        elif tie["tie"] == "=" and not tie["quote"] and _PARAMETER_START.search(text, max(0, start - 8), start):
            if bare := (_PARAMETER_VALUE if is_url else _BARE_VALUE).match(text, tie.start("gap")):
                yield mention(bare.span(), unescape_url(unescape_json(bare[0])), Syntax.PARAMETER)
        elif syntax is Syntax.CODE and (line := _rest_of_line(text, start, position)):
            yield mention(line.span(), unescape_url(line[0]), syntax)
        elif (bare := _BARE_VALUE.match(text, position)) and bare[0]:
            if syntax is Syntax.CODE and not _is_whole_line(text, start, bare.end()):
                syntax = Syntax.BARE
            if bare[0].isdigit() or syntax is not Syntax.FIELD:
                yield mention(bare.span(), unescape_url(unescape_json(bare[0])), syntax)


def _leads_to_a_pairs_name(before: str) -> bool:
    # Most names are those of members, and the last characters tell that far sooner than the pattern does.
    return (before.endswith("/") or before[:-1].rstrip().endswith((":", "="))) and bool(_PAIR_NAME.search(before))


def _in_named_tag(text: str, start: int) -> tuple[tuple[int, int], Syntax] | None:
    """The value of `<property name="password" value="...">`, or the text of `<textarea name="secret">`."""
    if not text.endswith(('="', "='"), 0, start):
        return None
    opening = _NAMING_ATTRIBUTE.search(text, max(0, start - 300), start)
    if not opening or not (tag := _TAG.match(text, opening.start())):
        return None
    for each in _ATTRIBUTE.finditer(text, *tag.span()):
        if each[1].lower() == "value" and each.lastindex:
            return each.span(each.lastindex), Syntax.FIELD
    inner = None if tag[0].endswith("/>") else _TEXT_OF_TAG.match(text, tag.end())
    is_field = opening[1].lower() in ("textarea", "entry", "property")
    if not inner or (not is_field and reads_as_words(inner[1])):
        return None
    return inner.span(1), Syntax.FIELD if is_field else Syntax.CODE


def _takes_next_word(text: str, start: int, word: str) -> bool:
    """An option, a `.netrc` entry, a Dockerfile's `ENV`, or the first of a pair such as `["X-Api-Key", "..."]`."""
    if text.endswith(('["', "ENV "), 0, start) and looks_generated(word):
        return True
    return text.startswith("--", start) or bool(_AFTER_LOGIN.search(text, max(0, start - 100), start))


def _is_variable_or_option(text: str, start: int, end: int) -> bool:
    """`DB_PASSWORD=` or `--password=`, outside a URL."""
    name = text[start:end]
    return (name.isupper() or name.startswith(("--", "-D"))) and text[max(0, start - 1) : start] in " \t\n\"'`"


def _rest_of_line(text: str, start: int, position: int) -> re.Match[str] | None:
    """The value of a line of YAML or of an INI file."""
    is_one_line = "\n" not in text[start:position] and _LINE_START.search(text, max(0, start - 60), start)
    line = _LINE_VALUE.match(text, position) if is_one_line else None
    return line if line and not re.search(r"[&;,][\w.-]+=", line[0]) else None


def _is_whole_line(text: str, start: int, end: int) -> bool:
    """Or one setting of a connection string."""
    is_setting = text.endswith(";", 0, start) and _CONNECTION_SETTING.match(text, start) is not None
    return is_setting or (text[start - 1 : start] in "\n" and text[end : end + 1] in "\r\n")


def _inside(text: str, position: int, name: str) -> Iterator[Mention]:
    """The strings of `"tokens": [...]`, and the one that matters of `"token": {"value": ...}`."""
    container = _CONTAINER.match(text, position)
    for member in _MEMBER.finditer(text, *container.span()) if container else ():
        if member["value"] and _is_held(name, member["key"], member["value"]):
            before = text[position : member.start("value")][-40:]
            inner_name = "nonce" if name.lower() == "nonces" else name
            yield Mention(inner_name, unescape_json(member["value"]), Syntax.CODE, before, '"', *member.span("value"))


def _is_held(name: str, key: str | None, value: str) -> bool:
    """`"secrets": {"mail": ...}` holds secrets by what they are for, and perhaps what describes them."""
    if key is None or key in _INNER_NAMES or "nonce" in name.lower():
        return True
    if is_attribute(key) or not name.lower().endswith(("secrets", "passwords", "credentials", "tokens", "keys")):
        return False
    return looks_generated(value) or (name.lower().endswith(("secrets", "passwords")) and not reads_as_words(value))


def _by_form(text: str, start: int, opening: str) -> Mention | None:
    if opening in _OPTIONS:
        program, option = ("mysql", _PASSWORD_OPTION) if opening == " -p" else ("curl ", _USER_OPTION)
        match = option.match(text, start) if program in text[max(0, start - 300) : start + 1] else None
        return match and Mention("password", match[1], Syntax.CODE, "", "", *match.span(1))
    if opening == "://":
        if (match := _TOKEN_AS_USER.match(text, start)) and looks_generated(match[1]):
            return Mention("", match[1], Syntax.FORM, "", "", *match.span(1))
        match = _USER_INFO.match(text, start)
        if not match:
            return None
        before = text[start : match.start(1)]
        return Mention("password", unescape_url(match[1]), Syntax.PARAMETER, before, "@", *match.span(1))
    if opening in _LINKS:
        match = _LINK.match(text, start)
        return Mention("", match[1], Syntax.LINK, "", "", *match.span(1)) if match else None
    if opening.startswith("<"):
        return _of_tag(text, start)
    if opening == "PRIVATE KEY":
        match = PRIVATE_KEY.match(text, start)
        body = unescape_json(match[1]).strip() if match else ""
        is_key = match and "\\" not in body and re.search(r"[\w+/]{16}", body)
        return Mention("", body, Syntax.FORM, "", "", *match.span(1)) if match and is_key else None
    match = FORM.match(text, start) if is_word_start(text, start) else None
    return Mention("", match[0], Syntax.FORM, "", "", *match.span()) if match else None


def _of_tag(text: str, start: int) -> Mention | None:
    tag = _TAG.match(text, start)
    if not tag:
        return None
    attributes = {each[1].lower(): each for each in _ATTRIBUTE.finditer(text, start, tag.end())}
    held = attributes.get("value") or attributes.get("content")
    if not held or held.lastindex is None:
        return None
    texts = {key: each[each.lastindex or 0] for key, each in attributes.items()}
    kind = texts.get("type", "").lower()
    if kind in ("submit", "button", "checkbox", "radio", "reset"):
        return None
    names = [texts[key] for key in ("name", "id", "property", "http-equiv") if key in texts]
    name = next((each for each in names if role_of(each) not in (Role.NONE, Role.IN_URL)), "")
    name = name or ("password" if kind == "password" else "")
    if not name and kind != "hidden":
        return None
    first, last = span = held.span(held.lastindex)
    syntax = Syntax.FIELD if name else Syntax.HIDDEN
    value = unescape_html(text[first:last])
    return Mention(name or next(iter(names), ""), value, syntax, text[start:first], text[last : tag.end()], *span)
