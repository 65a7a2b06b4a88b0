"""A small to-do application for the examples and benchmarks to record: one bare ASGI handler, and a page for it.

usage: python examples/todo/app.py [PORT] [--todos N]
"""

import argparse
import json
import mimetypes
import socket
from itertools import islice
from pathlib import Path

import uvicorn

STATIC = {f"/{path.name}": path for path in (Path(__file__).parent / "static").iterdir()}
STATIC["/"] = STATIC["/index.html"]
CHORES = ["Water the plants", "Book the dentist", "Return the ladder", "Oil the gate", "Call the bank"]


class Todos:
    def __init__(self, count: int = 4) -> None:
        self.todos: dict[int, dict] = {}
        self.last_id = 0
        for number in range(count):
            self.create({"title": f"{CHORES[number % len(CHORES)]} ({number + 1})", "done": number % 3 == 1})

    def create(self, sent: dict) -> dict:
        self.last_id += 1
        todo = self.todos[self.last_id] = {"id": self.last_id, "title": sent["title"], "done": sent.get("done", False)}
        return todo

    def listed(self, query: str) -> list[dict]:
        asked = dict(pair.partition("=")[::2] for pair in query.split("&"))
        todos = self.todos.values()
        if "done" in asked:
            done = asked["done"] == "true"
            todos = (todo for todo in todos if todo["done"] == done)
        if "_limit" in asked:
            size, page = int(asked["_limit"]), int(asked.get("_page", 1))
            todos = islice(todos, (page - 1) * size, page * size)
        return list(todos)

    def answer(self, method: str, path: str, body: bytes, query: str = "") -> tuple[int, object]:
        if path == "/api/todos":
            return (201, self.create(json.loads(body))) if method == "POST" else (200, self.listed(query))
        key = path.removeprefix("/api/todos/")
        todo = self.todos.get(int(key)) if key.isdecimal() else None
        if todo is None:
            return 404, {"error": "not found"}
        if method == "PATCH":
            todo.update(json.loads(body))
        elif method == "DELETE":
            del self.todos[todo["id"]]
            return 200, {}
        return 200, todo

    async def __call__(self, scope, receive, send) -> None:
        if file := STATIC.get(scope["path"]):
            status, kind, body = 200, mimetypes.guess_type(file)[0].encode(), file.read_bytes()
        else:
            sent, more = b"", scope["method"] in ("POST", "PATCH")
            while more:
                message = await receive()
                sent, more = sent + message.get("body", b""), message.get("more_body")
            status, data = self.answer(scope["method"], scope["path"], sent, scope["query_string"].decode())
            kind, body = b"application/json", json.dumps(data).encode()
        headers = [(b"content-type", kind), (b"content-length", b"%d" % len(body))]
        await send({"type": "http.response.start", "status": status, "headers": headers})
        await send({"type": "http.response.body", "body": body})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("port", nargs="?", type=int, default=0)
    parser.add_argument("--todos", type=int, default=4)
    options = parser.parse_args()
    listener = socket.create_server(("127.0.0.1", options.port))
    print(f"serving todos at http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
    plain = dict.fromkeys(["access_log", "proxy_headers", "server_header", "date_header"], False)
    config = uvicorn.Config(Todos(options.todos), http="httptools", lifespan="off", log_level="error", **plain)
    uvicorn.Server(config).run([listener])
