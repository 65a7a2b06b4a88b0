"""Group captured traffic into applications, setting aside what belongs to none."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from envbuild.capture.browsing.hosts import folder_name, is_collector
from envbuild.capture.browsing.ownership import find_owners
from envbuild.capture.browsing.patterns import Pattern, resolve_origins
from envbuild.capture.browsing.traffic import is_asset, is_beacon, is_preflight
from envbuild.capture.browsing.twins import twin_origins
from envbuild.capture.readers.timeline import start_times
from envbuild.capture.transaction import Capture, Transaction
from envbuild.errors import EnvbuildError

__all__ = ["Application", "group_applications", "is_asset"]

# Why a transaction is set aside. These words are keys of `Capture.skipped`.
_EXCLUDED = "excluded"
_NOT_INCLUDED = "not included"
_PREFLIGHT = "preflight"
_BEACON = "beacon"
_THIRD_PARTY = "third-party origin"
_REASONS = (_EXCLUDED, _NOT_INCLUDED, _PREFLIGHT, _BEACON, _THIRD_PARTY)


@dataclass(slots=True)
class Application:
    name: str  # safe as a folder's name, and unique among the applications of one call
    origins: list[str]  # the main one first
    transactions: list[Transaction]  # in the order they started
    elsewhere: list[str] = field(default_factory=list)  # the site's origins that are set apart from it, as twins
    unheeded: list[Transaction] = field(default_factory=list)  # its beacons and preflights: only a replay needs them


def group_applications(
    captures: Iterable[Capture], include: Sequence[str] = (), exclude: Sequence[str] = (), origins: Sequence[str] = ()
) -> list[Application]:
    """The applications in `captures`, the main one first. What is set aside is counted in each `Capture.skipped`.

    With `include`, only matching calls are kept, and `exclude` wins over it. With `origins`, those origins are
    the one application. Raises `EnvbuildError` if no call is left.
    """
    captures = list(captures)
    choice = _Choice(captures, include, exclude, origins)
    timed: defaultdict[str, list[tuple[float, Transaction]]] = defaultdict(list)
    set_aside: Counter[str] = Counter()
    unheeded: list[Transaction] = []
    for capture in sorted(captures, key=lambda each: [first.capture for first in each.transactions[:1]]):
        skipped: Counter[str] = Counter()
        for time, transaction in zip(start_times(capture.transactions), capture.transactions, strict=True):
            if reason := choice.reason_to_skip(transaction):
                skipped[reason] += 1
                unheeded += [transaction] if reason in (_PREFLIGHT, _BEACON) else []
            else:
                timed[choice.owner(transaction.origin)].append((time, transaction))
        for reason in _REASONS:  # Grouping the same captures again must not count twice.
            del capture.skipped[reason]
        capture.skipped.update(skipped)
        set_aside += skipped
    if not timed:
        reasons = ", ".join(f"{reason}: {count}" for reason, count in sorted(set_aside.items()))
        next_step = "check --include, --exclude and --origin against what `envbuild inspect CAPTURE` lists"
        raise EnvbuildError(f"no call is left to learn from ({reasons or 'the captures are empty'})", next_step)
    applications = [_application(main, calls) for main, calls in sorted(timed.items())]
    applications.sort(key=_size, reverse=True)
    applications = [part for each in applications for part in ([each] if origins else _apart(each))]
    for application in applications:
        application.unheeded = [each for each in unheeded if each.origin in application.origins]
    _make_names_unique(applications)
    return applications


class _Choice:
    """Which calls are kept and whose they are, by the user's options and else by how the captures use each origin."""

    def __init__(
        self, captures: list[Capture], include: Sequence[str], exclude: Sequence[str], origins: Sequence[str]
    ) -> None:
        self._include, self._exclude = list(map(Pattern, include)), list(map(Pattern, exclude))
        if origins:
            chosen = resolve_origins(origins, {each.origin for capture in captures for each in capture.transactions})
            self._owners = dict.fromkeys(chosen, chosen[0])
        else:
            calls = [[each for each in capture.transactions if not _is_noise(each)] for capture in captures]
            self._owners = find_owners(calls)
        self._only_owned = bool(origins)

    def owner(self, origin: str) -> str:
        return self._owners.get(origin, origin)

    def reason_to_skip(self, transaction: Transaction) -> str | None:
        if self._exclude and any(pattern.matches(transaction) for pattern in self._exclude):
            return _EXCLUDED
        wanted_by = [pattern for pattern in self._include if pattern.matches(transaction)]
        if self._include and not wanted_by:
            return _NOT_INCLUDED
        if is_preflight(transaction):
            return _PREFLIGHT
        if transaction.origin in self._owners:
            return _BEACON if is_beacon(transaction) and not wanted_by else None
        if not self._only_owned and any(pattern.names_host for pattern in wanted_by):
            return None
        return _BEACON if is_beacon(transaction) or is_collector(transaction.origin) else _THIRD_PARTY


def _is_noise(transaction: Transaction) -> bool:
    return is_preflight(transaction) or is_beacon(transaction)


def _application(main: str, calls: list[tuple[float, Transaction]]) -> Application:
    transactions = [transaction for _, transaction in sorted(calls, key=lambda call: call[0])]
    counts = Counter(transaction.origin for transaction in transactions)
    origins = sorted(counts, key=lambda origin: (origin != main, -counts[origin], origin))
    return Application(folder_name(origins[0]), origins, transactions)


def _apart(application: Application) -> list[Application]:
    """The application, and then each of its hosts that answers a call of another one in its own way."""
    twins = twin_origins(application.transactions, application.origins) if len(application.origins) > 1 else []
    parts = []
    for origins in [[each for each in application.origins if each not in twins], *([each] for each in twins)]:
        own = (
            [each for each in application.transactions if each.origin in origins] if twins else application.transactions
        )
        elsewhere = [each for each in application.origins if each not in origins]
        parts.append(Application(folder_name(origins[0]), origins, own, elsewhere))
    return parts


def _size(application: Application) -> tuple[int, int]:
    """Distinct calls first, so that a tab left polling does not become the main application."""
    distinct = {(each.method, each.path) for each in application.transactions if not is_asset(each)}
    return len(distinct), len(application.transactions)


def _make_names_unique(applications: list[Application]) -> None:
    taken: set[str] = set()
    for application in applications:
        name, number = application.name, 1
        while application.name in taken:
            number += 1
            application.name = f"{name}-{number}"
        taken.add(application.name)
