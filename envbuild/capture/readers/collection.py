"""Make several captures one collection: in a fixed order, without repeats, each under a name of its own."""

from collections import Counter, defaultdict
from dataclasses import replace
from functools import cmp_to_key

from envbuild.capture.readers.timeline import start_times
from envbuild.capture.transaction import Capture, Transaction
from envbuild.diagnostic import Diagnostic
from envbuild.wire import Pairs

_Identity = tuple[float, str, str, str, Pairs, int, bytes, bytes]


def arrange(captures: list[Capture]) -> tuple[list[Capture], list[Diagnostic]]:
    """The captures earliest first, less those that another one repeats, and a warning for each of those."""
    usable, warnings = _without_repeats([capture for capture in captures if capture.transactions])
    usable.sort(key=cmp_to_key(_compare_content))
    usable.sort(key=lambda capture: (start_times(capture.transactions)[0], _name(capture)))
    taken = {_name(capture) for capture in usable}
    uses: Counter[str] = Counter()
    for capture in usable:
        name = _name(capture)
        uses[name] += 1
        if uses[name] > 1:
            while f"{name}~{uses[name]}" in taken:
                uses[name] += 1
            capture.transactions = [replace(each, capture=f"{name}~{uses[name]}") for each in capture.transactions]
    empty = [capture for capture in captures if not capture.transactions]
    return usable + sorted(empty, key=lambda capture: (capture.path.name, capture.entries)), warnings


def set_aside(capture: Capture, reason: str) -> None:
    capture.skipped += Counter({reason: len(capture.transactions)})
    capture.transactions = []


def _without_repeats(captures: list[Capture]) -> tuple[list[Capture], list[Diagnostic]]:
    kept: defaultdict[_Identity, list[Capture]] = defaultdict(list)
    warnings = []
    # Of equal captures the shortest name stays: a copy is called `shop (1).har` or `shop.har.gz`.
    for capture in sorted(captures, key=lambda each: (-len(each.transactions), len(_name(each)), _name(each))):
        alike = kept[_identity(capture.transactions[0])]
        if original := next((other for other in alike if _repeats(capture, other)), None):
            message = f"it repeats {_name(original)}, so its calls are read once"
            warnings.append(Diagnostic("duplicate-capture", message, str(capture.path), help="remove the copy"))
            original.copies.append(capture.path)
        else:
            alike.append(capture)
    return [capture for alike in kept.values() for capture in alike], warnings


def _repeats(capture: Capture, longer: Capture) -> bool:
    """Whether it is a copy, or an earlier export of a session that went on. Only recorded times can show the latter."""
    if len(capture.transactions) < len(longer.transactions) and capture.transactions[0].started is None:
        return False
    return _compare_calls(capture, longer) == 0


def _compare_calls(left: Capture, right: Capture) -> int:
    for one, other in zip(map(_identity, left.transactions), map(_identity, right.transactions), strict=False):
        if one != other:
            return -1 if one < other else 1
    return 0


def _compare_content(left: Capture, right: Capture) -> int:
    return _compare_calls(left, right) or len(left.transactions) - len(right.transactions)


def _name(capture: Capture) -> str:
    return capture.transactions[0].capture


def _identity(call: Transaction) -> _Identity:
    sent, answered = call.request_body.raw, call.response_body.raw
    return (call.started or 0, call.method, call.origin, call.path, call.query, call.status, sent, answered)
