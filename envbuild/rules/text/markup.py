"""The steps that read or write HTML."""

import html
import re
from functools import cache, lru_cache
from html.entities import codepoint2name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

ENTITY = re.compile(r"&([A-Za-z][A-Za-z0-9]{1,30}|#[0-9]{1,7}|#[xX][0-9A-Fa-f]{1,6});")
BARE_AMPERSAND = re.compile(f"(?!{ENTITY.pattern})&")
# An unclosed comment runs to the end, as in a browser.
COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
TAG = re.compile(r"</?[A-Za-z][^<>]*>")
_VERBATIM = re.compile(
    rf"<(pre|code|kbd|script|style)\b.*?(?:</\1>|\Z)|{COMMENT.pattern}|{TAG.pattern}", re.DOTALL | re.IGNORECASE
)
_BLOCK_NAMES = "p|div|h[1-6]|ul|ol|li|dl|blockquote|pre|table|figure|hr|section|article|form"
_BLOCK_TAG = re.compile(rf"</?(?:{_BLOCK_NAMES})\b", re.IGNORECASE)
_SIMPLE_BLOCK = re.compile(r"<(p|h[1-6])(?: [^<>]*)?>([^\n]*?)</\1>\s*")
_OPENS = r"""(?:(?<![^\s(\[{\-–—])|(?<=\s["'])|(?<=^["']))"""
_MARKS = [
    (r"\.\.\.", "…"),
    (r"---|(?<!\S)--(?!\S)", "—"),
    (r"--|(?<!\S)-(?!\S)", "–"),
    (r"'(?=\d\d(?![\d']))", "’"),
    (_OPENS + r'"(?=\S)', "“"),
    (_OPENS + r"'(?=\S)", "‘"),
    ('"', "”"),
    ("'", "’"),
]
# What only some typographers change.
_SYMBOLS = [
    (r"(?<=\d)x(?=\d)", "×"),
    (r"(?<= )\(tm\)", "™"),
    ("``", "“"),
    ("''", "”"),
    (r"(?<!\w)'(?=(?:tis|twas|til|em|cause|bout)\b)", "’"),
]
SYMBOLS = "|".join([*(pattern for pattern, _ in _SYMBOLS), r"\([cCrR]\)", r"""^[^"]*\d"|^[^']*\d'(?!\w)"""])
_AFTER_NUMBER = re.compile(r"(?<=\d).(?!\w)")
_PRIMES = {'"': "″", "'": "′"}
TYPOGRAPHIC_FORMS = ("characters", "numbers", "names")


def unescape(text: str) -> str:
    return ENTITY.sub(lambda entity: html.unescape(entity[0]), text)


def escape(text: str, *entities: str) -> str:
    """Writes each character that one of `entities` (`amp`, `lt`, `#39`) stands for as that entity."""
    return text.translate(_escapes(entities))


def escape_once(text: str, *entities: str) -> str:
    """As `escape`, but entities that are already there stay as they are."""
    pieces = ENTITY.split(text)
    return "".join(f"&{piece};" if index % 2 else escape(piece, *entities) for index, piece in enumerate(pieces))


@lru_cache(maxsize=256)
def _escapes(entities: tuple[str, ...]) -> dict[int, str]:
    table = {code: f"&{name};" for code, name in codepoint2name.items() if code > 127 and "letters" in entities}
    names = [name for name in entities or ("amp", "lt", "gt", "quot", "#39") if name != "letters"]
    return table | {ord(html.unescape(f"&{name};")): f"&{name};" for name in names}


def strip_tags(text: str) -> str:
    return TAG.sub("", COMMENT.sub("", text))


def typography(text: str, *flags: str) -> str:
    """Curls quotes and joins dashes and dots, outside tags and code."""
    form = next((flag for flag in flags if flag in TYPOGRAPHIC_FORMS), "characters")
    rules = _SYMBOLS + _MARKS if "symbols" in flags else _MARKS
    # Markup is masked by filler of its own length, chosen so that a quote opens after `<p>` and closes after `</b>`.
    masked = _VERBATIM.sub(lambda match: ("_" if "</" in match[0] else "(") * len(match[0]), text)
    pieces, position, opened = [], 0, set()
    for match in re.finditer("|".join(f"({pattern})" for pattern, _ in rules), masked):
        character = rules[(match.lastindex or 0) - 1][1]
        if character in "“‘":
            opened.add(match[0])
        elif "symbols" in flags and match[0] not in opened and _AFTER_NUMBER.match(masked, match.start()):
            character = _PRIMES.get(match[0], character)
        pieces += [text[position : match.start()], _typographic(character, form)]
        position = match.end()
    return "".join(pieces) + text[position:]


def _typographic(character: str, form: str) -> str:
    if form == "characters":
        return character
    return f"&#{ord(character)};" if form == "numbers" else f"&{codepoint2name[ord(character)]};"


def has_nested_blocks(text: str) -> bool:
    return bool(_BLOCK_TAG.search(_SIMPLE_BLOCK.sub("", text)))


def paragraphs(text: str) -> str | None:
    """Wraps each run of lines in `<p>`. None for nested block markup, on which implementations differ."""
    wrapped = []
    for chunk in re.split(r"\n\s*\n", text.replace("\r\n", "\n")):
        rest = chunk.strip("\n")
        while block := _SIMPLE_BLOCK.match(rest):
            wrapped.append(block[0].rstrip())
            rest = rest[block.end() :]
        if _BLOCK_TAG.search(rest) or "<!--" in rest:
            return None
        if rest.strip():
            wrapped.append("<p>" + "<br />\n".join(_lines(rest)) + "</p>")
    return "".join(f"{block}\n" for block in wrapped)


def _lines(paragraph: str) -> list[str]:
    *broken, last = paragraph.split("\n")
    return [*(line.rstrip() for line in broken), last]


def blocks(text: str) -> str | None:
    """Block editors delimit finished HTML with comments, and wrap only text that has none."""
    return COMMENT.sub("", text) if "<!--" in text else paragraphs(text)


def markdown(text: str, *flags: str) -> str:
    rendered: str = _markdown_parser("breaks" in flags).render(text)
    return rendered


@cache
def _markdown_parser(breaks: bool) -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"breaks": breaks, "xhtmlOut": not breaks}).enable(["table", "strikethrough"])
