"""Parse XML into elements that keep their prefixes and the order of their attributes."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from xml.parsers import expat

from envbuild.limits import MAX_JSON_VALUES, MAX_NESTING
from envbuild.wire import Body

XSI = "http://www.w3.org/2001/XMLSchema-instance"
SOAP_11, SOAP_12 = "http://schemas.xmlsoap.org/soap/envelope/", "http://www.w3.org/2003/05/soap-envelope"
SPACE = " \t\r\n"

_DEEPEST = MAX_NESTING // 2 - 1  # As data, an element may be both a list and an object in it.
_ENCODING = re.compile(rb"""(?:\xef\xbb\xbf)?<\?xml[^>]{0,60}encoding=["']([\w.-]{1,30})""")
_XML_TYPE = re.compile(r"(?!.*(?:xhtml|svg))(?:.*[/+]xml)?")
_ONLY_XML = re.compile(r"<\?xml|\sxmlns[:=]|<method(?:Call|Response)>")
_MARGIN = re.compile(r"\n[\t\n ]*")  # all that an indented list without rows holds
# Pages, drawings, and descriptions of a service are documents, not its data.
_DOCUMENT = re.compile(r"https?://(?:www\.w3\.org|schemas\.xmlsoap\.org)/.*(?:xhtml|svg|wsdl/?|XMLSchema|Transform)")


@dataclass(slots=True)
class Element:
    tag: str  # with its prefix
    attributes: dict[str, str] = field(default_factory=dict)  # as written, with the declarations of namespaces
    children: list[Element] = field(default_factory=list)
    text: str = ""
    cdata: bool = False
    paired: bool = False  # it is empty, and written `<a></a>`
    outer: Element | None = field(default=None, repr=False, compare=False)

    @property
    def name(self) -> str:
        return local(self.tag)

    @property
    def namespace(self) -> str:
        return self.namespace_of(self.tag if ":" in self.tag else f":{self.tag}")

    def namespace_of(self, name: str) -> str:
        """Of an attribute's name or value. An undeclared prefix, such as `xml`, stands for itself."""
        prefix, colon, _ = name.partition(":")
        declaration, holder = f"xmlns:{prefix}".removesuffix(":"), self if colon else None
        while holder and declaration not in holder.attributes:
            holder = holder.outer
        return holder.attributes[declaration] if holder else prefix * bool(colon)

    @property
    def nil(self) -> str:
        """The attribute that says that it is null, if one does."""
        return next((tag for tag, said in self.attributes.items() if local(tag) == "nil" and said in ("true", "1")), "")

    def is_soap(self, name: str) -> bool:
        return self.name == name and self.namespace in (SOAP_11, SOAP_12)

    def meaning(self) -> object:
        """What stays the same whatever the prefixes and the layout."""
        named = (pair for pair in self.attributes.items() if not is_declaration(pair[0]))
        attributes = {(self.namespace_of(tag), local(tag)): value for tag, value in named}
        return self.namespace, self.name, attributes, self.text, [each.meaning() for each in self.children]


@dataclass(slots=True)
class Document:
    root: Element
    text: str
    remarks: bool  # it has comments or processing instructions, which the elements leave out

    @property
    def payload(self) -> Element | None:
        """The one element in a SOAP body, or else the root."""
        if not self.root.is_soap("Envelope"):
            return self.root
        held = [each for body in self.root.children if body.is_soap("Body") for each in body.children]
        return held[0] if len(held) == 1 else None


def local(tag: str) -> str:
    return tag.rpartition(":")[2]


def is_declaration(tag: str) -> bool:
    return tag.partition(":")[0] == "xmlns"


def declared_encoding(raw: bytes) -> str:
    return found[1].decode() if (found := _ENCODING.match(raw)) else ""


def xml_text(body: Body) -> str:
    """The text of a body that may be XML, else "". One without a media type must not look like HTML."""
    if body.kind not in ("text", "binary") or not _XML_TYPE.fullmatch(body.media_type):
        return ""
    try:
        text: str = body.data if body.kind == "text" else body.raw.decode(declared_encoding(body.raw))
    except (LookupError, ValueError):
        return ""
    return text if text.lstrip(SPACE).startswith("<") and (body.media_type or _ONLY_XML.search(text, 0, 500)) else ""


def parse(text: str) -> Document | None:
    """None for what is not data: ill-formed XML, a page, text between elements, a DTD, or more than the limits."""
    if not text or text.count("<") + text.count("=") > MAX_JSON_VALUES:
        return None
    try:
        document = _Parser(text).document()
    except (expat.ExpatError, ValueError):
        return None
    root = document.root
    return None if root.name.lower() in ("html", "svg") or _DOCUMENT.fullmatch(root.namespace) else document


class _Parser:
    def __init__(self, text: str) -> None:
        self._text, self._raw = text, text.lstrip(SPACE).encode()
        self._open: list[tuple[Element, list[str]]] = [(Element(""), [])]
        self._remarks = False
        self._expat = parser = expat.ParserCreate("utf-8")
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = lambda piece: self._open[-1][1].append(piece)
        parser.StartCdataSectionHandler = self._cdata
        parser.CommentHandler = parser.ProcessingInstructionHandler = self._remark
        parser.StartDoctypeDeclHandler = self._refuse

    def document(self) -> Document:
        self._expat.Parse(self._raw, True)
        return Document(self._open[0][0].children[0], self._text, self._remarks)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if len(self._open) > _DEEPEST:
            raise ValueError("nested too deeply")
        outer = self._open[-1][0]
        outer.children.append(Element(tag, attributes, outer=outer))
        self._open.append((outer.children[-1], []))

    def _end(self, tag: str) -> None:
        element, pieces = self._open.pop()
        if not element.children:
            element.text = "" if _MARGIN.fullmatch(text := "".join(pieces)) else text
            element.paired = not element.text and not self._raw.endswith(b"/>", 0, self._expat.CurrentByteIndex)
        elif "".join(pieces).strip(SPACE):
            raise ValueError("mixed content")

    def _cdata(self) -> None:
        self._open[-1][0].cdata = True

    def _remark(self, *_: str) -> None:
        self._remarks = True

    def _refuse(self, *_: object) -> None:
        """Only a DTD can declare entities, so without one nothing is expanded or fetched."""
        raise ValueError("a document type declaration")
