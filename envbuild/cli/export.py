"""`envbuild export`."""

from pathlib import Path

import click

from envbuild.cli.reviewing import load_with_notice
from envbuild.serving.exports.write import document, export
from envbuild.wording import printable


@click.command()
@click.argument("folder", metavar="ENV", type=click.Path(path_type=Path))
@click.option("--format", "format_", required=True, type=click.Choice(["openapi", "agentenv", "graphml"]))
@click.option(
    "-o",
    "--output",
    metavar="PATH",
    type=click.Path(path_type=Path, allow_dash=True),
    default="-",
    help="A file, or a folder for agentenv. OpenAPI is YAML if the name ends so, else JSON. Default: standard output.",
)
def command(folder: Path, format_: str, output: Path) -> None:
    """Export ENV as an OpenAPI 3.1 document, an AgentEnv bundle or a GraphML graph."""
    if str(output) != "-":
        export(load_with_notice(folder), format_, output)
        click.echo(f"wrote {printable(str(output))}")
    elif format_ == "agentenv":
        raise click.UsageError("a bundle is a folder: name it with -o")
    else:
        click.echo(document(load_with_notice(folder), format_), nl=False)
