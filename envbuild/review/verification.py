"""Replay captures against an environment, and tabulate the verdicts for each operation."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from envbuild.capture.applications import Application, group_applications
from envbuild.capture.read import read_captures
from envbuild.capture.secrets import redact_captures
from envbuild.diagnostic import Diagnostic
from envbuild.environments.engine.calls import decode_call, with_xml_read
from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.verify.replay import Verdict, replay, replay_own_in_place
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import JsonObject

OUTCOMES = ["agree", "withheld", "wrong"]
_FORMAT = 1
_MOST_PLACES = 5
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r\n]")
_KEY_SEGMENT = re.compile(r"(?<=/)(\d+|(?=[^/]*\d)[^/]{8,})(?=/|$)")


@dataclass(frozen=True, slots=True)
class Verification:
    environment: str
    verdicts: list[Verdict]
    warnings: list[Diagnostic]

    @property
    def totals(self) -> dict[str, int]:
        counts = Counter[str](each.outcome for each in self.verdicts)
        return {"calls": len(self.verdicts), **{outcome: counts[outcome] for outcome in OUTCOMES}}

    def table(self) -> pd.DataFrame:
        """A row for each operation, those with the most wrong answers first."""
        calls = pd.DataFrame([(label(each), each.outcome) for each in self.verdicts], columns=["operation", "outcome"])
        table = pd.crosstab(calls["operation"], calls["outcome"]).reindex(columns=OUTCOMES, fill_value=0)
        table.insert(0, "calls", table.sum(axis="columns"))
        return table.reset_index().sort_values(["wrong", "operation"], ascending=[False, True])

    def drift(self) -> dict[str, dict[tuple[str, str], list[str]]]:
        """For each operation, each wrong place with how it differs, and the calls that show it. `*` is any row."""
        found: dict[str, dict[tuple[str, str], list[str]]] = {}
        for verdict in (each for each in self.verdicts if each.outcome == "wrong"):
            places = ((re.sub(r"/\d+(?=/|$)", "/*", each.pointer), each.what) for each in verdict.differences)
            for place in dict.fromkeys(places):
                found.setdefault(label(verdict), {}).setdefault(place, []).append(verdict.transaction.cite)
        return found

    def to_json(self) -> JsonObject:
        return {
            "envbuild": _FORMAT,
            "environment": self.environment,
            **self.totals,
            "replayed": self.verdicts[0].replayed,
            "operations": self.table().to_dict("records"),
            "misses": [_miss(each) for each in self.verdicts if each.outcome != "agree"],
            "warnings": [each.to_json() for each in self.warnings],
        }

    def to_csv(self) -> str:
        table, drift = self.table(), self.drift()
        table["differences"] = [
            " ".join(dict.fromkeys(at for at, _ in drift.get(name, ()))) for name in table.operation
        ]
        for column in ("operation", "differences"):
            table[column] = [f"'{text}" if _FORMULA.match(text) else text for text in table[column]]
        return table.to_csv(index=False, lineterminator="\r\n")

    def lines(self) -> list[str]:
        lines = [f"{'agree':>6} {'withheld':>8} {'wrong':>6}  operation"]
        lines += [
            f"{row.agree:>6} {row.withheld:>8} {row.wrong:>6}  {row.operation}" for row in self.table().itertuples()
        ]
        for operation, places in self.drift().items():
            lines += ["", f"wrong: {operation}"]
            for (place, what), cites in list(places.items())[:_MOST_PLACES]:
                more = f" and {len(cites) - 1} more" if len(cites) > 1 else ""
                lines.append(f"  {place}: {what} ({cites[0]}{more})")
            if len(places) > _MOST_PLACES:
                lines.append(f"  and {len(places) - _MOST_PLACES} more places, which --format json lists")
        summary = "{calls:,} calls: {agree:,} agree, {withheld:,} withheld, {wrong:,} wrong".format(**self.totals)
        own = "These are the environment's own captures, each replayed from where it began; --by-rule judges the rules."
        return [*lines, "", *([own] if self.verdicts[0].replayed else []), summary]


def verify(
    environment: Environment,
    paths: Iterable[Path],
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    origins: Sequence[str] = (),
    mask: Sequence[str] = (),
    by_rule: bool = False,
) -> Verification:
    """Raises `EnvbuildError` if the captures hold no call to a route of the environment.

    With `by_rule`, the captures that it was learned from are treated like any others.
    """
    captures, warnings = read_captures(paths)
    warnings += [warning for capture in captures for warning in capture.warnings]
    applications = group_applications(redact_captures(captures, mask).captures, include, exclude, origins)
    # The application may have moved to another host or port, so its routes tell it apart where its origin does not.
    known = set(environment.model.origins)
    routed = [each for each in applications if _routed_calls(environment, each)]
    chosen = max(
        routed, key=lambda each: (bool(known & set(each.origins)), _routed_calls(environment, each)), default=None
    )
    verdicts = (replay if by_rule else replay_own_in_place)(environment, chosen.transactions) if chosen else []
    if not verdicts:
        raise EnvbuildError(
            f"no call in {', '.join(str(each.path) for each in captures[:3])} is to a route of {environment.name}",
            "give a recording of the same application, or choose its origin with --origin",
        )
    return Verification(environment.name, verdicts, warnings)


def _routed_calls(environment: Environment, application: Application) -> int:
    calls = (
        (decode_call(each.method, each.path, each.query, each.request_headers, each.request_body), each.request_headers)
        for each in application.transactions
    )
    namespaces, router = environment.model.xml_namespaces, environment.engine.router
    return sum(bool(router.of(with_xml_read(call, namespaces), headers)[0]) for call, headers in calls)


def label(verdict: Verdict) -> str:
    if verdict.operation:
        return verdict.operation.label
    return f"{verdict.transaction.method} {_KEY_SEGMENT.sub('*', verdict.transaction.path)} (not learned)"


def _miss(verdict: Verdict) -> JsonObject:
    return {
        "operation": label(verdict),
        "capture": verdict.transaction.capture,
        "entry": verdict.transaction.entry,
        "outcome": verdict.outcome,
        "reason": verdict.reason,
        "differences": [{"pointer": each.pointer, "what": each.what} for each in verdict.differences],
    }
