"""Who is calling, judged by the stand-in credentials that a request carries."""

import re
from functools import lru_cache

from envbuild.capture.secrets.names import is_credential_name
from envbuild.environments.model import Access
from envbuild.jsontypes import JsonObject
from envbuild.wire import Pairs

_NOT_IDENTITY = re.compile(r"[cx]srf|nonce|authenticity", re.IGNORECASE)


@lru_cache(maxsize=1024)
def proves_identity(name: str) -> bool:
    return name == "authorization" or (is_credential_name(name) and not _NOT_IDENTITY.search(name))


def presented(headers: Pairs, query: JsonObject) -> list[str]:
    """The credentials of a request, without their schemes. A value that the capture hid is empty."""
    found = [value for name, value in query.items() if isinstance(value, str) and proves_identity(name)]
    for name, value in headers:
        if name == "cookie":
            cookies = (cookie.strip().partition("=") for cookie in value.split(";"))
            found += [held.strip('"') for key, _, held in cookies if not _NOT_IDENTITY.search(key)]
        elif proves_identity(name):
            found.append(value.rpartition(" ")[2])
    return found


def is_admitted(access: Access, credentials: list[str]) -> bool:
    return any(each in access.credentials or (access.hidden and each) for each in credentials)
