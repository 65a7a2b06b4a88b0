"""Gather the secrets of a set of messages. Everything is seen first, because a value is often named only later."""

import re
from dataclasses import dataclass, field

from envbuild.capture.secrets import calls, procedures
from envbuild.capture.secrets.formats import long_words, tokens_among
from envbuild.capture.secrets.judge import (
    Verdict,
    is_distinctive,
    is_id_name,
    judge,
    judge_cookie,
    judge_header,
    may_be_data,
)
from envbuild.capture.secrets.names import Role, role_of
from envbuild.capture.secrets.scan import Mention, Syntax, mentions, next_layer
from envbuild.capture.secrets.search import Needle, Search
from envbuild.capture.secrets.spellings import unescape_url
from envbuild.capture.secrets.standins import JWT, MARKER, UUID, is_stand_in
from envbuild.capture.secrets.tables import credential_cells
from envbuild.capture.secrets.values import could_be_token, is_placeholder, is_words, looks_generated
from envbuild.capture.secrets.wrappers import unwrap, wrapped_texts
from envbuild.names import word_set, words_as_written
from envbuild.wire import Pairs

_DEEPEST = 4
_SCHEME = re.compile(r"([A-Za-z][\w.-]{1,30}) +(\S.*)", re.DOTALL)
_KNOWN_SCHEME = re.compile(r"(?i:bearer|basic|token|jwt|api-?key|digest|oauth) +\S+")
_AUTH_PARAMETER = re.compile(r'([\w-]+)=(?:"([^"]*)"|([^\s,"=][^\s,"]*))')
_PUBLIC_PARAMETERS = word_set(
    "username user realm uri algorithm qop nc signedheaders headers keyid ts client device deviceid version "
    "oauth_timestamp oauth_version oauth_signature_method oauth_callback"
)
_USER_NAME = re.compile(r"""(?i:user|login|log|mail|name|account)[\w\]%]{0,12}["']?\s*[:=\r]\s*["']?\Z""")
_MEMBER_NAME = re.compile(r'"([\w.-]+)\\*"\s*:\s*\\*"\Z')


@dataclass(slots=True)
class Secret:
    value: str
    name: str = ""  # the first that it was seen under
    verdict: Verdict = Verdict.NO
    is_password: bool = False
    is_user_name: bool = False
    is_only_in_urls: bool = True
    word_names: set[str] = field(default_factory=set)  # those under which it may be data
    contexts: dict[tuple[str, str], None] = field(default_factory=dict)  # the text before and after it, in order

    @property
    def is_distinctive(self) -> bool:
        return not self.is_user_name and is_distinctive(self.value)


@dataclass(frozen=True, slots=True)
class Findings:
    secrets: list[Secret]
    basic: dict[str, tuple[str, str]]  # Basic credentials, with their user and password
    wrapped: dict[str, str]  # runs of base64, with the text under them
    hidden: frozenset[str]  # the stand-ins and markers that were already there


def identity(value: str) -> str:
    """A form writes a space as `+`; both spellings are one secret."""
    return value.replace(" ", "+")


class Detector:
    """Show it every header, field and text, then ask for its `findings`."""

    def __init__(self) -> None:
        self._secrets: dict[str, Secret] = {}
        self._basic: dict[str, tuple[str, str]] = {}
        self._wrapped: dict[str, str] = {}
        self._hidden: set[str] = set()
        self._texts: dict[str, bool] = {}
        self._harmless: set[tuple[str, str, Syntax, bool]] = set()  # the mentions that need not be judged again
        self._cookies: set[tuple[str, str, bool]] = set()
        self._signing_in = False
        self._shown: dict[str, set[str]] = {}  # the ordinary words that answers hold, by name
        self._cursors: set[str] = set()
        self._given_on_signing_in: set[str] = set()
        self._sent_headers: dict[str, str] = {}  # the name of each value

    def header(self, name: str, value: str, sent: bool) -> None:
        name = name.lower()
        if name in ("cookie", "set-cookie"):
            self._cookie_header(value, is_set=name == "set-cookie")
        elif name.endswith("authorization") or (_KNOWN_SCHEME.fullmatch(value) and role_of(name) is not Role.NONE):
            self._authorization(value)
            return
        elif name == "sec-websocket-protocol":  # A browser's WebSocket can send a token in no other header.
            for offered in re.split(r"[,\s]+", value):
                self._mention(Mention(name, offered, Syntax.LINK, "", ""), sent)
        elif (verdict := judge_header(name, value)) and not self._is_blank(value):
            self._note(value, verdict, name, f"{name}: ")
        elif sent and not name.startswith("if-"):
            self._sent_headers[value.rpartition(" ")[2]] = name
        self.text(value, sent)

    def cookie(self, name: str, value: str, http_only: bool = False) -> None:
        if (name, value, http_only) in self._cookies:
            return
        self._cookies.add((name, value, http_only))
        quote = '"' if len(value) > 1 and value[0] == value[-1] == '"' else ""
        value = unescape_url(value.strip('"') if quote else value)
        verdict = Verdict.NO if self._is_blank(value) else judge_cookie(name, value, http_only)
        if verdict and _KNOWN_SCHEME.fullmatch(value):
            self._authorization(value)
        elif verdict:
            self._note(value, verdict, name, f"{name}={quote}")
            self._pieces(value)

    def field(self, name: str, value: str, sent: bool) -> None:
        """A decoded parameter of a URL or a form."""
        self._mention(Mention(name, value, Syntax.PARAMETER, f"{name}=", ""), sent)
        self.text(value, sent)

    def user_name(self, name: str) -> None:
        """A password that is also someone's name stands all over the data, and is replaced only as a password."""
        if secret := self._secrets.get(identity(name)):
            secret.is_user_name = True

    def text(self, text: str, sent: bool, depth: int = 0) -> None:
        self._procedures(text, sent)
        if len(text) < 5 or self._texts.get(text, -1) >= sent:
            return
        self._texts[text] = sent
        if "[REDACTED" in text:
            self._hidden.update(MARKER.findall(text))
        settled = [mention for mention in mentions(text) if self._mention(mention, sent)]
        for cell in credential_cells(text):
            self._mention(cell, sent)
        for mention in settled if sent else ():
            if role_of(mention.name) is Role.PASSWORD and _is_also_user(text, mention):
                self.user_name(mention.value)
        if depth < _DEEPEST:
            for run, inner in wrapped_texts(text):
                self._wrapped[run] = inner
                self.text(inner, sent, depth + 1)
            if (layer := next_layer(text, settled)) is not None:
                self.text(layer, sent, depth + 1)

    def answer(self, path: str, query: Pairs, text: str) -> None:
        """The body of an answer."""
        self.text(text, False)
        self.call(calls.Call(path, query, "", text))

    def call(self, call: calls.Call) -> None:
        """What only a request and its answer together tell. Their parts are shown by themselves."""
        for value in calls.named_results(call):
            if not self._is_blank(value):
                self._note(value, Verdict.YES)
        for name, value in (*calls.issued(call), *calls.stored(call)):
            if not self._is_blank(value):
                self._note(value, Verdict.UNLESS_ID, name, f'"{name}":"')
        self._given_on_signing_in.update(calls.given_on_signing_in(call))
        self._cursors.update(calls.cursors(call))

    def member(self, name: str, value: str, sent: bool) -> None:
        """A decoded member of an object."""
        self._mention(Mention(name, value, Syntax.FIELD, "", ""), sent)
        self.text(value, sent)

    def findings(self) -> Findings:
        self._note_unnamed()
        unsure = [each for each in self._secrets.values() if Verdict.IF_KNOWN < each.verdict < Verdict.YES]
        spared = self._given_as_ids(unsure) if unsure else set()
        spared.update(each.value for each in unsure if self._is_data(each))
        # The nonce inside a cursor only keeps it from being used twice.
        inside = (each for cursor in self._cursors for each in mentions(unwrap(cursor) or ""))
        spared.update(each.value for each in inside if each.name == "nonce")
        secrets = [each for each in self._secrets.values() if each.verdict > Verdict.IF_KNOWN]
        secrets = [each for each in secrets if each.value not in spared]
        return Findings(secrets, self._basic, self._wrapped, frozenset(self._hidden))

    def _note_unnamed(self) -> None:
        """What a sign-in gave and a header then carried, and what has the format of a known token."""
        for value, name in self._sent_headers.items():
            if value in self._given_on_signing_in and not self._is_blank(value):
                self._note(value, Verdict.UNLESS_ID, name)
        words = dict.fromkeys(word for text in self._texts for word in long_words(text))
        for token in tokens_among(word for word in words if word not in self._secrets and not is_stand_in(word)):
            self._note(token, Verdict.UNLESS_ID)

    def _is_data(self, secret: Secret) -> bool:
        if secret.verdict is Verdict.UNLESS_DATA:
            # One `token` in words is more often a test's credential than data.
            return all(len(self._shown.get(name, ())) > ("token" in name) for name in secret.word_names)
        return identity(secret.value) in self._cursors and secret.is_only_in_urls

    def _procedures(self, text: str, sent: bool) -> None:
        """An answer is shown after its request, so the next result is what a sign-in issued."""
        if sent and (called := procedures.calls_in(text)):
            self._signing_in = any(map(procedures.signs_in, called))
            for password in (each for call in called for each in procedures.passwords_of(call)):
                if self._mention(password, sent) and self._signing_in and password.value in password.before:
                    self.user_name(password.value)
        elif self._signing_in and not sent and (result := procedures.result_of(text)):
            self._signing_in = False
            self.member("token", result, sent)

    def _given_as_ids(self, unsure: list[Secret]) -> set[str]:
        search = Search(Needle(secret.value, secret) for secret in unsure)
        ids = set()
        for text in self._texts:
            for start, end, needle in search.find(text) if '"' in text else ():
                member = text.startswith(('"', '\\"'), end) and _MEMBER_NAME.search(text, max(0, start - 60), start)
                if member and (is_id_name(member[1]) or _is_own_key(member[1], needle.meaning)):
                    ids.add(needle.value)
        return ids

    def _mention(self, mention: Mention, sent: bool) -> bool:
        name, value = mention.name, mention.value
        if (question := (name, value, mention.syntax, sent)) in self._harmless or self._is_blank(value):
            return False
        role = role_of(name)
        if role in (Role.KEY, Role.TOKEN):
            if _KNOWN_SCHEME.fullmatch(value):
                return self._authorization(value, quoted=not sent or mention.syntax is Syntax.CODE)
            if "=" in value.rstrip("=") and words_as_written(name)[-1:] in (["cookie"], ["cookies"]):
                self._cookie_header(value, is_set="set" in words_as_written(name))
                return False
        verdict = judge(name, value, mention.syntax, sent)
        self._note(value, verdict, name, mention.before, mention.after, in_url=mention.syntax is Syntax.PARAMETER)
        if verdict is Verdict.UNLESS_DATA:
            self._secrets[identity(value)].word_names.add(_last_words(name))
        if not sent and mention.syntax is not Syntax.PARAMETER and may_be_data(name, value):
            self._shown.setdefault(_last_words(name), set()).add(value)
        if not verdict:
            self._harmless.add(question)
        return verdict > Verdict.IF_KNOWN

    def _note(
        self, value: str, verdict: Verdict, name: str = "", before: str = "", after: str = "", in_url: bool = False
    ) -> None:
        if not verdict:
            return
        key = identity(value)
        secret = self._secrets.get(key) or self._secrets.setdefault(key, Secret(value))
        secret.verdict = max(secret.verdict, verdict)
        secret.name = secret.name or name
        secret.is_only_in_urls &= in_url
        secret.is_password |= role_of(name) is Role.PASSWORD
        if before or after:
            secret.contexts[before, after] = None

    def _is_blank(self, value: str) -> bool:
        if identity(value) in self._secrets or not is_placeholder(value):
            return False
        if is_stand_in(value):
            self._hidden.add(value)
        return True

    def _authorization(self, value: str, quoted: bool = False) -> bool:
        """`quoted` is for a mention in a page or a document, where `Bearer tokens` may be only words."""
        match = _SCHEME.fullmatch(value.strip())
        scheme, rest = (match[1], match[2]) if match else ("", value.strip())
        if self._is_blank(rest):
            return False
        if scheme.lower() == "basic" and ":" in (decoded := unwrap(rest) or ""):
            self._basic_credentials(rest, *decoded.split(":", 1))
        elif quoted and not (looks_generated(rest, 8) if scheme.lower() == "basic" else could_be_token(rest)):
            return False
        elif scheme and "=" in rest.rstrip("=") and _AUTH_PARAMETER.match(rest):
            for each in _AUTH_PARAMETER.finditer(rest):
                held = each[2] or each[3] or ""
                if each[1].lower() not in _PUBLIC_PARAMETERS and not self._is_blank(held):
                    self._note(unescape_url(held), Verdict.YES, "", each[0][: each[0].index("=") + 1 + bool(each[2])])
        elif scheme or rest.lower() not in ("bearer", "basic", "token"):
            self._note(rest, Verdict.YES, "", f"{scheme} " if scheme else "authorization: ")
            self._pieces(rest)
        return True

    def _basic_credentials(self, encoded: str, user: str, password: str) -> None:
        # Some services take a key as the user name, with no password or a filler.
        user_is_key = password.lower() in ("", "x", "x-oauth-basic", "api_token")
        value = user if user_is_key else password
        if self._is_blank(value):
            if is_stand_in(value):
                self._hidden.add(encoded)
            return
        self._note(value, Verdict.YES, *(("",) if user_is_key else ("password", f"{user}:" if user else "")))
        self._basic[encoded] = (user, password)
        if user == password:
            self.user_name(user)

    def _cookie_header(self, header: str, is_set: bool) -> None:
        for line in header.splitlines():
            http_only = is_set and "httponly" in line.lower()
            for pair in line.split(";")[: 1 if is_set else None]:
                name, _, value = pair.strip().partition("=")
                self.cookie(name, value, http_only)

    def _pieces(self, value: str) -> None:
        """A signed value such as `user|expiry|token|mac` has parts that may travel alone."""
        if not value.isalnum() and not JWT.fullmatch(value):
            for piece in re.split(r"[^\w+/=-]+", value):
                if piece != value and looks_generated(piece, 20) and not UUID.fullmatch(piece):
                    self._note(piece, Verdict.NO if self._is_blank(piece) else Verdict.UNLESS_ID)


def _last_words(name: str) -> str:
    """A form's `order[appKey]` is an answer's `app_key`."""
    return " ".join(words_as_written(re.split(r"[.\[]", name)[-1]))


def _is_also_user(text: str, password: Mention) -> bool:
    start = text.find(text[password.start : password.end], max(0, password.start - 500), password.end + 500)
    if start == password.start:
        start = text.find(text[password.start : password.end], password.end, password.end + 500)
    follows = text[start + password.end - password.start :][:1]
    return start >= 0 and not follows.isalnum() and bool(_USER_NAME.search(text, max(0, start - 40), start))


def _is_own_key(member: str, secret: Secret) -> bool:
    """`?key=...` names the entity that has this `key`, and `"credential": "staging"` the one with this name."""
    if member in ("name", "title", "label"):
        return is_words(secret.value) and not could_be_token(secret.value)
    return member in ("key", "code") and all(before.startswith(f"{member}=") for before, _ in secret.contexts)
