"""A template while it is being found: its slots and lists, with their values in each page."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from envbuild.jsontypes import Json

Context = Literal["", "url", "js", "json", "number"]  # how a value is escaped, beyond what HTML needs


@dataclass(frozen=True, eq=False)
class Row:
    """One page, or one row of a list in it."""

    page: int
    outer: Row | None = None
    key: str = ""


@dataclass(eq=False)
class Slot:
    hint: str  # what the page calls it
    values: dict[Row, Json]  # a row that lacks its part of the page has none
    control: bool = False  # it is the value of the form control that `hint` names
    name: str = ""
    labels: dict[str, str] = field(default_factory=dict)  # a `select`'s options by value, unless they are entities


@dataclass(eq=False)
class Block:
    """A whole page, or a list or a piece of JSON in it."""

    rows: list[Row]
    place: str = ""  # where a list's rows have their keys
    hint: str = ""
    tag: str = ""
    size: int = 0  # of its rows' markup
    slots: list[Slot] = field(default_factory=list)
    lists: list[Block] = field(default_factory=list)
    name: str = ""
    data: dict[Row, Json] = field(default_factory=dict)  # the JSON, by page

    def add(self, hint: str, values: dict[Row, Json], control: bool = False) -> Slot:
        self.slots.append(Slot(hint, values, control))
        return self.slots[-1]


@dataclass(frozen=True)
class Fill:
    slot: Slot | Block
    context: Context = ""


@dataclass(frozen=True)
class Section:
    """Its pieces stand once for each row of a list, or where a slot holds. With `equals`, where it has that value."""

    over: Slot | Block
    pieces: list[Piece]
    equals: Slot | str | None = None
    inverted: bool = False


@dataclass(frozen=True)
class Message:
    """Where the message about the last write stands."""


Piece: TypeAlias = str | Fill | Section | Message
