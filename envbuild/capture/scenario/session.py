"""Get a page to drive: launch a browser of our own, or attach to one tab of somebody else's."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from playwright.async_api import Browser, CDPSession, Error, Page, Playwright

from envbuild.capture.browser import find_chromium
from envbuild.capture.scenario.driver import driver, first_line, launched
from envbuild.capture.scenario.interception import Interceptor
from envbuild.capture.scenario.problems import StepFailed
from envbuild.capture.scenario.schema import Connect, Launch, Scenario, Settings
from envbuild.capture.scenario.seeds import WebStorageSeeds, seed_cookies
from envbuild.capture.scenario.values import Values
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import JsonObject

_HAS_SERVICE_WORKER = """async () => {
    const workers = navigator.serviceWorker;
    return Boolean(workers && (workers.controller || await workers.getRegistration()));
}"""
_BLOCK_REGISTRATION = """if (navigator.serviceWorker) navigator.serviceWorker.register = async () => {
    console.warn("Service worker registration is blocked while envbuild records");
}"""
_ALLOW_REGISTRATION = "() => { delete navigator.serviceWorker?.register; }"
_RESTORE_SECONDS = 5


@dataclass(frozen=True, slots=True)
class Session:
    page: Page
    cdp: CDPSession
    seeds: WebStorageSeeds
    attached: bool
    refuses_service_workers: bool
    description: JsonObject
    interceptor: Interceptor = field(default_factory=Interceptor)

    async def check_service_workers(self) -> None:
        """A launched browser cannot have one. An attached one may, and its registrations are not ours to remove."""
        for frame in self.page.frames if self.refuses_service_workers else ():
            with suppress(Error):  # a frame without an origin has no workers, and may not ask
                if await frame.evaluate(_HAS_SERVICE_WORKER):
                    raise StepFailed('the page has a service worker, and environment.service_workers is "block"')


@asynccontextmanager
async def open_session(scenario: Scenario, values: Values, executable: str | None) -> AsyncIterator[Session]:
    """`executable` replaces the scenario's own choice of browser."""
    choice, timeout = scenario.browser, scenario.command_timeout
    if isinstance(choice, Launch) or executable:
        choice = choice if isinstance(choice, Launch) else Launch(mode="launch")
        executable = find_chromium(executable or choice.executable_path)
    async with AsyncExitStack() as stack:
        playwright = await stack.enter_async_context(driver())
        if isinstance(choice, Connect):
            browser = await _connect(playwright, choice, timeout)
            stack.push_async_callback(browser.close)  # for an attached browser, this only disconnects
        else:
            starting = launched(playwright, str(executable), headless=choice.headless, timeout_ms=timeout)
            browser = await stack.enter_async_context(starting)
        try:
            async with asyncio.timeout(timeout / 1000):
                session = await prepare_session(browser, choice, scenario, values, stack)
        except TimeoutError:
            raise EnvbuildError(f"the browser was not ready within {timeout} ms", "raise command_timeout_ms") from None
        except (Error, StepFailed) as error:
            reason = values.redactor.text(first_line(error) if isinstance(error, Error) else str(error))
            raise EnvbuildError(f"cannot prepare the page: {reason}", "check `environment` and `storage`") from None
        yield session


async def _connect(playwright: Playwright, choice: Connect, timeout_ms: int) -> Browser:
    try:
        return await playwright.chromium.connect_over_cdp(choice.cdp_endpoint, timeout=timeout_ms, no_defaults=True)
    except Error as error:
        advice = "start the browser with --remote-debugging-port, or launch one with --browser PATH"
        raise EnvbuildError(f"cannot connect to browser.cdp_endpoint: {first_line(error)}", advice) from None


async def prepare_session(
    browser: Browser, choice: Launch | Connect, scenario: Scenario, values: Values, stack: AsyncExitStack
) -> Session:
    settings, attached = scenario.environment, isinstance(choice, Connect)
    seeds, interceptor = WebStorageSeeds(scenario.storage, values), Interceptor()
    if isinstance(choice, Connect):
        page, cdp = await _find_tab(browser, choice.target_id)
        await interceptor.start(cdp)  # the other tabs are not ours
    else:
        whole_browser = await browser.new_browser_cdp_session()  # with popups and frames of other sites
        stack.push_async_callback(_detach, whole_browser)
        await interceptor.start(whole_browser)
        context = await browser.new_context(**_context_options(settings), storage_state=seeds.take_local_storage())
        page = await context.new_page()
        cdp = await context.new_cdp_session(page)
    description = {
        "mode": choice.mode,
        "process_ownership": "external" if attached else "provider-owned",
        "cleanup": "disconnected-external" if attached else "terminated-owned-process",
        "product": "Chromium",
        "version": browser.version,
    }
    refuses_workers = attached and settings.service_workers == "block"
    session = Session(page, cdp, seeds, attached, refuses_workers, description, interceptor)
    page.set_default_timeout(0)
    await session.check_service_workers()
    if attached:
        stack.push_async_callback(_restore, session)
        await _emulate(cdp, settings)
    if session.refuses_service_workers:
        await page.add_init_script(_BLOCK_REGISTRATION)
    await seed_cookies(page.context, scenario.storage, values)
    await seeds.install(cdp)
    return session


def _context_options(settings: Settings) -> dict[str, Any]:
    return {
        "viewport": {"width": settings.viewport.width, "height": settings.viewport.height},
        "device_scale_factor": settings.viewport.device_scale_factor,
        "locale": settings.locale,
        "timezone_id": settings.timezone,
        "color_scheme": settings.color_scheme,
        "reduced_motion": settings.reduced_motion,
        "service_workers": settings.service_workers,
        "accept_downloads": False,
    }


async def _find_tab(browser: Browser, target_id: str) -> tuple[Page, CDPSession]:
    targets = await (await browser.new_browser_cdp_session()).send("Target.getTargets")
    addresses = [target["url"] for target in targets["targetInfos"] if target["targetId"] == target_id]
    pages = [page for context in browser.contexts for page in context.pages] if addresses else []
    # Asking a tab for its id can reset its emulation, so the likely one is asked first.
    for page in sorted(pages, key=lambda page: page.url not in addresses):
        cdp = await page.context.new_cdp_session(page)
        if (await cdp.send("Target.getTargetInfo"))["targetInfo"]["targetId"] == target_id:
            return page, cdp
        await cdp.detach()
    raise EnvbuildError("no tab has the id in browser.target_id", "the endpoint lists its tabs at /json/list")


async def _emulate(cdp: CDPSession, settings: Settings) -> None:
    """These settings belong to our protocol session, so they touch one tab and end when it detaches."""
    viewport = settings.viewport
    size = {"width": viewport.width, "height": viewport.height, "deviceScaleFactor": viewport.device_scale_factor}
    media = [
        {"name": "prefers-color-scheme", "value": settings.color_scheme},
        {"name": "prefers-reduced-motion", "value": settings.reduced_motion},
    ]
    await cdp.send("Emulation.setDeviceMetricsOverride", {**size, "mobile": False})
    await cdp.send("Emulation.setLocaleOverride", {"locale": settings.locale})
    await cdp.send("Emulation.setTimezoneOverride", {"timezoneId": settings.timezone})
    await cdp.send("Emulation.setEmulatedMedia", {"features": media})
    await cdp.send("Emulation.setFocusEmulationEnabled", {"enabled": True})


async def _detach(cdp: CDPSession) -> None:
    with suppress(Error, TimeoutError):
        await asyncio.wait_for(cdp.detach(), _RESTORE_SECONDS)


async def _restore(session: Session) -> None:
    with suppress(Error, TimeoutError):
        async with asyncio.timeout(_RESTORE_SECONDS):
            await session.cdp.send("Emulation.clearDeviceMetricsOverride")
            await session.cdp.detach()
            for frame in session.page.frames if session.refuses_service_workers else ():
                await frame.evaluate(_ALLOW_REGISTRATION)
