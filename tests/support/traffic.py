"""Write a capture call by call, for behaviour that lies in headers and statuses more than in entities."""

import base64
import json
from datetime import timedelta

import httpx

import envbuild
from envbuild.testing import Transport
from tests.support.application import ORIGIN, RECORDED_AT
from tests.support.recorder import write_har


class Traffic:
    def __init__(self, now=RECORDED_AT):
        self.entries, self.now = [], now

    def add(self, line, answer=None, status=200, *, sent=None, asked=None, told=None, kind="application/json"):
        """Bytes and text are bodies as they are; anything else is JSON. `told` may be a list of pairs."""
        self.now += timedelta(seconds=2)
        method, target = line.split(" ", 1)
        request = {"method": method, "url": ORIGIN * target.startswith("/") + target, "headers": _pairs(asked)}
        if sent is not None:
            media = "application/x-www-form-urlencoded" if isinstance(sent, str) else "application/json"
            request["postData"] = {"mimeType": media, "text": _bytes(sent).decode()}
        body = _bytes(answer)
        content = {"size": len(body), "mimeType": kind, "text": base64.b64encode(body).decode(), "encoding": "base64"}
        response = {"status": status, "headers": _pairs({"content-type": kind}) + _pairs(told), "content": content}
        self.entries.append({"startedDateTime": self.now.isoformat(), "request": request, "response": response})
        return self.entries[-1]

    def write(self, path):
        return write_har(path, self.entries)

    def learned(self, folder, **options):
        report = envbuild.learn(self.write(folder / "session.har"), folder / "out", "app", **options)
        assert not [each for each in report.warnings if each.code == "learning-failed"]
        return envbuild.load(folder / "out/app")

    def client(self, folder, **options):
        return client_of(self.learned(folder).sandbox(**options))


def client_of(sandbox, base_url="http://stand-in.test"):
    return httpx.Client(transport=Transport(sandbox), base_url=base_url)


def _pairs(headers):
    return [
        {"name": name, "value": value}
        for name, value in (headers.items() if isinstance(headers, dict) else headers or ())
    ]


def _bytes(body):
    if body is None or isinstance(body, bytes):
        return body or b""
    return (body if isinstance(body, str) else json.dumps(body)).encode()
