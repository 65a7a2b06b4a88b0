"""How an environment answers the very calls that it was learned from."""

from dataclasses import dataclass, field, replace

from envbuild.capture.applications import Application, is_asset
from envbuild.capture.transaction import Transaction
from envbuild.codecs.bodies import decode_body
from envbuild.environments.engine.memo import VersionedLayer
from envbuild.environments.engine.messages import Answer, Request
from envbuild.environments.engine.replay.tapes import TapedCall
from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.engine.state import State
from envbuild.environments.engine.store import Layer
from envbuild.environments.verify.agreement import Agreement
from envbuild.environments.verify.pages import is_page, page_differences, seen_in
from envbuild.jsontypes import JsonObject

# A list may look at every entity, so the more there are, the fewer calls are tried.
_MOST_TRIED, _MOST_ENTITIES_TIMES_CALLS = 5000, 20_000_000
_DAY = 86400
_MISPLAYED = "a replay gives another answer; this is a fault in envbuild, please report it"
_NOT_KEPT = "the capture does not hold its answer's body"


@dataclass
class Reproduction:
    calls: int = 0
    by_rule: int = 0  # the rules alone give the recorded answer, but for the values that they make up
    by_recording: int = 0
    untried: int = 0  # of `by_recording`: the rules were not asked
    missed: list[JsonObject] = field(default_factory=list)  # each with `call`, `entry` and `reason`


def reproduction_of(environment: Environment, application: Application) -> Reproduction:
    taped, environment = environment.tapes().calls, _as_far_as_tried(environment)
    course = environment.front.player.course
    real, state = {each.cite: each for each in (*application.transactions, *application.unheeded)}, course.before(0)
    running, found = Layer(state.layer), Reproduction(len(taped))
    entities = {ref for held in state.layer.records.values() for ref in held}.union(
        *(each.facts.records for each in taped)
    )
    tried = min(_MOST_TRIED, _MOST_ENTITIES_TIMES_CALLS // (len(entities) + 1))
    misplayed = _misplayed(environment, real, tried)
    for moment, call in enumerate(taped):
        recorded = real[call.answer.evidence]
        if reason := _NOT_KEPT if not call.is_kept else _MISPLAYED if moment in misplayed else "":
            found.missed.append(
                {"call": f"{recorded.method} {recorded.path}", "entry": recorded.cite, "reason": reason}
            )
        elif moment >= tried or is_asset(recorded):
            found.by_recording += 1
            found.untried += not is_asset(recorded)
        elif _agrees(environment, call, recorded, _by_rule(environment, _request(call, recorded), state, running)):
            found.by_rule += 1
        else:
            found.by_recording += 1
        if moment < tried:
            course.apply(running, moment, moment + 1)
    found.missed.sort(key=lambda each: is_asset(real[each["entry"]]))
    return found


def _as_far_as_tried(environment: Environment) -> Environment:
    """A player indexes the whole of a tape, though no call that is tried gets past the next write."""
    tapes = environment.tapes()
    end = next((at for at, call in enumerate(tapes.calls) if at >= _MOST_TRIED and call.writes), None)
    if end is None:
        return environment
    shorter = replace(tapes, calls=tapes.calls[: end + 1])
    return Environment(environment.model, environment.start, environment.recordings, tapes=lambda: shorter)


def _misplayed(environment: Environment, real: dict[str, Transaction], until: int) -> set[int]:
    """Send the captures again, as a user would, and find the calls before that moment that get another answer."""
    tapes, found = environment.tapes(), set()
    for tape in tapes.tapes:
        if moments := [each for each in tapes.moments.get(tape.name, ()) if each < until]:
            sandbox = environment.sandbox(at=tape.cited)
            for moment in moments:
                call = tapes.calls[moment]
                answer = sandbox.handle(_request(call, real[call.answer.evidence]))
                if (answer.status, answer.body) != (call.answer.status, call.answer.body()):
                    found.add(moment)
    return found


def _by_rule(environment: Environment, request: Request, state: State, running: Layer) -> Answer:
    """Through a sandbox, which turns a fault of envbuild's into a withheld call."""
    sandbox = environment.sandbox()
    sandbox.base, sandbox.layer = state, VersionedLayer(running, object())
    answer = sandbox.handle(request)
    if environment.model.templates:  # A write leaves its message for the next page.
        running.notes |= sandbox.layer.notes
    return answer


def _request(call: TapedCall, real: Transaction) -> Request:
    typed = (pair for pair in call.headers if pair[0] == "content-type")
    headers = (*(pair for pair in real.request_headers if pair[1]), *typed)
    return Request(call.method, call.target, headers, call.request.body)


def _agrees(environment: Environment, call: TapedCall, real: Transaction, answer: Answer) -> bool:
    if answer.source != "state" or answer.withheld or answer.status != real.status:
        return False
    theirs, agreement = real.response_body, Agreement(real.started - _DAY if real.started else 0)
    if is_page(environment.model, real):
        return not page_differences(*seen_in(real, answer), agreement)
    if theirs.kind != "json":
        return answer.body == theirs.raw or 300 <= real.status < 400
    ours = decode_body(answer.body, answer.header("content-type") or "")
    return not agreement.differences(theirs.data, ours.data, creating=call.writes)
