"""Which inputs an operation answers: those whose effect was seen, with values like those that were seen."""

import re
from collections import defaultdict
from collections.abc import Iterable

from envbuild.capture.secrets.standins import is_stand_in
from envbuild.codecs.xml.reading import USUAL_SPELLINGS
from envbuild.environments.engine.calls import is_noise
from envbuild.environments.engine.inputs import sent_inputs
from envbuild.environments.model import Input, Operation
from envbuild.jsontypes import Json
from envbuild.learn.behaviours import Behaviour
from envbuild.learn.exchanges import Exchange, source_of, spread
from envbuild.learn.priors.names import is_blank, is_name_like, is_word, tail
from envbuild.learn.priors.operations import FAR, TEXT_FORMS, USUAL_LONGEST_TEXT
from envbuild.learn.synthesis.inputs import input_branches, sent_paths
from envbuild.rules.expressions import NOT_KNOWN, Call, Choice, Expr, Logic, Path
from envbuild.rules.values import ABSENT, UNKNOWN, Marker, as_text, kind_of


def accepted_values(behaviour: Behaviour) -> dict[str, list[Json]]:
    """For each input, what it was sent as without a refusal, and what the field that stores it holds."""
    values: dict[str, list[Json]] = defaultdict(list)
    for exchange in [*behaviour.examples, *behaviour.kin]:
        for name, value in exchange.sent.items():
            values[name] += [value, *value] if type(value) is list and name.startswith("query.") else [value]
    entities = spread(behaviour.type.entities, 100)
    for name, rule in behaviour.rules.items():
        for source, _, stored in input_branches(rule.rule):
            held = (each.values(name)[-1] for each in entities if stored == source and each.values(name))
            values[_name(source)] += [value for value in held if not isinstance(value, Marker)]
    return values


def accepted_inputs(behaviour: Behaviour, operation: Operation, failures: list[Exchange]) -> dict[str, Input]:
    route = behaviour.route
    always_selects = len(route.selectors) == 1 and all(each.partial for each in behaviour.exchanges)
    switches = {name: Input(required=always_selects) for name in route.selectors}
    switches |= {name: Input(only=[value], required=name in route.selectors) for name, value in behaviour.shape}
    if behaviour.action == "list":
        return behaviour.assumed | switches
    rules = _rules_of(operation)
    lists = [route.each, *(each.each for each in operation.effects if isinstance(each.each, Call))]
    needed = _with_holders(_name(path) for rule in [*rules, *filter(None, lists)] for path in _needed(rule))
    rules += [each for effect in operation.effects for each in (effect.each, effect.target) if each]
    # An input that is named like a field without a rule is taken to cost that field, and nothing else.
    lost = {tail(name) for name, rule in behaviour.rules.items() if _is_lost(rule.rule)}
    sent_names = _with_holders(name for each in behaviour.examples for name in each.sent)
    unruled = {name for name in sent_names if name.startswith("body.") and tail(name) in lost}
    whole = _taken_whole(rules, [*behaviour.examples, *behaviour.kin, *failures]) | switches.keys() | unruled
    # A file is judged by its name, as it is where no rule reads its bytes.
    files = {_name(path) for rule in rules for path in _files_read(rule)}
    whole -= files
    read = {_name(path) for rule in rules for path in _inputs_of(rule)} - files | unruled
    explained = _with_holders(read)
    echoed = only_echoed(operation)
    checked = {each.name.removesuffix(" is empty") for each in operation.guards}
    guarded = {_name(path) for guard in operation.guards for path in _inputs_of(guard.when)}
    calls = [(each, sent_inputs(each.call, whole)) for each in behaviour.examples]
    accepted, inputs = accepted_values(behaviour), {}
    for name, seen in _sent_values(behaviour, whole).items():
        own = [(each, sent[name]) for each, sent in calls if name in sent]
        always, querying = len(own) == len(calls), name.startswith("query.")
        is_read = name in read or (name in explained and all(type(each) in (list, dict) for each in seen))
        # One that only repeats the key in the path adds nothing.
        if name.removesuffix(".size") in files:
            inputs[name] = Input(required=always)
        elif is_read or (own and all(str(value) in each.path.values() for each, value in own)):
            naming = is_name_like(name) and len(calls) > 1 and all(seen)
            essential = behaviour.action == "create" and (naming or name in checked)
            inputs[name] = _like(behaviour, name, seen, accepted[name], always and (name in needed or essential))
        elif name in echoed:
            inputs[name] = Input(required=always)
        elif (own or behaviour.kin) and not all(is_noise(name.rpartition(".")[2], value) for value in seen):
            required = always and querying and not name.rpartition(".")[2].startswith("_")
            inputs[name] = Input(required=required, only=_only(seen, querying or behaviour.action == "read"))
            inputs[name].mode = always and all(map(is_word, seen)) and name not in guarded
    holders = _with_holders(inputs)
    for name in inputs.keys() & _with_holders(name.rpartition(".")[0] for name in inputs) - whole:
        inputs[name].apart = True
    for failed in failures:  # A guard may need to see them; if none fires, they are withheld.
        for name in sent_inputs(failed.call, whole):
            if name not in holders and not is_noise(name.rpartition(".")[2]):
                inputs[name] = behaviour.assumed.get(name) or Input(only=[])
    return behaviour.assumed | inputs | switches


def only_echoed(operation: Operation) -> set[str]:
    """The inputs that the answer repeats and nothing else reads, such as the id of a remote call."""
    read = {path for rule in _rules_of(operation) for path in _inputs_of(rule)}
    return _with_holders(map(_name, set(_inputs_of(operation.reply.body)) - read)) if operation.reply else set()


def _files_read(rule: Expr) -> list[Path]:
    reading = (node for node in rule.walk() if isinstance(node, Call) and node.name in ("upload", "digest"))
    return [path for node in reading for path in _inputs_of(node)]


def _is_lost(rule: Expr) -> bool:
    return NOT_KNOWN in (rule, isinstance(rule, Choice) and rule.then)


def _rules_of(operation: Operation) -> list[Expr]:
    keys = [each for locator in operation.find for key in locator.by for each in key.values()]
    return keys + [rule.rule for effect in operation.effects for rule in effect.set.values()]


def _name(path: Path) -> str:
    return ".".join((path.root, *path.parts))


def _inputs_of(rule: Expr) -> list[Path]:
    return [path for path in rule.paths() if path.root in ("body", "query")]


def _with_holders(names: Iterable[str]) -> set[str]:
    return {name.rsplit(".", steps)[0] for name in names for steps in range(name.count(".") + 1)}


def _taken_whole(rules: list[Expr], calls: list[Exchange]) -> set[str]:
    """The objects and lists that are one input, rather than an input for each member."""
    read = {_name(path) for rule in rules for path in _inputs_of(rule)}
    conditions = [node.condition for rule in rules for node in rule.walk() if isinstance(node, Choice)]
    tested = {_name(path) for condition in conditions for path in _inputs_of(condition)}
    whole = read - (tested & _with_holders(name.rpartition(".")[0] for name in read))
    # A rule that reads one member of each item of a list takes the list as it comes.
    holders = _with_holders(read) | {name for each in calls for name, value in each.sent.items() if type(value) is list}
    kinds = {name: {type(each.value(source_of(name))) for each in calls} for name in holders}
    whole |= {name for name in holders if list in kinds[name] and dict not in kinds[name]}
    return whole - {name.rpartition(".")[0] for name in _with_holders(read) if name.rpartition(".")[2].isdecimal()}


def _sent_values(behaviour: Behaviour, whole: set[str]) -> dict[str, list[Json]]:
    values: dict[str, list[Json]] = defaultdict(list)
    for exchange in [*behaviour.examples, *behaviour.kin]:
        for name, value in sent_inputs(exchange.call, whole).items():
            values[name].append(value)
    for donor, theirs, ours in behaviour.kin_inputs:
        above = Path(theirs.root, theirs.parts[:-1])
        if above.parts and theirs.parts[-1] != "0" and any(type(each.value(above)) is list for each in donor.examples):
            ours, theirs = Path(ours.root, ours.parts[:-1]), above
        sent = (each.value(theirs) for each in [*donor.examples, *donor.kin])
        values[_name(ours)] += [value for value in sent if value is not ABSENT]
    return values


def _needed(rule: Expr) -> list[Path]:
    """The inputs that a rule reads without asking whether they were sent."""
    if isinstance(rule, Choice):
        return [] if sent_paths(rule.condition) else [*_needed(rule.then), *_needed(rule.otherwise)]
    if isinstance(rule, Logic) or (isinstance(rule, Call) and rule.name in ("put", "append", "has")):
        return [] if rule.calls("has") else _needed(rule.children()[-1])
    return _inputs_of(rule) if isinstance(rule, Path) else [path for each in rule.children() for path in _needed(each)]


def _like(behaviour: Behaviour, name: str, seen: list[Json], accepted: list[Json], required: bool) -> Input:
    """An input of known effect takes values of the kinds, the size and the form of those that were accepted."""
    values, field = [*seen, *accepted], name.rpartition(".")[2].removesuffix("_id")
    kinds = {kind_of(value) for value in values if value is not UNKNOWN}
    if field in behaviour.type.fields and behaviour.type.fields[field].link:
        optional = any(None in each.values(field) for each in behaviour.type.entities[:100])
        return Input(kinds=sorted(kinds | {"null"} if optional else kinds), required=required)
    known = Input(kinds=sorted(kinds) if len(kinds) < 3 else [], required=required)
    if source_of(name) in behaviour.route.key_sources:
        return known
    if kinds - {"null"} == {"number"}:
        numbers = [value for value in values if value is not None]
        known.within = (min(*numbers, 0) * FAR, max(*numbers, FAR) * FAR)
    elif kinds - {"null"} == {"string"}:
        texts = {value for value in values if value}
        filled = (required or is_name_like(name)) and "" not in values
        known.within = (int(filled), max([USUAL_LONGEST_TEXT, *(len(each) * FAR for each in texts)]))
        forms = (form for form in TEXT_FORMS if len(texts) > 2 and all(re.fullmatch(form, each) for each in texts))
        first = behaviour.exchanges[0]
        usual = (
            USUAL_SPELLINGS if texts and (first.call.encoding == "xml" or first.transaction.response_body.xml) else ()
        )
        known.form = next(
            (form for form in usual if all(re.fullmatch(form, each) for each in texts)), next(forms, None)
        )
    return known


def _only(seen: list[Json], asks: bool) -> list[Json] | None:
    """An input with no visible effect: free text is taken to have none, but a switch may have one at another value."""
    distinct = list({as_text(value): value for value in seen if value is not UNKNOWN}.values())
    switch = all(is_blank(value) or type(value) is bool or value in ("0", "1") for value in distinct)
    choice = all(is_word(each) and not is_stand_in(each) for each in distinct) and len(distinct) < len(seen)
    objects = any(type(value) is list and value and type(value[0]) is dict for value in distinct)
    setting = len(distinct) == 1 and type(distinct[0]) in (list, dict)
    return distinct if asks or switch or choice or objects or setting else None
