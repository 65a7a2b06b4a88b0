"""Find an installed Chromium. envbuild never downloads a browser itself."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from envbuild.errors import EnvbuildError

BROWSER_VARIABLE = "ENVBUILD_BROWSER"

_COMMANDS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "microsoft-edge")
_MAC_APPLICATIONS = ("Chromium", "Google Chrome", "Microsoft Edge")
_WINDOWS_FOLDERS = ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")
_WINDOWS_PROGRAMS = ("Google/Chrome/Application/chrome.exe", "Microsoft/Edge/Application/msedge.exe")
_PLAYWRIGHT_CACHES = ("~/.cache/ms-playwright", "~/Library/Caches/ms-playwright", "~/AppData/Local/ms-playwright")
_PLAYWRIGHT_PROGRAMS = ("chrome-linux*/chrome", "chrome-mac*/*.app/Contents/MacOS/*", "chrome-win*/chrome.exe")
_HOW_TO_GET_ONE = (
    "install Chromium or Chrome (`apt install chromium`, or `python -m playwright install chromium`), "
    f"or name one with --browser PATH or {BROWSER_VARIABLE}"
)


def find_chromium(explicit: str | None = None) -> str:
    """The absolute path of `explicit`, else of $ENVBUILD_BROWSER, else of the first Chromium installed."""
    chosen = explicit or os.environ.get(BROWSER_VARIABLE)
    for candidate in [os.path.expanduser(chosen)] if chosen else _usual_places():
        if found := shutil.which(candidate):
            return os.path.abspath(found)
    raise EnvbuildError(f"no browser can be run at {chosen}" if chosen else "no Chromium is installed", _HOW_TO_GET_ONE)


def _usual_places() -> Iterator[str]:
    yield from _COMMANDS
    for name in _MAC_APPLICATIONS:
        yield f"/Applications/{name}.app/Contents/MacOS/{name}"
    for folder in filter(None, map(os.environ.get, _WINDOWS_FOLDERS)):
        yield from (os.path.join(folder, program) for program in _WINDOWS_PROGRAMS)
    for cache in filter(None, [os.environ.get("PLAYWRIGHT_BROWSERS_PATH"), *_PLAYWRIGHT_CACHES]):
        for program in _PLAYWRIGHT_PROGRAMS:
            yield from map(str, sorted(Path(os.path.expanduser(cache)).glob(f"chromium-*/{program}"), reverse=True))
