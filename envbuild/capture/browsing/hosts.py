"""What a host name alone says about an origin."""

import ipaddress
import re
from functools import cache, lru_cache
from typing import Any
from urllib.parse import urlsplit

# Hosts that take reports or serve a browser's own needs. Others of the kind are told by how a page uses them.
_COLLECTORS = re.compile(
    r"(?:^|\.)(?:google-analytics\.com|analytics\.google\.com|googletagmanager\.com|doubleclick\.net"
    r"|googlesyndication\.com|googleadservices\.com|(?:safebrowsing|update|content-autofill)\.googleapis\.com"
    r"|segment\.(?:io|com)|mixpanel\.com|amplitude\.com|heapanalytics\.com|hotjar\.(?:com|io)|fullstory\.com"
    r"|clarity\.ms|ingest\.(?:\w+\.)?sentry\.io|nr-data\.net|browser-intake-[\w-]+\.(?:com|eu)|i\.posthog\.com"
    r"|plausible\.io|cloudflareinsights\.com|connect\.facebook\.net|bat\.bing\.com|intercom\.io"
    r"|launchdarkly\.com|(?:telemetry|services)\.mozilla\.(?:org|com))$"
    r"|^(?:analytics|telemetry|beacons?|tracking|tracker|pixel|collect(?:or)?|rum)\."
)


@lru_cache(maxsize=4096)
def host_of(origin: str) -> str:
    return urlsplit(origin).hostname or ""


def is_collector(origin: str) -> bool:
    return bool(_COLLECTORS.search(host_of(origin)))


def is_loopback(origin: str) -> bool:
    host = host_of(origin)
    address = _address(host)
    return address.is_loopback or address.is_unspecified if address else host == "localhost"


def is_named(origin: str) -> bool:
    """Whether the host is a domain name. Ports of one machine, unlike hosts of one domain, are often unrelated."""
    return "." in host_of(origin) and not _address(host_of(origin))


@lru_cache(maxsize=4096)
def site_of(origin: str) -> str:
    """What origins of one owner share: the registrable domain, or the machine."""
    host = host_of(origin)
    if is_loopback(origin) or host.endswith(".localhost"):
        return "localhost"
    return (_public_suffixes().privatesuffix(host) or host) if is_named(origin) else host


def server_of(origin: str) -> str:
    """The origin, with every spelling of this machine made one."""
    parts = urlsplit(origin)
    return f"{parts.scheme}://localhost:{parts.port}" if is_loopback(origin) else origin


def folder_name(origin: str) -> str:
    """A name for the application at `origin` that is safe as a folder's."""
    host = "localhost" if is_loopback(origin) else host_of(origin).removeprefix("www.")
    port = urlsplit(origin).port
    return re.sub(r"[^a-z0-9]+", "-", f"{host[:80]}-{port or ''}").strip("-") or "application"


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


@cache
def _public_suffixes() -> Any:
    from publicsuffixlist import PublicSuffixList  # Only a capture with several origins pays for loading it.

    return PublicSuffixList()
