"""Answer a call twice: by the learned rules from what is sure, and by the best candidates from everything.

Whatever differs between the two is a guess, in the answer and in the state.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from envbuild.environments.engine import replies
from envbuild.environments.engine.calls import Call
from envbuild.environments.engine.front import Front
from envbuild.environments.engine.guessing import marks, naming
from envbuild.environments.engine.guessing.engine import GuessingFront
from envbuild.environments.engine.guessing.world import draft_beside
from envbuild.environments.engine.http.tags import CONDITIONS
from envbuild.environments.engine.messages import Answer, Refusal, Request
from envbuild.environments.engine.recordings import Recording, call_key
from envbuild.environments.engine.state import State
from envbuild.environments.engine.store import Layer


class Guesser:
    """Stands in for a `Front`, and like it holds nothing of any sandbox."""

    def __init__(self, front: Front, recordings: Sequence[Recording]) -> None:
        self._front, self._recordings = front, recordings

    @cached_property
    def _guessing(self) -> Front:
        return GuessingFront(self._front, self._recordings)

    def answer(
        self, request: Request, call: Call | None, state: State, layer: Layer, strict: bool, auth: bool
    ) -> Answer:
        """As `Front.answer`. `strict` refuses a call that has a withheld field even after guessing."""
        call, known = call or self._front.engine.decode(request), marks.WithoutGuesses(layer)
        answer, draft = self._best(request, call, state, known, auth)
        if strict and answer.withheld and answer.source == "state":
            unknown = Refusal(f"some fields are not known: {', '.join(answer.withheld[:8])}", "a read that shows them")
            draft = Layer(layer)
            answer = (
                replies.refused(unknown, call.method, call.path, answer.operation)
                if known.hid_something
                else self._front.answer(request, replace(call), state, draft, True, auth)
            )
        if draft.records or draft.counters or draft.notes:  # Any commit empties the memo.
            layer.take(draft)
        return answer

    def _best(
        self, request: Request, call: Call, state: State, known: marks.WithoutGuesses, auth: bool
    ) -> tuple[Answer, Layer]:
        """The answer, and the changes that go with it. Each pass gets a copy of the call, since routing alters it."""
        sure_draft, sent = Layer(known), dict(request.headers)
        sure = self._front.answer(request, replace(call), state, sure_draft, False, auth)
        refused, follows = sure.source == "withheld", known.hid_something
        conditional = not sent.keys().isdisjoint(CONDITIONS)  # The tag may be that of a guessed answer.
        may_differ = follows and sure.source == "state"
        if not (refused or sure.withheld or sure_draft.records or may_differ or conditional):
            return sure, sure_draft
        draft = draft_beside(sure_draft, known.whole)
        best = self._guessing.answer(request, replace(call), state, draft, False, auth)
        if best.source == "withheld":
            return (best, Layer()) if may_differ else (sure, sure_draft)
        places = naming.differences(sure, best, known.hid_an_entity)
        by_tag = conditional and sure.status != best.status < 400
        if not (refused or follows or by_tag) and (
            not set(places) <= set(sure.withheld) or marks.contradicts(draft, sure_draft)
        ):
            return sure, sure_draft  # A guess fills in what is not known, and never overrules what is.
        marks.mark(draft, sure_draft, known, self._front.engine.schema)
        answer = naming.named(best, sure, places) if places else sure
        retries = self._front.retries
        if places and not retries.headers.isdisjoint(sent) and retries.is_retry(sent, draft) and draft.notes:
            retries.keep(sent, call_key(call, call.segments), answer, draft)  # A retry is told of the guess too.
        return answer, draft
