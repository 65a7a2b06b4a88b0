"""Find the routes that carry other calls, and give the learner those calls in their place."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from envbuild import decimals
from envbuild.capture.transaction import Transaction
from envbuild.codecs.bodies import decode_body, parse_pairs
from envbuild.environments.engine.http.batches import METHODS, listed, request_of
from envbuild.environments.engine.messages import Request
from envbuild.environments.model import Batch, Model
from envbuild.jsontypes import Json, JsonObject
from envbuild.learn.pages.lifting import PART
from envbuild.learn.structure.history import History
from envbuild.wire import Body

_Pair = tuple[JsonObject, JsonObject]  # a call and its answer


class Batches:
    def __init__(self, calls: Sequence[Transaction]) -> None:
        carriers: dict[str, list[Transaction]] = defaultdict(list)
        for each in (each for each in calls if each.method == "POST" and each.status < 300):
            carriers[each.path].append(each)
        self.by_path = {path: batch for path, held in carriers.items() if (batch := _layout(held, calls))}
        self._cites = {each.cite for path in self.by_path for each in carriers[path]}
        worked = (each for each in calls if self.by_path and each.status < 300)
        self._alone = {(each.method, path): each for each in worked for path in (each.path, _beside(each.path))}

    def opened(self, calls: list[Transaction]) -> list[Transaction]:
        """Each batch comes after the calls that it carried, and without its answer, which shows nothing more."""
        return [part for each in calls for part in self._parts(each)] if self.by_path else calls

    def quieten(self, history: History) -> None:
        """What a batch changes is its calls' doing."""
        for route in history.routes:
            route.reads |= route.method == "POST" and route.template in self.by_path

    def state(self, model: Model, history: History) -> None:
        model.http.batches = self.by_path
        inside = (
            each for each in history.routes if all(one.transaction.resource_type == PART for one in each.successes)
        )
        routes = (each for each in inside if each.successes and each.successes[0].cite in self._cites)
        model.http.batched_only = sorted({f"{each.method} {each.template}" for each in routes})
        for operation in (each for each in model.operations if each.method == "POST" and each.path in self.by_path):
            operation.withheld = "it is a batch: each call that it carries is answered by its own operation"

    def _parts(self, real: Transaction) -> Iterator[Transaction]:
        batch = self.by_path.get(real.path) if real.method == "POST" else None
        for item, answer in _pairs(real, batch.calls, batch.answers) if batch else ():
            assert batch
            request = request_of(batch, item, Request("POST", real.path, real.request_headers))
            if request and batch.result in answer:
                yield self._part(real, request, answer[batch.result], answer.get(batch.status))
        yield replace(real, response_body=Body("unknown")) if batch else real

    def _part(self, real: Transaction, request: Request, result: Json, status: int | None) -> Transaction:
        """Its status and the names of its headers are those of a like call that was sent by itself, if any was."""
        path, _, query = request.target.partition("?")
        twin = self._alone.get((request.method, path)) or self._alone.get((request.method, _beside(path)), real)
        headers = tuple((name, value * (name == "content-type")) for name, value in twin.response_headers)
        return replace(
            real,
            method=request.method,
            path=path,
            query=parse_pairs(query),
            status=status or twin.status,
            request_headers=tuple(request.headers),
            request_body=decode_body(request.body, "application/json" * bool(request.body)),
            response_headers=headers,
            response_body=decode_body(decimals.dumps(result).encode(), "application/json"),
            resource_type=PART,
        )


def _beside(path: str) -> str:
    return path.rpartition("/")[0] + "/*"


def _pairs(real: Transaction, calls: str, answers: str) -> list[_Pair]:
    items, results = listed(real.request_body.data, calls), listed(real.response_body.data, answers)
    return list(zip(items, results, strict=True)) if len(items) == len(results) else []


def _list_in(data: Json) -> str | None:
    return next((name for name in ("", *(data if type(data) is dict else ())) if listed(data, name)), None)


def _layout(held: list[Transaction], others: Sequence[Transaction]) -> Batch | None:
    """Every call must have a method and an address, and every answer be a wrapper around a body."""
    calls, answers = _list_in(held[0].request_body.data), _list_in(held[0].response_body.data)
    if calls is None or answers is None or (answers and len(held[0].response_body.data) > 1):
        return None
    batches = [_pairs(each, calls, answers) for each in held]
    if not all(batches):
        return None
    pairs = [pair for each in batches for pair in each]
    sent, got = ([*dict.fromkeys(name for pair in pairs for name in pair[side])] for side in (0, 1))
    method = next((name for name in sent if all(item.get(name) in METHODS for item, _ in pairs)), None)
    target = next((name for name in sent if all(str(item.get(name)).startswith("/") for item, _ in pairs)), None)
    repeats = [name for name in got if all(item.get(name) == answer.get(name) for item, answer in pairs)]
    status = next((name for name in got if all(answer.get(name) in range(200, 600) for _, answer in pairs)), "")
    wrapped = Counter(name for _, answer in pairs for name in answer if name not in (*repeats, status, "headers"))
    is_wrapper = all(len(answer.keys() & wrapped) == 1 for _, answer in pairs)
    results = [name for name, _ in wrapped.most_common() if name != "error"]
    if not (method and target and is_wrapper and results):
        return None
    bodies = (name for name in sent if name != "headers" and any(type(item.get(name)) is dict for item, _ in pairs))
    return Batch(
        calls=calls,
        method=method,
        target=target,
        body=next(bodies, ""),
        prefix=_prefix(held[0].path, pairs[0][0][target], others),
        answers=answers,
        result=results[0],
        status=status,
        repeats=repeats,
        withheld=["headers"] * ("headers" in got),
        carries_on=bool(status) and any(_is_mixed(each, status) for each in batches),
        code=held[0].status,
    )


def _is_mixed(pairs: list[_Pair], status: str) -> bool:
    return len({answer[status] < 300 for _, answer in pairs}) > 1


def _prefix(path: str, target: str, others: Sequence[Transaction]) -> str:
    """Targets may be relative to the root of the API, which is then the start of the batch's own path."""
    roots = [path[:at] for at, mark in enumerate(path) if mark == "/"]
    start = "/" + target.split("/")[1].partition("?")[0]
    return max(roots, key=lambda root: sum(f"{each.path}/".startswith(f"{root}{start}/") for each in others))
