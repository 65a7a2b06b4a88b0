"""`envbuild serve`: serve an environment over HTTP."""

import gc
import os
import re
import sys
from contextlib import suppress
from pathlib import Path

import click

from envbuild.cli.reviewing import load_with_notice
from envbuild.environments.engine.guessing.marks import ANY_GUESS
from envbuild.errors import EnvbuildError
from envbuild.serving.http.asgi import Application
from envbuild.serving.http.journal import Journal
from envbuild.serving.http.run import Listener
from envbuild.serving.http.sandboxes import MAX_SANDBOXES, Sandboxes
from envbuild.serving.http.service import Service
from envbuild.serving.http.site import application
from envbuild.serving.http.trust import TOKEN_VARIABLE, Trust
from envbuild.wording import printable

_MAX_WORKERS = 64  # Each has a socket to every other.
_FILE = click.Path(path_type=Path)
_ORIGIN = re.compile(r"[a-z][a-z0-9+.-]*://[\w.:\[\]-]+", re.ASCII)


@click.command()
@click.argument("folder", metavar="ENV", type=_FILE)
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes a free port.")
@click.option("--strict", is_flag=True, help="Answer 501 where a field would be withheld.")
@click.option(
    "--guess", is_flag=True, help="Give the best candidate where the rules withhold, and name it in a header."
)
@click.option("--auth", is_flag=True, help="Refuse a call without credentials, as the application did.")
@click.option("--state", type=_FILE, metavar="FILE", help="Keep every sandbox's state here, across restarts.")
@click.option(
    "--control-token",
    envvar=TOKEN_VARIABLE,
    show_envvar=True,
    metavar="TOKEN",
    help="What the control routes ask for. Without one they are closed beyond loopback.",
)
@click.option("--cert", type=_FILE, metavar="FILE", help="Serve HTTPS with this PEM certificate.")
@click.option("--key", type=_FILE, metavar="FILE", help="The certificate's key, unless its file holds it.")
@click.option("--origin", metavar="URL", help="The origin to write into answers, if not the one that clients ask for.")
@click.option("--allow-origin", multiple=True, metavar="URL", help="Let pages of this origin call; `*` for any.")
@click.option(
    "--max-sandboxes",
    type=click.IntRange(min=0),
    default=MAX_SANDBOXES,
    show_default=True,
    metavar="N",
    help="The most named sandboxes.",
)
@click.option(
    "--workers",
    type=click.IntRange(1, _MAX_WORKERS),
    default=1,
    show_default=True,
    metavar="N",
    help="Spread the sandboxes over this many processes. Each sandbox stays on one.",
)
def command(
    folder: Path,
    host: str,
    port: int,
    strict: bool,
    guess: bool,
    auth: bool,
    state: Path | None,
    control_token: str | None,
    cert: Path | None,
    key: Path | None,
    origin: str | None,
    allow_origin: tuple[str, ...],
    max_sandboxes: int,
    workers: int = 1,
) -> None:
    """Serve ENV, a folder that `envbuild learn` wrote. Prints its address, and never forwards a request.

    The control routes are under /__envbuild/, and MCP is at /mcp.
    """
    if key and not cert:
        raise click.UsageError("--key needs --cert")
    allowed = [each if each == "*" else _origin(each, "--allow-origin") for each in allow_origin]
    origin = _origin(origin, "--origin") if origin else ""
    sandboxes = Sandboxes(load_with_notice(folder).sandbox(strict=strict, auth=auth, guess=guess), max_sandboxes)
    listener = Listener(host, port, cert, key)
    journal = Journal(state, sandboxes) if state else None
    if state and not guess and any(each.layer.counter(ANY_GUESS) for each in sandboxes.held.values()):
        raise EnvbuildError(f"cannot use {state}: it holds guesses", "add --guess, or give --state a new path")
    service = _service(sandboxes, listener, control_token, [*allowed, *filter(None, [origin])])
    if workers > 1:
        _run_workers(workers, listener, service, journal, origin)
    else:
        _run(listener, service, origin=origin)


def serve_bundle(folder: Path) -> None:
    """The entry point of an AgentEnv bundle, whose settings come from variables."""
    try:
        port = os.environ.get("MCP_PORT") or "18765"
        if not re.fullmatch(r"[0-9]{1,5}", port) or int(port) > 65535:
            raise EnvbuildError("MCP_PORT is not a port", "set it to a number up to 65535")
        sandboxes = Sandboxes(load_with_notice(folder).sandbox())
        listener = Listener(os.environ.get("MCP_HOST") or "127.0.0.1", int(port))
    except EnvbuildError as error:
        click.echo(f"error: {error.message}\nhelp: {error.help}", err=True)
        sys.exit(2)
    service = _service(sandboxes, listener, os.environ.get(TOKEN_VARIABLE), [])
    _run(listener, service, card_name=os.environ.get("ENVIRONMENT_NAME", ""), downloads=True)


def _origin(given: str, option: str) -> str:
    if not _ORIGIN.fullmatch(origin := given.lower().removesuffix("/")):
        raise EnvbuildError(f"{option} is not an origin", "write a scheme and a host, such as https://app.test:3000")
    return origin


def _service(sandboxes: Sandboxes, listener: Listener, token: str | None, allowed: list[str]) -> Service:
    if listener.exposed and not token:
        closed = f"the control routes are closed, because this address is beyond loopback; set {TOKEN_VARIABLE}"
        click.echo(f"warning: {closed}", err=True)
    origins = frozenset([*allowed, *sandboxes.default.environment.model.origins])
    return Service(sandboxes, Trust(token or None, listener.exposed, origins, frozenset(allowed)))


def _run(listener: Listener, service: Service, origin: str = "", card_name: str = "", downloads: bool = False) -> None:
    _settle_memory()
    with suppress(KeyboardInterrupt):
        _announce(listener, service)
        listener.run(application(service, origin=origin, card_name=card_name, downloads=downloads))


def _run_workers(count: int, listener: Listener, service: Service, journal: Journal | None, origin: str) -> None:
    from envbuild.serving.http.workers.supervisor import Workers, WorkerStopped

    def application_of(share: Sandboxes) -> Application:
        return application(Service(share, service.trust), origin=origin)

    _settle_memory()
    with suppress(KeyboardInterrupt):
        workers = Workers(count, listener, service.sandboxes, journal, application_of)
        _announce(listener, service)
        try:
            workers.supervise()
        except WorkerStopped as error:
            click.echo(f"error: {error.message}\nhelp: {error.help}", err=True)
            sys.exit(1)


def _settle_memory() -> None:
    gc.freeze()  # The model and the starting state stay for good, so no collection need walk them.
    gc.set_threshold(50_000, 20, 100)  # Entities pile up and form no cycles; by default they are walked often.


def _announce(listener: Listener, service: Service) -> None:
    click.echo(f"serving {printable(service.sandboxes.default.environment.name)} at {listener.url}")
