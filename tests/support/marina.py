"""A marina with a JSON API, which is used far more than its pages."""

import json
import re
from html import escape
from urllib.parse import parse_qsl

import httpx

from examples.lost_property.recording import Visitor

HTML = {"content-type": "text/html; charset=utf-8"}
FORM = '<form method="post" action="/boats/new"><input name="name"><input name="port"><button>Save</button></form>'


class Marina:
    def __init__(self):
        names = [("Wren", "Leith"), ("Albatross", "Oban"), ("Puffin", "Wick"), ("Heron", "Ayr")]
        boats = [{"name": name, "port": port, "sunk": False} for name, port in names]
        self.tables = {"boats": boats, "piers": [{"name": "North pier"}, {"name": "Coal pier"}]}
        self.tables = {
            kind: {key: {"id": key, **each} for key, each in enumerate(rows, 1)} for kind, rows in self.tables.items()
        }
        self.last, self.message = {"boats": 4, "piers": 2}, ""

    def __call__(self, request):
        key = int(found[0]) if (found := re.search(r"\d+", request.url.path)) else 0
        if request.url.path.startswith("/api/"):
            return self._api(request, request.url.path.split("/")[2], key)
        if request.method == "POST":
            made = self._create("boats", dict(parse_qsl(request.read().decode())))
            self.message = f'<p class="note">Moored {escape(made["name"])}.</p>'
            return httpx.Response(302, headers=HTML | {"location": "/boats"})
        body = FORM if request.url.path == "/boats/new" else self._boat(key) if key else self._boats()
        piers = "".join(f"<em>{escape(each['name'])}</em>" for each in self.tables["piers"].values())
        message, self.message = self.message, ""
        page = f"<!DOCTYPE html><html><body><nav>{piers}</nav>{message}<main>{body}</main></body></html>"
        return httpx.Response(200, headers=HTML, text=page)

    def _create(self, kind, sent):
        self.last[kind] += 1
        self.tables[kind][self.last[kind]] = {
            "id": self.last[kind],
            **sent,
            **({"sunk": False} if "port" in sent else {}),
        }
        return self.tables[kind][self.last[kind]]

    def _api(self, request, kind, key):
        table = self.tables[kind]
        if key and key not in table:
            return httpx.Response(404, json={"error": "not found"})
        if request.method == "POST":
            return httpx.Response(201, json=self._create(kind, json.loads(request.read())))
        if request.method == "DELETE":
            return httpx.Response(200, json=table.pop(key))
        if request.method == "PATCH":
            table[key] |= json.loads(request.read())
        return httpx.Response(200, json=table[key] if key else list(table.values()))

    def _boat(self, key):
        boat = self.tables["boats"][key]
        return f"<h1>{escape(boat['name'])}</h1><p>{'Sank off' if boat['sunk'] else 'From'} {escape(boat['port'])}</p>"

    def _boats(self):
        boats = self.tables["boats"].values()
        afloat = sorted((each for each in boats if not each["sunk"]), key=lambda each: each["name"])
        rows = "".join(
            f'<li><a href="/boats/{each["id"]}">{escape(each["name"])}</a><i>{escape(each["port"].upper())}</i></li>'
            for each in afloat
        )
        return f"<h2>{len(afloat)} afloat</h2><ul>{rows}</ul><small>{len(boats) - len(afloat)} sunk</small>"


def recorded_session(with_pages=True):
    visitor = Visitor(httpx.MockTransport(Marina()))

    def look(*addresses):
        for each in addresses if with_pages else ():
            visitor.open(each)

    def api(method, path, **sent):
        visitor.answers.append(visitor.client.request(method, f"/api/{path}", json=sent or None))

    api("GET", "boats")
    api("GET", "piers")
    look("/boats", "/boats/1", "/boats/2", "/boats/3")
    for name, port in [("Kittiwake", "Mallaig"), ("Dunlin", "Troon"), ("Sea Swallow", "Crail")]:
        look("/boats/new")
        answer = visitor.client.post("/boats/new", data={"name": name, "port": port}, follow_redirects=with_pages)
        visitor.answers += [*answer.history, answer]
        look("/boats")
        api("GET", "boats")
    for key, name, port in [(8, "Gannet", "Eyemouth"), (9, "Eider", "Tarbert"), (10, "Fulmar", "Ullapool")]:
        api("POST", "boats", name=name, port=port)
        api("PATCH", f"boats/{key}", name=f"Old {name}")
        api("PATCH", f"boats/{key}", port=f"Port {port}")
        api("PATCH", f"boats/{key}", sunk=True)
        api("GET", f"boats/{key}")
        api("DELETE", f"boats/{key}")
        api("GET", f"boats/{key}")
        api("POST", "piers", name=f"{name} pier")
        api("PATCH", f"piers/{key - 5}", name=f"{port} quay")
        api("GET", "piers")
    return visitor
