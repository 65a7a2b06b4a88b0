"""A write that is sent again under the same idempotency key gets the first answer, and changes nothing."""

import hashlib
from collections.abc import Mapping

from envbuild.environments.engine.messages import Answer, Refusal
from envbuild.environments.engine.store import Layer

USUAL_HEADERS = ("idempotency-key", "x-idempotency-key", "repeatability-request-id")
RETRY = (("idempotency key", "used"),)  # as a facet of a request, it tells a retry on a tape from its first try


class Retries:
    def __init__(self, honoured: Mapping[str, bool]) -> None:
        """`honoured` has each header that the captures show, and False for one that the application ignored."""
        self._honoured = honoured
        self.headers = frozenset(name for name in (*USUAL_HEADERS, *honoured) if honoured.get(name, True))

    def is_retry(self, sent: Mapping[str, str], layer: Layer) -> bool:
        return layer.note(self._note(sent)) is not None

    def earlier(self, sent: Mapping[str, str], call_key: str, layer: Layer) -> Answer:
        """The answer to a retry. Raises `Refusal` where it is not known what the application makes of the key."""
        name, kept = min(self.headers.intersection(sent)), layer.note(self._note(sent))
        if name not in self._honoured:
            raise Refusal(f"whether the application heeds {name} is not known", "this call twice, under one key")
        if kept["call"] != call_key:
            raise Refusal(f"the answer to another call under the same {name} is not known")
        headers = tuple((each, value) for each, value in kept["headers"])
        body = kept["body"].encode("latin-1")
        return Answer(kept["status"], headers, body, kept["source"], tuple(kept["withheld"]), kept["operation"])

    def keep(self, sent: Mapping[str, str], call_key: str, answer: Answer, layer: Layer) -> None:
        if answer.status < 400 and sent[min(self.headers.intersection(sent))]:
            kept = {"call": call_key, "status": answer.status, "headers": answer.headers, "source": answer.source}
            kept |= {"body": answer.body.decode("latin-1"), "withheld": answer.withheld, "operation": answer.operation}
            layer.set_note(self._note(sent), kept)

    def _note(self, sent: Mapping[str, str]) -> str:
        """A client's key is not written to a state file."""
        name = min(self.headers.intersection(sent))
        return f"{name} {hashlib.sha256(sent[name].encode(errors='replace')).hexdigest()[:20]}"
