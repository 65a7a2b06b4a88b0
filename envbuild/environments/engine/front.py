"""All that stands before the rules: a tape that is being followed, and HTTP's own behaviour."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from urllib.parse import urlsplit

from envbuild import effort
from envbuild.environments.engine import access, replies
from envbuild.environments.engine.addresses import Address
from envbuild.environments.engine.answering import Engine
from envbuild.environments.engine.calls import OVERRIDES, Call
from envbuild.environments.engine.http import batches, oauth, rpc, tags
from envbuild.environments.engine.http.charsets import with_true_charset
from envbuild.environments.engine.http.headers import UsualHeaders
from envbuild.environments.engine.http.integrity import Pins
from envbuild.environments.engine.http.navigation import Shells, is_navigation
from envbuild.environments.engine.http.ranges import with_range
from envbuild.environments.engine.http.retries import Retries
from envbuild.environments.engine.messages import Answer, Refusal, Request
from envbuild.environments.engine.recordings import Recording, call_key
from envbuild.environments.engine.replay.player import TAPE, Player
from envbuild.environments.engine.replay.tapes import Tapes
from envbuild.environments.engine.settling import Settler
from envbuild.environments.engine.state import State
from envbuild.environments.engine.store import Layer
from envbuild.environments.engine.world import WRITES_MADE, StateWorld
from envbuild.environments.engine.written_guards import WrittenGuards
from envbuild.environments.model import Headers, Operation, Reply
from envbuild.rules.scope import Scope

_OF_THE_REQUEST_ITSELF = ("if-", "content-", "range", "x-http-method", "x-method")
_ADDRESSES_KEPT, _LONGEST_KEPT = 4096, 500
_ASKS_FOR_MORE = (*tags.CONDITIONS, *OVERRIDES, "if-modified-since", "range")


class Front:
    """One for an environment. Like the engine, it holds nothing of any sandbox."""

    def __init__(
        self, engine: Engine, start: State, tapes: Callable[[], Tapes], recordings: Sequence[Recording] = ()
    ) -> None:
        self.engine, self.http = engine, engine.model.http
        self.retries = Retries(self.http.retry_keys)
        self.operations = {each.name: each for each in engine.model.operations}
        self.common = UsualHeaders(self.http.headers)
        self.usual = {name: UsualHeaders(self.http.headers, each.headers) for name, each in self.operations.items()}
        # Nothing shows that an operation's refusals have the headers of its successes.
        self.refusing = {
            name: UsualHeaders(
                self.http.headers, Headers(mirrored=own.mirrored, withheld=[*own.fixed, *own.generated, *own.withheld])
            )
            for name, own in ((name, each.headers) for name, each in self.operations.items())
        }
        self.elsewhere = {urlsplit(origin).netloc: origin for origin in self.http.elsewhere}
        self.shells, self._pins = Shells(self.http.shells, recordings), Pins(recordings, engine.origins)
        self.written, self.settler = WrittenGuards(engine), Settler(engine.model)
        self._heeded = self.retries.headers.union(_ASKS_FOR_MORE)
        self._fixed = {  # the headers that an operation's successes get, where those are always the same
            name: usual.plain
            for name, usual in self.usual.items()
            if not (usual.vary or self.operations[name].headers.etag)
        }
        self._ordinary = lru_cache(_ADDRESSES_KEPT)(self._if_ordinary)
        self._start, self._tapes = start, tapes
        self._player: Player | None = None
        self._lock = threading.Lock()

    @property
    def player(self) -> Player:
        """Tapes are read when a sandbox first starts at one."""
        with self._lock:
            self._player = self._player or Player(self.engine, self._start, self._tapes())
        return self._player

    def answer(
        self, request: Request, call: Call | None, state: State, layer: Layer, strict: bool, auth: bool
    ) -> Answer:
        """`call` is the request already decoded. `layer` lies over `state`, and is changed wholly or not at all."""
        target, outer = request.target, effort.begin()
        try:
            address = not call and len(target) < _LONGEST_KEPT and self._ordinary(request.method, target)
            if address and layer.note(TAPE) is None and (call := address.call(request)):
                answer = self.engine.answer_call(
                    call, request.headers, address.query, state, layer, strict, auth, address.route
                )
                if (
                    answer.source != "state"
                    or answer.status >= 400
                    or (fixed := self._fixed.get(answer.operation)) is None
                ):
                    answer = _Turn(self, request, call, state, layer, strict, auth).completed(answer)
                elif fixed:
                    answer.headers += fixed
            else:
                call = call or self.engine.decode(request)
                answer = _Turn(self, request, call, state, layer, strict, auth).answer()
        except (Refusal, effort.TooCostlyError) as error:
            call = call or self.engine.decode(request)
            refusal = error if isinstance(error, Refusal) else Refusal(error.message)
            return replies.refused(refusal, call.method, call.path)
        finally:
            effort.end(outer)
        if request.origin and self.engine.origins and answer.source != "withheld":
            return with_true_charset(self._pins.relocate(answer, request.origin))
        return answer

    def _if_ordinary(self, method: str, target: str) -> Address | None:
        """The address, if no step of `_Turn.answer` but the engine's concerns its calls unless a header asks for it."""
        http = self.http
        if self.elsewhere or self.written.exist or http.oauth_states or http.batched_only:
            return None
        if method == "HEAD" or (method != "GET" and http.unconditional):
            return None
        address = Address(self.engine, method, target, self._heeded)
        return address if address.route and address.path not in http.batches else None


class _Turn:
    """One request on its way to an answer."""

    __slots__ = ("auth", "call", "engine", "front", "layer", "request", "sent", "state", "strict")

    def __init__(
        self, front: Front, request: Request, call: Call, state: State, layer: Layer, strict: bool, auth: bool
    ) -> None:
        self.front, self.engine, self.request, self.call = front, front.engine, request, call
        self.state, self.layer, self.strict, self.auth = state, layer, strict, auth
        self.sent = dict(request.headers)

    def answer(self) -> Answer:
        front, sent, reads = self.front, self.sent, self.call.method in ("GET", "HEAD")
        if front.elsewhere and (host := front.elsewhere.get(sent.get("host") or urlsplit(self.request.origin).netloc)):
            raise Refusal(f"{host} has an environment of its own, beside this one", "nothing, but call that one")
        taped = self.layer.note(TAPE) is not None and self._is_admitted()
        keyed = not reads and not front.retries.headers.isdisjoint(sent)
        key = call_key(self.call, self.call.segments) if keyed else ""
        if keyed and front.retries.is_retry(sent, self.layer) and self._is_admitted():
            return (self._played(retry=True) if taped else None) or front.retries.earlier(sent, key, self.layer)
        answer = self._refused_as_written() if front.written.exist and self._is_admitted() else None
        answer = answer or (self._played() if taped else None)
        answer = answer or (None if reads else self._unmet_precondition()) or self._by_rules(taped)
        if keyed:
            front.retries.keep(sent, key, answer, self.layer)
        if front.http.oauth_states:
            oauth.follow(self.call, self.request.target.partition("?")[2], answer, front.http.oauth_states, self.layer)
        return self._as_far_as_asked(answer) if reads and answer.status == 200 else answer

    def _is_admitted(self) -> bool:
        if not self.auth:
            return True
        credentials = access.presented(self.request.headers, self.call.query)
        return all(each.open for each in self._operations()[:1]) or access.is_admitted(
            self.engine.model.access, credentials
        )

    def _operations(self) -> list[Operation]:
        return self.engine.router.of(self._as_get(), self.request.headers)[0]

    def _as_get(self) -> Call:
        """A copy, since routing moves the inputs that name an operation."""
        return replace(self.call, method="GET" if self.call.method == "HEAD" else self.call.method)

    def _refused_as_written(self) -> Answer | None:
        answer = self.front.written.refusal(self._as_get(), self.request.headers, self.state, self.layer)
        return answer and self._with_headers(answer)

    def _played(self, retry: bool = False) -> Answer | None:
        answer = self.front.player.in_step(self.call, self.request.headers, self.layer, retry)
        if answer is None or answer.source == "state":
            return answer and self._with_headers(answer)
        answer.operation = next((each.name for each in self._operations()), "")
        # A client may come back with this tag after it has left the tape.
        if (recorded := answer.header("etag")) and (own := self._current_tag(answer)) and own != recorded:
            tags.note_alias(recorded, own, self.layer)
        return answer

    def _by_rules(self, taped: bool) -> Answer:
        call, layer = self.call, self.layer
        writes = layer.counter(WRITES_MADE) if taped else 0
        if self.front.http.batches and (batched := self._batched()):
            return batched
        answer = self._from_engine(self._as_get() if taped or call.method == "HEAD" else call)
        return self.completed(answer, writes if taped else None)

    def completed(self, answer: Answer, writes: int | None = None) -> Answer:
        """The engine's answer with its headers, or what stands in for it. On a tape, `writes` were made before it."""
        call, layer = self.call, self.layer
        if answer.source == "withheld" and call.method == "HEAD":
            recorded = self._from_engine(replace(call))
            answer = answer if recorded.source == "withheld" else recorded
        elif answer.source == "withheld" and rpc.is_batch(call.body):
            answer = self._all_or_none(partial(rpc.answer_by_parts, self.request, call.body))
        if (answer.source == "withheld" or answer.withheld) and layer.counter(WRITES_MADE) == writes:
            for each in (call, self._as_get()) if call.method == "HEAD" else (call,):
                if still_true := self.front.player.still_true(each, self.request.headers, layer):
                    return still_true
        if answer.source == "withheld":
            return self._shell() or self.front.settler.with_override(answer, call)
        return self._with_headers(answer) if answer.source == "state" else answer

    def _shell(self) -> Answer | None:
        navigates = self.call.method in ("GET", "HEAD") and is_navigation(self.sent)
        shell = self.front.shells.at(self.call.path) if navigates else None
        if shell is None or not shell.suits(self.request.headers):
            return None
        if self.auth:  # It is as open here as where it was recorded.
            there = replace(self.request, target=shell.call.partition(" ")[2])
            turn = _Turn(self.front, there, self.engine.decode(there), self.state, self.layer, self.strict, self.auth)
            if not turn._is_admitted():
                return None
        return shell.answer(self.call)

    def _batched(self) -> Answer | None:
        http = self.front.http
        if self.call.method != "POST" or self.call.path not in http.batches:
            if http.batched_only and any(each.route in http.batched_only for each in self._operations()):
                raise Refusal("it was only recorded inside a batch", "this call by itself")
            return None
        if not self._is_admitted():
            return None
        batch = http.batches[self.call.path]
        answer = self._all_or_none(partial(batches.answer_batch, batch, self.request, self.call.body))
        if answer.source == "withheld":
            return answer
        answer.operation = next((each.name for each in self._operations()), "")
        return self._with_headers(answer)

    def _all_or_none(self, answer_batch: Callable[[Callable[[Request], Answer]], Answer]) -> Answer:
        """The answer to a batch of either kind, which changes the state wholly or not at all."""
        draft = Layer(self.layer)
        answer = answer_batch(lambda each: self.engine.answer(each, self.state, draft, self.strict, self.auth))
        if self.strict and answer.withheld:
            raise Refusal("some members of the answers in a batch are not known")
        if answer.source != "withheld":
            draft.commit()
        return answer

    def _from_engine(self, call: Call) -> Answer:
        headers, query = self.request.headers, self.request.target.partition("?")[2]
        return self.engine.answer_call(call, headers, query, self.state, self.layer, self.strict, self.auth)

    def _with_headers(self, answer: Answer) -> Answer:
        operation = self.front.operations.get(answer.operation) if answer.status < 400 else None
        usual = (self.front.usual if operation else self.front.refusing).get(answer.operation, self.front.common)
        answer.headers += usual.of(
            self.sent, self.request.target, self.layer.counter(WRITES_MADE), self.engine.model.clock
        )
        if operation and operation.headers.etag:
            current = self._current_tag(answer) if operation.kind in ("create", "update") else None
            answer.headers += (("etag", current or tags.tag_of(answer.body, operation.headers.etag)),)
        return answer

    def _as_far_as_asked(self, answer: Answer) -> Answer:
        sent = self.sent
        tag = answer.header("etag") if "if-match" in sent and answer.source == "state" else None
        if tag and not tags.names(sent["if-match"], tag, self.layer):
            raise Refusal("the answer to a read whose if-match fails is not known")
        conditional = "if-none-match" in sent or "if-modified-since" in sent
        if conditional and self.front.http.revalidates and tags.is_held(answer, sent, self.layer):
            return tags.not_modified(answer)
        if "range" in sent and self.request.method == "GET":
            return with_range(answer, sent["range"], sent.get("if-range"))
        return answer

    def _unmet_precondition(self) -> Answer | None:
        http, asked = self.front.http, [name for name in tags.CONDITIONS if name in self.sent]
        if not (asked or http.unconditional) or not (operations := self._operations()) or not self._is_admitted():
            return None
        if not asked:
            required = http.unconditional.get(operations[0].label)
            return self._failed(required, operations[0]) if required and self._read().status == 200 else None
        if any(_guards_a_header(each, asked[0]) for each in operations):
            return None
        current, name = self._read(), asked[0]
        tag = current.header("etag")
        if current.status == 200 and (tag or self.sent[name].strip() == "*"):
            holds = tags.names(self.sent[name], tag, self.layer) == (name == "if-match")
        elif current.status in (404, 410) or name not in http.preconditions:
            holds = True
        else:
            raise Refusal(f"the tag that {name} is checked against is not known", "a read of this address")
        if not holds and (name not in http.preconditions or operations[0].type not in http.conditional_types):
            raise Refusal(f"the answer to a failed {name} is not known", f"this call with an {name} that fails")
        return None if holds else self._failed(http.preconditions[name], operations[0])

    def _failed(self, reply: Reply, operation: Operation) -> Answer:
        scope = Scope(StateWorld(self.engine.schema, self.state, self.layer, {}), None, {})
        return self._with_headers(replies.render(reply, scope, operation.name))

    def _current_tag(self, answer: Answer) -> str | None:
        """The tag that a read would now give to what the answer shows."""
        if answer.status == 201 and self.call.method == "POST":
            made = urlsplit(answer.header("location") or "").path
            return self._read(made).header("etag") if made else None
        return self._read(self.request.target if self.call.method == "GET" else "").header("etag")

    def _read(self, target: str = "") -> Answer:
        """What a GET of the target, or of the request's path, is answered now. It changes nothing."""
        headers = tuple(pair for pair in self.request.headers if not pair[0].startswith(_OF_THE_REQUEST_ITSELF))
        answer = self.engine.answer(Request("GET", target or self.call.path, headers), self.state, Layer(self.layer))
        operation = self.front.operations.get(answer.operation)
        if answer.source == "state" and answer.status == 200 and operation and operation.headers.etag:
            answer.headers += (("etag", tags.tag_of(answer.body, operation.headers.etag)),)
        return answer


def _guards_a_header(operation: Operation, name: str) -> bool:
    """Whether the operation has a rule of its own for the header, such as one that compares it with a revision."""
    paths = (path for guard in operation.guards if not guard.suspected for path in guard.when.paths())
    return any(path.root == "header" and path.name == name for path in paths)
