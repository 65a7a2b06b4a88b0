"""Decide which path segments are parameters: those that values flow into, or whose siblings vary."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from envbuild.capture.transaction import Transaction
from envbuild.environments.engine.calls import Call
from envbuild.environments.engine.router import Router, escape_segment, parameter_names
from envbuild.environments.topics import VERBS, noun_of
from envbuild.learn.exchanges import spread
from envbuild.learn.priors import structure as priors
from envbuild.learn.priors.names import SELF_WORDS
from envbuild.learn.structure.routes.key_values import KeyValues
from envbuild.learn.structure.routes.trees import Tree
from envbuild.rules.tokens import looks_random

_EXTENSION = re.compile(rf"(.+)(\.(?:{'|'.join(priors.FILE_TYPES)}))")
_ACTION = re.compile(r"(.+)(:[a-z][A-Za-z]{2,})")
_VERSION = re.compile(r"v?\d+(\.\d+)*([a-z]+\d*)?|\d{4}-\d\d-\d\d")
_PLAIN_WORD = re.compile(r"[\w.:~$@+,=()-]*", re.ASCII)


@dataclass(eq=False)
class _Member:
    transaction: Transaction
    call: Call
    segments: list[str]
    shown: set[str]  # the segments that its answer or its own body repeats
    deep: int = -1  # which segment is a path of any depth
    template: list[str] = field(default_factory=list)
    values: list[str] = field(default_factory=list)


class Placed(NamedTuple):
    template: str
    values: dict[str, str]
    deep: bool = False


def find_templates(
    calls: Sequence[tuple[Transaction, Call]], aliases: dict[str, str], trees: list[Tree]
) -> list[Placed]:
    """A path template for each call, and the values of its parameters."""
    router: Router[str] = Router(aliases)
    members = [_Member(real, call, router.canonical(call.segments), set()) for real, call in calls]
    for member in members:
        for tree in trees:
            if member.deep < 0 and (depth := tree.depth_of(member.segments, member.call, member.transaction)):
                at, path = len(tree.prefix), member.segments
                member.deep, member.segments = at, [*path[:at], "/".join(path[at : at + depth]), *path[at + depth :]]
    segments = {segment for member in members for segment in member.segments}
    suffixes = _suffixes(segments)
    keys = KeyValues({segment.removesuffix(suffixes[segment]) for segment in segments})
    for member in members:
        if member.transaction.status < 400:
            member.shown = keys.add(member.transaction.response_body.data) | keys.add(member.call.body)
            last = next(filter(None, reversed(member.segments)), "")
            for data in (member.transaction.response_body.data, member.call.body) if member.shown else ():
                keys.add_members(last.removesuffix(suffixes.get(last, "")), data)
    # A name that one route proves to be a value is then known in routes that prove nothing, such as pages.
    proven: set[str] = set()
    for _ in range(2):
        for member in members:
            member.template, member.values = [], []
        _divide(members, suffixes, keys, proven)
        if not proven:
            break
    templates = {each: "/" + "/".join(_named(each)) for each in {tuple(member.template) for member in members}}
    names = {template: parameter_names(template) for template in templates.values()}
    return [
        Placed(template, dict(zip(names[template], member.values, strict=True)), member.deep >= 0)
        for member in members
        for template in [templates[tuple(member.template)]]
    ]


def _suffixes(segments: set[str]) -> dict[str, str]:
    """What follows the value in each segment: a file type, or an action, as in `ID:rename`."""
    actions = {each: found for each in segments if ":" in each and (found := _ACTION.fullmatch(each))}
    # In `user:alice` or `!room:server` the colon is part of the value, whose first part then never stands alone.
    verbs = {found[2] for found in actions.values() if found[1] in segments and not found[1].isalpha()}
    verbs |= {found[2] for found in actions.values() if looks_random(found[1]) and found[1][0].isalnum()}
    return {
        each: actions[each][2] if each in actions and actions[each][2] in verbs else _extension(each)
        for each in segments
    }


def _extension(segment: str) -> str:
    found = _EXTENSION.fullmatch(segment) if "." in segment else None
    return found[2] if found else ""


def _divide(members: list[_Member], suffixes: dict[str, str], keys: KeyValues, proven: set[str]) -> None:
    pending = [(members, 0)]
    while pending:
        members, depth = pending.pop()
        children: dict[str, list[_Member]] = defaultdict(list)
        groups: dict[str, list[_Member]] = defaultdict(list)
        for member in members:
            if member.deep == depth:
                member.template.append("{}")
                member.values.append(member.segments[depth])
                groups["{}"].append(member)
            elif len(member.segments) > depth:
                children[member.segments[depth].removesuffix(suffixes[member.segments[depth]])].append(member)
        # Beside or after a path of any depth, a parameter would take what belongs to that path.
        settled = groups or members[0].deep == depth - 1 >= 0
        values = set() if settled else _values_among(children, depth, keys, proven)
        for name, held in children.items():
            groups["{}" if name in values else name] += held
            for member in held:
                if name in values:
                    member.template.append("{}" + suffixes[member.segments[depth]])
                    member.values.append(name)
                else:
                    member.template.append(escape_segment(member.segments[depth]))
        pending += [(group, depth + 1) for group in groups.values()]


def _values_among(children: dict[str, list[_Member]], depth: int, keys: KeyValues, proven: set[str]) -> set[str]:
    values = {name for name, held in children.items() if _is_evidently_a_value(name, held, depth, len(children))}
    paths = {tuple(path) for held in children.values() for path in (held[0].segments[:depth], held[0].template)}
    held_by_rows = {name for path in paths for name in keys.keys_among(path, children)}
    # After the first part of a key, the field that completes it need not tell all rows apart.
    under = (each for held in children.values() for each in held if each.template[-1:] == ["{}"])
    held_by_rows.update(*map(keys.second_parts, {tuple(each.segments[: depth + 1]) for each in under}))
    for name, held in children.items():
        member_of = name in held_by_rows or (depth and keys.is_member(held[0].segments[depth - 1], name))
        member_of = member_of and name not in (*VERBS, *SELF_WORDS)
        if (
            name
            and name not in values
            and (member_of or _is_echoed(name, held, depth, keys) or _is_proven(name, held, proven))
        ):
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
    values |= _client_chosen(children, depth, keys)
    onward = {_onward(member, depth) for name in values for member in children[name]}
    failed = (name for name, held in children.items() if all(member.transaction.status >= 400 for member in held))
    return values | {name for name in failed if name and any(_onward(each, depth) in onward for each in children[name])}


def _onward(member: _Member, depth: int) -> str:
    following = member.segments[depth + 1 : depth + 2]
    return "" if not following else "{}" if following[0].isdigit() else following[0]


def _is_evidently_a_value(name: str, held: list[_Member], depth: int, siblings: int) -> bool:
    before = held[0].segments[depth - 1].lower() if depth else ""
    is_version = _VERSION.fullmatch(name) and (before.endswith(priors.VERSION_HOLDERS) or not depth)
    if is_version and (siblings == 1 or all(len(member.segments) > depth + 1 for member in held)):
        return False
    return name.isdecimal() or looks_random(name) or not _PLAIN_WORD.fullmatch(name)


def _is_echoed(name: str, held: list[_Member], depth: int, keys: KeyValues) -> bool:
    """Whether a call that ends in the segment answers with an object that has it as its key."""
    if name in VERBS or not depth:
        return False
    if not (keys.origins(name) or keys.lone_origins(name)):
        return False
    if any(name in member.shown and _is_about(member, name, depth) for member in held):
        return True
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
    """A plain word may be a value in one place and part of a route in another; answers in JSON have to show it."""
    if name not in proven or name in SELF_WORDS:
        return False
    in_json = [
        member for member in held if member.transaction.status < 300 and member.transaction.response_body.kind == "json"
    ]
    shown = sum(name in member.shown for member in in_json)
    return not name.isalpha() or 2 * len(in_json) < len(held) or 2 * shown > len(in_json)


def _alike(name: str, children: dict[str, list[_Member]], depth: int, keys: KeyValues) -> bool:
    """Whether another name from the same field leads on in the same way, and neither is a collection itself."""
    ways = {_onward(member, depth) for member in children[name]}
    if not ways.isdisjoint(("", "{}")):
        return False
    kin = (other for other in children if other != name and keys.origins(other) & keys.origins(name))
    return any(ways & {_onward(member, depth) for member in children[other]} for other in kin)


def _client_chosen(children: dict[str, list[_Member]], depth: int, keys: KeyValues) -> set[str]:
    """Siblings that are each put in place with a body of one shape: keys that the client makes up."""
    if len(children) < 2:
        return set()
    shapes: dict[frozenset[str], set[str]] = defaultdict(set)
    for name, held in children.items():
        for member in held:
            put = member.call.method == "PUT" and len(member.segments) == depth + 1 and member.transaction.status < 300
            # A PUT whose answer gives the key of what lies right below it went to a collection.
            adds = put and any(looks_random(below) and below in member.shown for below in _following(held, depth))
            if put and not adds and type(member.call.body) is dict and member.call.body and depth and name not in VERBS:
                shapes[frozenset(member.call.body)].add(name)
    # Two actions may take one body too, but nothing reads, deletes or shows an action.
    things = {
        name for name, held in children.items() if keys.origins(name) or any(each.call.method != "PUT" for each in held)
    }
    return {name for names in shapes.values() if len(names) > 1 and names & things for name in names}


def _following(held: list[_Member], depth: int) -> set[str]:
    return {segment for member in spread(held, 50) for segment in member.segments[depth + 1 : depth + 2]}


def _named(template: Sequence[str]) -> list[str]:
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
