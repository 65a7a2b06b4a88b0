"""Which inputs an operation answers: those whose effect was seen, with the kinds of value that were seen."""

from collections import defaultdict

from envbuild.environments.engine.calls import is_noise
from envbuild.environments.engine.inputs import sent_inputs
from envbuild.environments.model import Input, Operation
from envbuild.jsontypes import Json
from envbuild.learn.behaviours import Behaviour
from envbuild.learn.exchanges import Exchange, source_of, spread
from envbuild.learn.fields.conventions import sent_paths
from envbuild.learn.priors.names import is_blank, is_name_like
from envbuild.rules.expressions import Call, Choice, Expr, Logic, Path
from envbuild.rules.values import ABSENT, as_text, kind_of


def accepted_inputs(behaviour: Behaviour, operation: Operation, failures: list[Exchange]) -> dict[str, Input]:
    route = behaviour.route
    switches = {name: Input(only=[value]) for name, value in behaviour.shape} | {
        name: Input() for name in route.selectors
    }
    if all(each.partial for each in behaviour.exchanges) and len(route.selectors) == 1:
        switches[route.selectors[0]].required = True
    if behaviour.action == "list":
        return behaviour.assumed | switches
    rules = [rule.rule for effect in operation.effects for rule in effect.set.values()]
    rules += [each for locator in operation.find for key in locator.by for each in key.values()]
    rules += [each for effect in operation.effects for each in (effect.each, effect.target) if each]
    echoed = sent_paths(operation.reply.body) if operation.reply else []
    used = {_name(path) for rule in rules for path in sent_paths(rule)} | ({_name(route.each)} if route.each else set())
    stored = {_name(path) for rule in behaviour.rules.values() for path in sent_paths(rule.rule)}
    whole = {name for name in used if not any(other.startswith(f"{name}.") for other in stored)} | set(route.selectors)
    # A rule that reads one member of each item of a list takes the list as it comes.
    lists = {
        _name(Path(path.root, path.parts[:at]))
        for rule in rules
        for path in sent_paths(rule)
        for at in range(1, len(path.parts))
        if path.parts[at] != "0"
    }
    whole |= {name for name in lists if any(type(each.value(source_of(name))) is list for each in behaviour.examples)}
    everything = [*behaviour.examples, *behaviour.kin, *failures]
    whole |= {
        name
        for each in everything
        for name, value in each.sent.items()
        if type(value) is list
        and value
        and type(value[0]) is dict
        and not any(other.startswith(f"{name}.0.") for other in used)
    }
    whole = {name for name in whole if not any(other.startswith(f"{name}.0.") for other in used)}
    own_calls = [sent_inputs(each.call, whole) for each in behaviour.examples]
    values: dict[str, list[Json]] = defaultdict(list)
    for sent in [*own_calls, *(sent_inputs(each.call, whole) for each in behaviour.kin)]:
        for name, value in sent.items():
            if not is_noise(name.rpartition(".")[2]) or name in used:
                values[name].append(value)
    for donor, theirs, ours in behaviour.kin_inputs:
        ours, theirs = _as_sent(donor, ours, theirs)
        values[_name(ours)] += [
            value for each in [*donor.examples, *donor.kin] if (value := each.value(theirs)) is not ABSENT
        ]
    unguarded = {_name(path) for rule in rules for path in _needed(rule)}
    inputs = {}
    for name, seen in values.items():
        always = all(name in sent for sent in own_calls)
        explained = any(name == each or each.startswith(f"{name}.") for each in used) or name in map(_name, echoed)
        # One that only repeats the key in the path adds nothing.
        explained |= all(
            str(sent[name]) in each.path.values()
            for each, sent in zip(behaviour.examples, own_calls, strict=True)
            if name in sent
        ) and any(name in sent for sent in own_calls)
        required = always and (
            any(name == each or each.startswith(f"{name}.") for each in unguarded)
            or (
                not explained
                and name.startswith("query.")
                and behaviour.action != "read"
                and not name.rpartition(".")[2].startswith("_")
            )
            or (behaviour.action == "create" and explained and is_name_like(name) and len(own_calls) > 1)
        )
        inputs[name] = Input(
            kinds=_kinds(behaviour, name, seen) if explained else [],
            required=required,
            only=None if explained else _only(name, seen),
        )
    for failed in failures:  # A guard may need to see them; if none fires, they are withheld.
        for name in sent_inputs(failed.call, whole):
            if not is_noise(name.rpartition(".")[2]) and not any(other.startswith(f"{name}.") for other in inputs):
                inputs.setdefault(name, behaviour.assumed.get(name) or Input(only=[]))
    return behaviour.assumed | inputs | switches


def _as_sent(donor: Behaviour, ours: Path, theirs: Path) -> tuple[Path, Path]:
    """The list itself, for paths that read one member of each of its items."""
    above = Path(theirs.root, theirs.parts[:-1])
    if above.parts and theirs.parts[-1] != "0" and any(type(each.value(above)) is list for each in donor.examples):
        return Path(ours.root, ours.parts[:-1]), above
    return ours, theirs


def _name(path: Path) -> str:
    return ".".join((path.root, *path.parts))


def _needed(rule: Expr) -> list[Path]:
    """The inputs that a rule reads without asking whether they were sent."""
    if isinstance(rule, Choice):
        asked = sent_paths(rule.condition)
        return [path for path in (*_needed(rule.then), *_needed(rule.otherwise)) if not asked]
    if isinstance(rule, Logic) or (isinstance(rule, Call) and rule.name in ("put", "append", "has")):
        return [path for child in rule.children()[-1:] for path in _needed(child)] if not rule.calls("has") else []
    if isinstance(rule, Path):
        return sent_paths(rule)
    return [path for child in rule.children() for path in _needed(child)]


def _kinds(behaviour: Behaviour, name: str, seen: list[Json]) -> list[str]:
    """The kinds that were sent, and those that the field of that name is seen to hold."""
    types = {kind_of(value) for value in seen}
    field = name.rpartition(".")[2]
    field_ = behaviour.type.fields.get(field.removesuffix("_id"))
    if field_ and field_.link:
        blank = any(
            each is None
            for entity in behaviour.type.entities[:100]
            for each in entity.values(field.removesuffix("_id"))
        )
        return sorted(types | ({"null"} if blank else set()))
    held = {kind_of(value) for entity in spread(behaviour.type.entities, 100) for value in entity.values(field)} - {
        "absent"
    }
    if len(types | held) > 2:
        return []
    return sorted(types | held) if types <= held else sorted(types)


def _only(name: str, seen: list[Json]) -> list[Json] | None:
    """An input with no visible effect: free text is taken to have none, but a switch may have one at another value."""
    distinct = list({as_text(value): value for value in seen}.values())
    switch = all(is_blank(value) or type(value) is bool or value in ("0", "1", "true", "false") for value in distinct)
    return (
        distinct
        if switch
        or any(type(value) is list and value and type(value[0]) is dict for value in distinct)
        or (name.startswith("query.") and len(distinct) < 3)
        or (all(type(value) in (list, dict) for value in distinct) and len(distinct) < 2)
        else None
    )
