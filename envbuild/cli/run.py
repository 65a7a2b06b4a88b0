"""`envbuild run`: run a workflow against an application."""

import sys
from pathlib import Path

import click

from envbuild import decimals
from envbuild.wording import printable
from envbuild.workflows.connection import DEFAULT_TIMEOUT
from envbuild.workflows.files import load_tool
from envbuild.workflows.outcome import explain_failure
from envbuild.workflows.parameters import check_arguments, parse_assignments
from envbuild.workflows.preview import preview
from envbuild.workflows.request import target_origin
from envbuild.workflows.run import CodeNeeded, finish, start


@click.command()
@click.argument("workflow", type=click.Path(path_type=Path))
@click.option("--url", required=True, metavar="URL", help="The application's origin. Nothing is sent to any other.")
@click.option("-p", "--param", "assignments", multiple=True, metavar="NAME=VALUE", help="A parameter; repeat for each.")
@click.option("--dry-run", is_flag=True, help="Show the requests and send none.")
@click.option("--new-session", is_flag=True, help="Sign in again, even if a session is kept.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, 86400, min_open=True),
    default=DEFAULT_TIMEOUT,
    show_default=True,
    metavar="SECONDS",
    help="How long to wait for each answer.",
)
def command(
    workflow: Path, url: str, assignments: tuple[str, ...], dry_run: bool, new_session: bool, timeout: float
) -> None:
    """Run a workflow and print its result as JSON.

    Exits 1 when a step fails. The result then names the step, and the writes that were already made.
    """
    tool = load_tool(workflow)
    given = parse_assignments(tool.workflow, assignments)
    if dry_run:
        report = preview(tool, target_origin(url), check_arguments(tool.workflow, given))
    else:
        report = finish(start(tool, url, given, new_session=new_session, timeout=timeout), _ask)
    click.echo(decimals.dumps(report, indent=2))
    if "failure" in report:
        click.echo("error: " + "\n".join(map(printable, explain_failure(report).split("\n"))), err=True)
        sys.exit(1)


def _ask(needed: CodeNeeded) -> str:
    click.echo(f"One-time code ({needed.name}): ", nl=False, err=True)
    code = sys.stdin.readline()
    if not sys.stdin.isatty():
        click.echo(err=True)
    return code
