"""A parsed page. Children are read when they are first needed, since most of a page never varies."""

import re
from functools import cached_property

from selectolax.lexbor import LexborHTMLParser, LexborNode

TEXT = "-text"
RAW_TEXT = frozenset({"script", "style"})
VERBATIM = frozenset({"pre", "textarea", *RAW_TEXT})
_SPACE = " \t\n\r\f"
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
        found: list[Node] = []
        space = ""
        for parsed in self._parsed.iter(include_text=True):
            if parsed.tag == TEXT and not self._verbatim and not (parsed.text_content or "").strip(_SPACE):
                space = _space(space + (parsed.text_content or ""))
            elif parsed.tag != "-comment":
                found.append(Node(parsed, space, self._verbatim))
                space = ""
        if found:
            found[-1].trail = found[-1].trail or space
        return found

    def options(self, which: str = "") -> dict[str, str]:
        """A `select`'s labels, by value. `which` is a CSS condition."""
        labelled = ((each, each.text().strip()) for each in self._parsed.css(f"option{which}"))
        return {each.attributes.get("value", label) or "": label for each, label in labelled}


def parse(text: str) -> tuple[str, Node] | None:
    """A whole document's doctype and root. None for a fragment, which the parser would wrap in a document."""
    doctype, root = _DOCTYPE.match(text), LexborHTMLParser(text).root
    if root is None or not (doctype or "<html" in text[:2000].lower()):
        return None
    return doctype[1] if doctype else "", Node(root)


def _space(text: str) -> str:
    return "\n" if "\n" in text else " " if text else ""
