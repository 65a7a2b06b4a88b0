"""The time of the call."""

import statistics

from envbuild.learn.priors import values as bits
from envbuild.learn.priors.names import is_blank
from envbuild.learn.synthesis.proposers.protocol import Proposals, Search
from envbuild.learn.synthesis.task import Proposal
from envbuild.learn.synthesis.values import ValueTask, clock_lag
from envbuild.rules import clock
from envbuild.rules.expressions import Logic, call
from envbuild.rules.values import UNKNOWN


def propose(task: ValueTask, search: Search) -> Proposals:
    found = [clock_lag(value, task.table.rows[row].exchange) for row, value in task.targets.items()]
    lags = [lag for lag in found if lag is not None]
    if task.mode == "read" or lags != found or (task.is_key and task.mode != "reply"):
        return
    formats = [parsed[1] for value in task.values() if (parsed := clock.parse(value))]
    written = task.field_.clock or clock.common_format(formats) or formats[0]
    # A zone's offset or a period of validity moves every value by the same round amount.
    shift = round(statistics.median(lags) / 900) * 900
    rules = [(call("now", written), bits.STEP * 2.0 * task.untimed)]
    if shift and (not task.steady or abs(shift) < 86400 or shift % 86400 == 0):
        rules.append((call("now", written, shift), bits.STEP + bits.AMENDED * task.steady))
    for atom in (atom for atom in task.nearby if atom.sent and lags[0] > 30):  # a lifetime, in seconds or a larger unit
        sent = task.table.column(atom.expr)[task.rows[0]]
        for unit in (unit for unit in (1, 60, 3600, 86400) if type(sent) is int and abs(sent * unit - lags[0]) < 60):
            rules.append((call("now", written, atom.expr if unit == 1 else call("times", atom.expr, unit)), 0))
    # A time that the client sent may be the present too, but it is not by chance that all its digits are the same.
    echoed = any(atom.sent and task.table.column(atom.expr)[task.sample] == task.values()[0] for atom in task.alike)
    for rule, size in rules:
        size += bits.IMPLAUSIBLE * (echoed and clock.resolution(written) <= 1)
        # A time that was only ever filled in, such as when something was closed, is not known to move again.
        before = [task.table.column(task.old)[row] for row in task.targets] if task.mode == "update" else [UNKNOWN]
        filled_in = all(is_blank(value) and value is not UNKNOWN for value in before)
        yield Proposal(Logic("or", (task.old, rule)) if filled_in else rule, size)
