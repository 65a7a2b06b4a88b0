"""Which route each cited call was made on. Evidence is pooled, so a rule may rest on the calls of another."""

from collections import defaultdict
from functools import lru_cache

from envbuild.environments.engine.messages import Refusal
from envbuild.environments.engine.routing import Routes
from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.model import Operation
from envbuild.environments.shown import is_for_pages


def borrowed(environment: Environment, operation: Operation | None, cites: list[str]) -> dict[str, list[str]]:
    """The citations that are not calls of the operation, by the label of the one that they are calls of."""
    lenders: dict[str, list[str]] = defaultdict(list)
    if operation and not is_for_pages(operation):  # The calls of a page's list are those of the page.
        for cite in cites:
            labels = _citations(environment).labels(cite)
            if labels and operation.label not in labels:
                lenders[labels[0]].append(cite)
    return lenders


class _Citations:
    def __init__(self, environment: Environment) -> None:
        self._engine, self._routes = environment.engine, Routes(environment.model)
        self._taped = {call.answer.evidence: call for call in environment.tapes().calls}
        self._labels: dict[str, list[str]] = defaultdict(list)
        self._looked_up: set[str] = set()
        for (
            operation
        ) in environment.model.operations:  # All that a folder without tapes has, but only a few calls each.
            for cite in operation.evidence if operation.calls and not is_for_pages(operation) else ():
                self._labels[cite].append(operation.label)

    def labels(self, cite: str) -> list[str]:
        if cite in self._taped and cite not in self._looked_up:
            self._looked_up.add(cite)
            self._labels[cite] += self._routed(cite)
        return self._labels[cite]

    def _routed(self, cite: str) -> list[str]:
        request = self._taped[cite].request
        try:
            call = self._engine.decode(request)
        except Refusal:
            return []
        if call.path in self._engine.model.http.batches:  # It carries calls of any route.
            return []
        return [each.label for each in self._routes.of(call, request.headers)[0]]


_citations = lru_cache(maxsize=1)(_Citations)
