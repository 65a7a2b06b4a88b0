"""Read an answer by its layout. What the layout does not know is read plainly, so nothing is dropped."""

import re
from collections.abc import Iterator

from envbuild.codecs.bodies import group_fields
from envbuild.codecs.xml import rpc
from envbuild.codecs.xml.layout import Kind, Layout, Shape
from envbuild.codecs.xml.plain import TEXT, is_about_xml, plain
from envbuild.codecs.xml.tree import SPACE, Document, Element, local
from envbuild.jsontypes import Json, JsonObject

# The spellings that give the same answer whether a field holds a number, a flag or their text.
USUAL_SPELLINGS = ("0|-?[1-9][0-9]{0,17}", r"-?(?:0|[1-9][0-9]*)(?:\.(?:0|[0-9]*[1-9]))?", "true|false")

_INTEGER = re.compile(USUAL_SPELLINGS[0])
_DECIMAL = re.compile(r"-?[0-9]{1,15}\.[0-9]{1,15}")


def read(document: Document, layout: Layout) -> Json:
    """Raises `ValueError` for what is not XML-RPC although the layout is."""
    if layout.rpc is not None:
        return rpc.result(document.root)
    return _members(Element("", children=[document.root]), Shape("", members=layout.members))


def kind_of_text(text: str) -> Kind:
    """A number or a flag only if it would be written back the same: `007` and `4.50` are text."""
    if _INTEGER.fullmatch(text):
        return "integer"
    if _DECIMAL.fullmatch(text) and repr(float(text)) == text:
        return "decimal"
    return "flag" if text in ("true", "false") else "text"


def _value(element: Element, shape: Shape) -> Json:
    if element.nil:
        return None
    members = _members(element, shape)
    if shape.kind == "list" and members.keys() <= shape.members.keys():
        return next(iter(members.values()), [])
    return members if shape.kind in ("object", "list") or members.keys() - {TEXT} else _scalar(element.text, shape)


def _members(element: Element, shape: Shape) -> JsonObject:
    keys = {each.tag if each.tag[:1] == "@" else local(each.tag): key for key, each in shape.members.items()}
    found = list(_attributes(element, shape, keys))
    rows: dict[str, list[Json]] = {key: [] for key, member in shape.members.items() if member.many}
    for child in element.children:
        if (key := keys.get(child.name)) is None:
            found.append((child.name, plain(child)))
        elif (member := shape.members[key]).kind == "inline":
            found += _members(child, member).items()
        elif member.many:
            rows[key].append(_value(child, member))
        else:
            found.append((key, _value(child, member)))
    if element.text.strip(SPACE) or (TEXT in keys and not element.children):
        found.append((TEXT, _scalar(element.text, shape.members.get(TEXT, shape))))
    return group_fields(found) | rows


def _attributes(element: Element, shape: Shape, keys: dict[str, str]) -> Iterator[tuple[str, Json]]:
    for tag, value in element.attributes.items():
        if key := keys.get(f"@{tag}"):
            yield key, _scalar(value, shape.members[key])
        elif shape.attributes.get(tag) != value and not is_about_xml(element, tag):
            yield f"@{local(tag)}", value


def _scalar(text: str, shape: Shape) -> Json:
    if shape.kind not in ("integer", "decimal", "flag"):
        return text
    if kind_of_text(text) != shape.kind:
        return text or None
    return int(text) if shape.kind == "integer" else float(text) if shape.kind == "decimal" else text == "true"
