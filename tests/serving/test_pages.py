"""The Playwright helper, in a real browser that can resolve no host name."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.async_api import async_playwright
from playwright.sync_api import sync_playwright

from envbuild.capture.browser import find_chromium
from envbuild.testing import route, route_async, serve
from tests.serving.notes import ORIGIN

OFFLINE = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
FETCH = """async ([url, options]) => {
  const answer = await fetch(url, {credentials: 'include', ...options});
  return [answer.status, answer.headers.get('x-envbuild-source'), await answer.json()];
}"""
CREATE = {"method": "POST", "headers": {"content-type": "application/json"}, "body": '{"title": "Milk"}'}


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(), args=OFFLINE)


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        yield context.new_page()


def test_a_form_signs_in_and_its_redirect_stays_in_the_sandbox(page, environment):
    route(page, environment.sandbox(auth=True))
    assert page.goto(f"{ORIGIN}/notes").status == 401
    page.set_content('<form method="post" action="/session"><input name="user" value="ada"><button>Go</button></form>')
    page.click("button")
    page.get_by_text("Note 2").wait_for()
    assert page.url == f"{ORIGIN}/notes"


def test_a_fetch_follows_a_redirect_with_its_cookie(page, environment):
    route(page.context, environment.sandbox(auth=True))
    page.goto(f"{ORIGIN}/notes")
    assert page.evaluate(FETCH, ["/session", {"method": "POST"}])[:2] == [200, "state"]
    assert page.evaluate(FETCH, ["/notes/1", {}])[0] == 200


def test_a_page_served_elsewhere_calls_a_routed_api(page, sandbox, url):
    route(page, sandbox, ["https://api.test"])
    sandbox.add_fault("create_note", delay=0.01)
    page.goto(f"{url}/notes")
    assert page.evaluate(FETCH, ["https://api.test/notes", CREATE])[2]["url"] == "https://api.test/notes/3"
    assert len(page.evaluate(FETCH, ["/notes", {}])[2]) == 2


def test_a_page_on_another_port_calls_the_server(page, sandbox, url):
    with serve(sandbox) as elsewhere:
        page.goto(f"{elsewhere}/notes")
        assert page.evaluate(FETCH, [f"{url}/notes", CREATE])[:2] == [201, "state"]


def test_the_async_helper(sandbox):
    async def create():
        async with async_playwright() as playwright:
            browser = await playwright.chromium.launch(executable_path=find_chromium(), args=OFFLINE)
            page = await browser.new_page()
            await route_async(page, sandbox)
            await page.goto(f"{ORIGIN}/notes")
            return await page.evaluate(FETCH, ["/notes", CREATE])

    with ThreadPoolExecutor(1) as apart:  # The module's own browser holds this thread's event loop.
        assert apart.submit(asyncio.run, create()).result()[0] == 201
    assert sandbox.changes()["created"][0]["fields"]["title"] == "Milk"
