"""The headers of an answer from state that its rules do not give."""

import hashlib
from collections.abc import Mapping

from envbuild.environments.engine.replies import WITHHELD_HEADERS, header_text
from envbuild.environments.model import Headers
from envbuild.rules import tokens
from envbuild.wire import Pairs


class UsualHeaders:
    def __init__(self, *parts: Headers) -> None:
        """Later parts win."""
        fixed = {name: values for part in parts for name, values in part.fixed.items()}
        self._fixed = tuple((name, header_text(each)) for name, values in fixed.items() for each in values.split("\n"))
        self._mirrored = {name: source for part in parts for name, source in part.mirrored.items()}
        self._generated = {name: form for part in parts for name, form in part.generated.items()}
        self._withheld = tuple(dict.fromkeys(name for part in parts for name in part.withheld))
        self.plain, self.vary = self._fixed + _naming(self._withheld), bool(self._mirrored or self._generated)

    def of(self, sent: Mapping[str, str], target: str, moment: int, now: float) -> Pairs:
        if not self.vary:
            return self.plain
        made = {name: header_text(sent[source]) for name, source in self._mirrored.items() if source in sent}
        for name, form in self._generated.items():
            if name not in made:
                # A counter would make every read a change, so the same call in the same state gets the same value.
                seed = hashlib.sha256(f"{name} {target} {moment}".encode(errors="replace")).digest()
                prefix, _, kind = form.rpartition(" ")
                made[name] = header_text(prefix) + tokens.generate(kind, seed, now)
        return (*self._fixed, *made.items(), *_naming(tuple(name for name in self._withheld if name not in made)))


def _naming(withheld: tuple[str, ...]) -> Pairs:
    return ((WITHHELD_HEADERS, ", ".join(withheld)),) if withheld else ()
