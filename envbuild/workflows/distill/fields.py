"""Decide what each field is: a parameter, an extraction, a credential, a made-up value or fixed text."""

import re
from collections.abc import Mapping, Sequence

from envbuild.capture.secrets.names import Role, is_credential_name, role_of
from envbuild.capture.transaction import Transaction
from envbuild.graph.coincidence import is_distinctive, is_version_name
from envbuild.jsontypes import Json, JsonObject
from envbuild.workflows.distill.draft import Draft, as_name
from envbuild.workflows.distill.operations import is_write, verb_of
from envbuild.workflows.distill.recording import Recording
from envbuild.workflows.distill.sent import Sent
from envbuild.workflows.distill.signin import is_code_field
from envbuild.workflows.distill.sources import Source, Sources
from envbuild.workflows.distill.terms import CHOICES, parameter_terms
from envbuild.workflows.files import ORIGIN
from envbuild.workflows.model import Credential, variable_name
from envbuild.workflows.template import as_text, literal, names_in, placeholder


class Fields:
    """`provided` maps each recorded value that the sign-in hands to tools to its name there."""

    def __init__(
        self, recording: Recording, draft: Draft, sign_in: Sequence[Transaction], provided: Mapping[str, str]
    ) -> None:
        self._recording = recording
        self._draft = draft
        self._sign_in = sign_in
        self._provided = provided
        self.sources = Sources(recording, sign_in, draft.template_of)

    def is_secret(self, sent: Sent) -> bool:
        if sent.place.part == "header" and not sent.text:  # the capture kept the header's name only
            return is_credential_name(sent.place.name)
        return any(self._recording.holds_secret(as_text(value)) for _, value in sent.calls)

    def secret(self, sent: Sent) -> Json:
        """A token is fetched afresh; a secret that no answer gave is a credential."""
        if sent.text in self._provided:
            return placeholder(self._provided[sent.text])
        if sent.text and (bound := self._bound(sent)):
            return bound
        typed = role_of(sent.keys[-1]) is Role.PASSWORD
        if not typed and (source := self.sources.of_token(sent.transaction, sent.place, sent.text)):
            return self._extraction(sent, source, secret=True)
        if sent.place.name == "authorization" and (token := self.provided_token(sent)):
            return placeholder(token)
        if not typed and not self._is_sign_in(sent):
            variable = variable_name(sent.keys[-1], Credential())
            self._draft.notes.append(f"no recorded answer gives {sent.place}, so it is read from {variable}")
        return self.credential(sent)

    def credential(self, sent: Sent, *, secret: bool = True) -> str:
        one_time = self._is_sign_in(sent) and is_code_field(sent.label, sent.text)
        is_form = sent.transaction.request_body.kind != "json"
        wishes = ["_".join(sent.keys)] if is_form else list(sent.wishes)
        if self._is_another_password(sent) and "new" not in sent.label:
            wishes = [f"new_{sent.keys[-1]}"]
        name = self._draft.claim(*wishes)
        entry = {"one_time": True} if one_time else {} if secret else {"secret": False}
        self._draft.credentials[name] = {"env": variable_name(name, Credential()), **entry}
        return self._draft.bind(sent, name)

    def plain(self, sent: Sent, *, is_goal: bool) -> Json:
        """The template of a field that holds no secret."""
        is_helper = not is_goal and not is_write(sent.transaction)
        if taken := self._taken(sent, only_named=is_helper and not sent.is_id and not is_distinctive(sent.text)):
            return taken
        kind = sent.control.type if sent.control else None
        untouched = sent.control is not None and sent.control.value == sent.text
        if kind == "submit" or (kind == "hidden" and untouched and not sent.varies and not sent.is_id):
            return self.fixed(sent)
        if not self._recording.supplier(sent.transaction, sent.place) and (generator := sent.generator()):
            name = self._draft.claim(*sent.wishes)
            self._draft.values[name] = {"generate": generator}
            return self._draft.bind(sent, name)
        if self._is_sign_in(sent):
            return self.credential(sent, secret=False) if _names_the_account(sent) else self.fixed(sent)
        if is_helper:
            return self._parameter(sent, {}) if sent.place.part == "path" or sent.is_id else self.fixed(sent)
        current = self._current(sent)
        terms = {"default": current} if current else parameter_terms(sent)
        if self._draft.asked.intersection(_extraction_names(sent)):
            terms = {}
        return self.fixed(sent) if terms is None else self._parameter(sent, terms)

    def _taken(self, sent: Sent, *, only_named: bool) -> str | None:
        """The placeholder of a value that has a name already, or that an earlier answer supplied."""
        if isinstance(sent.value, bool | list | dict) or not sent.text:
            return None
        if (bound := self._bound(sent)) or only_named:
            return bound
        supplier = self._recording.supplier(sent.transaction, sent.place)
        if supplier and sent.text in self._provided and any(supplier.transaction is step for step in self._sign_in):
            return placeholder(self._provided[sent.text])
        if sent.control is not None and sent.control.type != "hidden":
            return None
        if sent.control is not None and sent.control.value == sent.text and not _is_page_state(sent):
            return None
        calls = [(call, as_text(value)) for call, value in sent.calls]
        if sent.sometimes_absent or self._draft.asked.intersection(_extraction_names(sent)):
            return None
        source = self._hidden_field(sent) or self.sources.of_value(calls, sent.place) or self._version(sent)
        return self._extraction(sent, source) if source else None

    def fixed(self, sent: Sent) -> Json:
        template = literal(sent.value)
        return template.replace(sent.transaction.origin, placeholder(ORIGIN)) if isinstance(template, str) else template

    def _is_sign_in(self, sent: Sent) -> bool:
        return any(sent.transaction is step for step in self._sign_in)

    def _is_another_password(self, sent: Sent) -> bool:
        """A password that the task sets must not come from the variable that holds the account's own."""
        own = (value for step in self._sign_in for value in self._recording.sent(step).values())
        is_set = sent.text not in own or verb_of(sent.transaction) == "create"
        return role_of(sent.keys[-1]) is Role.PASSWORD and not self._is_sign_in(sent) and is_set

    def provided_token(self, sent: Sent) -> str | None:
        """Where the capture does not show that a header repeats the sign-in's token, its one token is the guess."""
        unseen = not sent.text or sent.text.startswith("[REDACTED")
        tokens = (
            name for name in self._provided.values() if is_credential_name(name) and "refresh" not in name.lower()
        )
        return next(tokens, None) if unseen else None

    def _bound(self, sent: Sent) -> str | None:
        order = self._recording.order(sent.transaction)
        for binding in reversed(self._draft.bindings.get(sent.text, [])):
            other = binding.sent
            if any(names_in(self._draft.parameters.get(binding.name, {}).get("default"))):
                continue  # its default is not known yet
            # A bare `id` beside a path that ends in one is that id.
            repeats_path = sent.label == ("id",) and other.place.part == "path" and other.is_id
            same_thing = (
                other.label == sent.label or repeats_path or (other.label == ("id",) and sent.place.part == "path")
            )
            # Two fields of one request that hold the same words are still two things to type.
            unique = is_distinctive(sent.text) and (sent.is_id or other.transaction is not sent.transaction)
            if binding.since < order and (same_thing or unique or self._recording.holds_secret(sent.text)):
                return placeholder(binding.name)
        return None

    def _version(self, sent: Sent) -> Source | None:
        """A lock version is a small number, too often equal to an id for the graph to vouch for it."""
        source = self.sources.of_current(sent.transaction, sent.place) if is_version_name(sent.label) else None
        return (
            source
            if source and self._recording.reply(source.transaction).at(source.way["json"]) == sent.value
            else None
        )

    def _hidden_field(self, sent: Sent) -> Source | None:
        form = self._recording.form_of(sent.transaction)
        if form is None or sent.control is None or sent.control.value != sent.text:
            return None
        page, _ = form
        values = {each.value for each in self._recording.reply(page).page.controls if each.name == sent.control.name}
        if is_write(page) or len(values) > 1 or (sent.is_id and sent.text in self._recording.sent(page).values()):
            return None
        return Source(page, {"field": sent.control.name})

    def _extraction(self, sent: Sent, source: Source, *, secret: bool = False) -> str:
        name, since = self._draft.extract(source, *_extraction_names(sent), secret=secret)
        if not secret and is_write(source.transaction) and not self._is_sign_in(sent):
            request = f"{source.transaction.method} {source.transaction.path}"
            self._draft.notes.append(
                f"each run also sends {request} to get {name}; to give it yourself, add --ask {name}"
            )
        return self._draft.bind(sent, name, since)

    def _parameter(self, sent: Sent, terms: JsonObject) -> str:
        name = self._draft.claim(*sent.wishes)
        example = {} if sent.example in ("", None) else {"example": sent.as_type(sent.example)}
        self._draft.parameters[name] = {"type": sent.type, **example, **terms}
        return self._draft.bind(sent, name)

    def _current(self, sent: Sent) -> str | None:
        """An edit sends every field, so one that the caller leaves out must keep the value it has by then."""
        if verb_of(sent.transaction) != "update" or sent.place.part != "body" or sent.is_id or sent.sometimes_absent:
            return None
        if sent.typed:
            source = self.sources.of_current(sent.transaction, sent.place)
            source = Source(source.transaction, source.way | {"nullable": True}) if source else None
        else:
            source = self.sources.of_prefilled(sent.transaction, sent.control) if sent.control else None
        return placeholder(self._draft.extract(source, f"current_{sent.keys[-1]}")[0]) if source else None


def _extraction_names(sent: Sent) -> list[str]:
    return [as_name(wish.removeprefix("x-").replace("-", "_")) for wish in sent.wishes]


def _is_page_state(sent: Sent) -> bool:
    """Whether a hidden field may differ the next time, unlike `action=save` or `remember=1`."""
    if sent.text in ("0", "1"):
        return is_version_name(sent.label) or (sent.is_id and sent.text == "1")
    return sent.varies or (re.search(r"\d", sent.text) is not None and "/" not in sent.text[:8]) or len(sent.text) >= 64


def _names_the_account(sent: Sent) -> bool:
    if sent.control is not None:
        return sent.control.type not in (*CHOICES, "hidden") and bool(sent.text)
    is_address = sent.text.startswith(("/", "http:", "https:"))
    is_flag = not isinstance(sent.value, str) or sent.text.lower() in ("", "0", "1", "on", "off", "true", "false")
    return sent.place.part == "body" and not (is_address or is_flag or sent.is_setting or sent.label[:1] == ("client",))
