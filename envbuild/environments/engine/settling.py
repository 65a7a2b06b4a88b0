"""The text for `overrides.yaml` that settles a withheld call or field. It names inputs, and never their values."""

import json
import re
from functools import lru_cache
from typing import TypeAlias

from envbuild import pointers
from envbuild.environments.engine.calls import Call, is_noise
from envbuild.environments.engine.inputs import sent_inputs
from envbuild.environments.engine.listing import OUTGROWN
from envbuild.environments.engine.messages import Answer
from envbuild.environments.engine.router import escape_segment
from envbuild.environments.engine.shown_fields import fields_at
from envbuild.environments.model import Model, Operation
from envbuild.rules.syntax import to_text

BLANK = "FILL_IN"
SETTLE = "x-envbuild-settle"
_HEADING = f"# For overrides.yaml. Put what the application does in place of any {BLANK}.\n"
_REPLY = f"{{status: {BLANK}, body: {BLANK}}}"
_MOST_INPUTS, _MOST_FIELDS, _LONGEST_NAME, _KEPT = 40, 8, 200, 512
_POSITION = re.compile(r"/\d+(?=/|$)")
_Tree: TypeAlias = dict[str, "_Tree"]  # of the segments of routes

# The engine's reasons that an override can settle.
_MISSING = re.compile(r"the answer for a missing (\w+) is not known")
_KEY = re.compile(r"(\w+)\.(\S+) is a key, and ")
_FIELDS = re.compile(r"some fields are not known: ([^;]*)")
_INPUT = re.compile(
    r"(?:the effect of (?:this value of )?|this value of |every recorded call sent |)"
    r"((?:body|query)\b.*?)(?: is not known| is unlike all| was never sent|;|$)"
)


class Settler:
    """One for an environment. It reads no state, so what it has worked out once is kept."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._operations = {each.name: each for each in model.operations}
        self._paths: _Tree = {}
        for operation in model.operations:
            tree = self._paths
            for part in operation.path.split("/")[1:]:
                tree = tree.setdefault(part, {})
        self._field = lru_cache(_KEPT)(self._shown_field)

    def with_override(self, refusal: Answer, call: Call) -> Answer:
        """Add `override` to what `replies.refused` gave, if there is one that settles it."""
        said = json.loads(refusal.body)
        if override := self._override(said["reason"], self._operations.get(refusal.operation), call):
            refusal.body = json.dumps(said | {"override": _HEADING + override}).encode()
        return refusal

    def header(self, answer: Answer) -> tuple[str, str]:
        """How to settle the answer's withheld fields, on one line."""
        fields = ", ".join(self._fields(answer.operation, answer.withheld))
        written = f", or add to overrides.yaml: fields: {{{fields}}}" if fields and fields.isascii() else ""
        return SETTLE, f"record this call with other values and a read after it{written}"

    def _override(self, reason: str, operation: Operation | None, call: Call) -> str:
        if operation is None:
            path = "/".join(call.segments)
            if len(path) > 10 * _LONGEST_NAME or "?" in path or not path.isprintable():
                return ""  # No route can be written so.
            route = f"{call.method} {self._template(call.segments)}"
            return _entry(route, call.variant, *_whole_behaviour(call))
        if found := _FIELDS.match(reason):
            fields = self._fields(operation.name, tuple(found[1].split(", ")))
            return "".join(["fields:\n", *(f"  {each}\n" for each in fields)]) if fields else ""
        if found := _KEY.match(reason):
            return f"fields:\n  {_quoted(f'{found[1]}.{found[2]}')}: {{rule: {BLANK}, in: {_quoted(operation.name)}}}\n"
        lines = _whole_behaviour(call) if operation.withheld else _lacking(reason, operation, call)
        return _entry(operation.route, operation.variant, *lines) if lines else ""

    def _fields(self, operation: str, withheld: tuple[str, ...]) -> list[str]:
        places = dict.fromkeys(_POSITION.sub("", each) for each in withheld[: 8 * _MOST_FIELDS])
        return list(dict.fromkeys(filter(None, (self._field(operation, each) for each in places))))[:_MOST_FIELDS]

    def _shown_field(self, name: str, pointer: str) -> str:
        operation = self._operations.get(name)
        if operation is None or operation.reply is None or not pointer.startswith("/"):
            return ""
        found, page = {each.name: each.type for each in operation.find}, operation.reply.page
        steps = [*([page.entity] if page and page.entity else []), *pointers.split(pointer)]
        this = operation.type if operation.listing else found.get("this", operation.type)
        for type_name, field in fields_at(self._model, operation.reply.body, steps, this, found):
            entity_type = self._model.types[type_name]
            writes = [each.do for each in operation.effects if each.type == type_name and field in each.set]
            stored = field in entity_type.keys or entity_type.fields[field].link
            where = writes[0] if writes else "write" if stored else "read"
            return f"{_quoted(f'{type_name}.{field}')}: {{rule: {BLANK}, in: {where}}}"
        return ""

    def _template(self, segments: list[str]) -> str:
        """The path, with the parameters of the learned route that begins most like it. A number is a parameter too."""
        begun: list[str] = []
        fitting = [(begun, self._paths)]
        for segment in segments:
            literal = escape_segment(segment)
            fitting = [
                ([*parts, part], below)
                for parts, tree in fitting
                for part, below in tree.items()
                if part == literal or (part[:1] == "{" and segment and segment.endswith(part.partition("}")[2]))
            ]
            begun = max([begun, *(parts for parts, _ in fitting)], key=_likeness)
        rest = enumerate(segments[len(begun) :], len(begun))
        return "/".join(
            ["", *begun, *(f"{{id_{at}}}" if each.isdecimal() else escape_segment(each) for at, each in rest)]
        )


def _likeness(parts: list[str]) -> tuple[int, int]:
    """A route of parameters alone is like any path, so it says nothing."""
    literals = sum(not each.startswith("{") for each in parts)
    return literals, len(parts) if literals else -len(parts)


def _entry(route: str, variant: str, *lines: str) -> str:
    named = [f"variant: {_quoted(variant)}"] if variant else []
    return f"operations:\n  - route: {_quoted(route)}\n" + "".join(f"    {each}\n" for each in (*named, *lines))


def _whole_behaviour(call: Call) -> list[str]:
    sent = _names(call, None)
    writes = ["# If it changes something: effects: [{do: update, type: TYPE, set: {FIELD: RULE}}]"]
    return [*([_inputs(sent)] if sent else []), *writes * (call.method not in ("GET", "HEAD")), f"reply: {_REPLY}"]


def _lacking(reason: str, operation: Operation, call: Call) -> list[str]:
    """The lines that give a served operation what the reason says it lacks."""
    for guard in operation.guards:
        if reason.startswith(guard.withheld or guard.name) or f"refuses it ({guard.name})" in reason:
            decided = reason.startswith(guard.withheld or guard.name)
            return [
                "guards:",
                f"  - name: {_quoted(guard.name)}",
                f"    when: {_quoted(to_text(guard.when)) if decided else BLANK}",
                "    # If the application accepts such a call, write `when: false` and no reply.",
                f"    reply: {_REPLY}",
            ]
    if operation.listing and reason.startswith(OUTGROWN):
        paging = "# The rows on a page. If the list has no pages, write `longest: 1000000` in place of `size`."
        return [paging, f"listing: {{size: {BLANK}}}"]
    if found := _MISSING.match(reason):
        lacking = (each.name for each in operation.find if each.type == found[1] and each.missing is None)
        return ["find:", *(f"  - {{name: {_quoted(name)}, missing: {_REPLY}}}" for name in lacking)]
    if found := _INPUT.match(reason):
        parameters = operation.listing.parameters if operation.listing else {}
        if found[1] in parameters:
            lifted = "{only: null, never: [], form: null, required: false}"
            return ["# Its learned rule then holds for any value.", _listing(found[1], lifted)]
        if operation.listing and found[1] not in operation.inputs:
            filtering = '# Its role may be `ignored`, or `filter` with a rule such as "{FIELD == value}".'
            return [filtering, _listing(found[1], f"{{role: {BLANK}}}")]
        unknown = [each for each in _names(call, operation) if each not in operation.inputs and each not in parameters]
        return [
            "# This accepts any value. If the application stores it, add: effects: [{set: {FIELD: RULE}}]",
            _inputs([found[1], *unknown]),
        ]
    return []


def _names(call: Call, operation: Operation | None) -> list[str]:
    sent = sent_inputs(call, operation.inputs if operation else set())
    return [name for name in sent if not is_noise(name.rpartition(".")[2])]


def _inputs(names: list[str]) -> str:
    shown = [name for name in dict.fromkeys(names) if len(name) <= _LONGEST_NAME][:_MOST_INPUTS]
    return f"inputs: {{{', '.join(f'{_quoted(name)}: {{}}' for name in shown)}}}"


def _listing(name: str, parameter: str) -> str:
    return f"listing: {{parameters: {{{_quoted(name[:_LONGEST_NAME])}: {parameter}}}}}"


def _quoted(text: str) -> str:
    """Sent text stays one YAML string, whatever it holds."""
    if re.fullmatch(r"[a-z]\w*[._]\w[\w.]*", text, re.ASCII):
        return text
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').encode(errors="replace").decode()
    return '"' + "".join(each if each.isprintable() else f"\\U{ord(each):08x}" for each in escaped) + '"'
