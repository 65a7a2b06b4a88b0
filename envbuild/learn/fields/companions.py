"""What else a write makes: the children that it is sent, the entities that it names, and children of its own accord."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from envbuild.environments.model import Effect, Rule
from envbuild.jsontypes import Json
from envbuild.learn.behaviours import Behaviour
from envbuild.learn.exchanges import Exchange, source_of
from envbuild.learn.fields.evidence import rule_from
from envbuild.learn.fields.held_values import HeldValues
from envbuild.learn.fields.relations import referrers
from envbuild.learn.lists.samples import parents_of
from envbuild.learn.structure.history import Entity, History, LearnedType
from envbuild.learn.synthesis.atoms import entity_atoms, request_atoms
from envbuild.learn.synthesis.inputs import sent_paths
from envbuild.learn.synthesis.search import fit
from envbuild.learn.synthesis.values import Atom, Row, Table, ValueTask
from envbuild.rules.expressions import NOT_KNOWN, THIS, Array, Call, Const, Expr, Object, Path, call, own
from envbuild.rules.values import ABSENT, UNKNOWN, Ref, as_list

SUBJECT = Path("found", ("subject",))
VALUE = Path("value")
_MOST_CHILDREN = 12
_Held = dict[LearnedType, HeldValues]


def learn_companions(history: History, behaviours: list[Behaviour], held_values: _Held) -> None:
    writing = [each for each in behaviours if each.action in ("create", "update")]
    made_alone = {each.type for each in writing if each.action == "create"}
    for behaviour in writing:
        if behaviour.action == "create":
            _learn_sent_children(history, behaviour, made_alone, held_values)
    _learn_named_entities(history, writing, held_values)
    for behaviour in writing:
        for type_, link in referrers(history, behaviour.type):
            making = [(each.do, each.type) for each in behaviour.side_effects]
            if not type_.fields[link].many and ("create", type_.name) not in making:
                _learn_own_children(history, behaviour, held_values[type_], link, type_ in made_alone)


def made_rules(
    history: History, held: HeldValues, rows: list[Row], atoms: Sequence[Atom], link: str | None = None
) -> dict[str, Rule]:
    """The rules for the entities of the rows, which their calls made on the side; `link` leads to a call's own."""
    type_, table, rules = held.type, Table(rows), {}
    for row in rows:
        if row.entity:
            row.entity.born = row.exchange.t
    if link:
        rules[link] = Rule(rule=SUBJECT, support=len(rows), evidence=[row.exchange.cite for row in rows][:4])
        parent = entity_atoms(type_.fields[link].link or type_, own(link), 1, 0)
        atoms = [*atoms, Atom(own(link), link, True, True), *parent]
    for name, field_ in type_.fields.items():
        if not field_.computed and name != link:
            values = (next(iter(row.entity.values(name)), UNKNOWN) if row.entity else UNKNOWN for row in rows)
            targets = {at: value for at, value in enumerate(values) if value is not UNKNOWN}
            task = ValueTask(history, held.spellings, table, targets, atoms, name, "create", type_, held.held(name))
            rules[name] = rule_from(task, field_.initial or (fit(task) if targets else field_.fill))
    return rules


def _item_row(history: History, exchange: Exchange, item: Json, ref: Ref) -> Row:
    row = Row(history.scope(exchange, history.entity(ref)), exchange, history.entity(ref))
    row.scope.names["value"] = item
    return row


def _is_new(row: Row) -> bool:
    return row.entity is not None and not row.entity.birth and row.entity.first_seen >= row.exchange.t


def _item_atoms(rows: list[Row], source: Path) -> list[Atom]:
    atoms = request_atoms((row.exchange for row in rows), each=source)
    return [atom for atom in atoms if atom.expr.paths()[0].root == "value"]


def _learn_sent_children(history: History, behaviour: Behaviour, made_alone: set[LearnedType], held: _Held) -> None:
    """A create that is sent a list of objects, such as an order's lines, makes one new entity of each."""
    made = [(each, each.subject) for each in behaviour.examples if each.subject]
    lists = (name for each, _ in made for name, value in each.sent.items() if type(value) is list and value)
    sources = [source_of(name) for name in dict.fromkeys(lists)]
    for name, type_ in behaviour.type.links():
        link = next((each for each, to in type_.links() if to is behaviour.type and not type_.fields[each].many), None)
        # Entities that are also made on their own may be looked up by what is sent, rather than made.
        for source in sources if behaviour.type.fields[name].many and (link or type_ not in made_alone) else ():
            shown = ((each, history.value(subject, name, each.t)) for each, subject in made)
            pairs = [(each, as_list(each.value(source)), as_list(refs)) for each, refs in shown if refs is not UNKNOWN]
            if any(len(items) != len(refs) or {type(item) for item in items} - {dict} for _, items, refs in pairs):
                continue
            rows = [_item_row(history, each, *pair) for each, *both in pairs for pair in zip(*both, strict=True)]
            if rows and all(map(_is_new, rows)):
                rules = made_rules(history, held[type_], rows, _item_atoms(rows, source), link)
                behaviour.side_effects.append(Effect(do="create", type=type_.name, each=source, set=rules))
                if not behaviour.type.fields[name].computed:
                    _set_afterwards(behaviour, name, Array(()), call("without", Path("found", ("made",)), THIS))
                return


def _set_afterwards(behaviour: Behaviour, name: str, meanwhile: Expr, rule: Expr) -> None:
    behaviour.rules[name] = Rule(rule=meanwhile, support=len(behaviour.examples))
    rules = {name: Rule(rule=rule, support=len(behaviour.examples))}
    behaviour.side_effects.append(Effect(do="update", type=behaviour.type.name, set=rules))


def _learn_named_entities(history: History, writing: list[Behaviour], held: _Held) -> None:
    """A write that refers to something by a name that nothing has, as to a new tag, may make it."""
    effects: dict[tuple[LearnedType, str], Effect] = {}
    finds = dict.fromkeys(
        (behaviour, name, node)
        for behaviour in writing
        for name, rule in behaviour.rules.items()
        for node in rule.rule.walk()
        if isinstance(node, Call) and node.name == "find" and [node.arguments[2]] == sent_paths(node)
    )
    for behaviour, name, node in finds:
        type_, source = behaviour.type.fields[name].link, sent_paths(node)[0]
        sent = ((each, item) for each in behaviour.examples for item in as_list(each.value(source)))
        found = ((each, item, node.replaced(source, Const(item)).evaluate(history.scope(each))) for each, item in sent)
        rows = [_item_row(history, *each) for each in found if isinstance(each[2], Ref)]
        # One that is seen for the first time may yet be old, unless something dates it.
        rows = [row for row in rows if _is_new(row) and row.entity and (row.entity.born or -2) >= row.exchange.t - 1]
        if type_ and rows:
            rules = made_rules(history, held[type_], rows, _item_atoms(rows, source))
            for field, rule in rules.items():
                if isinstance(rule.rule, Path) and rule.rule.root == "value":
                    when = call("missing", type_.name, field, rule.rule)
                    effect = Effect(do="create", type=type_.name, when=when, first=True, set=rules)
                    effects.setdefault((behaviour.type, name), effect)
    for behaviour, name, node in finds:
        if making := effects.get((behaviour.type, name)):
            behaviour.side_effects.append(making.model_copy(update={"each": node.arguments[2]}))


def _learn_own_children(history: History, behaviour: Behaviour, held: HeldValues, link: str, made_alone: bool) -> None:
    """Children that no call asked for, such as a default child or a log entry, came with a write of their parent."""
    type_ = held.type
    children: dict[Exchange, list[Entity]] = defaultdict(list)
    for exchange, parent in ((each, each.subject) for each in behaviour.examples if each.subject):
        for child in history.holders(type_, link, parent.ref):
            if not child.birth and _maker(history, child, parent) is exchange:
                children[exchange].append(child)
    if len(children) < (1 if type_.fields[link].scoping or behaviour.action == "create" else 2):
        return
    sure = {each: brood for each, brood in children.items() if _was_the_last_write(each, brood)}
    if columns := _lists_as_long(sure):
        _learn_children_of_rows(history, behaviour, held, link, sure, columns)
        return
    listed = {each for each in behaviour.examples if _was_listed_after(history, each, type_)}
    most = max(map(len, children.values()))
    # A filter or a short page shows only some of a brood.
    if sum(len(each) == most for each in children.values()) > 1:
        children = {each: brood for each, brood in children.items() if len(brood) == most or each in listed}
    counts, looked = {len(each) for each in children.values()}, listed | children.keys()
    # A type that is also made on its own may have been, by calls that were not recorded.
    usual = not made_alone or len(children) > min(len(behaviour.examples) / 2, 2)
    regular = usual and len(counts) == 1 and len(looked) == len(children) and max(counts) <= _MOST_CHILDREN
    made, newest = [], call("first", call("last", call("related", type_.name, link)))
    for at in range(max(counts) if regular else 0):
        nth = {exchange: sorted(brood, key=_place_in_brood)[at] for exchange, brood in children.items()}
        rows = [Row(history.scope(exchange, child), exchange, child) for exchange, child in nth.items()]
        made.append(made_rules(history, held, rows, request_atoms(children), link))
    # Children that cannot be made cost their lists, not the call.
    if not made or any(NOT_KNOWN in each[key].rule.walk() for each in made for key in each.keys() & type_.keys):
        behaviour.side_effects.append(Effect(do="create", type=type_.name, when=NOT_KNOWN))
        return
    behaviour.side_effects += [Effect(do="create", type=type_.name, set=each) for each in made]
    for name in (name for name, target in behaviour.type.links() if target is type_ and counts == {1}):
        if all(each.subject and history.value(each.subject, name, each.t) == nth[each].ref for each in nth):
            _set_afterwards(behaviour, name, Const(None), newest)


def _was_the_last_write(write: Exchange, brood: list[Entity]) -> bool:
    seen = max(each.first_seen for each in brood)
    return not any(write.t < t <= seen for t in (write.subject.write_times if write.subject else ()))


def _lists_as_long(children: dict[Exchange, list[Entity]]) -> list[Path]:
    """The sent lists that have an item for each child. Lists of one say too little."""
    names = dict.fromkeys(
        name for each, brood in children.items() for name, value in each.sent.items() if type(value) is list
    )
    sizes = {
        source: [(each.value(source), len(brood)) for each, brood in children.items()]
        for source in map(source_of, names)
    }
    fitting = [
        source
        for source, pairs in sizes.items()
        if all(sent is ABSENT or (type(sent) is list and len(sent) == size) for sent, size in pairs)
    ]
    is_telling = any(len(each) > 1 for each in children.values())
    return fitting if is_telling and any(all(sent for sent, _ in sizes[each]) for each in fitting) else []


def _learn_children_of_rows(
    history: History,
    behaviour: Behaviour,
    held: HeldValues,
    link: str,
    children: dict[Exchange, list[Entity]],
    columns: list[Path],
) -> None:
    """Each list is a column, and each row of them makes a child."""
    source = call("transposed", Object(tuple((each.parts[-1], each) for each in columns)))
    rows = [
        _item_row(history, exchange, item, child.ref)
        for exchange, brood in children.items()
        for item, child in zip(
            source.evaluate(history.scope(exchange)), sorted(brood, key=lambda each: each.rank), strict=True
        )
    ]
    atoms = request_atoms(row.exchange for row in rows)
    cells = [
        replace(atom, expr=Path("value", atom.expr.parts[len(column.parts) - 1 :]))
        for column in columns
        for atom in atoms
        if isinstance(atom.expr, Path) and atom.expr.parts[: len(column.parts)] == column.parts
    ]
    rules = made_rules(history, held, rows, cells, link)
    is_known = not any(NOT_KNOWN in rules[key].rule.walk() for key in rules.keys() & held.type.keys)
    made = Effect(do="create", type=held.type.name, each=source, set=rules)
    behaviour.side_effects.append(made if is_known else Effect(do="create", type=held.type.name, when=NOT_KNOWN))


def _place_in_brood(child: Entity) -> tuple[list[str], float]:
    return [str(child.keys.get(name)) for name in child.type.natural], child.rank


def _maker(history: History, child: Entity, parent: Entity) -> Exchange | None:
    """The parent's first write after which the child may have been there; none if it may be older than the captures."""
    owners = (child.values(name)[:1] for name, _ in child.type.links() if child.type.fields[name].scoping)
    births = (history.entity(ref).born for refs in owners for ref in refs if isinstance(ref, Ref))
    if any(born is not None and (parent.born or -1) < born == child.born for born in births):
        return None  # It came with a younger parent.
    at = bisect_right(parent.write_times, min(child.first_seen, child.born + 1)) if child.born is not None else 0
    writes = [each for each in parent.writes[at - 1 :] if at and each.t <= child.first_seen]
    unlisted = (each for each in writes if each is writes[-1] or not _was_listed_after(history, each, child.type))
    return next(unlisted, None)


def _was_listed_after(history: History, write: Exchange, type_: LearnedType) -> bool:
    """Whether the children of the call's entity were asked for before it was written again."""
    until = next((t for t in write.subject.write_times if t > write.t), None) if write.subject else None
    lists = (each for each in history.exchanges[write.t + 1 : until][:50] if each.action == "list" and not each.sent)
    ours = (each for each in lists if each.route.type is type_ and write.subject in each.addressed)
    # A list under two parents shows only the children that they share, and one after a delete shows none.
    return any(
        len(parents_of(each.route, type_)) < 2 and write.subject and write.subject.alive(each.t) for each in ours
    )
