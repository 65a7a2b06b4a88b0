"""Large captures made from small real ones: the same session again and again, each time about other entities."""

import gzip
import itertools
import json
import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from email.utils import format_datetime, parsedate_to_datetime
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

Entry = dict[str, Any]

_ID_STRIDE = 1000
_NAME = re.compile(r'"(?:name|slug|login)":\s*"([a-z]+(?:-[a-z0-9]+)+)"')
_CHANGING = (
    r"(?P<opaque>\b[0-9a-f]{8}(?=(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}\b))"
    r"|(?P<time>\b20\d\d-\d\d-\d\dT\d\d:\d\d:\d\d)"
    r"|(?P<milliseconds>\b1\d{12}\b)"
    r'|(?P<lead>["_?&](?:ids?|number)(?:=|":\s*\[?\s*"?)|(?<!\d)/)(?P<serial>[1-9]\d{0,2})(?![\w.-])'
)


class Session:
    """The JSON calls in a folder of HAR files."""

    def __init__(self, folder: Path) -> None:
        paths = sorted([*folder.glob("*.har"), *folder.glob("*.har.gz")])
        self.entries = [entry for path in paths for entry in _entries(path) if _speaks_json(entry)]
        if not self.entries:
            raise SystemExit(f"{folder} holds no HAR file with JSON answers")
        self.origin = "/".join(self.entries[0]["request"]["url"].split("/")[:3])
        starts = [datetime.fromisoformat(entry["startedDateTime"]) for entry in self.entries]
        self._period = timedelta(seconds=int((max(starts) - min(starts)).total_seconds()) + 60)
        names = {name for entry in self.entries for name in _NAME.findall(entry["response"]["content"]["text"])}
        named = "|".join(sorted(names, key=lambda name: (-len(name), name))) or "(?!)"
        self._changing = re.compile(rf"{_CHANGING}|(?P<name>(?:{named})(?![\w-]))")
        self._pieces: dict[str, list[str | re.Match[str]]] = {}

    def repeated(self, entries: int) -> Iterator[Entry]:
        """That many calls. Entities grow with them, and routes stay the same."""
        calls = (self._fresh(entry, turn) for turn in itertools.count() for entry in self.entries)
        return itertools.islice(calls, entries)

    def with_longer_lists(self, times: int) -> Iterator[Entry]:
        """The session once, with that many times the rows in each list."""
        for entry in self.entries:
            content = entry["response"]["content"]
            answers = [json.loads(self._rewritten(content["text"], turn)) for turn in range(times)]
            yield _with_answer(entry, json.dumps(_joined(answers)))

    def with_more_routes(self, times: int) -> Iterator[Entry]:
        """The session that many times, each time with other words in its paths."""
        for turn in range(times):
            word = "".join("bdfgklmnpr"[int(digit)] + "o" for digit in f"{turn:03}")
            for entry in self.entries:
                fresh = self._fresh(entry, turn)
                url = urlsplit(fresh["request"]["url"])
                path = re.sub(r"(?<=/)(?=[a-z_-]{4,}(?:/|$))(?!.*/v?\d\.\d/)", word, url.path)
                yield fresh | {"request": fresh["request"] | {"url": url._replace(path=path).geturl()}}

    def _fresh(self, entry: Entry, turn: int) -> Entry:
        request, response, later = dict(entry["request"]), entry["response"], self._period * turn
        request["url"] = self.origin + self._rewritten("/" + request["url"].split("/", 3)[3], turn)
        request["queryString"] = [
            each | {"value": self._rewritten(f"&{each['name']}={each['value']}", turn).partition("=")[2]}
            for each in request.get("queryString", [])
        ]
        if "text" in request.get("postData", {}):
            request["postData"] = request["postData"] | {"text": self._rewritten(request["postData"]["text"], turn)}
        headers = [
            each | {"value": format_datetime(parsedate_to_datetime(each["value"]) + later, usegmt=True)}
            if each["name"].lower() == "date"
            else each
            for each in response["headers"]
        ]
        started = datetime.fromisoformat(entry["startedDateTime"]) + later
        moved = {
            "startedDateTime": started.isoformat(),
            "request": request,
            "response": {"statusText": ""} | response | {"headers": headers},
        }
        return _with_answer(entry | moved, self._rewritten(response["content"]["text"], turn))

    def _rewritten(self, text: str, turn: int) -> str:
        if not turn:
            return text
        if text not in self._pieces:
            pieces: list[str | re.Match[str]] = []
            end = 0
            for match in self._changing.finditer(text):
                pieces += [text[end : match.start()], match]
                end = match.end()
            self._pieces[text] = [*pieces, text[end:]]
        return "".join(each if isinstance(each, str) else self._changed(each, turn) for each in self._pieces[text])

    def _changed(self, match: re.Match[str], turn: int) -> str:
        match match.lastgroup:
            case "opaque":
                return f"{(int(match[0], 16) + turn * 0x9E3779B1) % 2**32:08x}"
            case "time":
                return (datetime.fromisoformat(match[0]) + self._period * turn).isoformat()
            case "milliseconds":
                return str(int(match[0]) + int(self._period.total_seconds()) * 1000 * turn)
            case "serial":
                return f"{match['lead']}{int(match['serial']) + _ID_STRIDE * turn}"
            case _:
                return f"{match[0]}-{turn}"


def _entries(path: Path) -> list[Entry]:
    raw = path.read_bytes()
    return list(json.loads(gzip.decompress(raw) if path.suffix == ".gz" else raw)["log"]["entries"])


def _speaks_json(entry: Entry) -> bool:
    """Forms are left out too, since mitmproxy2swagger stops with an error at one in a HAR."""
    sent, content = entry["request"].get("postData", {}).get("text"), entry["response"]["content"]
    answered = "json" in content.get("mimeType", "") and content.get("text", "").startswith(("{", "["))
    return answered and (not sent or sent.startswith(("{", "[")))


def _with_answer(entry: Entry, text: str) -> Entry:
    content = entry["response"]["content"] | {"text": text, "size": len(text.encode())}
    return entry | {"response": entry["response"] | {"content": content}}


def _joined(answers: list[Any], outermost: bool = True) -> Any:
    """The first answer, with the rows of all. Rows are the answer itself, or a member of its envelope."""
    first = answers[0]
    if isinstance(first, list) and all(isinstance(row, dict) for row in first):
        return [row for answer in answers for row in answer]
    if isinstance(first, dict) and outermost and "id" not in first:
        return {name: _joined([answer.get(name, first[name]) for answer in answers], False) for name in first}
    return first
