"""Find a string's pieces by aligning several examples of it with the values it may be made of."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from urllib.parse import quote

from envbuild.jsontypes import Json
from envbuild.learn.priors.names import is_name_like, tail
from envbuild.learn.synthesis.values import Atom, Rows, ValueTask
from envbuild.rules import slug, tokens
from envbuild.rules.expressions import Concat, Const, Expr, Logic, agreed, call, own
from envbuild.rules.values import UNKNOWN

_EXAMPLES = 5
_LONGEST = 4000
_MOST_STEPS = 6000
_RUN = re.compile(r"[A-Za-z0-9]+(?:-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12})?")
_SEGMENT = re.compile(r"[^/?#\s\"'<>]+")
Positions = tuple[int, ...]


@dataclass(frozen=True, slots=True)
class _Piece:
    atoms: tuple[Atom, ...]  # they all give these texts
    texts: tuple[str, ...]
    quoted: bool = False


def compose(task: ValueTask, rows: Rows) -> Expr | None:
    values = task.values(rows)
    if task.field_.clock or not all(type(value) is str and 0 < len(value) <= _LONGEST for value in values):
        return None
    distinct = list(dict(zip(values, rows, strict=True)).values())
    examples = list(dict.fromkeys([*distinct[:2], *distinct[-2:], distinct[len(distinct) // 2], *rows]))[:_EXAMPLES]
    for _ in range(4):
        expr = _Alignment(task, tuple(examples), rows).best()
        failing = next((row for row in rows if expr is not None and task.verdict(expr, row) is False), None)
        if expr is None or failing is None:
            return None if expr and len(distinct) < 2 and _no_held_entity_follows(task, expr) else expr
        if failing in examples:
            return None
        examples.append(failing)
    return None


def _no_held_entity_follows(task: ValueTask, expr: Expr) -> bool:
    """Any one held entity may have been renamed. If none fits, what looked like fixed text in a create was not."""
    held, made = task.held, {row.entity for row in task.table.rows}
    if held is None or task.mode != "create" or any(path.root != "this" for path in expr.paths()):
        return False
    verdicts = {
        (held.table.rows[row].entity, held.verdict(expr, row))
        for row, value in held.targets.items()
        if value and held.table.rows[row].entity not in made
    }
    return sum(verdict is False for _, verdict in verdicts) > 1 and not any(verdict for _, verdict in verdicts)


class _Alignment:
    def __init__(self, task: ValueTask, examples: Rows, rows: Rows) -> None:
        self.task, self.examples, self.rows = task, examples, rows
        self.targets: list[str] = task.values(examples)
        self.varies = len(set(self.targets)) > 1
        self.pieces, self.titles = self._pieces()
        self.dead: set[Positions] = set()
        self.steps = 0

    def _pieces(self) -> tuple[list[_Piece], list[Atom]]:
        found: dict[tuple[tuple[str, ...], bool], list[Atom]] = {}
        titles = []
        for atom in self.task.atoms:
            column = self.task.table.column(atom.expr)
            if type(column[self.examples[0]]) not in (str, int) or any(
                type(column[row]) not in (str, int) for row in self.examples
            ):
                continue
            texts = tuple(str(column[row]) for row in self.examples)
            if not any(texts) or not (atom.identifying or len(set(texts)) > 1):
                continue
            if all(each in target for each, target in zip(texts, self.targets, strict=True)):
                found.setdefault((texts, False), []).append(atom)
            elif type(column[self.examples[0]]) is str and is_name_like(atom.name):
                quoted = tuple(quote(each, safe="", errors="replace") for each in texts)
                if all(each in target for each, target in zip(quoted, self.targets, strict=True)):
                    found.setdefault((quoted, True), []).append(atom)
                elif atom.cost < 2:
                    titles.append(atom)
        pieces = [_Piece(tuple(atoms), texts, quoted) for (texts, quoted), atoms in found.items()]
        return sorted(pieces, key=lambda piece: -sum(map(len, piece.texts))), sorted(
            titles, key=lambda atom: (atom.sent, atom.cost)
        )

    def best(self) -> Expr | None:
        if not self.pieces and not self.titles and not self.varies:
            return None
        steps = self._search(tuple(0 for _ in self.examples), 0)
        if steps is None or all(isinstance(step, Const) for step in steps):
            return None
        merged: list[Expr] = []
        for step in steps:
            if merged and isinstance(step, Const) and isinstance(last := merged[-1], Const):
                merged[-1] = Const(last.value + step.value)
            else:
                merged.append(step)
        return Concat(tuple(merged)) if len(merged) > 1 else None

    def _search(self, at: Positions, depth: int) -> list[Expr] | None:
        """The pieces from `at` to the end. Literal text is taken in a loop, so that only values add depth."""
        passed, literal = [], ""
        while at not in self.dead and self.steps < _MOST_STEPS and depth < 40:
            self.steps += 1
            if all(position == len(target) for position, target in zip(at, self.targets, strict=True)):
                return [Const(literal)] if literal else []
            passed.append(at)
            origin = next((each for each in self.task.history.origins if self.targets[0].startswith(each, at[0])), "")
            for ends, make in (move for move in self._moves(at, len(origin)) if move[0] != at):
                rest = self._search(ends, depth + 1)
                if rest is not None and (expr := make()) is not None:
                    return [*([Const(literal)] if literal else []), expr, *rest]
            step = origin or self.targets[0][at[0] : at[0] + 1]
            if not step or not all(
                target.startswith(step, position) for position, target in zip(at, self.targets, strict=True)
            ):
                break
            literal, at = literal + step, tuple(position + len(step) for position in at)
        self.dead.update(passed)
        return None

    def _moves(self, at: Positions, least: int) -> list[tuple[Positions, "Maker"]]:
        moves: list[tuple[Positions, Maker]] = []
        for piece in self.pieces:
            if len(piece.texts[0]) >= least and all(
                target.startswith(each, position)
                for each, position, target in zip(piece.texts, at, self.targets, strict=True)
            ):
                ends = tuple(position + len(each) for each, position in zip(piece.texts, at, strict=True))
                if atoms := self._credible(piece, at, ends):
                    moves.append((ends, partial(self._value, atoms, piece.quoted)))
        if least or any(_inside_a_word(target, position) for position, target in zip(at, self.targets, strict=True)):
            return moves
        return moves + self._slug_moves(at) + self._token_moves(at)

    def _credible(self, piece: _Piece, at: Positions, ends: Positions) -> list[Atom]:
        cut = any(
            _inside_a_word(target, position)
            for target, *span in zip(self.targets, at, ends, strict=True)
            for position in span
        )
        if len(set(piece.texts)) > 1:
            return list(piece.atoms) if not cut or len(set(piece.texts)) > 2 or min(map(len, piece.texts)) > 3 else []
        edges = (self.targets[0][max(at[0] - 1, 0) : at[0]], self.targets[0][ends[0] : ends[0] + 1])
        if cut or (piece.texts[0].isalnum() and any(map(str.isalnum, edges))):
            return []
        # One value in all the examples may be there by chance: it must be long, or a key that stands alone.
        text, target = piece.texts[0], self.targets[0]
        if not text.isdecimal() and len(text) > 2:
            return [atom for atom in piece.atoms if not self.varies or atom.key or atom.cost or atom.sent]
        near = target[max(at[0] - 1, 0) : at[0]] + target[ends[0] : ends[0] + 2]
        versioned = re.search(r"\.\d|^\.", near) or target[: at[0]].endswith(("api/", "rest/"))
        quoted = near[:2] in ("''", '""')
        return (
            []
            if versioned
            else [
                atom
                for atom in piece.atoms
                if quoted or (atom.key and atom.cost < 2 and text != "0") or (atom.sent and len(text) > 1)
            ]
        )

    def _value(self, atoms: list[Atom], quoted: bool) -> Expr:
        chosen = agreed([atom.expr for atom in rank_atoms(self.task, atoms, self.rows)])
        return call("quote", chosen) if quoted else chosen

    def _slug_moves(self, at: Positions) -> list[tuple[Positions, "Maker"]]:
        runs = [_SEGMENT.match(target, position) for position, target in zip(at, self.targets, strict=True)]
        if not self.titles or not all(runs):
            return []
        moves: list[tuple[Positions, Maker]] = []
        for cut in ("", ".", "-"):
            texts = [run[0].rpartition(cut)[0] if cut else run[0] for run in runs if run]
            for atom in self.titles if all(texts) and (len(set(texts)) > 1 or not self.varies) else ():
                column = self.task.table.column(atom.expr)
                if all(slug.resembles(column[row], each) for row, each in zip(self.examples, texts, strict=True)):
                    ends = tuple(position + len(each) for position, each in zip(at, texts, strict=True))
                    moves.append((ends, partial(self._slug, atom, texts)))
        return moves

    def _slug(self, atom: Atom, texts: list[str]) -> Expr | None:
        column = self.task.table.column(atom.expr)
        pairs = [(column[row], each) for row, each in zip(self.examples, texts, strict=True)]
        # Held entities show how a sent title is spelled through the field that stores it.
        stored = own(tail(atom.name)) if atom.sent else atom.expr
        for source, titled in ((self.task, atom.expr), (self.task.held, stored)):
            for row, target in source.targets.items() if source else ():
                title: Json = source.table.column(titled)[row] if source else None
                parts = _SEGMENT.findall(target) if type(title) is type(target) is str else []
                parts = [re.sub(r"^\d+-|-\d+$", "", part) if not re.search(r"\d", title) else part for part in parts]
                pairs += [(title, part) for part in parts[::-1] if title and slug.resembles(title, part)][:1]
        style = self.task.spellings.fit("slug", pairs, self.task.name)
        return None if style is None else call("slug", atom.expr, style)

    def _token_moves(self, at: Positions) -> list[tuple[Positions, "Maker"]]:
        runs = [_RUN.match(target, position) for position, target in zip(at, self.targets, strict=True)]
        texts = [run[0] for run in runs if run]
        if (
            self.task.mode == "read"
            or len(texts) < len(runs)
            or (len(set(texts)) == 1 and (len(texts) > 1 or self.task.mode == "reply"))
        ):
            return []
        form = tokens.form_of(texts)
        ends = tuple(position + len(each) for position, each in zip(at, texts, strict=True))
        return [(ends, partial(self._token, form[1], texts))] if form and len(texts[0]) >= 8 else []

    def _token(self, form: str, texts: list[str]) -> Expr:
        """A digest beside a counted id may be a hash of it, so an id that comes round again gets the digest it had."""
        made, type_ = call("token", form), self.task.type
        ids = self.task.table.column(own(type_.ids[0])) if type_ and type_.ids and self.task.mode == "create" else []
        if not form.startswith("hex:") or len(texts[0]) < 32 or not ids or type(ids[self.examples[0]]) is not int:
            return made
        recorded = {str(ids[row]): text for row, text in zip(self.examples, texts, strict=True)}
        return (
            Logic("or", (call("entry", dict(sorted(recorded.items())), call("text", own(type_.ids[0]))), made))
            if type_
            else made
        )


Maker = Callable[[], Expr | None]


def _inside_a_word(text: str, position: int) -> bool:
    return (
        0 < position < len(text)
        and text[position - 1].isalnum()
        and text[position].isalnum()
        and text[position - 1].isdigit() == text[position].isdigit()
    )


def rank_atoms(task: ValueTask, atoms: list[Atom], rows: Rows) -> list[Atom]:
    """Of atoms that agree on the examples, those that still stand: the nearest, and any that may yet differ from it."""

    def faults(atom: Atom) -> int:
        found = 0
        for source, checked in ((task, rows), *([(task.held, task.held.rows)] if task.held else ())):
            column = source.table.column(atom.expr)
            texts = ((str(column[row]), source.targets[row]) for row in checked if column[row] is not UNKNOWN)
            found += sum(
                type(target) is str and text not in target and quote(text, safe="", errors="replace") not in target
                for text, target in texts
            )
        return found

    if len(atoms) > 1:
        counted = {atom: faults(atom) for atom in atoms}
        stored = [atom for atom in atoms if not atom.sent]
        atoms = stored if stored and task.mode != "reply" else atoms
        atoms = [atom for atom in atoms if counted[atom] == min(map(counted.__getitem__, atoms))]
    atoms = sorted(
        atoms,
        key=lambda atom: (
            not (atom.sent and task.mode == "reply"),
            atom.cost,
            not atom.key,
            tail(atom.name) != "slug",
        ),
    )
    # Two numbers that have run in step so far, such as an id and a number within a parent, are still two numbers.
    numbers = [
        atom
        for atom in atoms
        if atom.cost == atoms[0].cost
        and atom.key
        and not atom.sent
        and type(task.table.column(atom.expr)[rows[0]]) is int
    ]
    return numbers[:3] if len(numbers) > 1 and atoms[0] in numbers else atoms[:1]
