"""Small captures for the tests of the detector."""

import base64
import json
from pathlib import Path
from urllib.parse import urlsplit

from envbuild.capture.secrets import redact_captures
from envbuild.capture.transaction import Capture, Transaction
from envbuild.codecs.bodies import decode_body, parse_pairs

TOKEN = "q8Zr4LmX2vTb9KwN6yPc3HdF"
FORM = "application/x-www-form-urlencoded"


def b64(content):
    return base64.b64encode(content.encode() if isinstance(content, str) else content).decode()


def segment(data):
    return base64.urlsafe_b64encode(json.dumps(data).encode()).decode().rstrip("=")


JWT = f"{segment({'alg': 'HS256'})}.{segment({'sub': 'ines', 'role': 'owner'})}.Zk3u9Qx7LwP2mB8vT5cR1yHn4sD6jA0eG"


def body(content, content_type):
    if isinstance(content, dict | list):
        return decode_body(json.dumps(content).encode(), "application/json")
    return decode_body(content.encode() if isinstance(content, str) else content, content_type)


def call(url="/items", *, sent="", sent_type=FORM, answer="", answer_type="text/html", headers=None, answered=None):
    parts = urlsplit(url)
    return Transaction(
        capture="shop.har",
        entry=0,
        method="POST" if sent else "GET",
        origin="https://shop.test",
        path=parts.path,
        query=parse_pairs(parts.query),
        status=200,
        request_headers=tuple((headers or {}).items()),
        request_body=body(sent, sent_type),
        response_headers=tuple((answered or {}).items()),
        response_body=body(answer, answer_type),
    )


def capture(*calls):
    return Capture(Path("shop.har"), "har", len(calls), list(calls))


def redacted(*calls, mask=()):
    return redact_captures([capture(*calls)], mask).captures[0].transactions
