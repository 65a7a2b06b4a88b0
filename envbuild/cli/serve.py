"""`envbuild serve`: serve an environment over HTTP."""

from pathlib import Path

import click

from envbuild.environments.files import load
from envbuild.environments.server.asgi import Application
from envbuild.environments.server.run import Listener
from envbuild.environments.server.sandboxes import Sandboxes
from envbuild.environments.server.service import Service
from envbuild.environments.server.trust import Trust


@click.command()
@click.argument("folder", metavar="ENV", type=click.Path(path_type=Path))
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
@click.option("--strict", is_flag=True)
@click.option("--auth", is_flag=True)
def command(folder: Path, host: str, port: int, strict: bool, auth: bool) -> None:
    """Serve an environment over HTTP."""
    sandboxes = Sandboxes(load(folder).sandbox(strict=strict, auth=auth))
    listener = Listener(host, port)
    click.echo(listener.url)
    listener.run(Application(Service(sandboxes, Trust(exposed=listener.exposed)), {}))
