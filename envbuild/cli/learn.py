"""`envbuild learn`."""

import atexit
import gc
import json
import shlex
import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from envbuild.wording import counted, printable

if TYPE_CHECKING:
    from envbuild.learn.replay.reproduction import Reproduction
    from envbuild.learn.report import Report

_QUIET_SECONDS = 1.0
_BAR = 20
_MOST_NAMED = 12


@click.command("learn")
@click.argument("captures", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "-o",
    "--output",
    default="environments",
    show_default=True,
    type=click.Path(path_type=Path),
    help="The folder that holds environments.",
)
@click.option("--name", help="The main application's name.  [default: its host]")
@click.option(
    "--start",
    type=click.Choice(["first", "last"]),
    default="first",
    show_default=True,
    help="Start from the state before the recorded writes, or after them.",
)
@click.option("--include", multiple=True, metavar="PATTERN", help="Keep only the calls that match.")
@click.option("--exclude", multiple=True, metavar="PATTERN", help="Leave out the calls that match.")
@click.option(
    "--origin", "origins", multiple=True, metavar="URL", help="An origin of the application; others are set aside."
)
@click.option(
    "--mask", multiple=True, metavar="FIELD", help="Give each value of this field a stand-in of the same form."
)
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
def command(
    captures: tuple[Path, ...],
    output: Path,
    name: str | None,
    start: Literal["first", "last"],
    include: tuple[str, ...],
    exclude: tuple[str, ...],
    origins: tuple[str, ...],
    mask: tuple[str, ...],
    as_json: bool,
) -> None:
    """Learn an environment from CAPTURES, each a file or a folder, and write it to OUTPUT/NAME."""
    from envbuild.learn.run import learn

    atexit.register(gc.freeze)  # Python would otherwise spend seconds on collecting a large history as it exits.
    report = learn(
        captures,
        output,
        name,
        start=start,
        include=include,
        exclude=exclude,
        origins=origins,
        mask=mask,
        progress=_progress(),
    )
    if as_json:
        click.echo(json.dumps(report.to_json(), indent=2))
    else:
        for line in _summary(report):
            click.echo(printable(line))


def _progress() -> Callable[[str], None]:
    """Short work stays quiet."""
    began, done = time.monotonic(), 0.0

    def tell(message: str) -> None:
        nonlocal done
        done = max(done, getattr(message, "share", 0))
        if (elapsed := time.monotonic() - began) > _QUIET_SECONDS:
            bar = ("#" * round(done * _BAR)).ljust(_BAR, "-")
            click.echo(f"[{bar}] {elapsed:4.0f}s {printable(message)}", file=sys.stderr)

    return tell


def _some(names: list[str]) -> str:
    return ", ".join(names[:_MOST_NAMED]) + (
        f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    )


def _reproduced(found: "Reproduction", whose: str) -> list[str]:
    untried = f" ({found.untried:,} of them not tried by rule)" if found.untried else ""
    lines = [
        f"Reproduces {found.by_rule + found.by_recording:,} of the {found.calls:,} recorded calls{whose}: "
        f"{found.by_rule:,} by rule, {found.by_recording:,} by recording{untried}"
    ]
    lines += [f"  not {each['call']} ({each['entry']}): {each['reason']}" for each in found.missed[:_MOST_NAMED]]
    more = len(found.missed) - _MOST_NAMED
    return lines + ([f"  and {more:,} more, which --json lists"] if more > 0 else [])


def _summary(report: "Report") -> list[str]:
    from envbuild.capture.secrets.kept import kept_lines

    data = report.to_json()
    lines = []
    for each in data["environments"]:
        served, withheld = each["operations"]["served"], each["operations"]["withheld"]
        lines += [
            f"Learned {each['name']} ({', '.join(each['origins'])}) into {each['path']}",
            f"  types       {_some([f'{name} ({count})' for name, count in each['types'].items()]) or 'none'}",
            f"  operations  {served} served from state, {withheld} withheld; {each['recordings']} recordings kept",
        ]
        if pages := each.get("pages"):
            slots = f"{len(pages['withheld_slots'])} of {counted(pages['slots'], 'slot')} withheld, always or at times"
            lines.append(f"  pages       {counted(pages['templates'], 'template')}; {slots}")
        lines += [f"  withheld    {_some(each['withheld_fields'])}"] if each["withheld_fields"] else []
    skipped = sum((Counter(each.skipped) for each in report.captures), Counter())
    entries = sum(each.entries for each in report.captures)
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in skipped.most_common())
    files = f"{len(report.captures)} capture{'s' * (len(report.captures) != 1)}"
    lines.append(f"Read {entries:,} entries from {files}; skipped {reasons or 'none'}")
    for warning in report.warnings:
        lines.append(f"warning[{warning.code}] {warning.file}: {warning.message}")
        lines += [f"  at {_some(list(warning.pointers))}"] if warning.pointers else []
        lines += [f"  help: {warning.help}"] if warning.help else []
    lines += kept_lines(report.kept)
    for name, reproduction in report.reproduced.items():
        lines += _reproduced(reproduction, f" of {name}" * (len(report.reproduced) > 1))
    path = shlex.quote(data["environments"][0]["path"])
    return [*lines, f"Next: envbuild show {path}", f"      envbuild serve {path}"]
