"""What the search for a list's filters works on, and the test of a fit."""

from functools import cached_property
from itertools import islice

from envbuild.environments.engine.listing import make_plan, passes
from envbuild.environments.engine.messages import Refusal
from envbuild.environments.model import Listing, Parameter
from envbuild.jsontypes import Json
from envbuild.learn.lists.paging import sent_values
from envbuild.learn.lists.samples import Sample
from envbuild.learn.priors.names import PERSON_WORDS, is_name_like, related, stem, tail
from envbuild.learn.structure.history import History, LearnedType
from envbuild.names import words
from envbuild.rules.expressions import Path, own

DEFAULT = "(always)"
SEARCH_WORDS = frozenset(
    ["search", "q", "query", "like", "ilike", "contain", "icontain", "ct", "keyword", "term", "text", "s", "match"]
)


def agrees(sample: Sample, listing: Listing, fields: Json) -> bool | None:
    """Whether the filters let through just the entities that the sample shows or counts; None if it asks more."""
    try:
        filters = make_plan(
            listing,
            {
                name: value
                for name, value in sample.terms.items()
                if name not in listing.parameters or listing.parameters[name].role in ("filter", "query", "ignored")
            },
            fields,
        ).filters
    except Refusal:
        return None
    if any(passes(sample.scope, row, filters) is False for row in sample.rows):
        return False
    shown = set(sample.rows)
    others = (ref for ref in sample.pool if ref not in shown and ref not in sample.unsure)
    left_out = (ref for ref in others if passes(sample.scope, ref, filters) is True)
    if sample.whole:
        return next(left_out, None) is None
    if sample.total is None or len(sample.pool) <= sample.total:
        return True
    room = sample.total - len(shown)
    return room >= 0 and next(islice(left_out, room, None), None) is None


class ListTask:
    """One list, its samples, and the `listing` that is being fitted to them."""

    def __init__(self, history: History, type_: LearnedType, listing: Listing, samples: list[Sample]) -> None:
        self.history, self.type, self.listing, self.samples = history, type_, listing, samples
        self.sent = {name: uses for name, uses in sent_values(samples).items() if name not in listing.parameters}

    @cached_property
    def subjects(self) -> list[Path]:
        """What a filter may look at: the entity's fields, and the keys and names of what it links to."""
        paths = []
        for name, field_ in self.type.fields.items():
            if field_.link and not (field_.computed and isinstance(field_.computed.rule, Path)):
                paths += [
                    own(f"{name}.{key}")
                    for key in field_.link.fields
                    if key in field_.link.keys or (is_name_like(key) and "." not in key)
                ]
            elif not (
                field_.link or field_.volatile or field_.part or field_.variant_of or name.startswith("_")
            ) and not (field_.fill and not field_.fill.paths() and "." in name):
                paths.append(own(name))
        return paths

    def is_named(self, name: str, path: Path) -> bool:
        said = name.partition(".")[2]
        link = self.type.fields.get(path.parts[0])
        if link and link.link:
            person = bool(PERSON_WORDS & set(words(said))) and bool(PERSON_WORDS & set(words(path.parts[0])))
            return (
                related(said, path.parts[0])
                or related(said, link.link.name)
                or (person and "assign" not in path.parts[0])
            )
        return set(stem(path.parts[0]).split("_")) <= set(words(said)) or tail(said) == tail(path.name)

    def names_a_field(self, name: str) -> bool:
        return any(self.is_named(name, path) for path in self.subjects)

    def open_terms(self, sample: Sample) -> int:
        return sum(name not in self.listing.parameters for name in sample.terms)

    def holds(self, name: str, parameter: Parameter, uses: list[tuple[Sample, Json]], replaces: bool) -> bool:
        others = {key: each for key, each in self.listing.parameters.items() if not (replaces and key == DEFAULT)}
        trial = self.listing.model_copy(update={"parameters": {**others, name: parameter}})
        return all(agrees(sample, trial, self.type.fields) for sample, _ in uses)
