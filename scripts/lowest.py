"""Run the tests with each dependency at the lowest version that `pyproject.toml` allows. Arguments go to pytest.

It needs uv, and installs into `.venv-lowest`.
"""

import os
import shutil
import subprocess
import sys

from bootstrap import PYTHON, ROOT, VENV, fail, say

LOWEST = ROOT / ".venv-lowest"
LOWEST_PYTHON = LOWEST / PYTHON.relative_to(VENV)


def main() -> int:
    if not shutil.which("uv"):
        fail("finding the lowest versions needs uv", "run `pip install uv`, then run the command again")
    uv("venv", "--allow-existing", "--python", sys.executable, LOWEST)
    pins = LOWEST / "pins.txt"
    pins.write_text("\n".join(lowest_versions()) + "\n", encoding="utf-8")
    say(f"installing the versions in {pins}")
    # Overrides, because a test tool that asks for a later version would otherwise hide a bound that is too low.
    uv("pip", "install", "--python", LOWEST_PYTHON, "--overrides", pins.relative_to(ROOT), "--editable", ".[dev]")
    path = os.pathsep.join([str(LOWEST_PYTHON.parent), os.environ.get("PATH", os.defpath)])
    return subprocess.call([LOWEST_PYTHON, "-m", "pytest", *sys.argv[1:]], cwd=ROOT, env={**os.environ, "PATH": path})


def lowest_versions() -> list[str]:
    """Of envbuild's own dependencies. What they depend on in turn stays at its latest, as it would for a user."""
    options = ("--resolution", "lowest-direct", "--only-binary", ":all:", "--annotation-style", "line", "--no-header")
    lines = uv("pip", "compile", "--python", LOWEST_PYTHON, *options, "pyproject.toml").splitlines()
    return [line.split()[0] for line in lines if "envbuild (pyproject.toml)" in line]


def uv(*arguments: object) -> str:
    done = subprocess.run(["uv", *map(str, arguments)], cwd=ROOT, capture_output=True, encoding="utf-8")
    if done.returncode:
        say(done.stderr)
        fail("uv could not install the lowest versions", "mend what it reports above, then run the command again")
    return done.stdout


if __name__ == "__main__":
    sys.exit(main())
