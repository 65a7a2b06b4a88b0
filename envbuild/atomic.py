"""Write a file so that an interrupted run leaves the earlier one whole."""

import os
import secrets
from pathlib import Path

from envbuild.errors import EnvbuildError
from envbuild.locks import patiently


def write_atomically(path: Path, content: bytes | str, *, mode: int = 0o666) -> None:
    """Write `content` to `path`, making its folder if needed. The umask applies to `mode`."""
    data = content.encode("utf-8", "backslashreplace") if isinstance(content, str) else content
    draft = path.parent / f".{path.name}.{secrets.token_hex(4)}.tmp"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                file.write(data)
            patiently(draft.replace, path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise EnvbuildError(f"cannot write {path}: {error.strerror}", "choose a path that you can write to") from error
