"""Add written types to a model, or fields and views to learned ones."""

from envbuild.environments.corrections.entries import TypeEntry
from envbuild.environments.corrections.fields import order_rules
from envbuild.environments.corrections.inference import placed_rules
from envbuild.environments.corrections.names import require_field, require_known_names, require_type
from envbuild.environments.corrections.operations import blaming, laid_over
from envbuild.environments.engine.state import State
from envbuild.environments.model import EntityType, Model
from envbuild.rules.expressions import Expr, Object, Path
from envbuild.wording import near_match


def add_types(model: Model, start: State, entries: list[TypeEntry]) -> None:
    """Change the model and the state in place. A mistake raises `EnvbuildError`."""
    new = [each.name for each in entries if each.name not in model.types]
    for entry in entries:
        own, held = entry.type, model.types.setdefault(entry.name, EntityType())
        for field in own.fields.values():
            if field.computed:
                field.computed.corrected = True
        held.fields |= {name: laid_over(held.fields.get(name), field) for name, field in own.fields.items()}
        held.keys = own.keys or held.keys
        held.views |= {name: _widened(held.views.get(name), view) for name, view in own.views.items()}
    for entry in entries:
        _check(model, entry)
    for name in new:
        held = model.types[name]
        held.keys = held.keys or [each for each in held.fields if each == "id"]
        if not held.keys:
            written = next(each.written for each in entries if each.name == name)
            cause = f"no type `{name}` was learned, and a new one needs `keys` or a field `id`"
            raise written.error(cause, near_match(name, (each for each in model.types if each not in new)))
        start.complete[name] = {frozenset()}  # There are none at the start, so lists and 404s are known.
    for name in new:
        model.types[name].views.setdefault("item", _every_field(model, name))
    for entry in entries:
        for steps, rule in placed_rules(entry.type):
            with blaming(entry.written, *steps):
                require_known_names(model, rule, entry.name)


def _check(model: Model, entry: TypeEntry) -> None:
    for key in entry.type.keys:
        with blaming(entry.written, "keys"):
            require_field(model, entry.name, key)
    for name, field in entry.type.fields.items():
        with blaming(entry.written, "fields", name):
            if field.link:
                require_type(model, field.link)
    with blaming(entry.written, "fields"):
        order_rules(model.types[entry.name], [])


def _widened(learned: Expr | None, own: Expr) -> Expr:
    if isinstance(learned, Object) and isinstance(own, Object):
        return Object(tuple(dict([*learned.members, *own.members]).items()), learned.optional | own.optional)
    return own


def _every_field(model: Model, type_name: str) -> Expr:
    """A link is shown as its entity's key."""
    members = []
    for name, field in model.types[type_name].fields.items():
        key = model.types[field.link].keys[:1] if field.link else []
        members.append((name, Path("this", (name, *key))))
    return Object(tuple(members))
