"""Which stand-in credentials are accepted, whose they are, and what a call without any is told."""

from envbuild.capture.secrets import is_stand_in
from envbuild.environments.engine.access import presented
from envbuild.environments.model import WRITES, Access, Operation, Reply
from envbuild.jsontypes import Json
from envbuild.learn.exchanges import Exchange, spread
from envbuild.learn.operations.assembly import is_denial
from envbuild.learn.operations.replies import ReplyFitter
from envbuild.learn.schemes import find_schemes
from envbuild.learn.structure.callers import credentials_of
from envbuild.learn.structure.history import Entity, History
from envbuild.learn.synthesis.spellings import Spellings
from envbuild.learn.synthesis.values import Row
from envbuild.rules.expressions import Expr, call

_MOST_CREDENTIALS = 2000


def learn_access(history: History, spellings: Spellings, operations: list[Operation]) -> Access:
    def denial(exchanges: list[Exchange]) -> Reply | None:
        bodies = [(each, each.transaction.response_body.data) for each in spread(exchanges, 20)]
        rows = [Row(history.scope(each), each) for each, data in bodies if data == bodies[0][1]]
        return ReplyFitter(history, spellings, rows, []).fit() if rows else None

    owners: dict[str, Entity | None] = {}
    for exchange in history.exchanges:
        admitted = credentials_of(exchange) if exchange.ok and exchange.signed_in else []
        given = _issued(exchange) if exchange.action == "sign-in" else admitted
        for credential in given if len(owners) < _MOST_CREDENTIALS else ():
            owners.setdefault(credential, history.callers.get(exchange.t))
    writes = (each.t for each in history.exchanges if each.action in ("create", "update"))
    at_home = {t: each for t, each in history.callers.items() if each.era == history.era_of(history.start)}
    callers = [at_home[t] for t in writes if t in at_home] or list(at_home.values())
    usual = max(dict.fromkeys(callers[:1000]), key=callers[:1000].count, default=None)
    denials = [each for each in history.exchanges if is_denial(each) and not each.route.signs_in]
    routes = {(f"{route.method} {route.template}", route.variant): route for route in history.routes}
    first_denials = set(denials[:200])
    unstripped = _unstripped(history.exchanges)
    for operation in operations:
        route = routes[operation.route, operation.variant]
        own = [each for each in route.exchanges if each in first_denials]
        anonymous = any(each.transaction.capture in unstripped and not each.signed_in for each in route.successes)
        operation.open = operation.kind == "sign-in" or (anonymous and not own)
        operation.denied = denial(own) if own and own[0].data != denials[0].data else None
    # A capture that hides its credentials, as Evidence does, takes nothing from one that shows which are accepted.
    shows_them = any(each.ok and credentials_of(each) and not _hides(each) for each in history.exchanges)
    hidden = not shows_them and any(map(_hides, spread(history.exchanges, 200)))
    credentials = {
        each: _reference(owner) if owner is not usual and owner in at_home.values() else None
        for each, owner in owners.items()
    }
    schemes = find_schemes(history.exchanges)
    return Access(
        caller=_reference(usual), credentials=credentials, schemes=schemes, hidden=hidden, denied=denial(denials)
    )


def _hides(exchange: Exchange) -> bool:
    """Whether it has a header of credentials without their values. One blank cookie among others is only blank."""
    given = (presented((header,), {}) for header in exchange.transaction.request_headers)
    return any(each and not any(each) for each in given)


def _unstripped(exchanges: list[Exchange]) -> set[str]:
    """The captures in which a call without credentials really had none. Exports often strip them."""
    showing = {each.transaction.capture for each in exchanges if each.signed_in}
    # A visit while signed out shows none either, but it is turned away somewhere, and writes nothing.
    denied = {each.transaction.capture for each in exchanges if showing and is_denial(each)}
    wrote = {each.transaction.capture for each in exchanges if each.ok and each.action in WRITES}
    return showing | (denied - wrote)


def _reference(entity: Entity | None) -> Expr | None:
    if entity is None:
        return None
    type_ = entity.type
    key = next((name for name in type_.keys if name in entity.fixed or type_.natural == (name,)), None)
    return call("find", type_.name, key, entity.fixed.get(key, entity.keys.get(key))) if key else None


def _issued(exchange: Exchange) -> list[str]:
    def texts(data: Json) -> list[str]:
        members = data.values() if type(data) is dict else data if type(data) is list else ()
        return [data] if type(data) is str else [text for member in members for text in texts(member)]

    headers = exchange.transaction.response_headers
    cookies = tuple(("cookie", value.partition(";")[0]) for name, value in headers if name == "set-cookie")
    given = [*presented(cookies, {}), *texts(exchange.data), *(value for _, value in headers)]
    return [each for each in given if each and is_stand_in(each) and "=" not in each.rstrip("=")]
