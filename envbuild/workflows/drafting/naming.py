"""Call entities and values as a person would, in words by which a solver can find them."""

import re
from collections.abc import Collection

from envbuild import decimals
from envbuild.environments.engine.messages import Request
from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.engine.state import State
from envbuild.environments.engine.store import Layer
from envbuild.environments.tasks.matching import Moment, name_fields
from envbuild.jsontypes import Json, JsonObject
from envbuild.names import word_set, words_as_written
from envbuild.rules.values import ABSENT, Ref, as_text
from envbuild.workflows.drafting.addressing import address, owners
from envbuild.workflows.drafting.moves import Blank

_PLAIN_NAME = re.compile(r'[^"<>\n]{1,80}')
_SMALL_WORDS = word_set("to on at by in of for from is has can and")
_TEXTS = word_set("body content text comment comments message")
_ESCAPED = re.compile(r"&#?\w+;")


def spoken(name: str) -> str:
    """`title.raw` is the title, and `tracker_id` the tracker."""
    name = re.sub(r"(?<=.)(\.raw|_ids?|Ids?)$", "", name)
    return " ".join(words_as_written(name.replace("base64", ""))) or name


def quoted(value: Json) -> str:
    """As JSON, so that a quote or a line break inside a text cannot be taken for its end."""
    return decimals.dumps(value, ensure_ascii=False)


def with_article(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeio' else 'a'} {noun}"


def joined(phrases: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(phrases[:-1]), *phrases[-1:]]))


def labelled(field: str) -> str:
    """A field's name inside a sentence. One like `assigned to` would be read as part of that."""
    return quoted(said) if _SMALL_WORDS.intersection((said := spoken(field)).split()) else said


class Namer:
    """For one task. An entity is named as it is when the solver gets to it, and in full only the first time."""

    def __init__(self, environment: Environment, state: State) -> None:
        self._environment, self._state = environment, state
        self._start = environment.referee.moment(state)
        self.mentioned: set[Ref] = set()

    def the(self, ref: Ref, now: Moment, beside: Collection[Ref] = (), *, noun: bool = True) -> str | None:
        """Words that fit this entity and no other, or None. Its owner goes unsaid if it is among those `beside`."""
        (field, name), kind = self.name_of(ref, now), spoken(ref.type)
        if not self._start.exists(ref):
            return f"the new {kind} {quoted(name)}" if field else None
        peers = [each for each in now.members(ref.type) if each != ref]

        def is_unique(key: str) -> bool:
            held = as_text(now.get(ref, key)).lower()
            return bool(key) and not any(as_text(now.get(each, key)).lower() == held for each in peers)

        owner, within = next(iter(owners(ref, now)), None), ""
        is_known = ref in self.mentioned and is_unique(field)
        if owner and not is_known and (self._is_under(ref, owner) or not is_unique(field)):
            said = None if owner in beside or ref in owners(owner, now) else self.the(owner, now)
            within = f" in {said}" if said else ""
            if said or owner in beside:
                peers = [each for each in peers if owners(each, now)[:1] in ([owner], [])]
        called = f"the {kind} {quoted(name)}" if noun else quoted(name)
        if is_unique(field) and (is_known or self._address_keys(ref) == [field] or self._is_listed(ref, field)):
            return called + within
        keys = now.key(ref)
        if (
            key := next(filter(is_unique, (each for each in (*self._address_keys(ref), *keys) if each in keys)), None)
        ) is None:
            return None
        said = f"{spoken(key)} {quoted(keys[key])}"
        return f"{called} ({said}){within}" if field not in ("", key) else f"the {kind} with {said}{within}"

    def name_of(self, ref: Ref, now: Moment) -> tuple[str, str]:
        """The field that names it, and the name. What has no name goes by what it says, if that is short."""
        entity_type = now.types[ref.type]
        for field in name_fields(entity_type) or [each for each in entity_type.fields if spoken(each) in _TEXTS]:
            name = now.get(ref, field)
            if type(name) is str and _PLAIN_NAME.fullmatch(name) and not _ESCAPED.search(name):
                return field, name
        return "", ""

    def _is_under(self, ref: Ref, owner: Ref) -> bool:
        """Whether some route reaches such an entity through its owner."""
        operations = (each for each in self._environment.model.operations if each.type == ref.type)
        return any(locator.type == owner.type for each in operations for locator in each.find)

    def _address_keys(self, ref: Ref) -> list[str]:
        locators = (each for operation in self._environment.model.operations for each in operation.find)
        return list(dict.fromkeys(next(iter(each.by[0])) for each in locators if each.type == ref.type and each.by))

    def _is_listed(self, ref: Ref, field: str) -> bool:
        """Whether the first page of a list shows it, so that a solver can get from its name to its key."""
        name = as_text(self._start.get(ref, field))
        for operation in self._environment.model.operations:
            if operation.kind != "list" or operation.type != ref.type or operation.withheld:
                continue
            body: Json = ABSENT if operation.method == "GET" else {}
            blank = Blank(operation, {"path": dict.fromkeys(re.findall(r"\{(\w+)\}", operation.path)), "query": {}})
            blank.sent["body"] = body
            if operation.find:
                parent = next((each for each in owners(ref, self._start) if each.type == operation.find[-1].type), None)
                if not (parent and address(blank, parent, self._start)):
                    continue
            request = Request.build(operation.method, blank.call()["path"], json=body)
            answer = self._environment.front.answer(request, None, self._state, Layer(self._state.layer), False, False)
            if answer.status == 200 and name in answer.body.decode(errors="replace"):
                return True
        return False

    def written(self, ref: Ref, now: Moment) -> Json:
        """A link in an expectation: an id, or for what the solver makes, whose id is open, its name."""
        if self._start.exists(ref):
            return next(iter(self.where(ref).values())) if len(self.where(ref)) == 1 else self.where(ref)
        field, name = self.name_of(ref, now)
        return {field: name} if field else {}

    def where(self, ref: Ref) -> JsonObject:
        """The fewest keys and owners that tell an entity of the start from every other."""
        start, fields = self._start, self._start.types[ref.type].fields
        links = {name: start.get(ref, name) for name, field in fields.items() if field.on_delete == "cascade"}
        known = start.key(ref) | {name: start.shown(each) for name, each in links.items() if isinstance(each, Ref)}
        where: JsonObject = {}
        for name, value in known.items():
            where[name] = value
            if sum(start.has_all(each, where) for each in start.members(ref.type)) == 1:
                break
        return where
