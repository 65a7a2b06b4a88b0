"""An application asks for all its lists in one way, so what one route showed is a prior for the others."""

import re
from collections import Counter
from collections.abc import Iterator

from envbuild.environments.engine.clauses import comparison, operator_named
from envbuild.environments.engine.listing import ANY_FIELD
from envbuild.environments.engine.queries import is_descending, plain_name
from envbuild.environments.model import Parameter
from envbuild.environments.openness import tied_rivals
from envbuild.learn.lists.fit import HIDDEN, Fit, Usual
from envbuild.learn.lists.paging import ROLES, place_samples
from envbuild.learn.lists.sorting import narrowest
from envbuild.learn.priors import lists as priors
from envbuild.names import words


class Conventions:
    def __init__(self, fits: list[Fit]) -> None:
        self.listings = {fit: fit.listing.model_copy() for fit in fits}
        self.offers = [
            (fit, *offer) for fit in fits for each in fit.listing.parameters.items() for offer in _family(fit, *each)
        ]
        self.offers.sort(key=lambda each: ("?" in each[1], bool(each[2].rule and tied_rivals(each[2].rule))))
        self._idle = Counter(
            name for _, name in {(fit.type, name) for fit, name, each in self.offers if each.role == "ignored"}
        )
        self._shapes = {name for fit in fits for each in fit.samples for name, _ in each.exchange.shape}

    def usual(self, fit: Fit) -> Usual:
        usual = Usual(first_page=min((each.listing.first_page for each in self.listings), default=1))
        root = "body." if fit.route.method == "POST" else "query."
        for donor, name, parameter in sorted(self.offers, key=lambda each: not fit.is_sibling(each[0])):
            if (donor is not fit or "*" in name) and self._suits(fit, donor, name, parameter):
                # One route may be served by two methods, with the same parameters in the query and in the body.
                twin = (
                    name != HIDDEN
                    and donor.route.template == fit.route.template
                    and donor.route.method != fit.route.method
                )
                usual.parameters.setdefault(root + name.partition(".")[2] if twin else name, (donor, parameter))
        # An order is likely if a route of the same type is known to have it, or if most routes are.
        settled = {
            other: each.order for other, each in self.listings.items() if other is not fit and 0 < len(each.order) < 3
        }
        votes = Counter(orders[0].rstrip("!") for orders in settled.values() if len(orders) == 1)
        usual.orders = {
            order: priors.CONVENTION for order, count in votes.items() if count > max(1, 0.6 * len(settled))
        }
        usual.orders |= {
            each.rstrip("!"): priors.CONVENTION for other in filter(fit.is_sibling, settled) for each in settled[other]
        }
        return usual

    def _suits(self, fit: Fit, donor: Fit, name: str, parameter: Parameter) -> bool:
        """Whether one route's parameter makes sense on another."""
        if name.startswith("path.") or parameter.role in ROLES:
            return (
                parameter.role in ROLES
                and not fit.counting
                and (donor.total_place == fit.total_place or fit.is_sibling(donor))
            )
        if parameter.role == "ignored":
            return name not in self._shapes and not donor.counting and (donor.type is fit.type or self._idle[name] > 1)
        if donor.type is fit.type or parameter.rule is None:
            return True
        held = (
            each.name in fit.type.fields or each in fit.subjects.filterable
            for each in parameter.rule.paths()
            if each.parts and each != ANY_FIELD
        )
        names_its_type = donor.type.name.split("_")[-1] in words(name.rpartition(".")[0])
        return all(held) and not names_its_type and not parameter.rule.calls("related", "mentions")

    def extend(self, fit: Fit) -> None:
        """Give a route the parameters that it was never sent, and the sizes and collations that it never showed."""
        for name, (donor, parameter) in self.usual(fit).parameters.items():
            _adopt(fit, name, parameter, donor)
        listing, others = fit.listing, self.listings.values()
        for parameter in (each for each in listing.parameters.values() if each.role == "filter" and each.only):
            for theirs in (
                each for _, _, each in self.offers if (each.rule, each.default) == (parameter.rule, parameter.default)
            ):
                parameter.values = theirs.values | parameter.values
                parameter.only = list(dict.fromkeys([*(parameter.only or ()), *theirs.values]))
        listing.ties = narrowest(listing.ties, [each.ties for each in others])
        listing.collations = narrowest(listing.collations, [each.collations for each in others])
        if listing.size is None and not fit.counting:
            sizes = {each.size for each in others if each.size and each.size > max((listing.longest or 0) - 1, 1)}
            longer = (size for size in priors.USUAL_SIZES if all(size > (each.longest or 0) for each in others))
            if len(sizes) == 1 and fit.has(*ROLES):
                listing.size, listing.longest = min(sizes), None
            elif sizes or any(each.has(*ROLES) for each in self.listings) or _speaks_of_pages(fit):
                listing.longest = min(sizes or longer, default=listing.longest)
            else:
                listing.longest = None
            place_samples(listing, fit.samples)


def _speaks_of_pages(fit: Fit) -> bool:
    """Whether an envelope or its headers show that the list would be cut into pages, though no call asked for one."""
    names = [*fit.samples[0].envelope, *(name for name, _ in fit.samples[0].exchange.transaction.response_headers)]
    return any({"page", "pagination", *priors.MORE_WORDS}.intersection(words(name)) for name in names)


def _adopt(fit: Fit, name: str, parameter: Parameter, donor: Fit) -> None:
    """Add a parameter of another route, unless the route has its own or a recorded list speaks against it."""
    parameters, role = fit.listing.parameters, parameter.role
    if name in parameters and parameters[name].role == role == "sort" and donor.type is fit.type:
        parameters[name].values = parameter.values | parameters[name].values
    taken = role in (*ROLES, "sort", "direction") and "*" not in name and fit.has(role)
    # An operation with declared variables, as in GraphQL, takes a parameter only inside an object that it is sent.
    declared = " " not in fit.route.variant or any(each.split(".")[:3] == name.split(".")[:3] for each in fit.uses)
    if name in parameters or name in fit.uses or taken or not (declared or name == HIDDEN):
        return
    parameter = parameter.model_copy(update={"required": False, "never": [], "order": parameter.order and []})
    if role in ("sort", "direction") and fit.counting:
        parameter = Parameter(role="ignored", evidence=parameter.evidence)
    elif role == "sort" and donor.type is not fit.type:
        parameter.values = {}
    elif role == "direction" and not parameter.values and fit.listing.order:
        parameter.default = "desc" if fit.listing.order[0].startswith("-") else "asc"
    elif role == "filter" and HIDDEN in parameters and parameters[HIDDEN].rule == parameter.rule:
        parameter.default = parameters.pop(HIDDEN).default
    elif role == "filter" and parameter.default is not None:
        has_own = any(each.role == "filter" and each.default is not None for each in parameters.values())
        trial = parameters | {name: parameter}
        if (
            has_own
            or not fit.is_sibling(donor)
            or any(fit.filters_rightly(each, trial) is False for each in fit.samples)
        ):
            return
    parameters[name] = parameter


def _family(fit: Fit, name: str, parameter: Parameter) -> Iterator[tuple[str, Parameter]]:
    """`where.size.$gt` also tells how to read `where.*.$gt` and `where.*.$?`. A bare `size=` tells nothing more."""
    yield name, parameter
    rule, evidence = parameter.rule, parameter.evidence
    if parameter.role == "sort" and all(is_descending(value) is not None for _, value in fit.uses[name]):
        yield f"{name.rpartition('.')[0]}.*", Parameter(role="sort", evidence=evidence)
    subjects = {each for each in rule.paths() if each.root == "this"} if rule and parameter.role != "cursor" else set()
    if not rule or len(subjects) != 1 or parameter.default is not None or parameter.values:
        return
    spelled = "_?".join(plain_name(next(iter(subjects)).parts[0]))
    found = re.fullmatch(rf"(.*[.=]){spelled}(?![a-z0-9])(?!\[)(.*?)([a-z]*)([_\]]?)", name, re.IGNORECASE)
    if not found:
        return
    before, between, word, after = found.groups()
    operator, general = operator_named(word), rule.replaced(subjects.pop(), ANY_FIELD)
    bare = before.count(".") == 1 and before.endswith(".") and not operator and parameter.role == "filter"
    if not bare:
        form = parameter.form and priors.PLAIN_VALUE
        yield (
            f"{before}*{between}{word}{after}",
            Parameter(role=parameter.role, rule=general, form=form, evidence=evidence),
        )
    if operator and comparison(ANY_FIELD, operator) in (general, *tied_rivals(general)):
        yield f"{before}*{between}?{after}", Parameter(role="filter", evidence=evidence)
