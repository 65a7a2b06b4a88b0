"""Record a short session with the to-do application's API as a HAR, and learn from it.

usage: python examples/todo/recording.py OUT      writes OUT/todo.har and the environment OUT/todo
"""

import json
import runpy
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import envbuild

Todos = runpy.run_path(str(Path(__file__).with_name("app.py")))["Todos"]
START = datetime(2026, 1, 5, 9, tzinfo=UTC)


def session(todos: int, paged: bool = False) -> list[dict]:
    """Each write is followed by the reads that show its effect. With `paged`, the list is filtered and paged too."""
    application, entries = Todos(todos), []

    def call(method: str, path: str = "", sent: dict | None = None) -> dict:
        text, headers = json.dumps(sent), [{"name": "content-type", "value": "application/json"}]
        route, _, query = path.partition("?")
        status, data = application.answer(method, f"/api/todos{route}", text.encode(), query)
        request = {"method": method, "url": f"http://todo.test/api/todos{path}", "headers": headers if sent else []}
        request |= {"postData": {"mimeType": "application/json", "text": text}} if sent else {}
        content = {"mimeType": "application/json", "text": json.dumps(data)}
        response = {"status": status, "headers": headers, "content": content}
        started = (START + timedelta(seconds=len(entries))).isoformat()
        entries.append({"startedDateTime": started, "time": 5, "request": request, "response": response})
        return data

    call("GET")
    made = []
    for sent in [{"title": "Buy milk"}, {"title": "Mend the fence", "done": True}, {"title": "Write to Zoë"}]:
        made.append(f"/{call('POST', '', sent)['id']}")
        call("GET", made[-1])
        call("GET")
    for path, sent in [
        (made[0], {"done": True}),
        ("/1", {"title": "Repot the fern"}),
        (made[1], {"done": False}),
        (made[2], {"title": "Ring Zoë"}),
    ]:
        call("PATCH", path, sent)
        call("GET", path)
        call("GET")
    for path in (made[1], "/2"):
        call("DELETE", path)
        call("GET", path)
        call("GET")
    call("GET", f"/{call('POST', '', {'title': 'Buy milk'})['id']}")  # A title may repeat.
    call("GET")
    if paged:
        for query in ("", "done=true&", "done=false&"):
            for page, size in ((1, 10), (2, 10), (3, 5), (2, 7), (9, 50)):
                call("GET", f"?{query}_page={page}&_limit={size}")
    return entries


def learn_todos(output: Path, todos: int = 4, paged: bool = False) -> Path:
    output.mkdir(parents=True, exist_ok=True)
    (output / "todo.har").write_text(json.dumps({"log": {"version": "1.2", "entries": session(todos, paged)}}))
    envbuild.learn([output / "todo.har"], output, name="todo")
    return output / "todo"


if __name__ == "__main__":
    print(learn_todos(Path(sys.argv[1])))
