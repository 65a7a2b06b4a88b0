"""Sorted keys that lie in several runs, of which some take away what others hold, read as one list."""

from bisect import bisect_left, insort
from collections.abc import Iterable
from math import inf
from typing import Any, NamedTuple

from sortedcontainers import SortedList

Key = tuple[Any, ...]  # the values that are sorted by, then the entity's number
_LONGEST_PLAIN = 4096  # A plain list is quicker to read, and up to here to change.
_STROLL = 16  # so many keys are quicker to read past than to search past


class Run:
    """Keys in ascending order, each behind the name of its group."""

    __slots__ = ("keys",)

    def __init__(self, keys: Iterable[Key]) -> None:
        self.keys: list[Key] | SortedList[Key] = sorted(keys)

    def place(self, key: Key) -> int:
        return bisect_left(self.keys, key) if isinstance(self.keys, list) else self.keys.bisect_left(key)

    def add(self, key: Key) -> None:
        if isinstance(keys := self._to_change(), list):
            insort(keys, key)
        else:
            keys.add(key)

    def remove(self, key: Key) -> None:
        del self._to_change()[self.place(key)]

    def _to_change(self) -> "list[Key] | SortedList[Key]":
        if isinstance(self.keys, list) and len(self.keys) > _LONGEST_PLAIN:
            self.keys = SortedList(self.keys)
        return self.keys


class _Stretch(NamedTuple):
    """One group's part of a run."""

    length: int
    sign: int
    run: Run
    group: str
    start: int


class Ascending:
    """The keys of groups that share no entity. A run with the sign -1 takes its keys away."""

    def __init__(self, runs: Iterable[tuple[int, Run]], groups: list[str]) -> None:
        self._stretches: list[_Stretch] = []
        for sign, run in runs:
            for group in groups if run.keys else ():
                start = run.place((group,))
                if length := run.place((group + "\0",)) - start:
                    self._stretches.append(_Stretch(length, sign, run, group, start))
        self._stretches.sort(key=lambda each: -each.length)
        self.length = sum(each.sign * each.length for each in self._stretches)
        self._read: dict[tuple[int, int], list[Key]] = {}

    def place(self, key: Key) -> int:
        """How many keys are lower."""
        return sum(sign * (run.place((group, *key)) - start) for _, sign, run, group, start in self._stretches)

    def ties(self, key: Key) -> tuple[int, int]:
        """Where the keys begin and end that differ from this one only in their entity."""
        return self.place(key[:-1]), self.place((*key[:-1], inf))

    def between(self, start: int, stop: int) -> list[Key]:
        if (start, stop) not in self._read:
            keys: list[Key] = []
            stroll = _STROLL
            while (at := start + len(keys)) < stop:
                place, key = self._at_or_before(at, stroll)
                keys += self._onward(key, stop - place)[at - place : stop - place]
                stroll = -1  # Keys that were taken away have cut that short.
            self._read[start, stop] = keys
        return self._read[start, stop]

    def _at_or_before(self, wanted: int, stroll: int) -> tuple[int, Key]:
        """The place and key of one that is at most `stroll` before the wanted place; with -1, of the one at it."""
        best: tuple[int, Key] = 0, ()
        for each in self._stretches:
            if wanted - best[0] <= stroll:
                break
            if each.sign < 0:
                continue
            others = [other.sign * other.length for other in self._stretches if other is not each]
            low = min(max(wanted - sum(size for size in others if size > 0), 0), each.length - 1)
            high = min(wanted - sum(size for size in others if size < 0), each.length - 1)
            while low <= high and wanted - best[0] > stroll:
                middle = (low + high) // 2
                key = each.run.keys[each.start + middle][1:]
                if (place := self.place(key)) <= wanted:
                    best, low = max(best, (place, key)), middle + 1
                else:
                    high = middle - 1
        return best

    def _onward(self, first: Key, wanted: int) -> list[Key]:
        """The keys from this one on: about as many as are wanted, or fewer where many were taken away."""
        held: list[Key] = []
        taken: list[Key] = []
        ends = []
        wanted += min(sum(each.length for each in self._stretches if each.sign < 0), wanted)
        for length, sign, run, group, start in self._stretches:
            begin = run.place((group, *first))
            keys = [key[1:] for key in run.keys[begin : min(begin + wanted, start + length)]]
            (held if sign > 0 else taken).extend(keys)
            ends += keys[-1:] if begin + wanted < start + length else []
        held.sort()
        for key in taken:
            if (at := bisect_left(held, key)) < len(held) and held[at] == key:
                del held[at]
        return held[: bisect_left(held, (*min(ends), inf))] if ends else held


class Arranged(NamedTuple):
    """An ascending list read in either direction, with its ties in either order of creation."""

    keys: Ascending
    descending: bool
    newest_first: bool

    def between(self, start: int, stop: int) -> list[Key]:
        length = self.keys.length
        start, stop = min(start, length), min(stop, length)
        if self.descending:
            return self._upward(length - stop, length - start)[::-1]
        return self._upward(start, stop)

    def place(self, key: Key) -> int:
        place = self.keys.place(key)
        if self.descending != self.newest_first:
            place = sum(self.keys.ties(key)) - 1 - place
        return self.keys.length - 1 - place if self.descending else place

    def _upward(self, start: int, stop: int) -> list[Key]:
        if start == stop:
            return []
        before = max(start - 1, 0)
        around = self.keys.between(before, min(stop + 1, self.keys.length))
        if self.descending == self.newest_first:
            return around[start - before : stop - before]
        keys: list[Key] = []
        while (at := start + len(keys)) < stop:
            tied, end = around[at - before][:-1], at + 1
            while end - before < len(around) and around[end - before][:-1] == tied:
                end += 1
            if end > stop or (at == start > 0 and around[0][:-1] == tied):  # The ties reach beyond the page.
                low, high = self.keys.ties(around[at - before])
                keys += self.keys.between(low + high - min(end, stop), low + high - at)[::-1]
            else:
                keys += around[at - before : end - before][::-1]
        return keys
