"""Record a web application once and get a stand-in that behaves like it."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from envbuild.environments.files import load
    from envbuild.environments.messages import Answer, Request
    from envbuild.environments.sandbox import Environment, Sandbox
    from envbuild.errors import EnvbuildError
    from envbuild.learn.report import Report
    from envbuild.learn.run import learn

__all__ = ["Answer", "EnvbuildError", "Environment", "Report", "Request", "Sandbox", "learn", "load"]

_HOMES = {
    "Answer": "environments.messages",
    "EnvbuildError": "errors",
    "Environment": "environments.sandbox",
    "Report": "learn.report",
    "Request": "environments.messages",
    "Sandbox": "environments.sandbox",
    "load": "environments.files",
}


def __getattr__(name: str) -> Any:
    # Importing on first use keeps the command line's start-up short.
    if name == "learn":
        return importlib.import_module("envbuild.learn")
    if name in _HOMES:
        return getattr(importlib.import_module(f"envbuild.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'envbuild' has no attribute {name!r}")
