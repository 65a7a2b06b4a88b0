"""Checks of the values that a scenario saves."""

from envbuild import pointers
from envbuild.capture.secrets.names import is_credential_name
from envbuild.capture.secrets.saves import Save
from envbuild.capture.secrets.values import has_credential_form
from envbuild.capture.secrets.wording import counted, listed, safe_name
from envbuild.diagnostic import Diagnostic
from envbuild.warnings.codes import LIKE_SAVES, NAMED_SAVES, UNUSED_SAVE


def unsafe_saves(saves: list[Save], file: str) -> list[Diagnostic]:
    unmarked = [save for save in saves if not save.is_secret]
    named = [save for save in unmarked if is_credential_name(save.name)]
    like = [(save, reason) for save in unmarked if not is_credential_name(save.name) and (reason := _likeness(save))]
    warnings = []
    if named:
        claim = counted(len(named), "saved value is named like a credential", "saved values are named like credentials")
        message = f"{claim} and not marked secret: {listed(f'`{safe_name(save.name)}`' for save in named)}"
        warnings.append(NAMED_SAVES.warning(message, file, (save.pointer for save in named)))
    if like:
        claim = counted(len(like), "saved value looks like a credential", "saved values look like credentials")
        reasons = listed(f"`{safe_name(save.name)}` {reason}" for save, reason in like)
        warnings.append(LIKE_SAVES.warning(f"{claim}: {reasons}", file, (save.pointer for save, _ in like)))
    return warnings


def unused_saves(saves: list[Save], file: str) -> list[Diagnostic]:
    # Saving a value as secret hides it from the Evidence, which is a use of its own.
    unused = [save for save in saves if not save.uses and not save.is_secret]
    if not unused:
        return []
    names = listed(f"`{safe_name(save.name)}`" for save in unused)
    message = f"{counted(len(unused), 'saved value is', 'saved values are')} never used: {names}"
    return [UNUSED_SAVE.warning(message, file, (save.pointer for save in unused))]


def _likeness(save: Save) -> str | None:
    source = [step for step in pointers.split(save.source) if not step.isdigit()]
    if source and (is_credential_name(source[-1]) or _names_a_credential(source[-2:])):
        return "is read from a credential's field"
    if any(save.uses):
        return "is later sent as a credential"
    if any(map(has_credential_form, save.recorded)):
        return "was recorded with a credential's form"
    return None


def _names_a_credential(steps: list[str]) -> bool:
    """`/token/value` and `/api_keys/0/key` name one in two steps; `/session/id` may be any session's id."""
    return steps[-1] in ("value", "key") and is_credential_name("_".join([steps[0].removesuffix("s"), steps[-1]]))
