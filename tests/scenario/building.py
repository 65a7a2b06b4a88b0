"""Short ways to write scenarios and to read their Evidence."""

import base64
import json

EVERYTHING = {"network": {"request_body": True, "response_body": True, "header_values": True}}


def scenario(origin, *actions, **settings):
    steps = [{"step_id": f"s{number}", **action} for number, action in enumerate(actions or [pause()], 1)]
    return {"start_url": {"url": origin + "/"}, "actions": steps, **settings}


def literal(value):
    return {"source": "literal", "value": value}


def secret(name):
    return {"source": "secret", "secret_id": name}


def declare(*names):
    return [{"secret_id": name, "environment_variable": name.upper()} for name in names]


def save(name, pointer, **more):
    return {"name": name, "json_pointer": pointer, **more}


def header(name, value, **more):
    return {"name": name, "value": value, **more}


def basic(username, password):
    return {"source": "basic_credentials", "parts": [username, password]}


def pause(milliseconds=1):
    return {"action": "wait_for_timeout", "duration_ms": milliseconds}


def on(action, selector, **more):
    return {"action": action, "locator": {"kind": "css", "selector": selector}, "timeout_ms": 20_000, **more}


def shown(selector):
    return on("wait_for", selector, state="attached")


def goto(url, **more):
    return {"action": "goto", "destination": {"url": url, **more}, "wait_until": "load", "timeout_ms": 20_000}


def request(line, **more):
    method, path = line.split(" ", 1)
    return {"action": "request", "method": method, "path": path, "timeout_ms": 20_000, **more}


def click_saving(line, *saves, **more):
    method, path = line.split(" ", 1)
    return on("click", "button", save_response={"method": method, "path": path, "save": list(saves)}, **more)


def steps(evidence):
    return evidence["normalized_result"]["steps"]


def error(evidence):
    return next((step["error"] for step in steps(evidence) if step["error"]), None)


def artifact(evidence, name, step=-1):
    return steps(evidence)[step]["artifacts"][name]


def events(evidence, *kinds):
    return [event for event in evidence["normalized_result"]["events"]["items"] if event["kind"] in kinds]


def content(evidence, path, phase="response"):
    """The `network-content` event of the first request whose URL holds `path`."""
    name = next(event["transaction_id"] for event in events(evidence, "request") if path in event["url"]["url"])
    return next(e for e in events(evidence, "network-content") if (e["transaction_id"], e["phase"]) == (name, phase))


def body(evidence, path, phase="response"):
    return base64.b64decode(content(evidence, path, phase)["body"]["content"])


def all_text(node):
    """Everything that a reader of the file could see, with base64 content decoded."""
    if isinstance(node, dict):
        decoded = base64.b64decode(node["content"]).decode("utf-8", "replace") if "content" in node else ""
        return "\n".join([decoded, *node, *map(all_text, node.values())])
    if isinstance(node, list):
        return "\n".join(map(all_text, node))
    return node if isinstance(node, str) else json.dumps(node)
