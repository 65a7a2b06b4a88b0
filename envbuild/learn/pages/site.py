"""A server-rendered application: its pages as data for the passes, and their templates for the operations."""

from collections.abc import Iterator
from dataclasses import replace

from envbuild.capture.secrets import is_credential_name
from envbuild.capture.transaction import Transaction
from envbuild.codecs.pages.parts import Slot
from envbuild.codecs.pages.template import written
from envbuild.environments.engine.recordings import ANY_WRITE, UNEXPLAINED, Recording
from envbuild.environments.model import Input, Model, Operation, Page, Reply, Rule
from envbuild.graph.places import is_html
from envbuild.learn.exchanges import Exchange, source_of, spread
from envbuild.learn.pages.layouts import Layout, find_layouts
from envbuild.learn.pages.lifting import PART, REFUSED, Lifted, lift
from envbuild.learn.pages.naming import free_name
from envbuild.learn.pages.session import Session, read_session
from envbuild.learn.pages.slots import SlotFitter
from envbuild.learn.structure.history import History
from envbuild.rules.expressions import NOT_KNOWN, Choice, Const, Expr, Logic, Object, Path, call
from envbuild.rules.values import ABSENT

_HTML = {"content-type": Const("text/html; charset=utf-8")}


def find_site(transactions: list[Transaction]) -> "Site | None":
    """None unless something that was typed into a form then shows in a page."""
    if not any(each.request_body.kind in ("form", "multipart") for each in transactions):
        return None
    if not any(is_html(each.response_body) for each in transactions):
        return None
    session = read_session(transactions)
    shows = any(
        value in page.root.text
        for page in session.pages
        if page.after
        for value in page.after.fields.values()
        if value in session.typed
    )
    return Site(session) if shows else None


class Site:
    def __init__(self, session: Session) -> None:
        self._session = session
        layouts, self._messages, self._live = find_layouts(session)
        self._lifted = lift([each for each in layouts if self._is_understood(each)], session, self._live)
        self._pages = {
            page.visit.real.cite: (each, at) for each in self._lifted for at, page in enumerate(each.layout.pages)
        }
        routes = {each.layout.pages[0].form.route for each in self._lifted}
        self._routes = {route[1:] for route in routes}

    def _is_understood(self, layout: Layout) -> bool:
        """Of a page that was not seen across a write, nothing tells what is constant, unless it is a form."""
        form = layout.pages[0].form
        sent = any(each.template == form.template for each in (*self._session.writes, *self._session.sign_ins))
        return (
            sent
            or len({each.epoch for each in layout.visits}) > 1
            or len({tuple(each.keys) for each in layout.visits}) > 1
        )

    @property
    def templates(self) -> list[str]:
        """The routes of its pages and forms."""
        visits = [*(page.visit for page in self._session.pages), *self._session.writes]
        parts = (each.address(part) for each in self._lifted for part in each.parts)
        return list(
            dict.fromkeys([*(each.template for each in visits if each.real.request_body.kind != "json"), *parts])
        )

    def aside(self, transactions: list[Transaction]) -> set[str]:
        """The calls that say nothing of the state: relays, and the redirects of pages to a sign-in."""
        paths = {each.layout.pages[0].visit.real.path for each in self._lifted}
        detours = (
            each for each in transactions if each.method == "GET" and 300 < each.status < 400 and each.path in paths
        )
        return {each.cite for each in (*detours, *(visit.real for visit, _ in self._session.relays))}

    def as_data(self, transactions: list[Transaction]) -> Iterator[Transaction]:
        for real in transactions:
            lifted, at = self._pages.get(real.cite, (None, 0))
            yield from lifted.transactions(at) if lifted else [real]

    def recordings(self, recordings: list[Recording], start: str) -> Iterator[Recording]:
        """Nothing tells which writes leave a page as it is."""
        epochs = {page.visit.real.cite: page.visit.epoch for page in self._session.pages}
        refusals = {page.visit.real.cite for page in self._session.pages if page.is_refusal}
        true_in = 0 if start == "first" else len(self._session.writes)
        for each in recordings:
            if each.evidence not in epochs:
                yield each
            elif epochs[each.evidence] == true_in and each.evidence not in refusals and "html" in each.content_type:
                yield replace(each, depends=[ANY_WRITE, UNEXPLAINED])

    def with_pages(self, model: Model, history: History) -> Model:
        """A copy of the model whose operations answer with pages."""
        model = model.model_copy(
            update={"operations": [each.model_copy() for each in model.operations], "templates": {}}
        )
        exchanges = {each.cite: each for each in history.exchanges if each.transaction.resource_type != PART}
        routed: dict[tuple[str, str], list[Operation]] = {}
        for operation in model.operations:
            routed.setdefault((operation.route, operation.variant), []).append(operation)

        def operations_of(exchange: Exchange) -> list[Operation]:
            return routed[f"{exchange.route.method} {exchange.route.template}", exchange.route.variant]

        refusals: dict[str, Reply] = {}
        for lifted in self._lifted:
            model.templates[lifted.name] = "".join(written(lifted.layout.pieces))
            own = [exchanges[each.real.cite] for each in lifted.layout.visits]
            shown = [at for at, each in enumerate(lifted.layout.pages) if not each.is_refusal]
            page, reading = self._page(lifted, history, own, shown), []
            parts = ((each.name, routed.get((f"GET {lifted.address(each)}", ""), [])) for each in lifted.parts)
            page.unordered = {name: rows for name, held in parts if held and (rows := _all_rows(held[0], history))}
            for operation in {id(each): each for at in shown for each in operations_of(own[at])}.values():
                _show(operation, page, lifted, [own[at] for at in shown])
                reading += [operation.reply.body] if operation.reply and not operation.withheld else []
            for at in (at for at in range(len(own)) if at not in shown and reading):
                real, refused = lifted.layout.visits[at].real, self._page(lifted, history, own, [at])
                refusals[real.cite] = Reply(
                    status=real.status, headers=_HTML, body=reading[0], page=refused, evidence=[real.cite]
                )
        for operation in model.operations:
            _refuse_with_pages(
                operation,
                refusals,
                {each for each in exchanges if operation in operations_of(exchanges[each])} & refusals.keys(),
            )
            # A browser loses the answer to a script's write as it leaves the page, which then cannot have needed it.
            if operation.effects and operation.reply and operation.reply.body == NOT_KNOWN:
                operation.reply = operation.reply.model_copy(update={"text": True})
        for layout in self._messages:
            own = [exchanges[each.real.cite] for each in layout.visits]
            for operation in (each for each in operations_of(own[0]) if each.reply and each.effects):
                assert operation.reply
                operation.reply = operation.reply.model_copy(
                    update={"message": self._message(layout, history, own, operation, model)}
                )
        model.operations += self._relays({each.name for each in model.operations})
        return model

    def _page(self, lifted: Lifted, history: History, own: list[Exchange], chosen: list[int]) -> Page:
        rows, refused = lifted.layout.block.rows, lifted.layout.pages[chosen[0]].is_refusal
        scopes = [history.scope(own[at], own[at].subject or next(iter(own[at].addressed[-1:]), None)) for at in chosen]
        for at, scope in zip(chosen, scopes, strict=True):
            scope.names["page"] = {"shown": lifted.shown(at)}
        fitter = SlotFitter(history, [own[at] for at in chosen], scopes, list(lifted.shown(0)))
        slots = {}
        for slot in (*lifted.slots, *(lifted.fields if refused else ())):
            values = {number: slot.values[rows[at]] for number, at in enumerate(chosen) if rows[at] in slot.values}
            if refused and slot.control and not is_credential_name(slot.hint):
                slots[slot.name] = Rule(rule=_as_typed(slot))
            elif values and slot in lifted.slots and slot.name not in slots:
                slots[slot.name] = fitter.rule(
                    values, self._is_live(values, [lifted.layout.pages[at].form.keys for at in chosen])
                )
        return Page(
            template=lifted.name,
            entity=lifted.noun,
            lists={each.name: lifted.address(each) for each in lifted.parts},
            slots=slots,
        )

    def _message(
        self, layout: Layout, history: History, own: list[Exchange], operation: Operation, model: Model
    ) -> Page:
        names: set[str] = set()
        for part in (*layout.block.slots, *layout.block.lists):
            names.add(name := free_name(part.hint, names))
            part.name = name
        model.templates[name := f"{operation.name}_message"] = "".join(written(layout.pieces))
        fitter = SlotFitter(history, own, [history.scope(each, each.subject) for each in own], [])
        values = {each.name: {row.page: value for row, value in each.values.items()} for each in layout.block.slots}
        return Page(
            template=name,
            slots={name: fitter.rule(each, len(set(map(repr, each.values()))) == 1) for name, each in values.items()},
        )

    def _is_live(self, values: dict[int, object], keys: list[list[tuple[str, str]]]) -> bool:
        texts = ((at, each) for at, each in values.items() if type(each) is str)
        return any(self._live.span(text) or text in (key for _, key in keys[at]) for at, text in texts)

    def _relays(self, taken: set[str]) -> Iterator[Operation]:
        for visit, name in {(visit.route, name): (visit, name) for visit, name in self._session.relays}.values():
            reply = Reply(status=visit.real.status, headers={"location": source_of(f"body.{name}")})
            # Only to a path of the stand-in's own.
            inputs = {f"body.{name}": Input(kinds=["string"], required=True, form=r"/(?![/\\])[^\s]*")}
            taken.add(called := free_name("relay", taken))
            yield Operation(
                route=f"POST {visit.template}",
                name=called,
                kind="other",
                inputs=inputs,
                reply=reply,
                evidence=[visit.real.cite],
            )


def _show(operation: Operation, page: Page, lifted: Lifted, exchanges: list[Exchange]) -> None:
    if operation.reply is None and not (lifted.noun or lifted.inner):
        asked = {name: [each.sent.get(name, ABSENT) for each in exchanges] for one in exchanges for name in one.sent}
        operation.inputs = {
            name: Input(
                only=list({repr(each): each for each in seen if each is not ABSENT}.values()),
                required=ABSENT not in seen,
            )
            for name, seen in asked.items()
        }
        operation.kind, operation.withheld, operation.reply = "read", None, Reply(status=200)
    if operation.reply:
        operation.reply = operation.reply.model_copy(update={"page": page, "headers": operation.reply.headers | _HTML})


def _all_rows(operation: Operation, history: History) -> Expr | None:
    """The rows of a list that has always shown every entity of its type."""
    route = next(each for each in history.routes if f"{each.method} {each.template}" == operation.route)
    if route.type is None or operation.reply is None or not isinstance(operation.reply.body, Object):
        return None
    for exchange in spread(route.successes, 30):
        if {each.ref for each in exchange.rows} != set(history.at(exchange.t).members(route.type.name)):
            return None
    return operation.reply.body.members[0][1].replaced(Path("page", ("rows",)), call("every", route.type.name))


def _as_typed(slot: Slot) -> Expr:
    sent = Path("body", tuple(each for each in slot.hint.replace("]", "").split("[") if each))
    if any(type(each) is bool for each in slot.values.values()):
        return Choice(call("has", sent), call("flag", sent), Const(False))
    return Logic("or", (sent, Const("")))


def _refuse_with_pages(operation: Operation, refusals: dict[str, Reply], own: set[str]) -> None:
    """A refusal that stood for a page is that page again. One that came from another form has no page here."""
    guards = []
    for guard in operation.guards:
        if guard.reply and guard.reply.status == REFUSED and "html" in str(guard.reply.headers.get("content-type")):
            page = next((refusals[cite] for cite in guard.reply.evidence if cite in own), None)
            reason = None if page else f"how this form comes back when {guard.name} is not known"
            guard = guard.model_copy(update={"reply": page, "withheld": reason})
        guards.append(guard)
    operation.guards = guards
