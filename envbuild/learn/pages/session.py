"""A browser's session as pages and the forms that were sent from them."""

import html
import re
from collections.abc import Container
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import unquote, urlencode

from envbuild.capture.secrets import is_credential_name, is_stand_in
from envbuild.capture.transaction import Transaction
from envbuild.codecs.pages.addresses import KEY, Addresses
from envbuild.codecs.pages.nodes import FRAGMENT, Node, parse
from envbuild.environments.engine.calls import Call
from envbuild.environments.engine.router import escape_segment
from envbuild.environments.engine.routing import take_choice
from envbuild.environments.topics import DELETE_WORDS, noun_of, operation_named, route_nouns
from envbuild.graph.places import is_html
from envbuild.jsontypes import Json
from envbuild.learn.priors.names import is_id_like, stem
from envbuild.learn.recorded import call_of
from envbuild.names import words
from envbuild.wire import first


def choosing_inputs(parameters: list[str]) -> list[str]:
    """A form may send such a parameter in a hidden field."""
    return [f"{root}.{name}" for name in parameters for root in ("query", "body")]


@dataclass(eq=False)
class Visit:
    """A call for a page, or a write."""

    real: Transaction
    epoch: int  # how many writes came before
    addresses: Addresses
    written: Container[str] = ()  # the nouns of the session's forms

    @cached_property
    def call(self) -> Call:
        call = call_of(self.real)
        take_choice(call, (), choosing_inputs(self.addresses.choosers.get(self.template, [])))
        return call

    @cached_property
    def _segments(self) -> list[tuple[str, str, bool]]:
        """Each after the one before it, and whether it is a key."""
        segments = list(map(unquote, self.real.path.split("/")[1:]))
        are_keys = (self.addresses.is_key(*each) for each in self.addresses.in_path(segments))
        return list(zip(["", *segments], segments, are_keys, strict=False))

    @cached_property
    def template(self) -> str:
        """Its path, with a parameter for each key."""
        segments, names = [], list[str]()
        for before, segment, is_key in self._segments:
            if is_key:
                noun = noun_of(before) or "id"
                names.append(f"{noun}{len(names)}" if noun in names else noun)
            segments.append(f"{{{names[-1]}}}" if is_key else escape_segment(segment))
        return "/" + "/".join(segments)

    @property
    def route(self) -> tuple[str, str, str]:
        return self.call.method, self.template, self.call.variant

    @property
    def address(self) -> str:
        return f"{self.real.path}?{urlencode(self.real.query)}"

    @cached_property
    def page(self) -> tuple[str, str]:
        """It is the same for a page and for a form that is sent to the page's own address."""
        return self.template, self.addresses.chosen(self.address) if self.template in self.addresses.choosers else ""

    @cached_property
    def nouns(self) -> list[str]:
        """The nearest first."""
        kind = self.addresses.kinds.get(self.addresses.chosen(self.address)) if self.addresses.kinds else None
        return [kind] if kind else route_nouns(self.template, self.call.variant)

    @property
    def deletes(self) -> bool:
        """Whether it says so."""
        said = operation_named(self.call.variant) or self.template.rstrip("/").rpartition("/")[2]
        return self.call.method == "DELETE" or not DELETE_WORDS.isdisjoint(words(said))

    @cached_property
    def keys(self) -> list[tuple[str, str]]:
        """Those in its address, each after the noun that it stands under. The last is that of what it is about."""
        own = next((each for each in self.nouns if each in self.written), next(iter(self.nouns), "item"))
        found = [(noun_of(before) or "item", each) for before, each, is_key in self._segments if is_key]
        # Beside the key in a path, a parameter such as `issue_count` is none.
        asked = self.call.query.items() if own not in dict(found) else ()
        for name, value in ((name, str(value)) for name, value in asked):
            is_numbered = (name == "id" or _is_called_after(name, own)) and re.fullmatch(KEY, value)
            found += [(own, value)] if is_numbered or value in self.addresses.named.get(f"?{name}=", ()) else []
        return found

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
    addresses: Addresses = field(default_factory=Addresses)
    pages: list[Page] = field(default_factory=list)
    writes: list[Visit] = field(default_factory=list)
    fragments: dict[Visit, Node] = field(default_factory=dict)  # what writes were answered with, for a script to insert
    forms: dict[Visit, Node] = field(default_factory=dict)  # the pages that writes were sent from
    relays: list[tuple[Visit, str]] = field(default_factory=list)  # each with the field that names where it leads
    lost: list[Visit] = field(default_factory=list)  # a browser drops some pages before its recorder has read them
    sign_ins: list[Visit] = field(default_factory=list)
    typed: dict[str, tuple[Visit, str]] = field(default_factory=dict)  # new texts, with the form and the control


def read_session(transactions: list[Transaction], addresses: Addresses) -> Session:
    reader = _Reader(
        {Visit(each, 0, addresses).route for each in transactions if each.method == "POST" and 300 < each.status < 400},
        addresses,
    )
    for real in transactions:
        reader.add(real)
    return reader.session


class _Reader:
    def __init__(self, redirecting: set[tuple[str, str, str]], addresses: Addresses) -> None:
        self.session, self._redirecting = Session(addresses), redirecting
        self._written = {noun for _, template, variant in redirecting for noun in route_nouns(template, variant)[:1]}
        self._pending: Visit | None = None  # what no page has followed yet
        self._shown: Visit | None = None  # the call for the page that the browser is on
        self._markup: dict[tuple[str, str, str], str] = {}  # the latest of each route

    def add(self, real: Transaction) -> None:
        session = self.session
        visit = Visit(real, len(session.writes), session.addresses, self._written)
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
            elif real.status in (302, 303) and visit.deletes:
                self._add_write(visit, None)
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
        shown = next((each for each in reversed(self.session.pages) if each.visit is self._shown), None)
        self.session.forms |= {visit: shown.root} if shown else {}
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


def _is_called_after(parameter: str, noun: str) -> bool:
    """`group` is after `group`, and `groupid` also after `hostgroup`."""
    return noun_of(parameter) == noun or (is_id_like(parameter) and noun.endswith(stem(parameter)))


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
