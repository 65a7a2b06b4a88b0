"""Time and memory of `envbuild learn`, beside mitmproxy2swagger and a plain `json.load` of the same file.

usage: python benchmarks/learning.py [FOLDER] [--peer PATH] [--entries 100000] [--only PART]...

The files repeat the HAR captures in FOLDER with fresh ids. Each measurement is the CPU time of a process of its own,
start-up included. mitmproxy2swagger pins its dependencies, so install it in a virtual environment of its own.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import IO, NamedTuple

from reading import with_assets, write_har
from repeating import Entry, Session

DATASETS = Path(__file__).parents[1] / "datasets"
SCENARIO = DATASETS / "wordpress-scenario" / "tags.scenario.json"
ENVBUILD = (sys.executable, "-m", "envbuild")
PARTS = ("peer", "growth", "assets", "start-up")
LOAD = "import json, os, sys; held = json.load(open(sys.argv[1], encoding='utf-8')); os._exit(0)"
STARTS = 5


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def measure(*command: str | Path, accepted: tuple[int, ...] = (0,), output: IO[bytes] | None = None) -> Cost:
    with tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(command, stdout=output or subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in accepted:
            errors.seek(0)
            raise SystemExit(f"{' '.join(map(str, command))} failed:\n{errors.read().decode()[-2000:]}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6)


def learn(path: Path) -> Cost:
    """Fails unless what was learned answers: every call that was sent again, and some of them by its rules."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as report:
        cost = measure(*ENVBUILD, "learn", path, "--output", folder, "--json", output=report)
        report.seek(0)
        learned = json.load(report)
    faults = [each["message"] for each in learned["warnings"] if each["code"] == "learning-failed"]
    reproduced = learned["environments"][0]["reproduced"]
    faults += [f"{each['call']}: {each['reason']}" for each in reproduced["missed"] if "envbuild" in each["reason"]]
    if faults or not reproduced["by_rule"]:
        raise SystemExit(f"what was learned does not answer: {next(iter(faults), 'no call is answered by rule')}")
    return cost


def learn_entries(entries: Iterable[Entry]) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        return learn(write_har(Path(folder, "calls.har"), entries))


def extract_schema(peer: str, path: Path, origin: str) -> Cost:
    """The first pass lists the paths, each marked `ignore:`. The second describes those that the user unmarked."""
    schema = path.with_suffix(".yaml")
    command = (peer, "--input", path, "--output", schema, "--api-prefix", origin, "--format", "har")
    first = measure(*command, "--suppress-params")
    schema.write_text(schema.read_text(encoding="utf-8").replace("ignore:", ""), encoding="utf-8")
    second = measure(*command, "--suppress-params")
    return Cost(first.seconds + second.seconds, max(first.megabytes, second.megabytes))


def compare(session: Session, entries: int, peer: str) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        path = write_har(Path(folder, "calls.har"), session.repeated(entries))
        print(f"{entries:,} calls ({path.stat().st_size / 1e6:,.0f} MB)")
        learning = learn(path)
        show("envbuild learn", learning)
        plain = measure(sys.executable, "-c", LOAD, path)
        show("json.load", plain, f"learning takes {learning.seconds / plain.seconds:.1f} times as long")
        schema = extract_schema(peer, path, session.origin)
        show("mitmproxy2swagger", schema, f"learning takes {learning.seconds / schema.seconds:.2f} times as long")
    return learning


def grow(session: Session, entries: int, largest: Cost | None) -> None:
    """`largest` is the cost of learning `entries` calls, if that has been measured already."""
    print("ten times as many (target: at most 12 times the time)")
    for name, small, large in (
        ("entries", session.repeated(entries // 10), largest or session.repeated(entries)),
        ("entities", session.with_longer_lists(10), session.with_longer_lists(100)),
        ("routes", session.with_more_routes(2), session.with_more_routes(20)),
    ):
        before, after = learn_entries(small), large if isinstance(large, Cost) else learn_entries(large)
        show(name, after, f"{after.seconds / before.seconds:.1f} times the {before.seconds:.1f} s of a tenth")


def start_up() -> None:
    print(f"start-up, best of {STARTS} (target: under 0.4 s)")
    for arguments in (("--help",), ("validate", str(SCENARIO)), ("lint", str(SCENARIO))):
        show(arguments[0], min(measure(*ENVBUILD, *arguments, accepted=(0, 1)) for _ in range(STARTS)))


def show(name: str, cost: Cost, remark: str = "") -> None:
    print(
        f"  {name:<18} {cost.seconds:7.2f} s of CPU  {cost.megabytes:6,.0f} MB at peak  {remark}".rstrip(), flush=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path, default=DATASETS / "mlflow-client", metavar="FOLDER")
    parser.add_argument("--peer", default="mitmproxy2swagger", metavar="PATH", help="the mitmproxy2swagger command")
    parser.add_argument("--entries", type=int, default=100_000)
    parser.add_argument("--asset-megabytes", type=int, default=1024)
    parser.add_argument("--only", action="append", choices=PARTS, help="run this part only; may be repeated")
    options = parser.parse_args()
    parts = options.only or PARTS
    if "peer" in parts and not shutil.which(options.peer):
        parser.error(f"cannot find {options.peer}: install mitmproxy2swagger and give its path with --peer")
    session = Session(options.folder)
    # A child's peak counts from the size of its parent, so the smallest are measured first.
    if "start-up" in parts:
        start_up()
    if "assets" in parts:
        print(f"{options.asset_megabytes:,} MiB, mostly assets (target: under 500 MB)")
        show("envbuild learn", learn_entries(with_assets(session.repeated(sys.maxsize), options.asset_megabytes)))
    largest = compare(session, options.entries, options.peer) if "peer" in parts else None
    if "growth" in parts:
        grow(session, options.entries, largest)


if __name__ == "__main__":
    main()
