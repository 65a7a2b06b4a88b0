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
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from urllib.parse import quote, unquote

from envbuild import effort, pointers
from envbuild.codecs.pages.contexts import as_code_points, in_string, runs_code
from envbuild.codecs.pages.parts import Context, Fill, Message, Piece, Section, Slot
from envbuild.jsontypes import Json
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
class _Tag:
    sign: str
    name: str
    escape: Callable[[str], str] = html.escape
    equals: str | None = None
    inner: "list[str | _Tag]" = field(default_factory=list)
    at: int = 0  # in the template's text

    @property
    def reads(self) -> tuple[str, ...]:
        return (self.name, self.equals) if self.equals and self.equals[0] != "'" else (self.name,)


class Template:
    def __init__(self, text: str) -> None:
        """Raises `ValueError`, with the line and the cause."""
        self.text, self.names, self.has_message = text, set[str](), False
        opened, at = [_Tag("#", "")], 0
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
                opened[-1].inner.append(tag := _Tag(sign, name, _ESCAPES[context], equals, at=at))
                opened += [tag] * (sign in ("#", "^"))
                self.has_message |= sign == ">"
                self.names |= {name} if sign != ">" else set()
        if len(opened) > 1:
            raise self._fault(opened[-1].at, f"{_tag(opened[-1].sign, opened[-1].name)} is never closed")
        self._parts = [*opened[0].inner, text[at:]]

    def _fault(self, at: int, cause: str) -> ValueError:
        return ValueError(f"line {self.text.count(chr(10), 0, at) + 1}: {cause}")

    def filled(
        self, data: Mapping[str, Json], is_known: Callable[[Json], bool], message: str = ""
    ) -> tuple[str, list[str]]:
        """The page, and the pointers of the values that were not known and so are left out."""
        filling = _Filling(is_known, message)
        filling.add(self._parts, ChainMap(dict(data)), "")
        return "".join(filling.texts), list(dict.fromkeys(filling.unknown))


@dataclass
class _Filling:
    is_known: Callable[[Json], bool]
    message: str
    texts: list[str] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)
    size: int = 0

    def add(self, parts: list[str | _Tag], data: ChainMap[str, Json], pointer: str) -> None:
        effort.step()
        for part in parts:
            if isinstance(part, str):
                self._write(part)
            elif part.sign == ">":
                self._write(self.message)
            elif lacking := [each for each in part.reads if each not in data or not self.is_known(data[each])]:
                self.unknown += [f"{pointer * (each in data.maps[0])}/{each}" for each in lacking]
                self._write(part.escape(""))
            else:
                self._add_known(part, data, pointer)

    def _write(self, text: str) -> None:
        self.texts.append(text)
        self.size += len(text)
        if self.size > effort.MAX_CHARACTERS:
            raise effort.too_large()

    def _add_known(self, part: _Tag, data: ChainMap[str, Json], pointer: str) -> None:
        value = data[part.name]
        if part.escape is _ESCAPES["json"]:
            self._write(part.escape(json.dumps(self._plain(value, f"/{part.name}"))))
        elif not part.sign:
            self._write(part.escape(_text(value)))
        elif part.sign == "^":
            self.add([] if value else part.inner, data, pointer)
        elif part.equals is not None:
            other = unquote(part.equals[1:-1]) if part.equals[0] == "'" else _text(data.get(part.equals))
            if other in map(_text, value if type(value) is list else [value]):
                self.add(part.inner, data, pointer)
        elif type(value) is list:
            for at, row in enumerate(value):
                place = f"{pointer}/{part.name}/{at}"
                if self.is_known(row):
                    self.add(part.inner, data.new_child(row if type(row) is dict else {}), place)
                else:
                    self.unknown.append(place)
        elif value:
            self.add(part.inner, data, pointer)

    def _plain(self, value: Json, pointer: str) -> Json:
        """With null for what is not known."""
        if not self.is_known(value):
            self.unknown.append(pointer)
            return None
        if type(value) is dict:
            return {name: self._plain(each, pointer + pointers.join([name])) for name, each in value.items()}
        return [self._plain(each, f"{pointer}/{at}") for at, each in enumerate(value)] if type(value) is list else value


def _text(value: Json) -> str:
    return value if type(value) is str else str(value) if type(value) in (int, float) else ""
