"""Build the headers of a request step from literals, secrets, saved values and the page."""

import base64
from urllib.parse import unquote

from envbuild.capture.scenario import schema
from envbuild.capture.scenario.fields import HEADER_TEXT
from envbuild.capture.scenario.problems import StepFailed
from envbuild.capture.scenario.scalars import as_text, parse_json, scalar_at
from envbuild.capture.scenario.stage import Stage
from envbuild.codecs.text import to_bytes

# Hiding anything shorter would rewrite ids, ports and hosts throughout the capture.
SHORTEST_PAGE_SECRET = 8


async def header_value(header: schema.Header, step_id: str, url: str, stage: Stage) -> str:
    label = f"page:{step_id}.{header.name}"
    if isinstance(header.value, schema.BasicCredentials):
        username, password = [await _read(part, label, url, stage) for part in header.value.parts]
        if ":" in username:
            raise StepFailed(f"the Basic username of {header.name} holds a colon, which would end it")
        value = base64.b64encode(to_bytes(f"{username}:{password}")).decode()
        stage.values.redactor.protect(value, label)
    else:
        value = await _read(header.value, label, url, stage)
    if not HEADER_TEXT.fullmatch(value):
        raise StepFailed(f"the value of {header.name} holds a character that a header cannot carry")
    return (header.prefix or "") + value


async def _read(source: schema.PlainSource, label: str, url: str, stage: Stage) -> str:
    match source:
        case schema.SavedValue():
            return as_text(stage.values.saved[source.name])
        case schema.LiteralValue() | schema.SecretValue():
            return stage.values.resolve(source)
        case schema.CookieValue():
            value = await _cookie(source, url, stage)
        case schema.StoredValue():
            value = await _stored(source, stage)
    # Servers percent-encode cookies, and then use the decoded value elsewhere.
    for spelling in (value, unquote(value)):
        if len(spelling.strip(" \t")) >= SHORTEST_PAGE_SECRET:
            stage.values.redactor.protect(spelling, label)
    return value


async def _cookie(source: schema.CookieValue, url: str, stage: Stage) -> str:
    held = (await stage.session.cdp.send("Network.getCookies", {"urls": [url]}))["cookies"]
    if named := [cookie for cookie in held if cookie["name"] == source.name]:
        return str(max(named, key=lambda cookie: len(cookie["path"]))["value"])
    raise StepFailed(f'the browser holds no cookie "{source.name}" for this request')


async def _stored(source: schema.StoredValue, stage: Stage) -> str:
    what = f'the local storage entry "{source.key}"'
    text: str | None = await stage.session.page.evaluate(
        "([key, origin]) => location.origin === origin ? localStorage.getItem(key) : null", [source.key, stage.origin]
    )
    if text is None:
        raise StepFailed(f"{what} does not exist")
    if source.json_pointer is None:
        return text
    return as_text(scalar_at(parse_json(text, what), source.json_pointer, what))
