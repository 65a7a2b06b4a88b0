"""Rules that hold of every entity at every moment. Such a field is worked out on each read."""

import networkx as nx

from envbuild.environments.model import Rule
from envbuild.learn.entities.history import History, Kind
from envbuild.learn.fields.evidence import rule_from
from envbuild.learn.fields.holdings import Holdings
from envbuild.learn.fields.relations import children_rule, counter_rule, counts_of, referrers
from envbuild.learn.fitting.atoms import entity_atoms
from envbuild.learn.fitting.copies import copies_of
from envbuild.learn.fitting.search import fit
from envbuild.learn.fitting.table import Atom, Problem, Table, explains
from envbuild.learn.naming import describes_the_client, names_a_change, related, stem
from envbuild.rules import clock
from envbuild.rules.expressions import THIS, Call, Choice, Const, Expr, Path, call, own
from envbuild.rules.values import ABSENT, UNKNOWN, Ref, as_list, same

Node = tuple[str, str]  # a type and one of its fields


def learn_computed(history: History, holdings: dict[Kind, Holdings]) -> None:
    needs: nx.DiGraph[Node] = nx.DiGraph()
    written = {kind for kind in history.kinds.values() if any(each.writes or each.died for each in kind.entities)}
    for held in holdings.values():
        _join_twin_links(held)
    for kind, held in holdings.items():
        linking = referrers(history, kind)
        live = (
            kind in written
            or any(each in written for _, each in kind.links())
            or any(each in written for each, _ in linking)
        )
        atoms = {atom: steps_of(kind, atom.expr) for atom in entity_atoms(kind, THIS)}
        # A field may follow from those that are given, and from the shorter ones before it.
        given = {
            *held.sent,
            *kind.keys,
            *kind.ids,
            *(name for name, trait in kind.traits.items() if trait.link or trait.clock),
        }
        for name in sorted(kind.traits, key=lambda each: _typical_length(held, each)):
            dependants = nx.descendants(needs, (kind.name, name)) if (kind.name, name) in needs else set()
            usable = [
                atom
                for atom, steps in atoms.items()
                if dependants.isdisjoint(steps) and steps[0][1] != name and steps[0][1] in given
            ]
            trait = kind.traits[name]
            trait.computed = trait.computed or _learn_field(held, name, usable, linking if live else None)
            given.add(name)
            steps = (
                step
                for path in (trait.computed.rule.paths() if trait.computed else ())
                for step in steps_of(kind, path)
            )
            needs.add_edges_from((step, (kind.name, name)) for step in steps if step != (kind.name, name))


def _join_twin_links(held: Holdings) -> None:
    """`project`, `project_id` and `project_name` are one link, shown in three ways."""
    kind = held.kind
    links = sorted(kind.links(), key=lambda link: (not kind.traits[link[0]].scoping, -len(held.held(link[0]).targets)))
    for at, (name, target) in enumerate(links):
        trait, problem = kind.traits[name], held.held(name)
        for other, theirs in links[:at] if not (trait.scoping or name in kind.natural) else ():
            alike = trait.variant_of == other or stem(name).removesuffix("_name").removesuffix("_url") in (
                stem(other),
                stem(other).removesuffix("_name"),
            )
            if (
                theirs is target
                and alike
                and trait.many == kind.traits[other].many
                and not kind.traits[other].computed
                and problem.fits(own(other), problem.rows)
            ):
                for entity in kind.entities:
                    for t, value in (
                        zip(*entity.lines.get(name, ((), ())), strict=True) if other not in entity.lines else ()
                    ):
                        entity.observe(other, t, value)
                trait.computed = rule_from(problem, own(other))
                break


def steps_of(kind: Kind, path: Expr) -> list[Node]:
    """The fields that a path reads, link by link."""
    steps: list[Node] = []
    parts = path.parts if isinstance(path, Path) and path.root == "this" else ()
    current: Kind | None = kind
    while parts and current:
        taken = next((size for size in range(len(parts), 1, -1) if ".".join(parts[:size]) in current.traits), 1)
        steps.append((current.name, name := ".".join(parts[:taken])))
        current, parts = current.traits[name].link if name in current.traits else None, parts[taken:]
    return steps


def _typical_length(held: Holdings, name: str) -> float:
    """Short values first: they are the pieces of the long ones. What few answers show comes last."""
    targets = held.held(name).targets
    values = [each for each in targets.values() if each][:20]
    rare = bool(held.kind.traits[name].variant_of) or ("." in name and 3 * len(targets) < len(held.table.rows))
    return 1000 * rare + (sum(len(str(each)) for each in values) / len(values) if values else 0)


def _learn_field(held: Holdings, name: str, atoms: list[Atom], linking: list[tuple[Kind, str]] | None) -> Rule | None:
    kind, problem = held.kind, held.problem(name, atoms)
    trait, values = kind.traits[name], list(problem.targets.values())
    if not values or name in kind.keys or name in kind.ids or trait.scoping:
        return None
    if trait.volatile:
        return _relative_time(problem, kind)
    entities = {problem.table.rows[row].entity for row in problem.targets}
    if linking is not None and (name not in held.sent or (trait.link and not trait.many)) and not trait.clock:
        rule = children_rule(problem, kind, linking) if trait.link else counter_rule(problem, kind, linking)
        if rule:
            return rule
    if all(same(value, values[0]) for value in values) and (len(entities) > 1 or not values[0] or trait.link):
        if (
            len(entities) > 1
            and _never_varies(held, name)
            and not any(isinstance(each, Ref) for each in as_list(values[0]))
        ):
            trait.fill = Const(values[0])
        elif len(entities) > 2 and _never_varies(held, name):
            trait.fill = _same_link(problem, atoms)
        return None
    if trait.clock and not trait.variant_of:
        trait.fill = _same_time(problem, atoms)
        return None
    complete = len(entities) >= sum(each.last_seen >= 0 for each in kind.entities[:100])
    if (name in held.sent and not trait.variant_of) or (linking is None and complete):
        return None
    if any(value is ABSENT for value in values):  # It may be there only for an entity that has children.
        counts = (count for other, link in linking or () for count, _ in counts_of(other, link))
        problem.atoms = [*atoms, *(Atom(count, "") for count in counts)]
    expr = _checked(held, problem)
    if expr is None or isinstance(expr, Const):
        return None
    judged = {problem.table.rows[row].entity for row in problem.targets if problem.verdict(expr, row)}
    if len(judged) < min(len(entities), len(entities) // 2 + 1 if trait.link else 2 + 2 * isinstance(expr, Choice)):
        return None
    if _may_outlive_a_rename(problem, expr):
        trait.fill = expr
        return None
    return rule_from(problem, expr)


def _never_varies(held: Holdings, name: str) -> bool:
    first = next(iter(held.held(name).targets.values()))
    return not describes_the_client(name) and all(
        same(value, first) for entity in held.kind.entities for value in entity.values(name)
    )


def _checked(held: Holdings, problem: Problem) -> Expr | None:
    """Propose from a sample, and check on everything."""
    expr = fit(problem)
    if expr is None or len(held.everything) == len(problem.table.rows):
        return expr
    whole = held.problem(problem.name, table=Table(held.everything))
    failing = [
        held.everything[row]
        for row, value in whole.targets.items()
        if explains(expr, held.everything[row], value) is False
    ]
    if not failing:
        return expr
    expr = fit(held.problem(problem.name, problem.atoms, Table([*failing[:20], *problem.table.rows])))
    return expr if expr and whole.fits(expr, whole.rows) else None


def _may_outlive_a_rename(problem: Problem, expr: Expr) -> bool:
    """A slug is often stored. It is computed only if a rename was seen to move it."""
    sources = [node.arguments[0] for node in expr.walk() if isinstance(node, Call) and node.name == "slug"]
    for source in sources:
        column = problem.table.column(source)
        rows = [row for row in problem.targets if type(column[row]) is str]
        states = {(problem.table.rows[row].entity, repr(problem.targets[row])) for row in rows}
        if len(states) == len({entity for entity, _ in states}):
            return True
    return False


def _same_link(problem: Problem, atoms: list[Atom]) -> Expr | None:
    return next(
        filter(None, (copies_of(problem, problem.rows, atom) for atom in atoms if not atom.cost and not atom.clock)),
        None,
    )


def _same_time(problem: Problem, atoms: list[Atom]) -> Expr | None:
    """Another view may show the same moment under another name or in another format."""
    twins = (atom for atom in atoms if atom.clock and not atom.cost and related(atom.name, problem.name))
    return next(filter(None, (copies_of(problem, problem.rows, atom) for atom in twins)), None)


def _relative_time(problem: Problem, kind: Kind) -> Rule | None:
    texts = [value for value in problem.targets.values() if type(value) is str and clock.parse_ago(value)]
    if len(texts) < len(problem.targets):
        return None
    clocks = [
        name
        for name, trait in kind.traits.items()
        if trait.clock and names_a_change(name) == names_a_change(problem.name)
    ]
    for name in sorted(
        clocks, key=lambda each: (not related(each, problem.name), problem.table.column(own(each)).count(UNKNOWN))
    ):
        if related(name, problem.name) or names_a_change(name):
            return Rule(
                rule=call("ago", own(name), texts[0]),
                support=len(texts),
                evidence=[problem.table.rows[problem.rows[0]].exchange.cite],
            )
    return None
