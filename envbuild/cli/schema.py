"""`envbuild schema`."""

import json

import click

from envbuild.capture.scenario.schema import json_schema


@click.command()
@click.argument("kind", type=click.Choice(["scenario"]))
def command(kind: str) -> None:
    """Print the JSON Schema of a scenario, for editors to complete and check it."""
    click.echo(json.dumps(json_schema(), indent=2))
