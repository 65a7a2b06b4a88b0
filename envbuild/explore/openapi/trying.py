"""Try the routes that a file lists and no capture shows. Those that work join the repertoire, and so the trials."""

import re
from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from itertools import takewhile

from envbuild.environments.engine.router import parameter_names
from envbuild.environments.model import EntityType, Kind
from envbuild.environments.topics import CREATE_WORDS
from envbuild.explore.lab import Lab, succeeded
from envbuild.explore.openapi.reading import Description, Route, shape_of
from envbuild.explore.repertoire import Example
from envbuild.explore.slots import Slot
from envbuild.explore.things import Thing
from envbuild.explore.trials.held import Baseline
from envbuild.explore.trials.routes import guessed_call, try_reading, try_writing
from envbuild.learn.priors.names import is_id_like, is_plain_id, stem, tail
from envbuild.names import singular, word_set, words
from envbuild.rules.expressions import Object, Path

# Such an action makes something that could not be removed, or reaches somebody else.
_SPREADING = CREATE_WORDS | word_set(
    "copy clone duplicate fork send email mail notify invite share transfer merge sync run execute trigger deploy"
)
_MOST_READ = 2  # entities of a type that can only be read


class Described:
    """`baseline` gains the reads of what a new type already held, so that it is compared afterwards."""

    def __init__(self, lab: Lab, description: Description, baseline: Baseline) -> None:
        self._lab, self._repertoire, self._baseline = lab, lab.repertoire, baseline
        self._recorded = {(each.method, shape_of(each.path)) for each in lab.model.operations}
        self._donors = [each for each in lab.repertoire.examples if not each.guessed]
        routes = description.beside({shape for _, shape in self._recorded})
        self._routes = {(each.method, each.shape): each for each in sorted(routes, key=lambda each: len(each.shape))}
        self._tried: set[str] = set()

    def try_each(self) -> Iterator[Route]:
        """Yields each route before it is tried. New types come first, and parents before their children."""
        for route in filter(self._is_new, self._routes.values()):
            if route.method == "POST" and self._item_of(route, "GET") and self._item_of(route, "DELETE"):
                yield route
                self._try_the_type(route)
        for route in filter(self._is_new, sorted(self._routes.values(), key=lambda each: each.method == "GET")):
            yield route
            self._try_reading(route) if route.method == "GET" else self._try_writing(route)
            self._tried.add(route.label)

    def give_up(self) -> None:
        for route in filter(self._is_new, self._routes.values()):
            self._leave(route, "its share of --calls was spent")

    def _is_new(self, route: Route) -> bool:
        labels = (*self._repertoire.left_alone, *(each.label for each in self._repertoire.examples))
        if route.label in self._tried or (route.method, route.shape) in self._recorded:
            return False
        return shape_of(route.label) not in map(shape_of, labels)

    def _leave(self, route: Route, why: str) -> None:
        self._repertoire.left_alone.setdefault(route.label, why)

    def _item_of(self, collection: Route, method: str) -> Route | None:
        base, dot, extension = collection.shape.partition(".json")
        return self._routes.get((method, f"{base}/{{}}{dot}{extension}"))

    # Types

    def _try_the_type(self, route: Route) -> None:
        """Its delete is sent only once a read at the same address has shown our own entity."""
        lab, reading, deleting = self._lab, self._item_of(route, "GET"), self._item_of(route, "DELETE")
        if reading is None or deleting is None or (key := self._key_of(reading, route)) is None:
            return None
        create = self._example(route, "create", key.type)
        read, delete = self._example(reading, "read", key.type, key), self._example(deleting, "delete", key.type, key)
        if create is None or read is None or delete is None:
            return None
        if not any(slot.role in ("name", "prose") and type(slot.value) is str for slot in create.slots):
            return self._leave(route, "it takes no text by which explore would know its own entity")
        if not self._repertoire.add(delete):
            return self._leave(route, "what it makes could not be removed")
        self._repertoire.examples.remove(delete)
        if not self._repertoire.add(create):
            return None
        self._tried |= {route.label, reading.label, deleting.label}
        try:
            if listing := self._routes.get(("GET", route.shape)):
                self._try_the_list(listing, key.type)
            thing = lab.make(lab.call(create), look=False)
            with lab.making_nothing():  # However few calls are left, what was made must go.
                works = thing and try_reading(lab, read, thing, thing) and try_writing(lab, delete, thing)
        finally:
            self._repertoire.examples.remove(create)
        if works:
            self._repertoire.add(create)
        return None

    def _key_of(self, item: Route, collection: Route) -> Slot | None:
        """What names an entity in the item's address. A type that the model lacks is given to it, with that key."""
        if (slots := self._addressing(item.template)) is not None:
            return replace(slots[-1], role="key")
        parameter, types = parameter_names(item.template)[-1], self._lab.model.types
        if self._addressing(collection.template) is None:
            return None
        listed = (each.type for each in self._repertoire.examples if shape_of(each.draft.template) == collection.shape)
        name = next(filter(None, listed), "")
        sent = [each.field for each in collection.body if each.role in ("name", "prose", "choice")]
        fields = list(
            dict.fromkeys([*item.shows, *collection.shows, *sent, *(types[name].keys if name in types else ())])
        )
        spelled = [each for each in fields if tail(each) in (tail(parameter), words(parameter)[-1])]
        key = next(iter(spelled or list(filter(is_plain_id, fields))), "id")
        if name not in types:
            name = singular("_".join(words(collection.shape.partition(".json")[0].rpartition("/")[2])) or "item")
            while name in types:
                name = f"other_{name}"
            view = Object(tuple((each, Path("this", (each,))) for each in dict.fromkeys([key, *fields])))
            types[name] = EntityType(keys=[key], views={"described": view})
        return Slot(("path", parameter), "1", "key", name, key)

    def _try_the_list(self, route: Route, type_name: str) -> list[Thing]:
        lab = self._lab
        example = self._example(route, "list", type_name) if self._is_new(route) else None
        self._tried.add(route.label)
        if example is None or not self._repertoire.add(example):
            return []
        self._repertoire.examples.remove(example)
        if (call := lab.call(example)) is None or (shown := lab.shown(call)) is None:
            return []
        rows = [Thing(type_name, each.fields, call.context) for each in shown.top]
        if not any(each.own for each in call.named):
            lab.held[type_name] += rows
            self._baseline.reads += [(call, rows)] if rows else []
        self._repertoire.add(example)
        for slot in route.filters[:3]:
            draft = example.draft.set(slot.place, slot.value)
            self._repertoire.add(replace(example, draft=draft, slots=(*example.slots, slot)))
        return rows

    # Single routes

    def _try_reading(self, route: Route) -> None:
        lab, item = self._lab, self._item_of(route, "GET")
        if item and self._is_new(item) and (key := self._key_of(item, route)):
            rows, read = self._try_the_list(route, key.type), self._example(item, "read", key.type, key)
            self._tried.add(item.label)
            for row in rows[:_MOST_READ] if read else ():
                self._read(read, row)
        elif example := self._example(route, "read" if route.shape.endswith("}") else "other"):
            self._tried.add(route.label)
            held = lab.held[example.type][:1]
            thing = (self._own(example.type) or next(iter(held), None)) if example.is_about_one else None
            if thing or not example.is_about_one:
                self._read(example, thing)

    def _read(self, example: Example | None, thing: Thing | None) -> None:
        if example and not example.reads:
            self._repertoire.left_alone[example.label] = "its name says that it changes something"
        elif example and example not in self._repertoire.examples and self._repertoire.add(example):
            self._repertoire.examples.remove(example)
            answer = self._lab.send(self._lab.call(example, thing))
            if thing and answer and succeeded(answer) and answer.status < 300:
                self._repertoire.add(example)
        elif example in self._repertoire.examples:
            self._lab.look(thing, example)

    def _try_writing(self, route: Route) -> None:
        last = route.shape.rpartition("/")[2]
        is_item, has_items = (
            last.startswith("{"),
            any(shape.startswith(f"{route.shape}/{{") for _, shape in self._routes),
        )
        may_add = bool(route.body) or route.says_created or has_items or ("GET", route.shape) in self._routes
        if route.method == "POST" and not is_item and may_add:
            return self._leave(route, "the file gives no way to read and delete what it may make")
        if not is_item and (has_items or route.body or not _SPREADING.isdisjoint(words(last))):
            return self._leave(route, "it may reach more than one entity of explore's own")
        kind: Kind = "other" if not is_item else "delete" if route.method == "DELETE" else "update"
        if (example := self._example(route, kind)) is None or not self._repertoire.add(example):
            return None
        self._repertoire.examples.remove(example)
        thing = self._lab.new(example.type) if example.removes else self._own(example.type)
        if thing is None or not self._is_at(route, thing):
            return self._leave(route, "explore has no entity of its own at that address")
        self._tried.add(route.label)
        try_writing(self._lab, example, thing)
        return None

    def _own(self, type_name: str) -> Thing | None:
        if thing := next(iter(self._lab.living(type_name)), None) or self._lab.new(type_name):
            thing.shared = True
        return thing

    def _is_at(self, route: Route, thing: Thing) -> bool:
        """Whether calls of the type have used that address for it. A file alone does not show which key it takes."""
        address = route.shape[: route.shape.rfind("}") + 1]
        ours = (each for each in self._repertoire.examples if each.type == thing.type and each.is_about_one)
        return any(shape_of(each.draft.template).startswith(address) for each in ours)

    # Calls

    def _addressing(self, template: str) -> list[Slot] | None:
        """Each parameter names what it names in a known route that begins alike."""
        slots = []
        for at, name in enumerate(parameter_names(template)):
            start = shape_of(template.partition(f"{{{name}}}")[0] + "{}")
            alike = (each for each in self._repertoire.examples if shape_of(each.draft.template).startswith(start))
            known = (slot for each in alike for slot in each.having("key", "parent") if _is_nth(each, slot, at))
            if (slot := next(known, None)) is None:
                return None
            slots.append(replace(slot, role="parent"))
        return slots

    def _example(self, route: Route, kind: Kind, type_name: str = "", key: Slot | None = None) -> Example | None:
        """`key` is for the last parameter, if no known route has it."""
        slots = self._addressing(route.template.rpartition("{")[0] if key else route.template)
        sent = [self._linked(each) for each in (*route.query, *route.body)]
        if slots is None or any(each.role == "stray" for each in sent):
            self._leave(route, "it needs a value that explore cannot make up")
            return None
        if key:
            slots.append(key)
        elif slots and kind not in ("create", "list"):
            slots[-1] = replace(slots[-1], role="key")
            type_name = slots[-1].type
        donor = max(self._donors, key=lambda each: _nearness(each, route))
        example = guessed_call(donor, route.method, kind, *_named_alike(route.template, slots))
        sent += [each for each in donor.having("secret") if each.place[0] == "query"]
        draft = replace(example.draft, deep=False)
        for slot in sent:
            draft = draft.set(slot.place, copy(slot.value))
        if route.body:
            encoding = "json" if "json" in route.media_type else "form"
            draft = replace(draft, encoding=encoding).with_header("content-type", route.media_type)
        operation = example.operation.model_copy(update={"type": type_name or None})
        varied = (each for each in sent if each.role != "fixed")
        return replace(example, operation=operation, draft=draft, slots=(*example.slots, *varied))

    def _linked(self, slot: Slot) -> Slot:
        """A required id may name an entity of a type that explore can make."""
        name = stem(slot.field)
        type_ = (
            self._lab.model.types.get(name) if slot.role == "stray" and self._repertoire.of(name, "create") else None
        )
        key = next(filter(is_id_like, type_.keys), None) if type_ else None
        return replace(slot, role="link", type=name, field=key) if key else slot


def _named_alike(template: str, slots: list[Slot]) -> tuple[str, list[Slot]]:
    """With the parameters named as in the known routes, so that the trials see one route and not two."""
    names = [each.place[-1] for each in slots]
    names = [name if name not in names[:at] else f"{name}_{at}" for at, name in enumerate(names)]
    renamed = [replace(slot, place=("path", name)) for slot, name in zip(slots, names, strict=True)]
    return re.sub(r"\{[^}]*\}", "{}", template).format(*(f"{{{each}}}" for each in names)), renamed


def _is_nth(example: Example, slot: Slot, at: int) -> bool:
    return slot.place[0] == "path" and parameter_names(example.draft.template)[at : at + 1] == [slot.place[-1]]


def _nearness(donor: Example, route: Route) -> tuple[bool, int]:
    """Its headers are to prove who is calling, and a write may need more of them."""
    pairs = zip(shape_of(donor.draft.template).split("/"), route.shape.split("/"), strict=False)
    shared = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
    return shared > 1 and donor.reads == (route.method == "GET"), shared
