"""A `Gate` for programs that run uvicorn themselves: `uvicorn.Config(application, http=Connection)`."""

import copy
from functools import lru_cache, partial
from typing import Any

import uvicorn

from envbuild.serving.http.gate import Gate, paced


class Connection(Gate):
    def __init__(self, config: uvicorn.Config, *arguments: Any, **options: Any) -> None:
        inner = _behind_the_gate(config)
        make_protocol: Any = inner.http_protocol_class
        super().__init__(partial(make_protocol, inner, *arguments, **options))


ShortcutConnection = Connection  # its other name in release 0.1


@lru_cache(maxsize=16)
def _behind_the_gate(config: uvicorn.Config) -> uvicorn.Config:
    inner = copy.copy(config)
    inner.app, inner.interface, inner.factory = paced(config.loaded_app), "asgi3", False
    inner.http, inner.reset_contextvars, inner.proxy_headers, inner.loaded = "httptools", False, False, False
    inner.load()
    return inner
