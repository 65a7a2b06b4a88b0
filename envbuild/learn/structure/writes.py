"""What each write did. The method does not tell: the entities seen before and after it do."""

import re
from collections import Counter
from collections.abc import Set as AbstractSet
from itertools import pairwise

from envbuild.capture.secrets.names import is_credential_name
from envbuild.environments.engine.inputs import sent_inputs
from envbuild.learn.exchanges import Exchange, Route, source_of
from envbuild.learn.priors import structure as priors
from envbuild.learn.structure.bindings import bind, bind_reads
from envbuild.learn.structure.flows import Flows
from envbuild.learn.structure.history import Entity, History, LearnedType
from envbuild.learn.structure.identity import asks_to_delete
from envbuild.learn.structure.meanings import Meanings
from envbuild.learn.structure.modes import top_entities
from envbuild.learn.structure.newcomers import Newcomers
from envbuild.wire import first


def revise_routes(history: History, flows: Flows) -> bool:
    """Adopt what the writes show of their routes: that they only read, delete, or name their subject in the body."""
    newcomers, revised = Newcomers(history), False
    for route in history.routes:
        route.signs_in = not route.reads and any(map(_signs_in, route.exchanges[:20]))
        if route.reads or route.signs_in or route.failure or (route.ends_in_parameter and route.method != "POST"):
            continue
        meanings = Meanings(history, flows, newcomers, route, creating=True)
        chosen = meanings.chosen()
        actions = {each.action for each in chosen.values()}
        namings = Counter(meaning.naming for meaning in chosen.values() if meaning.naming)
        if actions == {"read"} and len(chosen) == len(route.successes):
            route.reads = revised = True
            bind_reads([route], flows)
        elif namings and all(len(meanings.subjects(meaning, each)) < 2 for each, meaning in chosen.items()):
            naming = namings.most_common(1)[0][0]
            # A create that finds its entity by name does not make that name a key.
            if "create" not in actions or naming.keys[0].keys() <= set(naming.type.ids):
                bind(route, naming)
                route.creates, route.deletes, revised = "create" in actions, actions == {"delete"}, True
    return revised


def classify_writes(history: History, flows: Flows) -> None:
    writing = [route for route in history.routes if not route.reads and not route.failure]
    newcomers = Newcomers(history)
    singles = {route.template: route for route in history.routes if route.mode == "item" and not route.bindings}
    parts = {route.template.rstrip("/") for route in history.routes if route.mode == "part" and route.top}
    memberships = {(route.type, route.top.type) for route in history.routes if route.mode == "part" and route.top}
    for route in writing:
        if _changes_a_membership(route, memberships, parts):
            _address_the_group(route)
        if route.signs_in:
            for exchange in route.successes:
                exchange.action = "sign-in"
        elif route.template in singles:
            _update_singleton(route, singles[route.template])
        else:
            creating = route.ends_in_parameter or route.template.rstrip("/") not in parts
            if not (
                creating and route.top and route.top.listed and route.top.type and _classify_bulk(route, route.top.type)
            ):
                _find_refusals(route)
                _classify(history, Meanings(history, flows, newcomers, route, creating))
    for exchange in history.exchanges:
        if not exchange.ok:
            exchange.action = "failed"
        elif not exchange.route.reads and exchange.action != "sign-in":
            history.write_times.append(exchange.t)
            _enter(exchange)
    gaps = [
        after.t - 0.5
        for before, after in pairwise(history.exchanges)
        if before.transaction.capture != after.transaction.capture
    ]
    history.unexplained = sorted([*gaps, *(t for t in history.write_times if history.exchanges[t].action == "other")])


def _enter(exchange: Exchange) -> None:
    for entity in [exchange.subject] if exchange.subject else exchange.rows:
        if exchange.action == "other":
            continue
        if exchange.action == "delete":
            entity.died = exchange.t
            continue
        if exchange.action == "create":
            entity.born, entity.birth = exchange.t, exchange
            parent = next((each for each in reversed(exchange.addressed) if each and each is not entity), None)
            if parent and exchange.route.bindings[-1].in_path:
                entity.parents.setdefault(parent.type, [parent])
        entity.writes.append(exchange)
        entity.write_times.append(exchange.t)


def _changes_a_membership(
    route: Route, memberships: AbstractSet[tuple[LearnedType | None, ...]], parts: set[str]
) -> bool:
    """Whether the path names two entities that live apart, one of which a route lists as a member of the other."""
    if len(route.bindings) < 2 or not route.ends_in_parameter:
        return False
    pair = tuple(each.type for each in route.bindings[-2:])
    return pair in memberships or route.template.rstrip("/").rpartition("/")[0] in parts


def _address_the_group(route: Route) -> None:
    """`DELETE /teams/{team}/members/{member}` changes the team."""
    route.bindings.pop()
    for exchange in route.exchanges:
        exchange.addressed.pop()


def _signs_in(exchange: Exchange) -> bool:
    secret = any(
        re.search(r"pass|pwd|secret|refresh", name, re.IGNORECASE)
        for name in sent_inputs(exchange.call, set())
        if is_credential_name(name.rpartition(".")[2])
    )
    named = priors.SIGN_IN.search(f"{exchange.route.template} {exchange.route.variant} {exchange.call.query}")
    return secret and bool(named) and not exchange.route.verbs & priors.ACCOUNT_WORDS


def _update_singleton(route: Route, reading: Route) -> None:
    subject = next(each.subject for each in reading.successes if each.subject)
    route.type = subject.type
    for exchange in route.successes:
        exchange.action, exchange.subject = "update", next(iter(top_entities(exchange)), subject)


def _classify(history: History, meanings: Meanings) -> None:
    route, chosen = meanings.route, meanings.chosen()
    types = Counter(meaning.type for meaning in chosen.values())
    route.type = types.most_common(1)[0][0] if types else route.bindings[-1].type if route.bindings else None
    for exchange in route.successes:
        if (meaning := chosen.get(exchange)) is None:
            continue
        # A form that adds a child may have another button, which changes the parent.
        is_parents = meaning.action == "update" and any(each.type is meaning.type for each in route.bindings[-1:])
        if meaning.type is not route.type and not is_parents:
            continue
        if meaning.action == "create":
            made = meanings.made.get(exchange) or _phantom(history, meaning.type, exchange)
            exchange.action, exchange.subject = "create", made
            meanings.newcomers.claimed.add(made)
        elif subjects := [each for each in meanings.subjects(meaning, exchange) if each]:
            exchange.action = "update" if meaning.action == "read" else meaning.action
            source = next(iter(meaning.naming.keys[0].values())) if meaning.naming else None
            if source and type(exchange.value(source)) is list:
                route.each, exchange.rows = source, subjects
            else:
                exchange.subject = subjects[0]


def _find_refusals(route: Route) -> None:
    """A delete that left its entity there, and answered otherwise than those that removed theirs, was refused."""
    deletes = [(each, entity) for each in route.successes if asks_to_delete(each) and (entity := each.addressed[-1])]
    removed = [
        (each.sent.keys(), each.data) for each, entity in deletes if entity.missed and entity.last_seen <= each.t
    ]
    for exchange, entity in deletes:
        alike = [data for inputs, data in removed[:20] if inputs == exchange.sent.keys()]
        if alike and entity.last_seen > exchange.t and exchange.data not in alike and not top_entities(exchange):
            exchange.refused = True
            route.successes.remove(exchange)


def _classify_bulk(route: Route, type_: LearnedType) -> bool:
    """A write that answers with a list of entities, all of them new."""
    if not all(entity.first_seen == each.t for each in route.successes for entity in top_entities(each)):
        return False
    bodies = route.successes[0].call.body
    members = (
        ["body"]
        if type(bodies) is list
        else [name for each in route.successes for name, value in each.sent.items() if type(value) is list]
    )
    lists = [
        name
        for name in members
        if all(
            type(value := each.value(source_of(name))) is list and len(value) >= len(top_entities(each))
            for each in route.successes
        )
    ]
    route.type, route.each = type_, source_of(lists[0]) if lists else None
    for exchange in route.successes:
        made = top_entities(exchange)
        whole = len(exchange.value(route.each)) == len(made) if route.each else len(made) == 1
        exchange.action, exchange.rows = "create" if whole else "other", made
        if len(made) == 1 and not lists:
            exchange.subject, exchange.rows = made[0], []
    return True


def _phantom(history: History, type_: LearnedType, exchange: Exchange) -> Entity:
    """A create whose entity no answer shows. Requests may still name it."""
    unseen = (
        each for each in type_.entities[-200:] if each.last_seen < 0 and each.first_seen > exchange.t and not each.birth
    )
    place = f"{first(exchange.transaction.response_headers, 'location')}/"
    fitting = (each for each in unseen if not type_.natural or any(f"/{key}/" in place for key in each.keys.values()))
    entity = next(fitting, None) or history.new_entity(type_, exchange.t)
    entity.birth = exchange
    return entity
