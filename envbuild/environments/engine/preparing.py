"""All that depends on an operation alone, worked out when it is first called."""

import operator

from envbuild.environments.engine.effects import change_of
from envbuild.environments.engine.inputs import never, ordinary
from envbuild.environments.engine.locating import Finder
from envbuild.environments.engine.recordings import ANY_WRITE, TOUCHED, WRITTEN_HERE
from envbuild.environments.engine.replies import Replier
from envbuild.environments.engine.world import Schema
from envbuild.environments.model import WRITES, Operation, Reply
from envbuild.environments.topics import route_nouns
from envbuild.rules.compiling import compiled
from envbuild.rules.expressions import Expr


class Prepared:
    """Some members only repeat the operation's, since those of a pydantic model take several times as long to read."""

    def __init__(self, operation: Operation, reply: Reply, schema: Schema, lenient: bool = False) -> None:
        """With `lenient` any input and value passes, unless it chooses what the call does."""
        self.operation, self.name, self.lenient = operation, operation.name, lenient
        self.finders = list(map(Finder, operation.find))
        self.asked = tuple(operation.asked.items())
        self.when = operation.when and compiled(operation.when)
        self.reads_headers = bool(operation.effects) or operation.corrected

        self.inputs, self.listing = operation.inputs, operation.listing
        self.is_ordinary = never if self.listing else ordinary(self.inputs)
        self.modes = {name: each for name, each in self.inputs.items() if each.mode}
        self.limited = self.modes if lenient else self.inputs
        self.guards = [(compiled(each.when), each) for each in operation.guards]
        self.shows_rows = bool(self.listing) and any(path.name == "rows" for path in reply.body.paths())

        self.change = change_of(operation.effects, schema) if operation.effects else None
        self.touches = {TOUCHED + each: WRITTEN_HERE for each in written_topics(operation) if operation.kind in WRITES}

        self.replier, self.reply_first = Replier(reply), operation.reply_first
        self._rules = self._effect_rules()

    def is_outdated(self) -> bool:
        """The learner tries a rule's rivals in its place."""
        return not all(map(operator.is_, self._rules, self._effect_rules()))

    def _effect_rules(self) -> list[Expr]:
        return [each.rule for effect in self.operation.effects for each in effect.set.values()]


def written_topics(operation: Operation) -> list[str]:
    types = [effect.type for effect in operation.effects]
    return list(dict.fromkeys([ANY_WRITE, *types, *route_nouns(operation.path, operation.variant)[:1]]))
