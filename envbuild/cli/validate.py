"""`envbuild validate`."""

import gc
import json
import sys
from typing import TYPE_CHECKING

import click

from envbuild.capture.scenario.problems import InvalidScenario

if TYPE_CHECKING:
    from envbuild.capture.scenario.schema import Scenario


def scenario_argument(source: str) -> "Scenario":
    """The scenario that a SCENARIO argument names: a file, inline JSON, or `-` for standard input."""
    # Loading pydantic makes only objects that stay. Not searching them for garbage saves an eighth of `validate`.
    gc.disable()
    try:
        from envbuild.capture.scenario.parse import decode_scenario, load_scenario

        return decode_scenario(sys.stdin.buffer.read()) if source == "-" else load_scenario(source)
    finally:
        gc.freeze()
        gc.enable()


@click.command()
@click.argument("source", metavar="SCENARIO")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
def command(source: str, as_json: bool) -> None:
    """Check SCENARIO (a file, inline JSON or -) without starting a browser or reading a secret.

    Exits 1 when it is not valid, and lists the path of every field to correct.
    """
    try:
        scenario = scenario_argument(source)
    except InvalidScenario as invalid:
        report = {"valid": False, "errors": [problem.to_json() for problem in invalid.problems]}
        click.echo(json.dumps(report) if as_json else f"{invalid.message}\nhelp: {invalid.help}")
        sys.exit(1)
    counts = {"actions": len(scenario.actions), "secrets": len(scenario.secrets)}
    words = ", ".join(f"{count} {name if count != 1 else name[:-1]}" for name, count in counts.items())
    click.echo(json.dumps({"valid": True, **counts}) if as_json else f"valid: {words}")
