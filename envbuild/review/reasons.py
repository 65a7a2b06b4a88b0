"""Why a rule, a field or an operation is not always served."""

from envbuild.environments.model import Operation, Rule
from envbuild.environments.openness import has_unknown, is_withheld, open_spellings, tied_rivals
from envbuild.environments.survey import Survey
from envbuild.rules.expressions import NOT_KNOWN, Call, Choice, Expr, Path
from envbuild.wording import some


def why_unsettled(rule: Rule) -> str:
    """Empty for a rule that is settled."""
    if rule.withheld:
        return rule.withheld
    if rule.against:
        return f"its rule is served, but {some(rule.against, 2)} speak against it"
    if has_unknown(rule.rule):
        return why_unknown(rule)
    if spellings := open_spellings(rule.rule):
        return f"not known for text with {some(spellings, 3)}"
    return "known only where its rival rules agree" if tied_rivals(rule.rule) else ""


def why_unknown(rule: Rule) -> str:
    if needed := _needed_input(rule.rule):
        return f"not known for a call without {needed}"
    return "no rule is known" if is_withheld(rule) else "known only for the cases that its rule names"


def _needed_input(expr: Expr) -> str | None:
    match expr:
        case Choice(Call("has", (Path() as sent,)), then, otherwise) if otherwise == NOT_KNOWN:
            return None if has_unknown(then) else f"{sent.root}.{sent.name}"
    return None


def why_not_served(survey: Survey, operation: Operation) -> str:
    """Empty for an operation that is served."""
    if operation.withheld or operation.reply is None:
        return operation.withheld or "its answer is not known"
    parts = [entry.label for entry, placed in survey.written_by(operation) if placed.status != "served"]
    shown = survey.pages.get(operation.name, ())
    parts += [source.name for each in shown for source in each.sources if source.status != "served"]
    parts += ["a part of its answer"] * has_unknown(operation.reply.body)
    return f"not settled: {some(parts, 3)}" if parts else ""
