"""Make calls to an in-memory application and write them down as HAR or as Evidence."""

import base64
import json
import re
from dataclasses import dataclass, field, replace
from urllib.parse import quote, urlencode

from tests.support.application import ORIGIN

_BOUNDARY = "----boundary7MA4YWxk"


@dataclass(frozen=True)
class Call:
    """`<name>` in a call stands for the value that the answers so far last gave that name."""

    line: str
    body: object = None
    encoding: str = "json"
    headers: dict = field(default_factory=dict)

    @classmethod
    def of(cls, written):
        """A call is written as its line, as its line and JSON body, or in full."""
        return written if isinstance(written, cls) else cls(written) if isinstance(written, str) else cls(*written)

    def filled(self, saved):
        def fill(value, spell=str):
            if isinstance(value, dict):
                return {name: fill(member) for name, member in value.items()}
            if isinstance(value, list):
                return list(map(fill, value))
            if not isinstance(value, str):
                return value
            if value[1:-1] in saved and value == f"<{value[1:-1]}>":
                return saved[value[1:-1]]
            return re.sub(r"<(\w+)>", lambda found: spell(saved[found[1]]) if found[1] in saved else found[0], value)

        line = fill(self.line, lambda value: quote(str(value), safe=""))
        return replace(self, line=line, body=fill(self.body), headers=fill(self.headers))

    def encoded(self):
        """The body, and the headers with its type."""
        if self.body is None:
            return b"", self.headers
        if self.encoding == "json":
            text, media = json.dumps(self.body), "application/json"
        elif self.encoding == "form":
            text, media = urlencode(self.body), "application/x-www-form-urlencoded"
        else:
            part = '--{}\r\nContent-Disposition: form-data; name="{}"\r\n\r\n{}\r\n'
            text = "".join(part.format(_BOUNDARY, *pair) for pair in self.body.items()) + f"--{_BOUNDARY}--\r\n"
            media = f"multipart/form-data; boundary={_BOUNDARY}"
        return text.encode(), {**self.headers, "content-type": media}


def remember(saved, data, cookie=None):
    """Keep the values of an answer by name. An outer one wins over one embedded, and rows are left out."""
    if cookie:
        saved["cookie"] = cookie.partition(";")[0]
    if isinstance(data, str):
        saved.update(re.findall(r'type="hidden" name="(csrf_token)" value="([^"]*)"', data))
    if isinstance(data, dict):
        for member in data.values():
            remember(saved, member)
        saved.update({name: value for name, value in data.items() if isinstance(value, str | int)})


def converse(application, calls):
    """Each call as it was sent, with the time and the reply."""
    saved = {}
    for written in calls:
        call = Call.of(written).filled(saved)
        reply = application.handle(*call.line.split(" ", 1), call.body, call.headers)
        remember(saved, reply.body, reply.headers.get("set-cookie"))
        yield call, application.now, reply


def _pairs(headers):
    return [{"name": name, "value": value} for name, value in headers.items() if value]


def har_entries(application, calls):
    entries = []
    for call, now, reply in converse(application, calls):
        (method, target), (sent, headers), (body, media) = call.line.split(" ", 1), call.encoded(), reply.encoded()
        request = {"method": method, "url": ORIGIN + target, "headers": _pairs(headers)}
        if sent:
            request["postData"] = {"mimeType": headers["content-type"], "text": sent.decode(errors="replace")}
            if "\ufffd" in request["postData"]["text"]:
                request["postData"] |= {"text": base64.b64encode(sent).decode(), "encoding": "base64"}
        content = {"size": len(body), "mimeType": media, "text": body.decode(errors="replace")}
        if isinstance(reply.body, bytes):
            content |= {"text": base64.b64encode(body).decode(), "encoding": "base64"}
        response = {"status": reply.status, "headers": _pairs({"content-type": media, **reply.headers})}
        timing = {"startedDateTime": now.isoformat(), "time": 20}
        entries.append({**timing, "request": request, "response": response | {"content": content}})
    return entries


def write_har(path, entries):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"log": {"version": "1.2", "creator": {"name": "tests"}, "entries": entries}}))
    return path


def record(path, application, calls):
    return write_har(path, har_entries(application, calls))


def record_evidence(path, application, calls, header_values=True):
    events = []

    def emit(**event):
        events.append({"sequence": len(events) + 1, "step_index": 1, **event})

    for number, (call, now, reply) in enumerate(converse(application, calls)):
        (method, target), (sent, headers), (body, media) = call.line.split(" ", 1), call.encoded(), reply.encoded()
        identity = {"transaction_id": f"request-{number}"}
        shared = {**identity, "method": method, "url": {"url": ORIGIN + target}, "resource_type": "fetch"}
        phases = [("request", sent, headers, None), ("response", body, {"content-type": media, **reply.headers}, reply)]
        for phase, raw, named, answered in phases:
            emit(kind=phase, **shared, header_names=list(named), status=answered and answered.status)
            content = {"content": base64.b64encode(raw).decode(), "encoding": "base64", "bytes": len(raw)}
            captured = {"state": "captured", "media_type": named.get("content-type") or None, **content}
            emit(
                kind="network-content",
                **identity,
                phase=phase,
                source_event_sequence=len(events),
                headers={"state": "captured", "items": _pairs(named)} if header_values else {"state": "not_requested"},
                body=captured if raw or answered else {"state": "not_exposed"},
            )
        emit(kind="request-finished", **shared, started_at=now.isoformat(), elapsed_ms=20)
    result = {"scenario": {"start_origin": ORIGIN}, "steps": [], "events": {"items": events}}
    path.write_text(
        json.dumps({"operation": "capture_browser_scenario", "parameters": {}, "normalized_result": result})
    )
    return path
