"""The shape of a scenario. Rules that span several fields are in `references`."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator

from envbuild.capture.scenario import fields as f
from envbuild.capture.scenario.urls import origin_of
from envbuild.jsontypes import JsonObject

START_STEP = "scenario_start"
DEFAULT_COMMAND_TIMEOUT_MS = 20_000
_MIB = 1024 * 1024

LoadState = Literal["commit", "domcontentloaded", "load"]


class Part(BaseModel):
    # Building one validator for the whole scenario, not one for each class, keeps `validate` quick.
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, defer_build=True)


class LiteralValue(Part):
    """Text that Evidence records as written."""

    source: Literal["literal"]
    value: str


class SecretValue(Part):
    """The value of a secret declared under `secrets`."""

    source: Literal["secret"]
    secret_id: f.Id


class SavedValue(Part):
    """A value that an earlier step saved."""

    source: Literal["saved"]
    name: f.Id


class CookieValue(Part):
    """A cookie that the browser holds for the request's URL."""

    source: Literal["cookie"]
    name: f.Text


class StoredValue(Part):
    """A local storage entry of the start origin, or one string or number inside it."""

    source: Literal["local_storage"]
    key: f.Text
    json_pointer: f.Pointer | None = None


Value = Annotated[LiteralValue | SecretValue, Field(discriminator="source")]
PlainSource = LiteralValue | SecretValue | SavedValue | CookieValue | StoredValue


class BasicCredentials(Part):
    """The base64 of `username:password`."""

    source: Literal["basic_credentials"]
    parts: list[Annotated[PlainSource, Field(discriminator="source")]] = Field(min_length=2, max_length=2)


class NamedValue(Part):
    name: str
    value: Value


class Destination(Part):
    """A URL, and query entries to append to its own."""

    url: f.WebUrl
    query: list[NamedValue] = []


class CssLocator(Part):
    kind: Literal["css"]
    selector: f.Text


class TestIdLocator(Part):
    kind: Literal["test_id"]
    value: f.Text


class RoleLocator(Part):
    """An element by its role and its whole accessible name."""

    kind: Literal["role"]
    role: f.Role
    name: str


Locator = Annotated[CssLocator | TestIdLocator | RoleLocator, Field(discriminator="kind")]


class Save(Part):
    """Keeps one string or number of a JSON response for later steps."""

    name: f.Id
    json_pointer: f.Pointer
    secret: bool = False
    keep: bool | None = Field(
        default=None, description="If an optional step does not complete, the earlier value stays."
    )


class SaveResponse(Part):
    """Saves from the one response that matches. `{*}` in the path matches one segment."""

    method: f.Method
    path: f.RequestPath
    save: list[Save] = Field(min_length=1)


class Header(Part):
    name: f.HeaderName
    value: Annotated[PlainSource | BasicCredentials, Field(discriminator="source")]
    prefix: f.HeaderText | None = None


class Step(Part):
    step_id: f.Id
    action: str


class TimedStep(Step):
    timeout_ms: f.Milliseconds | None = Field(
        default=None, description="Without it the step waits until it is interrupted."
    )


class ElementStep(TimedStep):
    locator: Locator


class Goto(TimedStep):
    action: Literal["goto"]
    destination: Destination
    wait_until: LoadState


class Click(ElementStep):
    action: Literal["click"]
    button: Literal["left", "middle", "right"] = "left"
    click_count: f.Positive = 1
    save_response: SaveResponse | None = None


class Press(ElementStep):
    action: Literal["press"]
    key: f.Text
    save_response: SaveResponse | None = None


class Enter(ElementStep):
    action: Literal["fill", "select_option"]
    value: Value


class Check(ElementStep):
    action: Literal["check", "uncheck"]


class WaitFor(ElementStep):
    action: Literal["wait_for"]
    state: Literal["attached", "detached", "visible", "hidden"]


class Pause(Step):
    action: Literal["wait_for_timeout"]
    duration_ms: f.Milliseconds


class RequestStep(TimedStep):
    """One request to the start origin, sent with the page's own `fetch`."""

    action: Literal["request"]
    method: f.Method
    path: f.RequestPath
    query: list[NamedValue] = []
    headers: list[Header] = []
    body: Any = Field(default=None, alias="json")
    save: list[Save] = []
    expected_status: Annotated[list[f.Status], Field(min_length=1)] | None = None
    # These have no default to fill in, so that a scenario without them keeps its digest.
    expected_text: Annotated[list[f.Text], Field(min_length=1)] | None = Field(
        default=None, description="The response must hold one of these, in any case."
    )
    optional: bool | None = Field(default=None, description="The run goes on if this step fails or is skipped.")
    requires: list[f.Id] | None = Field(default=None, description="It is sent only if these earlier steps completed.")

    @field_validator("body")
    @classmethod
    def _method_takes_a_body(cls, body: Any, info: ValidationInfo) -> Any:
        if info.data.get("method") in ("GET", "HEAD"):
            raise ValueError("a GET or HEAD request cannot carry a body")
        return body

    @property
    def has_body(self) -> bool:
        """`"json": null` is a body too."""
        return "body" in self.model_fields_set


Action = Goto | Click | Press | Enter | Check | WaitFor | Pause | RequestStep


class Launch(Part):
    """Starts a browser with a temporary profile. Without a path, an installed Chromium is found."""

    mode: Literal["launch"]
    executable_path: f.AbsolutePath | None = None
    headless: bool = True


class Connect(Part):
    """Drives one tab of a running browser, and leaves it running."""

    mode: Literal["connect"]
    cdp_endpoint: f.LoopbackUrl
    target_id: f.Text


class Secret(Part):
    """A value read from the environment when the scenario runs, and redacted from its Evidence."""

    secret_id: f.Id
    environment_variable: f.Variable


class Cookie(Part):
    name: f.Text
    value: Value
    destination: Destination
    http_only: bool
    secure: bool
    same_site: Literal["Strict", "Lax", "None"]


class StorageArea(Part):
    origin: f.Origin
    entries: list[NamedValue]


class Storage(Part):
    """What the browser holds before the first page runs."""

    cookies: list[Cookie] = []
    local_storage: list[StorageArea] = []
    session_storage: list[StorageArea] = []


class Viewport(Part):
    width: f.Positive = 1280
    height: f.Positive = 720
    device_scale_factor: float = Field(default=1, gt=0, allow_inf_nan=False)


class Settings(Part):
    viewport: Viewport = Field(default_factory=Viewport)
    locale: f.Text = "en-US"
    timezone: f.Text = "UTC"
    color_scheme: Literal["light", "dark", "no-preference"] = "light"
    reduced_motion: Literal["reduce", "no-preference"] = "reduce"
    service_workers: Literal["block", "allow"] = "block"


class NetworkContent(Part):
    """Any of these turns network events on. Learning needs both bodies."""

    request_body: bool = False
    response_body: bool = False
    header_values: bool = False


class Limits(Part):
    max_events: f.Positive = 10_000
    max_network_transactions: f.Positive = 1024
    max_network_body_bytes: f.Positive = 65_536
    max_event_allocation_bytes: f.Positive = 4 * _MIB
    max_total_event_allocation_bytes: f.Positive = 16 * _MIB
    max_network_body_allocation_bytes: f.Positive = _MIB
    max_network_header_allocation_bytes: f.Positive = _MIB
    max_network_metadata_allocation_bytes: f.Positive = _MIB


class Selection(Part):
    """What the Evidence keeps."""

    after_each_step: list[f.ArtifactName] = []
    at_end: list[f.ArtifactName] = ["url"]
    events: list[f.EventFamily] = []
    network: NetworkContent = Field(default_factory=NetworkContent)
    limits: Limits = Field(default_factory=Limits)


class Scenario(Part):
    """Steps for a browser to take, and what to record of them."""

    editor_schema: str | None = Field(default=None, alias="$schema", exclude=True)
    browser: Launch | Connect = Field(default_factory=lambda: Launch(mode="launch"), discriminator="mode")
    start_url: Destination
    actions: list[Annotated[Action, Field(discriminator="action")]] = Field(min_length=1)
    command_timeout_ms: f.Milliseconds | None = None
    secrets: list[Secret] = []
    storage: Storage = Field(default_factory=Storage)
    environment: Settings = Field(default_factory=Settings)
    capture: Selection = Field(default_factory=Selection)

    @property
    def start_origin(self) -> str:
        return origin_of(self.start_url.url) or ""

    @property
    def command_timeout(self) -> int:
        return self.command_timeout_ms or DEFAULT_COMMAND_TIMEOUT_MS

    def to_json(self) -> JsonObject:
        """The scenario with its defaults filled in. Parsing it gives this scenario again."""
        document = self.model_dump(by_alias=True, exclude_none=True)
        for action, written in zip(self.actions, document["actions"], strict=True):
            if isinstance(action, RequestStep) and action.has_body:
                written["json"] = action.body
        return document


def saves_of(action: Action) -> list[Save]:
    if isinstance(action, Click | Press) and action.save_response:
        return action.save_response.save
    return action.save if isinstance(action, RequestStep) else []


def json_schema() -> JsonObject:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **Scenario.model_json_schema()}
