"""Send a request step with the page's own `fetch`, so that it carries the session and is recorded like any other."""

import asyncio
import json
from contextlib import suppress
from urllib.parse import urlsplit

from playwright.async_api import Error

from envbuild.capture.scenario.placeholders import Expansion
from envbuild.capture.scenario.problems import StepFailed
from envbuild.capture.scenario.request_headers import header_value
from envbuild.capture.scenario.schema import RequestStep
from envbuild.capture.scenario.stage import Stage, Watch
from envbuild.capture.scenario.values import MAX_RESPONSE_CHARACTERS, RESPONSE_TOO_LONG
from envbuild.jsontypes import JsonObject

_LOOK = """url => ({
    url: new URL(url).href, origin: location.origin, controlled: Boolean(navigator.serviceWorker?.controller),
})"""
_FETCH = """async (controller, {url, origin, deadline, keep, limit, init}) => {
    if (location.origin !== origin) return {refusal: "elsewhere"};
    // A busy page may get here only after the step has given up.
    if (deadline !== null && performance.timeOrigin + performance.now() >= deadline) return {refusal: "late"};
    try {
        const response = await fetch(url, {...init, signal: controller.signal, redirect: "manual"});
        if (response.type === "opaqueredirect" || response.redirected) return {refusal: "redirect"};
        // Chromium often reports a response as aborted when its own stream is read, so a clone is measured.
        const reader = keep ? response.clone().body?.getReader() : null, decoder = new TextDecoder();
        for (let chunk, length = 0; reader && !(chunk = await reader.read()).done; ) {
            length += decoder.decode(chunk.value, {stream: true}).length;
            if (length > limit) return controller.abort(), {refusal: "long"};
        }
        const text = await response.text();
        return {status: response.status, text: keep ? text : ""};
    } catch (error) {
        return {refusal: "network"};
    }
}"""
_REFUSALS = {
    "elsewhere": "the page is not on the start URL's origin; add a goto step before this request",
    "controlled": 'a service worker controls the page; set environment.service_workers to "block"',
    "late": "timed out before the request was sent",
    "redirect": "the response is a redirect, which request steps do not follow; give the path that it names",
    "long": RESPONSE_TOO_LONG,
    "network": "the request failed with a network error",
}
_GRACE_SECONDS = 2


async def send_request(step: RequestStep, stage: Stage) -> None:
    stage.awaited = f"a response to {step.method} {step.path}"
    expansion = Expansion(stage.values.saved)
    path = stage.values.with_query(expansion.url(step.path.partition("#")[0]), step.query)
    page = await stage.session.page.evaluate(_LOOK, stage.origin + path)
    if page["origin"] != stage.origin or page["controlled"]:
        raise StepFailed(_REFUSALS["elsewhere" if page["origin"] != stage.origin else "controlled"])
    url = page["url"]
    headers = [[h.name, expansion.admit(await header_value(h, step.step_id, url, stage))] for h in step.headers]
    # A read that the browser answered from its cache would not show what the writes before it did.
    init: JsonObject = {"method": step.method, "headers": headers, "cache": "no-store"}
    if step.has_body:
        init["body"] = json.dumps(expansion.json(step.body), ensure_ascii=False, separators=(",", ":"))
        if not any(header.name.lower() == "content-type" for header in step.headers):
            headers.append(["Content-Type", "application/json"])
    with stage.watching(step.method, urlsplit(url).path, step.save) as watch:
        answer = await _fetch(stage, watch, url, init, keep=bool(step.save or step.expected_text))
        if "refusal" in answer:
            raise StepFailed(_REFUSALS[answer["refusal"]])
        if step.expected_status and answer["status"] not in step.expected_status:
            raise StepFailed(f"expected status {' or '.join(map(str, step.expected_status))}, got {answer['status']}")
        if step.expected_text and not any(each.lower() in answer["text"].lower() for each in step.expected_text):
            raise StepFailed("the response holds none of the expected texts")
        if step.save:
            stage.values.save(step.step_id, step.save, answer["text"], allow_empty=not step.optional)


async def _fetch(stage: Stage, watch: Watch, url: str, init: JsonObject, *, keep: bool) -> JsonObject:
    page, traffic = stage.session.page, stage.traffic
    call = {
        "url": url,
        "origin": stage.origin,
        "deadline": stage.deadline and stage.deadline * 1000,
        "keep": keep,
        "limit": MAX_RESPONSE_CHARACTERS,
        "init": init,
    }
    controller = await page.evaluate_handle("new AbortController()")
    traffic.unfollowed = watch
    try:
        answer: JsonObject = await controller.evaluate(_FETCH, call)
        # The page has its answer a moment before the browser reports that the request ended.
        with suppress(TimeoutError):
            async with asyncio.timeout(_GRACE_SECONDS):
                await traffic.until(lambda: any(exchange.ended for exchange in watch.matches()))
        return answer
    except asyncio.CancelledError:
        # An application that wraps `fetch` may still be holding the request, and may have dropped the signal.
        stage.session.interceptor.refused.add(url)
        with suppress(Error, TimeoutError):
            async with asyncio.timeout(_GRACE_SECONDS):
                await controller.evaluate("controller => controller.abort()")
        raise
    finally:
        traffic.unfollowed = lambda exchange: False
