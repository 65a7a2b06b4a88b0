"""Statuses that move on by themselves while they are polled."""

from collections import defaultdict

from envbuild.environments.model import Effect, Rule
from envbuild.jsontypes import Json
from envbuild.learn.behaviours import Behaviour
from envbuild.learn.fields.disturbances import Change
from envbuild.learn.priors.names import is_blank
from envbuild.learn.structure.history import History, LearnedType
from envbuild.rules.expressions import NOT_KNOWN, Choice, Compare, Const, Expr, agreed, call, own


def learn_polls(behaviours: list[Behaviour], changes: list[Change], history: History) -> None:
    """A status that moves on from one read to the next, with no write between, does so for each entity."""
    polled: dict[tuple[LearnedType, str], list[Change]] = defaultdict(list)
    for change in changes:
        reading = history.exchanges[int(change.until)]
        if (
            reading.action == "read"
            and reading.subject is change.entity
            and not any(
                history.exchanges[t].subject is change.entity or history.exchanges[t].action == "other"
                for t in history.write_times[history.epoch(change.since) : history.epoch(change.until)][:5]
            )
        ) and change.entity.type.fields[change.name].volatile:
            polled[change.entity.type, change.name].append(change)
    for behaviour in behaviours:
        stages = {name: _stages(history, cases) for (type_, name), cases in polled.items() if type_ is behaviour.type}
        status = next(
            (
                name
                for name, steps in stages.items()
                if steps and all(type(each) is str and each.replace(" ", "_").isidentifier() for each in steps)
            ),
            None,
        )
        if behaviour.action != "read" or behaviour.route.mode != "item" or status is None:
            continue
        # If the first read after a create has already moved on, a read moves on before it answers.
        made = [
            each
            for each in behaviour.type.entities[:200]
            if each.birth and len(each.values(status)) > 1 and each.lines[status][0][0] == each.birth.t
        ]
        behaviour.reply_first = not made or any(each.values(status)[0] == each.values(status)[1] for each in made)
        rules = {status: _advance(status, status, stages[status], polled[behaviour.type, status], history)}
        for name in stages.keys() - {status}:
            with_status = {
                history.value(each.entity, status, each.until): each.value for each in polled[behaviour.type, name]
            }
            rules[name] = _follow_status(
                behaviour.type, name, status, with_status, polled[behaviour.type, name], history
            )
        behaviour.side_effects.append(
            Effect(
                do="update",
                type=behaviour.type.name,
                set=dict(sorted(rules.items(), key=lambda item: item[0] != status)),
            )
        )


def _stages(history: History, cases: list[Change]) -> dict[Json, list[Json]]:
    stages: dict[Json, list[Json]] = defaultdict(list)
    for change in cases:
        before = history.value(change.entity, change.name, change.since)
        if type(before) in (list, dict):
            return {}
        stages[before].append(change.value)
    return stages


def _advance(name: str, status: str, stages: dict[Json, list[Json]], cases: list[Change], history: History) -> Rule:
    expr: Expr = own(name, "old")
    for before, afters in stages.items():
        # Polls come at any pace, so a stage may be skipped: the nearest one is next.
        nearest = [each for each in afters if not any(each in stages.get(other, ()) for other in afters)]
        expr = Choice(
            Compare("==", own(status, "old"), Const(before)), agreed([Const(each) for each in nearest or afters]), expr
        )
    return Rule(rule=expr, support=len(cases), evidence=[history.exchanges[int(each.until)].cite for each in cases][:4])


def _follow_status(
    type_: LearnedType, name: str, status: str, values: dict[Json, Json], cases: list[Change], history: History
) -> Rule:
    expr: Expr = own(name, "old")
    for stage, value in values.items():
        seen = {repr(each.value) for each in cases if history.value(each.entity, status, each.until) == stage}
        fixed = len(seen) == 1 and (
            len({each.entity for each in cases}) > 1 or type(value) in (bool, int, float) or is_blank(value)
        )
        result = (
            call("now", type_.fields[name].clock) if type_.fields[name].clock else Const(value) if fixed else NOT_KNOWN
        )
        expr = Choice(Compare("==", own(status), Const(stage)), result, expr)
    moved = Choice(Compare("!=", own(status), own(status, "old")), expr, own(name, "old"))
    return Rule(
        rule=moved, support=len(cases), evidence=[history.exchanges[int(each.until)].cite for each in cases][:4]
    )
