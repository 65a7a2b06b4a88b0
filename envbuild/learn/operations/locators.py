"""How a call finds the entities that it addresses, and what the application says when one is missing."""

import re

from envbuild.environments.model import Locator
from envbuild.learn.behaviours import Behaviour
from envbuild.learn.exchanges import Binding, source_of, spread
from envbuild.learn.priors.names import SELF_WORDS, is_name_like, is_scalar_key, stem
from envbuild.learn.structure.history import History, LearnedType
from envbuild.rules.expressions import Expr, Path, call
from envbuild.rules.tokens import UUID
from envbuild.rules.values import UNKNOWN, as_key

_FORMS = (r"[0-9]+", UUID.pattern.replace("a-f", "a-fA-F"), r"[0-9a-f]{24}", r"[0-9a-f]{32}")


def locators_of(history: History, behaviour: Behaviour) -> list[Locator]:
    route, subject = behaviour.route, behaviour.exchanges[0].subject
    addressed = behaviour.exchanges[0].addressed
    locators: list[Locator] = []
    for at, binding in enumerate(route.bindings):
        is_subject = at == len(route.bindings) - 1 and subject is not None and addressed[at] is subject
        if (is_subject and behaviour.action == "create") or addressed[at] is None:
            continue
        parent = route.bindings[at - 1].type if at else None
        within = (
            {binding.type.scopes[parent]: Path("found", (parent.name,))}
            if parent and parent in binding.type.scopes
            else {}
        )
        pairs = [(each.addressed[at], each.addressed[at - 1], each.t) for each in behaviour.examples if within]
        if behaviour.action == "read" and any(
            history.value(child, link, t) not in (UNKNOWN, holder.ref)
            for link in within
            if not binding.type.fields[link].many
            for child, holder, t in pairs
            if child and holder
        ):
            within = {}  # It answered under another parent than its own.
        locators += _by_binding(binding, "this" if is_subject else binding.type.name, within)
        if route.deep and not at:  # What does not look like a path may be an action that nobody recorded.
            locators[-1].form = "|".join(f"{tree.form.pattern}(?:/{tree.form.pattern})*" for tree in history.trees)
    if subject and behaviour.action != "create" and not any(each.name == "this" for each in locators):
        locators.append(_by_other_means(history, behaviour))
    return locators


def _by_binding(binding: Binding, name: str, within: dict[str, Path]) -> list[Locator]:
    type_ = binding.type
    if not binding.keys:
        return [Locator(name=name, type=type_.name, entity=call("only", call("every", type_.name)))]
    before: list[Locator] = []
    by: list[dict[str, Expr]] = []
    for key in binding.keys:
        own = {field: source for field, source in key.items() if not type_.fields[field].link}
        linked: dict[str, Expr] = {}
        # A key may name the entity's parent too, as a version's does its model.
        for field, source in key.items():
            if (target := type_.fields[field].link) and (shown := _shown_key(type_, field)):
                before.append(Locator(name=target.name, type=target.name, by=[{shown: source}]))
                linked[field] = Path("found", (target.name,))
        by.append({**own, **linked, **within})
    return [*before, Locator(name=name, type=type_.name, by=by, form=_form(type_, [next(iter(key)) for key in by]))]


def _shown_key(type_: LearnedType, link: str) -> str | None:
    shown = next((view.shown[link] for view in type_.views.values() if link in view.shown), None)
    return shown.paths()[0].name.removeprefix(f"{link}.") if shown else None


def _form(type_: LearnedType, fields: list[str]) -> str | None:
    keys = [
        str(value)
        for each in spread(type_.entities, 100)
        for name in fields
        for value in each.values(name)[:1]
        if value
    ]
    return next((form for form in _FORMS if keys and all(re.fullmatch(form, key) for key in keys)), None)


def _by_other_means(history: History, behaviour: Behaviour) -> Locator:
    """The route names no key: the entity is the caller, the one with a value that was sent, or always the same one."""
    type_, exchanges = behaviour.type, behaviour.examples
    if behaviour.route.verbs & SELF_WORDS and all(history.callers.get(each.t) is each.subject for each in exchanges):
        return Locator(name="this", type=type_.name, entity=Path("caller"))
    by: list[dict[str, Expr]] = []
    parent = behaviour.route.bindings[-1].type if behaviour.route.bindings else None
    within: dict[str, Expr] = (
        {type_.scopes[parent]: Path("found", (parent.name,))} if parent and parent in type_.scopes else {}
    )
    for field in dict.fromkeys([*type_.ids, *type_.keys, *filter(is_name_like, type_.fields)]):
        for name in exchanges[0].sent:
            pairs = [
                (each.sent.get(name), history.value(each.subject, field, each.t - 0.5))
                for each in exchanges
                if each.subject
            ]
            wanted = field in type_.ids or (stem(name) == stem(field) and not by)
            if wanted and all(is_scalar_key(sent) and as_key(sent) == as_key(held) for sent, held in pairs):
                by.append({field: source_of(name), **within})
    if by:
        return Locator(
            name="this",
            type=type_.name,
            by=by,
            optional=any(each.action == "create" for each in behaviour.route.successes),
        )
    subject = exchanges[0].subject
    if (
        subject
        and type_.keys
        and all(each.subject is subject for each in exchanges)
        and not any(each.action == "create" for each in behaviour.route.successes)
    ):
        return Locator(
            name="this",
            type=type_.name,
            entity=call("find", type_.name, type_.keys[0], subject.keys.get(type_.keys[0])),
        )
    behaviour.withheld = f"which {type_.name} the call is about is not known"
    return Locator(name="this", type=type_.name, entity=call("only", call("every", type_.name)))
