"""Gather WireMock's files into recordings, and put the mappings of each in the order of their calls."""

import math
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import NamedTuple

from envbuild.capture.readers.containers import Source
from envbuild.capture.readers.detect import WIREMOCK_BODIES, WIREMOCK_MAPPINGS
from envbuild.capture.readers.exchange import as_amount, as_list, as_object, as_text, header_pairs, instant
from envbuild.capture.readers.jsonstream import BrokenJsonError, JsonStream
from envbuild.jsontypes import Json, JsonObject

_FIRST_STATE = "Started"


class Stub(NamedTuple):
    source: Source
    mapping: JsonObject


@dataclass(slots=True)
class Recording:
    source: Source  # its first file
    place: PurePath  # its folder, or the one file that lists all its mappings
    stubs: list[Stub] = field(default_factory=list)
    damage: str = ""


def recordings(sources: Iterable[Source]) -> list[Recording]:
    found: dict[PurePath, Recording] = {}
    for source in sorted(sources, key=_by_name_and_number):
        document: JsonObject = {}
        damage = ""
        with source.open_text() as file:
            try:
                JsonStream(file).fill(document, ("mappings",))
            except BrokenJsonError as error:
                damage = f"{source.place.name} {error}" if WIREMOCK_MAPPINGS in source.place.parts else str(error)
        stands_alone = "mappings" in document and WIREMOCK_MAPPINGS not in source.place.parent.parts
        place = source.place if stands_alone else _folder_of(source)
        recording = found.setdefault(place, Recording(source, place))
        recording.damage = recording.damage or damage
        # The admin API, which adds `meta`, lists the newest first.
        listed = mappings_in(document)[:: -1 if "meta" in document else 1]
        recording.stubs += [Stub(source, mapping) for mapping in listed]
    for recording in found.values():
        recording.stubs = _in_call_order(recording.stubs)
    return list(found.values())


def mappings_in(document: Json) -> list[JsonObject]:
    return list(map(as_object, as_list(document["mappings"]) if "mappings" in as_object(document) else [document]))


def body_file(source: Source, name: Json) -> PurePath | None:
    """Where a `bodyFileName` leads, or None if that is outside `__files`."""
    inside = posixpath.normpath(f"{WIREMOCK_BODIES}/{as_text(name)}".replace("\\", "/"))
    return _folder_of(source) / inside if inside.startswith(f"{WIREMOCK_BODIES}/") else None


def read_body_file(source: Source, name: Json) -> bytes | None:
    """Raises `TooLargeError`."""
    file, folder = body_file(source, name), _folder_of(source)
    return source.read_under(folder, file.relative_to(folder).as_posix()) if file else None


def _folder_of(source: Source) -> PurePath:
    """The folder that holds `mappings` and `__files`."""
    return next((each.parent for each in source.place.parents if each.name == WIREMOCK_MAPPINGS), source.place.parent)


def _by_name_and_number(source: Source) -> list[str]:
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", source.place.as_posix())]


def _in_call_order(stubs: list[Stub]) -> list[Stub]:
    indexes = [as_amount(stub.mapping.get("insertionIndex")) for stub in stubs]
    dates = [_date(stub.mapping) for stub in stubs]
    ranks = dates if all(dates) and all(index is None for index in indexes) else indexes
    ranked = sorted(zip(ranks, stubs, strict=True), key=lambda pair: math.inf if pair[0] is None else pair[0])
    ordered = [stub for _, stub in ranked]
    # The steps of a scenario keep the places that they have, and take them in the order of its states.
    scenarios: defaultdict[str, list[int]] = defaultdict(list)
    for at, stub in enumerate(ordered):
        if stub.mapping.get("scenarioName") and stub.mapping.get("requiredScenarioState"):
            scenarios[as_text(stub.mapping["scenarioName"])].append(at)
    for places in scenarios.values():
        for at, stub in zip(places, _by_state([ordered[at] for at in places]), strict=True):
            ordered[at] = stub
    return ordered


def _date(mapping: JsonObject) -> float | None:
    return instant(dict(header_pairs(as_object(mapping.get("response")).get("headers"))).get("date"))


def _by_state(steps: list[Stub]) -> list[Stub]:
    """The steps as the states follow each other, or as they are if the states are no single chain."""
    waiting: defaultdict[str, list[Stub]] = defaultdict(list)
    for step in steps:
        waiting[as_text(step.mapping["requiredScenarioState"])].append(step)
    chain: list[Stub] = []
    state = _FIRST_STATE
    while state in waiting:
        # What leaves a state comes after what only needs it.
        chain += sorted(waiting.pop(state), key=lambda step: bool(step.mapping.get("newScenarioState")))
        state = as_text(chain[-1].mapping.get("newScenarioState"))
    return steps if waiting else chain
