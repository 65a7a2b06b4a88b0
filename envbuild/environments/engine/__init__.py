"""Request in, answer out, with no I/O."""

import importlib


def __getattr__(name: str) -> object:
    # In release 0.1 this was the module that is now `answering`.
    if name in ("Engine", "written_topics"):
        return getattr(importlib.import_module(f"{__name__}.answering"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
