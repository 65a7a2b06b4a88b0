"""Fill in the keys by which a call finds its entity and that entity's parents."""

from envbuild.environments.tasks.matching import Moment
from envbuild.environments.tasks.side_effects import inputs_of
from envbuild.rules.expressions import Path
from envbuild.rules.values import Ref
from envbuild.workflows.drafting.moves import Blank


def address(blank: Blank, innermost: Ref, now: Moment) -> dict[str, Ref] | None:
    """The entities that the call now names, by their locators. None if one of them or its key is not known."""
    locators = blank.operation.find
    found = {locators[-1].name: innermost}
    for locator in reversed(locators):
        if (ref := found.get(locator.name)) is None or not locator.by:
            return None
        for at, wanted in enumerate(locator.by):
            for name, rule in wanted.items():
                value = now.get(ref, name)
                if isinstance(rule, Path) and rule.root == "found" and isinstance(value, Ref):
                    found.setdefault(rule.name, value)
                for path in inputs_of(rule) if at == 0 else ():
                    if type(key := now.shown(value)) not in (str, int):
                        return None
                    blank.put(path, key)
        # A route may name a parent that the key does not need.
        parents = now.types[ref.type].fields
        for other in locators:
            held = (now.get(ref, name) for name, field in parents.items() if field.link == other.type)
            if parent := next((each for each in held if isinstance(each, Ref)), None):
                found.setdefault(other.name, parent)
    return found


def owners(ref: Ref, now: Moment) -> list[Ref]:
    """The entities that it is deleted with, nearest first."""
    found = [ref]
    for each in found:
        links = (name for name, field in now.types[each.type].fields.items() if field.on_delete == "cascade")
        held = (now.get(each, name) for name in links)
        found += dict.fromkeys(parent for parent in held if isinstance(parent, Ref) and parent not in found)
    return found[1:]
