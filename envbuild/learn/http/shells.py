"""Find the documents that a single-page application gives at any of its addresses, and where it gives them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from urllib.parse import urlsplit

from selectolax.lexbor import LexborHTMLParser

from envbuild.capture.browsing.traffic import carries_data, is_page
from envbuild.capture.transaction import Transaction
from envbuild.environments.engine.http.navigation import steps_of
from envbuild.learn.structure.history import History
from envbuild.wire import first

Steps = tuple[str, ...]
_NONCE = re.compile(rb"""\snonce=["'][^"']*["']""")
_MOST_WORDS = 5  # "Loading, please wait"


@dataclass(eq=False)
class Shell:
    loads: list[Transaction] = field(default_factory=list)  # the navigations that got it
    moved_to: set[Steps] = field(default_factory=set)  # where its script took the tab without another navigation
    reads_data: bool = False

    @property
    def addresses(self) -> set[Steps]:
        return {steps_of(each.path) for each in self.loads} | self.moved_to


def find_shells(history: History, transactions: list[Transaction], shows_entity: Callable[[str], bool]) -> list[Shell]:
    """A shell was at several addresses, shows no entity, and fetches its data."""
    candidates = [each for each in _documents(transactions) if each.reads_data and len(each.addresses) > 1]
    routes = {each.cite: each.route for each in history.exchanges} if candidates else {}
    shells = []
    for shell in candidates:
        text = shell.loads[0].response_body.data
        # One route's pages are also alike while they have nothing to list, and a script may move on from any page.
        shared = len({routes[each.cite] for each in shell.loads if each.cite in routes}) > 1
        page = LexborHTMLParser(text)
        is_application = page.css_first("script") is not None and page.css_first("input[type=password]") is None
        if is_application and (shared or _is_blank(page, shell)) and not shows_entity(text):
            shells.append(shell)
    return shells


def _documents(transactions: list[Transaction]) -> list[Shell]:
    documents: dict[bytes, Shell] = defaultdict(Shell)
    shown: dict[str, Shell] = {}  # by capture
    # A frame or a worker is a referrer too, but it was fetched.
    fetched = {each.path for each in transactions if each.method == "GET" and each.status < 300}
    for real in transactions:
        if is_page(real):
            shown.pop(real.capture, None)
            if (real.method, real.status, real.response_body.kind) == ("GET", 200, "text"):
                shown[real.capture] = documents[_NONCE.sub(b"", real.response_body.raw)]
                shown[real.capture].loads.append(real)
        elif (document := shown.get(real.capture)) and real.status < 300 and carries_data(real):
            document.reads_data = True
            path = _referring_path(real, document.loads[-1].origin)
            # A bare origin may be all that the referrer policy lets out.
            if path not in fetched and steps_of(path):
                document.moved_to.add(steps_of(path))
    return list(documents.values())


def _referring_path(real: Transaction, origin: str) -> str:
    referrer = first(real.request_headers, "referer") or ""
    return urlsplit(referrer).path if referrer.startswith(f"{origin}/") else ""


def _is_blank(page: LexborHTMLParser, shell: Shell) -> bool:
    """Whether it has nothing to read and nothing of its own address, so that it could stand at another."""
    text, own = shell.loads[0].response_body.data, {each.path for each in shell.loads if not each.path.endswith("/")}
    if any(re.search(rf"{re.escape(path)}(?![\w/.-])", text) for path in own):
        return False
    page.strip_tags(["script", "style", "noscript", "template"])
    return len(page.body.text(separator=" ").split() if page.body else ()) <= _MOST_WORDS


def shell_places(shells: list[Shell], transactions: list[Transaction]) -> dict[str, str | None]:
    """By path: the evidence of the shell that is given there and below, or None where something else is."""
    places: dict[Steps, str | None] = {}
    for shell in shells:
        own, addresses = {each.cite for each in shell.loads}, shell.addresses
        document = shell.loads[0].response_body.raw  # A script that fetches an unknown path gets it too.
        others = [each for each in transactions if each.cite not in own and each.response_body.raw != document]
        pages = {steps_of(each.path) for each in others if _is_another_page(each)}
        pages |= {address for other in shells if other is not shell for address in other.addresses}
        shared = takewhile(lambda alike: len(set(alike)) == 1, zip(*addresses, strict=False))
        roots = set(_undisputed(tuple(alike[0] for alike in shared), addresses, pages))
        places |= dict.fromkeys(roots, shell.loads[0].cite)
        branches = {address[:depth] for address in addresses for depth in range(len(address) + 1)}
        for steps in {steps_of(each.path) for each in others} - branches:
            fork = next(steps[:depth] for depth in range(len(steps) + 1) if steps[:depth] not in branches)
            if any(_is_under(fork, root) for root in roots):
                places.setdefault(fork, None)
    return {"/" + "/".join(steps): places[steps] for steps in sorted(places)}


def _is_another_page(real: Transaction) -> bool:
    """A page of the server's own, or its refusal of an address, shows that it tells addresses apart there."""
    navigates = (first(real.request_headers, "sec-fetch-dest") or real.resource_type) == "document"
    return real.method == "GET" and (is_page(real) or (navigates and real.status in (404, 410)))


def _undisputed(root: Steps, addresses: set[Steps], pages: set[Steps]) -> Iterator[Steps]:
    """The widest paths, at or under `root`, that hold some of the addresses and no other page."""
    waiting = [root]
    while waiting:
        path = waiting.pop()
        if any(_is_under(page, path) for page in pages):
            waiting += {each[: len(path) + 1] for each in addresses if _is_under(each, path) and each != path}
        else:
            yield path


def _is_under(steps: Steps, root: Steps) -> bool:
    return steps[: len(root)] == root
