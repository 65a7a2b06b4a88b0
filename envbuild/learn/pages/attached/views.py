"""What a page shows of an entity, as rules over the fields that the API gave it."""

from envbuild.environments.model import Model
from envbuild.jsontypes import Json
from envbuild.learn.exchanges import spread
from envbuild.learn.pages.attached.matching import Match, Showing, match
from envbuild.learn.pages.attached.staleness import usual_values
from envbuild.learn.pages.naming import free_name
from envbuild.learn.synthesis.atoms import entity_atoms
from envbuild.learn.synthesis.search import fit
from envbuild.learn.synthesis.spellings import Spellings
from envbuild.learn.synthesis.values import Row, Table, ValueTask, makes_up
from envbuild.rules.expressions import NOT_KNOWN, THIS, Choice, Const, Expr, Not, Object, agreed, call, own
from envbuild.rules.scope import Scope
from envbuild.rules.values import UNKNOWN, as_text

_MOST_SHOWINGS = 120


def add_view(model: Model, found: Match, name: str) -> str:
    """The name of the view. It is unknown for an entity with a value that no page was seen with."""
    table = Table([_row(found, each) for each in found.entities])
    keyed_by, *names = dict.fromkeys(name for each in found.entities for name in each.values)
    members = {keyed_by: own(found.key)} | {each: _member(model, found, table, name, each) for each in names}
    shown: Expr = Object(tuple(members.items()))
    if usual := usual_values(found):
        shown = Choice(call("unlike", THIS, usual), NOT_KNOWN, shown)
    views = model.types[found.type.name].views
    views[name := free_name(name, views)] = shown
    return name


def _row(found: Match, showing: Showing) -> Row:
    entity = found.entities[showing]
    return Row(Scope(found.history.at(showing.exchange.t), entity.ref, {}), showing.exchange, entity)


def _member(model: Model, found: Match, table: Table, view: str, name: str) -> Expr:
    values = {at: value for at, each in enumerate(found.entities) if (value := each.values.get(name)) is not None}
    if any(type(each) is list for each in values.values()):
        return _linked(model, found, view, name)
    # Each state once, or one entity on many pages would pass for many.
    distinct = {(table.rows[at].entity, repr(value)): at for at, value in values.items()}
    targets = {at: values[at] for at in spread(list(distinct.values()), _MOST_SHOWINGS)}
    atoms = entity_atoms(found.type, THIS, depth=1)
    if {type(each) for each in targets.values()} == {bool}:
        return _presence(table, [each.expr for each in atoms], values) or NOT_KNOWN
    if all(type(each) is int or each == "0" for each in targets.values()):
        targets = {at: int(each) for at, each in targets.items()}
    rule = fit(ValueTask(found.history, Spellings(), table, targets, atoms, name, "reply", found.type), depth=1)
    if rule is None or makes_up(rule):
        return NOT_KNOWN
    # Ids are small at first, and those of the first entities' links are too.
    least = 3 if isinstance(rule, Choice) and any(own(each) in rule.paths() for each in found.type.ids) else 2
    return rule if _is_borne_out(rule, table.column(rule), values, least) else NOT_KNOWN


def _is_borne_out(rule: Expr, made: list[Json], values: dict[int, Json], least: int) -> bool:
    """A slot is there because it is no constant, and fewer numbers than `least` are some field's by chance."""
    known = {at: as_text(value) for at, value in values.items() if made[at] is not UNKNOWN}
    worked_out = {*known.values()} - {as_text(each.value) for each in rule.walk() if isinstance(each, Const)}
    is_telling = len(worked_out) >= least or any(not each.isdecimal() for each in worked_out)
    return is_telling and all(as_text(made[at]) == text for at, text in known.items())


def _presence(table: Table, fields: list[Expr], targets: dict[int, bool]) -> Expr | None:
    """A part of a page that is there just when a field is filled, or just when it is blank."""
    tests = (test for each in fields for test in (Not(Not(each)), Not(each)))
    fitting = []
    for test in tests:
        pairs = [(made, value) for at, value in targets.items() if (made := table.column(test)[at]) is not UNKNOWN]
        fitting += [test] if set(pairs) == {(True, True), (False, False)} and 2 * len(pairs) > len(targets) else []
    nearest = min((len(each.paths()[0].parts) for each in fitting), default=0)
    return agreed([each for each in fitting if len(each.paths()[0].parts) == nearest]) if fitting else None


def _linked(model: Model, found: Match, view: str, name: str) -> Expr:
    """Rows inside an entity are what one of its links holds, in that order."""
    rows = {outer: [Showing(outer.exchange, each) for each in outer.values.get(name) or ()] for outer in found.entities}
    inner = match(found.history, [each for held in rows.values() for each in held])
    for link in (link for link, target in found.type.links() if inner and target is inner.type):
        assert inner
        shown = {outer: [each in inner.entities and inner.entities[each].ref for each in rows[outer]] for outer in rows}
        if all(found.value(outer, link) in (UNKNOWN, refs) for outer, refs in shown.items()):
            return call("view", own(link), Const(add_view(model, inner, f"{view}_{name}")))
    return NOT_KNOWN
