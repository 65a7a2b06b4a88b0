"""A page that htmx keeps up to date with fragments. It embeds its data as JSON, and has one API route."""

import json
import re
from html import escape
from urllib.parse import parse_qsl

import httpx

from examples.lost_property.recording import Visitor

HTML = {"content-type": "text/html; charset=utf-8"}
PAGE = """<!DOCTYPE html><html><head><title>Chores</title></head><body>
<form hx-post="/chores"><input name="title"><button>Add</button></form>
<table><tbody id="rows">{rows}</tbody></table>
<script type="application/json" id="chart">{data}</script>
</body></html>"""


class Chores:
    def __init__(self):
        self.titles = {1: "Oil the gate", 2: "Sweep the yard", 3: "Mend the fence"}
        self.last = 3

    def __call__(self, request):
        form = dict(parse_qsl(request.read().decode()))
        key = int(found[1]) if (found := re.fullmatch(r"/chores/(\d+)", request.url.path)) else None
        if request.method == "DELETE":
            del self.titles[key]
            return httpx.Response(200, headers=HTML)
        if request.method == "POST":
            self.last += key is None
            self.titles[key or self.last] = form["title"]
            return httpx.Response(200, headers=HTML, text=self._row(key or self.last))
        data = [{"id": key, "title": title} for key, title in self.titles.items()]
        if request.url.path == "/api/chores":
            return httpx.Response(200, json=data)
        words = request.url.params.get("q", "").lower()
        rows = "".join(self._row(key) for key, title in self.titles.items() if words in title.lower())
        page = PAGE.format(rows=rows, data=json.dumps(data).replace("<", "\\u003c"))
        return httpx.Response(200, headers=HTML, text=page if request.url.path == "/chores" else rows)

    def _row(self, key):
        remove = f'<button hx-delete="/chores/{key}">Done</button>'
        return f'<tr id="chore-{key}"><td>{escape(self.titles[key])}</td><td>{remove}</td></tr>\n'


def recorded_session():
    visitor = Visitor(httpx.MockTransport(Chores()))

    def look(*queries):
        for address in ("/chores", "/chores/rows", *(f"/chores/rows?q={each}" for each in queries)):
            visitor.open(address)

    look()
    visitor.open("/api/chores")
    for method, path, title in [
        ("POST", "/chores", "Paint the shed"),
        ("POST", "/chores", "Stack logs & kindling"),
        ("POST", "/chores/2", "Sweep the porch"),
        ("DELETE", "/chores/1", None),
        ("POST", "/chores", "Clear the gutters"),
        ("POST", "/chores/4", "Paint the barn"),
        ("DELETE", "/chores/5", None),
    ]:
        visitor.answers.append(visitor.client.request(method, path, data=title and {"title": title}))
        look()
    look("paint", "THE", "en", "walrus")
    visitor.open("/api/chores")
    return visitor
