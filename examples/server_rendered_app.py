"""Record a server-rendered application in Chromium, stop it, and make another journey on its stand-in.

usage: python examples/server_rendered_app.py OUT [--picture PNG]

OUT gets the capture and the environment, whose templates are in OUT/lost-property/pages.
The README's picture is made with `--picture docs/images/pages.png`.
"""

import argparse
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lost_property.app import PASSWORD, USER, server
from lost_property.recording import sign_in, teach
from playwright.sync_api import Browser, expect, sync_playwright

import envbuild
from envbuild.capture.browser import find_chromium
from envbuild.testing import serve

NAME = "lost-property"
NEW_PLACE, NEW_ITEM = "Signal box", "Tuba that nobody recorded"


class Person:
    """A visitor with a browser."""

    def __init__(self, browser: Browser, url: str, **settings: object) -> None:
        self.context = browser.new_context(base_url=url, viewport={"width": 900, "height": 540}, **settings)
        self.page = self.context.new_page()
        self.page.on("dialog", lambda dialog: dialog.accept())

    def open(self, address: str) -> None:
        self.page.goto(address).body()  # Leaving a page at once can lose its text for the capture.

    def submit(self, button: str, /, **fields: str) -> None:
        for name, value in fields.items():
            control = self.page.locator(f"[name={name}]")
            (control.select_option if name in ("place_id", "status") else control.fill)(value)
        with self.page.expect_navigation():
            self.page.get_by_role("button", name=button).press("Enter")


@contextmanager
def real_server() -> Iterator[str]:
    with server() as office:
        threading.Thread(target=office.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{office.server_port}"
        finally:
            office.shutdown()


def journey(person: Person, picture: Path | None) -> None:
    page = person.page
    sign_in(person, USER, PASSWORD)
    person.open("/places/new")
    person.submit("Save", name=NEW_PLACE)
    person.open("/items/new")
    person.submit("Save", name="", notes="Dented, but in tune", place_id=NEW_PLACE)
    expect(page.get_by_role("alert")).to_have_text("Name can't be blank.")
    person.submit("Save", name=NEW_ITEM)  # The refused form has kept the rest.
    expect(page.get_by_role("status")).to_have_text(f"“{NEW_ITEM}” was added.")
    expect(page.get_by_role("definition")).to_have_text(["Dented, but in tune", NEW_PLACE, "waiting"])
    person.open("/items/3")
    person.submit("Delete")
    expect(page.get_by_role("status")).to_have_text("The item was deleted.")
    expect(page.locator("td:first-child")).to_have_text([NEW_ITEM, "Toy giraffe", "Brass compass", "Tartan umbrella"])
    if picture:
        page.screenshot(path=picture)
    person.submit("Search", q="tuba")
    expect(page.get_by_role("cell")).to_have_text([NEW_ITEM, NEW_PLACE, "waiting"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("output", type=Path)
    parser.add_argument("--picture", type=Path, help="where to put a screenshot of the stand-in")
    options = parser.parse_args()
    options.output.mkdir(parents=True, exist_ok=True)
    capture = options.output / f"{NAME}.har"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium())
        with real_server() as url, (person := Person(browser, url, record_har_path=capture)).context:
            sign_in(person, USER, PASSWORD)
            teach(person)
        envbuild.learn([capture], options.output, name=NAME)
        with serve(envbuild.load(options.output / NAME).sandbox()) as url, (person := Person(browser, url)).context:
            journey(person, options.picture)
    print(f"with the real server stopped, a search finds {NEW_ITEM!r} at {NEW_PLACE!r}")


if __name__ == "__main__":
    main()
