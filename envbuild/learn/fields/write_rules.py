"""Learn what a create or an update sets each stored field to."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from envbuild.environments.model import Rule
from envbuild.jsontypes import Json
from envbuild.learn.behaviours import Behaviour
from envbuild.learn.exchanges import Exchange
from envbuild.learn.fields.computed import steps_of
from envbuild.learn.fields.evidence import rule_from
from envbuild.learn.fields.held_values import HeldValues
from envbuild.learn.fields.inference import unexplained_changes
from envbuild.learn.priors.names import is_blank, is_id_like, names_a_change, related, stem, tail
from envbuild.learn.structure.history import History, LearnedType
from envbuild.learn.synthesis.atoms import entity_atoms, request_atoms
from envbuild.learn.synthesis.inputs import input_branches, sent_paths, unsent
from envbuild.learn.synthesis.search import fit
from envbuild.learn.synthesis.values import Atom, Row, Rows, Table, ValueTask, clock_lag, explains, makes_up
from envbuild.names import words
from envbuild.rules import clock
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


def learn_write_rules(
    history: History, behaviours: list[Behaviour], held_values: dict[LearnedType, HeldValues]
) -> None:
    writing = [each for each in behaviours if each.action in ("create", "update")]
    history.trusts_clock = _shows_the_clock(history, writing)
    # The best recorded go first, so that the thinly recorded can follow their rules.
    writing.sort(key=lambda each: (each.action != "create", each.is_form, -len(each.exchanges)))
    for type_, held in held_values.items():
        ours = [each for each in writing if each.type is type_]
        creates = [each for each in ours if each.action == "create" and not each.is_form and not each.route.each]
        # Evidence is pooled: what explains all the creates of a type is the first candidate of each.
        calls = sorted((call for each in creates for call in each.exchanges), key=lambda each: each.t)
        pooled = [Behaviour(creates[0].route, "create", type_, calls)] if len(creates) > 1 else []
        done: list[Behaviour] = []
        for action in ("create", "update"):
            group = [each for each in [*pooled, *ours] if each.action == action]
            _pool_methods(history, [each for each in group if each not in pooled], held, defaults_of(done))
            for behaviour in group:
                _Learner(history, behaviour, held, done).learn()
                done.append(behaviour)
        of = {exchange: behaviour for behaviour in ours for exchange in behaviour.exchanges}
        for behaviour, names in unexplained_changes(history, type_, of).items():
            _Learner(history, behaviour, held, done[: done.index(behaviour)]).revise(names)


def _shows_the_clock(history: History, writing: list[Behaviour]) -> bool:
    made = [exchange for each in writing if each.action == "create" for exchange in each.examples[:5]]
    for exchange, entity in ((each, each.subject) for each in made if each.subject and each.instant):
        clocks = (name for name, field_ in entity.type.fields.items() if field_.clock)
        lags = (clock_lag(history.value(entity, name, exchange.t), exchange) for name in clocks)
        if any(lag is not None and abs(lag) < 3 for lag in lags):
            return True
    return False


def defaults_of(behaviours: list[Behaviour]) -> dict[str, Json]:
    """What a create gives each field that it may be sent and is not."""
    rules = (
        (name, rule.rule) for each in behaviours[::-1] if each.action == "create" for name, rule in each.rules.items()
    )
    found = ((name, unsent(rule)) for name, rule in rules if any(input_branches(rule)))
    return {name: rule.value for name, rule in found if isinstance(rule, Const) and rule != NOT_KNOWN}


def resets(
    history: History, behaviour: Behaviour, held: HeldValues, defaults: dict[str, Json]
) -> tuple[set[str], set[str]]:
    """The fields that clients set which went back to their default, and those kept, when an update left them out."""
    cleared, kept = set(), set()
    taken = (name for name, rule in behaviour.rules.items() if any(input_branches(rule.rule)))
    settable = held.sent.union(taken).difference(behaviour.type.keys)
    for exchange in behaviour.examples:
        sent = {tail(part) for name in exchange.sent for part in name.split(".")}
        for name in settable if exchange.subject else ():
            assert exchange.subject
            before, after = (history.value(exchange.subject, name, exchange.t + step) for step in (-0.5, 0))
            plain = [same(each, defaults[name]) if name in defaults else is_blank(each) for each in (before, after)]
            if sent.isdisjoint(map(tail, name.split("."))) and UNKNOWN not in (before, after) and not plain[0]:
                cleared |= {name} if plain[1] else set()
                kept |= {name} if same(before, after) else set()
    return cleared, kept


def _pool_methods(history: History, writing: list[Behaviour], held: HeldValues, defaults: dict[str, Json]) -> None:
    """POST, PUT and PATCH on one address teach each other, unless one of them clears what it is not sent."""
    groups: dict[tuple[Json, ...], list[Behaviour]] = defaultdict(list)
    for each in (each for each in writing if each.route.method != "DELETE"):
        address = (each.route.template.rstrip("/"), each.route.variant)
        groups[*address, each.is_form, each.exchanges[0].transaction.status].append(each)
    for group in (group for group in groups.values() if len(group) > 1):
        if not any(each.action == "update" and resets(history, each, held, defaults)[0] for each in group):
            for behaviour in group:
                behaviour.kin = [exchange for each in group if each is not behaviour for exchange in each.examples]


def _merely_sets(behaviour: Behaviour) -> bool:
    """Whether all that the call sends are fields of the type, so that its effect goes without saying."""
    fields = {stem(name) for name in behaviour.type.fields}
    sent = [name for each in behaviour.examples for name in each.sent]
    return behaviour.route.ends_in_parameter and bool(sent) and all(stem(name) in fields for name in sent)


def _kept_as_sent(row: Row, name: str) -> Json:
    """What a create sent for the field, if the first read shows it though other writes came between."""
    line = row.entity.lines.get(name) if row.entity else None
    sent = (value for source, value in row.exchange.sent.items() if source.rpartition(".")[2] == name)
    return next((value for value in sent if line and not is_blank(value) and same(value, line[1][0])), UNKNOWN)


class _Learner:
    def __init__(self, history: History, behaviour: Behaviour, held: HeldValues, earlier: list[Behaviour]) -> None:
        self.history, self.behaviour, self.held, self.earlier = history, behaviour, held, earlier
        self.type, self.creating = behaviour.type, behaviour.action == "create"
        exchanges = sorted([*behaviour.examples, *behaviour.kin], key=lambda each: each.t)
        self.table = Table([row for each in exchanges for row in self._rows(each)])
        stored = [*entity_atoms(self.type, THIS), *self._entry_atoms()]
        self.atoms = [*self._outside_atoms(exchanges), *stored]
        self.inputs = {atom: self._stored_inputs(atom.expr) for atom in stored}
        self.settled: set[str] = set()
        self.sent = Counter(name for each in exchanges for name in {*map(stem, each.sent)})

    def _rows(self, exchange: Exchange) -> list[Row]:
        if exchange.subject:
            return [Row(self.history.scope(exchange, exchange.subject), exchange, exchange.subject)]
        rows = [Row(self.history.scope(exchange, entity), exchange, entity) for entity in exchange.rows]
        items = as_list(exchange.value(exchange.route.each)) if exchange.route.each else []
        for row, item in zip(rows, items, strict=False):
            row.scope.names["value"] = item
        return rows

    def _outside_atoms(self, exchanges: list[Exchange]) -> list[Atom]:
        route = self.behaviour.route
        naming = route.key_sources
        chosen = self.creating and bool(route.bindings) and route.bindings[-1].type is self.type  # by the caller
        sent = request_atoms(exchanges, headers=self.creating, each=route.each)
        atoms = [atom for atom in sent if chosen or atom.expr not in naming]
        parents = route.bindings if self.creating else []
        atoms += [Atom(Path("found", (each.type.name,)), each.type.name, True, True) for each in parents]
        if caller := self.history.callers.get(exchanges[0].t):
            atoms += [Atom(Path("caller"), "caller", True), *entity_atoms(caller.type, Path("caller"), 1, 0)]
        return atoms

    def _entry_atoms(self) -> Iterator[Atom]:
        """The id of the entry that a create puts in a list is drawn once, however many views show that list."""
        fields = self.type.fields.items() if self.creating else ()
        for name in sorted({one for ours, each in fields if each.variant_of for one in (ours, each.variant_of)}):
            value = next(iter(self.held.held(name).values()), None) if name in self.type.fields else None
            for key in filter(is_id_like, value[0]) if type(value) is list and value and type(value[0]) is dict else ():
                yield Atom(own(f"{name}.0.{key}"), key, True)

    def _stored_inputs(self, expr: Expr, depth: int = 0) -> set[str]:
        """The entity's own stored fields that an expression rests on."""
        names = {steps[0][1] for path in expr.paths() if (steps := steps_of(self.type, path))}
        computed = {name: self.type.fields[name].computed for name in names if name in self.type.fields}
        deeper = (self._stored_inputs(rule.rule, depth + 1) for rule in computed.values() if rule and depth < 8)
        return {name for name, rule in computed.items() if not rule}.union(*deeper)

    def learn(self) -> None:
        for name in sorted((name for name, field_ in self.type.fields.items() if not field_.computed), key=self._turn):
            task = self._task(name)
            rule = self._create_rule(task) if self.creating else self._update_rule(task)
            if rule is not None:
                self.behaviour.rules[name] = rule
                # What a create takes from the call says nothing of the entities that were there before.
                if self.creating and any(path.root != "this" for path in rule.rule.paths()) and not task.others():
                    self.type.fields[name].fill = None
            self.settled.add(name)
        if not (self.creating or any(map(self._was_read_after, self.table.rows)) or _merely_sets(self.behaviour)):
            self.behaviour.withheld = "no later answer shows what it changes"

    def revise(self, names: set[str]) -> None:
        """Fit some of an update's rules again, now that more is known of what came before it."""
        self.settled = self.type.fields.keys() - names
        for name in sorted(names):
            self.behaviour.rules.pop(name, None)
            if (rule := self._update_rule(self._task(name))) is not None:
                self.behaviour.rules[name] = rule
            self.settled.add(name)

    def _was_read_after(self, row: Row) -> bool:
        entity, t = row.entity, row.exchange.t
        stored = self.type.fields.keys() - {*self.type.keys, *(entity.fixed if entity else ())}
        return any(self.history.value(entity, name, t) is not UNKNOWN for name in stored if entity)

    def _turn(self, name: str) -> tuple[int, ...]:
        """What is sent comes first, then what is generated, then what may be made of those, shortest first."""
        field_, sent = self.type.fields[name], self.sent[stem(name)]
        longest = max((len(str(each)) for each in self.held.held(name).values()[:20]), default=0)
        if field_.initial and field_.initial.paths():
            return 3, 9
        if field_.initial or field_.scoping:
            return 0, not field_.initial
        if field_.link:  # An entity that has links of its own may give this one some.
            return 2, not sent, -len(field_.link.links()), -sent
        if name in self.held.sent and tail(name) != "slug":
            return 1, -sent, longest
        if name in self.type.ids or field_.hidden:
            return 3, [*self.type.ids, name].index(name)
        return (4, 0) if tail(name) == "slug" else (5, 0) if field_.clock else (6, longest)

    def _task(self, name: str) -> ValueTask:
        rows = [(at, row.entity, row.exchange.t) for at, row in enumerate(self.table.rows) if row.entity]
        known = {at: value for at, entity, t in rows if (value := self.history.value(entity, name, t)) is not UNKNOWN}
        if self.creating:
            unread = ((at, self.table.rows[at]) for at, _, _ in rows if at not in known)
            known |= {at: value for at, row in unread if (value := _kept_as_sent(row, name)) is not UNKNOWN}
        # A value read much later may have been moved by other calls, if it is of the sort that they move.
        fresh = {
            at: known[at] for at, each, t in rows if at in known and self.history.reading(each, name, t) is not UNKNOWN
        }
        movable = any(name in entity.disturbed for entity in self.type.entities[:300]) or names_a_change(name)
        following = [each for each in self.earlier if name in each.rules and each.rules[name].rule != NOT_KNOWN]
        following.sort(key=lambda each: each.action != self.behaviour.action)
        rules = [each.rules[name].rule for each in following]
        # How the held entities are composed settles what one create leaves open.
        if self.creating and isinstance(composed := self.type.fields[name].fill, Concat):
            rules.append(composed)
        hints = [self._pruned(rule) for rule in rules if self._stored_inputs(rule) <= self.settled]
        # What a create draws or sets once, an update need not draw or set again.
        hints = [each for each in hints if self._applies(each) and (self.creating or not each.calls("token", "next"))]
        task = self.held.task(name, self.atoms, self.table, fresh if movable and (fresh or hints) else known)
        return replace(
            task,
            mode="create" if self.creating else "update",
            held=self.held.held(name),
            hints=hints,
            usable=lambda atom: self.inputs.get(atom, set()) <= self.settled,
        )

    def _applies(self, hint: Expr) -> bool:
        """A rule that tells the type's routes apart by their inputs says nothing about one of them."""
        asked = (path for node in hint.walk() if isinstance(node, Choice) for path in sent_paths(node.condition))
        return hint != NOT_KNOWN and all(any(each is not ABSENT for each in self.table.column(path)) for path in asked)

    def _pruned(self, expr: Expr) -> Expr:
        """A rule taken over from another operation, without the branches for inputs that this one is never sent."""

        def prune(node: Expr) -> Expr:
            source = next((source for source, _, _ in input_branches(node)), None)
            never = source and isinstance(node, Choice) and all(each is ABSENT for each in self.table.column(source))
            return node.children()[-1] if never else node

        return expr.map(prune)

    def _create_rule(self, task: ValueTask) -> Rule:
        field_ = task.field_
        if field_.initial:
            return Rule(rule=field_.initial)
        held = self.held.held(task.name).values()
        if field_.volatile and (phrases := [each for each in held if type(each) is str and clock.parse_ago(each)]):
            return Rule(rule=Const(clock.render_ago(0, phrases[0])), support=len(phrases))
        parent = Path("found", (field_.link.name,)) if field_.link and field_.scoping else None
        if parent and task.fits(parent, task.rows):
            return rule_from(task, parent)
        if not task.targets:
            # No answer shows it of a new entity, which has as little as all the others have.
            empty = Const(held[0]) if held and all(same(each, held[0]) and is_blank(each) for each in held) else None
            usable = (hint for hint in [*task.hints, field_.fill, empty] if hint and self._can_be_worked_out(hint))
            return rule_from(task, next(usable, None))
        expr = fit(task) or self._fit_as_first_read(task)
        lone_key = task.is_key and len(task.targets) == 1 and not task.others() and tail(task.name) != "slug"
        if lone_key and expr and expr.calls("slug") and not any(path.root == "path" for path in expr.paths()):
            why = "it equals a slug in the only recorded create, which may be chance; record a second"
            return rule_from(task, None).model_copy(update={"withheld": why})
        return rule_from(task, expr)

    def _fit_as_first_read(self, task: ValueTask) -> Expr | None:
        """The rule of the entities that were read at once. One that was read later, and differs, was changed."""
        rows = ((at, self.table.rows[at]) for at in task.targets)
        late = {
            at: (row.entity, row.exchange.t)
            for at, row in rows
            if row.entity and self.history.reading(row.entity, task.name, row.exchange.t) is UNKNOWN
        }
        prompt = {at: value for at, value in task.targets.items() if at not in late}
        if not late or len(prompt) < 3:
            return None
        expr = fit(replace(task, targets=prompt, memo={}, searched=[]))
        if expr is None or makes_up(expr):
            return None
        for at, (entity, t) in late.items():
            if task.verdict(expr, at) is False:
                entity.observe(task.name, t, self.table.column(expr)[at])
        task.targets = prompt
        return expr

    def _can_be_worked_out(self, expr: Expr) -> bool:
        sent = [path for path in expr.paths() if path.root in ("body", "query", "path", "found")]
        return not sent or (not makes_up(expr) and not isinstance(self.table.column(expr)[0], Marker))

    def _update_rule(self, task: ValueTask) -> Rule | None:
        name, old = task.name, own(task.name, "old")
        if name in self.type.ids or (task.field_.volatile and not task.field_.link) or task.field_.initial:
            return None
        before = self.table.column(old)
        if not any(before[row] is not UNKNOWN for row in task.targets):
            expr = self._without_a_before(task)
        else:
            task.targets = {
                row: value
                for row, value in task.targets.items()
                if before[row] is not UNKNOWN or (value and value in self.table.rows[row].exchange.sent.values())
            }
            expr = fit(task) or self._fit_without_kin(task)
            # Within one tick of a coarse clock, "now" and "unchanged" look alike.
            written = task.field_.clock
            if expr == old and written and names_a_change(name) and clock.resolution(written) >= 1:
                lags = (clock_lag(value, self.table.rows[row].exchange) for row, value in task.targets.items())
                later = sum(-(lag or 0) >= clock.resolution(written) for lag in lags)  # calls in a later tick
                stamped = call("now", written) if self._sets_a_field(task.rows) else agreed([call("now", written), old])
                expr = stamped if later < 2 and task.fits(call("now", written), task.rows) else old
        if task.field_.clock and expr == call("now", task.field_.clock) and self._was_older_later(task):
            has_moved = any(before[row] not in (UNKNOWN, value) for row, value in task.targets.items())
            expr = None if has_moved else old
        expr = self._guard_unseen_changes(task, expr) if expr else None
        return None if expr == old else rule_from(task, expr)

    def _was_older_later(self, task: ValueTask) -> bool:
        """A time that is read after a call, and lies before it, was not set by it, whatever writes came between."""
        for row in self.table.rows if self.history.trusts_clock else ():
            times, values = row.entity.lines.get(task.name, ([], [])) if row.entity else ([], [])
            for value in values[bisect_left(times, row.exchange.t) :][:1]:
                is_earlier = (clock_lag(value, row.exchange) or 0) < 0
                if is_earlier and not explains(call("now", task.field_.clock), row, value, untimed=False):
                    return True
        return False

    def _fit_without_kin(self, task: ValueTask) -> Expr | None:
        """Where the methods of one address disagree, each has a rule of its own."""
        kin = set(self.behaviour.kin)
        ours = {at: value for at, value in task.targets.items() if self.table.rows[at].exchange not in kin}
        if not 2 < len(ours) < len(task.targets) or not (expr := fit(task.part(ours))):
            return None
        task.targets = ours
        return expr

    def _sets_a_field(self, rows: Rows) -> bool:
        """Whether the call changes the entity itself, and not only what it counts or links to."""
        plain = [name for name, each in self.type.fields.items() if not (each.link or each.clock or each.computed)]
        columns = ((self.table.column(own(name, "old")), self.table.column(own(name))) for name in plain)
        changed = (
            new
            for olds, news in columns
            for old, new in ((olds[at], news[at]) for at in rows)
            if UNKNOWN is not old != new
        )
        return self.behaviour.route.ends_in_parameter or any(type(each) in (str, bool, list, dict) for each in changed)

    def _without_a_before(self, task: ValueTask) -> Expr | None:
        """No example shows the field on both sides of the call."""
        field_, expr = task.field_, fit(task)
        if expr and ((makes_up(expr) and field_.clock) or any(path.root in ("body", "query") for path in expr.paths())):
            return expr
        if field_.part and not field_.fill and not self._leaves_alone(task.name):
            return None
        stamped = field_.clock and names_a_change(task.name) and any(hint.calls("now") for hint in task.hints)
        return call("now", field_.clock) if stamped else task.old

    def _leaves_alone(self, part: str) -> bool:
        """Whether the call is not named for the part, but for another one, or merely sets fields."""
        route = self.behaviour.route
        others = {stem(name) for name, each in self.type.fields.items() if each.part and name != part}
        elsewhere = _merely_sets(self.behaviour) or not others.isdisjoint(route.nouns[:1])
        return elsewhere and not related(part, route.template)

    def _guard_unseen_changes(self, task: ValueTask, expr: Expr) -> Expr:
        """A field made of others at creation may or may not follow them. If no update showed which, say so then."""
        creates = (each.rules for each in self.earlier if each.action == "create")
        made = next((rules[task.name].rule for rules in creates if task.name in rules), NOT_KNOWN)
        derived = made.calls("slug", "text") or isinstance(made, Concat)
        sources = sorted(self._stored_inputs(made) & self.behaviour.rules.keys()) if derived else []
        unseen = [name for name in sources if not self._was_seen(task.name, name)]
        if not unseen or (expr.otherwise if isinstance(expr, Choice) else expr) != task.old:
            return expr
        unsure = Choice(any_of([Compare("!=", own(name), own(name, "old")) for name in unseen]), NOT_KNOWN, task.old)
        return Choice(expr.condition, expr.then, unsure) if isinstance(expr, Choice) else unsure

    def _was_seen(self, name: str, source: str) -> bool:
        for entity in self.type.entities[:500]:
            moments = [t for write in entity.write_times[:10] for t in (write - 0.5, write)]
            states = [[self.history.value(entity, each, t) for each in (source, name)] for t in moments]
            known = [state for state in states if UNKNOWN not in state and state[0] is not ABSENT]
            # A change of case or punctuation alone would leave most derived values as they were anyway.
            if len({words(str(state[0]).lower()) or str(state[0]) for state in known}) > 1:
                return True
        return False
