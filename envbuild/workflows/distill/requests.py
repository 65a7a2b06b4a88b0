"""Write a recorded request down as a step."""

import re
from collections.abc import Callable
from urllib.parse import unquote

from jsonpointer import escape

from envbuild.capture.transaction import Transaction
from envbuild.errors import EnvbuildError
from envbuild.graph.places import Place, embedded, is_transport_header, split_scheme
from envbuild.jsontypes import Json, JsonObject
from envbuild.wire import Pairs
from envbuild.workflows.distill.draft import Draft
from envbuild.workflows.distill.fields import Fields
from envbuild.workflows.distill.operations import Operation, is_protocol_field, is_write
from envbuild.workflows.distill.recording import Recording
from envbuild.workflows.distill.sent import Sent
from envbuild.workflows.model import SAFE_METHODS, Credential, variable_name
from envbuild.workflows.page import Control
from envbuild.workflows.template import literal, literal_key, placeholder

_TRACING = re.compile(r"trace(parent|state)|baggage|sentry-trace|newrelic|b3|x-(b3|datadog|amzn-trace|client-data).*")
_DEEPEST = 12  # a value nested deeper is one parameter

_Calls = list[tuple[Transaction, Json]]


class RequestWriter:
    """Writes the first of an operation's calls; the others show which of its fields vary."""

    def __init__(self, recording: Recording, draft: Draft, fields: Fields, operation: Operation, *, is_goal: bool):
        self._recording = recording
        self._draft = draft
        self._fields = fields
        self._operation = operation
        self._is_goal = is_goal
        self._base = operation.calls[0]
        self._calls = [call for call in operation.calls if call.request_body.kind == self._base.request_body.kind]
        self._secrets: list[tuple[Sent, Callable[[Json], None]]] = []

    def write(self) -> JsonObject:
        base = self._base
        segments = self._path()
        step = {"method": base.method, "path": "", "query": self._query(), "headers": {}, **self._body()}
        self._headers(step)
        # Tokens come last, because the link or form that holds one may be found by a parameter.
        for sent, fill in self._secrets:
            fill(self._fields.secret(sent))
        step["path"] = "/" + "/".join(segments)
        if is_write(base) == (base.method in SAFE_METHODS):
            step["writes"] = is_write(base)
        return {key: value for key, value in step.items() if value != {} or key == "json"}

    def _place(self, holder: Json, key: str | int, sent: Sent, prefix: str = "") -> None:
        def fill(template: Json) -> None:
            holder[key] = prefix + template if prefix else template

        if self._fields.is_secret(sent):
            fill("")
            self._secrets.append((sent, fill))
        else:
            fill(self._fields.plain(sent, is_goal=self._is_goal))

    def _path(self) -> list[str]:
        segments = [str(literal(segment)) for segment in self._base.path.split("/")[1:]]
        for index in range(len(segments)):
            calls = [
                (call, unquote(call.path.split("/")[1:][index])) for call in self._calls if call.path.count("/") > index
            ]
            name = self._operation.variables.get(index, "")
            sent = Sent(Place("path", str(index)), calls, len(calls), name_hint=name)
            if name and (self._is_goal or sent.is_id or self._fields.is_secret(sent)):
                self._place(segments, index, sent)
            elif not self._is_goal and sent.text:
                segments[index] = self._named_in_goal(index) or segments[index]
        return segments

    def _named_in_goal(self, index: int) -> str | None:
        """A page's address holds the same owner, project or slug as the request that is sent from it."""
        bindings = self._draft.bindings.get(unquote(self._base.path.split("/")[index + 1]), [])
        order = self._recording.order(self._base)
        names = (each.name for each in bindings if each.sent.place.part == "path" and each.since < order)
        return next(map(placeholder, names), None)

    def _query(self) -> JsonObject:
        return self._parameters("query", [(call, _grouped(call.query)) for call in self._calls])

    def _body(self) -> JsonObject:
        body = self._base.request_body
        calls = [(call, call.request_body.data) for call in self._calls]
        step: JsonObject = {}
        if body.kind == "json":
            self._json(step, "json", Place("body", ""), calls, len(calls))
        elif body.kind in ("form", "multipart"):
            step[body.kind] = self._parameters("body", calls)
        elif body.kind == "text":
            self._place(step, "text", Sent(Place("body", ""), calls, len(calls)))
        elif body.kind != "none":
            request = f"{self._base.method} {self._base.path} ({self._base.capture} entry {self._base.entry})"
            if body.kind == "unknown":
                raise EnvbuildError(f"the body of {request} was not recorded", "record again with request bodies")
            raise EnvbuildError(
                f"the body of {request} is binary", "a workflow sends JSON, forms, files in forms and text"
            )
        return step

    def _parameters(self, part: str, calls: _Calls) -> JsonObject:
        """The fields of a query or a form."""
        _, controls = (part == "body" and self._recording.form_of(self._base)) or (None, [])
        marks_required = any(control.required for control in controls)
        templates: JsonObject = {}
        for name, having in self._members(calls).items():
            place, value = Place(part, f"/{escape(name)}"), having[0][1]
            named = [control for control in controls if control.name == name]
            control = next((each for each in named if each.type != "hidden"), named[0] if named else None)
            documents = [(call, embedded(text)) for call, text in having if isinstance(text, str)]
            if is_protocol_field(self._base, name):
                templates[name] = literal(value)
            elif _is_file(value):
                self._file(templates, name, value)
            elif (
                len(documents) == len(having)
                and all(found for _, found in documents)
                and self._looks_inside(place, control)
            ):
                inside = [(call, found[1]) for call, found in documents if found]
                dialect = next(f"${found[0]}" for _, found in documents if found)
                self._json(templates.setdefault(name, {}), dialect, place, inside, len(calls))
            else:
                having = [(call, _single(value)) for call, value in having if not _is_file(value)]
                sent = Sent(place, having, len(calls), control=control, form_marks_required=marks_required)
                self._place(templates, name, sent)
        return templates

    def _looks_inside(self, place: Place, control: Control | None) -> bool:
        """JSON that a person typed into a box is one value, and a helper's query needs no parameters."""
        return (control is None or control.type == "hidden") and (self._is_goal or place.part == "body")

    def _file(self, templates: JsonObject, name: str, value: Json) -> None:
        filename = (value[0] if isinstance(value, list) else value).get("filename")
        parameter = self._draft.claim(name)
        self._draft.parameters[parameter] = {"type": "file"} | (
            {"example": filename} if filename else {"optional": True}
        )
        templates[name] = placeholder(parameter)

    def _json(self, holder: Json, key: str | int, place: Place, calls: _Calls, total: int) -> None:
        sent = Sent(place, calls, total, typed=True)
        values = [value for _, value in calls]
        shallow = place.name.count("/") < _DEEPEST
        if shallow and any(values) and all(isinstance(value, dict) for value in values):
            holder[key] = {}
            for name, having in self._members(calls).items():
                if not place.name and is_protocol_field(self._base, name):
                    holder[key][name] = literal(having[0][1])
                else:
                    self._json(holder[key], literal_key(name), _within(place, escape(name)), having, total)
        elif shallow and self._goes_by_item(sent):
            holder[key] = [None] * len(sent.value)
            for index in range(len(sent.value)):
                items = [(call, value[index]) for call, value in calls]
                self._json(holder[key], index, _within(place, str(index)), items, total)
        else:
            self._place(holder, key, sent)

    def _goes_by_item(self, sent: Sent) -> bool:
        """A list is one parameter, unless something in it has to be fetched or kept secret."""
        if not all(isinstance(value, list) and len(value) == len(sent.value) for _, value in sent.calls):
            return False
        if self._fields.is_secret(sent) or (not sent.place.name and len(sent.value) == 1):
            return True
        inner = [place for place in self._recording.sent(self._base) if place.part == sent.place.part]
        for place in (each for each in inner if each.name.startswith(f"{sent.place.name}/")):
            calls = [(call, self._recording.sent(call).get(place, "")) for call, _ in sent.calls]
            if self._fields.sources.of_value(calls, place):
                return True
        return False

    def _members(self, calls: _Calls) -> dict[str, _Calls]:
        """Each name with the calls that have it. A secret that only other calls sent is left out."""
        members: dict[str, _Calls] = {}
        for call, document in calls:
            for name, value in document.items():
                if call is self._base or name in members or not self._recording.holds_secret(str(value)):
                    members.setdefault(name, []).append((call, value))
        return members

    def _headers(self, step: JsonObject) -> None:
        headers, body = step["headers"], self._base.request_body
        usual = ("application/json", "application/x-www-form-urlencoded", "multipart/form-data")
        if body.media_type and body.kind in ("json", "text") and (body.kind == "text" or body.media_type not in usual):
            headers["content-type"] = body.media_type
        for name, value in dict(self._base.request_headers).items():
            scheme, rest = split_scheme(value)
            if name == "accept" and value and not value.startswith(("text/html", "*/*")):
                headers[name] = literal(value)
            elif name == "authorization" and scheme.strip().lower() == "basic":
                step["basic_auth"] = [self._account("username", secret=False), self._account("password", secret=True)]
            elif name != "cookie" and not is_transport_header(name) and not _TRACING.fullmatch(name):
                calls = [(call, split_scheme(dict(call.request_headers).get(name, ""))[1]) for call in self._calls]
                calls = calls[:1] + [(call, text) for call, text in calls[1:] if text]
                hint = "token" if name == "authorization" and scheme else name.removeprefix("x-").replace("-", "_")
                sent = Sent(Place("header", name), calls, len(calls), name_hint=hint)
                if name == "authorization" and not value and self._fields.provided_token(sent):
                    scheme = "Bearer "
                if rest or self._fields.is_secret(sent):
                    self._place(headers, name, sent, scheme)
                elif name == "x-requested-with":
                    headers[name] = "XMLHttpRequest"

    def _account(self, name: str, *, secret: bool) -> str:
        if name not in self._draft.credentials:
            name = self._draft.claim(name)
            self._draft.credentials[name] = {"env": variable_name(name, Credential())} | (
                {} if secret else {"secret": False}
            )
        return placeholder(name)


def _within(place: Place, step: str) -> Place:
    return Place(place.part, f"{place.name}/{step}")


def _grouped(pairs: Pairs) -> JsonObject:
    values: dict[str, list[str]] = {}
    for name, value in pairs:
        values.setdefault(name, []).append(value)
    return {name: given[0] if len(given) == 1 else given for name, given in values.items()}


def _is_file(value: Json) -> bool:
    return any(isinstance(each, dict) for each in (value if isinstance(value, list) else [value]))


def _single(value: Json) -> Json:
    """A field that two controls both sent with one value is that value."""
    return value[0] if isinstance(value, list) and len(set(value)) == 1 else value
