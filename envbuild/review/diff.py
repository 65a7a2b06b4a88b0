"""How two environments differ in behaviour. Evidence, counts, names of captures and held data do not count."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

from envbuild.capture.secrets.standins import ANY_STAND_IN
from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.lookup import route_shape
from envbuild.environments.model import Listing, Model, Operation, Reply
from envbuild.environments.openness import is_withheld
from envbuild.environments.shown import Shown
from envbuild.environments.storage.templates import PAGES
from envbuild.environments.survey import Survey
from envbuild.review.explain import field_kind, input_text
from envbuild.review.wording import reply_text, rule_text, value_text
from envbuild.rules.expressions import NOT_KNOWN, Expr, Object

Aspects = dict[str, str]
_WHOLE = 1_000_000


@dataclass(frozen=True)
class Change:
    subject: str  # an operation, a type, a template or `access`
    aspect: str  # empty when the whole subject came or went
    old: str | None
    new: str | None

    @property
    def kind(self) -> Literal["added", "removed", "changed"]:
        return "added" if self.old is None else "removed" if self.new is None else "changed"


def compare(old: Environment, new: Environment) -> list[Change]:
    before, after = _behaviour(old), _behaviour(new)
    changes = []
    for key in before | after:
        (label, was), (new_label, now) = before.get(key, ("", {})), after.get(key, ("", {}))
        if not was or not now or "withheld" in (was["status"], now["status"]):
            differing = [""] if was.get("status") != now.get("status") else []
        else:
            differing = [aspect for aspect in was | now if was.get(aspect) != now.get(aspect)]
        changes += [
            Change(new_label or label, aspect, was.get(aspect or "status"), now.get(aspect or "status"))
            for aspect in differing
        ]
    return changes + [each for name in old.model.templates for each in _of_template(name, old.model, new.model)]


def _of_template(name: str, old: Model, new: Model) -> Iterator[Change]:
    """One that came or went shows as a change of its operation."""
    if name not in new.templates:
        return
    was, now = (_comparable(each.templates[name], each).split("\n") for each in (old, new))
    for verb, start, end, new_start, new_end in SequenceMatcher(None, was, now).get_opcodes():
        if verb != "equal":
            texts = (" ".join(lines) if lines else None for lines in (was[start:end], now[new_start:new_end]))
            yield Change(f"{PAGES}/{name}.html", f"line {new_start + 1}", *texts)


def _comparable(text: str, model: Model) -> str:
    """Stand-ins are numbered anew in each learning."""
    for origin in model.origins:
        text = text.replace(origin, "ORIGIN")
    return ANY_STAND_IN.sub("CREDENTIAL", text)


def _behaviour(environment: Environment) -> dict[str, tuple[str, Aspects]]:
    """Each subject by a key that survives relearning, with its label and its aspects."""
    survey, model = Survey(environment), environment.model
    subjects = {f"type {name}": (f"type {name}", dict(_of_type(survey, name))) for name in model.types}
    seen: Counter[str] = Counter()
    shared = Counter(operation.label for operation in model.operations)
    for operation in model.operations:
        key = route_shape(operation.label)
        seen[key] += 1
        label = f"{operation.label} [{operation.name}]" if shared[operation.label] > 1 else operation.label
        pages = (aspect for shown in survey.pages[operation.name] for aspect in _of_page(shown, model))
        subjects[f"{key} {seen[key]}"] = (label, dict(_of_operation(operation)) | dict(pages))
    access = {"status": "served", **dict(_of_reply("without credentials", model.access.denied))}
    access |= {"caller": rule_text(model.access.caller)} if model.access.caller else {}
    subjects["access"] = ("access", access | {f"prefix {alias}": main for alias, main in model.aliases.items()})
    # The server writes its own origin where the recorded one stood, so recording on another port changes nothing.
    for _, aspects in subjects.values():
        for origin in model.origins:
            aspects.update({name: text.replace(origin, "ORIGIN") for name, text in aspects.items()})
    return subjects


def _rule(expr: Expr) -> str:
    return "withheld" if expr == NOT_KNOWN else rule_text(expr)


def _of_type(survey: Survey, name: str) -> Iterator[tuple[str, str]]:
    yield "status", "served"
    yield "every entity is known", "yes" if survey.is_complete(name) else "no"
    for entry in survey.fields[name].values():
        field = entry.field
        on_delete = f", on delete {field.on_delete}" if field.link else ""
        yield entry.label, field_kind(entry) + on_delete + (f": {_rule(field.computed.rule)}" if field.computed else "")
    for view, template in survey.model.types[name].views.items():
        yield from _members(f"view {view}", template)


def _members(place: str, template: Expr) -> Iterator[tuple[str, str]]:
    if isinstance(template, Object):
        for key, member in template.members:
            yield from _members(f"{place}/{key}{'?' * (key in template.optional)}", member)
    else:
        yield place, _rule(template)


def _of_reply(place: str, reply: Reply | None) -> Iterator[tuple[str, str]]:
    yield place, reply.prefix + reply_text(reply) if reply else "withheld"
    for name, rule in reply.headers.items() if reply else ():
        yield f"{place}, header {name}", _rule(rule)


def _of_operation(operation: Operation) -> Iterator[tuple[str, str]]:
    yield "status", "withheld" if operation.withheld else "served"
    yield "does", f"{operation.kind} {operation.type}"
    yield "needs credentials", "no" if operation.open else "yes"
    if operation.denied:
        yield from _of_reply("without credentials", operation.denied)
    if operation.when:
        yield "applies if", rule_text(operation.when)
    for locator in operation.find:
        keys = [f"{name} = {rule_text(rule)}" for each in locator.by for name, rule in each.items()]
        way = rule_text(locator.entity) if locator.entity else ", ".join(keys)
        yield f"finds {locator.name}", way + (f" of the form {locator.form}" if locator.form else "")
        yield from _of_reply(f"if {locator.name} is missing", locator.missing)
    for name, known in operation.inputs.items():
        yield f"takes {name}", input_text(known.model_copy(update={"assumed": False}))
    for guard in operation.guards:
        yield f"test of `{guard.name}`", rule_text(guard.when)
        yield from _of_reply(f"if {guard.name}", guard.reply)
    seen: Counter[str] = Counter()
    for effect in operation.effects:
        seen[effect.type] += 1
        again = f" (effect {seen[effect.type]})" if seen[effect.type] > 1 else ""
        yield f"{effect.do}s {effect.type}{again}", rule_text(it) if (it := effect.target or effect.each) else "one"
        yield from (
            (f"{effect.type}.{name}{again}", "withheld" if is_withheld(rule) else _rule(rule.rule))
            for name, rule in effect.set.items()
        )
    if operation.listing:
        yield from _of_listing(operation.listing)
    yield from _of_reply("answers", operation.reply)


def _of_page(shown: Shown, model: Model) -> Iterator[tuple[str, str]]:
    yield shown.occasion, f"{PAGES}/{shown.page.template}.html"
    for source in shown.sources:
        rule = "withheld" if source.status == "withheld" else _comparable(rule_text(source.expr), model)
        yield f"{shown.occasion}, {source.name}", rule
    for name, rows in shown.page.unordered.items():
        yield f"{shown.occasion}, {name} in no known order", rule_text(rows)


def _of_listing(listing: Listing) -> Iterator[tuple[str, str]]:
    for name, parameter in listing.parameters.items():
        yield f"takes {name}", value_text(parameter.model_dump(exclude={"evidence"}, exclude_defaults=True), _WHOLE)
    for name, value in listing.model_dump(exclude={"parameters", "beyond"}, exclude_defaults=True).items():
        yield f"list {name.replace('_', ' ')}", value_text(value, _WHOLE)
    if listing.beyond:
        yield from _of_reply("past the last page", listing.beyond)
