"""The rules of a scenario that span several fields: unique names, declared secrets and saved values.

They read the raw document, so that they are reported in the same run as a mistake in its shape.
"""

import re
from collections.abc import Iterator

from envbuild.capture.scenario.fields import HEADER_TEXT, ID_PATTERN
from envbuild.capture.scenario.placeholders import PLACEHOLDER, URL_PLACEHOLDER
from envbuild.capture.scenario.problems import Place, Problem, did_you_mean
from envbuild.capture.scenario.schema import START_STEP
from envbuild.jsontypes import Json


def reference_problems(document: Json) -> Iterator[Problem]:
    yield from _repeats(document, (), "actions", "step_id")
    yield from _repeats(document, (), "secrets", "secret_id")
    yield from _repeats(document, (), "secrets", "environment_variable")
    yield from _undeclared_secrets(document)
    saved: set[str] = set()
    earlier: set[str] = set()
    for index, action in enumerate(_items(document, "actions")):
        place = ("actions", index)
        if _text(action, "step_id") == START_STEP:
            yield Problem((*place, "step_id"), f'"{START_STEP}" is reserved for the first page load')
        yield from _header_problems(action, place)
        for where, name in saved_uses(action, place):
            if name not in saved:
                yield Problem(where, f'no earlier step saves "{name}"{did_you_mean(name, saved)}')
        for at, name in enumerate(_items(action, "requires")):
            if isinstance(name, str) and name not in earlier:
                yield Problem((*place, "requires", at), f'no earlier step is "{name}"{did_you_mean(name, earlier)}')
        earlier.add(_text(action, "step_id"))
        saves = _items(action, "save") + _items(_member(action, "save_response"), "save")
        saved.update(_text(save, "name") for save in saves)


def walk(node: Json, place: Place = ()) -> Iterator[tuple[Place, Json]]:
    """Every value in `node`, parents first. It does not recurse, so no depth is too great."""
    pending = [(place, node)]
    while pending:
        place, node = pending.pop()
        yield place, node
        if isinstance(node, dict | list):
            children = node.items() if isinstance(node, dict) else enumerate(node)
            pending.extend(reversed([((*place, key), child) for key, child in children]))


def _member(node: Json, key: str) -> Json:
    return node.get(key) if isinstance(node, dict) else None


def _items(node: Json, key: str) -> list[Json]:
    return found if isinstance(found := _member(node, key), list) else []


def _text(node: Json, key: str) -> str:
    return found if isinstance(found := _member(node, key), str) else ""


def _named(node: Json, place: Place, source: str, key: str) -> Iterator[tuple[Place, str]]:
    """The names that values of one `source` refer to. A request body is data, whatever it looks like."""
    for where, value in walk(node, place):
        if _text(value, "source") == source and "json" not in where and re.fullmatch(ID_PATTERN, _text(value, key)):
            yield (*where, key), value[key]


def _repeats(node: Json, place: Place, collection: str, key: str, *, any_case: bool = False) -> Iterator[Problem]:
    first: dict[str, int] = {}
    for index, item in enumerate(_items(node, collection)):
        name = _text(item, key).lower() if any_case else _text(item, key)
        if name and first.setdefault(name, index) != index:
            yield Problem((*place, collection, index, key), f"duplicate: {collection}[{first[name]}] has this {key}")


def _undeclared_secrets(document: Json) -> Iterator[Problem]:
    declared = {_text(secret, "secret_id") for secret in _items(document, "secrets")}
    for place, name in _named(document, (), "secret", "secret_id"):
        if name not in declared:
            yield Problem(place, f'the secret "{name}" is not declared in `secrets`{did_you_mean(name, declared)}')


def saved_uses(action: Json, place: Place) -> Iterator[tuple[Place, str]]:
    for name in URL_PLACEHOLDER.findall(_text(_member(action, "destination"), "url")):
        yield (*place, "destination", "url"), name
    for key in ("path", "json"):
        for where, value in walk(_member(action, key), (*place, key)):
            if isinstance(value, str):
                yield from ((where, name) for name in PLACEHOLDER.findall(value))
    yield from _named(_items(action, "headers"), (*place, "headers"), "saved", "name")


def _header_problems(action: Json, place: Place) -> Iterator[Problem]:
    yield from _repeats(action, place, "headers", "name", any_case=True)
    for index, header in enumerate(_items(action, "headers")):
        value, where = _member(header, "value"), (*place, "headers", index, "value")
        if not HEADER_TEXT.fullmatch(_text(value, "value")):
            yield Problem((*where, "value"), "holds a character that a header cannot carry")
        username, password, *_ = [*_items(value, "parts"), None, None]
        if ":" in _text(username, "value"):
            yield Problem((*where, "parts", 0, "value"), "a Basic username cannot hold a colon")
        if _text(password, "value"):
            yield Problem((*where, "parts", 1, "value"), "a literal password would be recorded; declare it as a secret")
