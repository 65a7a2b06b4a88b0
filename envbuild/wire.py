"""HTTP messages without sockets: the engine's input and output, and the decoded bodies they share with captures."""

import re
from dataclasses import dataclass
from typing import Literal, TypeAlias

from envbuild.codecs.xml.layout import Layout
from envbuild.jsontypes import Json

Pairs: TypeAlias = tuple[tuple[str, str], ...]
BodyKind: TypeAlias = Literal["none", "unknown", "json", "form", "multipart", "text", "binary"]


@dataclass(slots=True, unsafe_hash=True)  # It is never changed, but a frozen one takes five times as long to make.
class Body:
    """A decoded body. `none` is known to be empty; `unknown` was not kept, which is not the same.

    `data` is the parsed JSON; for a form or multipart body, each name's text (a list of them when the
    name repeats, and `{"filename", "content_type", "size"}` for a file); for `text`, the text; else None.
    XML is `text` until the learner has read it. Then it is `json`, and `xml` says how to write its data back.
    """

    kind: BodyKind
    media_type: str = ""
    data: Json = None
    raw: bytes = b""
    prefix: str = ""  # an XSSI guard such as `)]}'` that stood before the JSON
    xml: Layout | None = None


NO_BODY = Body("none")
HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


def first(pairs: Pairs, name: str) -> str | None:
    for key, value in pairs:
        if key == name:
            return value
    return None
