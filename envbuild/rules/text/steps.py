"""The steps of a text pipeline, by name."""

import html
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from envbuild import effort
from envbuild.rules.near_match import unknown_word
from envbuild.rules.text import encodings, excerpts, markup

LEADING_SYMBOLS = {"hash": "#", "at": "@", "slash": "/", "dot": ".", "dollar": "$", "plus": "+", "colon": ":"}

Check = Callable[[str, Sequence[str]], None]


def _words(choices: Collection[str], most: int = 1) -> Check:
    def check(name: str, arguments: Sequence[str]) -> None:
        if len(arguments) > most:
            raise ValueError(f"text step {name} has too many arguments: it takes {most or 'none'}")
        for argument in arguments:
            if argument not in choices:
                raise unknown_word(f"argument of text step {name}:", argument, choices)

    return check


def _entities(name: str, arguments: Sequence[str]) -> None:
    for argument in arguments:
        if argument != "letters" and len(html.unescape(f"&{argument};")) != 1:
            raise ValueError(f"{argument!r} in text step {name} is not an HTML entity such as amp, lt or #39")


def _count_and_ending(name: str, arguments: Sequence[str]) -> None:
    if not arguments or not re.fullmatch(r"[1-9][0-9]{0,8}", arguments[0]):
        raise ValueError(f"text step {name} needs a count first, as in {name}(50,dots)")
    _words(excerpts.ENDINGS)(name, arguments[1:])


_NO_ARGUMENTS = _words((), most=0)


@dataclass(frozen=True)
class Kind:
    run: Callable[..., str | None]
    check: Check = _NO_ARGUMENTS


KINDS = {
    "trim": Kind(str.strip),
    "trim-end": Kind(str.rstrip),
    "collapse": Kind(lambda text: " ".join(text.split())),
    "lf": Kind(lambda text: re.sub(r"\r\n?", "\n", text)),
    "crlf": Kind(lambda text: re.sub(r"\r\n?|\n", "\r\n", text)),
    "final-newline": Kind(lambda text: text if not text or text.endswith("\n") else text + "\n"),
    "first-line": Kind(lambda text: re.split(r"\r?\n", text, maxsplit=1)[0]),
    "lower": Kind(str.lower),
    "upper": Kind(str.upper),
    "title": Kind(str.title),
    "title-words": Kind(lambda text: re.sub(r"\S+", lambda word: word[0].capitalize(), text)),
    "upper-initials": Kind(lambda text: re.sub(r"(?<!\S)\S", lambda initial: initial[0].upper(), text)),
    "capitalise": Kind(str.capitalize),
    "upper-first": Kind(lambda text: text[:1].upper() + text[1:]),
    "strip-leading": Kind(lambda text, name="hash": text.removeprefix(LEADING_SYMBOLS[name]), _words(LEADING_SYMBOLS)),
    "escape": Kind(markup.escape, _entities),
    "escape-once": Kind(markup.escape_once, _entities),
    "unescape": Kind(markup.unescape),
    "strip-tags": Kind(markup.strip_tags),
    "strip-comments": Kind(lambda text: markup.COMMENT.sub("", text)),
    "typography": Kind(markup.typography, _words([*markup.TYPOGRAPHIC_FORMS, "symbols"], most=2)),
    "paragraphs": Kind(markup.paragraphs),
    "blocks": Kind(markup.blocks),
    "wrap": Kind(lambda text: f"<p>{text}</p>" if text else ""),
    "markdown": Kind(markup.markdown, _words(["breaks"])),
    "characters": Kind(excerpts.first_characters, _count_and_ending),
    "clip": Kind(excerpts.clip, _count_and_ending),
    "whole-words": Kind(excerpts.whole_words, _count_and_ending),
    "words": Kind(excerpts.first_words, _count_and_ending),
    "percent": Kind(encodings.percent_encode, _words(encodings.PERCENT_KINDS)),
    "percent-decode": Kind(encodings.percent_decode),
    "base64": Kind(encodings.base64_encode, _words(["url", "unpadded"], most=2)),
    "base64-decode": Kind(encodings.base64_decode),
    "json": Kind(encodings.reserialise_json, _words([*encodings.JSON_LAYOUTS, "sorted", "ascii"], most=3)),
    **{name: Kind(partial(encodings.digest, name)) for name in encodings.DIGEST_LENGTHS},
}


class Step(NamedTuple):
    name: str
    arguments: tuple[str, ...] = ()

    def run(self, text: str) -> str | None:
        return KINDS[self.name].run(text, *self.arguments)

    def __str__(self) -> str:
        return f"{self.name}({','.join(self.arguments)})" if self.arguments else self.name


Pipeline = tuple[Step, ...]


def run(pipeline: Pipeline, text: str) -> str | None:
    for step in pipeline:
        result = step.run(text)
        if result is None:
            return None
        if len(result) > effort.MAX_CHARACTERS:
            raise effort.too_large()
        effort.step(slow=len(result) > 10_000)
        text = result
    return text
