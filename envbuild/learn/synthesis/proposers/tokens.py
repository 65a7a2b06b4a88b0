"""A random value, of which only the form is known."""

from envbuild.learn.priors import values as bits
from envbuild.learn.priors.names import is_id_like
from envbuild.learn.synthesis import cost
from envbuild.learn.synthesis.proposers.protocol import Proposals, Search
from envbuild.learn.synthesis.task import Proposal
from envbuild.learn.synthesis.values import ValueTask
from envbuild.rules import tokens
from envbuild.rules.expressions import Concat, Const, call


def propose(task: ValueTask, search: Search) -> Proposals:
    values, key = task.values(), task.is_key and task.mode == "create"
    kinds, repeats = set(map(type, values)), len(set(map(repr, values))) < len(values)
    if task.mode == "read" or kinds not in ({str}, {int}) or not all(values) or (repeats and not key):
        return
    if kinds == {str} and all(map(tokens.decoded, values)):
        return  # What decodes to plain text is not random.
    if (kinds == {int} and not (key and min(values) > 999)) or (task.mode == "update" and any_kept(task)):
        return
    others = [value for value in task.others().values() if type(value) in kinds and value]
    lenient = key and is_id_like(task.name)
    # It explains no value, so any other rule is better; only `unknown` is not.
    size = sum(map(cost.novelty, set(values))) + bits.SEEN_ONCE + bits.STEP
    pools = [[*values, *others], values, *([others, [each for each in values if each][-1:]] if lenient else [])]
    forms = (tokens.form_of(list(dict.fromkeys(map(str, pool))), lenient=lenient) for pool in pools if pool)
    end = min((text[len(text.rstrip("_")) :] for text in map(str, pools[0])), key=len)
    for at, (prefix, form) in enumerate(dict.fromkeys(filter(None, forms))):
        alphabet, _, length = form.partition(":")
        drawn = call("token", f"{alphabet}:{max(int(length) - len(end), 1)}" if length else form)
        pieces = tuple(each for each in (Const(prefix), drawn, Const(end)) if each != Const(""))
        made = Concat(pieces) if len(pieces) > 1 else drawn
        yield Proposal(call("number", made) if kinds == {int} else made, size + at / len(pools))


def any_kept(task: ValueTask) -> bool:
    return any(task.table.column(task.old)[row] == value for row, value in task.targets.items())
