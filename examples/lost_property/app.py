"""The lost property office of an invented railway station: a server-rendered application to record, as plain WSGI.

usage: python examples/lost_property/app.py [PORT]      sign in as `porter` with `Umbrella-stand-42`
"""

import math
import re
import secrets
import sys
from http import HTTPStatus
from http.cookies import SimpleCookie
from pathlib import Path
from socketserver import ThreadingMixIn
from urllib.parse import parse_qsl, urlencode
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server

import jinja2

HERE = Path(__file__).parent
TEMPLATES = jinja2.Environment(loader=jinja2.FileSystemLoader(HERE / "templates"), autoescape=True)
USER, PASSWORD = "porter", "Umbrella-stand-42"
PAGE_SIZE = 5
PLACES = ["Waiting room", "Platform two", "Ticket hall"]
ITEMS = [
    ("Tartan umbrella", "One rib is bent", 1, "waiting"),
    ("Brass compass", "Points south", 2, "claimed"),
    ("Woollen scarf", "Very long, with tassels", 1, "waiting"),
    ("Toy giraffe", "Much loved", 3, "waiting"),
]


class Office:
    def __init__(self) -> None:
        self.sessions: dict[str, dict] = {}
        self.places = {key: {"id": key, "name": name} for key, name in enumerate(PLACES, 1)}
        self.items = {
            key: {"id": key, "name": name, "notes": notes, "place": self.places[place], "status": status}
            for key, (name, notes, place, status) in enumerate(ITEMS, 1)
        }
        self.last_item = len(self.items)

    def __call__(self, environ, start_response):
        if environ["PATH_INFO"] == "/style.css":
            start_response("200 OK", [("Content-Type", "text/css")])
            return [(HERE / "style.css").read_bytes()]
        cookie, headers = SimpleCookie(environ.get("HTTP_COOKIE", "")).get("sessionid"), []
        key = cookie.value if cookie else ""
        if key not in self.sessions:
            self.sessions[key := secrets.token_hex(16)] = {"csrf_token": secrets.token_urlsafe(24)}
            headers.append(("Set-Cookie", f"sessionid={key}; Path=/; HttpOnly; SameSite=Lax"))
        status, text = Views(self, self.sessions[key], environ).answer()
        if status == HTTPStatus.SEE_OTHER:
            headers, text = [*headers, ("Location", text)], ""
        start_response(
            f"{status} {HTTPStatus(status).phrase}", [*headers, ("Content-Type", "text/html; charset=utf-8")]
        )
        return [text.encode()]


class Views:
    """One request. Each view gives a status, and a page or the address to go to."""

    def __init__(self, office: Office, session: dict, environ: dict) -> None:
        self.office, self.session = office, session
        self.line = f"{environ['REQUEST_METHOD']} {environ['PATH_INFO']}"
        self.query = dict(parse_qsl(environ.get("QUERY_STRING", "")))
        self.form = dict(parse_qsl(environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0)).decode()))

    def answer(self) -> tuple[int, str]:
        if self.line.startswith("POST") and self.form.get("csrf_token") != self.session["csrf_token"]:
            return self.page("error", 403, problem="This form has expired")
        if "user" not in self.session and not self.line.endswith(" /login"):
            return self.redirect("/login")
        routes = {
            "GET /": lambda: self.redirect("/items"),
            "GET /login": lambda: self.page("login"),
            "POST /login": self.sign_in,
            "GET /items": self.list_items,
            "GET /items/new": lambda: self.page("item_form", form={}),
            "POST /items/new": self.save_item,
            r"GET /items/(\d+)": lambda item: self.page("item", item=item),
            r"GET /items/(\d+)/edit": self.edit_item,
            r"POST /items/(\d+)/edit": self.save_item,
            r"POST /items/(\d+)/delete": self.delete_item,
            "GET /places": lambda: self.page("places"),
            "GET /places/new": lambda: self.page("place_form", form={}),
            "POST /places/new": self.save_place,
            r"GET /places/(\d+)": self.show_place,
            r"GET /places/(\d+)/edit": lambda place: self.page("place_form", place=place, form=place),
            r"POST /places/(\d+)/edit": self.save_place,
        }
        table = self.office.places if " /places" in self.line else self.office.items
        for pattern, view in routes.items():
            if (found := re.fullmatch(pattern, self.line)) and all(int(key) in table for key in found.groups()):
                return view(*(table[int(key)] for key in found.groups()))
        return self.page("error", 404, problem="There is no such page")

    def page(self, template: str, status: int = 200, /, **shown: object) -> tuple[int, str]:
        shared = {
            "session": self.session,
            "flash": self.session.pop("flash", ""),
            "places": self.office.places.values(),
        }
        return status, TEMPLATES.get_template(f"{template}.html").render(shared | shown)

    def redirect(self, address: str, flash: str = "") -> tuple[int, str]:
        if flash:
            self.session["flash"] = flash
        return HTTPStatus.SEE_OTHER.value, address

    def sign_in(self) -> tuple[int, str]:
        if (self.form.get("username"), self.form.get("password")) != (USER, PASSWORD):
            return self.page("login", 401, error="Wrong name or password.")
        self.session["user"] = USER
        return self.redirect("/items")

    def list_items(self) -> tuple[int, str]:
        words, status = self.query.get("q", ""), self.query.get("status", "")
        found = [
            item
            for item in reversed(self.office.items.values())
            if words.lower() in item["name"].lower() and status in ("", item["status"])
        ]
        number = max(1, int(self.query["page"])) if self.query.get("page", "").isdecimal() else 1

        def link(to: int) -> str:
            return (
                f"/items?{urlencode(self.query | {'page': to})}" if 0 < to <= math.ceil(len(found) / PAGE_SIZE) else ""
            )

        rows, links = (
            found[(number - 1) * PAGE_SIZE :][:PAGE_SIZE],
            {"newer": link(number - 1), "older": link(number + 1)},
        )
        return self.page("items", items=rows, count=len(found), q=words, status=status, **links)

    def edit_item(self, item: dict) -> tuple[int, str]:
        return self.page("item_form", item=item, form=item | {"place_id": str(item["place"]["id"])})

    def save_item(self, item: dict | None = None) -> tuple[int, str]:
        place = next(
            (each for each in self.office.places.values() if str(each["id"]) == self.form.get("place_id")), None
        )
        if not self.form.get("name") or not place:
            error = "Name can't be blank." if place else "Choose a place."
            return self.page("item_form", 422, item=item, form=self.form, error=error)
        verb = "updated" if item else "added"
        if not item:
            self.office.last_item += 1
            item = self.office.items[self.office.last_item] = {"id": self.office.last_item}
        item |= {name: self.form.get(name, "") for name in ("name", "notes", "status")} | {"place": place}
        return self.redirect(f"/items/{item['id']}", f"“{item['name']}” was {verb}.")

    def delete_item(self, item: dict) -> tuple[int, str]:
        del self.office.items[item["id"]]
        return self.redirect("/items", "The item was deleted.")

    def show_place(self, place: dict) -> tuple[int, str]:
        return self.page(
            "place", place=place, items=[each for each in self.office.items.values() if each["place"] is place]
        )

    def save_place(self, place: dict | None = None) -> tuple[int, str]:
        name, places = self.form.get("name", ""), self.office.places
        if not name or any(each["name"] == name and each is not place for each in places.values()):
            error = "That name is taken." if name else "Name can't be blank."
            return self.page("place_form", 422, place=place, form=self.form, error=error)
        place = place or places.setdefault(len(places) + 1, {"id": len(places) + 1})
        place["name"] = name
        return self.redirect(f"/places/{place['id']}", "The place was saved.")


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True  # A browser opens connections that it never uses.


class _Quiet(WSGIRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def server(port: int = 0) -> WSGIServer:
    return make_server("127.0.0.1", port, Office(), _Server, _Quiet)


if __name__ == "__main__":
    with server(int(sys.argv[1]) if sys.argv[1:] else 0) as office:
        print(f"serving lost property at http://127.0.0.1:{office.server_port}", flush=True)
        office.serve_forever()
