"""`envbuild verify`."""

import json
import sys
from pathlib import Path

import click

from envbuild.wording import printable


@click.command("verify")
@click.argument("environment", metavar="ENV", type=click.Path(path_type=Path))
@click.argument("captures", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--format", "style", type=click.Choice(["table", "json", "csv"]), default="table", show_default=True)
@click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
@click.option("--include", multiple=True, metavar="PATTERN", help="Replay only the calls that match.")
@click.option("--exclude", multiple=True, metavar="PATTERN", help="Leave out the calls that match.")
@click.option("--origin", "origins", multiple=True, metavar="URL", help="An origin of the application.")
@click.option("--mask", multiple=True, metavar="FIELD", help="A field that `learn` masked.")
@click.option("--by-rule", is_flag=True, help="Judge the rules alone, also on the captures that they came from.")
def command(
    environment: Path,
    captures: tuple[Path, ...],
    style: str,
    as_json: bool,
    include: tuple[str, ...],
    exclude: tuple[str, ...],
    origins: tuple[str, ...],
    mask: tuple[str, ...],
    by_rule: bool,
) -> None:
    """Replay CAPTURES against the environment ENV, and count the answers that agree, are withheld or are wrong.

    Exits 1 if any is wrong.
    """
    from envbuild.cli.reviewing import load_with_notice
    from envbuild.review.verification import verify

    verification = verify(
        load_with_notice(environment, seeded=False), captures, include, exclude, origins, mask, by_rule
    )
    for warning in verification.warnings:
        click.echo(printable(f"warning[{warning.code}] {warning.file}: {warning.message}"), err=True)
    if as_json or style == "json":
        click.echo(json.dumps(verification.to_json(), indent=2))
    elif style == "csv":
        click.echo(verification.to_csv().encode(errors="backslashreplace"), nl=False)
    else:
        click.echo("\n".join(map(printable, verification.lines())))
    sys.exit(1 if verification.totals["wrong"] else 0)
