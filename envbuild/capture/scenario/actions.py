"""Carry out one step of a scenario."""

import asyncio
from contextlib import suppress

from playwright.async_api import Error, Locator, Page, Response

from envbuild.capture.scenario import schema
from envbuild.capture.scenario.interception import MAX_RESPONSE_BYTES, Copy, is_compressed
from envbuild.capture.scenario.placeholders import URL_PLACEHOLDER, Expansion
from envbuild.capture.scenario.problems import StepFailed
from envbuild.capture.scenario.request_step import send_request
from envbuild.capture.scenario.stage import Stage, Watch
from envbuild.capture.scenario.traffic import Exchange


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
            await _use_and_save(action, wanted, stage)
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


async def _use_and_save(action: schema.Click | schema.Press, wanted: schema.SaveResponse, stage: Stage) -> None:
    stage.awaited = "the page"
    with suppress(Error):  # a round trip, after which every request already running has been seen
        await stage.session.page.evaluate("0")
    with (
        stage.watching(wanted.method, wanted.path, wanted.save) as watch,
        stage.session.interceptor.copying(watch.names) as copy,
    ):

        def give_copy(exchange: Exchange) -> None:
            if exchange.stage == "response" and watch.matches() == [exchange]:
                exchange.copied_body = copy.body

        stage.traffic.listeners.append(give_copy)
        try:
            await _use_element(action, stage)
            stage.awaited = f"a response to {wanted.method} {wanted.path}"
            stage.values.save(action.step_id, wanted.save, await _matching_response(watch, copy))
        finally:
            stage.traffic.listeners.remove(give_copy)


async def _matching_response(watch: Watch, copy: Copy) -> str:
    """The text of the only response that `watch` selects."""
    what = f"{watch.method} {watch.path}"

    def decided(response: Response) -> bool:
        """A response that the page does not read may never end."""
        return not response.ok or is_compressed(response.headers) or copy.too_large or copy.body is not None

    def settled() -> bool:
        matches = watch.matches()
        if len(matches) > 1:
            raise StepFailed(f"save_response is ambiguous: {len(matches)} requests match {what}")
        return any(match.ended or (match.response and decided(match.response)) for match in matches)

    await watch.traffic.until(settled)
    (exchange,) = watch.matches()
    response, too_large = exchange.response, f"the response to {what} is larger than {MAX_RESPONSE_BYTES:,} bytes"
    if response and not response.ok:
        raise StepFailed(f"{what} answered {response.status}, and save_response needs a 2xx response")
    # The browser hands a body over whole, so its size must be known before it is asked for.
    if response and is_compressed(response.headers):
        raise StepFailed(f"the response to {what} is compressed, so its size is unknown; save with a request step")
    body = copy.body
    if body is None and response and exchange.stage == "request-finished":
        size = (await exchange.request.sizes())["responseBodySize"]
        if size > MAX_RESPONSE_BYTES:
            raise StepFailed(too_large)
        body = await watch.traffic.read_body(response) if size > 0 else b""
    elif body is None and not copy.too_large:
        body = await watch.traffic.read_abandoned(exchange)
    if copy.too_large:
        raise StepFailed(too_large)
    if body is None:
        raise StepFailed(f"{what} failed: {exchange.request.failure}")
    if not body:
        raise StepFailed(f"the response to {what} is empty or came from a cache, so it is not JSON that can be read")
    settled()
    return body.decode("utf-8", "replace")
