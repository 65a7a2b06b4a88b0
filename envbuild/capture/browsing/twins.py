"""Hosts of one site that have the same paths but other data, such as its regions or its tenants."""

from collections.abc import Sequence

from envbuild.capture.browsing.hosts import server_of
from envbuild.capture.browsing.traffic import carries_data
from envbuild.capture.transaction import Transaction
from envbuild.wire import Pairs


def twin_origins(transactions: Sequence[Transaction], origins: Sequence[str]) -> list[str]:
    """Those that answered a read otherwise than another did, with no write in between. The first origin stays."""
    twins: set[str] = set()
    latest: dict[tuple[str, Pairs], Transaction] = {}
    for real in transactions:
        if real.method != "GET" and real.status < 400:
            # A write to one host explains a difference only in what its path is about.
            about = real.path.rstrip("/").rpartition("/")[0] if real.method != "POST" else real.path.rstrip("/")
            latest = {call: each for call, each in latest.items() if not call[0].startswith(about)}
        elif real.status == 200 and carries_data(real) and not real.cached:
            other, latest[real.path, real.query] = latest.get((real.path, real.query)), real
            if other and _host(other) != _host(real) and other.response_body.data != real.response_body.data:
                twins |= {real.origin, other.origin}
    return [each for each in origins[1:] if each in twins]


def _host(real: Transaction) -> str:
    return server_of(real.origin).rpartition("//")[2]
