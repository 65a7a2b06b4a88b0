"""Find the layout of some answers. What one of them cannot show, such as a list of one row, the others may."""

import html
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from envbuild.codecs.xml import rpc
from envbuild.codecs.xml.layout import Kind, Layout, Shape
from envbuild.codecs.xml.messages import ERROR
from envbuild.codecs.xml.plain import TEXT, holds_rows, is_about_xml, is_array, is_plural
from envbuild.codecs.xml.reading import kind_of_text, read
from envbuild.codecs.xml.tree import SPACE, Document, Element, is_declaration, local, parse
from envbuild.codecs.xml.writing import write
from envbuild.jsontypes import Json
from envbuild.names import word_set, words

_STATED_TYPES = word_set("array string integer int float decimal boolean date datetime dateTime symbol")
_SEARCH_WORDS = word_set("search all query")
_RESULT = re.compile(r"\w*Result|return|out")
_DECLARATION = re.compile(r"(?:\s*<\?xml[^>]*>)?\s*")
_MARGIN = re.compile(r"<[^?>]*>(\r?\n)([ \t]*)<")
_MARKUP = re.compile(r"<!\[CDATA\[.*?\]\]>|<[^>]*>", re.DOTALL)
_ESCAPE = re.compile(r"&(?:\w+|#\w+);|>")


class Habits:
    """What all of an application's answers show, so that one field reads alike wherever it stands."""

    def __init__(self, documents: Sequence[Document]) -> None:
        self.repeated: set[tuple[str, str]] = set()  # the names of a parent and of a child that it has several of
        self.lists: set[str] = set()
        self.nils: dict[str, dict[str, str]] = {}
        self._kinds: dict[str, set[Kind | None]] = defaultdict(set)  # None for an empty text
        paired: Counter[bool] = Counter()
        for element in (each for document in documents for each in _walk(document.root)):
            self._study(element)
            paired[element.paired] += _is_empty(element) and not element.nil
        self.paired = paired[True] > paired[False]
        self.close = " />" if any(" />" in each.text for each in documents) else "/>"
        self.escapes: dict[str, str] = {}
        for spelled in (found for each in documents for found in _ESCAPE.findall(_MARKUP.sub("", each.text))):
            if len(character := html.unescape(spelled)) == 1 and character.isascii():
                self.escapes.setdefault(character, spelled)

    def kind(self, name: str) -> Kind:
        """An empty number is null, unless the application has another way to say null."""
        kinds = self._kinds[name] - (set() if name in self.nils else {None})
        return (kinds.pop() if len(kinds) == 1 else None) or "text"

    def _study(self, element: Element) -> None:
        counts = Counter(each.name for each in element.children)
        self.repeated.update((element.name, name) for name, count in counts.items() if count > 1)
        if len(counts) == 1 and (len(element.children) > 1 or holds_rows(element, element.children[0])):
            self.lists.add(element.name)
        for tag, value in element.attributes.items():
            if not _is_annotation(element, tag):
                self._kinds[local(tag)].add(kind_of_text(value) if value else None)
        if nil := element.nil:
            declared = {f"xmlns:{nil.partition(':')[0]}": element.namespace_of(nil)} if ":" in nil else {}
            self.nils.setdefault(element.name, declared | {nil: element.attributes[nil]})
        elif not element.children:
            is_text = any(local(tag) == "type" and local(each) == "string" for tag, each in element.attributes.items())
            self._kinds[element.name].add("text" if is_text else kind_of_text(element.text) if element.text else None)


def fit(documents: Sequence[Document], habits: Habits, charset: str) -> tuple[Layout, list[Json]] | None:
    """The layout of answers that have one root, and their data. None unless it writes each of them back."""
    text, roots = max((each.text for each in documents), key=len), [each.root for each in documents]
    declaration, margin = _DECLARATION.match(text), _MARGIN.search(text)
    layout = Layout(before=declaration[0] if declaration else "", after=text[len(text.rstrip(SPACE)) :])
    layout.charset, layout.close, layout.escapes = charset, habits.close, dict(sorted(habits.escapes.items()))
    layout.newline, layout.indent = margin.groups() if margin else ("", "")
    if roots[0].tag == "methodResponse":
        layout.rpc, layout.newline, layout.indent = _rpc_tags(roots), "", ""
    else:
        layout.members = {roots[0].name: _shape(roots, habits)}
    try:
        data = [read(each, layout) for each in documents]
        return (
            (layout, data) if all(_writes_back(*pair, layout) for pair in zip(documents, data, strict=True)) else None
        )
    except ValueError:
        return None


def _writes_back(document: Document, data: Json, layout: Layout) -> bool:
    raw, blanks = write(data, layout)
    written = parse(raw.decode(layout.charset))
    if written is None or blanks or document.remarks:
        return False
    return layout.rpc is not None or written.root.meaning() == document.root.meaning()


def _shape(elements: list[Element], habits: Habits) -> Shape:
    first, filled = elements[0], [each for each in elements if not each.nil]
    shape = Shape(first.tag, habits.kind(first.name), cdata=any(each.cdata for each in filled))
    shape.nil = next((each.attributes for each in elements if each.nil), habits.nils.get(first.name, {}))
    shape.paired = next((each.paired for each in filled if _is_empty(each)), habits.paired)
    children: dict[str, list[Element]] = {name: [] for name in _merged([c.name for c in e.children] for e in filled)}
    for child in (child for each in filled for child in each.children):
        children[child.name].append(child)
    for tag in _merged(each.attributes for each in filled):
        shape.attributes[tag] = _fixed(filled, tag)
        if shape.attributes[tag] is None:
            key = f"@{tag}" if local(tag) in {*children, *shape.members} else local(tag)
            shape.members[key] = Shape(f"@{tag}", habits.kind(local(tag)))
    inline = _is_envelope(first)
    for name, held in children.items():
        member = _shape(held, habits)
        member.many = member.kind != "inline" and _are_rows(first, held, len(children) == 1, habits)
        is_result = inline and len(children) == 1 and member.kind != "inline" and _RESULT.fullmatch(name)
        shape.members[ERROR if held[0].is_soap("Fault") else "result" if is_result else name] = member
    has_text = any(each.text.strip(SPACE) for each in filled)
    if has_text and (shape.members or inline):
        shape.members[TEXT] = Shape(TEXT, shape.kind)
    rows = [each.many for each in shape.members.values()]
    if inline:
        shape.kind = "inline"
    elif rows == [True] or (not rows and not has_text and (is_array(first) or first.name in habits.lists)):
        shape.kind = "list"
    elif rows:
        shape.kind = "object"
    return shape


def _is_envelope(element: Element) -> bool:
    """SOAP's envelope, its body, and the element in that which only names the operation."""
    in_body = element.outer is not None and element.outer.is_soap("Body") and not element.is_soap("Fault")
    return in_body or element.is_soap("Envelope") or element.is_soap("Body")


def _are_rows(outer: Element, held: list[Element], alone: bool, habits: Habits) -> bool:
    inner = held[0]
    if (outer.name, inner.name) in habits.repeated or (holds_rows(outer, inner) and (alone or bool(inner.children))):
        return True
    # `listBooksResponse` has a `return` for each book.
    lists = is_plural(outer.name) or not _SEARCH_WORDS.isdisjoint(words(outer.name))
    names = [*(each.name for each in inner.children), *inner.attributes]
    return alone and lists and any(words(name)[-1:] == ("id",) for name in names) and inner.name not in habits.lists


def _fixed(elements: list[Element], tag: str) -> str | None:
    """The value of an attribute that belongs to the layout, not to the data."""
    holders = [each for each in elements if tag in each.attributes]
    values = {each.attributes.get(tag) for each in elements}
    if is_declaration(tag) or local(tag) == "arrayType" or (len(values) == 1 and _is_annotation(holders[0], tag)):
        return max(holders, key=lambda each: bool(each.children)).attributes[tag]
    return None


def _is_annotation(element: Element, tag: str) -> bool:
    return is_about_xml(element, tag) or (tag == "type" and element.attributes[tag] in _STATED_TYPES)


def _merged(sequences: Iterable[Iterable[str]]) -> list[str]:
    """All the names, in an order that each sequence agrees with if there is one. A schema may insist on it."""
    earlier: dict[str, set[str]] = {}
    for names in dict.fromkeys(tuple(dict.fromkeys(each)) for each in sequences):
        earlier |= {name: set() for name in names if name not in earlier}
        for before, name in pairwise(names):
            earlier[name].add(before)
    merged: dict[str, None] = {}
    while earlier:
        name = next((name for name, before in earlier.items() if before <= merged.keys()), next(iter(earlier)))
        merged[name] = None
        del earlier[name]
    return list(merged)


def _rpc_tags(roots: list[Element]) -> dict[str, str]:
    values = (each for root in roots for each in _walk(root) if each.tag == "value")
    used = {each.children[0].tag if each.children else rpc.BARE for each in values}
    integer = next((tag for tag in rpc.INTEGERS if tag in used), "int")
    return {"int": integer, "string": rpc.BARE if rpc.BARE in used and "string" not in used else "string"}


def _is_empty(element: Element) -> bool:
    return not (element.children or element.text)


def _walk(element: Element) -> Iterator[Element]:
    yield element
    for child in element.children:
        yield from _walk(child)
