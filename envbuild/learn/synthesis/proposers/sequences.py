"""A number that counts up: for the whole type or within a parent, bare or with a fixed text around it."""

from collections.abc import Iterator
from functools import partial

from envbuild.jsontypes import Json
from envbuild.learn.priors import values as bits
from envbuild.learn.priors.names import PERSON_WORDS, stem, tail
from envbuild.learn.structure.history import Entity, LearnedType
from envbuild.learn.synthesis import cost
from envbuild.learn.synthesis.proposers.protocol import Proposals, Search
from envbuild.learn.synthesis.task import Proposal
from envbuild.learn.synthesis.values import ValueTask
from envbuild.names import words
from envbuild.rules import tokens
from envbuild.rules.expressions import Concat, Const, Expr, call, own
from envbuild.rules.values import UNKNOWN, Ref


def propose(task: ValueTask, search: Search) -> Proposals:
    found = [tokens.numbered(str(value)) for value in task.values() if type(value) in (int, str)]
    parts = [each for each in found if each]
    if not task.type or len(parts) < len(task.targets) or len({(each[0], each[2]) for each in parts}) > 1:
        return
    (prefix, digits, suffix), numbers = parts[0], [int(each[1]) for each in parts]
    if task.mode == "update":
        yield from _drawn_ids(task, task.type, numbers)
    elif task.mode == "create" and (task.is_key or not prefix + suffix):
        for counter, size in _counters(task, task.type, numbers):
            number = call("padded", counter, len(digits)) if digits[0] == "0" != digits else counter
            pieces = tuple(each for each in (Const(prefix), number, Const(suffix)) if each != Const(""))
            text = Concat(pieces) if len(pieces) > 1 else call("text", number)
            yield Proposal(counter if type(task.values()[0]) is int else text, size)


def _drawn_ids(task: ValueTask, type_: LearnedType, numbers: list[int]) -> Proposals:
    """Each update may make something unseen, such as a revision, with the next of the type's own ids."""
    if not type_.ids or tail(task.name) != "id" or numbers != task.values():
        return
    key = type_.ids[0]
    highest = zip(numbers, task.targets, _highest(task, type_, key, ""), strict=True)
    if not any(task.history.holders(type_, key, number) for number in numbers) and all(
        0 < number - max(ever, _number(task.table.column(own(key))[row])) <= 10 for number, row, (_, ever) in highest
    ):
        yield Proposal(call("next", f"{type_.name}.{key}"), bits.STEP)


def _counters(task: ValueTask, type_: LearnedType, numbers: list[int]) -> Iterator[tuple[Expr, float]]:
    """The judge cannot run a counter, so each is proposed only for the series that it would give."""
    name, key = task.name, task.is_key
    named = key or not bits.POSITIONS.isdisjoint(words(name))
    if not (key or cost.inputs_for(task)) and len(numbers) < task.searched[0]:
        return  # Some of the calls are one apart by chance, where the others show that something else moves the count.
    if not key and task.held and len(task.held.targets) > 1 and task.held.steady:
        return  # Nothing was ever seen to count.
    size = 0.0 if key else bits.STEP if named else bits.COUNTED
    scoped = name not in type_.ids or any(
        _is_repeated(task.history.holders(type_, name, each)) for each in task.values()
    )
    for link in [*(_parents(task, type_) if scoped else ()), ""]:
        series = [(number, *tops) for number, tops in zip(numbers, _highest(task, type_, name, link), strict=True)]
        rising = sum(number > living for number, living, _ in series)
        if key and not link and len(numbers) > rising >= len(numbers) / 2:
            yield call("next", f"{type_.name}.{name}"), bits.COUNTED  # a database may be restored between captures
        if rising < len(numbers):
            continue
        reuses = any(number <= ever for number, _, ever in series)
        first = next((number for number, _, ever in series if not ever), 1)
        tight = all(number == living + 1 for number, living, _ in series)
        if (reuses and (tight or not link)) if key else tight:
            yield call("above", name, *filter(None, [link])), size
        if link and first == 2 and reuses and all(number == (living or 1) + 1 for number, living, _ in series):
            yield call("above", name, link, first), size + bits.STEP
        if link and first <= 2 and all(number == (ever + 1 if ever else first) for number, _, ever in series):
            yield call("next_within", name, link, *([first] if first != 1 else [])), size + bits.STEP * (not key)
        if not link and key and not reuses and (len(numbers) > 1 or numbers[0] < series[0][2] + 1000):
            yield call("next", f"{type_.name}.{name}"), size


def _is_repeated(holders: list[Entity]) -> bool:
    return len(holders) > len({each.era for each in holders})


def _parents(task: ValueTask, type_: LearnedType) -> list[str]:
    links = [
        link
        for link, _ in type_.links()
        if type_.fields[link].on_delete == "cascade"
        or (not type_.fields[link].many and stem(link) in task.history.types and stem(link) not in PERSON_WORDS)
    ]
    filled = (link for link in links if all(task.table.column(own(link))[row] for row in task.targets))
    return sorted(filled, key=lambda link: not type_.fields[link].scoping)


def _number(value: Json) -> int:
    return tokens.serial_in(value) or 0


def _highest(task: ValueTask, type_: LearnedType, name: str, link: str) -> Iterator[tuple[int, int]]:
    """For each write: the highest number among the peers alive just before it, and among all that there had been."""
    history = task.history

    def highest_first(parent: Ref | None) -> list[tuple[int, Entity]]:
        peers = history.holders(type_, link, parent) if parent else type_.entities
        ceilings = ((max(map(_number, peer.values(name)), default=0), peer) for peer in peers)
        return sorted(ceilings, key=lambda each: -each[0])

    for example in (task.table.rows[row] for row in task.targets):
        t, parent = example.exchange.t, own(link).evaluate(example.scope) if link else None
        living = ever = 0
        for most, peer in task.once((name, link, parent), partial(highest_first, parent)):
            if most <= living:
                break
            # Without a create of its own, when it was made is known only to a tick of the clock.
            is_earlier = (peer.born is None and peer.last_seen >= 0) or (
                peer.birth.t if peer.birth else peer.first_seen
            ) < t
            if peer is not example.entity and is_earlier and peer.era[0] <= t < peer.era[1]:
                value = history.value(peer, name, t - 0.5)
                number = _number(next(iter(peer.values(name)), UNKNOWN) if value is UNKNOWN else value)
                ever, living = max(ever, number), max(living, number * peer.alive(t - 0.5))
        yield living, ever
