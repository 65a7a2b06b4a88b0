"""Find one template for several pages: what varies is a slot, rows are a list, and what comes and goes is a section."""

import json
import re
from collections.abc import Callable
from urllib.parse import quote, quote_plus

from envbuild.codecs.pages.alignment import Child, columns_of, without_nonces
from envbuild.codecs.pages.contexts import ADDRESSES
from envbuild.codecs.pages.keys import Run, with_runs
from envbuild.codecs.pages.nodes import FRAGMENT, RAW_TEXT, TEXT, Node
from envbuild.codecs.pages.parts import Block, Fill, Message, Piece, Row, Section, Slot
from envbuild.codecs.pages.template import literal, markup
from envbuild.codecs.pages.texts import Live, address_pieces, script_pieces, text_pieces, word_pieces
from envbuild.jsontypes import Json
from envbuild.names import word_set

_VOID = word_set("area base br col embed hr img input link meta source track wbr")
_BUTTONS = frozenset({"submit", "button", "reset", "image", "file", "password"})
_CONTROL = re.compile(r"<(?:input|select|textarea)\b")
Nodes = dict[Row, Node]


class Induction:
    def __init__(
        self, live: Live, is_message: Callable[[set[int]], bool] = lambda pages: False, forms: bool = False
    ) -> None:
        """`is_message` says whether what only those pages show is about a write, and so goes to `messages`.

        With `forms`, every named control is a slot, because it may have to show what was typed.
        """
        self._live, self._is_message, self._forms = live, is_message, forms
        self.messages: dict[int, Node] = {}  # by page

    def template(self, nodes: list[Node]) -> tuple[Block, list[Piece]]:
        block = Block([Row(page) for page in range(len(nodes))])
        return block, self._node(dict(zip(block.rows, nodes, strict=True)), block, "page", None)

    def _node(self, nodes: Nodes, block: Block, hint: str, choice: Slot | None) -> list[Piece]:
        """`choice` is the value of the `select` that the nodes stand in."""
        first = next(iter(nodes.values()))
        if first.tag == TEXT:
            return text_pieces({row: each.html for row, each in nodes.items()}, block, self._live, hint)
        if first.tag == "template" or self._is_constant(nodes, choice):
            return [markup(first.html)]
        if first.tag == FRAGMENT:
            return self._children(nodes, block, hint, choice)
        hint = _hint(first) or hint
        name = first.attributes.get("name", "")
        if first.tag == "select" and name:
            choice, hint = _choice(name, nodes, block, self._live), name
        pieces = [f"<{first.tag}", *self._attributes(nodes, block, hint, choice), ">"]
        if first.tag == "textarea" and name:
            typed = block.add(name, {row: each.text for row, each in nodes.items()}, control=True)
            pieces += ["\n", Fill(typed)]  # A parser drops the first line break.
        elif first.tag == "script" and not block.place and (data := _embedded(nodes)):
            block.lists.append(embedded := Block([], hint=hint, tag=first.tag, data=data))
            pieces.append(Fill(embedded, "json"))
        elif first.tag in RAW_TEXT:
            pieces += script_pieces({row: each.text for row, each in nodes.items()}, block, self._live)
        elif first.tag not in _VOID:
            pieces += self._children(nodes, block, hint, choice)
        return pieces if first.tag in _VOID else [*pieces, f"</{first.tag}>"]

    def _is_constant(self, nodes: Nodes, choice: Slot | None) -> bool:
        row, first = next(iter(nodes.items()))
        if choice or any(each.html != first.html for each in nodes.values()) or self._live.shows_in(first.html):
            return False
        about = {each for key in self._live.keys(row.page) for each in (key, quote(key), quote_plus(key))}
        return not (self._forms and _CONTROL.search(first.html)) and not any(
            f"/{key}" in first.html or f"={key}" in first.html for key in about
        )

    def _attributes(self, nodes: Nodes, block: Block, hint: str, choice: Slot | None) -> list[Piece]:
        first = next(iter(nodes.values()))
        names = dict.fromkeys(name for each in nodes.values() for name in each.attributes)
        control, kind = first.attributes.get("name", ""), first.attributes.get("type", "text")
        state: list[Piece] = []
        if first.tag == "input" and control and kind == "checkbox" and not block.place:
            names.pop("checked", None)
            checked = block.add(control, {row: "checked" in each.attributes for row, each in nodes.items()}, True)
            state = [Section(checked, [" checked"])]
        elif (
            first.tag == "input"
            and control
            and kind not in (*_BUTTONS, "checkbox", "radio")
            and (kind != "hidden" or len({each.attributes.get("value") for each in nodes.values()}) > 1)
        ):
            names.pop("value", None)
            typed = block.add(control, {row: each.attributes.get("value", "") for row, each in nodes.items()}, True)
            state = [' value="', Fill(typed), '"']
        elif first.tag == "option" and choice and "value" in names:
            names.pop("selected", None)
        pieces = [piece for name in names for piece in self._attribute(nodes, name, block, hint)]
        if first.tag == "option" and choice and "value" in names:
            at = pieces.index(' value="') if ' value="' in pieces else len(pieces)
            filled = (each.slot for each in pieces[at : at + 3] if isinstance(each, Fill))
            varying = next((each for each in filled if isinstance(each, Slot)), None)
            state = [Section(choice, [" selected"], varying or first.attributes.get("value", ""))]
        return pieces + state

    def _attribute(self, nodes: Nodes, name: str, block: Block, hint: str) -> list[Piece]:
        texts = {row: each.attributes[name] for row, each in nodes.items() if name in each.attributes}
        if name in ("id", "name") and not block.place and len(set(map(without_nonces, texts.values()))) == 1:
            texts = dict.fromkeys(texts, min(texts.values()))
        own = name.removeprefix("data-") if name.startswith("data-") else f"{hint}_{name}"
        if name in ADDRESSES or all(each.startswith("/") for each in texts.values()):
            value = address_pieces(texts, block, self._live, own)
        elif name.startswith("on") or name == "srcdoc":  # Code: no text may be put into it.
            fixed = len(set(texts.values())) == 1
            value = [literal(next(iter(texts.values())))] if fixed else [Fill(block.add(own, dict(texts)), "number")]
        elif name in ("class", "style"):
            value = word_pieces(texts, block, own)
        else:
            value = text_pieces(texts, block, self._live, own)
        pieces = [f' {name}="', *value, '"']
        if len(texts) == len(nodes):
            return pieces
        return [Section(block.add(f"has_{own}", {row: row in texts for row in nodes}), pieces)]

    def _children(self, nodes: Nodes, block: Block, hint: str, choice: Slot | None) -> list[Piece]:
        distinct = {each.html: each for each in nodes.values()}
        numbers = {text: number for number, text in enumerate(distinct)}
        families = with_runs([each.children for each in distinct.values()], self._live.shows_in, self._live.addresses)
        pieces: list[Piece] = []
        for column in columns_of(families):
            held = {row: column[numbers[each.html]] for row, each in nodes.items() if numbers[each.html] in column}
            pieces += self._column(held, nodes, block, hint, choice)
        return pieces

    def _column(
        self, held: dict[Row, Child], among: Nodes, block: Block, hint: str, choice: Slot | None
    ) -> list[Piece]:
        if runs := {row: each for row, each in held.items() if isinstance(each, Run)}:
            return [self._list(runs, block, hint, choice)]
        nodes = {row: each for row, each in held.items() if isinstance(each, Node)}
        first = next(iter(nodes.values()))
        optional = len(nodes) < len(among)
        may_be_message = optional and not block.place and first.tag != TEXT and not self.messages
        if may_be_message and first.text.strip() and self._is_message({row.page for row in nodes}):
            self.messages = {row.page: each for row, each in nodes.items()}
            return [first.lead, Message()]
        shown = block.add(f"has_{_hint(first) or hint}", {row: row in nodes for row in among}) if optional else None
        pieces = [first.lead, *self._node(nodes, block, hint, choice), first.trail]
        return [Section(shown, pieces)] if shown else pieces

    def _list(self, runs: dict[Row, Run], block: Block, hint: str, choice: Slot | None) -> Section:
        first = next(iter(runs.values()))
        nodes = {
            Row(outer.page, outer, key): each
            for outer, run in runs.items()
            for each, key in zip(run.rows, run.keys, strict=True)
        }
        inner = Block(list(nodes), first.place, hint, first.tag, sum(len(each.html) for each in nodes.values()))
        block.lists.append(inner)
        return Section(inner, [first.rows[-1].lead, *self._node(nodes, inner, hint, choice)])


def _embedded(scripts: Nodes) -> dict[Row, Json]:
    """The data of scripts that are JSON. Empty for any others."""
    try:
        data = {row: json.loads(each.text) for row, each in scripts.items()}
    except (ValueError, RecursionError):
        return {}
    return data if all(type(each) in (list, dict) for each in data.values()) else {}


def _choice(name: str, selects: Nodes, block: Block, live: Live) -> Slot:
    first = next(iter(selects.values()))
    chosen = {row: list(each.options("[selected]")) for row, each in selects.items()}
    if "multiple" in first.attributes:
        return block.add(name, dict(chosen), control=True)
    slot = block.add(name, {row: "".join(values[-1:]) for row, values in chosen.items()}, control=True)
    labels = {value: label for each in selects.values() for value, label in each.options().items()}
    if any(value != label for value, label in labels.items() if value) and not any(map(live.span, labels.values())):
        slot.labels = labels
    return slot


def _hint(node: Node) -> str:
    """The most particular word that an element is called by."""
    said = [node.attributes.get("id", ""), *sorted(node.attributes.get("class", "").split()[:3], key=len, reverse=True)]
    return next((each for each in said if re.fullmatch(r"[A-Za-z][A-Za-z_-]{2,30}", each)), "")
