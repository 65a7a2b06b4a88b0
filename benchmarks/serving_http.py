"""Requests a second over HTTP, with every answer checked.

usage: python benchmarks/serving_http.py [--compare peers|servers|workers] [--seconds 2] [--rounds 3] [--peers DIR]

peers    envbuild, a bare ASGI handler on the same server, json-server and WireMock. Needs Node.js, npm and Java.
         The peers are installed into DIR unless they are there.
servers  envbuild and the bare handler on uvicorn and on granian. Needs `pip install granian`.
workers  envbuild with one worker and with one for each core. Here the servers and wrk share all the cores.

Needs Linux, two cores and wrk. Each server has the first core and wrk the second. Servers take turns within each
round, and the median is shown. envbuild serves what it learned from the bare handler. The peers have no sandboxes, and
are not charged for them.
"""

import argparse
import itertools
import json
import os
import runpy
import shutil
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import httpx

HERE = Path(__file__).resolve().parent
EXAMPLE = HERE.parent / "examples" / "todo"
RECORDING = runpy.run_path(str(EXAMPLE / "recording.py"))
PEERS = ["json-server@0.17.4", "wiremock@3.13.2"]
TODOS, SANDBOXES, CONNECTIONS = 100, 1000, 16
PAGE = "/api/todos?done=false&_page=2&_limit=10"
JAVA_WARM_UP_SECONDS = 90  # Its compiler shares the one core.


class Call(NamedTuple):
    method: str
    target: str
    sandbox: str = ""
    todos: int = 1  # in the answer
    body: str = ""


def read(number: int, sandbox: str = "") -> Call:
    return Call("GET", f"/api/todos/{number % TODOS + 1}", sandbox)


def update(number: int, sandbox: str = "") -> Call:
    """No two numbers give the same title, so each update changes something."""
    title = f"Errand {number} ({number % TODOS + 1})"
    return read(number, sandbox)._replace(method="PATCH", body=json.dumps({"title": title}))


def in_sandboxes(then: Call | None = None) -> list[Call]:
    named = [(number, f"episode-{number % SANDBOXES}") for number in range(2 * SANDBOXES)]
    return [call for n, name in named for call in (update(n, name), (then or read(n))._replace(sandbox=name))]


WORKLOADS = {
    "read": [read(number) for number in range(TODOS)],
    "update, read": [call for number in range(2 * TODOS) for call in (update(number), read(number))],
    "update": [update(number) for number in range(2 * TODOS)],
    "update, page": [call for number in range(2 * TODOS) for call in (update(number), Call("GET", PAGE, todos=10))],
    "sandboxes": in_sandboxes(),
    "create": [Call("POST", "/api/todos", body='{"title": "New errand", "done": false}')],  # last, as it adds rows
}
FOR_WORKERS = {
    "one sandbox": WORKLOADS["update, read"],
    "sandboxes": WORKLOADS["sandboxes"],
    "sandboxes, list": in_sandboxes(Call("GET", "/api/todos", todos=TODOS)),
}


@dataclass
class Server:
    name: str
    url: str
    session: int
    created: int = 0  # creates that it has answered

    @property
    def keeps_state(self) -> bool:
        return self.name != "WireMock"

    def cpu_seconds(self) -> float:
        ticks = 0
        for path in Path("/proc").glob("[0-9]*/stat"):
            with suppress(OSError):
                fields = path.read_text().rpartition(")")[2].split()
                ticks += int(fields[11]) + int(fields[12]) if int(fields[3]) == self.session else 0
        return ticks / os.sysconf("SC_CLK_TCK")


def envbuild_serve(environment: Path, *options: object) -> list:
    return [sys.executable, "-m", "envbuild", "serve", environment, *options, "--port"]


def peer_commands(environment: Path, folder: Path, peers: Path) -> dict[str, list]:
    """Each server's command, to which the port is added."""
    if not (peers / "node_modules" / "json-server").exists():
        subprocess.run(["npm", "install", "--silent", "--prefix", peers, *PEERS], check=True)
    todos = RECORDING["Todos"](TODOS)
    # From a .js file json-server keeps its data in memory, which is its fastest way.
    (folder / "db.js").write_text(f"module.exports = () => ({json.dumps({'todos': todos.listed('')})})")
    (folder / "routes.json").write_text('{"/api/*": "/$1"}')
    write_stubs(folder, todos.listed(PAGE.partition("?")[2]))
    json_server = [peers / "node_modules/.bin/json-server", "db.js", "-r", "routes.json", "--no-gzip", "--no-cors"]
    jar = next((peers / "node_modules/wiremock/build").glob("*.jar"))
    lean = ["--no-request-journal", "--disable-request-logging", "--disable-gzip"]
    return {
        "envbuild": envbuild_serve(environment),
        "bare": [sys.executable, EXAMPLE / "app.py", "--todos", TODOS],
        "json-server": [*json_server, "-q", "-H", "127.0.0.1", "-p"],
        "WireMock": ["java", "-jar", jar, "--root-dir", folder, *lean, "--bind-address", "127.0.0.1", "--port"],
    }


def host_commands(environment: Path) -> dict[str, list]:
    return {
        name + host: [sys.executable, HERE / "serving_hosts.py", host, served]
        for name, served in (("", environment), ("bare, ", "bare"))
        for host in ("listener", "httptools", "h11", "granian-asgi", "granian-rsgi")
    }


def write_stubs(folder: Path, page: list[dict]) -> None:
    """WireMock keeps no state, and tries its stubs in turn. So it has one for each route, which repeats the request."""

    def todo(status: int, key: str, title: str) -> dict:
        body = f'{{"id": {key}, "title": "{title}", "done": false}}'
        return {"status": status, "body": body, "transformers": ["response-template"]}

    item, key, sent = {"urlPattern": r"/api/todos/\d+"}, "{{request.path.[2]}}", "{{jsonPath request.body '$.title'}}"
    stubs = [
        ("GET", item, todo(200, key, f"Errand ({key})")),
        ("GET", {"url": PAGE}, {"status": 200, "body": json.dumps(page)}),
        ("PATCH", item, todo(200, key, sent)),
        ("POST", {"url": "/api/todos"}, todo(201, str(TODOS + 1), sent)),
    ]
    mappings = [{"request": {"method": method, **where}, "response": response} for method, where, response in stubs]
    (folder / "mappings").mkdir()
    (folder / "mappings" / "todos.json").write_text(json.dumps({"mappings": mappings}))


def on(cores: list[int], command: list) -> list[str]:
    return ["taskset", "-c", ",".join(map(str, cores)), *map(str, command)]


@contextmanager
def running(name: str, command: list[str], folder: Path) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    with subprocess.Popen([*command, str(port)], cwd=folder, stdout=subprocess.DEVNULL, start_new_session=True) as made:
        try:
            while made.poll() is None:
                with suppress(httpx.TransportError):
                    httpx.get(f"{url}/api/todos/1", trust_env=False)
                    break
                time.sleep(0.2)
            require(made.poll() is None, f"{name} did not start")
            yield Server(name, url, made.pid)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(made.pid, signal.SIGKILL)


def require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise SystemExit(f"{otherwise}, so the rates mean nothing")


def check_against_the_application(server: Server) -> None:
    """One call at a time, where each answer can be held against the very one that the application gives."""
    todos = RECORDING["Todos"](TODOS)
    with httpx.Client(base_url=server.url, headers={"content-type": "application/json"}, trust_env=False) as client:
        for call in [*WORKLOADS["update, read"][:40], *WORKLOADS["update, page"][40:80]]:
            path, _, query = call.target.partition("?")
            answer = client.request(call.method, call.target, content=call.body)
            expected = todos.answer(call.method, path, call.body.encode(), query)
            require((answer.status_code, answer.json()) == expected, f"{server.name} answered {answer.text} to {call}")


def check_creates_were_kept(server: Server, runs: int) -> None:
    """Each run may leave a create on each connection that was made, but whose answer wrk did not wait for."""
    ids, pages = set(), itertools.count(1)
    with httpx.Client(base_url=server.url, timeout=60, trust_env=False) as client:
        while listed := client.get(f"/api/todos?_page={next(pages)}&_limit=5000").raise_for_status().json():
            ids.update(todo["id"] for todo in listed if todo["title"] == "New errand")
    kept = len(ids)
    require(0 <= kept - server.created <= runs * CONNECTIONS, f"{server.name} kept {kept} of {server.created} creates")


def load(server: Server, calls: list[Call], seconds: int, cores: list[int]) -> tuple[float, float]:
    """Requests a second, and the server's microseconds of CPU for each."""
    with tempfile.NamedTemporaryFile("w") as file:
        print(*("\t".join(map(str, call)) for call in calls), sep="\n", file=file, flush=True)
        wrk = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "-s", HERE / "serving_http.lua", server.url]
        before = server.cpu_seconds()
        report = subprocess.check_output(on(cores, [*wrk, "--", file.name]), text=True)
    *counts, example = report.partition("RESULT ")[2].split(" ", 5)
    answered, microseconds, failed, created, distinct = map(int, counts)
    require(answered > 0 and not failed, f"{server.name} failed {failed} of {answered} calls ({example.strip()})")
    require(distinct == created or not server.keeps_state, f"{server.name} gave an id twice")
    server.created += created
    return answered / microseconds * 1e6, (server.cpu_seconds() - before) / answered * 1e6


def warm_up(server: Server, workloads: dict[str, list[Call]], cores: list[int]) -> None:
    calls = [call for each in workloads.values() for call in each if call.method != "POST"]
    if server.keeps_state:
        check_against_the_application(server)
        load(server, calls, 3, cores)
    else:
        mixed = [call for turn in zip(calls, WORKLOADS["create"] * len(calls), strict=True) for call in turn]
        rates = [load(server, mixed, JAVA_WARM_UP_SECONDS // 9, cores)[0] for _ in range(9)]
        print(f"{server.name}, warming up: {' '.join(f'{rate:,.0f}' for rate in rates)}", file=sys.stderr)


def measure(servers: list[Server], calls: list[Call], seconds: int, rounds: int, cores: list[int]) -> dict[str, tuple]:
    taken = [[load(server, calls, seconds, cores) for server in servers] for _ in range(rounds)]
    for server in servers:
        if calls[0].method == "POST" and server.keeps_state:
            check_creates_were_kept(server, rounds)
    by_server = zip(servers, zip(*taken, strict=True), strict=True)
    return {server.name: tuple(map(statistics.median, zip(*runs, strict=True))) for server, runs in by_server}


def against_targets(results: dict[str, tuple]) -> list[str]:
    targets = {"bare": 0.7, "json-server": 4, "WireMock": 1}
    ratios = {peer: results["envbuild"][0] / results[peer][0] for peer in targets}
    return [f"{ratio:.2f}{'' if ratio >= targets[peer] else ' (short)'}" for peer, ratio in ratios.items()]


def row(cells: list[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def compare(kind: str, folder: Path, peers: Path, seconds: int, rounds: int) -> None:
    environment, cores = RECORDING["learn_todos"](folder, TODOS, paged=True), sorted(os.sched_getaffinity(0))
    workloads, for_servers, for_wrk, ratios = WORKLOADS, cores[:1], cores[1:2], []
    if kind == "peers":
        commands = peer_commands(environment, folder, peers)
        ratios = ["times bare", "times json-server", "times WireMock"]
    elif kind == "servers":
        commands = host_commands(environment)
        workloads = {name: WORKLOADS[name] for name in ("read", "update, read", "create")}
    else:
        commands = {f"--workers {count}": envbuild_serve(environment, "--workers", count) for count in (1, len(cores))}
        workloads, for_servers, for_wrk = FOR_WORKERS, cores, cores
    with ExitStack() as stack:
        servers = [stack.enter_context(running(name, on(for_servers, each), folder)) for name, each in commands.items()]
        for server in servers:
            warm_up(server, workloads, for_wrk)
        row(["requests a second (µs of CPU each)", *commands, *ratios])
        row(["---", *["---:"] * (len(commands) + len(ratios))])
        for name, calls in workloads.items():
            results = measure(servers, calls, seconds, rounds, for_wrk)
            cells = [f"{rate:,.0f} ({cpu:.0f})" for rate, cpu in results.values()]
            row([name, *cells, *(against_targets(results) if ratios else [])])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--compare", choices=["peers", "servers", "workers"], default="peers")
    parser.add_argument("--seconds", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--peers", type=Path)
    options = parser.parse_args()
    needed = ["wrk", "taskset", *(["node", "npm", "java"] if options.compare == "peers" else [])]
    if missing := [program for program in needed if not shutil.which(program)]:
        raise SystemExit(f"install {' and '.join(missing)} first")
    if len(os.sched_getaffinity(0)) < 2:
        raise SystemExit("this needs two cores: one for the server and one for wrk")
    with tempfile.TemporaryDirectory() as scratch:
        peers = (options.peers or Path(scratch, "peers")).resolve()
        compare(options.compare, Path(scratch), peers, options.seconds, options.rounds)


if __name__ == "__main__":
    main()
