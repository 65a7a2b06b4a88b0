"""What files call an entity: the application's id for it, where the engine has a number of its own."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping

from envbuild.environments.engine.sequences import draws
from envbuild.environments.engine.store import Record
from envbuild.environments.model import Model
from envbuild.jsontypes import Json
from envbuild.rules.values import Ref, as_text

Name = str | int
# The recorded entities of a type are numbered by their place in its list. A tape's own go in the gaps between them.
GAP = 2**20
MADE_FROM = 2**50
MADE_UP = "~"  # in a name, begins what is not the application's
_LINK_TERM = re.compile(r"([^\s=(]+)=(.+)", re.DOTALL)
_WITHIN = re.compile(r"([^\s.]+)(\.\S+ )(\S+=.+)", re.DOTALL)
_UNTOLD = re.compile(r"(untold \S+ )(?:Ref\(type='(.+)', id=(\d+)\)|([^\s=]+)=(.+))", re.DOTALL)


def numbered(type_name: str, held: Iterable[bool]) -> list[Ref]:
    """For a type's entities in the order of their creation, given whether the starting state holds each."""
    refs, number = [], 0
    for is_held in held:
        number = (number // GAP + 1) * GAP if is_held else number + 1
        refs.append(Ref(type_name, number))
    return refs


def key_scopes(model: Model) -> dict[str, dict[str, tuple[str, ...]]]:
    """For each type and key, the links within which the key finds one entity."""
    asked: dict[tuple[str, str], list[tuple[str, ...]]] = defaultdict(list)
    for locator in (locator for operation in model.operations for locator in operation.find):
        for key, *links in filter(None, locator.by):
            asked[locator.type, key].append(tuple(links))
    # A key that is drawn for the whole type is unique in it, though a route may name a parent too.
    asked |= {(name, key): [()] for name, key, draw in draws(model) if draw.name != "next_within"}
    return {
        name: {
            key: min(asked[name, key], key=len, default=())
            for key in each.keys
            if key in each.fields and not each.fields[key].link
        }
        for name, each in model.types.items()
    }


class Names:
    """Both ways between entities and their names. A name is unique within its type."""

    def __init__(self, model: Model) -> None:
        self.model, self.scopes = model, key_scopes(model)
        self.of: dict[Ref, Name] = {}
        self._refs: dict[tuple[str, str], Ref] = {}
        self._namesakes: Counter[tuple[str, str]] = Counter()

    def find(self, type_name: str, name: Json) -> Ref | None:
        return self._refs.get((type_name, as_text(name)))

    def add(self, ref: Ref, name: Name) -> None:
        self.of[ref], self._refs[ref.type, as_text(name)] = name, ref

    def give(self, records: Mapping[Ref, Record]) -> None:
        """Name the entities that have no name yet. Of two namesakes, the later is numbered."""
        waiting = {ref: record for ref, record in records.items() if ref not in self.of}

        def named(ref: Ref) -> Name:
            if (record := waiting.pop(ref, None)) is not None:
                name = wanted = self._wanted(ref.type, record, named)
                while self.find(ref.type, name):
                    self._namesakes[ref.type, str(wanted)] += 1
                    name = f"{wanted}{MADE_UP}{self._namesakes[ref.type, str(wanted)] + 1}"
                self.add(ref, name)
            return self.of.get(ref, "")

        for ref in list(waiting):
            named(ref)

    def _wanted(self, type_name: str, record: Record, named: Callable[[Ref], Name]) -> Name:
        for key, links in sorted(self.scopes[type_name].items(), key=lambda each: bool(each[1])):
            if type(value := record.get(key)) in (str, int) and value != "":
                parents = [named(parent) for link in links if type(parent := record.get(link)) is Ref]
                own: Name = record[key]
                return "/".join(map(str, [*parents, own])) if parents else own
        plain = sorted((name, value) for name, value in record.items() if type(value) in (str, int))
        return MADE_UP + hashlib.sha256(ascii(plain).encode()).hexdigest()[:8]

    def written(self, value: Json) -> Json:
        """A field's value, with names for its links."""
        if type(value) is list and value and type(value[0]) is Ref:
            return [self.of[ref] for ref in value if ref in self.of]
        return self.of[value] if type(value) is Ref else value

    def term(self, type_name: str, term: str, *, reading: bool) -> str | None:
        """A region's term, to or from a file. None if it is about an entity that is not there."""
        found, entity_type = _LINK_TERM.fullmatch(term), self.model.types.get(type_name)
        field = entity_type.fields.get(found[1]) if found and entity_type else None
        if not (found and field and field.link):
            return term
        if reading:
            ref = self.find(field.link, found[2])
            return ref and f"{found[1]}={ref.id}"
        name = self.of.get(Ref(field.link, int(found[2]))) if found[2].isdecimal() else None
        return None if name is None else f"{found[1]}={name}"

    def counters(self, counters: Mapping[str, int], *, reading: bool) -> dict[str, int]:
        """To or from a file, without those about an entity that is not there."""
        return {new: count for name, count in counters.items() if (new := self._counter(name, reading))}

    def _counter(self, name: str, reading: bool) -> str | None:
        if found := _UNTOLD.fullmatch(name):
            if reading:
                ref = self.find(found[4], found[5])
                return ref and f"{found[1]}{ref}"
            under = self.of.get(Ref(found[2], int(found[3] or 0)))
            return None if under is None else f"{found[1]}{found[2]}={under}"
        if found := _WITHIN.fullmatch(name):
            term = self.term(found[1], found[3], reading=reading)
            return term and f"{found[1]}{found[2]}{term}"
        return name
