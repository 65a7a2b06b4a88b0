"""A text made of pieces, found by aligning several examples of it with the values that it may be made of."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from urllib.parse import quote

from envbuild.learn.priors import values as bits
from envbuild.learn.priors.names import is_name_like, tail
from envbuild.learn.synthesis import cost
from envbuild.learn.synthesis.atoms import uploaded_names
from envbuild.learn.synthesis.proposers.protocol import Proposals, Search
from envbuild.learn.synthesis.solve import close, solve
from envbuild.learn.synthesis.task import Proposal, Task
from envbuild.learn.synthesis.values import Atom, ValueTask
from envbuild.rules import slug, text, tokens
from envbuild.rules.expressions import Concat, Const, Expr, Logic, agreed, call, own
from envbuild.rules.text.encodings import PERCENT_SAFE
from envbuild.rules.values import UNKNOWN

_EXAMPLES = 5
_MOST_DIGESTS = 20
_LONGEST = 4000
_MOST_STEPS = 6000
_RUN = re.compile(r"[A-Za-z0-9]+(?:-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12})?")
_SEGMENT = re.compile(r"[^/?#\s\"'<>]+")
Positions = tuple[int, ...]
Texts = tuple[str, ...]
Move = tuple[Texts, Callable[[], Expr | None]]  # what a piece covers of each example, and how to make its rule


def propose(task: ValueTask, search: Search) -> Proposals:
    """Align a few examples, and then once more with each other example that tells against the result."""
    if task.source and task.source not in cost.inputs_for(task):
        return  # the other pieces may be inputs too, so the whole task is aligned
    if task.field_.clock or not all(type(value) is str and 0 < len(value) <= _LONGEST for value in task.values()):
        return
    distinct = list(dict(zip(task.values(), task.rows, strict=True)).values())
    examples = list(dict.fromkeys([*distinct[:2], *distinct[-2:], distinct[len(distinct) // 2], *task.rows]))[
        :_EXAMPLES
    ]
    for _ in range(4):
        pieces = _Alignment(task, examples).pieces(tuple(0 for _ in examples), 0)
        variable = [each for each in pieces or () if not isinstance(each, Const)]
        if not pieces or not variable or (len(pieces) == 1 and not pieces[0].calls("digits", "padded")):
            return
        rule = Concat(tuple(pieces)) if len(pieces) > 1 else call("text", pieces[0])
        drawn = sum(map(cost.novelty, task.values())) if rule.calls("token") and len(variable) == 1 else 0
        yield Proposal(rule, bits.COMPOSED + bits.STEP * len(variable) + max(drawn - bits.STEP, 0))
        failing = next((row for row in task.targets if task.verdict(rule, row) is False), examples[0])
        if failing in examples:
            return
        examples.append(failing)


class _Alignment:
    def __init__(self, task: ValueTask, examples: list[int]) -> None:
        self.task, self.examples = task, examples
        self.targets: list[str] = task.values(tuple(examples))
        self.varies = len(set(self.targets)) > 1
        self.is_address = self.targets[0].startswith(("/", "http://", "https://"))
        self.values: dict[Texts, list[Atom]] = defaultdict(list)  # the atoms that stand in every example
        self.titles: list[Atom] = []  # those that may stand there in another spelling
        self.dead: set[Positions] = set()
        self.steps = 0
        for atom in self._atoms():
            column = task.table.column(atom.expr)
            if any(type(column[row]) not in (str, int) for row in examples):
                continue
            texts = tuple(str(column[row]) for row in examples)
            if any(texts) and (atom.identifying or len(set(texts)) > 1):
                self._admit(atom, texts, type(column[examples[0]]) is str)

    def _atoms(self) -> list[Atom]:
        task = self.task
        alone = task.source or task.mode == "update"  # there, an input that may be left out needs its condition
        atoms = [atom for atom in task.part(task.rows).nearby if atom == task.source or not (atom.optional and alone)]
        if task.mode == "update":  # the old value, and the number in it after one more change
            counted = call("plus", call("digits", task.old), 1)
            atoms += [Atom(task.old, task.name, True), Atom(counted, task.name, True, key=True)]
        return atoms

    def _admit(self, atom: Atom, texts: Texts, is_text: bool) -> None:
        titled = is_text and is_name_like(atom.name)
        filed = self.is_address and not uploaded_names(self.task.history).isdisjoint(texts)
        width = (
            len(found[0]) if atom.key and (found := re.search(rf"\b0+{re.escape(texts[0])}\b", self.targets[0])) else 0
        )
        spellings = {
            tuple(each.zfill(width) for each in texts): replace(atom, expr=call("padded", atom.expr, width)),
            **(self._quotings(atom, texts) if titled or filed else {}),
        }
        # No example may show how an address spells a file's name with a space in it.
        unshown = filed and all(quote(each, safe="", errors="replace") == each for each in texts)
        spellings[texts] = replace(atom, expr=agreed([atom.expr, call("quote", atom.expr)])) if unshown else atom
        for spelled, source in spellings.items():
            if all(each in target for each, target in zip(spelled, self.targets, strict=True)):
                self.values[spelled].append(source)
        self.titles += [atom] if titled and atom.cost < 2 else []

    def _quotings(self, atom: Atom, texts: Texts) -> dict[Texts, Atom]:
        """Of the ways to percent-encode that fit, the strictest and the most lenient have to agree."""
        fitting: dict[Texts, list[str]] = defaultdict(list)
        for kept in PERCENT_SAFE.values():
            fitting[tuple(quote(each, safe=kept, errors="replace") for each in texts)].append(kept)
        quotings = {}
        for spelled, ways in fitting.items():
            if spelled != texts and all(map(str.__contains__, self.targets, spelled)):
                titled = self._titled(atom)
                misses = {
                    kept: sum(quote(one, kept, errors="replace") not in its for one, its in titled) for kept in ways
                }
                marks = [set(kept) for kept in ways if misses[kept] == min(misses.values())]
                bounds = ("".join(sorted(each)) for each in (set.intersection(*marks), set.union(*marks)))
                rules: list[Expr] = [call("quote", atom.expr, *filter(None, [kept])) for kept in bounds]
                quotings[spelled] = replace(atom, expr=agreed(rules))
        return quotings

    def _titled(self, atom: Atom) -> list[tuple[str, str]]:
        """Each title with the text that it stands in, also of held entities through the field that stores it."""
        sources = ((self.task, atom.expr), (self.task.held, own(tail(atom.name)) if atom.sent else atom.expr))
        pairs = (
            (source.table.column(expr)[row], target)
            for source, expr in sources
            if source
            for row, target in source.targets.items()
        )
        return [(title, target) for title, target in pairs if type(title) is type(target) is str]

    def pieces(self, at: Positions, depth: int) -> list[Expr] | None:
        """The pieces from `at` to the end. Literal text is taken in a loop, so that only values add depth."""
        passed, literal = [], ""
        while at not in self.dead and self.steps < _MOST_STEPS and depth < 40:
            self.steps += 1
            rests = [target[position:] for position, target in zip(at, self.targets, strict=True)]
            if not any(rests):
                return [Const(literal)] if literal else []
            passed.append(at)
            origin = next((each for each in self.task.history.origins if rests[0].startswith(each)), "")
            for texts, make in self._moves(at, rests, len(origin)):
                rest = self.pieces(_after(at, texts), depth + 1)
                if rest is not None and (expr := make()) is not None:
                    return [*([Const(literal)] if literal else []), expr, *rest]
            step = origin or rests[0][:1]
            if not step or not all(each.startswith(step) for each in rests):
                break
            literal, at = literal + step, tuple(position + len(step) for position in at)
        self.dead.update(passed)
        return None

    def _moves(self, at: Positions, rests: list[str], least: int) -> Iterator[Move]:
        """The longest value first; then a spelling of one; then something random."""
        standing = (each for each in self.values if len(each[0]) >= least and all(map(str.startswith, rests, each)))
        for texts in sorted(standing, key=lambda each: -sum(map(len, each))):
            if atoms := self._beyond_chance(texts, at):
                yield texts, partial(self._value, atoms, texts, self.targets[0][: at[0]])
        if not least and not any(map(_inside_a_word, self.targets, at)):
            yield from self._spelled_moves(rests)
            yield from self._token_moves(rests)

    def _beyond_chance(self, texts: Texts, at: Positions) -> list[Atom]:
        atoms, text, target, end = self.values[texts], texts[0], self.targets[0], at[0] + len(texts[0])
        cut = any(map(_inside_a_word, self.targets * 2, [*at, *_after(at, texts)]))
        if len(set(texts)) > 1:
            return atoms if not cut or len(set(texts)) > 2 or min(map(len, texts)) > 3 else []
        before, after = target[max(at[0] - 1, 0) : at[0]], target[end : end + 2]
        if cut or (text.isalnum() and (before.isalnum() or after[:1].isalnum())):
            return []
        # One value in all the examples may be there by chance: it must be long, or a key that stands alone.
        if not text.isdecimal() and len(text) > 2:
            return [atom for atom in atoms if not self.varies or atom.key or atom.cost or atom.sent]
        if re.search(r"\.\d|^\.", before + after) or target[: at[0]].endswith(("api/", "rest/")):
            return []  # a version
        quoted, reach = before == after[:1] in ("'", '"'), 1 + self.is_address
        keys = (atom for atom in atoms if atom.key and atom.cost < reach and text != "0")
        return atoms if quoted else [*keys, *(atom for atom in atoms if atom.sent and len(text) > 1)]

    def _value(self, atoms: list[Atom], texts: Texts, before: str) -> Expr:
        """Of the atoms that agree on the examples, the cheapest and its rivals."""
        task, reply = self.task, self.task.mode == "reply"
        cases = [(source, row) for source in (task, task.held) if source for row in source.targets]

        def verdict(expr: Expr, case: int) -> bool | None:
            source, row = cases[case]
            value = source.table.column(expr)[row]
            return None if value is UNKNOWN else str(value) in str(source.targets[row])

        sizes = {
            atom: 2 * (atom.cost + (atom.sent != reply)) + (not atom.key and tail(atom.name) != "slug")
            for atom in atoms
        }
        proposals = [Proposal(atom.expr, size) for atom, size in sizes.items()]
        ranked = solve(Task(range(len(cases)), proposals, verdict, lambda case: 0, bits.WITHHOLDING))
        best = next(atom for atom in atoms if atom.expr == ranked[0].rule)
        # Two numbers that have run in step so far, such as an id and a number within a parent, are still two numbers.
        numbers = best.key and not best.sent and texts[0].isdecimal()
        rivals = [each.rule for each in close(ranked, bits.MARGIN)[: 3 if numbers else 1]]
        # A key that stands where the application's routes have one is that key.
        place = f"/{before.rstrip('/').rpartition('/')[2]}/{{"
        routed = best.key and any(place in route.template for route in task.history.routes)
        return agreed([*rivals, *self._other_spellings(best, texts)] if self.is_address and not routed else rivals)

    def _other_spellings(self, best: Atom, texts: Texts) -> Iterator[Expr]:
        """Inside an address, a title's slug is as cheap as a raw copy that equals it in every example."""
        for title in self.titles if tail(best.name) != "slug" and "/" not in texts[0] else ():
            column = self.task.table.column(title.expr)
            free = (title is best or (best.key and title.cost == best.cost and not title.sent)) and not title.key
            if (
                free
                and tail(title.name) != "slug"
                and all(slug.resembles(column[row], each) for row, each in zip(self.examples, texts, strict=True))
            ):
                yield from filter(None, [self._spelling("slug", title, texts)])

    def _spelled_moves(self, rests: list[str]) -> Iterator[Move]:
        runs = [found[0] if (found := _SEGMENT.match(rest)) else "" for rest in rests]
        for cut in ("", ".", "-") if self.titles else ():
            texts = tuple(run.rpartition(cut)[0] if cut else run for run in runs)
            for atom in self.titles if all(texts) and (len(set(texts)) > 1 or not self.varies) else ():
                sources = [self.task.table.column(atom.expr)[row] for row in self.examples]
                if all(map(slug.resembles, sources, texts)):
                    yield texts, partial(self._spelling, "slug", atom, texts)
                elif all(map(tokens.looks_random, texts)) and all(map(text.resembles, sources, texts)):
                    yield texts, partial(self._spelling, "text", atom, texts)  # a digest

    def _spelling(self, function: str, atom: Atom, texts: Texts) -> Expr | None:
        pairs = list(zip((self.task.table.column(atom.expr)[row] for row in self.examples), texts, strict=True))
        for title, target in self._titled(atom) if function == "slug" else ():
            parts = _SEGMENT.findall(target)
            parts = [re.sub(r"^\d+-|-\d+$", "", part) if not re.search(r"\d", title) else part for part in parts]
            pairs += [(title, part) for part in parts[::-1] if title and slug.resembles(title, part)][:1]
        style = self.task.spellings.fit(function, pairs, self.task.name)
        return None if style is None else call(function, atom.expr, style)

    def _token_moves(self, rests: list[str]) -> Iterator[Move]:
        texts = tuple(found[0] if (found := _RUN.match(rest)) else "" for rest in rests)
        repeated = len(set(texts)) == 1 and (len(texts) > 1 or self.task.mode == "reply")
        drawn = self.task.mode != "read" and not repeated and len(texts[0]) >= 8 and not all(map(tokens.decoded, texts))
        if drawn and (form := tokens.form_of(texts)):
            yield texts, partial(self._token, form[1], texts)

    def _token(self, form: str, texts: Texts) -> Expr:
        """A digest beside a counted id may be a hash of it, so an id that comes round again gets the digest it had."""
        made, type_ = call("token", form), self.task.type
        if not (form.startswith("hex:") and len(texts[0]) >= 32 and self.is_address and type_ and type_.ids):
            return made
        ids, digest = self.task.table.column(own(type_.ids[0])), rf"\b[0-9a-f]{{{len(texts[0])}}}\b"
        # It may cover what else was sent, so that of the plainest create is the likeliest.
        seen: dict[str, list[tuple[int, str]]] = defaultdict(list)
        for entity, birth in ((each, each.birth) for each in type_.entities if each.birth):
            digests = re.findall(digest, str(entity.values(self.task.name)[:1]))
            seen[str(entity.keys.get(type_.ids[0]))] += [(len(birth.sent), each) for each in digests]
        usual = {key: min(digests)[1] for key, digests in [*seen.items()][:_MOST_DIGESTS] if digests}
        recorded = call("entry", dict(sorted(usual.items())), call("text", own(type_.ids[0])))
        is_counted = type(ids[self.examples[0]]) is int
        return Logic("or", (recorded, made)) if self.task.mode == "create" and is_counted else made


def _after(at: Positions, texts: Texts) -> Positions:
    return tuple(position + len(each) for position, each in zip(at, texts, strict=True))


def _inside_a_word(text: str, position: int) -> bool:
    pair = text[position - 1 : position + 1] if position else ""
    return len(pair) == 2 and pair.isalnum() and pair[0].isdigit() == pair[1].isdigit()
