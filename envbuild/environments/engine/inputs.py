"""Refuse a call that sends something whose effect was never seen."""

from collections.abc import Callable

from envbuild.environments.engine.calls import Call, is_noise
from envbuild.environments.engine.messages import Refusal
from envbuild.environments.model import Input, Operation
from envbuild.jsontypes import Json, JsonObject
from envbuild.names import words
from envbuild.rules import patterns
from envbuild.rules.expressions import own
from envbuild.rules.scope import Scope
from envbuild.rules.values import ABSENT, as_text, kind_of, same

_SHORTEST_UNMISTAKABLE_KEY = 16
_MOST_ARGUMENTS, _DEEPEST_ORDINARY = 6, 16
_TYPES: tuple[type, ...] = (str, int, float, bool, type(None), list, dict)


def sent_inputs(call: Call, whole: dict[str, Input] | set[str]) -> JsonObject:
    """Each sent value by its dotted name. An object is taken apart unless it is named in `whole`."""
    sent: JsonObject = {}
    if call.query:
        _add_leaves("query", call.query, whole, sent)
    if call.body is not ABSENT:
        _add_leaves("body", call.body, whole, sent)
    return sent


def _add_leaves(name: str, value: Json, whole: dict[str, Input] | set[str], sent: JsonObject) -> None:
    if type(value) is dict and (value or name == "body") and not (name in whole and _is_whole(name, whole)):
        for key, member in value.items():
            if type(member) is dict or type(member) is list:
                _add_leaves(f"{name}.{key}", member, whole, sent)
            else:
                sent[f"{name}.{key}"] = member
    elif name not in whole and is_positional(value):
        for at, item in enumerate(value):
            _add_leaves(f"{name}.{at}", item, whole, sent)
    else:
        sent[name] = value


def _is_whole(name: str, whole: dict[str, Input] | set[str]) -> bool:
    return not (isinstance(whole, dict) and whole[name].apart)


def is_list_of_one(value: Json) -> bool:
    """Some applications take one object as a list of one."""
    return type(value) is list and len(value) == 1 and type(value[0]) is dict


def is_positional(value: Json) -> bool:
    """Whether a list is taken apart by position: a list of one object, or the arguments of a procedure."""
    if type(value) is not list or len(value) > _MOST_ARGUMENTS:
        return False
    return is_list_of_one(value) or len(set(map(kind_of, value)) - {"null"}) > 1


def without_repeated_keys(sent: JsonObject, operation: Operation, scope: Scope) -> JsonObject:
    """Clients keep an older name for a key beside the newer. Sent with the same value, it asks for nothing more."""
    rules = (rule for each in operation.find if each.name == "this" for wanted in each.by for rule in wanted.values())
    keys = [
        key for rule in rules if type(key := rule.evaluate(scope)) is str and len(key) >= _SHORTEST_UNMISTAKABLE_KEY
    ]
    unexplained = (name for name in sent if name not in operation.inputs or operation.inputs[name].only is not None)
    repeats = [
        name for name in unexplained if sent[name] in keys and words(name)[-1:] in (("id",), ("uuid",), ("key",))
    ]
    return {name: value for name, value in sent.items() if name not in repeats} if repeats else sent


def check_known(inputs: dict[str, Input], sent: JsonObject, form: bool, updating: Scope | None = None) -> None:
    for name, value in sent.items():
        if name in inputs or is_noise(name.rpartition(".")[2]) or (value == {} and _holds(name, inputs)):
            continue
        if value == "" and form:
            continue  # A form sends its empty inputs too.
        # Clients often send back the whole of what they read; a field sent as it already is changes nothing.
        parts = name.split(".")
        fields = (".".join(parts[start:]) for start in range(1, len(parts))) if parts[0] == "body" else ()
        if not (updating and any(_is_as_stored(own(field).evaluate(updating), value) for field in fields)):
            raise Refusal(f"the effect of {name} is not known", f"this call with {name}, and a read after it")


def _is_as_stored(held: Json, sent: Json) -> bool:
    return same(held, sent) or (held is ABSENT and sent is None)


def _holds(name: str, inputs: dict[str, Input]) -> bool:
    return any(each.startswith(f"{name}.") for each in inputs)


def check_values(inputs: dict[str, Input], sent: JsonObject) -> None:
    for name, known in inputs.items():
        if name not in sent:
            if known.required:
                raise Refusal(f"every recorded call sent {name}", f"this call without {name}")
        elif known.kinds and kind_of(sent[name]) not in known.kinds:
            raise Refusal(f"{name} was never sent as {kind_of(sent[name])}", "this call with such a value")
        elif known.only is not None and as_text(sent[name]) not in map(as_text, known.only):
            raise Refusal(f"the effect of this value of {name} is not known", "this call, and a read after it")
        elif (known.within or known.form) and not _is_like_the_recorded(known, sent[name]):
            raise Refusal(f"this value of {name} is unlike all that were recorded", "this call with such a value")


def _is_like_the_recorded(known: Input, value: Json) -> bool:
    size = len(value) if type(value) is str else value
    if known.within and type(size) in (int, float) and not known.within[0] <= size <= known.within[1]:
        return False
    return not (known.form and value and type(value) is str) or patterns.fullmatch(known.form or "", value)


def ordinary(inputs: dict[str, Input]) -> Callable[[Call], bool]:
    """A quick test, true only of calls in which no check here finds anything. It reads just what is sent."""
    if not all(name.startswith(("query.", "body.")) and name.count(".") <= _DEEPEST_ORDINARY for name in inputs):
        return never
    query, body = _admitting(inputs, "query."), _admitting(inputs, "body.")
    needs_query, needs_body = not query({}), not body({})

    def is_ordinary(call: Call) -> bool:
        if (call.query or needs_query) and not query(call.query):
            return False
        return body(call.body) if type(call.body) is dict else call.body is ABSENT and not needs_body

    return is_ordinary


def never(call: Call) -> bool:
    return False


def _admitting(inputs: dict[str, Input], prefix: str) -> Callable[[JsonObject], bool]:
    """`ordinary`, for the object whose members' names begin so."""
    within = {name.removeprefix(prefix): known for name, known in inputs.items() if name.startswith(prefix)}
    required = {name.partition(".")[0] for name, known in within.items() if known.required}
    holders = {name.partition(".")[0] for name in within if "." in name}
    members = {name: _by_type(known) for name, known in within.items() if "." not in name and name not in holders}
    inner = {name: _admitting(inputs, f"{prefix}{name}.") for name in holders - within.keys()}

    def admits(sent: JsonObject) -> bool:
        for name, value in sent.items():
            if name in members and (kind := type(value)) in members[name]:
                sizes = members[name][kind]
                if sizes and not sizes[0] <= (len(value) if kind is str else value) <= sizes[1]:
                    return False
            elif not (name in inner and type(value) is dict and value and inner[name](value)):
                return False
        return not required or sent.keys() >= required

    return admits


def _by_type(known: Input) -> dict[type, tuple[float, float] | None]:
    """Each type whose values pass by their size alone, with the sizes that do."""
    closer_look: dict[type, object] = {str: known.form, dict: known.apart}
    return {
        each: known.within if each in (str, int, float) else None
        for each in (_TYPES if known.only is None else ())
        if (not known.kinds or kind_of(each()) in known.kinds) and not closer_look.get(each)
    }
