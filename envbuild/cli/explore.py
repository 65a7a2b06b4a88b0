"""`envbuild explore`."""

import json
import os
import re
import shlex
import time
from collections.abc import Callable, Mapping
from pathlib import Path

import click

from envbuild.cli.capture import check_writable, on_signals
from envbuild.cli.record import check_new, tell
from envbuild.errors import EnvbuildError
from envbuild.explore.address import origin_to_explore
from envbuild.explore.dry_run import dry_run_of
from envbuild.explore.interruption import Interruption
from envbuild.explore.openapi.reading import read_description
from envbuild.explore.report import OUTCOMES, Report
from envbuild.explore.run import explore
from envbuild.progress import Progress
from envbuild.wording import counted, printable

_MOST_NAMED = 8
_BAR = 20
_QUIET_SECONDS = 15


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
    if dry_run:
        listed = dry_run_of(captures, origin_to_explore(url) if url else "")
        more = ["It would also try the routes of the OpenAPI file."] if openapi and read_description(openapi) else []
        lines = [*listed.lines(), *more, "Nothing was sent."]
        click.echo(json.dumps(listed.to_json(), indent=2) if as_json else "\n".join(map(printable, lines)))
        return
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
    stop = Interruption()
    with on_signals(stop.request):
        report = explore(
            captures,
            url,
            output,
            headers=given[0],
            fields=given[1],
            calls=calls,
            seed=seed,
            rate=rate,
            openapi=openapi,
            stop=stop,
            progress=_progress(),
        )
    if as_json:
        click.echo(json.dumps(report.to_json(), indent=2))
    else:
        click.echo("\n".join(map(printable, _summary(report, captures))))
    raise SystemExit(0 if report.ok else 1)


def _progress() -> Callable[[str], None]:
    """A line for each tenth of the calls, or after a long silence. Notices are always shown."""
    began = last = time.monotonic()
    tenth = -1

    def show(message: str) -> None:
        nonlocal last, tenth
        if not isinstance(message, Progress):
            tell(printable(message))
        elif int(message.share * 10) > tenth or time.monotonic() - last > _QUIET_SECONDS:
            last, tenth = time.monotonic(), int(message.share * 10)
            bar = ("#" * round(message.share * _BAR)).ljust(_BAR, "-")
            tell(f"[{bar}] {last - began:4.0f}s {printable(message)}")

    return show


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
    """What needs the user's attention comes last, where it is seen."""
    lines = _listed("Routes that no capture showed", report.found)
    lines += _listed("Settled; the captures alone left these open", report.settled)
    lines += _listed("Still open", report.open)
    reasons = {
        why: [label for label, each in report.left_alone.items() if each == why] for why in report.left_alone.values()
    }
    for why, labels in reasons.items():
        lines += _listed(f"Not called, as {why}", labels)
    if total := report.fresh.total():
        shares = ", ".join(f"{report.fresh[each] / total:.0%} {each}" for each in OUTCOMES)
        before = f"{report.rounds[:2][-1].fresh['agree'] / total:.0%} agreed before any write"
        lines.append(f"Agreement on {counted(total, 'call')} of fresh sessions: {shares} ({before}).")
    elif not report.stopped:
        lines.append("No calls were left to measure the agreement on fresh sessions; give more --calls.")
    if (held := report.held) and held.compared:
        lines += _listed("There before, and only a time in it has moved", held.touched)
        lines += _listed("There before, and CHANGED, by explore or by another user", held.changed, None)
        read = counted(held.compared, "entity that was", "entities that were")
        lines += [] if held.changed else [f"Compared {read} there before: no {'other ' * bool(held.touched)}change."]
    else:
        lines.append("What was there before could not be compared.")
    lines += _listed(f"Left behind; look for `{report.mark}` in its texts", report.left_behind, None) or [
        "Nothing is known to be left behind."
    ]
    if report.stopped:
        lines.append(f"Stopped early: {report.stopped}" + (report.next_step and f"; {report.next_step}") + ".")
    if report.set_aside:
        lines.append(f"Set aside {counted(report.set_aside, 'call')}, which did not help; `learn` will skip them.")
    lines.append(f"Wrote {report.output} ({counted(report.calls, 'call')}, credentials replaced).")
    inside = any(report.output.resolve().is_relative_to(each.resolve()) for each in captures)
    return [*lines, f"Next: envbuild learn {shlex.join(map(str, [*captures, *([] if inside else [report.output])]))}"]
