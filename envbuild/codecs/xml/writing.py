"""Write data as its application would. What is not known, or has no known spelling, is empty and is reported."""

import re
from collections.abc import Iterator

from envbuild import pointers
from envbuild.codecs.xml import rpc
from envbuild.codecs.xml.layout import Layout, Shape
from envbuild.codecs.xml.plain import TEXT
from envbuild.codecs.xml.tree import Element, local
from envbuild.jsontypes import Json, JsonObject
from envbuild.pointers import Steps

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_IN_TEXT = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"}
_IN_ATTRIBUTE = {'"': "&quot;", "\n": "&#10;", "\t": "&#9;"}
_ARRAY_SIZE = re.compile(r"\[\d+\]$")


def write(data: Json, layout: Layout) -> tuple[bytes, list[str]]:
    """The document, and pointers to what it leaves empty. Raises `ValueError` if the data gives no root."""
    if type(data) is not dict:
        raise ValueError("no root")
    builder, top = _Builder(), Element("")
    if layout.rpc is None:
        builder.fill(top, Shape("", members=layout.members), data, ())
    else:
        top.children.append(rpc.answer(builder.known(data, ()), layout.rpc))
    (root,) = top.children
    text = "".join([layout.before, *_Printer(layout).pieces(root, layout.newline), layout.after])
    return text.encode(layout.charset, "xmlcharrefreplace"), list(map(pointers.join, builder.blanks))


class _Builder:
    def __init__(self) -> None:
        self.blanks: list[Steps] = []

    def fill(self, element: Element, shape: Shape, data: JsonObject, at: Steps) -> None:
        known = set(_keys(shape))
        self.blanks += [(*at, key) for key in data if key not in known]
        self._fill(element, shape, data, at)

    def known(self, value: Json, at: Steps) -> Json:
        """The value with an empty text for each part that cannot be written."""
        if type(value) is dict:
            return {key: self.known(each, (*at, key)) for key, each in value.items()}
        if type(value) is list:
            return [self.known(each, (*at, index)) for index, each in enumerate(value)]
        return value if value is None or self._text(value, at) else ""

    def _fill(self, element: Element, shape: Shape, data: JsonObject, at: Steps) -> None:
        held: dict[str, str] = {}
        for key, member in shape.members.items():
            if member.kind == "inline":
                element.children.append(Element(member.tag, paired=member.paired))
                self._fill(element.children[-1], member, data, at)
            elif key not in data:
                continue
            elif member.tag == TEXT or member.tag.startswith("@"):
                is_blank = data[key] is None and member.kind != "text"
                held[member.tag] = "" if is_blank else self._text(data[key], (*at, key))
            elif member.many:
                element.children += self._rows(member, data[key], (*at, key))
            else:
                element.children.append(self._element(member, data[key], (*at, key)))
        element.text = held.get(TEXT, "")
        for tag, fixed in shape.attributes.items():
            if (value := held.get(f"@{tag}", fixed)) is not None:
                element.attributes[tag] = value

    def _rows(self, shape: Shape | None, rows: Json, at: Steps) -> list[Element]:
        if shape and type(rows) is list:
            return [self._element(shape, each, (*at, index)) for index, each in enumerate(rows)]
        self.blanks += [at] if rows != [] else []
        return []

    def _element(self, shape: Shape, value: Json, at: Steps) -> Element:
        if value is None and shape.nil:
            return Element(shape.tag, shape.nil)
        element = Element(shape.tag, cdata=shape.cdata, paired=shape.paired)
        self.fill(element, shape, value if shape.kind == "object" and type(value) is dict else {}, at)
        if shape.kind == "list":
            element.children = self._rows(next(iter(shape.members.values()), None), value, at)
            for tag in (each for each in element.attributes if local(each) == "arrayType"):
                element.attributes[tag] = _ARRAY_SIZE.sub(f"[{len(element.children)}]", element.attributes[tag])
        elif shape.kind == "object":
            self.blanks += [at] if type(value) is not dict else []
        elif value is not None or shape.kind == "text":
            element.text = self._text(value, at)
        return element

    def _text(self, value: Json, at: Steps) -> str:
        if isinstance(value, str | int | float) and not _NOT_XML.search(text := str(value)):
            return text.lower() if type(value) is bool else text
        self.blanks.append(at)
        return ""


def _keys(shape: Shape) -> Iterator[str]:
    for key, member in shape.members.items():
        yield from _keys(member) if member.kind == "inline" else [key]


class _Printer:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._in_text = str.maketrans(_IN_TEXT | layout.escapes)
        self._in_attribute = str.maketrans(_IN_TEXT | _IN_ATTRIBUTE | layout.escapes)

    def pieces(self, element: Element, margin: str) -> Iterator[str]:
        yield f"<{element.tag}"
        yield from (f' {tag}="{value.translate(self._in_attribute)}"' for tag, value in element.attributes.items())
        if not (element.children or element.text or element.paired or element.cdata):
            yield self._layout.close
            return
        yield ">"
        for child in element.children:
            yield margin + self._layout.indent
            yield from self.pieces(child, margin + self._layout.indent)
        yield margin if element.children else self._content(element)
        yield f"</{element.tag}>"

    def _content(self, element: Element) -> str:
        text = element.text
        # A CDATA section has no way to write these.
        fits = "]]>" not in text and "\r" not in text and (text.isascii() or self._layout.charset.startswith("utf"))
        return (
            f"<![CDATA[{text}]]>" if element.cdata and fits else text.translate(self._in_text).replace("]]>", "]]&gt;")
        )
