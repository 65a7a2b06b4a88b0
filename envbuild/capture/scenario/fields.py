"""The checked strings and numbers that a scenario is made of. No message repeats the value it refuses."""

import ipaddress
import re
from pathlib import PurePosixPath, PureWindowsPath
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field

from envbuild.capture.scenario.urls import origin_of, without_userinfo

ID_PATTERN = r"[A-Za-z][A-Za-z0-9._-]*"
HEADER_TEXT = re.compile(r"[\t\x20-\x7e\x80-\xff]*")
MAX_SAFE_INTEGER = 2**53 - 1

BROWSER_HEADERS = re.compile(
    "proxy-.*|sec-.*|accept-charset|accept-encoding|access-control-request-(headers|method)|connection|content-length"
    "|cookie2?|date|dnt|expect|host|keep-alive|origin|referer|set-cookie|te|trailer|transfer-encoding|upgrade"
    "|user-agent|via",
    re.IGNORECASE,
)


def _matching(pattern: str, message: str) -> tuple[Any, Any]:
    """A pattern that editors see in the JSON Schema, and that fails with words in place of the pattern."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(message)
        return text

    return AfterValidator(check), Field(json_schema_extra={"pattern": f"^{pattern}$"})


def _web_url(url: str) -> str:
    if origin_of(url) is None or not url.lower().startswith(("http://", "https://")):
        raise ValueError("must be an http:// or https:// URL with a host")
    if without_userinfo(url) != url:
        raise ValueError("must not hold a user name or password; sign in with a declared secret")
    return url


def _origin(url: str) -> str:
    parts = urlsplit(_web_url(url))
    if parts.path not in ("", "/") or parts.query or parts.fragment:
        raise ValueError("must be an origin, such as https://example.com, without a path or query")
    return origin_of(url) or url


def _loopback_endpoint(url: str) -> str:
    if origin_of(url) is None or without_userinfo(url) != url or "\\" in url:
        raise ValueError("must be a URL such as http://127.0.0.1:9222")
    parts = urlsplit(url)
    try:
        loopback = parts.hostname == "localhost" or ipaddress.ip_address(parts.hostname or "").is_loopback
    except ValueError:
        loopback = False
    if not loopback or not parts.port:
        raise ValueError("must be a loopback address with a port, such as http://127.0.0.1:9222")
    return url


def _absolute(path: str) -> str:
    if "\0" in path or not (PurePosixPath(path).is_absolute() or PureWindowsPath(path).is_absolute()):
        raise ValueError("must be an absolute path")
    return path


def _same_origin_path(path: str) -> str:
    # A browser drops tabs and line breaks before it parses, so "/\t/host" names another origin.
    if not path.startswith("/") or re.match(r"/[\t\r\n]*[/\\]", path):
        raise ValueError("must start with a single /, so that it stays on the start URL's origin")
    return path


def _settable_header(name: str) -> str:
    if BROWSER_HEADERS.fullmatch(name):
        raise ValueError(f"the browser sets {name} itself, and a page cannot")
    return name


def whole(value: Any) -> Any:
    """JSON has one kind of number, so `5000.0` is an integer."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _not_redirect(status: int) -> int:
    if 300 <= status < 400:
        raise ValueError("must not be a 3xx status: request steps follow no redirects")
    return status


Id = Annotated[str, *_matching(ID_PATTERN, "must start with a letter and hold only letters, digits, '.', '_' and '-'")]
Pointer = Annotated[str, *_matching(r"(/[\s\S]*)?", 'must be a JSON pointer: "" or text that starts with /')]
Variable = Annotated[str, *_matching(r"[^=\x00]+", "must be the name of an environment variable, without '='")]
HeaderText = Annotated[str, *_matching(HEADER_TEXT.pattern, "holds a character that a header cannot carry")]
HeaderName = Annotated[
    str, *_matching(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+", "must be a header name"), AfterValidator(_settable_header)
]
Text = Annotated[str, Field(min_length=1)]
WebUrl = Annotated[str, AfterValidator(_web_url)]
Origin = Annotated[str, AfterValidator(_origin)]
LoopbackUrl = Annotated[str, AfterValidator(_loopback_endpoint)]
AbsolutePath = Annotated[str, AfterValidator(_absolute)]
RequestPath = Annotated[str, AfterValidator(_same_origin_path)]
Milliseconds = Annotated[int, Field(ge=1, le=2**31 - 1), BeforeValidator(whole)]
Positive = Annotated[int, Field(ge=1, le=MAX_SAFE_INTEGER), BeforeValidator(whole)]
Status = Annotated[int, Field(ge=100, le=599), BeforeValidator(whole), AfterValidator(_not_redirect)]
Method = Literal["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"]
ArtifactName = Literal["screenshot", "dom", "accessibility", "url", "history", "storage"]
EventFamily = Literal["console", "page-errors", "network", "websockets", "frames", "workers", "popups", "downloads"]
Role = Literal[
    "button", "checkbox", "combobox", "dialog", "link", "listbox", "menuitem",
    "option", "radio", "slider", "spinbutton", "switch", "tab", "textbox",
]  # fmt: skip
