"""An environment as an OpenEnv package, laid out as `openenv init` lays one out."""

import json

from envbuild.environments.engine.sandbox import Environment
from envbuild.serving.exports.cargo import carried_files, exported_tools, filled, plain_name, requirements

MARKER = ".envbuild-openenv"
SERVER = "server"
_FILES = (
    "README.md",
    "openenv.yaml",
    "pyproject.toml",
    "__init__.py",
    "client.py",
    "models.py",
    f"{SERVER}/Dockerfile",
    f"{SERVER}/app.py",
)


def package_files(environment: Environment) -> dict[str, bytes]:
    """Each file of the package, by its path inside it."""
    name = plain_name(environment)
    words = (name if name[0].isalpha() else f"app-{name}").split("-")
    # OpenEnv's later releases need mcp 1. The server uses none of the SDK, so it leaves the choice to them.
    needed = ["openenv>=0.4.1", *requirements("mcp")]
    values = {
        "name": name,
        "package": "_".join([*words, "env"]),
        "client": "".join(map(str.capitalize, [*words, "env"])),
        "tools": len(exported_tools(environment)),
        "tasks": len(environment.tasks()),
        "dependencies": json.dumps(needed, indent=4),
    }
    texts = {path: filled(f"package/{path.rpartition('/')[2]}", **values) for path in _FILES}
    texts |= {MARKER: "1\n", f"{SERVER}/__init__.py": "", f"{SERVER}/requirements.txt": "\n".join([*needed, ""])}
    return {path: text.encode() for path, text in texts.items()} | carried_files(environment, SERVER)
