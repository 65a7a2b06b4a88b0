"""`envbuild explain`."""

from pathlib import Path

import click

from envbuild.cli.reviewing import COLOURS, environment_argument, load_with_notice, print_table, say
from envbuild.environments.lookup import find_field, find_operations, find_pages
from envbuild.environments.storage.templates import CORRECTED_PAGES, PAGES
from envbuild.environments.survey import Survey
from envbuild.review.explain import Section, explain_field, explain_operation
from envbuild.review.slots import explain_page
from envbuild.review.suggest.ranking import rank_suggestions
from envbuild.wording import printable


@click.command()
@environment_argument
@click.argument("subject", metavar="TYPE.FIELD|OPERATION|TEMPLATE", nargs=-1, required=True)
def command(folder: Path, subject: tuple[str, ...]) -> None:
    """Give the rule of a field, an operation such as "POST /notes" or a template in pages/, with its evidence."""
    survey, text = Survey(load_with_notice(folder, seeded=False)), " ".join(subject)
    suggestions = rank_suggestions(survey)
    if text in survey.fields:
        sections = [each for entry in survey.fields[text].values() for each in explain_field(survey, entry)]
        suggestions = [each for each in suggestions if each.type == text]
    elif text.startswith((f"{PAGES}/", f"{CORRECTED_PAGES}/")):
        pages = find_pages(survey, text)
        sections = [explain_page(survey, each) for each in pages]
        suggestions = [each for each in suggestions if any(each.operation is shown.operation for shown in pages)]
    elif text.partition(".")[0] in survey.fields or ("." in text and "/" not in text):
        sections = explain_field(survey, find_field(survey, text))
        suggestions = [each for each in suggestions if any(gap.subject == text for gap in each.gaps)]
    else:
        operations = find_operations(survey.model, text)
        sections = [explain_operation(survey, each) for each in operations]
        sections += [explain_page(survey, shown) for each in operations for shown in survey.pages[each.name]]
        suggestions = [each for each in suggestions if each.operation in operations]
    for number, section in enumerate(sections):
        if number:
            say()
        _print_section(section)
    if suggestions:
        say()
        say("To settle it, record", bold=True)
        print_table((each.record, f"settles {each.settles}") for each in suggestions)


def _print_section(section: Section) -> None:
    title, status = click.style(printable(section.title), bold=True), section.status
    click.echo(f"{title}  {click.style(status, fg=COLOURS[status])}")
    print_table(
        (fact.label, f"{fact.code}  ({fact.note})" if fact.code and fact.note else fact.code or fact.note)
        for fact in section.facts
    )
