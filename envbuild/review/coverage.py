"""How much of each type is served."""

from dataclasses import dataclass

import pandas as pd

from envbuild.environments.shown import is_for_pages
from envbuild.environments.survey import STATUSES, Survey

UNTYPED = "(no type)"
_MEASURES = ("operations", "calls", "fields")


@dataclass(frozen=True)
class Share:
    served: int
    partly: int
    withheld: int

    @property
    def total(self) -> int:
        return self.served + self.partly + self.withheld

    def __str__(self) -> str:
        return f"{self.served:,} served, {self.partly:,} partly, {self.withheld:,} withheld"


class Coverage:
    """A row for each type. `calls` are the recorded calls, by the status of their operation."""

    def __init__(self, survey: Survey) -> None:
        rows = [(entry.type, "fields", entry.status, 1) for entry in survey.all_fields()]
        for operation in survey.model.operations:
            name, status = operation.type or UNTYPED, survey.status(operation)
            calls = 0 if is_for_pages(operation) else operation.calls  # Its calls are those of its page.
            rows += [(name, "operations", status, 1), (name, "calls", status, calls)]
        counts = pd.DataFrame(rows, columns=["type", "measure", "status", "count"])
        self.table = (
            counts.pivot_table("count", "type", ["measure", "status"], aggfunc="sum", fill_value=0)
            .reindex(index=[*survey.model.types, UNTYPED], fill_value=0)
            .reindex(columns=pd.MultiIndex.from_product([_MEASURES, STATUSES]), fill_value=0)
        )

    def share(self, measure: str, type_name: str | None = None) -> Share:
        rows = self.table if type_name is None else self.table.loc[[type_name]]
        return Share(*(int(rows[measure, status].sum()) for status in STATUSES))
