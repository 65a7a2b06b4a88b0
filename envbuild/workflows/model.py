"""What a workflow file holds."""

import re
from typing import Annotated, Literal, Self, TypeAlias

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    model_validator,
)

from envbuild.jsontypes import Json

FORMAT_VERSION = 1
NAME_PATTERN = r"[A-Za-z_][A-Za-z0-9_-]{0,63}"
SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
BODY_KEYS = ("json", "form", "multipart", "text")
# The client sets these itself; `host` would also let a request name another site.
_OWN_HEADERS = ("host", "content-length", "transfer-encoding", "connection")


def _matching(pattern: str, requirement: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text, re.DOTALL):
            raise ValueError(requirement)
        return text

    return AfterValidator(check)


Name: TypeAlias = Annotated[str, _matching(NAME_PATTERN, "must be up to 64 letters, digits, _ and -, from a letter")]
UrlPath: TypeAlias = Annotated[
    str,
    _matching(r"/(?!/)[^?#\\\x00-\x1f\x7f]*", "must start with one / and hold no ?, # or \\; a query goes in `query`"),
]
Pointer: TypeAlias = Annotated[str, _matching(r"(/([^~/]|~[01])*)*", "must be a JSON pointer such as /data/id")]
HeaderName: TypeAlias = Annotated[str, _matching(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+", "is not a header name")]
Text: TypeAlias = Annotated[str, Field(min_length=1)]
ParameterType: TypeAlias = Literal["string", "integer", "number", "boolean", "array", "object", "any", "file"]
Generator: TypeAlias = Literal["uuid", "time", "seconds", "milliseconds"]


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)


class Parameter(Part):
    """What the caller gives. It is required unless it has a `default` or is `optional`."""

    type: ParameterType = "string"
    example: JsonValue = None
    default: JsonValue = None  # a template, so it can name what a step extracts
    optional: bool = False  # left out of the request when it has no value
    description: str = ""

    @property
    def has_default(self) -> bool:
        return "default" in self.model_fields_set

    @property
    def required(self) -> bool:
        return not self.optional and not self.has_default


class Credential(Part):
    """A value that comes from the environment or the keyring, or is asked for when it is `one_time`."""

    env: Annotated[str, _matching(r"[A-Za-z_][A-Za-z0-9_]*", "is not the name of an environment variable")] | None = (
        None
    )
    secret: bool = True  # false for a user name, which tells one account's session from another's
    one_time: bool = False


class Value(Part):
    """A value that the client makes up for each run, or reads from its cookies."""

    generate: Generator | None = None
    cookie: Text | None = None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.generate is None) == (self.cookie is None):
            raise ValueError("needs either `generate` or `cookie`")
        return self


class Extraction(Part):
    """A value taken from an answer: one source, then at most one way of narrowing it."""

    pointer: Pointer | None = Field(default=None, alias="json")
    header: HeaderName | None = None
    field: Text | None = None
    meta: Text | None = None
    link: dict[str, str] | None = None  # the first link whose query has these values
    text: bool = False
    form: str | None = None  # the action of the form that holds `field`
    after: Text | None = None
    before: Text | None = None
    segment: int | None = None
    query: Text | None = None
    secret: bool = False
    nullable: bool = False  # a JSON null, or nothing there, is a value and not a failure

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        sources = (self.pointer, self.header, self.field, self.meta, self.link, self.text or None)
        if sum(source is not None for source in sources) != 1:
            raise ValueError("needs exactly one of json, header, field, meta, link and text")
        if sum(way is not None for way in (self.after or self.before, self.segment, self.query)) > 1:
            raise ValueError("takes only one of after and before, segment, and query")
        if self.form is not None and self.field is None:
            raise ValueError("takes `form` only beside `field`")
        return self


class Expectation(Part):
    """What shows that a step worked. Without `status`, any status below 400 does."""

    status: Annotated[
        list[Annotated[int, Field(ge=100, le=599)]],
        BeforeValidator(lambda given: given if type(given) is list else [given]),
    ] = []
    type: Literal["json"] | None = None
    fields: dict[Pointer, JsonValue] = Field(default={}, alias="json")  # null also stands for absent
    location: UrlPath | None = None  # where the redirect goes
    leaves: UrlPath | None = None  # where it does not go: a refused form is sent back to its page


class Step(Part):
    id: Name
    method: Literal["GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE"] = "GET"
    path: UrlPath
    query: dict[str, JsonValue] = {}
    headers: dict[HeaderName, str] = {}
    basic_auth: Annotated[list[str], Field(min_length=2, max_length=2)] | None = None
    document: JsonValue = Field(default=None, alias="json")
    form: dict[str, JsonValue] | None = None
    multipart: dict[str, JsonValue] | None = None
    text: str | None = None
    writes: bool | None = None  # by the method unless it is given
    expect: Expectation = Expectation()
    extract: dict[Name, Extraction] = {}

    @model_validator(mode="after")
    def _one_body(self) -> Self:
        if len(self.bodies) > 1:
            raise ValueError(f"takes only one of {', '.join(BODY_KEYS)}")
        if own := [name for name in self.headers if name.lower() in _OWN_HEADERS]:
            raise ValueError(f"cannot set the header {own[0]}")
        return self

    @property
    def bodies(self) -> dict[str, Json]:
        given = {"form": self.form, "multipart": self.multipart, "text": self.text}
        document = {"json": self.document} if "document" in self.model_fields_set else {}
        return document | {key: body for key, body in given.items() if body is not None}

    @property
    def is_write(self) -> bool:
        return self.method not in SAFE_METHODS if self.writes is None else self.writes


class Workflow(Part):
    version: int
    kind: Literal["tool", "sign-in"] = "tool"
    name: Name
    description: str = ""
    origin: str | None = None  # where it was recorded
    sign_in: Text | None = None  # a file, from this one's folder
    fallback: Text | None = None  # likewise
    page: UrlPath | None = None  # of a sign-in: where the application sends those who are signed out
    provides: list[Name] = []  # of a sign-in: the extractions that tools may use
    parameters: dict[Name, Parameter] = {}
    credentials: dict[Name, Credential] = {}
    values: dict[Name, Value] = {}
    steps: Annotated[list[Step], Field(min_length=1)]

    @property
    def read_only(self) -> bool:
        # What a browser scenario does cannot be told from the steps.
        return self.fallback is None and not any(step.is_write for step in self.steps)


def variable_name(name: str, credential: Credential) -> str:
    return credential.env or f"ENVBUILD_{name.upper().replace('-', '_').strip('_')}"
