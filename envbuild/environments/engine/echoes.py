"""A reply that is markup or a script, and has no template. Its rule's constants are code; all else stays text."""

import html
import re
from collections.abc import Iterator

from envbuild.codecs.pages.contexts import after_markup, after_script, is_in_element
from envbuild.jsontypes import Json
from envbuild.rules import text as texts
from envbuild.rules.expressions import Call, Choice, Concat, Const, Expr, Path
from envbuild.rules.scope import Scope
from envbuild.rules.values import UNKNOWN, as_text

_SCRIPT = re.compile(r"(?:java|ecma)script", re.IGNORECASE)
_MARKUP = re.compile(r"html|xml|^$", re.IGNORECASE)  # A browser may take an answer without a type for a page.


def is_markup(content_type: str) -> bool:
    return bool(_MARKUP.search(content_type))


def text_of(rule: Expr, scope: Scope, content_type: str) -> Json:
    """Unknown if a value cannot be kept from becoming code."""
    whole, is_script = rule.evaluate(scope), bool(_SCRIPT.search(content_type))
    if type(whole) is not str or not (is_script or is_markup(content_type)):
        return whole
    text = ""
    for piece in _pieces(rule, scope):
        value = as_text(piece.evaluate(scope))
        if isinstance(piece, Const):
            written: str | None = value
        else:
            written = after_script(text, value) if is_script else _in_markup(text, piece, value, scope)
        if written is None:
            return UNKNOWN
        text += written
    return text


def _pieces(rule: Expr, scope: Scope) -> Iterator[Expr]:
    if isinstance(rule, Concat):
        yield from (piece for each in rule.pieces for piece in _pieces(each, scope))
    elif isinstance(rule, Choice):
        yield from _pieces(rule.then if rule.condition.evaluate(scope) else rule.otherwise, scope)
    elif isinstance(rule, Call) and rule.name == "agreed":
        yield from _pieces(rule.arguments[0], scope)
    else:
        yield rule


def _in_markup(before: str, piece: Expr, value: str, scope: Scope) -> str | None:
    if isinstance(piece, Call) and piece.name == "text" and len(piece.arguments) == 2 and is_in_element(before):
        source, style = (as_text(each.evaluate(scope)) for each in piece.arguments)
        if texts.writes_markup(style):
            # A style that escapes by itself makes no more tags of the text than of its escaped form.
            tame = texts.apply(source.replace("<", "&lt;"), style)
            return value if tame and tame.count("<") == value.count("<") else tame
    is_raw = isinstance(piece, Path) and piece.root != "this" and html.unescape(value) != value
    written = after_markup(before, value)
    return html.escape(value, quote=False) if is_raw and is_in_element(before) else written
