"""`envbuild review`."""

from pathlib import Path

import click

from envbuild.atomic import write_atomically
from envbuild.cli.reviewing import environment_argument, load_with_notice, require_not_an_input, say
from envbuild.review.page import render_page


@click.command()
@environment_argument
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    default="review.html",
    show_default=True,
    type=click.Path(path_type=Path),
    help="The page to write.",
)
def command(folder: Path, output: Path) -> None:
    """Write one HTML page, which works offline, of what ENV learned and why."""
    environment = load_with_notice(folder, seeded=False)
    require_not_an_input(output, environment)
    write_atomically(output, render_page(environment))
    say(f"wrote {output}")
