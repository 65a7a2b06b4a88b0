"""Apply `overrides.yaml` to an environment that was loaded: all that `learn` has not written into its model."""

from dataclasses import replace

from envbuild.diagnostic import Diagnostic
from envbuild.environments.corrections.edits import Edit, apply_edit, with_new_names
from envbuild.environments.corrections.fields import copied_start, make_stored
from envbuild.environments.corrections.operations import add_operation
from envbuild.environments.corrections.reading import Corrections, read_corrections
from envbuild.environments.corrections.renaming import rename_type
from envbuild.environments.corrections.stale import Stale, stale_warning
from envbuild.environments.corrections.types import add_types
from envbuild.environments.engine.replay.tapes import Tapes
from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.storage.overrides import OVERRIDES, unapplied_notice

OF_WRITTEN = "/operations"  # the pointer of a warning about a written operation


class Overridden(Environment):
    """It remembers what it was made from, so that the difference can be checked against the captures."""

    def __init__(self, learned: Environment, corrections: Corrections) -> None:
        self.learned, self.corrections = learned, corrections
        self.stale: list[Diagnostic] = []
        result = self._with_written(self._with_edits(learned))

        def tapes() -> Tapes:
            return replace(result.tapes(), start=result.start)

        super().__init__(result.model, result.start, result.recordings, learned.path, tapes)

    def _with_edits(self, environment: Environment) -> Environment:
        renamed = {each.old: each.new for each in self.corrections.renames}
        for each in (*self.corrections.renames, *self.corrections.edits):
            try:
                if isinstance(each, Edit):
                    environment, _ = apply_edit(environment, with_new_names(each, renamed, environment))
                elif each.new not in environment.model.types:  # An earlier `learn` may have made it.
                    environment = rename_type(environment, each.old, each.new)
            except Stale as stale:
                self.stale.append(stale_warning(self.corrections.path, each.line, stale))
        return environment

    def _with_written(self, environment: Environment) -> Environment:
        model, start = environment.model.model_copy(deep=True), copied_start(environment)
        add_types(model, start, self.corrections.types)
        changed = [each for entry in self.corrections.operations for each in add_operation(model, entry)]
        for effect in (effect for each in changed for effect in each.effects):
            for name in [name for name, rule in effect.set.items() if rule.corrected]:
                if model.types[effect.type].fields[name].computed:
                    make_stored(Environment(model.model_copy(deep=True), start), model, start, effect.type, name)
        return Environment(model, start, environment.recordings, tapes=environment.tapes)


def with_overrides(environment: Environment) -> Environment:
    """The environment with the `overrides.yaml` of its folder. A mistake in that raises `EnvbuildError`."""
    if environment.path is None:
        return environment
    # What `learn` found against written operations is of the file as it was then.
    kept = [each for each in environment.model.warnings if OF_WRITTEN not in each.get("pointers", ())]
    environment.model.warnings = kept
    if not (environment.path / OVERRIDES).exists():
        return environment
    corrections = read_corrections(environment.path)
    if unapplied_notice(environment.path) is None:
        corrections = replace(corrections, renames=[], edits=[])
    pending = corrections.renames or corrections.edits or corrections.types or corrections.operations
    return Overridden(environment, corrections) if pending else environment
