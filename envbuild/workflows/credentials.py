"""Where credentials come from: an environment variable, else the system keyring."""

import os
import shlex

from envbuild.errors import EnvbuildError
from envbuild.workflows.model import Credential, Workflow, variable_name


def keyring_service(origin: str) -> str:
    """Entries are kept by origin, so a password for one application is never sent to another."""
    return f"envbuild:{origin}"


def find_credential(name: str, credential: Credential, origin: str) -> str | None:
    """Raises `EnvbuildError` when there is a keyring that cannot be read: the credential may well be in it."""
    variable = variable_name(name, credential)
    if value := os.environ.get(variable):
        return value
    if credential.one_time:
        return None
    import keyring  # slow to import, and most runs do without it
    from keyring.errors import KeyringLocked, NoKeyringError

    try:
        return keyring.get_password(keyring_service(origin), name)
    except NoKeyringError:  # as on most servers and in containers
        return None
    except KeyringLocked:
        state = "is locked"
    except Exception as error:  # over SSH, each backend says "locked" in its own way, and its words may quote an entry
        state = f"is locked or out of order ({type(error).__name__})"
    raise EnvbuildError(
        f"cannot read {name}: the system keyring {state}",
        f"unlock the keyring and allow access to it, then run again; or set {variable}",
    )


def require_credentials(workflow: Workflow, origin: str) -> dict[str, str]:
    """All but the one-time codes, which are asked for when their step comes."""
    lasting = {name: credential for name, credential in workflow.credentials.items() if not credential.one_time}
    found = {name: value for name in lasting if (value := find_credential(name, lasting[name], origin))}
    if missing := [name for name in lasting if name not in found]:
        variables = " and ".join(variable_name(name, lasting[name]) for name in missing)
        raise EnvbuildError(
            f"{workflow.name} needs {' and '.join(missing)}",
            f"set {variables}, or run `keyring set {shlex.quote(keyring_service(origin))} {missing[0]}`",
        )
    return found
