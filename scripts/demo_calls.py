"""The demo's calls, none of which is in the recordings. `demo.py` runs this once envbuild is installed."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import envbuild

REPOSITORY = "/api/v1/repos/harborlight/tide-tables"


def main(environment: Path) -> None:
    gitea = envbuild.load(environment).sandbox()

    print("\nNobody recorded the calls below. Their answers are cut to a few fields.")
    print("\n# A new wiki page. Its address and its commit message follow from the title.")
    sent = {"title": "Masts & Spars", "content_base64": "QWhveQ=="}
    page = show(gitea, "POST", f"{REPOSITORY}/wiki/new", ["title", "html_url", "last_commit.message"], sent)

    print("\n# The page can be read back.")
    show(gitea, "GET", f"{REPOSITORY}/wiki/page/{page['sub_url']}", ["title", "content_base64"])

    print("\n# A new issue takes the next id of the server and the next number of its repository.")
    show(gitea, "POST", f"{REPOSITORY}/issues", ["id", "number", "state", "html_url"], {"title": "Step the mast"})

    print("\n# The recordings do not show this order, so the answer is withheld.")
    show(gitea, "GET", f"{REPOSITORY}/issues?sort=mostcomment", ["reason", "record"])


def show(gitea: envbuild.Sandbox, method: str, target: str, fields: Sequence[str], sent: object = None) -> Any:
    answer = gitea.call(method, target) if sent is None else gitea.call(method, target, json=sent)
    print(f"{method} {target} {json.dumps(sent) if sent else ''}".rstrip())
    print(f"  {answer.status}  X-Envbuild-Source: {answer.source}")
    for field in fields:
        value = answer.json()
        for name in field.split("."):
            value = value[name]
        print(f"  {field}: {json.dumps(value)}")
    return answer.json()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
