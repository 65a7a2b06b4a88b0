"""Imports run one way, only the command line prints, and the public names stay as they are."""

import ast
import json
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

import envbuild

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "envbuild"
LAYERS = [
    "codecs",
    "rules",
    "capture",
    "graph",
    "environments",
    "serving",
    "warnings",
    "learn",
    "review",
    "explore",
    "workflows",
    "testing",
    "cli",
]
TERMINAL = {"print", "sys.stdout", "sys.stderr"}

SERVE_ONE_CALL = """
import http.client, json, os, socket, sys, threading, time
from envbuild.cli import main

def call(port):
    status = None
    for _ in range(1200):
        try:
            connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
            connection.request("GET", "/api/v1/orgs")
            status = connection.getresponse().status
            break
        except OSError:
            time.sleep(0.05)
    with open(sys.argv[2], "w") as report:
        json.dump({"status": status, "modules": list(sys.modules)}, report)
    os._exit(0)

with socket.socket() as free:
    free.bind(("127.0.0.1", 0))
    port = free.getsockname()[1]
threading.Thread(target=call, args=[port], daemon=True).start()
main(["serve", sys.argv[1], "--port", str(port)])
"""


def nodes(folder):
    paths = sorted(folder.rglob("*.py"))
    assert paths
    for path in paths:
        for node in ast.walk(ast.parse(path.read_bytes())):
            yield path.relative_to(ROOT), node


def imported(path, node):
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        module = resolve_name("." * node.level + (node.module or ""), ".".join(path.parent.parts))
        return [f"{module}.{alias.name}" for alias in node.names]
    return []


def is_under(name, package):
    return f"{name}.".startswith(f"{package}.")


@pytest.mark.parametrize("package", LAYERS)
def test_a_package_imports_only_those_below_it(package):
    above = [f"envbuild.{each}" for each in LAYERS[LAYERS.index(package) + 1 :]]
    offenders = [
        f"{path}:{node.lineno}"
        for path, node in nodes(PACKAGE / package)
        if any(is_under(name, each) for name in imported(path, node) for each in above)
    ]

    assert offenders == []


def test_every_package_has_its_layer():
    assert {each.parent.name for each in PACKAGE.glob("*/__init__.py")} == set(LAYERS)


def test_only_the_command_line_prints():
    def reaches_terminal(path, node):
        if isinstance(node, ast.Name):
            return node.id in TERMINAL
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            return f"{node.value.id}.{node.attr}" in TERMINAL
        packages = {*TERMINAL, "click", "rich.console", "rich.print"}
        return any(is_under(name, package) for name in imported(path, node) for package in packages)

    offenders = [
        f"{path}:{node.lineno}"
        for path, node in nodes(PACKAGE)
        if path.parts[1] not in ("cli", "__main__.py") and reaches_terminal(path, node)
    ]

    assert offenders == []


def test_serving_loads_neither_the_learner_nor_heavy_libraries(tmp_path):
    command = [sys.executable, "-c", SERVE_ONE_CALL, ROOT / "environments/gitea", tmp_path / "report.json"]
    subprocess.run(command, check=True, timeout=120)

    report = json.loads((tmp_path / "report.json").read_text())
    assert report["status"] == 200
    assert {"envbuild.learn", "networkx", "pandas", "playwright"}.intersection(report["modules"]) == set()


def test_the_public_names_are_held():
    names = ["Answer", "EnvbuildError", "Environment", "Report", "Request", "Sandbox", "learn", "load", "seed"]

    assert envbuild.__all__ == names
    assert [name for name in names if not callable(getattr(envbuild, name))] == []
