"""Scenarios for the tests of lint."""

import json

from click.testing import CliRunner

from envbuild.cli import main


def run(*arguments):
    return CliRunner().invoke(main, ["lint", *map(str, arguments)], catch_exceptions=False)


def found(*arguments):
    """The pointers of each code."""
    return {
        each["code"]: each["pointers"] for each in json.loads(run(*arguments, "--format", "json").stdout)["warnings"]
    }


def save(name, pointer="/id", **more):
    return {"name": name, "json_pointer": pointer, **more}


def request(path="/items", **more):
    return {"action": "request", "method": "POST", "path": path, **more}


def scenario(*actions, **more):
    return {
        "browser": {"mode": "launch", "executable_path": "/usr/bin/chromium"},
        "start_url": {"url": "https://shop.test/"},
        "actions": [{"step_id": f"step{number}", **action} for number, action in enumerate(actions)],
        "capture": {"network": {"request_body": True, "response_body": True}},
        **more,
    }


def written(path, document):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document, indent=2))
    return path


UNSAFE = scenario(request(save=[save("token")]))
