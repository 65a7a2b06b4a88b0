"""The corrections of one field or parameter, which `learn` writes into the model."""

from collections.abc import Mapping
from dataclasses import replace

from envbuild.environments.corrections.fields import correct_field
from envbuild.environments.corrections.parameters import ignore_parameter
from envbuild.environments.corrections.reading import FieldCorrection, Ignore
from envbuild.environments.corrections.renaming import with_types_renamed
from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.model import Rule

Edit = FieldCorrection | Ignore


def apply_edit(environment: Environment, edit: Edit) -> tuple[Environment, list[Rule]]:
    return (ignore_parameter(environment, edit), []) if isinstance(edit, Ignore) else correct_field(environment, edit)


def with_new_names(edit: Edit, renamed: Mapping[str, str], environment: Environment) -> Edit:
    """A correction that was written before a rename still applies."""
    if isinstance(edit, Ignore):
        return edit
    names = {old: new for old, new in renamed.items() if old not in environment.model.types}
    type_name, _, field = edit.label.partition(".")
    label = f"{names.get(type_name, type_name)}.{field}"
    return replace(edit, label=label, rule=with_types_renamed(edit.rule, names))
