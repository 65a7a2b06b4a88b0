"""The event log of a run: what its limits let it keep, and a count of what they did not."""

from collections import Counter, defaultdict

from envbuild.capture.scenario.observed import allocation, publish
from envbuild.capture.scenario.redaction import Redactor
from envbuild.capture.scenario.schema import Limits
from envbuild.jsontypes import JsonObject

TOO_MANY_TRANSACTIONS = "max-network-transactions"


class EventLog:
    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.step_index = 0
        self.items: list[JsonObject] = []
        self._allocated = 0
        self._reasons_by_kind: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._lost_by_transaction: defaultdict[str, set[tuple[str, str]]] = defaultdict(set)
        self._transactions_beyond_limit = 0

    def add(self, kind: str, fields: JsonObject) -> JsonObject | None:
        """Keep an event and return it, or count it as omitted and return None."""
        event = {"sequence": len(self.items) + 1, "step_index": self.step_index, "kind": kind, **fields}
        cost, limits = allocation(event), self.limits
        if len(self.items) >= limits.max_events:
            reason = "max-events"
        elif "method" in fields and cost > limits.max_network_metadata_allocation_bytes:
            reason = "max-network-metadata-allocation-bytes"
        elif cost > limits.max_event_allocation_bytes:
            reason = "max-event-allocation-bytes"
        elif self._allocated + cost > limits.max_total_event_allocation_bytes:
            reason = "max-total-event-allocation-bytes"
        else:
            self._allocated += cost
            self.items.append(event)
            return event
        self.omit(kind, reason, fields.get("transaction_id"))
        return None

    def omit(self, kind: str, reason: str, transaction_id: str | None = None) -> None:
        self._reasons_by_kind[kind][reason] += 1
        if reason == TOO_MANY_TRANSACTIONS:
            self._transactions_beyond_limit += kind == "request"
        elif transaction_id:
            self._lost_by_transaction[transaction_id].add((kind, reason))

    def omit_with(self, kind: str, transaction_id: str, source_kind: str) -> None:
        """Count an event that is useless because the event it refers to was omitted."""
        reason = min(why for lost, why in self._lost_by_transaction[transaction_id] if lost == source_kind)
        self.omit(kind, reason, transaction_id)

    def publish(self, redactor: Redactor) -> JsonObject:
        limit, beyond = self.limits.max_network_transactions, self._transactions_beyond_limit
        omitted_range = {
            "first_transaction_id": f"request-{limit + 1}",
            "last_transaction_id": f"request-{limit + beyond}",
            "count": beyond,
            "reason": TOO_MANY_TRANSACTIONS,
        }
        omissions = {
            "by_kind": [
                {"kind": kind, "count": reasons.total(), "reasons": sorted(reasons)}
                for kind, reasons in sorted(self._reasons_by_kind.items())
            ],
            "network_transactions": [
                {
                    "transaction_id": transaction_id,
                    "omitted_kinds": sorted({kind for kind, _ in lost}),
                    "reasons": sorted({reason for _, reason in lost}),
                }
                for transaction_id, lost in self._lost_by_transaction.items()
            ],
            "network_transaction_range": omitted_range if beyond else None,
        }
        return {
            "retained": len(self.items),
            "dropped": sum(reasons.total() for reasons in self._reasons_by_kind.values()),
            "items": publish(self.items, redactor),
            "omissions": omissions,
        }
