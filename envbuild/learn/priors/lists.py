"""What is likely of a list before any call is read. Costs are in bits; none admits or forbids a meaning."""

import re

from envbuild.names import word_set

NAMED = -6  # a role that the parameter's name states
UNNAMED = 7  # a role or a test that only the evidence suggests
CONVENTION = -3  # what the application's other lists do
MARGIN = 1.5  # rivals this close to the cheapest are kept
MISS = 24  # a call that contradicts a meaning: one strange call must not outweigh several plain ones

# Paging. A name is matched by its words, run together, or by how it ends.
ROLE_WORDS = {
    "size": word_set("limit size perpage max maxresult maxitem count take first top pagesize row n num length amount"),
    "page": word_set("page p paged pagenumber pagenum pageno pageindex"),
    "offset": word_set("offset skip start from startat startindex"),
    "cursor": word_set("cursor token after afterid marker next continue continuation bookmark"),
}
PAGE_STAKE = 16  # rows that continue another page's, and that no role accounts for
EVERY_ROW = word_set("all -1 0")  # sizes that lift the limit
USUAL_SIZES = (10, 12, 15, 20, 24, 25, 30, 40, 50, 60, 100, 200, 250, 500, 1000)
MORE_WORDS = word_set("next more")  # in an envelope: whether rows follow

# Filters.
IDLE = 4  # a parameter without effect; a filter that its name suggests costs less
NAMING = (0, 1, 2.5, 5)  # a field that a name spells, holds, shares a word with, or says nothing of
STRAY_STAKES = (10, 3)  # any row that is missing for no reason, and each doubling of such rows
WITNESS_STAKE = 4  # shown rows that all pass a test which others fail
OPERATOR_HINTS = {
    ">": word_set("after since min from newer start"),
    "<": word_set("before until max to older end"),
    "~": word_set("search q query keyword term text s match like"),
    "starts": word_set("prefix start"),
}
EVERY_VALUE = word_set("all any both *")  # words that lift a filter
# A value that reads like a keyword or an operator is not taken as plain text, unless one was recorded.
PLAIN_VALUE = r"(?!(?i:all|any|none|null|me|\*)$)[^~!<>=].*"
MOST_STATES = 8  # a field with more values is not one whose values have names

# Orders.
SORT_WORDS = word_set("sort sortby sortfield order orderby ordering")
TURN_WORDS = {"desc": word_set("desc descending reverse"), "asc": word_set("asc ascending")}
POSITION_WORDS = word_set("position priority order sort sortorder weight rank index sequence")
# Ascending and descending, for each kind of key.
KEY_COSTS = {
    "creation": (0, 0),
    "name": (1, 6),
    "position": (1, 4),
    "change": (5, 1),
    "time": (3, 1),
    "other": (6, 6),
}
PAIR_STAKE = 1.5  # two neighbouring rows whose order nothing explains

# Envelopes: how the members that state each fact are named, in lower-case letters.
FACT_NAMES = {
    name: re.compile(pattern)
    for name, pattern in {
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
        "range": r".*range",
    }.items()
}
