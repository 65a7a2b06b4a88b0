"""`envbuild record`."""

import json
import os
from contextlib import suppress
from pathlib import Path

import click

from envbuild.atomic import write_atomically
from envbuild.capture.proxy.run import record_through_proxy
from envbuild.capture.scenario.by_hand import record_by_hand
from envbuild.capture.secrets.wording import counted
from envbuild.cli.capture import browser_option, check_writable, stop_on_signals
from envbuild.errors import EnvbuildError


@click.command()
@click.argument("url")
@click.option("-o", "--output", required=True, type=click.Path(dir_okay=False, path_type=Path), help="HAR file.")
@browser_option
@click.option("--proxy", is_flag=True, help="Open no browser: record the clients that call the printed address.")
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="The proxy's port. By default a free one.")
@click.option("--exact-bodies", is_flag=True, help="Do not point the addresses in JSON bodies at the proxy.")
def command(url: str, output: Path, browser: str | None, proxy: bool, port: int | None, exact_bodies: bool) -> None:
    """Open URL in a browser for you to click through, and save a redacted HAR when you close it.

    With --proxy, forward the calls of curl, an SDK or a test suite to URL, and save them on Ctrl-C.
    """
    if proxy and browser:
        raise click.UsageError("--proxy opens no browser; leave --browser out")
    if not proxy and (port is not None or exact_bodies):
        raise click.UsageError("--port and --exact-bodies need --proxy")
    check_writable(output)
    with stop_on_signals() as stop:
        if proxy:
            check_new(output)
            har = record_through_proxy(
                url, port=port or 0, exact_bodies=exact_bodies, listening=click.echo, progress=tell, stop=stop
            )
        else:
            har = record_by_hand(url, browser=browser, progress=tell, stop=stop)
        if not (entries := har["log"]["entries"]):
            advice = "call the printed address" if proxy else "wait for the first page"
            raise EnvbuildError("nothing was recorded", f"{advice} before you stop")
        write_atomically(output, json.dumps(har, ensure_ascii=False, separators=(",", ":")) + "\n")
        click.echo(f"wrote {output} ({counted(len(entries), 'request', 'requests')}, credentials replaced)")


def check_new(output: Path) -> None:
    if os.path.lexists(output):
        raise EnvbuildError(f"{output} exists already", "remove it, or give -o another path")
    write_atomically(output, "")  # Permissions do not show every obstacle, such as a name that is too long.
    output.unlink()


def tell(line: str) -> None:
    with suppress(OSError):  # Ctrl-C also ends the reader of a pipe, and that must not cost the recording.
        click.echo(line, err=True)
