"""What a request's method and target settle. Clients repeat these far more often than whole requests."""

from envbuild.codecs.bodies import short_json
from envbuild.environments.engine.answering import Engine
from envbuild.environments.engine.calls import ROUTING_MEMBERS, Call
from envbuild.environments.engine.messages import Request
from envbuild.rules.values import ABSENT


class Address:
    """It is shared by all sandboxes, and nothing in it is changed."""

    __slots__ = ("_heeded", "_parameters", "_segments", "_variant", "path", "query", "route")

    def __init__(self, engine: Engine, method: str, target: str, heeded: frozenset[str]) -> None:
        """`heeded` names the headers that make a request no ordinary one."""
        bare = engine.decode(Request(method, target))
        self.path, self._segments, self._parameters, self._variant = bare.path, bare.segments, bare.query, bare.variant
        self.query, self.route, self._heeded = target.partition("?")[2], engine.router.by_address(bare), heeded

    def call(self, request: Request) -> Call | None:
        """What `Engine.decode` gives, for the rules to answer by `route`. None if the request needs a closer look."""
        sent = dict(request.headers)
        if len(sent) < len(request.headers) or not self._heeded.isdisjoint(sent):
            return None
        if not request.body:
            return Call(request.method, self.path, self._segments, self._parameters, ABSENT, "none", self._variant)
        data = short_json(request.body, sent.get("content-type", ""))
        if type(data) is not dict or not ROUTING_MEMBERS.isdisjoint(data):
            return None
        return Call(request.method, self.path, self._segments, self._parameters, data, "json", self._variant)
