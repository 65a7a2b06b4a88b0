"""Whether a step has what it needs, now that an optional step before it may have failed."""

from collections.abc import Container

from envbuild.capture.scenario import schema
from envbuild.capture.scenario.references import saved_uses


def is_optional(action: schema.Action | None) -> bool:
    return isinstance(action, schema.RequestStep) and bool(action.optional)


def lacking(action: schema.Action | None, completed: Container[str], saved: Container[str]) -> str | None:
    """Why it cannot be carried out."""
    if action is None:
        return None
    required = action.requires if isinstance(action, schema.RequestStep) else None
    steps = [f'the step "{each}" did not complete' for each in required or () if each not in completed]
    used = saved_uses(action.model_dump(by_alias=True), ())
    return next(iter([*steps, *(f'"{name}" was not saved' for _, name in used if name not in saved)]), None)
