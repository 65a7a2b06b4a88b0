"""`envbuild record`."""

import json
from pathlib import Path

import click

from envbuild.atomic import write_atomically
from envbuild.capture.scenario.by_hand import record_by_hand
from envbuild.capture.secrets.wording import counted
from envbuild.cli.capture import browser_option, check_writable, stop_on_signals
from envbuild.errors import EnvbuildError


@click.command()
@click.argument("url")
@click.option("-o", "--output", required=True, type=click.Path(dir_okay=False, path_type=Path), help="HAR file.")
@browser_option
def command(url: str, output: Path, browser: str | None) -> None:
    """Open URL in a browser for you to click through, and save a redacted HAR when you close it."""
    check_writable(output)
    with stop_on_signals() as stop:
        har = record_by_hand(url, browser=browser, progress=lambda line: click.echo(line, err=True), stop=stop)
        if not (entries := har["log"]["entries"]):
            raise EnvbuildError("nothing was recorded", "wait for the first page before you stop")
        write_atomically(output, json.dumps(har, ensure_ascii=False, separators=(",", ":")) + "\n")
    click.echo(f"wrote {output} ({counted(len(entries), 'request', 'requests')}, credentials replaced)")
