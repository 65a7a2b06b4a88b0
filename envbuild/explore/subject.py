"""The captures that explore starts from, and the models that it learns from them as it goes."""

import json
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from envbuild.atomic import write_atomically
from envbuild.capture.applications import Application, group_applications, is_asset
from envbuild.capture.browsing.hosts import server_of
from envbuild.capture.proxy.calls import Call
from envbuild.capture.proxy.headers import Headers
from envbuild.capture.read import read_capture, read_captures
from envbuild.capture.readers.har import SET_ASIDE
from envbuild.capture.scenario.har import redacted_har
from envbuild.capture.secrets import redact_captures
from envbuild.capture.secrets.names import Role, role_of
from envbuild.capture.secrets.redact import body_text
from envbuild.capture.transaction import Capture
from envbuild.collector import collector_paused
from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.verify.replay import replay
from envbuild.explore.address import at_other_origin
from envbuild.explore.client import Client
from envbuild.explore.drafts import leaves, name_of
from envbuild.graph.places import is_html
from envbuild.learn.pipeline import learn_application
from envbuild.learn.rounds import Round

_EXPLORED = "(explored)"
_MOST_REPLAYED = 1000
_LOSSES = {"agree": 0, "withheld": 3, "wrong": 5}  # where an answer with withheld fields loses 1


@dataclass(frozen=True)
class Learned:
    environment: Environment
    losses: dict[str, int]  # by type: how badly its rules answer the captures' own calls


class Subject:
    def __init__(self, paths: Sequence[Path], origin: str) -> None:
        self._captures, self._origin = read_captures(paths)[0], origin
        self.raw = {each.cite: each for capture in self._captures for each in capture.transactions}
        application = self._application(self._captures)
        self.home = next(
            (each for each in application.origins if server_of(each) == server_of(origin)), application.origins[0]
        )
        self.calls = [each for each in application.transactions if each.origin == self.home and not is_asset(each)]
        self._all = application
        self._types: dict[str, str] = {}  # of each recorded call, by the names of the first model

    def learn(self, entries: Container[int] = ()) -> Learned:
        """From the captures and these of the explored calls. Its state is that after them all."""
        rounds: list[Round] = []
        with collector_paused():
            calls = [each for each in self._all.transactions if each.capture != _EXPLORED or each.entry in entries]
            origins = sorted(self._all.origins, key=lambda each: each != self.home)
            application = replace(self._all, transactions=calls, origins=origins)
            environment = learn_application(application, application.name, "last", inspect=rounds.append)
            rules_alone = Environment(rounds[-1].environment.model, rounds[-1].beginning())
            return Learned(environment, self._losses(rules_alone))

    def _losses(self, environment: Environment) -> dict[str, int]:
        losses: Counter[str] = Counter()
        calls = [each for each in self.calls if not is_html(each.response_body)][:_MOST_REPLAYED]
        for verdict in replay(environment, calls):
            named = (verdict.operation and verdict.operation.type) or ""
            is_partly = verdict.outcome == "withheld" and verdict.differences
            losses[self._types.setdefault(verdict.transaction.cite, named)] += (
                1 if is_partly else _LOSSES[verdict.outcome]
            )
        return losses

    def mentions(self, text: str) -> bool:
        return any(text in (each.path + body_text(each.response_body)).lower() for each in self.calls)

    def passwords(self) -> list[str]:
        """As the files hold them."""
        sent = (pair for each in self.raw.values() for pair in leaves(each.request_body.data, ("body",)))
        return [value for place, value in sent if type(value) is str and role_of(name_of(place)) is Role.PASSWORD]

    def save(self, client: Client, secrets: Sequence[str], output: Path, aside: Iterable[int] = ()) -> None:
        """Under the recorded origin, so that `learn` takes it for the same application."""
        entries = [_moved(each, client.origin, self.home).entry(lambda warning: None) for each in client.calls]
        for at in aside:
            entries[at][SET_ASIDE] = True
        har = redacted_har(entries, [each for each in secrets if each])
        write_atomically(output, json.dumps(har, ensure_ascii=False, separators=(",", ":")) + "\n")

    def add(self, output: Path) -> None:
        explored = read_capture(output)
        # Its name may be that of one of the captures.
        calls = [replace(each, capture=_EXPLORED) for each in explored.transactions]
        self._all = self._application([*self._captures, replace(explored, transactions=calls)])

    def _application(self, captures: list[Capture]) -> Application:
        applications = group_applications(redact_captures(captures).captures)
        here = (each for each in applications if server_of(self._origin) in map(server_of, each.origins))
        return next(here, applications[0])


def _moved(call: Call, old: str, new: str) -> Call:
    """The call as it would have been at the other origin."""
    if old == new:
        return call
    moved = partial(at_other_origin, old=old, new=new)

    def message(headers: Headers, body: bytes | None) -> tuple[Headers, bytes | None]:
        ours = {b"host": new.partition("://")[2].encode()}
        if body and b"\0" not in body:  # A length that no longer fits would make it look cut short.
            body = moved(body)
            ours[b"content-length"] = str(len(body)).encode()
        return [(name, ours.get(name.lower()) or moved(value)) for name, value in headers], body

    asked, answered = message(call.request_headers, call.request_body), message(call.answer_headers, call.answer_body)
    call = replace(call, url=moved(call.url.encode()).decode(), request_headers=asked[0], request_body=asked[1])
    return replace(call, answer_headers=answered[0], answer_body=answered[1])
