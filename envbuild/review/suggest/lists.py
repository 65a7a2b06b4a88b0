"""The calls that show the whole of a list."""

from envbuild.environments.model import Operation
from envbuild.environments.survey import Survey
from envbuild.jsontypes import Json, JsonObject
from envbuild.review.suggest.inputs import get, place_named, with_value
from envbuild.review.suggest.steps import recorded_request
from envbuild.rules.values import ABSENT, as_list

_MOST_PAGES = 5
_PAGE_SIZE = 100
_SAMPLED = 50


def bare_request(operation: Operation) -> JsonObject:
    """A list's recorded call, without what narrowed it. A list of values in a body is its scope, and stays."""
    request = recorded_request(operation) or {}
    for name, parameter in operation.listing.parameters.items() if operation.listing else ():
        place = place_named(name.partition("[")[0])[:2]
        value = get(request, place)
        is_scope = place[0] == "body" and (type(value) is list or parameter.role == "size")
        if parameter.role != "ignored" and not is_scope:
            request = with_value(request, place, ABSENT)
    for name, known in operation.inputs.items():
        if not known.required and known.only is None:
            request = with_value(request, place_named(name), ABSENT)
    return request


def filter_values(survey: Survey, operation: Operation, name: str, words: list[str]) -> list[Json]:
    """Values on which a filter's rivals may differ. Each of `words` is in one field of one entity."""
    rule = operation.listing.parameters[name].rule if operation.listing else None
    if rule is None or rule.calls("contains", "like", "mentions"):
        return [*words[:4], *(word[1:].upper() for word in words[:1])]
    paths = [path for path in dict.fromkeys(rule.paths()) if path.root == "this"]
    refs = survey.held(operation.type or "")[:_SAMPLED]
    held = (each for path in paths for ref in refs for each in as_list(survey.evaluate(path, ref)))
    values = list(dict.fromkeys(each for each in held if type(each) in (str, int) and each != ""))[:3]
    if type(get(operation.example, place_named(name))) is list:
        return [*([each] for each in values), values]
    return [*values, *([f"{values[0]},{values[1]}"] if len(values) > 1 else [])]


def page_requests(operation: Operation) -> list[JsonObject]:
    """The first page as the application sizes it, then one long page or the next few."""
    request, listing = bare_request(operation), operation.listing
    parameters = listing.parameters.items() if listing else ()
    roles = {each.role: place_named(name) for name, each in parameters if name.count(".") == 1}
    if "size" in roles:
        return [request, with_value(request, roles["size"], _PAGE_SIZE)]
    later = range(listing.first_page + 1, listing.first_page + _MOST_PAGES) if listing and "page" in roles else ()
    return [request, *(with_value(request, roles["page"], number) for number in later)]
