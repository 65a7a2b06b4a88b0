"""Each word that one field holds has its own rule for this one, as a role has its permissions."""

from collections import defaultdict

from envbuild.learn.priors import values as bits
from envbuild.learn.priors.names import is_word
from envbuild.learn.synthesis import cost
from envbuild.learn.synthesis.conditions import is_lifecycle
from envbuild.learn.synthesis.proposers.protocol import Proposals, Search
from envbuild.learn.synthesis.task import Proposal
from envbuild.learn.synthesis.values import ValueTask
from envbuild.rules.expressions import NOT_KNOWN, Choice, Compare, Const, Expr
from envbuild.rules.values import UNKNOWN, as_list

_MOST_WORDS = 12


def propose(task: ValueTask, search: Search) -> Proposals:
    for atom in task.nearby if task.depth > 0 and not task.field_.link else ():
        if atom.cost or atom.clock or (atom.identifying and not atom.sent):
            continue
        column, groups = task.table.column(atom.expr), defaultdict(list)
        for row in (row for row in task.targets if column[row] is not UNKNOWN):
            groups[repr(column[row])].append(row)
        parts = [task.part(rows, task.depth) for rows in groups.values()] if 1 < len(groups) <= _MOST_WORDS else []
        keys = [column[part.sample] for part in parts]
        if not parts or not all(key and all(map(is_word, as_list(key))) for key in keys):
            continue
        if not all(part.steady for part in parts):
            continue
        quoted = len(parts) > 2 and all(
            as_list(key)[0].lower() in str(part.values()[0]).lower() for key, part in zip(keys, parts, strict=True)
        )
        akin = cost.is_akin(task, atom.name) or is_lifecycle(atom) or quoted
        size = float(bits.RELATED if akin else bits.UNRELATED + bits.COMMON * (task.mode == "read"))
        chain: Expr = NOT_KNOWN
        for key, part in zip(keys[::-1], parts[::-1], strict=True):
            value = part.values()[0]
            meaning = search(part) or Proposal(Const(value) if quoted else NOT_KNOWN, cost.novelty(value))
            size += meaning.cost + bits.SEEN_ONCE * (len(part.targets) < 2 and not quoted)
            chain = Choice(Compare("==", atom.expr, Const(key)), meaning.rule, chain)
        yield Proposal(chain, size)
