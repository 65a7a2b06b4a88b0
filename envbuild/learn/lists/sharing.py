"""Let what one list showed hold for the application's other lists."""

import re
from collections import defaultdict

from envbuild.environments.engine.listing import ANY_FIELD
from envbuild.environments.model import Listing, Parameter
from envbuild.learn.behaviours import Behaviour
from envbuild.learn.exchanges import source_of
from envbuild.learn.lists.paging import (
    USUAL_SIZES,
    names_a_field_to_sort,
    place_samples,
    speaks_of_pages,
    value_of,
)
from envbuild.learn.lists.samples import Sample
from envbuild.learn.lists.task import DEFAULT, agrees
from envbuild.learn.structure.history import LearnedType
from envbuild.rules.values import as_text


def share_conventions(listings: dict[Behaviour, Listing], samples: dict[Behaviour, list[Sample]]) -> None:
    """An application asks for all its lists in one way, so what one showed holds for any that does not disagree."""
    patterns: dict[str, Parameter] = {}
    conventions: dict[str, Parameter] = {}
    meanings: dict[tuple[str, str], dict[str, object]] = defaultdict(dict)
    for behaviour, listing in listings.items():
        for name, parameter in listing.parameters.items():
            if parameter.role not in ("filter", "cursor") and parameter.evidence and behaviour.route.mode == "list":
                conventions.setdefault(
                    name,
                    parameter.model_copy(
                        update={"values": parameter.values if parameter.role == "size" else {}, "default": None}
                    ),
                )
                if parameter.role == "sort" and names_a_field_to_sort(name):
                    patterns[name.rpartition(".")[0] + ".*"] = Parameter(role="sort", evidence=parameter.evidence)
            elif parameter.role == "filter" and parameter.rule:
                patterns |= _pattern(name, parameter)
                meanings[_subject(parameter)] |= parameter.values
    collations = (
        set.intersection(*({*each.collations} for each in listings.values() if each.collations))
        if any(each.collations for each in listings.values())
        else set()
    )
    sizes = {each.size for each in listings.values() if each.size}
    longest = max((each.longest or 0 for each in listings.values()), default=0)
    pages = any(each.role in ("size", "page", "offset") for each in conventions.values())
    pages = pages or any(speaks_of_pages(each) for held in samples.values() for each in held[:1])
    zero_based = {
        name
        for each in listings.values()
        if each.first_page == 0
        for name, parameter in each.parameters.items()
        if parameter.role == "page"
    }
    by_type: dict[LearnedType, list[tuple[Behaviour, Listing]]] = defaultdict(list)
    for behaviour, listing in listings.items():
        by_type[behaviour.type].append((behaviour, listing))
    for behaviour, listing in listings.items():
        held = samples[behaviour]
        for donor, theirs in by_type[behaviour.type]:
            if donor is not behaviour and donor.route.nouns[:1] == behaviour.route.nouns[:1]:
                _adopt_from_sibling(behaviour, listing, theirs, held)
        dialect = "body." if behaviour.route.method == "POST" else "query."
        for name, parameter in (patterns | conventions).items():
            taken = parameter.role in ("size", "page", "offset", "sort", "direction") and any(
                each.role == parameter.role for each in listing.parameters.values()
            )
            if (
                name.startswith(dialect)
                and name not in listing.parameters
                and (not taken or "*" in name)
                and _may_take(behaviour, name)
            ):
                role = (
                    "ignored"
                    if behaviour.route.mode == "count" and parameter.role in ("sort", "direction")
                    else parameter.role
                )
                if behaviour.route.mode != "count" or role in ("ignored", "filter", "query"):
                    _try(behaviour, listing, held, {name: parameter.model_copy(update={"role": role}, deep=False)})
        for parameter in listing.parameters.values():
            if parameter.role == "filter" and parameter.values and parameter.only is not None:
                parameter.values = meanings[_subject(parameter)] | parameter.values
                parameter.only = list(dict.fromkeys([*parameter.only, *parameter.values]))
            if parameter.role == "direction" and parameter.default is None and listing.order:
                parameter.default = "desc" if listing.order[0].startswith("-") else "asc"
        if not zero_based.isdisjoint(listing.parameters):
            listing.first_page = 0
        if narrowed := [name for name in listing.collations if name in collations]:
            listing.collations = narrowed
        if listing.size is None and len(sizes) == 1 and min(sizes) >= (listing.longest or 0) and pages:
            listing.size, listing.longest = min(sizes), None
        elif listing.size is None:
            listing.longest = next((size for size in USUAL_SIZES[1:] if size > longest), None) if pages else None
        if behaviour.route.mode == "list":
            place_samples(listing, held)


def _may_take(behaviour: Behaviour, name: str) -> bool:
    """An operation with declared variables, as in GraphQL, takes a parameter only inside an object that it is sent."""
    holder = source_of(".".join(name.split(".")[:3]))
    return not behaviour.route.variant or (
        name.count(".") > 2 and any(type(each.value(holder)) is dict for each in behaviour.exchanges)
    )


def _subject(parameter: Parameter) -> tuple[str, str]:
    return next((path.name for path in parameter.rule.paths()), "") if parameter.rule else "", as_text(
        parameter.default
    )


def _pattern(name: str, parameter: Parameter) -> dict[str, Parameter]:
    """`filter[col=name,op=like]` tells how to read `filter[col=*,op=like]`. A bare `name=` tells nothing."""
    assert parameter.rule
    fields = {path for path in parameter.rule.paths() if path.root == "this"}
    subject = fields.pop() if len(fields) == 1 else None
    root, _, rest = name.partition(".")
    if subject is None or parameter.default is not None or parameter.values or rest == subject.name:
        return {}
    pattern, count = re.subn(rf"(?<![A-Za-z0-9]){re.escape(subject.name)}(?![A-Za-z0-9])", "*", rest, count=1)
    rule = parameter.rule.map(lambda node: ANY_FIELD if node == subject else node)
    if not count or not re.search(r"\*(\.|,|__|\])|\.\*$", pattern):
        return {}
    return {f"{root}.{pattern}": Parameter(role="filter", rule=rule, evidence=parameter.evidence)}


def _adopt_from_sibling(behaviour: Behaviour, listing: Listing, theirs: Listing, samples: list[Sample]) -> None:
    """Another route that lists or counts the same type."""
    root = "body" if behaviour.route.method == "POST" else "query"
    counting = behaviour.route.mode == "count"
    for name, parameter in list(theirs.parameters.items()):
        ours = name if name == DEFAULT else f"{root}.{name.partition('.')[2]}"
        known = listing.parameters.get(ours)
        if known and known.role == "sort" == parameter.role:
            known.values = parameter.values | known.values
        paged = parameter.role in ("size", "page", "offset", "cursor")
        default = next(
            (key for key, each in listing.parameters.items() if each.role == "filter" and each.default is not None),
            None,
        )
        if (
            (known and not (known.role == "ignored" and parameter.role == "filter"))
            or paged
            or (counting and parameter.role in ("sort", "direction"))
        ):
            continue
        if parameter.role == "filter" and parameter.default is not None and default is not None:
            if default == DEFAULT and listing.parameters[DEFAULT].rule == parameter.rule and ours != DEFAULT:
                listing.parameters[ours] = parameter.model_copy(
                    update={"default": listing.parameters.pop(DEFAULT).default}
                )
        else:
            _try(behaviour, listing, samples, {ours: parameter.model_copy()})
    if (
        not listing.order
        and not counting
        and not any(len(each.rows) > 1 and value_of(each, listing, "sort") is None for each in samples)
    ):
        listing.order = theirs.order
    if not listing.collations:
        listing.collations = theirs.collations


def _try(behaviour: Behaviour, listing: Listing, samples: list[Sample], more: dict[str, Parameter]) -> None:
    trial = listing.model_copy(update={"parameters": listing.parameters | more})
    touched = (
        samples
        if any(each.default is not None or "*" in name for name, each in more.items())
        else [each for each in samples if not more.keys().isdisjoint(each.terms)]
    )
    fields = behaviour.type.fields
    if not any(agrees(each, trial, fields) is False and agrees(each, listing, fields) is not False for each in touched):
        listing.parameters |= more
