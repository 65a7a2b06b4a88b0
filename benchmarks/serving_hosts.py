"""envbuild's service, or the bare handler, on one of the servers that `serving_http.py --compare servers` measures.

usage: python benchmarks/serving_hosts.py listener|httptools|h11|granian-asgi|granian-rsgi ENV|bare PORT

`listener` is uvicorn with httptools as `envbuild serve` runs it. The others lack its limits on requests, and RSGI gets
the least adapter that the workloads need.
"""

import gc
import json
import runpy
import sys
from pathlib import Path

import envbuild
from envbuild.serving.http.run import Listener
from envbuild.serving.http.sandboxes import Sandboxes
from envbuild.serving.http.service import Service
from envbuild.serving.http.site import application
from envbuild.serving.http.trust import Trust

TODOS = 100


def bare() -> tuple:
    todos = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "todo" / "app.py"))["Todos"](TODOS)

    async def rsgi(scope, protocol) -> None:
        body = b"" if scope.method == "GET" else await protocol()
        status, data = todos.answer(scope.method, scope.path, body, scope.query_string)
        protocol.response_bytes(status, [("content-type", "application/json")], json.dumps(data).encode())

    return todos, rsgi


def stand_in(folder: str) -> tuple:
    service = Service(Sandboxes(envbuild.load(folder).sandbox()), Trust())

    async def rsgi(scope, protocol) -> None:
        body = b"" if scope.method == "GET" else await protocol()
        target = f"{scope.path}?{scope.query_string}" if scope.query_string else scope.path
        request = envbuild.Request(scope.method, target, tuple(scope.headers.items()), body, f"http://{scope.server}")
        answer, _ = service.respond(request)
        protocol.response_bytes(answer.status, list(answer.headers), answer.body)

    return application(service), rsgi


def main(server: str, served: str, port: str) -> None:
    asgi, rsgi = bare() if served == "bare" else stand_in(served)
    gc.freeze()  # as `envbuild serve` does
    gc.set_threshold(50_000, 20, 100)
    if server == "listener":
        Listener("127.0.0.1", int(port)).run(asgi)
    elif server.startswith("granian"):
        from granian import Granian

        interface, handler = ("rsgi", rsgi) if server == "granian-rsgi" else ("asginl", asgi)
        granian = Granian("", port=int(port), interface=interface, http="1", websockets=False, log_enabled=False)
        granian.serve(target_loader=lambda _: handler)
    else:
        import uvicorn

        plain = dict.fromkeys(["access_log", "proxy_headers", "server_header", "date_header"], False)
        uvicorn.run(asgi, port=int(port), http=server, lifespan="off", log_level="error", **plain)


if __name__ == "__main__":
    main(*sys.argv[1:])
