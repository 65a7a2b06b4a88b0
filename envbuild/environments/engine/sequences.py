"""Keep what creates draw from ahead of what a loaded state holds, so that no id is given twice."""

from collections.abc import Iterator

from envbuild.environments.engine.store import Layer, Record
from envbuild.environments.model import Model
from envbuild.rules.expressions import Call, Const
from envbuild.rules.tokens import serial_in
from envbuild.rules.values import Ref

_TOKENS = "tokens"
_UNDRAWN_TOKENS = 10**9


def draws(model: Model) -> Iterator[tuple[str, str, Call]]:
    """Each type and field that a create gives a number or a token, with the part of the rule that draws it."""
    effects = (effect for operation in model.operations for effect in operation.effects if effect.do == "create")
    for effect in effects:
        for name, rule in effect.set.items():
            for node in rule.rule.walk():
                if isinstance(node, Call) and node.name in ("next", "next_within", "token"):
                    yield effect.type, name, node


def keep_ahead(layer: Layer, model: Model, added_from: int) -> None:
    """A counter also says which numbers nothing has, so one is begun only for entities from `added_from` on."""
    counters = layer.counters
    for type_name, name, draw in dict.fromkeys(draws(model)):
        records = {ref: record for ref, record in layer.records.get(type_name, {}).items() if record}
        added = any(ref.id >= added_from and name in record for ref, record in records.items())
        if draw.name == "token":
            # Tokens are drawn in a fixed order, so one that was copied from an earlier run would come again.
            if added and name in model.types[type_name].keys:
                counters.setdefault(_TOKENS, _UNDRAWN_TOKENS)
            continue
        for ref, record in records.items():
            drawn, number = sequence_of(draw, ref, record), serial_in(record.get(name))
            if drawn and number is not None and (drawn in counters or (added and draw.name == "next")):
                counters[drawn] = max(counters.get(drawn, 1), number + 1)


def sequence_of(draw: Call, ref: Ref, record: Record) -> str | None:
    names = [each.value for each in draw.arguments if isinstance(each, Const)]
    if draw.name == "next":
        return str(names[0]) if names else None
    parent = record.get(names[1]) if len(names) > 1 else None
    return f"{ref.type}.{names[0]} {names[1]}={parent.id}" if isinstance(parent, Ref) else None
