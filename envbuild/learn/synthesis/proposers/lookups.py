"""Each word that a field holds, or that a call sends, has its own rule: as a role has its permissions."""

from collections import defaultdict

from envbuild.jsontypes import Json
from envbuild.learn.priors import values as bits
from envbuild.learn.priors.names import is_word
from envbuild.learn.synthesis import cost
from envbuild.learn.synthesis.conditions import is_lifecycle
from envbuild.learn.synthesis.proposers.protocol import Proposals, Search
from envbuild.learn.synthesis.task import Proposal
from envbuild.learn.synthesis.values import Atom, ValueTask
from envbuild.rules.expressions import NOT_KNOWN, Choice, Compare, Const, Expr, call
from envbuild.rules.values import ABSENT, UNKNOWN, as_list

_MOST_WORDS = 12


def propose(task: ValueTask, search: Search) -> Proposals:
    for atom in task.nearby if task.depth > 0 and not task.field_.link else ():
        if atom.cost or atom.clock or (atom.identifying and not atom.sent):
            continue
        column, groups = task.table.column(atom.expr), defaultdict(list)
        for row in (row for row in task.targets if column[row] is not UNKNOWN):
            groups[repr(column[row])].append(row)
        parts = [task.part(rows, task.depth) for rows in groups.values()] if 1 < len(groups) <= _MOST_WORDS else []
        cases = [(column[part.sample], part) for part in parts]
        is_worded = cases and all(key and all(map(is_word, as_list(key))) and part.steady for key, part in cases)
        if is_worded or _is_worked_out_of(task, atom, cases):
            yield _table(task, search, atom, cases)
        elif _is_an_operator(task, atom, [key for key, _ in cases]):
            yield from _operations(search, atom, cases)


def _table(task: ValueTask, search: Search, atom: Atom, cases: list[tuple[Json, ValueTask]]) -> Proposal[Expr]:
    several = len(cases) > 2 and all(key for key, _ in cases)
    quoted = several and all(as_list(key)[0].lower() in str(part.values()[0]).lower() for key, part in cases)
    akin = cost.is_akin(task, atom.name) or is_lifecycle(atom) or quoted
    size = float(bits.RELATED if akin else bits.UNRELATED + bits.COMMON * (task.mode == "read"))
    size += bits.COMMON * any(type(key) is list for key, _ in cases)  # Lists of words are far more than words.
    chain: Expr = NOT_KNOWN
    for key, part in cases[::-1]:
        value = part.values()[0]
        meaning = search(part) or Proposal(Const(value) if quoted else NOT_KNOWN, cost.novelty(value))
        size += meaning.cost + bits.SEEN_ONCE * (len(part.targets) < 2 and not quoted)
        chain = Choice(Compare("==", atom.expr, Const(key)), meaning.rule, chain)
    return Proposal(chain, size)


def _is_worked_out_of(task: ValueTask, atom: Atom, cases: list[tuple[Json, ValueTask]]) -> bool:
    """Whether each text that was sent always gave the same, as when a field is parsed out of it."""
    given = [part for key, part in cases if key]
    is_text = all(key is ABSENT or type(key) is str for key, _ in cases)
    repeats = sum(len(part.targets) for part in given) > 2 * len(given)
    tells = repeats and len({repr(part.values()[0]) for part in given}) > 1
    return atom.sent and task.mode == "create" and is_text and tells and all(part.steady for _, part in cases)


def _is_an_operator(task: ValueTask, atom: Atom, keys: list[Json]) -> bool:
    """Whether the word is sent inside the field's own input, as in `{"tags": {"op": "add", "items": [...]}}`."""
    holders = {each.expr.paths()[0].parts for each in cost.inputs_for(task)}
    is_inside = atom.optional and atom.expr.paths()[0].parts[:-1] in holders
    return is_inside and task.mode == "update" and bool(keys) and all(key is ABSENT or is_word(key) for key in keys)


def _operations(search: Search, atom: Atom, cases: list[tuple[Json, ValueTask]]) -> Proposals:
    meanings = [(key, search(part) or Proposal(NOT_KNOWN, bits.WITHHOLDING)) for key, part in cases]
    plain = next((each.rule for key, each in meanings if key is ABSENT), cases[0][1].old)
    chain: Expr = Choice(call("has", atom.expr), NOT_KNOWN, plain)
    for key, meaning in (pair for pair in meanings[::-1] if pair[0] is not ABSENT):
        chain = Choice(Compare("==", atom.expr, Const(key)), meaning.rule, chain)
    yield Proposal(chain, sum(each.cost for _, each in meanings))
