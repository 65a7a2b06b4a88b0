"""Find the words in a session's addresses that are keys, and the parameters that choose the kind of page."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

from envbuild.codecs.pages.addresses import KEY, Addresses
from envbuild.environments.topics import VERBS
from envbuild.learn.exchanges import spread
from envbuild.learn.pages.session import Page, Session
from envbuild.learn.priors.structure import may_name_a_call
from envbuild.rules import slug

_LINK = re.compile(r' (?:href|action)="([^"]{1,400})"')
_MOST_COMPARED = 8  # pages of one value, and values of one parameter
_Standing = tuple[str, str, str]  # of a word in a link: its place, the elements around it, and the rest of the path


def find_choosers(session: Session) -> dict[str, list[str]]:
    """A filter leaves two kinds of page at most, with rows and without, so three show that a parameter chooses."""
    by_path: dict[str, list[Page]] = defaultdict(list)
    for page in (each for each in session.pages if not each.is_refusal):
        by_path[page.visit.template].append(page)
    found: dict[str, list[str]] = defaultdict(list)
    for path, pages in by_path.items():
        sent = dict.fromkeys(name for each in pages for name in each.visit.call.query)
        words = [
            name for name in sent if all(may_name_a_call(each.visit.call.query.get(name, "none")) for each in pages)
        ]
        posted = {name for each in session.writes if each.template == path for name in each.call.query}
        # `action` is taken for the name of the operation wherever a script has it.
        found[path] = ["action"] * any(each.visit.call.variant for each in pages)
        words = [each for each in words if not any(each in page.root.controls for page in pages)]
        for name in words:
            groups: dict[str, list[Page]] = defaultdict(list)
            for each in pages:
                groups[repr([each.visit.call.variant, *map(each.visit.call.query.get, found[path])])].append(each)
            needed = 2 if found[path] or name in posted else 3
            found[path] += [name] * any(_makes_kinds(each, name, needed) for each in groups.values())
        # Two parts of a site may look alike. Every page then says which it is in, and so do the forms of both.
        for name in (each for each in words if found[path] and each not in found[path]):
            told = {str(each.call.query.get(name)) for each in session.writes if each.template == path}
            found[path] += [name] * (len(told) > 1 and all(name in each.visit.call.query for each in pages))
    return {path: names for path, names in found.items() if names}


def _makes_kinds(pages: list[Page], name: str, needed: int) -> bool:
    """Whether so many of the parameter's values each give a page with parts that the others never have."""
    by_value: dict[str, list[Page]] = defaultdict(list)
    for each in pages:
        by_value[str(each.visit.call.query.get(name))].append(each)
    if len(by_value) < needed:
        return False
    outlines = [[each.root.outline for each in spread(held, _MOST_COMPARED)] for held in by_value.values()]
    kinds = [(frozenset.intersection(*each), frozenset().union(*each)) for each in outlines[:_MOST_COMPARED]]
    return any(
        all(one[0] - other[1] and other[0] - one[1] for one, other in combinations(some, 2))
        for some in combinations(kinds, needed)
    )


def find_named_keys(session: Session) -> dict[str, set[str]]:
    """Where two typed texts turned up in addresses, so do the keys of what was there before, in the same lists."""
    named = {place: words for place, words in _made_of_typed(session).items() if len(words) > 1}
    links: dict[_Standing, set[str]] = defaultdict(set)
    lists: set[_Standing] = set()
    for page in session.pages if named else ():
        for standing, words in _linked_words(page, session.addresses).items():
            links[standing] |= words
            lists |= {standing} if len(words) > 1 and words & named.get(standing[0], set()) else set()
    return {
        place: made.union(*(links[each] - VERBS - {""} for each in lists if each[0] == place))
        for place, made in named.items()
    }


def _linked_words(page: Page, addresses: Addresses) -> dict[_Standing, set[str]]:
    found: dict[_Standing, set[str]] = defaultdict(set)
    for around, address in page.root.links():
        words = list(addresses.words(address))
        for at, (place, word) in enumerate(words):
            found[place, around, repr(words[at + 1 :]) if place[0] == "/" else ""].add(word)
    return found


def _made_of_typed(session: Session) -> dict[str, set[str]]:
    since: dict[tuple[str, str], int] = {}
    for epoch, address in _addresses(session):
        words = list(session.addresses.words(address))
        # Beside a number, a slug is only there to be read.
        if not any(re.fullmatch(KEY, word) for _, word in words[-2:]):
            since |= {each: epoch for each in words if each not in since}
    asked = {f"?{name}=" for each in session.pages for name in each.root.controls if name in each.visit.call.query}
    found: dict[str, set[str]] = defaultdict(set)
    for (place, word), epoch in since.items():
        typed = (text for text, (write, _) in session.typed.items() if write.epoch < epoch)
        if place not in asked and any(word == text or slug.resembles(text, word) for text in typed):
            found[place] |= set() if re.match(rf"(?:{KEY})\b", word) else {word}
    return found


def _addresses(session: Session) -> Iterator[tuple[int, str]]:
    """Each once, with the number of writes before the page that first links to it."""
    seen: set[str] = set()
    for page in session.pages:
        for address in dict.fromkeys([page.visit.real.path, *_LINK.findall(page.root.html)]):
            if address not in seen:
                seen.add(address)
                yield page.visit.epoch, html.unescape(address)
