"""A part of an answer that says `Accept-Ranges: bytes` (RFC 9110, 14)."""

import re

from envbuild.environments.engine.messages import Answer

_ONE_RANGE = re.compile(r"bytes=[ \t]*(\d{0,20})-(\d{0,20})[ \t]*", re.ASCII | re.IGNORECASE)


def with_range(answer: Answer, asked: str, only_if: str | None) -> Answer:
    """The whole answer is right too where the range is not one plain range, or `If-Range` names another version."""
    found, size = _ONE_RANGE.fullmatch(asked), len(answer.body)
    if answer.status != 200 or answer.withheld or answer.header("accept-ranges") != "bytes" or not found or not size:
        return answer
    versions = (answer.header("etag"), answer.header("last-modified"))
    if not any(found.groups()) or (only_if is not None and (only_if not in versions or only_if.startswith("W/"))):
        return answer
    start = int(found[1]) if found[1] else max(size - int(found[2]), 0)
    last = int(found[2]) if found[1] and found[2] else max(size - 1, start)
    if last < start:
        return answer
    if start >= size:
        answer.status, answer.body, shown = 416, b"", "*"
    else:
        answer.status, answer.body, shown = 206, answer.body[start : last + 1], f"{start}-{min(last, size - 1)}"
    answer.headers = (*answer.headers, ("content-range", f"bytes {shown}/{size}"))
    return answer
