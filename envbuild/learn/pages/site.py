"""A server-rendered application's pages, as the data that the passes learn from."""

from collections.abc import Iterator
from dataclasses import replace

from envbuild.capture.transaction import Transaction
from envbuild.codecs.pages.addresses import Addresses
from envbuild.environments.engine.http.variants import facet, preference
from envbuild.environments.engine.recordings import ANY_WRITE, UNEXPLAINED, Recording
from envbuild.graph.places import is_html
from envbuild.learn.pages.addressing import find_choosers, find_named_keys
from envbuild.learn.pages.identities import Identities
from envbuild.learn.pages.kinds import find_kinds
from envbuild.learn.pages.layouts import Layout, find_layouts
from envbuild.learn.pages.lifting import as_refused, lift
from envbuild.learn.pages.session import Page, Session, choosing_inputs, read_session


def browser_session(transactions: list[Transaction]) -> Session | None:
    """None unless something that was typed into a form then shows in a page."""
    has_forms = any(each.request_body.kind in ("form", "multipart") for each in transactions)
    if not (has_forms and any(is_html(each.response_body) for each in transactions)):
        return None
    session = read_session(transactions, Addresses())
    if choosers := find_choosers(session):
        session = read_session(transactions, Addresses({}, choosers))
    if named := find_named_keys(session):
        session = read_session(transactions, Addresses(named, choosers))
    if choosers:
        session = read_session(transactions, Addresses(named, choosers, find_kinds(session)))
    following = {page.visit.epoch: page for page in reversed(session.pages)}
    shown = ((value, following.get(write.epoch + 1)) for value, (write, _) in session.typed.items())
    return session if any(page and value in page.root.text for value, page in shown) else None


def is_outweighed(session: Session, transactions: list[Transaction]) -> bool:
    """Whether an API says more than the pages. Learning a type from both then gives more wrong answers."""
    answers = (each for each in transactions if each.response_body.kind in ("json", "xml") and each.status < 300)
    return len({each.response_body.raw for each in answers}) >= len(session.pages)  # A poll says one thing many times.


def as_accepted(calls: list[Transaction]) -> dict[str, str]:
    """A client that asks for data at a page's address may get data, so it is not given the page."""
    asked = (("accept", facet(calls[0].request_headers, "accept")),)
    return dict(asked) if all(preference(asked, "text/html", each.request_headers) for each in calls) else {}


class Website:
    def __init__(self, session: Session, leads: bool) -> None:
        """Unless it `leads`, an API says what the entities are."""
        self.session, self.leads = session, leads
        self.layouts = find_layouts(session)
        understood = list(filter(self._is_understood, self.layouts.pages))
        id_of = Identities(session).of if leads else lambda key, epoch: key
        self.lifted = lift(understood, session, self.layouts.live, id_of)

    def _is_understood(self, layout: Layout) -> bool:
        """Of a page that was not seen across a write, nothing tells what is constant, unless it is a form."""
        form = layout.pages[0].form
        if form.keys and form.addresses.is_named(form.keys[-1][1]):  # Its title may stand anywhere, in any spelling.
            return len({each.form.keys[-1] for each in layout.pages if each.form.keys and not each.is_refusal}) > 1
        is_sent = any(each.page == form.page for each in (*self.session.writes, *self.session.sign_ins))
        return is_sent or len({(each.epoch, *each.keys) for each in layout.visits}) > 1

    def shows_typed(self, page: Page) -> bool:
        return any(each in page.root.text for each in self.session.typed)

    @property
    def templates(self) -> list[str]:
        """The routes of its pages and forms."""
        visits = [*(page.visit for page in self.session.pages), *self.session.writes]
        routes = (each.template for each in visits if each.real.request_body.kind != "json")
        return list(dict.fromkeys([*routes, *(each.address(part) for each in self.lifted for part in each.parts)]))

    @property
    def choosers(self) -> dict[str, list[str]]:
        """By template: the inputs that say which page or form a call is for."""
        return {path: choosing_inputs(names) for path, names in self.session.addresses.choosers.items()}

    def aside(self, transactions: list[Transaction]) -> set[str]:
        """The calls that say nothing of the state: relays, lost pages, and the redirects of pages to a sign-in."""
        paths = {each.layout.pages[0].visit.real.path for each in self.lifted}
        redirects = (each for each in transactions if each.method == "GET" and 300 < each.status < 400)
        detours = {each.cite for each in redirects if each.path in paths} - {
            each.real.cite for each in self.session.writes
        }
        visits = (*(visit for visit, _ in self.session.relays), *self.session.lost)
        return {*detours, *(each.real.cite for each in visits)}

    def as_data(self, transactions: list[Transaction]) -> Iterator[Transaction]:
        pages = {visit.real.cite: (each, at) for each in self.lifted for at, visit in enumerate(each.layout.visits)}
        errors = {each.write.real.cite: each.text for each in self.layouts.refusals}
        for real in transactions:
            lifted, at = pages.get(real.cite, (None, 0))
            yield from (
                lifted.transactions(at)
                if lifted
                else [as_refused(real, errors[real.cite]) if real.cite in errors else real]
            )

    def recordings(self, recordings: list[Recording], start: str) -> Iterator[Recording]:
        """Nothing tells which writes leave a page as it is."""
        pages = {page.visit.real.cite: page for page in self.session.pages}
        true_in = 0 if start == "first" else len(self.session.writes)
        for each in recordings:
            if (page := pages.get(each.evidence)) is None:
                yield each
            elif page.visit.epoch == true_in and not page.is_refusal and "html" in each.content_type:
                asked = as_accepted([page.visit.real]) | dict(each.asked)
                yield replace(each, depends=[ANY_WRITE, UNEXPLAINED], asked=tuple(asked.items()))
