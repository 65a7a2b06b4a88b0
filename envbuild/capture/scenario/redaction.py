"""Replace the secrets that a run knows with markers that name them."""

import json
import re
from collections import Counter
from dataclasses import dataclass

from envbuild.capture.secrets.spellings import Spellings
from envbuild.codecs.text import to_bytes

_JSON_SCALAR = re.compile(rb'"(?:[^"\\]++|\\.)*+"|[^\s"\[\]{},:]+')


@dataclass(frozen=True, slots=True)
class _Secret:
    label: str
    forms: list[Spellings]

    def spans(self, data: bytes) -> list[tuple[int, int]]:
        return [span for form in self.forms for span in form.spans(data)]


class Redactor:
    """Collects secrets while a scenario runs. It is applied when the run ends, so it covers every record."""

    def __init__(self) -> None:
        self._secrets: dict[str, _Secret] = {}
        self._uses: Counter[str] = Counter()

    @property
    def knows_secrets(self) -> bool:
        return bool(self._secrets)

    def protect(self, value: str, label: str) -> None:
        """A value keeps its first label, and a label that is used again gains `~2`, `~3`, and so on."""
        if value and value not in self._secrets:
            self._uses[label] += 1
            suffix = f"~{self._uses[label]}" if self._uses[label] > 1 else ""
            # An accessibility tree joins white space, and doubles an apostrophe inside its own quotes.
            shown = " ".join(value.split()) or value
            forms = {value, shown, shown.replace("'", "''")}
            self._secrets[value] = _Secret(label + suffix, list(map(Spellings, forms)))

    def text(self, text: str) -> str:
        data = to_bytes(text)
        return text if (redacted := self._replace(data)) == data else redacted.decode("utf-8", "replace")

    def body(self, data: bytes) -> bytes:
        """JSON stays JSON: a secret number becomes a string."""
        redacted = self._replace(data)
        if redacted != data and not _is_json(redacted) and _is_json(data):
            return self._replace(_JSON_SCALAR.sub(self._replace_scalar, data))
        return redacted

    def _replace_scalar(self, token: re.Match[bytes]) -> bytes:
        text = json.loads(token[0]) if token[0].startswith(b'"') else token[0].decode("utf-8", "replace")
        redacted = self.text(text)
        return token[0] if redacted == text else json.dumps(redacted).encode()

    def _replace(self, data: bytes) -> bytes:
        # Finding every match first means that overlapping secrets all go, and no marker is searched.
        found = [(*span, secret.label) for secret in self._secrets.values() for span in secret.spans(data)]
        markers = {label: self._marker(label) for label in {label for _, _, label in found}}
        pieces, position = [], 0
        for start, end, label in sorted(found, key=lambda match: (match[0], -match[1])):
            if start >= position:
                pieces += [data[position:start], markers[label]]
            position = max(position, end)
        return b"".join([*pieces, data[position:]])

    def _marker(self, label: str) -> bytes:
        for marker in map(to_bytes, (f"[REDACTED:{label}]", "[REDACTED]", "…")):
            if not any(secret.spans(marker) for secret in self._secrets.values()):
                return marker
        return b""


def _is_json(data: bytes) -> bool:
    try:
        json.loads(data.decode("utf-8-sig"))
    except (ValueError, RecursionError):
        return False
    return True
