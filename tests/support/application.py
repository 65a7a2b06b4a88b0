"""The base of small in-memory applications: routes, a clock and a source of tokens."""

import json
import random
import re
import uuid
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qsl, unquote

ORIGIN = "https://app.example.test"
RECORDED_AT = datetime(2026, 3, 2, 9, 0, 0, 250_000, tzinfo=UTC)


@dataclass
class Reply:
    """Text is sent as HTML, bytes as they are, and anything else as JSON."""

    status: int
    body: object = None
    headers: dict = field(default_factory=dict)

    def encoded(self):
        if self.body is None or isinstance(self.body, bytes):
            return self.body or b"", self.headers.get("content-type", "")
        if isinstance(self.body, str):
            return self.body.encode(), "text/html; charset=utf-8"
        return json.dumps(self.body, ensure_ascii=False).encode(), "application/json"


class Refused(Exception):
    def __init__(self, status, body):
        self.reply = Reply(status, body)


def route(line):
    """Mark a method as the handler of `METHOD /path/{parameter}`."""

    def mark(handler):
        handler.pattern = re.compile(re.sub(r"\{\w+\}", "([^/]+)", line))
        return handler

    return mark


class Application:
    """A handler reads `query`, `body` and `headers`, and returns a `Reply` or the body of a 200."""

    now = RECORDED_AT
    _random = None

    def handle(self, method, target, body, headers):
        self.now += timedelta(seconds=3, microseconds=137_219)
        path, _, query = target.partition("?")
        self.query, self.body, self.headers = dict(parse_qsl(query)), body, headers
        for name in dir(type(self)):
            pattern = getattr(getattr(type(self), name), "pattern", None)
            if pattern and (found := pattern.fullmatch(f"{method} {path}")):
                try:
                    reply = getattr(self, name)(*map(unquote, found.groups()))
                except Refused as refusal:
                    return refusal.reply
                return reply if isinstance(reply, Reply) else Reply(200, reply)
        raise AssertionError(f"{type(self).__name__} has no route for {method} {path}")

    def token(self, length=32):
        self._random = self._random or random.Random(type(self).__name__)
        return f"{self._random.getrandbits(4 * length):0{length}x}"

    def uuid(self):
        return str(uuid.UUID(self.token(), version=4))

    def stamp(self):
        return self.now.strftime("%Y-%m-%dT%H:%M:%SZ")


def long_ago(day):
    return (datetime(2025, 1, 6, 8, 30, tzinfo=UTC) + timedelta(days=day, minutes=7 * day)).strftime(
        "%Y-%m-%dT%H:%M:%SZ"
    )


def one(rows, key, wanted, missing):
    """The row with that key, or a 404 whose body is `missing`."""
    for row in rows:
        if str(row[key]) == str(wanted):
            return row
    raise Refused(404, missing)


def only(row, *names):
    return {name: row[name] for name in names}


def slugify(title, separator="-", ampersand=""):
    return separator.join(re.findall(r"[a-z0-9]+", title.lower().replace("&", f" {ampersand} ")))
