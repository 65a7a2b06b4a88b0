"""Propose the conditions under which an application may refuse a call. None is judged here."""

import re
import string
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise, permutations, product

from envbuild.jsontypes import Json
from envbuild.learn.behaviours import Behaviour
from envbuild.learn.exchanges import Exchange, source_of, spread
from envbuild.learn.fields.relations import referrers
from envbuild.learn.operations.accepted import accepted_values
from envbuild.learn.priors.lists import MOST_STATES
from envbuild.learn.priors.names import NAME_WORDS, is_name_like, is_word, stem
from envbuild.learn.priors.operations import (
    CHOICES,
    LISTS_ALL_IT_ALLOWS,
    NAMED,
    TEXT_FORMS,
    UNUSUAL,
    is_state,
    names_a_state,
)
from envbuild.learn.structure.history import History
from envbuild.learn.synthesis.atoms import is_identifying
from envbuild.learn.synthesis.inputs import input_branches, sent_paths
from envbuild.learn.synthesis.values import makes_up
from envbuild.names import words, words_as_written
from envbuild.rules.expressions import Array, Call, Compare, Const, Expr, Not, Path, all_of, call, own
from envbuild.rules.scope import Scope
from envbuild.rules.values import ABSENT, UNKNOWN, kind_of

_CLASSES = {"a-z": string.ascii_lowercase, "A-Z": string.ascii_uppercase, "0-9": string.digits}
_IF_MATCH = Path("header", ("if-match",))
_LISTING = re.compile(r"""[\w-]+(?:['"`]?(?:\s*[,|]\s*(?:or |and )?| or | and )['"`]?[\w-]+)+""")


@dataclass(frozen=True)
class Condition:
    kind: str  # a key of `CONDITIONS`
    about: str  # the input, field or type that an error would mention
    when: Expr
    cost: float = field(default=0, compare=False)  # beyond that of its kind
    parent: Expr | None = None  # the entity under which it holds

    @property
    def name(self) -> str:
        return f"{self.about} {self.kind}"


class Proposer:
    def __init__(self, history: History, behaviour: Behaviour, passed: list[Scope], idle: set[str]) -> None:
        self.history, self.behaviour, self.type, self.passed = history, behaviour, behaviour.type, passed
        self.idle = idle  # inputs that mean nothing to the application
        self.accepted = accepted_values(behaviour)
        self.nodes = [(name, node) for name, rule in behaviour.rules.items() for node in rule.rule.walk()]
        finds = (node for _, node in self.nodes if isinstance(node, Call) and node.name == "find")
        self.keys = {path for node in finds for path in sent_paths(node)}  # a key is no quantity, and has no form

    def explaining(self, failed: Exchange, scope: Scope, message: str) -> Iterator[Condition]:
        """Where one refusal leaves a limit open, its narrowest and its widest reading are proposed as rivals."""
        conditional = any(_IF_MATCH.evaluate(each) is not ABSENT for each in [scope, *self.passed])
        if conditional and failed.transaction.status in (412, 428):  # The body is not at fault.
            yield Condition("is required", "if_match", Not(_IF_MATCH), -NAMED)
            yield from self._stale()
            return
        yield from self._missing(failed)
        sent = {name: value for name, value in failed.sent.items() if name not in self.idle}
        new = {name: value for name, value in sent.items() if not value or value not in self.accepted[name]}
        for name, value in new.items():
            usual = [value for each in self.type.entities[:20] for value in each.values(name.rpartition(".")[2])[:1]]
            source = source_of(name)
            for kind, when, cost in _faults(source, value, self.accepted[name] or usual, message):
                if source not in self.keys or kind in ("is empty", "has the wrong type"):
                    yield Condition(kind, name, when, cost)
            for when in () if self.accepted[name] else (call("has", source), Compare("==", source, Const(value))):
                yield Condition("is not expected", name, when, UNUSUAL * bool(usual))
            if (named := self.history.types.get(stem(name))) and named.ids and named is not self.type:
                yield Condition("names nothing", name, call("missing", named.name, named.ids[0], source), 2)
        measures = {
            name: call("measure", source_of(name)) for name in list(sent)[:40] if source_of(name) not in self.keys
        }
        for one, other in permutations([name for name in measures if measures[name].evaluate(scope)][:8], 2):
            if any(Compare("<=", measures[one], measures[other]).evaluate(each) for each in self.passed):
                yield Condition("is out of order", one, Compare(">", measures[one], measures[other]))
        yield from self.duplicates
        for name, node in self.nodes:
            keys = sent_paths(node) or [each for each in node.paths() if each.root == "path"]
            if isinstance(node, Call) and node.name == "find" and keys:
                yield Condition("names nothing", f"{keys[0].root}.{keys[0].name}", Call("missing", node.arguments))
                yield from self._elsewhere(name, node, keys[0])
            elif isinstance(node, Call) and node.name == "put":
                entry = dict(getattr(node.arguments[2], "members", ()))
                if entry.keys() >= {"key", "value"}:
                    held = call("entry", own(name), entry["key"])
                    yield Condition("already has that key", name, all_of([Compare("!=", held, entry["value"]), held]))
        if scope.this:
            yield from self._stale()
            yield from self._wrong_states(scope)
            if download := self.behaviour.download:
                yield Condition(
                    "is in the wrong state", "file", Compare("==", download.body, Const(None)), -NAMED - UNUSUAL
                )
            for source in (each for each in map(source_of, sent) if each.parts and each.parts[-1] in self.type.fields):
                changed = Compare("!=", call("text", source), call("text", own(source.parts[-1])))
                yield Condition("cannot be changed", source.parts[-1], all_of([call("has", source), changed]))
            for child, link in referrers(self.history, self.type) if self.behaviour.action == "delete" else ():
                yield Condition("still refers to it", child.name, call("related", child.name, link))
        parts = [source_of(name) for name in (new or sent)] + [Path("path")] * (not any(new.values()))
        same = all_of([Compare("==", each, Const(failed.value(each))) for each in parts])
        yield Condition("was refused once", "such a call", same)

    def _elsewhere(self, name: str, found: Expr, source: Path) -> Iterator[Condition]:
        """What the call refers to lies under another parent than its own entity does."""
        target = self.type.fields[name].link if name in self.type.fields and not self.type.fields[name].many else None
        for parent, link in target.scopes.items() if target else ():
            for ours in (each for each, to in self.type.links() if to is parent and not self.type.fields[each].many):
                rule = self.behaviour.rules.get(ours)
                home = own(ours) if self.behaviour.action == "update" else rule and rule.rule
                if home:
                    when = all_of([source, Compare("!=", call("get", found, link), home)])
                    yield Condition("belongs elsewhere", f"{source.root}.{source.name}", when)

    def untested(self) -> Iterator[Condition]:
        """What many applications refuse, though this one was not seen to."""
        if len({each.action for each in self.behaviour.route.successes}) == 1:  # An upsert takes a name that is held.
            yield from self.duplicates
        for name, node in self.nodes:
            if (bulk := self.behaviour.route.each) and name in self.type.keys and getattr(node, "root", "") == "value":
                keys = Path(bulk.root, bulk.parts + node.paths()[0].parts)
                free = call("without", keys, call("get", call("every", self.type.name), name))
                yield Condition("is taken", name, Compare("!=", free, keys), -NAMED)
        for header in self._preconditions():
            yield Condition("is out of date", header.name.replace("-", "_"), header, -NAMED)
        if self.behaviour.action == "update" and not self.behaviour.route.each:
            yield from (each for each in self._stale() if len(self.passed) > 1 and each.about in self.behaviour.rules)
            yield from self._unseen_state_changes()

    def _preconditions(self) -> list[Path]:
        """The headers for which the application refused some write, and that this one was never sent."""
        if self.behaviour.route.reads or not self.history.preconditions:
            return []
        sent = {name for each in self.behaviour.route.successes[:200] for name, _ in each.transaction.request_headers}
        return [Path("header", (name,)) for name in sorted(self.history.preconditions - sent)]

    def _missing(self, failed: Exchange) -> Iterator[Condition]:
        usual = self.behaviour.examples[0].sent
        names = [call("has", source_of(name)) for name in usual if name in failed.sent and is_name_like(name)]
        for name in usual:
            # Where a whole object is missing, it is the object that the application asks for.
            outer = (".".join(name.split(".")[:size]) for size in range(2, name.count(".") + 2))
            if gone := next((each for each in outer if failed.value(source_of(each)) is ABSENT), None):
                when = all_of([Not(call("has", source_of(gone))), *names])
                yield Condition("is required", gone, when, -NAMED * is_name_like(gone))
                for other in (each for each in usual if each in failed.sent and self.behaviour.action == "update"):
                    yield Condition("must come too", gone, all_of([when, call("has", source_of(other))]), UNUSUAL)

    @cached_property
    def duplicates(self) -> list[Condition]:
        """The sent value is another entity's already: anywhere, or under the same parent."""
        scopes: dict[tuple[Json, ...], float] = {(): 0}
        for link, _ in self.type.links():
            field_, rule = self.type.fields[link], self.behaviour.rules.get(link)
            parent = own(link) if self.behaviour.action == "update" else rule and rule.rule
            if parent and not (field_.many or field_.computed):
                nested = field_.scoping and bool(self.behaviour.route.bindings)
                always = any(all(map(source.evaluate, self.passed)) for source in sent_paths(parent))
                scopes[link, parent] = 0 if nested else 1 if field_.scoping else UNUSUAL - 0.5 * always
                scopes[()] = UNUSUAL if nested else scopes[()]
        found, usual = [], [*map(source_of, self.behaviour.examples[0].sent)]
        rules: dict[Expr, Expr] = {own(name): rule.rule for name, rule in self.behaviour.rules.items()}
        for name, rule in self.behaviour.rules.items():
            field_, plain = self.type.fields[name], set(words_as_written(name)) - set(words(self.type.name))
            named = name in self.type.keys or (len(plain) == 1 and plain <= NAME_WORDS)
            values: list[tuple[Expr, Expr]] = [(source, value) for source, _, value in input_branches(rule.rule)]
            values = values or [(each, each) for each in usual if each.parts[-1:] == (name,)]
            if name in self.type.keys and self.behaviour.action == "create":
                key = rule.rule.map(lambda node: rules.get(node, node))
                values = [(key, key)] if key.paths() and not makes_up(key) else values
            for (source, value), (within, cost) in product(values, scopes.items()):
                comparable = field_.link or named or any(type(source.evaluate(each)) is str for each in self.passed)
                if comparable and not (field_.many or field_.clock or value.calls("unique") or name in within[:1]):
                    when = all_of([source, call("holder", self.type.name, name, value, *within)])
                    cost += UNUSUAL * (self._holds_twins(name, within[:1]) + bool(field_.link)) - NAMED * named
                    found.append(Condition("is taken", name, when, cost, *within[1:]))
        return found

    def _holds_twins(self, name: str, links: tuple[str, ...]) -> bool:
        twin = call("holder", self.type.name, name, own(name), *(part for each in links for part in (each, own(each))))
        held = (each for each in spread(self.type.entities, 60) if any(each.values(name)[:1]))
        return any(twin.evaluate(Scope(self.history.at(each.first_seen), each.ref, {})) for each in held)

    def _stale(self) -> Iterator[Condition]:
        """An input that has always repeated a field as it stood may be a check that the caller saw it."""
        for source in [*map(source_of, self.behaviour.examples[0].sent), _IF_MATCH] if self.passed else ():
            always = all(kind_of(source.evaluate(each)) in ("number", "string") for each in self.passed)
            for moving in (each for each in self._moving if always and each not in self.type.keys):
                same = Compare("==", call("text", source), call("text", own(moving)))
                if any(same.evaluate(each) for each in self.passed):
                    particular = [Compare("!=", source, Const("*"))] * (source == _IF_MATCH)
                    yield Condition("is out of date", moving, all_of([source, *particular, Not(same)]))

    @cached_property
    def _moving(self) -> list[str]:
        entities = spread(self.type.entities, 200)
        return [name for name in self.type.fields if any(len({*map(repr, each.values(name))}) > 1 for each in entities)]

    def _has_few_values(self, name: str) -> bool:
        held = {repr(value) for each in spread(self.type.entities, 200) for value in each.values(name)}
        return len(held) <= 2 * MOST_STATES and not is_identifying(self.type, name)

    def _wrong_states(self, scope: Scope) -> Iterator[Condition]:
        for name, field_ in self.type.fields.items():
            value, rule = own(name).evaluate(scope), self.behaviour.rules.get(name)
            likely = names_a_state(name) or (rule is not None and isinstance(rule.rule, Const))
            cost = UNUSUAL * (name not in self._moving) - NAMED * likely
            if is_state(value) and not field_.variant_of and self._has_few_values(name):
                state = Compare("==", own(name), Const(value))
                yield Condition("is in the wrong state", name, state, cost)
                for source, _, _ in input_branches(rule.rule) if rule and likely else ():
                    asked = source.evaluate(scope)
                    # A state that nothing was ever in is more likely no state at all.
                    unheard_of = UNUSUAL * (not self.history.holders(self.type, name, asked))
                    change = all_of([state, Compare("==", source, Const(asked))])
                    yield Condition("is in the wrong state", name, change, cost + unheard_of)
            elif value is None and field_.link and not field_.variant_of:  # It lacks what the answer is made of.
                yield Condition("is in the wrong state", name, Not(own(name)), UNUSUAL)
            elif field_.clock and value is not UNKNOWN:
                yield Condition("is in the wrong state", name, own(name) if value else Not(own(name)), cost + 1)

    def _unseen_state_changes(self) -> Iterator[Condition]:
        is_action = not any(sent_paths(rule.rule) for rule in self.behaviour.rules.values())
        for name, rule in self.behaviour.rules.items():
            befores = list(dict.fromkeys(v for each in self.passed if is_state(v := own(name).evaluate(each))))
            if befores and isinstance(rule.rule, Const) and is_state(rule.rule.value):
                unseen = Compare("not in", own(name), Const(befores))
                yield Condition("is in the wrong state", name, unseen, -NAMED * (is_action or names_a_state(name)))
            lines = (filter(is_word, each.values(name)) for each in spread(self.type.entities, 200))
            steps = sorted({(one, other) for line in lines for one, other in pairwise(line) if one != other})
            # A field that was seen to go back is an attribute that clients set, rather than a life cycle.
            if steps and not any(step[::-1] in steps for step in steps):
                for source, _, _ in input_branches(rule.rule):
                    unseen = Compare("not in", Array((own(name), source)), Const(list(map(list, steps))))
                    when = all_of([source, Compare("!=", source, own(name)), unseen])
                    yield Condition("is in the wrong state", name, when, -NAMED * names_a_state(name))


def _faults(source: Path, value: Json, accepted: list[Json], message: str) -> Iterator[tuple[str, Expr, float]]:
    """The ways in which a value is unlike those that were accepted."""
    alike = [each for each in accepted if kind_of(each) == kind_of(value)]
    if value in ("", []):
        yield "is empty", Compare("==", source, Const(value)), 0
    elif accepted and not alike:
        yield "has the wrong type", Compare("==", call("kind", source), Const(kind_of(value))), 0
    elif alike and type(value) in (int, float):
        yield from _beyond(source, value, alike, message)
    elif type(value) is str:
        is_text = [Compare("==", call("kind", source), Const("string")), source]
        for kind, when, cost in _bad_texts(source, value, list(filter(None, alike)), message):
            yield kind, all_of([*is_text, when]), cost


def _beyond(measure: Expr, size: float, sizes: list[float], message: str) -> Iterator[tuple[str, Expr, float]]:
    stated = [int(each) for each in re.findall(r"(?<= )\d{1,9}(?![\w-]|\.\d)", message)]
    for kind, past, sign, edge in (("is too small", "<", -1, min(sizes)), ("is too large", ">", 1, max(sizes))):
        limits = [each for each in [*stated, 0] if sign * edge <= sign * each < sign * size]
        if limits or size == 0 < edge:
            yield kind, Compare(past, measure, Const(limits[0])) if limits else Compare("<=", measure, Const(0)), -1
        elif sign * edge < sign * size:
            yield kind, Compare(f"{past}=", measure, Const(size)), UNUSUAL
            yield kind, Compare(past, measure, Const(edge)), UNUSUAL
            if size > 10 * edge > 0:  # Such as the id of nothing.
                yield kind, Compare(">", measure, Const(10 * edge)), 1


def _bad_texts(source: Path, value: str, accepted: list[str], message: str) -> Iterator[tuple[str, Expr, float]]:
    for pattern in re.findall(r"\^[^\s'\"]{2,200}\$", message):
        with suppress(re.error, RecursionError):
            if not re.search(r"\)[*+{]", pattern) and re.compile(pattern):  # A repeated group may take for ever.
                yield "is malformed", Not(call("fits", source, pattern)), -NAMED
    if not accepted:
        return
    seen = {"a-z", "0-9", *map(_class_of, "".join(accepted))}
    odd = sorted(set(map(_class_of, value)) - seen)
    # A text with nothing odd in it may lack a mark that all the others have, or end in.
    marks = map(re.escape, sorted(set(accepted[0]) & set(string.punctuation))) if len(accepted) > 2 and not odd else ()
    for form in (*TEXT_FORMS, *(each for mark in marks for each in (f".*{mark}.*", f".*{mark}"))):
        if all(re.fullmatch(form, each) for each in accepted):
            yield "is malformed", Not(call("fits", source, form)), 0
    for kind, when, cost in _beyond(call("length", source), len(value), list(map(len, accepted)), message):
        yield kind, when, cost + UNUSUAL
    offers = (set(re.findall(r"[\w-]+", each)) - {"or", "and", value} for each in _LISTING.findall(message))
    if offered := next((each for each in offers if 2 * len(each & {*accepted}) > len({*accepted})), None):
        yield "is not allowed", Compare("not in", source, Const(sorted({*offered, *accepted}))), -NAMED
    elif all(map(is_word, accepted)):
        few = 2 * len({*accepted}) < len(accepted) or re.search(CHOICES, message)
        if few or (is_word(value) and not odd and not is_name_like(source.name)):
            if len({*accepted}) <= 2 * MOST_STATES:  # Where so many were accepted, the next new one will be too.
                yield "is not allowed", Compare("not in", source, Const(sorted({*accepted}))), 0 if few else UNUSUAL
            yield "is not allowed", Compare("==", source, Const(value)), 0 if few else UNUSUAL
    if odd:
        allowed = "".join(sorted(seen | ({"_", r"\-", r"\."} - set(odd))))
        yield "has characters that are not allowed", Not(call("fits", source, f"[{allowed}]*")), 0
        if not re.search(LISTS_ALL_IT_ALLOWS, message, re.IGNORECASE):
            yield "has characters that are not allowed", all_of([call("fits", source, f".*[{c}].*") for c in odd]), 0


def _class_of(character: str) -> str:
    known = next((name for name, members in _CLASSES.items() if character in members), None)
    return known or (re.escape(character) if character.isascii() else r"\x80-\U0010ffff")
