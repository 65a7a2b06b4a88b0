"""Plant made-up credentials and ordinary look-alikes, and count the mistakes of both kinds.

usage: python benchmarks/secret_rates.py [development|held_out]

A credential escapes if it is in any file of the environment, in `scrub`'s output, in the HAR that the recorders and
`explore` write, or in a report. A look-alike is lost if `scrub` or that HAR holds it less often than the capture did.
"""

import copy
import importlib
import json
import sys
import tempfile
from pathlib import Path
from urllib.parse import quote

import envbuild
from envbuild.capture.read import read_capture
from envbuild.capture.scenario.har import har_document, redacted_har
from envbuild.capture.scrub import scrub
from envbuild.capture.secrets.kept import kept_places


def plant(places, folder):
    """Write one capture of all the places. Returns its entries, and which of them each place made."""
    entries, made = [], {}
    for name, (value, place) in places.items():
        calls = place(value)
        calls = calls if isinstance(calls, list) else [calls]
        made[name] = range(len(entries), len(entries) + len(calls))
        entries += calls
    (folder / "planted.har").write_text(json.dumps(har_document(entries)))
    return entries, made


def escapes(places, folder):
    """The credentials that escape, each with whether a field of its call is listed as kept."""
    entries, made = plant(places, folder)
    report = envbuild.learn(folder / "planted.har", folder / "out", "app")
    scrubbed = scrub([folder / "planted.har"], folder / "out/scrubbed.har")
    written = [path.read_text(errors="replace") for path in (folder / "out").rglob("*") if path.is_file()]
    everything = "\n".join([*written, json.dumps([redacted_har(entries), report.to_json()]), repr(scrubbed)])
    calls = read_capture(folder / "out/scrubbed.har").transactions
    return {
        name: bool(kept_places(each for each in calls if each.entry in made[name]))
        for name, (value, _) in places.items()
        if value in everything or quote(value, safe="") in everything
    }


def losses(places, folder):
    entries, _ = plant(places, folder)
    scrub([folder / "planted.har"], folder / "scrubbed.har")
    before = json.dumps(entries)
    outputs = [(folder / "scrubbed.har").read_text(), json.dumps(redacted_har(copy.deepcopy(entries)))]
    return [
        name for name, (value, _) in places.items() if any(out.count(value) < before.count(value) for out in outputs)
    ]


def main(name="development"):
    if name not in ("development", "held_out"):
        sys.exit(__doc__)
    planted = importlib.import_module(f"planted.{name}")
    with tempfile.TemporaryDirectory() as folder:
        escaped, lost = escapes(planted.CREDENTIALS, Path(folder)), losses(planted.ORDINARY, Path(folder))
    print(f"{len(escaped)} of {len(planted.CREDENTIALS)} credentials escaped, {sum(escaped.values())} of them listed")
    print("".join(f"  {each}{' (listed)' * is_listed}\n" for each, is_listed in escaped.items()), end="")
    print(f"{len(lost)} of {len(planted.ORDINARY)} look-alikes were replaced")
    print("".join(f"  {each}\n" for each in lost), end="")


if __name__ == "__main__":
    main(*sys.argv[1:2])
