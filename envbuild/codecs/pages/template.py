"""A template's text, and filling it. It can name values, repeat and choose, and nothing else.

{{name}}  {{name|url}}  {{name|js}}  {{name|number}}    a value, escaped for its context
{{name|json}}                                           a value as JSON, for a script
{{#name}}...{{/name}}                                   once for each row of a list, or if the value holds
{{^name}}...{{/name}}                                   if the list is empty, or the value does not hold
{{#name=other}}  {{#name='text'}}                       if the value is, or a list has, that one
{{>message}}                                            the message about the last write
{{lbrace}}                                              a `{`
"""

import html
import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias
from urllib.parse import quote, unquote

from envbuild import effort, pointers
from envbuild.codecs.pages.contexts import as_code_points, in_string, runs_code
from envbuild.codecs.pages.parts import Context, Fill, Message, Piece, Section, Slot
from envbuild.jsontypes import Json, JsonObject
from envbuild.limits import MAX_NESTING

_TAG = re.compile(r"\{\{(?:([#^/>]?)(\w+)(?:\|(url|js|json|number)|=(\w+|'[^'{}]*'))?\}\})?")
_BRACE, MESSAGE = "lbrace", "message"
_OPENS_AN_ADDRESS = re.compile(r"""\s(?:href|src|action|formaction)=["']?\s*\Z""", re.IGNORECASE)
_ESCAPES: dict[str, Callable[[str], str]] = {
    "": html.escape,
    "address": lambda text: "" if runs_code(text) else html.escape(text),
    "url": lambda text: quote(text, safe="", errors="replace"),
    "js": in_string,
    "json": lambda text: as_code_points(r"[<>&\u2028\u2029]", text) or "null",
    "number": lambda text: text if re.fullmatch(r"-?[0-9]+", text) else "null",
}


def markup(text: str) -> str:
    """Captured markup as part of a template."""
    return re.sub(r"\{(?=\{|\Z)", _tag(_BRACE), text)


def literal(text: str, context: Context = "") -> str:
    """Captured text as part of a template."""
    return markup(text if context == "js" else html.escape(text, quote=False).replace('"', "&quot;"))


def written(pieces: list[Piece]) -> Iterator[str]:
    for piece in pieces:
        if isinstance(piece, str):
            yield piece
        elif (
            isinstance(piece, Fill)
            and isinstance(slot := piece.slot, Slot)
            and slot.labels
            and not (slot.control or piece.context)
        ):
            yield from written([Section(slot, [literal(label)], value) for value, label in slot.labels.items()])
        elif isinstance(piece, Fill):
            yield _tag(piece.slot.name, piece.context and "|", piece.context)
        elif isinstance(piece, Message):
            yield _tag(">", MESSAGE)
        else:
            other = piece.equals.name if isinstance(piece.equals, Slot) else f"'{quote(piece.equals or '', safe='')}'"
            yield _tag("^" if piece.inverted else "#", piece.over.name, "" if piece.equals is None else f"={other}")
            yield from written(piece.pieces)
            yield _tag("/", piece.over.name)


def _tag(*parts: str) -> str:
    return "{{" + "".join(parts) + "}}"


@dataclass(slots=True)
class Tag:
    sign: str
    name: str
    escape: Callable[[str], str] = html.escape
    equals: str | None = None
    inner: "list[str | Tag]" = field(default_factory=list)
    at: int = 0  # in the template's text

    @property
    def is_json(self) -> bool:
        return self.escape is _ESCAPES["json"]

    @property
    def reads(self) -> tuple[str, ...]:
        return (self.name, self.equals) if self.equals and self.equals[0] != "'" else (self.name,)


class Template:
    def __init__(self, text: str) -> None:
        """Raises `ValueError`, with the line and the cause."""
        self.text, self.names, self.has_message = text, set[str](), False
        opened, at = [Tag("#", "")], 0
        for found in _TAG.finditer(text):
            sign, name, context, equals = found.groups()
            before, at = text[at : found.start()], found.end()
            opened[-1].inner.append(before + "{" * (name == _BRACE))
            if not name:
                raise self._fault(at, "`{{` begins no tag; write {{lbrace}}{")
            if sign == "/" and name != opened[-1].name:
                raise self._fault(at, f"{found[0]} closes nothing that is open")
            if len(opened) > MAX_NESTING:
                raise self._fault(at, f"sections are nested more than {MAX_NESTING} deep")
            if sign == "/":
                opened.pop()
            elif name != _BRACE:
                context = context or ("address" if _OPENS_AN_ADDRESS.search(before[-20:]) else "")
                opened[-1].inner.append(tag := Tag(sign, name, _ESCAPES[context], equals, at=at))
                opened += [tag] * (sign in ("#", "^"))
                self.has_message |= sign == ">"
                self.names |= {name} if sign != ">" else set()
        if len(opened) > 1:
            raise self._fault(opened[-1].at, f"{_tag(opened[-1].sign, opened[-1].name)} is never closed")
        self.parts = [*opened[0].inner, text[at:]]

    def _fault(self, at: int, cause: str) -> ValueError:
        return ValueError(f"line {self.text.count(chr(10), 0, at) + 1}: {cause}")

    def filled(
        self, data: Mapping[str, Json], is_known: Callable[[Json], bool], message: str = ""
    ) -> tuple[str, list[str]]:
        """The page, and the pointers of the values that were not known and so are left out."""
        page, outermost = _Page(is_known, message), dict(data)
        self._fill(page, outermost, outermost, "")
        return "".join(page.texts), list(dict.fromkeys(page.unknown))

    @cached_property
    def _fill(self) -> "_Fill":
        return _block(self.parts)


@dataclass(slots=True)
class _Page:
    is_known: Callable[[Json], bool]
    message: str
    texts: list[str] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)
    size: int = 0

    def write(self, text: str) -> None:
        self.texts.append(text)
        self.size += len(text)
        if self.size > effort.MAX_CHARACTERS:
            raise effort.too_large()

    def plain(self, value: Json, pointer: str) -> Json:
        """With null for what is not known."""
        if not self.is_known(value):
            self.unknown.append(pointer)
            return None
        if type(value) is dict:
            return {name: self.plain(each, pointer + pointers.join([name])) for name, each in value.items()}
        return [self.plain(each, f"{pointer}/{at}") for at, each in enumerate(value)] if type(value) is list else value


# A part of a template as a closure. It is given the page, all that can be named, the innermost row and its pointer.
_Fill: TypeAlias = Callable[[_Page, JsonObject, JsonObject, str], None]


def _block(parts: list[str | Tag]) -> _Fill:
    texts, tags = [""], list[Tag]()
    for part in parts:
        if isinstance(part, str):
            texts[-1] += part
        else:
            texts.append("")
            tags.append(part)
    planned: list[tuple[_Fill, tuple[str, ...], Tag, str]] = []
    for tag, after in zip(tags, texts[1:], strict=True):
        planned.append((_message, (), tag, after) if tag.sign == ">" else (_shown(tag), tag.reads, tag, after))
    opening, size = texts[0], sum(map(len, texts[1:]))

    def block(page: _Page, data: JsonObject, row: JsonObject, pointer: str) -> None:
        effort.step()
        page.size += size
        page.write(opening)
        for fill, reads, tag, after in planned:
            for name in reads:
                if name not in data or not page.is_known(data[name]):
                    _leave_out(tag, page, data, row, pointer)
                    break
            else:
                fill(page, data, row, pointer)
            page.texts.append(after)

    return block


def _leave_out(tag: Tag, page: _Page, data: JsonObject, row: JsonObject, pointer: str) -> None:
    lacking = (name for name in tag.reads if name not in data or not page.is_known(data[name]))
    page.unknown += [f"{pointer * (name in row)}/{name}" for name in lacking]
    page.write(tag.escape(""))


def _message(page: _Page, data: JsonObject, row: JsonObject, pointer: str) -> None:
    page.write(page.message)


def _shown(tag: Tag) -> _Fill:
    """For when all that the tag reads is known."""
    name, escape, equals = tag.name, tag.escape, tag.equals
    if tag.is_json:
        return lambda page, data, row, pointer: page.write(escape(json.dumps(page.plain(data[name], f"/{name}"))))
    if not tag.sign:
        return lambda page, data, row, pointer: page.write(escape(_text(data[name])))
    inner, quoted = _block(tag.inner), unquote(equals[1:-1]) if equals and equals[0] == "'" else None

    def unless(page: _Page, data: JsonObject, row: JsonObject, pointer: str) -> None:
        if not data[name]:
            inner(page, data, row, pointer)

    def if_equal(page: _Page, data: JsonObject, row: JsonObject, pointer: str) -> None:
        value, other = data[name], _text(data[equals or ""]) if quoted is None else quoted
        if other in map(_text, value) if type(value) is list else other == _text(value):
            inner(page, data, row, pointer)

    def for_each(page: _Page, data: JsonObject, row: JsonObject, pointer: str) -> None:
        if type(value := data[name]) is not list:
            if value:
                inner(page, data, row, pointer)
            return
        for at, item in enumerate(value):
            if not page.is_known(item):
                page.unknown.append(f"{pointer}/{name}/{at}")
            else:
                own = item if type(item) is dict else {}
                inner(page, data | own, own, f"{pointer}/{name}/{at}")

    return unless if tag.sign == "^" else for_each if equals is None else if_equal


def _text(value: Json) -> str:
    return value if type(value) is str else str(value) if type(value) in (int, float) else ""
