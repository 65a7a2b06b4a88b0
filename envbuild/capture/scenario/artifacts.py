"""Snapshots of the page after a step."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress

from playwright.async_api import Error

from envbuild.capture.scenario import schema
from envbuild.capture.scenario.observed import Document, StorageEntry, Text, Url, encoded
from envbuild.capture.scenario.session import Session
from envbuild.jsontypes import Json, JsonObject

# As JSON text, so that an unpaired surrogate survives the way out of the page.
WEB_STORAGE = """() => JSON.stringify([localStorage, sessionStorage].map(area =>
    Array.from({length: area.length}, (_, index) => [area.key(index), area.getItem(area.key(index))])))"""


async def _screenshot(session: Session) -> JsonObject:
    return {**encoded(await session.page.screenshot()), "media_type": "image/png"}


async def _dom(session: Session) -> Document:
    return Document(await session.page.content())


async def _accessibility(session: Session) -> Document:
    return Document(await session.page.locator(":root").aria_snapshot())


async def _url(session: Session) -> Url:
    return Url(session.page.url)


async def _history(session: Session) -> JsonObject:
    history = await session.cdp.send("Page.getNavigationHistory")
    entries = [{"url": Url(entry["url"]), "title": Text(entry["title"])} for entry in history["entries"]]
    return {"length": len(entries), "current_index": history["currentIndex"], "entries": entries}


async def _storage(session: Session) -> JsonObject:
    def scope(cookie: JsonObject) -> JsonObject:
        flags = {"secure": cookie["secure"], "http_only": cookie["httpOnly"], "same_site": cookie.get("sameSite")}
        return {"domain": Text(cookie["domain"]), "path": Text(cookie["path"]), **flags}

    cookies = (await session.cdp.send("Network.getCookies", {"urls": [session.page.url]}))["cookies"]
    local, per_tab = json.loads(await session.page.evaluate(WEB_STORAGE))
    return {
        "fingerprint_version": 2,
        "cookies": [StorageEntry(cookie["name"], cookie["value"], scope(cookie)) for cookie in cookies],
        "local_storage": [StorageEntry(name, value, {}) for name, value in local],
        "session_storage": [StorageEntry(name, value, {}) for name, value in per_tab],
    }


_READERS: dict[str, Callable[[Session], Awaitable[Json]]] = {
    "screenshot": _screenshot,
    "dom": _dom,
    "accessibility": _accessibility,
    "url": _url,
    "history": _history,
    "storage": _storage,
}


def plans_secrets(scenario: schema.Scenario) -> bool:
    """Whether a step will learn a secret. An earlier screenshot could show it, and pixels cannot be redacted."""
    from_page = schema.CookieValue | schema.StoredValue | schema.BasicCredentials
    return any(
        any(save.secret for save in schema.saves_of(action))
        or (isinstance(action, schema.RequestStep) and any(isinstance(h.value, from_page) for h in action.headers))
        for action in scenario.actions
    )


def missing_artifacts(wanted: Collection[str], reason: str) -> JsonObject:
    return {name: _missing(reason) if name in wanted else {"state": "not_requested"} for name in _READERS}


async def take_artifacts(session: Session, wanted: Collection[str], timeout_ms: int, *, pixels: bool) -> JsonObject:
    artifacts = missing_artifacts(wanted, "withheld: the page may show a secret, and pixels cannot be redacted")
    names = [name for name in _READERS if name in wanted and (pixels or name != "screenshot")]
    taken = await asyncio.gather(*(_take(session, name, timeout_ms) for name in names))
    return artifacts | dict(zip(names, taken, strict=True))


async def _take(session: Session, name: str, timeout_ms: int) -> JsonObject:
    try:
        async with asyncio.timeout(timeout_ms / 1000):
            with suppress(Error):
                return {"state": "captured", "value": await _READERS[name](session)}
            # The usual cause is a navigation under way.
            await session.page.wait_for_load_state("domcontentloaded")
            return {"state": "captured", "value": await _READERS[name](session)}
    except TimeoutError:
        return _missing(f"the page did not give it within {timeout_ms} ms")
    except Error:
        return _missing("the page could not give it")


def _missing(reason: str) -> JsonObject:
    return {"state": "missing", "reason": reason}
