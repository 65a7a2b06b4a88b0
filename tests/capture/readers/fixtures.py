"""Small captures in every format, written from scratch."""

import base64
import io
import json
import zipfile
from datetime import UTC, datetime, timedelta
from itertools import starmap

import yaml

from envbuild.capture.read import read_capture
from tests.capture.readers import recorders

SHOP = "https://shop.example"
JSON = "application/json"


def headers(pairs):
    pairs = pairs.items() if isinstance(pairs, dict) else pairs
    return [{"name": name, "value": value} for name, value in pairs]


def moment(second):
    return (datetime(2030, 1, 1, tzinfo=UTC) + timedelta(seconds=second)).isoformat()


def b64(raw):
    return base64.b64encode(raw).decode()


def entry(url="/items", method="GET", status=200, text='{"id":1}', mime=JSON, at=0, **more):
    """A HAR entry. `sent` and `answered` are headers; `content`, `request` and `response` are merged in."""
    content = {"mimeType": mime} | ({} if text is None else {"text": text, "size": len(text.encode(errors="replace"))})
    request = {"method": method, "url": SHOP + url if url[0] == "/" else url, "headers": headers(more.pop("sent", {}))}
    if "post" in more:
        request["postData"] = more.pop("post")
    response = {"status": status, "headers": headers(more.pop("answered", {})), "content": content}
    content |= more.pop("content", {})
    request |= more.pop("request", {})
    response |= more.pop("response", {})
    return {"startedDateTime": moment(at), "time": 5, "request": request, "response": response, **more}


def har(*entries, indent=None):
    return json.dumps({"log": {"version": "1.2", "entries": entries}}, ensure_ascii=False, indent=indent)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode("utf-8", "backslashreplace"))
    return path


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def read(tmp_path, content):
    return read_capture(write(tmp_path / "capture", content))


def captured(raw, media_type=JSON):
    return {"state": "captured", "content": b64(raw), "encoding": "base64", "bytes": len(raw), "media_type": media_type}


def call(number, url="/items", method="GET", status=200, body=None, step=1, **more):
    """The events of one transaction of Evidence without header values."""
    shared = {
        "transaction_id": f"request-{number}",
        "step_index": step,
        "method": method,
        "url": {"url": SHOP + url, "redacted": more.get("redacted", False)},
        "resource_type": "fetch",
        "redirected_from_transaction_id": more.get("after"),
    }
    content = {"kind": "network-content", "transaction_id": f"request-{number}", "step_index": step + 1}
    content["headers"] = {"state": "not_requested"}
    return [
        shared | {"kind": "request", "header_names": more.get("sent", []), "observed_at": moment(number)},
        content | {"phase": "request", "body": more.get("sent_body", {"state": "not_exposed"})},
        shared | {"kind": "response", "status": status, "header_names": more.get("answered", [])},
        content | {"phase": "response", "body": body or captured(b'{"id":1}')},
    ]


def evidence(*calls, **events):
    steps = [
        {"step_index": index, "step_id": name, "action": action, "status": "completed", "after_url": {"url": SHOP}}
        for index, (name, action) in enumerate([("scenario_start", "goto_start"), ("add", "click")])
    ]
    return {
        "operation": "capture_browser_scenario",
        "parameters": {"actions": [{"step_id": "add", "action": "click"}]},
        "normalized_result": {"steps": steps, "events": {**events, "items": [e for each in calls for e in each]}},
    }


def tnetstring(value):
    if isinstance(value, dict):
        payload, kind = b"".join(tnetstring(part) for pair in value.items() for part in pair), b"}"
    elif isinstance(value, list):
        payload, kind = b"".join(map(tnetstring, value)), b"]"
    elif value is None:
        payload, kind = b"", b"~"
    else:
        kind = {bytes: b",", str: b";", int: b"#", float: b"^"}[type(value)]
        payload = value if isinstance(value, bytes) else str(value).encode()
    return b"%d:%s%s" % (len(payload), payload, kind)


# One session, as (method, path, request body, status, response body).
SESSION = [
    ("POST", "/items?tag=a&tag=&q=caf%C3%A9", '{"name":"thé"}', 201, '{"id":9007199254740993,"name":"thé"}'),
    ("GET", "/items/9007199254740993", "", 200, '{"code":"007","price":1.0,"name":"茶 🍵"}'),
]


def session_har(indent=None):
    entries = [
        entry(path, method, status, answer, at=index, post={"mimeType": JSON, "text": sent})
        for index, (method, path, sent, status, answer) in enumerate(SESSION)
    ]
    return har(*entries, indent=indent)


def session_trace():
    entries = json.loads(session_har())["log"]["entries"]
    return "".join(json.dumps({"type": "resource-snapshot", "snapshot": each}) + "\n" for each in entries)


def session_evidence():
    calls = [
        call(index, path, method, status, captured(answer.encode()), sent_body=captured(sent.encode()))
        for index, (method, path, sent, status, answer) in enumerate(SESSION)
    ]
    return json.dumps(evidence(*calls))


def imprint_requests():
    return [
        {"seq": index, "timestamp": index * 1000, "method": method, "url": SHOP + path, "headers": {}, "body": sent}
        | {"resourceType": "XHR", "response": {"status": status, "headers": {"Content-Type": JSON}, "body": answer}}
        for index, (method, path, sent, status, answer) in enumerate(SESSION)
    ][::-1]


def session_imprint():
    return json.dumps({"startedAt": moment(0), "imprintVersion": "0.7.2", "requests": imprint_requests()})


def session_imprint_stream():
    requests = imprint_requests()
    bodies = [{"seq": each["seq"], "body": each["response"].pop("body")} for each in requests]
    lines = [("meta", {"startedAt": moment(0), "imprintVersion": "0.7.2"})]
    lines += [("request", each) for each in requests] + [("request-body", each) for each in bodies]
    return "".join(json.dumps({"kind": kind, "data": data}) + "\n" for kind, data in lines)


def flows():
    server = {"scheme": b"https", "host": "shop.example", "port": 443, "headers": [], "timestamp_start": 1.9e9}
    return [
        {
            "type": "http",
            "request": server | {"method": method.encode(), "path": path.encode(), "content": sent.encode()},
            "response": {
                "status_code": status,
                "headers": [[b"Content-Type", JSON.encode()]],
                "content": body.encode(),
            },
        }
        for method, path, sent, status, body in SESSION
    ]


def session_flows():
    return b"".join(map(tnetstring, flows()))


def cassette():
    interactions = [
        {
            "request": {"method": method, "uri": SHOP + path, "body": sent or None, "headers": {}},
            "response": {"status": {"code": status}, "headers": {"Content-Type": [JSON]}, "body": {"string": answer}},
        }
        for method, path, sent, status, answer in SESSION
    ]
    return {"interactions": interactions, "version": 1}


SESSIONS = {
    "har": session_har(),
    "playwright-trace": session_trace(),
    "evidence": session_evidence(),
    "imprint": session_imprint(),
    "imprint-stream": session_imprint_stream(),
    "mitmproxy": session_flows(),
    "vcrpy": yaml.safe_dump(cassette(), allow_unicode=True),
    "vcrpy/json": json.dumps(cassette()),
    "betamax": recorders.betamax(*starmap(recorders.vcr_interaction, SESSION)),
    "ruby-vcr": recorders.ruby_vcr(*starmap(recorders.vcr_interaction, SESSION)),
    "go-vcr": recorders.go_vcr(*starmap(recorders.go_interaction, SESSION)),
    "go-vcr/2": recorders.go_vcr(*starmap(recorders.go_interaction, SESSION), version=2),
    "nock": json.dumps(list(starmap(recorders.nock_definition, SESSION))),
    "wiremock": json.dumps(
        {"mappings": [recorders.mapping(*each, {"host": {"equalTo": "shop.example"}}) for each in SESSION]}
    ),
}
