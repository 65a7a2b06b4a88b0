"""Find what each remaining parameter filters by, and what a list hides when nothing is asked."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from envbuild.environments.listing import make_plan, passes
from envbuild.environments.messages import Refusal
from envbuild.environments.model import Listing, Parameter
from envbuild.environments.queries import VALUE, clauses, comparison
from envbuild.environments.topics import words
from envbuild.jsontypes import Json
from envbuild.learn.entities.history import History, Kind
from envbuild.learn.exchanges import spread
from envbuild.learn.fields.relations import referrers
from envbuild.learn.lists.paging import sent_values
from envbuild.learn.lists.samples import Sample
from envbuild.learn.naming import LIFECYCLE_WORDS, PERSON_WORDS, is_blank, is_name_like, related, stem, tail
from envbuild.rules.expressions import Compare, Expr, Not, Path, agreed, any_of, call, own
from envbuild.rules.tokens import looks_random
from envbuild.rules.values import UNKNOWN, Ref, as_text

DEFAULT = "(always)"
_SEARCH = frozenset(
    ["search", "q", "query", "like", "ilike", "contain", "icontain", "ct", "keyword", "term", "text", "s", "match"]
)
_EXACT = frozenset(["eq", "any", "in", "exact", "equal", "is"])
_OPERATOR = re.compile(r"[~<>=!]{1,2}(?=\w)|(?:eq|like|ilike|gte?|lte?|contains)[.:]")
_BOUNDS = {
    ">": ("gt", "after", "since", "min", "from", "gte", "ge"),
    "<": ("lt", "before", "until", "max", "to", "lte", "le"),
}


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


class Filters:
    def __init__(self, history: History, kind: Kind, listing: Listing, samples: list[Sample]) -> None:
        self.history, self.kind, self.listing, self.samples = history, kind, listing, samples
        self.sent = {name: uses for name, uses in sent_values(samples).items() if name not in listing.parameters}

    def learn(self) -> list[str]:
        """Returns the parameters that every call sent with one value: their effect looks like the list's own."""
        for name, uses in self.sent.items():
            if 2 * sum(bool(clauses(value, self.kind.traits)) for _, value in uses) >= len(uses):
                self.listing.parameters[name] = Parameter(role="query", evidence=_cites(uses))
        constant = [
            name
            for name, uses in self.sent.items()
            if len(uses) == len(self.samples)
            and len({repr(value) for _, value in uses}) == 1
            and name not in self.listing.parameters
            and not self._names_a_field(name)
        ]
        for name in constant:
            self.listing.parameters[name] = Parameter(role="ignored", only=[self.sent[name][0][1]])
        # What a list hides shows only beside its plain filters, so those are taken on trust until it is known.
        trusted = {
            name: rule for name in self.sent if name not in self.listing.parameters and (rule := self._evident(name))
        }
        self.listing.parameters |= {name: Parameter(role="filter", rule=rule) for name, rule in trusted.items()}
        self._learn_default()
        self.listing.parameters = {name: each for name, each in self.listing.parameters.items() if name not in trusted}
        for _ in range(3):
            pending = [name for name in self.sent if name not in self.listing.parameters]
            for name in sorted(
                pending, key=lambda each: min(map(self._open_terms, (sample for sample, _ in self.sent[each])))
            ):
                self._learn_parameter(name)
            if len(pending) == sum(name not in self.listing.parameters for name in self.sent):
                self._learn_ranges()
                self._ignore_the_idle()
        return constant

    def _names_a_field(self, name: str) -> bool:
        return any(self._is_named(name, path) for path in self.subjects)

    def _evident(self, name: str) -> Expr | None:
        """The link that a parameter names, if every row that it ever gave has the value asked for."""
        uses = self.sent[name]
        for path in (
            each for each in self.subjects if each.name not in self.kind.traits and self._is_named(name, each)
        ):
            rule = call("matches", path, VALUE)
            verdicts = [passes(sample.scope, row, [(rule, value)]) for sample, value in uses for row in sample.rows]
            if verdicts and all(each is True for each in verdicts):
                return rule
        return None

    def _open_terms(self, sample: Sample) -> int:
        return sum(name not in self.listing.parameters for name in sample.terms)

    @cached_property
    def subjects(self) -> list[Path]:
        """What a filter may look at: the entity's fields, and the keys and names of what it links to."""
        paths = []
        for name, trait in self.kind.traits.items():
            if trait.link and not (trait.computed and isinstance(trait.computed.rule, Path)):
                paths += [
                    own(f"{name}.{key}")
                    for key in trait.link.traits
                    if key in trait.link.keys or (is_name_like(key) and "." not in key)
                ]
            elif not (trait.link or trait.volatile or trait.part or trait.variant_of or name.startswith("_")) and not (
                trait.fill and not trait.fill.paths() and "." in name
            ):
                paths.append(own(name))
        return paths

    def _learn_default(self) -> None:
        plain = [
            each
            for each in self.samples
            if all(
                name in self.listing.parameters and self.listing.parameters[name].role != "query" for name in each.terms
            )
        ]
        fewest = min((self._open_terms(each) for each in self.samples), default=0)
        plain = plain or [
            each for each in self.samples if self._open_terms(each) == fewest and not self._filters_by_name(each)
        ]
        hidden = [(each, ref) for each in plain if each.whole for ref in each.pool if ref not in each.shown]
        if not any(ref not in each.unsure for each, ref in hidden) and not any(
            each.total is not None and each.total < len(each.pool) - len(each.unsure) for each in plain
        ):
            return
        found = []
        through = {
            f"{link}.{name}": trait
            for link, target in self.kind.links()
            if LIFECYCLE_WORDS & set(words(link))
            for name, trait in target.traits.items()
            if LIFECYCLE_WORDS & set(words(name))
        }
        for name, trait in (through | self.kind.traits).items():
            rule, default = self._hiding(name, plain)
            if rule is not None and not trait.variant_of:
                self.listing.parameters[DEFAULT] = Parameter(
                    role="filter", rule=rule, default=default, evidence=[each.exchange.cite for each in plain][:2]
                )
                faults = sum(agrees(each, self.listing, self.kind.traits) is False for each in plain)
                found.append(
                    (
                        (-faults, bool(LIFECYCLE_WORDS & set(words(name))), not trait.computed, rule.calls("matches")),
                        self.listing.parameters.pop(DEFAULT),
                    )
                )
        if (
            found
            and -max(merit for merit, _ in found)[0] <= len(plain) // 4
            and -max(merit for merit, _ in found)[0]
            < sum(agrees(each, self.listing, self.kind.traits) is False for each in plain)
        ):
            self.listing.parameters[DEFAULT] = max(found, key=lambda each: each[0])[1]

    def _filters_by_name(self, sample: Sample) -> bool:
        return any(
            name not in self.listing.parameters
            and (self._names_a_field(name) or _SEARCH & set(words(name.partition(".")[2])))
            for name in sample.terms
        )

    def _hiding(self, name: str, samples: list[Sample]) -> tuple[Expr | None, Json]:
        shown = {
            repr(value): value
            for each in samples
            for row in each.rows
            if (value := own(name).evaluate(each.scope.about(row))) is not UNKNOWN
        }
        values = list(shown.values())
        if (
            values
            and len(values) <= 3
            and all(
                type(value) is bool
                or (type(value) is str and value.replace("-", "_").isidentifier())
                or (type(value) is int and tail(name) in LIFECYCLE_WORDS)
                for value in values
            )
        ):
            return call("matches", own(name), VALUE), values[0] if len(values) == 1 else sorted(values, key=repr)
        if values and all(map(is_blank, values)):
            return Not(own(name)), True
        return None, None

    def _learn_parameter(self, name: str) -> None:
        uses = [(sample, value) for sample, value in self.sent[name] if self._open_terms(sample) == 1]
        if not uses:
            return
        parameters, default = self.listing.parameters, self.listing.parameters.get(DEFAULT)
        survivors = []
        for rule, merit in self._candidates(name, uses):
            replaces = default is not None and default.rule is not None and default.rule == rule
            parameter = Parameter(role="filter", rule=rule, default=default.default if replaces and default else None)
            if self._holds(name, parameter, uses, replaces):
                survivors.append((merit, parameter))
        idle = self._holds(name, Parameter(role="ignored"), uses, False) and not self._lacks_what_others_show(uses)
        best = max((merit for merit, _ in survivors), default=(0, 0))
        telling = any(sample.rows for sample, _ in uses) and not idle
        if best[0] or (survivors and telling):
            rivals = [each for merit, each in survivors if merit == best]
            chosen = next((each for each in rivals if each.default is not None), None) or rivals[0].model_copy(
                update={"rule": agreed([each.rule for each in rivals[:3] if each.rule])}
            )
        elif not (chosen := self._search(name, uses, idle) or self._by_words(name, uses, idle)):  # type: ignore[assignment]
            if idle and not (_SEARCH & set(words(name.partition(".")[2])) and tail(name) != "operator"):
                values = list({as_text(value): value for _, value in self.sent[name]}.values())
                parameters[name] = Parameter(
                    role="ignored",
                    only=values
                    if len(values) < 2
                    or any(as_text(each) in ("true", "false") for each in values)
                    or (len(values) < 4 and self._is_a_mode(name))
                    else None,
                    evidence=_cites(uses),
                )
            return
        if chosen.default is not None:
            del parameters[DEFAULT]
            chosen.only = [*self._words_of(chosen.rule), *chosen.values] or None
        chosen.evidence = _cites(uses)
        parameters[name] = chosen

    def _is_a_mode(self, name: str) -> bool:
        """Whether other values of a parameter are likely to do what the recorded ones did not."""
        said = set(words(name.partition(".")[2]))
        return self._names_a_field(name) or bool(
            said
            & {
                *LIFECYCLE_WORDS,
                "context",
                "view",
                "include",
                "expand",
                "operator",
                "mode",
                "filter",
                "format",
                "scope",
            }
        )

    def _learn_ranges(self) -> None:
        """`from` and `to` name no field, and often come together."""
        for sample in self.samples:
            pending = [name for name in sample.terms if name not in self.listing.parameters]
            signs = {
                name: sign
                for name in pending
                for sign, hints in _BOUNDS.items()
                if set(words(name.partition(".")[2])) & set(hints)
            }
            fitting = []
            for path in (
                each
                for each in self.subjects
                if len(signs) == len(pending) > 0
                and each.name in self.kind.traits
                and self.kind.traits[each.name].clock
            ):
                trial = {
                    name: Parameter(role="filter", rule=comparison(path, sign + "=")) for name, sign in signs.items()
                }
                listing = self.listing.model_copy(update={"parameters": self.listing.parameters | trial})
                if sample.rows and all(
                    agrees(each, listing, self.kind.traits) is not False
                    for name in signs
                    for each, _ in self.sent[name]
                ):
                    fitting.append(path)
            for name, sign in signs.items() if fitting else ():
                rule = agreed(
                    [
                        comparison(path, sign + strictness)
                        for path in fitting[:2]
                        for strictness in ("=", "")[: 2 - (tail(name) in ("from", "to"))]
                    ]
                )
                self.listing.parameters[name] = Parameter(role="filter", rule=rule, evidence=[sample.exchange.cite])

    def _lacks_what_others_show(self, uses: list[tuple[Sample, Json]]) -> bool:
        """Whether the entities that may or may not have existed yet are missing only where this was asked."""
        asking = {sample for sample, _ in uses}
        lacking = {
            ref for sample in asking if sample.whole for ref in sample.unsure if self.history.entity(ref).born is None
        }
        return any(lacking.intersection(each.rows) for each in self.samples if each not in asking) and not any(
            each.whole and lacking & each.unsure for each in self.samples if each not in asking
        )

    def _ignore_the_idle(self) -> None:
        """Parameters that only ever came together, and together changed nothing."""
        for sample in self.samples:
            names = [
                name
                for name in sample.terms
                if name not in self.listing.parameters
                and not self._names_a_field(name)
                and not _SEARCH & set(words(name.rpartition(".")[2]))
            ]
            for name in names if self._open_terms(sample) > 1 else ():
                self.listing.parameters[name] = Parameter(
                    role="ignored",
                    only=list({as_text(value): value for _, value in self.sent[name]}.values()),
                    evidence=_cites(self.sent[name]),
                )
            refuted = any(
                agrees(each, self.listing, self.kind.traits) is False for name in names for each, _ in self.sent[name]
            )
            if refuted or any(self._lacks_what_others_show(self.sent[name]) for name in names):
                for name in names:
                    self.listing.parameters.pop(name, None)

    def _holds(self, name: str, parameter: Parameter, uses: list[tuple[Sample, Json]], replaces: bool) -> bool:
        others = {key: each for key, each in self.listing.parameters.items() if not (replaces and key == DEFAULT)}
        trial = self.listing.model_copy(update={"parameters": {**others, name: parameter}})
        return all(agrees(sample, trial, self.kind.traits) for sample, _ in uses)

    def _is_named(self, name: str, path: Path) -> bool:
        said = name.partition(".")[2]
        link = self.kind.traits.get(path.parts[0])
        if link and link.link:
            person = bool(PERSON_WORDS & set(words(said))) and bool(PERSON_WORDS & set(words(path.parts[0])))
            return (
                related(said, path.parts[0])
                or related(said, link.link.name)
                or (person and "assign" not in path.parts[0])
            )
        return set(stem(path.parts[0]).split("_")) <= set(words(said)) or tail(said) == tail(path.name)

    def _candidates(self, name: str, uses: list[tuple[Sample, Json]]) -> Iterator[tuple[Expr, tuple[int, int]]]:
        said, value = set(words(name.partition(".")[2])), uses[0][1]
        several = [
            path
            for path in self.subjects
            if len(path.parts) == 1 and self._is_named(name, path) and is_name_like(path.name)
        ]
        if "or" in said and len(several) > 1:
            yield any_of([call("contains", path, VALUE) for path in several]), (1, 6)
        for path in self.subjects:
            named = int(self._is_named(name, path))
            held = [
                each
                for sample, _ in uses
                for row in (sample.rows or sample.pool)[:5]
                if (each := path.evaluate(sample.scope.about(row))) is not UNKNOWN
            ]
            if not held or any(isinstance(each, dict | Ref) for each in held):
                continue
            searching = bool(said & _SEARCH)
            yield call("matches", path, VALUE), (named, 2 - 2 * searching - ("all" in said))
            if any(type(each) is list for each in held) and (type(value) is list or named):
                yield call("matches_all", path, VALUE), (named, 3 if "all" in said else 1 + (type(value) is not list))
            if not named:
                continue
            if type(value) is str and (operator := _OPERATOR.match(value)):
                rest = call("after", VALUE, operator[0])
                tests = (
                    call("matches", path, VALUE),
                    call("contains", path, VALUE),
                    *(comparison(path, sign) for sign in (">=", "<=", ">", "<")),
                )
                yield from (
                    (test.replaced(VALUE, rest), (1, 2 + (test is tests["~" in operator[0] or "like" in operator[0]])))
                    for test in tests
                )
            if type(value) is str and all(type(each) is not bool for each in held):
                yield (
                    call("like" if "%" in value else "contains", path, VALUE),
                    (1, 1 + 2 * searching - bool(said & _EXACT)),
                )
                yield call("contains", path, VALUE, "same"), (1, 0)
                yield call("starts", path, VALUE), (1, 4 if said & {"start", "sw", "prefix", "startswith"} else -1)
            yield Not(call("matches", path, VALUE)), (1, 4 if said & {"not", "ne", "neq", "exclude", "nin"} else -1)
            for sign, hints in _BOUNDS.items() if path.name in self.kind.traits else ():
                for bound in (sign, sign + "="):
                    stated = said & {"gte", "ge", "lte", "le"} if "=" in bound else said & {"gt", "lt"}
                    yield (
                        comparison(path, bound),
                        (1, 5 if stated and said & set(hints) else 4 if said & set(hints) else -2),
                    )
            if as_text(value).lower() in ("true", "false", "0", "1") and not any(type(each) is bool for each in held):
                for sign in ("==", "!="):
                    yield Compare(sign, Not(path), call("flag", VALUE)), (1, -1)

    def _search(self, name: str, uses: list[tuple[Sample, Json]], idle: bool) -> Parameter | None:
        """Text found in any of several fields. Fields that the examples neither need nor rule out make a rival."""
        if idle or not all(type(value) is str for _, value in uses):
            return None
        fields = [
            path for path in self.subjects if path.name in self.kind.traits and self._is_prose(self.kind, path.name)
        ]
        subjects: list[Expr] = [
            *fields,
            *(
                call("get", call("related", other.name, link), field)
                for other, link in referrers(self.history, self.kind)
                if other.traits[link].scoping
                for field in other.traits
                if self._is_prose(other, field)
            ),
        ]
        tests = [test for each in subjects if self._adds_nothing(name, test := call("contains", each, VALUE), uses)]
        wanted = {(at, row) for at, (sample, _) in enumerate(uses) for row in sample.rows}
        finds = {
            test: {(at, row) for at, row in wanted if passes(uses[at][0].scope, row, [(test, uses[at][1])]) is True}
            for test in tests
        }
        needed: list[Expr] = []
        while (
            wanted
            and tests
            and finds[
                best := max(
                    tests,
                    key=lambda test: (
                        len(finds[test] & wanted),
                        is_name_like(getattr(test.children()[0], "name", "")),
                        -self._unknown_share(test),
                    ),
                )
            ]
            & wanted
        ):
            needed.append(best)
            wanted -= finds[best]
        if wanted or not needed:
            return None
        possible = [
            test
            for test in tests
            if test not in needed
            and isinstance(test.children()[0], Path)
            and not self._unknown_share(test)
            and tail(test.paths()[0].name) != "slug"
        ]
        rivals = [any_of(needed), any_of([*needed, *possible])]
        return Parameter(role="filter", rule=agreed(rivals))

    def _unknown_share(self, test: Expr) -> float:
        name = getattr(test.children()[0], "name", "")
        entities = [each for each in spread(self.kind.entities, 50) if each.last_seen >= 0]
        return (
            sum(name not in each.lines for each in entities) / max(len(entities), 1) if name in self.kind.traits else 0
        )

    def _is_prose(self, kind: Kind, name: str) -> bool:
        texts = [value for each in spread(kind.entities, 50) for value in each.values(name)[:1] if value]
        wordy = [
            each
            for each in texts
            if type(each) is str and not each.startswith(("http", "/")) and not looks_random(each)
        ]
        varied = len(Counter(wordy)) > len(wordy) / 2 or is_name_like(name)
        return (
            bool(texts)
            and len(wordy) == len(texts)
            and varied
            and not (kind.traits[name].clock or kind.traits[name].volatile or kind.traits[name].variant_of)
        )

    def _adds_nothing(self, name: str, test: Expr, uses: list[tuple[Sample, Json]]) -> bool:
        """Whether the test lets through no entity that the samples leave out."""
        for sample, value in uses:
            filters = make_plan(
                self.listing,
                {
                    key: each
                    for key, each in sample.terms.items()
                    if key != name and self.listing.parameters[key].role in ("filter", "query")
                },
                self.kind.traits,
            ).filters
            others = (ref for ref in sample.pool if ref not in sample.shown and ref not in sample.unsure)
            if sample.whole and any(passes(sample.scope, ref, [*filters, (test, value)]) is True for ref in others):
                return False
        return True

    def _by_words(self, name: str, uses: list[tuple[Sample, Json]], idle: bool) -> Parameter | None:
        """Words such as `all` or `DELETED_ONLY` that stand for values of a field, or lift the list's own filter."""
        default = self.listing.parameters.get(DEFAULT)
        lifecycle = [
            call("matches", path, VALUE)
            for path in self.subjects
            if path.name in self.kind.traits
            and (self._is_named(name, path) or (LIFECYCLE_WORDS & set(words(path.name)) and not idle))
        ]
        for rule in dict.fromkeys([*([default.rule] if default and default.rule and not idle else []), *lifecycle]):
            replaces = default is not None and default.rule == rule
            parameter = Parameter(role="filter", rule=rule, default=default.default if default and replaces else None)
            for word in dict.fromkeys(as_text(value) for _, value in uses):
                asking = [(sample, value) for sample, value in uses if as_text(value) == word]
                held = {
                    repr(value): value
                    for sample, _ in asking
                    for row in sample.rows
                    if (value := rule.paths()[0].evaluate(sample.scope.about(row))) is not UNKNOWN
                }
                values = list(held.values())
                lifts = word.lower() in ("all", "any", "*", "true", "1") or len(values) > 1
                meanings = (
                    [word]
                    if word in self._words_of(rule)
                    else [
                        *([None] if lifts else []),
                        *(
                            [values[0] if len(values) == 1 else values]
                            if 0 < len(values) < 4 and all(type(each) in (str, bool, int) for each in values)
                            else []
                        ),
                        None,
                    ]
                )
                for meaning in meanings:
                    parameter.values[word] = meaning
                    if self._holds(name, parameter, asking, replaces):
                        break
                else:
                    break
            else:
                parameter.values = {word: meaning for word, meaning in parameter.values.items() if word != meaning}
                parameter.only = [*self._words_of(rule), *parameter.values]
                return parameter
        return None

    def _words_of(self, rule: Expr | None) -> list[str]:
        name = rule.paths()[0].name if rule else ""
        if name not in self.kind.traits:
            return []
        values = {
            as_text(value)
            for each in spread(self.kind.entities, 300)
            for value in each.values(name)
            if type(value) in (str, bool, int)
        }
        return (
            sorted(values | ({"true", "false"} if values & {"true", "false"} else set())) if len(values) <= 12 else []
        )


def _cites(uses: list[tuple[Sample, Json]]) -> list[str]:
    return [sample.exchange.cite for sample, _ in uses][:2]
