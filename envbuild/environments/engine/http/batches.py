"""A request that lists other calls, each with its method and address, and is answered with a list of their answers."""

from collections.abc import Callable

from envbuild import decimals
from envbuild.environments.engine.calls import METHODS as METHODS
from envbuild.environments.engine.messages import Answer, Refusal, Request
from envbuild.environments.engine.replies import SOURCE, WITHHELD, pointer_header
from envbuild.environments.model import Batch
from envbuild.jsontypes import Json, JsonObject
from envbuild.pointers import join


def listed(data: Json, member: str) -> list[JsonObject]:
    """The objects that the member lists, or the data itself without one. Empty if it is no such list."""
    items = data if not member else data.get(member) if type(data) is dict else None
    return items if type(items) is list and all(type(each) is dict for each in items) else []


def request_of(batch: Batch, item: JsonObject, whole: Request) -> Request | None:
    method, target, body = item.get(batch.method), item.get(batch.target), item.get(batch.body)
    if method not in METHODS or type(target) is not str or not target.startswith("/"):
        return None
    has_body = body is not None and not (body == {} and method in ("GET", "DELETE"))
    headers = tuple(pair for pair in whole.headers if not pair[0].startswith(("content-", "if-")))
    headers += (("content-type", "application/json"),) * has_body
    return Request(method, batch.prefix + target, headers, decimals.dumps(body).encode() * has_body)


def answer_batch(batch: Batch, whole: Request, data: Json, answer: Callable[[Request], Answer]) -> Answer:
    """If one of its calls is withheld, that is the answer."""
    results: list[JsonObject] = []
    withheld: list[str] = []
    for at, item in enumerate(listed(data, batch.calls)):
        request = request_of(batch, item, whole)
        if request is None or item.keys() - {batch.method, batch.target, batch.body, *batch.repeats}:
            raise Refusal(f"call {at + 1} of the batch is not written like the recorded ones")
        if (own := answer(request)).source == "withheld":
            return own
        if own.status >= 300 and not batch.carries_on:
            raise Refusal("what becomes of a batch in which a call fails is not known", "a batch with a failing call")
        if not own.body.lstrip().startswith((b"{", b"[")):
            raise Refusal("how a batch shows an answer that is not JSON is not known")
        repeated = {name: item[name] for name in batch.repeats if name in item}
        status = {batch.status: own.status} if batch.status else {}
        results.append(repeated | {batch.result: own.json()} | status | dict.fromkeys(batch.withheld))
        place = (*filter(None, [batch.answers]), str(at))
        withheld += [join((*place, batch.result)) + each for each in own.withheld]
        withheld += [join((*place, name)) for name in batch.withheld]
    if not results:
        raise Refusal("the answer to a batch without calls is not known")
    body = decimals.dumps({batch.answers: results} if batch.answers else results).encode()
    headers = [("content-type", "application/json"), (SOURCE, "state")]
    headers += [(WITHHELD, pointer_header(tuple(withheld)))] if withheld else []
    return Answer(batch.code, tuple(headers), body, "state", tuple(withheld))
