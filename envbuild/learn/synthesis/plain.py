"""Rules without a condition, tried from the simplest up."""

from envbuild.jsontypes import Json
from envbuild.learn.priors.names import describes_the_client, is_blank, is_word, related, stem, tail
from envbuild.learn.synthesis.amendments import amended
from envbuild.learn.synthesis.compose import compose
from envbuild.learn.synthesis.copies import copies_of
from envbuild.learn.synthesis.made_up import clock_rule, generated_rule
from envbuild.learn.synthesis.values import Atom, Rows, ValueTask
from envbuild.names import words
from envbuild.rules import tokens
from envbuild.rules.expressions import Array, Call, Const, Expr, Logic, Not, agreed, call, own
from envbuild.rules.values import UNKNOWN, Ref, as_list, same

_COUNTS_CHANGES = frozenset({"revision", "rev", "version", "count", "generation", "seq", "edits"})


def plain_rule(task: ValueTask, rows: Rows) -> Expr | None:
    for propose in (
        _kept,
        _hinted,
        _clock,
        _copied,
        _counted,
        _stepped,
        _toggled,
        _respelled,
        compose,
        _constant,
        amended,
        generated_rule,
    ):
        if (rule := propose(task, rows)) is not None:
            return rule
    return None


def keeps(task: ValueTask, rows: Rows) -> bool:
    return task.mode == "update" and task.fits(own(task.name, "old"), rows)


def _kept(task: ValueTask, rows: Rows) -> Expr | None:
    return own(task.name, "old") if keeps(task, rows) else None


def _hinted(task: ValueTask, rows: Rows) -> Expr | None:
    before = task.table.column(own(task.name, "old"))
    unchanged = task.mode == "update" and any(before[row] == task.targets[row] for row in rows)
    usable = (hint for hint in task.hints if not (unchanged and hint.calls("token", "next")))
    return next((hint for hint in usable if task.fits(hint, rows)), None)


def _clock(task: ValueTask, rows: Rows) -> Expr | None:
    rule = clock_rule(task, rows)
    old = own(task.name, "old")
    # A time that was only ever filled in, such as when something was closed, is not known to move again.
    if (
        rule
        and task.mode == "update"
        and all(is_blank(value := task.table.column(old)[row]) and value is not UNKNOWN for row in rows)
    ):
        return Logic("or", (old, rule))
    return rule


def _is_constant(task: ValueTask, rows: Rows) -> bool:
    first = task.targets[rows[0]]
    return all(same(task.targets[row], first) for row in rows)


def _credible(task: ValueTask, rows: Rows, atom: Atom) -> bool:
    """Whether a match with this atom would be more than chance."""
    named = stem(atom.name) == stem(task.name) or tail(atom.name) == tail(task.field_.variant_of or "?")
    if not _is_constant(task, rows):
        named |= isinstance(atom.expr, Call) and atom.sent
        return named or related(atom.name, task.name) or _are_telling(task, rows)
    value = task.targets[rows[0]]
    if is_blank(value) or type(value) is bool:
        return False
    if type(value) in (int, float):
        own_key = (
            atom.key
            and (named or value > 9 or related(atom.name, task.name))
            and value != task.table.rows[rows[0]].exchange.transaction.status
        )
        return own_key or (atom.sent and (named or abs(value) > 9 or value < 0))
    echoes = related(atom.name, task.name) and type(value) is str and not is_word(value)
    return (atom.identifying or echoes) and (named or type(value) is not str or len(value) > 2)


def _are_telling(task: ValueTask, rows: Rows) -> bool:
    """Small numbers and flags match by chance, unless there are several different ones."""
    small = set()
    for row in rows:
        if not is_blank(value := task.targets[row]) and value is not True:
            if type(value) is not int or value >= 10:
                return True
            small.add(value)
    return len(small) > 2


def _best_copies(task: ValueTask, rows: Rows, spelled: bool) -> Expr | None:
    example = next((row for row in rows if not is_blank(task.targets[row])), rows[0])
    target, found = task.targets[example], []
    if spelled and type(target) not in (str, int, float):
        return None
    for atom in task.atoms:
        value = task.table.column(atom.expr)[example]
        near = atom.sent or value is UNKNOWN or (type(value) is Ref and type(target) is list)
        if (
            (
                value == target
                or near
                or (spelled and atom.cost < 2 and (atom.identifying or atom.clock or not atom.cost))
            )
            and _credible(task, rows, atom)
            and (rule := copies_of(task, rows, atom, spelled=spelled))
        ):
            found.append((atom, rule))
    if len(found) < 2:
        return found[0][1] if found else None

    def merit(atom: Atom, rule: Expr) -> tuple[Json, ...]:
        decided = sum(task.verdict(rule, row) is True for row in rows)
        named = stem(atom.name) == stem(task.name)
        return (
            decided,
            task.held_support(rule),
            atom.name == "caller",
            named,
            atom.sent and task.mode == "reply",
            -atom.cost,
            not atom.sent,
            atom.key,
        )

    merits = [merit(*each) for each in found]
    best = [rule for (_, rule), each in zip(found, merits, strict=True) if each == max(merits)]
    task.rivals += [rule for _, rule in found if rule not in best]
    # Fields that are equal on every entity are one value under two names; sent values may differ next time.
    return agreed(best[:3]) if found[merits.index(max(merits))][0].sent else best[0]


def _copied(task: ValueTask, rows: Rows) -> Expr | None:
    return _best_copies(task, rows, spelled=False)


def _respelled(task: ValueTask, rows: Rows) -> Expr | None:
    return _best_copies(task, rows, spelled=True)


def _counted(task: ValueTask, rows: Rows) -> Expr | None:
    """A key that counts up is a sequence before it is anything else."""
    is_key = task.type is not None and task.name in (*task.type.keys, *task.type.ids)
    counts = all(str(value).isdecimal() for value in task.values(rows))
    return generated_rule(task, rows) if task.mode == "create" and is_key and counts else None


def _stepped(task: ValueTask, rows: Rows) -> Expr | None:
    """A count of changes that went from 1 to 2 in every example is not the constant 2."""
    counts = not _COUNTS_CHANGES.isdisjoint(words(task.name)) and all(type(each) is int for each in task.values(rows))
    step = call("plus", own(task.name, "old"), 1)
    return step if counts and task.mode == "update" and task.fits(step, rows) else None


def _toggled(task: ValueTask, rows: Rows) -> Expr | None:
    """One call of a toggle looks like setting a flag, so there the route's name decides."""
    toggles = task.mode == "update" and "toggle" in words(task.table.rows[rows[0]].exchange.route.template)
    flipped = Not(own(task.name, "old"))
    return flipped if toggles and task.fits(flipped, rows) else None


def _constant(task: ValueTask, rows: Rows) -> Expr | None:
    value = task.targets[rows[0]]
    if not _is_constant(task, rows) or not _is_a_default(task, rows, value):
        return None
    refs = [each for each in as_list(value) if isinstance(each, Ref)]
    if not refs:
        return Const(value)
    found = [reference_to(task, ref) for ref in refs]
    return None if None in found else Array(tuple(filter(None, found))) if type(value) is list else found[0]


def reference_to(task: ValueTask, ref: Ref) -> Expr | None:
    entity = task.history.entity(ref)
    key = next((name for name in entity.type.keys if name in entity.keys), None)
    return call("find", ref.type, key, entity.fixed.get(key, entity.keys[key])) if key and entity.born is None else None


def _is_a_default(task: ValueTask, rows: Rows, value: Json) -> bool:
    """A value seen once is a constant only if it does not look made up, and the type's other entities allow it."""
    if is_blank(value) or value is True:
        return True
    if describes_the_client(task.name):
        return False
    entities = {task.table.rows[row].entity for row in rows}
    if task.mode == "reply":
        return len(rows) > 1 or not (
            type(value) is str
            and tokens.looks_random(value)
            and (len(value) >= 16 or "id" in tail(task.name).split("_"))
        )
    if task.type and task.name in (*task.type.keys, *task.type.ids) and len(entities) < 2:
        return False
    if len(entities) > 1:
        return True
    word = type(value) is str and value.replace("-", "_").isidentifier()
    if task.mode == "read":
        return word and not tokens.looks_random(value)
    if task.field_.clock or (type(value) is str and tokens.looks_random(value)) or task.held is None:
        return False
    others = [held for row, held in task.held.targets.items() if task.held.table.rows[row].entity not in entities]
    if any(same(held, value) for held in others):
        return True
    # An action that sends nothing can only set a state.
    few = len(set(map(repr, others))) <= max(1, len(others) // 3)
    return (word and few) if task.mode == "update" else not others
