"""Compare two pages by what a person sees and what their forms would send. Markup and addresses do not count."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from difflib import SequenceMatcher
from itertools import zip_longest

from selectolax.lexbor import LexborHTMLParser, LexborNode

from envbuild.capture.secrets.standins import ANY_STAND_IN
from envbuild.capture.transaction import Transaction
from envbuild.codecs.bodies import decode_body
from envbuild.environments.engine.messages import Answer
from envbuild.environments.model import Model
from envbuild.environments.verify.agreement import Agreement, Place, paired_pieces
from envbuild.graph.places import is_html
from envbuild.jsontypes import JsonObject

_UNSEEN = frozenset({"script", "style", "template", "noscript", "textarea", "-comment"})
_INLINE = re.compile("a|abbr|b|cite|code|del|em|font|i|img|ins|kbd|label|mark|q|s|small|span|strong|su[bp]|time|u")
_PLAIN_NAME = re.compile(r"[A-Za-z_][A-Za-z_.\[\]-]{0,39}")
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\.?"
_HOUR = r"(?:\d\d?(?::\d\d){0,2} ?[AaPp]\.?[Mm]\b\.?|\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?)"
_DATE = rf"(?:\d{{4}}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{{4}}|{_MONTH} \d\d?,? \d{{4}}|\d\d? {_MONTH},? \d{{4}})"
_AGO = r"(?:(?:\d+|an?) (?:second|minute|hour|day|week|month|year)s?,? ){1,2}ago\b|just now\b"
_TIME = re.compile(rf"\b({_DATE}(?:(?:T|,? |,? at )(?:{_HOUR}|noon|midnight))?|{_HOUR}|{_AGO})")


@dataclass
class Seen:
    """What is judged of a page."""

    lines: list[tuple[str, str]] = field(default_factory=list)  # each after the tag of its block
    controls: dict[str, list[str]] = field(default_factory=dict)  # the values of all that have a name
    links: list[tuple[str, str]] = field(default_factory=list)  # each address after its text


def is_page(model: Model, real: Transaction) -> bool:
    """Without a template there is no rule for a page, and so none to judge. Nobody sees the body of a redirect."""
    is_seen = real.method != "HEAD" and not 300 <= real.status < 400
    return bool(model.templates) and is_seen and is_html(real.response_body)


def seen_in(real: Transaction, answer: Answer) -> tuple[Seen, Seen]:
    ours = decode_body(answer.body, answer.header("content-type") or "")
    return read_page(real.response_body.data), read_page(ours.data if ours.kind == "text" else "")


def read_page(text: str) -> Seen:
    seen, run = Seen(), list[str]()
    # A node with whether it is hidden and the tag of its block; no node ends a line. Pages nest too deep to recurse.
    waiting: list[tuple[LexborNode | None, bool, str]] = [(LexborHTMLParser(text).root, False, "html")]
    while waiting:
        node, hidden, block = waiting.pop()
        if node is None:
            seen.lines += [(block, line)] if (line := " ".join("".join(run).split())) else []
            run.clear()
        elif node.tag == "-text":
            run.append("" if hidden else node.text_content or "")
        else:
            tag = node.tag or ""
            attributes = {} if tag.startswith("-") else {name: each or "" for name, each in node.attributes.items()}
            hidden = hidden or "hidden" in attributes
            if tag in ("input", "select", "textarea", "button"):
                seen.controls.setdefault(attributes.get("name", ""), []).extend(_values(node, attributes))
            elif tag == "a":
                seen.links.append((node.text().strip(), attributes.get("href", "")))
            elif tag == "img" and not hidden:
                run.append(f" {attributes.get('alt', '')} ")
            is_block = not (tag in _UNSEEN or _INLINE.fullmatch(tag))
            own = tag if is_block else block
            children = [] if tag in _UNSEEN else [(each, hidden, own) for each in node.iter(include_text=True)]
            waiting += [(None, hidden, own), *children[::-1], (None, hidden, block)] if is_block else children[::-1]
    return seen


def _values(node: LexborNode, attributes: dict[str, str]) -> list[str]:
    if node.tag == "textarea":
        return [node.text().replace("\r\n", "\n")]
    if node.tag == "select":
        options = node.css("option")
        chosen = [at for at, each in enumerate(options) if "selected" in each.attributes]
        chosen = chosen or ([] if "multiple" in attributes else [0])
        values = (each.attributes.get("value", each.text().strip()) or "" for each in options)
        return [part for at, value in enumerate(values) for part in (value, "chosen" * (at in chosen))]
    return [attributes.get("value", ""), "chosen" * ("checked" in attributes)]


def linked_keys(theirs: Seen, ours: Seen) -> tuple[JsonObject, JsonObject]:
    """The keys in the addresses of links that read alike, side by side. A page shows a new entity's key only there."""
    counts, our_links = Counter(text for text, _ in (*theirs.links, *ours.links)), dict(ours.links)
    alike = ((link, our_links[text]) for text, link in theirs.links if text in our_links and counts[text] == 2)
    pairs = [pair for links in alike for pair in paired_pieces(*links) if pair[0] != pair[1]]
    return {"keys": [{"id": real} for real, _ in pairs]}, {"keys": [{"id": own} for _, own in pairs]}


def page_differences(theirs: Seen, ours: Seen, agreement: Agreement) -> list[tuple[Place, str]]:
    """Each place with how it differs. Neither holds a text or a value of the page."""
    found = [*_in_text(theirs.lines, ours.lines, agreement)]
    for at, name in enumerate(theirs.controls | ours.controls):
        real, own = theirs.controls.get(name), ours.controls.get(name)
        if real is None or own is None:
            found.append((("body", "form", at), _only(real is not None)))
        elif len(real) != len(own) or not all(_agree(*pair, agreement, "id") for pair in zip(real, own, strict=True)):
            found.append((("body", "form", name if _PLAIN_NAME.fullmatch(name) else at), "another value"))
    return found


def _in_text(
    theirs: list[tuple[str, str]], ours: list[tuple[str, str]], agreement: Agreement
) -> Iterator[tuple[Place, str]]:
    texts = [[text for _, text in lines] for lines in (theirs, ours)]
    # Pages of one length are compared line by line, so that times which differ cannot shift the alignment.
    runs = [("replace", 0, len(theirs), 0, len(ours))]
    for verb, start, end, our_start, our_end in runs if len(theirs) == len(ours) else _aligned(*texts):
        pairs = zip_longest(theirs[start:end], ours[our_start:our_end]) if verb != "equal" else ()
        for at, (real, own) in enumerate(pairs, start):
            if not (real and own and _agree(real[1], own[1], agreement, "text")):
                tag = (real or own)[0]
                place = ("body", "text", at, tag if _PLAIN_NAME.fullmatch(tag) else "element")
                yield place, "another text" if real and own else _only(bool(real))


def _aligned(theirs: list[str], ours: list[str]) -> list[tuple[str, int, int, int, int]]:
    return list(SequenceMatcher(None, theirs, ours).get_opcodes())


def _only(theirs: bool) -> str:
    return f"only the {'application' if theirs else 'stand-in'} has it"


def _agree(theirs: str, ours: str, agreement: Agreement, name: str) -> bool:
    """`name` is `id` where a number may be a key that each side made up."""
    if theirs == ours:
        return True
    real, own = (_TIME.split(ANY_STAND_IN.sub("*", each)) for each in (theirs, ours))
    if len(real) != len(own):
        return False
    real[1::2], own[1::2] = (list(map(_day, each[1::2])) for each in (real, own))
    return not agreement.differences({name: real}, {name: own})


def _day(time: str) -> str:
    """The date of a time, so that an old one must still be equal. Nothing, if it has none."""
    date = re.match(_DATE, time)
    plain = re.sub(r"(?<=[A-Za-z]{3})[a-z]*\.?|,", "", date[0]) if date else ""
    for form in ("%b %d %Y", "%d %b %Y"):
        try:
            return datetime.strptime(plain, form).date().isoformat()
        except ValueError:
            continue
    return plain
