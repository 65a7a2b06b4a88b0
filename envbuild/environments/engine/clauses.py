"""Read the languages of filters, such as `size > 3 AND name LIKE 'a%'`, `tag:x+state:-new`, `gt.3`."""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache

from envbuild.environments.engine.queries import VALUE, value_named
from envbuild.jsontypes import Json
from envbuild.names import word_set
from envbuild.rules.expressions import Compare, Const, Expr, Not, all_of, any_of, call
from envbuild.rules.values import as_list, as_text

Test = tuple[Expr, Json]  # a rule, and the `value` that it is given

_SPELLINGS = {
    "=": "= == === : eq equal equals exact in any oneof",
    "!=": "!= !== <> :- ! ne neq not nin notin out exclude",
    ">": "> :> gt",
    ">=": ">= :>= gte ge gteq",
    "<": "< :< lt",
    "<=": "<= :<= lte le lteq",
    "~": "~ :~ contains icontains cont ct includes",
    "!~": "!~ notcontains",
    "like": "like ilike",
    "glob": "glob",
    "starts": ":~^ startswith istartswith sw",
    "ends": ":~$ endswith iendswith ew",
    "regex": "=~ regex iregex regexp",
    "all": "all",
    "null": "null isnull",
    "exists": "exists notnull",
    "is": "is",
    "is not": "isnot",
}
OPERATORS = {word: operator for operator, spellings in _SPELLINGS.items() for word in word_set(spellings)}

_FIELD = r"(?:[\w./]|`[^`]*`)+"
_QUOTED = r"""'[^']*'|"[^"]*\""""
_OPERAND = rf"{_QUOTED}|\[[^\]]*\]|\([^)]*\)|[\w.@:*%/-]+"
_SIGN = r"=[a-z]{2,3}=|:~[\^$]|:[<>]=?|:[-~]?|[=!]==?|[=!]~|<>|[<>]=?|[=~]"
_CLAUSES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?P<field>{_FIELD})\s*(?P<operator>{_SIGN})\s*(?P<operand>{_OPERAND})",
        rf"(?P<field>{_FIELD})\s+(?P<operator>is\s+not|not\s+in|[a-z]+)\b\s*(?P<operand>{_OPERAND})",
        rf"(?P<operator>[a-z]+)\((?P<field>{_FIELD}),\s*(?P<operand>{_OPERAND})\)",
        rf"\((?P<field>{_FIELD}),(?P<operator>[a-z]+),(?P<operand>[^()]+)\)",
    )
]
_JOINERS = {
    "or": re.compile(r"\sor\s|\|\||~or", re.IGNORECASE),
    ",": re.compile(","),
    "and": re.compile(r"\band\b|&&|~and|[+;]|(?<=[^\s:=<>~])\s+(?=[\w.]+:)", re.IGNORECASE),
}
_PREFIXED = re.compile(r"(not\.)?(?:([<>!=~]{1,2})|([a-z]{2,12})[.:])(.+)", re.DOTALL)
_LONGEST_QUERY, _MOST_GROUPS = 4000, 32


@lru_cache(maxsize=4096)
def operator_named(word: str) -> str | None:
    """`$gte`, `_gte`, `=ge=` and `>=` are one operator."""
    return OPERATORS.get(word) or OPERATORS.get(re.sub(r"[^a-z]", "", word.lower()))


@lru_cache(maxsize=4096)
def comparison(subject: Expr, operator: str) -> Expr:
    """The test of `value` that an operator stands for."""
    if operator in ("!=", "!~"):
        return Not(comparison(subject, operator[1:]))
    if operator in ("is", "is not"):
        return Compare("in" if operator == "is" else "not in", call("kind", subject), Const(["null", "absent"]))
    if operator in ("null", "exists"):
        return Compare("==", comparison(subject, "is" if operator == "null" else "is not"), call("flag", VALUE))
    if operator[0] in "<>":
        return Compare(operator, call("measure", subject), call("measure", VALUE))
    if operator == "glob":
        return call("like", subject, VALUE, "%", "same")
    functions = {"=": "matches", "all": "matches_all", "~": "contains", "regex": "finds"}
    return call(functions.get(operator, operator), subject, VALUE)


def clauses(query: Json, fields: Collection[str], dialect: Mapping[str, Json]) -> list[Test] | None:
    """The tests that a query asks for; None if any part is not understood.

    `dialect` gives the meaning of what languages disagree on: a comma (`and`, `or`), or the sign of an operator.
    """
    if type(query) is list:
        if len(query) == 3 and type(query[0]) is type(query[1]) is str and operator_named(query[1]):
            subject = value_named(query[0], fields)
            return _test(subject, query[1], query[2], dialect) if subject else None
        return _joined("and", [clauses(each, fields, dialect) for each in query])
    if type(query) is not str or len(query) > _LONGEST_QUERY or query.count("(") > _MOST_GROUPS:
        return None
    text = query.strip()
    for joiner, pattern in _JOINERS.items():
        if len(parts := _split(text, pattern)) > 1:
            return _joined(dialect.get(joiner, joiner), [clauses(part, fields, dialect) for part in parts])
    for found in filter(None, (pattern.fullmatch(text) for pattern in _CLAUSES)):
        if subject := value_named(found["field"].replace("/", ".") if "`" not in text else found["field"], fields):
            return _written(subject, found["operator"], found["operand"], dialect)
    return clauses(text[1:-1], fields, dialect) if text[:1] + text[-1:] == "()" else None


def prefixed_clauses(subject: Expr, sent: Json, dialect: Mapping[str, Json]) -> list[Test] | None:
    """A value that may begin with its operator, as in `size=gt.3` or `name=~tea`. Each of several values must hold."""
    if type(sent) is list and any(map(has_operator, sent)):
        return _joined("and", [prefixed_clauses(subject, each, dialect) for each in sent])
    found = _PREFIXED.fullmatch(as_text(sent))
    if not (found and has_operator(sent)):
        return _test(subject, "=", sent, dialect)
    tests = _written(subject, found[2] or found[3], found[4], dialect)
    return [(Not(rule), value) for rule, value in tests] if tests and found[1] else tests


def has_operator(sent: Json) -> bool:
    found = _PREFIXED.fullmatch(sent) if type(sent) is str else None
    return bool(found and (found[2] or found[3] in OPERATORS))


@lru_cache(maxsize=1024)
def _split(text: str, joiner: re.Pattern[str]) -> list[str]:
    """The parts between the joiners that stand outside all quotes and brackets."""
    masked = text
    for pattern in (_QUOTED + "|`[^`]*`", *[r"\([^()]*\)|\[[^\[\]]*\]"] * text.count("("), r"\[[^\[\]]*\]"):
        masked = re.sub(pattern, lambda found: "#" * len(found[0]), masked)
    cuts = [0, *(end for found in joiner.finditer(masked) for end in found.span()), len(text)]
    return [text[start:end] for start, end in zip(cuts[::2], cuts[1::2], strict=True) if text[start:end].strip()]


def _joined(joiner: str, parts: list[list[Test] | None]) -> list[Test] | None:
    understood = [part for part in parts if part]
    if not parts or len(understood) < len(parts) or joiner not in ("and", "or"):
        return None
    if joiner == "and":
        return [test for part in understood for test in part]
    closed = [all_of([rule.replaced(VALUE, Const(value)) for rule, value in part]) for part in understood]
    return [(any_of(closed), True)]


def _written(subject: Expr, word: str, operand: str, dialect: Mapping[str, Json]) -> list[Test] | None:
    if operand[0] in "[(":
        return _test(subject, word, [each.strip(" '\"") for each in operand[1:-1].split(",")], dialect)
    if "*" in operand and operand[0] not in "'\"" and operator_named(word) in ("=", "like"):
        return _test(subject, "like", operand.replace("*", "%"), {})
    if operator_named(word) in ("is", "is not") and operand.lower() != "null":
        word = "=" if operator_named(word) == "is" else "!="
    return _test(subject, word, operand.strip("'\""), dialect)


def _test(subject: Expr, word: str, operand: Json, dialect: Mapping[str, Json]) -> list[Test] | None:
    operator = operator_named(as_text(dialect.get(word.lower(), word)))
    plain = not any(isinstance(each, dict | list) for each in as_list(operand))
    return [(comparison(subject, operator), operand)] if operator and plain else None
