import asyncio
import json
import threading
from contextlib import AsyncExitStack

import pytest

from envbuild.capture.browser import find_chromium
from envbuild.capture.scenario.driver import driver, launched
from envbuild.capture.scenario.evidence import build_evidence
from envbuild.capture.scenario.parse import parse_scenario
from envbuild.capture.scenario.run import Player
from envbuild.capture.scenario.session import prepare_session
from envbuild.capture.scenario.values import Values
from tests.scenario.building import scenario
from tests.scenario.site import Site


@pytest.fixture
def site():
    site = Site()
    yield site
    site.close()


@pytest.fixture(scope="session")
def shared_browser():
    """One Chromium, on a loop of its own, because starting one for each test would take most of the time."""
    loop, stack = asyncio.new_event_loop(), AsyncExitStack()
    threading.Thread(target=loop.run_forever, daemon=True).start()

    def call(work):
        return asyncio.run_coroutine_threadsafe(work, loop).result(120)

    playwright = call(stack.enter_async_context(driver()))
    yield call, call(stack.enter_async_context(launched(playwright, find_chromium(), headless=True, timeout_ms=60_000)))
    call(stack.aclose())
    loop.call_soon_threadsafe(loop.stop)


@pytest.fixture
def play(shared_browser, site):
    """Plays actions against `site` in a fresh context of the shared browser, and returns the Evidence."""
    call, browser = shared_browser

    async def in_new_context(parsed, values, stop, linger, failed_page):
        async with AsyncExitStack() as stack:
            session = await prepare_session(browser, parsed.browser, parsed, values, stack)
            stack.push_async_callback(session.page.context.close)
            run = await Player(parsed, session, values, stop).play(lambda line: None, failed_page)
            await asyncio.sleep(linger)  # as the tab of an attached browser lives on
            return run

    def play(*actions, environ=None, stop=None, linger=0, failed_page=None, **settings):
        parsed = parse_scenario(scenario(site.origin, *actions, **settings))
        values = Values(parsed.secrets, environ or {})
        run = call(in_new_context(parsed, values, stop or threading.Event(), linger, failed_page))
        return json.loads(json.dumps(build_evidence(run, values.redactor)))

    return play
