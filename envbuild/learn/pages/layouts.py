"""The templates of a session's pages, and of the messages that its writes leave on the next page."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial

from envbuild.codecs.pages.induction import Induction
from envbuild.codecs.pages.keys import keys_in
from envbuild.codecs.pages.nodes import FRAGMENT, Node
from envbuild.codecs.pages.parts import Block, Piece
from envbuild.codecs.pages.texts import Live
from envbuild.learn.pages.session import Page, Session, Visit
from envbuild.learn.priors.lists import turns_pages

_SHORTEST_NAME = 3
_ERROR = re.compile(r' class="[^"]*(?:error|danger)')


@dataclass(eq=False)
class Layout:
    """One template. A row of `block` is about the visit at its `page`."""

    visits: list[Visit]
    block: Block
    pieces: list[Piece]
    pages: list[Page] = field(default_factory=list)  # empty for a message


@dataclass
class Refused:
    """A write that led on as if it had been taken, to a page with an error."""

    write: Visit
    text: str
    message: Layout


@dataclass
class Layouts:
    pages: list[Layout]
    messages: list[Layout]
    refusals: list[Refused]
    answers: list[Layout]  # the fragments that writes are answered with
    live: Live


def find_layouts(session: Session) -> Layouts:
    groups: dict[tuple[str, str, str], list[Page]] = defaultdict(list)
    whole = {each.form.route for each in session.pages if each.root.tag != FRAGMENT}
    for page in session.pages:
        # One route has one template, so its fragments are left to their recordings where it also has pages.
        groups[page.form.route] += [] if page.root.tag == FRAGMENT and page.form.route in whole else [page]
    # A list that shows something typed also shows the names of what was there before.
    changing = [pages for pages in groups.values() if len({each.visit.epoch for each in pages}) > 1]
    drafts = (_layout(pages, set(session.typed), {}) for pages in changing)
    names = {name for draft in drafts for name in _names_beside(draft.block, session)}
    # What nearly every page shows, such as the user's own name, is part of the frame.
    values = {*session.typed, *(name for name in names if not _is_everywhere(name, session.pages))}
    shown: dict[Visit, Node] = {}
    layouts = [_layout(pages, values, shown) for pages in groups.values()]
    refused = {write: node for write, node in shown.items() if _ERROR.search(node.html)}
    shown = {write: node for write, node in shown.items() if write not in refused}
    refused = {write: node for write, node in refused.items() if write in session.writes}
    messages = _about_writes(shown, values)
    refusals = [
        Refused(write, node.text.strip(), _about_one_route([write], refused, values)) for write, node in refused.items()
    ]
    return Layouts(layouts, messages, refusals, _about_writes(session.fragments, values), Live(values))


def _about_writes(shown: dict[Visit, Node], values: set[str]) -> list[Layout]:
    by_route: dict[tuple[str, str, str], list[Visit]] = defaultdict(list)
    for write in sorted(shown, key=lambda each: each.epoch):
        by_route[write.route].append(write)
    return [_about_one_route(writes, shown, values) for writes in by_route.values()]


def _is_everywhere(name: str, pages: list[Page]) -> bool:
    return sum(name in each.root.text for each in pages) > 0.95 * len(pages)


def _layout(pages: list[Page], values: set[str], messages: dict[Visit, Node]) -> Layout:
    paging = {name for each in pages for name in each.visit.call.query if turns_pages(name)}
    live = Live(values, lambda at: {key for _, key in pages[at].form.keys}, paging, pages[0].visit.addresses)
    induction = Induction(live, partial(_follow_writes, pages), forms=any(each.is_refusal for each in pages))
    block, pieces = induction.template([each.root for each in pages])
    messages |= {write: node for at, node in induction.messages.items() if (write := pages[at].after)}
    return Layout([each.visit for each in pages], block, [pages[0].doctype, *pieces], pages)


def _follow_writes(pages: list[Page], showing: set[int]) -> bool:
    """Whether those pages, and no later look at the same address, show it, each straight after a write."""
    again = any(
        pages[at].visit.real.path == each.visit.real.path and pages[at].visit.epoch == each.visit.epoch
        for at in showing
        for each in pages[at + 1 : at + 3]
    )
    return all(pages[at].after for at in showing) and (again or len(showing) > 1)


def _names_beside(block: Block, session: Session) -> set[str]:
    found: set[str] = set()
    for inner in block.lists:
        found |= _names_beside(inner, session)
        for slot in inner.slots:
            texts = {each for each in slot.values.values() if type(each) is str and len(each) >= _SHORTEST_NAME}
            owners = {(row.key, value) for row, value in slot.values.items() if value in texts}
            if len(owners) == len(texts) and any(each in session.typed for each in texts):
                found |= texts
    return found


def _about_one_route(writes: list[Visit], shown: dict[Visit, Node], values: set[str]) -> Layout:
    nodes = [shown[each] for each in writes]
    addresses = writes[0].addresses

    def keys(at: int) -> set[str]:
        return {*(key for _, key in writes[at].keys), *keys_in(nodes[at].html, addresses).values()}

    live = Live(values, keys, (), addresses)
    return Layout(writes, *Induction(live).template(nodes))
