"""A value that is another one spelled another way: a slug, a text put through a few steps, or a time."""

import re
from functools import lru_cache, partial

from envbuild.jsontypes import Json
from envbuild.learn.priors import values as bits
from envbuild.learn.priors.names import is_name_like, tail
from envbuild.learn.synthesis import cost
from envbuild.learn.synthesis.proposers.protocol import Proposals, Search
from envbuild.learn.synthesis.task import Proposal
from envbuild.learn.synthesis.values import Atom, ValueTask
from envbuild.names import words
from envbuild.rules import clock, slug, text
from envbuild.rules.expressions import Expr, call, own
from envbuild.rules.values import ABSENT, UNKNOWN

_SUFFIX = re.compile(r"(.+?)([-_])(\d{1,3})")


def resembles(source: Json, target: Json) -> bool:
    if type(source) not in (str, int, float) or type(target) not in (str, int, float):
        return False
    return _resembles(source, target)


@lru_cache(maxsize=16384)
def _resembles(source: Json, target: Json) -> bool:
    texts = type(source) is type(target) is str
    stems = (target, found[1] if (found := _SUFFIX.fullmatch(target)) else "") if texts else ()
    alike = texts and (text.resembles(source, target) or any(slug.resembles(source, each) for each in stems))
    return alike or clock.resembles(source, target)


def propose(task: ValueTask, search: Search) -> Proposals:
    for atom in task.nearby if type(task.targets[task.sample]) in (str, int, float) else ():
        if (atom.optional and not task.source) or atom.cost > 1 or (atom.cost and not atom.identifying):
            continue
        column = task.table.column(atom.expr)
        source, target = next(
            ((column[row], each) for row, each in task.targets.items() if column[row] and each), ("", "")
        )
        if not resembles(source, target) or not (
            tail(task.name) == "slug" or any(column[row] != each for row, each in task.targets.items() if column[row])
        ):
            continue
        pairs, size = _pairs(task, atom.expr), cost.source(task, atom) + bits.STEP
        if task.field_.clock or atom.clock or (task.mode == "reply" and clock.resembles(source, target)):
            filled = [(a, b) for a, b in pairs if a and b][:40]
            timely = (atom.clock or atom.sent) and all(resembles(a, b) for a, b in filled)
            if timely and (style := clock.fit(filled)):
                yield Proposal(call("time", atom.expr, style), size)
        elif type(source) is type(target) is str and (atom.sent or not source.startswith(("http:", "https:", "/"))):
            yield from _spellings(task, atom, pairs, size)


def _spellings(task: ValueTask, atom: Atom, pairs: list[tuple[Json, Json]], size: float) -> Proposals:
    # A slug that equals its title so far may still be a slug of it.
    named = tail(task.name) == "slug" and "slug" not in words(atom.name) and is_name_like(atom.name)
    changed, worded = any(a != b for a, b in pairs), any(" " in str(a) for a, _ in pairs)
    others = [(a, b) for a, b in _held_pairs(task, atom) if (a, b) not in pairs]
    if task.steady and len(others) > 1 and not any(resembles(a, b) for a, b in others):
        size += bits.IMPLAUSIBLE  # one likeness among entities that show none is chance
    if (changed or named) and (spelled := _slug(task, atom)):
        yield Proposal(spelled, bits.STEP + atom.cost + atom.sent if named else size + bits.STEP * (not worded))
    if changed and all(type(a) is type(b) is str and text.resembles(a, b) for a, b in pairs):
        held = [(a, b) for a, b in _held_pairs(task, atom) if text.resembles(a, b) and not atom.sent]
        style = task.spellings.fit("text", [*pairs, *held], task.name) or task.spellings.fit("text", pairs, task.name)
        if style is not None:
            yield Proposal(call("text", atom.expr, style), size + bits.STEP * worded)


def _pairs(task: ValueTask, source: Expr) -> list[tuple[Json, Json]]:
    column = task.table.column(source)
    return [(column[row], value) for row, value in task.targets.items() if column[row] not in (None, ABSENT, UNKNOWN)]


def _held_pairs(task: ValueTask, atom: Atom) -> list[tuple[str, str]]:
    """A sent text is judged by the field that stores it."""
    if task.held is None or (atom.sent and tail(atom.name) == tail(task.name)):
        return []
    pairs = _pairs(task.held, own(tail(atom.name)) if atom.sent else atom.expr)
    return [(a, b) for a, b in pairs if type(a) is type(b) is str and a and b]


def _slug(task: ValueTask, atom: Atom) -> Expr | None:
    column = task.table.column(atom.expr)
    unique_in = task.once("unique in", partial(_unique_in, task))
    pairs, suffixes = [], set()
    for row, target in task.targets.items():
        if (source := column[row]) in (None, ABSENT, UNKNOWN):
            continue
        if type(source) is not str or type(target) is not str or _outlived(task, row, source):
            return None
        found = _SUFFIX.fullmatch(target)
        if found and re.findall(r"\w+", source)[-1:] != [found[3]] and slug.resembles(source, found[1]):
            target = found[1]
            suffixes.add((found[2], int(found[3])))
        if slug.resembles(source, target):
            pairs.append((source, target))
        elif not any(slug.resembles(source, start) for start in _starts(target)):
            return None  # One that begins with the slug gave way to another entity that had it.
    # A held entity may have been renamed since; one that still looks like its slug shows how the application spells.
    held = [(a, b) for a, b in _held_pairs(task, atom) if slug.resembles(a, b)]
    held = [(a, b) for a, b in held if a[-1].isdigit() or not _SUFFIX.fullmatch(b)]
    style = task.spellings.fit("slug", [*pairs, *held], task.name) if pairs else None
    if style is None or (suffixes and task.mode == "read" and unique_in == task.name):
        return None
    spelled, chosen = call("slug", atom.expr, style), atom.sent and tail(atom.name) == tail(task.name)
    if not suffixes and (task.mode not in ("create", "update") or chosen):
        return spelled
    # It is free in the whole type, or else under one parent; if neither, it may repeat.
    parents = [name for name, each in task.type.fields.items() if each.link and not each.many] if task.type else []
    for link in ["", *sorted(parents, key=lambda name: not (task.type and task.type.fields[name].scoping))]:
        if task.once(("free", unique_in, link), partial(_is_free, task, unique_in, link)):
            return call(
                "unique", spelled, unique_in, *min(suffixes, default=("", 2) if link else ()), *filter(None, [link])
            )
    return spelled


def _unique_in(task: ValueTask) -> str:
    """The field in which a slug has to be free: the stored slug, or a copy that more entities were seen with."""
    fields, entities = (task.type.fields, task.type.entities[:300]) if task.type else ({}, [])
    row = task.sample
    twins = (
        atom for atom in task.table.index(task.atoms).valued(row, task.targets[row]) if not atom.sent and not atom.cost
    )
    copies = [atom.name for atom in twins if atom.name in fields and task.fits(atom.expr, task.rows)]
    best_known = max([task.name, *copies], key=lambda name: sum(bool(each.values(name)) for each in entities))
    return "slug" if task.mode == "read" and "slug" in fields else best_known


def _starts(target: str) -> list[str]:
    """The text without its last word, and so on for a few more."""
    return [target[: each.start()] for each in list(re.finditer("[-_]", target[:200]))[-6:]]


def _outlived(task: ValueTask, row: int, title: str) -> bool:
    """A slug that stayed as it was while its title grew was kept, not cut to length."""
    kept = task.mode == "update" and task.table.column(task.old)[row] == task.targets[row]
    return kept and len(words(title.lower())) > len(words(task.targets[row]))


def _is_free(task: ValueTask, name: str, link: str) -> bool:
    """Whether no two living entities with the same link have one value of the field."""
    living = (each for each in task.type.entities[:300] if each.died is None) if task.type else ()
    latest = [
        repr((value, each.era, each.values(link)[-1:])) for each in living for value in each.values(name)[-1:] if value
    ]
    return len(set(latest)) == len(latest)
