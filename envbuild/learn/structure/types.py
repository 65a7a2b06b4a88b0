"""Turn clusters of sites into entity types: those with a key, that routes are about or that entities share."""

from collections import Counter, defaultdict

from envbuild.environments.engine.queries import plain_name
from envbuild.environments.lookup import route_shape
from envbuild.environments.topics import CREATE_WORDS, DELETE_WORDS
from envbuild.jsontypes import Json
from envbuild.learn.exchanges import Route, source_of, spread
from envbuild.learn.priors.names import PERSON_WORDS, SELF_WORDS, is_id_like, is_name_like, is_scalar_key, is_word, tail
from envbuild.learn.priors.structure import SIDELOADS
from envbuild.learn.structure.addresses import TREE_PATH
from envbuild.learn.structure.history import History, LearnedType
from envbuild.learn.structure.likeness import cluster_sites
from envbuild.learn.structure.sites import Site, created_at
from envbuild.names import words
from envbuild.rules.expressions import Path
from envbuild.rules.values import as_key, as_list


def find_types(history: History) -> None:
    clusters = cluster_sites(
        [site for route in history.routes for site in route.sites.values() if not site.is_envelope]
    )
    read = {
        subject
        for sites in clusters
        for site in sites
        if site.route.reads and not site.embedded
        for subject in (*site.nouns, site.route.template + site.route.variant)
    }
    written = {noun for route in history.routes if not route.reads for noun in route.nouns[:2]}
    types = [type_ for sites in clusters if (type_ := _type_of(sites, read, written, history.routes))]
    for type_ in types:
        for site in type_.sites:
            site.type = type_
    for type_ in [each for each in types if not _stands_alone(each) or _is_a_section(each) or _only_names(each, types)]:
        types.remove(type_)
        for site in type_.sites:
            site.type = None
    readable = {route.template for route in history.routes if route.method == "GET"}
    for route in history.routes:
        route.top = _top_site(route)
        route.reads = route.reads or _is_query_by_post(route, readable)
    for type_ in sorted(types, key=lambda each: -sum(site.route.top is site for site in each.sites)):
        type_.name = register(history, type_, _name_of(type_))


def register(history: History, type_: LearnedType, wanted: str) -> str:
    name = next(
        each
        for number in range(1, len(history.types) + 3)
        if (each := f"{wanted}{number if number > 1 else ''}") not in history.types and each not in ("made", "subject")
    )
    history.types[name] = type_
    return name


def _type_of(sites: list[Site], read: set[str], written: set[str], routes: list[Route]) -> LearnedType | None:
    type_ = LearnedType("", {noun for site in sites for noun in site.nouns}, sites)
    if not any(site.route.reads for site in sites) and any(_is_a_receipt(site, read) for site in sites):
        return None
    if not sites[0].ids and not _natural_key(sites, type_.nouns & written, routes):
        return None
    _unify_spelling(sites)
    if not sites[0].ids:
        type_.natural = _natural_key(sites, type_.nouns & written, routes)
    elif _changes_on_update(sites, (ids := _identity_fields(sites))[0]):
        type_.natural = (ids[0],)
    else:
        type_.ids = ids
    return type_


def _is_a_receipt(site: Site, read: set[str]) -> bool:
    """Whether a write's answer is about an entity that the reads show otherwise, or only repeats its own path."""
    repeats = all(value in each.exchange.path.values() for each in site.sample for value in each.raw.values())
    return not site.embedded and (
        repeats or not read.isdisjoint((*site.nouns, site.route.template + site.route.variant))
    )


def _changes_on_update(sites: list[Site], name: str) -> bool:
    """Whether an update that is sent one of the type's ids answers with another, which then takes its place."""
    held = {as_key(each.data.get(name)): each.exchange.t for site in sites for each in site.sample}
    updates = [
        (as_key(list(each.exchange.path.values())[-1]), as_key(each.data.get(name)), each.exchange.t)
        for site in sites
        if site.route.method in ("PUT", "PATCH") and site.route.ends_in_parameter and not (site.embedded or site.listed)
        for each in site.sample
    ]
    return bool(updates) and all(old != new and held.get(old, t) < t for old, new, t in updates)


def _unify_spelling(sites: list[Site]) -> None:
    """Two views may spell one field differently: `created_at` and `createdAt`, `id` and `team_id`."""
    uses = Counter(name for site in sites for name in sorted(site.names) for _ in range(1 + len(site.sightings) // 4))
    usual = {plain_name(name): name for name, _ in reversed(uses.most_common())}
    main_id = max((name for site in sites for name in site.ids[:1]), key=uses.__getitem__, default="")
    for site in sites:
        wanted = {name: usual[plain_name(name)] for name in sorted(site.names)}
        if site.ids and tail(site.ids[0]).rpartition("_")[2] == tail(main_id).rpartition("_")[2]:
            wanted[site.ids[0]] = main_id
        site.spelling = {name: other for name, other in wanted.items() if other not in site.names}
        site.ids = [site.spelling.get(name, name) for name in site.ids]
        site.names = frozenset(site.spelling.get(name, name) for name in site.names)
        for each in site.sightings if site.spelling else ():
            each.data = {site.spelling.get(name, name): value for name, value in each.data.items()}


def _identity_fields(sites: list[Site]) -> list[str]:
    ranked = [name for name, _ in Counter(name for site in sites for name in site.ids).most_common()]
    pairs: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for site in sites:
        for each in site.sample:
            for name in ranked[1:]:
                if name in each.data and ranked[0] in each.data:
                    pairs[name].add((str(each.data[ranked[0]]), str(each.data[name])))
    return [name for name in ranked if len({value for _, value in pairs[name]}) == len(pairs[name])]


def echoed_sources(site: Site) -> dict[Path, list[str]]:
    """For each value that the route's calls send, the fields of the answered object that repeat it."""
    matches: dict[Path, list[set[str]]] = defaultdict(list)
    sightings = spread(site.sightings, 60)
    for each in sightings:
        sent = {f"path.{name}": value for name, value in each.exchange.path.items()} | each.exchange.sent
        for name, value in sent.items():
            if is_scalar_key(value):
                keys = (str(value), as_key(value))
                matches[source_of(name)].append(
                    {field for field, held in each.data.items() if is_scalar_key(held) and as_key(held) in keys}
                )
    echoed = {}
    for source, found in matches.items():
        fields: list[str] = []
        # A key may be of two kinds, such as an id or a slug; a write that renames no longer shows the old one.
        while len(fields) < 2 and (left := [each for each in found if each and each.isdisjoint(fields)]):
            votes = Counter(field for each in left for field in sorted(each))
            fields.append(
                max(
                    votes,
                    key=lambda field: (votes[field], field in site.ids, field == source.parts[-1], is_name_like(field)),
                )
            )
        covered = sum(not each.isdisjoint(fields) for each in found)
        if len(found) == len(sightings) and covered >= (
            len(found) - len(found) // 10 if site.route.reads else max(1, len(found) / 2)
        ):
            echoed[source] = fields
    return echoed


def _natural_key(sites: list[Site], written: set[str], routes: list[Route]) -> tuple[str, ...]:
    if all(each.stated_key for each in sites):
        return (sites[0].stated_key,)
    sites = [site for site in sites if not site.embedded]
    items = [site for site in sites if not site.listed and (site.route.reads or site.route.ends_in_parameter)]
    for site in sorted(items, key=lambda each: (not each.route.reads, -len(each.sightings))):
        echoed = {fields[0]: source for source, fields in echoed_sources(site).items()}
        in_path = site.route.ends_in_parameter and any(source.root == "path" for source in echoed.values())
        lists_rows = any(other.listed and other.ids for other in site.route.sites.values())
        if in_path or (any(is_name_like(name) or is_id_like(name) for name in echoed) and not lists_rows):
            return tuple(name for name, source in echoed.items() if source.root == "path" or not in_path)
    for site in (
        each for each in sites if each.route.reads and not each.listed and each.route.verbs & {"me", "whoami"}
    ):
        if names := [name for name in site.sightings[0].data if is_name_like(name) and site.tells_apart(name)]:
            return (names[0],)
    for site in sites if written else ():
        if site.listed and site.route.reads and len(site.path) <= 3 and "value" not in site.names:
            names = [name for name in site.sightings[0].data if is_name_like(name)]
            if name := next((name for name in names if all(each.tells_apart(name) for each in sites)), ""):
                return (name,)
    return next(filter(None, (_addressed_by(site, routes) for site in sites if site.listed and site.route.reads)), ())


def _addressed_by(rows: Site, routes: list[Route]) -> tuple[str, ...]:
    """The fields whose values follow the list's own path in the paths of other calls."""
    home = route_shape(rows.route.template).rstrip("/")
    for route in routes:
        depth = route.template.count("{") - home.count("{")
        if depth > 0 and route.successes and route_shape(route.template).rstrip("/") == home + "/{}" * depth:
            sent = {tuple(map(as_key, each.path.values()))[-depth:] for each in spread(route.successes, 20)}
            held = {name: {as_key(each.data.get(name)) for each in rows.sample} for name in sorted(rows.names)}
            fields = [
                next((name for name in held if held[name] >= {*column}), "") for column in zip(*sent, strict=True)
            ]
            if all(fields) and rows.tells_apart(*fields):
                return tuple(fields)
    return ()


def _stands_alone(type_: LearnedType) -> bool:
    """An object with an id that only ever stands inside one entity is a part of that entity."""
    owners: dict[str, set[tuple[int, str]]] = defaultdict(set)
    for site in type_.sites:
        if _are_sent_without_ids(site):
            return True
        for each in site.sample:
            owner = each.owner()
            if owner is None or owner.site.type is None:
                return True
            identity = [*owner.site.ids[:1], *owner.site.type.natural]
            own = str([created_at(each.data), *map(each.data.get, (*site.ids[:1], *type_.natural))])  # Ids are reused.
            # A word such as `title` may label a slot that each owner fills in its own way.
            own += repr(each.raw) if site.ids and is_word(each.data.get(site.ids[0])) else ""
            owners[own].add((id(owner.site.type), str([owner.data.get(name) for name in identity])))
    return any(len(each) > 1 for each in owners.values()) and not any(map(_are_sent_whole, type_.sites))


def _are_sent_whole(site: Site) -> bool:
    """Whether a write is sent these objects with all that they hold, so that their ids are the caller's own labels."""
    writes = (each for each in site.sample[:20] if not site.route.reads and len(each.raw) > 3)
    return any(each.raw in as_list(each.exchange.value(Path("body", site.path[-2:-1]))) for each in writes)


def _only_names(type_: LearnedType, types: list[LearnedType]) -> bool:
    """Whether objects without ids, which no route addresses, merely give the names of another type's entities."""
    if len(type_.natural) != 1 or any(site.route.ends_in_parameter for site in type_.sites):
        return False

    def names(each: LearnedType) -> set[Json]:
        return {str(one.data.get(type_.natural[0])) for site in each.sites for one in site.sample}

    return any(2 * len(names(type_) & names(other)) > len(names(type_)) > 1 for other in types if other.ids)


def _is_a_section(type_: LearnedType) -> bool:
    """Whether objects without ids only ever stand beside the one that has the key, as `spec` does beside `metadata`."""

    def is_keyed(each: LearnedType) -> bool:
        return bool(each.ids) or any(source.root == "path" for site in each.sites for source in echoed_sources(site))

    def beside(site: Site) -> list[LearnedType]:
        peers = [
            each for each in site.route.sites.values() if each.path[:-1] == site.path[:-1] and each.path[-1:] != ("*",)
        ]
        return [each.type for each in peers if each.type and each.path and each is not site and site in peers]

    return not type_.ids and all(any(map(is_keyed, beside(site))) for site in type_.sites) and not is_keyed(type_)


def _are_sent_without_ids(site: Site) -> bool:
    """Whether a write is sent several objects and answers with an id for each, as for an order's lines."""
    if site.route.reads or site.path[-1:] != ("*",) or len(site.path) < 2 or not site.ids:
        return False
    return any(
        type(sent) is list
        and len(sent) == len(each.holder) > 1
        and all(type(item) is dict and site.ids[0] not in item for item in sent)
        for each in site.sample
        for name, sent in each.exchange.sent.items()
        if name.rpartition(".")[2] == site.path[-2]
    )


def _top_site(route: Route) -> Site | None:
    tops = [
        site
        for site in route.sites.values()
        if site.type
        and not site.sightings[0].owner()
        and site.path.count("*") < 2
        and not _is_one_reference_of_several(site)
        and SIDELOADS.isdisjoint(site.path[:1] if ("data",) in route.sites else ())
    ]

    def merit(site: Site) -> tuple[bool, bool, bool, bool, int]:
        assert site.type
        addressed = not site.listed and any(
            set(fields) & {*site.ids, *site.type.natural} for fields in echoed_sources(site).values()
        )
        written = not (route.reads or site.listed) and bool(echoed_sources(site))
        return addressed, written, bool(route.nouns) and route.nouns[0] in site.nouns[:1], site.listed, -len(site.path)

    return max(tops, key=merit) if len(tops) > 1 else next(iter(tops), None)


def _is_one_reference_of_several(site: Site) -> bool:
    """A row that holds nothing but ids of several things, as a grant does, is none of those things."""
    beside = [each for each in site.route.sites.values() if each.type and each.path[:-1] == site.path[:-1]]
    return site.path[-2:-1] == ("*",) and len(beside) > 1 and all(each.names == {*each.ids} for each in beside)


def _is_query_by_post(route: Route, readable: set[str]) -> bool:
    if route.method != "POST" or not route.top or not route.top.listed or route.template in readable:
        return False
    acts = route.variant.startswith("mutation ") or route.verbs & (
        CREATE_WORDS | DELETE_WORDS | {"bulk", "batch", "update"}
    )
    called_for = set(route.nouns[:1]) <= set(words(route.top.type.name if route.top.type else "")) | {
        *route.top.nouns[:-1]
    }
    sent = [each.sent for each in route.successes]
    by_ids = bool(sent) and all(
        len(each) > 1 and any(is_id_like(name) and type(value) is list for name, value in each.items()) for each in sent
    )
    bulk = by_ids and not called_for and len(route.nouns) > 1
    return not (acts or bulk) and all(
        each.transaction.status == 200 and type(each.call.body) is not list for each in route.successes
    )


def _name_of(type_: LearnedType) -> str:
    votes: dict[str, float] = defaultdict(float)
    if type_.natural == (TREE_PATH,):
        return next((noun for site in type_.sites if site.route.ends_in_parameter for noun in site.route.nouns), "node")
    if all(site.embedded and PERSON_WORDS.intersection(words(" ".join(site.path[-2:]))) for site in type_.sites):
        return "user"
    for site in type_.sites:
        for noun in site.nouns:
            if noun == "user" or noun not in SELF_WORDS | SIDELOADS:
                votes[noun] += (
                    20 * (site.route.top is site) * (1 + site.listed) + 1 + min(len(site.sightings), 100) / 1000
                )
    unnamed = "user" if any(site.route.verbs & SELF_WORDS for site in type_.sites) else "item"
    return max(votes, key=lambda noun: (votes[noun], -len(noun)), default=unnamed)
