"""The running application: sign in, send calls with today's credentials, and stop when it is unwell."""

import time
from collections import Counter, deque
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from urllib.parse import unquote, urljoin, urlsplit

from envbuild.capture.browsing.hosts import host_of, is_loopback
from envbuild.capture.secrets.names import Role, role_of
from envbuild.capture.secrets.standins import ANY_STAND_IN
from envbuild.capture.transaction import Transaction
from envbuild.codecs.bodies import decode_body
from envbuild.environments.engine.router import escape_segment
from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.verify.replay import routed
from envbuild.explore.address import at_other_origin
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
_MOST_TURNED_AWAY = 3  # calls in a row; one alone may just need other rights
_READS_AFTER_A_WRITE = 4  # find out what it made, so they are still sent after Ctrl-C
CREDENTIALS_ADVICE = (
    "give credentials that it accepts, as in --header Authorization=VARIABLE or --field password=VARIABLE"
)
_HEALTH_ADVICE = "check that the application is running at --url, and look at its log"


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
        self.unanswered: list[Call] = []  # creates that may have happened
        self.worked: dict[Example, None] = {}
        self.misfit = ""  # how a plain read was answered, for as long as none is answered as it was recorded
        self.signed_in = False
        self.home = environment.model.origins[0]
        self._admitted: dict[str, Draft] = {}  # a read that worked, for each way of proving who is calling
        self._denied: Counter[str] = Counter()  # calls that were turned away before any was admitted
        self._writes_denied = self._reads_owed = 0
        self._is_closing = self._fits = False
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

    @property
    def refuses_writes(self) -> bool:
        return bool(self._writes_denied) and all(each.reads for each in self.worked)

    def begin_closing(self) -> None:
        """What ended the exploring must not end the clean-up as well."""
        self._is_closing, self._writes_denied = True, 0
        self._errors.clear()

    def wait_for_the_clock(self) -> None:
        self.client.wait(1.02 - time.time() % 1)

    def can_send(self, example: Example) -> bool:
        return not self._is_barred(_way_in(example.draft))

    def _is_barred(self, way: str) -> bool:
        return self._denied[way] >= _MOST_TURNED_AWAY and way not in self._admitted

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
                problem = "it refused the recorded sign-in"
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

    def _at_home(self, answer: Transaction) -> Transaction:
        """The stand-in that predicts an answer writes the recorded origin."""
        if self.client.origin == self.home:
            return answer
        moved, body = partial(at_other_origin, old=self.client.origin, new=self.home), answer.response_body
        headers = tuple((name, moved(value.encode()).decode()) for name, value in answer.response_headers)
        body = decode_body(moved(body.raw), body.media_type) if body.kind in ("json", "text") else body
        return replace(answer, response_headers=headers, response_body=body)

    def send(self, call: Call, why: str) -> Transaction | None:
        draft, way = call.draft, _way_in(call.draft)
        if self._is_barred(way):
            return None
        if self.client.stop.count and not self._is_closing and not (call.example.reads and self._reads_owed > 0):
            raise KeyboardInterrupt
        self._reads_owed = self._reads_owed - 1 if call.example.reads else _READS_AFTER_A_WRITE
        try:
            answer = self._with_credentials(draft)
        finally:
            self.unanswered += [call] if call.example.kind == "create" and self.client.is_unsettled else []
        self._errors.append(answer is None or answer.status >= 500)
        if answer and self._turns_away(way, answer):
            self._check_the_sign_in(way, call, answer)
            return None
        if self._errors[-1]:
            self._check_its_health(way, answer)
        if answer is None:
            return None
        self._take_note(way, call, answer)
        sent = draft.transaction(self.home)
        self.log.append(
            replace(
                self._at_home(answer),
                origin=self.home,
                request_headers=sent.request_headers,
                request_body=sent.request_body,
                query=sent.query,
            )
        )
        return self.log[-1]

    def _take_note(self, way: str, call: Call, answer: Transaction) -> None:
        example = call.example
        if succeeded(answer, example):
            self.worked[example] = None
            self._writes_denied *= example.reads
        if not example.reads or any(each.own for each in call.named) or (call.this and call.this.own):
            return
        if answer.status == 200 and call.this is None:
            self._admitted.setdefault(way, call.draft)
        if self._fits:
            return
        # A single-page application answers every address with 200, but with its page.
        self._fits = answer.status < 300 and (answer.response_body.kind == "json" or not self._was_json(example))
        if self._fits:
            self.misfit = ""
        elif not (self.misfit or call.this or call.named):
            how = "something other than JSON" if answer.status < 300 else str(answer.status)
            self.misfit = f"{example.label} is answered with {how}" + ", a redirect" * (300 <= answer.status < 400)

    def _was_json(self, example: Example) -> bool:
        cited = set(example.operation.evidence)
        return any(each.cite in cited and each.response_body.kind == "json" for each in self._recorded)

    def _turns_away(self, way: str, answer: Transaction) -> bool:
        location = urlsplit(urljoin(answer.path, first(answer.response_headers, "location") or "")).path
        sign_ins = {each.path for each in self._environment.model.operations if each.kind == "sign-in"}
        is_detour = 300 <= answer.status < 400 and location != answer.path and location in sign_ins
        # A 403 may be about the entity, or about the caller: a read that worked before tells which.
        return answer.status == 401 or is_detour or (answer.status == 403 and not self._still_admits(way))

    def _still_admits(self, way: str) -> bool:
        again = self._with_credentials(self._admitted[way]) if way in self._admitted else None
        return again is not None and again.status == 200

    def _check_the_sign_in(self, way: str, call: Call, answer: Transaction) -> None:
        """Anybody may be allowed to read, so writes that are turned away count by themselves."""
        self._writes_denied += not call.example.reads
        if way not in self._admitted:
            self._denied[way] += 1
        elif not self._still_admits(way):
            why = f"the sign-in was lost: a call that worked before is answered with {answer.status}"
            raise Stopped(why, CREDENTIALS_ADVICE)
        if self._writes_denied >= _MOST_TURNED_AWAY:
            why = "the application lets no write in" if self.refuses_writes else "the sign-in was lost"
            raise Stopped(f"{why}: {self._writes_denied} writes in a row got {answer.status}", CREDENTIALS_ADVICE)

    def _check_its_health(self, way: str, answer: Transaction | None) -> None:
        """An odd input may well earn a 500. An ordinary read does not."""
        cause = f"a server error ({answer.status})" if answer else f"no answer ({self.client.failure})"
        if sum(self._errors) >= _MOST_ERRORS:
            raise Stopped(f"{sum(self._errors)} of the last {len(self._errors)} calls got {cause}", _HEALTH_ADVICE)
        if list(self._errors)[-3:] == [True] * 3:
            again = self._with_credentials(self._admitted[way]) if way in self._admitted else None
            if again is None or again.status >= 500:
                also = ", and so did a plain read" * (way in self._admitted)
                raise Stopped(f"3 calls in a row got {cause}{also}", _HEALTH_ADVICE)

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
        is_at_home = f"{value}/".startswith(f"{self.home}/")
        return self.client.origin + value.removeprefix(self.home) if is_at_home else value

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
