"""An application that writes its calls down as steps, and takes each to have worked.

What really happens is known only when the scenario runs. So a step states what must hold for its entity to be the
scenario's own, and the steps that name that entity are skipped unless it did.
"""

import json
import re
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import count

from envbuild.capture.scenario.placeholders import PLACEHOLDER
from envbuild.capture.transaction import Transaction
from envbuild.explore.filling import Call
from envbuild.explore.inventor import Inventor
from envbuild.explore.repertoire import Example, Repertoire
from envbuild.explore.scripted.keys import Keys
from envbuild.explore.scripted.steps import request_step
from envbuild.explore.things import Thing
from envbuild.jsontypes import JsonObject
from envbuild.learn.priors.names import is_id_like
from envbuild.rules.values import as_text
from envbuild.wire import Body

SUCCESS = [200, 201, 202, 204]
_TICK_MS = 1050
_LONG_TEXT = 60  # an application may cut a longer one short, and its mark off
_MOST_UNPROVED = 4  # entities of a type are made whether or not its guessed delete works


class Script:
    def __init__(self, repertoire: Repertoire, keys: Keys, inventor: Inventor, limit: int, taken: set[str]) -> None:
        """`taken` are the names of steps and saved values that the scenario has already."""
        self._repertoire, self._keys, self._inventor, self.limit = repertoire, keys, inventor, limit
        self.steps: list[JsonObject] = []
        self.examples: list[Example] = []  # of the request steps
        self.saved: JsonObject = {}  # by the last step: each field's placeholder
        self.gates: dict[Thing, list[str]] = defaultdict(list)  # the steps without which its address is not ours
        self._shown_at_a_guess: dict[Thing | str, str] = {}  # the step that proves it, for an entity and for its type
        self._guessed_deletes: dict[str, str] = {}
        self._made: Counter[str] = Counter()
        self._names: set[str] = set()
        self._prefix, self._numbers = "s", count(1)
        while any(re.match(rf"{self._prefix}\d", each) for each in taken):
            self._prefix += "s"

    @property
    def origin(self) -> str:
        return next(iter(self._repertoire.model.origins), "")

    @property
    def calls_left(self) -> int:
        return self.limit - len(self.examples)

    def wait_for_the_clock(self) -> None:
        if self.steps and self.steps[-1]["action"] == "request":
            self.steps.append({"step_id": self._id("tick"), "action": "wait_for_timeout", "duration_ms": _TICK_MS})

    def take_back(self, step: JsonObject, example: Example) -> None:
        self.steps.remove(step)
        self.examples.remove(example)

    def was_sought(self, thing: Thing) -> bool:
        """Whether it was read at its guessed address, as far as that can prove anything."""
        return thing in self._shown_at_a_guess or not thing.marks

    def follow(self, twin: Thing, thing: Thing) -> None:
        """What has been required of the thing so far is required of its twin."""
        self.gates[twin] = list(self.gates[thing])
        if thing in self._shown_at_a_guess:
            self._shown_at_a_guess[twin] = self._shown_at_a_guess[thing]

    def send(self, call: Call, why: str) -> Transaction | None:
        example, self.saved = call.example, {}
        if call.draft.method == "OPTIONS":
            return self._answer(call)
        step = request_step(self._id(why), example, call.draft)
        used = set(PLACEHOLDER.findall(json.dumps(step)))
        named = [each for each in (call.this, *call.named) if each and each.own]
        required = [gate for each in named for gate in self.gates[each]]
        if not used <= self._names:
            return None
        if example.reads:
            self._read(call, step)
        elif not (self._create if example.kind == "create" else self._write)(call, step, required):
            return None
        # A step whose value it uses need not be named.
        if required := [each for each in required if not any(name.startswith(f"{_number(each)}.") for name in used)]:
            step["requires"] = list(dict.fromkeys(required))
        self.steps.append(step)
        self.examples.append(example)
        return self._answer(call)

    def renewed(self, call: Call) -> dict[str, str]:
        """The saved keys that an update may change, each with the pointer at which its answer shows it."""
        example, thing = call.example, call.this
        if not (thing and thing.made and example.kind == "update" and example.operation.type == thing.type):
            return {}
        saved = (name for name, value in thing.fields.items() if type(value) is str and PLACEHOLDER.fullmatch(value))
        moving = [
            name for name in saved if "." not in name and not is_id_like(name) and example.having("name", "prose")
        ]
        return self._keys.pointers(thing.made[0].operation if example.guessed else example.operation, moving)

    def _id(self, why: str) -> str:
        return f"{self._prefix}{next(self._numbers)}-{re.sub(r'[^a-z]+', '-', why)}"

    def _read(self, call: Call, step: JsonObject) -> None:
        """A read that shows an entity's marks proves that the address is that entity's."""
        thing, example = call.this, call.example
        if not (thing and thing.made and example.shows_it) or thing.gone:
            return
        (create, sent), was_unsure, thing.unsure = thing.made, thing.unsure, False
        marked = [
            each.field for each in create.having("name", "prose") if self._inventor.marks_in(sent.get(each.place))
        ]
        if example.guessed and thing.marks and thing not in self._shown_at_a_guess:
            self._shown_at_a_guess[thing] = step["step_id"]
            self._shown_at_a_guess.setdefault(thing.type, step["step_id"])
        elif was_unsure and not example.guessed and self._keys.pointers(example.operation, marked):
            self.gates[thing].append(step["step_id"])
        else:
            return
        step |= {"expected_status": [200], "expected_text": sorted(thing.marks)}

    def _create(self, call: Call, step: JsonObject, required: list[str]) -> bool:
        """It may answer with an entity that was there. A new text, a parent of ours or a 201 rules that out."""
        example, operation = call.example, call.example.operation
        sent = {
            each.field: as_text(call.draft.get(each.place))
            for each in example.having("name", "prose")
            if type(call.draft.get(each.place)) is str
        }
        marked = {name: text for name, text in sent.items() if self._inventor.marks_in(text)}
        is_below_ours = any(
            call.context[each.type].own for each in example.having("parent") if each.type in call.context
        )
        if not (marked or is_below_ours or (operation.reply and operation.reply.status == 201)):
            return False
        step["expected_status"] = SUCCESS if marked or is_below_ours else [201]
        if echoed := [marked[name] for name in self._keys.pointers(operation, marked)]:
            starts = (text[: _LONG_TEXT // 2] for text in echoed if len(text) > _LONG_TEXT)
            step["expected_text"] = sorted({*self._inventor.marks_in(echoed), *starts})
        pointers = self._keys.pointers(operation, [*self._keys.naming(example.type), *self._keys.above(example.type)])
        self.saved = {name: f"{{saved:{_number(step['step_id'])}.{_plain(name)}}}" for name in pointers}
        self._save(step, self.saved, pointers)
        self._made[example.type] += not is_below_ours
        if self._made[example.type] > _MOST_UNPROVED and not is_below_ours and example.type in self._guessed_deletes:
            required.append(self._guessed_deletes[example.type])
        return True

    def _write(self, call: Call, step: JsonObject, required: list[str]) -> bool:
        example, thing = call.example, call.this
        if thing is None:
            return False
        recorded = (each.operation.path for each in self._repertoire.examples if not each.guessed)
        if example.guessed and example.operation.path not in recorded:
            if not (proof := self._shown_at_a_guess.get(thing if thing.marks else thing.type)):
                return False
            required.append(proof)
        if example.guessed and example.removes and thing.type not in self._guessed_deletes:
            self._guessed_deletes[thing.type] = step["step_id"]
            step["expected_status"] = SUCCESS
        if not thing.gone and (pointers := self.renewed(call)):
            step["expected_status"] = SUCCESS
            self._save(step, thing.fields, pointers, keep=True)
        return True

    def _save(self, step: JsonObject, placeholders: JsonObject, pointers: dict[str, str], **more: bool) -> None:
        for field, pointer in pointers.items():
            name = PLACEHOLDER.findall(placeholders[field])[0]
            step.setdefault("save", []).append({"name": name, "json_pointer": pointer, **more})
            self._names.add(name)

    def _answer(self, call: Call) -> Transaction:
        """It shows no entity. To a guess it shows what the trial hopes for: our marks, or the usual way of updating."""
        example, updates = call.example, (each for each in self._repertoire.model.operations if each.kind == "update")
        usual = Counter(each.method for each in updates if each.method in ("PATCH", "PUT")).most_common(1)
        marks = [sorted(each.marks) for each in (call.this, *self.gates) if each] if example.guessed else []
        return replace(
            call.draft.transaction(self.origin),
            status=example.operation.reply.status if example.operation.reply else 200,
            response_headers=tuple(("allow", method) for method, _ in usual),
            response_body=Body("json", data=marks),
        )


def _number(step_id: str) -> str:
    return step_id.partition("-")[0]


def _plain(field: str) -> str:
    return re.sub(r"[^A-Za-z0-9._]", lambda found: f"-{ord(found[0]):x}", field)
