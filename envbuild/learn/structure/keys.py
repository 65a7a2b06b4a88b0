"""Which field identifies the objects of a site: one that tells rows apart, and that later calls send back."""

from envbuild.jsontypes import Json, JsonObject
from envbuild.learn.exchanges import spread
from envbuild.learn.priors import structure as priors
from envbuild.learn.priors.names import (
    ID_WORDS,
    is_id_like,
    is_name_like,
    is_plain_id,
    is_scalar_key,
    stem,
    tail,
)
from envbuild.learn.structure.addresses import MAP_KEY, URL_ID
from envbuild.learn.structure.history import History
from envbuild.learn.structure.sites import Sighting, Site
from envbuild.learn.synthesis.solve import best
from envbuild.learn.synthesis.task import Proposal, Task
from envbuild.rules.values import as_key, as_list


def find_ids(history: History) -> None:
    sites = sorted((site for route in history.routes for site in route.sites.values()), key=lambda each: len(each.path))
    nouns = {noun for route in history.routes for noun in route.nouns}
    sent: set[tuple[str, Json]] = set()  # values with the name of their input; path values have none
    for exchange in (each for route in history.routes for each in spread(route.successes, 200)):
        # What a write only stores does not count: it comes back in the answer, but names nothing.
        inputs = exchange.sent.items() if exchange.route.reads or not exchange.sightings else ()
        for name, value in [*inputs, ("", list(exchange.path.values()))]:
            sent.update((tail(name), as_key(each)) for each in as_list(value) if is_scalar_key(each))
    for site in sites:
        if site.keyed_by == MAP_KEY:
            _name_the_map_key(site, sites)
        if site.stated_key and not site.keyed_by:
            site.ids = [URL_ID] if site.stated_key == URL_ID else []
        elif not site.is_envelope:
            site.ids = _ids_of(site, nouns, sent)
    _adopt_ids(sites)


def _name_the_map_key(site: Site, sites: list[Site]) -> None:
    """The names of a map's members are the field that has those values where one such entity is read."""
    keys = {each.data[MAP_KEY] for each in site.sample}
    items = (
        each for other in sites if other.route.ends_in_parameter for each in other.sample[:20] if each.inside is None
    )
    held = (
        name for each in items if each.raw.keys() & site.names for name, value in each.raw.items() if str(value) in keys
    )
    if name := next(held, ""):
        site.keyed_by, site.names = name, site.names - {MAP_KEY} | {name}
        for each in site.sightings:
            each.data = each.raw | {name: each.data[MAP_KEY]}


def _ids_of(site: Site, nouns: set[str], sent: set[tuple[str, Json]]) -> list[str]:
    names = [name for name in site.sightings[0].data if is_id_like(name) and "." not in name and site.tells_apart(name)]
    # The address of the call itself names a page of a list, not a thing.
    names = [name for name in names if not any(_is_own_query(each, name) for each in site.sample[:20])]
    if not names:
        return []

    def cost(name: str) -> float:
        if is_plain_id(name):
            named = priors.PLAIN_ID - ID_WORDS.index(tail(name).rpartition("_")[2]) / 2
        else:
            own = any(priors.is_called(stem(name), noun) for noun in site.nouns)
            named = priors.OWN_ID if own else -priors.FOREIGN_ID if stem(name) in nouns else priors.OTHER_ID
        used = any((as_, as_key(each.data.get(name))) in sent for each in site.sample for as_ in ("", tail(name)))
        first = name == next(iter(site.sightings[0].data))
        return priors.KEY - named - priors.SENT_BACK * used - priors.FIRST_MEMBER * first

    lists = list({id(each.holder) for each in site.sample if site.path[-1:] == ("*",) and len(each.holder) > 1})[:3]
    proposals = [Proposal(""), *(Proposal(name, cost(name)) for name in names)]
    chosen = best(Task(range(len(lists)), proposals, lambda name, _: bool(name) or None))
    return list(dict.fromkeys([chosen, *filter(is_plain_id, names)])) if chosen else []


def _is_own_query(sighting: Sighting, name: str) -> bool:
    return f"{sighting.exchange.call.path}?" in str(sighting.data.get(name))


def _adopt_ids(sites: list[Site]) -> None:
    """A field that is the id elsewhere is the id here too, if the objects that have one value there are alike."""
    known = {
        (name, each.data.get(name)): each.data
        for site in sites
        for name in site.ids[:1]
        for each in site.sample
        if not is_plain_id(name) and is_scalar_key(each.data.get(name))
    }
    names = {name for name, _ in known}
    for site in (each for each in sites if not (each.stated_key or each.is_envelope)):
        for name in sorted(names.intersection(site.names).difference(site.ids)):
            shown = site.sample[:20] if site.tells_apart(name) else []
            pairs = [(each.data, known.get((name, each.data.get(name)))) for each in shown]
            alike = [_are_alike(ours, theirs, name) for ours, theirs in pairs if theirs]
            if 2 * sum(alike) > len(alike) and not any(each.lower() == "id" for each in site.ids):
                site.ids = [name, *filter(is_plain_id, site.ids)]
            elif not site.ids and site.embedded:
                _keep_the_expanded(site, name, known)


def _keep_the_expanded(site: Site, key: str, known: dict[tuple[str, Json], JsonObject]) -> None:
    """One place may hold a reference, which is a value like any other, or on request the entity that it names."""
    fewest = min((each.data.keys() for each in site.sightings), key=len)
    expanded = [each for each in site.sightings if each.data.keys() > fewest]
    pairs = ((each.data, known.get((key, each.data.get(key)))) for each in expanded[:20])
    alike = [_are_alike(ours, theirs, key) for ours, theirs in pairs if theirs]
    if key in fewest and alike and all(alike):
        for each in (each for each in site.sightings if not each.data.keys() > fewest):
            each.exchange.sightings.remove(each)
        site.sightings, site.sample, site.ids = expanded, spread(expanded, len(site.sample)), [key]


def _are_alike(ours: JsonObject, theirs: JsonObject, key: str) -> bool:
    named = any(
        is_name_like(name) and name != key and value and value == theirs.get(name) for name, value in ours.items()
    )
    return named or ours.keys() <= theirs.keys()
