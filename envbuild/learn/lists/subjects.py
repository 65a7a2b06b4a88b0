"""What a list may be filtered or sorted by, and how well a parameter's name fits each."""

from functools import cached_property

from envbuild.environments.engine.queries import plain_name
from envbuild.jsontypes import Json
from envbuild.learn.exchanges import spread
from envbuild.learn.priors import lists as priors
from envbuild.learn.priors.names import LIFECYCLE_WORDS, PERSON_WORDS, is_name_like, related, stem, tail
from envbuild.learn.structure.history import History, LearnedType
from envbuild.names import words
from envbuild.rules.expressions import Expr, call, own
from envbuild.rules.tokens import looks_random
from envbuild.rules.values import ABSENT, UNKNOWN, as_list


class Subjects:
    def __init__(self, history: History, type_: LearnedType) -> None:
        self.history, self.type = history, type_
        self._entities = [each for each in spread(type_.entities, 60) if each.last_seen >= 0]

    @cached_property
    def held(self) -> dict[str, list[Json]]:
        """The type's own steady fields, each with the values that some entities had."""
        return {
            name: [value for each in self._entities for value in each.values(name)[:1] if value is not UNKNOWN]
            for name, field_ in self.type.fields.items()
            if not (field_.link or field_.volatile or field_.part or field_.variant_of)
            and not (field_.fill and not field_.fill.paths() and "." in name)
        }

    @cached_property
    def filterable(self) -> dict[Expr, str]:
        """Fields, members of their items, and the keys, names and states of linked entities, each with its name."""
        found: dict[Expr, str] = {}
        for name, values in self.held.items():
            members = dict.fromkeys(
                key for each in values for item in as_list(each) if type(item) is dict for key in item
            )
            found |= {own(each): each for each in [f"{name}.{key}" for key in list(members)[:8]] or [name]}
        for link, target in self.type.links():
            for name in (each for each in target.fields if "." not in each and not target.fields[each].link):
                if name in target.keys or is_name_like(name) or LIFECYCLE_WORDS.intersection(words(name)):
                    found[own(f"{link}.{name}")] = f"{link}.{name}"
        for other, link in self._referrers:
            for key in other.keys[:1]:
                found[call("get", call("related", other.name, link), key)] = f"{other.name}.{key}"
        return found

    @cached_property
    def searchable(self) -> dict[Expr, str]:
        """The texts of an entity and of its children."""
        found: dict[Expr, str] = {own(name): name for name in self.held if self.is_prose(name)}
        for other, link in (each for each in self._referrers if each[0].fields[each[1]].scoping):
            theirs = Subjects(self.history, other)
            for name in filter(theirs.is_prose, theirs.held):
                found[call("get", call("related", other.name, link), name)] = ""
        return found

    @cached_property
    def _referrers(self) -> list[tuple[LearnedType, str]]:
        types = self.history.types.values()
        return [(other, link) for other in types for link, target in other.links() if target is self.type]

    def is_prose(self, name: str) -> bool:
        texts = [value for value in self.held.get(name, ()) if value]
        wordy = all(
            type(each) is str and not each.startswith(("http", "/")) and not looks_random(each) for each in texts
        )
        return bool(texts and wordy and not self.is_time(name)) and (
            2 * len({*texts}) > len(texts) or is_name_like(name)
        )

    def is_time(self, name: str) -> bool:
        return name in self.held and bool(self.type.fields[name].clock)

    def has_blanks(self, name: str) -> bool:
        return name in self.type.fields and (
            name not in self.held or any(each in (None, ABSENT) for each in self.held[name])
        )

    def doubt(self, name: str) -> float:
        """What a field costs for being unknown in some entities, or for being worked out from others."""
        field_ = self.type.fields.get(name)
        if field_ is None:
            return 0.25
        return 2 * (name in self.held and len(self.held[name]) < len(self._entities)) + 0.25 * bool(field_.computed)

    def naming(self, said: str, name: str) -> float:
        """What it costs to read the words of a parameter as the name of a subject."""
        spelled, held, shared, silent = priors.NAMING
        head, _, rest = name.partition(".")
        link = self.type.fields[head].link if head in self.type.fields else None
        if plain_name(name) in (plain_name(said), *map(plain_name, said.split("."))) or (
            tail(said) == tail(name) != "id" and not link
        ):
            return spelled
        if link and rest and not (rest in link.keys or is_name_like(rest) or related(said, rest)):
            return silent
        if set(stem(head).split("_")) <= set(words(said)) - {"id"} or (
            len(stem(head)) > 3 and plain_name(stem(head)) in plain_name(said)
        ):
            return held
        people = PERSON_WORDS.intersection(words(said)) and PERSON_WORDS.intersection(words(head))
        return shared if related(said, name) or (link and (people or related(said, link.name))) else silent

    def is_named(self, said: str) -> bool:
        return any(self.naming(said, name) <= priors.NAMING[1] for name in self.filterable.values())
