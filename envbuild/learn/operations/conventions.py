"""Carry an application's refusals over to the routes that were not seen to give them, where it words them alike."""

import re
from collections import defaultdict
from dataclasses import dataclass

from envbuild.environments.model import Guard, Locator, Operation, Reply
from envbuild.jsontypes import Json
from envbuild.learn.behaviours import Behaviour
from envbuild.learn.exchanges import source_of, spread
from envbuild.learn.priors.names import is_name_like, tail
from envbuild.learn.priors.operations import CONDITIONS, MISWORDED, SHARED_CHECKS, SHARED_MISSING
from envbuild.learn.structure.history import History
from envbuild.learn.synthesis.inputs import sent_paths
from envbuild.learn.synthesis.solve import solve
from envbuild.learn.synthesis.task import Proposal, Task
from envbuild.rules.expressions import Const, Expr, Not, Path, call

_Shared = tuple[str, ...]  # the facts in which two refusals must agree to be worded alike


@dataclass(eq=False)
class _Refusal:
    """A place where an operation refuses a call, or may."""

    part: Locator | Guard
    facts: dict[str, str]  # `type`, `field`, `method`, `role` and `api`
    sources: dict[object, Expr]  # where the call has the values that a reply may quote
    reply: Reply | None


def share_refusals(history: History, operations: list[Operation], behaviours: dict[str, Behaviour]) -> None:
    learned = [(each, behaviours[each.name]) for each in operations if each.name in behaviours]
    _share_checks(history, learned)
    by_kind: dict[str, list[_Refusal]] = defaultdict(list)
    for operation, behaviour in learned:
        for kind, refusal in _refusals(operation, behaviour):
            by_kind[kind].append(refusal)
    for kind, refusals in by_kind.items():
        _share_wording(refusals, SHARED_MISSING if kind == "is missing" else SHARED_CHECKS)
    for operation, _ in learned:
        operation.guards = [each for each in operation.guards if each.reply or each.withheld]


def _share_checks(history: History, learned: list[tuple[Operation, Behaviour]]) -> None:
    """A value that one write of a type refuses is not assumed to pass in its others."""
    checks: dict[str | None, list[tuple[Operation, Guard]]] = defaultdict(list)
    for donor, guard in ((each, guard) for each, _ in learned for guard in each.guards):
        if {path.root for path in guard.when.paths()} == {"body"} and not guard.when.calls("holder"):
            checks[donor.type].append((donor, guard))
    for operation, behaviour in learned:
        known = {each.name for each in operation.guards}
        for donor, guard in checks[operation.type] if operation.kind in ("create", "update") else ():
            sendable = all(f"body.{path.name}" in operation.inputs for path in guard.when.paths())
            if guard.name in known or any(guard.when.evaluate(history.scope(each)) for each in behaviour.examples):
                continue
            if donor.label == operation.label:  # One route checks a call before it looks at what the call is to do.
                operation.guards.append(guard)
            elif sendable and not guard.when.calls("has") and all(each.when != guard.when for each in operation.guards):
                reason = f"another call is refused when {guard.name}, and no recorded one of this kind tried it"
                operation.guards.append(Guard(name=guard.name, when=guard.when, withheld=reason, suspected=True))
        names = [name for name, sent in operation.inputs.items() if sent.required and is_name_like(name)]
        if operation.kind == "create" and len(names) == 1 and (name := f"{names[0]} is required") not in known:
            # It stays only if it gets a reply: the input itself already withholds such a call.
            operation.guards.append(Guard(name=name, when=Not(call("has", source_of(names[0])))))


def _refusals(operation: Operation, behaviour: Behaviour) -> list[tuple[str, _Refusal]]:
    route, found = behaviour.route, []
    # Forms, GraphQL documents and the routes under another prefix are another program's work.
    prefix = route.template.split("/")[1] if route.template.partition("{")[0].count("/") > 2 else ""
    api = f"{prefix} {behaviour.is_form} {route.variant if ' ' in route.variant else bool(route.variant)}"
    common = {"api": api, "method": f"{route.method} {operation.kind}"}
    quotable = [Path("path", (name,)) for name in behaviour.exchanges[0].path]
    quotable += [Path("body"), *(sent_paths(operation.reply.body) if operation.reply else ())]
    sources: dict[object, Expr] = {path: path for path in quotable}
    # A PUT under a name of the caller's choice may as well make what it does not find.
    may_create = route.method == "PUT" and route.ends_in_parameter and not behaviour.type.ids
    # Files at addresses of their own are often another program's work, too.
    for locator in (each for each in operation.find if each.by and not each.optional and not behaviour.find):
        if may_create and locator.name == "this" and not any(each.birth for each in behaviour.type.entities):
            continue
        facts = {**common, "type": locator.type, "field": "", "role": str(locator.name == "this")}
        keys = sources | {"key": next(iter(locator.by[0].values()))}
        found.append(("is missing", _Refusal(locator, facts, keys, locator.missing)))
    answered = {guard.name for guard in operation.guards if guard.reply}
    for guard in (each for each in operation.guards if each.reply or each.name not in answered):
        about, _, kind = guard.name.partition(" ")
        if kind in CONDITIONS and kind != "is in the wrong state" and (sent := sent_paths(guard.when)):
            role = "key" if tail(about) in behaviour.type.keys else tail(about)
            facts = {**common, "type": behaviour.type.name, "field": tail(about), "role": role}
            found.append((kind, _Refusal(guard, facts, sources | {"sent": sent[0]}, guard.reply)))
    return found


def _share_wording(refusals: list[_Refusal], priors: dict[_Shared, float]) -> None:
    """Each guess at what is shared is judged by predicting every known reply from the others."""
    known = [each for each in refusals if each.reply]

    def predicted(shared: _Shared, target: _Refusal) -> Reply | None:
        alike = [each for each in known if all(each.facts[name] == target.facts[name] for name in (*shared, "api"))]
        alike.sort(key=lambda each: each.facts["method"] != target.facts["method"])
        # A type's own routes do not show that other types share their words.
        others = (each for each in alike if "type" in shared or each.facts["type"] != target.facts["type"])
        return next(filter(None, (_reworded(each, target) for each in others if each is not target)), None)

    def verdict(shared: _Shared, example: _Refusal) -> bool | None:
        reply, real = predicted(shared, example), example.reply
        return (reply.status, reply.body) == (real.status, real.body) if reply and real else None

    examples = spread(known, 60)
    ranked = solve(Task(examples, [Proposal(*each) for each in priors.items()], verdict, miss=MISWORDED))
    trusted = [each.rule for each in ranked if each.cost < len(examples)]
    for target in (each for each in refusals if each.reply is None):
        reply = next(filter(None, (predicted(shared, target) for shared in priors if shared in trusted)), None)
        if isinstance(target.part, Locator):
            target.part.missing = reply
        elif reply:
            target.part.reply, target.part.withheld = reply, None


def _reworded(donor: _Refusal, target: _Refusal) -> Reply | None:
    """The donor's reply with the target's type, field and values; None if it quotes what the target lacks."""
    assert donor.reply
    slots = ((donor.facts[slot], target.facts[slot]) for slot in ("type", "field"))
    names = {old: new for pair in slots if pair[0] != pair[1] for old, new in zip(*map(_spellings, pair), strict=True)}
    pattern = re.compile("|".join(rf"(?<![A-Za-z]){re.escape(each)}(?![a-z])" for each in names) or "(?!)")
    sources = {donor.sources[name]: source for name, source in target.sources.items() if name in donor.sources}

    def respelled(data: Json) -> Json:
        if type(data) is dict:
            return {respelled(name): respelled(value) for name, value in data.items()}
        if type(data) is list:
            return list(map(respelled, data))
        return pattern.sub(lambda found: names[found[0]], data) if type(data) is str else data

    body = donor.reply.body.map(lambda at: Const(respelled(at.value)) if isinstance(at, Const) else sources.get(at, at))
    usable = ("value", "this", "found") if donor.facts["type"] == target.facts["type"] else ()
    for path in donor.reply.body.paths():
        if path not in sources and path.root not in usable:
            return None
    return donor.reply.model_copy(update={"body": body})


def _spellings(name: str) -> list[str]:
    parts = name.split("_")
    spaced, camel = " ".join(parts), "".join(part.title() for part in parts)
    return [camel, spaced.title(), spaced.capitalize(), name.upper(), name, spaced, f"{name}s", f"{camel}s"]
