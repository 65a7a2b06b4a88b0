"""`envbuild compare`."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from envbuild.capture.scenario.compare import compare_runs, load_evidence
from envbuild.capture.scenario.normalize import PARTS, Replacement
from envbuild.jsontypes import JsonObject
from envbuild.wording import printable


@click.command()
@click.argument("before", metavar="A", type=Path)
@click.argument("after", metavar="B", type=Path)
@click.option(
    "--replace", nargs=2, multiple=True, metavar="OLD NEW", help="Read the exact text OLD as NEW in both runs."
)
@click.option("--in", "parts", multiple=True, type=click.Choice(PARTS), help="Replace only in this part of a step.")
@click.option("--json", "as_json", is_flag=True, help="Print the comparison as JSON.")
def command(
    before: Path, after: Path, replace: tuple[tuple[str, str], ...], parts: tuple[str, ...], as_json: bool
) -> None:
    """Compare the Evidence of two runs of a scenario: changed, unchanged or unknown for each step.

    Exits 0 only when every step is unchanged.
    """
    rules = [Replacement(old, new, parts or PARTS) for old, new in replace]
    comparison = compare_runs(load_evidence(before), load_evidence(after), rules)
    click.echo(json.dumps(comparison) if as_json else "\n".join(map(printable, _lines(comparison))))
    sys.exit(0 if comparison["status"] == "unchanged" else 1)


def _lines(comparison: JsonObject) -> Iterator[str]:
    for step in comparison["steps"]:
        parts = (each["part"] + (f" ({each['reason']})" if each["reason"] else "") for each in step["differences"])
        yield f"{step['status']:<10} {step['step_id']}  {', '.join(parts)}".rstrip()
    for failure in comparison["alignment_failures"]:
        yield f"not aligned: {failure['step_id'] or 'the scenario'}: {failure['reason']}"
    yield f"overall: {comparison['status']}"
