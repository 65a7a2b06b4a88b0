"""`envbuild export`."""

from pathlib import Path

import click

from envbuild.cli.reviewing import load_with_notice
from envbuild.serving.exports.write import FOLDER_FORMATS, document, export
from envbuild.wording import printable


@click.command()
@click.argument("folder", metavar="ENV", type=click.Path(path_type=Path))
@click.option("--format", "format_", required=True, type=click.Choice(["openapi", *FOLDER_FORMATS, "graphml"]))
@click.option(
    "-o",
    "--output",
    metavar="PATH",
    type=click.Path(path_type=Path, allow_dash=True),
    default="-",
    help="A file (OpenAPI is YAML if it ends so), or a folder for agentenv and openenv. Default: standard output.",
)
def command(folder: Path, format_: str, output: Path) -> None:
    """Export ENV as an OpenAPI 3.1 document, an AgentEnv bundle, an OpenEnv package or a GraphML graph."""
    if str(output) != "-":
        export(environment := load_with_notice(folder), format_, output)
        if format_ == "openenv" and not environment.tasks():
            click.echo("warning: there are no tasks, so every reward is 0; `envbuild tasks` drafts some", err=True)
        click.echo(f"wrote {printable(str(output))}")
    elif format_ in FOLDER_FORMATS:
        raise click.UsageError(f"an {format_} export is a folder: name it with -o")
    else:
        click.echo(document(load_with_notice(folder), format_), nl=False)
