"""An application asks for all its lists in one way, so what one route showed is a prior for the others."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import product

from envbuild.environments.engine.clauses import comparison, operator_named
from envbuild.environments.engine.listing import ANY_FIELD
from envbuild.environments.engine.ordering import narrowest
from envbuild.environments.engine.queries import is_descending, plain_name
from envbuild.environments.model import Parameter, Role
from envbuild.learn.lists.fit import HIDDEN, Fit, Usual
from envbuild.learn.lists.paging import ROLES, place_samples
from envbuild.learn.priors import lists as priors
from envbuild.names import words
from envbuild.rules.expressions import own

_WAYS_TO_PAGE: tuple[Role, ...] = ("page", "offset", "cursor")


class Conventions:
    def __init__(self, fits: list[Fit]) -> None:
        self.listings = {fit: fit.listing.model_copy() for fit in fits}
        self.offers = [(fit, *each) for fit in fits for name in fit.listing.parameters for each in _family(fit, name)]
        self.offers.sort(key=lambda each: ("?" in each[1], bool(each[2].rule and each[2].rule.calls("agreed"))))
        idle = {(fit.type, name) for fit, name, each in self.offers if each.role == "ignored"}
        self._idle = Counter(name for _, name in idle)
        tested = {(name, path.parts) for _, name, each in self.offers if each.rule for path in each.rule.paths()}
        self._link_forms = Counter((name.replace(at[0], "*"), at[1]) for name, at in tested if at[1:] and at[0] in name)
        self._shapes = {name for fit in fits for each in fit.samples for name, _ in each.exchange.shape}

    def usual(self, fit: Fit) -> Usual:
        usual = Usual(first_page=min(each.first_page for each in self.listings.values()))
        root = "body." if fit.route.method == "POST" else "query."
        for donor, name, parameter in sorted(self.offers, key=lambda each: not fit.is_sibling(each[0])):
            # One route may be served by two methods, with the same parameters in the query and in the body.
            twin = donor.route.template == fit.route.template and donor.route.method != fit.route.method
            ours = root + name.partition(".")[2] if twin and name != HIDDEN else name
            takes = (ours.startswith((root, "(")) or ours in fit.uses) and (donor is not fit or "*" in name)
            if takes and ours not in usual.parameters and self._suits(fit, donor, name, parameter):
                form = parameter.form if donor.type is fit.type else parameter.form and priors.PLAIN_VALUE
                update = {"required": False, "never": [], "order": None, "values": {**parameter.values}, "form": form}
                usual.parameters[ours], usual.donors[ours] = parameter.model_copy(update=update), donor
        # An order is likely if a route of the same type is known to have it, or if most routes are.
        settled = {one: each.order for one, each in self.listings.items() if one is not fit and not each.order[2:]}
        votes = Counter(orders[0] for orders in settled.values() if len(orders) == 1)
        likely = [order for order, count in votes.items() if count > max(1, 0.6 * sum(map(bool, settled.values())))]
        likely += [order for other in filter(fit.is_sibling, settled) for order in settled[other]]
        usual.orders = {each.rstrip("!") for each in likely}
        theirs = (order for other, each in self.listings.items() if other.type is fit.type for order in each.order[:1])
        usual.long_orders = list(dict.fromkeys(each for order in theirs if "," in (each := order.removesuffix(",#"))))
        return usual

    def _suits(self, fit: Fit, donor: Fit, name: str, parameter: Parameter) -> bool:
        """Whether one route's parameter makes sense on another."""
        if parameter.role in ROLES:
            return not fit.counting and (donor.total_place == fit.total_place or fit.is_sibling(donor))
        if parameter.role == "ignored":
            return name not in self._shapes and not donor.counting and (donor.type is fit.type or self._idle[name] > 1)
        if donor.type is fit.type or parameter.rule is None:
            return True
        subjects = (each for each in parameter.rule.paths() if each.parts and each != ANY_FIELD)
        held = all(each.name in fit.type.fields or each in fit.subjects.filterable for each in subjects)
        names_its_type = donor.type.name.split("_")[-1] in words(name.rpartition(".")[0])
        return held and not names_its_type and not parameter.rule.calls("related", "mentions")

    def extend(self, fit: Fit) -> None:
        """Give a route the parameters that it was never sent, and the sizes and collations that it never showed."""
        usual, listing, others = self.usual(fit), fit.listing, self.listings.values()
        for name, parameter in usual.parameters.items():
            _adopt(fit, name, parameter, usual.donors[name])
        # Where several links filter under names of one form, as `owner_id` and `team_id` do, every link does.
        for (form, key), (link, target) in product(sorted(self._link_forms), fit.type.links()):
            usable = key in target.keys and not fit.type.fields[link].hidden and not form.startswith("path.")
            if self._link_forms[form, key] > 1 and usable:
                by_link = Parameter(role="filter", rule=comparison(own(f"{link}.{key}"), "="), form=priors.KEY_VALUE)
                _adopt(fit, form.replace("*", link), by_link, fit)
        for ours in (each for each in listing.parameters.values() if each.role == "filter" and each.only):
            for theirs in (each for *_, each in self.offers if (each.rule, each.default) == (ours.rule, ours.default)):
                ours.values = theirs.values | ours.values
                ours.only = list(dict.fromkeys([*(ours.only or ()), *theirs.values]))
        listing.ties = narrowest(listing.ties, [each.ties for each in others])
        listing.collations = narrowest(listing.collations, [each.collations for each in others])
        if listing.size is None and not fit.counting:
            sizes = {each.size for each in others if each.size and each.size > max((listing.longest or 0) - 1, 1)}
            longer = (size for size in priors.USUAL_SIZES if all(size > (each.longest or 0) for each in others))
            # An envelope, or a header's name, may show that the list would be cut into pages.
            names = [*fit.samples[0].envelope, *dict(fit.samples[0].exchange.transaction.response_headers)]
            paged = any("pag" in name.lower() or not priors.MORE_WORDS.isdisjoint(words(name)) for name in names)
            paged = paged or bool(sizes) or any(each.has(*ROLES) for each in self.listings)
            listing.size = min(sizes) if len(sizes) == 1 and fit.has(*ROLES) else None
            listing.longest = min(sizes or longer, default=listing.longest) if paged and not listing.size else None
            place_samples(listing, fit.samples)


def _adopt(fit: Fit, name: str, parameter: Parameter, donor: Fit) -> None:
    """Add a parameter of another route, unless the route has its own or a recorded list speaks against it."""
    parameters, role = fit.listing.parameters, parameter.role
    parameter.values = parameter.values if role != "sort" or donor.type is fit.type else {}
    if name in parameters and parameters[name].role == role == "sort":
        parameters[name].values = parameter.values | parameters[name].values
    taken = role in (*ROLES, "sort", "direction") and "*" not in name and fit.has(role)
    # A list that was paged in one way takes another only from a list that takes both.
    own_ways = [each for each in _WAYS_TO_PAGE if fit.has(each)]
    taken |= role in _WAYS_TO_PAGE and bool(own_ways) and not donor.has(*own_ways)
    # An operation with declared variables, as in GraphQL, takes a parameter only inside an object that it is sent.
    declared = " " not in fit.route.variant or any(each.split(".")[:3] == name.split(".")[:3] for each in fit.uses)
    if name in parameters or name in fit.uses or taken or not (declared or name.startswith("(")):
        return
    if role in ("sort", "direction") and fit.counting:
        parameter = Parameter(role="ignored", evidence=parameter.evidence)
    elif role == "direction":
        fit.follow_own_way(parameter)
    elif role == "filter" and HIDDEN in parameters and parameters[HIDDEN].rule == parameter.rule:
        parameter.default = parameters.pop(HIDDEN).default
    elif role == "filter" and parameter.default is not None:
        has_own = any(each.role == "filter" and each.default is not None for each in parameters.values())
        refuted = (fit.filters_rightly(each, parameters | {name: parameter}) is False for each in fit.samples)
        if has_own or not fit.is_sibling(donor) or any(refuted):
            return
    parameters[name] = parameter


def _family(fit: Fit, name: str) -> Iterator[tuple[str, Parameter]]:
    """`where.size.$gt` also tells how to read `where.*.$gt` and `where.*.$?`. A bare `size=` tells nothing more."""
    parameter = fit.listing.parameters[name]
    yield name, parameter
    role, rule, evidence = parameter.role, parameter.rule, parameter.evidence
    if role == "sort" and all(is_descending(value) is not None for _, value in fit.uses[name]):
        yield f"{name.rpartition('.')[0]}.*", Parameter(role="sort", evidence=evidence)
    subjects = [*{each for each in rule.paths() if each.root == "this"}] if rule and role != "cursor" else []
    spelled = "_?".join(plain_name(subjects[0].parts[0])) if len(subjects) == 1 else ""
    found = re.fullmatch(rf"(.*[.=]){spelled}(?![a-z0-9\[])(.*?)([a-z]*)([_\]]?)", name, re.IGNORECASE)
    if rule and spelled and found and parameter.default is None and not parameter.values:
        before, between, word, after = found.groups()
        operator, general = operator_named(word), rule.replaced(subjects[0], ANY_FIELD)
        if operator or role == "query" or before not in ("query.", "body."):
            form = parameter.form and priors.PLAIN_VALUE
            yield f"{before}*{between}{word}{after}", Parameter(role=role, rule=general, form=form, evidence=evidence)
        if operator and comparison(ANY_FIELD, operator) in (general, *general.children()):
            yield f"{before}*{between}?{after}", Parameter(role="filter", evidence=evidence)
