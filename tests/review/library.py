"""A small application to review, and the command line as a user runs it."""

import re
from pathlib import Path

from click.testing import CliRunner

import envbuild
from envbuild.cli import main
from tests.support.application import Reply, route, slugify
from tests.support.collection import Folders, create, session
from tests.support.recorder import record

SESSION = [*session(), ("PATCH /api/folders/<id>", {"title": "Green Kettle"}), "GET /api/folders/<id>"]
THIN = ["GET /api/folders", create("Morning Tide Report"), "GET /api/folders/<id>"]


def folder(application, sent):
    """Letters add up to `code`, which no rule kind explains."""
    title = sent["title"]
    return {"id": application.count, **sent, "slug": slugify(title, ampersand="and"), "code": sum(map(ord, title))}


class Library(Folders):
    def __init__(self, make=folder, **options):
        super().__init__(make, **options)

    @route("GET /api/themes/{name}")
    def theme(self, name):
        return Reply(200, {"dark": name == "night"})


def documented(heading):
    """The first example under a heading of the page on overrides."""
    page = (Path(__file__).parents[2] / "docs/overrides.md").read_text(encoding="utf-8")
    return re.search(rf"# {heading}\n.*?```yaml\n(.*?)```", page, re.DOTALL)[1]


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def learned(directory, calls=SESSION, application=None, overrides=None, **options):
    """The folder of the environment, and what `learn` reported."""
    capture = record(directory / "library.har", application or Library(), calls)
    if overrides is not None:
        (directory / "library").mkdir(exist_ok=True)
        (directory / "library" / "overrides.yaml").write_text(overrides)
    return directory / "library", envbuild.learn(capture, directory, "library", **options)
