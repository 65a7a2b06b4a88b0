"""A program that was written against release 0.1 still imports."""

import importlib
import pkgutil
import subprocess
import sys
from pathlib import Path

import pytest

# Each module of the release outside the learner's insides, with the names that its manual and examples took from it.
RELEASED = [
    line.split() for line in Path(__file__).with_name("format_1").joinpath("modules.txt").read_text().splitlines()
]


def test_every_released_module_imports_with_the_names_in_use():
    missing = [
        f"{module}.{name}"
        for module, *names in RELEASED
        for name in names
        if not pkgutil.resolve_name(f"{module}.{name}")
    ]
    modules = [importlib.import_module(module) for module, *_ in RELEASED]

    assert missing == []
    assert len({module.__file__ for module in modules}) == len({id(module) for module in modules})


@pytest.mark.parametrize(
    ("former", "present"),
    [
        ("bodies", "codecs.bodies"),
        ("toolbox", "serving.toolbox"),
        ("environments.files", "environments.storage.files"),
        ("environments.server", "serving.http"),
        ("environments.server.journal", "serving.http.journal"),
        ("learn.graph.build", "graph.build"),
    ],
)
def test_a_former_path_gives_the_very_module(former, present):
    module = importlib.import_module(f"envbuild.{former}")

    assert module is importlib.import_module(f"envbuild.{present}")
    assert module.__spec__.name == f"envbuild.{present}"


def test_a_module_that_became_a_package_keeps_its_names():
    from envbuild.environments.engine import Engine, answering

    assert Engine is answering.Engine


def test_a_module_that_never_was_is_not_found():
    with pytest.raises(ModuleNotFoundError, match=r"envbuild\.environments\.server\.nothing"):
        importlib.import_module("envbuild.environments.server.nothing")


def test_former_paths_load_nothing_until_they_are_used():
    program = """
import sys, envbuild
assert [name for name in sorted(sys.modules) if name.startswith("envbuild.")] == ["envbuild.moved"]
import envbuild.environments.server.trust
from envbuild import bodies
assert envbuild.environments.server.trust.Trust and bodies.decode_body
"""
    subprocess.run([sys.executable, "-c", program], check=True, cwd=Path(__file__).parents[2])
