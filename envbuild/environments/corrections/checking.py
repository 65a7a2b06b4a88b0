"""Find the recorded calls that a correction makes wrong."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from envbuild.capture.transaction import Transaction
from envbuild.codecs.bodies import decode_body, parse_pairs
from envbuild.diagnostic import Diagnostic
from envbuild.environments.corrections.edits import Edit
from envbuild.environments.corrections.entries import Entry
from envbuild.environments.corrections.inference import rules_of
from envbuild.environments.corrections.loading import OF_WRITTEN, Overridden
from envbuild.environments.corrections.reading import Corrections
from envbuild.environments.corrections.stale import warning_at
from envbuild.environments.engine.replay.tapes import TapedCall
from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.verify.replay import Verdict, replay
from envbuild.wire import NO_BODY, first
from envbuild.wording import counted, some

CONTRADICTED = "contradicted-correction"
MOST_CITED = 4
_MOST_CHECKED = 2000  # recorded calls, by any command but `learn`
_WORDING = {"route", "variant", "name", "description"}


def newly_wrong(before: list[Verdict], after: list[Verdict]) -> list[Verdict]:
    def places(verdict: Verdict) -> set[str]:
        return {each.pointer for each in verdict.differences} if verdict.outcome == "wrong" else set()

    return [new for old, new in zip(before, after, strict=True) if places(new) - places(old)]


def contradicted(file: Path, line: int, subject: str, broken: list[Verdict]) -> Diagnostic:
    cites = list(dict.fromkeys(each.transaction.cite for each in broken))
    calls = f"{counted(len(cites), 'recorded call')} ({some(cites, MOST_CITED)})"
    advice = "it is applied all the same; `envbuild inspect CAPTURE --entry N` shows the real answer"
    return warning_at(
        CONTRADICTED, file, line, f"the correction of `{subject}` gives a wrong answer to {calls}", advice
    )


def correction_warnings(environment: Environment) -> list[Diagnostic]:
    """The corrections made on load that are stale, or that the recorded calls in the environment contradict."""
    if not isinstance(environment, Overridden):
        return []

    learned, origin = environment.learned, next(iter(environment.model.origins), "")
    # An environment keeps only the request headers that its learned rules read.
    unjudged = {each.line for each in environment.corrections.operations if _reads_headers(each)}
    steps: list[Edit | Entry] = [*environment.corrections.edits, *environment.corrections.operations]
    calls = [_as_transaction(each, origin) for each in learned.tapes().calls[:_MOST_CHECKED]] if steps else []
    found = _contradictions(learned, environment.corrections, steps, calls)
    return environment.stale + [each for each in found if each.line not in unjudged]


def check_written(learned: Environment, corrections: Corrections, calls: Sequence[Transaction]) -> list[Diagnostic]:
    """For `learn`, which has made the other corrections. A mistake raises `EnvbuildError`."""
    written = replace(corrections, renames=[], edits=[])
    if written.types or written.operations:
        Overridden(learned, written)
    found = _contradictions(learned, written, list(written.operations), calls)
    return [replace(each, pointers=(OF_WRITTEN,)) for each in found]


def _reads_headers(entry: Entry) -> bool:
    return any(path.root == "header" for rule in rules_of(entry.operation) for path in rule.paths())


def _contradictions(
    learned: Environment, corrections: Corrections, steps: list[Edit | Entry], calls: Sequence[Transaction]
) -> list[Diagnostic]:
    """Each correction is judged with those before it. Only the halves that make a call wrong are looked into."""
    if not calls or all(isinstance(each, Entry) and each.operation.model_fields_set <= _WORDING for each in steps):
        return []

    @cache
    def judged(count: int) -> list[Verdict]:
        edits = [each for each in steps[:count] if not isinstance(each, Entry)]
        entries = [each for each in steps[:count] if isinstance(each, Entry)]
        return _verdicts(Overridden(learned, replace(corrections, edits=edits, operations=entries)), calls)

    def between(low: int, high: int) -> list[Diagnostic]:
        if not (broken := newly_wrong(judged(low), judged(high))):
            return []
        if high - low > 1:
            return between(low, (low + high) // 2) + between((low + high) // 2, high)
        return [contradicted(corrections.path, steps[low].line, steps[low].label, broken)]

    return between(0, len(steps))


def _verdicts(environment: Environment, calls: Sequence[Transaction]) -> list[Verdict]:
    """Those of each capture sent along its tape, then those of the rules alone.

    On a tape every call meets the state that it was recorded in, but only written guards come before its answers.
    """
    found = []
    for tape in environment.tapes().tapes:
        found += replay(environment, [each for each in calls if each.capture == tape.name], tape.cited)
    if environment.model.start == "first":
        found += replay(environment, calls)
    return found


def _as_transaction(call: TapedCall, origin: str) -> Transaction:
    """A recorded call as far as the environment keeps it, for a check without the captures."""
    request, answer = call.request, call.answer
    path, _, query = call.target.partition("?")
    sent = decode_body(request.body, first(request.headers, "content-type") or "") if request.body else NO_BODY
    body = decode_body(answer.body(), answer.content_type) if call.is_kept else NO_BODY
    entry = int(answer.evidence.rpartition("#")[2])
    return Transaction(
        call.capture,
        entry,
        call.method,
        origin,
        path,
        answer.status,
        parse_pairs(query),
        call.headers,
        sent,
        answer.headers,
        body,
    )
