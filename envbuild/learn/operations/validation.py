"""A value that a type's create refuses is not assumed to pass in its updates."""

from envbuild.environments.model import Guard, Operation
from envbuild.learn.behaviours import Behaviour
from envbuild.learn.exchanges import spread
from envbuild.learn.structure.history import History


def share_validation(history: History, operations: list[Operation], behaviours: dict[str, Behaviour]) -> None:
    refusals: dict[str | None, list[Guard]] = {}
    for create in (each for each in operations if each.kind == "create"):
        refusals.setdefault(create.type, []).extend(filter(_judges_a_sent_value, create.guards))
    for update in (each for each in operations if each.kind == "update" and each.name in behaviours):
        accepted = [history.scope(each, each.subject) for each in spread(behaviours[update.name].examples, 50)]
        for guard in refusals.get(update.type, ()):
            sendable = all(f"body.{path.name}" in update.inputs for path in guard.when.paths())
            new = all(each.name != guard.name for each in update.guards)
            if sendable and new and not any(guard.when.evaluate(scope) for scope in accepted):
                reason = f"{guard.name}, which a create refuses and no recorded update tried"
                update.guards.append(Guard(name=guard.name, when=guard.when, withheld=reason))


def _judges_a_sent_value(guard: Guard) -> bool:
    """Not whether something was sent, which an update need not do, nor anything about other entities."""
    about_the_body = all(path.root == "body" and path.parts for path in guard.when.paths())
    return guard.reply is not None and about_the_body and not guard.when.calls("has", "holder", "missing")
