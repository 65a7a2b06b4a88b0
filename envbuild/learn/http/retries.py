"""Idempotency keys: which headers hold one, and which recorded writes only repeat an earlier one."""

from collections.abc import Sequence

from envbuild.capture.transaction import Transaction
from envbuild.environments.engine.http.retries import USUAL_HEADERS


def find_retries(transactions: Sequence[Transaction]) -> tuple[dict[str, bool], set[str]]:
    """Each header with whether the application heeded it, and the citations of the retries."""
    heeded: dict[str, bool] = {}
    first_tries: dict[tuple[str, str], Transaction] = {}
    retries: dict[str, str] = {}
    for each in transactions:
        for name, key in each.request_headers if each.method != "GET" and each.status < 400 else ():
            if key and (name in USUAL_HEADERS or "idempoten" in name):
                original = first_tries.setdefault((name, key), each)
                heeded[name] = heeded.get(name, True) and _outcome(original) == _outcome(each)
                retries |= {each.cite: name} if original is not each else {}
    return heeded, {cite for cite, name in retries.items() if heeded[name]}


def _outcome(transaction: Transaction) -> object:
    return transaction.method, transaction.path, transaction.response_body.data
