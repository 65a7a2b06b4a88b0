"""Statuses that move on by themselves while they are polled, and what comes about when they do."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from envbuild.environments.model import Effect, Rule
from envbuild.jsontypes import Json
from envbuild.learn.behaviours import Behaviour
from envbuild.learn.exchanges import Exchange, spread
from envbuild.learn.fields.companions import made_rules
from envbuild.learn.fields.evidence import rule_from
from envbuild.learn.fields.held_values import HeldValues
from envbuild.learn.priors.operations import is_state
from envbuild.learn.structure.history import Entity, History, LearnedField, LearnedType
from envbuild.learn.synthesis.atoms import entity_atoms, request_atoms
from envbuild.learn.synthesis.inputs import sent_paths
from envbuild.learn.synthesis.search import fit
from envbuild.learn.synthesis.values import Row, Table, ValueTask
from envbuild.rules.expressions import NOT_KNOWN, Choice, Compare, Concat, Const, Expr, Path, agreed, all_of, call, own
from envbuild.rules.values import Ref, as_text


@dataclass(frozen=True, eq=False)
class _Step:
    """A poll that showed another stage than the reading before it."""

    poll: Exchange
    entity: Entity
    since: float
    before: Json
    after: Json
    polls: int  # how many it took, this one included


def learn_polls(history: History, behaviours: list[Behaviour], held_values: dict[LearnedType, HeldValues]) -> None:
    for behaviour in (each for each in behaviours if each.action == "read" and each.route.mode == "item"):
        type_ = behaviour.type
        polls = {each.t: each for each in behaviour.exchanges}
        moving = {name: _steps(history, type_, name, polls) for name, each in type_.fields.items() if each.volatile}
        staged = [name for name, steps in moving.items() if steps and all(is_state(each.after) for each in steps)]
        if status := max(staged, key=lambda name: len(moving[name]), default=None):
            behaviour.side_effects += _on_polling(type_, status, moving)
            _learn_status_codes(history, behaviour, status, moving[status])
            creates = [each for each in behaviours if each.type is type_ and each.action == "create"]
            for stage in dict.fromkeys(each.after for each in moving[status]):
                steps = [each for each in moving[status] if each.after == stage]
                behaviour.side_effects += _on_entering(history, held_values, creates, status, steps)


def _on_polling(type_: LearnedType, status: str, moving: dict[str, list[_Step]]) -> list[Effect]:
    steps, turns = moving[status], {each.poll: each.before for each in moving[status]}
    rule = Rule(rule=_next_stage(type_, status, steps), support=len(steps), evidence=[each.cite for each in turns][:4])
    effects = [Effect(do="update", type=type_.name, set={status: rule})]
    # What moves within a stage, such as progress, depends on the pace of the polls.
    if drifting := [name for name in moving if any(each.poll not in turns for each in moving[name])]:
        lost = {name: Rule(rule=NOT_KNOWN, withheld="it moves on while it is polled") for name in drifting}
        running = Compare("in", own(status, "old"), Const(list(dict.fromkeys(turns.values()))))
        effects.append(Effect(do="update", type=type_.name, when=running, set=lost))
    return effects


def _learn_status_codes(history: History, behaviour: Behaviour, status: str, steps: list[_Step]) -> None:
    """A poll may be answered with 202 until its job is done."""
    shown = ((each, own(status).evaluate(history.scope(each, each.subject))) for each in behaviour.examples)
    codes = {(as_text(stage), each.transaction.status) for each, stage in shown}
    if len(codes) == len(dict(codes)) and len(set(dict(codes).values())) > 1:
        behaviour.status_by = call("entry", dict(sorted(codes)), call("text", own(status)))
        behaviour.against += [each.poll for each in steps if each.polls > 1]  # Replayed alone, it would still wait.


def _steps(history: History, type_: LearnedType, name: str, polls: dict[int, Exchange]) -> list[_Step]:
    steps = []
    for entity in spread(type_.entities, 200):
        times, values = entity.lines.get(name, ((), ()))
        waited = 0
        for at, t in enumerate(times):
            poll = polls.get(int(t))
            waited = 0 if t in entity.write_times else waited + bool(poll and poll.subject is entity)
            if at and values[at] != values[at - 1]:
                written = any(times[at - 1] < each <= t for each in entity.write_times)
                if poll and waited and not written and not history.has_unexplained_write(times[at - 1], t):
                    steps.append(_Step(poll, entity, times[at - 1], values[at - 1], values[at], waited))
                waited = 0
    return steps


def _next_stage(type_: LearnedType, status: str, steps: list[_Step]) -> Expr:
    leaving: dict[Json, list[_Step]] = defaultdict(list)
    for step in steps:
        leaving[step.before].append(step)
    old = own(status, "old")
    expr: Expr = old
    for stage, taken in leaving.items():
        # Polls come at any pace, so a stage may be skipped: the nearest one is next.
        further = {each.after for step in taken for each in leaving.get(step.after, ())}
        nearest = [each for each in taken if each.after not in further] or taken
        moved = agreed([Const(each.after) for each in nearest])
        if (polls := Counter(each.polls for each in nearest).most_common(1)[0][0]) > 1 and type_.keys:
            count = call("next", Concat((Const(f"polls of {stage} {type_.name} "), own(type_.keys[0]))))
            moved = Choice(Compare(">=", count, Const(polls)), moved, old)
        expr = Choice(Compare("==", old, Const(stage)), moved, expr)
    return expr


def _on_entering(
    history: History, held: dict[LearnedType, HeldValues], creates: list[Behaviour], status: str, steps: list[_Step]
) -> list[Effect]:
    """The fields that change with the status, and the new entity that one of them then points at."""
    type_, effects, rules = steps[0].entity.type, [], {}
    when = all_of([Compare("==", own(status), Const(steps[0].after)), Compare("!=", own(status, "old"), own(status))])
    for name, field_ in list(type_.fields.items()):
        values = [history.value(each.entity, name, each.poll.t) for each in steps]
        earlier = [history.value(each.entity, name, each.since) for each in steps]
        if name == status or field_.computed or values == earlier:
            continue
        made = [history.entity(each) for each in values if isinstance(each, Ref)]
        if field_.link and len(made) == len(steps) and all(_came_of(*pair) for pair in zip(made, steps, strict=True)):
            outcome = _outcome(history, held[field_.link], creates, steps, made)
            effects.append(Effect(do="create", type=field_.link.name, when=when, set=outcome))
            rules[name] = Rule(rule=call("first", call("last", Path("found", ("made",)))), support=len(steps))
            continue
        table = Table([Row(history.scope(each.poll, each.entity), each.poll, each.entity) for each in steps])
        atoms = [each for each in entity_atoms(type_, Path("this"), depth=0) if each.name != name]
        task = ValueTask(history, held[type_].spellings, table, dict(enumerate(values)), atoms, name, "create", type_)
        rules[name] = rule_from(task, fit(task))
    return [*effects, Effect(do="update", type=type_.name, when=when, set=rules)] if rules else []


def _came_of(entity: Entity, step: _Step) -> bool:
    return not entity.birth and step.entity.birth is not None and entity.first_seen > step.entity.birth.t


def _outcome(
    history: History, held: HeldValues, creates: list[Behaviour], steps: list[_Step], made: list[Entity]
) -> dict[str, Rule]:
    """The result is made of what the job was sent, so the job keeps that in fields that no answer shows."""
    rows = [Row(history.scope(each.poll, entity), each.poll, entity) for each, entity in zip(steps, made, strict=True)]
    births = [each.entity.birth for each in steps if each.entity.birth]
    for row, birth in zip(rows, births, strict=True):
        row.scope.names |= {"body": birth.call.body, "query": birth.call.query}
    rules = made_rules(history, held, rows, [each for each in request_atoms(births) if sent_paths(each.expr)])
    for rule in rules.values():
        for source in sent_paths(rule.rule):
            kept = "_".join(("sent", *source.parts))
            steps[0].entity.type.fields[kept] = LearnedField(hidden=True)
            for create in creates:
                create.rules[kept] = Rule(rule=source, support=len(steps))
            rule.rule = rule.rule.replaced(source, Path("found", ("subject", kept)))
    return rules
