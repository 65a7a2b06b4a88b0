"""`replay.json`: the tapes, with one recorded call on each line."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import orjson

from envbuild import decimals
from envbuild.environments.engine.names import GAP, MADE_FROM, Name, Names
from envbuild.environments.engine.replay.tapes import Facts, Tape, TapedCall, Tapes, marked_region, region_mark
from envbuild.environments.engine.state import NAMED, NEXT_ENTITY, NUMBERED, State, dump_entity
from envbuild.environments.engine.store import Record
from envbuild.environments.model import Model
from envbuild.environments.storage.recordings import (
    LONGEST_INLINE_BODY,
    RELEARN,
    Bodies,
    dump_body,
    dump_recording,
    load_body,
    load_pairs,
    load_recording,
)
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import Json, JsonObject
from envbuild.rules.values import ABSENT, UNKNOWN, Ref, as_list

REPLAY = "replay.json"
_LONGEST_LONE_BODY = 64_000  # one that no other call has stays on its line, or a long capture would be many files


def write_tapes(tapes: Tapes, folder: Path, shared: set[bytes], names: Names | None = None) -> None:
    """`shared` are bodies that lie in `bodies/` anyway. `names` are the starting state's; the tapes' own are added."""
    others = _name_others(tapes, names) if names else []
    marks = {name: found for name in tapes.opening.counters if (found := marked_region(name))}
    complete = [
        {"type": type_name, "region": sorted(filter(None, terms))}
        for type_name, region in marks.values()
        if None not in (terms := [names.term(type_name, each, reading=False) if names else each for each in region])
    ]
    counters = {name: count for name, count in sorted(tapes.opening.counters.items()) if name not in marks}
    opening = _dump_facts(Facts(tapes.opening.records, counters), names)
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
        data |= {**answer, "headers": call.answer.headers, "then": _dump_facts(call.facts, names)}
        return {name: value for name, value in data.items() if value or name == "headers"}

    captures = ({"name": each.name, "files": each.files, "fingerprint": each.fingerprint} for each in tapes.tapes)
    parts: dict[bytes, Iterable[Json]] = {
        b"captures": captures,
        b"entities": others,
        b"complete": sorted(complete, key=repr),
        b"opening": [
            *({"entities": [each]} for each in opening.get("entities", ())),
            *({"counters": dict([each])} for each in opening.get("counters", {}).items()),
        ],
        b"calls": map(dumped, tapes.calls),
    }
    with (folder / REPLAY).open("wb") as file:  # Line by line: a long capture's would double the memory.
        file.write(b'{\n "envbuild": %d' % (NAMED if names else NUMBERED))
        for name, items in parts.items():
            file.write(b',\n "%s": [' % name)
            file.writelines((b",\n  " if at else b"\n  ") + _line(item) for at, item in enumerate(items))
            file.write(b"\n ]")
        file.write(b"\n}\n")


def _line(data: Json) -> bytes:
    try:
        return orjson.dumps(data)
    except TypeError:  # a long decimal, an integer beyond 64 bits, or half a surrogate pair
        return decimals.dumps(data, separators=(",", ":")).encode()


def _name_others(tapes: Tapes, names: Names) -> list[JsonObject]:
    """The entities that only the tapes hold, in the order of their creation among those of the starting state."""
    held, first = set(names.of), dict[Ref, Record]()
    for facts in (tapes.opening, *(each.facts for each in tapes.calls)):
        for ref, record in facts.records.items():
            first[ref] = first.get(ref) or record or {}
            links = (each for value in (record or {}).values() for each in as_list(value) if type(each) is Ref)
            first |= {each: {} for each in links if each not in first}
    names.give(dict(sorted(first.items())))
    others, following = [], dict[str, Name]()
    for ref in sorted(names.of, reverse=True):
        if ref in held:
            following[ref.type] = names.of[ref]
        else:
            place = {"before": following[ref.type]} if ref.type in following else {}
            others.append({"type": ref.type, "id": names.of[ref], **place})
    return others[::-1]


def _dump_facts(facts: Facts, names: Names | None) -> JsonObject:
    entities = []
    for ref, record in facts.records.items():
        known = {name: value for name, value in (record or {}).items() if value is not UNKNOWN}
        unknown = [name for name in record or () if name not in known]
        shown = dump_entity(ref, known, names)
        shown = {"id": shown["id"], "deleted": True} if record is None else shown
        entities.append({"type": ref.type, **shown, **({"unknown": unknown} if unknown else {})})
    counters = names.counters(facts.counters, reading=False) if names else dict(facts.counters)
    counters.pop(NEXT_ENTITY, None)
    return {name: held for name, held in (("entities", entities), ("counters", counters)) if held}


def load_tapes(
    content: bytes, source: Path, model: Model, start: State | None = None, bodies: Bodies | None = None
) -> Tapes:
    """`start` is what the `state.json` beside it holds."""

    def loaded(data: Json) -> TapedCall:
        (method, target), sent = data["call"].split(" ", 1), data["sent"]
        answer, facts = load_recording(data, source, bodies), _load_facts(data.get("then", {}), model, names)
        body = load_body(sent, source, bodies) if sent.get("kept", True) else None
        return TapedCall(method, target, load_pairs(sent["headers"]), body, answer, bool(data.get("writes")), facts)

    try:
        data = decimals.loads(content)
        held = [Tape(each["name"], list(map(str, each["files"])), each["fingerprint"]) for each in data["captures"]]
        names = None if data["envbuild"] == NUMBERED else _with_others(data["entities"], start)
        if start and start.names and not names:
            raise ValueError
        opening = Facts()
        for each in as_list(data["opening"]):
            part = _load_facts(each, model, names)
            opening.records |= part.records
            opening.counters |= part.counters
        for each in data.get("complete", ()):
            terms = [names.term(each["type"], term, reading=True) if names else term for term in each["region"]]
            opening.counters |= {} if None in terms else {region_mark(each["type"], filter(None, terms)): 1}
        tapes = Tapes(held, list(map(loaded, data["calls"])), opening, start)
        if all(each.name in tapes.moments for each in held):
            return tapes
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError):
        pass
    raise EnvbuildError(
        f"cannot read {source}: it is damaged, or of another model or state than those beside it", RELEARN
    )


def _with_others(others: list[JsonObject], start: State | None) -> Names:
    if start is None or start.names is None:
        raise ValueError
    names, taken = Names(start.names.model), Counter[tuple[str, int]]()
    for ref, name in start.names.of.items():
        names.add(ref, name)
    for each in others:
        following = start.names.find(each["type"], each["before"]) if "before" in each else None
        gap = each["type"], (min(following.id, MADE_FROM) if following else MADE_FROM) - GAP
        taken[gap] += 1
        names.add(Ref(each["type"], gap[1] + taken[gap]), each["id"])
    return names


def _load_facts(data: Json, model: Model, names: Names | None) -> Facts:
    def found(type_name: str, name: Json) -> Ref:
        if (ref := names.find(type_name, name) if names else Ref(type_name, int(name))) is None:
            raise LookupError
        return ref

    counters = {name: int(count) for name, count in data.get("counters", {}).items()}
    facts = Facts(counters=names.counters(counters, reading=True) if names else counters)
    for entity in data.get("entities", ()):
        ref, fields = found(entity["type"], entity["id"]), model.types[entity["type"]].fields
        if entity.get("deleted"):
            facts.records[ref] = None
            continue
        record = facts.records[ref] = {**entity["fields"], **dict.fromkeys(entity.get("absent", ()), ABSENT)}
        for name, value in entity["fields"].items():
            if value is not None and name in fields and (link := fields[name].link):
                record[name] = [found(link, each) for each in value] if type(value) is list else found(link, value)
        record |= dict.fromkeys(entity.get("unknown", ()), UNKNOWN)
    return facts
