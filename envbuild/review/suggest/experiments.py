"""The calls that would close one type's gaps. They change and delete only entities that they created."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from envbuild.environments.engine.router import parameter_names
from envbuild.environments.model import Operation
from envbuild.environments.openness import TELLING_TEXTS, open_spellings
from envbuild.environments.survey import Survey
from envbuild.jsontypes import Json, JsonObject
from envbuild.review.gaps import Gap
from envbuild.review.suggest.addresses import (
    Address,
    addressed,
    addressing_keys,
    busiest_parent,
    held_address,
    pointer_to,
)
from envbuild.review.suggest.guesses import guess_operations
from envbuild.review.suggest.inputs import (
    Inventor,
    Place,
    Sent,
    fields_moved_by,
    get,
    place_named,
    place_of,
    sent_by,
    with_value,
)
from envbuild.review.suggest.lists import bare_request, filter_values, page_requests
from envbuild.review.suggest.steps import recorded_request, request_step, scriptable
from envbuild.rules.values import ABSENT

_FEW_CALLS = 3
_MOST_HELD = 10
_OPPOSITES = {"true": "false", "false": "true", "1": "0", "0": "1"}


@dataclass
class Script:
    """The steps so far, and the gaps that they address."""

    inventor: Inventor
    steps: list[JsonObject] = field(default_factory=list)
    addressed: list[Gap] = field(default_factory=list)


class Experiment:
    def __init__(self, survey: Survey, script: Script, type_name: str, gaps: list[Gap]) -> None:
        self.survey, self.script, self.type, self.gaps = survey, script, type_name, gaps
        usable = [each for each in scriptable(survey.model) if each.type == type_name]
        self.operations = sorted(usable, key=lambda each: (bool(each.withheld), -each.calls))
        self.parents: Address = {}
        self.texts: list[str] = []  # a word from each text that was sent, for searches

    def run(self) -> None:
        """Look at what is held before anything changes it; then create, change, search and delete."""
        self._guess_unrecorded()
        for operation in [*self._of_kind("create"), *self._of_kind("list")]:
            parent = next((each for each in reversed(operation.find) if each.name != "this"), None)
            if parent and (ref := busiest_parent(self.survey, self.type, parent)):
                self.parents = held_address(self.survey, ref) | self.parents
        self.parents.pop(self.type, None)
        self._read_held()
        self._list("before")
        creates = self._of_kind("create")
        made = [self._create(each) for each in creates if each is creates[0] or self._gaps(each)]
        for operation in self._of_kind("update") if made and made[0] else ():
            if self._gaps(operation):
                self._update(operation, creates[0])
        if made:
            self._list("after")
        self._query()
        if made and made[0]:
            self._delete(made[0], creates[0])

    def _of_kind(self, kind: str) -> list[Operation]:
        return [each for each in self.operations if each.kind == kind]

    def _gaps(self, operation: Operation, *remedies: str) -> list[Gap]:
        own = (each for each in self.gaps if each.operation is operation or self._is_guess_for(operation, each))
        return [each for each in own if not remedies or each.remedy in remedies]

    @staticmethod
    def _is_guess_for(operation: Operation, gap: Gap) -> bool:
        return gap.remedy == "unrecorded" and gap.subject == operation.kind

    def _guess_unrecorded(self) -> None:
        item = next((each for each in self.operations if any(at.name == "this" for at in each.find)), None)
        for create in self._of_kind("create")[:1]:
            for gap in self.gaps:
                if gap.remedy == "unrecorded":
                    self.operations += guess_operations(self.survey.model, create, item, gap.subject)

    def _send(
        self, operation: Operation, request: JsonObject, address: Address, why: str, saves: dict[str, str] | None = None
    ) -> bool:
        if (sent := addressed(operation, request, address)) is None:
            return False
        step_id = f"s{len(self.script.steps) + 1}-{operation.name[:36]}-{why}"
        self.script.steps.append(request_step(step_id, operation, sent, saves or {}))
        self.script.addressed += self._gaps(operation, why, "unrecorded")
        return True

    def _fresh(self, operation: Operation, *, vary_choices: bool = False) -> JsonObject:
        request = self.script.inventor.with_held_references(operation, recorded_request(operation) or {})
        for sent in sent_by(self.survey, operation):
            if sent.form != "choice" or vary_choices:
                request = with_value(request, sent.place, self.script.inventor.other_than(sent))
        # A create that is given its key in the path would replace the entity that the recording made.
        if operation.kind == "create":
            for place in _own_path_keys(operation):
                request = with_value(request, place, self.script.inventor.name_like(get(request, place) or "a"))
        return request

    def _make(self, create: Operation, request: JsonObject) -> Address | None:
        """Create an entity and save its keys. A failed save ends the run, so this is only for calls sure to work."""
        keys, saves, shown = {}, {}, create.reply.body if create.reply else None
        for number, key in enumerate(addressing_keys(self.operations, self.type)):
            pointer = pointer_to(self.survey.model, self.type, shown, key) if shown else None
            if pointer is not None:
                name = f"made{len(self.script.steps) + 1}_{number}"
                keys[key], saves[name] = f"{{saved:{name}}}", pointer
            elif (sent := get(request, ("body", key))) and sent != get(create.example, ("body", key)):
                keys[key] = sent
        return self.parents | {self.type: keys} if self._send(create, request, self.parents, "again", saves) else None

    def _read(self, address: Address, why: str = "again") -> bool:
        reads = [each for each in self._of_kind("read") if any(at.name == "this" and at.by for at in each.find)]
        return any(self._send(each, recorded_request(each) or {}, address, why) for each in reads)

    def _create(self, create: Operation) -> Address | None:
        request = self._fresh(create)
        if (address := self._make(create, request)) is None:
            return None
        self._read(address)
        inputs = sent_by(self.survey, create)
        self.texts += [str(get(request, each.place)).split()[0] for each in inputs if each.form in ("prose", "name")]
        self._send(create, self._fresh(create, vary_choices=True), self.parents, "again")
        for text in self._telling_texts(create):
            self._send(create, self._spelled(create, self._fresh(create), text), self.parents, "spelling")
        for why, changed in self._risky(create, inputs, request):
            self._send(create, changed, self.parents, why)
        return address

    def _telling_texts(self, operation: Operation) -> list[str]:
        """Those that a style leaves open. Without a rule, or with a thin one, the commonest are worth a try."""
        if not any(each.form == "prose" for each in sent_by(self.survey, operation)):
            return []
        rules = [placed.rule for _, placed in self.survey.written_by(operation)]
        rules += [each.computed for each in self.survey.model.types[self.type].fields.values() if each.computed]
        names = {name for rule in rules for name in open_spellings(rule.rule)}
        is_thin = self._gaps(operation, "again") or operation.calls <= _FEW_CALLS
        names.update(list(TELLING_TEXTS)[:3] if is_thin else ())
        return [text for name, text in TELLING_TEXTS.items() if name in names]

    def _spelled(self, operation: Operation, request: JsonObject, text: str) -> JsonObject:
        for sent in sent_by(self.survey, operation):
            if sent.form == "prose" and get(request, sent.place) is not ABSENT:
                request = with_value(request, sent.place, f"{text} {self.script.inventor.word()}")
        return request

    def _risky(self, operation: Operation, inputs: list[Sent], taken: JsonObject) -> Iterator[tuple[str, JsonObject]]:
        """Calls that may be refused, each unusual in one way. `taken` is what another entity was made from."""
        for gap in self._gaps(operation, "refusal"):
            guard = next(each for each in operation.guards if each.name == gap.subject)
            places = {(path.root, *path.parts) for path in guard.when.paths()}
            for sent in (each for each in inputs if each.place in places and each.form in ("prose", "name")):
                value = get(taken, sent.place) if guard.when.calls("holder") else f"{self.script.inventor.word()} & é/?"
                if value is not ABSENT:
                    yield "refusal", with_value(self._fresh(operation), sent.place, value)
        located = {each.name for each in inputs} | {name for name in operation.inputs if name.startswith("query.")}
        for gap in self._gaps(operation, "omit"):
            if gap.subject in located:
                yield "omit", with_value(self._fresh(operation), place_named(gap.subject), ABSENT)
        for gap in self._gaps(operation, "vary"):
            if (other := _opposite(get(operation.example, place_named(gap.subject)))) is not None:
                yield "vary", with_value(self._fresh(operation), place_named(gap.subject), other)

    def _update(self, update: Operation, create: Operation) -> None:
        """Each input alone, then all together. A change of key gets an entity of its own, whose address is lost."""
        if not any(each.name == "this" and each.by for each in update.find):
            return
        taken, keys = self._fresh(create), set(addressing_keys(self.operations, self.type))
        inputs = sent_by(self.survey, update)
        if any(gap.subject.endswith("taken") for gap in self._gaps(update, "refusal")):
            self._send(create, taken, self.parents, "again")
        moving = [each for each in inputs if keys & fields_moved_by(self.survey, update, each.place)]
        start = len(self.script.steps)
        address = self._make(create, self._fresh(create))
        if address is None or addressed(update, recorded_request(update) or {}, address) is None:
            del self.script.steps[start:]
            return
        changes = [("again", self._alone(update, inputs, each)) for each in inputs if each.form != "fixed"]
        texts = self._telling_texts(update)[:3]
        changes += [("spelling", self._spelled(update, self._fresh(update), text)) for text in texts]
        self._read(address)
        for why, request in [*changes, *self._risky(update, inputs, taken)]:
            if any(get(request, each.place) is not ABSENT for each in moving):
                self._send(update, request, self._make(create, self._fresh(create)) or {}, why)
            elif self._send(update, request, address, why):
                self._read(address)
        # What only one entity shows could be its own quirk.
        address = self._make(create, self._fresh(create)) or {}
        if self._send(update, self._fresh(update, vary_choices=True), address, "again") and not moving:
            self._read(address)

    def _alone(self, update: Operation, inputs: list[Sent], changed: Sent) -> JsonObject:
        request = self._fresh(update, vary_choices=True)
        for sent in inputs:
            known = update.inputs.get(sent.name)
            if sent is not changed and not (known and known.required):
                request = with_value(request, sent.place, ABSENT)
        return request

    def _delete(self, address: Address, create: Operation) -> None:
        """Afterwards the address is one of a missing entity, for every operation that never met one."""
        for number, delete in enumerate(each for each in self._of_kind("delete") if _is_about_one(each)):
            if number and not self._gaps(delete):
                continue
            address = (self._make(create, self._fresh(create)) or {}) if number else address
            if not self._send(delete, recorded_request(delete) or {}, address, "again"):
                continue
            self._read(address, "missing")
            for operation in self.operations if not number else ():
                if (
                    _is_about_one(operation)
                    and operation.kind != "read"
                    and self._gaps(operation, "missing", "unrecorded")
                ):
                    self._send(operation, self._fresh(operation), address, "missing")
            self._list("after")

    def _pages(self, operation: Operation, address: Address, why: str) -> None:
        for request in page_requests(operation):
            self._send(operation, request, address, why)

    def _list(self, moment: str) -> None:
        for number, operation in enumerate(self._of_kind("list")):
            if not number or self._gaps(operation, "whole", "order"):
                self._pages(operation, self.parents, "whole" if moment == "before" else "order")

    def _read_held(self) -> None:
        for gap in self.gaps:
            for ref in gap.entities[:_MOST_HELD] if gap.operation in self.operations else ():
                if gap.remedy == "held":
                    self._read(held_address(self.survey, ref), "held")
                elif gap.operation:
                    self._pages(gap.operation, held_address(self.survey, ref), "whole")

    def _query(self) -> None:
        for operation in self._of_kind("list"):
            request = bare_request(operation)
            for gap in self._gaps(operation, "filter", "vary"):
                place = place_named(gap.subject)
                if gap.remedy == "filter":
                    values = filter_values(self.survey, operation, gap.subject, self.texts)
                else:
                    values = [each for each in [_opposite(get(operation.example, place))] if each is not None]
                for value in values if len(place) == 2 or (place[0] == "body" and "[" not in gap.subject) else ():
                    self._send(operation, with_value(request, place, value), self.parents, gap.remedy)


def _own_path_keys(create: Operation) -> list[Place]:
    parents = {
        place_of(rule) for each in create.find if each.name != "this" for way in each.by for rule in way.values()
    }
    return [("path", name) for name in parameter_names(create.path) if ("path", name) not in parents]


def _is_about_one(operation: Operation) -> bool:
    return any(each.name == "this" and each.by for each in operation.find)


def _opposite(value: Json) -> Json:
    return not value if type(value) is bool else _OPPOSITES.get(value) if type(value) is str else None
