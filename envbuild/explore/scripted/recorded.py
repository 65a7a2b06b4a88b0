"""What an environment alone knows of its application: the recorded calls, and the entities that were there."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from envbuild.capture.transaction import Transaction
from envbuild.codecs.bodies import decode_body, parse_pairs
from envbuild.environments.engine.messages import Request
from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.model import Operation
from envbuild.environments.survey import Survey
from envbuild.explore.drafts import Draft
from envbuild.explore.repertoire import Repertoire
from envbuild.explore.things import Thing
from envbuild.jsontypes import JsonObject
from envbuild.rules.values import Ref, as_list
from envbuild.wire import NO_BODY, first

_MOST_HELD = 60  # of one type


def recorded_calls(environment: Environment) -> Iterator[Transaction]:
    """Those on its tapes. An environment of format 1 has none, but has one example of each operation."""
    origin, taped = next(iter(environment.model.origins), ""), environment.tapes().calls
    for call in (each for each in taped if each.body):
        request, answer = call.request, call.answer
        (path, _, query), (capture, _, entry) = call.target.partition("?"), answer.evidence.rpartition("#")
        yield Transaction(
            *(capture, int(entry) if entry.isdecimal() else 0, call.method, origin, path, answer.status),
            query=parse_pairs(query),
            request_headers=call.headers,
            request_body=decode_body(request.body, first(call.headers, "content-type") or ""),
            response_headers=answer.headers,
            response_body=decode_body(answer.body(), answer.content_type) if answer.depends or call.writes else NO_BODY,
        )
    # Reads go first, since a value is known as a key only once an answer has shown it.
    operations = sorted(environment.model.operations, key=lambda each: each.kind not in ("list", "read"))
    yield from filter(None, (_example_of(environment, each, origin) for each in operations if not taped))


def _example_of(environment: Environment, operation: Operation, origin: str) -> Transaction | None:
    """With the stand-in's answer to it."""
    example = operation.example
    parts: JsonObject = {"path": example.get("path", {}), "query": example.get("sent_query", example.get("query", {}))}
    if "body" in example or example.get("sent_body"):
        parts["body"] = example.get("sent_body") or example["body"]
    is_whole = "body" in parts or not any(name.startswith("body") for name in operation.inputs)
    # The model does not say whether a structured parameter was JSON, Rison or brackets.
    is_plain = not any(isinstance(each, dict) for value in parts["query"].values() for each in as_list(value))
    if not (is_whole and is_plain) or example.get("encoding", "json") != "json":
        return None
    draft = Draft(operation.method, operation.path, parts, "json" if "body" in parts else "none")
    body, media = draft.content()
    answer = environment.sandbox().handle(Request(draft.method, draft.target, (("content-type", media),), body))
    shown = decode_body(answer.body, first(answer.headers, "content-type") or "") if answer.status < 400 else NO_BODY
    return replace(
        draft.transaction(origin), status=operation.reply.status if operation.reply else 200, response_body=shown
    )


def held_things(survey: Survey, repertoire: Repertoire) -> dict[str, list[Thing]]:
    """The entities of the starting state, each with those that it lies under."""
    above: dict[str, set[str]] = defaultdict(set)
    for example in repertoire.examples:
        above[example.type].update(each.type for each in example.having("parent"))
    things: dict[Ref, Thing] = {}

    def thing_of(ref: Ref) -> Thing:
        if ref not in things:
            thing = things[ref] = Thing(ref.type, {})
            for name in survey.model.types[ref.type].fields:
                value = survey.value(ref, name)
                if isinstance(value, Ref):
                    other = thing_of(value)
                    thing.fields |= {f"{name}.{key}": each for key, each in other.fields.items() if "." not in key}
                    if value.type in above[ref.type] - {ref.type}:
                        thing.context = other.context | {value.type: other} | thing.context
                elif type(value) in (str, int, float, bool):
                    thing.fields[name] = value
        return things[ref]

    return {name: list(map(thing_of, survey.held(name)[:_MOST_HELD])) for name in survey.model.types}
