"""Group requests into operations, tell writes from reads, and find the calls that a goal names."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from urllib.parse import parse_qsl, unquote

from rapidfuzz import process

from envbuild.capture.transaction import Transaction
from envbuild.errors import EnvbuildError
from envbuild.graph.coincidence import is_distinctive, is_id_name, is_key_name, label
from envbuild.graph.places import Place
from envbuild.names import word_set, words
from envbuild.wire import NO_BODY, first
from envbuild.workflows.distill.recording import Recording
from envbuild.workflows.model import SAFE_METHODS
from envbuild.workflows.page import path_of

REMOVING = word_set("delete remove destroy trash purge")
CHANGING = word_set("update edit rename modify change set save restore move")
CREATING = word_set("create new add insert")
_READING = word_set("search filter count query paginate list history get find lookup heartbeat preview")
_NOT_A_NOUN = (
    REMOVING | CHANGING | CREATING | {"get", "list", "search", "api", "v", "php", "json", "html", "aspx", "ajax"}
)
_OPERATION_FIELDS = ("operationName", "action", "method")
_OVERRIDE_HEADERS = ("x-http-method-override", "x-http-method", "x-method-override")
_VARIABLE = re.compile(r"\$?\{([\w-]*)\}|:([A-Za-z_]\w*)|\*")
_ID = re.compile(
    r"\d+|[A-Z]+-\d+|(?=.*\d)[0-9a-fA-F-]{8,}|(?=(.*\d\D){2})\w{8,}|(?=.*\d)(?=.*[a-z])(?=.*[A-Z])[\w-]{12,}"
)


@dataclass(slots=True)
class Operation:
    method: str
    segments: tuple[str, ...]
    variables: dict[int, str]  # the segments that vary, by index, each with a name for it
    action: str  # its name, where one route serves many operations
    calls: list[Transaction] = field(default_factory=list)

    def __str__(self) -> str:
        path = "/".join(f"{{{self.variables[i]}}}" if i in self.variables else s for i, s in enumerate(self.segments))
        return f"{self.method} /{path} {self.action}".rstrip()

    def covers(self, transaction: Transaction) -> bool:
        return (
            self.method == method_of(transaction)
            and self.action == action_of(transaction)
            and _fits(self.segments, self.variables, transaction)
        )


def segments_of(transaction: Transaction) -> tuple[str, ...]:
    return tuple(transaction.path.split("/")[1:])


def fields_of(transaction: Transaction) -> Mapping[str, object]:
    body = transaction.request_body.data
    return dict(transaction.query) | (body if isinstance(body, dict) else {})


def method_of(transaction: Transaction) -> str:
    """The method that the application acts on, which a POST may give in a header or a field."""
    given = [
        *(first(transaction.request_headers, name) for name in _OVERRIDE_HEADERS),
        fields_of(transaction).get("_method"),
    ]
    override = next((str(method).upper() for method in given if method), "")
    return (
        override
        if transaction.method == "POST" and override in ("GET", "PUT", "PATCH", "DELETE")
        else transaction.method
    )


def _graphql_head(transaction: Transaction) -> re.Match[str] | None:
    text = fields_of(transaction).get("query")
    head = r"^\s*(?:(query|mutation)\b\s*(\w*)[^{]*)?\{\s*(\w+)"
    return re.search(head, text, re.MULTILINE) if isinstance(text, str) else None


def action_of(transaction: Transaction) -> str:
    fields = fields_of(transaction)
    if head := _graphql_head(transaction):
        return str(fields.get("operationName") or head[2] or head[3])
    # In a JSON body these names are usually data: the `method` of a payment, the `action` of a rule.
    is_call = transaction.request_body.kind != "json" or "params" in fields
    names = [name for name in _OPERATION_FIELDS if name == "operationName" or is_call]
    if "params" not in fields and "method" not in dict(transaction.query):
        names = [name for name in names if name != "method"]
    given = (fields.get(name) for name in names)
    return next((name for name in given if isinstance(name, str) and re.fullmatch(r"[A-Za-z][\w./:-]*", name)), "")


def is_protocol_field(transaction: Transaction, name: str) -> bool:
    """Whether a top-level field says which operation this is, and so is never a parameter."""
    fields = fields_of(transaction)
    if name == "_method" or (name in _OPERATION_FIELDS and fields.get(name) == action_of(transaction)):
        return True
    if "jsonrpc" in fields:
        return name in ("jsonrpc", "id")
    return name in ("query", "operationName", "extensions") and (
        "variables" in fields or bool(_graphql_head(transaction))
    )


def verbs_of(transaction: Transaction) -> set[str]:
    """The words with which the operation says what it does."""
    return set(words(action_of(transaction) or transaction.path.rstrip("/").rpartition("/")[2]))


def verb_of(transaction: Transaction) -> str:
    """`delete`, `update`, `create` or `post` for a write, `get` for a read."""
    if not is_write(transaction):
        return "get"
    method, verbs = method_of(transaction), verbs_of(transaction)
    if method == "DELETE" or verbs & REMOVING:
        return "delete"
    if method in ("PUT", "PATCH") or verbs & CHANGING:
        return "update"
    return "create" if verbs & CREATING or transaction.status == 201 else "post"


def noun_of(transaction: Transaction, variables: Mapping[int, str]) -> str:
    fixed = [segment for index, segment in enumerate(segments_of(transaction)) if index not in variables]
    for text in [action_of(transaction), *reversed(fixed)]:
        if nouns := [word for word in words(text) if word not in _NOT_A_NOUN]:
            return "_".join(nouns[-3:])
    return "root"


def is_write(transaction: Transaction) -> bool:
    """A POST counts as a write unless it plainly says that it reads: a read may be sent twice, a write may not."""
    method, verbs = method_of(transaction), verbs_of(transaction)
    if head := _graphql_head(transaction):
        return head[1] == "mutation"
    if method in SAFE_METHODS:
        return method == "GET" and (bool(verbs & REMOVING) or verbs == {"create"}) and 300 <= transaction.status < 400
    if method != "POST" or transaction.status != 200 or verbs & (REMOVING | CHANGING | CREATING):
        return True
    name = action_of(transaction) or transaction.path.rstrip("/").rpartition("/")[2]
    # Plurals are things, as in `POST /lists`, and so is the noun after a verb, as in `clear-history`.
    first_word = re.match(r"(?:\w+\.)*([A-Za-z][a-z]*)", name)
    return not (first_word and first_word[1].lower() in _READING)


def _only_redirects(transaction: Transaction) -> bool:
    """Some scripts navigate by posting the address that they want to a route that redirects there."""
    location, fields = first(transaction.response_headers, "location"), list(fields_of(transaction).values())
    is_address = len(fields) == 1 and str(fields[0]).startswith(("/", "http"))
    return is_address and location is not None and path_of(str(fields[0])) == path_of(location)


def _is_id_segment(segments: tuple[str, ...], index: int) -> bool:
    is_version = index > 0 and segments[index - 1] in ("api", "rest", "v", "version")
    return _ID.fullmatch(segments[index]) is not None and not is_version


def _is_prefix(segments: tuple[str, ...], index: int) -> bool:
    """The words up to an API's version, and the one after it, are route words whatever some answer calls itself."""
    return any(re.fullmatch(r"api|v\d+", segment) for segment in segments[max(0, index - 1) :])


def operation_of(recording: Recording, transaction: Transaction) -> Operation:
    segments = segments_of(transaction)
    keys = {index: key for index in range(len(segments)) if (key := _kind_of_key(recording, transaction, index))}
    variables: dict[int, str] = {}
    for index, key in keys.items():
        noun = noun_of(
            replace(transaction, path="/".join(["", *segments[:index]]), query=(), request_body=NO_BODY), keys
        )
        # Of two names in a row, as in `/shelves/ann/fiction`, the word before them describes the second.
        name = "owner" if index + 1 in keys and index - 1 not in keys and key == "name" else f"{noun}_{key}"
        variables[index] = f"{name}_{len(variables) + 1}" if name in variables.values() else name
    return Operation(method_of(transaction), segments, variables, action_of(transaction), [transaction])


def _kind_of_key(recording: Recording, transaction: Transaction, index: int) -> str | None:
    """`id`, `slug` or `name` for a segment that stands for one thing among many, and None for a word of the route."""
    segments = segments_of(transaction)
    if _is_id_segment(segments, index) or recording.holds_secret(unquote(segments[index])):
        return "id"
    source = recording.supplier(transaction, Place("path", str(index)))
    key = label(source.transaction, source.place) if source and source.place.part == "body" else ()
    if key and (is_key_name(key) or is_distinctive(segments[index])) and not _is_prefix(segments, index):
        return "id" if is_id_name(key) else "slug" if key[-1] == "slug" else "name"
    return "name" if "%" in segments[index] else None


def list_operations(recording: Recording, *, writes: bool) -> list[Operation]:
    """The operations that succeeded at least once, in the order of their first call."""
    shapes: dict[tuple[object, ...], Operation] = {}
    for transaction in filter(succeeded, recording.transactions):
        if is_write(transaction) == writes and not _only_redirects(transaction):
            found = operation_of(recording, transaction)
            shape = [None if index in found.variables else segment for index, segment in enumerate(found.segments)]
            key = (transaction.origin, found.method, found.action, *shape)
            if shapes.setdefault(key, found) is not found:
                shapes[key].calls.append(transaction)
    # A name is only known to vary once some answer has held it, so earlier calls may have a narrower shape.
    merged: list[Operation] = []
    for operation in sorted(shapes.values(), key=lambda each: -len(each.variables)):
        if wider := next((each for each in merged if each.covers(operation.calls[0])), None):
            wider.calls = sorted(wider.calls + operation.calls, key=recording.order)
        else:
            merged.append(operation)
    return sorted(merged, key=lambda each: recording.order(each.calls[0]))


def succeeded(transaction: Transaction) -> bool:
    return 200 <= transaction.status < 400


def find_goal(recording: Recording, goal: str) -> Operation:
    """The operation that `METHOD /path [NAME]` names, with the calls that fit the goal exactly before the rest."""
    parts = re.fullmatch(r"\s*([A-Za-z]+)\s+(?:https?://[^/\s]+)?(/[^\s?]*)(?:\?(\S*))?\s*(\S*)\s*", goal)
    if parts is None:
        raise EnvbuildError(f"the goal {goal!r} is not a method and a path", 'write it as --goal "POST /path"')
    method, segments, query = parts[1].upper(), tuple(parts[2].split("/")[1:]), set(parse_qsl(parts[3] or ""))
    named = {
        i: mark[1] or mark[2] or "" for i, segment in enumerate(segments) if (mark := _VARIABLE.fullmatch(segment))
    }
    matching = [
        transaction
        for transaction in recording.transactions
        if method in (transaction.method, method_of(transaction))
        and _fits(segments, named, transaction)
        and parts[4] in ("", action_of(transaction))
        and query <= set(transaction.query)
    ]
    matching = [transaction for transaction in matching if method_of(transaction) == method] or matching
    if not matching:
        known = [str(each) for writes in (True, False) for each in list_operations(recording, writes=writes)]
        nearest = process.extractOne(goal, known, score_cutoff=60)
        advice = f'did you mean "{nearest[0]}"? ' if nearest else ""
        raise EnvbuildError(f"no recorded request is {goal!r}", f"{advice}without --goal, the writes are listed")
    exact = list(filter(succeeded, matching))
    if not exact:
        message = f"{goal!r} never succeeded in the recording: its last status was {matching[-1].status}"
        raise EnvbuildError(message, "record the task once more, with values that the application accepts")
    if len(actions := sorted({action_of(transaction) for transaction in exact})) > 1 and "" not in actions:
        choices = ", ".join(f'"{method} {parts[2]} {action}"' for action in actions)
        raise EnvbuildError(f"{goal!r} is {len(actions)} operations", f"choose one of {choices}")

    chosen = next(transaction for transaction in exact if action_of(transaction) == actions[0])
    listed = list_operations(recording, writes=is_write(chosen))
    operation = next((each for each in listed if each.covers(chosen)), None) or operation_of(recording, chosen)
    for index, name in named.items():
        operation.variables[index] = name or operation.variables.get(index, "value")
    operation.segments = segments_of(chosen)
    calls = (each for each in recording.transactions if succeeded(each) and each.origin == chosen.origin)
    fitting = {id(transaction) for transaction in exact}
    operation.calls = sorted(
        filter(operation.covers, calls), key=lambda call: (id(call) not in fitting, -_filled(call))
    )
    return operation


def _filled(transaction: Transaction) -> int:
    """The call with the most fields filled in gives the best examples."""
    return sum(value not in ("", None, [], {}) for value in fields_of(transaction).values())


def _fits(segments: tuple[str, ...], variables: Mapping[int, str], transaction: Transaction) -> bool:
    wanted, found = (each[:-1] if each[-1:] == ("",) else each for each in (segments, segments_of(transaction)))
    return len(wanted) == len(found) and all(
        index in variables or unquote(one) == unquote(other)
        for index, (one, other) in enumerate(zip(wanted, found, strict=True))
    )
