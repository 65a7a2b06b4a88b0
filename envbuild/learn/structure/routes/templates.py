"""Decide which path segments are parameters: those that values flow into, or whose siblings vary."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from envbuild.capture.transaction import Transaction
from envbuild.environments.engine.calls import Call
from envbuild.environments.engine.router import Router, escape_segment
from envbuild.environments.topics import VERBS, noun_of
from envbuild.learn.priors.names import SELF_WORDS
from envbuild.learn.structure.routes.key_values import KeyValues
from envbuild.rules.tokens import looks_random

_EXTENSION = re.compile(r"(.+)(\.(?:json|xml|html|csv|yaml|atom))")
_VERSION = re.compile(r"v?\d+(\.\d+)*([a-z]+\d*)?|\d{4}-\d\d-\d\d")
_PLAIN_WORD = re.compile(r"[\w.:~$@+,=()-]*", re.ASCII)
_VERSION_HOLDERS = ("api", "rest", "v", "version")


@dataclass(eq=False)
class _Member:
    transaction: Transaction
    call: Call
    segments: list[str]
    shown: set[str]  # the segments that its answer or its own body repeats
    template: list[str]


def find_templates(calls: Sequence[tuple[Transaction, Call]], aliases: dict[str, str]) -> list[str]:
    """A path template for each call."""
    router: Router[str] = Router(aliases)
    paths = [router.canonical(call.segments) for _, call in calls]
    keys = KeyValues({_split(segment)[0] for path in paths for segment in path})
    members = []
    for (transaction, call), path in zip(calls, paths, strict=True):
        shown = keys.add(transaction.response_body.data) | keys.add(call.body) if transaction.status < 400 else set()
        members.append(_Member(transaction, call, path, shown, []))
    # A name that one route proves to be a value is then known in routes that prove nothing, such as pages.
    proven: set[str] = set()
    for _ in range(2):
        for member in members:
            member.template = []
        _divide(members, 0, keys, proven)
    return ["/" + "/".join(_named(member.template)) for member in members]


def _split(segment: str) -> tuple[str, str]:
    found = _EXTENSION.fullmatch(segment) if "." in segment else None
    return (found[1], found[2]) if found else (segment, "")


def _divide(members: list[_Member], depth: int, keys: KeyValues, proven: set[str]) -> None:
    pending = [(members, depth)]
    while pending:
        members, depth = pending.pop()
        children: dict[str, list[_Member]] = defaultdict(list)
        for member in members:
            if len(member.segments) > depth:
                children[_split(member.segments[depth])[0]].append(member)
        values = _values_among(children, depth, keys, proven)
        groups: dict[str, list[_Member]] = defaultdict(list)
        for name, held in children.items():
            for member in held:
                segment = member.segments[depth]
                member.template.append("{}" + _split(segment)[1] if name in values else escape_segment(segment))
                groups["{}" if name in values else name].append(member)
        pending += [(group, depth + 1) for group in groups.values()]


def _values_among(children: dict[str, list[_Member]], depth: int, keys: KeyValues, proven: set[str]) -> set[str]:
    values = {name for name, held in children.items() if _is_evidently_a_value(name, held, depth, len(children))}
    for name, held in children.items():
        if name and name not in values and (_is_echoed(name, held, depth, keys) or _is_proven(name, held, proven)):
            values.add(name)
            proven.add(name)
    # Siblings that one field lists are values together, and whatever else that field lists is one too.
    listed = Counter(origin for name in children for origin in keys.origins(name))
    sources = {origin for name in values for origin in keys.origins(name)}
    onward = {_onward(member, depth) for name in values for member in children[name]}
    for name, held in children.items():
        shared = keys.origins(name) & sources and any(_onward(member, depth) in onward for member in held)
        if shared or (any(listed[origin] > 1 for origin in keys.origins(name)) and _alike(name, children, depth, keys)):
            values.add(name)
    values |= _client_chosen(children, depth)
    onward = {_onward(member, depth) for name in values for member in children[name]}
    failed = (name for name, held in children.items() if all(member.transaction.status >= 400 for member in held))
    return values | {name for name in failed if name and any(_onward(each, depth) in onward for each in children[name])}


def _onward(member: _Member, depth: int) -> str:
    following = member.segments[depth + 1 : depth + 2]
    return "" if not following else "{}" if following[0].isdigit() else following[0]


def _is_evidently_a_value(name: str, held: list[_Member], depth: int, siblings: int) -> bool:
    before = held[0].segments[depth - 1].lower() if depth else ""
    is_version = _VERSION.fullmatch(name) and (before.endswith(_VERSION_HOLDERS) or not depth)
    if is_version and (siblings == 1 or all(len(member.segments) > depth + 1 for member in held)):
        return False
    return name.isdecimal() or looks_random(name) or not _PLAIN_WORD.fullmatch(name)


def _is_echoed(name: str, held: list[_Member], depth: int, keys: KeyValues) -> bool:
    """Whether a call that ends in the segment answers with an object that has it as its key."""
    if name in VERBS or not depth:
        return False
    if any(name in member.shown and _is_about(member, name, depth) for member in held):
        return bool(keys.origins(name) or keys.lone_origins(name))
    echoing = sum(name in member.shown and type(member.transaction.response_body.data) is dict for member in held)
    return (
        bool(keys.origins(name))
        and echoing > 0
        and len(held[0].segments) > depth + 1
        and noun_of(name) != ""
        and _owns(name, held, depth)
    )


def _owns(name: str, held: list[_Member], depth: int) -> bool:
    """Whether what lies under the segment names it as its owner, as in `/repos/OWNER/NAME`."""
    return any(
        name in member.shown and len(member.segments) == depth + 2 and _is_about(member, member.segments[-1], depth + 1)
        for member in held
    ) and not any(len(member.segments) == depth + 1 or _onward(member, depth) in ("", "{}") for member in held)


def _is_about(member: _Member, name: str, depth: int) -> bool:
    if [each for each in member.segments[depth + 1 :] if each] or name not in member.shown:
        return False
    data = member.transaction.response_body.data
    objects = [data, *data.values()] if type(data) is dict else []
    objects = [each[0] if type(each) is list and len(each) == 1 else each for each in objects or [data]]
    objects += [inner for each in objects[1:] if type(each) is dict for inner in each.values()]
    held = (value for each in objects if type(each) is dict for value in each.values() if type(value) is str)
    return any(value == name or value == member.call.path.rstrip("/").rpartition("/")[2] for value in held)


def _is_proven(name: str, held: list[_Member], proven: set[str]) -> bool:
    """A plain word may be a value in one place and part of a route in another; an answer in JSON has to show it."""
    in_json = sum(member.transaction.response_body.kind == "json" for member in held)
    return name in proven and name not in SELF_WORDS and (not name.isalpha() or 2 * in_json < len(held))


def _alike(name: str, children: dict[str, list[_Member]], depth: int, keys: KeyValues) -> bool:
    """Whether another name from the same field leads on in the same way, and neither is a collection itself."""
    ways = {_onward(member, depth) for member in children[name]}
    if not ways.isdisjoint(("", "{}")):
        return False
    kin = (other for other in children if other != name and keys.origins(other) & keys.origins(name))
    return any(ways & {_onward(member, depth) for member in children[other]} for other in kin)


def _client_chosen(children: dict[str, list[_Member]], depth: int) -> set[str]:
    """Siblings that are each put in place with a body of one shape: keys that the client makes up."""
    shapes: dict[frozenset[str], set[str]] = defaultdict(set)
    for name, held in children.items():
        for member in held:
            put = member.call.method == "PUT" and len(member.segments) == depth + 1 and member.transaction.status < 300
            if put and type(member.call.body) is dict and member.call.body and depth and name not in VERBS:
                shapes[frozenset(member.call.body)].add(name)
    return {name for names in shapes.values() if len(names) > 1 for name in names}


def _named(template: list[str]) -> list[str]:
    """Call each parameter after the segment before it."""
    named: list[str] = []
    used: Counter[str] = Counter()
    noun = ""
    for segment in template:
        if segment.startswith("{}"):
            used[name := noun or "key"] += 1
            segment = f"{{{name}{used[name] if used[name] > 1 else ''}}}{segment[2:]}"
        else:
            noun = noun_of(segment) or noun
        named.append(segment)
    return named
