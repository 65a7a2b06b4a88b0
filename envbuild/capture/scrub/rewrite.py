"""Run the detector, and then the replacer, over loaded capture files."""

import base64
import hashlib
import posixpath
import re
from collections import Counter
from dataclasses import dataclass, field
from functools import partial

from envbuild import pointers
from envbuild.capture.readers.exchange import as_text, header_pairs
from envbuild.capture.scrub.codings import rewrite_bytes
from envbuild.capture.scrub.documents import DamagedError, Package
from envbuild.capture.scrub.walk import Spot, Visit, Walk
from envbuild.capture.secrets.calls import Call
from envbuild.capture.secrets.detector import Detector
from envbuild.capture.secrets.replacer import Replacer
from envbuild.capture.secrets.saves import objects
from envbuild.capture.secrets.wording import safe_name, safe_pointer
from envbuild.codecs.bodies import parse_pairs
from envbuild.codecs.compression import TooLargeError
from envbuild.jsontypes import JsonObject
from envbuild.limits import MAX_BODY_BYTES, in_mib

_PART_NAMES = {"url": "URL", "member": "other field", "key": "field name"}


@dataclass(slots=True)
class Place:
    """One kind of place where something was replaced, such as the request header `cookie`."""

    description: str
    pointer: str  # of the first one
    count: int = 0
    names: Counter[str] = field(default_factory=Counter)  # what the replaced values were called


def show_package(detector: Detector, package: Package) -> None:
    seen: set[tuple[str, str, str, bool]] = set()

    def show(text: str, spot: Spot) -> str:
        if (key := (spot.part, spot.name, text, spot.sent)) in seen:
            return text
        seen.add(key)
        match spot.part:
            case "url":
                detector.text(text, True)
            case "header":
                detector.header(spot.name, text, spot.sent)
            case "cookie":
                detector.cookie(spot.name, text)
            case "parameter":
                detector.field(spot.name, text, spot.sent)
            case "member":
                detector.member(spot.name, text, spot.sent)
            case _ if "\0" not in text[:512]:
                detector.text(text, spot.sent)
        return text

    _walk(package, show)
    for document in package.documents:
        for _, entry in objects(pointers.resolve(document.data, "/log/entries")):
            detector.call(_call_of(entry))


def _call_of(entry: JsonObject) -> Call:
    """A HAR also holds calls that no reader gives, and one that is being recorded has not been read at all."""
    url, sent, answer = (
        text if isinstance(text := pointers.resolve(entry, place), str) else ""
        for place in ("/request/url", "/request/postData/text", "/response/content/text")
    )
    address, _, query = url.partition("?")
    headers = tuple(header_pairs(pointers.resolve(entry, "/response/headers")))
    return Call(re.sub(r"\A\w+://[^/]*", "", address), parse_pairs(query), sent, answer, headers)


def rewrite_package(replacer: Replacer, package: Package) -> list[Place]:
    """Replace in the package's data, and say where."""
    places: dict[str, Place] = {}

    def replace(text: str, spot: Spot) -> str:
        if spot.part == "key":
            new = replacer.name(text)
        else:
            new = replacer.field(spot.name, text) if spot.name else replacer.text(text)
        if new != text:
            description = _describe(spot)
            if description not in places:
                places[description] = Place(description, safe_pointer(spot.steps))
            places[description].count += 1
            places[description].names.update(map(safe_name, replacer.names_in(text)))
        return new

    _walk(package, replace)
    return sorted(places.values(), key=lambda place: place.description)


def _describe(spot: Spot) -> str:
    part = _PART_NAMES.get(spot.part, spot.part)
    if spot.part in ("header", "cookie", "parameter", "member"):
        part += f" `{safe_name(spot.name.lower() if spot.part == 'header' else spot.name)}`"
    side = "request " if spot.sent else "response "
    return part if spot.part in _PART_NAMES or not spot.steps else side + part


def _walk(package: Package, visit: Visit) -> None:
    try:
        renamed = _walk_members(package, visit)
        for document in package.documents:
            folder = posixpath.dirname(document.name)
            Walk(visit, partial(_attach, package, folder, renamed)).document(document.data)
    except TooLargeError:
        raise DamagedError(str(package.path), f"holds a body over the limit of {in_mib(MAX_BODY_BYTES)}") from None
    except RecursionError:
        raise DamagedError(str(package.path), "is nested too deeply") from None


def _walk_members(package: Package, visit: Visit) -> dict[str, str]:
    """Rewrite an archive's other members. One that is named after its digest gets a new name, which is returned."""
    renamed = {}
    spot = Spot("body", "", False, ())
    for name, old in list(package.members.items()):
        new = rewrite_bytes(old, "", lambda text: visit(text, spot))
        if new is not old:
            renamed[name] = name.replace(hashlib.sha1(old).hexdigest(), hashlib.sha1(new).hexdigest())
            del package.members[name]
            package.members[renamed[name]] = new
    return renamed


def _attach(package: Package, folder: str, renamed: dict[str, str], holder: JsonObject) -> None:
    key = "_file" if "_file" in holder else "_sha1"
    name = as_text(holder[key]) if key == "_file" else f"resources/{as_text(holder[key])}"
    if package.container != "zip":
        # The files beside a capture are inputs, so their content moves into the capture.
        if (content := package.beside(name)) is not None:
            del holder[key]
            holder.update(text=base64.b64encode(content).decode(), encoding="base64")
    elif new := renamed.get(posixpath.normpath(posixpath.join(folder, name))):
        holder[key] = as_text(holder[key]).replace(posixpath.basename(name), posixpath.basename(new))
        if type(holder.get("size")) is int:
            holder["size"] = len(package.members[new])
