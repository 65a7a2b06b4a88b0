"""Rules that hold of every entity at every moment. Such a field is worked out on each read."""

import networkx as nx

from envbuild.environments.model import Rule
from envbuild.learn.fields.evidence import rule_from
from envbuild.learn.fields.held_values import HeldValues
from envbuild.learn.fields.relations import children_rule, counter_rule, counts_of, referrers
from envbuild.learn.priors.names import describes_the_client, names_a_change, related, stem
from envbuild.learn.structure.history import History, LearnedType
from envbuild.learn.synthesis.atoms import entity_atoms
from envbuild.learn.synthesis.copies import copies_of
from envbuild.learn.synthesis.search import fit
from envbuild.learn.synthesis.values import Atom, Table, ValueTask, explains
from envbuild.rules import clock
from envbuild.rules.expressions import THIS, Call, Choice, Const, Expr, Path, call, own
from envbuild.rules.values import ABSENT, UNKNOWN, Ref, as_list, same

Node = tuple[str, str]  # a type and one of its fields


def learn_computed(history: History, held_values: dict[LearnedType, HeldValues]) -> None:
    needs: nx.DiGraph[Node] = nx.DiGraph()
    written = {type_ for type_ in history.types.values() if any(each.writes or each.died for each in type_.entities)}
    for held in held_values.values():
        _join_twin_links(held)
    for type_, held in held_values.items():
        linking = referrers(history, type_)
        live = (
            type_ in written
            or any(each in written for _, each in type_.links())
            or any(each in written for each, _ in linking)
        )
        atoms = {atom: steps_of(type_, atom.expr) for atom in entity_atoms(type_, THIS)}
        # A field may follow from those that are given, and from the shorter ones before it.
        given = {
            *held.sent,
            *type_.keys,
            *type_.ids,
            *(name for name, field_ in type_.fields.items() if field_.link or field_.clock),
        }
        for name in sorted(type_.fields, key=lambda each: _typical_length(held, each)):
            dependants = nx.descendants(needs, (type_.name, name)) if (type_.name, name) in needs else set()
            usable = [
                atom
                for atom, steps in atoms.items()
                if dependants.isdisjoint(steps) and steps[0][1] != name and steps[0][1] in given
            ]
            field_ = type_.fields[name]
            field_.computed = field_.computed or _learn_field(held, name, usable, linking if live else None)
            given.add(name)
            steps = (
                step
                for path in (field_.computed.rule.paths() if field_.computed else ())
                for step in steps_of(type_, path)
            )
            needs.add_edges_from((step, (type_.name, name)) for step in steps if step != (type_.name, name))


def _join_twin_links(held: HeldValues) -> None:
    """`project`, `project_id` and `project_name` are one link, shown in three ways."""
    type_ = held.type
    links = sorted(
        type_.links(), key=lambda link: (not type_.fields[link[0]].scoping, -len(held.held(link[0]).targets))
    )
    for at, (name, target) in enumerate(links):
        field_, task = type_.fields[name], held.held(name)
        for other, theirs in links[:at] if not (field_.scoping or name in type_.natural) else ():
            alike = field_.variant_of == other or stem(name).removesuffix("_name").removesuffix("_url") in (
                stem(other),
                stem(other).removesuffix("_name"),
            )
            if (
                theirs is target
                and alike
                and field_.many == type_.fields[other].many
                and not type_.fields[other].computed
                and task.fits(own(other), task.rows)
            ):
                for entity in type_.entities:
                    for t, value in (
                        zip(*entity.lines.get(name, ((), ())), strict=True) if other not in entity.lines else ()
                    ):
                        entity.observe(other, t, value)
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


def _learn_field(
    held: HeldValues, name: str, atoms: list[Atom], linking: list[tuple[LearnedType, str]] | None
) -> Rule | None:
    type_, task = held.type, held.task(name, atoms)
    field_, values = type_.fields[name], list(task.targets.values())
    if not values or name in type_.keys or name in type_.ids or field_.scoping:
        return None
    if field_.volatile:
        return _relative_time(task, type_)
    entities = {task.table.rows[row].entity for row in task.targets}
    if linking is not None and (name not in held.sent or (field_.link and not field_.many)) and not field_.clock:
        rule = children_rule(task, type_, linking) if field_.link else counter_rule(task, type_, linking)
        if rule:
            return rule
    if all(same(value, values[0]) for value in values) and (len(entities) > 1 or not values[0] or field_.link):
        if (
            len(entities) > 1
            and _never_varies(held, name)
            and not any(isinstance(each, Ref) for each in as_list(values[0]))
        ):
            field_.fill = Const(values[0])
        elif len(entities) > 2 and _never_varies(held, name):
            field_.fill = _same_link(task, atoms)
        return None
    if field_.clock and not field_.variant_of:
        field_.fill = _same_time(task, atoms)
        return None
    complete = len(entities) >= sum(each.last_seen >= 0 for each in type_.entities[:100])
    if (name in held.sent and not field_.variant_of) or (linking is None and complete):
        return None
    if any(value is ABSENT for value in values):  # It may be there only for an entity that has children.
        counts = (count for other, link in linking or () for count, _ in counts_of(other, link))
        task.atoms = [*atoms, *(Atom(count, "") for count in counts)]
    expr = _checked(held, task)
    if expr is None or isinstance(expr, Const):
        return None
    judged = {task.table.rows[row].entity for row in task.targets if task.verdict(expr, row)}
    if len(judged) < min(len(entities), len(entities) // 2 + 1 if field_.link else 2 + 2 * isinstance(expr, Choice)):
        return None
    if _may_outlive_a_rename(task, expr):
        field_.fill = expr
        return None
    return rule_from(task, expr)


def _never_varies(held: HeldValues, name: str) -> bool:
    first = next(iter(held.held(name).targets.values()))
    return not describes_the_client(name) and all(
        same(value, first) for entity in held.type.entities for value in entity.values(name)
    )


def _checked(held: HeldValues, task: ValueTask) -> Expr | None:
    """Propose from a sample, and check on everything."""
    expr = fit(task)
    if expr is None or len(held.everything) == len(task.table.rows):
        return expr
    whole = held.task(task.name, table=Table(held.everything))
    failing = [
        held.everything[row]
        for row, value in whole.targets.items()
        if explains(expr, held.everything[row], value) is False
    ]
    if not failing:
        return expr
    expr = fit(held.task(task.name, task.atoms, Table([*failing[:20], *task.table.rows])))
    return expr if expr and whole.fits(expr, whole.rows) else None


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


def _same_link(task: ValueTask, atoms: list[Atom]) -> Expr | None:
    return next(
        filter(None, (copies_of(task, task.rows, atom) for atom in atoms if not atom.cost and not atom.clock)),
        None,
    )


def _same_time(task: ValueTask, atoms: list[Atom]) -> Expr | None:
    """Another view may show the same moment under another name or in another format."""
    twins = (atom for atom in atoms if atom.clock and not atom.cost and related(atom.name, task.name))
    return next(filter(None, (copies_of(task, task.rows, atom) for atom in twins)), None)


def _relative_time(task: ValueTask, type_: LearnedType) -> Rule | None:
    texts = [value for value in task.targets.values() if type(value) is str and clock.parse_ago(value)]
    if len(texts) < len(task.targets):
        return None
    clocks = [
        name
        for name, field_ in type_.fields.items()
        if field_.clock and names_a_change(name) == names_a_change(task.name)
    ]
    for name in sorted(
        clocks, key=lambda each: (not related(each, task.name), task.table.column(own(each)).count(UNKNOWN))
    ):
        if related(name, task.name) or names_a_change(name):
            return Rule(
                rule=call("ago", own(name), texts[0]),
                support=len(texts),
                evidence=[task.table.rows[task.rows[0]].exchange.cite],
            )
    return None
