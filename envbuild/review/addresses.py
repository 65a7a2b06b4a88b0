"""Addresses within the review page. They are routes and names, never positions, so they outlast a new `learn`."""

import re
from collections import Counter, defaultdict
from urllib.parse import quote

from envbuild.environments.model import Operation
from envbuild.environments.shown import Shown
from envbuild.environments.survey import FieldEntry, PlacedRule, Survey


def address(kind: str, name: str) -> str:
    """`?` begins the page's search and `;` tells namesakes apart, so captured text must hold neither."""
    return f"{kind}/{quote(name, safe='/:=@', errors='backslashreplace')}"


def _route(operation: Operation) -> str:
    """A parameter's name is learned, and may change."""
    path = re.sub(r"\{[^{}]*\}", ":key", operation.path)
    return operation.method + path + (f"@{operation.variant}" if operation.variant else "")


class Addresses:
    def __init__(self, survey: Survey) -> None:
        self._made: dict[int, str] = {}
        self._taken: Counter[str] = Counter()
        by_route: dict[str, list[Operation]] = defaultdict(list)
        for operation in survey.model.operations:
            by_route[_route(operation)].append(operation)
        for route, operations in by_route.items():
            kinds = Counter(each.kind for each in operations)
            for each in operations:
                apart = each.kind if kinds[each.kind] == 1 else address("", each.name)[1:]
                self._give(each, address("operation", route) + f";{apart}" * (len(operations) > 1))
        for entry in survey.all_fields():
            self._give(entry, address("field", entry.label))
            for placed in entry.rules:
                where = self.of(placed.operation).removeprefix("operation/") if placed.operation else "read"
                self._give(placed, f"{address('rule', entry.label)}/{where}")
        for shown in survey.all_pages():
            self._give(
                shown, f"{address('page', shown.occasion)}/{self.of(shown.operation).removeprefix('operation/')}"
            )

    def of(self, part: Operation | FieldEntry | PlacedRule | Shown) -> str:
        return self._made[id(part)]

    def _give(self, part: object, wanted: str) -> None:
        self._taken[wanted] += 1
        self._made[id(part)] = wanted if self._taken[wanted] == 1 else f"{wanted};{self._taken[wanted]}"
