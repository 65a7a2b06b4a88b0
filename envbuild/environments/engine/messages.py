"""What goes into the engine and what comes out. Neither knows of sockets."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlencode

from envbuild import decimals
from envbuild.jsontypes import Json
from envbuild.rules.values import ABSENT
from envbuild.wire import Pairs, first

Source = Literal["state", "recording", "withheld"]


@dataclass(slots=True)
class Request:
    """`target` is the path and query as sent. Header names are lower case. `origin` replaces the recorded one."""

    method: str
    target: str
    headers: Pairs = ()
    body: bytes = b""
    origin: str = ""

    @classmethod
    def build(
        cls,
        method: str,
        target: str,
        *,
        json: Json = ABSENT,
        form: Mapping[str, Json] | None = None,
        headers: Mapping[str, str] | None = None,
        origin: str = "",
    ) -> "Request":
        body, sent = b"", {name.lower(): value for name, value in (headers or {}).items()}
        if json is not ABSENT:
            body, sent = decimals.dumps(json).encode(), {"content-type": "application/json", **sent}
        elif form is not None:
            body = urlencode(form, doseq=True).encode()
            sent = {"content-type": "application/x-www-form-urlencoded", **sent}
        return cls(method.upper(), target, tuple(sent.items()), body, origin)


@dataclass(slots=True)
class Answer:
    """`headers` include `x-envbuild-source` and `x-envbuild-withheld`; the length is left to the transport."""

    status: int
    headers: Pairs
    body: bytes
    source: Source
    withheld: tuple[str, ...] = ()  # JSON pointers to the fields that are null because they are not known
    operation: str = ""  # the name of the operation that the call was taken for
    length: int | None = None  # for a HEAD that only a recording answers: that of the body which it leaves out
    verbatim: bool = False  # the body is a file, so no origin in it is replaced

    def json(self) -> Json:
        return decimals.loads(self.body)

    def header(self, name: str) -> str | None:
        return first(self.headers, name.lower())


class Refusal(Exception):
    """The engine does not know the answer. `record` says what would teach it."""

    def __init__(self, reason: str, record: str = "") -> None:
        super().__init__(reason)
        self.reason = reason
        self.record = record
