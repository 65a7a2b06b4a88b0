"""What a written operation need not say: the entities in its path, its kind and name, a new key, its content type."""

import re
from collections.abc import Iterator
from itertools import count
from typing import Any

from envbuild.environments.engine.router import parameter_names
from envbuild.environments.lookup import route_shape
from envbuild.environments.model import EntityType, Kind, Locator, Model, Operation, Part, Reply, Rule
from envbuild.environments.topics import route_nouns
from envbuild.names import words
from envbuild.pointers import Steps
from envbuild.rules.expressions import Call, Choice, Concat, Const, Expr, Path, own
from envbuild.rules.functions.generators import GENERATORS
from envbuild.rules.values import ABSENT

_VERBS = {"read": "get", "sign-in": "sign_in"}


def locators(model: Model, path: str, type_name: str | None) -> list[Locator]:
    """Those of the learned route that the path begins with. A last parameter beyond it is a key of the type."""
    shape, names = route_shape(path) + "/", parameter_names(path)

    def addressed(operation: Operation) -> list[Locator]:
        """Its locators, if it shares all its parameters with the path and they read nothing else."""
        theirs = route_shape(operation.path)
        shared = re.sub(r"(?<=\{\})(/[^{]*)$", "", theirs) + "/"
        roots = {each.root for locator in operation.find for rule in rules_of(locator.by) for each in rule.paths()}
        by_path = "{}" in theirs and shape.startswith(shared) and roots <= {"path", "found"}
        return operation.find if by_path and not any(each.optional or each.entity for each in operation.find) else []

    def merit(operation: Operation) -> tuple[int, bool, bool]:
        return len(operation.find), operation.find[-1].name == "this", operation.find[-1].missing is not None

    nearest = max(filter(addressed, model.operations), key=merit, default=None)
    theirs = parameter_names(nearest.path) if nearest else []
    found: list[Locator] = with_parameters(nearest.find, dict(zip(theirs, names, strict=False))) if nearest else []
    owner = model.types.get(type_name or "")
    if type_name and owner and owner.keys and len(names) > len(theirs):
        found = as_parents(found)
        links = links_to(owner, found)
        key = names[-1] if names[-1] in owner.fields else owner.keys[0]
        found.append(Locator(name="this", type=type_name, by=[{key: Path("path", (names[-1],)), **links}]))
    return found


def links_to(owner: EntityType, found: list[Locator]) -> dict[str, Expr]:
    parents = {each.type: Path("found", (each.name,)) for each in found}
    return {name: parents[field.link] for name, field in owner.fields.items() if field.link in parents}


def as_parents(found: list[Locator]) -> list[Locator]:
    return [each.model_copy(update={"name": each.type}) if each.name == "this" else each for each in found]


def with_parameters(part: Any, names: dict[str, str]) -> Any:
    """A copy in which rules read the path's parameters under other names."""

    def change(node: Expr) -> Expr:
        is_named = isinstance(node, Path) and node.root == "path" and node.name in names
        return Path("path", (names[node.name],)) if is_named and isinstance(node, Path) else node

    if isinstance(part, Expr):
        return part.map(change)
    if isinstance(part, Part):
        members = {key: with_parameters(held, names) for key, held in part}
        return part.model_construct(set(part.model_fields_set), **members)
    if isinstance(part, dict):
        return {key: with_parameters(held, names) for key, held in part.items()}
    return [with_parameters(held, names) for held in part] if isinstance(part, list) else part


def placed_rules(part: Any, steps: Steps = ()) -> Iterator[tuple[Steps, Expr]]:
    """Every expression in a part of the model, with the keys and positions that lead to it."""
    if isinstance(part, Expr):
        yield steps, part
    elif isinstance(part, Part | dict | list):
        members = enumerate(part) if isinstance(part, list) else part.items() if isinstance(part, dict) else iter(part)
        for step, member in members:
            yield from placed_rules(member, (*steps, step))


def rules_of(part: Any) -> list[Expr]:
    return [rule for _, rule in placed_rules(part)]


def drawn_keys(model: Model, type_name: str) -> dict[str, Rule]:
    """The keys that the type's creates all draw alike, whatever was sent."""
    effects = (effect for operation in model.operations for effect in operation.effects)
    creates = [each for each in effects if each.do == "create" and each.type == type_name]
    drawn = {}
    for key in model.types[type_name].keys:
        rules = {each.set[key].rule for each in creates if key in each.set}
        if len(rules) == 1 and not (rule := rules.pop()).paths() and rule.calls(*GENERATORS):
            drawn[key] = Rule(rule=rule, corrected=True)
    return drawn


def kept_unless_sent(field: str, rule: Expr) -> Expr:
    """For an update: a rule that is only an input leaves the field alone where the call lacks it."""
    is_input = isinstance(rule, Path) and rule.root in ("body", "query") and rule.parts
    return Choice(condition=Call("has", (rule,)), then=rule, otherwise=own(field)) if is_input else rule


def kind_of(operation: Operation) -> Kind:
    if operation.effects:
        return operation.effects[0].do
    return "list" if operation.listing else "read" if operation.method == "GET" else "other"


def name_of(operation: Operation, taken: set[str]) -> str:
    """Such as `get_note`, or `archive_folder` for a route that ends in a word of its own."""
    verb = operation.method.lower() if operation.kind == "other" else _VERBS.get(operation.kind, operation.kind)
    noun, subject = next(iter(route_nouns(operation.path, operation.variant)), "root"), operation.type or ""
    if not subject or words(noun) == words(subject):
        said = [verb, subject or noun]
    else:
        said = [noun, subject] if operation.kind == "update" else [verb, subject, noun]
    name = re.sub(r"\W+", "_", "_".join(said), flags=re.ASCII)[:60]
    return next(each for number in count(1) if (each := name + f"_{number}" * (number > 1)) not in taken)


def with_content_type(reply: Reply) -> Reply:
    """A body is JSON, unless it is a bare text or its content type says otherwise."""
    headers, body = {name.lower(): rule for name, rule in reply.headers.items()}, reply.body
    if body == Const(ABSENT) or reply.page or reply.xml or reply.file:
        return reply.model_copy(update={"headers": headers})
    is_text = reply.text or isinstance(body, Concat) or (isinstance(body, Const) and isinstance(body.value, str))
    stated = headers.setdefault("content-type", Const("text/plain; charset=utf-8" if is_text else "application/json"))
    is_json = isinstance(stated, Const) and "json" in str(stated.value)
    return reply.model_copy(update={"headers": headers, "text": reply.text or (is_text and not is_json)})
