"""Everything that an environment withholds, each with the kind of recording that would settle it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from envbuild.environments.engine.state import link_term
from envbuild.environments.model import WRITES, Listing, Operation
from envbuild.environments.openness import has_unknown, open_spellings, tied_rivals
from envbuild.environments.shown import Shown, is_for_pages
from envbuild.environments.survey import FieldEntry, PlacedRule, Survey
from envbuild.review.reasons import why_unknown, why_unsettled
from envbuild.rules.values import UNKNOWN, Ref
from envbuild.wording import counted, some

Remedy = Literal[
    "again",
    "spelling",
    "refusal",
    "missing",
    "omit",
    "vary",
    "whole",
    "order",
    "filter",
    "held",
    "unrecorded",
    "slot",
    "other",
]
_SAMPLED = 200


@dataclass(frozen=True)
class Gap:
    remedy: Remedy
    type: str | None
    operation: Operation | None
    subject: str  # the field, input, guard or parameter; for `unrecorded`, the kind of operation
    reason: str
    share: float  # a rough part of the operation's calls that it costs
    entities: tuple[Ref, ...] = ()  # the held entities that are to be read, or whose children are to be listed


def find_gaps(survey: Survey) -> list[Gap]:
    operations = (each for each in survey.model.operations if not is_for_pages(each))
    gaps = [gap for operation in operations for gap in _of_operation(survey, operation)]
    gaps += [gap for shown in survey.all_pages() for gap in _of_page(survey, shown)]
    return gaps + [gap for name in survey.model.types for gap in _of_type(survey, name)]


def _of_operation(survey: Survey, operation: Operation) -> Iterator[Gap]:
    def gap(remedy: Remedy, subject: str, reason: str, share: float) -> Gap:
        return Gap(remedy, operation.type, operation, subject, reason, share)

    if operation.withheld and operation.type:
        yield gap("whole" if operation.kind == "list" else "again", "", operation.withheld, 1)
    elif operation.withheld and operation.kind != "sign-in":
        # A page or a setting shows no entity however often it is recorded.
        yield gap("other", "", operation.withheld, 0.02 if operation.method == "GET" else 0.1)
    if operation.withheld:
        return
    for entry, placed in survey.written_by(operation):
        yield from _of_rule(entry, placed, operation)
    if operation.reply and has_unknown(operation.reply.body):
        yield gap("again", "its answer", "a part of it is not explained", 0.2)
    for guard in operation.guards:
        if guard.reply is None:
            yield gap("refusal", guard.name, guard.withheld or "the answer is not known", 0.15)
    for locator in operation.find:
        if locator.missing is None and locator.by and not locator.optional:
            share = 0.15 if locator.name == "this" else 0.03
            yield gap("missing", locator.name, f"the answer for a missing {locator.type} is not known", share)
    guarded = {f"{path.root}.{path.name}" for guard in operation.guards if guard.reply for path in guard.when.paths()}
    for name, known in operation.inputs.items():
        if known.required and name not in guarded:
            yield gap("omit", name, "every recorded call sent it", 0.08)
        if known.only is not None:
            yield gap("vary", name, "only its recorded values are answered", 0.04)
    if operation.listing and operation.type:
        yield from _of_listing(survey, operation, operation.type, operation.listing)


def _of_page(survey: Survey, shown: Shown) -> Iterator[Gap]:
    """These have no type, since no experiment on one would settle them."""
    for source in shown.sources:
        if source.rule and source.status != "served":
            reason = source.withheld or why_unsettled(source.rule)
            yield Gap("slot", None, shown.operation, source.name, reason, 0.2 if source.status == "withheld" else 0.05)
        elif source.operation and is_for_pages(source.operation) and shown.occasion == "page":
            # Only the page can be recorded, and it sends its lists no parameters.
            for gap in _of_operation(survey, source.operation):
                if gap.remedy in ("whole", "order"):
                    yield replace(gap, type=None, operation=shown.operation, subject=f"its list {source.name}")


def _of_rule(entry: FieldEntry, placed: PlacedRule, operation: Operation | None) -> Iterator[Gap]:
    rule, weight = placed.rule, 2.5 if entry.is_key else 1  # A call is refused whole if a key is not known.

    def gap(remedy: Remedy, reason: str, share: float) -> Gap:
        return Gap(remedy, operation.type if operation else entry.type, operation, entry.label, reason, share * weight)

    if rule.corrected:
        return
    if rule.withheld or has_unknown(rule.rule):
        yield gap("again", rule.withheld or why_unknown(rule), 0.8 if placed.status == "withheld" else 0.2)
    elif rule.against:
        yield gap("again", "recorded answers speak against its rule", 0.4)
    elif rivals := tied_rivals(rule.rule):
        yield gap("again", f"{len(rivals)} rules fit equally well", 0.2)
    elif rule.support == 1:
        yield gap("again", "its rule rests on one example", 0.05)
    if spellings := open_spellings(rule.rule):
        yield gap("spelling", f"not known for text with {some(spellings, 3)}", min(0.1 + 0.03 * len(spellings), 0.3))


def _of_listing(survey: Survey, operation: Operation, type_name: str, listing: Listing) -> Iterator[Gap]:
    def gap(remedy: Remedy, subject: str, reason: str, share: float, entities: tuple[Ref, ...] = ()) -> Gap:
        return Gap(remedy, type_name, operation, subject, reason, share, entities)

    regions = survey.environment.start.complete.get(type_name, set())
    terms = {term for region in regions for term in region}
    link = next(reversed(listing.within), "")
    field = survey.model.types[type_name].fields.get(link)
    if field and field.link and not survey.is_complete(type_name):
        parents = survey.held(field.link)
        if unlisted := tuple(ref for ref in parents if link_term(link, ref) not in terms):
            reason = f"not recorded for {len(unlisted)} of the {len(parents)} held {field.link} entities"
            yield gap("whole", "its rows", reason, 0.6 * len(unlisted) / len(parents), unlisted)
    elif not regions:
        yield gap("whole", "its rows", f"no recorded list shows every {type_name}", 1)
    shows_rows = operation.reply and any(path.name == "rows" for path in operation.reply.body.paths())
    if shows_rows and len(listing.order) != 1:
        reason = f"{len(listing.order)} orders fit" if listing.order else "no order fits"
        yield gap("order", "its order", reason, 0.3)
    elif shows_rows and len(listing.collations) > 1:
        yield gap("order", "its order", "how case and accents sort is not known", 0.1)
    if shows_rows and listing.size is None and listing.longest:
        yield gap("other", "its page size", f"a list of over {counted(listing.longest, 'row')} was never seen", 0.1)
    for name, parameter in listing.parameters.items():
        if parameter.rule and (rivals := tied_rivals(parameter.rule)):
            yield gap("filter", name, f"{len(rivals)} filters fit equally well", 0.15)
        elif parameter.only is not None:
            yield gap("vary", name, "only its recorded values are answered", 0.04)


def _of_type(survey: Survey, name: str) -> Iterator[Gap]:
    by_kind = {each.kind: each for each in sorted(survey.operations[name], key=lambda each: each.calls)}
    for entry in survey.fields[name].values():
        for placed in entry.rules:
            if placed.operation is None:
                yield from _of_rule(entry, placed, by_kind.get("create") or by_kind.get("read"))
    if not by_kind.keys().isdisjoint(WRITES):
        for kind in ("create", "read", "list", "update", "delete"):
            if kind not in by_kind:
                yield Gap("unrecorded", name, None, kind, f"no {kind} of a {name} was recorded", 0.7)
    if (read := by_kind.get("read")) and not read.withheld:
        views = survey.model.types[name].views.values()
        shown = {path.name for view in views for path in view.paths() if path.root == "this"}
        held = survey.held(name)[:_SAMPLED]
        # A field that no held entity has comes from a write's answer, and a read would not show it.
        readable = [each for each in survey.fields[name] if each in shown and survey.values(name, each)]
        if partial := tuple(ref for ref in held if any(survey.value(ref, each) is UNKNOWN for each in readable)):
            reason = f"{len(partial)} of {len(held)} were seen only in part"
            yield Gap("held", name, read, f"held {name} entities", reason, 0.4 * len(partial) / len(held), partial)
