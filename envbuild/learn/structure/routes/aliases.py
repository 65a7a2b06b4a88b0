"""Two path prefixes that front one API, such as one for programs and one for the application's own pages."""

from collections import Counter, defaultdict
from itertools import permutations

from envbuild.capture.transaction import Transaction

_LEAST_SHARED = 3
_MOST_PREFIXES = 40


def find_aliases(transactions: list[Transaction]) -> dict[str, str]:
    shapes: dict[str, dict[tuple[str, str], set[str]]] = defaultdict(lambda: defaultdict(set))
    calls: Counter[str] = Counter()
    for each in transactions:
        prefix, _, rest = each.path[1:].partition("/")
        data = each.response_body.data
        # A short or numbered rest would match between any two collections: `/users/1` and `/teams/1`.
        if each.status < 300 and type(data) is dict and sum(not part[:1].isdigit() for part in rest.split("/")) >= 2:
            shapes[prefix][each.method, rest].update(data)
            calls[prefix] += 1
    aliases: dict[str, str] = {}
    for alias, main in permutations([prefix for prefix, _ in calls.most_common(_MOST_PREFIXES)], 2):
        if (calls[alias], main) > (calls[main], alias) or not (main in alias or alias in main) or f"/{main}" in aliases:
            continue
        shared = [(keys, shapes[main][call]) for call, keys in shapes[alias].items() if call in shapes[main]]
        if len(shared) >= _LEAST_SHARED and all(ours <= theirs or theirs <= ours for ours, theirs in shared):
            aliases.setdefault(f"/{alias}", f"/{main}")
    return aliases
