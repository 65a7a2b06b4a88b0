"""Carry out one step of a scenario."""

import asyncio
from contextlib import suppress

from playwright.async_api import Error, Locator, Page

from envbuild.capture.scenario import schema
from envbuild.capture.scenario.placeholders import URL_PLACEHOLDER, Expansion
from envbuild.capture.scenario.problems import StepFailed
from envbuild.capture.scenario.request_step import send_request
from envbuild.capture.scenario.stage import Stage, Watch
from envbuild.capture.scenario.values import MAX_RESPONSE_CHARACTERS

MAX_RESPONSE_BYTES = 3 * MAX_RESPONSE_CHARACTERS


async def perform(action: schema.Action, stage: Stage) -> None:
    """Raises `StepFailed`, or Playwright's `Error`."""
    match action:
        case schema.Pause():
            await asyncio.sleep(action.duration_ms / 1000)
        case schema.Goto(destination=destination):
            url = Expansion(stage.values.saved).url(destination.url, URL_PLACEHOLDER)
            await navigate(stage, stage.values.with_query(url, destination.query), action.wait_until)
        case schema.RequestStep():
            await send_request(action, stage)
        case schema.Click(save_response=wanted) | schema.Press(save_response=wanted) if wanted:
            stage.awaited = "the page"
            with suppress(Error):  # a round trip, after which every request already running has been seen
                await stage.session.page.evaluate("0")
            with stage.watching(wanted.method, wanted.path, wanted.save) as watch:
                await _use_element(action, stage)
                stage.awaited = f"a response to {wanted.method} {wanted.path}"
                stage.values.save(action.step_id, wanted.save, await _matching_response(watch))
        case _:
            await _use_element(action, stage)


async def navigate(stage: Stage, url: str, wait_until: schema.LoadState) -> None:
    stage.awaited = f"the page to reach {wait_until}"
    await stage.session.page.goto(url, wait_until=wait_until, timeout=stage.remaining_ms)


def _locate(page: Page, locator: schema.Locator) -> tuple[Locator, str]:
    match locator:
        case schema.CssLocator():
            return page.locator(locator.selector), locator.selector
        case schema.TestIdLocator():
            return page.get_by_test_id(locator.value), f'the test id "{locator.value}"'
        case schema.RoleLocator():
            return page.get_by_role(locator.role, name=locator.name, exact=True), f'the {locator.role} "{locator.name}"'


async def _use_element(action: schema.ElementStep, stage: Stage) -> None:
    element, stage.awaited = _locate(stage.session.page, action.locator)
    timeout = stage.remaining_ms
    match action:
        case schema.Click():
            await element.click(button=action.button, click_count=action.click_count, timeout=timeout)
        case schema.Press():
            await element.press(action.key, timeout=timeout)
        case schema.Enter(action="fill"):
            await element.fill(stage.values.resolve(action.value), timeout=timeout)
        case schema.Enter():
            await element.select_option(stage.values.resolve(action.value), timeout=timeout)
        case schema.Check():
            await element.set_checked(action.action == "check", timeout=timeout)
        case schema.WaitFor():
            stage.awaited += f" to be {action.state}"
            await element.wait_for(state=action.state, timeout=timeout)


async def _matching_response(watch: Watch) -> str:
    """The text of the only response that `watch` selects."""
    what = f"{watch.method} {watch.path}"

    def settled() -> bool:
        matches = watch.matches()
        if len(matches) > 1:
            raise StepFailed(f"save_response is ambiguous: {len(matches)} requests match {what}")
        return any(match.ended or (match.response and not match.response.ok) for match in matches)

    await watch.traffic.until(settled)
    (exchange,) = watch.matches()
    response = exchange.response
    if response and not response.ok:
        raise StepFailed(f"{what} answered {response.status}, and save_response needs a 2xx response")
    if response is None or exchange.stage == "request-failed":
        raise StepFailed(f"{what} failed: {exchange.request.failure}")
    # The browser hands a body over whole, so its size must be known before it is asked for.
    if response.headers.get("content-encoding", "identity").strip().lower() != "identity":
        raise StepFailed(f"the response to {what} is compressed, so its size is unknown; save with a request step")
    size = (await exchange.request.sizes())["responseBodySize"]
    if size <= 0:
        raise StepFailed(f"the response to {what} is empty or came from a cache, so it is not JSON that can be read")
    if size > MAX_RESPONSE_BYTES:
        raise StepFailed(f"the response to {what} is larger than {MAX_RESPONSE_BYTES:,} bytes")
    body = await watch.traffic.read_body(response)
    settled()
    return body.decode("utf-8", "replace")
