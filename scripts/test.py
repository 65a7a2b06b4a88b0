"""Install what the tests need, then run them. Arguments go to pytest: `python3 scripts/test.py tests/rules -x`."""

import os
import sys

from bootstrap import PYTHON, apt_install, fail, install, run, say, succeeds

# A browser that is found may still lack a library, so only starting it shows that it works.
_START_BROWSER = """
import sys
from playwright.sync_api import sync_playwright
from envbuild.capture.browser import find_chromium

try:
    with sync_playwright() as playwright:
        playwright.chromium.launch(executable_path=find_chromium(), args=["--disable-background-networking"]).close()
except Exception as error:
    sys.exit(str(error))
"""


def main() -> int:
    install(development=True)
    require_browser()
    return run(PYTHON, "-m", "pytest", "--numprocesses", "auto", "--maxprocesses", "8", *sys.argv[1:])


def require_browser() -> None:
    if browser_starts():
        return
    # A browser that the user named is never replaced by another.
    if not os.environ.get("ENVBUILD_BROWSER"):
        if download_browser() and browser_starts():
            return
        if apt_install("chromium") and browser_starts():
            return
    run(PYTHON, "-c", _START_BROWSER)
    fail(
        "the tests need Chromium, and none starts here",
        "install Chromium or Chrome (on Debian: `sudo apt install chromium`), or set ENVBUILD_BROWSER to one's path",
    )


def browser_starts() -> bool:
    return succeeds(PYTHON, "-c", _START_BROWSER)


def download_browser() -> bool:
    say("downloading Playwright's Chromium")
    # Playwright tries several times, so a network that drops the connection would otherwise cost minutes.
    os.environ.setdefault("PLAYWRIGHT_DOWNLOAD_CONNECTION_TIMEOUT", "10000")
    if succeeds(PYTHON, "-m", "playwright", "install", "--no-shell", "chromium"):
        return True
    say("the download failed")
    return False


if __name__ == "__main__":
    sys.exit(main())
