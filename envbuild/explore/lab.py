"""Make, read, change and remove entities. Every call passes `Lab.send`, which lets no write reach another's."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol, TypeAlias

from envbuild.capture.transaction import Transaction
from envbuild.environments.engine.calls import decode_call
from envbuild.explore.drafts import Place
from envbuild.explore.filling import Call, fill
from envbuild.explore.inventor import Inventor
from envbuild.explore.reading import Seen, Shown
from envbuild.explore.repertoire import Example, Repertoire, one_each
from envbuild.explore.slots import Slot, as_sent
from envbuild.explore.things import Thing
from envbuild.jsontypes import JsonObject
from envbuild.learn.priors.names import is_plain_id, is_scalar_key
from envbuild.learn.structure.routes.failures import is_soft_failure
from envbuild.rules.values import ABSENT, as_text
from envbuild.wire import first

Using: TypeAlias = dict[str, Thing]  # by type
_MOST_STUCK = 4  # of one type; after that no more are made
_READ_AFTER = 2  # so many of an operation's deletes are followed by a read, even while cleaning
_LONG_PAGE = 100
_SPARE = 6  # calls, for what the call in hand may make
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
        self.lost: list[tuple[str, set[str], str]] = []  # creates whose entity was not found: type, marks and call
        self.kept_back = 0  # calls for what comes after the cleaning
        self.why = ""
        self.may_make = True
        self._making: list[str] = []
        self._failed: Counter[Example] = Counter()  # ordinary creates in a row
        self._refused: Counter[str] = Counter()  # calls of operations that have not worked once
        self._crashes: Counter[str] = Counter()  # server errors of an operation in a row
        self._removed: Counter[str] = Counter()
        self._worked: set[str] = set()
        self._without_borrowed: set[Example] = set()

    def send(self, call: Call | None) -> Transaction | None:
        if call is None or not _is_safe(call) or self._may_change_a_held_one(call):
            return None
        owed = sum(2 if each.unsure else 1 for each in self.living()) + self.kept_back + _SPARE
        if self.application.calls_left <= (owed if self.may_make else 0):
            raise Spent
        answer = self.application.send(call, self.why)
        has_crashed = answer is not None and answer.status >= 500
        self._crashes[call.example.label] = self._crashes[call.example.label] + 1 if has_crashed else 0
        if answer and succeeded(answer, call.example):
            self._worked.add(call.example.label)
        elif not (answer and answer.status == 404):
            self._refused[call.example.label] += 1
        return answer

    def _may_change_a_held_one(self, call: Call) -> bool:
        """A new entity often marks or counts up its parent. One that was there is the last resort."""
        example = call.example
        touched = {each.type for each in example.operation.effects[1:] if each.do == "update" and each.target}
        touched |= {each.type for each in example.having("parent") if self.repertoire.of(each.type, "create")}
        return not example.reads and any(not each.own and each.type in touched for each in call.named)

    def call(self, example: Example, this: Thing | None = None, using: Using | None = None) -> Call | None:
        """`using` gives, by type, the entities that the call is to name."""
        is_hopeless = self._refused[example.label] >= _MOST_FAILED and example.label not in self._worked
        is_hopeless |= self._crashes[example.label] >= _MOST_FAILED and not example.removes
        if is_hopeless or self._failed[example] >= _MOST_FAILED:
            return None
        call = fill(self.model, self.inventor, self._supply, example, this, using or {})
        for place in call.borrowed if call and example in self._without_borrowed else ():
            call = call.set(place, ABSENT) if call else None
        return call

    @contextmanager
    def making_nothing(self) -> Iterator[None]:
        """For reading what was there and for cleaning, which may also use the calls that were kept back."""
        may_make, self.may_make = self.may_make, False
        try:
            yield
        finally:
            self.may_make = may_make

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
        creates, wanted = self.repertoire.of(type_name, "create"), set(using or ())
        self._making.append(type_name)
        try:
            for create in sorted(creates, key=lambda each: len(wanted - {slot.type for slot in each.slots}))[:3]:
                if thing := self.make_ordinary(create, using, look=look):
                    return thing
            return None
        finally:
            self._making.pop()

    def make_ordinary(self, create: Example, using: Using | None = None, *, look: bool = True) -> Thing | None:
        call = self.call(create, using=using)
        thing = self.make(call, look=look)
        if thing is None and call and call.borrowed and create not in self._without_borrowed:
            # What was there before may not be fit for an entity of ours, as a user who is no member of our project.
            self._without_borrowed.add(create)
            if (thing := self.make(self.call(create, using=using), look=look)) is None:
                self._without_borrowed.remove(create)
        self._failed[create] = 0 if thing else self._failed[create] + 1 + (call is None)
        return thing

    def make(self, call: Call | None, *, look: bool = True) -> Thing | None:
        if call is None or self._is_piling_up(call):
            return None
        known = [*self.held[call.example.type], *self.living(call.example.type)]
        answer = self.send(call)
        if answer is None or not succeeded(answer, call.example):
            return None
        thing = Thing(call.example.type, {}, call.context, (call.example, call.draft), self._marks_of(call))
        thing.fields = self._sent_keys(call) | self.keys_answered(call, answer)
        if not self._is_addressable(thing):
            self.lost.append((thing.type, thing.marks, f"{call.draft.method} {call.draft.path}"))
            self._find_by_marks(thing, known)  # The run may end in here.
            self.lost.pop()
        if same := next((each for each in known if each.is_like(thing, self.model)), None):
            return self.look(same) if same.own else None  # It found an entity, and made none.
        if not self._is_addressable(thing):
            self.lost.append((thing.type, thing.marks, f"{call.draft.method} {call.draft.path}"))
            return None
        self.own.append(thing)
        thing.etag = first(answer.response_headers, "etag") or ""
        thing.unsure = True  # A thin model may take the wrong field for the key, and that names another's.
        return self.look(thing) if look else thing

    def keys_answered(self, call: Call, answer: Transaction) -> JsonObject:
        top = self.repertoire.reader.read(call.example.operation, answer).top
        return top[0].fields if top and not call.example.is_indirect else {}

    def _marks_of(self, call: Call) -> set[str]:
        return self.inventor.marks_in([call.draft.get(each.place) for each in call.example.having("name", "prose")])

    def _sent_keys(self, call: Call) -> JsonObject:
        keys = self.model.types[call.example.type].keys if call.example.type in self.model.types else []
        sent = {each.field: call.draft.get(each.place) for each in call.example.having("name") if each.field in keys}
        return {name: value for name, value in sent.items() if is_scalar_key(value)}

    def _is_addressable(self, thing: Thing) -> bool:
        about_one = (each for each in self.repertoire.examples if each.type == thing.type and each.is_about_one)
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
                if thing.is_marked_in(seen.fields) and not is_other:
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

    def _is_piling_up(self, call: Call) -> bool:
        """Of a type that cannot be removed, only a few are made."""
        type_name = call.example.type
        if sum(each[0] == type_name for each in self.lost) >= _MOST_STUCK:
            return True
        is_removable = bool(self.repertoire.removals(type_name))
        lasting = [
            each for each in self.own if each.type == type_name and not each.gone and (each.stuck or not is_removable)
        ]
        holders = [*(each.type for each in call.named if each.own), *self.repertoire.made_with(call.example)]
        refusing = {each.type for each in self.own if each.stuck and not each.gone}
        return len(lasting) >= _MOST_STUCK and not any(map(self.repertoire.removals, set(holders) - refusing))

    def _supply(self, slot: Slot, nth: int, context: dict[str, Thing]) -> Thing | None:
        """Our own if one can be made, so that nothing that was there is counted up or touched."""

        def fits(thing: Thing) -> bool:
            return all(context.get(name, each) is each for name, each in thing.parents().items() if name != slot.type)

        if not nth and slot.role == "parent" and slot.type in context:
            return context[slot.type]
        shared = [each for each in self.living(slot.type) if each.shared and fits(each)]
        while len(shared) <= min(nth, 2) and slot.type not in self._making and self.may_make:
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
        reads = [example] if example else [each for each in self.repertoire.views(thing.type) if each.shows_it]
        call = next(filter(None, (self.call(each, thing) for each in reads)), None)
        if call is None:
            return thing if example else self._look_in_a_list(thing)
        if (answer := self.send(call)) is None:
            return thing
        top = self.repertoire.reader.read(call.example.operation, answer).top if succeeded(answer) else []
        thing.is_replaced |= thing.gone and call.example.shows_it and bool(top) and not thing.may_be(top[0].fields)
        if not call.example.shows_it or thing.gone:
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
        if thing.own and thing.unsure and not thing.may_be(seen.fields):
            thing.stuck = "its address shows an entity that explore did not make"
            return None
        thing.fields |= seen.fields
        thing.unsure, thing.was_read = False, True
        return thing

    def look_around(self, thing: Thing) -> None:
        """What it lies under or refers to may count it."""
        for other in thing.context.values():
            if other.own and not other.gone:
                self.look(other)

    # Changing

    def change(self, call: Call | None) -> bool:
        """Send a write to one of our own, and read it afterwards."""
        if call is None or (thing := call.this) is None or not self.is_still_ours(thing):
            return False
        answer = self.send(call)
        if answer is None or not succeeded(answer, call.example):
            return False
        before = dict(thing.fields)
        thing.marks |= self._marks_of(call)
        top = self.repertoire.reader.read(call.example.operation, answer).top
        # The answer may show another entity, such as the one that the call linked to it.
        ids = {name: value for name, value in top[0].fields.items() if is_plain_id(name)} if top else {}
        is_other = any(as_text(thing.fields.get(name, value)) != as_text(value) for name, value in ids.items())
        is_itself = call.example.operation.type == thing.type and top and (not is_other or self._is_its(thing, top[0]))
        thing.fields |= self._sent_keys(call) | (top[0].fields if is_itself else {})
        thing.context = call.context | thing.parents()
        if self.look(thing) is None and not thing.stuck:
            thing.fields = before  # The new name may not have become its address.
            if self.look(thing) is None:
                self._find_by_marks(thing, [*self.held[thing.type], *self.living(thing.type)])
                thing.unsure = True
        return True

    def _is_its(self, thing: Thing, seen: Seen) -> bool:
        """Whether an answer with another id shows the thing. Another entity may mention it, in any other field."""
        others = (each for each in (*self.held[thing.type], *self.living(thing.type)) if each is not thing)
        fed = [each.field for each in thing.made[0].having("name")] if thing.made else []
        is_named = thing.is_marked_in({name: seen.fields.get(name) for name in fed})
        return is_named and not any(each.is_like(Thing(thing.type, seen.fields), self.model) for each in others)

    def is_still_ours(self, thing: Thing) -> bool:
        if thing.unsure and self.look(thing) is None and not thing.stuck:
            thing.gone = True
        return thing.own and not (thing.gone or thing.stuck)

    def remove(self, thing: Thing, example: Example | None = None, *, look: bool = True) -> bool:
        """Whether it is gone for good. A removal that only puts it in a bin is followed by the others."""
        ways = [example] if example else one_each(self.repertoire.removals(thing.type))
        for way in [*ways, *(ways[:1] if len(ways) > 1 else ())]:
            if not self.is_still_ours(thing):
                break
            answer = self.send(self.call(way, thing))
            if answer and (succeeded(answer, way) or answer.status in (404, 410)):
                for other in self.living():
                    other.unsure |= thing in other.context.values()
                is_final = way.kind == "delete" and not way.guessed and answer.status < 400
                thing.gone = is_final or self.look(thing) is None or (way.guessed and not self.can_be_read(thing))
                self._removed[way.label] += 1
                if is_final and (look or self._removed[way.label] <= _READ_AFTER):
                    self.look(thing)
        return thing.gone

    def can_be_read(self, thing: Thing) -> bool:
        return any(each.shows_it for each in self.repertoire.views(thing.type))


def succeeded(answer: Transaction, example: Example | None = None) -> bool:
    """Some applications refuse with a 200: in the body, or with the form again where a success redirects."""
    reply = example.operation.reply if example else None
    came_back = reply is not None and 300 <= reply.status < 400 and answer.status == 200
    call = decode_call(answer.method, answer.path, answer.query, answer.request_headers, answer.request_body)
    return answer.status < 400 and not came_back and not is_soft_failure(answer, call)


def size_place(call: Call) -> Place | None:
    """Where the call says, or could say, how long a page is. None also if it asks for no rows, but for a count."""
    listing = call.example.operation.listing
    sizes = (
        (name for name, each in listing.parameters.items() if each.role == "size" and each.evidence) if listing else ()
    )
    places = [tuple(name.split(".")) for name in sizes]
    sent = [each for each in places if call.draft.get(each) is not ABSENT]
    possible = (
        sent or [each for each in places if (each[0] == "body") == (type(call.draft.get(("body",))) is dict)] or places
    )
    return possible[0] if possible and as_text(call.draft.get(possible[0])) != "0" else None


def widest(call: Call) -> Call:
    """A list's call without what narrows it, and with as long a page as is likely to be allowed."""
    example, listing = call.example, call.example.operation.listing
    if size := size_place(call):
        call = call.set(
            size, as_sent(min((listing and listing.largest) or _LONG_PAGE, _LONG_PAGE), call.draft.get(size))
        )
    for name, parameter in listing.parameters.items() if listing else ():
        place = tuple(name.partition("[")[0].split("."))
        sent = call.draft.get(place)
        is_scope = place[0] == "body" and type(sent) is list and "[" not in name
        is_scope |= parameter.required or any(each.role == "parent" for each in example.under(place))
        if parameter.role == "page" and listing and sent is not ABSENT:  # Without it, there may be no pages.
            call = call.set(place, as_sent(listing.first_page, sent))
        elif parameter.role in ("filter", "query", "offset", "cursor") and not is_scope:
            call = call.set(place, ABSENT)
    return call


def _is_safe(call: Call) -> bool:
    values = [as_text(each) for each in call.draft.parts["path"].values()]
    if any(step in ("", ".", "..") for each in values for step in (each.split("/") if call.draft.deep else [each])):
        return False  # The address would be another one, such as that of the whole collection.
    example = call.example
    if example.reads:
        return True
    if any(each.is_replaced for each in (call.this, *call.named) if each):
        return False
    if example.kind == "create":
        is_new = any(call.draft.get(each.place) is not ABSENT for each in example.having("name"))
        return call.draft.method == "POST" or is_new or any(each.own for each in call.named)
    is_named = example.is_about_one and all(
        call.draft.get(each.place) is not ABSENT for each in example.having("key", "parent")
    )
    others_are_ours = example.kind == "update" or all(each.own for each in call.named)
    return is_named and call.this is not None and call.this.own and (others_are_ours or example.kind == "delete")
