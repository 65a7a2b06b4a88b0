"""Find a call on which tied rules give different values, by trying them on the entities that are held."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from envbuild.capture.secrets.standins import is_stand_in
from envbuild.environments.engine.messages import Refusal
from envbuild.environments.engine.store import Layer
from envbuild.environments.engine.world import StateWorld
from envbuild.environments.model import Effect, Operation, Rule
from envbuild.environments.openness import TELLING_TEXTS
from envbuild.environments.survey import Survey
from envbuild.jsontypes import Json, JsonObject
from envbuild.review.wording import rule_text, value_text
from envbuild.rules.expressions import Call, Choice, Compare, Const, Expr, Path
from envbuild.rules.scope import Scope
from envbuild.rules.values import ABSENT, UNKNOWN, Ref, as_list, as_text, holds_unknown, same
from envbuild.wording import some

_ENTITIES, _CHANGES = 12, 24  # tried for each tie


@dataclass(frozen=True)
class Tie:
    rivals: list[tuple[Expr, str]]  # each with what it gives in the case, if one was found
    case: str


@dataclass(frozen=True)
class _Trial:
    scope: Scope
    case: str


def ties_of_rule(survey: Survey, type_name: str, rule: Rule, operation: Operation | None) -> list[Tie]:
    effects = operation.effects if operation else []
    effect = next((each for each in effects if any(rule is own for own in each.set.values())), None)
    if operation and effect:
        return [_tie(node, rule.rule, _writes(survey, operation, effect, rule)) for node in _tied(rule.rule)]
    return [_tie(node, rule.rule, _reads(survey, type_name)) for node in _tied(rule.rule)]


def ties_of_filter(survey: Survey, type_name: str, name: str, rule: Expr) -> list[Tie]:
    return [_tie(node, rule, _filters(survey, type_name, name, node)) for node in _tied(rule)]


def untried_ties(rule: Expr) -> list[Tie]:
    return [_tie(node, rule, iter(())) for node in _tied(rule)]


def _tied(rule: Expr) -> list[Call]:
    return list(dict.fromkeys(node for node in rule.walk() if isinstance(node, Call) and node.name == "agreed"))


def _tie(node: Call, whole: Expr, trials: Iterator[_Trial]) -> Tie:
    for trial in trials:
        values = [_value(rival, trial.scope) for rival in node.arguments]
        differ = not any(map(holds_unknown, values)) and not all(same(values[0], each) for each in values)
        if differ and _value(whole, trial.scope) is UNKNOWN:
            told = (_told(trial.scope, each) for each in values)
            return Tie(list(zip(node.arguments, told, strict=True)), trial.case)
    return Tie([(each, "") for each in node.arguments], _difference(node.arguments[0], node.arguments[-1]))


def _difference(one: Expr, other: Expr) -> str:
    """The case in words, by the smallest parts in which two rules differ."""
    if len(one.children()) == len(other.children()) and one.rebuilt(other.children()) == other:
        pairs = [pair for pair in zip(one.children(), other.children(), strict=True) if pair[0] != pair[1]]
        if len(pairs) == 1 and not all(isinstance(each, Const) for each in pairs[0]):
            if isinstance(one, Choice) and one.condition == pairs[0][0]:
                return f"a case in which only one of {' and '.join(map(rule_text, pairs[0]))} holds"
            return _difference(*pairs[0])
    return f"a case in which {rule_text(one)} and {rule_text(other)} differ"


def _value(expr: Expr, scope: Scope) -> Json:
    try:
        return expr.evaluate(scope)
    except (Refusal, RecursionError):
        return UNKNOWN


def _told(scope: Scope, value: Json) -> str:
    if isinstance(value, list) and value and isinstance(value[0], Ref):
        return some([_told(scope, each) for each in value], 3)
    if not isinstance(value, Ref):
        return "nothing" if value is ABSENT else value_text(value)
    keys = [(key, scope.world.get(value, key)) for key in scope.world.keys(value.type)]
    known = [f"{key} {value_text(held, 40)}" for key, held in keys if type(held) in (int, str)]
    return f"the {value.type} with {known[0]}" if known else f"a held {value.type}"


def _scope(survey: Survey, this: Ref, names: JsonObject) -> Scope:
    """On a draft, since a rule may draw on a counter."""
    start = survey.environment.start
    return Scope(
        StateWorld(survey.environment.engine.schema, start, Layer(start.layer), names), this, names, survey.world
    )


def _reads(survey: Survey, type_name: str) -> Iterator[_Trial]:
    for ref in survey.held(type_name)[:_ENTITIES]:
        scope = _scope(survey, ref, {})
        yield _Trial(scope, f"read {_told(scope, ref)}")


def _filters(survey: Survey, type_name: str, name: str, node: Call) -> Iterator[_Trial]:
    held = survey.held(type_name)[:_ENTITIES]
    read = (survey.evaluate(path, ref) for ref in held for path in node.paths() if path.root == "this")
    texts = [as_text(each) for value in read for each in as_list(value) if type(each) in (int, str, bool)]
    texts = list(dict.fromkeys(word for text in texts for word in text.split()[-1:]))[:_CHANGES]
    pairs = [f"{texts[0]},{other}" for other in texts[1:3]] if node.calls("matches_all") else []
    near = [each for text in texts[:3] for each in (text.swapcase(), text[1:]) if each]
    takes_value = any(path.root == "value" for path in node.paths())
    for text in [*pairs, *texts, *near] if takes_value else [""]:
        for ref in held:
            scope = _scope(survey, ref, {"value": text})
            sent = f"with {name}={value_text(text)}" if takes_value else "without filters"
            yield _Trial(scope, f"list {sent}, and see if {_told(scope, ref)} is there")


def _writes(survey: Survey, operation: Operation, effect: Effect, rule: Rule) -> Iterator[_Trial]:
    """Only of the entity that the call itself makes or addresses."""
    if effect.target or effect.each or effect.when or not isinstance(operation.example.get("body", {}), dict):
        return
    creates = effect.do == "create"
    parents = {each.name: held[0] for each in operation.find if (held := survey.held(each.type))}
    subjects = [Ref(effect.type, survey.environment.start.made_from)] if creates else survey.held(effect.type)
    for body, change in islice(_bodies(operation, effect, rule), _CHANGES):
        for ref in subjects[:_ENTITIES]:
            names = {"body": body, "query": operation.example.get("query", {}), "found": parents if creates else {}}
            scope = _scope(survey, ref, names)
            assert isinstance(scope.world, StateWorld)
            record = dict(scope.world.layer.record(ref) or {})
            for name, earlier in effect.set.items():
                scope.world.layer.put(ref, dict(record))
                if earlier is rule:
                    break
                record[name] = _value(earlier.rule, scope)
            to = "" if creates else f" to {_told(_scope(survey, ref, {}), ref)}"
            yield _Trial(scope, f"send {change}{to}, and read it back")


def _bodies(operation: Operation, effect: Effect, rule: Rule) -> Iterator[tuple[JsonObject, str]]:
    """The recorded body, and then with one change to each input that the rule rests on."""
    sent = operation.example.get("body", {}).items()
    recorded = {name: value for name, value in sent if not (isinstance(value, str) and is_stand_in(value))}
    yield recorded, value_text(recorded, 200)
    through = [
        effect.set[path.name].rule for path in rule.rule.paths() if path.root == "this" and path.name in effect.set
    ]
    inputs = dict.fromkeys(path for each in (rule.rule, *through) for path in each.paths() if path.root == "body")
    compared = [each.right for each in rule.rule.walk() if isinstance(each, Compare)]
    constants = [each.value for each in compared if isinstance(each, Const)]
    for path in (each for each in inputs if each.parts):
        is_spelled = rule.rule.calls("slug", "text") and isinstance(_sent(recorded, path), str)
        for value in [ABSENT, *constants, *(TELLING_TEXTS.values() if is_spelled else ())]:
            known = operation.inputs.get(f"body.{path.name}")
            if not (value is ABSENT and known and known.required):
                changed = _with(recorded, path.parts, value)
                yield changed, value_text(changed, 200)


def _sent(body: Json, path: Path) -> Json:
    for part in path.parts:
        body = body.get(part) if isinstance(body, dict) else None
    return body


def _with(body: Json, parts: tuple[str, ...], value: Json) -> JsonObject:
    members = body if isinstance(body, dict) else {}
    new = _with(members.get(parts[0]), parts[1:], value) if parts[1:] else value
    rest = {name: each for name, each in members.items() if name != parts[0]}
    return rest if new is ABSENT else {parts[0]: new, **rest}
