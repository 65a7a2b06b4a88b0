"""Requests a second over HTTP, beside a bare ASGI handler, json-server and WireMock on the same routes and data.

usage: python benchmarks/serving_http.py [--seconds 3] [--rounds 5] [--peers DIR]

Needs wrk, Node.js and npm, and Java for WireMock. The peers are installed into DIR unless they are there.
envbuild serves what it learned from the bare handler. Servers take turns within each round; the median is shown.
"""

import argparse
import json
import re
import runpy
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx

EXAMPLE = Path(__file__).parents[1] / "examples" / "todo"
PEERS = ["json-server@0.17.4", "wiremock@3.13.2"]
TODOS = 100
WARM_UP_SECONDS = {"WireMock": 20}  # for Java's compiler
SCRIPT = """
local json, calls, at = {["Content-Type"] = "application/json"}, {}, 0
function init()
  for id = 1, %d do
    local item, body = "/api/todos/" .. id, '{"title": "Errand ' .. id .. '"}'
    %s
  end
end
function request() at = at %% #calls + 1; return calls[at] end
"""
READ = 'calls[#calls + 1] = wrk.format("GET", item)\n'
UPDATE = 'calls[#calls + 1] = wrk.format("PATCH", item, json, body)\n'
CREATE = 'calls[#calls + 1] = wrk.format("POST", "/api/todos", json, body)\n'
WORKLOADS = {"read": READ, "update, read": UPDATE + READ, "update": UPDATE, "create": CREATE}


def commands(folder: Path, peers: Path) -> dict[str, list]:
    """Each server's command, to which the port is added."""
    example = runpy.run_path(str(EXAMPLE / "recording.py"))
    todos = list(example["Todos"](TODOS).todos.values())
    # From a .js file json-server keeps its data in memory, which is its fastest way.
    (folder / "db.js").write_text(f"module.exports = () => ({json.dumps({'todos': todos})})")
    (folder / "routes.json").write_text('{"/api/*": "/$1"}')
    servers = {
        "envbuild": [sys.executable, "-m", "envbuild", "serve", example["learn_todos"](folder, TODOS), "--port"],
        "bare ASGI": [sys.executable, EXAMPLE / "app.py", "--todos", TODOS],
        "json-server": [peers / ".bin/json-server", "db.js", "-r", "routes.json", "-q", "-H", "127.0.0.1", "-p"],
    }
    if shutil.which("java"):
        write_stubs(folder, todos)
        jar = next((peers / "wiremock" / "build").glob("*.jar"))
        quiet = ["--no-request-journal", "--disable-request-logging", "--bind-address", "127.0.0.1"]
        servers["WireMock"] = ["java", "-jar", jar, "--root-dir", folder, *quiet, "--port"]
    return servers


def write_stubs(folder: Path, todos: list[dict]) -> None:
    """WireMock keeps no state: reads are fixed answers, and a write repeats what it was sent."""
    echo = '{"id": 1, "title": "{{jsonPath request.body \'$.title\'}}", "done": false}'
    written = {"body": echo, "transformers": ["response-template"]}
    stubs = [("GET", {"url": f"/api/todos/{todo['id']}"}, {"status": 200, "jsonBody": todo}) for todo in todos]
    stubs += [("PATCH", {"urlPattern": r"/api/todos/\d+"}, {"status": 200, **written})]
    stubs += [("POST", {"url": "/api/todos"}, {"status": 201, **written})]
    mappings = [{"request": {"method": method, **where}, "response": response} for method, where, response in stubs]
    (folder / "mappings").mkdir()
    (folder / "mappings" / "todos.json").write_text(json.dumps({"mappings": mappings}))


@contextmanager
def running(command: list, folder: Path) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    with subprocess.Popen([*map(str, command), str(port)], cwd=folder, stdout=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with suppress(httpx.TransportError):
                    assert httpx.get(f"{url}/api/todos/{TODOS}").json()["id"] == TODOS
                    break
                time.sleep(0.1)
            yield url
        finally:
            server.kill()


def rate(url: str, workload: str, seconds: int, folder: Path) -> float:
    (folder / "load.lua").write_text(SCRIPT % (TODOS, WORKLOADS[workload]))
    report = subprocess.check_output(["wrk", "-t1", "-c16", f"-d{seconds}s", "-s", folder / "load.lua", url], text=True)
    if "Non-2xx" in report:
        raise SystemExit(f"some answers were errors, so the rate means nothing:\n{report}")
    return float(re.search(r"Requests/sec:\s*([\d.]+)", report)[1])


def measure(folder: Path, peers: Path, seconds: int, rounds: int) -> None:
    with ExitStack() as stack:
        urls = {name: stack.enter_context(running(each, folder)) for name, each in commands(folder, peers).items()}
        for name, url in urls.items():
            rate(url, "update, read", WARM_UP_SECONDS.get(name, 2), folder)
        print(f"{'':14}{''.join(f'{name:>13}' for name in urls)}{'of bare':>10}{'x json-server':>15}")
        for workload in WORKLOADS:
            rates = [{name: rate(url, workload, seconds, folder) for name, url in urls.items()} for _ in range(rounds)]
            median = {name: statistics.median(each[name] for each in rates) for name in urls}
            ratios = [median["envbuild"] / median[peer] for peer in ("bare ASGI", "json-server")]
            cells = "".join(f"{value:>13,.0f}" for value in median.values())
            print(f"{workload:14}{cells}{ratios[0]:>10.0%}{ratios[1]:>15.1f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seconds", type=int, default=3)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--peers", type=Path)
    options = parser.parse_args()
    if missing := [program for program in ("wrk", "node", "npm") if not shutil.which(program)]:
        raise SystemExit(f"install {' and '.join(missing)} first")
    with tempfile.TemporaryDirectory() as scratch:
        peers = (options.peers or Path(scratch, "peers")).resolve()
        if not (peers / "node_modules" / "json-server").exists():
            subprocess.run(["npm", "install", "--silent", "--prefix", peers, *PEERS], check=True)
        measure(Path(scratch), peers / "node_modules", options.seconds, options.rounds)


if __name__ == "__main__":
    main()
