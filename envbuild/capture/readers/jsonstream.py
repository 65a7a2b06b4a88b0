"""Walk a JSON document of any size, one value at a time.

The standard decoder reads each value from a window that moves over the file. So numbers and strings are exactly
those of `json.loads`, and the walk can go on after a damaged value, which event parsers cannot.
"""

import json
import re
from collections.abc import Callable, Collection, Iterator
from typing import IO

from envbuild.codecs.bodies import has_too_many_values
from envbuild.jsontypes import Json, JsonObject
from envbuild.limits import MAX_ENTRY_BYTES, MAX_HELD_ITEMS, MAX_JSON_VALUES, MIB, in_mib

_DECODER = json.JSONDecoder(strict=False)
_NOT_SPACE = re.compile(r"[^ \t\r\n]")
_NEXT_OBJECT = re.compile(r',\s{0,200}(?=\{\s{0,200}")')
_FIRST_WINDOW = 16 * 1024
_MAX_FAILURES = 1000  # each costs a pass over the window, so a file of nothing else is given up
_LONGEST_TOKEN = 512  # how near the window's end a failure may be due to that end


class BrokenJsonError(Exception):
    """The document cannot be read on from here. The message says where and why, and quotes nothing."""


class JsonStream:
    def __init__(self, file: IO[str]) -> None:
        self._file = file
        self._window = ""
        self._at = 0
        self._step = _FIRST_WINDOW
        self._lines_passed = 0
        self._failures = 0
        self._held = 0

    def peek(self) -> str:
        """The next character that is not white space, or "" at the end."""
        while not (found := _NOT_SPACE.search(self._window, self._at)):
            self._at = len(self._window)
            if not self._read_more():
                return ""
        self._at = found.start()
        return found.group()

    def value(self) -> Json:
        """Decode the next value whole."""
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._window, self._at)
            except json.JSONDecodeError as error:
                if error.pos < len(self._window) - _LONGEST_TOKEN and not error.msg.startswith("Unterminated"):
                    raise self._broken("is not valid JSON", error.pos) from None
                if not self._read_more():
                    ended = error.msg.startswith("Unterminated") or error.pos >= len(self._window.rstrip()) - 5
                    raise self._broken("is cut short" if ended else "is not valid JSON", error.pos) from None
            except RecursionError:
                raise self._broken("nests too deeply", self._at) from None
            except ValueError:
                raise self._broken("holds a number that is too long", self._at) from None
            else:
                # A number may go on beyond the window.
                length = end - self._at
                if not isinstance(value, int | float) or end + 2 < len(self._window) or not self._read_more():
                    self._at += length
                    return value

    def keys(self) -> Iterator[str]:
        """Enter an object. The caller reads each key's value before asking for the next key."""
        for _ in self._parts("{", "}"):
            if self.peek() != '"':
                raise self._unexpected()
            key: str = self.value()
            self._take(":")
            yield key

    def objects(self, is_item: Callable[[Json], bool]) -> Iterator[Json | BrokenJsonError]:
        """The items of an array. A damaged stretch gives an error, and the walk resumes at the next `is_item`."""
        self._take("[")
        while self.peek() != "]":
            try:
                yield self.value()
                if self.peek() != "]":
                    self._take(",")
            except BrokenJsonError as error:
                if not self._seek(is_item):
                    raise
                yield error
        self._take("]")

    def fill(self, target: JsonObject, enter: Collection[str], depth: int = 8) -> None:
        """Read an object into `target`, piece by piece under the keys in `enter`, so that a break loses little."""
        for key in self.keys():
            opening = self.peek() if key in enter and depth else ""
            if opening == "{":
                target[key] = {}
                self.fill(target[key], enter, depth - 1)
            elif opening == "[":
                items = target[key] = []
                for _ in self._parts("[", "]"):
                    self._held += 1
                    if self._held > MAX_HELD_ITEMS:
                        raise self._broken(f"passes the limit of {MAX_HELD_ITEMS:,} items", self._at)
                    if f"{key}[]" in enter and self.peek() == "{":
                        items.append({})
                        self.fill(items[-1], enter, depth - 1)
                    else:
                        items.append(self.value())
            else:
                target[key] = self.value()

    def _parts(self, opening: str, closing: str) -> Iterator[None]:
        self._take(opening)
        while self.peek() != closing:
            yield
            if self.peek() != closing:
                self._take(",")
        self._take(closing)

    def _seek(self, is_item: Callable[[Json], bool]) -> bool:
        """Move to the next object that `is_item`. No string holds a bare quote, so none can pass for one."""
        while self._failures < _MAX_FAILURES:
            if found := _NEXT_OBJECT.search(self._window, self._at):
                self._at = found.end()
                try:
                    if is_item(self._look_ahead()):
                        return True
                except BrokenJsonError:
                    continue
            else:
                self._at = max(self._at, len(self._window) - _LONGEST_TOKEN)
                if not self._read_more():
                    break
        return False

    def _look_ahead(self) -> Json:
        window, start = self._window, self._at
        value = self.value()
        self._at = start if self._window is window else 0  # A window that moved starts with this value.
        return value

    def _take(self, character: str) -> None:
        if self.peek() != character:
            raise self._unexpected()
        self._at += 1

    def _read_more(self) -> bool:
        pending = len(self._window) - self._at
        if pending > MAX_ENTRY_BYTES:
            raise self._broken(f"holds an entry over the limit of {in_mib(MAX_ENTRY_BYTES)}", self._at)
        if has_too_many_values(self._window, self._at):
            raise self._broken(f"holds an entry over the limit of {MAX_JSON_VALUES:,} values", self._at)
        more = self._file.read(min(max(self._step, pending), MAX_ENTRY_BYTES + 1 - pending))
        if not more:
            return False
        self._step = min(self._step * 4, MIB)
        self._lines_passed += self._window.count("\n", 0, self._at)
        self._window, self._at = self._window[self._at :] + more, 0
        return True

    def _unexpected(self) -> BrokenJsonError:
        return self._broken("is not valid JSON" if self.peek() else "is cut short", self._at)

    def _broken(self, problem: str, position: int) -> BrokenJsonError:
        self._failures += 1
        line = self._lines_passed + self._window.count("\n", 0, position) + 1
        return BrokenJsonError(f"{problem} at line {line}")


def json_lines(file: IO[str]) -> Iterator[Json | BrokenJsonError]:
    """The value on each line that is not blank, or an error for a line that holds none."""
    number = 0
    while line := file.readline(MAX_ENTRY_BYTES):
        number += 1
        if len(line) == MAX_ENTRY_BYTES:
            while line and not line.endswith("\n"):
                line = file.readline(MIB)
            yield BrokenJsonError(f"holds an entry over the limit of {in_mib(MAX_ENTRY_BYTES)} at line {number}")
        elif has_too_many_values(line):
            yield BrokenJsonError(f"holds an entry over the limit of {MAX_JSON_VALUES:,} values at line {number}")
        elif not line.isspace():
            try:
                yield _DECODER.decode(line)
            except (ValueError, RecursionError):
                problem = "is not valid JSON" if line.endswith("\n") else "is cut short"
                yield BrokenJsonError(f"{problem} at line {number}")
