"""Write HAR files: of a visit to the local application, or of exchanges that a test spells out."""

import json
import re
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

import httpx

from tests.workflows.application import PASSWORD, USER

START = datetime(2031, 5, 4, 9, 30, tzinfo=UTC)


def entry(line, status=200, answer=None, *, send=None, form=None, headers=None, gives=None, origin="https://shop.test"):
    """One exchange. A text `answer` is HTML, and `send` is the request's JSON."""
    method, target = line.split()
    request = {"method": method, "url": origin + target, "headers": _named(headers or {})}
    if form is not None:
        request["postData"] = {"mimeType": "application/x-www-form-urlencoded", "text": urlencode(form, doseq=True)}
    elif send is not None:
        request["postData"] = {"mimeType": "application/json", "text": json.dumps(send)}
    is_page = isinstance(answer, str)
    content = {
        "mimeType": "text/html" if is_page else "application/json",
        "text": answer if is_page else json.dumps(answer),
    }
    content = {"mimeType": "", "size": 0, "text": ""} if answer is None else content
    return {"request": request, "response": {"status": status, "headers": _named(gives or {}), "content": content}}


def write_har(path, entries):
    timed = [
        {"startedDateTime": (START + timedelta(seconds=index)).isoformat(), "time": 5, **each}
        for index, each in enumerate(entries)
    ]
    path.write_text(json.dumps({"log": {"version": "1.2", "entries": timed}}))
    return path


def _named(headers):
    return [{"name": name, "value": value} for name, value in headers.items()]


class Visit:
    def __init__(self, app):
        self.app, self.entries = app, []
        hooks = {"response": [self._record]}
        self.client = httpx.Client(
            base_url=app.url, follow_redirects=True, event_hooks=hooks, trust_env=False, verify=False
        )

    def _record(self, response):
        request = response.request
        sent = {"method": request.method, "url": str(request.url), "headers": _named(request.headers)}
        if request.read():
            sent["postData"] = {"mimeType": request.headers["content-type"], "text": request.content.decode()}
        content = {"mimeType": response.headers["content-type"], "text": response.read().decode()}
        answer = {"status": response.status_code, "headers": _named(response.headers), "content": content}
        self.entries.append({"request": sent, "response": answer})

    def submit(self, page, **typed):
        html = self.client.get(page).text
        action, token = re.search(r'action="([^"]+)".*?value="([^"]+)"', html).groups()
        self.client.post(action, data={"csrf_token": token, **typed})

    def sign_in(self):
        self.submit("/login", username=USER, password=PASSWORD)
        if self.app.one_time_code:
            self.submit("/two-factor", code=self.app.codes[-1])

    def sign_in_to_api(self):
        answer = self.client.post("/api/session", json={"email": f"{USER}@example.com", "password": PASSWORD})
        self.client.headers["authorization"] = f"Bearer {answer.json()['access_token']}"

    def save(self, path):
        self.client.close()
        return write_har(path, self.entries)


def record_notebook(app, path):
    visit = Visit(app)
    visit.sign_in()
    visit.submit("/notes/new", title="Tide times", text="High water at six.")
    visit.submit("/notes/1/edit", title="Tide table", text="High water at six.")
    return visit.save(path)


def record_api(app, path):
    visit = Visit(app)
    visit.sign_in_to_api()
    visit.client.get("/api/items")
    for name, count in [("Brass shackle", 12), ("Cork float", 30)]:
        made = visit.client.post("/api/items", json={"name": name, "count": count, "note": f"For the {name}"}).json()
        visit.client.get(f"/api/items/{made['id']}")
    visit.client.get("/api/items")
    visit.client.get("/api/items", params={"q": "Cork"})
    draft = visit.client.post("/api/drafts", json={"subject": "Winter hours"}).json()
    visit.client.post(f"/api/drafts/{draft['id']}/publish", json={"audience": "All customers"})
    return visit.save(path)
