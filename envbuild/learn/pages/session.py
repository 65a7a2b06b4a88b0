"""A browser's session as pages and the forms that were sent from them."""

import html
import re
from collections.abc import Container
from dataclasses import dataclass, field
from functools import cached_property

from envbuild.capture.secrets import is_credential_name, is_stand_in
from envbuild.capture.transaction import Transaction
from envbuild.codecs.pages.keys import KEY
from envbuild.codecs.pages.nodes import FRAGMENT, Node, parse
from envbuild.environments.engine.calls import Call
from envbuild.environments.engine.router import escape_segment
from envbuild.environments.topics import noun_of, route_nouns
from envbuild.graph.places import is_html
from envbuild.jsontypes import Json
from envbuild.learn.priors.names import is_id_like
from envbuild.learn.recorded import call_of
from envbuild.wire import first


@dataclass(eq=False)
class Visit:
    """A call for a page, or a write."""

    real: Transaction
    epoch: int  # how many writes came before
    written: Container[str] = ()  # the nouns of the session's forms

    @cached_property
    def call(self) -> Call:
        return call_of(self.real)

    @cached_property
    def template(self) -> str:
        """Its path, with a parameter for each key."""
        segments, names = [], list[str]()
        for before, segment in zip(["", *self.call.segments], self.call.segments, strict=False):
            if re.fullmatch(KEY, segment):
                noun = noun_of(before) or "id"
                names.append(f"{noun}{len(names)}" if noun in names else noun)
            segments.append(f"{{{names[-1]}}}" if re.fullmatch(KEY, segment) else escape_segment(segment))
        return "/" + "/".join(segments)

    @property
    def route(self) -> tuple[str, str, str]:
        return self.call.method, self.template, self.call.variant

    @cached_property
    def keys(self) -> list[tuple[str, str]]:
        """Those in its address, each after the noun that it stands under. The last is that of what it is about."""
        pairs = zip(["", *self.call.segments], self.call.segments, strict=False)
        nouns = route_nouns(self.template, self.call.variant)
        own = next((each for each in nouns if each in self.written), next(iter(nouns), "item"))
        asked = ((own, str(value)) for name, value in self.call.query.items() if name == "id" or noun_of(name) == own)
        found = [*((noun_of(before) or "item", each) for before, each in pairs), *asked]
        return [(noun, key) for noun, key in found if re.fullmatch(KEY, key)]

    @cached_property
    def fields(self) -> dict[str, str]:
        """What its form sent, by the controls' own names, but for credentials."""
        data: Json = self.real.request_body.data if self.real.request_body.kind in ("form", "multipart") else {}
        texts = ((name, value) for name, value in data.items() if type(value) is str)
        return {name: value for name, value in texts if not is_credential_name(name) and not is_stand_in(value)}


@dataclass(eq=False)
class Page:
    visit: Visit
    doctype: str
    root: Node
    form: Visit  # the call that its address is from: its own, or for a refused form the one that showed the form
    after: Visit | None  # the write or sign-in that it is the first page after

    @property
    def is_refusal(self) -> bool:
        return self.form is not self.visit


@dataclass
class Session:
    pages: list[Page] = field(default_factory=list)
    writes: list[Visit] = field(default_factory=list)
    fragments: dict[Visit, Node] = field(default_factory=dict)  # what writes were answered with, for a script to insert
    relays: list[tuple[Visit, str]] = field(default_factory=list)  # each with the field that names where it leads
    lost: list[Visit] = field(default_factory=list)  # a browser drops some pages before its recorder has read them
    sign_ins: list[Visit] = field(default_factory=list)
    typed: dict[str, tuple[Visit, str]] = field(default_factory=dict)  # new texts, with the form and the control


def read_session(transactions: list[Transaction]) -> Session:
    reader = _Reader(
        {Visit(each, 0).route for each in transactions if each.method == "POST" and 300 < each.status < 400}
    )
    for real in transactions:
        reader.add(real)
    return reader.session


class _Reader:
    def __init__(self, redirecting: set[tuple[str, str, str]]) -> None:
        self.session, self._redirecting = Session(), redirecting
        self._written = {noun for _, template, variant in redirecting for noun in route_nouns(template, variant)[:1]}
        self._pending: Visit | None = None  # what no page has followed yet
        self._shown: Visit | None = None  # the call for the page that the browser is on
        self._markup: dict[tuple[str, str, str], str] = {}  # the latest of each route

    def add(self, real: Transaction) -> None:
        session = self.session
        visit = Visit(real, len(session.writes), self._written)
        parsed = parse(real.response_body.data) if is_html(real.response_body) else _emptied(visit, session)
        is_fragment = parsed is not None and parsed[1].tag == FRAGMENT
        is_page = not is_fragment and "html" in (
            first(real.response_headers, "content-type") or real.response_body.media_type
        )
        if real.method == "GET":
            if real.status == 200 and is_page:
                self._add_page(visit, parsed)
            elif real.status == 200 and parsed:
                session.pages.append(Page(visit, *parsed, visit, None))
        elif real.request_body.kind == "json":
            if real.status < 400:  # It is for the other passes, but a page may show what it did.
                session.writes.append(visit)
        elif any(re.search("pass|pwd", name) for name in real.request_body.data or ()) and not session.typed:
            session.sign_ins.append(visit)
            self._pending = visit
        elif target := _relayed(visit):
            session.relays.append((visit, target))
        elif is_page and (real.status in (400, 409, 422) or (real.status == 200 and visit.route in self._redirecting)):
            if parsed and self._shown and self._shown.route in self._markup:
                session.pages.append(Page(visit, *parsed, self._shown, None))
            else:
                session.lost.append(visit)
        elif real.status < 400:
            self._add_write(visit, parsed[1] if parsed and is_fragment and real.status < 300 else None)

    def _add_page(self, visit: Visit, parsed: tuple[str, Node] | None) -> None:
        if parsed:
            self.session.pages.append(Page(visit, *parsed, visit, self._pending))
            self._markup[visit.route] = parsed[1].html
        else:
            self.session.lost.append(visit)
        self._pending, self._shown = None, visit

    def _add_write(self, visit: Visit, fragment: Node | None) -> None:
        self.session.writes.append(visit)
        self.session.fragments |= {visit: fragment} if fragment else {}
        self._pending, markup = visit, self._markup.get(self._shown.route) if self._shown else None
        for name, value in visit.fields.items():
            if markup and _is_new(name, value.strip(), markup):
                self.session.typed.setdefault(value.strip(), (visit, name))


def _emptied(visit: Visit, session: Session) -> tuple[str, Node] | None:
    """A fragment of no rows is an empty answer."""
    is_empty = visit.real.response_body.kind == "none" and visit.real.status == 200 and not visit.real.cached
    return (
        parse("")
        if is_empty and any(each.root.tag == FRAGMENT and each.visit.route == visit.route for each in session.pages)
        else None
    )


def _relayed(visit: Visit) -> str | None:
    """A script may have a form lead it to an address, so that the browser's history is right."""
    location = (first(visit.real.response_headers, "location") or "").removeprefix(visit.real.origin)
    sent = list(visit.fields.items())
    return sent[0][0] if len(sent) == 1 and location and location == sent[0][1] else None


def _is_new(name: str, value: str, page: str) -> bool:
    """A choice, a hidden field or a button was on the page already."""
    escaped = html.escape(value, quote=False)
    offered = any(each in page for each in (f'"{escaped}"', f">{escaped}<"))
    return len(value) > 2 and not (offered or is_id_like(name) or re.fullmatch(r"[\d,]+|true|false", value))
