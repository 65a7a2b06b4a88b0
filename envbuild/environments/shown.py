"""The pages and messages of a model, and where each name in their templates gets its value."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from envbuild.environments.engine.pages import PART_PREFIX
from envbuild.environments.model import Model, Operation, Page, Reply, Rule
from envbuild.environments.openness import Status, has_unknown, rule_status
from envbuild.environments.storage.templates import tags_of
from envbuild.rules.expressions import NOT_KNOWN, Call, Const, Expr, Object, Path


@dataclass(frozen=True)
class Source:
    name: str  # inside a list, after the list's name and a dot
    kind: Literal["slot", "field", "value", "list", "missing"]
    expr: Expr = NOT_KNOWN
    line: int = 0
    rule: Rule | None = None  # a slot's
    view: tuple[str, str] | None = None  # a type and its view: the one that a field is from, or that a list's rows have
    operation: Operation | None = None  # the one that gives a list

    @property
    def withheld(self) -> str | None:
        """Why it is left out, always or for some calls."""
        if self.kind == "missing":
            return "no slot, field or list has this name"
        reason = self.rule.withheld if self.rule else self.operation.withheld if self.operation else None
        return reason or ("no rule is known" if has_unknown(self.expr) else None)

    @property
    def status(self) -> Status:
        if self.rule:
            return rule_status(self.rule)
        return "served" if not self.withheld else "withheld"


@dataclass(frozen=True)
class Shown:
    """One use of a template."""

    operation: Operation
    occasion: str  # `page`, `message`, or either when a guard refuses the call
    page: Page
    sources: list[Source]

    @property
    def key(self) -> str:
        return f"{self.operation.name} {self.occasion}"

    @property
    def status(self) -> Status:
        return "served" if all(each.status == "served" for each in self.sources) else "partly"


def is_for_pages(operation: Operation) -> bool:
    """Whether it only gives a list to pages. The application has no such route."""
    return operation.path.startswith(PART_PREFIX)


def shown_by(model: Model, operation: Operation) -> list[Shown]:
    replies = [("", operation.reply), *((f" if {each.name}", each.reply) for each in operation.guards)]
    return [
        Shown(operation, kind + condition, page, list(_sources(model, operation, page, body)))
        for condition, reply in replies
        if reply and not operation.withheld
        for kind, page, body in (("page", reply.page, reply), ("message", reply.message, None))
        if page
    ]


def all_shown(model: Model) -> list[Shown]:
    return [each for operation in model.operations for each in shown_by(model, operation)]


def _sources(model: Model, operation: Operation, page: Page, reply: Reply | None) -> Iterator[Source]:
    """Names are looked up as the engine does: in the rows of the lists around them, then in the page."""
    inner: dict[tuple[str, ...], dict[str, Source]] = {(): _names_of(model, operation, page, reply)}
    seen: set[str] = set()
    for line, around, name in tags_of(model.templates.get(page.template, "")):
        if around not in inner:
            continue
        source = replace(inner[around].get(name) or Source(name, "missing"), line=line)
        # A page shares its template with its refusals, and has no values for the parts that only they show.
        is_shut = source.expr == Const(False) if source.kind == "slot" else source.expr == NOT_KNOWN
        if not is_shut:
            rows = _members(model, source.view, f"{source.name}.") if source.kind == "list" and source.view else {}
            inner[*around, name] = inner[around] | rows
        if source.name not in seen:
            seen.add(source.name)
            yield source


def _names_of(model: Model, operation: Operation, page: Page, reply: Reply | None) -> dict[str, Source]:
    names = _in_body(model, operation, reply) if reply else {}
    if page.entity and (entity := names.get(page.entity)):
        names = _members(model, entity.view, "") if entity.view else _in_object(model, operation, entity.expr)
    for name, path in page.lists.items():
        for lister in (each for each in model.operations if each.route == f"GET {path}"):
            given = _in_body(model, lister, lister.reply) if lister.reply else {}
            rows = next(iter(given.values()), Source(name, "list"))
            names[name] = replace(rows, name=name, kind="list", operation=lister)
    return names | {name: Source(name, "slot", rule.rule, rule=rule) for name, rule in page.slots.items()}


def _in_body(model: Model, operation: Operation, reply: Reply) -> dict[str, Source]:
    view = _view_of(model, reply.body, operation.type)
    return _members(model, view, "") if view else _in_object(model, operation, reply.body)


def _in_object(model: Model, operation: Operation, expr: Expr) -> dict[str, Source]:
    names = {}
    for name, member in expr.members if isinstance(expr, Object) else ():
        view = _view_of(model, member, operation.type)
        names[name] = Source(name, "list" if view else "value", member, view=view, operation=view and operation)
    return names


def _members(model: Model, view: tuple[str, str], prefix: str) -> dict[str, Source]:
    template, names = model.types[view[0]].views[view[1]], {}
    for name, member in template.members if isinstance(template, Object) else ():
        rows = _view_of(model, member, view[0])
        names[name] = Source(prefix + name, "list" if rows else "field", member, view=rows or view)
    return names


def _view_of(model: Model, expr: Expr, this: str | None) -> tuple[str, str] | None:
    match expr:
        case Call(name="view", arguments=(entities, Const(value=str() as view))):
            name = _type_of(model, entities, this)
            return (name, view) if name in model.types and view in model.types[name].views else None
    return None


def _type_of(model: Model, expr: Expr, this: str | None) -> str:
    match expr:
        case Path(root="this", parts=parts):
            for part in parts:
                field = model.types[this].fields.get(part) if this in model.types else None
                this = field.link if field else None
        case Call(arguments=(Const(value=str() as name), *_)):
            return name
        case Call(arguments=(items, *_)):
            return _type_of(model, items, this)
    return this or ""
