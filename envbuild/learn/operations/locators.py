"""How a call finds the entities that it addresses, and what the application says when one is missing."""

import re
from itertools import combinations

from envbuild.environments.engine.locating import located
from envbuild.environments.engine.messages import Refusal
from envbuild.environments.model import Locator
from envbuild.learn.behaviours import Behaviour
from envbuild.learn.exchanges import Binding, Exchange, source_of, spread
from envbuild.learn.priors import structure as priors
from envbuild.learn.priors.names import SELF_WORDS, is_name_like, stem
from envbuild.learn.structure.history import History, LearnedType
from envbuild.learn.synthesis.solve import close, solve
from envbuild.learn.synthesis.task import Proposal, Task
from envbuild.rules.expressions import Expr, Path, call
from envbuild.rules.tokens import UUID
from envbuild.rules.values import ABSENT, UNKNOWN, Ref, as_key

_FORMS = (r"[0-9]+", UUID.pattern.replace("a-f", "a-fA-F"), r"[0-9a-f]{24}", r"[0-9a-f]{32}")


def locators_of(history: History, behaviour: Behaviour) -> list[Locator]:
    route, subject = behaviour.route, behaviour.exchanges[0].subject
    addressed = behaviour.exchanges[0].addressed
    locators: list[Locator] = []
    for at, binding in enumerate(route.bindings):
        is_subject = at == len(route.bindings) - 1 and subject is not None and addressed[at] is subject
        # A key that no answer shows and that each create used first, as one against retries, finds nothing.
        fresh = not binding.type.sites and all(
            (held := each.addressed[at]) and held.first_seen == each.t for each in behaviour.examples
        )
        fresh = fresh and len(behaviour.examples) > 1 and at == len(route.bindings) - 1 and route.ends_in_parameter
        if ((is_subject or fresh) and behaviour.action == "create") or addressed[at] is None:
            continue
        parent = route.bindings[at - 1].type if at and not any(len(key) > 1 for key in binding.keys) else None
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
        earlier = {each.name for each in locators}
        found = _by_binding(binding, "this" if is_subject else binding.type.name, within)
        locators += [each for each in found if each.name not in earlier or each is found[-1]]
        if route.deep and not at:  # What does not look like a path may be an action that nobody recorded.
            locators[-1].form = "|".join(f"{tree.form.pattern}(?:/{tree.form.pattern})*" for tree in history.trees)
    if subject and behaviour.action != "create" and not any(each.name == "this" for each in locators):
        locators.append(_by_other_means(history, behaviour))
    for locator in locators:
        locator.loose = history.types[locator.type].respells and bool(locator.by)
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
    parent = behaviour.route.bindings[-1].type if behaviour.route.bindings else None
    within: dict[str, Expr] = (
        {type_.scopes[parent]: Path("found", (parent.name,))} if parent and parent in type_.scopes else {}
    )
    creates = spread([each for each in behaviour.route.successes if each.action == "create"], 40)
    if keys := _keys_sent(history, behaviour, creates, within):
        whole = {field: source for key in keys for field, source in key.items()}
        rivals = [key | within for key in keys if key != whole]
        return Locator(name="this", type=type_.name, by=[whole | within], rivals=rivals, optional=bool(creates))
    subject = exchanges[0].subject
    if subject and type_.keys and all(each.subject is subject for each in exchanges) and not creates:
        return Locator(
            name="this",
            type=type_.name,
            entity=call("find", type_.name, type_.keys[0], subject.keys.get(type_.keys[0])),
        )
    behaviour.withheld = f"which {type_.name} the call is about is not known"
    return Locator(name="this", type=type_.name, entity=call("only", call("every", type_.name)))


def _keys_sent(
    history: History, behaviour: Behaviour, creates: list[Exchange], within: dict[str, Expr]
) -> list[dict[str, Expr]]:
    """The sent fields that find the subject of each of the calls, and nothing for a call of the route that created."""
    type_, calls = behaviour.type, [*behaviour.examples, *creates]
    sources: dict[str, Expr] = {}
    for name in behaviour.examples[0].sent:
        for field in (each for each in type_.fields if each in type_.ids or stem(each) == stem(name)):
            link = type_.fields[field].link
            source = call("find", link.name, link.keys[0], source_of(name)) if link and link.keys else source_of(name)
            pairs = (
                (source.evaluate(history.scope(each)), history.value(each.subject, field, each.t - 0.5))
                for each in behaviour.examples
                if each.subject
            )
            if all(sent and type(sent) in (str, int, Ref) and as_key(sent) == as_key(held) for sent, held in pairs):
                sources.setdefault(field, source)

    def finds(fields: tuple[str, ...], exchange: Exchange) -> bool | None:
        locator = Locator(name="this", type=type_.name, by=[{field: sources[field] for field in fields} | within])
        scope = history.scope(exchange, exchange.subject)
        scope.world = history.at(exchange.t - 0.5)
        try:
            found = located(locator, scope)
        except Refusal:
            return False
        return found is None if exchange.action == "create" else found is not None or None

    def cost(field: str) -> float:
        prose = any(" " in str(value) for each in calls[:9] if each.subject for value in each.subject.values(field))
        unsent = any(sources[field].evaluate(history.scope(each)) is ABSENT for each in calls)
        named = 3 * (field in type_.keys) + 2 * is_name_like(field)
        return priors.KEY - named + priors.RIVAL * (prose and not named) + priors.KEY * (unsent and not named)

    fields = sorted(sources, key=lambda field: bool(type_.fields[field].link))[:12]
    keys = [key for size in (1, 2, 3) for key in combinations(fields, size) if not type_.fields[key[0]].link]
    # Among many calls, one may have been taken for a create because its entity's end was not seen.
    judged = solve(Task(calls, [Proposal(key, sum(map(cost, key))) for key in keys], finds, miss=priors.KEY))
    found = [each for each in judged if len(each.contradicted) <= len(calls) // 10]
    return [{field: sources[field] for field in each.rule} for each in close(found, priors.RIVAL / 2)[:4]]
