"""Decide which origins are applications, which serve one of those, and which are third parties."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from envbuild.capture.browsing.hosts import is_collector, is_named, server_of, site_of
from envbuild.capture.browsing.traffic import caller_of, carries_data, is_asset, is_page
from envbuild.capture.transaction import Transaction

_IDENTIFIER = re.compile(r"[^/]*\d[^/]*")


@dataclass(slots=True)
class _Profile:
    """How the captures use one origin."""

    origin: str
    routes: set[tuple[str, str]] = field(default_factory=set)  # of calls that carry data, so polling counts once
    calls: int = 0
    pages: int = 0
    assets: int = 0
    redirects: int = 0
    visited: bool = False  # a page of it was opened directly, not through another origin's link or frame
    fronts_an_api: bool = False  # its pages are what calls another origin for data
    edits: bool = False  # it took a call that makes, changes or deletes something
    callers: Counter[str] = field(default_factory=Counter)  # the other origins whose pages called it

    @property
    def weight(self) -> tuple[bool, int, int, int]:
        return self.visited, len(self.routes), self.pages, self.calls


def find_owners(captures: Sequence[Sequence[Transaction]]) -> dict[str, str]:
    """For each origin that belongs to an application, that application's main origin."""
    origins = sorted({transaction.origin for capture in captures for transaction in capture})
    if len(origins) <= 1:
        return {origin: origin for origin in origins}
    profiles = {origin: _Profile(origin) for origin in origins}
    leads = {_observe(capture, profiles) for capture in captures if capture}
    for profile in profiles.values():
        if profile.callers and profile.routes and not is_collector(profile.origin):
            front = profiles[profile.callers.most_common(1)[0][0]]
            front.fronts_an_api |= len(profile.routes) > 1 or site_of(profile.origin) == site_of(front.origin)
    owners: dict[str, str] = {}  # by server, so that `localhost` and `127.0.0.1` are one
    members: defaultdict[str, list[_Profile]] = defaultdict(list)
    # Pages first, then the heaviest, so that whoever calls an origin is placed before it.
    for profile in sorted(profiles.values(), key=lambda p: (p.pages > 0, not p.callers, p.weight), reverse=True):
        callers = (owners.get(server_of(origin)) for origin, _ in profile.callers.most_common())
        caller = next(filter(None, callers), None)
        if server_of(profile.origin) in owners:
            owner = owners[server_of(profile.origin)]
        elif caller and _serves(profile, members[caller]):
            owner = caller
        elif profile.origin in leads or _stands_alone(profile):
            owner = profile.origin
        else:
            continue
        owners[server_of(profile.origin)] = owner
        members[owner].append(profile)
    return {origin: owners[server_of(origin)] for origin in origins if server_of(origin) in owners}


def _observe(capture: Sequence[Transaction], profiles: dict[str, _Profile]) -> str:
    """Add one capture to the profiles, and return the origin that it is mostly about."""
    page = ""
    uncredited: Counter[str] = Counter()
    present = dict.fromkeys(transaction.origin for transaction in capture)
    for transaction in capture:
        profile, caller = profiles[transaction.origin], caller_of(transaction)
        profile.calls += 1
        profile.assets += is_asset(transaction)
        profile.redirects += 300 <= transaction.status < 400
        if carries_data(transaction):
            profile.routes.add((transaction.method, _IDENTIFIER.sub("*", transaction.path)))
            profile.edits |= transaction.method in ("PUT", "PATCH", "DELETE") or transaction.status == 201
        if is_page(transaction):
            profile.pages += 1
            profile.visited |= not page or not caller
            page = transaction.origin
        elif caller and caller not in present:  # The export left the pages out.
            uncredited[transaction.origin] += 1
        elif (caller or page) not in ("", transaction.origin):
            profile.callers[caller or page] += 1
    lead = _lead(profiles[origin] for origin in present)
    for origin in present:
        siblings = not page and is_named(origin) and site_of(origin) == site_of(lead)
        if origin != lead and (uncredited[origin] or siblings):
            profiles[origin].callers[lead] += uncredited[origin] or 1
    return lead


def _lead(profiles: Iterable[_Profile]) -> str:
    def claim(profile: _Profile) -> tuple[bool, bool, tuple[bool, int, int, int]]:
        return not is_collector(profile.origin), profile.redirects < profile.calls, profile.weight

    return max(profiles, key=claim).origin


def _serves(profile: _Profile, application: list[_Profile]) -> bool:
    """Whether an origin that the application calls is its own API or file server."""
    if profile.pages or is_collector(profile.origin):
        return False
    if any(site_of(profile.origin) == site_of(member.origin) for member in application):
        return bool(profile.routes) or profile.assets > profile.redirects
    # On another site, it must be where the application's data lives.
    own_routes = sum(len(member.routes) for member in application)
    edited_only_here = profile.edits and not any(member.edits for member in application)
    return len(profile.routes) > own_routes or (edited_only_here and len(profile.routes) > 1)


def _stands_alone(profile: _Profile) -> bool:
    """Whether an origin that no capture is mostly about is an application all the same."""
    if is_collector(profile.origin):
        return False
    if profile.pages:
        return bool(profile.routes) or profile.fronts_an_api
    return not profile.callers and (len(profile.routes) > 1 or (profile.edits and bool(profile.routes)))
