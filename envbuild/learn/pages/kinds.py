"""Which kind of thing each page of one script is about. `?do=show&id=3` and `?do=edit&id=3` do not say so."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from urllib.parse import parse_qsl

from networkx.utils import UnionFind

from envbuild.codecs.pages.addresses import Addresses, parts_of
from envbuild.environments.topics import noun_of
from envbuild.learn.pages.session import Session, Visit
from envbuild.names import word_set, words
from envbuild.wire import first

_SHOWING = word_set("show view detail display form")
_Link = tuple[str, str]  # the words that choose its page, and its key


def find_kinds(session: Session) -> dict[str, str]:
    """By the words that choose a page: a noun. Pages whose links always stand together with one key share theirs."""
    agreeing: dict[tuple[str, str], set[str]] = defaultdict(set)
    for (ours, key), (theirs, other) in _neighbours(session):
        agreeing[ours, theirs].add(key if key == other else "")
    groups = UnionFind(each for pair in agreeing for each in pair)
    for pair in (pair for pair, keys in agreeing.items() if "" not in keys and len(keys) > 1):
        groups.union(*pair)
    kinds: dict[str, str] = {}
    for group in sorted(map(sorted, groups.to_sets())):
        nouns = Counter(filter(None, map(_noun, group)))
        unnamed = "item" + "_other" * len({each for each in kinds.values() if each.startswith("item")})
        kinds |= dict.fromkeys(group, max(nouns, key=nouns.__getitem__, default=unnamed))
    only = next(iter(kinds.values())) if len(set(kinds.values())) == 1 else ""
    for visit in (*session.writes, *(each.visit for each in session.pages)):
        # A form or a list without a key or a noun is about what it leads to, or about all that there is.
        chosen, led_to = session.addresses.chosen(visit.address), session.addresses.chosen(_location(visit))
        if chosen and chosen not in kinds and not _noun(chosen) and (kind := kinds.get(led_to, only)):
            kinds[chosen] = kind
    return kinds


def _neighbours(session: Session) -> Iterator[tuple[_Link, _Link]]:
    """A call and where it leads, and the links that follow each other in a page."""
    addresses = session.addresses
    for page in session.pages:
        links = [link for _, address in page.root.links() for link in _link(address, addresses)]
        yield from pairwise(links)
        yield from ((own, each) for own in _link(page.visit.address, addresses) for each in (own, *links))
    for write in session.writes:
        yield from (
            (own, each) for own in _link(write.address, addresses) for each in _link(_location(write), addresses)
        )


def _link(address: str, addresses: Addresses) -> list[_Link]:
    pairs = parse_qsl(parts_of(address)[1])
    keys = (value for name, value in pairs if name == "id" or value in addresses.named.get(f"?{name}=", ()))
    return [(chosen, key) for key in keys if (chosen := addresses.chosen(address))][:1]


def _location(visit: Visit) -> str:
    return first(visit.real.response_headers, "location") or ""


def _noun(chosen: str) -> str:
    return noun_of("_".join(each for each in words(chosen) if each not in _SHOWING))
