"""Rewrite a rule so that it gives its best candidate where it would give `unknown`."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from envbuild.environments.engine.messages import Refusal
from envbuild.environments.model import Rule
from envbuild.jsontypes import Json
from envbuild.rules.compiling import closure_of
from envbuild.rules.expressions import NOT_KNOWN, Call, Choice, Const, Expr, call
from envbuild.rules.scope import Closure, Scope
from envbuild.rules.syntax import RuleError, parse
from envbuild.rules.values import ABSENT, UNKNOWN

_DRAWS = ("token", "next", "next_within")  # One more draw would move every later id.
_UNSEEN = re.compile(r"\bunseen=\S*")
_FURTHER_CHOICES = re.compile(r"(?<==)([^\s,]*),\S*")


@dataclass(frozen=True, slots=True)
class FirstKnown(Expr):
    """Unlike the functions of the rule language, it goes on after an unknown. It is never written to a model."""

    options: tuple[Expr, ...]

    def evaluate(self, scope: Scope) -> Json:
        return _first_known([each.evaluate for each in self.options], scope)

    def children(self) -> tuple[Expr, ...]:
        return self.options

    def rebuilt(self, children: tuple[Expr, ...]) -> Expr:
        return FirstKnown(children)


@closure_of.register
def _closure(node: FirstKnown) -> Closure:
    return partial(_first_known, list(map(closure_of, node.options)))


def _first_known(options: Sequence[Closure], scope: Scope) -> Json:
    value = options[0](scope)
    for option in options[1:]:
        if value is not UNKNOWN:
            break
        with suppress(Refusal):  # It refers to an entity that is not there, so it is no candidate.
            value = option(scope)
    return value


def best_of_rule(rule: Rule, *last_resorts: Expr) -> Rule:
    """The rule, then the rivals that lost to it, then the last resorts. What a reviewer wrote stays as it is."""
    if rule.corrected:
        return rule
    rivals = []
    for text in rule.rivals:
        with suppress(RuleError):
            rivals.append(parse(text))
    options = (rule.rule, *(each for each in rivals if not each.calls(*_DRAWS)))
    return rule.model_copy(update={"rule": FirstKnown((*map(best_of, options), *last_resorts))})


def best_of(expr: Expr) -> Expr:
    return expr.map(_settled)


def or_false(condition: Expr) -> Expr:
    return FirstKnown((condition, Const(False)))


def if_there(expr: Expr) -> Expr:
    return Choice(call("has", expr), expr, NOT_KNOWN)


def _settled(node: Expr) -> Expr:
    match node:
        case Call("agreed", rivals):  # They stand cheapest first.
            return FirstKnown(rivals)
        case Call("only", arguments):
            return Call("first", arguments)
        case Call("unique", (value, field, *rest)) if rest[:1] in ([], [Const("")]):
            return Call("unique", (value, field, Const("-"), *rest[1:]))
        case Call("slug", (title, Const(str(style)))):
            return FirstKnown((node, call("slug", title, _first_slug_style(style)), call("slug", title)))
        case Call("text", (value, Const(str(style)))):
            return FirstKnown((node, call("text", value, re.split("[|;]", style)[0].strip()), call("text", value)))
        case Choice(condition, then, otherwise):
            return Choice(or_false(condition), _or_else(then, otherwise), _or_else(otherwise, then))
    return node


def _or_else(branch: Expr, other: Expr) -> Expr:
    """For a case that no recording shows, the rule of the case that some do."""
    return if_there(other) if branch == NOT_KNOWN and other != Const(ABSENT) and not other.calls(*_DRAWS) else branch


def _first_slug_style(style: str) -> str:
    survivors, _, shared = style.partition(";")
    return _FURTHER_CHOICES.sub(r"\1", _UNSEEN.sub("", f"{survivors.partition('|')[0]}; {shared}"))
