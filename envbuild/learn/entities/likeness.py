"""Which sites show the same things. A key and a distinctive field must agree; equal integers never suffice."""

from collections import Counter, defaultdict
from functools import cache
from itertools import islice

from networkx.utils import UnionFind

from envbuild.environments.queries import plain_name
from envbuild.jsontypes import Json, JsonObject
from envbuild.learn.entities.sites import Site
from envbuild.learn.naming import is_blank, is_id_like, is_name_like
from envbuild.rules import clock
from envbuild.rules.tokens import looks_random

_MOST_RIVALS = 12
_MOST_PAIRS = 40


def cluster_sites(sites: list[Site]) -> list[list[Site]]:
    groups = UnionFind(sites)
    holders: dict[tuple[str, Json], list[tuple[Site, JsonObject]]] = defaultdict(list)
    judged: set[tuple[Site, Site]] = set()
    by_id = cache(_by_id)
    for site in sites:
        for name, value, data in _marks(site):
            rivals = holders[name, value]
            for other, theirs in rivals:
                if groups[other] is groups[site] or (site, other) in judged or bool(site.ids) != bool(other.ids):
                    continue
                if site.ids:
                    judged.add((site, other))
                if _same_by_id(site, other, by_id) if site.ids else _same_without_id(_scalars(data), _scalars(theirs)):
                    groups.union(site, other)
            if len(rivals) < _MOST_RIVALS and all(other is not site for other, _ in rivals):
                rivals.append((site, data))
    _join_by_route(sites, groups)
    clusters: dict[Site, list[Site]] = defaultdict(list)
    for site in sites:
        clusters[groups[site]].append(site)
    return list(clusters.values())


def _marks(site: Site) -> list[tuple[str, Json, JsonObject]]:
    marks = {}
    for each in site.sample:
        for name, value in each.data.items():
            if (type(value) is str and 1 < len(value) < 300) or (type(value) is int and value > 10**6):
                marks["id" if name in site.ids else plain_name(name), value] = each.data
    return [(name, value, data) for (name, value), data in marks.items()]


def _scalars(data: JsonObject) -> JsonObject:
    return {
        plain_name(name): value
        for name, value in data.items()
        if type(value) in (str, int, float) and not is_blank(value)
    }


def _by_id(site: Site, name: str) -> dict[str, list[JsonObject]]:
    held: dict[str, list[JsonObject]] = defaultdict(list)
    for each in site.sightings:
        if name in each.data:
            versions = held[str(each.data[name])]
            versions[1:] = [each.data] if versions else []
            versions[:1] = versions[:1] or [each.data]
    return held


def _same_by_id(ours: Site, theirs: Site, by_id: Json) -> bool:
    shared = [(a, b) for a in ours.ids for b in theirs.ids if plain_name(a) == plain_name(b)]
    for our_id, their_id in shared or [(ours.ids[0], theirs.ids[0])]:
        mine, others = by_id(ours, our_id), by_id(theirs, their_id)
        keys = [key for key in min(mine, others, key=len) if key in mine and key in others][:_MOST_PAIRS]
        common = _common(mine) | _common(others)
        votes = [max(_vote(key, a, b, common) for a in mine[key] for b in others[key]) for key in keys]
        if 1 in votes and sum(votes) >= 0:
            return True
    return False


def _common(held: dict[str, list[JsonObject]]) -> set[Json]:
    """The texts that several of a site's entities have, and that therefore identify none."""
    texts = Counter(
        value for versions in islice(held.values(), _MOST_PAIRS) for value in {*_scalars(versions[0]).values()}
    )
    return {value for value, count in texts.items() if count > 1}


def _vote(key: str, ours: JsonObject, theirs: JsonObject, common: set[Json]) -> int:
    """1 if two objects with one id are evidently one thing, -1 if evidently two, 0 if they do not say."""
    a, b = _scalars(ours), _scalars(theirs)
    names = {plain_name(name) for name in ours if is_name_like(name)}
    shared = [name for name in a if name in b and str(a[name]) != key]
    agreeing = [name for name in shared if a[name] == b[name]]
    if names.intersection(shared) and not names.intersection(agreeing):
        return 0 if looks_random(key) else -1
    if looks_random(key):
        return int(2 * len(agreeing) >= len(shared) > 0)
    references = {plain_name(name) for name in ours if is_id_like(name)}
    telling = any(
        name in names or (a[name] not in common and _is_distinctive(a[name], name in references)) for name in agreeing
    )
    return 1 if telling and 2 * len(agreeing) >= len(shared) else -1 if 2 * len(agreeing) < len(shared) else 0


def _is_distinctive(value: Json, reference: bool) -> bool:
    wordy = type(value) is str and not reference and not value.isidentifier() and len(value) > 3
    return wordy and not clock.parse(value) and not clock.parse_ago(value)


def _same_without_id(a: JsonObject, b: JsonObject) -> bool:
    shared = [name for name in a if name in b]
    agreeing = sum(a[name] == b[name] for name in shared)
    fewest = min(len(a), len(b))
    return agreeing >= min(2, max(len(a), len(b))) and agreeing >= 0.8 * len(shared) and len(shared) >= 0.7 * fewest


def _join_by_route(sites: list[Site], groups: Json) -> None:
    """A collection's list, its items and its writes show one type even if no one entity appears in two of them."""
    families: dict[tuple[Json, ...], list[Site]] = defaultdict(list)
    for site in sites:
        if not site.embedded and site.route.nouns and len(site.path) <= 3:
            families[tuple(site.route.nouns), tuple(site.ids[:1])].append(site)
    for family in families.values():
        for at, site in enumerate(family):
            for other in family[: min(at, _MOST_RIVALS)]:
                shared = len(site.names & other.names)
                alike = shared >= 0.6 * max(len(site.names), len(other.names))
                within = site.ids and shared >= max(2, 0.8 * min(len(site.names), len(other.names)))
                if alike or within:
                    groups.union(site, other)
