"""XML-RPC's values, which state their own kinds."""

from collections.abc import Mapping

from envbuild.codecs.xml.tree import Element
from envbuild.decimals import parse_decimal
from envbuild.jsontypes import Json

BARE = ""  # in place of the tag `string`, for a text that stands in its `value` alone
INTEGERS = ("int", "i4", "i8")
_TAGGED = ("dateTime.iso8601", "base64")  # JSON has no such kinds, so each is an object of one member


def arguments(call: Element) -> list[Json]:
    """Of a call or an answer. Raises `ValueError` for what the protocol does not allow."""
    return [read(_only(each, "value")) for held in call.children if held.name == "params" for each in held.children]


def result(answer: Element) -> Json:
    if (held := _only(answer, "params", "fault")).name == "fault":
        return {"error": read(_only(held, "value"))}
    (value,) = arguments(answer)
    return {"result": value}


def read(value: Element) -> Json:
    if not value.children:
        return value.text
    held = _only(value, *INTEGERS, *_TAGGED, "string", "boolean", "double", "nil", "array", "struct")
    match held.name:
        case "array":
            return list(map(read, _only(held, "data").children))
        case "struct":
            return {name.text: read(member) for name, member in (each.children for each in held.children)}
        case "boolean":
            return bool(int(held.text))
        case "double":
            return parse_decimal(held.text)
        case "string" | "nil":
            return held.text if held.name == "string" else None
    return int(held.text) if held.name in INTEGERS else {held.name: held.text}


def answer(data: Json, tags: Mapping[str, str]) -> Element:
    """The inverse of `result`. `tags` are the application's own for `int` and `string`."""
    ((name, value),) = data.items()
    written = _value(value, tags)
    return _nest("methodResponse", _nest("fault", written) if name == "error" else _nest("params/param", written))


def _value(value: Json, tags: Mapping[str, str]) -> Element:
    if type(value) is list:
        return _nest("value/array/data", *(_value(each, tags) for each in value))
    if type(value) is dict and len(value) == 1 and (tag := next(iter(value))) in _TAGGED:
        return _nest("value", Element(tag, text=str(value[tag])))
    if type(value) is dict:
        members = (_nest("member", Element("name", text=name), _value(each, tags)) for name, each in value.items())
        return _nest("value/struct", *members)
    if value is None:
        return _nest("value", Element("nil"))
    tag = {bool: "boolean", int: "int", str: "string"}.get(type(value), "double")
    held = Element(tags.get(tag, tag), text=str(int(value) if tag == "boolean" else value), paired=True)
    return Element("value", text=value, paired=True) if held.tag == BARE else _nest("value", held)


def _nest(tags: str, *children: Element) -> Element:
    outer, _, inner = tags.partition("/")
    return Element(outer, children=[_nest(inner, *children)] if inner else list(children), paired=True)


def _only(outer: Element, *names: str) -> Element:
    (held,) = outer.children
    if held.name not in names:
        raise ValueError(f"expected {' or '.join(names)}")
    return held
