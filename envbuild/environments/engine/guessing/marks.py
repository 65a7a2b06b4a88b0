"""Which parts of a state are guesses. The marks are counters, so they are saved and journalled with the state."""

from functools import lru_cache
from urllib.parse import quote

from envbuild.environments.engine.store import Layer, Record
from envbuild.environments.engine.world import RETIRED, Schema, guessed_away, lost_link, untold
from envbuild.rules.values import UNKNOWN, Ref, as_key, as_list, same

ANY_GUESS = "guessed"
_SOME_FIELDS, _THE_ENTITY = 1, 2


@lru_cache(maxsize=65536)
def _mark(subject: Ref | str, field: str = "") -> str:
    """It has the form of the other counters about an entity, so that state files name the entity in it alike."""
    return untold(f"guess:{quote(field, errors='replace')}", subject)


class WithoutGuesses(Layer):
    """A view of `whole` for one call, in which guessed fields are unknown and guessed entities are not there."""

    __slots__ = ("_sure", "hid_an_entity", "hid_something", "whole")

    def __init__(self, whole: Layer) -> None:
        super().__init__(whole)
        self.whole = whole
        self.hid_something = self.hid_an_entity = False
        self._sure: dict[Ref, Record | None] = {}

    def hides(self, type_name: str) -> bool:
        return bool(self.whole.counter(_mark(type_name)))

    def record(self, ref: Ref) -> Record | None:
        if not self.whole.counter(_mark(ref.type)):
            return self.whole.record(ref)
        if ref not in self._sure:
            self._sure[ref] = self._sure_part(ref)
        return self._sure[ref]

    def members(self, type_name: str) -> list[Ref]:
        held = self.whole.members(type_name)
        return [ref for ref in held if self.record(ref) is not None] if self.whole.counter(_mark(type_name)) else held

    def lookup(self, type_name: str, field: str, key: str | Ref) -> list[Ref]:
        held = self.whole.lookup(type_name, field, key)
        if not self.whole.counter(_mark(type_name)):
            return held
        return [ref for ref in held if key in map(as_key, as_list((self.record(ref) or {}).get(field)))]

    def _sure_part(self, ref: Ref) -> Record | None:
        record, guessed = self.whole.record(ref), self.whole.counter(_mark(ref))
        if record is None or not guessed:
            return record
        self.hid_something = True
        if guessed == _THE_ENTITY:
            self.hid_an_entity = True
            return None
        return {name: value for name, value in record.items() if not self.whole.counter(_mark(ref, name))}


def contradicts(draft: Layer, sure: Layer) -> bool:
    """Whether a draft with guesses has changed or lost something that the sure one knows."""
    for ref in _written(draft, sure):
        record, known = draft.record(ref), sure.record(ref)
        if known is not None and (record is None or _differing(known, record)):
            return True
    return False


def mark(draft: Layer, sure: Layer, before: WithoutGuesses, schema: Schema) -> None:
    """Mark in `draft` all that `sure`, the same call's draft without guesses, does not bear out."""
    # That a key is free again is known only if the sure call gave it up.
    draft.counters = {name: number for name, number in draft.counters.items() if not name.startswith(RETIRED)}
    draft.counters |= {name: max(number, draft.counters.get(name, 0)) for name, number in sure.counters.items()}
    draft.notes |= sure.notes  # A page's message is kept as text, in which a guess could not be told.
    for ref in _written(draft, sure):
        record, known = draft.record(ref), sure.record(ref)
        entity_type = schema.model.types[ref.type]
        if record is not None and known is None:
            _set(draft, ref, _THE_ENTITY)
        elif record is not None and known is not None:
            guessed = _differing(record, known)
            _set(draft, ref, _SOME_FIELDS if guessed else 0)
            for name in record:
                if (name in guessed) != bool(draft.counter(_mark(ref, name))):
                    draft.counters[_mark(ref, name)] = int(name in guessed)
            links = (name for name in guessed if name in entity_type.fields and entity_type.fields[name].link)
            draft.counters |= {lost_link(ref.type, name): 1 for name in links}
            if not guessed.isdisjoint(entity_type.keys):
                _doubt_lists(draft, ref, known)
        elif known is not None and before.record(ref) is not None:
            _doubt_lists(draft, ref, known)
            draft.counters[guessed_away(ref.type)] = 1


def _written(*drafts: Layer) -> list[Ref]:
    return list(dict.fromkeys(ref for draft in drafts for held in draft.records.values() for ref in held))


def _differing(record: Record, other: Record) -> set[str]:
    return {name for name, value in record.items() if not same(value, other.get(name, UNKNOWN))}


def _set(draft: Layer, ref: Ref, guessed: int) -> None:
    if guessed != draft.counter(_mark(ref)):
        draft.counters |= {_mark(ref): guessed, _mark(ref.type): 1, ANY_GUESS: 1}


def _doubt_lists(draft: Layer, ref: Ref, record: Record) -> None:
    """After a guessed delete or rename, the entity may really still be where it was."""
    parents = [each for value in record.values() for each in as_list(value) if type(each) is Ref]
    places: list[Ref | str] = ["", *parents, *(each.type for each in parents)]
    draft.counters |= {untold(ref.type, under): 1 for under in places} | {ANY_GUESS: 1}
