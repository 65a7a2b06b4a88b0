"""Put each transaction on its route and its place in time."""

import statistics
from collections.abc import Sequence
from email.utils import parsedate_to_datetime

from envbuild.capture.transaction import Transaction
from envbuild.environments.engine.calls import decode_call
from envbuild.environments.engine.router import Router
from envbuild.environments.topics import CREATE_WORDS, DELETE_WORDS, READ_WORDS
from envbuild.learn.exchanges import Exchange, Route, spread
from envbuild.learn.structure.routes.failures import is_soft_failure
from envbuild.learn.structure.routes.templates import find_templates
from envbuild.wire import first


def group_routes(
    transactions: list[Transaction], aliases: dict[str, str], templates: Sequence[str] = ()
) -> tuple[list[Route], list[Exchange]]:
    """`templates` are a reviewer's: a path that fits one belongs to it, whatever the evidence suggests."""
    calls = [
        (each, decode_call(each.method, each.path, each.query, each.request_headers, each.request_body))
        for each in transactions
    ]
    given: Router[str] = Router(aliases)
    for template in templates:
        given.add("", template, "", template)
    routes: dict[tuple[str, str, str], Route] = {}
    matchers: dict[str, Router[str]] = {}
    exchanges: list[Exchange] = []
    skew = _clock_skew(transactions)
    for (transaction, call), template in zip(calls, find_templates(calls, aliases), strict=True):
        template = next(iter(given.match("", call.segments, "")[0]), template)
        if template not in matchers:
            matchers[template] = Router(aliases)
            matchers[template].add("", template, "", template)
        key = (call.method, template, call.variant)
        route = routes.get(key) or routes.setdefault(key, Route(*key))
        instant = _dated(transaction) if transaction.started is None else transaction.started + skew
        path = matchers[template].match("", call.segments, "")[1]
        exchanges.append(
            Exchange(len(exchanges), transaction, call, route, path, instant, is_soft_failure(transaction, call))
        )
        route.exchanges.append(exchanges[-1])
    for route in routes.values():
        route.reads = _reads(route)
    return list(routes.values()), exchanges


def _reads(route: Route) -> bool:
    if route.variant.startswith(("query ", "mutation ")):
        return route.variant.startswith("query ")
    if route.method in ("GET", "HEAD", "OPTIONS"):
        # Some applications write by GET; a page that only offers the form answers in HTML.
        acts = route.verbs & (DELETE_WORDS | CREATE_WORDS | {"trash", "update", "rename"})
        return not (acts and any(each.data or each.transaction.status in (302, 303) for each in route.successes))
    changes = route.verbs & (CREATE_WORDS | DELETE_WORDS | {"update", "set", "save"})
    created = any(each.transaction.status == 201 for each in route.exchanges)
    return route.method == "POST" and bool(route.verbs & READ_WORDS - {"all"}) and not changes and not created


def _dated(transaction: Transaction) -> float | None:
    try:
        return parsedate_to_datetime(first(transaction.response_headers, "date") or "").timestamp() + 0.5
    except (ValueError, OverflowError):
        return None


def _clock_skew(transactions: list[Transaction]) -> float:
    """How far the application's clock is ahead of the recorder's."""
    timed = [each for each in spread(transactions, 200) if not each.cached]
    gaps = [dated - each.started for each in timed if each.started is not None and (dated := _dated(each)) is not None]
    skew = statistics.median(gaps) if gaps else 0
    return skew if abs(skew) > 2 else 0
