"""Learns each application of datasets/ from its captures, and replays each of its probes from the starting state.

    python benchmarks/fidelity.py [-v] [NAME...]

A dataset's unjudged.txt names fields that no capture could determine, as `field: reason`.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

import envbuild
from envbuild.review.verification import verify

DATASETS = Path(__file__).parents[1] / "datasets"
OUTCOMES = ("agree", "withheld", "blocked", "wrong")


def outcome_of(verdict, unjudged):
    if verdict.differences and all(not unjudged.isdisjoint(each.place) for each in verdict.differences):
        return "agree"
    unexplained = [each for each in verdict.differences if each.what != "withheld"]
    return "blocked" if verdict.outcome == "withheld" and unexplained else verdict.outcome


def measure(dataset, verbose):
    listed = dataset / "unjudged.txt"
    unjudged = {line.partition(":")[0] for line in listed.read_text().splitlines()} if listed.exists() else set()
    with tempfile.TemporaryDirectory() as folder:
        envbuild.learn(dataset / "captures", Path(folder), dataset.name)
        environment = envbuild.load(Path(folder, dataset.name))
        verdicts = [
            each for probe in sorted(dataset.glob("probes/*")) for each in verify(environment, [probe]).verdicts
        ]
    outcomes = [outcome_of(verdict, unjudged) for verdict in verdicts]
    for verdict, outcome in zip(verdicts, outcomes, strict=True):
        if verbose and outcome != "agree":
            call = verdict.transaction
            print(f"  {outcome}: {call.cite} {call.method} {call.path} {verdict.reason}")
            for each in verdict.differences[:5]:
                print(f"      {each.pointer}: {each.what}")
    return Counter(outcomes)


def row(name, counts):
    steps = counts.total()
    # Refusing a write blocks later steps, and must not make the share of wrong ones look smaller.
    shares = (counts[each] / (steps - counts["blocked"] if each == "wrong" else steps) for each in OUTCOMES)
    return f"{name:<14}{steps:>6}" + "".join(f"{share:>10.1%}" for share in shares)


def main():
    known = sorted(path.parent.name for path in DATASETS.glob("*/probes"))
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: {', '.join(known)}")
    parser.add_argument("-v", "--verbose", action="store_true", help="print each step that does not agree")
    arguments = parser.parse_args()
    if unknown := sorted(set(arguments.names) - set(known)):
        parser.error(f"datasets/ has no probes of {', '.join(unknown)}; choose from {', '.join(known)}")
    print(f"{'steps':>20}" + "".join(f"{each:>10}" for each in OUTCOMES))
    total = Counter()
    for name in arguments.names or known:
        counts = measure(DATASETS / name, arguments.verbose)
        total += counts
        print(row(name, counts), flush=True)
    print(row("all", total))


if __name__ == "__main__":
    main()
