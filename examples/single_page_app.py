"""Record a single-page application with its assets, stop it, and use its stand-in in Chromium.

usage: python examples/single_page_app.py todo OUT
       python examples/single_page_app.py mlflow OUT [--mlflow PATH]      needs `pip install mlflow`

OUT gets the capture, the environment and a screenshot of the stand-in. MLflow's capture is some tens of megabytes.
"""

import argparse
import os
import re
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

from playwright.sync_api import Browser, Page, TimeoutError, sync_playwright

import envbuild
from envbuild.capture.browser import find_chromium
from envbuild.testing import serve

RECORDED = ["wind-speed", "Clicks & Views", "Harbour tides", "apple harvest"]
NEW = "Never recorded"


class Todo:
    def command(self, port: int, options: argparse.Namespace) -> list[str]:
        return [sys.executable, str(Path(__file__).parent / "todo" / "app.py"), str(port)]

    def open(self, page: Page, url: str) -> None:
        page.goto(url)
        page.get_by_role("listitem").first.wait_for()

    def create(self, page: Page, url: str, name: str) -> None:
        page.get_by_label("Title").fill(name)
        page.get_by_role("button", name="Add").click()
        page.get_by_role("listitem").filter(has_text=name).wait_for()

    def teach(self, page: Page, url: str) -> None:
        for name in RECORDED:
            self.create(page, url, name)


class Mlflow:
    def command(self, port: int, options: argparse.Namespace) -> list[str]:
        store = f"--backend-store-uri=sqlite:///{options.output.resolve() / f'mlflow-{port}.db'}"
        return [options.mlflow, "server", "--host=127.0.0.1", f"--port={port}", "--workers=1", store]

    def open(self, page: Page, url: str) -> None:
        page.goto(f"{url}/#/experiments")
        page.get_by_role("link", name="Default").wait_for()
        with suppress(TimeoutError):  # A first visit is greeted by a dialog.
            page.get_by_role("dialog").get_by_role("button", name="Close").first.click(timeout=2000)

    def create(self, page: Page, url: str, name: str) -> None:
        page.get_by_test_id("create-experiment-button").click()
        page.get_by_role("dialog").get_by_role("textbox").first.fill(name)
        page.wait_for_timeout(1200)  # The form asks whether the name is free.
        page.get_by_role("dialog").get_by_role("button", name=re.compile("^Create$")).click()
        page.wait_for_timeout(3000)  # It then opens the new experiment.
        page.goto(f"{url}/#/experiments")
        page.get_by_role("link", name=name, exact=True).wait_for()

    def teach(self, page: Page, url: str) -> None:
        def read(route: str) -> None:
            page.evaluate("url => fetch(url).then(answer => answer.text())", f"/ajax-api/2.0/mlflow/{route}")

        # The form asks whether a name is free. To answer that, the stand-in must have seen every experiment, while
        # the interface lists only some, and it must have seen a name that is taken.
        read("experiments/search?max_results=1000")
        for name in RECORDED:
            self.create(page, url, name)
            read(f"experiments/get-by-name?experiment_name={quote(name)}")


@contextmanager
def real_server(application: Todo | Mlflow, options: argparse.Namespace) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    quiet = {
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "MLFLOW_MODEL_CATALOG_URI": "",
    }
    with (
        open(options.output / "server.log", "w") as log,
        subprocess.Popen(
            application.command(port, options),
            cwd=options.output,
            env=os.environ | quiet,
            stdout=log,
            stderr=log,
            start_new_session=True,
        ) as server,
    ):
        try:
            while not _listens(port):
                if server.poll() is not None:
                    raise SystemExit(f"the server stopped: see {log.name}")
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGTERM)


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def page_for(browser: Browser, url: str, **settings: object) -> Iterator[Page]:
    """A page that can reach nothing but `url`."""
    with browser.new_context(service_workers="block", viewport={"width": 1400, "height": 800}, **settings) as context:
        context.route(lambda asked: not asked.startswith(f"{url}/"), lambda route: route.abort())
        context.route(re.compile("/assistant/|telemetry"), lambda route: route.abort())  # These reach further.
        yield context.new_page()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("application", choices=["todo", "mlflow"])
    parser.add_argument("output", type=Path)
    parser.add_argument("--mlflow", default="mlflow", help="the mlflow program")
    options = parser.parse_args()
    name, output = options.application, options.output
    application, capture = Todo() if name == "todo" else Mlflow(), output / f"{name}.har"
    output.mkdir(parents=True, exist_ok=True)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium())
        if not capture.exists():
            with real_server(application, options) as url, page_for(browser, url, record_har_path=capture) as page:
                application.open(page, url)
                application.teach(page, url)
        envbuild.learn([capture], output, name=name)
        sandbox = envbuild.load(output / name).sandbox()
        with serve(sandbox) as url, page_for(browser, url) as page:
            try:
                application.open(page, url)
                application.create(page, url, NEW)
            finally:
                page.screenshot(path=output / "stand-in.png")
                for call in (each for each in sandbox.requests() if each["source"] == "withheld"):
                    print(f"withheld: {call['method']} {call['path']}: {call['reason']}", file=sys.stderr)
    print(f"with the real server stopped, the list shows {NEW!r}: see {output / 'stand-in.png'}")


if __name__ == "__main__":
    main()
