"""An environment's folder as bytes in memory, to carry it to an image or to another machine."""

from pathlib import Path

from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.storage.confinement import inside
from envbuild.environments.storage.files import BODIES, FLOWS, MODEL, PAGES, RECORDINGS, SEED, STATE
from envbuild.environments.storage.overrides import LOCK, OVERRIDES
from envbuild.environments.storage.tapes import REPLAY
from envbuild.environments.storage.templates import corrected_files
from envbuild.errors import EnvbuildError

PARTS = (MODEL, STATE, SEED, RECORDINGS, REPLAY, FLOWS, BODIES, OVERRIDES, LOCK)


def pack(environment: Environment) -> dict[str, bytes]:
    """The environment's own files by their paths in its folder. Anything else that lies there stays behind."""
    folder = environment.path
    if folder is None:
        raise EnvbuildError(f"{environment.name} has no folder", "use an environment that `envbuild.load` gave")
    paths = [
        *(inside(folder, name) for name in PARTS),
        *(inside(folder, BODIES, each.name) for each in sorted(inside(folder, BODIES).glob("*"))),
        *(inside(folder, PAGES, each.name) for each in sorted(inside(folder, PAGES).glob("*.html"))),
        inside(folder, PAGES, ".gitattributes"),
        *corrected_files(folder).values(),
    ]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths if path.is_file()}


def unpack(files: dict[str, bytes], folder: Path) -> None:
    for name, content in files.items():
        path = inside(folder, *name.split("/"))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
