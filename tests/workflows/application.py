"""A small application with a form behind a CSRF token, a JSON API behind a bearer token, and a one-time code."""

import json
import re
import secrets
import threading
from html import escape
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

USER, PASSWORD = "odile", "Plover-83-quince"


class Application:
    def __init__(self, *, one_time_code=False):
        self.one_time_code = one_time_code
        self.needs_script = False  # the form is refused without a field that the page's script fills in
        self.trouble = {}  # "METHOD /path" to a status, "drop", "expire", or the address to redirect to
        self.sessions, self.tokens, self.codes = {}, set(), []
        self.notes, self.drafts, self.log = [], {}, []
        self.items = [{"id": 1, "name": "Rope", "count": 4}, {"id": 2, "name": "Hook", "count": 9}]
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), type("Handler", (Handler,), {"app": self}))
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def expire(self):
        self.sessions.clear()
        self.tokens.clear()


class Handler(BaseHTTPRequestHandler):
    app: Application

    def log_message(self, *_):
        pass

    def handle_any(self):
        address = urlsplit(self.path)
        self.query, self.new_cookie = dict(parse_qsl(address.query)), None
        self.text = self.rfile.read(int(self.headers.get("content-length", 0))).decode()
        route = f"{self.command} {address.path}"
        if address.path == "/favicon.ico":
            return self.answer(404)
        self.app.log.append(route)
        trouble = self.app.trouble.get(route)
        if trouble == "expire":
            del self.app.trouble[route]
            self.app.expire()
        elif trouble == "drop":
            return None
        elif trouble:
            return self.answer(trouble, {"error": "trouble"}) if isinstance(trouble, int) else self.redirect(trouble)
        return self.api(route) if address.path.startswith("/api/") else self.site(route)

    do_GET = do_POST = do_PUT = do_DELETE = handle_any

    def answer(self, status, content="", **headers):
        body = (content if isinstance(content, str) else json.dumps(content)).encode()
        self.send_response(status)
        self.send_header("content-type", "text/html; charset=utf-8" if isinstance(content, str) else "application/json")
        for name, value in {**headers, "set-cookie": self.new_cookie, "content-length": len(body)}.items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def redirect(self, location):
        self.answer(303, location=location)

    def open_session(self, **state):
        key = secrets.token_hex(16)
        self.new_cookie = f"sid={key}; Path=/; HttpOnly"
        self.app.sessions[key] = {"csrf": secrets.token_urlsafe(24), **state}
        return self.app.sessions[key]

    def form(self, session, action, controls):
        token = f'<input type="hidden" name="csrf_token" value="{session["csrf"]}">'
        self.answer(200, f'<form method="post" action="{action}">{token}{controls}<button>Send</button></form>')

    def site(self, route):
        cookie = SimpleCookie(self.headers.get("cookie", "")).get("sid")
        session = self.app.sessions.get(cookie and cookie.value, {})
        sent = dict(parse_qsl(self.text, keep_blank_values=True))
        if not route.endswith(("/login", "/two-factor")) and not session.get("user"):
            return self.redirect("/login")
        if self.command == "POST" and sent.get("csrf_token") != session.get("csrf", "none"):
            return self.answer(400, "bad token")
        if route == "GET /login":
            return self.form(
                self.open_session(), "/login", '<input name="username"><input type="password" name="password">'
            )
        if route == "POST /login":
            if (sent["username"], sent["password"]) not in ((USER, PASSWORD), ("bram", PASSWORD)):
                return self.redirect("/login")
            if self.app.one_time_code:
                self.app.codes.append(str(100000 + secrets.randbelow(900000)))
                self.open_session(waiting=sent["username"], code=self.app.codes[-1])
                return self.redirect("/two-factor")
            self.open_session(user=sent["username"])
            return self.redirect("/")
        if route == "GET /two-factor":
            return self.form(session, "/two-factor", '<input name="code">')
        if route == "POST /two-factor":
            if sent["code"] != session["code"]:
                return self.redirect("/two-factor")
            self.open_session(user=session["waiting"])
            return self.redirect("/")
        return self.notebook(route, session, sent)

    def notebook(self, route, session, sent):
        if route == "GET /notes/new":
            script = '<input type="hidden" name="proof" id="p"><script>p.value="ran"</script>' * self.app.needs_script
            return self.form(session, "/notes", note_controls({"title": "", "text": ""}) + script)
        if route == "POST /notes":
            if self.app.needs_script and sent.get("proof") != "ran":
                return self.answer(422, "enable scripts")
            self.app.notes.append({"title": sent["title"], "text": sent["text"], "by": session["user"]})
            return self.redirect(f"/notes/{len(self.app.notes)}")
        if found := re.fullmatch(r"(GET|POST) /notes/(\d+)/edit", route):
            note = self.app.notes[int(found[2]) - 1]
            if found[1] == "GET":
                return self.form(session, f"/notes/{found[2]}/edit", note_controls(note))
            note.update(title=sent["title"], text=sent["text"])
            return self.redirect(f"/notes/{found[2]}")
        return self.answer(200, '<h1>Notebook</h1><a href="/notes/new">New</a>')

    def api(self, route):
        app, sent = self.app, json.loads(self.text or "{}")
        if route == "POST /api/session":
            if (sent["email"], sent["password"]) != (f"{USER}@example.com", PASSWORD):
                return self.answer(401, {"error": "wrong password"})
            app.tokens.add(token := secrets.token_urlsafe(24))
            return self.answer(200, {"access_token": token})
        token = self.headers.get("authorization", "").removeprefix("Bearer ")
        if token not in app.tokens:
            return self.answer(401, {"error": "sign in"})
        if route == "GET /api/items":
            return self.answer(200, [item for item in app.items if self.query.get("q", "") in item["name"]])
        if route == "POST /api/items":
            app.items.append({"id": len(app.items) + 1, "name": sent["name"], "count": sent["count"]})
            return self.answer(201, app.items[-1])
        if found := re.fullmatch(r"GET /api/items/(\d+)", route):
            known = [item for item in app.items if item["id"] == int(found[1])]
            return self.answer(200, known[0]) if known else self.answer(404, {"error": "no such item"})
        if route == "POST /api/drafts":
            key = secrets.token_hex(8)
            app.drafts[key] = {"id": key, "subject": sent["subject"]}
            return self.answer(201, app.drafts[key])
        if found := re.fullmatch(r"POST /api/drafts/(\w+)/publish", route):
            app.drafts[found[1]]["audience"] = sent["audience"]
            return self.answer(200, app.drafts[found[1]])
        segments = [unquote(segment) for segment in route.split("/")[2:]]
        return self.answer(200, {"segments": segments, "query": self.query, "json": sent, "token": token})


def note_controls(note):
    title = f'<input name="title" required value="{escape(note["title"])}">'
    return f'{title}<textarea name="text">{escape(note["text"])}</textarea>'
