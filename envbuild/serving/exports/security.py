"""How callers prove who they are, as OpenAPI's security schemes."""

from envbuild.environments.model import Model
from envbuild.jsontypes import JsonObject

_ASSUMED = "The stand-in takes a credential so. How the application takes one was not recorded."


def security_schemes(model: Model) -> JsonObject:
    """Empty for an application that showed no sign of credentials."""
    access = model.access
    if access.credentials or access.hidden or access.denied or any(each.denied for each in model.operations):
        return {"bearer": {"type": "http", "scheme": "bearer", "description": _ASSUMED}}
    return {}
