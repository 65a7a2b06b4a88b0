"""Which entity a scripted call is about, and where an answer shows the keys of a new one."""

from collections import Counter
from typing import TypeAlias

from jsonpointer import escape

from envbuild.environments.model import Locator, Model, Operation
from envbuild.environments.survey import Survey
from envbuild.jsontypes import Json, JsonObject
from envbuild.review.suggest.inputs import place_of, repeated_keys, with_value
from envbuild.rules.expressions import Call, Choice, Const, Expr, Logic, Object, Path
from envbuild.rules.values import ABSENT, Ref, as_list

# The keys of one entity of each type: values, or `{saved:name}` for what an earlier step saved.
Address: TypeAlias = dict[str, dict[str, Json]]


def held_address(survey: Survey, ref: Ref) -> Address:
    """A held entity, with its parents and theirs."""
    address: Address = {}
    pending = [ref]
    while pending:
        ref = pending.pop(0)
        if ref.type not in address:
            values = {name: survey.value(ref, name) for name in survey.model.types[ref.type].fields}
            address[ref.type] = {name: value for name, value in values.items() if type(value) in (str, int)}
            pending += [value for value in values.values() if isinstance(value, Ref)]
    return address


def busiest_parent(survey: Survey, type_name: str, locator: Locator) -> Ref | None:
    """The held parent with most children, which is sure to allow them."""
    links = [name for name, field in survey.model.types[type_name].fields.items() if field.link == locator.type]
    children = Counter(
        each
        for link in links
        for value in survey.values(type_name, link)
        for each in as_list(value)
        if type(each) is Ref
    )
    return max(survey.held(locator.type), key=lambda ref: children[ref], default=None)


def addressed(operation: Operation, request: JsonObject, address: Address) -> JsonObject | None:
    """The request, made to be about the entities of `address`; None if that lacks one of their keys."""
    for locator in operation.find:
        known = address.get(locator.type, {})
        ways = [{name: place for name, rule in way.items() if (place := place_of(rule))} for way in locator.by]
        way = next((each for each in ways if each and each.keys() <= known.keys()), None)
        if way is None:
            return None
        for name, place in way.items():
            request = with_value(request, place, known[name])
    for place, (type_name, key) in repeated_keys(operation).items():
        request = with_value(request, place, address[type_name].get(key, ABSENT))
    return request


def addressing_keys(operations: list[Operation], type_name: str) -> list[str]:
    locators = (locator for operation in operations for locator in operation.find if locator.type == type_name)
    return list(dict.fromkeys(name for each in locators for way in each.by[:1] for name in way if place_of(way[name])))


def pointer_to(model: Model, type_name: str, template: Expr, field: str) -> str | None:
    """The JSON pointer at which an answer shows a field of its entity."""
    match template:
        case Path(root="this") if template.name == field:
            return ""
        case Call(name="view", arguments=(Path(root="this", parts=()), Const(value=view))):
            shown = model.types[type_name].views.get(view)
            return pointer_to(model, type_name, shown, field) if shown else None
        case Call(name="pick" | "text" | "number", arguments=(inner, *_)) | Logic(operands=(inner, *_)):
            return pointer_to(model, type_name, inner, field)
        case Choice(then=then, otherwise=otherwise):
            pointers = {pointer_to(model, type_name, each, field) for each in (then, otherwise)}
            return pointers.pop() if len(pointers) == 1 else None
        case Object(members=members):
            for key, member in members:
                if (rest := pointer_to(model, type_name, member, field)) is not None:
                    return f"/{escape(key)}{rest}"
    return None
