"""`envbuild audit`: check a workflow's parameters on a stand-in."""

import json
import sys
from dataclasses import asdict
from pathlib import Path

import click

from envbuild.environments.storage.files import load
from envbuild.wording import printable
from envbuild.workflows.audit import audit
from envbuild.workflows.files import load_tool
from envbuild.workflows.parameters import parse_assignments

_WORDING = {"effect": "had its effect", "no-effect": "had no effect", "unchecked": "could not be checked"}


@click.command()
@click.argument("workflow", type=click.Path(path_type=Path))
@click.option(
    "--env",
    "folder",
    required=True,
    metavar="ENV",
    type=click.Path(path_type=Path),
    help="A folder from `envbuild learn`.",
)
@click.option(
    "-p", "--param", "assignments", multiple=True, metavar="NAME=VALUE", help="Start from this, not the example."
)
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
def command(workflow: Path, folder: Path, assignments: tuple[str, ...], as_json: bool) -> None:
    """Run a workflow on a stand-in with varied parameters, and report what each one did.

    Nothing is sent to any application. Exits 1 when a parameter had no effect, or the workflow did not run.
    """
    tool = load_tool(workflow)
    report = audit(tool, load(folder), parse_assignments(tool.workflow, assignments))
    if as_json:
        verdict = {"workflow": tool.workflow.name, "ran": not report.problem, "problem": report.problem or None}
        click.echo(json.dumps({**verdict, "parameters": list(map(asdict, report.findings))}, indent=2))
    else:
        width = max((len(finding.name) for finding in report.findings), default=0)
        for finding in report.findings:
            click.echo(printable(f"{finding.name:<{width}}  {_WORDING[finding.verdict]:<20}  {finding.detail}"))
        if not report.findings and not report.problem:
            click.echo("The workflow ran. It has no parameters.")
    if report.problem:
        click.echo(printable(f"error: {report.problem}"), err=True)
        click.echo("help: give values that the stand-in holds with -p, or record the task and learn again", err=True)
    if report.problem or any(finding.verdict == "no-effect" for finding in report.findings):
        sys.exit(1)
