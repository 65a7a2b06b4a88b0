"""Set or withhold a field's rule."""

from graphlib import CycleError, TopologicalSorter

from envbuild import effort
from envbuild.environments.corrections.names import require_field, require_known_names
from envbuild.environments.corrections.reading import FieldCorrection
from envbuild.environments.corrections.stale import Stale
from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.engine.shown_fields import field_at
from envbuild.environments.engine.state import State, dump_numbered, load_state
from envbuild.environments.lookup import find_operations
from envbuild.environments.model import Effect, EntityType, Input, Model, Operation, Rule
from envbuild.environments.survey import Survey
from envbuild.errors import EnvbuildError
from envbuild.rules.expressions import NOT_KNOWN, Expr, Path
from envbuild.rules.functions.generators import GENERATORS
from envbuild.rules.syntax import to_text
from envbuild.rules.values import holds_unknown
from envbuild.wording import near_match

_PLACES = ("read", "create", "update", "write")


def correct_field(environment: Environment, correction: FieldCorrection) -> tuple[Environment, list[Rule]]:
    """A corrected copy of the environment, and the rules that the correction put in it."""
    model = environment.model.model_copy(deep=True)
    start = copied_start(environment)
    type_name, _, name = correction.label.partition(".")
    require_field(model, type_name, name)
    require_known_names(model, correction.rule, type_name)
    entity_type = model.types[type_name]
    field, placed = entity_type.fields[name], []

    def rule_for(learned: Rule | None) -> Rule:
        replaced = [to_text(learned.rule)] if learned and learned.rule not in (NOT_KNOWN, correction.rule) else []
        placed.append(Rule(rule=correction.rule, withheld=correction.withheld, rivals=replaced, corrected=True))
        return placed[-1]

    where = correction.where or _usual_place(model, correction, type_name, name)
    if where == "read":
        if name in entity_type.keys or (field.link and correction.withheld):
            raise Stale(f"entities are found by `{correction.label}`, so it must be stored", "say `in: write`")
        field.computed = rule_for(field.computed)
        for _, effect in _writes(model, type_name, "write"):
            effect.set.pop(name, None)
        for record in start.layer.records.get(type_name, {}).values() if correction.withheld else ():
            (record or {}).pop(name, None)
    else:
        if not (writes := _writes(model, type_name, where)):
            raise Stale(f"`{where}` names no operation that writes a {type_name}", "`envbuild show ENV` lists them")
        make_stored(environment, model, start, type_name, name)
        for operation, effect in writes:
            if where != "write" or effect.do == "create" or operation.type == type_name:
                effect.set[name] = rule_for(effect.set.get(name))
                accept_inputs(operation, correction.rule)
    order_rules(entity_type, [effect for _, effect in _writes(model, type_name, "write")])
    return Environment(model, start, environment.recordings, tapes=environment.tapes), placed


def copied_start(environment: Environment) -> State:
    """Its entities keep their numbers, by which the tapes know them."""
    return load_state(dump_numbered(environment.start, environment.model), environment.model, trusted=True)


@effort.limited
def make_stored(before: Environment, model: Model, start: State, type_name: str, name: str) -> None:
    """A computed field that a write sets is stored from now on, so held entities keep the values that they have."""
    field = model.types[type_name].fields[name]
    if computed := field.computed:
        survey, field.computed = Survey(before), None
        for ref in survey.held(type_name):
            if not holds_unknown(value := survey.value(ref, name)):
                start.layer.put(ref, {**(start.layer.record(ref) or {}), name: value})
        for _, effect in _writes(model, type_name, "create"):
            effect.set.setdefault(name, computed)


def _usual_place(model: Model, correction: FieldCorrection, type_name: str, name: str) -> str:
    entity_type = model.types[type_name]
    if correction.withheld:
        return "write" if name in entity_type.keys or entity_type.fields[name].link else "read"
    roots = {path.root for path in correction.rule.paths()}
    if "old" in roots:
        return "update"
    needs_a_write = roots & {"body", "query", "path", "header"} or correction.rule.calls(*GENERATORS)
    if entity_type.fields[name].computed and not needs_a_write:
        return "read"
    return "create" if _writes(model, type_name, "create") else "update" if needs_a_write else "read"


def _writes(model: Model, type_name: str, where: str) -> list[tuple[Operation, Effect]]:
    effects = [(each, effect) for each in model.operations for effect in each.effects if effect.type == type_name]
    if where == "write":
        return [pair for pair in effects if pair[1].do != "delete"]
    if where == "create":
        return [pair for pair in effects if pair[1].do == "create"]
    if where == "update":  # not the side effects of another type's writes
        return [(each, effect) for each, effect in effects if effect.do == "update" and each.type == type_name]
    try:
        named = {each.name for each in find_operations(model, where)}
    except EnvbuildError as error:
        advice = error.help if "/" in where else near_match(where, [*_PLACES, *(each.name for each, _ in effects)])
        raise Stale(f"there is no operation `{where}`", advice) from None
    return [(each, effect) for each, effect in effects if each.name in named and effect.do != "delete"]


def accept_inputs(operation: Operation, rule: Expr) -> None:
    """The effect of what the rule reads is now known."""
    for path in rule.paths():
        if path.root in ("body", "query") and path.parts:
            name = f"{path.root}.{path.name}"
            known = operation.inputs.get(name)
            operation.inputs[name] = known.model_copy(update={"only": None}) if known and not known.assumed else Input()


def order_rules(entity_type: EntityType, effects: list[Effect]) -> None:
    """Rules are worked out in turn, so each must follow those of the fields that it reads."""
    computed = {name: field.computed for name, field in entity_type.fields.items() if field.computed}

    def reads(rule: Rule) -> list[str]:
        own: list[Path] = [path for path in rule.rule.paths() if path.root == "this"]
        return [field for path in own if (field := field_at(entity_type, path.parts))]

    def order(rules: dict[str, Rule]) -> list[str]:
        # A stored field that reads itself reads its earlier value.
        needs = {
            name: [each for each in reads(rule) if each != name or name in computed] for name, rule in rules.items()
        }
        try:
            return list(TopologicalSorter(needs).static_order())
        except CycleError as error:
            if not any(rules[name].corrected for name in error.args[1]):
                return list(rules)
            raise Stale(f"its rule leads in a circle: {' -> '.join(error.args[1])}", "read another field") from None

    order(computed)
    for effect in effects:
        if any(rule.corrected for rule in (computed | effect.set).values()):
            effect.set = {name: effect.set[name] for name in order(computed | effect.set) if name in effect.set}
