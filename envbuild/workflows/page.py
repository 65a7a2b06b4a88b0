"""The forms, meta tags and links of an HTML page."""

from dataclasses import dataclass
from functools import cached_property
from urllib.parse import unquote, urljoin, urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode


@dataclass(frozen=True, slots=True)
class Control:
    name: str
    type: str  # an input's type, `textarea`, `select` or `submit`
    value: str | None  # what the form sends if nobody touches it
    required: bool
    form: int  # tells one form's controls from another's; 0 outside any
    action: str  # the path that its form is sent to


def path_of(url: str, base: str = "/") -> str:
    """The path that `url` leads to from the page at `base`, or "" when it is no address."""
    try:
        return urlsplit(urljoin(base, url)).path or "/"
    except ValueError:
        return ""


def same_path(one: str, other: str) -> bool:
    return unquote(one).rstrip("/") == unquote(other).rstrip("/")


class Page:
    def __init__(self, html: str, path: str) -> None:
        self._tree = LexborHTMLParser(html)
        self._path = path

    @cached_property
    def controls(self) -> list[Control]:
        return [
            self._control(node) for node in self._tree.css("input[name], textarea[name], select[name], button[name]")
        ]

    def field(self, name: str, action: str | None = None) -> str | None:
        named = (control for control in self.controls if control.name == name and control.value is not None)
        return next((control.value for control in named if action is None or same_path(control.action, action)), None)

    @cached_property
    def meta(self) -> dict[str, str]:
        tags = reversed(self._tree.css("meta[name][content]"))
        return {tag.attributes["name"] or "": tag.attributes["content"] or "" for tag in tags}

    @cached_property
    def links(self) -> list[str]:
        nodes = self._tree.css("a[href], form[action]")
        return [node.attributes.get("href") or node.attributes.get("action") or "" for node in nodes]

    def _control(self, node: LexborNode) -> Control:
        attributes = node.attributes
        kind = (attributes.get("type") or "text").lower() if node.tag == "input" else node.tag or ""
        value: str | None = attributes.get("value") or ""
        if kind == "textarea":
            value = node.text().replace("\n", "\r\n")  # as a browser sends it
        elif kind == "select":
            option = node.css_first("option[selected]") or node.css_first("option")
            value = None if option is None else option.attributes.get("value", option.text(strip=True)) or ""
        elif kind in ("checkbox", "radio"):
            value = attributes.get("value", "on") if "checked" in attributes else None
        form = node.parent
        while form is not None and form.tag != "form":
            form = form.parent
        return Control(
            attributes["name"] or "",
            "submit" if kind in ("button", "image") else kind,
            value,
            "required" in attributes or attributes.get("aria-required") == "true",
            form.mem_id if form else 0,
            path_of(form.attributes.get("action") or "", self._path) if form else "",
        )
