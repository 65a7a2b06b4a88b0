"""Explain each refused call: answer as the application did where the close conditions agree, else withhold."""

import re
from collections import defaultdict
from dataclasses import replace

from envbuild.environments.engine.locating import located, one_key, remember
from envbuild.environments.engine.messages import Refusal
from envbuild.environments.model import Guard, Locator, Operation, Reply
from envbuild.jsontypes import Json
from envbuild.learn.behaviours import Behaviour
from envbuild.learn.exchanges import Exchange, spread
from envbuild.learn.operations.accepted import only_echoed
from envbuild.learn.operations.conditions import Condition, Proposer
from envbuild.learn.operations.replies import ReplyFitter
from envbuild.learn.priors.names import is_name_like, stem
from envbuild.learn.priors.operations import CONDITIONS, CUED, MARGIN, MENTIONED, NOT_FOUND, SUSPECTED
from envbuild.learn.structure.flatten import Place
from envbuild.learn.structure.history import Entity, History
from envbuild.learn.synthesis.atoms import entity_atoms, request_atoms
from envbuild.learn.synthesis.solve import Candidate, close, solve
from envbuild.learn.synthesis.spellings import Spellings
from envbuild.learn.synthesis.task import Proposal, Task
from envbuild.learn.synthesis.values import Atom, Row, ValueTask
from envbuild.names import words
from envbuild.rules.expressions import NOT_KNOWN, THIS, Call, Const, Expr, Path, all_of, any_of, call, own
from envbuild.rules.scope import Scope
from envbuild.rules.values import ABSENT, UNKNOWN, Ref, as_text


def before(history: History, exchange: Exchange, operation: Operation) -> tuple[Scope, Locator | None]:
    """The scope in which guards judge the call, and the locator that finds nothing, if one does."""
    scope = history.scope(exchange)
    scope.world, scope.names["found"] = history.at(exchange.t - 0.5), {}
    for locator in operation.find:
        try:
            ref = located(locator, scope)
        except Refusal:
            ref = None
        if ref is None:
            return scope, locator
        remember(locator, ref, scope)
    return scope, None


def _has_its_form(locator: Locator, scope: Scope) -> bool:
    """A key of another form is refused in another way, often before any route is chosen."""
    keys = (one_key(next(iter(each.values())).evaluate(scope)) for each in locator.by)
    return not locator.form or any(re.fullmatch(locator.form, as_text(key)) for key in keys)


def _may_be_later(entity: Entity, exchange: Exchange) -> bool:
    """Whether only an estimate, as from a coarse clock, says that the entity was there before the call."""
    return entity.born is not None and not entity.birth and entity.first_seen > exchange.t


class _Explanation:
    """The conditions that explain some refused calls about equally well, the cheapest first."""

    def __init__(self, rivals: tuple[Condition, ...], is_borne_out: bool) -> None:
        self.is_borne_out = is_borne_out  # by the error's words, or by all the refusals that are worded alike
        self.rivals, self.name, self.calls = rivals, rivals[0].name, list[Exchange]()
        self.when = all_of([each.when for each in reversed(rivals)])  # The last one gives the reply its `value`.

    def is_sure(self) -> bool:
        is_general = all(each.kind != "was refused once" for each in self.rivals)
        return is_general and self.is_borne_out and not any(each.ok for each in self.calls)


class Guards:
    def __init__(self, history: History, spellings: Spellings, behaviour: Behaviour, operation: Operation) -> None:
        self.history, self.spellings, self.behaviour, self.operation = history, spellings, behaviour, operation
        self.scopes: dict[Exchange, Scope] = {}
        self.passed: list[Exchange] = []

    def learn(self, failures: list[Exchange]) -> None:
        """A success with another status than the usual one is explained like a failure, and then withheld."""
        missing: dict[str, list[Exchange]] = defaultdict(list)
        refused, reply = [], self.operation.reply
        for exchange in [*self.behaviour.examples, *failures]:
            self.scopes[exchange], lost = before(self.history, exchange, self.operation)
            if lost:
                missing[lost.name] += (
                    [exchange] if not exchange.ok and _has_its_form(lost, self.scopes[exchange]) else []
                )
            elif exchange.ok and (not reply or reply.status_by or exchange.transaction.status in (reply.status, 304)):
                self.passed.append(exchange)
            elif not self._is_past_the_end(exchange):
                refused.append(exchange)
        for locator in self.operation.find:
            # A call about something that is not there may have been refused for another reason first.
            calls = [each for each in missing[locator.name] if re.search(NOT_FOUND, _message(each))]
            if not calls and len(missing[locator.name]) > 1 == len(set(map(_wording, missing[locator.name]))):
                calls = missing[locator.name]
            locator.missing = self._reply(calls) if calls else None
        passed = [self.scopes[each] for each in self.passed]
        proposer = Proposer(self.history, self.behaviour, passed, only_echoed(self.operation))
        explanations = self._explain(refused, proposer)
        answered = [each for each in explanations if each.is_sure()]
        guards = [Guard(name=each.name, when=each.when, reply=self._reply(each.calls, each.when)) for each in answered]
        for each in (each for each in explanations if len(each.rivals) > 1 or each not in answered):
            reason = f"the application answered such a call otherwise ({each.calls[0].cite}); just why is not known"
            guards.append(Guard(name=each.name, when=any_of([rival.when for rival in each.rivals]), withheld=reason))
            self.behaviour.against += each.calls if each not in answered else []
        self.operation.guards = guards + self._suspicions(proposer, {each.name for each in guards})

    def _explain(self, refused: list[Exchange], proposer: Proposer) -> list[_Explanation]:
        """In the order in which they must be tried: one that would catch the calls of another comes after it."""
        found: dict[tuple[Condition, ...], _Explanation] = {}
        wordings = {each: _wording(each) for each in refused}
        while refused:
            failed, message = refused[0], _message(refused[0])
            proposals = [
                Proposal(each, self._cost(each, failed, message))
                for each in dict.fromkeys(proposer.explaining(failed, self.scopes[failed], message))
                if each.when.evaluate(self.scopes[failed])
            ]
            alike = [each for each in refused if wordings[each] == wordings[failed]]
            task = Task([*self.passed, *alike], proposals, self._verdict)
            survivors = close(solve(task) or self._nearly(task, alike), MARGIN)
            if rivals := tuple(each.rule for each in survivors[:8]):
                is_spoken_of = self._cost(rivals[0], failed, message) < CONDITIONS[rivals[0].kind][0] + rivals[0].cost
                is_spoken_of |= failed.transaction.status in (412, 428)  # These say that a header is at fault.
                same = (each for each, wording in wordings.items() if wording == wordings[failed])
                is_the_only_cause = all(rivals[0].when.evaluate(self.scopes[each]) for each in same)
                explanation = found.setdefault(rivals, _Explanation(rivals, is_spoken_of or is_the_only_cause))
                explanation.is_borne_out &= not survivors[0].contradicted
                alike = [each for each in alike if explanation.when.evaluate(self.scopes[each])]
                explanation.calls += alike
            refused = [each for each in refused[1:] if each not in alike or not rivals]
        # A refusal that nothing explains has a cause that the others in its words may share.
        explained = {call for each in found.values() if each.is_sure() for call in each.calls}
        obscure = {wording for each, wording in wordings.items() if each not in explained}
        for each in (each for each in found.values() if each.calls and wordings[each.calls[0]] in obscure):
            each.is_borne_out &= bool(_mentions(_message(each.calls[0]), each.rivals[0].about, []))

        def turn(one: _Explanation) -> tuple[int, int]:
            caught = [each for each in wordings if each not in one.calls and one.when.evaluate(self.scopes[each])]
            return len(caught), list(CONDITIONS).index(one.rivals[0].kind)

        return sorted(found.values(), key=turn)

    def _nearly(self, task: Task[Condition, Exchange], alike: list[Exchange]) -> list[Candidate[Condition, Exchange]]:
        """Where nothing explains a refusal, the conditions that were mostly refused. They only withhold."""
        ranked = solve(replace(task, miss=1))
        return [each for each in ranked if len(each.contradicted) < len({*alike} & {*each.explained})]

    def _verdict(self, condition: Condition, exchange: Exchange) -> bool | None:
        """A refusal that does not meet the condition may have had another cause."""
        met = condition.when.evaluate(self.scopes[exchange])
        if exchange in self.passed and isinstance(met, Ref) and _may_be_later(self.history.entity(met), exchange):
            return None
        return not met if exchange in self.passed and met is not UNKNOWN else bool(met) or None

    def _cost(self, condition: Condition, failed: Exchange, message: str) -> float:
        (cost, cue), scope = CONDITIONS[condition.kind], self.scopes[failed]
        if condition.kind == "was refused once":
            return cost
        mentions = _mentions(message, condition.about, [each.evaluate(scope) for each in condition.when.paths()[:1]])
        cued = bool(re.search(cue, message, re.IGNORECASE))
        if cued and isinstance(parent := condition.parent and condition.parent.evaluate(scope), Ref):
            names = [scope.world.get(parent, name) for name in scope.world.fields(parent.type) if is_name_like(name)]
            mentions += _mentions(message, parent.type, names)
        return cost + condition.cost - CUED * cued - MENTIONED * mentions

    def _suspicions(self, proposer: Proposer, known: set[str]) -> list[Guard]:
        proposals = (Proposal(each, CONDITIONS[each.kind][0] + each.cost) for each in proposer.untested())
        guards: dict[str, Guard] = {}
        for each in solve(Task(self.passed, proposals, self._verdict)):
            if each.cost <= SUSPECTED and (each.rule.name not in known or each.rule.kind == "is in the wrong state"):
                reason = f"no recorded call shows whether the application answers that {each.rule.name}"
                guard = Guard(name=each.rule.name, when=each.rule.when, withheld=reason, suspected=True)
                guards.setdefault(guard.name, guard)
        return list(guards.values())

    def _is_past_the_end(self, failed: Exchange) -> bool:
        listing = self.operation.listing
        for name, parameter in listing.parameters.items() if listing else ():
            asked = str(failed.sent.get(name))
            if listing and parameter.role in ("page", "offset") and asked.isdecimal() and int(asked) > 1:
                listing.beyond = self._reply([failed])
                return True
        return False

    def _reply(self, calls: list[Exchange], when: Expr = NOT_KNOWN) -> Reply:
        """An error may quote what was sent, and what names the entities that it is about."""
        rows = [Row(self.scopes[each], each) for each in spread(calls, 20)]
        for row in rows:
            row.scope.names["value"] = when.evaluate(row.scope)
        atoms, first = request_atoms(calls), rows[0].scope
        for root in [*(own(name, "found") for name in first.names["found"]), THIS, Path("value"), own("0", "value")]:
            if isinstance(ref := root.evaluate(first), Ref):
                atoms += [each for each in entity_atoms(self.history.types[ref.type], root, 1, 1) if each.identifying]
            elif type(ref) is str:
                atoms.append(Atom(root, "value", True))
        for node in (each for each in when.walk() if isinstance(each, Call) and each.name == "missing"):
            type_, key, sent = node.arguments
            lost = call("without", sent, call("get", call("every", type_), key))
            atoms += [Atom(call("first", lost), "key", True, sent=True)] * (type(sent.evaluate(first)) is list)
        return ReplyFitter(self.history, self.spellings, rows, atoms, shortcut=self._as_in_successes).fit()

    def _as_in_successes(self, place: Place, task: ValueTask) -> Expr | None:
        """A member of the envelope that successes have too is no echo of the refused call, however like one."""
        answers = [each.data for each in [*self.passed, task.table.rows[0].exchange]]
        values = [each.get(place[0], ABSENT) if type(each) is dict and len(place) == 1 else UNKNOWN for each in answers]
        return Const(values[0]) if self.passed and values[0] and values.count(values[0]) == len(values) > 2 else None


def _mentions(message: str, name: str, values: list[Json]) -> int:
    quoted = any(type(value) is str and len(value) > 2 and value in message for value in values)
    return quoted or set(stem(name).split("_")) <= set(words(message))


def _message(failed: Exchange) -> str:
    """The status, and then the error's own words without its echo of the request."""

    def text_of(data: Json) -> str:
        if type(data) is dict:
            return "" if data == failed.call.body else "\n".join(f"{name}\n{text_of(data[name])}" for name in data)
        return ", ".join(map(text_of, data)) if type(data) is list else "" if data is UNKNOWN else str(data)

    return f"{failed.transaction.status}\n{text_of(failed.transaction.response_body.data)}"[:4000]


def _wording(failed: Exchange) -> tuple[int, frozenset[str]]:
    """What two refusals for one reason share."""
    said = set(re.findall(r"\b[^\W\d]+\b", _message(failed)))
    sent = re.findall(r"\w+", repr([*failed.path.values(), *failed.sent.values()]))
    return failed.transaction.status, frozenset(said.difference(sent))
