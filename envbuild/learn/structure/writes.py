"""What each write did. The method does not tell: the entities seen before and after it do."""

import re
from collections import Counter, defaultdict
from itertools import pairwise

from envbuild.capture.secrets.names import is_credential_name
from envbuild.environments.engine.inputs import sent_inputs
from envbuild.environments.topics import CREATE_WORDS, DELETE_WORDS
from envbuild.learn.exchanges import Binding, Exchange, Route, source_of
from envbuild.learn.structure.history import Entity, History, LearnedType
from envbuild.learn.structure.identity import asks_to_delete
from envbuild.learn.structure.modes import top_entities
from envbuild.learn.structure.newcomers import Newcomers, created_at
from envbuild.names import words
from envbuild.rules.values import as_key, as_list

_SIGN_IN_WORDS = frozenset(["login", "signin", "session", "auth", "authenticate", "token", "oauth", "jwt", "sign"])


def classify_writes(history: History) -> None:
    writing = [route for route in history.routes if not route.reads]
    newcomers = Newcomers(history)
    singles = {route.template: route for route in history.routes if route.mode == "item" and not route.bindings}
    parts = {route.template.rstrip("/") for route in history.routes if route.mode == "part" and route.top}
    for route in writing:
        if (
            route.ends_in_parameter
            and route.template.rstrip("/").rpartition("/")[0] in parts
            and len(route.bindings) > 1
        ):
            _address_the_group(route)
        route.signs_in = any(map(_signs_in, route.exchanges[:20]))
        if route.signs_in:
            for exchange in route.successes:
                exchange.action = "sign-in"
        elif route.template in singles:
            _update_singleton(route, singles[route.template])
        else:
            _classify(route, newcomers, history, creating=route.template.rstrip("/") not in parts)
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
    named = _SIGN_IN_WORDS.intersection(words(exchange.route.template + " " + exchange.route.variant))
    return secret and bool(named) and not exchange.route.verbs & {"register", "signup", "up", "change", "reset"}


def _update_singleton(route: Route, reading: Route) -> None:
    subject = next(each.subject for each in reading.successes if each.subject)
    route.type = subject.type
    for exchange in route.successes:
        exchange.action, exchange.subject = "update", next(iter(top_entities(exchange)), subject)


def _classify(route: Route, newcomers: Newcomers, history: History, creating: bool) -> None:
    made = {each: entity for each in route.successes if creating and (entity := _made_by(each, newcomers))}
    if route.verbs & CREATE_WORDS and not route.top:
        made |= newcomers.next_to(made, route.successes)
    if route.bindings and 2 * len(made) < len(route.successes) and not route.top:
        made = {}  # A chance likeness between what an update sent and some later entity.
    types = Counter(entity.type for entity in made.values())
    route.type = types.most_common(1)[0][0] if types else route.bindings[-1].type if route.bindings else None
    if route.top and route.top.listed and route.top.type and creating and _classify_bulk(route, route.top.type):
        return
    for exchange in route.successes:
        shown = next((each for each in top_entities(exchange) if each.type is route.type or not route.type), None)
        addressed = exchange.addressed[-1] if exchange.addressed else None
        if exchange in made and made[exchange].type is route.type:
            exchange.action, exchange.subject = "create", made[exchange]
            newcomers.claimed.add(made[exchange])
        elif made and route.type and not (addressed and addressed.type is route.type):
            existing = shown or newcomers.existing(exchange, route.type)
            exchange.action = "update" if existing else "create"
            exchange.subject = existing or _phantom(history, route.type, exchange)
        elif addressed and not (
            route.verbs & CREATE_WORDS
            and route.nouns[:1]
            and route.nouns[0] in history.types
            and history.types[route.nouns[0]] is not addressed.type
            and not route.variant
        ):
            exchange.action, exchange.subject = "update", addressed
    if not made and not route.bindings:
        _bind_by_sent_name(route, newcomers)
    if (
        route.successes
        and not made
        and (
            route.type is None
            or (route.nouns[:1] and route.nouns[0] not in route.type.nouns and route.nouns[0] in history.types)
        )
    ):
        _classify_by_listed_ids(route, newcomers)
    _find_deletes(route)


def _bind_by_sent_name(route: Route, newcomers: Newcomers) -> None:
    """A call that sends an entity's id along with a name that the entity then has is an update of it."""
    subjects = [newcomers.renamed_by(each) for each in route.successes]
    found = [each for each in subjects if each]
    if found and len(found) == len(subjects) and len({(name, entity.type) for name, entity in found}) == 1:
        route.type = found[0][1].type
        route.bindings = [Binding(route.type, [{route.type.ids[0]: source_of(found[0][0])}])]
        for exchange in route.exchanges:
            exchange.addressed = [None]
        for exchange, (_, entity) in zip(route.successes, found, strict=True):
            exchange.action, exchange.subject, exchange.addressed = "update", entity, [entity]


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
            type(value := each.value(source_of(name))) is list and len(value) == len(top_entities(each))
            for each in route.successes
        )
    ]
    route.type, route.each = type_, source_of(lists[0]) if lists else None
    for exchange in route.successes:
        made = top_entities(exchange)
        exchange.action, exchange.rows = "create" if lists or len(made) == 1 else "other", made
        if len(made) == 1 and not lists:
            exchange.subject, exchange.rows = made[0], []
    return True


def _classify_by_listed_ids(route: Route, newcomers: Newcomers) -> None:
    """A write that sends a list of ids changes or deletes each of those entities."""
    type_ = newcomers.by_noun.get(route.nouns[0]) if route.nouns else None
    type_ = next((newcomers.by_noun[noun] for noun in route.nouns[:2] if noun in newcomers.by_noun), type_)
    for name in route.successes[0].sent if type_ and type_.ids else ():
        assert type_
        keys = [as_list(each.sent.get(name)) for each in route.successes]
        listed = all(type(each.sent.get(name)) is list for each in route.successes)
        found = [
            [next(reversed(newcomers.by_key.get((type_, as_key(key)), [])), None) for key in each] for each in keys
        ]
        if listed and all(each and all(each) for each in found):
            route.type, route.each = type_, source_of(name)
            gone = all(
                entity and entity.last_seen <= each.t
                for each, entities in zip(route.successes, found, strict=True)
                for entity in entities
            )
            deleting = gone and (
                route.method == "DELETE"
                or bool(route.verbs & DELETE_WORDS)
                or any(str(value) in DELETE_WORDS for value in route.successes[0].sent.values())
            )
            for exchange, entities in zip(route.successes, found, strict=True):
                exchange.action, exchange.rows = "delete" if deleting else "update", list(filter(None, entities))
            return


def _phantom(history: History, type_: LearnedType, exchange: Exchange) -> Entity:
    """A create whose entity no answer shows. Requests may still name it."""
    unseen = (
        each for each in type_.entities[-200:] if each.last_seen < 0 and each.first_seen > exchange.t and not each.birth
    )
    entity = next((each for each in unseen if not type_.natural), None) or history.new_entity(type_, exchange.t)
    entity.birth = exchange
    return entity


def _made_by(exchange: Exchange, newcomers: Newcomers) -> Entity | None:
    route = exchange.route
    if asks_to_delete(exchange) or route.method == "DELETE" or route.template.count("{") > len(route.bindings) > 0:
        return None
    addressed = exchange.addressed[-1] if exchange.addressed else None
    shown = next(iter(top_entities(exchange)), None) if route.top and not route.top.listed else None
    if addressed and (shown is addressed or (route.ends_in_parameter and not shown)):
        fresh = addressed.first_seen == exchange.t and route.method != "PATCH"
        was_missing = newcomers.missing.get(exchange.call.path, exchange.t) < exchange.t
        young = route.method == "PUT" and _is_young(exchange)
        return addressed if fresh and (exchange.transaction.status == 201 or young or was_missing) else None
    if shown:
        return shown if shown.first_seen == exchange.t else None
    return newcomers.made_by(exchange) if route.method != "PATCH" else None


def _is_young(exchange: Exchange) -> bool:
    shown = next((each.data for each in exchange.sightings if each.site is exchange.route.top), {})
    born = created_at(shown)
    return born is not None and exchange.instant is not None and abs(born - exchange.instant) < 3


def _find_deletes(route: Route) -> None:
    """A delete is an update if the entity is seen again, and so are the deletes that were asked in the same way."""
    ways: dict[str, list[Exchange]] = defaultdict(list)
    for exchange in route.successes:
        if exchange.action == "update" and exchange.subject:
            ways[str(sorted(exchange.sent))].append(exchange)
    for exchanges in ways.values():
        _find_refusals(exchanges)
        subjects = [(each, each.subject) for each in exchanges if each.subject]
        if any(subject.last_seen > each.t for each, subject in subjects):
            continue
        vanished = all(any(0 < t - each.t <= 3 for t in subject.missed) for each, subject in subjects)
        if asks_to_delete(exchanges[0]) or (vanished and len(exchanges[0].sent) <= 1 and not route.ends_in_parameter):
            for exchange, _ in subjects:
                exchange.action = "delete"


def _find_refusals(exchanges: list[Exchange]) -> None:
    """A delete that left its entity there, and answered otherwise than those that removed theirs, was refused."""
    removed = [
        each.data for each in exchanges if each.subject and each.subject.missed and each.subject.last_seen <= each.t
    ]
    for exchange in exchanges if removed and asks_to_delete(exchanges[0]) else ():
        if (
            exchange.subject
            and exchange.subject.last_seen > exchange.t
            and exchange.data not in removed
            and not top_entities(exchange)
        ):
            exchange.refused, exchange.subject = True, None
            exchange.route.successes.remove(exchange)
