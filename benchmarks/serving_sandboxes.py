"""Calls a second in process, the cost of a reset and of a sandbox, and how soon a server is ready.

usage: python benchmarks/serving_sandboxes.py [ENV...]

The environment is learned from examples/todo. Each ENV given is also timed from start to first answer.
"""

import argparse
import http.client
import itertools
import json
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import envbuild
from envbuild import Environment, Request, Sandbox

EXAMPLE = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "todo" / "recording.py"))
TODOS, CALLS, ROUNDS, SANDBOXES = 100, 5000, 9, 10_000
SERIAL = itertools.count()


def read(number: int) -> Request:
    return Request.build("GET", f"/api/todos/{number % TODOS + 1}")


def first_read(number: int, todos: int = TODOS) -> Request:
    """A header that is new each time keeps an earlier answer from being reused."""
    return Request.build("GET", f"/api/todos/{number * 7919 % todos + 1}", headers={"x-call": str(next(SERIAL))})


def update(number: int) -> Request:
    return Request.build("PATCH", f"/api/todos/{number % TODOS + 1}", json={"title": f"Errand {number}"})


def create(number: int) -> Request:
    return Request.build("POST", "/api/todos", json={"title": f"Errand {number}"})


def mixed(number: int) -> Request:
    return (create, read, read, read, read, update, read, read, read, read)[number % 10](number)


def seconds_per_call(sandbox: Sandbox, make: Callable[[int], Request]) -> float:
    requests = list(map(make, range(CALLS)))
    began = time.perf_counter()
    statuses = {sandbox.handle(request).status for request in requests}
    elapsed = time.perf_counter() - began
    assert statuses <= {200, 201}, statuses
    return elapsed / CALLS


def seconds_per_reset(environment: Environment) -> float:
    sandbox = environment.sandbox()
    for number in range(100):
        sandbox.handle(create(number))
    began = time.perf_counter()
    sandbox.reset()
    return time.perf_counter() - began


def holding(environment: Environment, todos: int) -> Sandbox:
    sandbox = environment.sandbox()
    for number in range(todos - TODOS):
        sandbox.handle(create(number))
    return sandbox


@contextmanager
def server(folder: Path) -> Iterator[tuple[int, http.client.HTTPConnection]]:
    command = [sys.executable, "-m", "envbuild", "serve", str(folder), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            with closing(http.client.HTTPConnection(process.stdout.readline().split("//")[-1].strip())) as connection:
                yield process.pid, connection
        finally:
            process.kill()


def seconds_until_ready(folder: Path) -> float:
    began = time.perf_counter()
    with server(folder) as (_, connection):
        connection.request("POST", "/__envbuild/reset")
        assert connection.getresponse().status == 200
        return time.perf_counter() - began


def megabytes_with_sandboxes(folder: Path) -> int:
    with server(folder) as (pid, connection):
        for number in range(SANDBOXES):
            headers = {"content-type": "application/json", "x-envbuild-sandbox": f"episode-{number}"}
            connection.request("POST", "/api/todos", create(number).body, headers)
            assert json.load(connection.getresponse())["id"] == TODOS + 1
        return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) // 1000


def median(measure: Callable[..., float], *arguments: object) -> float:
    return statistics.median(measure(*arguments) for _ in range(ROUNDS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("environments", nargs="*", type=Path)
    others = parser.parse_args().environments
    with tempfile.TemporaryDirectory() as scratch:
        folder = EXAMPLE["learn_todos"](Path(scratch), TODOS)
        environment = envbuild.load(folder)
        workloads = {"repeated read": read, "first read": first_read, "update": update, "create": create}
        for name, make in (workloads | {"4 reads to 1 write": mixed}).items():
            seconds = statistics.median(seconds_per_call(environment.sandbox(), make) for _ in range(ROUNDS))
            print(f"{name:44}{1 / seconds:>10,.0f} calls/s")
        for todos in (TODOS, 100_000):
            seconds = median(seconds_per_call, holding(environment, todos), lambda n, todos=todos: first_read(n, todos))
            print(f"{f'first read among {todos:,} entities':44}{seconds * 1e6:>10.1f} µs")
        print(f"{'reset after 100 creates':44}{median(seconds_per_reset, environment) * 1e3:>10.3f} ms")
        print(f"{f'server with {SANDBOXES:,} sandboxes, a create in each':44}{megabytes_with_sandboxes(folder):>10} MB")
        for each in (folder, *others):
            print(f"{f'start to first answer, {each.name}':44}{median(seconds_until_ready, each):>10.2f} s")


if __name__ == "__main__":
    main()
