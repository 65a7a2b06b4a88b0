"""A lab whose entities do not exist yet: their keys are `{saved:name}`, and any step about them may be refused."""

from dataclasses import replace

from envbuild.capture.secrets.redact import body_text
from envbuild.capture.transaction import Transaction
from envbuild.environments.survey import Survey
from envbuild.explore.filling import Call
from envbuild.explore.inventor import Inventor
from envbuild.explore.lab import Lab
from envbuild.explore.reading import Seen, Shown
from envbuild.explore.repertoire import Example, Repertoire
from envbuild.explore.scripted.keys import Keys
from envbuild.explore.scripted.recorded import held_things, recorded_calls
from envbuild.explore.scripted.script import SUCCESS, Script
from envbuild.explore.scripted.steps import can_be_written
from envbuild.explore.things import Thing
from envbuild.jsontypes import JsonObject
from envbuild.rules.values import ABSENT, as_text


class ScriptLab(Lab):
    def __init__(self, survey: Survey, limit: int, taken: set[str]) -> None:
        self._by_products: list[Example] = []  # creates of what comes with another's create
        calls = list(recorded_calls(survey.environment))

        def is_usable(example: Example) -> bool:
            self._by_products += [example] * example.is_indirect
            return not example.is_indirect and can_be_written(survey.model, example)

        def is_taken(mark: str) -> bool:
            """As it is once the Evidence of an earlier scenario has been learned from."""
            return any(mark in (each.path + body_text(each.response_body)).lower() for each in calls)

        repertoire, inventor = Repertoire(survey.environment, calls, is_usable), Inventor(0, is_taken)
        self._keys = Keys(repertoire, calls)
        self.script = Script(repertoire, self._keys, inventor, limit, taken)
        super().__init__(repertoire, self.script, inventor)
        self.held.update(held_things(survey, repertoire))
        self.why = "what is there"

    def lasting(self) -> list[str]:
        """The types of which it makes entities that no recorded delete removes, by themselves or with a parent."""

        def is_removed(thing: Thing) -> bool:
            has_a_way = any(not each.guessed for each in self.repertoire.removals(thing.type))
            return (has_a_way and thing.gone) or any(each.own and is_removed(each) for each in thing.parents().values())

        sent = {each.label for each in self.script.examples}
        along = (each.type for each in self._by_products if each.label in sent)
        return sorted({*(each.type for each in self.own if not is_removed(each)), *along})

    def hosts(self) -> list[str]:
        """The types of the entities that were there, and under which it makes its own."""
        direct = (each for each in self.own if not any(parent.own for parent in each.parents().values()))
        return sorted({name for each in direct for name in each.parents()})

    def keys_answered(self, call: Call, answer: Transaction) -> JsonObject:
        return self.script.saved

    def make(self, call: Call | None, *, look: bool = True) -> Thing | None:
        at, known, lost = len(self.script.steps), len(self.own), len(self.lost)
        thing = super().make(call, look=False)
        if call and len(self.lost) > lost:  # No step could name it, so none could delete it.
            self.script.take_back(self.script.steps[at], call.example)
        if not (call and thing and len(self.own) > known):
            return thing
        self.script.gates[thing].append(self.script.steps[at]["step_id"])
        sent = {each.field: call.draft.get(each.place) for each in call.example.having("name", "prose", "choice")}
        naming = self._keys.naming(thing.type)
        # For searches. What the application makes of a text is not known, so only one with a mark may name the entity.
        usable = {name: each for name, each in sent.items() if name not in naming or self.inventor.marks_in(each)}
        thing.fields = {name: each for name, each in usable.items() if each is not ABSENT} | thing.fields
        thing.marks |= set(self.script.steps[at].get("expected_text", ()))
        # A thin model may take the wrong field for the key, and that value may well be another's address.
        thing.unsure = self.can_be_read(thing)
        return self.look(thing) if look else thing

    def change(self, call: Call | None) -> bool:
        if call is None or (thing := call.this) is None or not self.is_still_ours(thing):
            return False
        renewed, addressing = self.script.renewed(call), self._keys.naming(thing.type, ("key", "parent"))
        sent = {each.field: call.draft.get(each.place) for each in call.example.having("name")}
        moved = {
            name: sent[name] for name in addressing if sent.get(name, ABSENT) is not ABSENT and name not in renewed
        }
        if not all(map(self.inventor.marks_in, moved.values())) or self.send(call) is None:
            return False
        if moved:  # No answer tells which address it has now, so it is deleted at both.
            former = replace(thing, fields=dict(thing.fields), shared=False)
            self.own.append(former)
            self.script.follow(former, thing)
            self.script.steps[-1]["expected_status"] = SUCCESS
            self.script.gates[thing].append(self.script.steps[-1]["step_id"])
            thing.fields |= moved
        thing.marks = thing.marks | self.inventor.marks_in(call.draft.get(("body",)))
        self.look(thing)
        return True

    def is_still_ours(self, thing: Thing) -> bool:
        is_guessed = any(each.guessed and each.shows_it for each in self.repertoire.views(thing.type))
        if is_guessed and thing.own and not thing.gone and not self.script.was_sought(thing):
            self.look(thing)
        return super().is_still_ours(thing)

    def remove(self, thing: Thing, example: Example | None = None, *, look: bool = True) -> bool:
        before = len(self.script.examples)
        super().remove(thing, example, look=look)
        was_sent = any(each.removes for each in self.script.examples[before:])
        thing.gone |= was_sent and (example is None or example.kind == "delete")
        return thing.gone

    def shown(self, call: Call | None) -> Shown | None:
        """As many blank rows as the page is likely to have, so that a trial goes on to the next."""
        shown = super().shown(call)
        if not (call and shown and (listing := call.example.operation.listing)):
            return shown
        sent = {each.role: call.draft.get(tuple(name.split("."))) for name, each in listing.parameters.items()}
        numbers = {
            role: int(each) for role, each in sent.items() if type(each) in (int, str) and as_text(each).isdecimal()
        }
        parents = {each.type: call.context.get(each.type) for each in call.example.having("parent")}
        things = [*self.held[call.example.type], *self.living(call.example.type)]
        total = sum(all(each.context.get(name) is parent for name, parent in parents.items()) for each in things)
        size = numbers.get("size") or listing.size or total
        skipped = numbers.get("offset", (numbers.get("page", listing.first_page) - listing.first_page) * size)
        return Shown([Seen(call.example.type) for _ in range(min(size, total - skipped))])
