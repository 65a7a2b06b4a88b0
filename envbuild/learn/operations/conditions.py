"""The conditions under which an application may refuse a call. Each is proposed from one refused call."""

import re
import string
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import permutations

from envbuild.jsontypes import Json
from envbuild.learn.behaviours import Behaviour
from envbuild.learn.exchanges import Exchange, source_of, spread
from envbuild.learn.fields.conventions import input_branches
from envbuild.learn.fields.relations import referrers
from envbuild.learn.priors.names import LIFECYCLE_WORDS, is_blank, is_name_like, is_word, stem, tail
from envbuild.learn.structure.history import History, LearnedType
from envbuild.names import words
from envbuild.rules.expressions import Call, Compare, Const, Expr, Logic, Not, Path, all_of, call, own
from envbuild.rules.scope import Scope
from envbuild.rules.values import ABSENT, UNKNOWN, kind_of

_SHAPES = (
    r"[^@\s]+@[^@\s]+\.[^@\s]+",
    r"[a-z][a-z0-9+]*://\S+",
    r"#?(?:[0-9a-fA-F]{3}){1,2}",
    r"\d{4}-\d\d-\d\d.*",
    r"-?[0-9.]+",
)
_CLASSES = {"a-z": string.ascii_lowercase, "A-Z": string.ascii_uppercase, "0-9": string.digits}
_CHOICES = re.compile(
    r"(?:one of|choices?|values?|options?|must be|should be|expected|allowed)\b(?: are)?:?((?:(?!one of)[^.\n])*)",
    re.IGNORECASE,
)
_DUPLICATE = re.compile(r"exist|unique|duplicate|taken|conflict|in use|already", re.IGNORECASE)


@dataclass(frozen=True)
class Condition:
    name: str
    when: Expr
    about: str  # the input or field that the error should mention
    weight: int = 0
    holder: LearnedType | None = None  # `when` gives an entity of this type, which the reply may quote
    doubt: Expr | None = None  # calls that may be refused too, and are therefore withheld


class Proposer:
    def __init__(self, history: History, behaviour: Behaviour) -> None:
        self.history, self.behaviour, self.type = history, behaviour, behaviour.type
        self.successes = [*behaviour.examples, *behaviour.kin]
        self._moved: dict[str, bool] = {}
        self.fields = {
            source: (name, value)
            for name, rule in reversed(behaviour.rules.items())
            for source, _, value in input_branches(rule.rule)
        }

    def propose(self, failed: Exchange, scope: Scope, message: str) -> Iterator[Condition]:
        yield from self._missing(failed, message)
        for name, value in failed.sent.items():
            yield from self._malformed(name, source_of(name), value, message)
        yield from self._out_of_order(failed)
        yield from (
            replace(each, weight=3 if _DUPLICATE.search(message) or failed.transaction.status == 409 else -1)
            for each in self.duplicates()
        )
        yield from self._dangling()
        for source, (name, value) in self.fields.items() if _DUPLICATE.search(message) else ():
            if self.type.fields[name].link and not self.type.fields[name].many:
                yield Condition(
                    f"its {name} already has one",
                    Logic("and", (source, call("holder", self.type.name, name, value))),
                    name,
                    1,
                    self.type,
                )
        if scope.this:
            yield from self._by_state(failed, scope)

    def _missing(self, failed: Exchange, message: str) -> Iterator[Condition]:
        always = [
            name
            for name in self.successes[0].sent
            if all(each.value(source_of(name)) is not ABSENT for each in self.behaviour.examples)
        ]
        gone = [name for name in always if failed.value(source_of(name)) is ABSENT]
        # Where a whole object is missing, it is the object that the application asks for.
        gone = list(
            dict.fromkeys(
                next(
                    each
                    for size in range(2, 9)
                    if failed.value(source_of(each := ".".join(name.split(".")[:size]))) is ABSENT
                )
                for name in gone
            )
        )
        named = [name for name in gone if mentions(message, name)] or gone
        if named:
            present = [
                call("has", source_of(name))
                for name in always
                if failed.value(source_of(name)) is not ABSENT and is_name_like(name)
            ]
            yield Condition(
                f"{named[0]} is required",
                all_of([*(Not(call("has", source_of(name))) for name in named), *present]),
                named[0],
                2,
            )

    def _accepted(self, source: Path) -> list[Json]:
        values = [value for each in self.successes if (value := each.value(source)) is not ABSENT]
        field = self.fields.get(source)
        if field and field[1] == source:
            values += [
                value
                for each in spread(self.type.entities, 200)
                for value in each.values(field[0])[:3]
                if value is not UNKNOWN and not is_blank(value)
            ]
        return values

    def _malformed(self, name: str, source: Path, value: Json, message: str) -> Iterator[Condition]:
        accepted = self._accepted(source)
        if value in ("", []) and value not in accepted:
            yield Condition(f"{name} is empty", Compare("==", source, Const(value)), name, 2)
        elif accepted and kind_of(value) not in map(kind_of, accepted):
            yield Condition(
                f"{name} has the wrong type", Compare("==", call("kind", source), Const(kind_of(value))), name, 2
            )
        elif (
            type(value) in (int, float)
            and accepted
            and value <= 0 < min(each for each in [*accepted, 1] if type(each) in (int, float) and each)
        ):
            yield Condition(f"{name} is too small", Compare("<" if value else "<=", source, Const(0)), name, 1)
        elif type(value) is str:
            yield from self._bad_text(
                name, source, value, [each for each in accepted if type(each) is str and each], message
            )

    def _bad_text(self, name: str, source: Path, value: str, accepted: list[str], message: str) -> Iterator[Condition]:
        def unless(pattern: str) -> Expr:
            return Logic(
                "and",
                (
                    Compare("==", call("kind", source), Const("string")),
                    Compare("!=", source, Const("")),
                    Not(call("fits", source, pattern)),
                ),
            )

        stated = re.findall(r"\^[^\s'\"]{2,200}\$", message)
        for pattern, weight in [
            *((each, 3) for each in stated),
            *((each, 1) for each in _SHAPES if accepted or ("mail" in name and "@" in each)),
        ]:
            if (
                _compiles(pattern)
                and not re.fullmatch(pattern, value)
                and all(re.fullmatch(pattern, each) for each in accepted)
            ):
                yield Condition(f"{name} is malformed", unless(pattern), name, weight)
        limit = next(
            (
                int(each)
                for each in re.findall(r"\d{1,6}", message)
                if max(map(len, accepted), default=0) <= int(each) < len(value)
            ),
            None,
        )
        least = next(
            (
                int(each)
                for each in re.findall(r"\d{1,3}", message)
                if len(value) < int(each) <= min(map(len, accepted), default=0)
            ),
            None,
        )
        if least and re.search(r"least|min|short", message, re.IGNORECASE):
            yield Condition(
                f"{name} is too short",
                Logic("and", (source, Compare("<", call("length", source), Const(least)))),
                name,
                2,
            )
        if limit and len(value) > 20:
            yield Condition(f"{name} is too long", Compare(">", call("length", source), Const(limit)), name, 2)
        if (
            is_word(value)
            and accepted
            and len(set(accepted)) <= 12
            and all(map(is_word, accepted))
            and not is_name_like(name)
        ):
            offered = (set(re.findall(r"[\w-]+", each.replace(value, ""))) for each in _CHOICES.findall(message))
            listed = next((each - {"and", "or"} for each in offered if each & set(accepted)), set())
            if listed or len(accepted) > len(set(accepted)) or tail(name) in LIFECYCLE_WORDS:
                unlisted = Compare("not in", source, Const(sorted(listed | set(accepted))))
                yield Condition(f"{name} is not allowed", Logic("and", (source, unlisted)), name, 1 + bool(listed))
        seen = {_class_of(each) for each in set("".join(accepted))}
        odd = sorted({_class_of(each) for each in value} - seen - {"a-z", "0-9"})
        if odd and accepted:
            allowed_class = "".join(sorted(seen | {"a-z", "0-9"}))
            harmless = "".join(each for each in ("_", r"\-", r"\.") if each not in odd)
            strict = re.search(r"only|alpha|letters", message, re.IGNORECASE)
            holding = all_of([call("fits", source, f".*[{each}].*") for each in odd])
            yield Condition(
                f"{name} has characters that are not allowed",
                unless(f"[{allowed_class}{harmless}]*") if strict else holding,
                name,
                0,
                doubt=unless(f"[{allowed_class}{harmless}]*"),
            )

    def _out_of_order(self, failed: Exchange) -> Iterator[Condition]:
        for one, other in permutations(
            [name for name, value in failed.sent.items() if type(value) in (str, int, float)][:12], 2
        ):
            if set(words(one)) & {"start", "from", "begin", "min"} and set(words(other)) & {
                "end",
                "to",
                "until",
                "max",
                "due",
                "finish",
            }:
                yield Condition(
                    f"{one} is after {other}",
                    Compare(">", call("measure", source_of(one)), call("measure", source_of(other))),
                    one,
                    1,
                )

    def duplicates(self) -> Iterator[Condition]:
        """The sent value is another entity's already: anywhere, or under the same parent."""
        links: list[tuple[str, Expr]] = []
        for name, _ in self.type.links():
            rule = self.behaviour.rules.get(name)
            value = own(name) if self.behaviour.action == "update" else rule.rule if rule else None
            if (
                value
                and not self.type.fields[name].many
                and not self.type.fields[name].computed
                and (self.behaviour.action == "update" or all(path.root in ("body", "found") for path in value.paths()))
            ):
                links.append((name, value))
        nested = [pair for pair in links if self.type.fields[pair[0]].scoping and self.behaviour.route.bindings]
        for source, (name, value) in self.fields.items():
            if (
                self.type.fields[name].link
                or self.type.fields[name].clock
                or any(path.root not in ("body", "query") for path in value.paths())
                or value.calls("unique", "token")
            ):
                continue
            if not any(type(each.value(source)) is str or name in self.type.keys for each in self.successes):
                continue
            for scope in (
                [nested[-1:], *([pair] for pair in links if pair not in nested)]
                if nested
                else [[], *([pair] for pair in links)]
            ):
                held = call(
                    "holder", self.type.name, name, value, *(part for link, rule in scope for part in (link, rule))
                )
                yield Condition(f"{name} is taken", Logic("and", (source, held)), name, 0, self.type)

    def _dangling(self) -> Iterator[Condition]:
        for rule in self.behaviour.rules.values():
            for node in rule.rule.walk():
                if isinstance(node, Call) and node.name == "find" and node.arguments[2].paths():
                    source = node.arguments[2].paths()[0]
                    yield Condition(
                        f"{source.root}.{source.name} names nothing", Call("missing", node.arguments), source.name, 2
                    )

    def _by_state(self, failed: Exchange, scope: Scope) -> Iterator[Condition]:
        for name, rule in self.behaviour.rules.items():
            for node in rule.rule.walk():
                if (
                    isinstance(node, Call)
                    and node.name == "put"
                    and (entry := dict(getattr(node.arguments[2], "members", ()))).keys() >= {"key", "value"}
                ):
                    held = call("entry", own(name), entry["key"])
                    yield Condition(
                        f"{name} already has that key",
                        Logic("and", (call("has", held), Compare("!=", held, entry["value"]), held)),
                        name,
                        2,
                    )
        for name in failed.sent:
            if (
                name.startswith("body.")
                and (field := name.rpartition(".")[2]) in self.type.fields
                and all(each.value(source_of(name)) is not ABSENT for each in self.successes)
            ):
                yield Condition(
                    f"{field} is out of date",
                    Logic("and", (call("has", source_of(name)), Compare("!=", source_of(name), own(field)))),
                    field,
                    0 if len(self.successes) > 1 else -2,
                )
        for other, link in referrers(self.history, self.type) if self.behaviour.action == "delete" else ():
            yield Condition(f"it still has a {other.name}", call("related", other.name, link), other.name, 0)
        for name, field_ in self.type.fields.items():
            value = own(name).evaluate(scope)
            word = type(value) is bool or (type(value) is str and value.replace("-", "_").isidentifier())
            moved = word and self._has_moved(name)
            shared = word and len(self.history.holders(self.type, name, value)) > 1
            if word and (moved or shared) and not field_.variant_of and not (field_.fill and not field_.fill.paths()):
                lifecycle = bool(
                    set(words(name))
                    & {"status", "state", "stage", "deleted", "archived", "locked", "default", "protected"}
                )
                yield Condition(
                    f"its {name} is {value}",
                    Compare("==", own(name), Const(value)),
                    str(value),
                    -2 + lifecycle + (moved and not field_.computed) + (value == "default"),
                )
            elif field_.clock and value and not all(all(entity.values(name)) for entity in self.type.entities[:50]):
                yield Condition(f"it has a {name}", own(name), name, -1)

    def _has_moved(self, name: str) -> bool:
        if name not in self._moved:
            self._moved[name] = any(len({*map(repr, each.values(name))}) > 1 for each in self.type.entities[:200])
        return self._moved[name]


def mentions(message: str, name: str) -> bool:
    return set(stem(name).split("_")) <= set(words(message))


def _class_of(character: str) -> str:
    known = next((name for name, members in _CLASSES.items() if character in members), None)
    return known or (
        r"\x80-\U0010ffff" if not character.isascii() else re.escape(character) if character != " " else " "
    )


def _compiles(pattern: str) -> bool:
    """A pattern quoted in an error is used only if it is simple enough to match in linear time."""
    try:
        re.compile(pattern)
    except (re.error, RecursionError):
        return False
    return not re.search(r"\)[*+{]", pattern)
