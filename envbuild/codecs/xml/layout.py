"""How an application writes one kind of answer: all that its data does not say."""

from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["text", "integer", "decimal", "flag", "object", "list", "inline"]


@dataclass
class Shape:
    """A `list` is the rows of its one member. The members of an `inline` element count as its parent's."""

    tag: str  # `@name` for an attribute, `#text` for the text beside attributes
    kind: Kind = "text"
    many: bool = False  # it is a list, of one element for each item
    attributes: dict[str, str | None] = field(default_factory=dict)  # in order; None for one that is a member
    members: dict[str, "Shape"] = field(default_factory=dict)  # by their names in the data
    nil: dict[str, str] = field(default_factory=dict)  # its attributes when it is null
    cdata: bool = False
    paired: bool = False  # when empty, it is written `<a></a>`


@dataclass
class Layout:
    members: dict[str, Shape] = field(default_factory=dict)  # the root
    rpc: dict[str, str] | None = None  # in place of members, for XML-RPC: its tags for `int` and `string`
    before: str = ""  # the declaration
    after: str = ""
    charset: str = "utf-8"
    newline: str = ""
    indent: str = ""
    close: str = "/>"
    escapes: dict[str, str] = field(default_factory=dict)  # in text, beside those that XML demands
