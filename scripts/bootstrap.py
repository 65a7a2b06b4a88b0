"""Install the project into `.venv`. This runs before anything is installed, so it needs only the standard library."""

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = PROGRAMS / ("python.exe" if os.name == "nt" else "python")

_STAMP = VENV / "envbuild-installed.txt"
_OLDEST_PYTHON = (3, 11)


def install(development: bool = False) -> None:
    """Make `.venv` hold this checkout and its dependencies. It does nothing while `pyproject.toml` is unchanged."""
    if sys.version_info < _OLDEST_PYTHON:
        fail(f"this is Python {sys.version.split()[0]}", "run the command again with Python 3.11 or newer")
    # The install points at the checkout, so one that has moved is installed again.
    digest = hashlib.sha256(os.fsencode(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    wanted = {digest, "dev"} if development else {digest}
    if not succeeds(PYTHON, "-c", "import sys; sys.exit(sys.version_info < (3, 11))"):
        _create_venv()
    elif _STAMP.exists() and wanted <= set(_STAMP.read_text().split()):
        return
    say(f"installing envbuild{' and its test tools' if development else ''} into {VENV}")
    _STAMP.unlink(missing_ok=True)
    _install_packages(["--editable", ".[dev]", *_build_requirements()] if development else ["--editable", "."])
    succeeds(PYTHON, "-m", "compileall", "-q", "-j", "0", "envbuild")
    _STAMP.write_text(" ".join(sorted(wanted)) + "\n")


def apt_install(package: str) -> bool:
    """Install a Debian package, where that is possible without asking for a password."""
    if not shutil.which("apt-get"):
        return False
    sudo = [] if os.geteuid() == 0 else ["sudo", "-n"]
    if not succeeds(*sudo, "apt-get", "--version"):
        return False
    say(f"installing {package} with apt-get")
    apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq", "-o", "DPkg::Lock::Timeout=120"]
    # An unrelated source that is down fails the update and leaves the install possible.
    run(*apt, "update")
    return run(*apt, "install", "--yes", "--no-install-recommends", package) == 0


def run(*command: object, quiet: bool = False) -> int:
    """Run a command in the checkout, as if `.venv` were active, and return its exit status."""
    path = os.pathsep.join([str(PROGRAMS), os.environ.get("PATH", os.defpath)])
    variables = {**os.environ, "PATH": path, "VIRTUAL_ENV": str(VENV)}
    output = subprocess.DEVNULL if quiet else None
    try:
        return subprocess.call(list(map(str, command)), cwd=ROOT, env=variables, stdout=output, stderr=output)
    except OSError:
        return 127
    except KeyboardInterrupt:
        sys.exit(130)


def succeeds(*command: object) -> bool:
    return run(*command, quiet=True) == 0


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def fail(cause: str, next_step: str) -> NoReturn:
    say(f"error: {cause}\nhelp: {next_step}")
    sys.exit(2)


def _create_venv() -> None:
    if os.path.lexists(PYTHON):
        fail(f"the Python of {VENV} does not run, or is older than 3.11", "delete that folder and try again")
    # Debian and Ubuntu ship `venv` without the `ensurepip` that it would need for pip.
    if run(sys.executable, "-m", "venv", "--without-pip", VENV):
        fail(f"cannot create {VENV}", "check that the checkout is writable and that this Python has its `venv` module")


def _build_requirements() -> list[str]:
    """The tests build a wheel without downloading anything, so they need the build backend."""
    import tomllib  # New in 3.11, and an older Python must get as far as the error that says so.

    return list(tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["build-system"]["requires"])


def _install_packages(arguments: Sequence[str]) -> None:
    """uv is several times faster. Only pip reads pip's configuration, so it takes over where uv may be wrong."""
    if not _pip_has_own_index() and _find_uv():
        if run("uv", "pip", "install", "--quiet", "--compile-bytecode", "--python", PYTHON, *arguments) == 0:
            return
        say("uv failed; trying pip")
    _require_pip()
    if run(PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *arguments):
        fail("pip could not install the dependencies", "mend what it reports above, then run the command again")


def _pip_has_own_index() -> bool:
    return "PIP_INDEX_URL" in os.environ or any(
        succeeds(python, "-m", "pip", "config", "get", "global.index-url") for python in (sys.executable, PYTHON)
    )


def _find_uv() -> bool:
    if succeeds("uv", "--version"):
        return True
    _require_pip()
    return succeeds(PYTHON, "-m", "pip", "install", "--only-binary", ":all:", "uv")


def _require_pip() -> None:
    package = "python{}.{}-venv".format(*sys.version_info)
    if not (
        succeeds(PYTHON, "-m", "pip", "--version")
        or succeeds(PYTHON, "-m", "ensurepip")
        or succeeds(sys.executable, "-m", "pip", "--python", PYTHON, "install", "pip")
        or (apt_install(package) and succeeds(PYTHON, "-m", "ensurepip"))
    ):
        fail(
            "this Python has neither pip nor ensurepip",
            f"install pip or uv (on Debian and Ubuntu: `sudo apt install {package}`), then run the command again",
        )
