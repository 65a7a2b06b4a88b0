"""Read the dialects in which lists are asked for: parameters, nested JSON or Rison, field names and sort words."""

import re
from collections.abc import Collection, Container, Iterator, Mapping
from functools import lru_cache

from envbuild.environments.engine.calls import Call, is_noise
from envbuild.jsontypes import Json, JsonObject
from envbuild.rules.expressions import Expr, Path, call, own
from envbuild.rules.values import ABSENT, as_list, as_text

VALUE = Path("value")
_VALUE_MEMBERS = ("value", "values", "val", "v", "term")
_SORTING = re.compile(r"(sort|order)[^.]*$", re.IGNORECASE)
_DESCENDING = re.compile(r"desc(ending)?|descend|-1|down", re.IGNORECASE)
_ASCENDING = re.compile(r"asc(ending)?|ascend|1|up", re.IGNORECASE)
_SORT_TERM = re.compile(r"([-+]?)(.+?)(?:[\s:_.|,-]+(asc(?:ending)?|desc(?:ending)?))?", re.IGNORECASE)


def terms_of(request: Call, known: Container[str] | None = None) -> JsonObject:
    """Each thing that a call asks for, by name, such as `query.q.filters[col=name,opr=ct]`. Blanks ask for nothing.

    One that is named like a credential counts if it is `known`; while learning, if its value is no credential.
    """
    terms = [*_terms("query", request.query, known), *_terms("body", request.body, known)]
    result: JsonObject = {}
    for name, value in terms:
        result[f"{name} (twice)" if name in result else name] = value
    return result


def _terms(name: str, value: Json, known: Container[str] | None) -> Iterator[tuple[str, Json]]:
    if isinstance(value, dict):
        for key, member in value.items():
            if not is_noise(key, member if known is None else None) or f"{name}.{key}" in (known or ()):
                yield from _terms(f"{name}.{key}", member, known)
    elif isinstance(value, list) and value and all(_value_member(item) for item in value):
        for item in value:
            member = _value_member(item)
            rest = ",".join(f"{key}={as_text(item[key])}" for key in sorted(item) if key != member)
            yield from _terms(f"{name}[{rest}]", item[member], known)
    elif value not in (None, "", [], ABSENT):
        yield name, value


def by_position(terms: JsonObject, whole: Collection[str] = ()) -> JsonObject:
    """The terms inside positional arguments (`params.0.name`) and inside an `and`, but for those named in `whole`."""
    result: JsonObject = {}
    for name, value in terms.items():
        objects = sum(type(item) is dict for item in value) if type(value) is list else 0
        joined = plain_name(name.rpartition(".")[2]) == "and"
        if not objects or name in whole or _SORTING.search(name) or (objects == len(value) > 1 and not joined):
            result[name] = value
            continue
        for at, item in enumerate(value):
            inner = dict(_terms(name if joined else f"{name}.{at}", item, None))
            for key, member in by_position(inner, whole).items():
                result[f"{key} (twice)" if key in result else key] = member
    return result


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
    if rest and (field := _field_about(head, fields)):
        if isinstance(fields, Mapping) and fields[field].link:
            return call("member", own(field), rest)
        return call("entry", own(field), rest.strip("`"))
    field = field_named(rest, fields) if rest else _field_about(word, fields)
    return own(field) if field else None


def _field_about(word: str, fields: Collection[str]) -> str | None:
    return field_named(word, fields) or next(
        (name for name in (f"{word}s", f"{word}_id", f"{word}_at") if name in fields), None
    )


def is_descending(word: Json) -> bool | None:
    text = as_text(word)
    return True if _DESCENDING.fullmatch(text) else False if _ASCENDING.fullmatch(text) else None


def sort_words(value: Json, name: str = "") -> list[tuple[str, bool | None]]:
    """The words to sort by, each with whether it descends if it says: `-date`, `NAME_ASC`, `name desc,id`."""
    if name and (way := is_descending(value)) is not None:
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
