"""Read elements without knowing their application: every value is text, as in a form."""

from envbuild.codecs.bodies import group_fields
from envbuild.codecs.xml.tree import SOAP_11, SOAP_12, SPACE, XSI, Element, is_declaration, local
from envbuild.jsontypes import Json, JsonObject
from envbuild.names import word_set, words, words_as_written

TEXT = "#text"  # the member for the text of an element that has attributes too

_SOAP_ENCODINGS = ("http://schemas.xmlsoap.org/soap/encoding/", "http://www.w3.org/2003/05/soap-encoding")
_ABOUT_XML = (XSI, SOAP_11, SOAP_12, *_SOAP_ENCODINGS)
_LIST_WORDS = word_set("list array set collection")
_ROW_NAMES = word_set("item member entry row value element string int integer long")


def plain(element: Element) -> Json:
    if element.nil:
        return None
    members = plain_members(element)
    if members.keys() <= {TEXT}:
        return [] if is_array(element) else element.text
    if len(members) == 1 and element.children and holds_rows(element, element.children[0]):
        return list(map(plain, element.children))
    return members


def plain_members(element: Element) -> JsonObject:
    members = group_fields((each.name, plain(each)) for each in element.children)
    for tag, value in element.attributes.items():
        if not is_about_xml(element, tag) and (tag, value) != ("type", "array"):
            members[f"@{local(tag)}"] = value
        elif local(tag) == "type" and element.children and not is_array(element):  # It may choose a subtype.
            members["@type"] = local(value)
    return members | {TEXT: element.text} if element.text.strip(SPACE) else members


def is_about_xml(element: Element, tag: str) -> bool:
    """Whether an attribute says how the element is written, not what it holds."""
    return is_declaration(tag) or element.namespace_of(tag) in _ABOUT_XML


def is_array(element: Element) -> bool:
    return any(
        local(tag) == "arrayType" or (local(tag) == "type" and local(value).lower() == "array")
        for tag, value in element.attributes.items()
    )


def is_plural(name: str) -> bool:
    return list(words(name)) != words_as_written(name) or not _LIST_WORDS.isdisjoint(words(name))


def holds_rows(outer: Element, inner: Element) -> bool:
    """Whether the names say that `inner` is a row, even alone: `<tags><tag>`, `<ArrayOfTag><Tag>`, `<tags><item>`."""
    said, row = words_as_written(outer.name), words(inner.name)
    named = list(row) == words_as_written(inner.name) and bool(row) and row[-1] in words(outer.name)
    counted = named and (row[-1] not in said or not _LIST_WORDS.isdisjoint(said))
    return is_array(outer) or counted or (inner.name in _ROW_NAMES and is_plural(outer.name))
