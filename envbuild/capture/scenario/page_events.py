"""Record what a page and its popups do apart from HTTP."""

from collections.abc import Collection
from contextlib import suppress

from playwright.async_api import ConsoleMessage, Dialog, Download, Error, Frame, Page, Request, WebSocket, Worker

from envbuild.capture.scenario.events import EventLog
from envbuild.capture.scenario.observed import Bytes, Text, Url
from envbuild.jsontypes import Json

MAX_LISTENER_OWNERS = 2048


class PageRecorder:
    def __init__(self, root: Page, log: EventLog, families: Collection[str]) -> None:
        self.pages = [root]
        self.stopped = False
        self.dismissed_a_dialog = False
        self._log, self._families = log, families
        self._live: set[Page | WebSocket | Worker] = set()
        self._watch(root)
        root.context.on("dialog", self._dialog)

    def owns(self, request: Request) -> bool:
        """Whether a request came from these pages, and not from another tab of a shared browser."""
        try:
            return request.frame.page in self.pages
        except Error:  # a popup's first request has no frame yet, and a service worker's never has
            return False

    def _emit(self, family: str, kind: str, **fields: Json) -> None:
        if family in self._families and not self.stopped:
            self._log.add(kind, fields)

    def _opened(self, owner: Page | WebSocket | Worker, family: str, name: str, verb: str = "opened") -> bool:
        """Record that `owner` exists and when it closes, unless too many are open to listen to."""
        if len(self._live) >= MAX_LISTENER_OWNERS:
            if family in self._families:
                self._log.omit(f"{name}-{verb}", "max-listener-owners")
            return False

        def closed(_: object) -> None:
            self._live.discard(owner)
            self._emit(family, f"{name}-closed", url=Url(owner.url))

        self._live.add(owner)
        self._emit(family, f"{name}-{verb}", url=Url(owner.url))
        owner.on("close", closed)
        return True

    def _watch(self, page: Page) -> None:
        page.on("popup", self._popup)
        page.on("download", self._download)
        if "console" in self._families:
            page.on("console", self._console)
        page.on("pageerror", self._page_error)
        page.on("websocket", self._websocket)
        page.on("worker", self._worker)
        page.on("frameattached", lambda frame: self._frame("frame-attached", frame))
        page.on("framedetached", lambda frame: self._frame("frame-detached", frame))
        page.on("framenavigated", lambda frame: self._frame("frame-navigated", frame))

    def _popup(self, page: Page) -> None:
        self.pages.append(page)
        if self._opened(page, "popups", "popup"):
            self._watch(page)

    async def _dialog(self, dialog: Dialog) -> None:
        """No step can answer one. Left to itself, Playwright would also close those of somebody else's tabs."""
        if dialog.page is None or dialog.page in self.pages or await dialog.page.opener() in self.pages:
            leaving = dialog.type == "beforeunload"
            self.dismissed_a_dialog |= not leaving
            with suppress(Error):
                await (dialog.accept() if leaving else dialog.dismiss())

    async def _download(self, download: Download) -> None:
        name = Text(download.suggested_filename)
        self._emit("downloads", "download-cancelled", url=Url(download.url), suggested_filename=name)
        with suppress(Error):
            await download.cancel()

    def _console(self, message: ConsoleMessage) -> None:
        self._emit("console", "console", level=message.type, text=Text(message.text), url=Url(message.location["url"]))

    def _page_error(self, error: Error) -> None:
        self._emit("page-errors", "page-error", message=Text(error.message), stack=Text(error.stack or ""))

    def _frame(self, kind: str, frame: Frame) -> None:
        self._emit("frames", kind, url=Url(frame.url), name=Text(frame.name))

    def _worker(self, worker: Worker) -> None:
        self._opened(worker, "workers", "worker", "created")

    def _websocket(self, socket: WebSocket) -> None:
        def frame(kind: str, payload: str | bytes) -> None:
            content = {"payload_text": Text(payload)} if isinstance(payload, str) else {"payload": Bytes(payload)}
            self._emit("websockets", kind, url=Url(socket.url), **content)

        if "websockets" in self._families and self._opened(socket, "websockets", "websocket"):
            socket.on("framesent", lambda payload: frame("websocket-frame-sent", payload))
            socket.on("framereceived", lambda payload: frame("websocket-frame-received", payload))
