"""The value of every name during one run of one workflow."""

import uuid
from collections.abc import Mapping
from datetime import UTC, datetime
from http.cookiejar import CookieJar
from urllib.parse import unquote

from envbuild.errors import EnvbuildError
from envbuild.jsontypes import Json, JsonObject
from envbuild.workflows.files import ORIGIN
from envbuild.workflows.model import Generator, Workflow
from envbuild.workflows.template import render


class MissingCookie(EnvbuildError):
    pass


class Scope:
    def __init__(self, workflow: Workflow, origin: str, jar: CookieJar, given: Mapping[str, Json]) -> None:
        self._workflow = workflow
        self._jar = jar
        generated = {name: generate(value.generate) for name, value in workflow.values.items() if value.generate}
        self.known: JsonObject = {ORIGIN: origin, **generated, **given}

    def __call__(self, name: str) -> Json:
        if name in self.known:
            return self.known[name]
        if name in self._workflow.parameters:
            return render(self._workflow.parameters[name].default, self)
        # Read at each use, because an application may change the cookie with every answer.
        wanted = self._workflow.values[name].cookie
        for cookie in self._jar:
            if cookie.name == wanted and cookie.value:
                return unquote(cookie.value.strip('"'))
        raise MissingCookie(f"the cookie {wanted!r}")


def generate(kind: Generator) -> Json:
    now = datetime.now(UTC)
    return {
        "uuid": str(uuid.uuid4()),
        "time": now.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        "seconds": int(now.timestamp()),
        "milliseconds": int(now.timestamp() * 1000),
    }[kind]
