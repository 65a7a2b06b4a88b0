"""Give each page the JSON that an API would have answered with: its entity, or its rows.

A list beside that, such as a `select`'s options, becomes a call of its own. What is left is fitted afterwards.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count

from envbuild.capture.secrets import is_credential_name, is_stand_in
from envbuild.capture.transaction import Transaction
from envbuild.codecs.pages.parts import Block, Row, Slot
from envbuild.codecs.pages.texts import Live
from envbuild.environments.engine.pages import PART_PREFIX
from envbuild.jsontypes import Json, JsonObject
from envbuild.learn.pages.layouts import Layout
from envbuild.learn.pages.naming import KEY_FIELD, Fields, free_name, key_field, noun_of_list
from envbuild.learn.pages.session import Session
from envbuild.learn.priors.lists import turns_pages
from envbuild.names import plural
from envbuild.wire import NO_BODY, Body

REFUSED = 422  # what a form that came back stands for, whatever its status was
PART = "part of a page"  # the `resource_type` of the call that a list stands for
IdOf = Callable[[str, int], str]  # the id of the entity that a slug names in an epoch


@dataclass(eq=False)
class Lifted:
    layout: Layout
    name: str
    id_of: IdOf
    noun: str = ""  # of the entity that the page is about
    fields: list[Slot] = field(default_factory=list)
    inner: list[Block] = field(default_factory=list)  # the lists that belong to that entity, or the page's own rows
    parts: list[Block] = field(default_factory=list)
    children: list[Block] = field(default_factory=list)  # those of the parts whose rows belong to that entity alone
    pagers: list[Block] = field(default_factory=list)  # links to a list's pages, by number
    slots: list[Slot] = field(default_factory=list)  # all that no entity holds
    row_fields: dict[Block, list[Slot]] = field(default_factory=dict)
    _rows: dict[Block, dict[Row, list[Row]]] = field(default_factory=dict)

    @cached_property
    def key_field(self) -> str:
        return key_field(each.form.keys[-1][1] for each in self.layout.pages)

    def keys(self, at: int) -> JsonObject:
        """Those of the page's entity."""
        return self._keys(self.key_field, self.layout.pages[at].form.keys[-1][1], at)

    def _keys(self, keyed_by: str, key: str, at: int) -> JsonObject:
        """The one in the address comes first."""
        if keyed_by == KEY_FIELD:
            return {KEY_FIELD: _key(key)}
        return {keyed_by: key, KEY_FIELD: self.id_of(key, self.layout.visits[at].epoch)}

    def data(self, at: int) -> JsonObject:
        row = self.layout.block.rows[at]
        lists = {each.name: self.rows(each, row) for each in self.inner}
        if not self.noun:
            return lists
        return {self.noun: {**_values(self.fields, row, self.keys(at)), **lists}}

    def shown(self, at: int) -> JsonObject:
        return {each.name: self.rows(each, self.layout.block.rows[at]) for each in (*self.inner, *self.parts)}

    def rows(self, block: Block, outer: Row) -> Json:
        if block.data:
            return block.data.get(outer)
        if block not in self._rows:
            self._rows[block] = defaultdict(list)
            for each in block.rows:
                self._rows[block][each.outer or each].append(each)
        keyed_by = key_field(row.key for row in block.rows)
        lists = [each for each in block.lists if each in self.row_fields]
        return [
            {
                **_values(self.row_fields[block], row, self._keys(keyed_by, row.key, row.page)),
                **{each.name: self.rows(each, row) for each in lists},
            }
            for row in self._rows[block].get(outer, ())
        ]

    def address(self, part: Block, key: str = "") -> str:
        """The path of the call that gives a list. One that belongs to the page's entity has its key in it."""
        under = f"{plural(self.noun)}/{key or '{' + self.noun + '}'}/" if part in self.children else ""
        return f"{PART_PREFIX}{self.name}/{under}{part.name}"

    def transactions(self, at: int) -> Iterator[Transaction]:
        page = self.layout.pages[at]
        real, body = page.visit.real, page.visit.real.response_body
        if page.is_refusal:
            yield as_refused(real, self._error(at))
            return
        for part in self.parts:
            rows = {part.name.rstrip("_0123456789"): self.rows(part, self.layout.block.rows[at])}
            path = self.address(part, str(self.keys(at)[KEY_FIELD]) if self.noun else "")
            asked = replace(real, path=path, query=(), request_body=NO_BODY, resource_type=PART)
            yield replace(asked, response_headers=(), response_body=Body("json", "application/json", rows))
        data = replace(body, kind="json", data=self.data(at)) if self.noun or self.inner else body
        yield replace(real, response_body=data)

    def _error(self, at: int) -> str:
        """The words that only refused forms have."""
        pages = self.layout.pages
        usual = {line.strip() for each in pages if not each.is_refusal for line in each.root.text.splitlines()}
        sent = set(pages[at].visit.fields.values())
        lines = (line.strip() for line in pages[at].root.text.splitlines())
        return " ".join(line for line in lines if line not in usual and line not in sent)[:600]


def as_refused(real: Transaction, error: str) -> Transaction:
    body = Body("json", "text/html", {"error": error})
    return replace(real, status=REFUSED, response_headers=(("content-type", body.media_type),), response_body=body)


def _key(text: str) -> Json:
    return int(text) if text.isdecimal() else text


def _values(slots: list[Slot], row: Row, keys: JsonObject) -> JsonObject:
    values = dict(keys)
    for slot in slots:
        if values.get(slot.name) is None:
            value = slot.values.get(row)
            values[slot.name] = (
                _key(value)
                if type(value) is str and value.isascii() and value[:1] != "0" and len(value) < 16
                else value
            )
    return values


def lift(layouts: list[Layout], session: Session, live: Live, id_of: IdOf) -> list[Lifted]:
    fields, lifted, names = Fields(session), list[Lifted](), set[str]()
    # Forms come first, since their controls say what fields are called.
    for layout in sorted(
        layouts, key=lambda each: not any(slot.control for slot in each.block.slots if each.pages[0].form.keys)
    ):
        form = layout.pages[0].form
        names.add(
            name := free_name(f"{form.template.replace('{', 'one_')} {form.call.variant}".strip("/ ") or "home", names)
        )
        lifted.append(_Lifter(Lifted(layout, name, id_of), session, live, fields).lifted())
    for each in lifted:
        for block, slots in each.row_fields.items():
            slots += fields.links(noun_of_list(block, session), slots)
    return lifted


class _Lifter:
    def __init__(self, result: Lifted, session: Session, live: Live, fields: Fields) -> None:
        self._result, self._session, self._live, self._fields = result, session, live, fields
        self._pages, self._block = result.layout.pages, result.layout.block

    def lifted(self) -> Lifted:
        result, pages = self._result, self._pages
        if all(each.form.keys for each in pages):
            result.noun = pages[0].form.keys[-1][0]
            result.fields = [each for each in self._block.slots if self._is_the_entitys(each)]
            shown = [replace(each, values=self._read(each)) for each in result.fields]
            self._fields.name(result.noun, shown, lambda row: pages[row.page].form.keys[-1][1])
            for slot, named in zip(result.fields, shown, strict=True):
                slot.name, slot.labels, slot.values = named.name, named.labels, slot.values | named.values
        result.slots = [each for each in self._block.slots if each not in result.fields]
        taken = {each.name for each in result.fields}
        usable = [each for each in self._block.lists if not each.data and self._list(each, taken)]
        if result.noun:
            result.inner = [each for each in usable if self._varies(self._keys_by_page(each), self._subject)]
            result.children = [each for each in result.inner if self._has_one_owner_each(each)]
            result.inner = [each for each in result.inner if each not in result.children]
        else:
            result.inner = sorted(filter(self._is_its_subject, usable), key=lambda each: each.size)[-1:]
        # A list that was seen once may be anything, such as the latest events.
        result.parts = [
            each for each in usable if each not in result.inner and (len(pages) > 1 or each.tag == "option")
        ]
        for block in (each for each in self._block.lists if each.data):
            block.name = free_name(block.hint, taken)
            taken.add(block.name)
            result.parts.append(block)
            if self._varies({row.page: repr(each) for row, each in block.data.items()}, self._subject):
                result.children.append(block)
        taken |= {each.name for slots in result.row_fields.values() for each in slots}
        for slot in result.slots:
            twin = next(
                (
                    each
                    for each in result.slots
                    if each.name and each.values == slot.values and not (each.control or slot.control)
                ),
                None,
            )
            taken.add(name := twin.name if twin else free_name(slot.hint, taken))
            slot.name = name
        return result

    def _read(self, slot: Slot) -> dict[Row, Json]:
        return {row: value for row, value in slot.values.items() if not self._pages[row.page].is_refusal}

    def _subject(self, page: int) -> Hashable:
        return tuple(self._pages[page].form.keys)

    def _is_the_entitys(self, slot: Slot) -> bool:
        values = self._read(slot)
        if not values or any(each is None or (type(each) is str and is_stand_in(each)) for each in values.values()):
            return False
        if not self._is_steady(values, lambda row: self._subject(row.page)) or self._tells_a_length(slot):
            return False
        sent = (
            slot.control
            and not is_credential_name(slot.hint)
            and any(
                slot.hint in each.fields
                for each in self._session.writes
                if each.keys and each.page == self._pages[0].form.page
            )
        )
        named = any(type(each) is str and each in self._live.values for each in values.values())
        return sent or named or self._varies({row.page: repr(value) for row, value in values.items()}, self._subject)

    def _tells_a_length(self, slot: Slot) -> bool:
        """Whether it is the number of a list's rows, or the word that goes with that number."""
        for block in (each for each in self._block.lists if each.tag != "option" and not slot.control):
            lengths = Counter(row.page for row in block.rows)
            pairs = {(lengths[row.page], repr(value)) for row, value in slot.values.items()}
            plurals = {(length == 1, text) for length, text in pairs}
            is_unit = slot.hint.endswith("_unit") and len(plurals) == len(dict(plurals)) == 2
            if len(pairs) > 1 and (is_unit or all(repr(str(length)) == text for length, text in pairs)):
                return True
        return False

    def _is_steady(self, values: dict[Row, Json], owner: Callable[[Row], Hashable]) -> bool:
        """Whether each owner keeps its value for as long as nothing is written."""
        seen: dict[Hashable, Json] = {}
        return all(
            seen.setdefault((owner(row), self._pages[row.page].visit.epoch), value) == value
            for row, value in values.items()
        )

    def _varies(self, by_page: dict[int, Hashable], by: Callable[[int], Hashable]) -> bool:
        """Whether two pages that differ in that, with no write between them, show other things."""
        seen: dict[int, tuple[Hashable, Hashable]] = {}
        for page, value in by_page.items():
            other, theirs = seen.setdefault(self._pages[page].visit.epoch, (by(page), value))
            if other != by(page) and theirs != value and not self._pages[page].is_refusal:
                return True
        return False

    def _keys_by_page(self, block: Block) -> dict[int, Hashable]:
        keys: dict[int, list[str]] = {at: [] for at in range(len(self._pages))}
        for row in block.rows:
            keys[row.page].append(row.key)
        return {page: frozenset(each) for page, each in keys.items()}

    def _has_one_owner_each(self, block: Block) -> bool:
        return len({(row.key, self._subject(row.page)) for row in block.rows}) == len({row.key for row in block.rows})

    def _is_its_subject(self, block: Block) -> bool:
        form = self._pages[0].form
        if self._varies(self._keys_by_page(block), lambda page: self._pages[page].visit.real.query):
            return True
        named = form.nouns[:1] == [noun_of_list(block, self._session)]
        return (
            named
            and block.tag != "option"
            and not any(each.page == form.page and each.fields for each in self._session.writes)
        )

    def _in_pager(self, slot: Slot) -> bool:
        """Name it, if it is a page's number or marks the page that is shown."""

        def place(row: Row) -> str:
            asked = (each for name, each in self._pages[row.page].visit.call.query.items() if turns_pages(name))
            return "this" if row.key == next(asked, "1") else "other"

        marks = {(place(row), repr(value)): value for row, value in slot.values.items() if type(value) is str}
        if all(value == row.key for row, value in slot.values.items()):
            slot.name = KEY_FIELD
        elif sorted(each for each, _ in marks) == ["other", "this"] and len(set(marks.values())) == 2:
            slot.name, slot.labels = "which", {each: value for (each, _), value in marks.items()}
        return bool(slot.name)

    def _list(self, block: Block, taken: set[str]) -> bool:
        """Name it and its slots. False for a log, which may show one entity twice, or as it once was."""
        noun, steady = noun_of_list(block, self._session), []
        is_pager = block.place.startswith("?") and turns_pages(block.place)
        block.name = next(
            each for number in count(1) if (each := plural(noun) + f"_{number}" * (number > 1)) not in taken
        )
        taken.add(block.name)
        for slot in block.slots:
            pages: dict[int, Json] = {}
            if is_pager and self._in_pager(slot):
                continue
            if self._is_steady(slot.values, lambda row: row.key) and None not in slot.values.values() and not is_pager:
                steady.append(slot)
            elif all(pages.setdefault(row.page, value) == value for row, value in slot.values.items()):
                # It belongs to the page, as the filter that each link carries along does.
                slot.values = {self._block.rows[page]: value for page, value in pages.items()}
                self._result.slots.append(slot)
            else:
                slot.name = free_name(f"{slot.hint}_unsteady", ())
        if is_pager:
            self._result.pagers.append(block)
            return False
        self._fields.name(noun, steady, lambda row: row.key)
        own = {each.name for each in steady}
        for inner in block.lists:
            self._list(inner, own)
        if len({(row.outer, row.key) for row in block.rows}) < len(block.rows):
            return False
        self._result.row_fields[block] = steady
        return True
