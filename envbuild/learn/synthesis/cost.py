"""The cost of a rule: its size, plus the examples that it leaves unknown, less its priors.

An example is worth the information in its value, so a match that chance explains earns nothing.
"""

from collections import Counter
from itertools import takewhile
from math import log2

from envbuild.jsontypes import Json
from envbuild.learn.priors import values as bits
from envbuild.learn.priors.names import PERSON_WORDS, is_blank, is_id_like, is_word, related, stem, tail
from envbuild.learn.synthesis.inputs import unsent
from envbuild.learn.synthesis.values import Atom, ValueTask
from envbuild.names import words
from envbuild.rules.expressions import Expr, Path
from envbuild.rules.values import Ref, same


def novelty(value: Json) -> float:
    """The information in a value that is seen for the first time."""
    value = int(value) if type(value) is str and value.isdecimal() and len(value) < 4 else value
    if is_blank(value) or value is True:
        return 0
    if type(value) in (int, float):
        return 2 if 0 < value < 10 else min(4 + log2(10 + abs(value)), bits.NOVELTY["text"])
    if isinstance(value, Ref):
        return bits.NOVELTY["link"]
    if type(value) in (dict, list):
        return 2 + sum(map(novelty, value.values() if type(value) is dict else value))
    return min(2 * len(str(value)), bits.NOVELTY["word" if is_word(value) and len(value) < 16 else "text"])


def stakes(task: ValueTask) -> dict[int, float]:
    """What each example costs unexplained. Equal values share their novelty; an entity that is read twice is one."""
    before = task.table.column(task.old) if task.mode == "update" else None
    cases = {
        row: (
            task.table.rows[row].entity or row if task.mode == "read" else row,
            None if before and same(before[row], value) else repr(value),
        )
        for row, value in task.targets.items()
    }
    repeats = Counter(cases.values())
    alike, lost = Counter(look for _, look in repeats), bits.UNANSWERED * (task.mode != "read")
    return {
        row: (lost + log2(len(repeats) / alike[case[1]]) + novelty(case[1] and task.targets[row]) / alike[case[1]])
        / repeats[case]
        for row, case in cases.items()
    }


def inputs_for(task: ValueTask) -> list[Atom]:
    """The inputs that are named like the field. One that is spelled just like it puts the others out."""

    def find() -> list[Atom]:
        named = [atom for atom in task.alike if atom.optional and _names_the_field(task, atom)]
        exact = [atom for atom in named if atom.name == task.name.rpartition(".")[2]]
        return sorted(
            exact if exact and not task.field_.link else named, key=lambda atom: len(atom.expr.paths()[0].parts)
        )

    return task.once("inputs", find)


def _names_the_field(task: ValueTask, atom: Atom) -> bool:
    name, parts = task.field_.variant_of or task.name, atom.expr.paths()[0].parts
    if task.field_.many and "0" in parts[-2:]:
        return False
    if task.field_.link:
        return stem(name) in map(stem, parts[-2:])
    holder = name.rpartition(".")[0]
    # A choice may be sent as a word, and shown as an object that holds the word beside its label.
    if holder and tail(holder) == tail(atom.name):
        column = task.table.column(atom.expr)
        if any(each and column[row] == each for row, each in task.targets.items()):
            return True
    nested = "." in name and len(parts) > 1 and not ".".join(parts).endswith(name)
    return not nested and tail(atom.name).removeprefix("new_").removeprefix("is_") == tail(name).removeprefix("is_")


def is_akin(task: ValueTask, name: str) -> bool:
    """Whether a name shares a word with the field's, apart from the object that holds them both."""
    pairs = zip(name.split(".")[:-1], task.name.split(".")[:-1], strict=False)
    shared = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
    return related(*(each.split(".", shared)[-1] for each in (name, task.name)))


def is_claimed(task: ValueTask, atom: Atom) -> bool:
    """Whether an input is named like another field of the type."""
    fields = (each for each in task.table.index(task.atoms).named(atom.name) if not each.sent and not each.cost)
    return not related(atom.name, task.name) and any(stem(each.name) == stem(atom.name) for each in fields)


def source(task: ValueTask, atom: Atom) -> float:
    """What it costs to say that the value comes from this atom."""
    link, value = task.field_.link, task.targets[task.sample]
    if atom.name == "caller" or (atom.optional and atom in inputs_for(task)):
        return bits.NAMED
    path = atom.expr.name if isinstance(atom.expr, Path) and not atom.sent else atom.name
    named = stem(atom.name) in (stem(task.field_.variant_of or task.name), link and link.name)
    akin = named or is_akin(task, path) or (not task.field_.link and not isinstance(atom.expr, Path) and atom.sent)
    personal = atom.expr.paths()[:1] and atom.expr.paths()[0].root == "caller" and PERSON_WORDS & {*words(task.name)}
    named |= bool(personal) and words(atom.name)[-1:] == words(task.name)[-1:]
    keyed = atom.key + (is_id_like(atom.name) and (is_id_like(task.name) or bool(link)))
    cost = (bits.NAMED if named else bits.RELATED if akin else bits.UNRELATED - keyed) + atom.cost
    cost += bits.OTHER_SIDE * (atom.sent != (task.mode == "reply") and task.mode != "read")
    if task.steady:
        # Two things that never varied may be two constants, unless the source is one of a kind.
        telling = atom.key or (atom.identifying and (atom.sent or type(value) not in (int, float)))
        telling |= (named or akin) and type(value) is str and not is_word(value)
        shared = atom.sent and is_claimed(task, atom) and value in task.others().values()
        if (telling and not shared and novelty(value)) or (named and task.mode == "reply"):
            return cost
        return novelty(value) + (bits.CONSTANT if named and novelty(value) else cost + bits.SEEN_ONCE)
    return cost + bits.COMMON * (
        not akin and (not atom.identifying or all(novelty(each) <= 2 for each in task.targets.values()))
    )


def prior(task: ValueTask, rule: Expr) -> float:
    """What speaks for a rule beyond its examples."""
    paths = rule.paths()
    favour = bits.KEPT * (rule == task.old) + bits.POOLED * any(rule == unsent(hint) for hint in task.hints[:1])
    if task.mode != "read" and any(atom.expr in paths for atom in inputs_for(task)):
        return favour + bits.READS_ITS_INPUT
    share = held_share(task, rule)
    if share is not None and share < 0:
        # Any one held entity may have been renamed. If none fits, one value that does is no evidence.
        alone = task.mode == "create" and task.steady and not rule.calls("has")
        return favour - alone * (bits.WITHHOLDING + novelty(task.targets[task.sample]))
    return favour + bits.HELD * (share or 0)


def held_share(task: ValueTask, rule: Expr) -> float | None:
    """How much of what varies among the held entities the rule explains; -1 if several contradict it and none fits."""
    held, paths = task.held, rule.paths()
    if held is None or not paths or any(path.root != "this" for path in paths):
        return None

    def measure() -> float:
        worth, others = held.once("stakes", lambda: stakes(held)), task.others()
        timed = rule.calls("now")  # When a held entity was written is not known: it only has to have a time.
        verdicts = {
            row: bool(held.table.column(rule)[row]) == bool(value) if timed else held.verdict(rule, row)
            for row, value in others.items()
        }
        against = {held.table.rows[row].entity for row in others if others[row] and verdicts[row] is False}
        if len(against) > 1 and not any(verdicts[row] and others[row] for row in others):
            return -1
        explained = sum(worth[row] for row in others if verdicts[row])
        return 0 if held.steady else explained / (sum(worth[row] for row in others) + bits.CHANCE)

    return task.once((rule, task.rows), measure) if held.targets else None
