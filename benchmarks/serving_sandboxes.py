"""Calls a second in process, the cost of a reset and of a sandbox, and how soon a server is ready.

usage: python benchmarks/serving_sandboxes.py [--against DIR] [--only calls|episodes] [ENV...]

The environment is learned from examples/todo. Of each ENV given, the recorded example writes, a reset and the
start are timed too. With --against, a checkout of another commit takes turns with this one at the same calls, and
must give the same answers. Calls are timed in CPU seconds, each checkout in a process of its own.
"""

import argparse
import hashlib
import http.client
import itertools
import json
import os
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from urllib.parse import quote, urlencode

import envbuild
from envbuild import Environment, Request, Sandbox

HERE = Path(__file__).resolve().parents[1]
TODOS, CALLS, ROUNDS, PROCESSES, SANDBOXES = 100, 2000, 21, 7, 10_000
SERIAL = itertools.count()
TASK = """
instruction: Finish the new errand.
setup: [{method: POST, path: /api/todos, json: {title: Sweep the yard}}]
expect: {changed: [{type: todo, fields: {done: true}}]}
"""


def read(number: int) -> Request:
    return Request.build("GET", f"/api/todos/{number % TODOS + 1}")


def first_read(number: int, todos: int = TODOS) -> Request:
    """A header that is new each time keeps an earlier answer from being reused."""
    return Request.build("GET", f"/api/todos/{number * 7919 % todos + 1}", headers={"x-call": str(next(SERIAL))})


def update(number: int) -> Request:
    return Request.build("PATCH", f"/api/todos/{number % TODOS + 1}", json={"title": f"Errand {number}"})


def create(number: int) -> Request:
    return Request.build("POST", "/api/todos", json={"title": f"Errand {number}"})


def writes(number: int) -> Request:
    return (create, update)[number % 2](number)


def mixed(number: int) -> Request:
    return (create, read, read, read, read, update, read, read, read, read)[number % 10](number)


WORKLOADS = {
    "repeated read": read,
    "first read": first_read,
    "update": update,
    "create": create,
    "creates and updates": writes,
    "4 reads to 1 write": mixed,
}


def seconds_per_call(sandbox: Sandbox, requests: list[Request]) -> float:
    began = time.process_time()
    statuses = {sandbox.handle(request).status for request in requests}
    elapsed = time.process_time() - began
    assert statuses <= {200, 201}, statuses
    return elapsed / len(requests)


def digest_of_answers(sandbox: Sandbox, requests: list[Request]) -> str:
    """Each answer must also show what was sent."""
    digest = hashlib.sha256()
    for request in requests:
        answer = sandbox.handle(request)
        assert answer.json().items() >= json.loads(request.body or "{}").items(), answer
        digest.update(b"%d %s" % (answer.status, answer.body))
    return digest.hexdigest()


def work(folder: Path) -> None:
    """Time each workload that a line of the input names, with the checkout that this process imported."""
    if not (folder / "todo").exists():
        learned(Path(envbuild.__file__).parents[1], folder)
    environment = envbuild.load(folder / "todo")
    digests: dict[str, str] = {}
    for name in map(str.strip, sys.stdin):
        if name not in digests:  # The same calls after a reset get the same answers. This also warms the process up.
            digests[name] = digest_of_answers(environment.sandbox(), list(map(WORKLOADS[name], range(CALLS))))
        seconds = seconds_per_call(environment.sandbox(), list(map(WORKLOADS[name], range(CALLS))))
        print(json.dumps([seconds, digests[name]]), flush=True)


def learned(checkout: Path, output: Path) -> Path:
    return runpy.run_path(str(checkout / "examples" / "todo" / "recording.py"))["learn_todos"](output, TODOS)


@contextmanager
def worker(checkout: Path, folder: Path) -> Iterator[Callable[[str], tuple[float, str]]]:
    command = [sys.executable, __file__, "--work", str(folder)]
    variables = os.environ | {"PYTHONPATH": str(checkout.resolve())}
    with subprocess.Popen(command, env=variables, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def run(workload: str) -> tuple[float, str]:
            print(workload, file=process.stdin, flush=True)
            return json.loads(process.stdout.readline() or sys.exit(f"the calls failed in {checkout}"))

        yield run


def rounds_of(checkouts: list[Path], scratch: Path) -> dict[str, list[list[tuple[float, str]]]]:
    """One process may be a twentieth faster than the next, so each checkout gets several."""
    places = [(each, scratch / str(at)) for at, each in enumerate(checkouts)]
    for place in places:
        with worker(*place):  # This one only learns, since a server does not carry the learner's objects.
            pass
    rounds = {name: [] for name in WORKLOADS}
    for _ in range(PROCESSES):
        with ExitStack() as stack:
            workers = [stack.enter_context(worker(*place)) for place in places]
            for name in WORKLOADS:
                rounds[name] += [[run(name) for run in workers] for _ in range(ROUNDS // PROCESSES)]
    return rounds


def compare_calls(checkouts: list[Path], scratch: Path) -> None:
    """The ratio is the median of those within each round, so a core whose speed drifts does not move it."""
    for name, rounds in rounds_of(checkouts, scratch).items():
        assert len({digest for each in rounds for _, digest in each}) == 1, f"the answers to '{name}' differ"
        own, *others = ([seconds for seconds, _ in each] for each in zip(*rounds, strict=True))
        figures = f"{1 / statistics.median(own):>10,.0f} calls/s"
        for checkout, theirs in zip(checkouts[1:], others, strict=True):
            ratio = statistics.median(other / mine for mine, other in zip(own, theirs, strict=True))
            figures += f"   {ratio:.2f} times {checkout.resolve().name} ({1 / statistics.median(theirs):,.0f})"
        show(name, figures)


def after(environment: Environment, requests: list[Request], task: str | None = None) -> Sandbox:
    sandbox = environment.sandbox(task=task)
    for request in requests:
        sandbox.handle(request)
    return sandbox


def seconds_per_reset(environment: Environment, requests: list[Request], task: str | None = None) -> float:
    sandbox = after(environment, requests, task)
    assert any(sandbox.changes().values()), "the calls wrote nothing"
    began = time.perf_counter()
    sandbox.reset(task=task)
    elapsed = time.perf_counter() - began
    assert not any(sandbox.changes().values())
    return elapsed


def example_writes(environment: Environment) -> list[Request]:
    """The recorded example of each create and update that the rules answer, one after another."""
    sandbox, requests = environment.sandbox(), []
    for operation in environment.model.operations:
        example = operation.example
        if operation.kind in ("create", "update") and example.get("encoding") == "json":
            path = operation.path.format(**{name: quote(str(each)) for name, each in example.get("path", {}).items()})
            query = urlencode(example.get("query", {}), doseq=True)
            request = Request.build(operation.method, f"{path}?{query}".rstrip("?"), json=example.get("body"))
            answer = sandbox.handle(request)
            requests += [request] * (answer.source == "state" and answer.status < 300)
    return requests


def seconds_per_write(environment: Environment, requests: list[Request]) -> float:
    began = time.process_time()
    after(environment, requests)
    return (time.process_time() - began) / len(requests)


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


def megabytes_with_sandboxes(folder: Path, write: Request) -> int:
    """Each sandbox must answer the write as the first did."""
    with server(folder) as (pid, connection):
        answers = set()
        for number in range(SANDBOXES):
            headers = dict(write.headers) | {"x-envbuild-sandbox": f"episode-{number}"}
            connection.request(write.method, write.target, write.body, headers)
            answer = connection.getresponse()
            answers.add((answer.status < 300, answer.read()))
        assert [succeeded for succeeded, _ in answers] == [True], answers
        return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) // 1000


def median(measure: Callable[..., float], *arguments: object, rounds: int = 5) -> float:
    return statistics.median(measure(*arguments) for _ in range(rounds))


def show(name: str, figure: str) -> None:
    print(f"{name:52}{figure}", flush=True)


def show_todos(folder: Path) -> None:
    (folder / "tasks").mkdir()
    (folder / "tasks" / "finish.yaml").write_text(TASK)
    environment = envbuild.load(folder)
    for todos in (TODOS, 100_000):
        sandbox = after(environment, list(map(create, range(todos - TODOS))))
        rounds = (seconds_per_call(sandbox, [first_read(each, todos) for each in range(CALLS)]) for _ in range(ROUNDS))
        show(f"first read among {todos:,} entities", f"{statistics.median(rounds) * 1e6:>10.1f} µs")
    for count, task in ((100, None), (20_000, None), (20_000, "finish")):
        seconds = median(seconds_per_reset, environment, list(map(writes, range(count))), task)
        show(f"reset {'to a task ' if task else ''}after {count:,} writes", f"{seconds * 1e3:>10.3f} ms")
    show_server(folder, create(0))


def show_other(folder: Path) -> None:
    environment = envbuild.load(folder)
    if not (requests := example_writes(environment)):
        show_server(folder, None)
        return
    seconds = median(seconds_per_write, environment, requests, rounds=ROUNDS)
    show(f"{folder.name}: {len(requests)} example writes", f"{1 / seconds:>10,.0f} calls/s")
    seconds = median(seconds_per_reset, environment, list(itertools.islice(itertools.cycle(requests), 3000)), rounds=3)
    show(f"{folder.name}: reset after 3,000 of them", f"{seconds * 1e3:>10.3f} ms")
    show_server(folder, requests[0])


def show_server(folder: Path, write: Request | None) -> None:
    if write:
        megabytes = megabytes_with_sandboxes(folder, write)
        show(f"{folder.name}: {SANDBOXES:,} sandboxes, a write in each", f"{megabytes:>10} MB")
    show(f"{folder.name}: start to first answer", f"{median(seconds_until_ready, folder):>10.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("environments", nargs="*", type=Path)
    parser.add_argument("--against", type=Path, action="append", default=[], metavar="DIR")
    parser.add_argument("--only", choices=["calls", "episodes"])
    parser.add_argument("--work", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.work:
        work(options.work)
        return
    for checkout in options.against:
        if not (checkout / "envbuild" / "__init__.py").is_file():
            parser.error(f"{checkout} is no checkout of envbuild; make one with `git worktree add DIR COMMIT`")
    if options.only != "episodes":
        with tempfile.TemporaryDirectory() as scratch:
            compare_calls([HERE, *options.against], Path(scratch))
    if options.only != "calls":
        with tempfile.TemporaryDirectory() as scratch:
            show_todos(learned(HERE, Path(scratch)))
        for folder in options.environments:
            show_other(folder)


if __name__ == "__main__":
    main()
