"""`envbuild diff`."""

import json
import sys
from dataclasses import asdict
from itertools import groupby
from pathlib import Path

import click
from rapidfuzz.distance import Prefix

from envbuild.cli.reviewing import load_with_notice, say
from envbuild.review.diff import Change, compare
from envbuild.wording import clipped, counted

_SIGNS = {"added": "+", "removed": "-", "changed": "~"}
_LONGEST = 200


@click.command()
@click.argument("old", type=click.Path(path_type=Path))
@click.argument("new", type=click.Path(path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print the changes as JSON, in full.")
def command(old: Path, new: Path, as_json: bool) -> None:
    """List how NEW's operations, rules and withheld fields differ from OLD's. Exits with 1 if they do."""
    changes = compare(load_with_notice(old, seeded=False), load_with_notice(new, seeded=False))
    if as_json:
        click.echo(json.dumps({"changes": [{"kind": each.kind, **asdict(each)} for each in changes]}, indent=2))
    else:
        for subject, group in groupby(changes, key=lambda each: each.subject):
            _print_subject(subject, list(group))
        say(_summary(changes))
    sys.exit(1 if changes else 0)


def _print_subject(subject: str, changes: list[Change]) -> None:
    if not (first := changes[0]).aspect:
        say(f"{_SIGNS[first.kind]} {subject}: {' -> '.join(filter(None, (first.old, first.new)))}", bold=True)
        return
    say(f"~ {subject}", bold=True)
    for change in changes:
        if change.old is None or change.new is None:
            say(f"    {_SIGNS[change.kind]} {change.aspect}: {clipped(change.old or change.new or '', _LONGEST)}")
            continue
        # Long rules are shown from just before the place where they part.
        shared = Prefix.similarity(change.old, change.new)
        skipped = shared - 40 if shared > _LONGEST - 60 else 0
        say(f"    ~ {change.aspect}")
        for word, text in (("was", change.old), ("now", change.new)):
            say(f"        {word} {'…' * bool(skipped)}{clipped(text[skipped:], _LONGEST)}")


def _summary(changes: list[Change]) -> str:
    if not changes:
        return "No change of behaviour."
    altered = [each for each in changes if each.kind == "changed"]
    gained, lost = sum(each.old == "withheld" for each in altered), sum(each.new == "withheld" for each in altered)
    return f"{counted(len(changes), 'change')} of behaviour: {gained} no longer withheld, {lost} newly withheld."
