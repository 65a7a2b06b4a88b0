"""Where an answer will show the keys of its entity, so that a step can save them."""

from collections.abc import Iterable

from jsonpointer import escape

from envbuild.capture.transaction import Transaction
from envbuild.environments.model import Model, Operation
from envbuild.environments.verify.replay import routed
from envbuild.explore.drafts import leaves
from envbuild.explore.repertoire import Repertoire
from envbuild.explore.slots import NAMING, Role
from envbuild.learn.priors.names import is_scalar_key
from envbuild.rules.expressions import Call, Choice, Const, Expr, Logic, Object, Path


class Keys:
    def __init__(self, repertoire: Repertoire, calls: Iterable[Transaction]) -> None:
        self._repertoire, self._model = repertoire, repertoire.model
        self._answers: dict[str, Transaction] = {}  # one for each operation's label
        for call in (each for each in calls if each.response_body.kind == "json" and each.status < 300):
            for operation in routed(repertoire.environment, call)[1][:1]:
                self._answers.setdefault(operation.label, call)

    def naming(self, type_name: str, roles: tuple[Role, ...] = NAMING) -> list[str]:
        """The fields by which calls name an entity of the type. With none, its first key is likely to."""
        slots = (slot for each in self._repertoire.examples for slot in each.having(*roles))
        named = list(dict.fromkeys(each.field for each in slots if each.type == type_name))
        return named or (self._model.types[type_name].keys[:1] if type_name in self._model.types else [])

    def above(self, type_name: str) -> list[str]:
        """The keys of parents that its address holds but its create does not, such as an owner's."""
        creates, fields = self._repertoire.of(type_name, "create"), self._model.types[type_name].fields
        slots = (slot for each in self._repertoire.examples if each.type == type_name for slot in each.having("parent"))
        unsaid = [
            at for at in slots if any(all(one.type != at.type for one in each.having(*NAMING)) for each in creates)
        ]
        return [f"{name}.{at.field}" for at in unsaid for name, each in fields.items() if each.link == at.type]

    def pointers(self, operation: Operation, fields: Iterable[str]) -> dict[str, str]:
        found = {name: self._by_rule(operation, name) or self._as_recorded(operation, name) for name in fields}
        return {name: pointer for name, pointer in found.items() if pointer}

    def _by_rule(self, operation: Operation, field: str) -> str | None:
        shown = operation.reply.body if operation.reply else None
        return pointer_to(self._model, operation.type, shown, field) if shown and operation.type else None

    def _as_recorded(self, operation: Operation, field: str) -> str | None:
        """For an answer without a rule. Another member may have had the same value, so its name must agree too."""
        answer = self._answers.get(operation.label)
        top = self._repertoire.reader.read(operation, answer).top if answer else []
        if not (answer and top and is_scalar_key(value := top[0].fields.get(field))):
            return None
        name = tuple(field.split("."))
        places = [at for at, each in leaves(answer.response_body.data) if each == value and at[-len(name) :] == name]
        return "".join(f"/{escape(step)}" for step in min(places, key=len, default=()))


def pointer_to(model: Model, type_name: str, template: Expr, field: str) -> str | None:
    """The JSON pointer at which an answer shows a field of its entity."""
    match template:
        case Path(root="this") if template.name == field:
            return ""
        case Call(name="view", arguments=(Path(root="this", parts=()), Const(value=view))):
            shown = model.types[type_name].views.get(view)
            return pointer_to(model, type_name, shown, field) if shown else None
        case Call(name="pick" | "text" | "number", arguments=(inner, *_)) | Logic(operands=(inner, *_)):
            return pointer_to(model, type_name, inner, field)
        case Choice(then=then, otherwise=otherwise):
            pointers = {pointer_to(model, type_name, each, field) for each in (then, otherwise)}
            return pointers.pop() if len(pointers) == 1 else None
        case Object(members=members):
            for key, member in members:
                if (rest := pointer_to(model, type_name, member, field)) is not None:
                    return f"/{escape(key)}{rest}"
    return None
