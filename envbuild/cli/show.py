"""`envbuild show`."""

import shlex
from dataclasses import asdict, replace
from pathlib import Path

import click

from envbuild import decimals
from envbuild.cli.reviewing import environment_argument, print_table, say
from envbuild.environments.corrections.checking import correction_warnings
from envbuild.environments.lookup import require_type
from envbuild.environments.model import Operation
from envbuild.environments.shown import Shown
from envbuild.environments.storage.files import load
from envbuild.environments.storage.overrides import OVERRIDES
from envbuild.environments.survey import Survey
from envbuild.jsontypes import JsonObject
from envbuild.review.coverage import Coverage
from envbuild.review.explain import field_kind, main_rule, why_open
from envbuild.review.slots import page_gist
from envbuild.review.wording import rule_text
from envbuild.wording import clipped, counted, some

_LONGEST_RULE = 140
_LONGEST_LABEL = 90


@click.command()
@environment_argument
@click.argument("type_name", metavar="[TYPE]", required=False)
@click.option("--json", "as_json", is_flag=True, help="Print the overview as JSON.")
def command(folder: Path, type_name: str | None, as_json: bool) -> None:
    """Print what ENV serves and withholds; with TYPE, that type's fields, rules and operations."""
    survey = Survey(load(folder, seeded=False))
    survey.model.warnings += [
        replace(each, file=OVERRIDES).to_json() for each in correction_warnings(survey.environment)
    ]
    if type_name is not None:
        require_type(survey.model, type_name)
    if as_json:
        click.echo(decimals.dumps(_as_json(survey, type_name), indent=2))
        return
    if type_name is None:
        _print_overview(survey)
    else:
        _print_type(survey, type_name)
    path = shlex.quote(str(folder))
    say()
    say(f"Next: envbuild explain {path} {type_name or 'TYPE'}.FIELD")
    say(f"      envbuild suggest {path}")


def _print_overview(survey: Survey) -> None:
    model, coverage = survey.model, Coverage(survey)
    say(f"{model.name} ({', '.join(model.origins)}), from {some([each.name for each in model.captures])}", bold=True)
    names = {"operations": "operations", "calls": "recorded calls", "fields": "fields"}
    print_table((label, str(coverage.share(measure))) for measure, label in names.items())
    _print_warnings(survey.warnings())
    _heading("Types", bool(model.types))
    rows: list[tuple[str, ...]] = [("", "held", "operations", "fields", "links to")] if model.types else []
    for name, fields in survey.fields.items():
        shares = (coverage.share(measure, name) for measure in ("operations", "fields"))
        links = some([entry.field.link for entry in fields.values() if entry.field.link])
        rows.append((name, _held(survey, name), *(f"{each.served} of {each.total} served" for each in shares), links))
    print_table(rows)
    unsettled = [entry for entry in survey.all_fields() if entry.status != "served"]
    _heading("Withheld fields", bool(unsettled))
    print_table((entry.status, entry.label, why_open(entry)) for entry in unsettled)
    if corrected := [entry.label for entry in survey.all_fields() if entry.corrected]:
        _heading("Corrected fields", True)
        say(f"  {', '.join(corrected)}")
    _print_operations(survey, model.operations)


def _print_type(survey: Survey, name: str) -> None:
    say(f"{name}: {_held(survey, name)} held", bold=True)
    _print_warnings([each for each in survey.warnings() if "correction" in str(each.get("code"))])
    _heading("Fields", bool(survey.fields[name]))
    rows = []
    for entry in survey.fields[name].values():
        placed = main_rule(entry)
        rule = clipped(rule_text(placed.rule.rule), _LONGEST_RULE) if placed else "as recorded"
        shown = why_open(entry) if entry.status == "withheld" else rule
        rows.append((entry.status, entry.name, field_kind(entry) + ", corrected" * entry.corrected, shown))
    print_table(rows)
    _print_operations(survey, survey.operations[name])


def _held(survey: Survey, name: str) -> str:
    return f"{len(survey.held(name)):,}{'' if survey.is_complete(name) else ' or more'}"


def _heading(title: str, has_rows: bool) -> None:
    say()
    say(title if has_rows else f"{title}: none", bold=True)


def _print_warnings(warnings: list[JsonObject]) -> None:
    if warnings:
        _heading(counted(len(warnings), "warning").capitalize(), True)
    for each in warnings:
        say(f"  warning[{each.get('code')}] {each.get('file')}: {each.get('message')}")
        if each.get("help"):
            say(f"    help: {each['help']}")


def _print_operations(survey: Survey, operations: list[Operation]) -> None:
    _heading("Operations", bool(operations))
    print_table(
        (survey.status(each), clipped(each.label, _LONGEST_LABEL), each.withheld or f"{each.kind} {each.type or ''}")
        for each in operations
    )
    if pages := [shown for each in operations for shown in survey.pages[each.name]]:
        _heading("Pages", True)
        print_table((each.status, survey.template_file(each.page.template), page_gist(each)) for each in pages)


def _as_json(survey: Survey, only: str | None) -> JsonObject:
    coverage = Coverage(survey)
    types = {
        name: {
            "held": len(survey.held(name)),
            "complete": survey.is_complete(name),
            "fields": {each.name: {"status": each.status, "corrected": each.corrected} for each in fields.values()},
        }
        for name, fields in survey.fields.items()
        if only in (None, name)
    }
    operations = [
        {"name": each.name, "route": each.label, "type": each.type, "status": survey.status(each)}
        | {"withheld": each.withheld}
        for each in (survey.operations[only] if only else survey.model.operations)
    ]
    shares = {measure: asdict(coverage.share(measure, only)) for measure in ("operations", "calls", "fields")}
    summary = {"name": survey.model.name, "coverage": shares, "types": types}
    pages = [_page_as_json(survey, each) for each in survey.all_pages() if only in (None, each.operation.type)]
    return {**summary, "operations": operations, **({"pages": pages} if pages else {}), "warnings": survey.warnings()}


def _page_as_json(survey: Survey, shown: Shown) -> JsonObject:
    names = {
        each.name: {"kind": each.kind, "rule": rule_text(each.expr), "status": each.status, "withheld": each.withheld}
        for each in shown.sources
    }
    use = {"operation": shown.operation.name, "occasion": shown.occasion}
    return {"file": survey.template_file(shown.page.template), **use, "status": shown.status, "names": names}
