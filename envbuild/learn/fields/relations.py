"""Fields that follow from the entities linked to this one: counters, and lists of children."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from envbuild.environments.model import Rule
from envbuild.jsontypes import Json
from envbuild.learn.exchanges import spread
from envbuild.learn.fields.evidence import rule_from
from envbuild.learn.priors.names import LIFECYCLE_WORDS, is_word, related, tail
from envbuild.learn.structure.history import Entity, History, LearnedField, LearnedType
from envbuild.learn.synthesis.values import ValueTask
from envbuild.rules.expressions import Choice, Const, Expr, agreed, call, own
from envbuild.rules.values import UNKNOWN, same


def referrers(history: History, type_: LearnedType) -> list[tuple[LearnedType, str]]:
    return [
        (other, name)
        for other in history.types.values()
        for name, target in other.links()
        if target is type_ and not other.fields[name].computed
    ]


def counter_rule(task: ValueTask, type_: LearnedType, linking: list[tuple[LearnedType, str]]) -> Rule | None:
    """A count of linked entities. It may be off by a fixed number for each entity: those that no answer showed."""
    numbers = [value for value in task.targets.values() if value is not None]
    if not numbers or any(type(value) not in (int, float) for value in numbers):
        return None
    if exact_rule := next((each for each in _sizes_and_sums(task, type_, linking) if task.fits(each, task.rows)), None):
        return rule_from(task, exact_rule)
    if not all(type(value) is int for value in task.targets.values()):
        return None
    survivors = []
    for other, link in linking:
        for count, word in counts_of(other, link):
            unseen = _uncounted(task, count)
            if unseen is not None:
                named = related(task.name, other.name) + related(task.name, word)
                exact = sum(not each for each in unseen.values()) / len(unseen)
                plain = len(count.children()) == 2 or related(task.name, word)
                if (plain or exact == 1) and _is_borne_out(task, count, bool(named), exact):
                    survivors.append(((exact, named), count, unseen))
    if not survivors:
        return None
    best = max(merit for merit, _, _ in survivors)
    rivals = [(count, unseen) for merit, count, unseen in survivors if merit == best]
    rule = agreed([count for count, _ in rivals][:3])
    if any(rivals[0][1].values()):
        rest = f"{task.name.replace('.', '_')}_unseen"
        type_.fields[rest] = LearnedField(hidden=True, initial=Const(0))
        for entity in type_.entities:
            if entity in rivals[0][1] or entity.birth:
                entity.fixed[rest] = rivals[0][1].get(entity, 0)
        rule = call("plus", rule, own(rest))
    return rule_from(task, rule)


def _sizes_and_sums(task: ValueTask, type_: LearnedType, linking: list[tuple[LearnedType, str]]) -> Iterator[Expr]:
    values = list(task.targets.values())
    varies = len(set(values)) > 1
    for name, field_ in type_.fields.items() if varies else ():
        beside = name.rpartition(".")[0] == task.name.rpartition(".")[0] != ""
        if (beside or related(name, task.name)) and (
            field_.many or any(type(each) is list for entity in type_.entities[:20] for each in entity.values(name))
        ):
            yield call("length", own(name))
    for other, link in linking:
        for name, field_ in other.fields.items():
            if (
                (related(name, task.name) if varies else name == task.name)
                and not (field_.link or field_.clock or name in other.keys)
                and not (field_.computed and other is type_)
            ):
                summed = call("total", other.name, link, name)
                yield call("decimal", summed) if any(type(each) is float for each in values) else summed


def counts_of(other: LearnedType, link: str) -> Iterator[tuple[Expr, str]]:
    yield call("count", other.name, link), ""
    for name, field_ in other.fields.items():
        if not field_.link and not field_.variant_of and name not in other.keys:
            yield from (
                (call("count", other.name, link, name, value), str(value) if type(value) is str else name)
                for value in _states(other, name)
            )


def _states(type_: LearnedType, name: str) -> list[Json]:
    """The values of a field that holds one of a few flags or words; none for any other field."""
    states: dict[str, Json] = {}
    for entity in spread(type_.entities, 100):
        for value, _ in groupby(entity.values(name)):
            states[repr(value)] = value
            plain = type(value) is bool or is_word(value) or (type(value) is int and tail(name) in LIFECYCLE_WORDS)
            if not plain or len(states) > 6:
                return []
    return list(states.values()) if len(states) > 1 else []


def _uncounted(task: ValueTask, count: Expr) -> dict[Entity, int] | None:
    """How far the count falls short for each entity, if that never changes."""
    column = task.table.column(count)
    gaps: dict[Entity, list[int]] = defaultdict(list)
    for row, value in task.targets.items():
        if column[row] is not UNKNOWN and (entity := task.table.rows[row].entity):
            gaps[entity].append(value - column[row])
    # While entities that no recorded call made or changed come and go, an early reading may be off.
    settled = {entity: held[-1] for entity, held in gaps.items()}
    strays = [gap for entity, held in gaps.items() for gap in held if gap != held[-1]]
    total = sum(map(len, gaps.values()))
    if (
        not gaps
        or min(settled.values()) < 0
        or len(strays) > total // 10
        or any(gap and entity.birth for entity, gap in settled.items())
    ):
        return None
    return settled


def _is_borne_out(task: ValueTask, count: Expr, named: bool, exact: float) -> bool:
    column = task.table.column(count)
    seen: dict[Entity | None, set[int]] = defaultdict(set)
    for row in task.targets:
        if column[row] is not UNKNOWN:
            seen[task.table.rows[row].entity].add(column[row])
    moved = any(len(each) > 1 for each in seen.values())
    distinct = set().union(*seen.values())
    if len(set(task.targets.values())) == 1:
        return named and exact == 1 and len(count.children()) == 2
    return (moved and len(set(task.targets.values())) > 1) or (
        exact >= 0.7 and (len(distinct) > 2 or (named and (len(distinct) > 1 or exact == 1)))
    )


def children_rule(task: ValueTask, type_: LearnedType, linking: list[tuple[LearnedType, str]]) -> Rule | None:
    field_ = task.field_
    candidates: list[Expr] = []
    for other, link in linking if field_.many else ():
        # Of the two ends of a many-to-many link, the one that its own writes change is the stored one.
        if other is field_.link and not (other.fields[link].many and _is_written(task, type_)):
            children = call("related", other.name, link)
            candidates += [children, call("reverse", children), call("last", children)]
            candidates += [
                call("sort", children, name) for name in other.fields if name in ("name", "title", "position")
            ]
    for name, target in type_.links() if not field_.many else ():
        if (
            target is field_.link
            and type_.fields[name].many
            and not type_.fields[name].computed
            and related(name, task.name)
        ):
            several = any(type(each) is list and len(each) > 1 for each in task.table.column(own(name)))
            candidates.append(Choice(own(name), call("first" if several else "only", own(name)), Const(None)))
    for name, target in type_.links() if field_.many and field_.link else ():
        if (
            target is field_.link
            and type_.fields[name].many
            and name != task.name
            and (type_.fields[name].variant_of or name) == (field_.variant_of or task.name)
        ):
            candidates += [
                call("where", own(name), *count.children()[2:]) for count, _ in list(counts_of(target, ""))[1:]
            ]
    for candidate in candidates:
        column = task.table.column(candidate)
        if any(task.targets.values()) and all(
            column[row] is UNKNOWN or same(column[row], value) for row, value in task.targets.items()
        ):
            return rule_from(task, candidate)
    return None


def _is_written(task: ValueTask, type_: LearnedType) -> bool:
    moments = ((entity, write) for entity in type_.entities[:200] for write in entity.writes[:10])
    sides = ([task.history.value(entity, task.name, write.t + step) for step in (-0.5, 0)] for entity, write in moments)
    return any(after and before != after for before, after in sides)
