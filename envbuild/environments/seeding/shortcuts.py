"""The model without the work that grows with each entity, which would make a large seed take hours."""

from envbuild.environments.engine.store import Layer
from envbuild.environments.model import Effect, Model, Reply
from envbuild.rules.expressions import Call, Const, Expr, call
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
        for guard in operation.guards:
            guard.reply = guard.reply and Reply(status=max(guard.reply.status, 400))
        operation.effects = [each for each in operation.effects if not _only_forgets_siblings(each)]
        for effect in (each for each in operation.effects if each.do == "create"):
            for setting in effect.set.values():
                setting.rule = _counted(setting.rule, effect.type, layer)
    return model


def _only_forgets_siblings(effect: Effect) -> bool:
    """What such an effect does is not known, so the values that the siblings have are as likely as any."""
    many = effect.do == "update" and effect.target is not None and effect.target.calls("every", "related")
    return many and all(each.rule == Const(UNKNOWN) for each in effect.set.values())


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
