"""The session that teaches the stand-in, and a visitor who needs no browser and keeps a HAR."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import urlencode

import httpx
from selectolax.lexbor import LexborHTMLParser, LexborNode

ORIGIN = "http://lost-property.test"
START = datetime(2026, 1, 5, 9, tzinfo=UTC)
SEARCHES = ["q=umbrella&status=", "q=gl&status=", "q=COMPASS&status=", "q=zeppelin&status=", "q=e&status="]
FILTERS = ["q=&status=waiting", "q=&status=claimed", "q=a&status=claimed", "q=&status=waiting&page=2"]


def sign_in(visitor, user: str, password: str) -> None:
    visitor.open("/")
    visitor.submit("Sign in", username=user, password=password)


def teach(visitor) -> None:
    """Each write is followed by the pages that show it. `visitor` can `open` an address and `submit` a form."""

    def look_at(*addresses: str) -> None:
        for address in addresses:
            visitor.open(address)

    def save(address: str, **fields: str) -> None:
        visitor.open(address)
        visitor.submit("Save", **fields)

    look_at("/places", "/places/1", "/places/2", "/places/3", *(f"/items/{key}" for key in range(1, 5)))
    for name in ("Footbridge", "Tea & buns kiosk"):
        save("/places/new", name=name)
        look_at("/places")
    for name, notes, place, status in [
        ("Reading glasses", "In a green case", "4", "waiting"),
        ("Zoë's left glove", "Red leather", "2", "claimed"),
        ("Bucket & spade", "Still sandy", "5", "waiting"),
        ("Golf umbrella", "Blue and white", "1", "waiting"),
    ]:
        save("/items/new", name=name, notes=notes, place_id=place, status=status)
        look_at("/items", f"/places/{place}")
    look_at("/items?page=2", "/items?page=1", *(f"/items?{query}" for query in SEARCHES + FILTERS))
    for key, changes in [
        (5, {"name": "Opera glasses", "status": "claimed"}),
        (1, {"notes": "Handle like a duck", "place_id": "3"}),
        (6, {"name": "Right glove", "notes": "Brown suede", "place_id": "4", "status": "waiting"}),
    ]:
        save(f"/items/{key}/edit", **changes)
        look_at(f"/items/{key}", "/items", "/items?page=2")
    for key, name in [(4, "Iron footbridge"), (2, "Down platform")]:
        save(f"/places/{key}/edit", name=name)
        look_at("/places", "/items", "/items?page=2")
    save("/items/new", name="", notes="Nobody knows what it is", place_id="2", status="claimed")
    save("/items/new", name="", notes="It ticks", place_id="3")
    save("/items/3/edit", name="", notes="Moth-eaten")
    save("/places/new", name="Ticket hall")
    save("/places/new", name="Iron footbridge")
    for key in (7, 2):
        visitor.open(f"/items/{key}")
        visitor.submit("Delete")
        look_at(f"/items/{key}", "/items", "/items?page=2")
    save("/items/new", name="Tin whistle", notes="Slightly flat", place_id="5", status="claimed")
    look_at("/items", "/items?page=2", *(f"/places/{key}" for key in range(1, 6)))


def values_of(form: LexborNode) -> dict[str, str]:
    """What a browser would send for a form that is left as it is."""
    values = {}
    for control in form.css("input[name], textarea[name], select[name]"):
        chosen = control.css_first("option[selected]") or control.css_first("option") or control
        value = control.text() if control.tag == "textarea" else chosen.attributes.get("value")
        values[control.attributes["name"]] = value or ""
    return values


class Visitor:
    """Follows redirects, keeps cookies and sends forms with their hidden fields."""

    def __init__(self, transport: httpx.BaseTransport) -> None:
        self.client = httpx.Client(transport=transport, base_url=ORIGIN, follow_redirects=True)
        self.answers: list[httpx.Response] = []

    @property
    def answer(self) -> httpx.Response:
        return self.answers[-1]

    @property
    def page(self) -> LexborHTMLParser:
        return LexborHTMLParser(self.answer.text)

    def open(self, address: str) -> None:
        self._keep(self.client.get(address))

    def submit(self, button: str, /, **fields: str) -> None:
        forms = [form for form in self.page.css("form") if form.css_first("button").text() == button]
        if not forms:
            raise LookupError(f"{self.answer.url} has no button {button!r}: {self.answer.text[:400]}")
        address, values = forms[0].attributes["action"], values_of(forms[0]) | fields
        if forms[0].attributes.get("method") == "post":
            self._keep(self.client.post(address, data=values))
        else:
            self.open(f"{address}?{urlencode(values)}")

    def write_har(self, path: Path) -> Path:
        entries = [_entry(answer, START + timedelta(seconds=at)) for at, answer in enumerate(self.answers)]
        path.write_text(json.dumps({"log": {"version": "1.2", "entries": entries}}))
        return path

    def _keep(self, answer: httpx.Response) -> None:
        self.answers += [*answer.history, answer]


def _entry(answer: httpx.Response, started: datetime) -> dict:
    def pairs(headers: httpx.Headers) -> list[dict]:
        return [{"name": name, "value": value} for name, value in headers.multi_items()]

    asked = answer.request
    request = {"method": asked.method, "url": str(asked.url), "headers": pairs(asked.headers)}
    if asked.read():
        request["postData"] = {"mimeType": asked.headers["content-type"], "text": asked.read().decode()}
    content = {"mimeType": answer.headers["content-type"], "text": answer.text}
    response = {"status": answer.status_code, "headers": pairs(answer.headers), "content": content}
    return {"startedDateTime": started.isoformat(), "time": 5, "request": request, "response": response}
