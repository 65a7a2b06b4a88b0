"""Name the lists and slots of templates. Slots that show one field of one kind of thing get one name."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable
from itertools import count

from envbuild.codecs.pages.addresses import KEY
from envbuild.codecs.pages.parts import Block, Row, Slot
from envbuild.environments.topics import noun_of, route_nouns
from envbuild.jsontypes import Json
from envbuild.learn.pages.session import Session
from envbuild.names import words, words_as_written

KEY_FIELD, NAMED_KEY_FIELD = "id", "slug"
_PLAIN = frozenset({"id", "data", "value", "href", "key", "pk", "ids", "hx"})
_RESERVED = frozenset({KEY_FIELD, "lbrace", "message"})
_Column = dict[str, set[Json]]  # by an entity's key: the values that it has had


def key_field(keys: Iterable[str]) -> str:
    """An id is for good, and a slug may change."""
    return KEY_FIELD if all(re.fullmatch(KEY, each) for each in keys) else NAMED_KEY_FIELD


def free_name(wanted: str, taken: Container[str]) -> str:
    plain = (
        "_".join(re.findall(r"[a-z0-9]+", "_".join(words_as_written(wanted)).lower(), re.ASCII)).lstrip("0123456789_")
        or "text"
    )
    numbered = (f"{plain}_{number}" if number > 1 else plain for number in count(1))
    return next(each for each in numbered if each not in taken and each not in _RESERVED)


def noun_of_list(block: Block, session: Session) -> str:
    """By the place of its keys, or else by the form in which what it shows was typed."""
    named = (
        block.place
        if block.place.startswith("/")
        else block.place.partition("=")[0] + " " + block.place.partition("=")[2]
    )
    nouns = route_nouns(named.replace("#", "{}")) if block.place.startswith("/") else [_noun_in(named)]
    forms = Counter(
        noun
        for slot in block.slots
        for value in set(map(str, slot.values.values()))
        if value in session.typed
        for noun in session.typed[value][0].nouns[:1]
    )
    typed = [noun for noun, _ in forms.most_common()]
    stated = nouns[0] if nouns else ""
    is_written = any(stated in each.nouns for each in session.writes)
    if stated and (is_written or not typed):
        return stated
    return next((each for each in typed if each in stated), next(iter(typed), _noun_in(block.hint) or "item"))


def _noun_in(text: str) -> str:
    return noun_of("_".join(each for each in words(text) if each not in _PLAIN))


class Fields:
    """The fields of each kind of thing, as its slots show them."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._columns: dict[str, dict[str, _Column]] = defaultdict(dict)
        self._labels: dict[str, dict[str, dict[str, str]]] = defaultdict(dict)  # by noun, field and value

    def name(self, noun: str, slots: list[Slot], key_of: Callable[[Row], str], avoiding: Container[str] = ()) -> None:
        """`slots` are those of one block."""
        known, own = self._columns[noun], dict[str, Slot]()
        for slot in sorted(slots, key=lambda each: not each.control):
            if not slot.control and self._as_choice(noun, slot, key_of):
                continue
            column = _column(slot.values, key_of)
            twin = next((name for name, each in own.items() if _is_copy(slot, each)), None)
            if all(value == key_of(row) for row, value in slot.values.items()):
                slot.name = key_field(map(key_of, slot.values))
            elif twin:
                slot.name = twin
            else:
                is_stated = not slot.hint.startswith("has_")
                alike = (
                    name
                    for name, other in known.items()
                    if name not in own and _agree(column, other, is_stated and not name.startswith("has_"))
                )
                wanted = self._typed_as(noun, slot)
                plain = free_name(wanted, own) if wanted else ""
                # The name of a form's control means the same wherever it was typed into.
                fitting = plain if plain and not _differ(column, known.get(plain, {})) else ""
                slot.name = fitting or next(alike, None) or self._fresh(noun, wanted, slot)
                own[slot.name] = slot
                self._labels[noun] |= {slot.name: slot.labels} if slot.labels else {}
                for key, values in column.items():
                    known.setdefault(slot.name, defaultdict(set))[key] |= values

    def links(self, noun: str, slots: list[Slot]) -> list[Slot]:
        """Rows that show another kind's name get its key too, so that the name can follow a change."""
        found = {}
        for other, owners in self._names(noun):
            for slot in (each for each in slots if all(repr(value) in owners for value in each.values.values())):
                found[other] = Slot(f"{other}_id", {row: owners[repr(each)] for row, each in slot.values.items()})
        for other, link in found.items():
            self.name(noun, [link], lambda row: row.key)
            # Small numbers are taken for keys only under their kind's name.
            link.name = link.name if other in link.name else link.hint
        return [each for each in found.values() if all(each.name != slot.name for slot in slots)]

    def _names(self, but: str) -> list[tuple[str, dict[Json, str]]]:
        """Each typed field that tells a kind's entities apart: the kind, and by value the key."""
        found = []
        for noun, fields in self._columns.items():
            for column in fields.values() if noun != but else ():
                owners = {value: key for key, values in column.items() for value in values}
                is_typed = any(repr(each) in owners for each in self._session.typed)
                found += [(noun, owners)] if is_typed and len(owners) == sum(map(len, column.values())) else []
        return found

    def _as_choice(self, noun: str, slot: Slot, key_of: Callable[[Row], str]) -> bool:
        """A slot that shows the label of what a `select` chose holds that choice, so every option has its label."""
        for name, labels in self._labels[noun].items():
            values = {label: value for value, label in labels.items()}
            if len(values) < len(labels) or not all(
                type(each) is str and each in values for each in slot.values.values()
            ):
                continue
            chosen: dict[Row, Json] = {row: values[each] for row, each in slot.values.items()}
            column, known = _column(chosen, key_of), self._columns[noun][name]
            if column.keys() & known.keys() and not _differ(column, known):
                slot.name, slot.values, slot.labels = name, chosen, labels
                return True
        return False

    def _fresh(self, noun: str, wanted: str, slot: Slot) -> str:
        """A name that only markup gave is used once in all, or two kinds of thing would look alike by it."""
        held = [self._columns[noun]] if wanted else self._columns.values()
        return free_name(wanted or _described(slot.hint), {name for each in held for name in each})

    def _typed_as(self, noun: str, slot: Slot) -> str:
        if slot.control:
            return re.sub(r"^\w+\[(\w+)\](\[\])?$", r"\1", slot.hint)
        for value in dict.fromkeys(each for each in slot.values.values() if type(each) is str):
            if typed := self._session.typed.get(value):
                nouns, name = (
                    typed[0].nouns,
                    re.sub(r"^\w+\[(\w+)\]$", r"\1", typed[1]),
                )
                return name if any(each in noun for each in nouns[:2]) else f"{next(iter(nouns), 'other')}_{name}_text"
        return ""


def _column(values: dict[Row, Json], key_of: Callable[[Row], str]) -> _Column:
    column: _Column = defaultdict(set)
    for row, value in values.items():
        column[key_of(row)].add(repr(value))
    return column


def _described(hint: str) -> str:
    """The passes take a field that is called a name or an id for one, and only evidence may say so here."""
    return hint if hint.endswith(("_id", "-id")) or hint.startswith("has_") else f"{hint}_shown"


def _is_copy(slot: Slot, other: Slot) -> bool:
    return all(row in other.values and other.values[row] == value for row, value in slot.values.items()) and (
        len(set(map(repr, slot.values.values()))) > 1 or len(slot.values) == len(other.values)
    )


def _differ(one: _Column, other: _Column) -> bool:
    shared = one.keys() & other.keys()
    return 2 * sum(one[key].isdisjoint(other[key]) for key in shared) > len(shared)


def _agree(one: _Column, other: _Column, are_stated: bool) -> bool:
    """Two values say little, unless they are a yes and a no that the page spells out or has a checkbox for."""
    shared = one.keys() & other.keys()
    telling = {value for key in shared for value in one[key]}
    return all(one[key] & other[key] for key in shared) and (
        len(telling) > 2 or (are_stated and telling == {"True", "False"}) or any(len(each) > 9 for each in telling)
    )
