"""The guards of `overrides.yaml`. What a person knows to be refused is refused before any rule, recording or tape."""

from contextlib import suppress

from envbuild.environments.engine import access, replies
from envbuild.environments.engine.answering import Engine
from envbuild.environments.engine.calls import Call
from envbuild.environments.engine.locating import locate
from envbuild.environments.engine.messages import Answer, Refusal
from envbuild.environments.engine.state import State
from envbuild.environments.engine.store import Layer
from envbuild.environments.engine.world import StateWorld
from envbuild.environments.model import Operation
from envbuild.jsontypes import Json
from envbuild.rules.scope import Scope
from envbuild.rules.values import UNKNOWN
from envbuild.wire import Pairs


class WrittenGuards:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        guards = {each.name: [guard for guard in each.guards if guard.corrected] for each in engine.model.operations}
        self._guards = {name: written for name, written in guards.items() if written}
        self.exist = bool(self._guards)

    def refusal(self, call: Call, headers: Pairs, state: State, layer: Layer) -> Answer | None:
        """The error of the first guard that holds. Whatever is not known is left to the engine, which says why."""
        operations, path = self._engine.router.of(call, headers)
        if not any(each.name in self._guards for each in operations):
            return None
        names: dict[str, Json] = {"path": path, "query": call.query, "body": call.body, "header": dict(headers)}
        world = StateWorld(self._engine.schema, state, Layer(layer), names | {"sent": call.sent, "found": {}})
        known = self._engine.model.access
        caller = next(filter(None, map(known.credentials.get, access.presented(headers, call.query))), known.caller)
        with suppress(Refusal):
            world.names["caller"] = caller.evaluate(Scope(world, None, world.names)) if caller else UNKNOWN
        with suppress(Refusal, RecursionError):
            for operation in operations:
                scope = Scope(world, None, world.names, world)
                applies: Json = locate(operation, world, scope)
                if applies is True and operation.when:
                    verdict = operation.when.evaluate(scope)
                    applies = verdict if verdict is UNKNOWN else bool(verdict)
                if applies is not False:
                    return self._first_error(operation, scope) if applies is True else None
        return None

    def _first_error(self, operation: Operation, scope: Scope) -> Answer | None:
        for guard in self._guards.get(operation.name, ()):
            scope.names["value"] = verdict = guard.when.evaluate(scope)
            if verdict is UNKNOWN and guard.suspected:
                continue
            if verdict is UNKNOWN or verdict:
                reply = None if verdict is UNKNOWN else guard.reply
                is_plain = reply and not (reply.page or reply.message)  # The engine fills templates.
                return replies.render(reply, scope, operation.name) if reply and is_plain else None
        return None
