"""`envbuild distill`: turn a recorded task into a workflow."""

import json
import shlex
from pathlib import Path

import click

from envbuild.errors import EnvbuildError
from envbuild.wording import printable
from envbuild.workflows.distill.compose import distill
from envbuild.workflows.distill.operations import Operation, fields_of, find_goal, list_operations
from envbuild.workflows.distill.output import write_workflows
from envbuild.workflows.distill.recording import read_recording
from envbuild.workflows.distill.signin import find_sign_ins
from envbuild.workflows.files import Tool
from envbuild.workflows.model import variable_name
from envbuild.workflows.template import as_text

_FIELDS_SHOWN = 6


@click.command()
@click.argument("captures", metavar="CAPTURE...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "-o", "--output", metavar="WORKFLOW", type=click.Path(dir_okay=False, path_type=Path), help="The file to write."
)
@click.option(
    "--goal", metavar='"METHOD /path"', help="The request that does the task; {name} marks a segment that varies."
)
@click.option(
    "--ask", multiple=True, metavar="NAME", help="Make NAME a required parameter, whatever the recording suggests."
)
@click.option(
    "--sign-in",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The sign-in workflow to use, or to write if it is not there.  [default: sign-in.yaml beside the output]",
)
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
def command(
    captures: tuple[Path, ...],
    output: Path | None,
    goal: str | None,
    ask: tuple[str, ...],
    sign_in: Path | None,
    as_json: bool,
) -> None:
    """Turn a recorded task into a workflow with parameters.

    Without --goal, the recorded writes are listed; if there is only one, it is the goal.
    """
    if goal is not None and output is None:
        raise EnvbuildError("--goal needs a file to write", "add -o WORKFLOW.yaml")
    recording, problems = read_recording(captures)
    for problem in problems:
        click.echo(printable(f"warning: {problem.file}: {problem.message}"), err=True)

    signing_in = [write for steps in find_sign_ins(recording) for write in steps]
    writes = list_operations(recording, writes=True)
    tasks = [operation for operation in writes if not any(map(operation.covers, signing_in))]
    listing = [_describe(operation, is_sign_in=operation not in tasks) for operation in writes]
    if goal is None and not as_json:
        _print_writes(listing)
    if goal is None and (output is None or len(tasks) != 1):
        if as_json:
            click.echo(json.dumps({"writes": listing, "workflow": None}, indent=2))
        choice = shlex.quote(str(tasks[0]) if tasks else "GET /path")
        click.echo(
            printable(f"No workflow was written. Pick one: --goal {choice} -o {output or 'WORKFLOW.yaml'}"), err=True
        )
        return

    assert output is not None
    operation = find_goal(recording, goal or str(tasks[0]))
    distilled = distill(recording, operation, output.stem, ask=ask, signed_in=sign_in is not None)
    tool = write_workflows(recording, distilled, output, sign_in)
    for note in distilled.notes:
        click.echo(printable(f"note: {note}"), err=True)
    if as_json:
        written = {"path": str(output), **tool.workflow.model_dump(exclude_unset=True, by_alias=True)}
        click.echo(json.dumps({"writes": listing, "workflow": written, "notes": distilled.notes}, indent=2))
    else:
        _print_tool(tool)


def _describe(operation: Operation, *, is_sign_in: bool) -> dict[str, object]:
    fields = list(dict.fromkeys(name for call in operation.calls for name in fields_of(call)))
    return {"goal": str(operation), "calls": len(operation.calls), "sign_in": is_sign_in, "fields": fields}


def _print_writes(listing: list[dict[str, object]]) -> None:
    if not listing:
        click.echo("The recording holds no write that succeeded.")
    width = max((len(str(write["goal"])) for write in listing), default=0)
    for write in listing:
        fields = write["fields"]
        assert isinstance(fields, list)
        detail = ", ".join(fields[:_FIELDS_SHOWN]) + (", ..." if len(fields) > _FIELDS_SHOWN else "")
        line = f"{write['goal']:<{width}}  {write['calls']:>3}x  {'(sign-in)' if write['sign_in'] else detail}"
        click.echo(printable(line.rstrip()))


def _print_tool(tool: Tool) -> None:
    workflow = tool.workflow
    lines = [f"Wrote {tool.path}"]
    lines += [f"  {'write' if step.is_write else 'read':<10} {step.method} {step.path}" for step in workflow.steps]
    for name, parameter in workflow.parameters.items():
        lines.append(f"  parameter  {name} ({parameter.type}{'' if parameter.required else ', optional'})")
    if workflow.sign_in:
        lines.append(f"  sign-in    {tool.path.parent / workflow.sign_in}")
    for name, credential in ((tool.sign_in.credentials if tool.sign_in else {}) | workflow.credentials).items():
        source = "asked for when it is needed" if credential.one_time else f"from {variable_name(name, credential)}"
        lines.append(f"  credential {name}, {source}")
    required = {name: parameter for name, parameter in workflow.parameters.items() if parameter.required}
    examples = [
        part for name, parameter in required.items() for part in ("-p", f"{name}={as_text(parameter.example)[:60]}")
    ]
    run = ["envbuild", "run", str(tool.path), "--url", workflow.origin or "URL", *examples, "--dry-run"]
    lines.append(f"Next: {shlex.join(run)}")
    click.echo("\n".join(map(printable, lines)))
