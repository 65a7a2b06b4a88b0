"""Put each transaction on its route and its place in time."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from email.utils import parsedate_to_datetime

from envbuild.capture.transaction import Transaction
from envbuild.codecs.xml.messages import refuses_credentials
from envbuild.environments.engine.calls import Call, decode_call, with_xml_read
from envbuild.environments.engine.http import rpc
from envbuild.environments.engine.patches import with_patch_read
from envbuild.environments.engine.router import Router
from envbuild.environments.engine.routing import chosen, take_choice
from envbuild.environments.lookup import route_shape
from envbuild.environments.model import Routing
from envbuild.environments.topics import CREATE_WORDS, DELETE_WORDS, READ_WORDS
from envbuild.graph.places import is_html
from envbuild.learn.exchanges import Exchange, Route, spread
from envbuild.learn.priors.structure import intent_of
from envbuild.learn.structure.history import History
from envbuild.learn.structure.routes.aliases import find_aliases
from envbuild.learn.structure.routes.dispatch import find_choosers
from envbuild.learn.structure.routes.failures import is_soft_failure
from envbuild.learn.structure.routes.templates import Placed, find_templates
from envbuild.learn.structure.routes.trees import find_trees
from envbuild.learn.structure.routes.xml_answers import XmlAnswers
from envbuild.rules.values import ABSENT
from envbuild.wire import first


def group_routes(
    transactions: list[Transaction], templates: Sequence[str] = (), choosers: dict[str, list[str]] | None = None
) -> History:
    """`templates` are a reviewer's: a path that fits one belongs to it, whatever the evidence suggests.

    `choosers` are, by template, inputs that are known to name the operation.
    """
    # A call's credentials are not among its inputs, so nothing in the call could explain such a refusal.
    xml = XmlAnswers([each for each in transactions if not refuses_credentials(each.response_body)])
    transactions = list(map(_opaque_if_batched, xml.plainly_read))
    calls = [(each, _call_of(each)) for each in transactions]
    aliases, trees = find_aliases(transactions), find_trees(calls)
    given: Router[str] = Router(aliases)
    for template in templates:
        given.add("", template, "", template)
    placed = find_templates(calls, aliases, trees)
    for at, (_, call) in enumerate(calls):
        fitting, values = given.match("", call.segments, "")
        placed[at] = Placed(fitting[0], values) if fitting else placed[at]
    routing = Routing(either_slash=_join_slashes(calls, placed), chosen_by=_dispatch(calls, placed, choosers or {}))
    routes: dict[tuple[str, str, str], Route] = {}
    exchanges: list[Exchange] = []
    skew = _clock_skew(transactions)
    for (transaction, call), (template, path, deep) in zip(calls, placed, strict=True):
        key = (call.method, template, call.variant)
        route = routes.get(key) or routes.setdefault(key, Route(*key, deep=deep))
        instant = dated(transaction) if transaction.started is None else transaction.started + skew
        exchanges.append(
            Exchange(len(exchanges), transaction, call, route, path, instant, is_soft_failure(transaction, call))
        )
        route.exchanges.append(exchanges[-1])
    xml.settle(list(routes.values()))
    for route in routes.values():
        route.reads = _reads(route)
        route.collection = route.method == "GET" and ("POST", route.template, route.variant) in routes
    history = History(list(routes.values()), exchanges)
    history.aliases, history.routing, history.trees = aliases, routing, trees
    return history


def _opaque_if_batched(real: Transaction) -> Transaction:
    """The answers to a JSON-RPC batch look like rows with ids, but are none."""
    if not rpc.is_batch(real.request_body.data) or (body := real.response_body).kind != "json":
        return real
    return replace(real, response_body=replace(body, kind="text", data=body.raw.decode(errors="replace")))


def _call_of(real: Transaction) -> Call:
    call = decode_call(real.method, real.path, real.query, real.request_headers, real.request_body)
    return with_patch_read(with_xml_read(call))


def _join_slashes(calls: list[tuple[Transaction, Call]], placed: list[Placed]) -> list[str]:
    """Give one template to twins that differ in a last slash, if a method works on both and neither redirects."""
    worked: dict[str, set[str]] = defaultdict(set)
    redirects, uses = set(), Counter(each.template for each in placed)
    for (real, call), each in zip(calls, placed, strict=True):
        worked[each.template] |= {call.method} if real.status < 300 else set()
        redirects |= {each.template} if real.status in (301, 307, 308) else set()
    twins = [(each, f"{each}/") for each in list(worked) if worked[each] and worked.get(f"{each}/")]
    twins = [pair for pair in twins if redirects.isdisjoint(pair)]
    # One pair that a method works on shows that the application ignores the slash.
    twins = twins if any(worked[one] & worked[other] for one, other in twins) else []
    usual = {each: max(pair, key=uses.__getitem__) for pair in twins for each in pair}
    placed[:] = [each._replace(template=usual.get(each.template, each.template)) for each in placed]
    return sorted(set(usual.values()))


def _dispatch(
    calls: list[tuple[Transaction, Call]], placed: list[Placed], known: dict[str, list[str]]
) -> dict[str, list[str]]:
    shared: dict[str, list[tuple[Transaction, Call]]] = defaultdict(list)
    for (real, call), each in zip(calls, placed, strict=True):
        if " " not in call.variant:  # A GraphQL document says all.
            shared[f"{call.method} {each.template}" + (f" ({call.variant})" if call.variant else "")].append(
                (real, call)
            )
    chosen_by = {label: names for label, held in shared.items() if len(held) > 1 and (names := find_choosers(held))}
    for label, given in ((label, known.get(label.split(" ")[1], [])) for label in shared):
        sent = [name for name in given if any(chosen(call, (), name) is not ABSENT for _, call in shared[label])]
        chosen_by |= {label: list(dict.fromkeys([*sent, *chosen_by.get(label, ())]))} if sent else {}
    for label, names in chosen_by.items():
        for real, call in shared[label]:
            # A capture may have kept only the names of headers.
            hidden = not first(real.request_headers, "accept") and is_html(real.response_body)
            take_choice(call, (("accept", "text/html"),) if hidden else real.request_headers, names)
    return chosen_by


def routing_of(history: History) -> Routing:
    """The routing of the model, under the names that the parameters have by now."""
    named = {route_shape(route.template): route.template for route in history.routes}
    deep = {route.template.partition("}")[0] + "}" for route in history.routes if route.deep}
    either_slash = [named[route_shape(each)] for each in history.routing.either_slash]
    labels = [(label.split(" ", 2), names) for label, names in history.routing.chosen_by.items()]
    chosen_by = {" ".join([method, named[route_shape(path)], *rest]): names for (method, path, *rest), names in labels}
    return Routing(deep=sorted(deep), either_slash=either_slash, chosen_by=chosen_by)


def _reads(route: Route) -> bool:
    if rpc.is_batch(route.exchanges[0].call.body):
        batches = (each.call.body for each in route.exchanges if rpc.is_batch(each.call.body))
        return all(intent_of(request["method"]) == "read" for batch in batches for request in batch)
    if route.variant.startswith(("query ", "mutation ")):
        return route.variant.startswith("query ")
    if route.method in ("GET", "HEAD", "OPTIONS"):
        # Some applications write by GET; a page that only offers the form answers in HTML.
        acts = route.verbs & (DELETE_WORDS | CREATE_WORDS | {"trash", "update", "rename"})
        return not (acts and any(map(_answers_a_write, route.successes)))
    changes = route.verbs & (CREATE_WORDS | DELETE_WORDS | {"update", "set", "save"})
    created = any(each.transaction.status == 201 for each in route.exchanges)
    return route.method == "POST" and bool(route.verbs & READ_WORDS - {"all"}) and not changes and not created


def _answers_a_write(exchange: Exchange) -> bool:
    is_page = (
        exchange.transaction.response_body.kind == "json" and "html" in exchange.transaction.response_body.media_type
    )
    return exchange.transaction.status in (302, 303) or bool(
        exchange.data and not (is_page and b"<html" in exchange.transaction.response_body.raw[:2000])
    )


def dated(transaction: Transaction) -> float | None:
    try:
        return parsedate_to_datetime(first(transaction.response_headers, "date") or "").timestamp() + 0.5
    except (ValueError, OverflowError):
        return None


def _clock_skew(transactions: list[Transaction]) -> float:
    """How far the application's clock is ahead of the recorder's."""
    timed = [each for each in spread(transactions, 200) if not each.cached]
    gaps = [date - each.started for each in timed if each.started is not None and (date := dated(each)) is not None]
    skew = statistics.median(gaps) if gaps else 0
    return skew if abs(skew) > 2 else 0
