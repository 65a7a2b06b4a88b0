"""Tell a capture's format from its content."""

import re
from typing import Literal, TypeAlias

from envbuild.capture.readers.containers import Source
from envbuild.capture.readers.jsonstream import BrokenJsonError, JsonStream
from envbuild.errors import EnvbuildError

Format: TypeAlias = Literal["har", "playwright-trace", "evidence", "imprint", "imprint-stream", "mitmproxy", "vcrpy"]

ACCEPTED = (
    "envbuild reads HAR (plain, gzipped or zipped), Playwright archives and traces, Evidence, "
    "Imprint recordings, mitmproxy flow files and vcrpy cassettes"
)

_FLOW = re.compile(r"\d{2,12}:\d{1,2}:[a-z_]+[;,]")
_CASSETTE = re.compile(r"^interactions:", re.MULTILINE)
_JSON_CAPTURE = re.compile(r'^\{\s*"(?:log|evidence_format|evidence_id|operation|kind|site)"', re.MULTILINE)
_HEAD = 8192


class NotACaptureError(EnvbuildError):
    """The file is something else, such as a README, which a folder of captures may hold."""

    def __init__(self, label: str, cause: str, help: str = ACCEPTED) -> None:
        super().__init__(f"cannot read {label}: {cause}", help)


def detect_format(source: Source) -> Format:
    """The format of `source`, from as little of it as will tell. Raises `NotACaptureError`."""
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
                return _json_format(JsonStream(file), source.label)
            except BrokenJsonError as error:
                # Broken JSON may have been a capture, so it is not passed over in silence.
                if source.path.suffix.lower() == ".json":
                    raise EnvbuildError(f"cannot read {source.label}: it {error}", "export it again") from None
                raise NotACaptureError(source.label, f"it {error}", "export it again") from None
    if _CASSETTE.search(head):
        return "vcrpy"
    if _JSON_CAPTURE.search(head):
        raise NotACaptureError(source.label, "other text stands before its JSON", "remove it, or export the file again")
    raise NotACaptureError(source.label, "it is not a capture in any known format")


def _json_format(stream: JsonStream, label: str) -> Format:
    seen: set[str] = set()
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
            case "interactions", "[":
                return "vcrpy"
        match key, stream.value():
            case "kind", "meta":
                return "imprint-stream"
            case "type", "resource-snapshot":
                return "playwright-trace"
        seen.add(key)
    if {"start_url", "actions"} <= seen:
        raise NotACaptureError(label, "it is a scenario, not a capture", "record it with `envbuild capture`")
    if {"error", "code"} <= seen:
        raise NotACaptureError(label, "it is the error report of a failed command", "record the capture again")
    raise NotACaptureError(label, "it is JSON, but has no HAR `log` and is no other known capture")
