"""The recorded writes, as calls that can be sent again with other values, and which of them followed which."""

import copy
import re
from collections import defaultdict
from dataclasses import dataclass, field
from urllib.parse import quote, urlencode

from envbuild.capture.secrets.standins import ANY_STAND_IN
from envbuild.codecs.bodies import group_fields, parse_pairs
from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.model import WRITES, Effect, Operation
from envbuild.environments.tasks.side_effects import main_effect
from envbuild.jsontypes import Json, JsonObject
from envbuild.rules.expressions import Path
from envbuild.rules.values import ABSENT, as_list, as_text

_NEAR = 3  # a write follows each of so many before it
_MOST_SAMPLES = 40


@dataclass(slots=True)
class Blank:
    """A call to fill in. `sent` has its `path` values, `query` and `body`; a query and a form are flat."""

    operation: Operation
    sent: JsonObject
    is_form: bool = False

    def copy(self) -> "Blank":
        return Blank(self.operation, copy.deepcopy(self.sent), self.is_form)

    def _place(self, path: Path) -> tuple[Json, Json]:
        holder: Json = self.sent
        steps = (path.root, *path.parts)
        if path.root != "body" or self.is_form:
            flat = self.sent.get(path.root) or {}
            return flat, next((key for key in flat if tuple(re.findall(r"[^\[\]]+", key)) == path.parts), None)
        for at, step in enumerate(steps, 1):
            key: Json = int(step) if isinstance(holder, list) and step.isdecimal() and int(step) < len(holder) else step
            if not (type(key) is int or (isinstance(holder, dict) and key in holder)):
                break
            if at == len(steps):
                return holder, key
            holder = holder[key]
        return None, None

    def get(self, path: Path) -> Json:
        holder, key = self._place(path)
        return ABSENT if key is None else holder[key]

    def put(self, path: Path, value: Json) -> None:
        """Replace what was recorded there, or with ABSENT leave it out. A list stays a list, and a text a text."""
        holder, key = self._place(path)
        if key is None or (value is ABSENT and isinstance(holder, list)):
            return
        if value is ABSENT:
            del holder[key]
        elif isinstance(holder[key], list) and path.root == "body" and not self.is_form:
            holder[key] = as_list(value)
        else:
            holder[key] = as_text(value) if type(holder[key]) is str and type(value) is int else value

    def call(self) -> JsonObject:
        """As a task's file holds it."""
        values, query, body = self.sent["path"], self.sent["query"], self.sent.get("body", ABSENT)
        path = re.sub(r"\{([^{}]+)\}", lambda at: quote(as_text(values.get(at[1], "")), safe=""), self.operation.path)
        pairs = [(name, as_text(each)) for name, value in query.items() for each in as_list(value)]
        call: JsonObject = {"method": self.operation.method, "path": path + (f"?{urlencode(pairs)}" if pairs else "")}
        return call if body is ABSENT else call | {"form" if self.is_form else "json": body}


@dataclass(slots=True)
class Move:
    operation: Operation
    effect: Effect
    samples: list[Blank] = field(default_factory=list)
    after: set[str] = field(default_factory=set)  # the operations that it was recorded soon after

    def recorded(self, path: Path) -> list[Json]:
        return [value for each in self.samples if (value := each.get(path)) is not ABSENT]


def recorded_moves(environment: Environment) -> list[Move]:
    moves: dict[str, Move] = {}
    earlier: dict[str, list[str]] = defaultdict(list)
    for taped in environment.tapes().calls:
        if not (taped.writes and taped.body and taped.answer.status < 400):
            continue
        call = environment.engine.decode(taped.request)
        operations, path_values = environment.engine.router.of(call, taped.headers)
        is_form = call.encoding in ("form", "multipart")
        if not (is_form or call.encoding in ("json", "none")):
            continue
        body: Json = ABSENT if call.encoding == "none" else call.sent.data
        if is_form:  # Neither a file nor a token is typed in.
            body = {name: value for name, value in body.items() if _is_typed(value) and name != "_method"}
        query = group_fields(parse_pairs(taped.target.partition("?")[2]))
        sent = {"path": dict(path_values), "query": query, "body": body}
        for operation in operations:
            effect = main_effect(operation)
            if effect and operation.kind in WRITES and not (operation.withheld or effect.each or effect.target):
                move = moves.setdefault(operation.name, Move(operation, effect))
                move.after.update(earlier[taped.capture][-_NEAR:])
                move.samples += [Blank(operation, sent, is_form)][: _MOST_SAMPLES - len(move.samples)]
        earlier[taped.capture] += [each.name for each in operations]
    return [moves[name] for name in sorted(moves)]


def _is_typed(value: Json) -> bool:
    return all(type(each) is str and not ANY_STAND_IN.search(each) for each in as_list(value))
