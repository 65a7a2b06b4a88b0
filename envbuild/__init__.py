"""Record a web application once and get a stand-in that behaves like it."""

import importlib
import sys
from typing import TYPE_CHECKING, Any

from envbuild.moved import FormerPaths

if TYPE_CHECKING:
    from envbuild.environments.engine.messages import Answer, Request
    from envbuild.environments.engine.sandbox import Environment, Sandbox
    from envbuild.environments.seeding.run import seed
    from envbuild.environments.storage.files import load
    from envbuild.errors import EnvbuildError
    from envbuild.learn.report import Report
    from envbuild.learn.run import learn

__all__ = ["Answer", "EnvbuildError", "Environment", "Report", "Request", "Sandbox", "learn", "load", "seed"]

# It goes first, or the modules of a moved package would be loaded a second time under their former names.
sys.meta_path.insert(0, FormerPaths())

_HOMES = {
    "Answer": "environments.engine.messages",
    "EnvbuildError": "errors",
    "Environment": "environments.engine.sandbox",
    "Report": "learn.report",
    "Request": "environments.engine.messages",
    "Sandbox": "environments.engine.sandbox",
    "load": "environments.storage.files",
    "seed": "environments.seeding.run",
}


def __getattr__(name: str) -> Any:
    # Importing on first use keeps the command line's start-up short.
    if name == "learn":
        return importlib.import_module("envbuild.learn")
    if name in _HOMES:
        return getattr(importlib.import_module(f"envbuild.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'envbuild' has no attribute {name!r}")
