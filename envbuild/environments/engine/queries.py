"""Read the dialects in which lists are asked for: parameters, nested JSON or Rison, sort words, SQL-like text."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache

from envbuild.environments.engine.calls import Call, is_noise
from envbuild.jsontypes import Json, JsonObject
from envbuild.rules.expressions import Compare, Const, Expr, Not, Path, call, own
from envbuild.rules.values import ABSENT, as_list, as_text

VALUE = Path("value")
_VALUE_MEMBERS = ("value", "values", "val", "v", "term")
_DESCENDING = re.compile(r"desc(ending)?|descend|-1|down", re.IGNORECASE)
_ASCENDING = re.compile(r"asc(ending)?|ascend|1|up", re.IGNORECASE)
_SORT_TERM = re.compile(r"([-+]?)(.+?)(?:[\s:_.|,-]+(asc(?:ending)?|desc(?:ending)?))?", re.IGNORECASE)
_CLAUSE = re.compile(
    r"""\s*((?:[\w.]|`[^`]*`)+)\s*(!=|<>|>=|<=|==|:[<>]=?|:[-~]?|[=<>~]|\b(?:i?like|eq|ne|gt|ge|lt|le|is\s+not|is|in)\b)\s*"""
    r"""('[^']*'|"[^"]*"|\[[^\]]*\]|\([^)]*\)|[\w.@-]+)\s*(?:$|\band\b|&&|\+)""",
    re.IGNORECASE,
)
_SYMBOLS = {
    "in": "=",
    "eq": "=",
    "==": "=",
    "ne": "!=",
    "<>": "!=",
    "gt": ">",
    "ge": ">=",
    "lt": "<",
    "le": "<=",
    "ilike": "like",
}


def terms_of(request: Call) -> JsonObject:
    """Each thing that a call asks for, by name, such as `query.q.filters[col=name,opr=ct]`. Blanks ask for nothing."""
    terms = [*_terms("query", request.query), *(_terms("body", request.body) if request.body is not ABSENT else ())]
    result: JsonObject = {}
    for name, value in terms:
        result[f"{name} (twice)" if name in result else name] = value
    return result


def _terms(name: str, value: Json) -> Iterator[tuple[str, Json]]:
    if isinstance(value, dict):
        for key, member in value.items():
            if not is_noise(key):
                yield from _terms(f"{name}.{key}", member)
    elif isinstance(value, list) and value and all(_value_member(item) for item in value):
        for item in value:
            member = _value_member(item)
            rest = ",".join(f"{key}={as_text(item[key])}" for key in sorted(item) if key != member)
            yield from _terms(f"{name}[{rest}]", item[member])
    elif value not in (None, "", []):
        yield name, value


def _value_member(item: Json) -> str | None:
    return next((key for key in _VALUE_MEMBERS if key in item), None) if isinstance(item, dict) else None


@lru_cache(maxsize=8192)
def plain_name(name: str) -> str:
    """A name without its case and separators: `createdAt`, `CREATED_AT` and `created-at` are one name."""
    return re.sub(r"[\W_]", "", name).lower()


def field_named(word: str, fields: Collection[str]) -> str | None:
    if word in fields:
        return word
    wanted = plain_name(word)
    for spelled in (plain_name, lambda name: plain_name(name.rpartition(".")[2])):
        found = [name for name in fields if spelled(name) == wanted]
        if len(found) == 1 or (
            found and spelled is not plain_name and found[0].count(".") == 1 and "_" not in found[0][:1]
        ):
            return found[0]
    return None


def value_named(word: str, fields: Collection[str]) -> Expr | None:
    """What a word in a query stands for: a field, an entry of a map (`tags.team`), or a field behind a qualifier."""
    if field := field_named(word, fields):
        return own(field)
    head, _, rest = word.partition(".")
    if rest and (field := field_named(head, fields)):
        return call("entry", own(field), rest.strip("`"))
    field = (
        field_named(rest, fields)
        if rest
        else next((name for name in (f"{word}s", f"{word}_id") if name in fields), None)
    )
    return own(field) if field else None


def is_descending(word: Json) -> bool | None:
    text = as_text(word)
    return True if _DESCENDING.fullmatch(text) else False if _ASCENDING.fullmatch(text) else None


def sort_words(value: Json, name: str = "") -> list[tuple[str, bool | None]]:
    """The words to sort by, each with whether it descends if it says: `-date`, `NAME_ASC`, `name desc,id`."""
    if name and type(value) is str and (way := is_descending(value)) is not None:
        return [(name.rpartition(".")[2], way)]  # `sort[name]=desc`
    words: list[tuple[str, bool | None]] = []
    for item in as_list(value):
        if isinstance(item, dict):
            texts = [each for each in item.values() if isinstance(each, str)]
            flags = [("desc" in key.lower()) == each for key, each in item.items() if isinstance(each, bool)]
            ways = [way for way in map(is_descending, texts) if way is not None] + flags
            words += [(each, ways[0] if ways else None) for each in texts if is_descending(each) is None][:1]
            continue
        for part in re.split(r",(?!\s*(?:asc|desc)\b)", as_text(item), flags=re.IGNORECASE):
            if found := _SORT_TERM.fullmatch(part.strip()):
                words.append((found[2], found[1] == "-" if found[1] else is_descending(found[3])))
    return words


def clauses(text: Json, fields: Collection[str]) -> list[tuple[Expr, Json]] | None:
    """SQL-like text, such as `name LIKE 'a%' AND size > 3`, as tests of `value`; None if any part is not understood."""
    tests, position = [], 0
    while isinstance(text, str) and position < len(text):
        clause = _CLAUSE.match(text, position)
        subject = value_named(clause[1], fields) if clause else None
        if clause is None or subject is None:
            return None
        operator = " ".join(clause[2].lower().split())
        operator = {":": "=", ":-": "!="}.get(operator, operator.removeprefix(":"))
        tests.append((comparison(subject, _SYMBOLS.get(operator, operator)), _operand(clause[3])))
        position = clause.end()
    return tests or None


def _operand(text: str) -> Json:
    return [each.strip(" '\"") for each in text[1:-1].split(",")] if text[0] in "[(" else text.strip("'\"")


def comparison(subject: Expr, operator: str) -> Expr:
    if operator in ("=", "!="):
        equal = call("matches", subject, VALUE)
        return equal if operator == "=" else Not(equal)
    if operator in ("is", "is not"):
        return Compare("in" if operator == "is" else "not in", call("kind", subject), Const(["null", "absent"]))
    if operator in ("like", "~"):
        return call("like" if operator == "like" else "contains", subject, VALUE)
    return Compare(operator, call("measure", subject), call("measure", VALUE))
