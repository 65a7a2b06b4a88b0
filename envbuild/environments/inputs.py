"""Refuse a call that sends something whose effect was never seen."""

from collections.abc import Iterator

from envbuild.environments.calls import Call, is_noise
from envbuild.environments.messages import Refusal
from envbuild.environments.model import Input
from envbuild.jsontypes import Json, JsonObject
from envbuild.rules.expressions import own
from envbuild.rules.scope import Scope
from envbuild.rules.values import ABSENT, as_text, kind_of, same


def sent_inputs(call: Call, whole: dict[str, Input] | set[str]) -> JsonObject:
    """Each sent value by its dotted name. An object is taken apart unless it is named in `whole`."""
    sent = dict(_leaves("query", call.query, whole)) if call.query else {}
    if call.body is not ABSENT:
        sent.update(_leaves("body", call.body, whole))
    return sent


def _leaves(name: str, value: Json, whole: dict[str, Input] | set[str]) -> Iterator[tuple[str, Json]]:
    if type(value) is not dict or name in whole or not (value or name == "body"):
        yield name, value
        return
    for key, member in value.items():
        if type(member) is dict:
            yield from _leaves(f"{name}.{key}", member, whole)
        else:
            yield f"{name}.{key}", member


def check_known(inputs: dict[str, Input], sent: JsonObject, updating: Scope | None = None) -> None:
    for name, value in sent.items():
        if name in inputs or is_noise(name.rpartition(".")[2]) or (value == {} and _holds(name, inputs)):
            continue
        # Clients often send back the whole of what they read; a field sent as it already is changes nothing.
        field = name.removeprefix("body.")
        if not (updating and field != name and same(own(field).evaluate(updating), value)):
            raise Refusal(f"the effect of {name} is not known", f"this call with {name}, and a read after it")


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
