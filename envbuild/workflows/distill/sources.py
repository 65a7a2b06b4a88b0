"""Decide which earlier answer a value should be taken from, and how. Each way is tried on the recorded answer."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from urllib.parse import unquote

from envbuild import pointers
from envbuild.capture.transaction import Transaction
from envbuild.graph.coincidence import is_distinctive, is_id_name, is_version_name, label, names_agree
from envbuild.graph.places import Place, is_html, produced
from envbuild.jsontypes import JsonObject
from envbuild.names import words
from envbuild.workflows.distill.operations import is_write, operation_of, succeeded, verb_of
from envbuild.workflows.distill.recording import Recording, Sighting
from envbuild.workflows.model import Extraction
from envbuild.workflows.page import Control
from envbuild.workflows.reply import extract, query_of
from envbuild.workflows.template import as_text, literal

_GUARD = re.compile(r"csrf|xsrf|nonce|authenticity|verification.?token|forgery|^_token$", re.IGNORECASE)
_TRANSACTIONS_SEARCHED = 200
_LONGEST_ANCHOR = 120


@dataclass(frozen=True, slots=True)
class Source:
    transaction: Transaction
    way: JsonObject  # an extraction, or {"cookie": name}


class Sources:
    """`template_of` spells a recorded text as a template, with the parameters found so far in it."""

    def __init__(self, recording: Recording, sign_in: Sequence[Transaction], template_of: Callable[[str], str]) -> None:
        self._recording = recording
        self._sign_in = sign_in
        self._template_of = template_of

    def of_token(self, consumer: Transaction, place: Place, value: str) -> Source | None:
        """Where to get a fresh token. A write comes last: it may be another task that only renewed the token."""
        order = self._recording.order
        seen = [each for each in self._recording.sightings(value) if self._can_supply(each, consumer, value)]
        earlier = [
            each
            for each in seen
            if _same_visit(each.transaction, consumer) and order(each.transaction) < order(consumer)
        ]
        earlier.sort(key=lambda each: (self._rank(each, consumer), -order(each.transaction)))
        harmless = [each for each in earlier if each.place.part == "cookie" or not is_write(each.transaction)]
        elsewhere = [each for each in seen if not is_write(each.transaction) and not self._sign_in_step(consumer)]
        elsewhere.sort(key=lambda each: self._rank(each, consumer))
        same_task = operation_of(self._recording, consumer).covers
        writes = [each for each in earlier if not same_task(each.transaction)]
        return (
            self._first_way(harmless, value)
            or self._first_way([each for each in writes if self._sign_in_step(each.transaction)], value)
            or self._first_way(elsewhere, value)
            or self._guard_by_name(consumer, place)
            or self._first_way(writes, value)
        )

    def of_value(self, calls: Sequence[tuple[Transaction, str]], place: Place) -> Source | None:
        """The answer that supplied an id or the like, when every recorded call took it from the same place."""
        found = [self._supplier(consumer, place, value) for consumer, value in calls]
        sightings = [each for each in found if each]
        if len(sightings) < len(calls) or len({each.place for each in sightings}) > 1:
            return None
        # What was made once and used by several calls is something that the person chose.
        makers = {id(each.transaction) for each in sightings}
        if is_write(sightings[0].transaction) and len(makers) < len(calls):
            return None
        return self._first_way(sightings[:1], calls[0][1])

    def of_current(self, consumer: Transaction, place: Place) -> Source | None:
        """Where a read of the thing being changed shows the same field, so that it can be left as it is."""
        reads = (each for each in self._recording.before(consumer) if each.method == "GET" and each.status == 200)
        read = next((each for each in reads if each.path == consumer.path), None)
        if read is None or consumer.request_body.kind != "json" or not isinstance(read.response_body.data, dict):
            return None
        reply = self._recording.reply(read)
        sent = {each.name: text for each, text in self._recording.sent(consumer).items() if each.part == "body"}
        # Labels and schemas have the same keys as the thing itself; only a value left unchanged tells them apart.
        unchanged = {
            envelope: sum(as_text(reply.at(envelope + name)) == text for name, text in sent.items())
            for envelope in ["", *(f"/{key}" for key in read.response_body.data if key.isidentifier())]
        }
        envelope = max(unchanged, key=unchanged.__getitem__)
        # A read may show as an object what a write takes as text or an id.
        shown, given = reply.at(envelope + place.name), pointers.resolve(consumer.request_body.data, place.name)
        is_alike = type(shown) is type(given) and (not isinstance(shown, list | dict) or shown == given)
        return (
            Source(read, {"json": envelope + place.name})
            if unchanged[envelope] and is_alike and given is not None
            else None
        )

    def of_prefilled(self, consumer: Transaction, control: Control) -> Source | None:
        """The control itself, where the application filled the form in with the values of the thing being changed."""
        page, controls = self._recording.form_of(consumer) or (consumer, [])
        is_filled = any(each.value and each.type in ("text", "textarea", "email", "url") for each in controls)
        if not is_filled or is_write(page) or control.value is None or control.type in ("hidden", "checkbox", "file"):
            return None
        return self._first_way([Sighting(page, Place("field", control.name))], control.value)

    def way(self, sighting: Sighting, value: str) -> JsonObject | None:
        reply = self._recording.reply(sighting.transaction)
        if sighting.place.part == "cookie":
            return {"cookie": sighting.place.name}
        for way in self._ways(sighting, value):
            if as_text(extract(Extraction.model_validate(literal_parts(way, literal)), reply, str)) == value:
                return literal_parts(way, self._template_of)
        return None

    def _first_way(self, sightings: Sequence[Sighting], value: str) -> Source | None:
        ways = ((each, self.way(each, value)) for each in sightings)
        return next((Source(each.transaction, way) for each, way in ways if way), None)

    def _sign_in_step(self, transaction: Transaction) -> bool:
        return any(transaction is step for step in self._sign_in)

    def _can_supply(self, sighting: Sighting, consumer: Transaction, value: str) -> bool:
        producer = sighting.transaction
        if sighting.place.part == "client" or producer.origin != consumer.origin or not succeeded(producer):
            return False
        # A request that needs the token cannot be the way to get it, unless it only came along in a cookie.
        return all(place.part == "cookie" for place, sent in self._recording.sent(producer).items() if sent == value)

    def _rank(self, sighting: Sighting, consumer: Transaction) -> tuple[bool, int]:
        """Named places outlast a redesign, and the page that the person was on is sure to be theirs to open."""
        producer, part = sighting.transaction, sighting.place.part
        is_current = any(page is producer for page in self._recording.pages_before(consumer)[:1])
        signed_out = (
            bool(self._sign_in)
            and not self._sign_in_step(consumer)
            and (self._recording.order(producer) < self._recording.order(self._sign_in[-1]) and part != "cookie")
        )
        if part in ("field", "meta") and is_current:
            return signed_out, 0
        if part == "cookie":
            return signed_out, 1
        if part == "text" and is_current:
            return signed_out, 3
        return signed_out, (4 if part == "text" else 2) + (
            3 if operation_of(self._recording, producer).variables else 0
        )

    def _guard_by_name(self, consumer: Transaction, sink: Place) -> Source | None:
        """A forgery guard whose value the recording does not show twice is found by what it is called."""
        name = sink.name.rpartition("/")[2]
        if not _GUARD.search(name):
            return None
        candidates: list[Sighting] = []
        for earlier in islice(self._recording.before(consumer), _TRANSACTIONS_SEARCHED):
            needs_it = sink.part == "header" and sink.name in dict(earlier.request_headers)
            for place, _ in () if needs_it else produced(earlier):
                own = place.name.rpartition("/")[2]
                # One page can hold a nonce for each of its actions, so a nonce must be named alike.
                alike = words(own) == words(name) if "nonce" in name.lower() else bool(_GUARD.search(own))
                if alike and not own.endswith("param") and (place.part == "cookie" or not is_write(earlier)):
                    candidates.append(Sighting(earlier, place))
        best = min(candidates, key=lambda each: self._rank(each, consumer), default=None)
        if best is None or best.place.part == "location":
            return None
        return Source(best.transaction, {{"body": "json"}.get(best.place.part, best.place.part): best.place.name})

    def _supplier(self, consumer: Transaction, place: Place, value: str) -> Sighting | None:
        linked = self._recording.supplier(consumer, place)
        if linked is None or linked.place.part in ("client", "cookie"):
            return None
        # What to delete is the caller's choice; and nobody makes a thing to find it in a list and change it.
        if verb_of(consumer) == "delete" and place.part != "header" and not is_version_name(label(consumer, place)):
            return None
        if maker := self._maker(consumer, place, value):
            between = takewhile(lambda each: each is not maker.transaction, self._recording.before(consumer))
            opened = any(value in self._recording.sent(each).values() for each in between)
            shown_since = opened or linked.transaction is not maker.transaction
            # Nor may looking at a thing make one.
            return None if verb_of(consumer) == "get" or (verb_of(consumer) == "update" and shown_since) else maker
        if is_distinctive(value) and self._recording.sightings(value)[0].place.part == "client":
            return None
        return linked if self._gives_only_this(linked, consumer, value) else None

    def _maker(self, consumer: Transaction, sink: Place, value: str) -> Sighting | None:
        """The write that brought the value into being, if it is the latest of its kind before `consumer`."""
        skipped: list[Transaction] = []
        for write in filter(is_write, islice(self._recording.before(consumer), _TRANSACTIONS_SEARCHED)):
            if succeeded(write) and value not in self._recording.sent(write).values():
                for place in _new_keys(write, value):
                    if self._is_origin(Sighting(write, place), consumer, sink, value):
                        covers = operation_of(self._recording, write).covers
                        is_own = not self._sign_in_step(write) or self._sign_in_step(consumer)
                        return Sighting(write, place) if is_own and not any(map(covers, [consumer, *skipped])) else None
            skipped.append(write)
        return None

    def _is_origin(self, sighting: Sighting, consumer: Transaction, sink: Place, value: str) -> bool:
        if is_distinctive(value):
            return self._recording.sightings(value)[0].transaction is sighting.transaction
        linked = self._recording.supplier(consumer, sink)
        return (linked is not None and linked.transaction is sighting.transaction) or names_agree(
            sighting.transaction, sighting.place, consumer, sink
        )

    def _gives_only_this(self, sighting: Sighting, consumer: Transaction, value: str) -> bool:
        """Whether a read hands over this one value, rather than offering several for the person to choose from."""
        read, (part, name) = sighting.transaction, sighting.place
        if is_write(read) or not _same_visit(read, consumer) or value in self._recording.sent(read).values():
            return False
        # The read of one particular thing describes that thing; it supplies only requests about the same one.
        particular = {
            unquote(read.path.split("/")[index + 1]) for index in operation_of(self._recording, read).variables
        }
        if not particular <= set(self._recording.sent(consumer).values()):
            return False
        reply = self._recording.reply(read)
        if part == "field":
            return {control.value for control in reply.page.controls if control.name == name} == {value}
        if part != "body":
            return part in ("header", "meta")
        given = label(read, sighting.place)
        if not (is_id_name(given) or is_version_name(given) or re.fullmatch(r"(?=.*\d)[\w.+/=:-]{16,}", value)):
            return False
        lists = [reply.at(name[: index.start()]) for index in re.finditer(r"/\d+(?=/|$)", name)]
        # A search that had one result this time may have several the next.
        return not lists or (not read.query and read.method == "GET" and all(len(each) == 1 for each in lists))

    def _ways(self, sighting: Sighting, value: str) -> Iterator[JsonObject]:
        reply, (part, name) = self._recording.reply(sighting.transaction), sighting.place
        if part == "location":
            yield {"header": "location"} | ({"query": name[1:]} if name.startswith("?") else {"segment": int(name)})
        elif part in ("body", "header", "meta", "field"):
            yield {"json" if part == "body" else part: name}
        if part == "field":
            holders = (
                each for each in reply.page.controls if each.name == name and each.value == value and each.action
            )
            yield from ({"field": name, "form": holder.action} for holder in holders)
        if part == "text":
            yield {"text": True}
            for query in map(query_of, reply.page.links if is_html(reply.body) else ()):
                for key in [key for key, held in query.items() if held == value]:
                    rest = {other: held for other, held in query.items() if not self._recording.holds_secret(held)}
                    yield {"link": rest, "query": key}
            yield from self._anchors(reply.text, value)

    def _anchors(self, text: str, value: str) -> Iterator[JsonObject]:
        """Ever longer stretches of the line before the value, each starting at a word."""
        for found in islice(re.finditer(re.escape(value), text), 5):
            line = text[max(0, found.start() - _LONGEST_ANCHOR) : found.start()].rpartition("\n")[2]
            before = {"before": text[found.end()]} if found.end() < len(text) else {}
            for word in reversed(list(re.finditer(r"[A-Za-z_][\w-]{3,}", line))):
                if self._recording.holds_secret(line[word.start() :]):
                    break
                yield {"text": True, "after": line[word.start() :], **before}


def literal_parts(way: JsonObject, spell: Callable[[str], str]) -> JsonObject:
    """`way` with the two keys that are templates, `form` and `link`, spelled as such."""
    form = {"form": "/".join(map(spell, way["form"].split("/")))} if "form" in way else {}
    link = {"link": {name: spell(value) for name, value in way["link"].items()}} if "link" in way else {}
    return way | form | link


def _same_visit(one: Transaction, other: Transaction) -> bool:
    return (one.capture, one.origin) == (other.capture, other.origin)


def _new_keys(write: Transaction, value: str) -> list[Place]:
    """Where a write's answer gives `value` for the thing it made, and not for one that it merely mentions."""
    held = [(place, text) for place, text in produced(write) if place.part in ("body", "location", "header", "field")]
    if is_distinctive(value):
        return [place for place, text in held if text == value]
    ids = [(place, text) for place, text in held if place.part == "body" and is_id_name(label(write, place))]
    depth = min((place.name.count("/") for place, _ in ids), default=0)
    own = [(place, text) for place, text in ids if place.name.count("/") == depth]
    own = [(place, text) for place, text in own if len(label(write, place)) == 1] or own
    return [place for place, text in own + [each for each in held if each[0].part == "location"] if text == value]
