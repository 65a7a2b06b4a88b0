"""Keep every read within the environment's folder, which may be someone else's."""

import os
import stat
from pathlib import Path

from envbuild.errors import EnvbuildError


def inside(folder: Path, *names: str) -> Path:
    """The path of those names under the folder, which need not exist. The folder itself may be reached by a link.

    Raises `EnvbuildError` if it leads out, or to what would never end if it were read, such as a pipe.
    """
    path = folder
    for name in names:
        if name in ("", "..") or os.path.basename(name) != name or "\0" in name:
            raise EnvbuildError(f"{folder} names a file that is not within it", "run `envbuild learn` again")
        path = path / name
        try:
            found = path.lstat()
            if stat.S_ISLNK(found.st_mode) or getattr(found, "st_reparse_tag", None):  # the latter for a junction
                _require_own_target(folder, path)
                found = path.stat()
        except OSError:
            continue  # Whoever reads it says what is wrong.
        if not (stat.S_ISREG(found.st_mode) or stat.S_ISDIR(found.st_mode)):
            raise EnvbuildError(f"cannot read {path}: it is not a plain file", "put a plain file in its place")
    return path


def _require_own_target(folder: Path, link: Path) -> None:
    home, target = Path(os.path.realpath(folder)), Path(os.path.realpath(link))
    if not target.is_relative_to(home):
        place = "out of the environment's folder"
    # `.git` and `.env` are the user's own. Kubernetes links a volume's files through `..data`.
    elif any(part[0] == "." and part[:2] != ".." for part in target.relative_to(home).parts):
        place = "to a hidden file"
    else:
        return
    raise EnvbuildError(
        f"cannot read {link}: it is a symbolic link that leads {place}",
        "remove it, or put a copy in its place if you trust what it leads to",
    )
