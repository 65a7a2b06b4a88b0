"""Whether a folder's corrections are the ones that `learn` wrote into its model."""

import hashlib
import json
from pathlib import Path

from envbuild.atomic import write_atomically
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import Json
from envbuild.safe_yaml import load_yaml

OVERRIDES, LOCK = "overrides.yaml", "overrides.lock"
OVERRIDES_FOLDER = "overrides"


def read_overrides(folder: Path) -> str:
    """The text of the corrections; empty if there are none."""
    return read_correction(folder / OVERRIDES)


def read_correction(path: Path) -> str:
    try:
        raw = path.read_bytes()
        return raw.decode("utf-16" if raw.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig")
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except OSError as error:
        raise EnvbuildError(f"cannot read {path}: {error.strerror}", "make it a file that you can read") from None
    except UnicodeError:
        raise EnvbuildError(f"cannot read {path}: it is not UTF-8 text", "save it as UTF-8") from None


def _lock(text: str) -> Json:
    """A digest of what the text says, so that its comments and layout do not count."""
    data = _learned_with(load_yaml(text, OVERRIDES))
    return {"envbuild": 1, "sha256": hashlib.sha256(ascii(data).encode()).hexdigest()} if data else None


def _learned_with(data: Json) -> Json:
    """Written operations and types are added on each load, and never stand in `model.yaml`."""
    if not isinstance(data, dict):
        return data
    kept = {name: section for name, section in data.items() if name != "operations"}
    if isinstance(types := kept.get("types"), dict) and types:
        kept["types"] = {old: new for old, new in types.items() if not isinstance(new, dict)}
        if not kept["types"]:
            del kept["types"]
    return kept if kept.keys() - {"envbuild"} else None


def mark_applied(folder: Path, text: str) -> None:
    if lock := _lock(text):
        write_atomically(folder / LOCK, json.dumps(lock) + "\n")
    else:
        (folder / LOCK).unlink(missing_ok=True)


def unapplied_notice(folder: Path) -> str | None:
    """What to tell the user if the corrections were edited, added or removed after the last `learn`."""
    try:
        applied = json.loads((folder / LOCK).read_bytes()) if (folder / LOCK).exists() else None
        if applied == _lock(read_overrides(folder)):
            return None
    except (EnvbuildError, OSError, ValueError):
        pass
    return (
        f"{OVERRIDES} has changed since this environment was learned; its `routes`, and the removal of a correction, "
        "apply when you run `envbuild learn` again"
    )
