"""Put names from a file into a message without quoting a value by accident."""

import re
from collections.abc import Iterable

from envbuild import pointers
from envbuild.capture.secrets.values import has_credential_form, looks_generated

_NAME = re.compile(r"[\w ./:$\[\]-]{1,80}")
_LISTED = 8


def safe_name(name: str) -> str:
    """The name, or `*` if it may be data: some objects are keyed by tokens or by e-mail addresses."""
    is_data = has_credential_form(name) or any(looks_generated(part) for part in [name, *re.split(r"[\W_]+", name)])
    return name if _NAME.fullmatch(name) and not is_data and not re.search(r"\d{7}", name) else "*"


def safe_pointer(steps: Iterable[object]) -> str:
    return pointers.join(step if isinstance(step, int) else safe_name(str(step)) for step in steps)


def listed(items: Iterable[str]) -> str:
    unique = list(dict.fromkeys(items))
    more = f" and {len(unique) - _LISTED} more" if len(unique) > _LISTED else ""
    return ", ".join(unique[:_LISTED]) + more


def counted(count: int, one: str, many: str) -> str:
    return f"{count} {one if count == 1 else many}"
