"""Which entity each path parameter, or each id in an RPC call, names."""

import re
from collections import Counter, defaultdict
from collections.abc import Set as AbstractSet
from functools import cache

from envbuild.environments.topics import CREATE_WORDS, noun_of
from envbuild.learn.exchanges import Binding, Route, source_of, spread
from envbuild.learn.priors.names import is_id_like, is_name_like, is_plain_id, is_scalar_key, stem, tail
from envbuild.learn.structure.history import History, LearnedType
from envbuild.learn.structure.types import echoed_sources, register
from envbuild.rules.expressions import Path
from envbuild.rules.values import as_key

_PARAMETER = re.compile(r"\{(\w+)\}")
_Meaning = tuple[LearnedType, list[str]]


def bind_routes(history: History) -> None:
    positions: dict[str, list[tuple[Route, str]]] = defaultdict(list)
    for route in history.routes:
        for found in _PARAMETER.finditer(route.template):
            positions[_PARAMETER.sub("{}", route.template[: found.end()])].append((route, found[1]))
    meanings = {position: meaning for position, uses in positions.items() if (meaning := _echoed(uses))}
    for type_, fields in meanings.values():
        type_.addresses += [name for name in fields if name not in type_.addresses]
    keys = _Keys(history)
    named: dict[Route, dict[str, str]] = defaultdict(dict)
    for position, uses in sorted(positions.items(), key=lambda item: len(item[0])):
        if meaning := meanings.get(position) or keys.best(position, uses) or _unseen_kind(history, position, uses):
            type_, fields = meaning
            for route, name in uses:
                taken = type_.name in named[route].values()
                named[route][name] = f"{type_.name}{len(named[route]) + 1}" if taken else type_.name
                route.bindings.append(
                    Binding(type_, [{field: Path("path", (named[route][name],))} for field in fields])
                )
    for route, names in named.items():
        _rename_parameters(route, names)
    readable = {route.template for route in history.routes if route.reads}
    for route in history.routes:
        if _links_two_entities(route) and route.template not in readable:
            route.bindings.pop()
    _bind_rpc(history, keys)
    for route in history.routes:
        for binding in route.bindings:
            keyed = [name for key in binding.keys for name in key]
            binding.type.addresses += [name for name in keyed if name not in binding.type.addresses]


def _links_two_entities(route: Route) -> bool:
    """`PUT /tickets/{ticket}/labels/{label}` changes the ticket, if labels have a home of their own."""
    if route.reads or not route.ends_in_parameter or len(route.bindings) < 2:
        return False
    holder, held = (each.type for each in route.bindings[-2:])
    embedded = any(
        site.listed and (owner := site.sightings[0].owner()) and owner.site.type is holder for site in held.sites
    )
    homes = [site.route for site in held.sites if site.route.top is site and site.route.reads]
    return embedded and any(all(each.type is not holder for each in home.bindings) for home in homes)


def _rename_parameters(route: Route, names: dict[str, str]) -> None:
    """Call each bound parameter after its type."""
    for name in _PARAMETER.findall(route.template):
        names.setdefault(name, f"{name}_key" if name in names.values() else name)
    route.template = _PARAMETER.sub(lambda found: f"{{{names[found[1]]}}}", route.template)
    for exchange in route.exchanges:
        exchange.path = {names[name]: value for name, value in exchange.path.items()}


def _echoed(uses: list[tuple[Route, str]]) -> _Meaning | None:
    """The type and fields that a route ending in the parameter shows it to be."""
    meanings: dict[LearnedType, list[str]] = {}
    for route, name in sorted(uses, key=lambda use: not use[0].reads):
        top = route.top
        if (
            top
            and top.type
            and not top.listed
            and route.template.rstrip("/").rpartition("/")[2].startswith(f"{{{name}}}")
        ):
            fields = echoed_sources(top).get(Path("path", (name,)), [])
            if fields and (route.reads or top.type not in meanings):
                meanings[top.type] = list(dict.fromkeys([*meanings.get(top.type, ()), *fields]))
    for type_, fields in meanings.items():
        # A write may name by id what the reads named otherwise.
        sent = {as_key(each.path[name]) for route, name in uses for each in spread(route.successes, 50)}
        unexplained = sent.difference(*(_values(type_, field) for field in fields))
        return type_, fields + [
            name for name in type_.ids[:1] if name not in fields and unexplained & _values(type_, name)
        ]
    return None


def _values(type_: LearnedType, name: str) -> set[object]:
    return {
        as_key(each.data[name]) for site in type_.sites for each in site.sightings if is_scalar_key(each.data.get(name))
    }


class _Keys:
    """Finds the type whose keys a set of sent values are."""

    def __init__(self, history: History) -> None:
        self.values = cache(_values)
        self.by_noun: dict[str, list[LearnedType]] = defaultdict(list)
        self.by_text: dict[object, list[LearnedType]] = defaultdict(list)
        for type_ in history.types.values():
            for noun in sorted(type_.nouns):
                self.by_noun[noun].append(type_)
            for value in set().union(*(self.values(type_, name) for name in self.fields(type_))):
                if not str(value).isdecimal():
                    self.by_text[value].append(type_)

    def fields(self, type_: LearnedType) -> list[str]:
        names = sorted(
            {
                name
                for site in type_.sites
                for name in site.names
                if is_name_like(name) or tail(name) in ("number", "index")
            }
        )
        return list(dict.fromkeys([*type_.addresses, *type_.ids, *type_.natural, *names]))

    def best(self, position: str, uses: list[tuple[Route, str]]) -> _Meaning | None:
        sent = {as_key(each.path[name]) for route, name in uses for each in spread(route.successes, 50)}
        return self.among(sent, noun_of(position.removesuffix("/{}").rpartition("/")[2]))

    def among(self, sent: AbstractSet[object], noun: str) -> _Meaning | None:
        named = self.by_noun.get(noun, [])
        suspects = dict.fromkeys(
            [*named, *(type_ for value in sorted(sent, key=str) for type_ in self.by_text.get(value, ()))]
        )
        merits = []
        for type_ in suspects:
            for at, name in enumerate(self.fields(type_)):
                share = len(sent & self.values(type_, name)) / max(len(sent), 1)
                listed = any(site.route.top is site for site in type_.sites)
                numbered = (
                    type_ in named
                    and name in type_.keys
                    and all(str(each).isdecimal() for each in [*sent, *self.values(type_, name)])
                )
                if share >= 0.5 or numbered:
                    merits.append(
                        ((type_.name == noun, type_ in named, name in type_.addresses, share, listed, -at), type_, name)
                    )
        best = max(merits, key=lambda merit: merit[0], default=None)
        return (best[1], [best[2]]) if best else None


def _unseen_kind(history: History, position: str, uses: list[tuple[Route, str]]) -> _Meaning | None:
    """No answer shows the thing that the parameter names, so all that is known of it is this key."""
    if not any(route.top or (not route.reads and route.successes) for route, _ in uses):
        return None
    noun = noun_of(position.removesuffix("/{}").rpartition("/")[2]) or "item"
    type_ = LearnedType("", {noun}, natural=("key",))
    type_.name = register(history, type_, noun)
    return type_, ["key"]


def _bind_rpc(history: History, keys: _Keys) -> None:
    known: dict[frozenset[str], list[tuple[LearnedType, dict[str, str]]]] = defaultdict(list)
    unbound = []
    lists = {
        (each.template, each.top.type)
        for each in history.routes
        if each.method == "GET" and each.top and each.top.listed
    }
    for route in history.routes:
        if (
            route.method == "POST"
            and not route.reads
            and not route.variant
            and route.top
            and (route.template, route.top.type) in lists
        ):
            continue  # A POST to a collection creates, also when the client chooses the key.
        if route.ends_in_parameter or not route.exchanges or (route.top and route.top.listed and route.reads):
            continue
        if (route.reads or not _may_create(route)) and (key := _echoed_key(route)) and route.top and route.top.type:
            route.bindings.append(Binding(route.top.type, [key]))
            fields = {tail(source.name): field for field, source in key.items()}
            if route.reads and (route.top.type, fields) not in known[frozenset(fields)]:
                known[frozenset(fields)].append((route.top.type, fields))
        elif not _may_create(route) and not (route.reads and route.top):
            unbound.append(route)
    for route in unbound:
        if binding := _rpc_binding(route, known, keys):
            route.bindings.append(binding)


def _may_create(route: Route) -> bool:
    return not route.reads and bool(
        route.verbs & CREATE_WORDS or any(each.transaction.status == 201 for each in route.exchanges)
    )


def _echoed_key(route: Route) -> dict[str, Path]:
    top = route.top
    if not top or not top.type or top.listed:
        return {}
    echoed = {fields[0]: source for source, fields in echoed_sources(top).items() if source.root != "path"}
    if identity := [name for name in echoed if name in top.ids]:
        return {identity[0]: echoed[identity[0]]}
    if top.type.natural and (route.reads or route.method != "POST" or route.verbs & {"update", "edit"}):
        return {name: echoed[name] for name in top.type.natural} if echoed.keys() >= set(top.type.natural) else {}
    return {name: source for name, source in echoed.items() if route.reads and is_name_like(name)}


def _rpc_binding(
    route: Route, known: dict[frozenset[str], list[tuple[LearnedType, dict[str, str]]]], keys: _Keys
) -> Binding | None:
    exchanges = spread(route.successes or route.exchanges, 50)
    counts = Counter(name for each in exchanges for name, value in each.sent.items() if is_scalar_key(value))
    always = {tail(name): name for name, count in counts.items() if count == len(exchanges)}
    noun = route.nouns[0] if route.nouns else ""
    nested = any(binding.in_path for binding in route.bindings)
    options = []
    for names, meanings in known.items():
        for type_, fields in meanings if names <= always.keys() else ():
            sent = [(as_key(each.sent[always[name]]), field) for each in exchanges for name, field in fields.items()]
            named = bool(type_.nouns.intersection(route.nouns[:2]))
            if (
                2 * sum(value in keys.values(type_, field) for value, field in sent) >= len(sent)
                and (named or any(map(is_id_like, names)))
                and not (route.top and route.top.type is not type_ and not route.reads)
            ):
                options.append(
                    (
                        (named, len(names)),
                        Binding(type_, [{field: source_of(always[name]) for name, field in fields.items()}]),
                    )
                )
    if options:
        return max(options, key=lambda option: option[0])[1]
    for name in always.values():
        # In a nested route, an id in the body is more often a reference than the subject.
        if (
            is_id_like(name)
            and (is_plain_id(tail(name)) or (stem(name) == noun and not nested))
            and not (name == "body.id" and route.variant)
        ) and (meaning := keys.among({as_key(each.sent[name]) for each in exchanges}, noun)):
            return Binding(meaning[0], [{meaning[1][0]: source_of(name)}])
    for name in always.values() if not route.reads and not nested and not route.top else ():
        # A script's action often names its subject by the type, as in `?action=trash&post=7`.
        meaning = keys.among({as_key(each.sent[name]) for each in exchanges}, stem(name)) if route.variant else None
        if meaning and meaning[0].name == stem(name) and meaning[1][0] in meaning[0].ids:
            return Binding(meaning[0], [{meaning[1][0]: source_of(name)}])
    return None
