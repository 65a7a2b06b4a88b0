"""Which entity each path parameter, or each id in an RPC call, names."""

import re
from collections import defaultdict

from envbuild.environments.topics import noun_of
from envbuild.learn.exchanges import Binding, Route, spread
from envbuild.learn.priors.names import is_name_like, tail
from envbuild.learn.structure.flows import Flows
from envbuild.learn.structure.history import History, LearnedType
from envbuild.learn.structure.sites import Site
from envbuild.learn.structure.types import echoed_sources, register
from envbuild.learn.synthesis.solve import best
from envbuild.learn.synthesis.task import Proposal, Task
from envbuild.rules.expressions import Path
from envbuild.rules.values import as_key

_PARAMETER = re.compile(r"\{(\w+)\}")
_Meaning = tuple[LearnedType, list[str]]


def bind_routes(history: History) -> Flows:
    positions: dict[str, list[tuple[Route, str]]] = defaultdict(list)
    for route in (each for each in history.routes if not each.failure):
        for found in _PARAMETER.finditer(route.template):
            positions[_PARAMETER.sub("{}", route.template[: found.end()])].append((route, found[1]))
    meanings = {position: meaning for position, uses in positions.items() if (meaning := _echoed(uses))}
    for type_, fields in meanings.values():
        type_.addresses += [name for name in fields if name not in type_.addresses]
    flows = Flows(history)
    named: dict[Route, dict[str, str]] = defaultdict(dict)
    for position, uses in sorted(positions.items(), key=lambda item: len(item[0])):
        if meaning := _meaning(history, flows, position, uses, meanings.get(position)):
            type_, fields = meaning
            # The first part of a key of several names no entity by itself; the last part binds them all.
            if fields[0] in type_.natural[:-1] and all(f"{{{name}}}/{{" in route.template for route, name in uses):
                for route, name in uses:
                    named[route][name] = re.sub(r"\W", "_", f"{type_.name}_{fields[0]}")
                continue
            for route, name in uses:
                taken = type_.name in named[route].values()
                named[route][name] = f"{type_.name}{len(named[route]) + 1}" if taken else type_.name
                rest = _rest_of_the_key(flows, route, named[route], type_, fields[0])
                bind(route, Binding(type_, [{field: Path("path", (named[route][name],))} | rest for field in fields]))
    for route, names in named.items():
        _rename_parameters(route, names)
    readable = {route.template for route in history.routes if route.reads}
    for route in history.routes:
        if _links_two_entities(route) and route.template not in readable:
            route.bindings.pop()
    bind_reads([route for route in history.routes if route.reads], flows)
    return flows


def bind(route: Route, binding: Binding) -> None:
    route.bindings.append(binding)
    keyed = [name for key in binding.keys for name in key]
    binding.type.addresses += [name for name in keyed if name not in binding.type.addresses]


def _rest_of_the_key(
    flows: Flows, route: Route, names: dict[str, str], type_: LearnedType, own: str
) -> dict[str, Path]:
    """The earlier parameters of the path that give the other fields of a key of several."""
    rest: dict[str, Path] = {}
    for name in list(names)[:-1] if own in type_.natural else ():
        sent = {as_key(each.path[name]) for each in spread(route.successes or route.exchanges, 50)}
        shared = {
            field: len(sent & flows.produced(type_, field)) for field in type_.natural if field not in (own, *rest)
        }
        if shared and shared[field := max(shared, key=shared.__getitem__)]:
            rest[field] = Path("path", (names[name],))
    return rest


def _meaning(
    history: History, flows: Flows, position: str, uses: list[tuple[Route, str]], echoed: _Meaning | None
) -> _Meaning | None:
    sent = {as_key(each.path[name]) for route, name in uses for each in spread(route.successes, 50)}
    noun = noun_of(position.removesuffix("/{}").rpartition("/")[2])
    found = flows.sources(sent, [noun]) if echoed is None else []
    # What a route lists at this very address lies below the parameter.
    below = {
        route.top.type
        for route, name in uses
        if route.top and route.top.listed and route.template.rstrip("/").endswith(f"{{{name}}}")
    }
    found.sort(key=lambda each: each.rule[0] in below)
    if meaning := echoed or next(((each.rule[0], [each.rule[1]]) for each in found), None):
        # One call may name by id what another names otherwise.
        type_, fields = meaning
        left = sent.difference(*(flows.produced(type_, field) for field in fields))
        others = [name for name in [*type_.ids[:1], *type_.addresses] if left & flows.produced(type_, name)]
        return type_, [*fields, *others[:1]]
    if not any(route.top or (not route.reads and route.successes) for route, _ in uses):
        return None
    # No answer shows the thing that the parameter names, so all that is known of it is this key.
    type_ = LearnedType("", {noun or "item"}, natural=("key",))
    type_.name = register(history, type_, noun or "item")
    return type_, ["key"]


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
    return next(iter(meanings.items()), None)


def bind_reads(routes: list[Route], flows: Flows) -> None:
    """Reads that name their entity in the query or the body. Writes wait until it is known what they did."""
    routes = [each for each in routes if not (each.ends_in_parameter or each.failure or (each.top and each.top.listed))]
    for route in routes:
        if route.top and route.top.type and (key := _echoed_key(route.top, route.top.type)):
            bind(route, Binding(route.top.type, [key]))
            fields = {tail(source.name): field for field, source in key.items()}
            if (route.top.type, fields) not in flows.read_by[frozenset(fields)]:
                flows.read_by[frozenset(fields)].append((route.top.type, fields))
    for route in routes:
        namings: list[Proposal[Binding | None]] = [Proposal(None), *flows.namings(route)] if not route.top else []
        binding = best(Task((), namings, lambda binding, exchange: None))
        if binding and all(binding.asked(each) for each in route.successes):
            bind(route, binding)


def _echoed_key(top: Site, type_: LearnedType) -> dict[str, Path]:
    echoed = {fields[0]: source for source, fields in echoed_sources(top).items() if source.root != "path"}
    if identity := [name for name in echoed if name in top.ids]:
        return {identity[0]: echoed[identity[0]]}
    if type_.natural:
        return {name: echoed[name] for name in type_.natural} if echoed.keys() >= set(type_.natural) else {}
    return {name: source for name, source in echoed.items() if is_name_like(name)}
