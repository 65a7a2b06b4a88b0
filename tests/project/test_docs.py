"""The manual names every command and option, and its links lead somewhere."""

import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

import click
import pytest
from markdown_it import MarkdownIt

from envbuild.cli import COMMANDS, main

ROOT = Path(__file__).parents[2]
MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
PAGES = [*MANUAL, *sorted(ROOT.glob("datasets/*/README.md")), ROOT / "environments/README.md"]


def mentions(text, words):
    return re.search(rf"(?<![\w-]){re.escape(words)}(?![\w-])", text) is not None


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def links(page):
    inline = (child for token in tokens(page) for child in token.children or ())
    return [target for each in inline if (target := each.attrGet("href") or each.attrGet("src"))]


def anchors(page):
    """The fragments that GitHub gives a page's headings."""
    parsed = tokens(page)
    headings = (parsed[at + 1].content for at, token in enumerate(parsed) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(page, link):
    parts = urlsplit(link)
    if parts.scheme or parts.netloc:
        return True
    target = page.parent / unquote(parts.path) if parts.path else page
    if parts.fragment and target.suffix == ".md" and target.is_file():
        return unquote(parts.fragment) in anchors(target)
    return target.exists()


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_and_its_options_are_documented(name):
    texts = (page.read_text(encoding="utf-8") for page in MANUAL)
    about_it = "\n".join(text for text in texts if mentions(text, f"envbuild {name}"))
    command = main.get_command(click.Context(main), name)
    options = [each for each in command.params if isinstance(each, click.Option) and not each.hidden]

    assert about_it, f"no page mentions `envbuild {name}`"
    missing = [
        option.opts[-1]
        for option in options
        if not any(mentions(about_it, spelling) for spelling in [*option.opts, *option.secondary_opts])
    ]
    assert not missing, f"no page that mentions `envbuild {name}` has {', '.join(missing)}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_relative_links_resolve(page):
    assert [link for link in links(page) if not resolves(page, link)] == []
