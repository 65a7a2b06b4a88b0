"""Reach a sandbox from a test: by httpx, requests or Playwright, or on a port. pytest's fixtures are in `plugin`."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from envbuild.testing.background import serve
    from envbuild.testing.interception import intercept
    from envbuild.testing.pages import route, route_async
    from envbuild.testing.transport import Transport

__all__ = ["Transport", "intercept", "route", "route_async", "serve"]

_HOMES = {
    "Transport": "transport",
    "intercept": "interception",
    "route": "pages",
    "route_async": "pages",
    "serve": "background",
}


def __getattr__(name: str) -> Any:
    # Every pytest run imports this package for the plugin, so it loads nothing until it is asked.
    if name in _HOMES:
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
