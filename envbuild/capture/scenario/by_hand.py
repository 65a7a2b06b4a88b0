"""Record a person who clicks through an application. The traffic stays in memory until it is redacted."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress

from playwright.async_api import BrowserContext, Error, Page

from envbuild.capture.browser import find_chromium
from envbuild.capture.scenario.background import Stopped, run_to_end, unless_stopped
from envbuild.capture.scenario.driver import driver, first_line, launched
from envbuild.capture.scenario.har import har_entry, recorded_origin, redacted_har
from envbuild.capture.scenario.schema import DEFAULT_COMMAND_TIMEOUT_MS
from envbuild.capture.scenario.traffic import Exchange, Traffic
from envbuild.capture.scenario.urls import origin_of
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import JsonObject

# What is typed into a password box is a secret, whatever name the application then sends it under.
_REPORT_PASSWORDS = """for (const type of ["change", "keydown"]) addEventListener(type, event => {
    const field = event.composedPath()[0];
    if (field.type === "password" && (type === "change" || event.key === "Enter")) __envbuildPassword(field.value);
}, true)"""
_POLL_SECONDS = 0.1


def record_by_hand(
    url: str,
    *,
    browser: str | None = None,
    progress: Callable[[str], None] | None = None,
    stop: threading.Event | None = None,
) -> JsonObject:
    """Open `url` in a window, and return a redacted HAR once the last tab closes or `stop` is set."""
    recorded_origin(url)
    executable, stop = find_chromium(browser), stop or threading.Event()
    passwords: list[str] = []

    async def record() -> list[JsonObject]:
        async with (
            driver() as playwright,
            launched(playwright, executable, headless=False, timeout_ms=DEFAULT_COMMAND_TIMEOUT_MS) as window,
        ):
            context = await window.new_context(no_viewport=True, service_workers="block")
            await context.expose_function("__envbuildPassword", lambda value: passwords.append(str(value)))
            await context.add_init_script(_REPORT_PASSWORDS)
            return await _observe(context, url, progress or (lambda line: None), stop)

    return redacted_har(run_to_end(record(), stop), passwords)


async def _observe(
    context: BrowserContext, url: str, progress: Callable[[str], None], stop: threading.Event
) -> list[JsonObject]:
    traffic = Traffic(context)
    entries: dict[Exchange, asyncio.Task[JsonObject]] = {}

    def keep(exchange: Exchange) -> None:
        entries[exchange] = asyncio.create_task(har_entry(exchange, traffic))

    traffic.listeners.append(lambda exchange: keep(exchange) if exchange.ended else None)
    context.on("dialog", lambda dialog: None)  # with no listener, Playwright dismisses it before the person can answer
    page = await context.new_page()
    await traffic.keep_bodies_of(page)
    context.on("page", traffic.keep_bodies_of)
    with suppress(Stopped):
        await unless_stopped(_open(page, url), stop)
    progress("recording; close the browser, or press Ctrl-C here, to save")
    while context.pages and not stop.is_set():
        await asyncio.sleep(_POLL_SECONDS)
    traffic.listeners.clear()
    for exchange in traffic.exchanges:
        if exchange not in entries:
            keep(exchange)
    return await asyncio.gather(*(entries[exchange] for exchange in list(traffic.exchanges)))


async def _open(page: Page, url: str) -> None:
    try:
        await page.goto(url, wait_until="commit", timeout=0)
    except Error as error:
        # The rest of the message repeats the URL, which may hold a token.
        reason = first_line(error).partition(" at ")[0]
        raise EnvbuildError(
            f"cannot open {origin_of(url)}: {reason}", "check that the application is running"
        ) from None
