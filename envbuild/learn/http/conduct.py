"""The `http` part of a model."""

import re
from collections import defaultdict

from envbuild.environments.engine.http import oauth, rpc, tags
from envbuild.environments.model import Http, Input, Operation, Reply
from envbuild.jsontypes import Json
from envbuild.learn.behaviours import Behaviour
from envbuild.learn.exchanges import Exchange, source_of
from envbuild.learn.http.headers import learn_headers
from envbuild.learn.structure.history import History
from envbuild.rules.expressions import NOT_KNOWN, Const, Expr, Object
from envbuild.wire import first


def learn_http(history: History, operations: list[Operation], behaviours: dict[str, Behaviour]) -> Http:
    refused: dict[str, list[Exchange]] = defaultdict(list)
    required: dict[str, list[Exchange]] = defaultdict(list)
    http, labels = Http(), {(each.route, each.variant): each.label for each in operations}
    for exchange in history.exchanges:
        real, route = exchange.transaction, exchange.route
        if real.status in (412, 428):
            sent = [name for name in tags.CONDITIONS if first(real.request_headers, name) is not None]
            group = refused[sent[0]] if sent else required[labels[f"{route.method} {route.template}", route.variant]]
            group += [exchange] if sent or real.status == 428 else []
        elif real.method == "GET" and real.status == 200 and (held := first(real.request_headers, "if-none-match")):
            http.revalidates &= held != first(real.response_headers, "etag")
        if state := oauth.state_of(exchange.call):
            http.oauth_states += [state] if state not in http.oauth_states[-20:] else []
    http.preconditions = {name: _failure(calls) for name, calls in refused.items()}
    types = (each.route.type for calls in refused.values() for each in calls)
    http.conditional_types = sorted({each.name for each in types if each})
    http.unconditional = {label: _failure(calls) for label, calls in required.items() if calls}
    http.headers = learn_headers(history, operations, behaviours)
    return http


def _failure(calls: list[Exchange]) -> Reply:
    """One reply for every entity, so it keeps only what does not speak of one."""
    real = calls[0].transaction
    body, content_type = real.response_body, first(real.response_headers, "content-type")
    reply = Reply(status=real.status, evidence=[each.cite for each in calls[:2]], xml=body.xml, prefix=body.prefix)
    reply.headers = {"content-type": Const(stated)} if (stated := content_type or body.media_type) else {}
    several = len({each.transaction.path for each in calls}) > 1

    def general(values: list[Json]) -> Expr:
        # From one entity's refusals alone, a number may be its id or its revision.
        telling = not several and re.search(r"\d", str(values[0]).replace(str(real.status), ""))
        return NOT_KNOWN if telling or any(each != values[0] for each in values) else Const(values[0])

    data = [each.transaction.response_body.data for each in calls]
    if all(type(each) is dict for each in data):
        reply.body = Object(tuple((name, general([each.get(name) for each in data])) for name in data[0]))
    elif body.kind != "none":
        reply.text, reply.body = body.kind != "json", NOT_KNOWN if body.data is None else general(data)
    return reply


def repeat_rpc_ids(operation: Operation, behaviour: Behaviour) -> None:
    """A JSON-RPC answer carries the request's id, even if every recorded one was 1."""
    if not rpc.ids_of(behaviour.exchanges[0].call):
        return
    operation.inputs["body.id"] = Input()
    if operation.listing:
        operation.listing.parameters.pop("body.id", None)
    others = [*(each.reply for each in operation.guards), *(each.missing for each in operation.find)]
    for reply in filter(None, (operation.reply, *others)):
        _repeat_id(reply)


def _repeat_id(reply: Reply) -> None:
    body = reply.body
    if isinstance(body, Const) and type(body.value) is dict:
        body = Object(tuple((name, Const(value)) for name, value in body.value.items()))
    if isinstance(body, Object) and "id" in dict(body.members):
        members = ((name, source_of("body.id") if name == "id" else rule) for name, rule in body.members)
        reply.body = Object(tuple(members), body.optional)
