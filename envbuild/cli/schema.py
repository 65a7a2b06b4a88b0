"""`envbuild schema`."""

import json

import click

from envbuild.capture.scenario.schema import json_schema
from envbuild.environments.corrections.schema import overrides_schema


@click.command()
@click.argument("kind", type=click.Choice(["scenario", "overrides"]))
def command(kind: str) -> None:
    """Print the JSON Schema of a scenario or of overrides.yaml, for editors to complete and check it."""
    click.echo(json.dumps(json_schema() if kind == "scenario" else overrides_schema(), indent=2))
