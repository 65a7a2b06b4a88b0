"""What else a create makes: a default child, or the children that it is sent."""

from collections.abc import Sequence

from envbuild.environments.model import Effect, Rule
from envbuild.jsontypes import Json
from envbuild.learn.behaviours import Behaviour
from envbuild.learn.exchanges import Exchange, source_of
from envbuild.learn.fields.evidence import rule_from
from envbuild.learn.fields.held_values import HeldValues
from envbuild.learn.structure.history import Entity, History, LearnedType
from envbuild.learn.synthesis.atoms import entity_atoms, request_atoms
from envbuild.learn.synthesis.search import fit
from envbuild.learn.synthesis.values import Atom, Row, Table, ValueTask
from envbuild.rules.expressions import THIS, Array, Path, call, own
from envbuild.rules.values import UNKNOWN, as_list

SUBJECT = Path("found", ("subject",))


def learn_companions(history: History, behaviour: Behaviour, held_values: dict[LearnedType, HeldValues]) -> None:
    """A create may make a second thing, such as a default child."""
    made = [each for each in behaviour.examples if each.subject]
    for type_ in history.types.values():
        for link in (name for name, target in type_.links() if target is behaviour.type and type_.fields[name].scoping):
            pairs = [
                (
                    each,
                    [
                        child
                        for child in history.holders(type_, link, each.subject.ref)
                        if child.birth is None and child.born is not None and child.born <= each.t + 1
                    ],
                )
                for each in made
                if each.subject
            ]
            pairs = [(each, children) for each, children in pairs if children]
            if (
                any(effect.do == "create" and effect.type == type_.name for effect in behaviour.side_effects)
                or not pairs
                or 2 * len(pairs) < len(made)
                or len({len(children) for _, children in pairs}) > 1
                or len(pairs[0][1]) > 6
            ):
                continue
            for position in range(len(pairs[0][1])):
                rows = [
                    Row(history.scope(each, child := sorted(children, key=lambda one: one.rank)[position]), each, child)
                    for each, children in pairs
                ]
                behaviour.side_effects.append(
                    Effect(do="create", type=type_.name, set=_companion_rules(history, held_values[type_], link, rows))
                )
            if len(pairs[0][1]) == 1:
                _point_at_companion(history, behaviour, type_, link, pairs)


def _companion_rules(
    history: History, held: HeldValues, link: str | None, rows: list[Row], sent: Sequence[Atom] = ()
) -> dict[str, Rule]:
    type_, table, atoms = held.type, Table(rows), list(sent)
    rules = {}
    if link:
        rules[link] = Rule(rule=SUBJECT, support=len(rows), evidence=[row.exchange.cite for row in rows][:4])
        atoms += [Atom(own(link), link, True, True), *entity_atoms(type_.fields[link].link or type_, own(link), 1, 0)]
    for name, field_ in type_.fields.items():
        if not field_.computed and name != link:
            values = (next(iter(row.entity.values(name)), UNKNOWN) if row.entity else UNKNOWN for row in rows)
            targets = {at: value for at, value in enumerate(values) if value is not UNKNOWN}
            task = ValueTask(history, held.spellings, table, targets, atoms, name, "create", type_, held.held(name))
            rules[name] = rule_from(task, field_.initial or (fit(task) if targets else field_.fill))
    return rules


def _point_at_companion(
    history: History, behaviour: Behaviour, type_: LearnedType, link: str, pairs: list[tuple[Exchange, list[Entity]]]
) -> None:
    for name, target in behaviour.type.links():
        if target is type_ and all(
            each.subject and history.value(each.subject, name, each.t) == children[0].ref for each, children in pairs
        ):
            rule = Rule(
                rule=call("only", call("related", type_.name, link)), support=len(pairs), evidence=[pairs[0][0].cite]
            )
            behaviour.rules.pop(name, None)
            behaviour.side_effects.append(Effect(do="update", type=behaviour.type.name, set={name: rule}))


def learn_sent_children(
    history: History, behaviour: Behaviour, behaviours: list[Behaviour], held_values: dict[LearnedType, HeldValues]
) -> None:
    """A create that is sent a list of objects, such as an order's lines, makes one new entity of each."""
    made = [each for each in behaviour.examples if each.subject]
    sources = dict.fromkeys(name for each in made for name, value in each.sent.items() if _holds_objects(value))
    for name, type_ in behaviour.type.links():
        link = next((each for each, to in type_.links() if to is behaviour.type and not type_.fields[each].many), None)
        # Entities that are also made on their own may be looked up by what is sent, rather than made.
        shared = link is None and any(each.action == "create" and each.type is type_ for each in behaviours)
        for source in map(source_of, sources) if behaviour.type.fields[name].many and not shared else ():
            if not (rows := _sent_children(history, made, name, source)):
                continue
            for row in rows:
                if row.entity:
                    row.entity.born = row.exchange.t
            sent = [atom for atom in request_atoms(made, each=source) if atom.expr.paths()[0].root == "value"]
            rules = _companion_rules(history, held_values[type_], link, rows, sent)
            behaviour.side_effects.append(Effect(do="create", type=type_.name, each=source, set=rules))
            if not behaviour.type.fields[name].computed:
                behaviour.rules[name] = Rule(rule=Array(()), support=len(made))
                children = Rule(rule=call("without", Path("found", ("made",)), THIS), support=len(made))
                behaviour.side_effects.append(Effect(do="update", type=behaviour.type.name, set={name: children}))
            return


def _holds_objects(value: Json) -> bool:
    return type(value) is list and bool(value) and all(type(each) is dict for each in value)


def _sent_children(history: History, creates: list[Exchange], name: str, source: Path) -> list[Row]:
    """Each sent object beside the entity that it became; nothing unless all of them became new entities."""
    rows = []
    for exchange in creates:
        held = history.value(exchange.subject, name, exchange.t) if exchange.subject else UNKNOWN
        if held is UNKNOWN:
            continue
        items, children = as_list(exchange.value(source)), [history.entity(ref) for ref in as_list(held)]
        if len(items) != len(children) or any(each.first_seen < exchange.t or each.birth for each in children):
            return []
        for item, child in zip(items, children, strict=True):
            rows.append(Row(history.scope(exchange, child), exchange, child))
            rows[-1].scope.names["value"] = item
    return rows
