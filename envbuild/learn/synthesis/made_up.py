"""Values that no input explains because the application makes them up: times, sequence numbers and tokens."""

import re
import statistics
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from envbuild.jsontypes import Json
from envbuild.learn.priors.names import is_blank, is_id_like, names_a_change, stem, tail
from envbuild.learn.structure.history import Entity, LearnedType
from envbuild.learn.synthesis.values import Rows, ValueTask, clock_lag, is_prompt
from envbuild.rules import clock, tokens
from envbuild.rules.expressions import Concat, Const, Expr, call, own
from envbuild.rules.values import UNKNOWN, Ref

_NUMBERED = re.compile(r"(\D*)([1-9]\d{0,18}|0)")


def clock_rule(task: ValueTask, rows: Rows) -> Expr | None:
    table, values = task.table, task.values(rows)
    lags = [clock_lag(value, table.rows[row]) for row, value in zip(rows, values, strict=True)]
    known = [lag for lag in lags if lag is not None]
    if (
        task.mode == "read"
        or len(known) < len(rows)
        or (task.type and task.name in task.type.keys and task.mode != "reply")
    ):
        return None
    formats = [parsed[1] for value in values if (parsed := clock.parse(value))]
    written = task.field_.clock or clock.common_format(formats) or formats[0]
    typical = statistics.median(known)
    if all(table.rows[row].exchange.instant is not None for row in rows):
        # A zone's offset or a period of validity moves every value by the same round amount.
        for shift in dict.fromkeys([0, round(typical / 900) * 900]):
            credible = not shift or len(set(map(str, values))) > 1 or abs(shift) < 86400 or shift % 86400 == 0
            if credible and all(
                is_prompt(lag - shift, value, table.rows[row])
                for lag, value, row in zip(known, values, rows, strict=True)
            ):
                return call("now", written, shift) if shift else call("now", written)
    # The recorder's times may be missing or wrong: times that only go forward, under a telling name, are the clock.
    instants = [lag + (table.rows[row].exchange.instant or 0) for lag, row in zip(known, rows, strict=True)]
    telling = names_a_change(task.name) or "creat" in task.name.lower()
    if (
        telling
        and instants == sorted(instants)
        and instants[0] > 10**9
        and not task.history.trusts_clock
        and task.mode != "reply"
    ):
        return call("now", written)
    return None


def generated_rule(task: ValueTask, rows: Rows) -> Expr | None:
    values = task.values(rows)
    if task.mode == "read" or any(map(is_blank, values)) or len({type(value) for value in values}) > 1:
        return None
    if task.mode == "create" and task.type and (counted := _sequence(task, task.type, rows)):
        return counted
    if task.mode == "update":
        before = task.table.column(own(task.name, "old"))
        if any(before[row] == task.targets[row] for row in rows):
            return None
        if task.type and _draws_an_id(task, task.type, rows):
            return call("next", f"{task.type.name}.{task.type.ids[0]}")
    others = (
        [value for value in task.held.targets.values() if type(value) is type(values[0]) and value] if task.held else []
    )
    key = task.type is not None and task.name in (*task.type.keys, *task.type.ids) and task.mode == "create"
    if (len(set(map(repr, values))) < len(values) and len(values) > 1 and not key) or type(values[0]) not in (str, int):
        return None
    if type(values[0]) is int and not (key and min(values) > 999):
        return None
    lenient = key and is_id_like(task.name)
    pools = [[*values, *others], values, *([[each for each in others if each not in values]] if lenient else [])]
    for pool in filter(None, pools):
        if form := tokens.form_of(list(dict.fromkeys(map(str, pool))), lenient=lenient):
            made: Expr = Concat((Const(form[0]), call("token", form[1]))) if form[0] else call("token", form[1])
            return call("number", made) if type(values[0]) is int else made
    texts = [str(each) for each in dict.fromkeys([*others, *values])]
    if (
        lenient
        and (opaque := [each for each in texts if tokens.looks_random(each)])
        and (form := tokens.form_of(opaque[-1:]))
    ):
        return call("token", form[1])
    return None


def _draws_an_id(task: ValueTask, type_: LearnedType, rows: Rows) -> bool:
    """Whether each update made something unseen, such as a revision, with the next of the type's own ids."""
    values = task.values(rows)
    if not type_.ids or tail(task.name) != "id" or any(type(value) is not int for value in values):
        return False
    ids = replace(task, name=type_.ids[0])
    highest = [
        max(ever, own(type_.ids[0]).evaluate(task.table.rows[row].scope))
        for row, (_, ever) in zip(rows, _highest(ids, type_, rows, "", ""), strict=True)
    ]
    unused = not any(task.history.holders(type_, type_.ids[0], value) for value in values)
    return unused and all(0 < value - top <= 10 for value, top in zip(values, highest, strict=True))


def _sequence(task: ValueTask, type_: LearnedType, rows: Rows) -> Expr | None:
    values, name = task.values(rows), task.name
    found = [_NUMBERED.fullmatch(str(value)) for value in values]
    if (
        type(values[0]) not in (int, str)
        or not all(found)
        or len({each[1] for each in found if each}) > 1
        or not found[0]
    ):
        return None
    prefix, numbers = found[0][1], [int(each[2]) for each in found if each]
    rule = None if prefix and name not in type_.keys else _counter(task, type_, rows, numbers, prefix)
    if rule is None or type(values[0]) is int:
        return rule
    return Concat((Const(prefix), rule)) if prefix else call("text", rule)


def _counter(task: ValueTask, type_: LearnedType, rows: Rows, numbers: list[int], prefix: str) -> Expr | None:
    name, key = task.name, task.name in (*type_.keys, *type_.ids)
    links = [
        link
        for link, _ in type_.links()
        if type_.fields[link].on_delete == "cascade"
        or (not type_.fields[link].many and stem(link) in task.history.types and stem(link) != "user")
    ]
    links = sorted(
        (link for link in links if all(task.table.column(own(link))[row] for row in rows)),
        key=lambda link: not type_.fields[link].scoping,
    )
    scoped = name not in type_.ids or any(
        len(task.history.holders(type_, name, value)) > 1 for value in task.values(rows)
    )
    for link in [*(links if scoped and not prefix else ()), ""]:
        highest = []
        for number, (living, ever) in zip(numbers, _highest(task, type_, rows, link, prefix), strict=True):
            if number <= living:
                break
            highest.append((living, ever))
        if len(highest) < len(rows):
            continue
        tight = all(number == living + 1 for number, (living, _) in zip(numbers, highest, strict=True))
        reuses = any(number <= ever for number, (_, ever) in zip(numbers, highest, strict=True))
        first = next((number for number, (_, ever) in zip(numbers, highest, strict=True) if not ever), 1)
        counts = first <= 2 and all(
            number == (ever + 1 if ever else first) for number, (_, ever) in zip(numbers, highest, strict=True)
        )
        positional = (
            not key
            and tight
            and (
                len(set(numbers)) > 1
                or tail(name) in ("position", "priority", "order", "sort_order", "index", "number")
            )
        )
        if (key and reuses and tight and not prefix) or positional:
            return call("above", name, link) if link else call("above", name)
        if link and counts and (key or len(set(numbers)) > 1):
            return call("next_within", name, link, *([first] if first != 1 else []))
        if not link and key and not reuses and (len(numbers) > 1 or numbers[0] < highest[0][1] + 1000):
            return call("next", f"{type_.name}.{name}")
    return None


def _highest(task: ValueTask, type_: LearnedType, rows: Rows, link: str, prefix: str) -> Iterator[tuple[int, int]]:
    """For each create: the highest number among the peers alive just before it, and among all that there had been."""
    history, name = task.history, task.name

    def number_in(value: Json) -> int:
        digits = str(value).removeprefix(prefix)
        return int(digits) if digits.isdecimal() and len(digits) < 20 else 0

    def ceiling(peer: Entity) -> int:
        guessed = (value for (each, _), value in peer.inferred.items() if each == name)
        held = [peer.fixed[name]] if name in peer.fixed else [*peer.values(name), *guessed]
        return max(map(number_in, held), default=0)

    @cache
    def highest_first(parent: Ref | None) -> list[tuple[int, Entity]]:
        peers = history.holders(type_, link, parent) if parent else type_.entities
        return sorted(((ceiling(peer), peer) for peer in peers), key=lambda each: -each[0])

    for example in (task.table.rows[row] for row in rows):
        t, parent = example.exchange.t, own(link).evaluate(example.scope) if link else None
        living = ever = 0
        for most, peer in highest_first(parent if isinstance(parent, Ref) else None):
            if most <= living:
                break
            if peer is not example.entity and (peer.born is None or peer.born < t):
                value = history.value(peer, name, t - 0.5)
                number = number_in(next(iter(peer.values(name)), UNKNOWN) if value is UNKNOWN else value)
                ever, living = max(ever, number), max(living, number * peer.alive(t - 0.5))
        yield living, ever
