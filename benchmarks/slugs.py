"""Learns slugs from every other title of each library, spells the rest, then swaps the halves.

    python benchmarks/slugs.py SLUGS.json [--few N [--telling]] [--unknown] [-v]

SLUGS.json maps a library's name to its `{title: slug}` table.
"""

import argparse
import json
import random
import re
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from envbuild.rules import slug
from envbuild.rules.slug.dialects import DIALECTS

OUTCOMES = ("right", "withheld", "wrong")
TELLING = ("[à-ÿ]", "&", "'", "[,:!?(]")


def splits(pairs, arguments):
    """The titles to learn from, and those to ask for."""
    if not arguments.few:
        yield from [(pairs[::2], pairs[1::2]), (pairs[1::2], pairs[::2])]
    for draw in range(arguments.few):
        order = random.Random(draw).sample(pairs, len(pairs))
        telling = [next(pair for pair in order if re.search(mark, pair[0])) for mark in TELLING if arguments.telling]
        shown = list(dict.fromkeys([*telling, *order]))[: 5 if telling else 3 + draw % 3]
        yield shown, [pair for pair in order if pair not in shown]


def measure(pairs, arguments):
    counts, verbose = Counter(), arguments.verbose
    for shown, hidden in splits(pairs, arguments):
        style = slug.fit(shown)
        if verbose:
            print(f"  style: {style}")
        for title, expected in hidden:
            spelled = style and slug.apply(title, style)
            outcome = "withheld" if spelled is None else "right" if spelled == expected else "wrong"
            counts[outcome] += 1
            if verbose and style and outcome != "right":
                print(f"    {outcome}: {title!r} is {expected!r}" + ("" if spelled is None else f", not {spelled!r}"))
    return counts


@contextmanager
def without_closest_dialect(pairs):
    closest = max(DIALECTS, key=lambda name: sum(slug.apply(title, name) == expected for title, expected in pairs))
    with patch.dict(DIALECTS):
        del DIALECTS[closest]
        yield


def report(name, counts):
    print(f"{name:32}" + "".join(f"{counts[outcome] / counts.total():10.1%}" for outcome in OUTCOMES))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("--few", type=int, default=0, metavar="N", help="learn N times, each from 3 to 5 titles")
    parser.add_argument("--telling", action="store_true", help="an accent, & ' and a stop are among the few")
    parser.add_argument("--unknown", action="store_true", help="hide the dialect that is closest to each library")
    parser.add_argument("-v", "--verbose", action="store_true", help="print each style and each miss")
    arguments = parser.parse_args()
    total = Counter()
    print(" " * 32 + "".join(f"{outcome:>10}" for outcome in OUTCOMES))
    for library, table in json.loads(arguments.file.read_text(encoding="utf-8")).items():
        pairs = list(table.items())
        if arguments.unknown:
            with without_closest_dialect(pairs):
                counts = measure(pairs, arguments)
        else:
            counts = measure(pairs, arguments)
        report(library, counts)
        total += counts
    report("all", total)


if __name__ == "__main__":
    main()
