"""A recording as JSON. A long body, or one that is not text, lies in `bodies/` under its digest."""

import hashlib
import re
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from envbuild.environments.engine.recordings import Recording
from envbuild.environments.storage.confinement import inside
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import Json, JsonObject
from envbuild.wire import Pairs, first

BODIES = "bodies"
RELEARN = "restore the file, or run `envbuild learn` again"
LONGEST_INLINE_BODY = 2000
_BODY_NAME = re.compile(r"[0-9a-f]+\.\w+")
Bodies = Mapping[str, bytes]  # by the name of the file


def dump_recording(recording: Recording, folder: Path, longest: int = LONGEST_INLINE_BODY) -> JsonObject:
    data: JsonObject = {"call": recording.call, "key": recording.key, "evidence": recording.evidence}
    data |= {"status": recording.status, "depends": recording.depends, "touches": recording.touches}
    data |= {name: value for name in ("asked", "inputs", "ids") if (value := getattr(recording, name))}
    return data | {"headers": recording.headers} | dump_body(recording.body(), recording.headers, folder, longest)


def dump_body(body: bytes, headers: Pairs, folder: Path, longest: int) -> JsonObject:
    if len(body) <= longest and (text := body.decode(errors="replace")).encode() == body:
        return {"text": text}
    extension = "json" if "json" in (first(headers, "content-type") or "") else "body"
    file = folder / BODIES / f"{hashlib.sha256(body).hexdigest()[:16]}.{extension}"
    if not file.exists():
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(body)
    return {"file": file.name}


def load_recording(data: Json, source: Path, bodies: Bodies | None = None) -> Recording:
    """`source` is the file that holds it. Raises what Python does for data of the wrong shape."""
    return Recording(
        key=str(data.get("key", "")),
        call=str(data.get("call", "")),
        status=int(data["status"]),
        headers=load_pairs(data["headers"]),
        body=load_body(data, source, bodies),
        evidence=str(data["evidence"]),
        depends=list(map(str, data.get("depends", ()))),
        touches=list(map(str, data.get("touches", ()))),
        asked=load_pairs(data.get("asked", ())),
        inputs={name: str(value) for name, value in data.get("inputs", {}).items()},
        ids=list(data.get("ids", ())),
    )


def load_pairs(data: Json) -> Pairs:
    return tuple((str(name), str(value)) for name, value in data)


def load_body(data: Json, source: Path, bodies: Bodies | None = None) -> Callable[[], bytes]:
    if "file" not in data:
        return partial(bytes, data.get("text", "").encode())
    if (body := (read_bodies(source.parent) if bodies is None else bodies).get(data["file"])) is None:
        raise EnvbuildError(f"cannot read {source}: a body is missing from {BODIES}/", RELEARN)
    return partial(bytes, body)


def read_bodies(folder: Path) -> Bodies:
    """All at once, because learning again removes them while a server may still need them."""
    names = (each.name for each in inside(folder, BODIES).glob("*") if _BODY_NAME.fullmatch(each.name))
    try:
        return {name: path.read_bytes() for name in names if (path := inside(folder, BODIES, name)).is_file()}
    except OSError as error:
        raise EnvbuildError(f"cannot read {error.filename}: {error.strerror}", RELEARN) from None
