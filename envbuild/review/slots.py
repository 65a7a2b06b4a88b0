"""A page or a message as labelled facts: each name in its template, and where the value comes from."""

from envbuild.environments.shown import Shown, Source
from envbuild.environments.survey import Survey
from envbuild.review.explain import Fact, Section, tie_facts, why_open
from envbuild.review.reasons import why_unsettled
from envbuild.review.rivals import untried_ties
from envbuild.review.wording import rule_text
from envbuild.rules.expressions import Path
from envbuild.wording import counted, some


def explain_page(survey: Survey, shown: Shown) -> Section:
    facts = [Fact("shown by", shown.operation.label, f"its {shown.occasion}", operation=shown.operation)]
    for source in shown.sources:
        facts += [_fact(survey, source), *tie_facts(untried_ties(source.expr) if source.rule else [])]
    return Section(survey.template_file(shown.page.template), shown.status, facts)


def page_gist(shown: Shown) -> str:
    unsettled = [each.name for each in shown.sources if each.status != "served"]
    kind, _, condition = shown.occasion.partition(" ")
    use = f"{kind} of {shown.operation.label} {condition}".rstrip()
    return f"{use}; not settled: {some(unsettled, 3)}" if unsettled else use


def _fact(survey: Survey, source: Source) -> Fact:
    code = source.name if source.kind == "missing" else f"{source.name} = {rule_text(source.expr)}"
    notes, entry = [f"line {source.line}"], None
    if source.view:
        type_name, view = source.view
        notes.append(f"{'rows in ' * (source.kind == 'list')}the view `{view}` of {type_name}")
        if source.kind == "field" and isinstance(source.expr, Path):
            fields = survey.fields[type_name]
            entry = fields.get(source.expr.name) or fields.get(source.expr.name.partition(".")[0])
    if source.operation:
        notes.append(f"from {source.operation.name}")
    if entry and entry.status != "served":
        notes.append(f"{entry.label} is {entry.status.replace('partly', 'partly withheld')}: {why_open(entry)}")
    if source.withheld:
        notes.append(f"withheld{' for some calls' * (source.status == 'partly')}: {source.withheld}")
    elif source.rule and (reason := why_unsettled(source.rule)):
        notes.append(reason)
    if source.rule and source.rule.support:
        cited = f": {', '.join(source.rule.evidence)}" if source.rule.evidence else ""
        notes.append(f"seen in {counted(source.rule.support, 'page')}{cited}")
    label = source.kind if source.status == "served" else source.status
    return Fact(label, code, "; ".join(notes), entry, source.operation)
