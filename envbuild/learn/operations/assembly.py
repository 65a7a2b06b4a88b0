"""Put each route's behaviours together as operations."""

import re
from collections import defaultdict
from itertools import chain, count

from envbuild import decimals
from envbuild.environments.engine.recordings import PASSING
from envbuild.environments.model import Effect, Operation
from envbuild.environments.topics import CREATE_WORDS, DELETE_WORDS, READ_WORDS, operation_named
from envbuild.jsontypes import JsonObject
from envbuild.learn.behaviours import Behaviour
from envbuild.learn.exchanges import Exchange, Route, source_of, spread
from envbuild.learn.lists.regions import Lists
from envbuild.learn.operations.accepted import accepted_inputs
from envbuild.learn.operations.answers import entity_reply, list_reply
from envbuild.learn.operations.conventions import share_refusals
from envbuild.learn.operations.guards import Guards, before
from envbuild.learn.operations.locators import locators_of
from envbuild.learn.operations.views import Views
from envbuild.learn.structure.history import History
from envbuild.learn.synthesis.inputs import sent_paths
from envbuild.learn.synthesis.solve import best
from envbuild.learn.synthesis.spellings import Spellings
from envbuild.learn.synthesis.task import Proposal, Task
from envbuild.names import words
from envbuild.rules.expressions import Compare, Const, Expr, Not, all_of, call
from envbuild.rules.values import ABSENT, Marker

_LONGEST_EXAMPLE = 1500
_ORDER = ("update", "delete", "create", "read", "list")


class Assembler:
    def __init__(self, history: History, spellings: Spellings, views: Views, lists: Lists) -> None:
        self.history, self.spellings, self.views, self.lists = history, spellings, views, lists
        self.behaviours: dict[str, Behaviour] = {}  # by the name of the operation
        self._names: set[str] = set()

    def assemble(self, behaviours: list[Behaviour]) -> list[Operation]:
        by_route: dict[Route, list[Behaviour]] = defaultdict(list)
        for behaviour in behaviours:
            by_route[behaviour.route].append(behaviour)
        operations = []
        # The plainest route of a kind gets the plainest name.
        for route in sorted(self.history.routes, key=lambda each: (bool(each.variant), -len(each.exchanges))):
            group = sorted(by_route[route], key=lambda each: (_ORDER.index(each.action), -len(each.shape)))
            operations += self._operations(route, group) if group else [self._recorded_only(route)]
        share_refusals(self.history, operations, self.behaviours)
        return sorted(operations, key=lambda each: (not each.type, each.type, each.path, each.method, each.variant))

    def _operations(self, route: Route, group: list[Behaviour]) -> list[Operation]:
        operations = [self._operation(each) for each in group]
        for behaviour, operation in zip(group, operations, strict=True):
            others = [each for each in group if each is not behaviour]
            # One of an upsert's two behaviours applies where the other does not find its entity.
            halves = [
                each
                for each in others
                if each.type is behaviour.type and {each.action, behaviour.action} == {"create", "update"}
            ]
            if behaviour.action == "update" and halves and operation.find:
                operation.find[-1].optional = operation.find[-1].name == "this"
            others = [each for each in others if each not in halves]
            if others:
                operation.when = _telling_apart(self.history, behaviour, others)
            if others and not operation.when:
                behaviour.withheld = "nothing in the call tells this behaviour from the route's others"
        failures: dict[int, list[Exchange]] = defaultdict(list)
        for failed in spread([each for each in route.exchanges if _is_refusal(self.history, each)], 60):
            for at, operation in enumerate(operations):
                scope, lost = before(self.history, failed, operation)
                if not (lost and lost.optional) and (lost or not operation.when or operation.when.evaluate(scope)):
                    failures[at].append(failed)
                    if not lost:
                        break
        for at, (behaviour, operation) in enumerate(zip(group, operations, strict=True)):
            Guards(self.history, self.spellings, behaviour, operation).learn(failures[at])
            operation.inputs = accepted_inputs(behaviour, operation, failures[at])
            operation.withheld, operation.against = behaviour.withheld, [each.cite for each in behaviour.against][:4]
            # What cannot be written must fail here, where it costs one route and not the environment.
            decimals.dumps(operation.model_dump(exclude_defaults=True))
        kinds = {each.kind: each for each in operations}
        if (update := kinds.get("update")) and (create := kinds.get("create")) and update.type == create.type:
            _settle_find_or_create(update, create, self.behaviours[update.name].examples)
        return operations

    def _operation(self, behaviour: Behaviour) -> Operation:
        route = behaviour.route
        operation = self._base(route, behaviour.exchanges, _verb(behaviour), behaviour.type.name)
        operation.kind, operation.type = behaviour.action, behaviour.type.name  # type: ignore[assignment]
        operation.find = behaviour.find or locators_of(self.history, behaviour)
        operation.effects = _effects(behaviour)
        operation.listing = behaviour.listing
        operation.reply_first = behaviour.action == "delete"
        if behaviour.listing is None:
            operation.reply = behaviour.download or entity_reply(self.history, self.spellings, self.views, behaviour)
        elif samples := self.lists.samples[behaviour]:
            operation.reply = list_reply(self.history, self.spellings, self.views, behaviour, samples)
        else:
            behaviour.withheld = behaviour.withheld or "no recorded call of it is understood"
        self.behaviours[operation.name] = behaviour
        return operation

    def _recorded_only(self, route: Route) -> Operation:
        said = words(operation_named(route.variant)) or words(re.sub(r"[^/]*\{[^/]*", "", route.template))[-3:]
        operation = self._base(route, route.exchanges, route.method.lower(), "_".join(said) or "root")
        if any(each.action == "sign-in" for each in route.exchanges):
            operation.kind, operation.withheld = "sign-in", "only the users who signed in while recording can sign in"
        elif not route.successes:
            operation.withheld = "every recorded call of it failed"
        elif route.reads:
            operation.withheld = "its answers show no entity, so only the recorded calls are answered"
        else:
            operation.withheld = "no later answer shows what it changes"
        return operation

    def _unused_name(self, route: Route, plain: str) -> str:
        """A name that is taken gets the route's last words that it lacks, or else a number."""
        taken = {part for word in words(plain) for part in (word, f"{word}s")}
        said = words(" ".join([re.sub(r"\{.*?\}", "", route.template), *route.variant.split(" ")[:2]]))
        fresh = [word for word in said if len(word) > 1 and word not in taken]
        longer = ("_".join([plain, *fresh[-size:]]) for size in (1, 2))
        numbered = (f"{plain}_{number}" for number in count(2))
        name = next(each for each in chain([plain], longer, numbered) if each not in self._names)
        self._names.add(name)
        return name

    def _base(self, route: Route, exchanges: list[Exchange], verb: str, noun: str) -> Operation:
        return Operation(
            route=f"{route.method} {route.template}",
            variant=route.variant,
            name=self._unused_name(route, re.sub(r"\W", "_", f"{verb}_{noun}", flags=re.ASCII)),
            kind="other",
            calls=len(exchanges),
            evidence=[each.cite for each in exchanges[:3]],
            example=_example(next((each for each in exchanges if each.ok), exchanges[0])),
        )


def _settle_find_or_create(update: Operation, create: Operation, calls: list[Exchange]) -> None:
    """A create that found its entity, and was seen to ignore the rest of the call, ignores all that a create takes."""
    keys = {source for locator in update.find for key in locator.by for source in key.values()}
    sent = {source_of(name) for each in calls for name in each.sent if name in create.inputs} - keys
    rules = update.effects[0].set
    if sent and not any(sent.intersection(sent_paths(each.rule)) for each in rules.values()):
        update.effects[0].set = {name: each for name, each in rules.items() if not sent_paths(each.rule)}
        update.inputs |= {
            name: each for name, each in create.inputs.items() if not (each.mode and name in update.inputs)
        }


def is_denial(exchange: Exchange) -> bool:
    return exchange.transaction.status == 401 or (exchange.transaction.status == 403 and not exchange.signed_in)


def _is_refusal(history: History, exchange: Exchange) -> bool:
    """Whether the call failed for what it asked: not for who asked, for an entity tag, or at a busy moment."""
    status = exchange.transaction.status
    by_tag = status in (412, 428) and history.has_opaque_tags
    return not (exchange.ok or is_denial(exchange) or by_tag or status in PASSING)


def _verb(behaviour: Behaviour) -> str:
    route = behaviour.route
    if behaviour.action == "list":
        return "count" if route.mode == "count" else "list"
    if behaviour.download:
        return "download"
    if behaviour.action == "read":
        part = "_".join(sorted(route.verbs - READ_WORDS)) if route.mode == "part" else ""
        return f"get_{part}_of" if part else "get"
    last = "" if route.ends_in_parameter else re.split("[/}]", route.template.rstrip("/"))[-1]
    plain = {*behaviour.type.name.split("_"), *CREATE_WORDS, *DELETE_WORDS, "update", "edit", "json"}
    own = [word for word in words(operation_named(route.variant) or last) if word not in plain]
    if behaviour.action == "update" and (route.method == "DELETE" or route.verbs & DELETE_WORDS):
        return "_".join(["remove", *own, "of"]) if own else "trash"
    return "_".join(own[:3]) if own and behaviour.action == "update" else behaviour.action


def _effects(behaviour: Behaviour) -> list[Effect]:
    type_, route = behaviour.type, behaviour.route
    if behaviour.action in ("read", "list"):
        return behaviour.side_effects
    main = Effect(do=behaviour.action, type=type_.name, set=behaviour.rules)  # type: ignore[arg-type]
    if route.each and behaviour.action == "create":
        main.each = route.each
    elif route.each:
        main.target = call("find", type_.name, type_.ids[0], route.each)
    return [main, *behaviour.side_effects]


def _telling_apart(history: History, behaviour: Behaviour, others: list[Behaviour]) -> Expr | None:
    """A test of the request that holds for all of this behaviour's calls and for none of the others'."""
    if all(each.action == behaviour.action for each in others):
        tests: list[Expr] = []
        for name in sorted({name for each in (behaviour, *others) for name, _ in each.shape}):
            asking = [behaviour] if name in dict(behaviour.shape) else others
            asked = (one.value(source_of(name)) for each in asking if name in dict(each.shape) for one in each.examples)
            values = list({repr(each): each for each in asked}.values())
            tests.append(Compare("not in" if asking is others else "in", source_of(name), Const(values)))
        return all_of(tests) if tests else None
    ours, proposals = set(behaviour.examples), list[Proposal[Expr]]()
    calls = [*behaviour.examples, *(exchange for each in others for exchange in each.examples)]
    for source in map(source_of, dict.fromkeys(name for each in calls for name in each.sent)):
        value, sent = calls[0].value(source), call("has", source)
        same = Not(sent) if value is ABSENT else Compare("==", source, Const(value))
        proposals += [Proposal(same), Proposal(sent, 1)]
    return best(Task(calls, proposals, lambda test, each: bool(test.evaluate(history.scope(each))) == (each in ours)))


def _example(exchange: Exchange) -> JsonObject:
    body = exchange.call.body
    example: JsonObject = {"path": exchange.path, "query": exchange.call.query}
    if not isinstance(body, Marker) and len(repr(body)) <= _LONGEST_EXAMPLE:
        example |= {"body": body, "encoding": exchange.call.encoding}
    if exchange.route.variant:  # The engine needs the whole request to tell the operation, such as a GraphQL document.
        query, sent = dict(exchange.transaction.query), exchange.transaction.request_body
        example |= {"sent_query": query, "sent_body": sent.data if len(sent.raw) < 20 * _LONGEST_EXAMPLE else None}
    return {name: value for name, value in example.items() if value not in (None, {}) or name == "body"}
