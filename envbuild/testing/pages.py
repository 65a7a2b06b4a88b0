"""Answer a Playwright page's requests from a sandbox, without a server."""

import asyncio
import html
from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import urljoin, urlsplit

from playwright import async_api, sync_api

from envbuild.environments.engine.messages import Answer, Request
from envbuild.environments.engine.sandbox import Sandbox
from envbuild.serving.http.answers import Rejected
from envbuild.serving.http.service import Service
from envbuild.wire import Pairs

_REDIRECTS = (301, 302, 303, 307, 308)
_MOST_REDIRECTS = 20


def route(target: sync_api.Page | sync_api.BrowserContext, sandbox: Sandbox, origins: Sequence[str] = ()) -> None:
    """Answer requests for `origins`, by default the recorded ones, from the sandbox. Others go their usual way."""
    browser = _Browser(sandbox, origins)

    def handle(intercepted: sync_api.Route, request: sync_api.Request) -> None:
        reply, delay = browser.reply(request, request.all_headers())
        with suppress(sync_api.Error):  # The page has closed.
            if delay:
                request.frame.wait_for_timeout(delay * 1000)
            intercepted.fulfill(**reply)

    target.route(browser.covers, handle)


async def route_async(
    target: async_api.Page | async_api.BrowserContext, sandbox: Sandbox, origins: Sequence[str] = ()
) -> None:
    """`route`, for Playwright's asynchronous API."""
    browser = _Browser(sandbox, origins)

    async def handle(intercepted: async_api.Route, request: async_api.Request) -> None:
        reply, delay = browser.reply(request, await request.all_headers())
        await asyncio.sleep(delay)
        with suppress(async_api.Error):
            await intercepted.fulfill(**reply)

    await target.route(browser.covers, handle)


class _Browser:
    """Playwright does not intercept the request after a redirect, so it would reach the real application.

    So the browser is handed no redirect: a navigation gets a page that moves on, and any other is followed here.
    """

    def __init__(self, sandbox: Sandbox, origins: Sequence[str]) -> None:
        self._service = Service.in_process(sandbox)
        named = [origins] if isinstance(origins, str) else origins or sandbox.environment.model.origins
        self._origins = {_origin(each) for each in named}

    def covers(self, url: str) -> bool:
        return _origin(url) in self._origins

    def reply(
        self, sent: sync_api.Request | async_api.Request, headers: dict[str, str]
    ) -> tuple[dict[str, Any], float]:
        """The arguments for `fulfill`, and the seconds to wait first."""
        url, method, body, waited = sent.url, sent.method, sent.post_data_buffer or b"", 0.0
        cookies: Pairs = ()
        for _ in range(_MOST_REDIRECTS):
            parts = urlsplit(url)
            target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
            answer, delay = self._service.respond(Request(method, target, tuple(headers.items()), body, _origin(url)))
            location, waited = answer.header("location"), waited + delay
            if answer.status not in _REDIRECTS or not location:
                return _fulfilment(answer, cookies), waited
            url = urljoin(url, location)
            cookies += tuple(pair for pair in answer.headers if pair[0] == "set-cookie")
            if answer.status < 307:
                method, body = "GET", b""
            if sent.is_navigation_request() and method == "GET" and url.startswith(("http://", "https://")):
                return _fulfilment(_moving_on(url, answer), cookies), waited
            if not self.covers(url):
                break
            held = [
                *filter(None, headers.get("cookie", "").split("; ")),
                *(text.partition(";")[0] for _, text in cookies),
            ]
            headers = headers | {"cookie": "; ".join({pair.partition("=")[0]: pair for pair in held}.values())}
        lost = Rejected(
            502, "the redirect leads out of the routed origins, or in a circle", "add its origin to `origins`"
        )
        return _fulfilment(lost.answer(), cookies), waited


def _origin(url: str) -> str:
    parts = urlsplit(url)
    default_port = {"http": ":80", "https": ":443"}.get(parts.scheme, "")
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower().removesuffix(default_port)}"


def _moving_on(url: str, redirect: Answer) -> Answer:
    page = f'<!doctype html><a id="to" href="{html.escape(url)}"></a><script>location.replace(to.href)</script>'
    return Answer(200, (redirect.headers[0], ("content-type", "text/html")), page.encode(), redirect.source)


def _fulfilment(answer: Answer, cookies: Pairs) -> dict[str, Any]:
    headers: dict[str, str] = {}
    for name, value in (*cookies, *answer.headers):
        separator = "\n" if name == "set-cookie" else ", "
        headers[name] = f"{headers[name]}{separator}{value}" if name in headers else value
    return {"status": answer.status, "headers": headers, "body": answer.body}
