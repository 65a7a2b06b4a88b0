"""A value that is the same every time."""

from envbuild.jsontypes import Json
from envbuild.learn.priors import values as bits
from envbuild.learn.priors.names import describes_the_client, is_id_like, is_name_like, is_word
from envbuild.learn.structure.eras import lasting_label
from envbuild.learn.synthesis import cost
from envbuild.learn.synthesis.proposers.protocol import Proposals, Search
from envbuild.learn.synthesis.task import Proposal
from envbuild.learn.synthesis.values import DEEPEST, ValueTask
from envbuild.rules import tokens
from envbuild.rules.expressions import Array, Const, Expr, call
from envbuild.rules.values import Ref, as_list


def propose(task: ValueTask, search: Search) -> Proposals:
    if task.steady and (constant := constant_for(task)):
        yield constant


def constant_for(task: ValueTask) -> Proposal[Expr] | None:
    value = task.targets[task.sample]
    found = [_reference(task, each) for each in as_list(value) if isinstance(each, Ref)]
    if None in found or (value and describes_the_client(task.name)):
        return None
    links = tuple(filter(None, found))
    rule = Const(value) if not links else Array(links) if type(value) is list else links[0]
    return Proposal(rule, cost.novelty(value) + _doubt(task, value))


def _reference(task: ValueTask, ref: Ref) -> Expr | None:
    entity = task.history.entity(ref)
    twins = (each[entity] for each in task.history.twins.values() if entity in each)
    if any(each.keys != entity.keys for each in twins) and (label := lasting_label(entity)):
        return call("find", ref.type, *label)
    key = next((name for name in entity.type.keys if name in entity.keys), None)
    return call("find", ref.type, key, entity.fixed.get(key, entity.keys[key])) if key and entity.born is None else None


def _echoes_the_call(task: ValueTask, value: Json) -> bool:
    """Whether it may be made of what was sent, as an object that holds a sent id is."""
    given = (task.table.column(atom.expr)[task.sample] for atom in task.alike if atom.sent)
    holds_an_id = any(
        is_id_like(name) and each for item in as_list(value) if type(item) is dict for name, each in item.items()
    )
    exchange = task.table.rows[task.sample].exchange
    texts = (each for each in (*exchange.path.values(), *exchange.sent.values()) if type(each) is str)
    cut_out = type(value) is str and len(value) > 3 and any(value in each != value for each in texts)
    return holds_an_id or cut_out or (not is_word(value) and any(each and each is not True for each in given))


def _doubt(task: ValueTask, value: Json) -> float:
    """A value seen once is a constant as far as it does not look made up, and the type's other entities allow it."""
    cases = {task.table.rows[row].entity or row for row in task.targets}
    if not cost.novelty(value) or len(task.targets if task.mode == "reply" else cases) > 1:
        return bits.CONSTANT
    worded = is_word(value) or (task.mode == "reply" and type(value) is str and value.replace(" ", "").isalpha())
    if task.depth < DEEPEST and not worded and not isinstance(value, Ref):
        return bits.IMPLAUSIBLE  # One odd number or text, learned by heart under a condition, explains nothing.
    random = type(value) is str and tokens.looks_random(value)
    if task.mode == "reply":
        return bits.IMPLAUSIBLE if random and (len(value) >= 16 or is_id_like(task.name)) else bits.CONSTANT
    if random or task.is_key or (task.mode == "read" and not is_word(value)):
        return bits.IMPLAUSIBLE
    others = {task.held.table.rows[row].entity: repr(each) for row, each in task.others().items() if task.held}
    if repr(value) in others.values():
        return bits.CONSTANT
    few = len(set(others.values())) <= max(1, len(others) // 2)
    if _echoes_the_call(task, value):
        return bits.IMPLAUSIBLE
    coded = is_word(value) or (type(value) is not str and task.type and not task.field_.clock and task.mode == "create")
    # A field that calls may set has a default, unless it is one that names the entity.
    settable = task.mode == "create" and cost.inputs_for(task) and not is_name_like(task.name)
    plausible = (coded and (few or settable)) or (
        not others and task.mode == "create" and not task.field_.clock and (task.type or type(value) is str)
    )
    return bits.SEEN_ONCE if plausible else bits.IMPLAUSIBLE
