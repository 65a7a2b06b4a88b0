"""Choose the recordings that are true of the starting state, and say which writes would make each stale."""

import itertools
import re
from collections import defaultdict
from collections.abc import Callable

from envbuild.capture.transaction import Transaction
from envbuild.environments.engine.calls import decode_call
from envbuild.environments.engine.recordings import ANY_WRITE, Recording, call_key
from envbuild.environments.engine.router import Router
from envbuild.learn.exchanges import Exchange, spread
from envbuild.learn.priors.names import is_name_like
from envbuild.learn.priors.operations import SUMMARY
from envbuild.learn.structure.history import History

_UNSERVED = re.compile(
    r"connection|keep-alive|date|server|host|age|via|expires|etag|last-modified|alt-svc|content-(length|encoding|security-policy.*)|transfer-encoding|strict-transport-security|upgrade|report-to|nel|x-envbuild-.*"
)
_WORD = re.compile(r"[\w-]{3,}")
_MOST_TURNS = 20


def choose_recordings(
    history: History,
    aliases: dict[str, str],
    assets: list[Transaction],
    start: str,
    answered: Callable[[Exchange], bool],
) -> list[Recording]:
    """`answered` says whether the rules already give the whole answer to a call, which then needs no recording."""
    router: Router[str] = Router(aliases)
    marks = _marks(history)
    writes: dict[str, list[int]] = defaultdict(list)
    calls: dict[str, list[Exchange]] = defaultdict(list)
    for exchange in history.exchanges:
        if exchange.ok and exchange.action in ("create", "update", "delete"):
            type_ = exchange.subject.type if exchange.subject else exchange.route.type
            for topic in [ANY_WRITE, *([type_.name] if type_ else []), *exchange.route.nouns[:1]]:
                writes[topic].append(exchange.t)
        elif exchange.transaction.response_body.kind != "unknown" or 300 <= exchange.transaction.status < 400:
            calls[call_key(exchange.call, router.canonical(exchange.call.segments))].append(exchange)
            if exchange.ok and exchange.action == "other" and not exchange.route.reads:
                for topic in exchange.route.nouns[:1]:
                    writes[topic].append(exchange.t)
    recordings = []
    for key, exchanges in calls.items():
        # A refusal for want of credentials says nothing about the state, and a sign-in is answered as one that worked.
        admitted = (each for each in exchanges if each.transaction.status not in (401, 403))
        exchanges = [each for each in admitted if each.ok or not each.route.signs_in] or exchanges
        chosen = exchanges[0] if start == "first" else exchanges[-1]
        writing = chosen.ok and not chosen.route.reads
        depends = [] if writing else _depends(history, chosen, exchanges, marks)
        times = (writes[topic] for topic in depends if writes.get(topic))
        stale = any(each[0] < chosen.t if start == "first" else each[-1] > chosen.t for each in times)
        # The reads of a type that is served would miss what a recorded write did to it.
        served_type = chosen.route.type or any(noun in history.types for noun in chosen.route.nouns[:1])
        if stale or answered(chosen) or (writing and chosen.action != "sign-in" and served_type):
            continue
        epoch = history.epoch(chosen.t)
        polls = (each for each in exchanges if start == "first" and each.route.reads and type(each.data) is dict)
        turns = {each.transaction.response_body.raw: each for each in polls if history.epoch(each.t) == epoch}
        served = [*turns.values()][:_MOST_TURNS] if len(turns) > 1 else [chosen]
        touches = chosen.route.nouns[:1] if writing and chosen.action == "other" else []
        recordings += [_recording(key, each.transaction, depends, touches) for each in served]
    known = {each.key for each in recordings}
    for asset in assets:
        call = decode_call(asset.method, asset.path, asset.query, asset.request_headers, asset.request_body)
        key = call_key(call, router.canonical(call.segments))
        if key not in known and asset.response_body.kind != "unknown":
            known.add(key)
            recordings.append(_recording(key, asset, [], []))
    return sorted(recordings, key=lambda each: (each.call, each.key))


def _marks(history: History) -> dict[str, set[str]]:
    """Words that give away that an answer shows a type: those of its entities' names and opaque keys."""
    marks: dict[str, set[str]] = defaultdict(set)
    for type_ in history.types.values():
        names = [name for name in type_.fields if is_name_like(name.partition(".")[0]) or name in type_.ids]
        for entity in spread(type_.entities, 2000):
            for value in (value for name in names for value in entity.values(name)[:1] + entity.values(name)[-1:]):
                found = _WORD.findall(value) if type(value) is str and not value.isdecimal() else []
                if len(found) > 1 or (found and (len(found[0]) > 6 or "-" in found[0])):
                    marks[" ".join(found[:2])].add(type_.name)
    return marks


def _depends(history: History, exchange: Exchange, repeats: list[Exchange], marks: dict[str, set[str]]) -> list[str]:
    route, body = exchange.route, exchange.transaction.response_body
    if route.type is None and not exchange.ok and not route.successes and not route.bindings:
        return []
    top = route.top.type if route.top else None
    types = [*filter(None, [route.type, top, *(each.type for each in route.bindings[-1:])])]
    topics = {type_.name for type_ in types} | {target.name for type_ in types for _, target in type_.links()}
    topics |= {other.name for other in history.types.values() for _, target in other.links() if target in types}
    if body.kind == "json" or exchange.call.encoding == "xml" or not exchange.ok:
        topics |= set(route.nouns[:2])
    text = body.raw[:300_000].decode(errors="replace") + " " + repr(exchange.sent)
    found = _WORD.findall(text) if body.kind in ("json", "text") else []
    shown = {*found, *map(" ".join, itertools.pairwise(found))} & marks.keys()
    topics |= {name for mark in shown for name in marks[mark]}
    if history.epoch(repeats[0].t) != history.epoch(repeats[-1].t):
        moves = len({each.transaction.response_body.raw for each in repeats}) > 1
    else:
        members = body.data if type(body.data) is dict else ()
        summary = SUMMARY.search(route.template.rpartition("/")[2]) or any(map(SUMMARY.fullmatch, members))
        moves = bool(summary and (re.search(rb"[1-9]", body.raw) or not topics))
    return sorted(topics | {ANY_WRITE} if moves and body.kind == "json" and not types else topics)


def _recording(key: str, transaction: Transaction, depends: list[str], touches: list[str]) -> Recording:
    body, line = transaction.response_body, f"{transaction.method} {transaction.path}"
    headers = tuple(pair for pair in transaction.response_headers if pair[1] and not _UNSERVED.fullmatch(pair[0]))
    if body.media_type and "content-type" not in dict(headers):
        headers += (("content-type", body.media_type),)
    return Recording(key, line, transaction.status, headers, lambda: body.raw, transaction.cite, depends, touches)
