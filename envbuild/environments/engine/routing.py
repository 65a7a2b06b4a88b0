"""Find the operations of a call: by its method and path, and by the inputs that name an operation."""

import re
from collections.abc import Sequence
from typing import TypeAlias

from envbuild.codecs.files import as_file
from envbuild.environments.engine.calls import Call
from envbuild.environments.engine.router import Router
from envbuild.environments.model import Model, Operation
from envbuild.jsontypes import Json
from envbuild.rules.values import ABSENT, as_text
from envbuild.wire import Pairs, first

ACCEPT = "header.accept"  # it tells a page, or a form of the application's own, from plain data at one address
_SPECIAL_TYPE = re.compile(r"[\w.-]+\+json|(?<=^application/)xml(?!.*json)|(?<=^text/)xml(?!.*json)")

Route: TypeAlias = tuple[list[Operation], dict[str, str]]  # a call's operations and path values


class Routes(Router[Operation]):
    def __init__(self, model: Model) -> None:
        super().__init__(model.aliases, model.routing.deep)
        either_slash = set(model.routing.either_slash)
        for operation in model.operations:
            self.add(operation.method, operation.path, operation.variant, operation)
            if operation.path in either_slash:
                twin = operation.path[:-1] if operation.path.endswith("/") else f"{operation.path}/"
                self.add(operation.method, twin, operation.variant, operation)
        self._dispatches = bool(model.routing.chosen_by)
        self._choosers: Router[list[str]] = Router(model.aliases, model.routing.deep)
        for label, names in model.routing.chosen_by.items():
            method, _, rest = label.partition(" ")
            path, _, variant = rest.partition(" ")
            self._choosers.add(method, path, variant[1:-1], names)
        self._files = set(model.routing.files)

    def of(self, call: Call, headers: Pairs = ()) -> Route:
        """The call's operations and path values. Inputs that name the operation move into its variant."""
        if self._files and (call.sent.raw or call.body is ABSENT):
            operations, _ = self.match(call.method, call.segments, "")
            if operations and operations[0].route in self._files:
                call.carry(as_file(call.sent.raw, headers))
        if self._dispatches:
            for names in self._choosers.match(call.method, call.segments, call.variant)[0]:
                take_choice(call, headers, names)
        return self.match(call.method, call.segments, call.variant)

    def by_address(self, call: Call) -> Route | None:
        """What `of` gives whatever the body and headers are. None if it may read them."""
        if self._dispatches and self._choosers.match(call.method, call.segments, call.variant)[0]:
            return None
        route = self.match(call.method, call.segments, call.variant)
        return None if self._files and (call.variant or any(each.route in self._files for each in route[0])) else route


def chosen(call: Call, headers: Pairs, name: str) -> Json:
    """The value of an input such as `query.list`, `body.params.model` or `header.x-target`.

    `has.query.page` asks only whether that is sent.
    """
    root, *parts = name.split(".")
    if root == "has":
        return ABSENT if chosen(call, headers, ".".join(parts)) is ABSENT else ""
    if name == ACCEPT:
        accept = first(headers, "accept") or ""
        special = _SPECIAL_TYPE.search(accept)
        return "html" if "text/html" in accept else special[0] if special else ABSENT
    if root == "header":
        return first(headers, ".".join(parts)) or ABSENT
    value: Json = call.query if root == "query" else call.body
    for part in parts:
        value = value.get(part, ABSENT) if type(value) is dict else ABSENT
    return value


def take_choice(call: Call, headers: Pairs, names: Sequence[str]) -> None:
    for name in names:
        if (value := chosen(call, headers, name)) is not ABSENT:
            root, *parts = name.split(".")
            word = as_text(value).replace(" ", "+")  # A space marks a GraphQL document.
            call.variant = f"{call.variant}/{parts[-1]}={word}".removeprefix("/")
            call.query = _without(call.query, parts) if root == "query" else call.query
            call.body = _without(call.body, parts) if root == "body" else call.body


def _without(data: Json, parts: list[str]) -> Json:
    if len(parts) > 1:
        return {**data, parts[0]: _without(data[parts[0]], parts[1:])}
    return {name: value for name, value in data.items() if name != parts[0]}
