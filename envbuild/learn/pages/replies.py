"""Turn the operations that were learned from the pages' data into ones that answer with the pages."""

import re
from collections import defaultdict
from typing import Literal

from envbuild.capture.secrets import is_credential_name
from envbuild.codecs.pages.addresses import KEY
from envbuild.codecs.pages.parts import Block, Slot
from envbuild.codecs.pages.template import written
from envbuild.environments.engine.answering import Engine
from envbuild.environments.model import Model, Operation, Page, Reply, Rule
from envbuild.jsontypes import JsonObject
from envbuild.learn.check import answer_to
from envbuild.learn.exchanges import Exchange, spread
from envbuild.learn.pages.forms import (
    allow_blanks,
    as_typed,
    forget_chance_defaults,
    inputs_seen,
    refuse_with_pages,
    relays,
    store_controls,
)
from envbuild.learn.pages.layouts import Layout, Refused
from envbuild.learn.pages.lifting import PART, Lifted
from envbuild.learn.pages.naming import free_name
from envbuild.learn.pages.pagers import pager_rule, telling_paging
from envbuild.learn.pages.site import Website, as_accepted
from envbuild.learn.pages.slots import SlotFitter, Values
from envbuild.learn.snapshots import Snapshots
from envbuild.learn.structure.history import Entity, History
from envbuild.rules.expressions import NOT_KNOWN, Const, Expr, Object, Path, call
from envbuild.rules.scope import Scope
from envbuild.wire import first

_HTML: dict[str, Expr] = {"content-type": Const("text/html; charset=utf-8")}


def with_pages(model: Model, site: Website, history: History, snapshots: Snapshots) -> Model:
    """A copy of the model whose operations answer with pages."""
    dresser = Dresser(model, site, history, snapshots)
    for lifted in site.lifted:
        dresser.add_page(lifted)
    for layout in site.layouts.messages:
        dresser.add_to_write(layout, "message")
    for layout in site.layouts.answers:
        dresser.add_to_write(layout, "page")
    for refused in site.layouts.refusals:
        dresser.add_refusal(refused)
    return dresser.finished()


class Dresser:
    def __init__(self, model: Model, site: Website, history: History, snapshots: Snapshots) -> None:
        self._site, self._history, self._snapshots = site, history, snapshots
        self._pager = Engine(model.model_copy(update={"operations": list(map(telling_paging, model.operations))}))
        operations = [each.model_copy() for each in model.operations]
        self.model = model.model_copy(update={"operations": operations, "templates": {}})
        self._exchanges = {each.cite: each for each in history.exchanges if each.transaction.resource_type != PART}
        self._routed: dict[tuple[str, str], list[Operation]] = defaultdict(list)
        for each in operations:
            self._routed[each.route, each.variant].append(each)
        self._refusals: dict[str, dict[str, Reply]] = defaultdict(dict)  # by operation, then by evidence

    def add_page(self, lifted: Lifted) -> None:
        self.model.templates[lifted.name] = "".join(written(lifted.layout.pieces))
        own = [self._exchanges[each.real.cite] for each in lifted.layout.visits]
        shown = [at for at, each in enumerate(lifted.layout.pages) if not each.is_refusal]
        page = self._page(lifted, own, shown)
        for part in lifted.parts:
            for listing in self._routed[f"GET {lifted.address(part)}", ""][:1]:
                page.unordered |= {part.name: rows} if (rows := self._all_rows(listing)) else {}
        reading = {each.name: each for at in shown for each in self._operations_of(own[at])}.values()
        for operation in reading:
            if operation.reply is None and not (lifted.noun or lifted.inner):
                # A page without an entity or a list of its own, such as an empty form.
                operation.kind, operation.withheld, operation.reply = "read", None, Reply(status=200)
                operation.inputs = inputs_seen([own[at] for at in shown])
            if reply := operation.reply:
                operation.reply = reply.model_copy(update={"page": page, "headers": reply.headers | _HTML})
                operation.asked = as_accepted([lifted.layout.visits[at].real for at in shown]) | operation.asked
        sent = (each for each in self._site.session.writes if each.page == lifted.layout.visits[0].page)
        for operation in (each for write in sent for each in self._operations_of(self._exchanges[write.real.cite])):
            if lifted.noun and operation.kind == "update":
                store_controls(operation, [each for each in lifted.fields if each.control])
        bodies = [each.reply.body for each in reading if each.reply and not each.withheld]
        for at in (at for at in range(len(own)) if at not in shown and bodies):
            real, refused = lifted.layout.visits[at].real, self._page(lifted, own, [at])
            reply = Reply(status=real.status, headers=_HTML, body=bodies[0], page=refused, evidence=[real.cite])
            for operation in self._operations_of(own[at]):
                self._refusals[operation.name][real.cite] = reply

    def add_attached_page(self, lifted: Lifted, own: list[Exchange], found: dict[str, Entity], name: str) -> None:
        """`found` are the entities that the operation `name` finds for every call."""
        self.model.templates[lifted.name] = "".join(written(lifted.layout.pieces))
        operation = next(each for each in self.model.operations if each.name == name)
        assert operation.reply
        page = self._page(lifted, own, list(range(len(own))), {name: each.ref for name, each in found.items()})
        operation.reply = operation.reply.model_copy(update={"page": page, "headers": _HTML})
        operation.asked = as_accepted([each.transaction for each in own]) | operation.asked

    def add_to_write(self, layout: Layout, role: Literal["message", "page"]) -> None:
        without_data = {"body": Const(None), "text": False} if role == "page" else {}
        for operation in self._operations_of(self._exchanges[layout.visits[0].real.cite]):
            if operation.kind == "sign-in" and operation.reply is None:  # Its recordings answer it.
                operation.reply = Reply(status=layout.visits[0].real.status)
            if operation.reply and (operation.effects or operation.kind == "sign-in"):
                page = self._about_write(layout, f"{operation.name}_{role}")
                operation.reply = operation.reply.model_copy(update={role: page, **without_data})

    def add_refusal(self, refused: Refused) -> None:
        real = refused.write.real
        location = first(real.response_headers, "location") or ""
        # Where it leads is known from one call only if no entity's key is in that address.
        if not re.search(KEY, location := location.removeprefix(real.origin)) and location:
            for operation in self._operations_of(self._exchanges[real.cite]):
                message = self._about_write(
                    refused.message, free_name(f"{operation.name}_refusal", self.model.templates)
                )
                reply = Reply(
                    status=real.status, headers={"location": Const(location)}, message=message, evidence=[real.cite]
                )
                self._refusals[operation.name][real.cite] = reply

    def _about_write(self, layout: Layout, template: str) -> Page:
        own, names = [self._exchanges[each.real.cite] for each in layout.visits], set[str]()
        parts: list[Slot | Block] = [*layout.block.slots, *layout.block.lists]
        for part in parts:
            part.name = free_name(part.hint, names)
            names.add(part.name)
        self.model.templates[template] = "".join(written(layout.pieces))
        fitter = SlotFitter(self._history, own, list(map(self._scope, own)), [])
        values = {each.name: {row.page: value for row, value in each.values.items()} for each in layout.block.slots}
        slots = {name: fitter.rule(each, len(set(map(repr, each.values()))) == 1) for name, each in values.items()}
        return Page(template=template, slots=slots)

    def _scope(self, exchange: Exchange) -> Scope:
        return self._history.scope(exchange, exchange.subject or next(iter(exchange.addressed[-1:]), None))

    def finished(self) -> Model:
        for write, page in self._site.session.forms.items():
            for operation in self._operations_of(self._exchanges[write.real.cite]):
                allow_blanks(operation, page.optional_texts(write.fields))
        for operation in self.model.operations:
            forget_chance_defaults(operation, self._site.session.typed)
            refuse_with_pages(operation, self._refusals[operation.name])
            # A browser loses the answer to a script's write as it leaves the page, which then cannot have needed it.
            if operation.effects and operation.reply and operation.reply.body == NOT_KNOWN:
                operation.reply = operation.reply.model_copy(update={"text": True})
        self.add_relays()
        return self.model

    def add_relays(self) -> None:
        for relay in relays(self._site.session, {each.name for each in self.model.operations}):
            earlier = self._routed[relay.route, relay.variant]
            if all(each.reply is None for each in earlier):
                self.model.operations = [*(each for each in self.model.operations if each not in earlier), relay]

    def _operations_of(self, exchange: Exchange) -> list[Operation]:
        return self._routed[f"{exchange.route.method} {exchange.route.template}", exchange.route.variant]

    def _page(self, lifted: Lifted, own: list[Exchange], chosen: list[int], found: JsonObject | None = None) -> Page:
        rows, refused = lifted.layout.block.rows, lifted.layout.pages[chosen[0]].is_refusal
        exchanges = [own[at] for at in chosen]
        scopes = list(map(self._scope, exchanges))
        for at, scope in zip(chosen, scopes, strict=True):
            scope.names["page"] = {"shown": lifted.shown(at), **self._paging(own[at])}
            scope.names["found"] |= found or {}
        fitter, slots = SlotFitter(self._history, exchanges, scopes, list(lifted.shown(0))), {}
        for slot in (*lifted.slots, *(lifted.fields if refused else ())):
            values = {number: slot.values[rows[at]] for number, at in enumerate(chosen) if rows[at] in slot.values}
            if refused and slot.control and not is_credential_name(slot.hint):
                slots[slot.name] = Rule(rule=as_typed(slot))
            elif values and slot in lifted.slots and slot.name not in slots:
                keys = [{key for _, key in lifted.layout.pages[at].form.keys} for at in chosen]
                # Of an API's many fields, some one tells any two texts apart.
                is_open = bool(lifted.noun) and not self._site.leads and str in map(type, values.values())
                slots[slot.name] = fitter.rule(values, is_open or self._is_live(values, keys))
        for pager in lifted.pagers:
            slots[pager.name] = pager_rule(
                scopes, [[each.key for each in pager.rows if each.page == at] for at in chosen]
            )
        lists = {each.name: lifted.address(each) for each in lifted.parts}
        return Page(template=lifted.name, entity=lifted.noun, lists=lists, slots=slots)

    def _paging(self, exchange: Exchange) -> JsonObject:
        """What the learned list says of its total and its neighbouring pages at that call."""
        if not any(each.listing for each in self._operations_of(exchange)):
            return {}
        answer = answer_to(self._pager, exchange, self._snapshots.before(exchange.t))
        facts = answer.json() if answer.source == "state" and answer.status == 200 else {}
        return {name: value for name, value in facts.items() if f"/{name}" not in answer.withheld}

    def _is_live(self, values: Values, keys: list[set[str]]) -> bool:
        texts = ((at, each) for at, each in values.items() if type(each) is str)
        return any(self._site.layouts.live.span(text) or text in keys[at] for at, text in texts)

    def _all_rows(self, operation: Operation) -> Expr | None:
        """The rows of a list that has always shown every entity of its type."""
        route = next(each for each in self._history.routes if f"{each.method} {each.template}" == operation.route)
        if route.type is None or operation.reply is None or not isinstance(operation.reply.body, Object):
            return None
        for exchange in spread(route.successes, 30):
            if {each.ref for each in exchange.rows} != set(self._history.at(exchange.t).members(route.type.name)):
                return None
        return operation.reply.body.members[0][1].replaced(Path("page", ("rows",)), call("every", route.type.name))
