"""An environment as an AgentEnv bundle. It holds a copy of envbuild, so its image answers as this release does."""

import json

from envbuild.environments.engine.messages import Request
from envbuild.environments.engine.sandbox import Environment
from envbuild.serving.exports.cargo import carried_files, exported_tools, filled, plain_name, requirements
from envbuild.serving.mcp.catalog import Tool

MARKER = ".envbuild-export"
_MOST_SMOKE_READS = 3


def bundle_files(environment: Environment) -> dict[str, bytes]:
    """Each file of the bundle, by its path inside it."""
    tools, name = exported_tools(environment), plain_name(environment)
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
        "README.md": filled("bundle/README.md", name=name, tools=len(tools)),
        "tasks/smoke.json": json.dumps(steps, indent=2) + "\n",
        "artifacts/smoke/verify.py": filled("bundle/verify.py", reads=json.dumps(_plain_reads(environment, tools))),
        f"envs/{name}/env.toml": f'environment_name = "{name}"\n',
        f"envs/{name}/Dockerfile": filled("bundle/Dockerfile"),
        f"envs/{name}/server.py": filled("bundle/server.py"),
        f"envs/{name}/requirements.txt": "".join(f"{line}\n" for line in requirements()),
    }
    return {path: text.encode() for path, text in texts.items()} | carried_files(environment, f"envs/{name}")


def _plain_reads(environment: Environment, tools: dict[str, Tool]) -> list[str]:
    sandbox, names = environment.sandbox(), []
    for name, tool in tools.items():
        if tool.operation.kind in ("list", "read") and "required" not in tool.input_schema:
            call = tool.call({})
            names += [name] if sandbox.respond(Request(call.method, call.path), call)[0].status < 400 else []
    return names[:_MOST_SMOKE_READS]
