"""The user's say in what is learned: `--include`, `--exclude` and `--origin`."""

import re
from collections.abc import Collection, Sequence
from fnmatch import translate

from envbuild.capture.browsing.hosts import host_of
from envbuild.capture.readers.urls import origin_of
from envbuild.capture.transaction import Transaction
from envbuild.errors import EnvbuildError


class Pattern:
    """`[METHOD ]TARGET`, where the target is a path, a host with or without a path, or a URL, and `*` is any text."""

    def __init__(self, text: str) -> None:
        method, _, target = text.strip().partition(" ")
        if not (target and method.isalpha()):
            method, target = "", text
        target = target.strip()
        if not target:
            raise EnvbuildError("an --include or --exclude pattern is empty", "give a path such as /api/* or a host")
        self.names_host = not target.startswith(("/", "*/"))
        self._method = method.upper()
        # A target also matches whatever lies below it. Brackets are literal, as in an IPv6 host.
        literal = target.replace("[", "[[]")
        self._target = re.compile(f"{translate(literal)}|{translate(literal.rstrip('/') + '/*')}")

    def matches(self, transaction: Transaction) -> bool:
        if self._method and self._method != transaction.method:
            return False
        origin, path = transaction.origin, transaction.path
        spellings = (path, path[1:], origin + path, origin.partition("://")[2] + path, host_of(origin) + path)
        return any(map(self._target.match, spellings))


def resolve_origins(wanted: Sequence[str], recorded: Collection[str]) -> list[str]:
    """The recorded origins that `wanted` names, as URLs or as hosts with or without a port, in the order given."""
    resolved: list[str] = []
    for text in wanted:
        name = text.strip().lower().rstrip("/")
        spelled = {origin_of(url) for url in ([name] if "://" in name else [f"https://{name}", f"http://{name}"])}
        found = [origin for origin in sorted(recorded) if origin in spelled or host_of(origin) == name]
        if not found:
            shown = origin_of(name) or name.rpartition("@")[2].partition("/")[0]
            listed = ", ".join(sorted(recorded)[:20])
            raise EnvbuildError(f"--origin {shown}: no capture has a call to it", f"choose among {listed}")
        resolved += found
    return list(dict.fromkeys(resolved))
