"""`envbuild tasks`: draft tasks with rewards, or check those that there are."""

import json
import sys
from itertools import islice
from pathlib import Path

import click

from envbuild.atomic import write_atomically
from envbuild.cli.reviewing import environment_argument, load_with_notice, say
from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.tasks.checking import doubts_about, flaw_of
from envbuild.environments.tasks.folder import TASKS, task_files
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import JsonObject
from envbuild.wording import counted
from envbuild.workflows.drafting.drafter import Drafter


@click.command()
@environment_argument
@click.option("--count", type=click.IntRange(min=1), default=100, show_default=True, help="How many to draft.")
@click.option("--seed", type=int, default=0, show_default=True, help="The same seed drafts the same tasks.")
@click.option("--steps", type=click.IntRange(1, 20), default=4, show_default=True, help="The most steps in a task.")
@click.option("--check", is_flag=True, help="Draft nothing, and check the tasks that there are.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
def command(folder: Path, count: int, seed: int, steps: int, check: bool, as_json: bool) -> None:
    """Draft tasks into ENV/tasks/ from the recorded writes, with fresh values.

    A draft is kept only if its solution earns 1 and doing nothing earns 0. No file is ever replaced.
    """
    environment = load_with_notice(folder)
    report = _check(environment) if check else _draft(environment, count, seed, steps)
    if as_json:
        click.echo(json.dumps(report, indent=2))
    else:
        (_print_check if check else _print_drafts)(report)
    sys.exit(1 if (report["failed"] if check else not report["tasks"]) else 0)


def _draft(environment: Environment, count: int, seed: int, steps: int) -> JsonObject:
    drafter, present = Drafter(environment, seed, steps), task_files(environment.path)
    drafts, folder = list(islice(drafter.drafts(), count)), (environment.path or Path()) / TASKS
    for draft in drafts:
        if draft.name not in present:
            write_atomically(folder / f"{draft.name}.yaml", draft.text)
    return {
        "folder": str(folder),
        "asked": count,
        "written": sum(draft.name not in present for draft in drafts),
        "shapes": len({draft.shape for draft in drafts}),
        "dropped": drafter.dropped,
        "tasks": [{"name": each.name, "instruction": each.instruction, "steps": each.shape} for each in drafts],
    }


def _print_drafts(report: JsonObject) -> None:
    tasks = report["tasks"]
    there = f"; {len(tasks) - report['written']} were there already" if report["written"] < len(tasks) else ""
    say(f"wrote {counted(report['written'], 'task')} to {report['folder']}{there}", bold=True)
    say(f"{counted(report['shapes'], 'shape')}; {counted(report['dropped'], 'draft')} failed the check")
    if len(tasks) < report["asked"]:
        say("no more could be made: record more kinds of write, or try --steps 1")
    for task in tasks[:1]:
        for line in ("", task["name"], *(f"  {each}" for each in task["instruction"].splitlines())):
            say(line)


def _check(environment: Environment) -> JsonObject:
    if not (names := task_files(environment.path)):
        raise EnvbuildError(f"{environment.name} has no tasks", f"write {TASKS}/NAME.yaml, or leave out --check")
    report: JsonObject = {"checked": len(names), "failed": [], "without_solution": [], "warnings": []}
    for name in names:
        try:
            task = environment.task_folder.named(name)
            if flaw := flaw_of(environment, task):
                raise flaw
        except EnvbuildError as error:
            report["failed"].append({"name": name, "error": error.message, "help": error.help})
        else:
            report["without_solution"] += [] if task.solution else [name]
            report["warnings"] += doubts_about(environment, task)
    return report


def _print_check(report: JsonObject) -> None:
    for each in report["failed"]:
        say(f"error: {each['error']}")
        say(f"help: {each['help']}")
    for warning in report["warnings"]:
        say(f"warning: {warning}")
    unproved = f"; {len(names)} without a `solution` to try" if (names := report["without_solution"]) else ""
    say(f"checked {counted(report['checked'], 'task')}: {len(report['failed'])} failed{unproved}", bold=True)
