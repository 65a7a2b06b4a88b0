"""Tell a capture's format from its content."""

import re
from contextlib import suppress
from itertools import islice
from typing import Literal, TypeAlias

from envbuild.capture.readers.containers import Source
from envbuild.capture.readers.exchange import as_object, as_text
from envbuild.capture.readers.jsonstream import BrokenJsonError, JsonStream
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import JsonObject

Format: TypeAlias = Literal[
    "har", "playwright-trace", "evidence", "imprint", "imprint-stream", "mitmproxy", "cassette", "nock", "wiremock"
]

ACCEPTED = (
    "envbuild reads HAR (plain, gzipped or zipped), Playwright archives and traces, Evidence, "
    "Imprint recordings, mitmproxy flow files, cassettes of vcrpy, betamax, Ruby VCR and go-vcr, "
    "nock recordings and WireMock mappings"
)
WIREMOCK_MAPPINGS = "mappings"
WIREMOCK_BODIES = "__files"

_FLOW = re.compile(r"\d{2,12}:\d{1,2}:[a-z_]+[;,]")
_CASSETTE = re.compile(r"^(?:http_)?interactions:", re.MULTILINE)
_NOCK = re.compile(r'\[\s*\{\s*"scope"\s*:\s*"https?:')
_JSON_CAPTURE = re.compile(
    r'^\{\s*"(?:log|evidence_format|evidence_id|operation|kind|site|http_interactions|mappings|request)"', re.MULTILINE
)
_WIREMOCK_URLS = {"urlPath", "urlPattern", "urlPathPattern", "urlPathTemplate"}
_HEAD = 8192
_ITEMS_TRIED = 3


class NotACaptureError(EnvbuildError):
    """The file is something else, such as a README, which a folder of captures may hold."""

    def __init__(self, label: str, cause: str, help: str = ACCEPTED) -> None:
        super().__init__(f"cannot read {label}: {cause}", help)


def detect_format(source: Source) -> Format:
    """The format of `source`, from as little of it as will tell. Raises `NotACaptureError`."""
    if WIREMOCK_BODIES in source.place.parent.parts:
        raise NotACaptureError(
            source.label, "it is a body of a WireMock recording", "name the folder that holds `mappings`"
        )
    with source.open_text() as file:
        head = file.read(_HEAD)
    if not head.strip() and len(head) < _HEAD:
        if source.container:
            raise NotACaptureError(source.label, f"its {source.container} content is empty or damaged")
        raise NotACaptureError(source.label, "the file is empty", "record or export the capture again")
    if _FLOW.match(head):
        return "mitmproxy"
    if head.lstrip()[:1] in ("{", ""):
        with source.open_text() as file:
            try:
                return _json_format(JsonStream(file), source)
            except BrokenJsonError as error:
                # Broken JSON may have been a capture, so it is not passed over in silence.
                if source.path.suffix.lower() == ".json":
                    raise EnvbuildError(f"cannot read {source.label}: it {error}", "export it again") from None
                raise NotACaptureError(source.label, f"it {error}", "export it again") from None
    if head.lstrip().startswith("["):
        with source.open_text() as file, suppress(BrokenJsonError):
            if _opens_with(JsonStream(file), {"scope", "path"}, {"scope", "response"}, {"path", "rawHeaders"}):
                return "nock"
        if _NOCK.match(head.lstrip()):  # Its first entry is damaged.
            return "nock"
    if _CASSETTE.search(head):
        return "cassette"
    if source.place.suffix == ".json" and source.place.parent.name == WIREMOCK_MAPPINGS and "request" in head:
        # The rest of its folder is read without it, so it is not passed over in silence.
        raise EnvbuildError(f"cannot read {source.label}: it is not one JSON object", "remove what stands around it")
    if _JSON_CAPTURE.search(head) or _NOCK.search(head):
        raise NotACaptureError(source.label, "other text stands before its JSON", "remove it, or export the file again")
    raise NotACaptureError(source.label, "it is not a capture in any known format")


def _opens_with(stream: JsonStream, *key_sets: set[str]) -> bool:
    """Whether one of the first items of the list ahead has one of these sets of keys."""
    items = islice(stream.objects(lambda value: False), _ITEMS_TRIED)
    return any(keys <= as_object(item).keys() for item in items for keys in key_sets)


def _is_wiremock_request(request: JsonObject) -> bool:
    """Other formats that pair a request with a response give it a whole URL."""
    return as_text(request.get("url")).startswith("/") or bool(_WIREMOCK_URLS & request.keys())


def _json_format(stream: JsonStream, source: Source) -> Format:
    label = source.label
    seen: set[str] = set()
    request: JsonObject = {}
    for key in stream.keys():  # noqa: SIM118 (not a dict)
        match key, stream.peek():
            case "log", "{":
                return "har"
            case ("normalized_result", "{") | ("records", "["):
                return "evidence"
            case ("imprintVersion", _) if "kind" not in seen:
                return "imprint"
            case ("requests", "[") if "startedAt" in seen:
                return "imprint"
            case "interactions" | "http_interactions", "[":
                return "cassette"
            case "mappings", "[":
                if _opens_with(stream, {"request", "response"}):
                    return "wiremock"
                break
        match key, stream.value():
            case "kind", "meta":
                return "imprint-stream"
            case "type", "resource-snapshot":
                return "playwright-trace"
            case "request", value:
                request = as_object(value)
        seen.add(key)
    if "response" in seen and _is_wiremock_request(request):
        return "wiremock"
    if seen & {"request", "response"} and WIREMOCK_MAPPINGS in source.place.parent.parts:
        return "wiremock"
    if {"start_url", "actions"} <= seen:
        raise NotACaptureError(label, "it is a scenario, not a capture", "record it with `envbuild capture`")
    if {"error", "code"} <= seen:
        raise NotACaptureError(label, "it is the error report of a failed command", "record the capture again")
    raise NotACaptureError(label, "it is JSON, but has no HAR `log` and is no other known capture")
