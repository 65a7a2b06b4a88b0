"""An environment as an AgentEnv bundle. It holds a copy of envbuild, so its image answers as this release does."""

import json
import re
from importlib.metadata import requires
from pathlib import Path
from string import Template

from anyascii import anyascii

from envbuild.environments.engine.messages import Request
from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.storage.packing import pack
from envbuild.errors import EnvbuildError
from envbuild.serving.mcp.catalog import Tool, build_catalog

MARKER = ".envbuild-export"
_TEMPLATES = Path(__file__).parent / "bundle"
_PACKAGE = Path(__file__).parents[2]
_NOT_FOR_SERVING = ("keyring", "networkx", "pandas", "playwright")
_MOST_SMOKE_READS = 3


def bundle_files(environment: Environment) -> dict[str, bytes]:
    """Each file of the bundle, by its path inside it."""
    tools = build_catalog(environment.model)
    if not tools:
        advice = "record a list, a create and a read after it, and learn again"
        raise EnvbuildError(f"cannot export {environment.name}: it serves no operation, so it has no tool", advice)
    name = re.sub(r"[^a-z0-9]+", "-", anyascii(environment.name).lower()).strip("-")[:50] or "environment"
    steps = [
        {"id": "deploy", "type": "deploy_env", "env_id": name},
        {
            "id": "check",
            "type": "env_outcome_verifier",
            "env_id": name,
            "file_artifact_id": "smoke",
            "verifier_id": "smoke",
        },
    ]
    texts = {
        MARKER: "1\n",
        "README.md": _filled("README.md", name=name, tools=len(tools)),
        "tasks/smoke.json": json.dumps(steps, indent=2) + "\n",
        "artifacts/smoke/verify.py": _filled("verify.py", reads=json.dumps(_plain_reads(environment, tools))),
        f"envs/{name}/env.toml": f'environment_name = "{name}"\n',
        f"envs/{name}/Dockerfile": _filled("Dockerfile"),
        f"envs/{name}/server.py": _filled("server.py"),
        f"envs/{name}/requirements.txt": "".join(f"{line}\n" for line in _requirements()),
    }
    files = {path: text.encode() for path, text in texts.items()}
    files |= {f"envs/{name}/environment/{path}": content for path, content in pack(environment).items()}
    for source in sorted(_PACKAGE.rglob("*")):
        if source.is_file() and "__pycache__" not in source.parts:
            files[f"envs/{name}/envbuild/{source.relative_to(_PACKAGE).as_posix()}"] = source.read_bytes()
    return files


def _filled(template: str, **values: object) -> str:
    return Template((_TEMPLATES / f"{template}.txt").read_text(encoding="utf-8")).substitute(values)


def _requirements() -> list[str]:
    return [
        line for line in requires("envbuild") or () if "extra ==" not in line and not line.startswith(_NOT_FOR_SERVING)
    ]


def _plain_reads(environment: Environment, tools: dict[str, Tool]) -> list[str]:
    sandbox, names = environment.sandbox(), []
    for name, tool in tools.items():
        if tool.operation.kind in ("list", "read") and "required" not in tool.input_schema:
            call = tool.call({})
            names += [name] if sandbox.respond(Request(call.method, call.path), call)[0].status < 400 else []
    return names[:_MOST_SMOKE_READS]
