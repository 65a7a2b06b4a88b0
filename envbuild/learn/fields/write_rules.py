"""Learn what a create or an update sets each stored field to."""

from collections import defaultdict

from envbuild.environments.model import Rule
from envbuild.environments.topics import words
from envbuild.jsontypes import Json
from envbuild.learn.behaviours import Behaviour
from envbuild.learn.entities.history import Entity, History, Kind
from envbuild.learn.exchanges import Exchange
from envbuild.learn.fields.computed import steps_of
from envbuild.learn.fields.evidence import rule_from
from envbuild.learn.fields.holdings import Holdings
from envbuild.learn.fitting.atoms import entity_atoms, is_identifying, request_atoms
from envbuild.learn.fitting.copies import slug_of
from envbuild.learn.fitting.made_up import clock_rule, generated_rule
from envbuild.learn.fitting.search import fit, partial_rule
from envbuild.learn.fitting.table import Atom, Problem, Row, Table, makes_up
from envbuild.learn.naming import is_blank, is_name_like, names_a_change, stem, tail
from envbuild.rules import clock, slug
from envbuild.rules.expressions import (
    NOT_KNOWN,
    THIS,
    Choice,
    Compare,
    Concat,
    Const,
    Expr,
    Path,
    agreed,
    any_of,
    call,
    own,
)
from envbuild.rules.values import ABSENT, UNKNOWN, Marker, as_list, same


def learn_write_rules(history: History, behaviours: list[Behaviour], holdings: dict[Kind, Holdings]) -> None:
    writing = [each for each in behaviours if each.action in ("create", "update")]
    _pool_methods(history, writing, holdings)
    history.trusts_clock = _shows_the_clock(history, writing)
    done: dict[Kind, list[Behaviour]] = defaultdict(list)
    # The best recorded go first, so that the thinly recorded can follow their rules.
    for behaviour in sorted(writing, key=lambda each: (each.action != "create", each.is_form, -len(each.exchanges))):
        _Learner(history, behaviour, holdings[behaviour.kind], done[behaviour.kind]).learn()
        done[behaviour.kind].append(behaviour)


def _shows_the_clock(history: History, writing: list[Behaviour]) -> bool:
    for behaviour in writing:
        for exchange in behaviour.examples[:5] if behaviour.action == "create" else ():
            clocks = (name for name, trait in behaviour.kind.traits.items() if trait.clock and exchange.subject)
            values = (history.value(exchange.subject, name, exchange.t) for name in clocks if exchange.subject)
            times = (clock.parse(value) for value in values if type(value) in (str, int, float))
            if any(each and exchange.instant and abs(each[0] - exchange.instant) < 3 for each in times):
                return True
    return False


def resets(history: History, behaviour: Behaviour, held: Holdings) -> tuple[int, int]:
    """How often a field that clients set was cleared, and how often kept, when an update left it out."""
    cleared = kept = 0
    for exchange in behaviour.examples:
        sent = {tail(part) for name in exchange.sent for part in name.split(".")}
        for name in sorted(held.sent) if exchange.subject else ():
            assert exchange.subject
            before, after = (history.value(exchange.subject, name, exchange.t + step) for step in (-0.5, 0))
            if (
                sent.isdisjoint(map(tail, name.split(".")))
                and not is_blank(before)
                and after is not UNKNOWN
                and name not in behaviour.kind.keys
            ):
                cleared, kept = cleared + is_blank(after), kept + same(before, after)
    return cleared, kept


def _pool_methods(history: History, writing: list[Behaviour], holdings: dict[Kind, Holdings]) -> None:
    """POST, PUT and PATCH on one address teach each other, unless one of them clears what it is not sent."""
    groups: dict[tuple[Json, ...], list[Behaviour]] = defaultdict(list)
    for each in writing:
        if each.route.method != "DELETE":
            address = (each.route.template.rstrip("/"), each.route.variant, each.action, each.kind)
            groups[*address, each.is_form, each.exchanges[0].transaction.status].append(each)
    for group in groups.values():
        if len(group) > 1 and not any(
            each.action == "update" and resets(history, each, holdings[each.kind])[0] for each in group
        ):
            for behaviour in group:
                behaviour.kin = [exchange for each in group if each is not behaviour for exchange in each.examples]


def _merely_sets(behaviour: Behaviour) -> bool:
    """Whether all that the call sends are fields of the type, so that its effect goes without saying."""
    fields = {stem(name) for name in behaviour.kind.traits}
    sent = [name for each in behaviour.examples for name in each.sent]
    return behaviour.route.ends_in_parameter and bool(sent) and all(stem(name) in fields for name in sent)


class _Learner:
    def __init__(self, history: History, behaviour: Behaviour, held: Holdings, earlier: list[Behaviour]) -> None:
        self.history, self.behaviour, self.held, self.earlier = history, behaviour, held, earlier
        self.kind, self.creating = behaviour.kind, behaviour.action == "create"
        exchanges = sorted([*behaviour.examples, *behaviour.kin], key=lambda each: each.t)
        self.table = Table([row for each in exchanges for row in self._rows(each)])
        self.outside = self._outside_atoms(exchanges)
        self.own = {atom: self._stored_inputs(atom.expr) for atom in entity_atoms(self.kind, THIS)}

    def _rows(self, exchange: Exchange) -> list[Row]:
        if exchange.subject:
            return [Row(self.history.scope(exchange, exchange.subject), exchange, exchange.subject)]
        rows = [Row(self.history.scope(exchange, entity), exchange, entity) for entity in exchange.rows]
        for row, item in zip(
            rows, as_list(exchange.value(exchange.route.each)) if exchange.route.each else (), strict=False
        ):
            row.scope.names["value"] = item
        return rows

    def _outside_atoms(self, exchanges: list[Exchange]) -> list[Atom]:
        route = self.behaviour.route
        naming = {source for binding in route.bindings for key in binding.keys for source in key.values()}
        atoms = request_atoms(exchanges, headers=self.creating, each=route.each)
        atoms = [
            atom
            for atom in atoms
            if atom.expr not in naming or (self.creating and route.bindings[-1].kind is self.kind)
        ]
        parents = route.bindings if self.creating else []
        atoms += [Atom(Path("found", (each.kind.name,)), each.kind.name, True, True) for each in parents]
        if caller := self.history.callers.get(exchanges[0].t):
            atoms += [Atom(Path("caller"), "caller", True), *entity_atoms(caller.kind, Path("caller"), 1, 0)]
        return atoms

    def _stored_inputs(self, expr: Expr, depth: int = 0) -> set[str]:
        """The entity's own stored fields that an expression rests on."""
        names = {steps[0][1] for path in expr.paths() if (steps := steps_of(self.kind, path))}
        computed = [
            rule.rule for name in names if name in self.kind.traits and (rule := self.kind.traits[name].computed)
        ]
        stored = {name for name in names if name in self.kind.traits and not self.kind.traits[name].computed}
        return stored.union(*(self._stored_inputs(rule, depth + 1) for rule in computed if depth < 8))

    def learn(self) -> None:
        settled: set[str] = set()
        for name in sorted((name for name, trait in self.kind.traits.items() if not trait.computed), key=self._turn):
            atoms = [*self.outside, *(atom for atom, inputs in self.own.items() if inputs <= settled)]
            problem = self._problem(name, atoms, settled)
            rule = self._create_rule(problem) if self.creating else self._update_rule(problem)
            if rule is not None:
                rule.rule = self._pruned(rule.rule)
                self.behaviour.rules[name] = rule
                # What a create takes from the call says nothing of the entities that were there before.
                if (
                    self.creating
                    and any(path.root != "this" for path in rule.rule.paths())
                    and not self._others(problem)
                ):
                    self.kind.traits[name].fill = None
            settled.add(name)
        if (
            not self.creating
            and not any(self._was_read_after(row) for row in self.table.rows)
            and not _merely_sets(self.behaviour)
        ):
            self.behaviour.withheld = "no later answer shows what it changes"

    def _was_read_after(self, row: Row) -> bool:
        stored = (name for name in self.kind.traits if name not in self.kind.keys)
        return any(
            self.history.value(row.entity, name, row.exchange.t) is not UNKNOWN
            for name in stored
            if row.entity and name not in row.entity.fixed
        )

    def _turn(self, name: str) -> tuple[int, float]:
        """What is sent comes first, then what is generated, then what may be made of those, shortest first."""
        trait, values = self.kind.traits[name], list(self.held.held(name).targets.values())[:20]
        if trait.link:
            return (0 if trait.scoping else 2), -sum(
                any(stem(each) == stem(name) for each in row.exchange.sent) for row in self.table.rows
            )
        if name in self.held.sent and tail(name) != "slug":
            return 1, -sum(any(tail(each) == tail(name) for each in row.exchange.sent) for row in self.table.rows)
        if name in self.kind.ids:
            return 3, self.kind.ids.index(name)
        return 4, -1 if trait.clock else max((len(str(each)) for each in values), default=0) - 1000 * (
            tail(name) == "slug"
        )

    def _problem(self, name: str, atoms: list[Atom], settled: set[str]) -> Problem:
        rows = [(at, row.entity, row.exchange.t) for at, row in enumerate(self.table.rows) if row.entity]
        known = {at: value for at, entity, t in rows if (value := self.history.value(entity, name, t)) is not UNKNOWN}
        # A value read much later may have been moved by other calls, if it is of the sort that they move.
        fresh = {
            at: known[at]
            for at, entity, t in rows
            if at in known and self.history.reading(entity, name, t) is not UNKNOWN
        }
        movable = any(name in entity.disturbed for entity in self.kind.entities[:300]) or names_a_change(name)
        rules = [
            each.rules[name].rule
            for each in self.earlier
            if name in each.rules and (each.action == "create" or not self.creating)
        ]
        # How the held entities are composed settles what one create leaves open.
        if self.creating and isinstance(composed := self.kind.traits[name].fill, Concat):
            rules.append(composed)
        hints = [rule for rule in rules if rule != NOT_KNOWN and self._stored_inputs(rule) <= settled]
        if not self.creating and is_identifying(self.kind, name):
            atoms = [*atoms, Atom(own(name, "old"), name, True)]
        return Problem(
            self.history,
            self.held.spellings,
            self.table,
            fresh if movable and (fresh or hints) else known,
            atoms,
            name,
            "create" if self.creating else "update",
            self.kind,
            self.held.held(name),
            hints,
        )

    def _pruned(self, expr: Expr) -> Expr:
        """A rule taken over from another operation, without the branches for inputs that this one is never sent."""

        def prune(node: Expr) -> Expr:
            asked = node.condition.paths() if isinstance(node, Choice) else []
            unsent = (
                len(asked) == 1
                and asked[0].root == "body"
                and all(each is ABSENT for each in self.table.column(asked[0]))
            )
            return (
                node.otherwise
                if unsent and isinstance(node, Choice) and not self.table.column(node.condition)[0]
                else node
            )

        return expr.map(prune)

    def _create_rule(self, problem: Problem) -> Rule:
        trait = problem.trait
        if trait.initial:
            return Rule(rule=trait.initial)
        if trait.volatile and (
            phrases := [
                value for value in problem.held.targets.values() if type(value) is str and clock.parse_ago(value)
            ]
            if problem.held
            else []
        ):
            return Rule(rule=Const(clock.render_ago(0, phrases[0])), support=len(phrases))
        parent = Path("found", (trait.link.name,)) if trait.link and trait.scoping else None
        if parent and problem.fits(parent, problem.rows):
            return rule_from(problem, parent)
        if not problem.targets:
            usable = (hint for hint in [*problem.hints, trait.fill] if hint and self._can_be_worked_out(hint))
            return rule_from(problem, next(usable, None))
        if (
            problem.name in (*self.kind.keys, *self.kind.ids)
            and tail(problem.name) != "slug"
            and (title := self._title_behind(problem))
        ):
            return self._key_like_a_slug(problem, title)
        return rule_from(problem, fit(problem) or partial_rule(problem))

    def _others(self, problem: Problem) -> set[Entity | None]:
        made = {self.table.rows[row].entity for row in problem.targets}
        return {problem.held.table.rows[row].entity for row in problem.held.targets} - made if problem.held else set()

    def _title_behind(self, problem: Problem) -> Atom | None:
        """The name or title whose slug the key of the only recorded create happens to be."""
        for atom in problem.atoms if len(problem.targets) == 1 else ():
            title, key = self.table.column(atom.expr)[problem.rows[0]], problem.targets[problem.rows[0]]
            if (
                not (atom.sent or atom.cost)
                and is_name_like(atom.name)
                and type(title) is type(key) is str
                and title != key
                and slug.resembles(title, key)
            ):
                return atom
        return None

    def _key_like_a_slug(self, problem: Problem, title: Atom) -> Rule:
        """Such a key may be the slug, or only look like it. The entities that the type holds tell which."""
        held, others = self.held.held(problem.name), self._others(problem)
        titles = held.table.column(title.expr)
        alike = [
            slug.resembles(titles[row], str(key))
            for row, key in held.targets.items()
            if held.table.rows[row].entity in others and type(titles[row]) is str
        ]
        if not alike:
            why = f"it equals the slug of {title.name} in the only recorded create; record a second"
            return rule_from(problem, None).model_copy(update={"withheld": why})
        if any(alike):
            return rule_from(problem, slug_of(problem, problem.rows, title))
        key = problem.targets[problem.rows[0]]
        sent = [
            atom.expr for atom in problem.atoms if atom.sent and self.table.column(atom.expr)[problem.rows[0]] == key
        ]
        return rule_from(problem, agreed(sent) if sent else generated_rule(problem, problem.rows))

    def _can_be_worked_out(self, expr: Expr) -> bool:
        sent = [path for path in expr.paths() if path.root in ("body", "query", "path", "found")]
        return not sent or (not makes_up(expr) and not isinstance(self.table.column(expr)[0], Marker))

    def _update_rule(self, problem: Problem) -> Rule | None:
        name, old = problem.name, own(problem.name, "old")
        if name in self.kind.ids or problem.trait.volatile or problem.trait.initial:
            return None
        before = self.table.column(old)
        if not any(before[row] is not UNKNOWN for row in problem.targets):
            expr = self._without_a_before(problem)
        else:
            problem.targets = {
                row: value
                for row, value in problem.targets.items()
                if before[row] is not UNKNOWN or (value and value in self.table.rows[row].exchange.sent.values())
            }
            expr = fit(problem) or partial_rule(problem)
            # Within one tick of a coarse clock, "now" and "unchanged" look alike.
            if (
                expr == old
                and problem.trait.clock
                and names_a_change(name)
                and clock.resolution(problem.trait.clock) >= 1
            ):
                expr = clock_rule(problem, problem.rows) or old
        expr = self._guard_unseen_changes(problem, expr) if expr else None
        return None if expr == old else rule_from(problem, expr)

    def _without_a_before(self, problem: Problem) -> Expr | None:
        """No example shows the field on both sides of the call."""
        old, trait = own(problem.name, "old"), problem.trait
        if (
            problem.targets
            and (expr := fit(problem))
            and (
                (makes_up(expr) and trait.clock)
                or any(path.root in ("body", "query") for path in self._pruned(expr).paths())
            )
        ):
            return expr
        if trait.part and not trait.fill:
            return None
        if trait.clock and names_a_change(problem.name) and any(hint.calls("now") for hint in problem.hints):
            return call("now", trait.clock)
        return old

    def _guard_unseen_changes(self, problem: Problem, expr: Expr) -> Expr:
        """A field made of others at creation may or may not follow them. If no update showed which, say so then."""
        if expr != own(problem.name, "old") and not (
            isinstance(expr, Choice) and expr.otherwise == own(problem.name, "old")
        ):
            return expr
        made = next(
            (
                each.rules[problem.name].rule
                for each in self.earlier
                if each.action == "create" and problem.name in each.rules
            ),
            None,
        )
        derived = made is not None and (made.calls("slug", "text") or isinstance(made, Concat))
        sources = (
            [name for name in sorted(self._stored_inputs(made)) if name in self.behaviour.rules]
            if made and derived
            else []
        )
        changes = [Compare("!=", own(name), own(name, "old")) for name in sources]
        unseen = [change for change in changes if not self._was_seen(problem.name, change)]
        if not unseen:
            return expr
        unsure = Choice(any_of(list(unseen)), NOT_KNOWN, own(problem.name, "old"))
        return Choice(expr.condition, expr.then, unsure) if isinstance(expr, Choice) else unsure

    def _was_seen(self, name: str, change: Compare) -> bool:
        source = change.left.name if isinstance(change.left, Path) else ""
        for entity in self.kind.entities[:500]:
            states = [
                (self.history.value(entity, source, t), self.history.value(entity, name, t))
                for write in entity.write_times[:10]
                for t in (write - 0.5, write)
            ]
            known = [state for state in states if UNKNOWN not in state and state[0] is not ABSENT]
            # A change of case or punctuation alone would leave most derived values as they were anyway.
            if len({words(str(state[0]).lower()) or str(state[0]) for state in known}) > 1:
                return True
        return False
