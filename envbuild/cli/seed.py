"""`envbuild seed`: fill an environment's state with made-up entities."""

import json
import re
from pathlib import Path

import click

from envbuild.cli.reviewing import environment_argument, print_table, require_not_an_input, say
from envbuild.environments.seeding.run import clear_seed, seed
from envbuild.environments.storage.files import SEED, load
from envbuild.errors import EnvbuildError
from envbuild.wording import printable, some


@click.command()
@environment_argument
@click.option("--count", "asked", multiple=True, metavar="TYPE=N", help="Make N entities of this type. Repeatable.")
@click.option("--seed", "number", type=int, default=0, show_default=True, metavar="N", help="Chooses the values.")
@click.option("-o", "--output", type=click.Path(path_type=Path), metavar="FILE", help="Write here, and leave ENV be.")
@click.option("--clear", is_flag=True, help="Remove the seed, so that ENV starts as it was learned.")
@click.option("--force", is_flag=True, help="Replace or remove a file that was edited by hand.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
def command(
    folder: Path, asked: tuple[str, ...], number: int, output: Path | None, clear: bool, force: bool, as_json: bool
) -> None:
    """Make entities through ENV's learned creates, and have ENV start with them.

    They go to ENV/seed.json, in place of an earlier seed. The learned state.json stays as it is.
    """
    if clear:
        if asked or output:
            raise click.UsageError("--clear goes without --count and --output")
        cleared = clear_seed(folder, force=force)
        say(json.dumps({"cleared": cleared}) if as_json else "removed the seed" if cleared else "there was no seed")
        return
    if not asked:
        effects = (effect for each in load(folder, seeded=False).model.operations for effect in each.effects)
        types = some(sorted(each.type for each in effects if each.do == "create"), 30) or "none"
        raise EnvbuildError("no --count is given", f"write --count TYPE=N; the types with a learned create: {types}")
    if output:
        require_not_an_input(output, load(folder, seeded=False))
    seeded = seed(folder, _counts(asked), number, output=output, force=force)
    path = output or (folder if folder.is_dir() else folder.parent) / SEED
    if as_json:
        click.echo(json.dumps({"file": str(path), "made": seeded.made, "outgrown": seeded.outgrown}))
        return
    held = seeded.state["entities"]
    print_table([(name, f"{made:,} made", f"{len(held[name]):,} in all") for name, made in seeded.made.items()], "")
    say(f"wrote {path}; " + ("load it with PUT /__envbuild/state" if output else "the environment now starts with it"))
    if seeded.outgrown:
        lines = [
            "warning: these lists are now longer than any recorded, so a call that names no page size may be withheld:",
            *(f"  {route}" for route in seeded.outgrown),
            "help: in overrides.yaml, give each `listing: {size: N}`, or `{longest: 1000000}` if it has no pages",
        ]
        click.echo("\n".join(map(printable, lines)), err=True)


def _counts(asked: tuple[str, ...]) -> dict[str, int]:
    counts: dict[str, int] = {}
    for each in (part for given in asked for part in re.split(r",(?=[^,=]+=)", given)):
        if not (found := re.fullmatch(r"\s*([^=]+?)\s*=\s*([0-9][0-9,_]{0,17})\s*", each)):
            raise EnvbuildError(f"--count {each} is not a type and a number", "write it as --count note=500")
        if found[1] in counts:
            raise EnvbuildError(f"--count names {found[1]} twice", "give each type once")
        counts[found[1]] = int(re.sub("[,_]", "", found[2]))
    return counts
