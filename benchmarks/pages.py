"""Time to learn a session of server-rendered pages, and to serve a page after a write.

usage: python benchmarks/pages.py [--pages 200] [--writes 200]

The application is the example's. Times are CPU times, in process.
"""

import argparse
import runpy
import statistics
import tempfile
import time
from itertools import count
from pathlib import Path

import httpx

import envbuild
from envbuild.learn.run import learn

EXAMPLE = Path(__file__).parents[1] / "examples" / "lost_property"
APP, RECORDING = (runpy.run_path(str(EXAMPLE / name)) for name in ("app.py", "recording.py"))
SERVED = ["/items", "/items?q=parcel&status=waiting", "/items/3", "/items/3/edit", "/places/1"]


def parcel(number: int) -> dict[str, str]:
    return {"name": f"Parcel no. {number}", "notes": f"Tied with {number} knots", "place_id": "1", "status": "waiting"}


def record(path: Path, pages: int) -> int:
    """The example's session, and then new items until there are enough pages."""
    visitor = RECORDING["Visitor"](httpx.WSGITransport(APP["Office"]()))
    RECORDING["sign_in"](visitor, APP["USER"], APP["PASSWORD"])
    RECORDING["teach"](visitor)
    numbers = count(100)
    while (seen := sum(not each.is_redirect for each in visitor.answers)) < pages:
        visitor.open("/items/new")
        visitor.submit("Save", **parcel(next(numbers)))
        visitor.open("/items")
    visitor.write_har(path)
    return seen


def serving_times(sandbox: envbuild.Sandbox, writes: int) -> dict[str, list[float]]:
    """Each round begins with a write, so that no page comes from a cache."""
    times: dict[str, list[float]] = {address: [] for address in SERVED}
    for number in range(writes):
        written = sandbox.call("POST", "/items/new", form=parcel(1000 + number) | {"csrf_token": "any"})
        if written.status != 303:
            raise SystemExit(f"a write was not taken: {written.body.decode()}")
        for address in SERVED:
            started = time.process_time()
            answer = sandbox.call("GET", address)
            times[address].append(time.process_time() - started)
            if (answer.status, answer.source) != (200, "state"):
                raise SystemExit(f"{address} was not made from state: {answer.body.decode()}")
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pages", type=int, default=200)
    parser.add_argument("--writes", type=int, default=200)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as output:
        pages = record(capture := Path(output, "session.har"), options.pages)
        started = time.process_time()
        learn([capture], output, name="office")
        print(f"learning {pages} pages: {time.process_time() - started:.2f} s")
        times = serving_times(envbuild.load(Path(output, "office")).sandbox(), options.writes)
    for address, seconds in times.items():
        print(f"GET {address} after each of {options.writes} writes: median {statistics.median(seconds) * 1000:.2f} ms")


if __name__ == "__main__":
    main()
