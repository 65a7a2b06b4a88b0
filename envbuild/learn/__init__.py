"""Transactions -> routes -> entities -> rules -> checked model. `pipeline.py` lists the passes."""

import sys
from types import ModuleType
from typing import Any


class _CallablePackage(ModuleType):
    """`envbuild.learn` names both this package and the function in `run.py`, whichever was imported first."""

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        from envbuild.environments.engine.watching import unwatched
        from envbuild.learn.run import learn

        with unwatched():
            return learn(*arguments, **options)


sys.modules[__name__].__class__ = _CallablePackage
