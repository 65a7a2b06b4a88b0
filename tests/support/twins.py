"""Ask an application and its stand-in the same calls, and compare their answers without envbuild's own comparator."""

import copy
import json
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

import envbuild
from tests.support.recorder import Call, record, remember

_TOKEN = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?<![0-9a-z])(?!\d+\b)[0-9a-f]{12,}")
_RECORDING_DAY = re.compile(
    r"(?:2026-03-02|02 Mar 2026|02/03/2026)[T ]\d\d:\d\d(?::\d\d)?(?:\.\d+)?|\b17724\d{5}(?:\d{3})?\b"
)
_JUDGED_HEADERS = ("location", "x-total-count")


def learned(application, calls, **options):
    """The stand-in learned from a recording of `calls`. The application is left as it was."""
    with tempfile.TemporaryDirectory() as folder:
        capture = record(Path(folder, "session.har"), copy.deepcopy(application), calls)
        envbuild.learn([capture], Path(folder, "out"), "app", **options)
        environment = envbuild.load(Path(folder, "out/app"))
        assert not [each for each in environment.model.warnings if each["code"] == "learning-failed"]
        for recording in environment.recordings:
            recording.body()  # read before the folder goes
    return Lesson(application, environment)


@dataclass
class Lesson:
    application: object
    environment: object

    def twins(self, **options):
        return Twins(copy.deepcopy(self.application), self.environment.sandbox(**options))


@dataclass
class Comparison:
    call: Call
    outcome: str
    expected: dict
    actual: dict
    answer: object

    def __str__(self):
        call = f"{self.call.line} {'' if self.call.body is None else json.dumps(self.call.body)}"
        return (
            f"{self.outcome}: {call}\n  expected {self.expected}\n  actual   {self.actual} {self.answer.withheld or ''}"
        )


class Twins:
    def __init__(self, application, sandbox):
        self.application, self.sandbox = application, sandbox
        self._held = repr(vars(application))
        self._saved, self._tokens = ({}, {}), ([], [])

    def compare(self, written):
        theirs, ours = (Call.of(written).filled(saved) for saved in self._saved)
        reply = self.application.handle(*theirs.line.split(" ", 1), theirs.body, theirs.headers)
        body, headers = ours.encoded()
        answer = self.sandbox.handle(envbuild.Request(*ours.line.split(" ", 1), tuple(headers.items()), body))
        is_json = isinstance(reply.body, dict | list) or answer.source == "withheld"
        data = answer.json() if is_json and answer.body[:1] in (b"{", b"[") else None
        remember(self._saved[0], reply.body, reply.headers.get("set-cookie"))
        remember(self._saved[1], data, answer.header("set-cookie"))
        names = [name for name in _JUDGED_HEADERS if name in reply.headers]
        expected = {"status": reply.status, **{name: reply.headers[name] for name in names}}
        actual = {"status": answer.status, **{name: answer.header(name) for name in names}}
        if is_json:
            expected["body"], actual["body"] = copy.deepcopy(reply.body), data
        misses = set(self._misses(expected, actual, ""))
        admitted = answer.source == "withheld" or misses <= {f"/body{each}" for each in answer.withheld}
        outcome = "agree" if not misses else "withheld" if admitted else "wrong"
        return Comparison(theirs, outcome, expected, actual, answer)

    def agree(self, *calls):
        """Every call gets the application's whole answer."""
        for call in calls:
            if (comparison := self.compare(call)).outcome != "agree":
                pytest.fail(str(comparison), pytrace=False)

    def withhold(self, call, field=None):
        """The call is refused, or answered rightly but for withheld fields, `field` among them."""
        comparison = self.compare(call)
        refused = comparison.answer.source == "withheld"
        if comparison.outcome != "withheld" or not (refused or field in comparison.answer.withheld):
            pytest.fail(f"{field or 'the call'} should be withheld, but {comparison}", pytrace=False)

    def never_wrong(self, *calls, answered=1):
        """No answer is wrong, and at least `answered` calls get one, whole or with withheld fields.

        The comparison ends at the first refused write, after which the two states differ.
        """
        assert answered > 0, "a stand-in that refuses everything is never wrong"
        refused, compared = [], 0
        for call in calls:
            comparison = self.compare(call)
            compared += 1
            if comparison.outcome == "wrong":
                pytest.fail(str(comparison), pytrace=False)
            if comparison.answer.source == "withheld":
                refused.append(comparison)
                if not comparison.call.line.startswith("GET"):
                    break
        if compared - len(refused) < answered:
            shortfall = f"{compared - len(refused)} of {len(calls)} calls were answered, and {answered} must be"
            pytest.fail("\n".join([shortfall, *map(str, refused)]), pytrace=False)

    def _misses(self, expected, actual, pointer):
        if isinstance(expected, dict) and isinstance(actual, dict):
            for name in expected | actual:
                yield from self._misses(expected.get(name, ...), actual.get(name, ...), f"{pointer}/{name}")
        elif isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
            for at, pair in enumerate(zip(expected, actual, strict=True)):
                yield from self._misses(*pair, f"{pointer}/{at}")
        elif "cursor" in pointer and isinstance(expected, str) and isinstance(actual, str):
            return
        elif repr(expected) != repr(actual) and (actual is None or self._form(expected, 0) != self._form(actual, 1)):
            yield pointer

    def _form(self, value, side):
        """A value with its new tokens numbered as they first appeared, and its new times reduced to their format."""

        def numbered(found):
            seen = self._tokens[side]
            if found[0] in self._held:
                return found[0]
            if found[0] not in seen:
                seen.append(found[0])
            return f"token {seen.index(found[0])} of {len(found[0])}"

        return _RECORDING_DAY.sub(lambda found: re.sub(r"\d", "0", found[0]), _TOKEN.sub(numbered, repr(value)))


def cases(names, table):
    """Parametrize a test by a table whose keys name the behaviours."""
    return pytest.mark.parametrize(names, table.values(), ids=list(table))
