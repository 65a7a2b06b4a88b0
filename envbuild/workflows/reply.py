"""An answer, live or recorded, and what can be extracted from it."""

from dataclasses import dataclass
from functools import cached_property
from urllib.parse import parse_qsl, unquote, urlsplit

from envbuild import pointers
from envbuild.jsontypes import Json
from envbuild.wire import Body, Pairs, first
from envbuild.workflows.model import Extraction
from envbuild.workflows.page import Page, path_of
from envbuild.workflows.template import Lookup, as_text, render_text

REDIRECTS = (301, 302, 303, 307, 308)


@dataclass(frozen=True)
class Reply:
    path: str  # of the request that it answers
    status: int
    headers: Pairs
    body: Body

    @cached_property
    def text(self) -> str:
        return str(self.body.data) if self.body.kind == "text" else self.body.raw.decode(errors="replace")

    @cached_property
    def page(self) -> Page:
        return Page(self.text, self.path)

    @property
    def location(self) -> str | None:
        return first(self.headers, "location")

    @property
    def redirect_path(self) -> str | None:
        return path_of(self.location, self.path) if self.status in REDIRECTS and self.location else None

    def at(self, pointer: str) -> Json:
        """The JSON value at `pointer`, or None."""
        return pointers.resolve(self.body.data, pointer) if self.body.kind == "json" else None


def extract(extraction: Extraction, reply: Reply, lookup: Lookup) -> Json:
    """The value, or None when the answer does not hold it."""
    value = _source(extraction, reply, lookup)
    if value is None:
        return None
    if extraction.after or extraction.before:
        return _between(as_text(value), extraction.after, extraction.before)
    if extraction.query is not None:
        return query_of(as_text(value)).get(extraction.query)
    if extraction.segment is not None:
        segments = path_of(as_text(value), reply.path).strip("/").split("/")
        return unquote(segments[extraction.segment]) if -len(segments) <= extraction.segment < len(segments) else None
    return value


def describe(extraction: Extraction) -> str:
    sources = {
        f"a value at {extraction.pointer!r} in the JSON": extraction.pointer,
        f"the header {extraction.header}": extraction.header,
        f"the form field {extraction.field!r}": extraction.field,
        f"the meta tag {extraction.meta!r}": extraction.meta,
        f"a link with {', '.join(extraction.link or ())} as given": extraction.link,
    }
    source = next((wording for wording, given in sources.items() if given is not None), "text")
    return source + (f" after {extraction.after!r}" if extraction.after else "")


def query_of(url: str) -> dict[str, str]:
    try:
        return dict(parse_qsl(urlsplit(url).query))
    except ValueError:
        return {}


def _source(extraction: Extraction, reply: Reply, lookup: Lookup) -> Json:
    if extraction.pointer is not None:
        return reply.at(extraction.pointer)
    if extraction.header is not None:
        return first(reply.headers, extraction.header.lower())
    if extraction.field is not None:
        return reply.page.field(extraction.field, extraction.form and render_text(extraction.form, lookup))
    if extraction.meta is not None:
        return reply.page.meta.get(extraction.meta)
    if extraction.link is not None:
        wanted = {name: render_text(value, lookup) for name, value in extraction.link.items()}
        return next((link for link in reply.page.links if wanted.items() <= query_of(link).items()), None)
    return reply.text.strip() or None


def _between(text: str, after: str | None, before: str | None) -> str | None:
    if after:
        text = text.partition(after)[2]
    if before:
        text = text.partition(before)[0] if before in text else ""
    return text or None
