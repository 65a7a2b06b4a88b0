"""Pair each download with the upload that it gives back, before anything is known of routes or entities."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple
from urllib.parse import unquote

from envbuild import pointers
from envbuild.capture.applications import is_asset
from envbuild.capture.transaction import Transaction
from envbuild.codecs.files import content_of, described_files
from envbuild.graph.places import is_html
from envbuild.jsontypes import Json
from envbuild.wire import first

WORD = re.compile(r"[A-Za-z_-]*|v\d+")  # a segment that is more likely part of a route than a value
_ADDRESS = re.compile(r"(?:https?://[^/]+)?(/[^/?#][^?#]*)")


class Transfer(NamedTuple):
    upload: Transaction
    filename: str
    intact: bool  # the download is the upload; if not, only its address ties the two


def find_transfers(transactions: Sequence[Transaction]) -> dict[str, Transfer]:
    """By the download's citation. The transactions are in the order in which they were made."""
    by_content: dict[bytes, Transfer] = {}
    by_address: dict[str, Transfer | None] = {}
    found: dict[str, Transfer] = {}
    for each in transactions if any(map(_sends_a_file, transactions)) else ():
        if each.method != "GET":
            for filename, content in _sent(each) if each.status < 400 else ():
                by_content[content] = Transfer(each, filename, True)
                given = [*told_by(each).values(), each.path if each.method == "PUT" else None]
                for address in filter(None, map(path_of, given)):
                    # One that was there before, such as an icon's, is not this file's.
                    by_address.setdefault(address, Transfer(each, filename, False))
        elif each.status == 200:
            body, address = each.response_body, unquote(each.path)
            placed = by_address.setdefault(address, None)
            if body.raw and body.raw in by_content:
                found[each.cite] = by_content[body.raw]
            elif placed and body.kind in ("text", "binary") and not is_html(body):
                found[each.cite] = placed
    return found


def assets_among_files(transactions: Sequence[Transaction]) -> set[str]:
    """The answers that look static, but lie where uploads do, so that a write may change them."""
    if not any(map(_sends_a_file, transactions)):
        return set()
    transfers = find_transfers(transactions)
    places = [each for each in transactions if each.cite in transfers or any(described_files(each.request_body))]
    places += [each.upload for each in transfers.values()]
    folders = tuple({folder for each in places if (folder := _folder(each)) != "/"})
    assets = (each for each in transactions if is_asset(each))
    return {each.cite for each in assets if each.cite in transfers or each.path.startswith(folders)}


def _sends_a_file(transaction: Transaction) -> bool:
    """JSON that a client sends as JSON and reads again is an entity, not a file."""
    body = transaction.request_body
    if body.kind == "multipart":
        return any(described_files(body))
    if body.kind == "form":  # as curl labels any bytes, unless it is told otherwise
        return b"=" not in body.raw
    return body.kind in ("text", "binary") or (body.kind == "json" and body.media_type == "application/octet-stream")


def _sent(transaction: Transaction) -> Iterator[tuple[str, bytes]]:
    body = transaction.request_body
    if body.kind == "multipart":
        yield from ((each["filename"], content_of(body, each) or b"") for each in described_files(body))
    elif _sends_a_file(transaction):
        yield "", body.raw


def told_by(upload: Transaction) -> dict[Json, Json]:
    """The values of its answer by their places, and its `Location`."""
    data = upload.response_body.data if upload.response_body.kind == "json" else None
    return {"location": first(upload.response_headers, "location"), **dict(pointers.leaves(data))}


def path_of(address: Json) -> str | None:
    """The decoded path, if the value is an address."""
    found = _ADDRESS.match(address) if type(address) is str else None
    return unquote(found[1]) if found else None


def _folder(transaction: Transaction) -> str:
    """Where more files may lie. A client that names its files may name their folders too."""
    words = list(takewhile(WORD.fullmatch, transaction.path.rstrip("/").split("/")))
    return "/".join(words[:2] if transaction.method == "PUT" else words) + "/"
