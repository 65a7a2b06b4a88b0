"""Which field of which type stands at a place in an answer, as far as the rules tell without a state."""

from collections.abc import Hashable, Iterator, Mapping

from envbuild.environments.model import EntityType, Model
from envbuild.rules.expressions import Array, Call, Choice, Const, Expr, Object, Path

_GIVING_THEIR_TYPE = ("find", "holder", "every", "related")


def field_at(entity_type: EntityType, parts: tuple[str, ...]) -> str | None:
    names = (".".join(parts[:size]) for size in range(len(parts), 0, -1))
    return next((name for name in names if name in entity_type.fields), None)


def type_of(model: Model, rule: Expr, this: str | None, found: Mapping[str, str]) -> str | None:
    """The type of the entity or entities that a rule gives."""
    match rule:
        case Path(root="page") | Path(root="found", parts=("made",)):
            return this
        case Path(root="found", parts=(name, *rest)):
            return type_of(model, Path("this", tuple(rest)), found.get(name), found)
        case Path(root="this" | "old", parts=parts):
            while parts and this in model.types and (name := field_at(model.types[this], parts) or ""):
                this, parts = model.types[this].fields[name].link, parts[name.count(".") + 1 :]
            return None if parts else this
        case Call(name=name, arguments=(Const(value=str() as type_name), *_)) if name in _GIVING_THEIR_TYPE:
            return type_name
        case Call(name="first" | "last" | "only" | "sort" | "reverse" | "where", arguments=(inner, *_)):
            return type_of(model, inner, this, found)
    return None


def fields_at(
    model: Model, rule: Expr, steps: list[str], this: str | None, found: Mapping[str, str]
) -> Iterator[tuple[str, str]]:
    """The types and fields that a body's rule shows at a pointer's steps, which leave out the positions in lists."""
    return _fields_at(model, rule, steps, this, found, set())


def _fields_at(
    model: Model, rule: Expr, steps: list[str], this: str | None, found: Mapping[str, str], seen: set[Hashable]
) -> Iterator[tuple[str, str]]:
    if (visit := (id(rule), len(steps), this)) in seen:  # Views may show each other, many times or in a circle.
        return
    seen.add(visit)
    inner: list[Expr] = []
    match rule:
        case Object(members=members) if steps:
            inner, steps = [each for name, each in members if name == steps[0]], steps[1:]
        case Call(name="view", arguments=(shown, Const(value=str() as name))) if steps:
            this = type_of(model, shown, this, found)
            inner = [view] if this in model.types and (view := model.types[this].views.get(name)) else []
        case Path(root="this", parts=(_, *_) as parts):
            for size in range(len(parts)):
                owner = type_of(model, Path("this", parts[:size]), this, found)
                field = field_at(model.types[owner], parts[size:]) if owner in model.types else None
                if owner and field == ".".join(parts[size:]):
                    yield owner, field
        case Choice(then=then, otherwise=otherwise):
            inner = [then, otherwise]
        case Array() | Call():
            inner = list(rule.children())
    for each in inner:
        yield from _fields_at(model, each, steps, this, found, seen)
