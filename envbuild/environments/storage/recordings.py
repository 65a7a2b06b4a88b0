"""A recording as JSON. A long body, or one that is not text, lies in `bodies/` under its digest."""

import hashlib
import re
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from envbuild.environments.engine.recordings import Recording
from envbuild.environments.storage.confinement import inside
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import Json, JsonObject
from envbuild.wire import Pairs, first

BODIES = "bodies"
RELEARN = "restore the file, or run `envbuild learn` again"
LONGEST_INLINE_BODY = 2000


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


def load_recording(data: Json, source: Path) -> Recording:
    """`source` is the file that holds it. Raises what Python does for data of the wrong shape."""
    return Recording(
        key=str(data.get("key", "")),
        call=str(data.get("call", "")),
        status=int(data["status"]),
        headers=load_pairs(data["headers"]),
        body=load_body(data, source),
        evidence=str(data["evidence"]),
        depends=list(map(str, data.get("depends", ()))),
        touches=list(map(str, data.get("touches", ()))),
        asked=load_pairs(data.get("asked", ())),
        inputs={name: str(value) for name, value in data.get("inputs", {}).items()},
        ids=list(data.get("ids", ())),
    )


def load_pairs(data: Json) -> Pairs:
    return tuple((str(name), str(value)) for name, value in data)


def load_body(data: Json, source: Path) -> Callable[[], bytes]:
    if "file" not in data:
        return partial(bytes, data.get("text", "").encode())
    folder, name = source.parent, data["file"]
    if not re.fullmatch(r"[0-9a-f]+\.\w+", name) or not inside(folder, BODIES, name).is_file():
        raise EnvbuildError(f"cannot read {source}: a body is missing from {BODIES}/", RELEARN)
    return cache(partial(_read_body, folder, name))


def _read_body(folder: Path, name: str) -> bytes:
    """It is read when it is first asked for, and by then the folder may have changed."""
    try:
        return inside(folder, BODIES, name).read_bytes()
    except OSError as error:
        cause = f"cannot read {BODIES}/{name}: {error.strerror}; if the environment was learned again, load it again"
        raise EnvbuildError(cause, "restart the server") from None
