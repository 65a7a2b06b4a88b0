"""Put cookies and web storage in place before a page's own scripts run."""

import json
from collections import defaultdict
from contextlib import suppress
from urllib.parse import urlsplit

from playwright.async_api import BrowserContext, CDPSession, Error, StorageState

from envbuild.capture.scenario.schema import Storage
from envbuild.capture.scenario.values import Values
from envbuild.jsontypes import JsonObject

_PAUSE_FUNCTION = "envbuildSeed"


async def seed_cookies(context: BrowserContext, storage: Storage, values: Values) -> None:
    for cookie in storage.cookies:
        # Given a URL in place of a domain and path, Playwright would overrule `secure`.
        destination = urlsplit(cookie.destination.url)
        host = destination.hostname or ""
        await context.add_cookies(
            [
                {
                    "name": cookie.name,
                    "value": values.resolve(cookie.value),
                    "domain": f"[{host}]" if ":" in host else host,
                    "path": destination.path.rpartition("/")[0] or "/",
                    "httpOnly": cookie.http_only,
                    "secure": cookie.secure,
                    "sameSite": cookie.same_site,
                }
            ]
        )


class WebStorageSeeds:
    """Seeds each origin once, so that what the application then changes or deletes stays so.

    A script that ran in every document could remember having run only by leaving a mark in the storage.
    So each new document pauses in the debugger, and the memory is kept here.
    """

    def __init__(self, storage: Storage, values: Values) -> None:
        self.pending: defaultdict[str, dict[str, dict[str, str]]] = defaultdict(dict)
        for kind, areas in (("localStorage", storage.local_storage), ("sessionStorage", storage.session_storage)):
            for area in areas:
                for entry in area.entries:
                    self.pending[area.origin].setdefault(kind, {})[entry.name] = values.resolve(entry.value)
        self.declared = bool(self.pending)

    def take_local_storage(self) -> StorageState:
        """For a context that does not exist yet, which can be born with it, popups and frames included."""
        state: StorageState = {"cookies": [], "origins": []}
        for origin, areas in list(self.pending.items()):
            if entries := areas.pop("localStorage", None):
                items = [{"name": name, "value": value} for name, value in entries.items()]
                state["origins"].append({"origin": origin, "localStorage": items})  # type: ignore[typeddict-item]
            if not areas:
                del self.pending[origin]
        return state

    async def install(self, cdp: CDPSession) -> None:
        if self.pending:
            cdp.on("Debugger.paused", lambda pause: self._seed(cdp, pause))
            await cdp.send("Page.enable")
            await cdp.send("Debugger.enable")
            script = {"source": f"(function {_PAUSE_FUNCTION}() {{ debugger; }})()", "worldName": _PAUSE_FUNCTION}
            await cdp.send("Page.addScriptToEvaluateOnNewDocument", script)

    async def _seed(self, cdp: CDPSession, pause: JsonObject) -> None:
        top = pause["callFrames"][0]

        async def evaluate(expression: str) -> JsonObject:
            call = {"callFrameId": top["callFrameId"], "expression": expression}
            return await cdp.send("Debugger.evaluateOnCallFrame", call)

        with suppress(Error):
            if top["functionName"] == _PAUSE_FUNCTION:
                origin = (await evaluate("location.origin"))["result"].get("value")
                writes = (
                    f"{kind}.setItem({json.dumps(name)}, {json.dumps(value)});"
                    for kind, entries in self.pending.get(origin, {}).items()
                    for name, value in entries.items()
                )
                if origin in self.pending and "exceptionDetails" not in await evaluate("".join(writes)):
                    del self.pending[origin]
        with suppress(Error):
            await cdp.send("Debugger.resume" if self.pending else "Debugger.disable")
