"""An OpenAPI 3 or Swagger 2 file as data. Nothing outside the file is ever opened."""

import json
from contextlib import suppress
from functools import partial
from pathlib import Path
from urllib.parse import unquote

from envbuild import pointers
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import Json, JsonObject
from envbuild.limits import MAX_BODY_BYTES, in_mib
from envbuild.safe_yaml import load_strict_yaml, load_yaml
from envbuild.wording import clipped, printable

_MOST_HOPS = 32
_MOST_PARTS = 4  # levels of `allOf` and its like


class Document:
    def __init__(self, path: Path) -> None:
        self._path, self.root = path, members(_load(path))
        version = str(self.root.get("openapi") or self.root.get("swagger"))
        if version.partition(".")[0] not in ("2", "3"):
            raise self.error("it has no `openapi: 3` or `swagger: 2` at its top", "give an OpenAPI 3 or Swagger 2 file")

    def error(self, cause: str, next_step: str) -> EnvbuildError:
        return EnvbuildError(f"cannot use {self._path}: {printable(cause)}", next_step)

    def resolved(self, node: Json, may_be_missing: bool = False) -> JsonObject:
        """The object, or the one that it refers to."""
        found = members(node)
        for _ in range(_MOST_HOPS):
            if type(reference := found.get("$ref")) is not str:
                return found
            if not reference.startswith("#/"):  # It is not quoted, as an address may hold a credential.
                raise self.error("a `$ref` points outside the file", "bundle it into one file first")
            if (target := pointers.resolve(self.root, unquote(reference[1:]))) is None and not may_be_missing:
                raise self.error(f"the `$ref` {clipped(reference, 100)} points to nothing", "correct it")
            found = members(target) | {name: each for name, each in found.items() if name != "$ref"}
        raise self.error(f"the `$ref` {clipped(str(reference), 100)} leads in a circle", "correct it")

    def schema(self, node: Json, depth: int = 0) -> JsonObject:
        """With all of its parts, and the first of its alternatives, merged in. Generated files often lack a few."""
        own = self.resolved(node, may_be_missing=True)
        rivals = map(partial(self.resolved, may_be_missing=True), [*items(own.get("oneOf")), *items(own.get("anyOf"))])
        parts = [*items(own.get("allOf")), *[each for each in rivals if each.get("type") != "null"][:1]]
        merged: JsonObject = {"properties": {}, "required": []}
        for part in [*(self.schema(each, depth + 1) for each in parts if depth < _MOST_PARTS), own]:
            merged |= part | {
                "properties": merged["properties"] | members(part.get("properties")),
                "required": merged["required"] + items(part.get("required")),
            }
        kinds = [each for each in items(merged.get("type")) or [merged.get("type")] if each and each != "null"]
        return merged | {"type": str(kinds[0]) if kinds else "object" if merged["properties"] else ""}


def members(node: Json) -> JsonObject:
    """YAML reads a status such as `200` as a number."""
    return {str(name): each for name, each in node.items()} if type(node) is dict else {}


def items(node: Json) -> list[Json]:
    return node if type(node) is list else []


def _load(path: Path) -> Json:
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_BODY_BYTES + 1)
        if len(raw) > MAX_BODY_BYTES:
            raise EnvbuildError(f"cannot read {path}: it is over {in_mib(MAX_BODY_BYTES)}", "keep only some routes")
        text = raw.decode(json.detect_encoding(raw))
    except OSError as error:
        raise EnvbuildError(f"cannot read {path}: {error.strerror}", "give --openapi a file on this machine") from None
    except UnicodeDecodeError:
        raise EnvbuildError(f"cannot read {path}: it is not UTF-8 text", "save it as UTF-8") from None
    if not text.lstrip().startswith("{"):
        with suppress(EnvbuildError):  # OpenAPI's YAML has `on` and `no` as text, but it may also have aliases.
            return load_strict_yaml(text, str(path))
        return load_yaml(text, str(path))
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        message = f"cannot read {path}: line {error.lineno}, column {error.colno} is not valid JSON ({error.msg})"
        raise EnvbuildError(message, "correct that line") from None
    except (ValueError, RecursionError):
        raise EnvbuildError(
            f"cannot read {path}: it nests too deeply, or has too long a number", "correct it"
        ) from None
