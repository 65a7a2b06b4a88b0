"""Collect the entries that a reader finds and make a `Capture` of them."""

import base64
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from envbuild.capture.readers import exchange as reasons
from envbuild.capture.readers.assets import AssetKey, AssetStore, asset_rank
from envbuild.capture.readers.containers import Source
from envbuild.capture.readers.exchange import Exchange, MalformedError, SkippedError, as_size
from envbuild.capture.readers.notices import CODE_FOR_SKIP, OVER_BUDGET, notice
from envbuild.capture.readers.payloads import CUT_SHORT, BodyDecoder, Content, is_cut_short
from envbuild.capture.readers.timeline import in_start_order, resolve_revalidations
from envbuild.capture.readers.urls import split_url
from envbuild.capture.transaction import Capture, Transaction
from envbuild.codecs.bodies import media_type_of
from envbuild.diagnostic import Diagnostic
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import JsonObject
from envbuild.limits import MAX_MALFORMED_ENTRIES
from envbuild.wire import NO_BODY, Body, Pairs

Entry = TypeVar("Entry")

_ENTRIES_PER_REPORT = 10_000
_METHOD = re.compile(r"[A-Z][A-Z_-]{0,30}")
_HEADER_NAME = re.compile(r"[a-z0-9!#$%&'*+.^_`|~-]+")
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_WIRE_HEADERS = frozenset(("content-length", "content-encoding", "transfer-encoding"))
# What a reader meets when a field of an entry is missing or has the wrong type.
_WRONG_SHAPE = (LookupError, TypeError, AttributeError, ValueError)


class CaptureBuilder:
    def __init__(
        self, source: Source, format: str, name: str, assets: AssetStore, progress: Callable[[str], None] | None
    ) -> None:
        self.source = source
        self.format = format  # a reader may narrow it down
        self.scenario: JsonObject | None = None
        self.entries_pointer = ""
        # What the file calls the fields that every format has.
        self.field_names = {"method": "request.method", "url": "request.url", "status": "response.status"}
        self.entries = 0
        self.damage = ""  # the first place where the file could not be read
        self.lacks_bodies = False  # some answer should have had a body, and the file holds none for it
        self._name, self._assets, self._progress = name, assets, progress
        self._transactions: list[Transaction] = []
        self._asset_keys: dict[int, AssetKey] = {}
        self._skipped: Counter[str] = Counter()
        self._noticed: defaultdict[str, list[int]] = defaultdict(list)
        self._faults: list[str] = []
        self._warnings: list[Diagnostic] = []
        self._decoder = BodyDecoder()
        self._headers: dict[tuple[str, str], tuple[str, str]] = {}

    def add(self, convert: Callable[[Entry], Exchange], entry: Entry, file: str = "") -> None:
        """Take the next entry, which may have a `file` of its own. One that `convert` cannot read is counted."""
        if self._progress and self.entries and not self.entries % _ENTRIES_PER_REPORT:
            self._progress(f"reading {self._name}: {self.entries:,} entries")
        try:
            self._transactions.append(self._transaction(convert(entry)))
        except MalformedError as error:
            self.skip_malformed(error.field, file)
        except SkippedError as skip:
            self.skip(skip.args[0])
        except _WRONG_SHAPE:
            self.skip(reasons.MALFORMED)
        else:
            self.entries += 1

    def skip(self, reason: str) -> None:
        self._skipped[reason] += 1
        if self._skipped[reasons.MALFORMED] > MAX_MALFORMED_ENTRIES:
            message = f"cannot read {self.source.label}: more than {MAX_MALFORMED_ENTRIES:,} entries are malformed"
            raise EnvbuildError(message, "export the capture again")
        if reason in CODE_FOR_SKIP:
            self._noticed[CODE_FOR_SKIP[reason]].append(self.entries)
        self.entries += 1

    def skip_malformed(self, field: str, file: str = "") -> None:
        self._faults.append(f"`{self.field_names.get(field, field)}`" + (f" in {file}" if file else ""))
        self.skip(reasons.MALFORMED)

    def broke(self, problem: object) -> None:
        """Note that the file is damaged; `problem` completes the sentence "the file ..."."""
        self.damage = self.damage or str(problem)

    def warn(self, code: str, message: str, help: str) -> None:
        self._warnings.append(Diagnostic(code, message, str(self.source.path), help=help))

    def finish(self) -> Capture:
        """The capture. Call it once every file is read, when it is settled which asset bodies are kept."""
        ordered = in_start_order([self._with_asset(transaction) for transaction in self._transactions])
        transactions = resolve_revalidations(ordered)
        skipped = self._skipped + Counter({reasons.NOT_MODIFIED: len(ordered) - len(transactions)})
        file = str(self.source.path)
        warnings = [
            notice(code, file, entries, self.entries_pointer, self._faults)
            for code, entries in sorted(self._noticed.items())
        ]
        if self.damage:
            self.warn("damaged-capture", f"the file {self.damage}; its complete entries are kept", "export it again")
        warnings = self._warnings + warnings
        return Capture(self.source.path, self.format, self.entries, transactions, skipped, warnings, self.scenario)

    def _transaction(self, exchange: Exchange) -> Transaction:
        method = exchange.method.strip().upper()
        if method == "CONNECT" and exchange.resource_type != "websocket":
            raise SkippedError(reasons.TUNNEL)
        origin, path, query, userinfo = split_url(exchange.url)
        sent, answered = dict(exchange.request_headers), dict(exchange.response_headers)
        request = self._decoder.content(exchange.request, sent)
        response = self._decoder.content(exchange.response, answered)
        media_type = media_type_of(response.content_type)
        _require_answer(exchange, method, media_type)
        rank = asset_rank(method, path, media_type, exchange.resource_type)
        if exchange.status == 206 and "json" not in media_type and not _is_whole(answered.get("content-range", "")):
            raise SkippedError(reasons.PARTIAL)
        if userinfo and "authorization" not in sent:
            exchange.request_headers.append(_basic_authorization(userinfo))

        request_body = NO_BODY if request.raw == b"" else self._decoder.body(request, exchange.request.size)
        response_body = self._response_body(exchange, method, response, rank)
        if response_body.kind in ("none", "unknown") and _promises_body(method, exchange.status, answered):
            self.lacks_bodies = True
        for flaw in filter(None, (request.flaw, response.flaw)):
            self._noticed[flaw].append(self.entries)
        return Transaction(
            capture=self._name,
            entry=self.entries,
            method=method,
            origin=origin,
            path=path,
            status=exchange.status,
            query=query,
            request_headers=self._kept_headers(exchange.request_headers, sent, request, request_body),
            request_body=request_body,
            response_headers=self._kept_headers(
                exchange.response_headers, answered, response, response_body, keep_length=method == "HEAD"
            ),
            response_body=response_body,
            started=exchange.started,
            elapsed=exchange.elapsed,
            step=exchange.step,
            resource_type=exchange.resource_type,
            cached=exchange.cached,
        )

    def _response_body(self, exchange: Exchange, method: str, content: Content, rank: int | None) -> Body:
        media_type = media_type_of(content.content_type)
        if method == "HEAD" or exchange.status in (204, 205):
            content.flaw = ""
            return Body("none", media_type)
        if rank is None or not content.raw:
            return self._decoder.body(content, exchange.response.size)
        if is_cut_short(content, exchange.response.size):
            content.flaw = CUT_SHORT
        else:
            self._asset_keys[self.entries] = self._assets.offer(content.raw, content.content_type, rank)
        return Body("unknown", media_type)

    def _with_asset(self, transaction: Transaction) -> Transaction:
        key = self._asset_keys.get(transaction.entry)
        if key is None:
            return transaction
        if body := self._assets.get(key):
            return replace(transaction, response_body=body)
        self._noticed[OVER_BUDGET].append(transaction.entry)
        return transaction

    def _kept_headers(
        self,
        headers: list[tuple[str, str]],
        by_name: dict[str, str],
        content: Content,
        body: Body,
        keep_length: bool = False,
    ) -> Pairs:
        """Without what described the old wire bytes, and with the type of the body as it is now."""
        if content.content_type != by_name.get("content-type", "") and body.kind != "none":
            headers = [header for header in headers if header[0] != "content-type"]
            headers.append(("content-type", content.content_type))
        # Most headers repeat in every entry, so each is checked once and then shared.
        shared = self._headers
        kept = [pair for header in headers if (pair := shared.get(header) or self._share(header))[0]]
        if keep_length and by_name.get("content-length"):
            kept.append(("content-length", _clean(by_name["content-length"])))
        if content.still_encoded:
            kept.append(("content-encoding", "gzip"))
        return tuple(kept)

    def _share(self, header: tuple[str, str]) -> tuple[str, str]:
        """The header as it is kept; one that is dropped has no name."""
        name, value = header
        wanted = name not in _WIRE_HEADERS and _HEADER_NAME.fullmatch(name)
        cleaned = _clean(value)
        kept = self._headers[header] = ("", "") if not wanted else header if cleaned == value else (name, cleaned)
        return kept


def _basic_authorization(userinfo: str) -> tuple[str, str]:
    """The header that a client sends for `user:password@` in a URL."""
    credentials = userinfo if ":" in userinfo else f"{userinfo}:"
    return "authorization", f"Basic {base64.b64encode(credentials.encode()).decode()}"


def _clean(header_value: str) -> str:
    return (header_value if header_value.isprintable() else _CONTROL_CHARACTERS.sub(" ", header_value)).strip()


def _require_answer(exchange: Exchange, method: str, media_type: str) -> None:
    if exchange.status == 101 or exchange.resource_type == "websocket":
        raise SkippedError(reasons.WEBSOCKET)
    if media_type == "text/event-stream" or exchange.resource_type == "eventsource":
        raise SkippedError(reasons.EVENT_STREAM)
    if not _METHOD.fullmatch(method):
        raise MalformedError("method")
    if exchange.status > 599:
        raise MalformedError("status")
    if exchange.status < 200:
        raise SkippedError(reasons.NO_ANSWER)


def _is_whole(content_range: str) -> bool:
    span = re.fullmatch(r"bytes 0-(\d{1,15})/(\d{1,15})", content_range)
    return bool(span and int(span[1]) + 1 == int(span[2]))


def _promises_body(method: str, status: int, headers: dict[str, str]) -> bool:
    bodiless = method in ("HEAD", "OPTIONS") or status in (204, 205) or 300 <= status < 400
    return not bodiless and as_size(headers.get("content-length")) != 0


# A reader is given a function that starts a capture, because a bundle holds several.
StartCapture = Callable[[], CaptureBuilder]
