"""What the commands that review an environment share."""

import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from envbuild.environments.corrections.loading import Overridden
from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.storage.files import BODIES, FLOWS, MODEL, PAGES, RECORDINGS, STATE, load
from envbuild.environments.storage.overrides import LOCK, OVERRIDES, OVERRIDES_FOLDER, unapplied_notice
from envbuild.errors import EnvbuildError
from envbuild.wording import printable

COLOURS = {"served": "green", "partly": "yellow", "withheld": "red"}
environment_argument = click.argument("folder", metavar="ENV", type=click.Path(path_type=Path))


def load_with_notice(folder: Path, *, seeded: bool = True) -> Environment:
    environment = load(folder, seeded=seeded)
    if environment.path and (notice := unapplied_notice(environment.path)):
        click.echo(printable(f"warning: {environment.path}: {notice}"), err=True)
    if not isinstance(environment, Overridden):
        return environment
    from envbuild.environments.corrections.checking import correction_warnings  # It is slow to import.

    for each in correction_warnings(environment):
        click.echo(printable(f"warning[{each.code}] {each.file}: {each.message}"), err=True)
        click.echo(printable(f"  help: {each.help}"), err=True)
    return environment


def require_not_an_input(output: Path, environment: Environment, *others: Path | None) -> None:
    folder = environment.path or Path()
    inputs = [
        folder / name for name in (MODEL, STATE, RECORDINGS, FLOWS, BODIES, PAGES, OVERRIDES, OVERRIDES_FOLDER, LOCK)
    ]
    if any(output.resolve().is_relative_to(each.resolve()) for each in (*inputs, *others) if each):
        raise EnvbuildError(f"{output} is one of this command's inputs", "choose another file with -o")


def say(line: str = "", *, bold: bool = False) -> None:
    click.secho(printable(line), bold=bold or None)


def print_table(rows: Iterable[Sequence[str]], indent: str = "  ") -> None:
    """Aligned columns, with statuses in colour. In a terminal, the last column wraps."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)][:-1]
    margin = len(indent) + sum(widths) + 2 * len(widths)
    room = shutil.get_terminal_size().columns - margin if sys.stdout.isatty() else 0
    for *row, last in cells:
        padded = (
            click.style(cell.ljust(width), fg=COLOURS[cell]) if cell in COLOURS else cell.ljust(width)
            for cell, width in zip(row, widths, strict=True)
        )
        lines = textwrap.wrap(last, room) if room >= 30 else [last]
        click.echo((indent + "  ".join([*padded, f"\n{' ' * margin}".join(lines)])).rstrip())
