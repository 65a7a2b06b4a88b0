"""Start Playwright and a browser, and leave neither behind."""

import asyncio
import os
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from playwright.async_api import Browser, Error, Playwright, async_playwright

from envbuild.errors import EnvbuildError

# Chromium puts a socket in its temporary folder, and does not start when that path is too long for a socket.
_LONGEST_TEMPORARY_FOLDER = 36
_REAP_SECONDS = 0.3


def first_line(error: Error) -> str:
    """The rest of a Playwright message is a call log, which quotes pieces of the page and of typed text."""
    return error.message.partition("\n")[0]


@asynccontextmanager
async def driver() -> AsyncIterator[Playwright]:
    try:
        playwright = await async_playwright().start()
    except Exception as error:  # Playwright raises a bare Exception when its process ends, as on an early Ctrl-C
        await asyncio.sleep(_REAP_SECONDS)  # a loop that closes before it has reaped the process prints a traceback
        advice = "unless you interrupted it, install the playwright package again"
        raise EnvbuildError(f"Playwright stopped while it was starting: {error}", advice) from None
    try:
        yield playwright
    finally:
        await playwright.stop()


@asynccontextmanager
async def launched(
    playwright: Playwright, executable: str, *, headless: bool, timeout_ms: int
) -> AsyncIterator[Browser]:
    """A browser with a temporary profile. Ctrl-C is left to the caller, which has results to save first."""
    too_long = os.name == "posix" and len(tempfile.gettempdir()) > _LONGEST_TEMPORARY_FOLDER
    parent = "/tmp" if too_long and os.access("/tmp", os.W_OK) else None
    with tempfile.TemporaryDirectory(prefix="envbuild-", dir=parent, ignore_cleanup_errors=True) as scratch:
        try:
            browser = await playwright.chromium.launch(
                executable_path=executable,
                headless=headless,
                timeout=timeout_ms,
                handle_sigint=False,
                env={**os.environ, "TMPDIR": scratch},
            )
        except Error as error:
            advice = "name a Chromium with --browser PATH" + ("" if headless else "; a window also needs a display")
            raise EnvbuildError(f"cannot start {executable}: {first_line(error)}", advice) from None
        try:
            yield browser
        finally:
            with suppress(Error):
                await browser.close()
