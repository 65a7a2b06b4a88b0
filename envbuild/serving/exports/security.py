"""How callers prove who they are, as OpenAPI's security schemes."""

import re

from envbuild.environments.model import Model
from envbuild.jsontypes import JsonObject

_ASSUMED = "The stand-in takes a credential so. How the application takes one was not recorded."


def security_schemes(model: Model) -> JsonObject:
    """Empty for an application that showed no sign of credentials."""
    access = model.access
    if access.schemes:
        return {re.sub(r"[^A-Za-z0-9._-]", "_", each): _scheme(*each.partition(" ")[::2]) for each in access.schemes}
    if access.credentials or access.hidden or access.denied or any(each.denied for each in model.operations):
        return {"bearer": {"type": "http", "scheme": "bearer", "description": _ASSUMED}}
    return {}


def _scheme(place: str, name: str) -> JsonObject:
    if place != "authorization":
        return {"type": "apiKey", "in": place if place in ("cookie", "query") else "header", "name": name}
    if name.lower() in ("basic", "bearer", "digest"):
        return {"type": "http", "scheme": name.lower()}
    return {"type": "apiKey", "in": "header", "name": "Authorization", "description": f"Send `{name} CREDENTIAL`."}
