"""Put together a goal's workflow and its sign-in, keeping only the requests that they depend on."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from envbuild.capture.transaction import Transaction
from envbuild.errors import EnvbuildError
from envbuild.graph.coincidence import is_id_name, label
from envbuild.graph.places import is_html, produced
from envbuild.jsontypes import JsonObject
from envbuild.workflows.distill.draft import Draft, as_name
from envbuild.workflows.distill.fields import Fields
from envbuild.workflows.distill.operations import Operation, is_write, noun_of, operation_of, succeeded, verb_of
from envbuild.workflows.distill.recording import Recording, Sighting
from envbuild.workflows.distill.requests import RequestWriter
from envbuild.workflows.distill.signin import says_sign_in, sign_in_for
from envbuild.workflows.distill.sources import Source
from envbuild.workflows.model import FORMAT_VERSION, Credential, variable_name
from envbuild.workflows.page import same_path
from envbuild.workflows.template import literal, names_in, placeholder

_ANALYTICS_COOKIE = re.compile(
    r"_(ga|gid|gat|gcl|fbp|hj|pk_|clck|clsk|uet).*|(ajs|mp|amp|ph)_.*|__(utm|hs|cf|stripe).*"
)
_SUCCESS_FIELDS = {"/ok": (True,), "/success": (True,), "/status": ("ok", "success")}


@dataclass(frozen=True, slots=True)
class Distilled:
    """Workflow documents. A goal that is itself the sign-in has only `sign_in`."""

    tool: JsonObject | None
    sign_in: JsonObject | None
    notes: list[str]


def distill(
    recording: Recording, goal: Operation, name: str, *, ask: Sequence[str] = (), signed_in: bool = False
) -> Distilled:
    """`ask` names values to make parameters. `signed_in` says that the user has a sign-in workflow already."""
    base = goal.calls[0]
    sign_in_writes = sign_in_for(recording, base)
    is_sign_in = any(goal.covers(write) for write in sign_in_writes)
    sign_in, provided, cookies, notes = None, dict[str, str](), set[str](), list[str]()
    if sign_in_writes:
        composer = _Composer(recording, sign_in_writes, {})
        provided = composer.compose_sign_in()
        sign_in = composer.sign_in_document(as_name(name) if is_sign_in else "sign-in", provided)
        cookies, notes = (
            composer.cookies_set() | _cookies_on_arrival(recording, sign_in_writes[-1]),
            composer.draft.notes,
        )
    if is_sign_in:
        return Distilled(None, sign_in, notes)

    composer = _Composer(recording, sign_in_writes, provided, sign_in.get("page") if sign_in else None, ask)
    composer.compose_tool(goal, cookies)
    steps = composer.steps()
    if unknown := sorted(composer.draft.asked - {key.replace("-", "_") for key in composer.draft.parameters}):
        raise EnvbuildError(
            f"--ask {unknown[0]}: the goal sends no such value", "use a name from the workflow without --ask"
        )
    has_own_key = any("basic_auth" in step or _authorized_by(step, composer.draft.credentials) for step in steps)
    if has_own_key and not set(names_in(steps)) & set(provided.values()):
        sign_in, notes = None, []
    elif not sign_in and not signed_in and _began_signed_in(recording, base):
        composer.read_cookies_from_environment(steps)
    description = f"{_title(base, goal.variables).replace('_', ' ').capitalize()} ({goal})"
    head = {"version": FORMAT_VERSION, "name": as_name(name), "description": description, "origin": base.origin}
    return Distilled(head | composer.sections(steps), sign_in, notes + composer.draft.notes)


class _Composer:
    def __init__(
        self,
        recording: Recording,
        sign_in: Sequence[Transaction],
        provided: Mapping[str, str],
        page: str | None = None,
        ask: Sequence[str] = (),
    ) -> None:
        self.draft = Draft(recording, provided.values(), ask)
        self._recording = recording
        self._sign_in = sign_in
        self._page = page
        self._fields = Fields(recording, self.draft, sign_in, provided)
        self._requests: dict[int, JsonObject] = {}
        self._last = -1

    def compose_tool(self, goal: Operation, cookies: set[str]) -> None:
        self._last = self.draft.need(goal.calls[0])
        self._requests[self._last] = RequestWriter(
            self._recording, self.draft, self._fields, goal, is_goal=True
        ).write()
        self._write_needed(cookies, any_cookie=False)

    def compose_sign_in(self) -> dict[str, str]:
        """Returns the name of each recorded value that tools may use."""
        for write in self._sign_in:
            self._last = self.draft.need(write)
        if form := self._recording.form_of(self._sign_in[0]):
            self.draft.need(self._opened(form[0]))
        self._write_needed(set(), any_cookie=True)
        provided = {}
        for write in self._sign_in:
            for place, value in self._recording.supplied_by(write):
                secret = self._recording.holds_secret(value)
                wanted = place.part in ("body", "header", "location") and (secret or is_id_name(label(write, place)))
                way = (
                    wanted
                    and value not in self.draft.bindings
                    and self._fields.sources.way(Sighting(write, place), value)
                )
                if way:
                    keys = [key for key in place.name.split("/") if key and not key.isdecimal()] or ["token"]
                    wish = keys[-1] if secret else "_".join(["session", *keys[-2:]])
                    provided[value], _ = self.draft.extract(Source(write, way), wish, secret=secret)
        return provided

    def sign_in_document(self, name: str, provided: Mapping[str, str]) -> JsonObject:
        steps = self.steps()
        head = {"version": FORMAT_VERSION, "kind": "sign-in", "name": name, "origin": self._sign_in[0].origin}
        pages = [page.path for page in self._recording.pages_before(self._sign_in[0])[:1]]
        # A page with another name may also be where a write that succeeded is sent.
        page = next(filter(says_sign_in, pages + [step["path"] for step in steps if "form" in step]), None)
        extras = {"page": page, "provides": list(dict.fromkeys(provided.values()))}
        return head | {key: value for key, value in extras.items() if value} | self.sections(steps)

    def sections(self, steps: list[JsonObject]) -> JsonObject:
        draft = self.draft
        sections = {"parameters": draft.parameters, "credentials": draft.credentials, "values": draft.values}
        return {key: section for key, section in sections.items() if section} | {"steps": steps}

    def steps(self) -> list[JsonObject]:
        steps: list[JsonObject] = []
        # A token may have been seen only in a later read, which must then be sent before the rest.
        for order in sorted(self._requests, key=lambda order: (order <= self._last, order)):
            transaction = self.draft.needed[order]
            title = _title(transaction, operation_of(self._recording, transaction).variables)
            repeats = sum(re.fullmatch(rf"{title}(_\d+)?", step["id"]) is not None for step in steps)
            step = {"id": f"{title}_{repeats + 1}" if repeats else title, **self._requests[order]}
            extras = {"expect": self._expectation(transaction), "extract": self.draft.extractions.get(order)}
            steps.append(step | {key: value for key, value in extras.items() if value})
        return steps

    def cookies_set(self) -> set[str]:
        return {name for transaction in self.draft.needed.values() for name in _cookies_set(transaction)}

    def read_cookies_from_environment(self, steps: list[JsonObject]) -> None:
        name = self.draft.claim("cookie")
        self.draft.credentials[name] = {"env": variable_name(name, Credential())}
        for step in steps:
            step.setdefault("headers", {})["cookie"] = placeholder(name)
        self.draft.notes.append(
            f"the recording began signed in, so the Cookie header is read from {variable_name(name, Credential())}; "
            "to sign in instead, add a capture of signing in, or give --sign-in FILE"
        )

    def _opened(self, page: Transaction) -> Transaction:
        """After a mistyped password the form is shown by a POST; a run begins with the GET before it."""
        earlier = (each for each in self._recording.before(page) if each.method == "GET" and each.status == 200)
        return (
            page
            if page.method == "GET"
            else next((each for each in earlier if is_html(each.response_body)), self._sign_in[0])
        )

    def _write_needed(self, cookies: set[str], *, any_cookie: bool) -> None:
        while True:
            if self.draft.needed.keys() == self._requests.keys():
                self._need_cookie_setter(cookies | self.cookies_set(), any_cookie)
            order = max(self.draft.needed.keys() - self._requests.keys(), default=None)
            if order is None:
                return
            operation = operation_of(self._recording, self.draft.needed[order])
            self._requests[order] = RequestWriter(
                self._recording, self.draft, self._fields, operation, is_goal=False
            ).write()

    def _need_cookie_setter(self, known: set[str], any_cookie: bool) -> None:
        """Add the read that set a cookie which the steps send, when none of them sets it."""
        wanted = dict(self.draft.cookies)
        for transaction in filter(is_write, self.draft.needed.values()):
            for place, value in self._recording.sent(transaction).items():
                source = self._recording.supplier(transaction, place) if place.part == "cookie" else None
                if source and source.place == place and (any_cookie or self._recording.holds_secret(value)):
                    wanted.setdefault(place.name, source.transaction)
        for name, setter in wanted.items():
            reads = (
                each for each in [setter, *self._recording.before(setter)] if not is_write(each) and succeeded(each)
            )
            setters = [read for read in reads if name in _cookies_set(read)]
            if name not in known and setters and not _ANALYTICS_COOKIE.fullmatch(name):
                self.draft.need(setters[-1])
                return

    def _expectation(self, transaction: Transaction) -> JsonObject:
        reply = self._recording.reply(transaction)
        expect: JsonObject = {"status": 200 if transaction.status == 304 else transaction.status}
        if target := reply.redirect_path:
            form = self._recording.form_of(transaction)
            if self._page and same_path(target, self._page):
                expect["location"] = literal(self._page)
            elif form and not same_path(target, form[0].path) and not self._recording.holds_secret(form[0].path):
                page = self._requests.get(self._recording.order(form[0]))
                expect["leaves"] = page["path"] if page else literal(form[0].path)
            elif any(transaction is write for write in self._sign_in) and not same_path(target, transaction.path):
                expect["leaves"] = self._requests[self._recording.order(transaction)]["path"]
        if reply.body.kind == "json":
            expect["type"] = "json"
            # Some applications answer 200 whatever happened, and give the verdict in the body.
            verdicts = {
                at: reply.at(at)
                for at, good in _SUCCESS_FIELDS.items()
                if any(_is(reply.at(at), each) for each in good)
            }
            if "query" in _members(transaction) and reply.at("/data") is not None and not reply.at("/errors"):
                verdicts["/errors"] = None
            if "jsonrpc" in _members(transaction):
                verdicts["/error"] = None
            expect |= {"json": verdicts} if verdicts else {}
        return expect


def _is(value: object, wanted: object) -> bool:
    return type(value) is type(wanted) and value == wanted


def _members(transaction: Transaction) -> JsonObject:
    return transaction.request_body.data if isinstance(transaction.request_body.data, dict) else {}


def _title(transaction: Transaction, variables: Mapping[int, str]) -> str:
    verb = "open" if transaction.method == "GET" and is_html(transaction.response_body) else verb_of(transaction)
    return as_name(f"{verb}_{noun_of(transaction, variables)}")


def _authorized_by(step: JsonObject, credentials: JsonObject) -> bool:
    return any(name in credentials for name in names_in(step.get("headers", {}).get("authorization")))


def _cookies_set(transaction: Transaction) -> set[str]:
    sets_any = "set-cookie" in dict(transaction.response_headers)
    return {place.name for place, _ in produced(transaction) if place.part == "cookie"} if sets_any else set()


def _cookies_on_arrival(recording: Recording, last: Transaction) -> set[str]:
    """A run follows the sign-in's redirects, and so gets the cookies that are set on the way."""
    names: set[str] = set()
    target = recording.reply(last).redirect_path
    for later in recording.after(last):
        if target is not None and same_path(later.path, target):
            names |= _cookies_set(later)
            target = recording.reply(later).redirect_path
    return names


def _began_signed_in(recording: Recording, goal: Transaction) -> bool:
    """Whether the goal sent a secret cookie that the browser had before any answer set it."""
    history = [*reversed(list(recording.before(goal))), goal]
    if dict(goal.request_headers).get("cookie") == "":  # the capture kept the header's name only
        return "cookie" in dict(history[0].request_headers)
    sent = recording.sent(goal)
    unset = {place for place in sent if place.part == "cookie" and recording.holds_secret(sent[place])}
    for transaction in history:
        if any(not _ANALYTICS_COOKIE.fullmatch(place.name) for place in unset & recording.sent(transaction).keys()):
            return True
        unset = {place for place in unset if place.name not in _cookies_set(transaction)}
    return False
