"""Make, read, change and remove entities. Every call passes `Lab.send`, which lets no write reach another's."""

from collections import Counter, defaultdict
from contextlib import suppress
from typing import Protocol, TypeAlias

from envbuild.capture.transaction import Transaction
from envbuild.environments.engine.calls import decode_call
from envbuild.explore.filling import Call, fill
from envbuild.explore.inventor import Inventor
from envbuild.explore.reading import Seen, Shown
from envbuild.explore.repertoire import Example, Repertoire, one_each
from envbuild.explore.slots import Slot
from envbuild.explore.things import Thing
from envbuild.jsontypes import JsonObject
from envbuild.learn.priors.names import is_scalar_key
from envbuild.learn.structure.routes.failures import is_soft_failure
from envbuild.rules.values import ABSENT, as_text
from envbuild.wire import first

Using: TypeAlias = dict[str, Thing]  # by type
_MOST_STUCK = 4  # of one type; after that no more are made
_MOST_FAILED = 3  # ordinary calls of one example in a row; after that it is not sent again


class Spent(Exception):
    """The calls that are left are needed for cleaning up."""


class Application(Protocol):
    """The real one, or a script that writes the calls down."""

    @property
    def origin(self) -> str: ...

    @property
    def calls_left(self) -> int: ...

    def send(self, call: Call, why: str) -> Transaction | None:
        """The answer, beside the request with its stand-ins for credentials. None if there is none."""

    def wait_for_the_clock(self) -> None:
        """Until a time in whole seconds differs from the last call's."""


class Lab:
    def __init__(self, repertoire: Repertoire, application: Application, inventor: Inventor) -> None:
        self.repertoire, self.application, self.inventor = repertoire, application, inventor
        self.model = repertoire.model
        self.held: dict[str, list[Thing]] = defaultdict(list)
        self.own: list[Thing] = []
        self.lost: list[str] = []  # creates that may have made something which cannot be found again
        self.kept_back = 0  # calls for what comes after the cleaning
        self.why = ""
        self.is_cleaning = False
        self._making: list[str] = []
        self._failed: Counter[Example] = Counter()
        self._lost: Counter[str] = Counter()
        self._stuck: Counter[str] = Counter()  # in earlier rounds

    def send(self, call: Call | None) -> Transaction | None:
        if call is None or not _is_safe(call):
            return None
        owed = sum(2 if each.unsure else 1 for each in self.living()) + self.kept_back + 6
        if self.application.calls_left <= (0 if self.is_cleaning else owed):
            raise Spent
        return self.application.send(call, self.why)

    def call(self, example: Example, this: Thing | None = None, using: Using | None = None) -> Call | None:
        """`using` gives, by type, the entities that the call is to name."""
        if self._failed[example] >= _MOST_FAILED:
            return None
        return fill(self.model, self.inventor, self._supply, example, this, using or {})

    def living(self, type_name: str | None = None) -> list[Thing]:
        return [each for each in self.own if not (each.gone or each.stuck) and type_name in (None, each.type)]

    def shown(self, call: Call | None) -> Shown | None:
        """What a read shows; None if it was not answered."""
        answer = self.send(call)
        return (
            self.repertoire.reader.read(call.example.operation, answer)
            if call and answer and succeeded(answer)
            else None
        )

    # Making

    def new(self, type_name: str, using: Using | None = None, *, look: bool = True) -> Thing | None:
        """An ordinary entity of the type, by the create that was used most and names all of `using`."""
        creates = self.repertoire.of(type_name, "create")
        self._making.append(type_name)
        try:
            for create in sorted(creates, key=lambda each: len({*(using or ())} - {slot.type for slot in each.slots}))[
                :3
            ]:
                if thing := self.make_ordinary(create, using, look=look):
                    return thing
            return None
        finally:
            self._making.pop()

    def make_ordinary(self, create: Example, using: Using | None = None, *, look: bool = True) -> Thing | None:
        call = self.call(create, using=using)
        thing = self.make(call, look=look)
        self._failed[create] = 0 if thing else self._failed[create] + 1 + (call is None)
        return thing

    def make(self, call: Call | None, *, look: bool = True) -> Thing | None:
        if call is None or self._is_piling_up(call):
            return None
        known = [*self.held[call.example.type], *self.living(call.example.type)]
        answer = self.send(call)
        if answer is None or not succeeded(answer, call.example):
            return None
        marks = self.inventor.marks_in([call.draft.get(each.place) for each in call.example.having("name", "prose")])
        thing = Thing(call.example.type, {}, call.context, (call.example, call.draft), marks)
        thing.fields = self._sent_keys(call) | self.keys_answered(call, answer)
        if not self._is_addressable(thing):
            self._find_by_marks(thing, known)
        if same := next((each for each in known if each.is_like(thing, self.model)), None):
            return self.look(same) if same.own else None  # It found an entity, and made none.
        if not self._is_addressable(thing):
            self.lost.append(f"{call.draft.method} {call.draft.path}")
            self._lost[thing.type] += 1
            return None
        self.own.append(thing)
        thing.etag = first(answer.response_headers, "etag") or ""
        thing.unsure = not self._bears_its_marks(thing, thing.fields, or_shows_no_text=False)
        return self.look(thing) if look else thing

    def keys_answered(self, call: Call, answer: Transaction) -> JsonObject:
        top = self.repertoire.reader.read(call.example.operation, answer).top
        return top[0].fields if top else {}

    def _sent_keys(self, call: Call) -> JsonObject:
        keys = self.model.types[call.example.type].keys if call.example.type in self.model.types else []
        sent = {each.field: call.draft.get(each.place) for each in call.example.having("name") if each.field in keys}
        return {name: value for name, value in sent.items() if is_scalar_key(value)}

    def _is_addressable(self, thing: Thing) -> bool:
        about_one = (each for each in self.repertoire.examples if each.type == thing.type and each.subject)
        needed = [{slot.field for slot in each.having("key")} for each in about_one if each.removes]
        given = {name for name in thing.fields if thing.value(name) is not ABSENT}
        return any(each <= given for each in needed) if needed else bool(thing.identity(self.model))

    def _find_by_marks(self, thing: Thing, known: list[Thing]) -> None:
        """Where an answer does not show the keys, a list may."""
        for example in one_each(self.repertoire.of(thing.type, "list"))[:3] if thing.marks else ():
            call = self.call(example, using=thing.context)
            shown = self.shown(call and widest(call))
            for seen in shown.top if shown else ():
                row = Thing(thing.type, seen.fields, thing.context)
                is_other = any(each.is_like(row, self.model) for each in known if each is not thing)
                if self._bears_its_marks(thing, seen.fields, or_shows_no_text=False) and not is_other:
                    thing.fields |= seen.fields
                    return
        pages = [
            each
            for each in self.repertoire.of(thing.type, "list")
            if each.operation.reply and each.operation.reply.page
        ]
        page = self.send(self.call(pages[0], using=thing.context)) if pages and thing.marks else None
        for mark in sorted(thing.marks):
            thing.fields |= self.repertoire.reader.linked_beside(thing.type, page, mark) if page else {}

    def _bears_its_marks(self, thing: Thing, fields: JsonObject, *, or_shows_no_text: bool) -> bool:
        assert thing.made
        fed = [fields[each.field] for each in thing.made[0].having("name", "prose") if fields.get(each.field)]
        if or_shows_no_text and not (fed and thing.marks):
            return True
        return not thing.marks.isdisjoint(self.inventor.marks_in(fields))

    def _is_piling_up(self, call: Call) -> bool:
        type_name = call.example.type
        stuck = self._stuck[type_name] + sum(bool(each.stuck) and each.type == type_name for each in self.own)
        lasting = 0 if self.repertoire.removals(type_name) else len(self.living(type_name))
        goes_with_a_parent = any(each.own and self.repertoire.removals(each.type) for each in call.named)
        return self._lost[type_name] >= _MOST_STUCK or (stuck + lasting >= _MOST_STUCK and not goes_with_a_parent)

    def _supply(self, slot: Slot, nth: int, context: dict[str, Thing]) -> Thing | None:
        """Our own if one can be made, so that nothing that was there is counted up or touched."""

        def fits(thing: Thing) -> bool:
            return all(context.get(name, each) is each for name, each in thing.parents().items() if name != slot.type)

        if not nth and slot.role == "parent" and slot.type in context:
            return context[slot.type]
        shared = [each for each in self.living(slot.type) if each.shared and fits(each)]
        while len(shared) <= min(nth, 2) and slot.type not in self._making and not self.is_cleaning:
            above = {name: each for name, each in context.items() if name != slot.type}
            if (thing := self.new(slot.type, using=above)) is None:
                break
            thing.shared = True
            shared.append(thing)
        if shared:
            return shared[nth % len(shared)]
        held = [each for each in self.held[slot.type] if fits(each)]
        recorded = (each for each in held if as_text(each.value(slot.field)) == as_text(slot.value))
        return next(recorded, None) or (held[nth % len(held)] if held else Thing(slot.type, {slot.field: slot.value}))

    # Reading

    def look(self, thing: Thing | None, example: Example | None = None) -> Thing | None:
        """Read it, by itself or else in its list. None if it is not there, or turns out not to be ours."""
        if thing is None:
            return None
        reads = [example] if example else [each for each in self.repertoire.views(thing.type) if _shows_it(each)]
        call = next(filter(None, (self.call(each, thing) for each in reads)), None)
        if call is None:
            return thing if example else self._look_in_a_list(thing)
        if (answer := self.send(call)) is None:
            return thing
        top = self.repertoire.reader.read(call.example.operation, answer).top if succeeded(answer) else []
        if not _shows_it(call.example) or thing.gone:
            return thing
        if answer.status in (404, 410):
            return None
        thing.etag = first(answer.response_headers, "etag") or ""
        return self._take_in(thing, top[0]) if top else thing

    def _look_in_a_list(self, thing: Thing) -> Thing | None:
        for example in one_each(self.repertoire.of(thing.type, "list"))[:1]:
            call = self.call(example, using=thing.context)
            shown = self.shown(call and widest(call))
            for seen in shown.top if shown and not thing.gone else ():
                if thing.is_like(Thing(thing.type, seen.fields), self.model):
                    return self._take_in(thing, seen)
        return thing

    def _take_in(self, thing: Thing, seen: Seen) -> Thing | None:
        if thing.own and not self._bears_its_marks(thing, seen.fields, or_shows_no_text=True) and thing.unsure:
            thing.stuck = "its address shows an entity that explore did not make"
            return None
        thing.fields |= seen.fields
        thing.unsure = False
        return thing

    def look_around(self, thing: Thing) -> None:
        """What it lies under or refers to may count it."""
        for other in thing.context.values():
            if other.own and not other.gone:
                self.look(other)

    # Changing

    def change(self, call: Call | None) -> bool:
        """Send a write to one of our own, and read it afterwards."""
        if call is None or (thing := call.this) is None or not self._is_still_ours(thing):
            return False
        answer = self.send(call)
        if answer is None or not succeeded(answer, call.example):
            return False
        before = dict(thing.fields)
        thing.marks |= self.inventor.marks_in(
            [call.draft.get(each.place) for each in call.example.having("name", "prose")]
        )
        top = self.repertoire.reader.read(call.example.operation, answer).top
        is_itself = call.example.operation.type == thing.type and top
        thing.fields |= self._sent_keys(call) | (top[0].fields if is_itself else {})
        thing.context = call.context | thing.parents()
        if self.look(thing) is None and not thing.stuck:
            thing.fields = before  # The new name may not have become its address.
            if self.look(thing) is None:
                self._find_by_marks(thing, [*self.held[thing.type], *self.living(thing.type)])
                thing.unsure = True
        return True

    def _is_still_ours(self, thing: Thing) -> bool:
        if thing.unsure and self.look(thing) is None and not thing.stuck:
            thing.gone = True
        return thing.own and not (thing.gone or thing.stuck)

    def remove(self, thing: Thing, example: Example | None = None, *, look: bool = True) -> bool:
        """Whether it is gone for good. A removal that only puts it in a bin is followed by the others."""
        ways = [example] if example else one_each(self.repertoire.removals(thing.type))
        for way in [*ways, *(ways[:1] if len(ways) > 1 else ())]:
            if not self._is_still_ours(thing):
                break
            answer = self.send(self.call(way, thing))
            if answer and (succeeded(answer, way) or answer.status in (404, 410)):
                for other in self.living():
                    other.unsure |= thing in other.context.values()
                is_final = way.kind == "delete" and not way.guessed and answer.status < 400
                thing.gone = is_final or self.look(thing) is None or (way.guessed and not self._can_be_read(thing))
                if is_final and look:
                    self.look(thing)
        return thing.gone

    def _can_be_read(self, thing: Thing) -> bool:
        return any(map(_shows_it, self.repertoire.views(thing.type)))

    def clean_up(self, *, shared: bool) -> None:
        """Children go first. What refuses is tried again once the rest has gone."""
        self.is_cleaning, why, self.why = True, self.why, "cleaning"
        try:
            with suppress(Spent):
                doomed = [each for each in reversed(self.living()) if shared or not each.shared]
                left = [each for each in doomed if not self.remove(each, look=False)]
                for thing in left if shared else ():
                    if not self.remove(thing, look=False) and self._is_still_ours(thing):
                        thing.gone = any(each.gone for each in thing.parents().values()) and not self._can_be_read(
                            thing
                        )
                        has_a_way = bool(self.repertoire.removals(thing.type))
                        thing.stuck = "it is still there after a delete" if has_a_way else "no delete of it is known"
        finally:
            self.is_cleaning, self.why = False, why

    def take_over(self, last: "Lab") -> None:
        """A type of which too much was left behind stays closed in the next round."""
        self._lost, self._stuck = last._lost, last._stuck + Counter(each.type for each in last.left_behind())

    def describe(self, thing: Thing) -> str:
        call = next(
            filter(None, (self.call(each, thing) for each in self.repertoire.views(thing.type) if _shows_it(each))),
            None,
        )
        place = f" at {call.draft.target}" if call and call.draft.method == "GET" else ""
        return f"{thing.name(self.model)}{place}: {thing.stuck or 'explore stopped before it was removed'}"

    def left_behind(self) -> list[Thing]:
        return [each for each in self.own if not each.gone]


def succeeded(answer: Transaction, example: Example | None = None) -> bool:
    """Some applications refuse with a 200: in the body, or with the form again where a success redirects."""
    reply = example.operation.reply if example else None
    came_back = reply is not None and 300 <= reply.status < 400 and answer.status == 200
    call = decode_call(answer.method, answer.path, answer.query, answer.request_headers, answer.request_body)
    return answer.status < 400 and not came_back and not is_soft_failure(answer, call)


def widest(call: Call, size: int = 100) -> Call:
    """A list's call without what narrows it."""
    example, listing = call.example, call.example.operation.listing
    for name, parameter in listing.parameters.items() if listing else ():
        place = tuple(name.partition("[")[0].split("."))
        is_scope = (
            any(each.role == "parent" for each in example.under(place))
            or parameter.required
            or (place[0] == "body" and type(call.draft.get(place)) is list and "[" not in name)
        )
        if parameter.role == "size" and call.draft.get(place) is not ABSENT:
            call = call.set(
                place,
                type(call.draft.get(place))(size)
                if as_text(call.draft.get(place)).isdecimal()
                else call.draft.get(place),
            )
        elif parameter.role in ("filter", "query", "page", "offset", "cursor") and not is_scope:
            call = call.set(place, ABSENT)
    return call


def _shows_it(example: Example) -> bool:
    """Whether it reads the entity itself, and not something that belongs to it."""
    last = example.operation.path.rstrip("/").rpartition("/")[2]
    keys = example.having("key")
    return example.kind == "read" and bool(keys) and (keys[0].place[0] != "path" or last.startswith("{"))


def _is_safe(call: Call) -> bool:
    values = [as_text(each) for each in call.draft.parts["path"].values()]
    if any(step in ("", ".", "..") for each in values for step in (each.split("/") if call.draft.deep else [each])):
        return False  # The address would be another one, such as that of the whole collection.
    example = call.example
    if example.reads:
        return True
    if example.kind == "create":
        is_new = any(call.draft.get(each.place) is not ABSENT for each in example.having("name"))
        return call.draft.method == "POST" or is_new or any(each.own for each in call.named)
    is_named = example.subject is not None and call.draft.get(example.subject.place) is not ABSENT
    others_are_ours = example.kind == "update" or all(each.own for each in call.named)
    return is_named and call.this is not None and call.this.own and (others_are_ours or example.kind == "delete")
