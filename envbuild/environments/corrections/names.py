"""Check that the types, fields and views which a written rule names are there."""

from collections.abc import Mapping

from envbuild.environments.corrections.renaming import TAKING_A_TYPE
from envbuild.environments.corrections.stale import Stale
from envbuild.environments.engine.shown_fields import field_at, type_of
from envbuild.environments.model import EntityType, Model
from envbuild.rules.expressions import Call, Const, Expr, Path
from envbuild.wording import near_match

_OF_EFFECTS = ("made", "subject")  # what effects add to `found`


def require_type(model: Model, name: str) -> EntityType:
    if name not in model.types:
        raise Stale(f"there is no type `{name}`", near_match(name, model.types))
    return model.types[name]


def require_field(model: Model, type_name: str, name: str) -> None:
    if name not in (fields := require_type(model, type_name).fields):
        raise Stale(f"{type_name} has no field `{name}`", near_match(name, fields))


def require_known_names(model: Model, rule: Expr, this: str | None, found: Mapping[str, str] | None = None) -> None:
    """`this` is the type that the rule is about, and `found` has those of the route's parents, if there is a route."""
    for node in rule.walk():
        match node:
            case Call(name=name, arguments=(Const(value=type_name), *rest)) if name in TAKING_A_TYPE:
                require_type(model, str(type_name))
                if rest and isinstance(rest[0], Const):
                    require_field(model, type_name, str(rest[0].value))
            case Call(name="view", arguments=(shown, Const(value=str() as view))):
                owner = type_of(model, shown, this, found or {})
                if owner in model.types and view not in (views := model.types[owner].views):
                    raise Stale(f"{owner} has no view `{view}`", near_match(view, views))
            case Path(root="this" | "old", parts=parts):
                if this is None:
                    advice = "write `body.`, `query.` or `path.` before what is sent, or give the operation a `find`"
                    raise Stale(f"the call addresses no entity, so there is no `{node.name or node.root}`", advice)
                _require_path(model, this, parts)
            case Path(root="found", parts=(name, *parts)) if found is not None and name not in _OF_EFFECTS:
                if name not in found:
                    raise Stale(f"the operation finds no `{name}`", near_match(name, found))
                _require_path(model, found[name], tuple(parts))


def _require_path(model: Model, owner: str | None, parts: tuple[str, ...]) -> None:
    while parts and owner:
        fields = model.types[owner].fields
        field = field_at(model.types[owner], parts)
        if field is None:
            raise Stale(f"{owner} has no field `{parts[0]}`", near_match(".".join(parts), fields))
        owner, parts = fields[field].link, parts[field.count(".") + 1 :]
