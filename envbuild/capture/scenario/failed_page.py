"""The roles and names on the page where a step failed, for whoever mends the scenario. They reach logs and agents."""

import asyncio
import json
import re
from collections.abc import Iterator
from contextlib import suppress

from playwright.async_api import Error

from envbuild.capture.scenario.artifacts import WEB_STORAGE
from envbuild.capture.scenario.redaction import Redactor
from envbuild.capture.scenario.schema import Scenario
from envbuild.capture.scenario.stage import Stage
from envbuild.capture.secrets.detector import Detector
from envbuild.capture.secrets.literals import literal_credentials
from envbuild.capture.secrets.values import looks_generated
from envbuild.wording import printable

MAX_TREE_CHARACTERS = 8000
_LONGEST_LINE = 200
_SECONDS = 10
_FIELD = re.compile(r"""( *)- '?(?:textbox|searchbox|spinbutton)\b(?: "(?:[^"\\]|\\.)*")?(?: \[[^\]]*\])*'?""")
_CONTROL = re.compile(
    r" *- '?(?:\w*button|\w+box|link|radio|switch|slider|tab|menuitem\w*|heading|alert\w*|dialog|status)\b"
)
_WORD = re.compile(r"[\w+=-]{16,}", re.ASCII)


async def describe_page(stage: Stage, scenario: Scenario) -> str:
    """The accessibility tree without secrets and within `MAX_TREE_CHARACTERS`, or a line that says why not."""
    if any(chosen(exchange) for chosen in stage.withheld for exchange in stage.traffic.exchanges):
        return "(withheld: the page may show the secret that could not be saved)"
    page, detector = stage.session.page, Detector()
    try:
        async with asyncio.timeout(_SECONDS):
            tree = await page.locator(":root").aria_snapshot()
            for cookie in await page.context.cookies(page.url) if page.url.startswith("http") else ():
                detector.cookie(cookie["name"], cookie["value"], cookie["httpOnly"])
            with suppress(Error):  # an error page has no storage
                for area in json.loads(await page.evaluate(WEB_STORAGE)):
                    for name, value in area:
                        detector.member(name, value, False)
            typed = await page.locator("input[type=password]").evaluate_all("all => all.map(each => each.value)")
    except (Error, TimeoutError):
        return f"(missing: the page is closed, or did not give it within {_SECONDS} s)"
    text = stage.values.redactor.text("\n".join(_without_values(tree)))
    detector.text(text, False)
    found = [secret.value for secret in detector.findings().secrets]
    undeclared = Redactor()
    for value in [*typed, *found, *(literal.value for literal in literal_credentials(scenario.to_json()))]:
        undeclared.protect(value, "page")
    # Secrets go before anything is cut short, since half of one would not be recognised.
    text = _WORD.sub(lambda word: "[REDACTED]" if looks_generated(word[0]) else word[0], undeclared.text(text))
    return _bounded([printable(line) for line in text.split("\n")]) or "(the page is empty)"


def _without_values(tree: str) -> Iterator[str]:
    """No locator needs what a field holds or where a link leads, and either may be a credential."""
    inside_field = None
    for line in tree.split("\n"):
        if inside_field and line.startswith(inside_field):
            continue
        field = _FIELD.match(line)
        inside_field = field[1] + " " if field else None
        if not line.lstrip().startswith("- /url:"):
            yield field[0] if field else line.removesuffix(":")


def _bounded(lines: list[str]) -> str:
    """What a step can act on is kept before prose, in the page's order."""
    lines = [line if len(line) <= _LONGEST_LINE else line[: _LONGEST_LINE - 1] + "…" for line in lines]
    room, kept = MAX_TREE_CHARACTERS - _LONGEST_LINE, []
    for index in sorted(range(len(lines)), key=lambda index: not _CONTROL.match(lines[index])):
        if (room := room - len(lines[index]) - 1) < 0:
            break
        kept.append(index)
    shown = [lines[index] for index in sorted(kept)]
    if left_out := len(lines) - len(kept):
        shown.append(
            f'({left_out:,} of {len(lines):,} lines left out; capture.at_end ["accessibility"] keeps them all)'
        )
    return "\n".join(shown)
