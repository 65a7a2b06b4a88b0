"""The running application: sign in, send calls with today's credentials, and stop when it is unwell."""

import time
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import replace
from urllib.parse import unquote, urljoin, urlsplit

from envbuild.capture.browsing.hosts import host_of, is_loopback
from envbuild.capture.secrets.names import Role, role_of
from envbuild.capture.secrets.standins import ANY_STAND_IN
from envbuild.capture.transaction import Transaction
from envbuild.environments.engine.router import escape_segment
from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.verify.replay import routed
from envbuild.explore.client import Client, Stopped
from envbuild.explore.credentials import Credentials
from envbuild.explore.drafts import ENCODINGS, Draft, name_of
from envbuild.explore.filling import Call
from envbuild.explore.inventor import Inventor
from envbuild.explore.lab import succeeded
from envbuild.explore.repertoire import Example
from envbuild.explore.safety import only_reads
from envbuild.names import word_set
from envbuild.wire import Pairs, first

# These belong to one connection, one body or one moment.
_NOT_REPEATED = word_set(
    "host connection content-length content-type accept-encoding content-encoding transfer-encoding te upgrade expect "
    "keep-alive range date x-request-id traceparent proxy-authorization proxy-connection"
)
_WINDOW, _MOST_ERRORS = 20, 10  # server errors among the latest calls


class Live:
    def __init__(
        self,
        client: Client,
        environment: Environment,
        recorded: Sequence[Transaction],
        headers: Mapping[str, str],
        fields: Mapping[str, str],
        inventor: Inventor,
    ) -> None:
        self.client, self._environment, self._recorded = client, environment, recorded
        self._fields, self._inventor = fields, inventor
        self.credentials = Credentials(recorded, headers, fields, client.cookies, self._ask_again)
        self.log: list[Transaction] = []  # with stand-ins in the requests, and the recorded origin
        self.unanswered: list[str] = []  # creates that may have happened
        self.signed_in = False
        self.home = environment.model.origins[0]
        self._admitted: dict[str, Draft] = {}  # a read that worked, for each way of proving who is calling
        self._denied: set[str] = set()
        self._errors: deque[bool] = deque(maxlen=_WINDOW)

    @property
    def origin(self) -> str:
        return self.client.origin

    @property
    def calls_left(self) -> int:
        return self.client.limit - self.client.sent

    @property
    def was_turned_away(self) -> bool:
        return bool(self._denied)

    def wait_for_the_clock(self) -> None:
        self.client.wait(1.02 - time.time() % 1)

    def can_send(self, example: Example) -> bool:
        return _way_in(example.draft) not in self._denied

    def sign_in(self, raw: Mapping[str, Transaction]) -> str:
        """Repeat the recorded sign-ins. `raw` has the calls as the files hold them. Returns what went wrong."""
        calls = ((each, routed(self._environment, each)[1]) for each in self._recorded if succeeded(each))
        found = [(ways[0].label, each) for each, ways in calls if ways and ways[0].kind == "sign-in"]
        problem = "the captures hold no sign-in"
        for recorded in dict(reversed(found)).values():
            passwords = self._passwords(recorded, raw[recorded.cite]) if recorded.request_body.kind in ENCODINGS else {}
            if missing := [name for name, value in passwords.items() if not value]:
                problem = f"the recorded sign-in needs --field {missing[0]}=VARIABLE"
            elif passwords:
                self.credentials.secrets += passwords.values()
                answer = self._request(self.credentials.put_into(_as_recorded(recorded), passwords.__getitem__))
                accepted = answer is not None and succeeded(answer) and answer.status == recorded.status
                self.credentials.answers = {recorded.cite: answer} | (self.credentials.answers if not accepted else {})
                self.signed_in |= accepted
                problem = "the application refused the recorded sign-in"
        return "" if self.signed_in else problem

    def _passwords(self, recorded: Transaction, raw: Transaction) -> dict[str, str]:
        """A password in a capture goes to no other host than the one that it was typed into."""
        origins = (recorded.origin, self.client.origin)
        is_at_home = all(map(is_loopback, origins)) or len({*map(host_of, origins)}) == 1
        is_as_secure = self.client.origin.startswith("https") or not recorded.origin.startswith("https")
        typed = {name_of(place): str(value) for place, value in _as_recorded(raw).leaves()}
        usable = {name: value for name, value in typed.items() if not ANY_STAND_IN.search(value)}
        known = (usable if is_at_home and is_as_secure else {}) | dict(self._fields)
        return {name: known.get(name, "") for name in typed if role_of(name) is Role.PASSWORD and typed[name]}

    def _ask_again(self, issuer: Transaction) -> Transaction | None:
        call, operations, _ = routed(self._environment, issuer)
        reads = only_reads(operations[0]) if operations else call.method == "GET"
        return self._with_credentials(_as_recorded(issuer)) if reads and issuer.request_body.kind in ENCODINGS else None

    def send(self, call: Call, why: str) -> Transaction | None:
        draft, way = call.draft, _way_in(call.draft)
        if way in self._denied:
            return None
        answer = self._with_credentials(draft)
        if answer is None and call.example.kind == "create":
            self.unanswered.append(f"{draft.method} {draft.path}")
        self._errors.append(answer is None or answer.status >= 500)
        if answer and self._turns_away(answer):
            self._check_the_sign_in(way, answer)
            return None
        if self._errors[-1]:
            self._check_its_health(way, answer)
        if answer is None:
            return None
        if (
            call.example.reads
            and answer.status == 200
            and call.this is None
            and not any(each.own for each in call.named)
        ):
            self._admitted.setdefault(way, draft)
        sent = draft.transaction(self.home)
        self.log.append(
            replace(
                answer,
                origin=self.home,
                request_headers=sent.request_headers,
                request_body=sent.request_body,
                query=sent.query,
            )
        )
        return self.log[-1]

    def _turns_away(self, answer: Transaction) -> bool:
        location = urlsplit(urljoin(answer.path, first(answer.response_headers, "location") or "")).path
        sign_ins = {each.path for each in self._environment.model.operations if each.kind == "sign-in"}
        is_detour = 300 <= answer.status < 400 and location != answer.path and location in sign_ins
        return answer.status == 401 or is_detour or (answer.status == 403 and not self._works())

    def _works(self) -> bool:
        """A 403 may be about the entity, or about the caller: a read that worked before tells which."""
        answers = (self._with_credentials(each) for each in list(self._admitted.values())[:1])
        return any(each is not None and each.status == 200 for each in answers)

    def _check_the_sign_in(self, way: str, answer: Transaction) -> None:
        if way not in self._admitted:
            self._denied.add(way)
        elif (again := self._with_credentials(self._admitted[way])) is None or again.status != 200:
            raise Stopped(f"the sign-in was lost: a call that worked before is answered with {answer.status}")

    def _check_its_health(self, way: str, answer: Transaction | None) -> None:
        """An odd input may well earn a 500. An ordinary read does not."""
        cause = f"server errors ({answer.status})" if answer else "no answer"
        if sum(self._errors) >= _MOST_ERRORS:
            raise Stopped(f"{sum(self._errors)} of the last {len(self._errors)} calls got {cause}")
        if list(self._errors)[-3:] == [True] * 3:
            again = self._with_credentials(self._admitted[way]) if way in self._admitted else None
            if again is None or again.status >= 500:
                raise Stopped(f"3 calls in a row got {cause}" + ", and so did a plain read" * (way in self._admitted))

    def _with_credentials(self, draft: Draft) -> Transaction | None:
        def password(name: str) -> str:
            self.credentials.secrets += [self._inventor.password()] * (
                self._inventor.password() not in self.credentials.secrets
            )
            return self._inventor.password()

        return self._request(self.credentials.put_into(draft, password))

    def _request(self, draft: Draft) -> Transaction | None:
        body, media_type = draft.content()
        headers = [(name, self._moved(value)) for name, value in self._repeated(draft.headers)]
        headers += [("content-type", media_type)] if body else []
        return self.client.send(draft.method, draft.target, tuple(headers), body)

    def _moved(self, value: str) -> str:
        return self.client.origin + value.removeprefix(self.home) if value.startswith(self.home) else value

    def _repeated(self, headers: Pairs) -> Pairs:
        once = self._environment.model.http.retry_keys
        kept = (
            each
            for each in headers
            if each[0] in self.credentials.headers
            or not (each[0] in _NOT_REPEATED or each[0] in once or each[0].startswith((":", "if-")))
        )
        return tuple((name.removeprefix("x-envbuild-"), value) for name, value in kept)


def _as_recorded(call: Transaction) -> Draft:
    return Draft.of(call, "/".join(escape_segment(unquote(each)) for each in call.path.split("/")), {})


def _way_in(draft: Draft) -> str:
    """The headers with which a call proves who is calling. An API and its pages may take different ones."""
    return " ".join(sorted({name for name, value in draft.headers if name == "cookie" or ANY_STAND_IN.search(value)}))
