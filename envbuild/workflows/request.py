"""Turn a step into a request, with each value encoded for the place it goes to."""

import base64
import re
from dataclasses import dataclass
from urllib.parse import quote, unquote, urlencode, urlsplit

import httpx

from envbuild.capture.scenario.urls import origin_of
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import Json, JsonObject
from envbuild.workflows.model import SAFE_METHODS, Step
from envbuild.workflows.template import UNSET, Lookup, Upload, as_text, names_in, render, render_text, to_json


def target_origin(url: str) -> str:
    """The one origin that a run may send to."""
    origin = origin_of(url)
    if origin is None or not origin.startswith("http"):
        raise EnvbuildError("the URL is not an http or https address", "give one such as https://app.example.com")
    parts = urlsplit(url)
    if "@" in parts.netloc:
        raise EnvbuildError("the URL holds a user name or password", "give credentials in environment variables")
    if parts.path.strip("/") or parts.query:
        raise EnvbuildError("the URL has a path or query, but a workflow's steps hold whole paths", f"give {origin}")
    return origin


@dataclass(frozen=True, slots=True)
class Outgoing:
    method: str
    path: str
    query: list[tuple[str, str]]
    headers: dict[str, str]
    body: JsonObject  # empty, or one of the step's body keys with its rendered value

    @property
    def target(self) -> str:
        return self.path + (f"?{urlencode(self.query, quote_via=quote)}" if self.query else "")

    def build(self, client: httpx.Client, origin: str, referer: str) -> httpx.Request:
        # Forgery guards compare these two with their own address.
        own = {"referer": referer} | ({} if self.method in SAFE_METHODS else {"origin": origin})
        content, files = None, None
        if "json" in self.body:
            own["content-type"], content = "application/json", to_json(self.body["json"])
        elif "form" in self.body:
            own["content-type"], content = "application/x-www-form-urlencoded", urlencode(_pairs(self.body["form"]))
        elif "multipart" in self.body:
            files = [
                (
                    name,
                    (value.filename, value.content) if isinstance(value, Upload) else (None, as_text(value).encode()),
                )
                for name, value in _members(self.body["multipart"])
            ]
        elif "text" in self.body:
            content = self.body["text"]
        headers = [(name.encode(), value.encode()) for name, value in (own | self.headers).items()]
        return client.build_request(self.method, origin + self.target, headers=headers, content=content, files=files)


def prepare(step: Step, lookup: Lookup) -> Outgoing:
    headers = {}
    for name, template in step.headers.items():
        if (value := render(template, lookup)) is not UNSET:
            headers[name.lower()] = as_text(value).strip(" ")
            if re.search(r"[\x00-\x1f\x7f]", headers[name.lower()]):
                raise _unfit(template, f"the header {name}", "a header cannot hold line breaks or control characters")
    if step.basic_auth:
        pair = ":".join(render_text(part, lookup) for part in step.basic_auth)
        headers["authorization"] = f"Basic {base64.b64encode(pair.encode()).decode()}"
    body = {key: _render_body(key, template, lookup) for key, template in step.bodies.items()}
    return Outgoing(step.method, render_path(step.path, lookup), _pairs(_fields(step.query, lookup)), headers, body)


def render_path(template: str, lookup: Lookup) -> str:
    segments = []
    for part in template.split("/"):
        segment = render_text(part, lookup, lambda text: quote(text, safe=""))
        # These would address the parent, or the whole collection, in place of one of its members.
        if any(names_in(part)) and unquote(segment) in ("", ".", ".."):
            raise _unfit(part, "a path", "a segment of a path cannot be empty, . or ..")
        segments.append(segment)
    return "/".join(segments)


def _unfit(template: str, place: str, reason: str) -> EnvbuildError:
    return EnvbuildError(f"{', '.join(names_in(template)) or 'this text'} cannot go into {place}", reason)


def _render_body(key: str, template: Json, lookup: Lookup) -> Json:
    if key == "text":
        return render_text(template, lookup)
    if key != "json":
        return _fields(template, lookup)
    return {} if (document := render(template, lookup)) is UNSET else document


def _fields(templates: JsonObject, lookup: Lookup) -> JsonObject:
    return {name: value for name, template in templates.items() if (value := render(template, lookup)) is not UNSET}


def _members(fields: JsonObject) -> list[tuple[str, Json]]:
    """A list repeats its name."""
    return [(name, each) for name, value in fields.items() for each in (value if isinstance(value, list) else [value])]


def _pairs(fields: JsonObject) -> list[tuple[str, str]]:
    return [(name, as_text(value)) for name, value in _members(fields)]
