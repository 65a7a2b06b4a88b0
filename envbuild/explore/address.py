"""Check `--url`. Only its origin is used, so nothing else in it may be dropped unnoticed."""

import re
from collections.abc import Iterable
from urllib.parse import urlsplit

from envbuild.capture.scenario.urls import origin_of, without_userinfo
from envbuild.errors import EnvbuildError


def origin_to_explore(url: str) -> str:
    """No message repeats the address, which may hold a credential."""
    if not url.lower().startswith(("http://", "https://")) or (origin := origin_of(url)) is None:
        raise EnvbuildError("--url is not an http:// or https:// address", "give one such as http://localhost:3000")
    if without_userinfo(url) != url:
        raise EnvbuildError(
            "--url holds a user or a password, which explore does not send",
            f"give --url {origin}, and the credentials as --header Authorization=VARIABLE",
        )
    return origin


def check_path(url: str, recorded: Iterable[str]) -> None:
    """With another path the user may mean a second application on that host, and the calls would go to the first."""
    path = urlsplit(url.replace("\\", "/")).path.rstrip("/")
    if path and not any(f"{each}/".startswith(f"{path}/") for each in recorded):
        raise EnvbuildError(
            "no recorded call lies under the path of --url, and explore calls the paths as they were recorded",
            f"give --url {origin_of(url)} if they are the same there; else record the application where it runs now",
        )


def at_other_origin(raw: bytes, old: str, new: str) -> bytes:
    """With each address under the old origin moved, also where JSON escapes its slashes."""
    spellings = {old: new, old.replace("/", "\\/"): new.replace("/", "\\/")}
    pattern = f"(?:{'|'.join(map(re.escape, spellings))})(?![\\w-]|[.:]\\w)".encode()
    return re.sub(pattern, lambda found: spellings[found[0].decode()].encode(), raw)
