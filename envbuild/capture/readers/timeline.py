"""Put transactions in the order they started, and give each revalidation the body that it confirmed."""

from collections.abc import Sequence
from dataclasses import replace

from envbuild.capture.readers.exchange import instant
from envbuild.capture.transaction import Transaction
from envbuild.wire import Pairs, first

_CONDITIONS = ("if-none-match", "if-modified-since")


def start_times(transactions: Sequence[Transaction]) -> list[float]:
    """When each started. One without a time takes that of the one before, so it keeps its place in the file."""
    latest = next((each.started for each in transactions if each.started is not None), None)
    if latest is None:
        dates = (instant(first(each.response_headers, "date")) for each in transactions)
        latest = next(filter(None, dates), float("inf"))
    times = []
    for transaction in transactions:
        latest = latest if transaction.started is None else transaction.started
        times.append(latest)
    return times


def in_start_order(transactions: Sequence[Transaction]) -> list[Transaction]:
    times = start_times(transactions)
    return [transactions[index] for index in sorted(range(len(times)), key=times.__getitem__)]


def resolve_revalidations(transactions: list[Transaction]) -> list[Transaction]:
    """Make each 304 the 200 that an unconditional request would have had; drop one whose body nothing shows."""
    if not any(transaction.status == 304 for transaction in transactions):
        return transactions
    latest: dict[tuple[str, str, Pairs], Transaction] = {}
    resolved = []
    for transaction in transactions:
        address = (transaction.origin, transaction.path, transaction.query)
        if transaction.status == 304 and transaction.method in ("GET", "HEAD"):
            confirmed = _confirmed(transaction, latest.get(address))
            if confirmed is None:
                continue
            transaction = confirmed
        if transaction.status == 200 and transaction.method == "GET":
            latest[address] = transaction
        resolved.append(transaction)
    return resolved


def _confirmed(revalidation: Transaction, earlier: Transaction | None) -> Transaction | None:
    body, headers = revalidation.response_body, revalidation.response_headers
    if not body.raw:
        if earlier is None or revalidation.method == "HEAD" or not _same_version(revalidation, earlier):
            return None
        body = earlier.response_body
        headers = tuple(header for header in headers if header[0] != "content-type")
        renewed = {"set-cookie", *(name for name, _ in headers)}
        headers += tuple(header for header in earlier.response_headers if header[0] not in renewed)
    sent = tuple(header for header in revalidation.request_headers if header[0] not in _CONDITIONS)
    return replace(revalidation, status=200, request_headers=sent, response_headers=headers, response_body=body)


def _same_version(revalidation: Transaction, earlier: Transaction) -> bool:
    tag = first(earlier.response_headers, "etag")
    named = [first(revalidation.response_headers, "etag"), first(revalidation.request_headers, "if-none-match")]
    return not tag or not any(named) or any(tag.removeprefix("W/") in each for each in named if each)
