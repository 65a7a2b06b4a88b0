"""Where `{saved:name}` may stand, and how it is filled."""

import json
import re
from collections.abc import Mapping
from urllib.parse import unquote

from envbuild.capture.scenario.fields import ID_PATTERN
from envbuild.capture.scenario.problems import StepFailed
from envbuild.capture.scenario.scalars import Scalar, as_text
from envbuild.capture.scenario.urls import before_query
from envbuild.capture.secrets.spellings import percent_encode
from envbuild.jsontypes import Json

PLACEHOLDER = re.compile(rf"\{{saved:({ID_PATTERN})\}}")
# A URL that has been through a parser spells the braces, and perhaps the colon, with percent signs.
URL_PLACEHOLDER = re.compile(rf"(?:\{{|%7[Bb])saved(?::|%3[Aa])({ID_PATTERN})(?:\}}|%7[Dd])")
MAX_EXPANDED_CHARACTERS = 32_000_000


class Expansion:
    """Fills the placeholders of one request, and fails before repeats of a long value exhaust the memory."""

    def __init__(self, saved: Mapping[str, Scalar]) -> None:
        self._saved = saved
        self._spent = 0

    def admit(self, text: str) -> str:
        self._spent += len(text)
        if self._spent > MAX_EXPANDED_CHARACTERS:
            raise StepFailed(f"the request would be larger than {MAX_EXPANDED_CHARACTERS:,} characters")
        return text

    def url(self, template: str, placeholder: re.Pattern[str] = PLACEHOLDER) -> str:
        url = placeholder.sub(lambda found: self.admit(percent_encode(as_text(self._saved[found[1]]))), template)
        # An encoded value holds no separator, so the segments of both line up.
        for written, filled in zip(_segments(template), _segments(url), strict=True):
            if filled != written and unquote(filled) in (".", ".."):
                raise StepFailed('a saved value makes the path segment "." or "..", which the URL would drop')
        return url

    def json(self, template: Json) -> Json:
        if isinstance(template, dict):
            return {key: self.json(value) for key, value in template.items()}
        if isinstance(template, list):
            return [self.json(value) for value in template]
        if not isinstance(template, str):
            return template
        if whole := PLACEHOLDER.fullmatch(template):
            return self._in_json(whole)
        return PLACEHOLDER.sub(lambda found: as_text(self._in_json(found)), template)

    def _in_json(self, found: re.Match[str]) -> Scalar:
        self.admit(json.dumps(self._saved[found[1]], ensure_ascii=False))
        return self._saved[found[1]]


def _segments(url: str) -> list[str]:
    """As a browser reads them: it drops tabs, line breaks and trailing spaces, and splits at backslashes too."""
    return [segment.rstrip(" ") for segment in re.split(r"[/\\]", re.sub(r"[\t\r\n]", "", before_query(url)))]
