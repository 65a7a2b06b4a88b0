"""Turn XML answers into data: plainly at first, to find the routes, and then by each route's own layout."""

from collections import defaultdict
from dataclasses import replace

from envbuild.capture.transaction import Transaction
from envbuild.codecs.bodies import charset_of
from envbuild.codecs.xml.fitting import Habits, fit
from envbuild.codecs.xml.messages import read_message
from envbuild.codecs.xml.tree import Document, declared_encoding, parse, xml_text
from envbuild.learn.exchanges import Exchange, Route
from envbuild.learn.structure.routes.failures import is_soft_failure
from envbuild.wire import Body, first

_Answers = dict[Exchange, Document]


class XmlAnswers:
    def __init__(self, transactions: list[Transaction]) -> None:
        self._recorded = transactions
        self._documents: dict[int, Document] = {}  # by the place in time
        self.plainly_read = list(transactions)
        speaks_json = 2 * sum(each.response_body.kind == "json" for each in transactions) > len(transactions)
        for t, each in enumerate(transactions):
            # There, the XML that answers a form is for a page, and shows values as rendered, not as stored.
            if speaks_json and each.request_body.kind in ("form", "multipart"):
                continue
            if (document := parse(xml_text(each.response_body))) and (message := read_message(document)):
                self._documents[t] = document
                body = replace(each.response_body, kind="json", data=message.data)
                self.plainly_read[t] = replace(each, response_body=body)

    def settle(self, routes: list[Route]) -> None:
        """Give each exchange its answer as data and layout, or as it was recorded."""
        held = {
            each: self._documents[each.t] for route in routes for each in route.exchanges if each.t in self._documents
        }
        # An error may quote anything where a number belongs.
        habits = {
            failed: Habits([document for each, document in held.items() if _failed(each, document) == failed])
            for failed in (False, True)
        }
        for route in routes if held else ():
            groups: dict[tuple[object, ...], _Answers] = defaultdict(dict)
            for exchange in filter(held.__contains__, route.exchanges):
                self._restore(exchange)
                groups[_failed(exchange, held[exchange]), _outline(held[exchange])][exchange] = held[exchange]
            for (failed, _), answers in groups.items():
                _read(answers, habits[bool(failed)])
            # One reply has one layout, so a route with several, or with answers of other kinds, is not read.
            bodies = [each.transaction.response_body for each in route.exchanges if each.ok]
            if len({id(each.xml) for each in bodies if each.raw}) > 1:
                for exchange in (each for each in route.exchanges if each.ok and each in held):
                    self._restore(exchange)

    def _restore(self, exchange: Exchange) -> None:
        exchange.transaction = self._recorded[exchange.t]
        exchange.refused = exchange.refused and _is_fault(self._documents[exchange.t])


def _read(answers: _Answers, habits: Habits) -> None:
    charset = _charset(next(iter(answers)).transaction)
    if not all(_is_in(charset, each.transaction.response_body, document) for each, document in answers.items()):
        charset = "utf-8"
    if fitted := fit(list(answers.values()), habits, charset):
        for exchange, data in zip(answers, fitted[1], strict=True):
            body = replace(exchange.transaction.response_body, kind="json", data=data, xml=fitted[0])
            exchange.transaction = replace(exchange.transaction, response_body=body)
            exchange.refused = exchange.refused or is_soft_failure(exchange.transaction, exchange.call)


def _charset(transaction: Transaction) -> str:
    stated = charset_of(first(transaction.response_headers, "content-type") or "")
    return stated or charset_of(f"charset={declared_encoding(transaction.response_body.raw)}") or "utf-8"


def _is_in(charset: str, body: Body, document: Document) -> bool:
    return body.raw.decode(charset, "replace").removeprefix("\ufeff") == document.text


def _outline(document: Document) -> tuple[tuple[str, str], ...]:
    return tuple((each.namespace, each.name) for each in (document.root, document.payload) if each)


def _failed(exchange: Exchange, document: Document) -> bool:
    return exchange.transaction.status >= 400 or _is_fault(document)


def _is_fault(document: Document) -> bool:
    in_rpc = document.root.tag == "methodResponse" and document.root.children[0].tag == "fault"
    return in_rpc or (document.payload is not None and document.payload.is_soap("Fault"))
