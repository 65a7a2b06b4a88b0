"""What a list may be filtered or sorted by."""

from functools import cached_property

from envbuild.jsontypes import Json
from envbuild.learn.exchanges import spread
from envbuild.learn.priors import lists as priors
from envbuild.learn.priors.names import LIFECYCLE_WORDS, is_name_like
from envbuild.learn.structure.history import History, LearnedType
from envbuild.names import words
from envbuild.rules import clock
from envbuild.rules.expressions import Expr, call, follow, own
from envbuild.rules.tokens import looks_random
from envbuild.rules.values import ABSENT, UNKNOWN, as_list

_MOST_MEMBERS = 8


class Subjects:
    def __init__(self, history: History, type_: LearnedType) -> None:
        self.history, self.type = history, type_
        self._entities = [each for each in spread(type_.without_copies(), 60) if each.last_seen >= 0]
        self._referrers = [(each, link) for each in history.types.values() for link, to in each.links() if to is type_]
        self._texts: dict[str, set[str]] = {}
        # The type's own steady fields, or the members of those that hold objects, each with some entities' values.
        self.held: dict[str, list[Json]] = {}
        for name, field_ in type_.fields.items():
            fixed = field_.fill and not field_.fill.paths() and "." in name
            if not (field_.link or field_.volatile or field_.part or field_.variant_of or fixed):
                values = self.values(name)
                keys = {key: None for each in values for item in as_list(each) if type(item) is dict for key in item}
                members = {f"{name}.{key}": [follow(history.at(0), each, (key,)) for each in values] for key in keys}
                self.held |= members if 0 < len(members) <= _MOST_MEMBERS else {name: values}

    def values(self, name: str) -> list[Json]:
        return [value for each in self._entities for value in each.values(name)[:1] if value is not UNKNOWN]

    def texts(self, name: str) -> set[str]:
        """Every text that any entity held in the field."""
        if name not in self._texts:
            values = (value for each in self.type.entities for value in each.values(name))
            self._texts[name] = {value for value in values if type(value) is str}
        return self._texts[name]

    @cached_property
    def filterable(self) -> dict[Expr, str]:
        """Those fields, and the keys, names and states of linked entities, each with its name."""
        names, links = list(self.held), self.type.links()
        for link, target in links:
            theirs = (each for each, field_ in target.fields.items() if "." not in each and not field_.link)
            telling = (each for each in theirs if each in target.keys or is_name_like(each) or is_a_stage(each))
            names += [f"{link}.{each}" for each in telling]
        backward = ((each, link) for each, link in self._referrers if all(each is not to for _, to in links))
        keys = ((call("related", each.name, link), each.name, key) for each, link in backward for key in each.keys[:1])
        found: dict[Expr, str] = {own(name): name for name in names}
        return found | {call("get", others, key): f"{name}.{key}" for others, name, key in keys}

    @cached_property
    def searchable(self) -> dict[Expr, str]:
        """The texts of an entity, each with its name, and those of its children."""
        found: dict[Expr, str] = {own(name): name for name in self.held if self.is_prose(name)}
        for other, link in (each for each in self._referrers if each[0].fields[each[1]].scoping):
            theirs, children = Subjects(self.history, other), call("related", other.name, link)
            found |= {call("get", children, name): "" for name in theirs.held if theirs.is_prose(name)}
        return found

    def varies(self, name: str) -> bool:
        values = [value for value in self.held.get(name.rpartition(">")[2], ()) if value]
        return 2 * len({*map(repr, values)}) > len(values)

    def is_prose(self, name: str) -> bool:
        texts = [value for value in self.held.get(name, ()) if value]
        wordy = (type(each) is str and not each.startswith(("http", "/")) and not looks_random(each) for each in texts)
        return bool(texts) and all(wordy) and not self.is_time(name) and (self.varies(name) or is_name_like(name))

    def is_time(self, name: str) -> bool:
        members = self.held.get(name, ())[:3] if name not in self.type.fields else ()
        stamped = name in self.type.fields and self.type.fields[name].clock
        return bool(stamped) or any(type(each) is str and clock.parse(each) for each in members)

    def has_blanks(self, name: str) -> bool:
        return any(each in (None, ABSENT) for each in self.held.get(name, [None] * (name in self.type.fields)))

    def doubt(self, name: str) -> float:
        """What a subject costs for being unknown in some entities, or for being no stored field."""
        stored = name in self.type.fields and not self.type.fields[name].computed
        return 2 * (len(self.held.get(name, self._entities)) < len(self._entities)) + 0.25 * (not stored)

    def naming(self, parameter: str, name: str) -> float:
        head, _, rest = name.partition(".")
        link = self.type.fields[head].link if head in self.type.fields else None
        by_key = not link or rest in link.keys
        return priors.naming(parameter.partition(".")[2], name, link.name if link else "", by_key)

    def is_named(self, parameter: str) -> bool:
        return any(self.naming(parameter, name) <= priors.HELD for name in self.filterable.values())


def is_a_stage(name: str) -> bool:
    return not LIFECYCLE_WORDS.isdisjoint(words(name))
