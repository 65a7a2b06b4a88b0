"""Run recorded calls through the engine that will serve them, each on the state at its moment.

A miss goes back to the rule at fault, which takes its next candidate. What is still contradicted is withheld.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from urllib.parse import urlencode

from envbuild.environments.engine.answering import Engine
from envbuild.environments.engine.messages import Answer
from envbuild.environments.engine.state import State
from envbuild.environments.engine.store import Layer
from envbuild.environments.model import WRITES, Effect, Model, Operation, Rule
from envbuild.environments.verify.agreement import Agreement, Place, answered_xml, pointer
from envbuild.learn.behaviours import Behaviour
from envbuild.learn.exchanges import Exchange, source_of, spread
from envbuild.learn.fields.evidence import MOST_CITED
from envbuild.learn.priors.names import is_plain_id
from envbuild.learn.snapshots import Snapshots
from envbuild.learn.structure.history import History
from envbuild.learn.synthesis.inputs import sent_paths
from envbuild.learn.synthesis.values import makes_up
from envbuild.rules.expressions import (
    NOT_KNOWN,
    Array,
    Call,
    Choice,
    Const,
    Expr,
    Logic,
    Object,
    Path,
    agreed,
    any_of,
    call,
)
from envbuild.rules.functions.entities import GATHERING
from envbuild.rules.syntax import parse, to_text
from envbuild.rules.values import UNKNOWN

_CALLS_CHECKED = 200
_LISTED_IN_ALL = 3000
# A side effect on more entities than this is carried out only on those that the answer reads: it shows no others.
_SWEPT_IN_FULL = 200
_CONTRADICTED = "a recorded answer contradicts the best rule found"


Fault = tuple[str, str] | None  # a type and its field, where a miss can be laid to one
Misses = dict[Fault, list[Exchange]]


def check_model(history: History, snapshots: Snapshots, model: Model, behaviours: dict[str, Behaviour]) -> None:
    replay = _Replay(history, snapshots, model)
    for operation in model.operations:
        behaviour = behaviours.get(operation.name)
        if behaviour is None or operation.withheld or operation.reply is None:
            continue
        listed = max(3, min(12, _LISTED_IN_ALL // max(len(behaviour.type.entities), 1)))
        most = listed if operation.listing else _CALLS_CHECKED if operation.kind in WRITES else 20
        checked = [each for each in spread(behaviour.exchanges, most) if each not in behaviour.against]
        misses = replay.misses(operation, checked)
        for fault, rule in _rules_shown(history, model, operation, misses):
            if fault in misses:  # mending an earlier rule may have mended this one
                misses = _mend(replay, operation, checked, fault, rule, misses[fault])
        if operation.kind == "create":  # The next round tries as stored what a new entity's own answer refutes.
            history.choices.stored |= {each for each in misses if each and _copies_a_default(model, operation, each)}
        failing = sorted(set(misses.get(None, ())), key=lambda each: each.t)
        operation.against = list(dict.fromkeys([*operation.against, *(each.cite for each in failing)]))[:MOST_CITED]
        if len(failing) > len(checked) / 3:
            operation.withheld = "the rules found answer some of its recorded calls wrongly"


class _Replay:
    def __init__(self, history: History, snapshots: Snapshots, model: Model) -> None:
        self.history, self.snapshots, self.model = history, snapshots, model
        self.unswept = {each.name: plain for each in model.operations if (plain := _without_sweeps(history, each))}
        self.restart()

    def restart(self) -> None:
        """An engine takes in the computed rules when it is made."""
        operations = [self.unswept.get(each.name, each) for each in self.model.operations]
        self.engine, self.rehearsal = (
            Engine(self.model),
            Engine(self.model.model_copy(update={"operations": operations})),
        )

    def misses(self, operation: Operation, exchanges: list[Exchange]) -> Misses:
        assert operation.reply
        misses: Misses = defaultdict(list)
        for exchange in exchanges:
            if operation.name in self.unswept:
                state = self.snapshots.as_far_as_read(exchange.t, partial(answer_to, self.rehearsal, exchange))
            else:
                state = self.snapshots.before(exchange.t)
            answer = answer_to(self.engine, exchange, state)
            places = differences(self.history, exchange, answer) if answer.operation == operation.name else []
            body = operation.reply.body
            for fault in {
                place[0] == "body" and _culprit(self.model, body, operation.type, place[1:])
                for place in _without_other_rows(places)
            }:
                misses[fault or None].append(exchange)
        return misses


def _without_other_rows(places: list[Place]) -> list[Place]:
    """A row with another id is another entity: its list is at fault, and none of its fields."""
    rows = {place[:-1] for place in places if len(place) > 2 and type(place[-2]) is int and is_plain_id(str(place[-1]))}
    return [next((row for row in rows if place[: len(row)] == row), place) for place in places]


def _rules_shown(history: History, model: Model, operation: Operation, misses: Misses) -> list[tuple[Fault, Rule]]:
    """The rules behind the missed fields, in the order in which they are worked out."""
    rules: list[tuple[Fault, Rule]] = []
    for effect in operation.effects[:1]:
        rules += [
            ((effect.type, name), rule) for name, rule in effect.set.items() if not _rests_on_chance(effect, name)
        ]
    for type_name, name in sorted(filter(None, misses)) if not (operation.listing or operation.effects) else ():
        # A count may take in entities of which the replay cannot know whether they were there yet.
        computed = field.computed if (field := model.types[type_name].fields.get(name)) else None
        if computed and not computed.rule.calls(*GATHERING):
            at_fault = any(_were_read(history, (type_name, name), computed, each) for each in misses[type_name, name])
            rules += [((type_name, name), computed)] if at_fault else []
    return rules


def _copies_a_default(model: Model, create: Operation, fault: tuple[str, str]) -> bool:
    """Whether a computed field repeats one that starts as a constant, so that no made-up value explains its miss."""
    (type_name, name), effect = fault, create.effects[0]
    fields, passed = model.types[type_name].fields, set()
    while name in fields and name not in passed and (rule := fields[name].computed) and isinstance(rule.rule, Path):
        passed.add(name)
        name = rule.rule.name
    given = effect.set.get(name) if passed and effect.type == type_name else None
    return given is not None and isinstance(given.rule, Const)


def _were_read(history: History, fault: tuple[str, str], rule: Rule, exchange: Exchange) -> bool:
    """Whether the field and its inputs were seen at the time. If not, an inferred input or the view may be at fault."""
    entity = exchange.subject
    inputs = [path.name for path in rule.rule.paths() if entity and path.name in entity.type.fields]
    inputs += [fault[1]] if entity and entity.type.name == fault[0] else []
    return all(history.reading(entity, name, exchange.t) is not UNKNOWN for name in inputs if entity)


def _mend(
    replay: _Replay, operation: Operation, checked: list[Exchange], fault: Fault, rule: Rule, missed: list[Exchange]
) -> Misses:
    """Give the rule the first of its candidates that no checked call contradicts. The last one answers nothing."""
    refuted = rule.rule
    # A computed field keeps its inputs, so that its recorded value is served for as long as they stay as they are.
    candidates = (
        [*_candidates(rule, checked, missed), NOT_KNOWN] if operation.effects else [agreed([refuted, NOT_KNOWN])]
    )
    for rule.rule in candidates:
        if not operation.effects:
            replay.restart()
        if fault not in replay.misses(operation, missed) and fault not in replay.misses(operation, checked):
            break
    if fault and not operation.effects:
        replay.history.choices.stored.add(fault)
    rule.against, rule.example = [each.cite for each in missed][:MOST_CITED], None
    rule.withheld = _CONTRADICTED if NOT_KNOWN in rule.rule.walk() else None
    rule.rivals = [to_text(refuted), *(each for each in rule.rivals if each != to_text(rule.rule))]
    return replay.misses(operation, checked)


def _candidates(rule: Rule, checked: list[Exchange], missed: list[Exchange]) -> Iterator[Expr]:
    """The rivals that answer the same inputs; then the rule itself, but for calls that are odd as the missed were."""
    yield from (each for each in map(parse, rule.rivals) if {*sent_paths(each)} >= {*sent_paths(rule.rule)})
    usual = {name for each in checked if each not in missed for name in each.sent}
    odd = dict.fromkeys(name for each in missed for name in each.sent if name not in usual)
    if odd and len(missed) < len(checked):
        yield Choice(any_of([call("has", source_of(name)) for name in odd]), NOT_KNOWN, rule.rule)


def _without_sweeps(history: History, operation: Operation) -> Operation | None:
    """The operation without its side effects on all of a large type, or on all siblings; None if it has none."""
    kept = operation.effects[:1] + [
        each
        for each in operation.effects[1:]
        if not (each.target and each.target.calls("every", "related"))
        or len(history.types[each.type].entities) <= _SWEPT_IN_FULL
    ]
    return operation.model_copy(update={"effects": kept}) if len(kept) < len(operation.effects) else None


def answer_to(engine: Engine, exchange: Exchange, state: State) -> Answer:
    transaction = exchange.transaction
    return engine.answer_call(
        exchange.call, transaction.request_headers, urlencode(transaction.query), state, Layer(state.layer)
    )


def differences(history: History, exchange: Exchange, answer: Answer) -> list[Place]:
    """The places where the answer is wrong, as opposed to withheld. `status` and `location` stand for themselves."""
    transaction = exchange.transaction
    if answer.source == "withheld":
        return []
    if answer.status != transaction.status:
        return [("status",)]
    agreement = Agreement((history.exchanges[0].instant or 0) - 86400 if history.trusts_clock else 0)
    places: list[Place] = []
    if (body := transaction.response_body).kind == "json" and answer.body:
        if body.xml or answer.body.startswith(b"<"):
            got = answered_xml(answer, body.xml)
        else:
            got = Answer(0, (), answer.body.removeprefix(body.prefix.encode()), "state").json()
        found = agreement.differences(exchange.data, got, creating=exchange.action == "create")
        places = [("body", *place) for place in found if pointer(place) not in answer.withheld]
    return places


def _rests_on_chance(effect: Effect, name: str) -> bool:
    """Whether the field is made up, or is built on a random value, so that a replay need not give the same."""
    rule = effect.set[name].rule
    parts = (effect.set[path.name].rule for path in rule.paths() if path.root == "this" and path.name in effect.set)
    return makes_up(rule) or any(part.calls("token") for part in parts)


def _culprit(model: Model, template: Expr, type_name: str | None, place: Place) -> tuple[str, str] | None:
    """The field that a place in an answer shows."""
    while True:
        if isinstance(template, Logic) or (isinstance(template, Call) and template.name == "pick"):
            template = template.children()[0]
        elif isinstance(template, Call) and template.name == "view" and type_name:
            source, name = template.arguments
            if isinstance(source, Path) and source.root == "this" and source.parts:
                if not place or (type(place[0]) is int and len(place) == 1):
                    return type_name, source.name
                type_name = model.types[type_name].fields[source.name].link
            place = place[1:] if place and type(place[0]) is int else place
            if not place or not type_name or not isinstance(name, Const):
                return None
            template = model.types[type_name].views[name.value]
        elif isinstance(template, Object) and place and place[0] in dict(template.members):
            template, place = dict(template.members)[str(place[0])], place[1:]
        elif isinstance(template, Array) and place and type(place[0]) is int and place[0] < len(template.items):
            template, place = template.items[place[0]], place[1:]
        else:
            path = next((each for each in template.paths() if each.root == "this" and each.parts), None)
            fields = model.types[type_name].fields if type_name else {}
            return (type_name, path.name if path.name in fields else path.parts[0]) if path and type_name else None
