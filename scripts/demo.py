"""Install envbuild, learn Gitea from the recordings in `datasets/gitea`, and try calls that nobody recorded."""

import argparse
import os
import sys
from pathlib import Path

from bootstrap import PROGRAMS, PYTHON, ROOT, install, run

CAPTURES = Path("datasets/gitea/captures")
ENVIRONMENT = Path("scratch/gitea")


def main() -> int:
    argparse.ArgumentParser(description=__doc__).parse_args()
    install()
    status = (
        envbuild("learn", CAPTURES, "-o", ENVIRONMENT.parent, "--name", ENVIRONMENT.name)
        or envbuild("show", ENVIRONMENT)
        or run(PYTHON, Path("scripts/demo_calls.py"), ENVIRONMENT)
    )
    if status == 0:
        print(f"\nNext, serve it over HTTP:\n  {near(PROGRAMS / 'envbuild')} serve {near(ROOT / ENVIRONMENT)}")
    return status


def envbuild(*arguments: object) -> int:
    print("\n$ envbuild", *arguments, flush=True)
    return run(PYTHON, "-m", "envbuild", *arguments)


def near(path: Path) -> str:
    """The path as it can be typed from the current folder."""
    text = os.path.join(".", path.relative_to(Path.cwd())) if path.is_relative_to(Path.cwd()) else str(path)
    return f'"{text}"' if " " in text else text


if __name__ == "__main__":
    sys.exit(main())
