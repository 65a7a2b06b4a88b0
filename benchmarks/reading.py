"""Time and memory of reading a HAR, beside a plain `json.load` of the same file.

usage: python benchmarks/reading.py HAR... [--entries 100000] [--asset-megabytes 1024]

The first file repeats the given captures' calls with fresh ids, so that no two bodies are equal. The second is
mostly distinct assets. Each measurement runs in a process of its own.
"""

import argparse
import base64
import itertools
import json
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

READERS = {
    "json.load": ("import json", "json.load(open(path, encoding='utf-8'))"),
    "envbuild": (
        "from envbuild.capture.applications import group_applications\nfrom envbuild.capture.read import read_captures",
        "group_applications(read_captures([path])[0])",
    ),
}
MEASURE = """
import os, pathlib, resource, sys, time
{imports}
path = pathlib.Path(sys.argv[1])
start = time.process_time()
result = {call}
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(time.process_time() - start, peak, flush=True)
os._exit(0)
"""


def with_fresh_ids(entries: list[dict]) -> Iterator[dict]:
    for number, entry in enumerate(itertools.cycle(entries)):
        content = dict(entry["response"]["content"])
        content["text"] = content["text"].replace("{", f'{{"trace":{number},', 1)
        content["size"] = len(content["text"].encode())
        started = datetime(2030, 1, 1, tzinfo=UTC) + timedelta(seconds=number)
        yield entry | {"startedDateTime": started.isoformat(), "response": entry["response"] | {"content": content}}


def with_assets(calls: Iterator[dict], megabytes: int) -> Iterator[dict]:
    chance = random.Random(1)
    written = 0
    while written < megabytes * 2**20:
        call = next(calls)
        text = base64.b64encode(chance.randbytes(chance.choice([5_000, 50_000, 400_000, 3_000_000]))).decode()
        kinds = [{"mimeType": "image/png", "encoding": "base64"}, {"mimeType": "text/javascript"}]
        request = {"method": "GET", "url": "/".join([*call["request"]["url"].split("/")[:3], f"static/{written}"])}
        yield call
        yield call | {"request": request, "response": {"status": 200, "content": chance.choice(kinds) | {"text": text}}}
        written += len(text)


def write_har(path: Path, entries: Iterable[dict]) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.write('{"log": {"version": "1.2", "entries": [\n')
        file.writelines((",\n" if number else "") + json.dumps(entry) for number, entry in enumerate(entries))
        file.write("]}}")
    return path


def report(title: str, path: Path) -> None:
    print(f"{title} ({path.stat().st_size / 1e6:,.0f} MB)")
    baseline = None
    for name, (imports, call) in READERS.items():
        command = [sys.executable, "-c", MEASURE.format(imports=imports, call=call), str(path)]
        seconds, peak = map(float, subprocess.run(command, check=True, capture_output=True).stdout.split())
        baseline = baseline or seconds
        print(f"  {name:<10} {seconds:6.1f} s of CPU  {seconds / baseline:4.1f}x  {peak / 1e6:6,.0f} MB at peak")
    path.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("captures", nargs="+", type=Path, metavar="HAR")
    parser.add_argument("--entries", type=int, default=100_000)
    parser.add_argument("--asset-megabytes", type=int, default=1024)
    options = parser.parse_args()
    recorded = [entry for path in options.captures for entry in json.loads(path.read_bytes())["log"]["entries"]]
    calls = [entry for entry in recorded if entry["response"]["content"].get("text", "").startswith(('{"', '[{"'))]
    with tempfile.TemporaryDirectory() as folder:
        if options.entries:
            entries = itertools.islice(with_fresh_ids(calls), options.entries)
            report(f"{options.entries:,} calls", write_har(Path(folder, "calls.har"), entries))
        if options.asset_megabytes:
            entries = with_assets(with_fresh_ids(calls), options.asset_megabytes)
            report("mostly assets", write_har(Path(folder, "assets.har"), entries))


if __name__ == "__main__":
    main()
