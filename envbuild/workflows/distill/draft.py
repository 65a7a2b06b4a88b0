"""A workflow while it is being written down: its names, and the recorded requests that it has come to need."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from anyascii import anyascii

from envbuild.capture.transaction import Transaction
from envbuild.jsontypes import JsonObject
from envbuild.workflows.distill.recording import Recording
from envbuild.workflows.distill.sent import Sent
from envbuild.workflows.distill.sources import Source
from envbuild.workflows.files import ORIGIN
from envbuild.workflows.template import literal, placeholder


@dataclass(frozen=True, slots=True)
class Binding:
    """A recorded value that already has a name."""

    name: str
    sent: Sent
    since: int  # the order of the answer that gives it


def as_name(text: str) -> str:
    name = re.sub(r"[^A-Za-z0-9_-]+", "_", anyascii(text)).strip("_-")[:56] or "value"
    return name if name[0].isalpha() else f"_{name}"


class Draft:
    def __init__(self, recording: Recording, taken: Iterable[str] = (), asked: Iterable[str] = ()) -> None:
        self.asked = {name.replace("-", "_") for name in asked}  # parameters, whatever the recording suggests
        self.parameters: JsonObject = {}
        self.credentials: JsonObject = {}
        self.values: JsonObject = {}
        self.bindings: dict[str, list[Binding]] = {}
        self.needed: dict[int, Transaction] = {}  # by order
        self.extractions: dict[int, JsonObject] = {}
        self.cookies: dict[str, Transaction] = {}  # those that a request copies, and where each was set
        self.notes: list[str] = []
        self._recording = recording
        self._taken = {ORIGIN, *taken}

    def claim(self, *wishes: str) -> str:
        """The first free name among `wishes`, else the first with a number."""
        names = [as_name(wish) for wish in wishes]
        numbered = (f"{names[0]}_{number}" for number in range(2, len(self._taken) + 3))
        name = next(each for group in (names, numbered) for each in group if each not in self._taken)
        self._taken.add(name)
        return name

    def bind(self, sent: Sent, name: str, since: int = -1) -> str:
        self.bindings.setdefault(sent.text, []).append(Binding(name, sent, since))
        return placeholder(name)

    def need(self, transaction: Transaction) -> int:
        order = self._recording.order(transaction)
        self.needed[order] = transaction
        return order

    def extract(self, source: Source, *wishes: str, secret: bool = False) -> tuple[str, int]:
        """The name of what `source` gives, and the order from which it is known."""
        if "cookie" in source.way:
            self.cookies[source.way["cookie"]] = source.transaction
            return self._name_in(self.values, source.way, wishes), -1
        order = self.need(source.transaction)
        way = source.way | ({"secret": True} if secret else {})
        return self._name_in(self.extractions.setdefault(order, {}), way, wishes), order

    def template_of(self, text: str) -> str:
        """Text that picks out a form or a link, with a parameter in place of its recorded value."""
        names = (binding.name for binding in self.bindings.get(text, []) if binding.name in self.parameters)
        return next(map(placeholder, names), str(literal(text)))

    def _name_in(self, section: JsonObject, entry: JsonObject, wishes: Iterable[str]) -> str:
        name = next((name for name, known in section.items() if known == entry), None) or self.claim(*wishes)
        section[name] = entry
        return name
