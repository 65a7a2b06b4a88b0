"""What is likely of a list before any call is read. Costs are in bits; none admits or forbids a meaning."""

import re
from functools import lru_cache

from envbuild.environments.engine.clauses import operator_named
from envbuild.environments.engine.queries import plain_name
from envbuild.learn.priors.names import PERSON_WORDS, is_name_like, names_a_change, related, stem, tail
from envbuild.names import word_set, words, words_as_written

NAMED = -6  # a role that the parameter's name states
UNNAMED = 7  # a role or a test that only the evidence suggests
CONVENTION = -3  # what the application's other lists do
MARGIN = 1.5  # rivals this close to the cheapest are kept
MISS = 24  # a call that contradicts a filter: one strange call must not outweigh several plain ones

_ROLE_WORDS = {
    "size": word_set("limit size pagesize perpage max maxresult maxitem count take first top row n num length amount"),
    "page": word_set("page p paged pagenumber pagenum pageno pageindex"),
    "offset": word_set("offset skip start from startat startindex"),
    "cursor": word_set("cursor token after afterid marker next continue continuation bookmark"),
}
PAGE_STAKES = (5, 16)  # a row, or several, that continue another page's and that no role accounts for
EVERY_ROW = word_set("all -1 0")  # sizes that lift the limit
USUAL_SIZES = (10, 12, 15, 20, 24, 25, 30, 40, 50, 60, 100, 200, 250, 500, 1000)
MORE_WORDS = word_set("next more")  # in an envelope: whether rows follow

IDLE = 4  # a parameter without effect; a filter that its name suggests costs less
SPELLED, HELD, SHARED, SILENT = 0, 1, 2.5, 5  # a field that a name spells, holds, shares a word with, or does not
STRAY_STAKES = (10, 3)  # any row that is missing for no reason, and each doubling of such rows
WITNESS_STAKE = 4  # shown rows that all pass a test which others fail
STRANGER = 15  # an entity that a list leaves out for no reason that its fields show
STATE_COSTS = (6, 2)  # that a list hides by some field, or by one that is named for a stage of life
MOST_STATES = 8  # a field with more values is not one whose values have names
# Each operator, where the parameter's name states none. Equality is by far the most usual.
OPERATOR_COSTS = {"=": 0, "all": 1, "~": 1, "like": 3, "starts": 4, "!=": 5, "ends": 6, "regex": 6, "null": 6}
OPERATOR_COSTS |= {"exists": 6} | dict.fromkeys((">=", ">", "<=", "<"), 3)
_OPERATOR_HINTS = {
    ">": word_set("after since min from newer start"),
    "<": word_set("before until max to older end"),
    "~": word_set("search q query keyword term text s match like"),
    "starts": word_set("prefix start"),
}
# How a query language may read its signs.
DIALECTS = ({",": "or"}, {",": "and"}, {":": "~"}, {"=": "~"}, {"~": "regex"}, {"like": "glob"}, {"like": "~"})
EVERY_VALUE = word_set("all any both *")  # words that lift a filter
# A value that reads like a keyword or an operator is not taken as plain text, unless one was recorded.
PLAIN_VALUE = r"(?!(?i:all|any|none|null|me|\*)$)[^~!<>=].*"
KEY_VALUE = r"\d+|[\da-fA-F-]{16,}"  # what a filter that was never sent may be asked: one generated key

SORT_WORDS = word_set("sort sortby sortfield order orderby ordering")
TURN_WORDS = {"desc": word_set("desc descending reverse"), "asc": word_set("asc ascending")}
POSITION_WORDS = word_set("position priority order sort sortorder weight rank index sequence")
PAIR_STAKES = (0.5, 1.5)  # two rows whose order nothing explains: across the end of a page, or neighbours
NO_ORDER = 3  # an order that is not known; it beats one that chance could have made fit

# How the members of an envelope that state each fact are named, in lower-case letters.
_FACT_NAMES = {
    "total": r"(?!.*page).*(total|count|found|hits).*|num(results|items|rows)|body",
    "pages": r".*pages|.*(total|last)page|.*page(count|total)",
    "number": r"x?(current)?page(number)?|number",
    "size": r"(?!.*rate).*(limit|size|perpage|maxresults)",
    "offset": r"offset|skip|start(at|index)?",
    "length": r"(item|result)?count|size|length|numberofelements",
    "more": r".*(more|hasnext|truncated).*",
    "last": r"(is)?last(page)?(url)?|done",
    "first": r"(is)?first(page)?(url)?",
    "earlier": r"hasprev.*",
    "next": r"(?!has).*next.*",
    "previous": r"(?!has).*prev.*",
    "cursor": r"(?!.*(prev|start|before)).*(cursor|token|after|marker|continu|bookmark).*",
    "start cursor": r"(start|first)cursor",
    "range": r".*range",
}


def turns_pages(parameter: str) -> bool:
    return "".join(words(parameter)) in _ROLE_WORDS["page"]


def states_fact(place: str, fact: str) -> bool:
    """Whether a member of an envelope, or a header, is named as one that states the fact."""
    name = re.sub(r"[^a-z]", "", place.rpartition("/")[2].lower())
    return bool(re.fullmatch(_FACT_NAMES.get(fact, f"{re.escape(fact.lower())}s?"), name))


def role_cost(said: str, role: str, names_a_field: bool) -> float:
    """A paging role for a parameter that is called so: by all its words, or by how it ends."""
    if not _ROLE_WORDS[role].isdisjoint("".join(words(each)) for each in (said, tail(said))):
        return NAMED + names_a_field
    ending = any(tail(said).endswith(each) for each in _ROLE_WORDS[role] if len(each) > 3)
    return (SHARED if names_a_field else NAMED + 2) if ending else UNNAMED


@lru_cache(maxsize=65536)
def naming(said: str, subject: str, linked: str = "", by_key: bool = True) -> float:
    """Reading a parameter's name as that of a subject, which may be a key or another field of a `linked` type."""
    head, _, rest = subject.partition(".")
    if plain_name(subject) in map(plain_name, (said, *said.split("."))):
        return SPELLED
    if tail(said) == tail(subject) != "id" and not linked:
        return SPELLED
    if linked and not (by_key or is_name_like(rest) or related(said, rest)):
        return SILENT
    glued = len(stem(head)) > 3 and plain_name(stem(head)) in plain_name(said)
    if glued or set(stem(head).split("_")) <= set(words(said)) - {"id"}:
        return HELD
    people = PERSON_WORDS.intersection(words(said)) and PERSON_WORDS.intersection(words(head))
    return SHARED if related(said, subject) or (linked and (people or related(said, linked))) else SILENT


def hinted_operators(said: str) -> set[str]:
    return {operator for operator, hints in _OPERATOR_HINTS.items() if hints.intersection(words(said))}


def operator_costs(said: str) -> dict[str, float]:
    """Each operator for a parameter that is called so. One that the name states or hints makes the others unlikely."""
    stated = {operator_named(word) for word in (*words_as_written(said), *re.findall(r"\w+", said))} - {None}
    stated |= {"~"} if "like" in stated else set()
    hinted, surprise = hinted_operators(said), 3 * bool(stated or hinted_operators(tail(said)))
    return {
        operator: usual / 100 + (0 if operator in stated else 1 if operator.rstrip("=") in hinted else usual + surprise)
        for operator, usual in OPERATOR_COSTS.items()
    }


PROSE, PROSE_FIELDS = 4, word_set("content description body notes text")  # no list is sorted by these unasked


def key_costs(name: str, is_time: bool, distinct: bool) -> tuple[float, float]:
    """That a list is sorted by a field unasked, upwards and downwards."""
    if name == "#":
        return 0, 0
    if is_time:  # A time of creation only repeats the order of creation, so beside that it is no rival.
        return (5, 1) if names_a_change(name) else (2, 2) if "creat" in name.lower() else (3, 1)
    if POSITION_WORDS.intersection(words(name)):
        return 1, 4
    named = distinct and is_name_like(name.rpartition(">")[2].partition(".")[0])
    return (1 + 2 * (">" in name or tail(name) == "slug"), 6) if named else (6, 6)


def word_cost(word: str, name: str, descending: bool) -> float | None:
    """That a sort word stands for a field, if their names are alike at all."""
    alike = (
        related(word, name) or plain_name(word) in plain_name(name) or (names_a_change(word) and names_a_change(name))
    )
    return -2 + 3 * descending if alike else None
