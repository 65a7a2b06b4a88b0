"""A request in, an answer out. The engine holds no changing state of its own and does no I/O."""

from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache, partial

from rapidfuzz import process

from envbuild import effort
from envbuild.codecs.bodies import decode_body, parse_pairs
from envbuild.environments.engine import access, inputs, replies
from envbuild.environments.engine.calls import Call, decode_call, with_xml_read
from envbuild.environments.engine.http.variants import unmet
from envbuild.environments.engine.listing import make_plan
from envbuild.environments.engine.lists import Planner, answer_list
from envbuild.environments.engine.locating import locate
from envbuild.environments.engine.messages import Answer, Refusal, Request
from envbuild.environments.engine.pages import Pages
from envbuild.environments.engine.patches import with_patch_read
from envbuild.environments.engine.preparing import Prepared
from envbuild.environments.engine.preparing import written_topics as written_topics
from envbuild.environments.engine.queries import terms_of
from envbuild.environments.engine.recordings import Recording, Recordings
from envbuild.environments.engine.replies import Replier
from envbuild.environments.engine.routing import Route, Routes
from envbuild.environments.engine.state import State
from envbuild.environments.engine.store import Layer, Record
from envbuild.environments.engine.world import WRITES_MADE, Schema, StateWorld
from envbuild.environments.model import Listing, Model, Operation, Reply
from envbuild.jsontypes import Json, JsonObject
from envbuild.rules.compiling import compiled
from envbuild.rules.scope import Scope
from envbuild.rules.values import UNKNOWN, Ref
from envbuild.wire import NO_BODY, Pairs, first

_MISSES_KEPT = 256


class Engine:
    def __init__(self, model: Model, recordings: Iterable[Recording] = (), *, is_final: bool = False) -> None:
        """With `is_final`, the model will not change any more."""
        self.model, self._is_final = model, is_final
        self.schema = Schema(model)
        self.router = Routes(model)
        self.origins = tuple(model.origins)
        self._pages = Pages(model.templates)
        self._recordings = Recordings(recordings, self.router.canonical)
        self._prepared: dict[int, Prepared] = {}  # by the operation's identity
        self._has_caller, self._has_pages = bool(model.access.caller), bool(model.templates)
        callers = model.access.credentials.values()
        self._tells_callers_apart = any(each and each != model.access.caller for each in callers)
        self._world = self._worlds()
        self._reads_patches = model.json_patch

    def __getstate__(self) -> dict[str, object]:
        """A copy prepares its own operations."""
        return {name: value for name, value in vars(self).items() if name != "_nearest"} | {"_prepared": {}}

    def decode(self, request: Request) -> Call:
        path, _, query = request.target.partition("?")
        body = decode_body(request.body, first(request.headers, "content-type") or "") if request.body else NO_BODY
        pairs = parse_pairs(query) if query else ()
        call = decode_call(request.method, path if path[:1] == "/" else f"/{path}", pairs, request.headers, body)
        call = with_xml_read(call, self.model.xml_namespaces) if call.xml else call
        return with_patch_read(call) if self._reads_patches else call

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
        route: Route | None = None,
    ) -> Answer:
        """`route` is the call's, if that is already known."""
        operations, path_values = route or self.router.of(call, headers)
        world = self._world(state, layer, _names(call, path_values))
        try:
            if (auth or self._has_caller) and (denial := self._admit(call, headers, operations, world, auth)):
                return denial
            if self._has_pages and (detour := self._detour(call, headers, operations, layer)):
                return detour
            prepared, scope, missing = self._chosen(call, headers, operations, world)
            if missing:
                answer, draft = replies.render(missing, scope, prepared.name), None
            else:
                answer, draft = self._run(prepared, call, query, world, scope)
            if answer.withheld:
                if draft is None and (recorded := self._recordings.answer(call, headers, layer)):
                    return recorded
                if strict:
                    unknown = ", ".join(answer.withheld[:8])
                    raise Refusal(f"some fields are not known: {unknown}", "a read that shows them")
        except Refusal as refusal:
            recorded = self._instead_of_refusing(call, headers, layer)
            reply = operations[0].reply if operations else None
            if recorded and reply and reply.message and recorded.status == reply.status:
                self._pages.leave_message(reply.message, Scope(world, None, world.names), layer)
            if not recorded and (nearly := self._recordings.why_not(call, headers)):
                refusal = Refusal(f"{refusal.reason}; {nearly}" if operations else nearly, refusal.record)
            return recorded or replies.refused(refusal, call.method, call.path, _name(operations))
        except RecursionError:
            circular = Refusal("the rules lead in a circle for these entities", "this call")
            return replies.refused(circular, call.method, call.path, _name(operations))
        if draft is not None:
            layer.take(draft)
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
        operations, path_values = self.router.of(call, headers)
        world = self._world(state, draft.parent or draft, _names(call, path_values))
        self._admit(call, headers, operations, world, False)
        prepared, scope, missing = self._chosen(call, headers, operations, world)
        reply, before = missing or prepared.replier.reply, scope.about(scope.this)
        scope.world = after = self._world(state, draft, world.names)
        after.recorded = recorded
        if prepared.change and not missing:
            prepared.change(after, scope)
        return partial(replies.render, reply, before if prepared.reply_first else scope, prepared.name)

    def _admit(
        self, call: Call, headers: Pairs, operations: list[Operation], world: StateWorld, auth: bool
    ) -> Answer | None:
        known, scope = self.model.access, Scope(world, None, world.names)
        credentials = access.presented(headers, call.query) if auth or self._tells_callers_apart else []
        if auth and operations and not operations[0].open and not access.is_admitted(known, credentials):
            reply = operations[0].denied or known.denied
            if reply is None:
                refusal = Refusal("the answer to a call without credentials is not known", "one call while signed out")
                return replies.refused(refusal, call.method, call.path, operations[0].name)
            return replies.render(reply, scope, operations[0].name)
        caller = next(filter(None, map(known.credentials.get, credentials)), known.caller)
        try:
            world.names["caller"] = compiled(caller)(scope) if caller else UNKNOWN
        except Refusal:  # the caller was deleted
            world.names["caller"] = UNKNOWN
        return None

    def _chosen(
        self, call: Call, headers: Pairs, operations: list[Operation], world: StateWorld
    ) -> tuple[Prepared, Scope, Reply | None]:
        """The route's operation that applies, and its reply for something missing if the call addresses such."""
        for operation in operations:
            prepared = self._prepared.get(id(operation))
            if prepared is None or not self._is_final:
                if operation.withheld and _is_ruled_out(operation, world):
                    continue
                prepared = self._up_to_date(operation, prepared)
            scope = Scope(world, None, world.names, world)
            outcome = locate(operation, world, scope, prepared.finders) if prepared.finders else True
            if outcome is False:
                continue
            if prepared.asked:
                _require_variant(prepared.asked, prepared.replier.reply, headers, scope)
            if outcome is not True:
                return prepared, scope, outcome
            if not prepared.when or _decided(prepared.when(scope), "which of the route's behaviours applies"):
                world.names["header"] = dict(headers) if prepared.reads_headers else {}
                return prepared, scope, None
        if not operations:
            raise self._unrouted(call)
        raise Refusal("the call is like none of the route's recorded calls", "this call, and a read after it")

    def _up_to_date(self, operation: Operation, prepared: Prepared | None) -> Prepared:
        if operation.withheld or operation.reply is None:
            raise Refusal(operation.withheld or "no rule")
        if prepared is None or prepared.is_outdated():
            prepared = self._prepared[id(operation)] = self._prepare(operation, operation.reply)
        return prepared

    def _run(
        self, prepared: Prepared, call: Call, query: str, world: StateWorld, scope: Scope
    ) -> tuple[Answer, Layer | None]:
        replier, refusal = prepared.replier, None
        if not prepared.is_ordinary(call):
            sent, refusal = _checked(prepared, call, scope)
            if prepared.listing and not refusal:
                replier = self._listed(prepared, prepared.listing, sent, world, scope)
                world.names["page"]["url"] = "".join([*self.origins[:1], call.path, "?" if query else "", query])
        elif prepared.guards:
            refusal = _guarded(prepared, scope)
        if refusal or not prepared.change:
            return self._without_effects(Replier(refusal) if refusal else replier, prepared.name, scope, world), None
        draft = Layer(world.layer)
        if prepared.touches:
            draft.counters = {WRITES_MADE: world.layer.counter(WRITES_MADE) + 1, **prepared.touches}
        after = self._world(world.state, draft, world.names)
        if prepared.reply_first:
            answer = replies.render(replier, scope, prepared.name)
            if replier.message:
                self._pages.leave_message(replier.message, scope, draft)
            scope.world = after
            prepared.change(after, scope)
            return answer, draft
        scope.world = after
        prepared.change(after, scope)
        if replier.message:
            self._pages.leave_message(replier.message, scope, draft)
        if replier.page:
            return self._page(replier, prepared.name, scope, after), draft
        return replies.render(replier, scope, prepared.name), draft

    def _listed(
        self, prepared: Prepared, listing: Listing, sent: JsonObject, world: StateWorld, scope: Scope
    ) -> Replier:
        """Put the page's facts in the scope, and give the reply that is to show them."""
        operation, terms = prepared.operation, {name: sent[name] for name in sent if name not in prepared.inputs}
        planner = self._planner(operation, scope)
        beyond = answer_list(operation, listing, terms, world, scope, prepared.shows_rows, planner)
        return Replier(beyond) if beyond else prepared.replier

    def _without_effects(self, replier: Replier, name: str, scope: Scope, world: StateWorld) -> Answer:
        answer = self._page(replier, name, scope, world) if replier.page else replies.render(replier, scope, name)
        if replier.message:
            self._pages.leave_message(replier.message, scope, world.layer)
        return answer

    def _page(self, replier: Replier, name: str, scope: Scope, world: StateWorld) -> Answer:
        def read(path: str) -> Answer:
            effort.step()
            return self.answer(Request("GET", path), world.state, Layer(world.layer))

        assert replier.page
        return self._pages.answer(replier, replier.page, scope, name, world.layer, read)

    # `guessing` replaces these four steps.

    def _prepare(self, operation: Operation, reply: Reply) -> Prepared:
        return Prepared(operation, reply, self.schema)

    def _worlds(self) -> Callable[[State, Layer, dict[str, Json]], StateWorld]:
        return partial(StateWorld, self.schema)

    def _instead_of_refusing(self, call: Call, headers: Pairs, layer: Layer) -> Answer | None:
        return self._recordings.answer(call, headers, layer)

    def _planner(self, operation: Operation, scope: Scope) -> Planner:
        return make_plan

    def _unrouted(self, call: Call) -> Refusal:
        nearest = self._nearest(f"{call.method} {call.path[:300]}")
        return Refusal(
            "no such route was recorded" + (f"; the nearest is {nearest[0]}" if nearest else ""), "this call"
        )

    @cached_property
    def _nearest(self) -> Callable[[str], Json]:
        """A page asks for its lists each time, also for one that has no route."""
        labels = [operation.label for operation in self.model.operations]
        return lru_cache(_MISSES_KEPT)(partial(process.extractOne, choices=labels, score_cutoff=75))


def _names(call: Call, path_values: dict[str, str]) -> dict[str, Json]:
    return {"path": path_values, "query": call.query, "body": call.body, "found": {}, "sent": call.sent}


def _name(operations: list[Operation]) -> str:
    return operations[0].name if operations else ""


def _is_ruled_out(operation: Operation, world: StateWorld) -> bool:
    """Whether the request alone shows that it asks for another of the route's behaviours."""
    return operation.when is not None and operation.when.evaluate(Scope(world, None, world.names)) is False


def _checked(prepared: Prepared, call: Call, scope: Scope) -> tuple[JsonObject, Reply | None]:
    """What the call sends, and the reply of a guard that holds. Raises `Refusal` for an input that is not known."""
    operation = prepared.operation
    if prepared.listing:
        sent = terms_of(call, [*prepared.inputs, *prepared.listing.parameters])
    else:
        sent = inputs.sent_inputs(call, prepared.inputs)
        if scope.this and len(sent) > 1:
            sent = inputs.without_repeated_keys(sent, operation, scope)
        if not prepared.lenient:
            updating = scope if operation.kind == "update" else None
            inputs.check_known(prepared.inputs, sent, call.encoding not in ("json", "xml"), updating)
    if prepared.guards:
        inputs.check_values(prepared.modes, sent)
        if refusal := _guarded(prepared, scope):
            return sent, refusal
    inputs.check_values(prepared.limited, sent)
    return sent, None


def _guarded(prepared: Prepared, scope: Scope) -> Reply | None:
    """The reply of the first guard that holds."""
    for holds, guard in prepared.guards:
        scope.names["value"] = verdict = holds(scope)
        if verdict is False or (verdict is UNKNOWN and guard.suspected):
            continue
        if _decided(verdict, f"whether the application refuses it ({guard.name})"):
            if guard.reply is None:
                raise Refusal(guard.withheld or guard.name, "this call")
            return guard.reply
    return None


def _require_variant(asked: Pairs, reply: Reply, headers: Pairs, scope: Scope) -> None:
    offered = compiled(reply.headers["content-type"])(scope) if "content-type" in reply.headers else ""
    if differing := unmet(asked, str(offered), headers):
        raise Refusal(f"the answer varies by {differing[0]}, and is not known for this value")


def _decided(verdict: Json, question: str) -> bool:
    if verdict is UNKNOWN:
        raise Refusal(f"{question} is not known", "this call, after a list of what it refers to")
    return bool(verdict)
