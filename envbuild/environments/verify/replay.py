"""Replay recorded calls in order through a fresh sandbox, and judge each answer. No I/O."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal
from urllib.parse import urlencode

from envbuild.capture.applications import is_asset
from envbuild.capture.transaction import Transaction
from envbuild.codecs.bodies import decode_body
from envbuild.codecs.xml.messages import refuses_credentials
from envbuild.environments.engine.access import presented
from envbuild.environments.engine.calls import Call, decode_call, with_xml_read
from envbuild.environments.engine.http.tags import CONDITIONS
from envbuild.environments.engine.memo import VersionedLayer
from envbuild.environments.engine.messages import Answer, Request
from envbuild.environments.engine.recordings import PASSING
from envbuild.environments.engine.replay.tapes import fingerprint
from envbuild.environments.engine.sandbox import Environment, Sandbox
from envbuild.environments.model import WRITES, Operation
from envbuild.environments.topics import CREATE_WORDS, DELETE_WORDS, READ_WORDS
from envbuild.environments.verify.agreement import Agreement, Place, answered_xml, leaves, pointer, xml_data
from envbuild.environments.verify.counterparts import Counterparts
from envbuild.environments.verify.divergence import Divergence
from envbuild.environments.verify.pages import is_page, linked_keys, page_differences, seen_in
from envbuild.jsontypes import Json, JsonObject
from envbuild.names import words
from envbuild.rules.values import ABSENT, kind_of
from envbuild.wire import first

Outcome = Literal["agree", "withheld", "wrong"]
_COUNT_HEADER = re.compile(
    r"(?!.*(rate|limit|quer|time))(.*[-_.])?(total\w*|(item|record|result|row|page)?count|pages)([-_].*)?"
)
_CHANGE_WORDS = (CREATE_WORDS - {"new"}) | DELETE_WORDS | {"update", "set", "save", "mutation"}
_DAY = 86400  # more than any zone puts between a time without one and the clock


@dataclass(frozen=True, slots=True)
class Difference:
    """`place` begins with `status`, `headers` or `body`. `what` says how the two differ and holds no recorded text."""

    place: Place
    what: str

    @property
    def pointer(self) -> str:
        return pointer(self.place)


@dataclass(frozen=True, slots=True)
class Verdict:
    """`differences` are the wrong places of a wrong call, and the unknown or unjudged ones of a withheld call."""

    transaction: Transaction
    operation: Operation | None  # None for a route that the environment does not have
    outcome: Outcome
    differences: tuple[Difference, ...] = ()
    reason: str = ""  # why it is withheld
    replayed: bool = False  # the environment was learned from this very call, and was started at its capture


def replay(environment: Environment, transactions: Iterable[Transaction], at: str | None = None) -> list[Verdict]:
    """A verdict for each of the redacted transactions, but for assets and answers from a cache.

    `at` is the environment's own capture that they are, to be replayed from where it began.
    """
    calls = [each for each in transactions if not (is_asset(each) or each.cached or each.status == 304)]
    session = Session(environment, min((each.started for each in calls if each.started), default=_DAY), at)
    return list(map(session.judge, calls))


def replay_own_in_place(environment: Environment, transactions: list[Transaction]) -> list[Verdict]:
    """As `replay`, but each capture that the environment was learned from starts where it began."""
    captures: dict[str, list[Transaction]] = defaultdict(list)
    for each in transactions:
        captures[each.capture].append(each)
    tapes = environment.tapes().tapes
    known = {(Path(file).name, tape.fingerprint): tape for tape in tapes for file in tape.files}
    known |= {(tape.name, tape.fingerprint): tape for tape in tapes}
    marks = {name: fingerprint(calls) for name, calls in captures.items()}
    found = {name: known.get((name, mark)) or known.get((name.partition("~")[0], mark)) for name, mark in marks.items()}
    if not all(found.values()):  # A new recording may go on from the state that the others leave.
        return replay(environment, transactions)
    replayed = (replay(environment, captures[name], tape.cited) for name, tape in found.items() if tape)
    return [replace(each, replayed=True) for verdicts in replayed for each in verdicts]


def routed(environment: Environment, real: Transaction) -> tuple[Call, list[Operation], dict[str, str]]:
    """The request as rules see it, its route's operations, and the values in its path."""
    call = decode_call(real.method, real.path, real.query, real.request_headers, real.request_body)
    call = with_xml_read(call, environment.model.xml_namespaces)
    call.method = "GET" if call.method == "HEAD" else call.method
    return call, *environment.engine.router.of(call, real.request_headers)


class Session:
    """One stand-in that follows the application call by call. `since` is when the application's calls began."""

    def __init__(
        self, environment: Environment, since: float, at: str | None = None, sandbox: Sandbox | None = None
    ) -> None:
        self._environment, self._is_own = environment, at is not None
        self._sandbox = sandbox or environment.sandbox(at=at)
        self._operations = {each.name: each for each in environment.model.operations}
        since -= _DAY
        self._agreement = Agreement(since, ours_since=environment.model.clock - _DAY if since else math.inf)
        self._counterparts = Counterparts(self._sandbox, self._agreement)
        self._agreement.may_be_key = self._counterparts.may_be_key
        self._divergence = Divergence(environment.model)

    def knows(self, unsent: Transaction) -> bool:
        """Whether the stand-in would answer the request in full. Its state stays as it is."""
        layer = self._sandbox.layer
        self._sandbox.layer = VersionedLayer(layer, object())
        try:
            answer = self._ask(unsent, *routed(self._environment, unsent))
        finally:
            self._sandbox.layer = layer
        return not (isinstance(answer, str) or answer.withheld)

    def judge(self, real: Transaction) -> Verdict:
        call, operations, path = routed(self._environment, real)
        cause = self._divergence.cause(operations, call.path, call.variant)
        answer = self._ask(real, call, operations, path)
        if isinstance(answer, str):
            verdict, in_step = Verdict(real, next(iter(operations), None), "withheld", (), answer), real.status >= 400
        else:
            operation = self._operations.get(answer.operation) or next(iter(operations), None)
            verdict = self._compare(real, answer, operation, path, cause)
            stored = self._is_own or (answer.source == "state" and operation is not None and operation.kind != "other")
            in_step = answer.status >= 400 if real.status >= 400 else stored and answer.status < 400
        if not in_step and _may_write(call, operations):
            self._divergence.lose(real.cite, operations, call.path, call.variant)
        return verdict

    def _ask(self, real: Transaction, call: Call, operations: list[Operation], path: dict[str, str]) -> Answer | str:
        """The stand-in's answer, or why there is none to judge."""
        origin = "" if real.origin in self._environment.model.origins else real.origin  # Its other hosts stay theirs.
        if self._is_own:
            target = f"{real.path}?{urlencode(real.query)}"
            typed = (*real.request_headers, ("content-type", real.request_body.media_type))
            answer = self._sandbox.handle(Request(real.method, target, typed, real.request_body.raw, origin))
            return str(answer.json()["reason"]) if answer.source == "withheld" else answer
        denied, signed_in = real.status in (401, 403), bool(presented(real.request_headers, call.query))
        signs_in = any(each.kind == "sign-in" for each in operations)
        if (
            (real.status == 401 and signed_in)
            or (signs_in and real.status >= 400)
            or refuses_credentials(real.response_body)
        ):
            return "the application refused its credentials, which a recording does not keep"
        if real.status in PASSING:
            return "the application was overloaded or out of reach"
        ours = self._counterparts.translate(call, operations, path)
        if ours is None:
            return "it names an id that the stand-in has given to another entity"
        text = self._counterparts.text
        query = urlencode([(name, text(value)) for name, value in real.query])
        sent = [
            (name, value and (self._counterparts.condition if name in CONDITIONS else text)(value))
            for name, value in real.request_headers
        ]
        headers = tuple((name, value) for name, value in sent if value is not None)
        if len(headers) < len(sent):
            return "it names a tag that the stand-in withheld"
        self._sandbox.auth = denied and not signed_in
        answer, _ = self._sandbox.respond(Request(call.method, f"{ours.path}?{query}", headers, b"", origin), ours)
        return str(answer.json()["reason"]) if answer.source == "withheld" else answer

    def _compare(
        self, real: Transaction, answer: Answer, operation: Operation | None, path: dict[str, str], cause: str | None
    ) -> Verdict:
        theirs, ours = _comparable(real, answer, operation)
        if is_page(self._environment.model, real):  # XHTML is XML too.
            theirs, ours = {"headers": theirs["headers"]}, {"headers": ours["headers"]}
        self._counterparts.notice(theirs, ours, path)
        self._counterparts.notice_tags(theirs, ours, first(real.response_headers, "etag"), answer.header("etag"))
        self._counterparts.notice_cookies(real.response_headers, answer.headers)
        if answer.status != real.status:
            found = [Difference(("status",), f"the application answered {real.status}, the stand-in {answer.status}")]
            wrong = [] if cause else found
        else:
            places = set(self._agreement.differences(theirs, ours))
            pairs = [pair for pair in leaves(theirs, ours) if pair[0] in places] if places else []
            unknown = {f"/body{each}".removesuffix("/*") for each in answer.withheld}
            found = [
                Difference(at, "withheld" if pointer(at) in unknown else _described(*values)) for at, *values in pairs
            ]
            judged = operation if answer.source == "state" and real.status < 400 else None
            wrong = [
                difference
                for difference, pair in zip(found, pairs, strict=True)
                if difference.pointer not in unknown
                and (not cause or (judged and self._divergence.holds_anyway(judged, *pair)))
            ]
            if is_page(self._environment.model, real):
                on_page = self._compare_pages(real, answer, path)
                found, wrong = found + on_page, wrong + ([] if cause or answer.withheld else on_page)
        if wrong:
            return Verdict(real, operation, "wrong", tuple(wrong))
        if cause and any(each.what != "withheld" for each in found):
            reason = f"it may follow from the write {cause}, which the stand-in did not make"
            return Verdict(real, operation, "withheld", tuple(found), reason)
        if found:
            return Verdict(real, operation, "withheld", tuple(found), "some fields are not known")
        return Verdict(real, operation, "agree")

    def _compare_pages(self, real: Transaction, answer: Answer, path: dict[str, str]) -> list[Difference]:
        pages = seen_in(real, answer)
        self._counterparts.notice(*linked_keys(*pages), path)
        return [Difference(*each) for each in page_differences(*pages, self._agreement)]


def _may_write(call: Call, operations: list[Operation]) -> bool:
    kinds = {each.kind for each in operations} - {"other"}
    if kinds:
        return bool(kinds & set(WRITES))
    named = set(words(call.variant or call.path.rstrip("/").rpartition("/")[2]))
    return bool(named & _CHANGE_WORDS) or (call.method not in ("GET", "OPTIONS") and not named & READ_WORDS)


def _comparable(real: Transaction, answer: Answer, operation: Operation | None) -> tuple[JsonObject, JsonObject]:
    """What is judged beside the status: `Location`, count headers and a body of JSON or XML."""
    headers = {
        name: value
        for name, value in real.response_headers
        if value and (name == "location" or _COUNT_HEADER.fullmatch(name))
    }
    theirs: JsonObject = {"headers": headers}
    ours: JsonObject = {"headers": {name: value for name in headers if (value := answer.header(name)) is not None}}
    if real.response_body.kind == "json" and real.method != "HEAD":
        body = decode_body(answer.body, "application/json")
        theirs["body"] = real.response_body.data
        if body.kind == "json":
            ours["body"] = body.data
    elif real.method != "HEAD" and "/*" not in answer.withheld:
        layout = operation.reply.xml if operation and operation.reply and real.status < 400 else None
        if (data := xml_data(real.response_body, layout)) is not ABSENT:
            theirs["body"], ours["body"] = data, answered_xml(answer, layout)
    return theirs, ours


def _described(theirs: Json, ours: Json) -> str:
    if ours is ABSENT or theirs is ABSENT:
        return "only the application has it" if ours is ABSENT else "only the stand-in has it"
    if kind_of(theirs) != kind_of(ours):
        return f"{kind_of(theirs)} in the application, {kind_of(ours)} in the stand-in"
    if type(theirs) is list:
        return f"{len(theirs)} items in the application, {len(ours)} in the stand-in"
    return "another value"
