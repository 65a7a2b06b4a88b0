"""Which parameters page and sort a list. Names propose them; the recorded pages then have to bear them out."""

import re
from collections import defaultdict

from envbuild.environments.engine.queries import is_descending
from envbuild.environments.model import Listing, Parameter, Role
from envbuild.jsontypes import Json, JsonObject
from envbuild.learn.lists.samples import Sample
from envbuild.learn.priors.names import tail
from envbuild.names import words
from envbuild.rules.values import as_text

USUAL_SIZES = (5, 10, 12, 15, 20, 24, 25, 30, 40, 50, 60, 100, 200, 250, 500, 1000)
_SIZE = frozenset(
    [
        "limit",
        "per_page",
        "perpage",
        "page_size",
        "pagesize",
        "size",
        "max_result",
        "count",
        "take",
        "first",
        "top",
        "row",
        "n",
        "length",
        "max",
        "item_per_page",
        "page_limit",
        "max_item",
        "row_per_page",
        "result_per_page",
        "num",
    ]
)
_PAGE = frozenset(
    ["page", "page_number", "p", "page_num", "pagenum", "paged", "page_index", "page_no", "current_page", "number"]
)
_OFFSET = frozenset(["offset", "skip", "start", "from", "start_at", "start_index"])
_CURSOR = ("cursor", "token", "after", "marker", "next", "continuation")
_ABOUT_PAGES = re.compile(r"total.?pages|page.?count|pagination|^next|has.?more", re.IGNORECASE)
_SORT = ("sort", "order", "ordering", "orderby", "sortby")


def sent_values(samples: list[Sample]) -> dict[str, list[tuple[Sample, Json]]]:
    sent: dict[str, list[tuple[Sample, Json]]] = defaultdict(list)
    for sample in samples:
        for name, value in sample.terms.items():
            sent[name].append((sample, value))
    return sent


def find_roles(samples: list[Sample], counting: bool) -> dict[str, Parameter]:
    parameters: dict[str, Parameter] = {}
    for name, uses in sent_values(samples).items():
        role = _role(name, uses, samples)
        if role and not (
            role in ("size", "page", "offset")
            and any(each.role == role for each in parameters.values())
            and not counting
        ):
            parameters[name] = Parameter(role=role, evidence=[sample.exchange.cite for sample, _ in uses][:2])
            if role == "size":
                parameters[name].values = {
                    as_text(value): None for _, value in uses if not _is_count(value) or not int(value)
                }
    return parameters


def _is_count(value: Json) -> bool:
    return as_text(value).isdecimal() and len(as_text(value)) < 10


def _role(name: str, uses: list[tuple[Sample, Json]], samples: list[Sample]) -> Role | None:
    word, values = tail(name), [value for _, value in uses]
    numbers = [(sample, int(value)) for sample, value in uses if _is_count(value)]
    if word in _SIZE and all(_is_count(value) or as_text(value) in ("all", "-1") for value in values):
        return "size"
    if len(numbers) == len(uses):
        if word in _PAGE and (word != "number" or "page" in name):
            return "page"
        if word in _OFFSET:
            return "offset"
        if len({value for sample, value in numbers if len(sample.rows) == value}) > 1 and all(
            len(sample.rows) <= value for sample, value in numbers
        ):
            return "size"
    if any(part in word for part in _CURSOR) and any(
        as_text(value) in str(each.exchange.data)
        for sample, value in uses[:3]
        for each in samples
        if each.exchange.t < sample.exchange.t
    ):
        return (
            "cursor"
            if word != "after"
            or not any(as_text(value)[:4].isdecimal() and "-" in as_text(value)[:5] for value in values)
            else None
        )
    if all(
        type(value) is str and not value.lstrip("-").isdecimal() and is_descending(value) is not None
        for value in values
    ):
        # `sort[name]=desc` says both what to sort by and which way.
        return "sort" if names_a_field_to_sort(name) else "direction"
    return (
        "sort"
        if any(part in word.split("_") for part in _SORT) and all(type(value) is not bool for value in values)
        else None
    )


def names_a_field_to_sort(name: str) -> bool:
    holder, _, last = name.rpartition(".")
    return any(part in tail(holder).split("_") for part in _SORT) and not any(
        part in tail(last) for part in ("dir", "order", "way")
    )


def value_of(sample: Sample, listing: Listing, role: str) -> Json:
    return next(
        (
            value
            for name, value in sample.terms.items()
            if name in listing.parameters and listing.parameters[name].role == role
        ),
        None,
    )


def fit_paging(listing: Listing, samples: list[Sample]) -> None:
    """Settle the first page's number and the default size, and with them which samples are whole lists."""
    if any(as_text(value_of(each, listing, "page")) == "0" for each in samples):
        listing.first_page = 0
    firsts = {
        each.rows[0]
        for each in samples
        if each.rows
        and not any(name in listing.parameters and listing.parameters[name].role != "size" for name in each.terms)
    }
    ones = [
        each
        for each in samples
        if as_text(value_of(each, listing, "page")) == "1"
        and each.rows
        and all(name in listing.parameters and listing.parameters[name].role in ("page", "size") for name in each.terms)
    ]
    if ones and firsts and not any(each.rows[0] in firsts for each in ones):
        listing.first_page = 0
    continued = any(
        each.rows
        and value_of(each, listing, "size") is None
        and any(
            as_text(value_of(each, listing, role)) not in ("null", "0", str(listing.first_page) * (role == "page"))
            for role in ("page", "cursor")
        )
        for each in samples
    )
    unsized = [each for each in samples if value_of(each, listing, "size") is None]
    longest = max((len(each.rows) for each in unsized), default=0)
    cut = [
        each
        for each in unsized
        if len(each.rows) == longest
        and (
            each.total > longest
            if each.total is not None
            else (continued or longest in USUAL_SIZES[1:]) and len(each.pool) - len(each.unsure) > longest
        )
    ]
    stated = {
        value
        for each in unsized
        for name, value in each.counts.items()
        if tail(name.rpartition("/")[2]) in ("limit", "per_page", "page_size")
    }
    if cut and longest:
        listing.size = longest
    elif len(stated) == 1 and min(stated) >= max(longest, 1):
        listing.size = min(stated)
    else:
        listing.longest = longest
    place_samples(listing, samples)


def place_samples(listing: Listing, samples: list[Sample]) -> None:
    for sample in samples:
        asked, page, offset = (value_of(sample, listing, role) for role in ("size", "page", "offset"))
        size = listing.size if asked is None else int(asked) or None if _is_count(asked) else None
        sample.offset = int(offset or 0) + max(int(page or listing.first_page) - listing.first_page, 0) * (size or 0)
        start = not sample.offset and value_of(sample, listing, "cursor") is None
        if sample.total is not None:
            sample.whole = start and len(sample.rows) == sample.total
        else:
            sample.whole = start and (
                len(sample.rows) < size
                if size
                else len(sample.rows) not in USUAL_SIZES[1:]
                or len(sample.rows) < (listing.longest or 0)
                or len(sample.rows) == len(sample.pool)
            )


def rows_of_run(listing: Listing, last: Sample, samples: list[Sample], size: int | None) -> int | None:
    """How many rows a run of cursor pages showed, if it began at the start and `last` says that it is the end."""
    if value_of(last, listing, "cursor") is None:
        return None

    def question(sample: Sample) -> tuple[JsonObject, object]:
        paging = {name for name, each in listing.parameters.items() if each.role == "cursor"}
        return {name: value for name, value in sample.terms.items() if name not in paging}, sample.links

    run = [each for each in samples if each.exchange.t <= last.exchange.t and question(each) == question(last)]
    starts = [at for at, each in enumerate(run) if value_of(each, listing, "cursor") is None]
    if not starts:
        return None
    short = size is not None and len(last.rows) < size
    ended = short or (_promises_more(run[starts[-1]].exchange.data) and not _promises_more(last.exchange.data))
    return len({row for each in run[starts[-1] :] for row in each.rows}) if ended else None


def _promises_more(data: Json) -> bool:
    members = data.items() if type(data) is dict else ()
    return any(
        _promises_more(value) if type(value) is dict else bool(value) and bool({"next", "more"} & set(words(name)))
        for name, value in members
    )


def speaks_of_pages(sample: Sample) -> bool:
    """Whether a list's envelope or headers show that it would be cut into pages, though no call asked for one."""
    data = sample.exchange.data
    names = [*(name for name, _ in sample.exchange.transaction.response_headers), *sample.counts]
    return any(_ABOUT_PAGES.search(name) for name in (*names, *(data if type(data) is dict else ())))
