"""Calls as the recorders of test suites write them. A call is (method, path, request body, status, response body)."""

import json

import yaml

SHOP = "https://shop.example"
TYPED = {"Content-Type": ["application/json"]}


def vcr_interaction(method, path, sent, status, answer, at="Tue, 01 Jan 2030 00:00:00 GMT"):
    def message(text):
        return {"body": {"encoding": "UTF-8", "string": text}, "headers": dict(TYPED)}

    return {
        "request": {"method": method.lower(), "uri": SHOP + path} | message(sent),
        "response": {"status": {"code": status, "message": "OK"}} | message(answer),
        "recorded_at": at,
    }


def ruby_vcr(*interactions):
    cassette = {"http_interactions": list(interactions), "recorded_with": "VCR 6.2.0"}
    return "---\n" + yaml.safe_dump(cassette, allow_unicode=True, sort_keys=False)


def betamax(*interactions):
    return json.dumps({"http_interactions": interactions, "recorded_with": "betamax/0.9.0"})


def go_interaction(method, path, sent, status, answer):
    return {
        "request": {"body": sent, "form": {}, "headers": dict(TYPED), "url": SHOP + path, "method": method},
        "response": {"body": answer, "headers": dict(TYPED), "status": f"{status} OK", "code": status, "duration": ""},
    }


def go_vcr(*interactions, version=1):
    """Version 2 indents its list."""
    listed = yaml.safe_dump(list(interactions), allow_unicode=True, sort_keys=False).splitlines(keepends=True)
    return f"---\nversion: {version}\ninteractions:\n" + "".join("    " * (version - 1) + line for line in listed)


def nock_definition(method, path, sent, status, answer):
    return {
        "scope": f"{SHOP}:443",
        "method": method,
        "path": path,
        "body": sent and json.loads(sent),
        "status": status,
        "response": answer and json.loads(answer),
        "rawHeaders": ["Content-Type", "application/json"],
        "responseIsBinary": False,
    }


def mapping(method="GET", path="/items", sent="", status=200, answer="{}", request=(), response=(), **more):
    """A WireMock mapping. `request` and `response` are merged in."""
    patterns = {"bodyPatterns": [{"equalToJson": sent, "ignoreExtraElements": True}]} if sent else {}
    body = {"body": answer} if answer else {}
    return {
        "request": {"method": method} | ({"url": path} if path else {}) | patterns | dict(request),
        "response": {"status": status, "headers": {"Content-Type": "application/json"}} | body | dict(response),
        **more,
    }
