"""Explain each refused call, and learn the application's own words for it."""

from collections import defaultdict

from envbuild.environments.engine.locating import located, remember
from envbuild.environments.engine.messages import Refusal
from envbuild.environments.model import Guard, Locator, Operation, Reply
from envbuild.jsontypes import Json
from envbuild.learn.behaviours import Behaviour
from envbuild.learn.exchanges import Exchange
from envbuild.learn.operations.conditions import Condition, Proposer, mentions
from envbuild.learn.operations.replies import ReplyFitter
from envbuild.learn.priors.names import is_name_like
from envbuild.learn.structure.history import History
from envbuild.learn.synthesis.atoms import entity_atoms, request_atoms
from envbuild.learn.synthesis.spellings import Spellings
from envbuild.learn.synthesis.values import Atom, Row
from envbuild.rules.expressions import THIS, Compare, Const, Expr, Path, agreed, all_of
from envbuild.rules.scope import Scope
from envbuild.rules.values import UNKNOWN, Ref

VALUE = Path("value")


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


class Guards:
    def __init__(self, history: History, spellings: Spellings, behaviour: Behaviour, operation: Operation) -> None:
        self.history, self.spellings, self.behaviour, self.operation = history, spellings, behaviour, operation
        self.proposer = Proposer(history, behaviour)
        self.passed = [
            scope
            for each in self.proposer.successes
            for scope, lost in [before(history, each, operation)]
            if lost is None
        ]

    def learn(self, failures: list[Exchange]) -> None:
        missing: dict[str, list[Row]] = defaultdict(list)
        explained: dict[Condition, list[Row]] = defaultdict(list)
        for failed in failures:
            scope, lost = before(self.history, failed, self.operation)
            if lost:
                missing[lost.name].append(Row(scope, failed))
            elif condition := self._explain(failed, scope, explained):
                scope.names["value"] = condition.when.evaluate(scope)
                explained[condition].append(Row(scope, failed))
            elif not self._is_past_the_end(failed, scope):
                self._withhold_exactly(failed)
        for locator in self.operation.find:
            locator.missing = self._reply(missing[locator.name]) if missing[locator.name] else None
        ordered = sorted(
            explained,
            key=lambda each: (each.holder is not None, "names nothing" in each.name, "required" not in each.name),
        )
        guards = [Guard(name=each.name, when=each.when, reply=self._reply(explained[each], each)) for each in ordered]
        doubts = [
            Guard(name=each.name, when=each.doubt, withheld=f"{each.about} has characters that no accepted value had")
            for each in ordered
            if each.doubt
        ]
        self.operation.guards = [*guards, *doubts, *self.operation.guards, *self._unseen_duplicates(ordered)]

    def _never_on_success(self, condition: Condition) -> bool:
        return not any(condition.when.evaluate(scope) for scope in self.passed)

    def _explain(self, failed: Exchange, scope: Scope, known: dict[Condition, list[Row]]) -> Condition | None:
        message = _message(failed)
        holding = [
            each
            for each in self.proposer.propose(failed, scope, message)
            if each.when.evaluate(scope) and self._never_on_success(each)
        ]
        earlier = next(
            (
                each
                for each in known
                if each.when.evaluate(scope)
                and known[each][0].exchange.transaction.status == failed.transaction.status
                and any(each.name == other.name for other in holding)
            ),
            None,
        )
        if earlier or not holding:
            return earlier
        best = max(holding, key=lambda each: each.weight + 2 * mentions(message, each.about))
        rivals = [
            each.when
            for each in holding
            if each.name == best.name and each.holder and not self.behaviour.route.bindings
        ]
        return (
            Condition(best.name, agreed(rivals[:2]), best.about, best.weight, best.holder) if len(rivals) > 1 else best
        )

    def _is_past_the_end(self, failed: Exchange, scope: Scope) -> bool:
        listing = self.operation.listing
        paging = {
            name: value
            for name, value in failed.sent.items()
            if listing and name in listing.parameters and listing.parameters[name].role in ("page", "offset")
        }
        if not listing or not any(str(value).isdecimal() and int(value) > 1 for value in paging.values()):
            return False
        listing.beyond = self._reply([Row(scope, failed)])
        return True

    def _withhold_exactly(self, failed: Exchange) -> None:
        parts = (("path", failed.path), ("query", failed.call.query), ("body", failed.call.body))
        same_call: list[Expr] = [
            Compare("==", Path(root), Const(value)) for root, value in parts if value and value is not UNKNOWN
        ]
        reason = f"the application refused such a call ({failed.cite}) for a reason that no guard explains"
        self.operation.guards.append(
            Guard(name="refused once", when=all_of(same_call or [Const(True)]), withheld=reason)
        )
        self.behaviour.against.append(failed)

    def _unseen_duplicates(self, known: list[Condition]) -> list[Guard]:
        """A second entity of the same name may be refused, unless the type is seen to hold two."""
        guards: dict[str, Guard] = {}
        upserts = len({each.action for each in self.behaviour.route.successes}) > 1
        for condition in self.proposer.duplicates() if not upserts else ():
            name, type_ = condition.about, self.behaviour.type
            if (
                (is_name_like(name) or name in type_.keys)
                and name not in guards
                and not any(each.about == name and each.holder for each in known)
            ):
                repeats = not self._never_on_success(condition) or _holds_twins(self.history, self.behaviour, name)
                reason = f"whether two of {type_.name} may have one {name} is not known"
                guards[name] = None if repeats else Guard(name=condition.name, when=condition.when, withheld=reason)  # type: ignore[assignment]
        return list(filter(None, guards.values()))

    def _reply(self, rows: list[Row], condition: Condition | None = None) -> Reply:
        atoms = request_atoms(row.exchange for row in rows)
        for name, ref in rows[0].scope.names["found"].items():
            atoms += [
                each
                for each in entity_atoms(self.history.types[ref.type], Path("found", (name,)), 1, 0)
                if each.key or each.name in self.history.types[ref.type].ids
            ]
        if rows[0].scope.this:
            atoms += [each for each in entity_atoms(self.behaviour.type, THIS, 1, 0) if each.identifying]
        if condition and condition.holder:
            atoms += [each for each in entity_atoms(condition.holder, VALUE, 1, 0) if each.identifying]
        elif condition and type(rows[0].scope.names.get("value")) is str:
            atoms.append(Atom(VALUE, "value", True))
        return ReplyFitter(self.history, self.spellings, rows, atoms).fit()


def _holds_twins(history: History, behaviour: Behaviour, name: str) -> bool:
    type_ = behaviour.type
    scopes = [link for link in type_.scopes.values() if not type_.fields[link].many]
    for entity in type_.entities[:300]:
        for t, value in list(zip(*entity.lines.get(name, ((), ())), strict=True))[:1]:
            peers = (
                [ref for ref in history.at(t).lookup(type_.name, name, value)[:10] if ref != entity.ref]
                if value
                else []
            )
            if any(
                all(history.at(t).get(ref, link) == history.value(entity, link, t) for link in scopes)
                for ref in peers
                if isinstance(ref, Ref)
            ):
                return True
    return False


def _message(failed: Exchange) -> str:
    """The error's own words, without its echo of the request."""
    sent = failed.call.body

    def texts(data: Json) -> list[str]:
        if type(data) is dict:
            return [] if data == sent else [text for name, value in data.items() for text in (name, *texts(value))]
        return (
            [text for item in data for text in texts(item)]
            if type(data) is list
            else [data]
            if type(data) is str
            else []
        )

    return "\n".join(texts(failed.transaction.response_body.data))[:4000]
