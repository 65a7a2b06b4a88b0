"""The operations that give one page its data: its own, and one for each list beside that."""

from dataclasses import replace

from envbuild.codecs.pages.parts import Block
from envbuild.codecs.pages.template import written
from envbuild.environments.model import Locator, Model, Operation, Reply
from envbuild.jsontypes import Json
from envbuild.learn.exchanges import Exchange, Route, source_of
from envbuild.learn.pages.attached.listing import listing_of
from envbuild.learn.pages.attached.matching import Match, Showing, match
from envbuild.learn.pages.attached.staleness import fixed_text_guards, others_guard
from envbuild.learn.pages.attached.views import add_view
from envbuild.learn.pages.forms import inputs_seen
from envbuild.learn.pages.lifting import Lifted
from envbuild.learn.pages.naming import free_name
from envbuild.learn.structure.history import Entity, History
from envbuild.rules.expressions import THIS, Compare, Const, Expr, Object, Path, all_of, call
from envbuild.rules.values import as_text


class Attacher:
    """Adds views to the model's types, and changes nothing else of it."""

    def __init__(self, model: Model, history: History, lifted: Lifted, exchanges: list[Exchange]) -> None:
        """`exchanges` are the calls for the page, all of one route."""
        self._model, self._history, self._lifted = model, history, lifted
        self._route = route = Route("GET", exchanges[0].route.template, exchanges[0].route.variant, reads=True)
        self._fixed = {
            name: one for name, one in exchanges[0].path.items() if all(one == each.path[name] for each in exchanges)
        }
        self._words = {*exchanges[0].call.segments}.intersection(*(each.call.segments for each in exchanges))
        self.exchanges = route.exchanges = [
            replace(each, route=route, addressed=[], subject=None, path=self._varying(each)) for each in exchanges
        ]
        self.found: dict[str, Entity] = {}  # the parents that the address names, by their locators' names
        self._subject: Match | None = None
        self._own = Operation(route=f"GET {route.template}", variant=route.variant, name="", kind="read")

    def _varying(self, exchange: Exchange) -> dict[str, str]:
        return {name: value for name, value in exchange.path.items() if name not in self._fixed}

    def operations(self) -> list[Operation]:
        """The page's own comes first. There are none unless its subject, or else one of its lists, is the API's."""
        lifted, own = self._lifted, self._own
        own.reply, own.inputs = Reply(status=200), inputs_seen(self.exchanges)
        if lifted.noun and not self._read_entity():
            return []
        if not lifted.noun and (self.exchanges[0].path or (lifted.inner and not self._list(lifted.inner[0], own))):
            return []
        parts = [each for block in lifted.parts if not block.data and (each := self._part(block))]
        if not (own.type or parts):
            return []
        # The template has the other parameters as fixed text.
        pinned: list[Expr] = [Compare("==", Path("path", (name,)), Const(one)) for name, one in self._fixed.items()]
        own.when = all_of(pinned) if pinned else None
        own.guards += fixed_text_guards(self._history, "".join(written(lifted.layout.pieces)), self.exchanges)
        taken = {each.name for each in self._model.operations}
        for each, name in [(own, lifted.name), *((each, each.name) for each in parts)]:
            taken.add(name := free_name(f"show_{name}", taken))
            each.name, each.calls, each.evidence = name, len(self.exchanges), [one.cite for one in self.exchanges[:3]]
        own.example = {"path": self._fixed | self.exchanges[0].path, "query": self.exchanges[0].call.query}
        return [own, *parts]

    def _read_entity(self) -> bool:
        lifted, own = self._lifted, self._own
        data = [lifted.data(at)[lifted.noun] for at in range(len(self.exchanges))]
        showings = [Showing(each, held) for each, held in zip(self.exchanges, data, strict=True)]
        names = [*(f"path.{name}" for name in self.exchanges[0].path), *self.exchanges[0].sent]
        carrying = (
            name
            for name in names
            if all(each.exchange.value(source_of(name)) == as_text(each.key) for each in showings)
        )
        source, found = next(carrying, None), match(self._history, showings)
        if not (source and found) or len(self.exchanges[0].path) > source.startswith("path."):
            return False
        self._subject, own.type = found, found.type.name
        own.find = self._locators(found, "this", source_of(source))
        if source in own.inputs:
            own.inputs[source].only = None
        for showing, entity in found.entities.items():
            showing.exchange.subject = entity
        shown = call("view", THIS, add_view(self._model, found, lifted.name))
        own.reply = Reply(status=200, body=Object(((lifted.noun, shown),)))
        return True

    def _locators(self, found: Match, name: str, key: Expr) -> list[Locator]:
        parents = self._parent(found)
        within = {found.type.scopes[self.found[each.name].type]: Path("found", (each.name,)) for each in parents}
        return [*parents, Locator(name=name, type=found.type.name, by=[{found.key: key, **within}])]

    def _parent(self, found: Match) -> list[Locator]:
        if not (named := found.named_parent(self._words)):
            return []
        entity, field, word = named
        self.found[entity.type.name] = entity
        ids: dict[str, Expr] = {
            name: Const(entity.values(name)[0]) for name in entity.type.ids[:1] if entity.values(name)
        }
        return [Locator(name=entity.type.name, type=entity.type.name, by=[ids | {field: Const(word)}])]

    def _part(self, block: Block) -> Operation | None:
        name = f"{self._lifted.name}_{block.name}"
        operation = Operation(route=f"GET {self._lifted.address(block)}", name=name, kind="list")
        return operation if self._list(block, operation) else None

    def _list(self, block: Block, operation: Operation) -> bool:
        pages = self._pages(block, operation)
        found = match(self._history, [row for rows in pages.values() for row in rows])
        if found is None:
            return False
        operation.find, parents = self._owners(found, list(pages), block in self._lifted.children)
        if not (listing := listing_of(found, pages, parents)):
            return False
        listing.parameters = {
            name: each for name, each in listing.parameters.items() if not (parents and name.startswith("path."))
        }
        shown = call("view", Path("page", ("rows",)), add_view(self._model, found, f"{self._lifted.name}_{block.name}"))
        operation.kind, operation.type, operation.listing, operation.inputs = "list", found.type.name, listing, {}
        operation.reply = Reply(status=200, body=Object(((block.name, shown),)))
        self._own.find += [
            each for each in operation.find[:1] if each.name in self.found and each not in self._own.find
        ]
        if block not in self._lifted.children:
            within = [call("related", found.type.name, link, parent) for link, parent in listing.within.items()]
            scopes = [self._history.scope(each) for each in pages]
            for scope in scopes:
                scope.names["found"] = {name: each.ref for name, each in self.found.items()}
            self._own.guards += others_guard(found, next(iter(within), call("every", found.type.name)), scopes)
        return True

    def _pages(self, block: Block, operation: Operation) -> dict[Exchange, list[Showing]]:
        """The calls of the operation, as if they had been recorded."""
        lifted, pages = self._lifted, {}
        for at, exchange in enumerate(self.exchanges):
            rows: Json = lifted.rows(block, lifted.layout.block.rows[at])
            if operation is not self._own:
                key = {lifted.noun: lifted.layout.pages[at].form.keys[-1][1]} if block in lifted.children else {}
                route = Route("GET", operation.path, "")
                exchange = replace(exchange, route=route, call=replace(exchange.call, query={}), path=key)
            pages[exchange] = [Showing(exchange, each) for each in rows]
        return pages

    def _owners(
        self, found: Match, pages: list[Exchange], is_child: bool
    ) -> tuple[list[Locator], dict[Exchange, Entity]]:
        """What finds the entity that the rows are listed under, and which that was for each call."""
        subject = self._subject
        if is_child and subject and subject.type in found.type.scopes and all(each.subject for each in pages):
            locators = self._locators(subject, subject.type.name, Path("path", (self._lifted.noun,)))
            return locators, {each: each.subject for each in pages if each.subject}
        locators = self._parent(found)
        return locators, {each: self.found[locator.name] for locator in locators for each in pages}
