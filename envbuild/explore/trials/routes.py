"""Routes that no capture shows, but that a type's other routes, its links or an `Allow` header point to."""

from dataclasses import replace
from urllib.parse import unquote, urlsplit

from envbuild.environments.engine.router import escape_segment
from envbuild.environments.lookup import route_shape
from envbuild.environments.model import Kind, Locator, Operation
from envbuild.explore.drafts import Draft, leaves
from envbuild.explore.lab import Lab, succeeded
from envbuild.explore.repertoire import Example
from envbuild.explore.slots import Slot
from envbuild.explore.things import Thing
from envbuild.rules.values import ABSENT, as_text
from envbuild.wire import first

_MOST_LINKS = 6


def unrecorded(lab: Lab, type_name: str) -> None:
    """Nothing is written to a guessed address until a read of it has shown our own entity."""
    repertoire, thing = lab.repertoire, lab.new(type_name)
    if thing is None or thing.made is None or thing.made[0].operation.variant:
        return
    create = thing.made[0]
    if not repertoire.of(type_name, "list") and create.draft.method == "POST":
        try_reading(
            lab, guessed_call(create, "GET", "list", create.draft.template, create.having("parent")), None, thing
        )
    items = (each for each in repertoire.examples if each.type == type_name and _ends_in_its_key(each))
    item = next(items, None) or _guess_the_item(lab, create, thing)
    if item is None:
        return
    known = {each.draft.method for each in repertoire.examples if _same_route(each, item)}
    addressing = [each for each in item.having("key", "parent") if each.place[0] == "path"]
    read = guessed_call(item, "GET", "read", item.draft.template, addressing)
    if "GET" not in known and not try_reading(lab, read, thing, thing) and item.guessed:
        return
    _follow_links(lab, read, thing)
    answer = lab.send(lab.call(guessed_call(item, "OPTIONS", "other", item.draft.template, addressing), thing))
    allowed = {each.strip().upper() for each in ((answer and first(answer.response_headers, "allow")) or "").split(",")}
    has_update = bool(known & {"PUT", "PATCH", "POST"})
    for method in ("PATCH", "PUT"):
        if method not in known and (method in allowed or not (has_update or allowed - {""})):
            update = _with_the_body_of(create, guessed_call(item, method, "update", item.draft.template, addressing))
            has_update |= try_writing(lab, update, thing)
    if "DELETE" not in known and ("DELETE" in allowed or not repertoire.removals(type_name)):
        delete = guessed_call(item, "DELETE", "delete", item.draft.template, addressing)
        try_writing(lab, delete, thing)


def try_writing(lab: Lab, example: Example, thing: Thing) -> bool:
    """Whether it works on the entity. It is then one of the type's calls."""
    if not lab.repertoire.add(example):
        return False
    if not (worked := lab.remove(thing, example) if example.removes else lab.change(lab.call(example, thing))):
        lab.repertoire.examples.remove(example)
    return worked


def _ends_in_its_key(example: Example) -> bool:
    last = example.draft.template.rstrip("/").rpartition("/")[2]
    keys = (each for each in example.having("key") if each.place[0] == "path")
    return not example.operation.variant and any(last.startswith(f"{{{each.place[-1]}}}") for each in keys)


def _same_route(one: Example, other: Example) -> bool:
    return route_shape(one.operation.path) == route_shape(other.operation.path)


def _guess_the_item(lab: Lab, create: Example, thing: Thing) -> Example | None:
    keys = lab.model.types[thing.type].keys if thing.type in lab.model.types else []
    key = next((each for each in keys if thing.value(each) is not ABSENT), None)
    if key is None or create.draft.method != "POST":
        return None
    collection, dot, extension = create.draft.template.rstrip("/").partition(".json")
    template = f"{collection}/{{this}}{dot}{extension}" + "/" * create.draft.template.endswith("/")
    slots = [*create.having("parent"), Slot(("path", "this"), as_text(thing.value(key)), "key", thing.type, key)]
    return guessed_call(create, "GET", "read", template, slots)


def guessed_call(example: Example, method: str, kind: Kind, template: str, slots: list[Slot]) -> Example:
    """A call without a body, which proves who is calling as the example does."""
    find = [Locator(name="this", type=each.type) for each in slots if each.role == "key"][:1]
    operation = Operation(
        route=f"{method} {template}", name=f"{method} {template}", kind=kind, type=example.type, find=find
    )
    path = {each.place[1]: each.value for each in slots if each.place[0] == "path"}
    draft = Draft(method, template, {"path": path, "query": {}}, "none", example.draft.headers, example.draft.deep)
    return Example(operation, draft, tuple(each for each in slots if each.place[0] == "path"), guessed=True)


def _with_the_body_of(create: Example, update: Example) -> Example:
    parts = update.draft.parts | {"body": create.draft.get(("body",))}
    draft = replace(create.draft, method=update.draft.method, template=update.draft.template, parts=parts)
    in_body = [each for each in create.slots if each.place[0] == "body" and not each.repeats]
    return replace(update, draft=draft, slots=(*update.slots, *in_body))


def try_reading(lab: Lab, example: Example, this: Thing | None, thing: Thing) -> bool:
    """Whether it shows the entity. It is then one of the type's calls."""
    if not lab.repertoire.add(example):
        return False
    answer = lab.send(lab.call(example, this, using=thing.parents()))
    shows_it = answer is not None and succeeded(answer) and answer.response_body.kind == "json"
    if answer and shows_it and thing.marks & lab.inventor.marks_in(answer.response_body.data):
        return True
    lab.repertoire.examples.remove(example)
    return False


def _follow_links(lab: Lab, read: Example, thing: Thing) -> None:
    """Addresses in its fields that lie beside its own. One with a query may be an action, and is left."""
    home, beside = lab.model.origins[0], read.draft.template.split("/")[1]
    texts = dict.fromkeys(value for _, value in leaves(thing.fields) if type(value) is str and "?" not in value)
    origins = (home, lab.application.origin)
    paths = [
        urlsplit(each).path for each in texts if each.startswith(tuple(f"{at}/{beside}/" for at in (*origins, "")))
    ]
    router = lab.repertoire.environment.engine.router
    segments = [list(map(unquote, each.split("/")[1:])) for each in paths if "{" not in each]
    for unknown in [each for each in segments if not router.match("GET", each, "")[0]][:_MOST_LINKS]:
        link = guessed_call(read, "GET", "other", "/" + "/".join(map(escape_segment, unknown)), [])
        if lab.repertoire.add(link):
            lab.repertoire.examples.remove(link)
            lab.send(lab.call(link)) if link.reads else None
