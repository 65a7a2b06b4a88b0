"""The source takes nothing private from another package, so that no release of one can break it unannounced."""

import ast
import re
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[2] / "envbuild"
# What is private without an underscore: of uvicorn, all but the names that it exports.
PRIVATE = re.compile(r"(^|\.)_(?!_\w+__(\.|$))|^uvicorn\.(?!(Config|Server|run)(\.|$))")
DOCUMENTED = {"os._exit"}


def private_names(source):
    """The private modules and names that are imported, or reached through a name that is."""
    nodes, bound, used = list(ast.walk(ast.parse(source))), {}, set()
    for node in nodes:
        if isinstance(node, ast.Import) or (isinstance(node, ast.ImportFrom) and not node.level):
            for alias in node.names:
                name = f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name
                bound[alias.asname or alias.name] = name
                used.add(name)
    for node in nodes:
        if isinstance(node, ast.Attribute) and (node.attr[0] == "_" or "uvicorn" in bound):
            root, _, rest = ast.unparse(node).partition(".")
            if root in bound and re.fullmatch(r"[\w.]+", rest):
                used.add(f"{bound[root]}.{rest}")
    return sorted(name for name in used - DOCUMENTED if PRIVATE.search(name) and not name.startswith("envbuild."))


def test_the_source_uses_no_private_name_of_another_package():
    found = {path.name: names for path in PACKAGE.rglob("*.py") if (names := private_names(path.read_bytes()))}

    assert found == {}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import httpx._client", ["httpx._client"]),
        ("from yaml import _yaml as fast", ["yaml._yaml"]),
        ("import pandas as pd; pd._libs", ["pandas._libs"]),
        ("from uvicorn.protocols.http import h11_impl", ["uvicorn.protocols.http.h11_impl"]),
        ("import uvicorn; uvicorn.Config; from envbuild.a import _b", []),
        ("from __future__ import annotations; import click; click.__doc__", []),
    ],
)
def test_a_private_name_is_found(source, expected):
    assert private_names(source) == expected
