"""A field or an operation as labelled facts. The terminal and the review page show the same ones."""

from collections.abc import Iterator
from dataclasses import dataclass

from envbuild.environments.model import Input, Listing, Operation, Reply
from envbuild.environments.openness import has_unknown, is_assumed, open_spellings
from envbuild.environments.shown import Shown
from envbuild.environments.survey import FieldEntry, PlacedRule, Survey
from envbuild.review.citations import borrowed
from envbuild.review.reasons import why_not_served, why_unknown, why_unsettled
from envbuild.review.rivals import Tie, ties_of_filter, ties_of_rule
from envbuild.review.wording import gloss, reply_text, rule_text, value_text
from envbuild.wording import clipped, counted, some

_LONGEST_REPLY = 600
_WRITTEN = "Set in overrides.yaml."


@dataclass(frozen=True)
class Fact:
    label: str
    code: str = ""  # a rule or a captured value
    note: str = ""
    field: FieldEntry | None = None  # where to read more
    operation: Operation | None = None
    page: Shown | None = None
    rule: PlacedRule | None = None


@dataclass(frozen=True)
class Section:
    title: str
    status: str
    facts: list[Fact]


def field_kind(entry: FieldEntry) -> str:
    field = entry.field
    kind = f"{'links' if field.many else 'link'} to {field.link}" if field.link else field.kind
    return ", ".join([kind, *["key"] * entry.is_key, "computed" if field.computed else "stored"])


def main_rule(entry: FieldEntry) -> PlacedRule | None:
    """The rule that says most about a field: that of a read, or else of its most used create."""

    def rank(placed: PlacedRule) -> tuple[bool, bool, int]:
        operation = placed.operation
        return (
            operation is not None,
            bool(operation and operation.kind != "create"),
            -(operation.calls if operation else 0),
        )

    return min(entry.live_rules, key=rank, default=None)


def why_open(entry: FieldEntry) -> str:
    """Why a field is not always served."""
    placed = min(entry.live_rules, key=lambda each: ("withheld", "partly", "served").index(each.status))
    return why_unsettled(placed.rule)


def explain_field(survey: Survey, entry: FieldEntry) -> list[Section]:
    held = list(dict.fromkeys(map(value_text, survey.values(entry.type, entry.name)[:20])))[:3]
    facts = [Fact("held", ", ".join(held))] if held else []
    if entry.field.link and not entry.field.computed:
        outcomes = {"cascade": "this is deleted too", "unlink": "the link is cleared", "unknown": "it is withheld"}
        facts.append(Fact("on delete", note=f"when its {entry.field.link} goes, {outcomes[entry.field.on_delete]}"))
    if not entry.rules:
        facts.append(Fact("rule", note="No recorded write sets it, so held entities keep their recorded values."))
    sections = [Section(f"{entry.label} ({field_kind(entry)})", entry.status, facts)]
    for placed in entry.rules:
        operation = placed.operation
        title = f"on {operation.label}" if operation else "on each read"
        status = "withheld" if operation and operation.withheld else placed.status
        sections.append(Section(title, status, list(_rule_facts(survey, entry, placed))))
    return sections


def _rule_facts(survey: Survey, entry: FieldEntry, placed: PlacedRule) -> Iterator[Fact]:
    rule = placed.rule
    yield Fact("rule", rule_text(rule.rule), _WRITTEN if rule.corrected else gloss(rule.rule))
    if reason := rule.withheld or (placed.operation and placed.operation.withheld):
        yield Fact("withheld", note=reason)
    elif has_unknown(rule.rule):
        yield Fact("withheld", note=why_unknown(rule))
    if spellings := open_spellings(rule.rule):
        yield Fact("withheld", note=f"for text with {some(spellings, 12)}")
    if example := rule.example or _copy_example(placed):
        yield Fact("example", example)
    yield from tie_facts(ties_of_rule(survey, entry.type, rule, placed.operation))
    for text in rule.rivals:
        yield Fact(_fate_of_rivals(placed), text)
    support = f"borne out by {counted(rule.support, 'write or entity', 'writes or entities')}" if rule.support else ""
    unsupported = "none: it is assumed from how other fields behave" if is_assumed(rule) else "none"
    lenders = borrowed(survey.environment, placed.operation, rule.evidence)
    own = [cite for cite in rule.evidence if not any(cite in cites for cites in lenders.values())]
    if lenders and not own:
        support = "; ".join(filter(None, ["no call of this route is cited", support]))
    yield Fact("for", ", ".join(own), support or ("" if own else unsupported))
    yield from _borrowed_facts(survey, lenders, "recorded on")
    yield Fact("against", ", ".join(rule.against), "" if rule.against else "none")


def _borrowed_facts(survey: Survey, lenders: dict[str, list[str]], lead: str) -> Iterator[Fact]:
    for label, cites in lenders.items():
        lender = next(each for each in survey.model.operations if each.label == label)
        yield Fact("borrowed", ", ".join(cites), f"{lead} another route, {label}", operation=lender)


def _lent_reply(survey: Survey, operation: Operation, reply: Reply | None) -> Iterator[Fact]:
    if reply:
        lenders = borrowed(survey.environment, operation, reply.evidence)
        yield from _borrowed_facts(survey, lenders, f"this {reply.status} was recorded on")


def tie_facts(ties: list[Tie]) -> Iterator[Fact]:
    for tie in ties:
        yield from (
            Fact("tied", rule_text(rival), given and f"gives {given} in the case below") for rival, given in tie.rivals
        )
        yield Fact("tell apart", note=tie.case)


def _fate_of_rivals(placed: PlacedRule) -> str:
    return "replaced" if placed.rule.corrected else "rejected" if placed.status == "withheld" else "beat"


def _copy_example(placed: PlacedRule) -> str | None:
    """The model keeps no example of a plain copy, but the operation's recorded call is one."""
    paths = placed.rule.rule.paths()
    if not placed.operation or paths != [placed.rule.rule]:
        return None
    value = placed.operation.example.get(paths[0].root)
    for part in paths[0].parts:
        value = value.get(part) if isinstance(value, dict) else None
    return None if value is None else f"{paths[0].root}.{paths[0].name}={value_text(value)} -> {value_text(value)}"


def explain_operation(survey: Survey, operation: Operation) -> Section:
    return Section(operation.label, survey.status(operation), list(_operation_facts(survey, operation)))


def _operation_facts(survey: Survey, operation: Operation) -> Iterator[Fact]:
    does = f"{operation.kind} {operation.type}" if operation.type else operation.kind
    yield Fact("name", operation.name, f"{does}; {counted(operation.calls, 'recorded call')}")
    if operation.corrected:
        yield Fact("written", note=f"overrides.yaml {'adds to' if operation.calls else 'gives'} this operation.")
    if operation.description:
        yield Fact("described", note=operation.description)
    if reason := why_not_served(survey, operation):
        yield Fact(survey.status(operation), note=reason)
    if operation.when:
        yield Fact("applies if", rule_text(operation.when))
    for locator in operation.find:
        keys = (", ".join(f"{name} = {rule_text(rule)}" for name, rule in each.items()) for each in locator.by)
        missing = f"answers {locator.missing.status}" if locator.missing else "is withheld"
        outcome = "the route's next behaviour applies" if locator.optional else f"the call {missing}"
        way = rule_text(locator.entity) if locator.entity else " or ".join(keys)
        yield Fact("finds", f"{locator.type}: {way}", f"if there is none, {outcome}")
        yield from _lent_reply(survey, operation, locator.missing)
        for rival in locator.rivals:
            other = ", ".join(f"{name} = {rule_text(rule)}" for name, rule in rival.items())
            yield Fact("tied", f"{locator.type}: {other}", "a call that only this would find one for is withheld")
            yield Fact("tell apart", note=f"send the {' and '.join(rival)} of one in which that differs from its key")
    for name, known in operation.inputs.items():
        yield Fact("takes", name, input_text(known))
    for guard in operation.guards:
        outcome = f"answers {guard.reply.status}" if guard.reply else f"withheld: {guard.withheld or 'never seen'}"
        yield Fact("refuses if", rule_text(guard.when), f"{guard.name}; {outcome}" + f". {_WRITTEN}" * guard.corrected)
        yield from _lent_reply(survey, operation, guard.reply)
    for effect in operation.effects:
        target = effect.target or effect.each
        yield Fact(f"{effect.do}s", f"{effect.type} {rule_text(target)}" if target else effect.type)
    for entry, placed in survey.written_by(operation):
        note = _WRITTEN if placed.rule.corrected else why_unsettled(placed.rule)
        yield Fact("sets", f"{entry.label} = {rule_text(placed.rule.rule)}", note, entry, rule=placed)
        yield from (Fact(_fate_of_rivals(placed), rival) for rival in placed.rule.rivals)
    if operation.listing:
        yield from _listing_facts(survey, operation.type or "", operation.listing)
    if operation.reply:
        yield Fact("answers", clipped(reply_text(operation.reply), _LONGEST_REPLY))
    for shown in survey.pages.get(operation.name, ()):
        yield Fact("shows", survey.template_file(shown.page.template), f"its {shown.occasion}", page=shown)
    if sent := {name: operation.example[name] for name in ("path", "query", "body") if operation.example.get(name)}:
        yield Fact("example", value_text(sent, _LONGEST_REPLY))
    lenders = borrowed(survey.environment, operation, operation.evidence)
    own = [cite for cite in operation.evidence if not any(cite in cites for cites in lenders.values())]
    yield Fact("for", ", ".join(own), "" if own else "none")
    yield from _borrowed_facts(survey, lenders, "recorded on")
    yield Fact("against", ", ".join(operation.against), "" if operation.against else "none")


def input_text(known: Input) -> str:
    only = [] if known.only is None else [f"only {value_text(known.only, 400)}"]
    notes = [" or ".join(known.kinds), "required" * known.required, *only, "never recorded" * known.assumed]
    return "; ".join(filter(None, notes)) or "any value"


def _listing_facts(survey: Survey, type_name: str, listing: Listing) -> Iterator[Fact]:
    for link, rule in listing.within.items():
        yield Fact("within", f"{link} = {rule_text(rule)}")
    for name, parameter in listing.parameters.items():
        notes = [parameter.role, *([f"default {value_text(parameter.default)}"] * (parameter.default is not None))]
        notes += [f"only {value_text(parameter.only)}"] * (parameter.only is not None)
        yield Fact("takes", f"{name}: {rule_text(parameter.rule)}" if parameter.rule else name, "; ".join(notes))
        if parameter.rule and type_name:
            yield from tie_facts(ties_of_filter(survey, type_name, name, parameter.rule))
    tied = "tied: a list is answered where they agree" if len(listing.order) > 1 else ""
    yield Fact("order", " | ".join(listing.order), tied if listing.order else "not known")
    if tied:
        yield Fact(
            "tell apart", note=f"list two rows that {listing.order[0]} and {listing.order[1]} put in opposite orders"
        )
    known = (
        f"not known; lists of up to {counted(listing.longest, 'row')} are answered" if listing.longest else "all rows"
    )
    yield Fact("page", note=counted(listing.size, "row") if listing.size else known)
