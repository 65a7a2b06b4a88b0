"""The steps worth trying on some pairs, in stages. A pipeline takes at most one step from each stage, in order."""

import html
import re
from collections.abc import Iterator, Sequence
from itertools import product

from envbuild.rules.text import encodings, markup
from envbuild.rules.text.excerpts import ENDINGS
from envbuild.rules.text.likeness import SHORTEST_EXCERPT
from envbuild.rules.text.steps import LEADING_SYMBOLS, Step

Pair = tuple[str, str]

_CASES = ("lower", "upper", "title", "title-words", "upper-initials", "capitalise", "upper-first")


def stages(pairs: Sequence[Pair]) -> list[list[Step]]:
    changed = [(source, result) for source, result in pairs if source != result]
    results = "\n".join(result for _, result in changed)
    encoders = list(_encoders(changed))
    proposed = [
        _named("base64-decode", "percent-decode"),
        _named("lf", "crlf", "first-line")
        if any(_lines(source) != _lines(result) for source, result in changed)
        else [],
        _named("strip-tags", "strip-comments"),
        _named("unescape"),
        _named("trim", "trim-end", "collapse"),
        [Step("strip-leading", (name,)) for name in LEADING_SYMBOLS],
        _named(*_CASES) if encoders or any(_recased(*pair) for pair in changed) else [],
        list(_excerpts(changed)),
        list(_typographers(changed)),
        list(_escapes(changed)),
        [*_named("paragraphs", "blocks", "wrap", "markdown"), Step("markdown", ("breaks",))] if "<" in results else [],
        encoders,
        _named("final-newline") if results.endswith("\n") else _named("trim-end") if "<" in results else [],
    ]
    return [stage for stage in proposed if stage]


def _named(*names: str) -> list[Step]:
    return [Step(name) for name in names]


def _lines(text: str) -> tuple[int, int]:
    return text.count("\r"), text.count("\n")


def _recased(source: str, result: str) -> bool:
    """Whether some word of the result is in the source only in another case."""
    folded = source.casefold()
    return any(word not in source and word.casefold() in folded for word in re.findall(r"\w+", result)[:200])


def _typographers(pairs: Sequence[Pair]) -> Iterator[Step]:
    if not any(re.search("[‘’“”–—…×™″′]", markup.unescape(result)) for _, result in pairs):
        return
    for form in markup.TYPOGRAPHIC_FORMS:
        yield Step("typography", (form,))
        if any(re.search(markup.SYMBOLS, source) for source, _ in pairs):
            yield Step("typography", (form, "symbols"))


def _escapes(pairs: Sequence[Pair]) -> Iterator[Step]:
    """The entities are read off the results, so any dialect of escaping is found without being listed."""
    added = {
        name
        for source, result in pairs
        for name in set(markup.ENTITY.findall(result))
        if result.count(f"&{name};") > source.count(f"&{name};") or f"&{name};{name};" in result
    }
    characters = {name: html.unescape(f"&{name};") for name in added}
    names = {name for name, character in characters.items() if len(character) == 1 and character.isascii()}
    if any(
        len(character) == 1 and character.isalpha() and not character.isascii() for character in characters.values()
    ):
        names.add("letters")
    if names & {"lt", "quot"} and not any("&" in source for source, _ in pairs):
        names.add("amp")
    if "lt" in names and not any(">" in source for source, _ in pairs):
        names.add("gt")
    if names:
        yield from (Step(name, tuple(sorted(names))) for name in ("escape", "escape-once"))


def _excerpts(pairs: Sequence[Pair]) -> Iterator[Step]:
    bodies = [(source, result.removesuffix("\n").removesuffix("</p>").removeprefix("<p>")) for source, result in pairs]
    marked = [name for name, mark in ENDINGS.items() if mark and any(body.endswith(mark) for _, body in bodies)]
    for ending in [*marked, "none"]:
        cuts = [cut for source, body in bodies if (cut := _cut(source, body, ENDINGS[ending]))]
        if not cuts:
            continue
        length = max(len(kept) for kept, _ in cuts)
        yield Step("characters", (str(length), ending))
        if ending != "none":
            yield Step("clip", (str(length + len(ENDINGS[ending])), ending))
        yield Step("words", (str(max(len(kept.split()) for kept, _ in cuts)), ending))
        # The two ends of the range of limits stand for all between them.
        longest = min(len(kept) + len(next_word) for kept, next_word in cuts)
        yield from (Step("whole-words", (str(limit), ending)) for limit in sorted({length, max(length, longest)}))


def _cut(source: str, body: str, mark: str) -> tuple[str, str] | None:
    """What an excerpt kept and the first word that it left out; None when `body` is no excerpt ending in `mark`."""
    kept = markup.unescape(body.removesuffix(mark))
    if not body.endswith(mark) or not kept.strip() or (not mark and len(kept) < SHORTEST_EXCERPT):
        return None
    if sum(map(str.isalnum, kept)) >= sum(map(str.isalnum, markup.unescape(markup.strip_tags(source)))):
        return None
    return kept, source.partition(f"{kept} ")[2].partition(" ")[0]


def _encoders(pairs: Sequence[Pair]) -> Iterator[Step]:
    results = [result for _, result in pairs]
    for name, length in encodings.DIGEST_LENGTHS.items():
        if all(re.fullmatch(f"[0-9a-f]{{{length}}}", result) for result in results):
            yield Step(name)
    if any(re.search(r"%[0-9A-F]{2}|\+", result) for result in results) and not any(" " in r for r in results):
        yield from (Step("percent", (kind,)) for kind in encodings.PERCENT_KINDS)
    if all(encodings.base64_decode(result) for result in results):
        yield from (Step("base64", flags) for flags in [(), ("url",), ("url", "unpadded")])
    if all(result.startswith(("{", "[")) for result in results):
        for flags in product(encodings.JSON_LAYOUTS, ["", "sorted"], ["", "ascii"]):
            yield Step("json", tuple(filter(None, flags)))
