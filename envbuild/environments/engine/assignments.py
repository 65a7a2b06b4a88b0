"""Set the fields that an effect names, each by its rule."""

from collections.abc import Callable, Collection, Iterator
from typing import TypeAlias

from envbuild import effort
from envbuild.environments.engine.messages import Refusal
from envbuild.environments.engine.store import Record
from envbuild.environments.engine.world import Schema, StateWorld, lost_link
from envbuild.environments.model import Effect
from envbuild.jsontypes import Json
from envbuild.rules.compiling import compiled
from envbuild.rules.expressions import Call, Choice, Const, Expr, Path, own
from envbuild.rules.functions.entities import find
from envbuild.rules.scope import Closure, Scope
from envbuild.rules.values import ABSENT, UNKNOWN, Ref, as_text, holds_unknown

Write: TypeAlias = Callable[[StateWorld, Scope, Ref, Record], None]
# A field, its rule, and what `_unless_sent` and `_reads_entities` say of that.
_Setting: TypeAlias = tuple[str, Closure, str | None, bool]

_SIMPLE = frozenset({str, int, bool, float, type(None), Ref})
_BEFORE_THE_DRAFT = ("body", "query", "path", "header", "old")  # No draft changes what these lead to.
_BLIND = ("has", "agreed", "next", "now", "token", "text", "slug", "time", "number", "flag")  # They read no entity.


def writing(effect: Effect, schema: Schema, as_before: Collection[str]) -> Write:
    """Set the fields of a record and put it in the draft, in time for the first rule that may read it there.

    The fields that are `as_before` hold their old values, so a rule that would only give that again is passed over.
    """
    type_name = effect.type
    planned: list[_Setting] = []
    for name, setting in effect.set.items():
        link = _keyed_link(effect, name, schema)
        rule = _with_links(compiled(setting.rule), link, schema)
        member = _unless_sent(name, setting.rule) if name in as_before and not link else None
        planned.append((name, rule, member, bool(link) or _reads_entities(setting.rule)))

    def write(world: StateWorld, scope: Scope, ref: Ref, record: Record) -> None:
        settings, is_put = planned, False
        if world.recorded and ref in world.recorded:
            settings = list(_as_recorded(planned, world.recorded[ref], effect, schema))
        for name, rule, member, reads_draft in settings:
            if member and name in record and type(sent := scope.names.get("body")) is dict and member not in sent:
                continue
            if reads_draft and not is_put:
                world.layer.put(ref, record)
                is_put = True
            if type(value := rule(scope)) in _SIMPLE or _is_known(value):
                record[name] = value
            else:
                _leave_unknown(effect, name, world, record)
            if is_put:
                world.layer.drop_index(type_name, name)
        if not is_put:
            world.layer.put(ref, record)

    rules = [(name, rule) for name, rule, _, _ in planned]

    def write_unread(world: StateWorld, scope: Scope, ref: Ref, record: Record) -> None:
        """All that is left of `write` where no rule is passed over or reads the draft."""
        if world.recorded:
            write(world, scope, ref, record)
            return
        for name, rule in rules:
            if type(value := rule(scope)) in _SIMPLE or _is_known(value):
                record[name] = value
            else:
                _leave_unknown(effect, name, world, record)
        world.layer.put(ref, record)

    return write if any(member or reads_draft for _, _, member, reads_draft in planned) else write_unread


def _reads_entities(rule: Expr) -> bool:
    """False only if the rule is sure to read none as the call has left it so far."""
    return any(
        (type(node) is Path and node.root not in _BEFORE_THE_DRAFT and len(node.parts) > (node.root == "found"))
        or (type(node) is Call and node.name not in _BLIND)
        for node in rule.walk()
    )


def _unless_sent(name: str, rule: Expr) -> str | None:
    """The member of the body without which the rule leaves the field as it was, as most rules of an update do."""
    match rule:
        case Choice(Call("has", (Path("body", (member,)),)), _, otherwise) if otherwise == own(name, "old"):
            return member
    return None


def _as_recorded(settings: list[_Setting], recorded: Record, effect: Effect, schema: Schema) -> Iterator[_Setting]:
    for name, rule, member, reads_draft in settings:
        if (value := recorded.get(name, UNKNOWN)) is UNKNOWN:
            yield name, rule, member, reads_draft
        else:
            yield name, _with_links(Const(value).evaluate, _keyed_link(effect, name, schema), schema), None, reads_draft


def _keyed_link(effect: Effect, name: str, schema: Schema) -> str | None:
    """The type that the field links to, if a person wrote its rule."""
    field = schema.model.types[effect.type].fields.get(name)
    return field.link if field and effect.set[name].corrected else None


def _with_links(rule: Closure, link: str | None, schema: Schema) -> Closure:
    def with_links(scope: Scope) -> Json:
        return _entities(schema, scope, link, value) if link and _is_known(value := rule(scope)) else UNKNOWN

    return with_links if link else rule


def _is_known(value: Json) -> bool:
    if (type(value) is list or type(value) is dict) and value:
        effort.require_small(value)
    return not holds_unknown(value)


def _leave_unknown(effect: Effect, name: str, world: StateWorld, record: Record) -> None:
    entity_type = world.schema.model.types[effect.type]
    if name in entity_type.keys and (name in record or effect.do == "create"):
        reason = effect.set[name].withheld or "its rule is not settled for these values"
        raise Refusal(f"{effect.type}.{name} is a key, and {reason}", "this call and a read after it")
    record.pop(name, None)
    if name in entity_type.fields and entity_type.fields[name].link:
        world.layer.counters[lost_link(effect.type, name)] = 1


def _entities(schema: Schema, scope: Scope, type_name: str, value: Json) -> Json:
    """A person who sets a link gives a key as often as an entity. It is taken for the first key of its kind."""
    if type(value) is list:
        return [found for each in value if (found := _entities(schema, scope, type_name, each)) not in (None, ABSENT)]
    if type(value) is Ref or value is None or value is ABSENT:
        return value
    entity_type, kind = schema.model.types[type_name], "number" if as_text(value).isdecimal() else "string"
    keys = sorted(entity_type.keys, key=lambda key: entity_type.fields[key].kind != kind)
    return find(scope, type_name, keys[0], value) if keys else UNKNOWN
