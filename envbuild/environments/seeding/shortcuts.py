"""The model without the work that grows with each entity, which would make a large seed take hours."""

from envbuild.environments.engine.store import Layer
from envbuild.environments.model import Effect, Model, Operation, Reply
from envbuild.rules.expressions import Call, Choice, Const, Expr, any_of, call, own
from envbuild.rules.tokens import serial_in
from envbuild.rules.values import UNKNOWN

SERVED = 200
SCRATCH = "seeding "  # begins the counters that only a shortcut uses


def with_shortcuts(model: Model, layer: Layer) -> Model:
    """`layer` gets the counters that they need."""
    model = model.model_copy(deep=True, update={"templates": {}})
    for operation in model.operations:
        # Nobody reads the answers, and one may count its siblings.
        operation.reply = operation.reply and Reply(status=SERVED)
        for locator in operation.find:
            locator.loose = False  # A new name is no other spelling of a held one, so they need not all be compared.
        for guard in operation.guards:
            guard.reply = guard.reply and Reply(status=max(guard.reply.status, 400))
        operation.effects = [each for each in operation.effects if not only_forgets(each)]
        for effect in filter(fans_out, operation.effects):
            effect.when = effect.when or _whether_it_changes(effect)
        for effect in (each for each in operation.effects if each.do == "create"):
            for setting in effect.set.values():
                setting.rule = _counted(setting.rule, effect.type, layer)
    return model


def fans_out(effect: Effect) -> bool:
    return effect.do == "update" and effect.target is not None and effect.target.calls("every", "related")


def only_forgets(effect: Effect) -> bool:
    """Such an effect is left out, to be made once at the end and for the whole type."""
    return fans_out(effect) and all(each.rule == Const(UNKNOWN) for each in effect.set.values())


def crowding_inputs(operation: Operation) -> set[str]:
    """The inputs that have a call change all of an entity's siblings."""
    conditions = filter(None, map(_whether_it_changes, filter(fans_out, operation.effects)))
    return {f"{path.root}.{path.name}" for each in conditions for path in each.paths()}


def reads_siblings(operation: Operation) -> bool:
    """Whether a call takes longer the more entities its parent has."""
    rules = (each.rule for effect in operation.effects for each in effect.set.values())
    calls = (node for rule in rules for node in rule.walk() if isinstance(node, Call))
    targets = (each.target for each in operation.effects if each.target and not only_forgets(each))
    return any(each.name == "above" and len(each.arguments) > 1 for each in calls) or any(
        each.calls("related") for each in targets
    )


def _whether_it_changes(effect: Effect) -> Expr | None:
    """For an effect whose rules all keep the old value unless the call sends something."""
    conditions = []
    for name, setting in effect.set.items():
        match setting.rule:
            case Choice(condition=asked, otherwise=kept) if kept == own(name, "old") and all(
                path.root in ("query", "body") for path in asked.paths()
            ):
                conditions.append(asked)
            case _:
                return None
    return any_of(conditions) if conditions else None


def _counted(rule: Expr, type_name: str, layer: Layer) -> Expr:
    """With nothing deleted, one above the highest is the next of a sequence."""

    def change(node: Expr) -> Expr:
        match node:
            case Call("above", (Const(name),)):
                numbers = [serial_in((layer.record(ref) or {}).get(name)) for ref in layer.members(type_name)]
                if None not in numbers:
                    sequence = f"{SCRATCH}{type_name}.{name}"
                    layer.counters[sequence] = 1 + max(filter(None, numbers), default=0)
                    return call("next", sequence)
        return node

    return rule if rule.paths() else rule.map(change)  # A number that a call sends would overtake the sequence.
