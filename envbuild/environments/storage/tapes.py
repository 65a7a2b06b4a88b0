"""`replay.json`: the tapes, with one recorded call on each line."""

from collections import Counter
from pathlib import Path

import orjson

from envbuild import decimals
from envbuild.environments.engine.replay.tapes import Facts, Tape, TapedCall, Tapes
from envbuild.environments.engine.state import dump_entity, load_record
from envbuild.environments.model import FORMAT, Model
from envbuild.environments.storage.recordings import (
    LONGEST_INLINE_BODY,
    RELEARN,
    dump_body,
    dump_recording,
    load_body,
    load_pairs,
    load_recording,
)
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import Json, JsonObject
from envbuild.rules.values import UNKNOWN, Ref

REPLAY = "replay.json"
_LONGEST_LONE_BODY = 64_000  # one that no other call has stays on its line, or a long capture would be many files


def write_tapes(tapes: Tapes, folder: Path, shared: set[bytes]) -> None:
    """`shared` are bodies that lie in `bodies/` anyway."""
    uses = Counter(each.answer.body() for each in tapes.calls)

    def dumped(call: TapedCall) -> JsonObject:
        body = call.answer.body()
        longest = LONGEST_INLINE_BODY if uses[body] > 1 or body in shared else _LONGEST_LONE_BODY
        given = call.request.body
        sent = (
            dump_body(given, call.headers, folder, _LONGEST_LONE_BODY)
            if given
            else {}
            if call.body
            else {"kept": False}
        )
        answer = {name: value for name, value in dump_recording(call.answer, folder, longest).items() if value}
        data = {
            "call": f"{call.method} {call.target}",
            "sent": {"headers": call.headers, **sent},
            "writes": call.writes,
        }
        data |= {**answer, "headers": call.answer.headers, "then": _dump_facts(call.facts)}
        return {name: value for name, value in data.items() if value or name == "headers"}

    captures = ({"name": each.name, "files": each.files, "fingerprint": each.fingerprint} for each in tapes.tapes)
    with (folder / REPLAY).open("wb") as file:  # Line by line: a long capture's would double the memory.
        file.write(b'{\n "envbuild": %d,\n "opening": %s' % (FORMAT, _line(_dump_facts(tapes.opening))))
        for name, items in ((b"captures", captures), (b"calls", map(dumped, tapes.calls))):
            file.write(b',\n "%s": [' % name)
            file.writelines((b",\n  " if at else b"\n  ") + _line(item) for at, item in enumerate(items))
            file.write(b"\n ]")
        file.write(b"\n}\n")


def _line(data: Json) -> bytes:
    try:
        return orjson.dumps(data)
    except TypeError:  # a long decimal, an integer beyond 64 bits, or half a surrogate pair
        return decimals.dumps(data, separators=(",", ":")).encode()


def _dump_facts(facts: Facts) -> JsonObject:
    entities = []
    for ref, record in facts.records.items():
        known = {name: value for name, value in (record or {}).items() if value is not UNKNOWN}
        unknown = [name for name in record or () if name not in known]
        shown = {"id": ref.id, "deleted": True} if record is None else dump_entity(ref, known)
        entities.append({"type": ref.type, **shown, **({"unknown": unknown} if unknown else {})})
    return {name: held for name, held in (("entities", entities), ("counters", facts.counters)) if held}


def load_tapes(content: bytes, source: Path, model: Model) -> Tapes:
    def loaded(data: Json) -> TapedCall:
        (method, target), sent = data["call"].split(" ", 1), data["sent"]
        answer, facts = load_recording(data, source), _load_facts(data.get("then", {}), model)
        body = load_body(sent, source) if sent.get("kept", True) else None
        return TapedCall(method, target, load_pairs(sent["headers"]), body, answer, bool(data.get("writes")), facts)

    try:
        data = decimals.loads(content)
        held = [Tape(each["name"], list(map(str, each["files"])), each["fingerprint"]) for each in data["captures"]]
        tapes = Tapes(held, list(map(loaded, data["calls"])), _load_facts(data["opening"], model))
        if all(each.name in tapes.moments for each in held):
            return tapes
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError):
        pass
    raise EnvbuildError(f"cannot read {source}: it is damaged, or of another model than the one beside it", RELEARN)


def _load_facts(data: Json, model: Model) -> Facts:
    facts = Facts(counters={name: int(count) for name, count in data.get("counters", {}).items()})
    for entity in data.get("entities", ()):
        ref, schema = Ref(entity["type"], int(entity["id"])), model.types[entity["type"]]
        if entity.get("deleted"):
            facts.records[ref] = None
        elif (record := load_record(entity, schema)) is None:
            raise ValueError
        else:
            facts.records[ref] = record | dict.fromkeys(entity.get("unknown", ()), UNKNOWN)
    return facts
