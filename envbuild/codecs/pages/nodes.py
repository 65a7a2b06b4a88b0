"""A parsed page. Children are read when they are first needed, since most of a page never varies."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from html import escape

from selectolax.lexbor import LexborHTMLParser, LexborNode

TEXT, FRAGMENT = "-text", "-fragment"
RAW_TEXT = frozenset({"script", "style"})
VERBATIM = frozenset({"pre", "textarea", *RAW_TEXT})
_SPACE = " \t\n\r\f"
_REQUIRED = "[required], [aria-required=true]"
_DOCTYPE = re.compile(r"\s*(<!doctype[^>]*>)", re.IGNORECASE)


class Node:
    """An element, or a text without the space around it. `lead` and `trail` stand for that space."""

    def __init__(self, parsed: LexborNode, lead: str = "", verbatim: bool = False) -> None:
        self._parsed, self.tag, self.lead, self.trail = parsed, parsed.tag or "", lead, ""
        self._verbatim = verbatim or self.tag in VERBATIM
        self.html = (parsed.text_content if self.tag == TEXT else parsed.html) or ""
        if self.tag == TEXT and not verbatim:
            whole, self.html = self.html, self.html.strip(_SPACE)
            self.lead = lead or _space(whole[: len(whole) - len(whole.lstrip(_SPACE))])
            self.trail = _space(whole[len(whole.rstrip(_SPACE)) :])

    @cached_property
    def attributes(self) -> dict[str, str]:
        return {} if self.tag == TEXT else {name: value or "" for name, value in self._parsed.attributes.items()}

    @cached_property
    def classes(self) -> frozenset[str]:
        return frozenset(self.attributes.get("class", "").split())

    @cached_property
    def text(self) -> str:
        return self.html if self.tag == TEXT else self._parsed.text()

    @cached_property
    def children(self) -> list["Node"]:
        return _nodes(self._parsed.iter(include_text=True), self._verbatim)

    @cached_property
    def outline(self) -> frozenset[str]:
        """The kinds of element that it has, each with its parent's."""
        return frozenset(
            f"{each.parent and each.parent.tag} {each.tag} {each.attributes.get('name') or ''}"
            for each in self._all("*")
        )

    @cached_property
    def controls(self) -> frozenset[str]:
        """The names of those that a person can change."""
        found = self._all("input[name]:not([type=hidden]), select[name], textarea[name]")
        return frozenset(each.attributes["name"] or "" for each in found)

    def optional_texts(self, sent: Collection[str]) -> set[str]:
        """Of the form that sends those names, if it marks any as required: the texts that it does not."""
        for form in self._all("form"):
            texts = form.css("textarea[name], input[name]:not([type]), input[name][type=text]")
            if texts and all(each.attributes["name"] in sent for each in texts) and form.css(_REQUIRED):
                return {each.attributes["name"] or "" for each in texts if not each.css_matches(_REQUIRED)}
        return set()

    def links(self) -> Iterator[tuple[str, str]]:
        """Where each stands, by the elements around it, and its address."""
        for link in self._all("a[href], form[action]"):
            around, outer = [], link.parent
            while outer:
                around.append(outer.tag)
                outer = outer.parent
            yield repr(around), link.attributes.get("href") or link.attributes.get("action") or ""

    def _all(self, selector: str) -> list[LexborNode]:
        return self._parsed.css(selector)

    def options(self, which: str = "") -> dict[str, str]:
        """A `select`'s labels, by value. `which` is a CSS condition."""
        labelled = ((each, each.text().strip()) for each in self._parsed.css(f"option{which}"))
        return {each.attributes.get("value", label) or "": label for each, label in labelled}


class Fragment(Node):
    """Markup that a script puts into a page. It has no element of its own."""

    def __init__(self, text: str) -> None:
        # A template's content may be anything, such as rows without their table.
        first = LexborHTMLParser(text, is_fragment=True, fragment_tag="template").root
        self.tag, self.lead, self.trail, self.attributes = FRAGMENT, "", "", {}
        self.children = _nodes(first.iter(include_text=True) if first else (), False)
        self.html = "".join(
            each.lead + (escape(each.html) if each.tag == TEXT else each.html) for each in self.children
        )
        self.text = "\n".join(each.text for each in self.children)

    def _all(self, selector: str) -> list[LexborNode]:
        return [found for each in self.children if each.tag != TEXT for found in each._all(selector)]


def parse(text: str) -> tuple[str, Node]:
    """The doctype and the root."""
    doctype = _DOCTYPE.match(text)
    root = LexborHTMLParser(text).root if doctype or "<html" in text[:2000].lower() else None
    return doctype[1] if doctype else "", Node(root) if root else Fragment(text)


def _nodes(siblings: Iterable[LexborNode], verbatim: bool) -> list[Node]:
    found: list[Node] = []
    space = ""
    for parsed in siblings:
        if parsed.tag == TEXT and not verbatim and not (parsed.text_content or "").strip(_SPACE):
            space = _space(space + (parsed.text_content or ""))
        elif parsed.tag != "-comment":
            found.append(Node(parsed, space, verbatim))
            space = ""
    if found:
        found[-1].trail = found[-1].trail or space
    return found


def _space(text: str) -> str:
    return "\n" if "\n" in text else " " if text else ""
