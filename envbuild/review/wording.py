"""Rules and values in plain words."""

import json

from envbuild.environments.model import Reply
from envbuild.jsontypes import Json
from envbuild.rules.expressions import NOT_KNOWN, Call, Choice, Concat, Const, Expr, Logic, Path
from envbuild.rules.functions import FUNCTIONS
from envbuild.rules.syntax import to_text
from envbuild.rules.values import Ref
from envbuild.wording import clipped

SENT = ("body", "query", "path", "header")


def value_text(value: Json, longest: int = 120) -> str:
    if isinstance(value, Ref):
        return f"a {value.type}"
    if isinstance(value, list) and value and isinstance(value[0], Ref):
        return f"{len(value)} of {value[0].type}"
    return clipped(json.dumps(value, ensure_ascii=False, default=repr), longest)


def rule_text(expr: Expr) -> str:
    """The rule as it is written in `model.yaml` and `overrides.yaml`; an empty text is shown as one."""
    return to_text(expr) or '""'


def reply_text(reply: Reply) -> str:
    return f"{reply.status} {to_text(reply.body)}".removesuffix(" {absent}")


def gloss(expr: Expr) -> str:
    """What the outermost step of a rule does."""
    match expr:
        case Const():
            return "Not known." if expr == NOT_KNOWN else "A constant."
        case Path(root=root):
            return "The value that was sent." if root in SENT else "The caller's." if root == "caller" else "A copy."
        case Choice(condition=Call(name="has"), otherwise=otherwise) if otherwise == NOT_KNOWN:
            return "Known only if it is sent."
        case Choice(condition=Call(name="has"), otherwise=otherwise):
            kept = isinstance(otherwise, Path) and otherwise.root == "old"
            return f"From what was sent; if nothing was, {'it stays as it is' if kept else 'a default'}."
        case Choice():
            return "A choice between two rules."
        case Logic(operator="or"):
            return "The first of these that is not empty."
        case Concat():
            return "Text joined from these parts."
        case Call(name="unique", arguments=(inner, *_)):
            return f"{gloss(inner)} No two entities get the same."
        case Call(name=name):
            return FUNCTIONS[name].summary
    return "Built from these parts."
