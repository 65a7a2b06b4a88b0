"""The signed-in session, kept between runs in a file that only its owner can read."""

import hashlib
import os
from contextlib import suppress
from http.cookiejar import Cookie, CookieJar
from pathlib import Path
from typing import Literal

import platformdirs
from pydantic import BaseModel, JsonValue, ValidationError

from envbuild.atomic import write_atomically
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import JsonObject
from envbuild.workflows.credentials import find_credential
from envbuild.workflows.model import Workflow


class _Cookie(BaseModel):
    name: str
    value: str | None
    domain: str
    domain_specified: bool
    path: str
    secure: bool
    expires: int | None


class _Session(BaseModel):
    version: Literal[1] = 1
    account: dict[str, str]
    cookies: list[_Cookie]
    values: dict[str, JsonValue]


class SessionFile:
    """One sign-in's session at one origin. Tools that name the same sign-in share it."""

    def __init__(self, sign_in: Workflow, origin: str) -> None:
        self._sign_in = sign_in
        identity = (
            f"{origin} {sign_in.model_dump_json(include={'credentials', 'steps', 'provides'}, exclude_unset=True)}"
        )
        self.path = sessions_folder() / f"{hashlib.sha256(identity.encode()).hexdigest()[:24]}.json"
        public = {name: credential for name, credential in sign_in.credentials.items() if not credential.secret}
        self._account: dict[str, str] = {}
        for name, credential in public.items():
            with suppress(EnvbuildError):  # a kept session needs no keyring, and signing in says that it is locked
                if value := find_credential(name, credential, origin):
                    self._account[name] = value

    def restore(self, jar: CookieJar) -> JsonObject | None:
        """Put the kept cookies in `jar` and return the kept values; None when there is no session to use."""
        try:
            if os.name == "posix" and self.path.stat().st_mode & 0o077:
                return None
            session = _Session.model_validate_json(self.path.read_bytes())
        except (OSError, ValidationError):
            return None
        if self._account.items() - session.account.items() or set(self._sign_in.provides) - session.values.keys():
            return None
        self._account = session.account
        unused: JsonObject = {"port": None, "port_specified": False, "comment": None, "comment_url": None, "rest": {}}
        for kept in session.cookies:
            flags: JsonObject = {"domain_initial_dot": kept.domain.startswith("."), "path_specified": True}
            jar.set_cookie(Cookie(version=0, discard=False, **flags, **unused, **kept.model_dump()))
        return dict(session.values)

    def keep(self, jar: CookieJar, values: JsonObject) -> None:
        cookies = [_Cookie.model_validate(cookie, from_attributes=True) for cookie in jar]
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            advice = "set ENVBUILD_SESSIONS to a folder that you can write to"
            raise EnvbuildError(f"cannot make {self.path.parent}: {error.strerror}", advice) from None
        session = _Session(account=self._account, cookies=cookies, values=values)
        write_atomically(self.path, session.model_dump_json(), mode=0o600)


def sessions_folder() -> Path:
    return Path(os.environ.get("ENVBUILD_SESSIONS") or platformdirs.user_state_path("envbuild") / "sessions")
