"""What `learn` did, for people and for programs."""

from dataclasses import asdict, dataclass, field
from pathlib import Path

from envbuild.capture.secrets.kept import Kept
from envbuild.diagnostic import Diagnostic
from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.model import Model
from envbuild.environments.shown import all_shown
from envbuild.jsontypes import JsonObject
from envbuild.learn.replay.reproduction import Reproduction


@dataclass(frozen=True)
class CaptureReport:
    path: Path
    entries: int  # before anything is dropped
    skipped: dict[str, int]  # by reason


@dataclass
class Report:
    environments: list[Environment]  # the main application's first; each has its `path`
    captures: list[CaptureReport]
    warnings: list[Diagnostic] = field(default_factory=list)
    reproduced: dict[str, Reproduction] = field(default_factory=dict)  # by environment
    kept: list[Kept] = field(default_factory=list)  # what may be secret, and was not replaced

    def to_json(self) -> JsonObject:
        return {
            "environments": [
                summary(each) | ({"reproduced": asdict(found)} if (found := self.reproduced.get(each.name)) else {})
                for each in self.environments
            ],
            "captures": [
                {"path": str(each.path), "entries": each.entries, "skipped": each.skipped} for each in self.captures
            ],
            "warnings": [each.to_json() for each in self.warnings],
            "kept": [each.to_json() for each in self.kept],
        }


def summary(environment: Environment) -> JsonObject:
    model = environment.model
    rules = [
        (effect.type, name, rule)
        for each in model.operations
        if not each.withheld
        for effect in each.effects
        for name, rule in effect.set.items()
    ]
    rules += [
        (name, field, each.computed)
        for name, held in model.types.items()
        for field, each in held.fields.items()
        if each.computed
    ]
    return {
        "name": model.name,
        "path": str(environment.path),
        "origins": model.origins,
        "types": {name: len(environment.start.layer.members(name)) for name in model.types},
        "operations": {
            "served": sum(not each.withheld for each in model.operations),
            "withheld": sum(bool(each.withheld) for each in model.operations),
        },
        "withheld_fields": sorted({f"{type_name}.{name}" for type_name, name, rule in rules if rule.withheld}),
        "recordings": len(environment.recordings),
    } | ({"pages": _pages(model)} if model.templates else {})


def _pages(model: Model) -> JsonObject:
    """A slot counts once, however many replies share its template."""
    slots = [(f"{shown.page.template}.{each.name}", each) for shown in all_shown(model) for each in shown.sources]
    return {
        "templates": len(model.templates),
        "slots": len(dict(slots)),
        "withheld_slots": sorted({label for label, each in slots if each.withheld}),
    }
