"""Things that lie at a path of any depth, as files and folders do. Each answer says where it lies."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import unquote

from envbuild.capture.transaction import Transaction
from envbuild.environments.engine.calls import Call
from envbuild.jsontypes import Json
from envbuild.learn.exchanges import spread

_SAMPLE = 2000


@dataclass
class Tree:
    prefix: list[str]  # the segments before a path
    member: str  # where an object states its own path
    lead: str  # what that member has before the path
    known: set[str]
    form: re.Pattern[str]  # of one segment

    def depth_of(self, segments: list[str], call: Call, real: Transaction) -> int:
        """How many segments after the prefix are a path in the tree. What follows them is an action."""
        rest = segments[len(self.prefix) :] if segments[: len(self.prefix)] == self.prefix else []
        depth = max((at for at in range(1, len(rest) + 1) if "/".join(rest[:at]) in self.known), default=0)
        if not depth and not self.prefix:
            return 0
        # A last segment that no answer knows may be an action, unless the call missed it or put it there.
        unknown = len(rest) - (real.status != 404 and call.method not in ("PUT", "DELETE"))
        while depth < unknown and self.form.fullmatch(rest[depth]):
            depth += 1
        # What is asked of the root is about the whole tree, and not about what lies right below one thing.
        whole = (
            depth == 1 < len(rest)
            and bool(call.query)
            and not self.prefix
            and call.method == "GET"
            and real.response_body.kind == "json"
        )
        return 0 if whole else depth


def find_trees(calls: list[tuple[Transaction, Call]]) -> list[Tree]:
    """A tree shows as answers of one outline that state their own paths, at depths that differ by one."""
    outlines: dict[tuple[str, str, tuple[str, ...]], dict[int, set[str]]] = defaultdict(dict)
    for real, call in spread(calls, _SAMPLE):
        data = real.response_body.data
        data = data[0] if type(data) is list and len(data) == 1 else data
        if call.method == "GET" and real.status == 200 and type(data) is dict:
            for member, lead, depth in _own_paths(real, call, data):
                prefix = tuple(call.segments[:-depth])
                outlines[member, lead, prefix].setdefault(depth, set()).update(data)
    trees: list[Tree] = []
    for (member, lead, prefix), names in sorted(outlines.items(), key=lambda item: len(item[0][2])):
        alike = [depth for depth in names if _are_alike(names[depth], names.get(depth + 1, set()))]
        # An address in full fits every prefix, so there the tree begins with its shallowest thing.
        begins = 1 in alike or (alike and lead in ("", "/") and prefix)
        if begins and not any(list(prefix[: len(each.prefix)]) == each.prefix for each in trees):
            known = {path for real, _ in calls for path in _paths(real.response_body.data, member, lead)}
            marks = {each for path in known for each in path if not each.isalnum()} - {"/"}
            form = re.compile(rf"[^\W_](?:[^\W_]|[{re.escape(''.join(sorted(marks | {'-'})))}])*")
            trees.append(Tree(list(prefix), member, lead, known, form))
    return trees


def path_in(data: Json, member: str, lead: str) -> str:
    """The path that an object states. One with little but an address is a link to an action, not a thing."""
    if type(data) is dict and len(data) > 2 and type(value := data.get(member)) is str and value.startswith(lead):
        path = unquote(value[len(lead) :])
        return path if "?" not in path and all(each[:1].isalnum() for each in path.split("/")) else ""
    return ""


def _own_paths(real: Transaction, call: Call, data: dict[str, Json]) -> Iterator[tuple[str, str, int]]:
    """Each member that ends as the call's path does, with what comes before that part and the part's depth."""
    for member, value in data.items():
        text = unquote(value) if type(value) is str else ""
        for depth in range(1, len(call.segments) + 1) if text.endswith(call.segments[-1] or "\0") else ():
            path, prefix = "/".join(call.segments[-depth:]), "/".join(["", *call.segments[:-depth], ""])
            for lead in ("", "/", prefix, real.origin + prefix):
                if text == lead + path:
                    yield member, lead, depth


def _are_alike(ours: set[str], theirs: set[str]) -> bool:
    return len(ours & theirs) > max(2, len(ours | theirs) / 3)


def _paths(data: Json, member: str, lead: str, depth: int = 3) -> Iterator[str]:
    if path := path_in(data, member, lead):
        yield path
    for each in (data.values() if type(data) is dict else data if type(data) is list else ()) if depth else ():
        yield from _paths(each, member, lead, depth - 1)
