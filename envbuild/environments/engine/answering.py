"""A request in, an answer out. The engine holds no changing state of its own and does no I/O."""

from collections.abc import Callable, Iterable
from functools import cached_property, partial

from rapidfuzz import process

from envbuild import effort
from envbuild.codecs.bodies import decode_body, parse_pairs
from envbuild.environments.engine import access, inputs, replies
from envbuild.environments.engine.calls import Call, decode_call, with_xml_read
from envbuild.environments.engine.effects import apply_effects
from envbuild.environments.engine.http.variants import unmet
from envbuild.environments.engine.listing import make_plan
from envbuild.environments.engine.lists import Planner, answer_list
from envbuild.environments.engine.locating import locate
from envbuild.environments.engine.messages import Answer, Refusal, Request
from envbuild.environments.engine.pages import Pages
from envbuild.environments.engine.patches import with_patch_read
from envbuild.environments.engine.queries import terms_of
from envbuild.environments.engine.recordings import ANY_WRITE, Recording, Recordings, touch
from envbuild.environments.engine.routing import Routes
from envbuild.environments.engine.state import State
from envbuild.environments.engine.store import Layer, Record
from envbuild.environments.engine.world import WRITES_MADE, Schema, StateWorld
from envbuild.environments.model import WRITES, Input, Model, Operation, Reply
from envbuild.environments.topics import route_nouns
from envbuild.jsontypes import Json, JsonObject
from envbuild.rules.scope import Scope
from envbuild.rules.values import UNKNOWN, Ref
from envbuild.wire import NO_BODY, Pairs, first


class Engine:
    def __init__(self, model: Model, recordings: Iterable[Recording] = ()) -> None:
        self.model = model
        self.schema = Schema(model)
        self.router = Routes(model)
        self.origins = tuple(model.origins)
        self._pages = Pages(model.templates)
        self._topics: dict[str, list[str]] = {}
        self._recordings = Recordings(recordings, self.router.canonical)
        self._shows_rows: dict[str, bool] = {}
        for operation in model.operations:
            self._topics[operation.name] = written_topics(operation)
            if operation.listing and operation.reply:
                self._shows_rows[operation.name] = any(path.name == "rows" for path in operation.reply.body.paths())

    def decode(self, request: Request) -> Call:
        path, _, query = request.target.partition("?")
        body = decode_body(request.body, first(request.headers, "content-type") or "") if request.body else NO_BODY
        pairs = parse_pairs(query) if query else ()
        call = decode_call(request.method, path if path[:1] == "/" else f"/{path}", pairs, request.headers, body)
        call = with_xml_read(call, self.model.xml_namespaces) if call.xml else call
        return with_patch_read(call) if self.model.json_patch else call

    def answer(self, request: Request, state: State, layer: Layer, strict: bool = False, auth: bool = False) -> Answer:
        """Answer from `layer`, a layer over `state`. It is changed wholly or not at all."""
        call, query = self.decode(request), request.target.partition("?")[2]
        call.method = "GET" if call.method == "HEAD" else call.method
        answer = self.answer_call(call, request.headers, query, state, layer, strict, auth)
        if request.origin and self.origins and answer.source != "withheld":
            return replies.with_origin(answer, self.origins, request.origin)
        return answer

    def answer_call(
        self,
        call: Call,
        headers: Pairs,
        query: str,
        state: State,
        layer: Layer,
        strict: bool = False,
        auth: bool = False,
    ) -> Answer:
        operations, world = self._routed(call, headers, state, layer)
        name = operations[0].name if operations else ""
        try:
            if (auth or self.model.access.caller) and (denial := self._admit(call, headers, operations, world, auth)):
                return denial
            if self.model.templates and (detour := self._detour(call, headers, operations, layer)):
                return detour
            answer, draft = self._from_state(call, headers, query, operations, world)
            if answer.withheld and draft is None and (recorded := self._recordings.answer(call, headers, layer)):
                return recorded
            if answer.withheld and strict:
                raise Refusal(f"some fields are not known: {', '.join(answer.withheld[:8])}", "a read that shows them")
        except Refusal as refusal:
            recorded = self._instead_of_refusing(call, headers, layer)
            reply = operations[0].reply if operations else None
            if recorded and reply and reply.message and recorded.status == reply.status:
                self._pages.leave_message(reply.message, Scope(world, None, world.names), layer)
            if not recorded and (nearly := self._recordings.why_not(call, headers)):
                refusal = Refusal(f"{refusal.reason}; {nearly}" if operations else nearly, refusal.record)
            return recorded or replies.refused(refusal, call.method, call.path, name)
        except RecursionError:
            circular = Refusal("the rules lead in a circle for these entities", "this call")
            return replies.refused(circular, call.method, call.path, name)
        if draft is not None:
            draft.commit()
        return answer

    def _detour(self, call: Call, headers: Pairs, operations: list[Operation], layer: Layer) -> Answer | None:
        """A page sends a client without a session to the sign-in, where it was recorded to."""
        is_page = call.method == "GET" and any(each.reply and each.reply.page for each in operations)
        recorded = self._recordings.answer(call, headers, Layer(layer)) if is_page else None
        return self._recordings.answer(call, headers, layer) if recorded and 300 < recorded.status < 400 else None

    def repeat(
        self, call: Call, headers: Pairs, state: State, draft: Layer, recorded: dict[Ref, Record]
    ) -> Callable[[], Answer]:
        """Make a write that the application is known to have made, unchecked. Recorded values win over the rules.

        It returns what renders the answer. After a `Refusal` the draft is of no use.
        """
        operations, world = self._routed(call, headers, state, draft.parent or draft)
        self._admit(call, headers, operations, world, False)
        operation, scope, missing = self._chosen(call, headers, operations, world)
        reply, before = missing or operation.reply, scope.about(scope.this)
        assert reply
        scope.world = after = self._world(state, draft, world.names)
        after.recorded = recorded
        apply_effects([] if missing else operation.effects, after, scope)
        return partial(replies.render, reply, before if operation.reply_first else scope, operation.name)

    def _routed(self, call: Call, headers: Pairs, state: State, layer: Layer) -> tuple[list[Operation], StateWorld]:
        operations, path_values = self.router.of(call, headers)
        names: dict[str, Json] = {"path": path_values, "query": call.query, "body": call.body, "found": {}}
        names["sent"] = call.sent
        return operations, self._world(state, layer, names)

    def _admit(
        self, call: Call, headers: Pairs, operations: list[Operation], world: StateWorld, auth: bool
    ) -> Answer | None:
        known, scope = self.model.access, Scope(world, None, world.names)
        credentials = access.presented(headers, call.query) if auth or known.credentials else []
        if auth and operations and not operations[0].open and not access.is_admitted(known, credentials):
            reply = operations[0].denied or known.denied
            if reply is None:
                refusal = Refusal("the answer to a call without credentials is not known", "one call while signed out")
                return replies.refused(refusal, call.method, call.path, operations[0].name)
            return replies.render(reply, scope, operations[0].name)
        caller = next(filter(None, map(known.credentials.get, credentials)), known.caller)
        try:
            world.names["caller"] = caller.evaluate(scope) if caller else UNKNOWN
        except Refusal:  # the caller was deleted
            world.names["caller"] = UNKNOWN
        return None

    def _from_state(
        self, call: Call, headers: Pairs, query: str, operations: list[Operation], world: StateWorld
    ) -> tuple[Answer, Layer | None]:
        operation, scope, missing = self._chosen(call, headers, operations, world)
        if missing:
            return replies.render(missing, scope, operation.name), None
        assert operation.reply
        return self._run(operation, operation.reply, call, query, world, scope)

    def _chosen(
        self, call: Call, headers: Pairs, operations: list[Operation], world: StateWorld
    ) -> tuple[Operation, Scope, Reply | None]:
        """The route's operation that applies, and its reply for something missing if the call addresses such."""
        if not operations:
            raise self._unrouted(call)
        for operation in operations:
            if operation.withheld or operation.reply is None:
                raise Refusal(operation.withheld or "no rule")
            scope = Scope(world, None, world.names, world)
            outcome = locate(operation, world, scope)
            if outcome and operation.asked:
                _require_variant(operation, operation.reply, headers, scope)
            if isinstance(outcome, Reply):
                return operation, scope, outcome
            if outcome and operation.when:
                outcome = _decided(operation.when.evaluate(scope), "which of the route's behaviours applies")
            if outcome:
                world.names["header"] = dict(headers) if operation.effects or operation.corrected else {}
                return operation, scope, None
        raise Refusal("the call is like none of the route's recorded calls", "this call, and a read after it")

    def _run(
        self, operation: Operation, reply: Reply, call: Call, query: str, world: StateWorld, scope: Scope
    ) -> tuple[Answer, Layer | None]:
        if operation.listing:
            sent = terms_of(call, [*operation.inputs, *operation.listing.parameters])
        else:
            sent = inputs.sent_inputs(call, operation.inputs)
            if scope.this and len(sent) > 1:
                sent = inputs.without_repeated_keys(sent, operation, scope)
            self._check_known(operation, sent, call, scope)
        if operation.guards:
            self._check_values({name: known for name, known in operation.inputs.items() if known.mode}, sent)
        for guard in operation.guards:
            world.names["value"] = guard.when.evaluate(scope)
            if guard.suspected and world.names["value"] is UNKNOWN:
                continue
            if _decided(world.names["value"], f"whether the application refuses it ({guard.name})"):
                if guard.reply is None:
                    raise Refusal(guard.withheld or guard.name, "this call")
                return self._without_effects(guard.reply, scope, operation, world), None
        self._check_values(operation.inputs, sent)
        if operation.listing:
            terms = {name: value for name, value in sent.items() if name not in operation.inputs}
            shows_rows, planner = self._shows_rows[operation.name], self._planner(operation, scope)
            reply = answer_list(operation, operation.listing, terms, world, scope, shows_rows, planner) or reply
            world.names["page"]["url"] = "".join([*self.origins[:1], call.path, "?" if query else "", query])
        if not operation.effects:
            return self._without_effects(reply, scope, operation, world), None
        draft = Layer(world.layer)
        if operation.kind in WRITES:
            draft.counters[WRITES_MADE] = draft.counter(WRITES_MADE) + 1
            touch(draft, self._topics[operation.name])
        after = self._world(world.state, draft, world.names)
        answer = replies.render(reply, scope, operation.name) if operation.reply_first else None
        if reply.message and answer:
            self._pages.leave_message(reply.message, scope, draft)
        scope.world = after
        apply_effects(operation.effects, after, scope)
        if reply.message and not answer:
            self._pages.leave_message(reply.message, scope, draft)
        return answer or self._render(reply, scope, operation, after), draft

    def _without_effects(self, reply: Reply, scope: Scope, operation: Operation, world: StateWorld) -> Answer:
        answer = self._render(reply, scope, operation, world)
        if reply.message:
            self._pages.leave_message(reply.message, scope, world.layer)
        return answer

    def _render(self, reply: Reply, scope: Scope, operation: Operation, world: StateWorld) -> Answer:
        if reply.page is None:
            return replies.render(reply, scope, operation.name)

        def read(path: str) -> Answer:
            effort.step()
            return self.answer(Request("GET", path), world.state, Layer(world.layer))

        return self._pages.answer(reply, reply.page, scope, operation.name, world.layer, read)

    # `guessing` replaces these five steps.

    def _world(self, state: State, layer: Layer, names: dict[str, Json]) -> StateWorld:
        return StateWorld(self.schema, state, layer, names)

    def _instead_of_refusing(self, call: Call, headers: Pairs, layer: Layer) -> Answer | None:
        return self._recordings.answer(call, headers, layer)

    def _check_known(self, operation: Operation, sent: JsonObject, call: Call, scope: Scope) -> None:
        updating = scope if operation.kind == "update" else None
        inputs.check_known(operation.inputs, sent, call.encoding not in ("json", "xml"), updating)

    def _check_values(self, known: dict[str, Input], sent: JsonObject) -> None:
        inputs.check_values(known, sent)

    def _planner(self, operation: Operation, scope: Scope) -> Planner:
        return make_plan

    def _unrouted(self, call: Call) -> Refusal:
        nearest = process.extractOne(f"{call.method} {call.path[:300]}", self._labels, score_cutoff=75)
        return Refusal(
            "no such route was recorded" + (f"; the nearest is {nearest[0]}" if nearest else ""), "this call"
        )

    @cached_property
    def _labels(self) -> list[str]:
        return [operation.label for operation in self.model.operations]


def written_topics(operation: Operation) -> list[str]:
    types = [effect.type for effect in operation.effects]
    return list(dict.fromkeys([ANY_WRITE, *types, *route_nouns(operation.path, operation.variant)[:1]]))


def _require_variant(operation: Operation, reply: Reply, headers: Pairs, scope: Scope) -> None:
    offered = reply.headers["content-type"].evaluate(scope) if "content-type" in reply.headers else ""
    if differing := unmet(tuple(operation.asked.items()), str(offered), headers):
        raise Refusal(f"the answer varies by {differing[0]}, and is not known for this value")


def _decided(verdict: Json, question: str) -> bool:
    if verdict is UNKNOWN:
        raise Refusal(f"{question} is not known", "this call, after a list of what it refers to")
    return bool(verdict)
