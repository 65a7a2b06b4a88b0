"""`envbuild scrub`."""

import json
from pathlib import Path

import click

from envbuild.capture.scrub import Scrubbed, scrub
from envbuild.capture.secrets.kept import kept_lines
from envbuild.capture.secrets.wording import counted, listed
from envbuild.jsontypes import JsonObject
from envbuild.wording import printable


@click.command()
@click.argument("captures", metavar="CAPTURE...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("-o", "--output", required=True, type=click.Path(path_type=Path), help="The file or folder to write.")
@click.option("--mask", metavar="FIELD", multiple=True, help="Also replace this field's values. May be repeated.")
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
def command(captures: tuple[Path, ...], output: Path, mask: tuple[str, ...], as_json: bool) -> None:
    """Write CAPTURE (a file or a folder) again, in its own format, without its credentials.

    One secret gets one stand-in in all the files given, so scrub the captures of one application together.
    The input is never changed.
    """
    result = scrub(captures, output, mask)
    for field in result.unmatched_masks:
        click.echo(printable(f"warning: --mask {field} names no field of these captures"), err=True)
    click.echo(json.dumps(_as_json(result)) if as_json else "\n".join(map(printable, _lines(result))))


def _as_json(result: Scrubbed) -> JsonObject:
    files = [
        {
            "path": str(path),
            "output": str(output),
            "replaced": [
                {"place": each.description, "count": each.count, "names": list(each.names), "first": each.pointer}
                for each in places
            ],
        }
        for path, output, places in result.files
    ]
    return {
        "credentials": result.credentials,
        "captures": files,
        "kept": [each.to_json() for each in result.kept],
        "left_out": list(map(str, result.left_out)),
    }


def _lines(result: Scrubbed) -> list[str]:
    lines = []
    for path, output, places in result.files:
        lines.append(f"{path} -> {output}" + ("" if places else " (nothing to replace)"))
        for place in places:
            names = [name for name in place.names if f"`{name.lower()}`" not in place.description.lower()]
            lines.append(f"{place.count:>7}  {place.description}" + (f": {listed(names)}" if names else ""))
    if result.left_out:
        lines.append(f"Left out, as they are no captures: {listed(map(str, result.left_out))}")
    advice = "A secret with neither a telling name nor a known form is not found, so look before you share."
    return [
        *lines,
        *kept_lines(result.kept),
        f"Replaced {counted(result.credentials, 'credential', 'credentials')}. {advice}",
    ]
