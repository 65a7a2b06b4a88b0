"""`envbuild explore`."""

import json
import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path

import click

from envbuild.cli.capture import check_writable, stop_on_signals
from envbuild.cli.record import check_new, tell
from envbuild.errors import EnvbuildError
from envbuild.explore.report import Report
from envbuild.explore.run import explore
from envbuild.wording import counted, printable

_MOST_NAMED = 10


def variables(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    """The message repeats nothing, as what was given may be the credential itself."""
    if not all(re.fullmatch(r"[\w.\[\]-]+=[A-Za-z_]\w*", each, re.ASCII) for each in given):
        raise click.BadParameter("give a name and an environment variable, such as Authorization=APP_TOKEN")
    return dict(each.split("=") for each in given)


@click.command()
@click.argument("captures", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--url", metavar="URL", help="Where the application runs. No other origin is called.")
@click.option("--allow-writes", is_flag=True, help="Let it create, change and delete data of its own there.")
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="The HAR file to write.")
@click.option("--dry-run", is_flag=True, help="Send nothing, and list the kinds of call that it would make.")
@click.option(
    "--header",
    "headers",
    multiple=True,
    metavar="NAME=VARIABLE",
    callback=variables,
    help="Send this header, with the value of the environment variable.",
)
@click.option(
    "--field",
    "fields",
    multiple=True,
    metavar="NAME=VARIABLE",
    callback=variables,
    help="The value of a credential that the recorded calls send in a body or a query, such as a sign-in's password.",
)
@click.option("--calls", default=1000, show_default=True, type=click.IntRange(min=1), help="The most calls to send.")
@click.option("--rate", default=20.0, show_default=True, type=click.FloatRange(min=0.01), help="The most in a second.")
@click.option("--seed", default=0, show_default=True, help="Another seed makes other values and sessions.")
@click.option("--openapi", metavar="FILE", type=click.Path(path_type=Path), help="Also try the routes of this file.")
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
def command(
    captures: tuple[Path, ...],
    url: str | None,
    allow_writes: bool,
    output: Path | None,
    dry_run: bool,
    headers: dict[str, str],
    fields: dict[str, str],
    calls: int,
    rate: float,
    seed: int,
    openapi: Path | None,
    as_json: bool,
) -> None:
    """Ask the application at URL what CAPTURES leave open, and save the calls as one more capture.

    It changes and deletes only what it made itself. Ctrl-C cleans up and saves; a second one only saves.
    """
    if not allow_writes:
        raise EnvbuildError(
            "explore writes to the application, and --allow-writes was not given; nothing was sent",
            "see what it would do with --dry-run, and use a copy of the application that you can spare",
        )
    if url is None or output is None:
        raise click.UsageError("name the application with --url, and the capture to write with -o")
    check_writable(output)
    check_new(output)
    given = _values(headers, "--header"), _values(fields, "--field")
    with stop_on_signals() as stop:
        report = explore(
            captures,
            url,
            output,
            headers=given[0],
            fields=given[1],
            calls=calls,
            seed=seed,
            rate=rate,
            stop=stop,
            progress=lambda line: tell(printable(line)),
        )
    if as_json:
        click.echo(json.dumps(report.to_json(), indent=2))
    else:
        click.echo("\n".join(map(printable, _summary(report, captures))))
    raise SystemExit(0 if report.ok else 1)


def _values(named: Mapping[str, str], option: str) -> dict[str, str]:
    """A variable is not named, as it may be a credential that was typed in its place."""
    values = {name: os.environ.get(variable, "").strip() for name, variable in named.items()}
    for name, value in values.items():
        if not value or not value.isprintable():
            cause = "holds a line break or a control character" if value else "is not set, or is empty"
            raise EnvbuildError(f"the variable for {option} {name} {cause}", "export it, and give its name after `=`")
    return values


def _listed(title: str, lines: list[str], most: int | None = _MOST_NAMED) -> list[str]:
    rest = [f"  and {len(lines) - most} more; --json has all"] if most and len(lines) > most else []
    return [f"{title} ({len(lines)}):", *(f"  {each}" for each in lines[:most]), *rest] if lines else []


def _summary(report: Report, captures: tuple[Path, ...]) -> list[str]:
    lines = [f"Stopped early: {report.stopped}."] if report.stopped else []
    lines += _listed("Settled", report.settled) + _listed("Still open", report.open)
    lines += _listed("Not called", [f"{label}: {why}" for label, why in report.left_alone.items()])
    lines += _listed(f"Left behind, with `{report.mark}` in its texts", report.left_behind, None)
    if held := report.held:
        lines += _listed("Changed, though it was there before", held.changed, None)
        lines += _listed("Only a time has moved in", held.touched)
        if held.compared and not held.changed:
            lines.append(
                f"Read {counted(held.compared, 'entity', 'entities')} before and after: nothing else has changed."
            )
    if total := report.fresh.total():
        shares = ", ".join(f"{report.fresh[each] / total:.0%} {each}" for each in ("agree", "withheld", "wrong"))
        lines.append(f"Agreement on {counted(total, 'call')} of fresh sessions: {shares}.")
    else:
        lines.append("No calls were left to measure the agreement on fresh sessions.")
    lines.append(f"Wrote {report.output} ({counted(report.calls, 'call')}, credentials replaced).")
    inside = any(report.output.resolve().is_relative_to(each.resolve()) for each in captures)
    return [*lines, f"Next: envbuild learn {shlex.join(map(str, [*captures, *([] if inside else [report.output])]))}"]
