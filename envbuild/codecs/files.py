"""The files that a request carries. Rules see a description of each; the bytes are read only when one asks."""

from collections.abc import Iterator

from envbuild.codecs.bodies import media_type_of
from envbuild.jsontypes import Json, JsonObject
from envbuild.wire import Body, Pairs, first


def as_file(raw: bytes, headers: Pairs) -> Body:
    """A whole body as one file, described like a form's, whatever its bytes could be parsed as."""
    content_type = first(headers, "content-type") or ""
    described: JsonObject = {"content_type": content_type, "size": len(raw)}
    return Body("binary", media_type_of(content_type), named_by(headers) | described, raw)


def named_by(headers: Pairs) -> JsonObject:
    """The `filename` that a `Content-Disposition` gives, if one does."""
    if not (disposition := first(headers, "content-disposition")):
        return {}
    from envbuild.codecs.multipart import filename_in  # Its library is slow to import.

    return {"filename": name} if (name := filename_in(disposition.encode(errors="replace"))) else {}


def described_files(body: Body) -> Iterator[JsonObject]:
    if body.kind == "binary" and body.data:
        yield body.data
    for value in body.data.values() if body.kind == "multipart" else ():
        yield from (each for each in (value if type(value) is list else [value]) if type(each) is dict)


def content_of(body: Body, described: Json) -> bytes | None:
    """The bytes of the file that is so described. Of files that are described alike, the very description tells."""
    alike = {at: each for at, each in enumerate(described_files(body)) if each == described}
    at = next((at for at, each in alike.items() if each is described or len(alike) == 1), None)
    if at is None or body.kind == "binary":
        return None if at is None else body.raw
    from envbuild.codecs.multipart import read_files

    files = read_files(body.raw)
    in_order = [content for name in body.data for content in files.get(name, ())]
    return in_order[at] if at < len(in_order) else None
