"""The redacted transactions of one application, and what their graph says about each value."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from envbuild.capture.applications import group_applications
from envbuild.capture.read import read_captures
from envbuild.capture.secrets import is_stand_in, redact_captures
from envbuild.capture.secrets.standins import MARKER
from envbuild.capture.transaction import Transaction
from envbuild.diagnostic import Diagnostic
from envbuild.errors import EnvbuildError
from envbuild.graph import build_graph, transaction_node
from envbuild.graph.places import Place, consumed, is_html
from envbuild.wire import first
from envbuild.workflows.page import Control, path_of, same_path
from envbuild.workflows.reply import Reply

PAGES_SEARCHED = 12  # for the form behind a request


@dataclass(frozen=True, slots=True)
class Sighting:
    """A place in an answer."""

    transaction: Transaction
    place: Place


class Recording:
    def __init__(self, transactions: Sequence[Transaction], stand_ins: Iterable[str] = ()) -> None:
        self.transactions = list(transactions)
        self._graph = build_graph(transactions)
        self._hidden = re.compile("|".join([MARKER.pattern, r"redacted\d{6}", *map(re.escape, sorted(stand_ins))]))
        self._value_nodes = {node["value"]: name for name, node in self._graph.nodes(data=True) if "value" in node}
        self._replies: dict[int, Reply] = {}
        self._pages: dict[int, list[Transaction]] = {}
        self._sent: dict[int, dict[Place, str]] = {}
        self._suppliers: dict[str, dict[Place, Sighting]] = defaultdict(dict)
        for _, consumer, edge in self._graph.edges(data=True):
            if edge["role"] == "consumed":
                source = Sighting(self._at(edge["producer"]), Place(edge["producer_part"], edge["producer_name"]))
                self._suppliers[consumer][Place(edge["part"], edge["name"])] = source

    def order(self, transaction: Transaction) -> int:
        return int(self._graph.nodes[transaction_node(transaction)]["order"])

    def before(self, transaction: Transaction) -> Iterator[Transaction]:
        """The earlier transactions of the same capture and origin, the latest first."""
        earlier = (self.transactions[order] for order in reversed(range(self.order(transaction))))
        return (each for each in earlier if (each.capture, each.origin) == (transaction.capture, transaction.origin))

    def after(self, transaction: Transaction) -> Iterator[Transaction]:
        later = self.transactions[self.order(transaction) + 1 :]
        return (each for each in later if (each.capture, each.origin) == (transaction.capture, transaction.origin))

    def holds_secret(self, text: str) -> bool:
        return is_stand_in(text) or self._hidden.search(text) is not None

    def sent(self, transaction: Transaction) -> dict[Place, str]:
        if (order := self.order(transaction)) not in self._sent:
            self._sent[order] = dict(consumed(transaction))
        return self._sent[order]

    def reply(self, transaction: Transaction) -> Reply:
        if (order := self.order(transaction)) not in self._replies:
            answer = (transaction.status, transaction.response_headers, transaction.response_body)
            self._replies[order] = Reply(transaction.path, *answer)
        return self._replies[order]

    def supplier(self, transaction: Transaction, place: Place) -> Sighting | None:
        """Where the value that the request sent at `place` most likely came from."""
        return self._suppliers[transaction_node(transaction)].get(place)

    def sightings(self, value: str) -> list[Sighting]:
        """Where a value that flowed was produced, in time order."""
        edges = self._graph.in_edges(self._value_nodes[value], data=True) if value in self._value_nodes else ()
        found = [Sighting(self._at(producer), Place(edge["part"], edge["name"])) for producer, _, edge in edges]
        return sorted(found, key=lambda sighting: self.order(sighting.transaction))

    def supplied_by(self, transaction: Transaction) -> Iterator[tuple[Place, str]]:
        """The values of an answer that some request sent, other than in a cookie."""
        for _, node, edge in self._graph.out_edges(transaction_node(transaction), data=True):
            if any(use["part"] != "cookie" for _, _, use in self._graph.out_edges(node, data=True)):
                yield Place(edge["part"], edge["name"]), self._graph.nodes[node]["value"]

    def pages_before(self, transaction: Transaction) -> list[Transaction]:
        """The latest pages, with the one that the request names as its referer first."""
        if (order := self.order(transaction)) not in self._pages:
            self._pages[order] = self._find_pages(transaction)
        return self._pages[order]

    def _find_pages(self, transaction: Transaction) -> list[Transaction]:
        pages = [each for each in self.before(transaction) if each.status == 200 and is_html(each.response_body)]
        referer = next((page for page in pages if _is_referer(page, transaction)), None)
        return ([referer] if referer else []) + [page for page in pages[:PAGES_SEARCHED] if page is not referer]

    def form_of(self, transaction: Transaction) -> tuple[Transaction, list[Control]] | None:
        """The page and the controls of the form that a request was sent from."""
        if transaction.request_body.kind not in ("form", "multipart"):
            return None
        names = set(transaction.request_body.data)
        for page in self.pages_before(transaction):
            forms: dict[int, list[Control]] = defaultdict(list)
            for control in self.reply(page).page.controls:
                forms[control.form].append(control)
            fits = [
                (len(names & {control.name for control in form}), same_path(form[0].action, transaction.path), form)
                for form in forms.values()
            ]
            shared, _, controls = max(fits, key=lambda fit: fit[:2], default=(0, False, []))
            if 2 * shared > len(names):
                return page, controls
        return None

    def _at(self, node: str) -> Transaction:
        return self.transactions[int(self._graph.nodes[node]["order"])]


def _is_referer(page: Transaction, transaction: Transaction) -> bool:
    referer = first(transaction.request_headers, "referer")
    return bool(referer) and same_path(path_of(referer or ""), page.path)


def read_recording(
    paths: Iterable[Path], progress: Callable[[str], None] | None = None
) -> tuple[Recording, list[Diagnostic]]:
    """The main application of the captures. Secrets are replaced here, so nothing later can write one."""
    captures, problems = read_captures(paths, progress)
    redaction = redact_captures(captures)
    applications = group_applications(redaction.captures)
    if not applications:
        raise EnvbuildError("the captures hold no request to an application", "record the task again")
    return Recording(applications[0].transactions, redaction.stand_ins), problems
