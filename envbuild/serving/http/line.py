"""The transport that a `Gate` gives uvicorn in place of the socket's own."""

import asyncio
from collections.abc import Callable
from typing import Any


class Line:
    """While it is `muted`, uvicorn can neither write to it nor close it.

    An answer's head and body go out in one write, which saves a system call and a packet.
    """

    def __init__(self, transport: asyncio.Transport, regulate: Callable[[], None]) -> None:
        self._transport, self._regulate = transport, regulate
        self._soon = asyncio.get_running_loop().call_soon
        self._unsent: list[bytes] = []
        self.is_closing = transport.is_closing
        self.writable = True
        self.muted = self.paused = False

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write(self, data: bytes) -> None:
        if self.writable and not self.muted:
            if not self._unsent:
                self._soon(self.flush)
            self._unsent.append(data)

    def flush(self) -> None:
        if self._unsent:
            data, self._unsent = b"".join(self._unsent), []
            if not self.is_closing():
                self._transport.write(data)

    def close(self) -> None:
        if not self.muted:
            self.flush()
            self._transport.close()

    def pause_reading(self) -> None:
        self.paused = True
        self._regulate()

    def resume_reading(self) -> None:
        self.paused = False
        self._regulate()
