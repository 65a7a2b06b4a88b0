"""The keys that a part of a page carries, in its addresses and attributes, and the siblings that they make rows of."""

import html
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from envbuild.codecs.pages.addresses import KEY, Addresses
from envbuild.codecs.pages.nodes import TEXT, Node

_KEY = re.compile(rf"(?<![\w.%:])(?<!\d-)(?:{KEY})(?![\w.%:]|-\d)|(?<=[a-z]_)[1-9]\d{{0,17}}$")
_KEYED_ATTRIBUTE = re.compile(r' (href|action|value|id|(?:data|hx)-[\w-]+)="([^"]{0,300}?\d[^"]{0,300})"')
_LINK = re.compile(r' (?:href|action|hx-(?:get|post|put|patch|delete))="([^"]{1,600})"')
_ROW_TAGS = ("tr", "li", "option", "label")
_ADDRESS = re.compile(r"(?:https?://[^/]+)?(?=[/?])")


@dataclass(frozen=True, slots=True)
class Run:
    """Siblings that are the rows of one list. `place` is where each has its key, as `keys_in` names it."""

    tag: str
    place: str
    rows: tuple[Node, ...]
    keys: tuple[str, ...]


def without_keys(text: str) -> str:
    return _KEY.sub("#", text)


def places_in(attribute: str, value: str) -> Iterator[tuple[str, str]]:
    """Each key in an attribute's value, after its place: the path before it, its parameter, or the attribute."""
    origin = _ADDRESS.match(value) or (re.match("", value) if attribute in ("href", "action") else None)
    for found in _KEY.finditer(value, origin.end() if origin else 0):
        before = value[origin.end() if origin else 0 : found.start()]
        if origin and "?" in before:
            yield "?" + re.split(r"[?&]", before)[-1], found[0]
        elif origin:
            yield "/" + without_keys(before).lstrip("/"), found[0]
        elif found.end() == len(value) and " " not in value:
            yield f"{attribute}={without_keys(before)}", found[0]


@lru_cache(maxsize=20_000)
def keys_in(markup: str, addresses: Addresses) -> dict[str, str]:
    """By place. A place that has several keys belongs to a list inside, and is left out."""
    found: dict[str, str] = {}
    for place, key in _keys(markup, addresses):
        found[place] = key if found.get(place, key) == key else ""
    return {place: key for place, key in found.items() if key}


def keys_among(markup: str, addresses: Addresses) -> set[str]:
    return {key for _, key in _keys(markup, addresses)}


def _keys(markup: str, addresses: Addresses) -> Iterator[tuple[str, str]]:
    for attribute, written in dict.fromkeys(_KEYED_ATTRIBUTE.findall(markup)):
        value = html.unescape(written)
        # A script's `id` is of another kind for each of its pages, as if those had paths of their own.
        kind = addresses.kinds.get(addresses.chosen(value)) if addresses.kinds and "id=" in value else None
        under_slug = [each for each in addresses.words(value) if addresses.is_key(*each)] if addresses.named else []
        if any(not re.fullmatch(KEY, key) for _, key in under_slug):
            yield from under_slug
        else:
            for place, key in places_in(attribute, value):
                yield f"/{kind}/" if kind and place == "?id=" else place, key
    for written in dict.fromkeys(_LINK.findall(markup)) if addresses.named else ():
        yield from (
            each for each in addresses.words(html.unescape(written)) if each[1] in addresses.named.get(each[0], ())
        )


def with_runs(
    families: list[list[Node]], is_live: Callable[[str], bool], addresses: Addresses
) -> list[list[Node | Run]]:
    """Each list of siblings, with its rows gathered. A menu that never changes, and shows nothing live, has none."""
    gathered: list[list[Node | Run]] = [list(each) for each in families]
    votes = Counter(place for family in families for place in _telling_apart(family, addresses))
    # A key in a path names the row's own page.
    for (tag, place), _ in sorted(votes.items(), key=lambda each: (-each[1], not each[0][1].startswith("/"))):
        runs = [_run(family, tag, place, addresses) for family in gathered]
        changes = len({each.keys for each in runs}) > 1
        if any(len(each.rows) > 1 for each in runs) and (changes or any(is_live(row.html) for row in runs[0].rows)):
            gathered = [_replaced(family, run) for family, run in zip(gathered, runs, strict=True)]
    return gathered


def _telling_apart(family: list[Node], addresses: Addresses) -> Iterator[tuple[str, str]]:
    for tag, count in Counter(each.tag for each in family if each.tag != TEXT).items():
        peers = [each for each in family if each.tag == tag and keys_in(each.html, addresses)] if count > 1 else []
        for one, other in (pair for pair in pairwise(peers) if _look_alike(*pair)):
            theirs = keys_in(other.html, addresses)
            differing = (place for place, key in keys_in(one.html, addresses).items() if theirs.get(place, key) != key)
            # Any control may have a number for its value.
            yield from ((tag, place) for place in differing if place != "value=" or tag in _ROW_TAGS)


def _look_alike(one: Node, other: Node) -> bool:
    named_alike = without_keys(one.attributes.get("id", "")) == without_keys(other.attributes.get("id", ""))
    # Rows may be striped, and then their only classes differ.
    return named_alike and (one.tag in _ROW_TAGS or one.classes == other.classes or bool(one.classes & other.classes))


def _run(family: list[Node | Run], tag: str, place: str, addresses: Addresses) -> Run:
    peers = (each for each in family if isinstance(each, Node) and each.tag == tag)
    keyed = {each: key for each in peers if (key := keys_in(each.html, addresses).get(place))}
    return Run(tag, place, tuple(keyed), tuple(keyed.values()))


def _replaced(family: list[Node | Run], run: Run) -> list[Node | Run]:
    """The run stands where its first row did. Wordless separators between its rows are lost."""
    if not run.rows:
        return family
    start, end = family.index(run.rows[0]), family.index(run.rows[-1])
    between = (each for each in family[start:end] if each not in run.rows)
    return [
        *family[:start],
        run,
        *(each for each in between if isinstance(each, Run) or re.search(r"\w", each.text)),
        *family[end + 1 :],
    ]
