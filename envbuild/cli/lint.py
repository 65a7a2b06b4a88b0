"""`envbuild lint`."""

import json
import sys
from pathlib import Path

import click

from envbuild.warnings import lint
from envbuild.warnings.reports import as_lines, as_sarif
from envbuild.wording import printable


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--format", "format_", type=click.Choice(["text", "json", "sarif"]), default="text", show_default=True)
@click.option("--select", metavar="CODES", multiple=True, help="Report only these codes, joined by commas.")
@click.option("--ignore", metavar="CODES", multiple=True, help="Leave out these codes.")
@click.option("--fix", is_flag=True, help='Add "secret": true to the unsafe saves of scenarios.')
@click.option("--skip-unknown", is_flag=True, help="Pass over a named file that lint does not know, as a hook needs.")
def command(
    paths: tuple[Path, ...],
    format_: str,
    select: tuple[str, ...],
    ignore: tuple[str, ...],
    fix: bool,
    skip_unknown: bool,
) -> None:
    """Report unsafe values in scenarios, captures and environments. A PATH is a file or a folder.

    Settings come from [tool.envbuild.lint] in pyproject.toml. Exits 1 when there are warnings, and 2 when a file
    cannot be checked. A report never holds a secret's value.
    """
    report = lint(paths, select=select, ignore=ignore, fix=fix, skip_unknown=skip_unknown)
    if format_ == "sarif":
        from importlib.metadata import version  # Slow to import, and only SARIF states it.

        click.echo(json.dumps(as_sarif(report, version("envbuild")), indent=2))
    elif text := (
        json.dumps(report.to_json(), indent=2) if format_ == "json" else "\n".join(map(printable, as_lines(report)))
    ):
        click.echo(text)
    for error in report.errors:
        click.echo(f"error: {printable(error.message)}\nhelp: {printable(error.help)}", err=True)
    sys.exit(2 if report.errors else 1 if report.warnings else 0)
