"""Ignore a parameter: answer a call that sends it, with any value, as if it had not."""

from rapidfuzz.distance import DamerauLevenshtein

from envbuild.environments.corrections.reading import Ignore
from envbuild.environments.corrections.stale import Stale
from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.lookup import find_operations
from envbuild.environments.model import Input, Operation, Parameter
from envbuild.errors import EnvbuildError
from envbuild.rules.expressions import Const, Expr, Path
from envbuild.rules.values import ABSENT

_SHORTEST_TYPO = len("query.") + 4


def ignore_parameter(environment: Environment, correction: Ignore) -> Environment:
    model, name = environment.model.model_copy(deep=True), correction.parameter
    try:
        operations = find_operations(model, correction.where) if correction.where else model.operations
    except EnvbuildError as error:
        raise Stale(f"there is no operation `{correction.where}`", error.help) from None
    served = [each for each in operations if not each.withheld]
    if not served:
        raise Stale("it names only operations that are served as recorded", "record them until they are learned")
    known = {sent for each in served for sent in (*each.inputs, *(each.listing.parameters if each.listing else ()))}
    # A parameter that no capture sent may well be meant, unless it is one slip away from one that was.
    near = sorted(each for each in known if DamerauLevenshtein.distance(each, name) == 1)
    if name not in known and near and len(name) >= _SHORTEST_TYPO:
        raise Stale(f"no recorded call sent `{name}`", f"did you mean `{near[0]}`?")
    for operation in served:
        _ignore(operation, name)
    return Environment(model, environment.start, environment.recordings, tapes=environment.tapes)


def _ignore(operation: Operation, name: str) -> None:
    def reads(node: Expr) -> bool:
        return isinstance(node, Path) and f"{node.root}.{node.name}" == name

    def unsent(expr: Expr) -> Expr:
        return expr.map(lambda node: Const(ABSENT) if reads(node) else node)

    if operation.listing and name not in operation.inputs:
        operation.listing.parameters[name] = Parameter(role="ignored")
    else:
        operation.inputs[name] = Input()
    operation.guards = [guard for guard in operation.guards if not any(map(reads, guard.when.walk()))]
    for effect in operation.effects:
        effect.set = {field: rule.model_copy(update={"rule": unsent(rule.rule)}) for field, rule in effect.set.items()}
    if operation.reply:
        operation.reply = operation.reply.model_copy(update={"body": unsent(operation.reply.body)})
