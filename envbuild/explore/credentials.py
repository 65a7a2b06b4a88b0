"""Put today's credentials where the recorded calls had theirs. They come from the user, or from signing in."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from html import unescape
from urllib.parse import unquote

import httpx

from envbuild.capture.secrets.names import Role, is_credential_name, role_of
from envbuild.capture.secrets.redact import body_text
from envbuild.capture.secrets.standins import ANY_STAND_IN
from envbuild.capture.transaction import Transaction
from envbuild.environments.engine.access import proves_identity
from envbuild.explore.drafts import Draft, at, leaves, name_of
from envbuild.wire import first

_CONTEXT = 24  # characters before a token in a page, by which it is found again
_MOST_ISSUERS = 3


class Credentials:
    """`recorded` are the redacted calls. `ask` sends a recorded read again, to get a token that it issued."""

    def __init__(
        self,
        recorded: Sequence[Transaction],
        headers: Mapping[str, str],
        fields: Mapping[str, str],
        cookies: httpx.Cookies,
        ask: Callable[[Transaction], Transaction | None],
    ) -> None:
        self.headers, self._fields = {name.lower(): value for name, value in headers.items()}, fields
        self._recorded, self._cookies, self._ask = recorded, cookies, ask
        self.secrets = [*fields.values(), *(part for each in self.headers.items() for part in _secrets_in(*each))]
        self.answers: dict[str, Transaction | None] = {}  # to recorded calls that were sent again, by `cite`
        self._issuers: dict[str, list[Transaction]] = {}
        self._given: dict[str, str] = {}  # by stand-in: one credential may be sent in a header and in a body
        replaced = (each for call in recorded for each in call.request_headers if each[0] in self.headers)
        for name, value in dict.fromkeys(replaced):
            ours = dict(_pairs(name, self.headers[name]))
            self._given |= {theirs: ours[key] for key, theirs in _pairs(name, value) if key in ours and theirs}

    def lacks(self, draft: Draft) -> bool:
        """Whether the recorded call proved who was calling in some way for which the user has given nothing."""
        sent = [*draft.headers, *((name_of(place), value) for place, value in draft.leaves() if type(value) is str)]
        proofs = [
            name in self.headers or name in self._fields or value in self._given
            for name, value in sent
            if (not value or ANY_STAND_IN.search(value)) and _is_proof(name, value)
        ]
        return bool(proofs) and not any(proofs)

    def put_into(self, draft: Draft, password: Callable[[str], str]) -> Draft:
        """`password` gives what stands for a recorded password."""
        typed = {value: name_of(at) for at, value in draft.leaves() if role_of(name_of(at)) is Role.PASSWORD}
        for place, value in draft.leaves():
            name = name_of(place)
            if type(value) is str and (found := ANY_STAND_IN.search(value)):
                if value in typed and found[0] not in self._given:  # A form may ask for it twice.
                    draft = draft.set(place, password(typed[value]))
                elif name in self._fields:
                    draft = draft.set(place, self._fields[name])
                elif (live := self._live(found[0])) is not None:
                    draft = draft.set(place, value.replace(found[0], live))
        headers = {}
        for name, value in draft.headers:
            found = ANY_STAND_IN.search(value)
            if not found and not (is_credential_name(name) or name == "cookie"):
                headers[name] = value
            elif found and name not in (*self.headers, "cookie") and (live := self._live(found[0])) is not None:
                headers[name] = value.replace(found[0], live)
        jar = {each.name: each.value for each in self._cookies.jar}
        cookies = dict(_pairs("cookie", self.headers.get("cookie", ""))) | jar
        headers |= self.headers
        if cookies and ("cookie" in self.headers or first(draft.headers, "cookie") is not None):
            headers["cookie"] = "; ".join(f"{name}={value}" for name, value in cookies.items())
        return replace(draft, headers=tuple(headers.items()))

    def _live(self, stand_in: str) -> str | None:
        if stand_in in self._given:
            return self._given[stand_in]
        if stand_in not in self._issuers:
            issuers = {(each.method, each.path): each for each in self._recorded if _issues(each, stand_in)}
            self._issuers[stand_in] = sorted(issuers.values(), key=lambda each: len(each.path))[:_MOST_ISSUERS]
        for issuer in self._issuers[stand_in]:
            for name, value in _set_cookies(issuer):
                if stand_in in value and (
                    held := next((each for each in self._cookies.jar if each.name == name), None)
                ):
                    return unquote(held.value or "")
            if issuer.cite not in self.answers:
                self.answers[issuer.cite] = None  # It may need the very token that it issues.
                same = (
                    each
                    for each in self.answers.values()
                    if each and (each.path, each.query) == (issuer.path, issuer.query)
                )
                self.answers[issuer.cite] = next(same, None) or self._ask(issuer)
            answer = self.answers[issuer.cite]
            if answer and (live := _in_the_same_place(stand_in, issuer, answer)):
                self.secrets += [live] * (live not in self.secrets)
                return live
        return None


def _is_proof(name: str, value: str) -> bool:
    return name == "cookie" or (
        proves_identity(name)
        and role_of(name) is not Role.PASSWORD
        and (bool(value) or "-" in name or name == "authorization")
    )


def _pairs(name: str, value: str) -> list[tuple[str, str]]:
    """A header's credentials: each cookie's by its name, or the one after any scheme."""
    if name != "cookie":
        return [("", value.rpartition(" ")[2])]
    return [(key, held) for key, _, held in (each.strip().partition("=") for each in value.split(";")) if key]


def _secrets_in(name: str, value: str) -> list[str]:
    """A short cookie is a setting, such as a language, and also stands in the data."""
    is_public = name in ("origin", "referer", "host", "user-agent", "content-type") or name.startswith("accept")
    return [each for _, each in _pairs(name, value) if not is_public and (name != "cookie" or len(each) > 7)]


def _set_cookies(answer: Transaction) -> list[tuple[str, str]]:
    return [
        pair for name, value in answer.response_headers if name == "set-cookie" for pair in _pairs("cookie", value)[:1]
    ]


def _issues(call: Transaction, stand_in: str) -> bool:
    return any(stand_in in value for _, value in call.response_headers) or stand_in in body_text(call.response_body)


def _in_the_same_place(stand_in: str, recorded: Transaction, answer: Transaction) -> str | None:
    cookies = dict(_set_cookies(answer))
    pairs = [(value, cookies.get(name)) for name, value in _set_cookies(recorded)]
    pairs += [(value, first(answer.response_headers, name)) for name, value in recorded.response_headers]
    pairs += [(value, at(answer.response_body.data, place)) for place, value in leaves(recorded.response_body.data)]
    for theirs, ours in pairs:
        if type(theirs) is str and type(ours) is str and stand_in in theirs:
            before, _, after = theirs.partition(stand_in)
            ending = re.escape(after[:1]) if after else "$"
            if found := re.search(rf"{re.escape(before[-_CONTEXT:]) if before else '^'}([^\s\"'<>]+?){ending}", ours):
                return unescape(found[1])
    return None
