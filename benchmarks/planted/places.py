"""Made-up values, and the calls that hold them. A place is a function from a value to one call or a list of calls."""

import json
import random
import string
import uuid
from urllib.parse import parse_qsl, urlsplit

FORM = "application/x-www-form-urlencoded"
chance = random.Random(17)


def token(length=40, alphabet=string.ascii_letters + string.digits):
    return "".join(chance.choices(alphabet, k=length))


def hexadecimal(length=40):
    return token(length, "0123456789abcdef")


def guid():
    return str(uuid.UUID(hexadecimal(32), version=4))


def password():
    word = chance.choice(["Harbour", "Lantern", "meadow", "Quince", "tideway"])
    return f"{word}{chance.randrange(1000, 9999)}{chance.choice('!-_*.')}{token(2, string.ascii_lowercase)}"


def call(path, answer="", sent=None, *, headers=(), answered=(), kind="application/json", sent_kind="application/json"):
    """One entry of a HAR."""
    request = {
        "method": "GET" if sent is None else "POST",
        "url": f"https://app.test{path}",
        "headers": _named(dict(headers).items()),
        "queryString": _named(parse_qsl(urlsplit(path).query)),
    }
    if sent is not None:
        request["headers"] += _named([("Content-Type", sent_kind)])
        request["postData"] = {"mimeType": sent_kind, "text": _text(sent)}
    response = {
        "status": 200,
        "headers": _named([("Content-Type", kind), *dict(answered).items()]),
        "content": {"mimeType": kind, "text": _text(answer or {"ok": True})},
    }
    return {"startedDateTime": "2026-01-01T10:00:00Z", "time": 1, "request": request, "response": response}


def page(path, markup):
    return call(path, f"<!doctype html><html><body><h1>Settings</h1>{markup}</body></html>", kind="text/html")


def text(path, content, kind="text/plain"):
    return call(path, content, kind=kind)


def echoed(name):
    """A field that a client writes, and the application shows."""
    return lambda value: call(f"/records/{name}", {"id": 1, name: value}, {name: value})


def _named(pairs):
    return [{"name": name, "value": value} for name, value in pairs]


def _text(content):
    return content if isinstance(content, str) else json.dumps(content)
