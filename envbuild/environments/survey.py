"""An environment arranged for a reviewer: each field with all its rules, and how much of everything is served."""

from collections import defaultdict
from dataclasses import dataclass

from envbuild.environments.engine.messages import Refusal
from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.engine.world import StateWorld
from envbuild.environments.model import Field, Operation, Rule
from envbuild.environments.openness import Status, has_unknown, is_assumed, rule_status
from envbuild.environments.shown import Shown, shown_by
from envbuild.environments.storage.overrides import OVERRIDES, unapplied_notice
from envbuild.environments.storage.templates import CORRECTED_PAGES, PAGES, corrected_files
from envbuild.jsontypes import Json, JsonObject
from envbuild.rules.expressions import Expr, Path
from envbuild.rules.scope import Scope
from envbuild.rules.values import ABSENT, UNKNOWN, Ref

STATUSES: tuple[Status, ...] = ("served", "partly", "withheld")
_SAMPLED = 200


@dataclass(frozen=True)
class PlacedRule:
    rule: Rule
    operation: Operation | None  # None for a rule that is worked out on each read
    status: Status


@dataclass
class FieldEntry:
    type: str
    name: str
    field: Field
    is_key: bool
    rules: list[PlacedRule]

    @property
    def label(self) -> str:
        return f"{self.type}.{self.name}"

    @property
    def live_rules(self) -> list[PlacedRule]:
        return [each for each in self.rules if not (each.operation and each.operation.withheld)]

    @property
    def status(self) -> Status:
        statuses = {each.status for each in self.live_rules if each.status != "served" or not is_assumed(each.rule)}
        statuses = statuses or {"served"}
        return statuses.pop() if len(statuses) == 1 else "partly"

    @property
    def corrected(self) -> bool:
        return any(each.rule.corrected for each in self.rules)


class Survey:
    def __init__(self, environment: Environment) -> None:
        self.environment, self.model = environment, environment.model
        self.world = StateWorld(environment.engine.schema, environment.start, environment.start.layer, {})
        self.fields = {
            type_name: {
                name: FieldEntry(type_name, name, each, name in held.keys, []) for name, each in held.fields.items()
            }
            for type_name, held in self.model.types.items()
        }
        self.operations: dict[str | None, list[Operation]] = defaultdict(list)
        self._written: dict[str, list[tuple[FieldEntry, PlacedRule]]] = defaultdict(list)
        self.pages = {each.name: shown_by(self.model, each) for each in self.model.operations}
        self.corrected_templates = set(corrected_files(environment.path) if environment.path else ())
        for entry in self.all_fields():
            if computed := entry.field.computed:
                entry.rules.append(PlacedRule(computed, None, rule_status(computed)))
        for operation in self.model.operations:
            self.operations[operation.type].append(operation)
            for effect in operation.effects:
                for name, rule in effect.set.items():
                    entry = self.fields[effect.type].setdefault(name, FieldEntry(effect.type, name, Field(), False, []))
                    entry.rules.append(PlacedRule(rule, operation, rule_status(rule)))
                    self._written[operation.name].append((entry, entry.rules[-1]))

    def all_fields(self) -> list[FieldEntry]:
        return [entry for entries in self.fields.values() for entry in entries.values()]

    def all_pages(self) -> list[Shown]:
        return [each for shown in self.pages.values() for each in shown]

    def template_file(self, name: str) -> str:
        return f"{CORRECTED_PAGES if name in self.corrected_templates else PAGES}/{name}.html"

    def written_by(self, operation: Operation) -> list[tuple[FieldEntry, PlacedRule]]:
        return self._written[operation.name]

    def status(self, operation: Operation) -> Status:
        """`partly` is served, but with fields or slots that it may not be able to work out."""
        if operation.withheld or operation.reply is None:
            return "withheld"
        unsettled = any(placed.status != "served" for _, placed in self.written_by(operation))
        unsettled |= any(each.status != "served" for each in self.pages.get(operation.name, ()))
        return "partly" if unsettled or has_unknown(operation.reply.body) else "served"

    def held(self, type_name: str) -> list[Ref]:
        return sorted(self.world.members(type_name))

    def value(self, ref: Ref, name: str) -> Json:
        return self.evaluate(Path("this", (name,)), ref)

    def evaluate(self, expr: Expr, ref: Ref) -> Json:
        try:
            return expr.evaluate(Scope(self.world, ref, {}))
        except (Refusal, RecursionError):
            return UNKNOWN

    def values(self, type_name: str, name: str) -> list[Json]:
        """What the first held entities have in a field, where that is known."""
        found = (self.value(ref, name) for ref in self.held(type_name)[:_SAMPLED])
        return [value for value in found if value is not UNKNOWN and value is not ABSENT]

    def is_complete(self, type_name: str) -> bool:
        return frozenset() in self.environment.start.complete.get(type_name, ())

    def warnings(self) -> list[JsonObject]:
        notice = unapplied_notice(self.environment.path) if self.environment.path else None
        unapplied = [{"code": "unapplied-corrections", "file": OVERRIDES, "message": notice}] if notice else []
        return [*unapplied, *self.model.warnings]
