"""Line up the children of elements that stand at one place of several pages."""

import re

from envbuild.codecs.pages.keys import Run, without_keys
from envbuild.codecs.pages.nodes import TEXT, Node

Child = Node | Run
_MOST_PAIRS = 40_000  # past this, two lists of siblings are lined up only where they are the same


def columns_of(families: list[list[Child]]) -> list[dict[int, Child]]:
    """Each column holds the children that are one part of the template, by the number of their family."""
    columns: list[dict[int, Child]] = []
    for number, family in sorted(enumerate(families), key=lambda each: -len(each[1])):
        merged: list[dict[int, Child]] = []
        column_at = child_at = 0
        for column, child in [
            *_pairs([next(iter(each.values())) for each in columns], family),
            (len(columns), len(family)),
        ]:
            apart = [*columns[column_at:column], *({number: each} for each in family[child_at:child])]
            merged += sorted(apart, key=_leads_onward) if column_at < column and child_at < child else apart
            if child < len(family):
                columns[column][number] = family[child]
                merged.append(columns[column])
            column_at, child_at = column + 1, child + 1
        columns = merged
    return columns


def _leads_onward(column: dict[int, Child]) -> bool:
    """No page of a two-page list has both links, so none shows their order."""
    return any(isinstance(each, Node) and each.attributes.get("rel") == "next" for each in column.values())


def without_nonces(name: str) -> str:
    """Some frameworks make each form's name or id unique."""
    return re.sub(r"[-_][0-9a-f]{8}$|[0-9a-f]{13,40}$", "", name)


def _pairs(ours: list[Child], theirs: list[Child]) -> list[tuple[int, int]]:
    """The positions that go together, in order, with the greatest likeness in all."""
    start = 0
    while start < min(len(ours), len(theirs)) and _is_same(ours[start], theirs[start]):
        start += 1
    pairs, ours, theirs = [(at, at) for at in range(start)], ours[start:], theirs[start:]
    if len(ours) * len(theirs) > _MOST_PAIRS:
        return pairs
    scores = [[_likeness(one, other) for other in theirs] for one in ours]
    best = [[0.0] * (len(theirs) + 1) for _ in range(len(ours) + 1)]
    for row in reversed(range(len(ours))):
        for at in reversed(range(len(theirs))):
            best[row][at] = max(best[row + 1][at], best[row][at + 1], scores[row][at] + best[row + 1][at + 1])
    row = at = 0
    while row < len(ours) and at < len(theirs):
        if scores[row][at] > 0 and best[row][at] == scores[row][at] + best[row + 1][at + 1]:
            pairs.append((start + row, start + at))
            row, at = row + 1, at + 1
        elif best[row][at] == best[row + 1][at]:
            row += 1
        else:
            at += 1
    return pairs


def _is_same(one: Child, other: Child) -> bool:
    return isinstance(one, Node) and isinstance(other, Node) and (one.tag, one.html) == (other.tag, other.html)


def _likeness(one: Child, other: Child) -> float:
    if one.tag != other.tag or isinstance(one, Run) != isinstance(other, Run):
        return 0
    if isinstance(one, Run) or isinstance(other, Run):
        return 10 * (isinstance(one, Run) and isinstance(other, Run) and one.place == other.place)
    if one.html == other.html:
        return 8
    if one.tag == TEXT:
        return 1
    score = 1.0
    for name in ("id", "name", "type", "rel"):
        ours, theirs = (without_keys(without_nonces(each.attributes.get(name, ""))) for each in (one, other))
        if ours and theirs and ours != theirs:
            return 0
        score += 2 * bool(ours and theirs)
    if one.classes and other.classes:
        if one.classes.isdisjoint(other.classes) and score == 1:
            return 0
        score += 3 * len(one.classes & other.classes) / len(one.classes | other.classes)
    score += without_keys(one.attributes.get("href", "a")) == without_keys(other.attributes.get("href", "b"))
    score += 2 * (one.text.strip() == other.text.strip())
    return score + min(len(one.html), len(other.html)) / max(len(one.html), len(other.html))
