"""`envbuild inspect`."""

from collections.abc import Iterator
from pathlib import Path

import click

from envbuild import decimals
from envbuild.jsontypes import JsonObject


@click.command()
@click.argument("path", metavar="CAPTURE", type=click.Path(path_type=Path))
@click.option("--steps", is_flag=True, help="List the scenario's steps.")
@click.option("--transactions", is_flag=True, help="List the transactions.")
@click.option("--step", metavar="ID", help="List the transactions of this step.")
@click.option("--match", metavar="PATTERN", multiple=True, help="List the transactions that match, as in 'POST /api'.")
@click.option("--entry", type=click.IntRange(min=0), metavar="N", help="Show this entry's headers and bodies.")
@click.option("--offset", type=click.IntRange(min=0), default=0, help="Start at this row, or character of a body.")
@click.option("--limit", type=click.IntRange(min=1), help="Show this many rows (50), or characters of a body (8000).")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
def command(
    path: Path,
    steps: bool,
    transactions: bool,
    step: str | None,
    match: tuple[str, ...],
    entry: int | None,
    offset: int,
    limit: int | None,
    as_json: bool,
) -> None:
    """Look inside CAPTURE, a file or folder in any format, with its secrets replaced. Prints a summary by default."""
    from envbuild.capture import inspect

    transactions = transactions or step is not None or bool(match)
    if steps + transactions + (entry is not None) > 1:
        raise click.UsageError("choose one of --steps, --transactions (with --step or --match) and --entry")
    if entry is not None:
        view, render = inspect.show_entry(path, entry, offset, limit or inspect.CHARACTERS_PER_PAGE), _entry
    elif transactions:
        rows = limit or inspect.ROWS_PER_PAGE
        view, render = inspect.list_transactions(path, offset, rows, step=step, match=match), _transactions
    elif steps:
        view, render = inspect.list_steps(path, offset, limit or inspect.ROWS_PER_PAGE), _steps
    else:
        view, render = inspect.summarize(path), _summary
    click.echo(decimals.dumps(view, indent=2) if as_json else "\n".join(map(_printable, render(view))))


def _printable(line: str) -> str:
    """Captured text must not steer the terminal."""
    return "".join(each if each.isprintable() or each == "\t" else ascii(each)[1:-1] for each in line.rstrip(" "))


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{name}: {count}" for name, count in counts.items()) or "none"


def _summary(view: JsonObject) -> Iterator[str]:
    yield f"{view['path']} ({view['format']})"
    yield f"entries    {view['entries']}, of which answered: {view['transactions']}, assets: {view['assets']}"
    if view["steps"]:
        yield f"steps      {view['steps']}"
    if view["started"]:
        yield f"recorded   {view['started']} to {view['ended']}"
    yield f"skipped    {_counts(view['skipped'])}"
    yield f"methods    {_counts(view['methods'])}"
    yield f"statuses   {_counts(view['statuses'])}"
    yield f"bodies     {_counts(view['response_bodies'])}"
    for origin in view["origins"]:
        role = f"application {origin['application']}" if origin["application"] else "set aside"
        yield f"origin     {origin['origin']} ({origin['transactions']}, {role})"
    for warning in view["warnings"]:
        yield f"warning    {warning['code']}: {warning['message']}"
    yield "next: --transactions lists the calls, and --entry N shows one"


def _steps(view: JsonObject) -> Iterator[str]:
    width = max((len(step["step"]) for step in view["steps"]), default=0)
    for step in view["steps"]:
        calls = f"calls: {step['transactions']}"
        yield f"{step['step']:<{width}}  {step['action']:<16}  {step['status']:<9}  {calls:<10}  {step['url']}"
        if step["error"]:
            yield f"{'':<{width}}  {step['error']}"
    yield _position(view, len(view["steps"]), "steps") if view["total"] else "no steps: only Evidence has them"


def _transactions(view: JsonObject) -> Iterator[str]:
    several = len({row["capture"] for row in view["transactions"]}) > 1
    for row in view["transactions"]:
        place = f"{row['capture']} " if several else ""
        size = f" {row['bytes']} B" if row["bytes"] else ""
        step = f"  [{row['step']}]" if row["step"] else ""
        yield f"{place}{row['entry']:>5}  {row['method']:<6} {row['status']}  {row['url']}  ({row['body']}{size}){step}"
    yield _position(view, len(view["transactions"]), "transactions")


def _entry(view: JsonObject) -> Iterator[str]:
    for title, message in ((f"{view['method']} {view['url']}", view["request"]), (view["status"], view["response"])):
        yield str(title)
        yield from (f"{header['name']}: {header['value']}" for header in message["headers"])
        yield ""
        body = message["body"]
        if body["kind"] == "none":
            continue
        if body["text"]:
            yield from body["text"].replace("\r\n", "\n").split("\n")
        if body["kind"] == "unknown":
            yield "(the capture does not hold this body)"
        elif body["kind"] == "binary":
            yield f"({body['bytes']} bytes of {body['media_type'] or 'binary data'})"
        elif len(body["text"]) < body["total"]:
            yield _position(body, len(body["text"]), "characters")
        yield ""


def _position(page: JsonObject, shown: int, unit: str) -> str:
    onward = f"; continue with --offset {page['next_offset']}" if page["next_offset"] is not None else ""
    return f"({shown} of {page['total']} {unit}{onward})"
