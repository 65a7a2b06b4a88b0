"""Answers that the server gives in its own name."""

import json

from envbuild import decimals
from envbuild.environments.engine.messages import Answer
from envbuild.environments.engine.replies import SOURCE
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import Json
from envbuild.wire import Pairs

_JSON = (("content-type", "application/json"), ("cache-control", "no-store"))


class Rejected(EnvbuildError):
    """A request that the server turns down before the application's behaviour comes into it."""

    def __init__(self, status: int, message: str, help: str = "", headers: Pairs = ()) -> None:
        super().__init__(message, help)
        self.status = status
        self.headers = headers

    def __reduce__(self) -> tuple[type["Rejected"], tuple[object, ...]]:
        return Rejected, (self.status, self.message, self.help, self.headers)

    def answer(self) -> Answer:
        body = json.dumps({"error": "rejected", "reason": self.message, "help": self.help}).encode()
        return Answer(self.status, ((SOURCE, "withheld"), *_JSON, *self.headers), body, "withheld")


def json_answer(data: Json, status: int = 200) -> Answer:
    return Answer(status, ((SOURCE, "state"), *_JSON), decimals.dumps(data).encode(), "state")
