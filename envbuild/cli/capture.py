"""`envbuild capture`."""

import json
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from textwrap import indent

import click

from envbuild.atomic import write_atomically
from envbuild.capture.scenario.evidence import unsuccessful_step
from envbuild.capture.scenario.run import run_scenario
from envbuild.capture.scenario.starvation import starvation_warnings
from envbuild.cli.validate import scenario_argument
from envbuild.errors import EnvbuildError
from envbuild.wording import printable

INTERRUPTED = 130

browser_option = click.option("--browser", metavar="PATH", help="The Chromium or Chrome to launch.")


@contextmanager
def stop_on_signals() -> Iterator[threading.Event]:
    """Ctrl-C, SIGTERM and a closed terminal ask the work to stop, so that it can keep what it has."""
    stop = threading.Event()
    with on_signals(stop.set):
        yield stop


@contextmanager
def on_signals(handle: Callable[[], None]) -> Iterator[None]:
    # Windows has no SIGHUP, and `nohup` has asked for it to be ignored.
    hangup = [each for each in signal.Signals if each.name == "SIGHUP" and signal.getsignal(each) != signal.SIG_IGN]
    handled = (signal.SIGINT, signal.SIGTERM, *hangup) if threading.current_thread() is threading.main_thread() else ()
    previous = {number: signal.signal(number, lambda *_: handle()) for number in handled}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def check_writable(output: Path) -> None:
    """Checked first, because a recording changes the application and cannot simply be made again."""
    folder = next(parent for parent in output.absolute().parents if os.path.exists(parent))
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise EnvbuildError(f"cannot write {output}: {folder} is not a writable folder", "choose another path")


@click.command()
@click.argument("source", metavar="SCENARIO")
@click.option("-o", "--output", required=True, type=click.Path(dir_okay=False, path_type=Path), help="Evidence file.")
@browser_option
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
def command(source: str, output: Path, browser: str | None, as_json: bool) -> None:
    """Run SCENARIO (a file, inline JSON or -) in a browser and write its Evidence.

    After a failed step that is not optional the rest are cancelled, the Evidence is still written, and the exit
    status is 1. The page's accessibility tree is then printed, to mend the step by.
    """
    scenario = scenario_argument(source)
    if os.path.exists(source) and os.path.exists(output) and output.samefile(source):
        raise EnvbuildError(f"{output} is the scenario itself", "give -o another path")
    check_writable(output)
    trees: list[str] = []
    with stop_on_signals() as stop:
        evidence = run_scenario(
            scenario,
            browser=browser,
            progress=lambda line: click.echo(line, err=True),
            stop=stop,
            failed_page=trees.append,
        )
        write_atomically(output, json.dumps(evidence, separators=(",", ":")) + "\n")
    warnings, halted = starvation_warnings(evidence, str(output)), unsuccessful_step(evidence)
    for warning in warnings:
        click.echo(f"warning: {warning.message}", err=True)
    if halted:
        click.echo(f"error: step {halted['step_id']} {halted['status']}: {printable(halted['error'])}", err=True)
    result = evidence["normalized_result"]
    if passed := [step for step in result["steps"] if step.get("passed_over")]:
        failed = sum(step["status"] == "failed" for step in passed)
        first = f"first {passed[0]['step_id']}: {printable(passed[0]['error'])}"
        click.echo(f"note: optional steps failed: {failed}, skipped: {len(passed) - failed}; {first}", err=True)
    summary = {
        "path": str(output),
        "evidence_id": evidence["evidence_id"],
        "steps": [{key: step[key] for key in ("step_id", "status", "error")} for step in result["steps"]],
        "transactions": sum(event["kind"] == "request" for event in result["events"]["items"]),
        "warnings": [warning.to_json() for warning in warnings],
    }
    if halted and trees:
        summary["failed_step"] = {"step_id": halted["step_id"], "accessibility": trees[0]}
        if not as_json:
            click.echo(f"note: the page's accessibility tree after that step:\n{indent(trees[0], '  ')}", err=True)
    completed = sum(step["status"] == "completed" for step in result["steps"][1:])
    counts = f"steps completed: {completed} of {len(scenario.actions)}, transactions: {summary['transactions']}"
    click.echo(json.dumps(summary) if as_json else f"wrote {output} ({counts})")
    if halted:
        sys.exit(INTERRUPTED if stop.is_set() else 1)
