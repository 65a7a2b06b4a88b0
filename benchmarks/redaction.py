"""Time `redact_captures` as captures and their secrets grow, beside one regular expression of all the secrets.

usage: python benchmarks/redaction.py [ENTRIES...]

Every fourth entry brings a new token. The peer is given the secrets, and only replaces their plain spelling.
"""

import json
import random
import re
import sys
import time
from pathlib import Path

from envbuild.capture.secrets import redact_captures
from envbuild.capture.transaction import Capture, Transaction
from envbuild.codecs.bodies import decode_body

PEER_UP_TO = 20_000  # its time grows with entries times secrets


def traffic(entries: int) -> tuple[Capture, list[str]]:
    chance = random.Random(0)
    tokens = [chance.randbytes(20).hex() for _ in range(entries // 4 + 1)]
    common = tuple((f"x-header-{number}", f"value {number}") for number in range(8))
    transactions = []
    for entry in range(entries):
        token = tokens[entry // 4]
        item = {"id": entry, "title": f"Item {entry}", "author": {"id": 7, "name": "Ines"}, "text": "lorem ipsum " * 12}
        answer = json.dumps(item | ({} if entry % 4 else {"access_token": token})).encode()
        transactions.append(
            Transaction(
                *("bench.har", entry, "GET", "https://shop.test", f"/items/{entry}", 200),
                request_headers=(*common, ("authorization", f"Bearer {token}")),
                response_headers=common,
                response_body=decode_body(answer, "application/json"),
            )
        )
    return Capture(Path("bench.har"), "har", entries, transactions), tokens


def with_one_expression(capture: Capture, tokens: list[str]) -> None:
    pattern = re.compile("|".join(tokens))
    for each in capture.transactions:
        pattern.sub("x", each.response_body.raw.decode())
        pattern.sub("x", each.request_headers[-1][1])


def seconds(work, *arguments) -> str:
    start = time.process_time()
    work(*arguments)
    return f"{time.process_time() - start:.2f} s"


print(f"{'entries':>8} {'secrets':>8} {'envbuild':>10} {'one regex':>10}")
for size in map(int, sys.argv[1:] or ("1000", "10000", "100000")):
    capture, tokens = traffic(size)
    peer = seconds(with_one_expression, capture, tokens) if size <= PEER_UP_TO else "-"
    print(f"{size:>8} {len(tokens):>8} {seconds(redact_captures, [capture]):>10} {peer:>10}")
