"""Load a cassette, in YAML or JSON, and give its interactions to the reader for the library that wrote it."""

import re

from envbuild.capture.readers import go_vcr, vcr, vcrpy
from envbuild.capture.readers.builder import CaptureBuilder, StartCapture
from envbuild.capture.readers.containers import Source
from envbuild.capture.readers.exchange import as_list, as_object, as_text
from envbuild.capture.readers.jsonstream import BrokenJsonError, JsonStream
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import Json, JsonObject
from envbuild.limits import MAX_CASSETTE_BYTES, MIB, in_mib
from envbuild.safe_yaml import YamlSyntaxError, load_yaml

_LIST_ITEM = re.compile(r"\n *- ")


def read(source: Source, start: StartCapture) -> None:
    capture = start()
    with source.open_text() as file:
        is_json = JsonStream(file).peek() == "{"
    cassette = as_object(_load_json(capture) if is_json else _load_yaml(capture))
    key = "http_interactions" if "http_interactions" in cassette else "interactions"
    interactions = as_list(cassette.get(key))
    capture.entries_pointer = f"/{key}"
    capture.field_names |= {"url": "request.uri", "status": "response.status.code"}
    if key == "http_interactions":
        capture.format = "betamax" if as_text(cassette.get("recorded_with")).startswith("betamax") else "ruby-vcr"
        convert = vcr.exchange
    elif any(map(go_vcr.wrote, interactions)):
        capture.format, convert = "go-vcr", go_vcr.exchange
        capture.field_names |= {"url": "request.url", "status": "response.code"}
    else:
        capture.format, convert = "vcrpy", vcrpy.exchange
    for interaction in interactions:
        capture.add(convert, interaction)


def _load_json(capture: CaptureBuilder) -> Json:
    cassette: JsonObject = {}
    with capture.source.open_text() as file:
        try:
            JsonStream(file).fill(cassette, ("interactions", "http_interactions"))
        except BrokenJsonError as error:
            capture.broke(error)
    return cassette


def _load_yaml(capture: CaptureBuilder) -> Json:
    label = capture.source.label
    with capture.source.open_text() as file:
        # Measured first, so that one that is too large is never held.
        if sum(len(piece) for piece in iter(lambda: file.read(MIB), "")) > MAX_CASSETTE_BYTES:
            message = f"cannot read {label}: the cassette passes the limit of {in_mib(MAX_CASSETTE_BYTES)}"
            raise EnvbuildError(message, "record it as several cassettes")
    with capture.source.open_text() as file:
        text = file.read()
    try:
        return load_yaml(text, label, drop_tags=True)
    except YamlSyntaxError as error:
        before = "\n".join(text.split("\n", error.line)[: error.line])
        # Every interaction is indented like the first.
        if not (opening := _LIST_ITEM.search(before)):
            raise
        capture.broke(f"is not valid YAML at line {error.line}")
        return load_yaml(before.rpartition(opening.group())[0], label, drop_tags=True)
