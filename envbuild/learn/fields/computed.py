"""Rules that hold of every entity at every moment. Such a field is worked out on each read."""

from dataclasses import replace
from functools import partial

import networkx as nx

from envbuild.environments.model import Rule
from envbuild.learn.fields.evidence import rule_from
from envbuild.learn.fields.held_values import HeldValues
from envbuild.learn.fields.relations import offset_counter, referrers, while_linked
from envbuild.learn.priors.names import describes_the_client, names_a_change, related, stem
from envbuild.learn.structure.history import History, LearnedType
from envbuild.learn.synthesis.atoms import entity_atoms
from envbuild.learn.synthesis.proposers.aggregates import counts_of
from envbuild.learn.synthesis.search import fit
from envbuild.learn.synthesis.values import Atom, Table, ValueTask
from envbuild.rules import clock
from envbuild.rules.expressions import THIS, Call, Choice, Const, Expr, Path, call, own
from envbuild.rules.functions.entities import GATHERING
from envbuild.rules.values import ABSENT, UNKNOWN, same

_AGGREGATES = ("count", "total", "length", "related", "first", "only", "where")
Node = tuple[str, str]  # a type and one of its fields


def learn_computed(history: History, held_values: dict[LearnedType, HeldValues]) -> None:
    needs: nx.DiGraph[Node] = nx.DiGraph()
    written = {type_ for type_ in history.types.values() if any(each.writes or each.died for each in type_.entities)}
    for held in held_values.values():
        _join_twin_links(held)
    for type_ in held_values:
        for name, field_ in type_.fields.items():
            field_.computed = _unless_circular(needs, type_, name, field_.computed)
    for type_, held in held_values.items():
        linking = referrers(history, type_)
        live = (
            type_ in written
            or any(each in written for _, each in type_.links())
            or any(each in written for each, _ in linking)
        )
        atoms = entity_atoms(type_, THIS)
        # A field may be another for an entity that has children.
        atoms += [Atom(count, "") for other, link in linking if live for count, _ in counts_of(other, link)]
        steps = {atom: _inputs_of(type_, atom.expr) for atom in atoms}
        # A field may follow from those that are given, and from the shorter ones before it.
        given = {*held.sent, *type_.keys, *type_.ids}
        given |= {name for name, field_ in type_.fields.items() if field_.link or field_.clock}
        for name in sorted(type_.fields, key=lambda each: _typical_length(held, each)):
            field_, node, task = type_.fields[name], (type_.name, name), held.task(name, atoms)
            hidden = nx.descendants(needs, node) if node in needs else set()
            task.usable = partial(_is_usable, steps, given, node, hidden, _comes_and_goes(task))
            if live and (name not in held.sent or (field_.link and not field_.many)) and not field_.clock:
                task.linking = linking
            field_.computed = field_.computed or _unless_circular(needs, type_, name, _learn_field(held, task, live))
            given.add(name)


def _unless_circular(needs: "nx.DiGraph[Node]", type_: LearnedType, name: str, rule: Rule | None) -> Rule | None:
    """Enter what the rule reads in `needs`. One that would rest on its own field is dropped, and the field stored."""
    node, inputs = (type_.name, name), _inputs_of(type_, rule.rule) if rule else []
    # It may read the same field of a linked entity, as a path reads its parent's.
    inherited = [step for path in (rule.rule.paths() if rule else ()) for step in steps_of(type_, path)[1:]]
    if inputs.count(node) > inherited.count(node) or (node in needs and nx.descendants(needs, node) & {*inputs}):
        return None
    needs.add_edges_from((step, node) for step in inputs if step != node)
    return rule


def _comes_and_goes(task: ValueTask) -> bool:
    """Whether some entities lack the field, or one that no call wrote to was seen with two values."""
    entities = (task.table.rows[row].entity for row in task.targets)
    seen = {
        (each, repr(value))
        for each, value in zip(entities, task.values(), strict=True)
        if each and len(each.writes) <= bool(each.birth)
    }
    return ABSENT in task.values() or len(seen) > len(dict(seen))


def _is_usable(
    steps: dict[Atom, list[Node]], given: set[str], target: Node, hidden: set[Node], counting: bool, atom: Atom
) -> bool:
    """The target is hidden, with all that is worked out from it."""
    reads = steps[atom]
    return reads[0] != target and hidden.isdisjoint(reads) and (reads[0][1] in given if atom.name else counting)


def _inputs_of(type_: LearnedType, rule: Expr) -> list[Node]:
    """The fields that a rule reads, those of the entities that it counts or sums among them."""
    over = [node for node in rule.walk() if isinstance(node, Call) and node.name in GATHERING]
    names = ([each.value for each in node.arguments[:3] if isinstance(each, Const)] for node in over)
    aggregated = [(other, name) for other, *fields in names for name in fields]
    return [*(step for path in rule.paths() for step in steps_of(type_, path)), *aggregated]


def _join_twin_links(held: HeldValues) -> None:
    """`project`, `project_id` and `project_name` are one link, shown in three ways."""
    type_ = held.type
    fields = type_.fields
    links = sorted(dict(type_.links()), key=lambda link: (not fields[link].scoping, -len(held.held(link).targets)))
    for at, name in enumerate(links):
        field_, task, about = fields[name], held.held(name), stem(name).removesuffix("_name").removesuffix("_url")
        for other in links[:at] if not (field_.scoping or name in type_.natural) else ():
            theirs = fields[other]
            alike = field_.variant_of == other or about in (stem(other), stem(other).removesuffix("_name"))
            same_kind = theirs.link is field_.link and theirs.many == field_.many and not theirs.computed
            if alike and same_kind and task.fits(own(other), task.rows):
                for entity in (each for each in type_.entities if name in each.lines and other not in each.lines):
                    entity.lines[other] = list(entity.lines[name][0]), list(entity.lines[name][1])
                field_.computed = rule_from(task, own(other))
                break


def steps_of(type_: LearnedType, path: Expr) -> list[Node]:
    """The fields that a path reads, link by link."""
    steps: list[Node] = []
    parts = path.parts if isinstance(path, Path) and path.root == "this" else ()
    current: LearnedType | None = type_
    while parts and current:
        taken = next((size for size in range(len(parts), 1, -1) if ".".join(parts[:size]) in current.fields), 1)
        steps.append((current.name, name := ".".join(parts[:taken])))
        current, parts = current.fields[name].link if name in current.fields else None, parts[taken:]
    return steps


def _typical_length(held: HeldValues, name: str) -> float:
    """Short values first: they are the pieces of the long ones. What few answers show comes last."""
    targets = held.held(name).targets
    values = [each for each in targets.values() if each][:20]
    rare = bool(held.type.fields[name].variant_of) or ("." in name and 3 * len(targets) < len(held.table.rows))
    return 1000 * rare + (sum(len(str(each)) for each in values) / len(values) if values else 0)


def _learn_field(held: HeldValues, task: ValueTask, live: bool) -> Rule | None:
    type_, name, field_, values = held.type, task.name, task.field_, task.values()
    if (
        not values
        or task.is_key
        or field_.scoping
        or field_.hidden
        or (type_.name, name) in held.history.choices.stored
    ):
        return None
    if field_.volatile:
        return _relative_time(task, type_)
    entities = {task.table.rows[row].entity for row in task.targets}
    complete = len(entities) >= sum(each.last_seen >= 0 for each in type_.entities[:100])
    given = (name in held.sent and not field_.variant_of) or (not live and complete)
    twin = field_.clock and not field_.variant_of  # another view may show the same moment under another name
    steady = task.steady and (len(entities) > 1 or not values[0] or bool(field_.link))
    if given or steady or twin:  # Of such a field, only an aggregate is worked out on each read.
        usable, near = task.usable, (steady and field_.link) or twin
        task.usable = lambda atom: (
            usable(atom) and not atom.cost and bool(near or task.linking is not None) and _is_like(task, atom)
        )
        task.depth = 0
    expr = _checked(held, task)
    if expr and expr.calls(*_AGGREGATES) and (not isinstance(expr, Choice) or field_.link):
        return rule_from(task, expr)
    if not (expr and expr.paths()) and (counter := offset_counter(task, type_)):
        return counter
    if expr is None and not (given or steady or twin) and (partial_rule := while_linked(held, task)):
        return partial_rule
    if steady:
        if len(entities) > 1 + bool(field_.link and values[0]) and _never_varies(held, name):
            field_.fill = expr if field_.link and values[0] else Const(values[0])
        return None
    if expr is None or isinstance(expr, Const) or (given and not twin):
        return None
    judged = {task.table.rows[row].entity for row in task.targets if task.verdict(expr, row)}
    if twin or _may_outlive_a_rename(task, expr):
        field_.fill = expr
    elif len(judged) >= min(len(entities), len(entities) // 2 + 1 if field_.link else 2 + 2 * isinstance(expr, Choice)):
        return rule_from(task, expr)
    return None


def _is_like(task: ValueTask, atom: Atom) -> bool:
    return bool(task.field_.link) or (related(atom.name, task.name) and atom.clock == bool(task.field_.clock))


def _never_varies(held: HeldValues, name: str) -> bool:
    first = next(iter(held.held(name).targets.values()))
    return not describes_the_client(name) and all(
        same(value, first) for entity in held.type.entities for value in entity.values(name)
    )


def _checked(held: HeldValues, task: ValueTask) -> Expr | None:
    """Propose from a sample, and check on everything."""
    expr = fit(task, task.depth)
    if expr is None or len(held.everything) == len(task.table.rows):
        return expr
    whole = held.task(task.name, table=Table(held.everything))
    if failing := [held.everything[row] for row in whole.targets if whole.verdict(expr, row) is False]:
        wider = held.task(task.name, task.atoms, Table([*failing[:20], *task.table.rows]))
        expr = fit(replace(wider, usable=task.usable, linking=task.linking), task.depth)
    return expr if expr and (not failing or whole.fits(expr, whole.rows)) else None


def _may_outlive_a_rename(task: ValueTask, expr: Expr) -> bool:
    """A slug is often stored. It is computed only if a rename was seen to move it."""
    sources = [node.arguments[0] for node in expr.walk() if isinstance(node, Call) and node.name == "slug"]
    for source in sources:
        column = task.table.column(source)
        rows = [row for row in task.targets if type(column[row]) is str]
        states = {(task.table.rows[row].entity, repr(task.targets[row])) for row in rows}
        if len(states) == len({entity for entity, _ in states}):
            return True
    return False


def _relative_time(task: ValueTask, type_: LearnedType) -> Rule | None:
    texts = [value for value in task.targets.values() if type(value) is str and clock.parse_ago(value)]
    if len(texts) < len(task.targets):
        return None
    changes, fields = names_a_change(task.name), type_.fields.items()
    clocks = [name for name, each in fields if each.clock and names_a_change(name) == changes]
    ranked = sorted(
        (not related(name, task.name), task.table.column(own(name)).count(UNKNOWN), at)
        for at, name in enumerate(clocks)
    )
    if not ranked or (ranked[0][0] and not changes):
        return None
    cite = task.table.rows[task.sample].exchange.cite
    return Rule(rule=call("ago", own(clocks[ranked[0][2]]), texts[0]), support=len(texts), evidence=[cite])
