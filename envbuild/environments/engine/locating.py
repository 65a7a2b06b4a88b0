"""Find the entities that a call addresses. "Not found" is answered only where that is known."""

from collections.abc import Sequence

from envbuild.environments.engine.messages import Refusal
from envbuild.environments.engine.queries import plain_name
from envbuild.environments.engine.world import StateWorld
from envbuild.environments.model import Locator, Operation, Reply
from envbuild.jsontypes import Json
from envbuild.rules import patterns
from envbuild.rules.compiling import Compiler, compiled, plain
from envbuild.rules.scope import Scope, World
from envbuild.rules.values import ABSENT, UNKNOWN, Ref, as_key, as_list, as_text

# A key such as the number 1 may repeat under every parent. Past this many, the parent's index beats reading each one.
_MANY_NAMESAKES = 16


class Finder:
    """A locator with its rules compiled."""

    __slots__ = ("_by", "_entity", "_type", "locator", "name")

    def __init__(self, locator: Locator, compile: Compiler = compiled) -> None:
        self.locator, self.name, self._type = locator, locator.name, locator.type
        self._entity = locator.entity and compile(locator.entity)
        ways = ([(field, compile(rule)) for field, rule in wanted.items()] for wanted in locator.by)
        self._by = [(*key, links) for key, *links in ways]

    def find(self, scope: Scope) -> Ref | None:
        if self._entity:
            ref = self._entity(scope)
            if not isinstance(ref, Ref):
                raise Refusal(f"which {self._type} the call is about is not known", "this call")
            return ref
        for field, rule, links in self._by:
            key = rule(scope)
            if type(key) is list and type(key := one_key(key)) is list:
                raise Refusal(f"every recorded call named one {self._type}", "this call")
            if key is ABSENT or key is None:
                continue
            matches = scope.world.lookup(self._type, field, key)
            for link, condition in links:
                matches = self._linked(matches, link, condition(scope), scope.world)
            if len(matches) > 1:
                raise Refusal(f"more than one {self._type} has that {field}", "this call")
            if matches:
                return matches[0]
        return None

    def _linked(self, matches: Sequence[Ref], link: str, target: Json, world: World) -> list[Ref]:
        if len(matches) > _MANY_NAMESAKES:
            linked = set(world.lookup(self._type, link, target))
            matches = [ref for ref in matches if ref in linked] or matches
        key = as_key(target)
        return [ref for ref in matches if key in map(as_key, as_list(world.get(ref, link)))]


def locate(operation: Operation, world: StateWorld, scope: Scope, finders: Sequence[Finder] = ()) -> Reply | bool:
    """Put what was found in the scope. False if the operation does not apply; a reply if something is missing."""
    for finder in finders or map(Finder, operation.find):
        if (ref := finder.find(scope)) is None:
            return _not_found(finder.locator, operation, world, scope)
        if finder.name == "this":
            scope.this = ref
        else:
            scope.names["found"][finder.name] = ref
    return True


def _not_found(locator: Locator, operation: Operation, world: StateWorld, scope: Scope) -> Reply | bool:
    if (locator.rivals or locator.loose) and _may_be_meant(locator, scope):
        raise Refusal(f"whether the call means a {locator.type} that is there is not known", "this call")
    if locator.optional:
        return False
    for wanted in _asked(locator, scope):
        _require_known_missing(locator, wanted, world)
        if operation.reply and operation.reply.file:
            _require_known_addresses(locator.type, next(iter(wanted)), world)
    if locator.missing is None:
        raise Refusal(f"the answer for a missing {locator.type} is not known", "this call for a missing one")
    return locator.missing


def _may_be_meant(locator: Locator, scope: Scope) -> bool:
    """Whether a key that may be the real one finds an entity, or this key does in another spelling."""
    world, keys = scope.world, [next(iter(each.items())) for each in _asked(locator, scope) if locator.loose]
    return located(locator.model_copy(update={"by": locator.rivals}), scope) is not None or any(
        plain_name(as_text(key)) == plain_name(as_text(world.get(ref, field)))
        for field, key in keys
        for ref in world.members(locator.type)
    )


def remember(locator: Locator, ref: Ref, scope: Scope) -> None:
    if locator.name == "this":
        scope.this = ref
    else:
        scope.names["found"][locator.name] = ref


def one_key(sent: Json) -> Json:
    """Calls that could name several entities send a list, also for one."""
    return sent[0] if type(sent) is list and len(sent) == 1 else sent


def _asked(locator: Locator, scope: Scope) -> list[dict[str, Json]]:
    return [{field: one_key(rule.evaluate(scope)) for field, rule in wanted.items()} for wanted in locator.by]


def located(locator: Locator, scope: Scope) -> Ref | None:
    return Finder(locator, plain).find(scope)


def _require_known_missing(locator: Locator, wanted: dict[str, Json], world: StateWorld) -> None:
    (field, key), *others = wanted.items()
    if type(key) not in (str, int) or (locator.form and not patterns.fullmatch(locator.form, as_text(key))):
        raise Refusal(f"the call has no {field} of the recorded form", "this call")
    links = {link: target for link, target in others if isinstance(target, Ref)}
    held = world.lookup(locator.type, field, key)
    if any(world.get(ref, link) is UNKNOWN for ref in held for link in links) or not world.rules_out(
        locator.type, field, key, links
    ):
        raise Refusal(
            f"whether that {locator.type} exists is not known", f"this call, or the whole {locator.type} list"
        )


def _require_known_addresses(type_name: str, field: str, world: StateWorld) -> None:
    """A list may show every entity, and not where its file is."""
    if field not in world.keys(type_name) and any(world.get(ref, field) is UNKNOWN for ref in world.members(type_name)):
        raise Refusal(f"the {field} of some {type_name} is not known", "this call")
