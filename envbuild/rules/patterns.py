"""Regular expressions from an environment or a request: they mean what they do in `re`, and run under a time limit.

Only the `regex` package has such a limit. It reads a few things otherwise, so those are spelled out for it.
"""

import re
import warnings
from functools import lru_cache
from typing import TYPE_CHECKING

from envbuild import effort

if TYPE_CHECKING:
    import regex

MAX_SECONDS = 0.25
MAX_SIZE = 20_000  # characters, with each repeat written out as often as it must match: `regex` compiles it so

_WORD = r"[\p{L}\p{N}_]"
_EDGE = f"(?:(?<={_WORD})(?!{_WORD})|(?<!{_WORD})(?={_WORD}))"
_SETS = {r"\w": _WORD, r"\W": r"[^\p{L}\p{N}_]", r"\s": r"[\s\x1c-\x1f]", r"\S": r"[^\s\x1c-\x1f]"}
_NO_EDGE = f"(?!{_EDGE})" if re.match(r"\B", "") else rf"(?!{_EDGE}|\A\Z)"  # Python 3.14 changed it.
_ESCAPES = _SETS | {r"\b": _EDGE, r"\B": _NO_EDGE}
_ESCAPE = r"\\(?:N\{[^}]*\}|x..|u.{4}|U.{8}|[0-7]{1,3}|.)"
_MEMBER = re.compile(rf"({_ESCAPE}|.)(?:-({_ESCAPE}|.))?", re.DOTALL)
_TOKEN = re.compile(
    rf"(?P<escape>{_ESCAPE})"
    r"|(?P<set>\[\^?+)(?P<members>\]?+(?:\\.|[^\]\\])*+)\]"
    r"|(?P<comment>\(\?\#(?:\\.|[^)\\])*+\))"
    r"|\(\?(?P<on>[a-zA-Z]*)(?:-(?P<off>[a-z]+))?[:)]"
    r"|\{(?=[0-9,])(?P<least>[0-9]*)(?:,[0-9]*)?\}"
    r"|.",
    re.DOTALL,
)


def fullmatch(pattern: str, text: str, flags: int = 0) -> bool:
    """Raises `ValueError` for a pattern with a `flaw`, and `TooCostlyError` for a match that takes too long."""
    return _matches(pattern, text, flags, whole=True)


def search(pattern: str, text: str, flags: int = 0) -> bool:
    """As `fullmatch`, for any part of the text."""
    return _matches(pattern, text, flags, whole=False)


def flaw(pattern: str) -> str | None:
    """Why the pattern cannot be used, in words that follow its name."""
    try:
        _spelled_out(pattern)
    except ValueError as error:
        return str(error)
    return None


def _matches(pattern: str, text: str, flags: int, whole: bool) -> bool:
    compiled = _compiled(pattern, flags)
    effort.step(slow=True)
    try:
        return bool((compiled.fullmatch if whole else compiled.search)(text, timeout=MAX_SECONDS))
    except (TimeoutError, MemoryError):
        raise effort.TooCostlyError(f"a regular expression takes more than {MAX_SECONDS:g} seconds") from None


@lru_cache(maxsize=128)
def _compiled(pattern: str, flags: int) -> "regex.Pattern[str]":
    import regex  # Only a call that meets a pattern pays for loading it.

    # Version 1 has sets within sets. Its full case folding, by which `ß` is `ss`, is not `re`'s.
    try:
        return regex.compile(f"(?V1-f){_spelled_out(pattern)}", int(flags), cache_pattern=False)
    except (regex.error, RecursionError):
        raise ValueError("is not a regular expression") from None


@lru_cache(maxsize=1024)
def _spelled_out(pattern: str) -> str:
    too_large = ValueError(f"is longer than {MAX_SIZE:,} characters once its repeats are written out")
    if len(pattern) > MAX_SIZE:
        raise too_large
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(pattern)
    except (re.error, OverflowError, RecursionError, ValueError):
        raise ValueError("is not a regular expression") from None
    pieces, at, last = [], 0, 0
    sizes, modes = [0], [set[str]()]  # for each group that is open
    while token := _TOKEN.match(pattern, at):
        text, at = token[0], token.end()
        if "x" in modes[-1] and text == "#":
            at = pattern.find("\n", at) + 1 or len(pattern)
        if token["comment"] or ("x" in modes[-1] and text in "# \t\n\r\v\f"):
            continue
        if text[0] == "(":
            mode = (modes[-1] - set(token["off"] or "") - set("a" * ("u" in text))) | set(token["on"] or "")
            if text[-1] == ")":
                modes[-1] = mode
            else:
                sizes, modes = [*sizes, 1], [*modes, mode]
        elif text == ")":
            last, _ = sizes.pop(), modes.pop()
            sizes[-1] += last
        elif text == "+" or token["least"] is not None:
            copies = 1 if text == "+" else int(token["least"] or 0)
            sizes[-1] += last * copies
        else:
            last = len(text) if token["set"] else 1
            sizes[-1] += last
        if sizes[-1] > MAX_SIZE:
            raise too_large
        pieces.append(_spelled(token, is_ascii="a" in modes[-1]))
    return "".join(pieces)


def _spelled(token: re.Match[str], is_ascii: bool) -> str:
    def member(text: str) -> str:
        return re.escape(text) if len(text) == 1 else text if is_ascii else _SETS.get(text, text)

    if token["set"]:
        ranges = ("-".join(map(member, filter(None, ends))) for ends in _MEMBER.findall(token["members"]))
        return f"{token['set']}{''.join(ranges)}]"
    if token["escape"] and not is_ascii:
        return _ESCAPES.get(token[0], token[0])
    # A brace that begins no count would ask for a fuzzy match, and verbose mode would drop any kind of space.
    return f"\\{token[0]}" if token[0] == "{" or token[0].isspace() else token[0]
