"""Which sites show the same things. A key and a distinctive field must agree; equal integers never suffice."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache, partial
from itertools import islice

from networkx.utils import UnionFind

from envbuild.environments.engine.queries import plain_name
from envbuild.jsontypes import Json, JsonObject
from envbuild.learn.priors import structure as priors
from envbuild.learn.priors.names import PERSON_WORDS, is_blank, is_id_like, is_name_like
from envbuild.learn.structure.addresses import TREE_PATH
from envbuild.learn.structure.sites import Sighting, Site
from envbuild.names import words
from envbuild.rules import clock
from envbuild.rules.tokens import looks_random

_MOST_RIVALS = 12
_MOST_PAIRS = 40


def cluster_sites(sites: list[Site]) -> list[list[Site]]:
    """Join the likeliest pairs first, and never two clusters whose fullest sites show different things."""
    groups, by_id = UnionFind(sites), cache(_by_id)
    likeness = cache(partial(_likeness, by_id))
    fullest = {site: site for site in sites}
    stated = {site: _stated_types(site) for site in sites}

    def join(one: Site, other: Site) -> None:
        ours, theirs = fullest[groups[one]], fullest[groups[other]]
        names = stated[groups[one]] | stated[groups[other]]
        if ours is not theirs and len(names) < 2 and not (ours.ids and theirs.ids and likeness(ours, theirs) < 0):
            groups.union(one, other)
            stated[groups[one]] = names
            fullest[groups[one]] = max(
                ours, theirs, key=lambda site: (not site.embedded, len(site.names), len(site.sightings))
            )

    pairs: dict[tuple[Site, Site], float] = {}
    holders: dict[tuple[str, Json], list[tuple[Site, JsonObject]]] = defaultdict(list)
    for site in sites:
        for name, value, data in _marks(site):
            rivals = holders[name, value]
            for other, theirs in rivals:
                if other is not site and bool(site.ids) == bool(other.ids) and not pairs.get((site, other)):
                    pairs[site, other] = (
                        likeness(site, other) if site.ids else _same_without_id(_scalars(data), _scalars(theirs))
                    )
            if len(rivals) < _MOST_RIVALS and all(other is not site for other, _ in rivals):
                rivals.append((site, data))
    ranked = sorted(
        pairs, key=lambda pair: (-pairs[pair] - _are_named_alike(*pair), -len(pair[0].names & pair[1].names))
    )
    by_route = list(_pairs_by_route(sites))
    for one, other in [*(pair for pair in ranked if pairs[pair] > 0), *by_route]:
        join(one, other)
    certain = [*_pairs_by_stated_type(sites), *_pairs_by_address(sites)]
    for one, other in [*certain, *(pair for pair in by_route if _are_row_and_item(*pair))]:
        groups.union(one, other)
    for one, other in _pairs_by_name(sites, {site: groups[site] for site in sites}):
        groups.union(one, other)
    clusters: dict[Site, list[Site]] = defaultdict(list)
    for site in sites:
        clusters[groups[site]].append(site)
    return list(clusters.values())


def _are_row_and_item(one: Site, other: Site) -> bool:
    """A collection's rows and the items below it are one type, however their values differ."""
    row, item = sorted((one, other), key=lambda site: len(site.route.template))
    below = item.route.template.rstrip("/").rpartition("/")[0] == row.route.template.rstrip("/")
    return (
        below
        and item.route.ends_in_parameter
        and row.names == item.names
        and not item.listed
        and not _stated_types(row)
    )


def _are_named_alike(one: Site, other: Site) -> bool:
    return any(
        ours.rpartition("_")[2] == theirs.rpartition("_")[2] for ours in one.nouns[:1] for theirs in other.nouns[:1]
    )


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


def _by_id(site: Site, name: str) -> dict[str, list[Sighting]]:
    held: dict[str, list[Sighting]] = defaultdict(list)
    for each in site.sightings:
        if name in each.data:
            held[str(each.data[name])].append(each)
    return held


def _versions(ours: list[Sighting], theirs: list[Sighting]) -> set[tuple[Sighting, Sighting]]:
    """The first and the last of each. An id may be used again, so also those that are nearest in time."""
    few, many = sorted((ours, theirs), key=len)
    pairs = set()
    for one in (few[0], few[-1]):
        at = bisect_right(many, one.exchange.t, key=lambda each: each.exchange.t)
        pairs |= {(one, other) for other in (many[0], many[-1], *many[max(at - 1, 0) : at + 1])}
    return pairs if few is ours else {(other, one) for one, other in pairs}


def _likeness(by_id: Json, ours: Site, theirs: Site) -> float:
    """From -1, two things, to 1, one thing, by the objects that have one id in both sites; 0 if they do not say."""
    shared = [(a, b) for a in ours.ids for b in theirs.ids if plain_name(a) == plain_name(b)]
    scores, called_alike = [], _are_named_alike(ours, theirs)
    for our_id, their_id in shared or [(ours.ids[0], theirs.ids[0])]:
        mine, others = by_id(ours, our_id), by_id(theirs, their_id)
        keys = [key for key in min(mine, others, key=len) if key in mine and key in others][:_MOST_PAIRS]
        common = _common(mine) | _common(others) if keys else set()
        votes = [
            max(_vote(key, a.data, b.data, common, called_alike) for a, b in _versions(mine[key], others[key]))
            for key in keys
        ]
        if any(votes):
            scores.append(sum(votes) / sum(map(abs, votes)) or 0.01)
    return max(scores, default=0)


def _common(held: dict[str, list[Sighting]]) -> set[Json]:
    """The texts that several of a site's entities have, and that therefore identify none."""
    texts = Counter(
        value for versions in islice(held.values(), _MOST_PAIRS) for value in {*_scalars(versions[0].data).values()}
    )
    return {value for value, count in texts.items() if count > 1}


def _vote(key: str, ours: JsonObject, theirs: JsonObject, common: set[Json], called_alike: bool) -> int:
    """1 if two objects with one id are evidently one thing, -1 if evidently two, 0 if they do not say."""
    a, b = _scalars(ours), _scalars(theirs)
    names = {plain_name(name) for name in ours if is_name_like(name)}
    shared = [name for name in a if name in b and str(a[name]) != key]
    agreeing = [name for name in shared if a[name] == b[name]]
    # Neither the time of creation nor the type's name ever changes.
    if any(name not in agreeing and _is_fixed_and_differs(name, a[name], b[name]) for name in shared):
        return -1
    if names.intersection(shared) and not names.intersection(agreeing):
        return 0 if looks_random(key) else -1
    if looks_random(key):
        return int(2 * len(agreeing) >= len(shared))
    references = {plain_name(name) for name in ours if is_id_like(name)}
    # A name that several have, as an author's is on comments, tells only where the sites are called alike.
    telling = (called_alike and not names.isdisjoint(agreeing)) or any(
        a[name] not in common and (name in names or _is_distinctive(a[name], name in references)) for name in agreeing
    )
    return 1 if telling and 2 * len(agreeing) >= len(shared) else -1 if 2 * len(agreeing) < len(shared) else 0


def _is_fixed_and_differs(name: str, ours: Json, theirs: Json) -> bool:
    if name == "typename":
        return True
    times = (clock.parse(ours), clock.parse(theirs)) if name.startswith(("creat", "datecreat")) else (None, None)
    return bool(
        times[0]
        and times[1]
        and min(times[0][0], times[1][0]) > 0
        and 0.001 + max(clock.resolution(times[0][1]), clock.resolution(times[1][1]))
        <= abs(times[0][0] - times[1][0]) % 900
        < 899
    )


def _is_distinctive(value: Json, reference: bool) -> bool:
    wordy = type(value) is str and not reference and not value.isidentifier() and len(value) > 3
    return wordy and not clock.parse(value) and not clock.parse_ago(value)


def _same_without_id(a: JsonObject, b: JsonObject) -> bool:
    shared = [name for name in a if name in b]
    agreeing = sum(a[name] == b[name] for name in shared)
    fewest = min(len(a), len(b))
    return agreeing >= min(2, max(len(a), len(b))) and agreeing >= 0.8 * len(shared) and len(shared) >= 0.7 * fewest


def _pairs_by_route(sites: list[Site]) -> Iterator[tuple[Site, Site]]:
    """A collection's list, its items and its writes show one type even if no one entity appears in two of them."""
    families: dict[tuple[Json, ...], list[Site]] = defaultdict(list)
    for site in sites:
        if not site.embedded and site.route.nouns and len(site.path) <= 3:
            about = site.nouns[:1] if site.route.variant else site.route.nouns
            families[tuple(about), tuple(map(plain_name, site.ids[:1]))].append(site)
        elif site.embedded and site.ids and site.path[-1] == "*" and len(site.names) > 2:
            families[tuple(site.route.nouns[:1]), site.path[-2], site.names].append(site)
    for family in families.values():
        for at, site in enumerate(family):
            for other in family[: min(at, _MOST_RIVALS)]:
                shared = len(site.names & other.names)
                alike = shared >= 0.6 * max(len(site.names), len(other.names))
                keys = [{each.data.get(one.ids[0]) for each in one.sample} for one in (site, other) if one.ids]
                alike |= len(keys) > 1 and any(not str(each).isdecimal() for each in keys[0] & keys[1] - {None})
                if alike or (site.ids and shared >= max(2, 0.8 * min(len(site.names), len(other.names)))):
                    yield site, other


def _stated_types(site: Site) -> set[str]:
    """JSON:API's resource objects and identifiers say what they are, and so does what lies in a tree."""
    if site.stated_key == TREE_PATH:
        return {TREE_PATH}
    return {
        str(each.data.get("type")) for each in site.sample if {"type", "id"} <= site.names <= priors.RESOURCE_MEMBERS
    }


def _pairs_by_stated_type(sites: list[Site]) -> Iterator[tuple[Site, Site]]:
    homes: dict[str, Site] = {}
    for site in sites:
        if len(stated := _stated_types(site)) == 1:
            yield site, homes.setdefault(stated.pop(), site)


def _pairs_by_address(sites: list[Site]) -> Iterator[tuple[Site, Site]]:
    """An object that gives the address at which one with its id was read is that one."""
    items = (site for site in sites if site.ids and site.route.reads and not (site.embedded or site.listed))
    read = {
        (each.exchange.transaction.origin + each.exchange.call.path, str(each.data.get(site.ids[0]))): site
        for site in items
        if site.route.ends_in_parameter
        for each in site.sample
    }
    for site in (each for each in sites if each.ids):
        stated = ((value, str(each.data.get(site.ids[0]))) for each in site.sample for value in each.data.values())
        homes = {read[key] for key in stated if type(key[0]) is str and key in read and key[0].endswith(f"/{key[1]}")}
        yield from ((site, home) for home in homes if len(homes) == 1 and _has_one_kind(site))


def _has_one_kind(site: Site) -> bool:
    """Whether all the addresses that end in the objects' ids lie in one collection."""
    texts = ((value, f"/{each.data.get(site.ids[0])}") for each in site.sample for value in each.data.values())
    return len({text.removesuffix(end) for text, end in texts if type(text) is str and text.endswith(end)}) == 1


def _pairs_by_name(sites: list[Site], clusters: dict[Site, Site]) -> Iterator[tuple[Site, Site]]:
    """`issue: {id}` shows too little to be recognised by, but it is called after a type that has those ids."""
    homes: dict[str, list[Site]] = defaultdict(list)
    ids: dict[Site, set[str]] = defaultdict(set)
    for site in sites:
        ids[clusters[site]] |= {str(each.data.get(name)) for name in site.ids[:1] for each in site.sample}
        if site.ids and not site.embedded and site.route.reads and site.nouns:
            homes[site.nouns[0]].append(site)
    settled = {clusters[site] for site in sites if not site.embedded and site.route.reads}
    for site in sites:
        if site.ids and clusters[site] not in settled:
            member = next((step for step in reversed(site.path) if step != "*"), "")
            person = not PERSON_WORDS.isdisjoint(words(member)) or member.startswith("assigned")
            named = [*homes[site.nouns[0] if site.nouns else ""], *(homes["user"] if person else ())]
            if not site.embedded:  # `moveContact` answers with some of the fields of a contact.
                ending = homes[site.nouns[0].rpartition("_")[2] if site.nouns else ""]
                named = [each for each in (*named, *ending) if site.names <= each.names and len(site.names) > 1]
            held = ids[clusters[site]]
            twins = [each for each in named if each.names == site.names and len(site.names) > 2]
            needed = {each: 0 if each in twins else len(held) / 2 for each in named}
            # An interface that keeps its own list up to date never reads back what it made.
            if not (site.embedded or site.route.reads) and len(site.names) > 2:
                needed |= {
                    each: -1
                    for each in named
                    if each.nouns[0] == site.nouns[0] and held.isdisjoint(ids[clusters[each]])
                }
            if home := next((each for each in named if len(held & ids[clusters[each]]) > needed[each]), None):
                settled.add(clusters[site])
                yield site, home
