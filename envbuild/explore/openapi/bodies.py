"""Make a request's values from a schema, each with the slot that says how it may be varied."""

from collections.abc import Iterator

from envbuild.capture.secrets.names import is_credential_name
from envbuild.explore.drafts import Place, name_of
from envbuild.explore.openapi.document import Document, items
from envbuild.explore.safety import may_displace
from envbuild.explore.slots import Slot
from envbuild.jsontypes import Json, JsonObject
from envbuild.learn.priors.names import is_id_like, is_name_like, is_plain_id
from envbuild.names import word_set, words

_DEEPEST = 4
_MOST_CHOICES = 6
_KINDS = {"string": (str,), "integer": (int,), "number": (int, float), "boolean": (bool,)}
_FORMATS = {"date": "2031-05-17", "date-time": "2031-05-17T09:30:00Z"}
_PROSE = word_set("description body text content note comment summary message")
# The application might call such an address, or open such a file.
_REACHING = word_set("url uri href endpoint host hostname webhook callback path command script")


def slots_for(document: Document, node: Json, place: Place) -> Iterator[Slot]:
    """For what is required, and for optional values that are harmless. What cannot be made up is a `stray`."""
    schema, name = document.schema(node), name_of(place)
    if schema["type"] == "object" and len(place) <= _DEEPEST:
        yield Slot(place, {}, "fixed")
        for key, member in schema["properties"].items():
            about = document.schema(member)
            is_needed = key in schema["required"] or (len(schema["properties"]) == 1 and len(place) == 1)
            if not about.get("readOnly") and (is_needed or _is_harmless(key, about)):
                yield from (each for each in slots_for(document, member, (*place, key)) if is_needed or _is_made(each))
    elif schema["type"] == "array" and not schema.get("minItems") and len(place) > 1:
        yield Slot(place, [], "fixed")
    else:
        yield _scalar(schema, place, name)


def _is_made(slot: Slot) -> bool:
    return slot.role != "stray"


def _is_harmless(name: str, schema: JsonObject) -> bool:
    """Any other text may name something, such as an owner or a template."""
    is_text = schema["type"] == "string" and not schema.get("enum")
    is_free = name.lower() in ("name", "title") or not _PROSE.isdisjoint(words(name)[-1:])
    return schema["type"] in _KINDS and not is_id_like(name) and not may_displace(name) and (is_free or not is_text)


def _scalar(schema: JsonObject, place: Place, name: str) -> Slot:
    kind, form = schema["type"], str(schema.get("format", ""))
    listed = [*items(schema.get("enum")), schema.get("const")]
    choices = [each for each in listed if type(each) in _KINDS.get(kind, (str, int, bool))]
    if is_credential_name(name) or not _REACHING.isdisjoint([*words(name), *words(form)]) or form == "password":
        return Slot(place, "", "stray")
    if is_id_like(name) and not (is_plain_id(name) and len(place) == 2 and place[0] == "body"):
        return Slot(place, 1 if kind == "integer" else "1", "stray", field=name)
    if kind == "boolean":
        choices = [False] if may_displace(name) else [False, True]
    elif kind in ("integer", "number") and not choices and not is_plain_id(name):
        least = schema.get("minimum")
        choices = [max(int(least), 0) + 1 if type(least) in (int, float) and abs(least) < 1e15 else 1]
    elif form in _FORMATS:
        choices = [_FORMATS[form]]
    if choices:
        return Slot(place, choices[0], "choice", field=name, choices=tuple(choices[:_MOST_CHOICES]))
    if kind not in ("string", "integer") or form in ("binary", "byte"):
        return Slot(place, "", "stray")
    if kind == "integer" or form in ("uuid", "email") or "email" in words(name):
        like = 1 if kind == "integer" else "00000000-0000-4000-8000-000000000000" if form == "uuid" else "a@example.com"
        return Slot(place, like, "name", field=name)
    is_name = is_name_like(name) or is_plain_id(name) or _PROSE.isdisjoint(words(name))
    return Slot(place, "name" if is_name else "Some text", "name" if is_name else "prose", field=name)
