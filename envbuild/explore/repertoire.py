"""The recorded calls that can be made again with other values, by type."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile

from envbuild.capture.transaction import Transaction
from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.model import Operation
from envbuild.environments.shown import is_for_pages
from envbuild.environments.topics import DELETE_WORDS, operation_named
from envbuild.environments.verify.replay import routed
from envbuild.explore.drafts import ENCODINGS, Draft, Place
from envbuild.explore.reading import Reader, Seen
from envbuild.explore.safety import is_off_limits, only_reads
from envbuild.explore.slots import NAMING, Role, Slot, Values, find_slots, settle
from envbuild.graph.places import is_html
from envbuild.jsontypes import Json
from envbuild.learn.priors.names import is_id_like
from envbuild.names import words
from envbuild.rules.values import ABSENT, as_text

_MOST_WRITES, _MOST_READS = 8, 24  # different calls of one operation
_MOST_SLOTTED = 60  # of an operation's calls are looked at


@dataclass(frozen=True, eq=False)
class Example:
    operation: Operation
    draft: Draft
    slots: tuple[Slot, ...]
    guessed: bool = False  # no capture shows its route
    at: int = 0  # how many recorded calls came before it
    fields_shown: int = 0  # of its entity, in the recorded answer
    is_indirect: bool = False  # its answer shows another entity than the one that it is about
    rows_shown: int = 0  # in the recorded answer

    @property
    def kind(self) -> str:
        return self.operation.kind

    @property
    def label(self) -> str:
        return self.operation.label

    @cached_property
    def reads(self) -> bool:
        return only_reads(self.operation)

    @cached_property
    def subject(self) -> Slot | None:
        """What names the entity that it is about. Without a meaning, that is the last one named."""
        named = self.having("key") or (self.having(*NAMING)[-1:] if self.kind == "other" else [])
        return named[0] if named else None

    @property
    def is_about_one(self) -> bool:
        """An entity that joins two others may have no key but theirs."""
        joins = any(each.name == "this" and each.by for each in self.operation.find) and len(self.having("parent")) > 1
        return self.subject is not None or joins

    @property
    def shows_it(self) -> bool:
        """Whether it reads the entity itself, and not something that belongs to it."""
        last = self.operation.path.rstrip("/").rpartition("/")[2]
        in_path = any(each.place[0] == "path" for each in self.having("key"))
        return self.kind == "read" and self.is_about_one and (last.startswith("{") or not in_path)

    @property
    def type(self) -> str:
        return self.subject.type if self.subject else self.operation.type or ""

    @property
    def removes(self) -> bool:
        """Whether it deletes, be it for good or into a bin."""
        last = self.operation.path.rstrip("/").rpartition("/")[2]
        is_item = self.subject is not None and last.startswith(f"{{{self.subject.place[-1]}}}")
        says_so = not DELETE_WORDS.isdisjoint(words(operation_named(self.operation.variant) or last))
        names_other = len(self.having(*NAMING)) > len(self.having("key", "parent"))
        asks = (self.operation.method == "DELETE" and is_item) or (says_so and not names_other)
        return self.kind == "delete" or (asks and not self.reads and self.subject is not None)

    def having(self, *roles: Role) -> list[Slot]:
        return [each for each in self.slots if each.role in roles]

    def under(self, place: Place) -> list[Slot]:
        return [each for each in self.slots if each.place[: len(place)] == place]

    @cached_property
    def payload(self) -> Place:
        """The object of the body that holds the entity's fields."""
        free = self.having("name", "prose") or self.having("choice", "link", "current")
        holders = [each.place[:-1] for each in free if each.place[0] == "body"]
        outermost = min((each for each in holders if type(self.draft.get(each)) is dict), key=len, default=("body",))
        effects = self.operation.effects[:1]
        fields = {name.partition(".")[0] for effect in effects for name in effect.set} - {self.type}
        return ("body", *takewhile(lambda step: step not in fields, outermost[1:]))

    @cached_property
    def inputs(self) -> list[Place]:
        """The members of that object that can be left out or changed without the call being about something else."""
        members = self.draft.get(self.payload)
        places = [(*self.payload, name) for name in members] if type(members) is dict else []
        return [
            place
            for place in places
            if (self.under(place) or members[place[-1]] in ([], {}))
            and not place[-1].startswith("_")
            and not any(each.role in ("key", "parent", "secret") or each.repeats for each in self.under(place))
        ]


class Repertoire:
    def __init__(
        self, environment: Environment, calls: Iterable[Transaction], usable: Callable[[Example], bool]
    ) -> None:
        """`calls` are redacted, and in order. `usable` says which can be sent at all."""
        self.environment, self.model, self.reader = environment, environment.model, Reader(environment)
        self.values, self._usable = Values(self.model), usable
        self.left_alone: dict[str, str] = {}  # operations that are never sent, each with the reason
        self.examples: list[Example] = []
        found: dict[str, list[Example]] = defaultdict(list)
        for call in calls:
            self._take(call, found)
            self.values.calls += 1
        # A parameter that one call lacks is written as in the others.
        written = {
            name: text for each in found.values() for one in each for name, text in one.draft.written.items() if text
        }
        for examples in filter(None, found.values()):
            settled = (
                replace(
                    each,
                    draft=replace(each.draft, written=written | each.draft.written),
                    slots=tuple(settle(self.values, each.operation, slot) for slot in each.slots),
                )
                for each in examples
            )
            distinct = list({_shape(each): each for each in reversed(list(settled))}.values())[::-1]
            for example in distinct[: _MOST_READS if distinct[0].reads else _MOST_WRITES]:
                self.add(example)
        self._add_indirect_creates()
        sent = {each.label for each in self.examples}
        self.left_alone = {label: why for label, why in self.left_alone.items() if label not in sent}

    def add(self, example: Example) -> bool:
        if reason := _why_unsafe(example) or self._why_misleading(example):
            self.left_alone[example.label] = reason
        elif self._usable(example):
            self.examples.append(example)
        return example in self.examples[-1:]

    def _why_misleading(self, example: Example) -> str:
        """A key that the model took for a word of the route would be sent with every other entity."""
        fixed = (each for each in example.draft.template.split("/") if not each.isidentifier() and not each.isdecimal())
        keys = example.slots and any(each in self.values.keys for each in fixed if each)
        return "its address holds a key that explore cannot replace" if keys else ""

    def of(self, type_name: str, *kinds: str) -> list[Example]:
        """The most used operation's come first."""
        own = [each for each in self.examples if each.type == type_name and each.kind in kinds]
        return sorted(own, key=lambda each: (bool(each.operation.withheld), -each.operation.calls))

    def changes(self, type_name: str) -> list[Example]:
        return [each for each in self.of(type_name, "update", "other", "read") if not each.reads and not each.removes]

    def removals(self, type_name: str) -> list[Example]:
        removing = (each for each in self.of(type_name, "delete", "update", "other") if each.removes)
        return sorted(removing, key=lambda each: each.kind != "delete")

    def views(self, type_name: str) -> list[Example]:
        """The calls that show one entity, or something that belongs to it."""
        reads = (each for each in self.of(type_name, "read", "other") if each.reads and each.is_about_one)
        return sorted(reads, key=lambda each: -each.fields_shown)

    def made_with(self, create: Example) -> list[str]:
        """The other types of which it makes an entity."""
        return [each.type for each in self.examples if each.draft is create.draft and each.type != create.type]

    def _add_indirect_creates(self) -> None:
        """A type without a create of its own may come with another's, under a name that is sent to that one."""
        for create in [each for each in self.examples if each.kind == "create"]:
            for slot in (
                each for each in create.having("name") if self.values.since.get(as_text(each.value)) == create.at
            ):
                for type_name, key in self.values.keys.get(as_text(slot.value), ()):
                    if key in self.model.types[type_name].keys and not self.of(type_name, "create"):
                        operation = create.operation.model_copy(
                            update={"type": type_name, "reply": None, "effects": []}
                        )
                        slots = tuple(replace(each, field=key) if each is slot else each for each in create.slots)
                        self.add(Example(operation, create.draft, slots, is_indirect=True))

    @property
    def types(self) -> list[str]:
        return list(dict.fromkeys(each.type for each in self.examples if each.type))

    def _take(self, call: Transaction, found: dict[str, list[Example]]) -> None:
        decoded, operations, path = routed(self.environment, call)
        if not operations or call.status >= 400 or call.method == "HEAD" or is_for_pages(operations[0]):
            return
        operation = self._operation_of(call, operations)
        shown = self.reader.read(operation, call)
        fields_shown = len(shown.top[0].fields) if shown.top else 0
        if operation.kind == "other" and operation.method == "GET" and is_html(call.response_body):
            return  # A page without a rule teaches nothing.
        if call.request_body.kind not in ENCODINGS or decoded.encoding != call.request_body.kind:
            self.left_alone[operation.label] = "its body cannot be written with other values"
        elif len(found[operation.name]) < _MOST_SLOTTED:
            draft = Draft.of(call, self._template(operation, call), path, operation.path in self.model.routing.deep)
            slots = find_slots(
                self.values, operation, draft, {"path": path, "query": decoded.query, "body": decoded.body}
            )
            if not _looks_refused(operation, call):
                found[operation.name].append(
                    Example(
                        operation,
                        draft,
                        tuple(slots),
                        at=self.values.calls,
                        fields_shown=fields_shown,
                        rows_shown=len(shown.top),
                    )
                )
            for slot in slots:
                self.values.sent[operation.label, slot.place].append(slot.value)
            if operation.kind == "create" and operation.type:  # Its answer may not show what it made.
                self.values.see(
                    Seen(operation.type, {each.field: each.value for each in slots if each.role == "choice"})
                )
        for seen in (*shown.top, *shown.inner):
            self.values.see(seen)

    def _operation_of(self, call: Transaction, operations: list[Operation]) -> Operation:
        """A route may both create and update, or have several views."""
        cited = (each for each in operations if call.cite in each.evidence)
        fitting = [each for each in operations if each.reply is None or each.reply.status == call.status]
        sent = {f"query.{name}" for name, _ in call.query}
        return next(cited, None) or max(
            fitting or operations, key=lambda each: (len(sent & each.inputs.keys()), each.kind == "create", each.calls)
        )

    def _template(self, operation: Operation, call: Transaction) -> str:
        """The route as this call spelled it."""
        template = operation.path
        for alias, main in self.model.aliases.items():
            if call.path.startswith(f"{alias}/") and template.startswith(f"{main}/"):
                template = alias + template.removeprefix(main)
        return template.rstrip("/") + "/" * call.path.endswith("/")


def one_each(examples: Iterable[Example]) -> list[Example]:
    """For each operation, the example that sends most."""
    best: dict[str, Example] = {}
    for example in examples:
        if len(example.inputs) > len(best.setdefault(example.operation.name, example).inputs):
            best[example.operation.name] = example
    return list(best.values())


def _looks_refused(operation: Operation, call: Transaction) -> bool:
    """Some applications refuse with a 200."""
    refusals = [*(each.reply for each in operation.guards), *(each.missing for each in operation.find)]
    return any(each and call.cite in each.evidence for each in refusals)


def _shape(example: Example) -> tuple[Json, ...]:
    """Two calls of one shape would be made again alike."""

    def telling(slot: Slot) -> Json:
        is_word = type(slot.value) is str and slot.value.isidentifier()
        return slot.value if slot.role == "choice" and (example.reads or is_word) else ABSENT

    return tuple((each.place, each.role, telling(each)) for each in example.slots)


def _why_unsafe(example: Example) -> str:
    operation, strays = example.operation, example.having("stray")
    if operation.kind == "sign-in" or is_off_limits(example.draft, operation.variant):
        return "it is a sign-in, sign-out, password, token or settings route"
    if example.reads:
        return ""
    if any(each.place[0] == "path" or each.place[-1].isdecimal() for each in strays):
        return "it names something that explore cannot make its own"
    if operation.kind == "create":
        is_bulk = any(each.each for each in operation.effects[:1]) and len(example.having("name")) > 1
        return "it is a bulk write" if is_bulk else ""
    if not example.is_about_one:
        return "it does not name the one entity that it changes"
    if operation.kind in ("other", "read") and (strays or not _names_it_by_id_or_address(example.subject)):
        return "what it changes is not known"
    return ""


def _names_it_by_id_or_address(subject: Slot | None) -> bool:
    """A name in a body may as well be a filter."""
    return subject is None or subject.role != "link" or subject.place[0] == "path" or is_id_like(subject.field)
