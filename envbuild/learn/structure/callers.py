"""Which entity is signed in on each call."""

from collections import Counter

from envbuild.learn.exchanges import Exchange
from envbuild.learn.priors.names import PERSON_WORDS, SELF_WORDS, is_name_like
from envbuild.learn.structure.history import Entity, Era, History
from envbuild.names import words
from envbuild.rules.values import Ref, as_list


def credentials_of(exchange: Exchange) -> list[str]:
    return list(filter(None, exchange.credentials))


def find_callers(history: History) -> None:
    """A credential belongs to the entity that `/me` showed for it, or else to the author of what it created."""
    for era in history.eras:
        _find_in(history, era, history.exchanges_in(era))


def _find_in(history: History, era: Era, exchanges: list[Exchange]) -> None:
    claims = [
        (each, each.subject)
        for each in exchanges
        if each.action == "read" and each.subject and _is_about_the_caller(each)
    ]
    types = {entity.type for _, entity in claims}
    authors = [(each, author) for each in exchanges if each.action == "create" and (author := _author(history, each))]
    claims += [(each, author) for each, author in authors if author.type in types or not types]
    claims = [(each, entity) for each, entity in claims if entity.type is claims[0][1].type]
    # Where nothing in an era says who called, it is whoever did in the one before.
    earlier = list(history.callers.values())[-1:] if not claims else []
    claims += [(exchanges[0], twin) for each in earlier if (twin := history.twins.get((each.era, era), {}).get(each))]
    if not claims:
        return
    owners: dict[str, Entity] = {}
    for exchange, entity in claims:
        for credential in credentials_of(exchange):
            owners.setdefault(credential, entity)
    usual = Counter(entity for _, entity in claims).most_common(1)[0][0]
    latest = claims[0][1]
    claimed = {each.t: entity for each, entity in reversed(claims)}
    for exchange in exchanges:
        if exchange.action == "sign-in" and usual:
            latest = _signing_in(history, exchange, usual) or latest
        credentials = credentials_of(exchange)
        known = next((owners[each] for each in credentials if each in owners), None)
        latest = known or claimed.get(exchange.t) or latest
        assert latest
        history.callers[exchange.t] = latest
        if not known:
            owners |= dict.fromkeys(credentials, latest)


def _is_about_the_caller(exchange: Exchange) -> bool:
    return exchange.route.mode == "item" and not exchange.route.bindings and bool(exchange.route.verbs & SELF_WORDS)


def _author(history: History, exchange: Exchange) -> Entity | None:
    made = exchange.subject
    sent = {word for name in exchange.sent for word in words(name)}
    for name, _ in made.type.links() if made else ():
        said = set(words(name))
        if (
            made
            and said & (PERSON_WORDS - {"assignee", "member"})
            and not said & sent
            and not made.type.fields[name].scoping
        ):
            refs = as_list(history.value(made, name, exchange.t))
            if len(refs) == 1 and isinstance(refs[0], Ref):
                return history.entity(refs[0])
    return None


def _signing_in(history: History, exchange: Exchange, like: Entity) -> Entity | None:
    names = [name for name in like.type.fields if is_name_like(name)]
    sent = (value for value in exchange.sent.values() if type(value) is str and value)
    holders = (entity for value in sent for name in names for entity in history.holders(like.type, name, value))
    return next((each for each in holders if each.era == like.era), None)
