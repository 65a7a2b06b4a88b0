"""What a page's cursor is made of. Clients hand it back unread, so an opaque one that cannot be rebuilt is replaced."""

import re
from base64 import urlsafe_b64decode
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from envbuild.environments.engine.queries import VALUE
from envbuild.environments.model import Parameter
from envbuild.jsontypes import Json
from envbuild.learn.lists.fit import Fit
from envbuild.learn.lists.samples import Sample
from envbuild.learn.priors.lists import states_fact
from envbuild.learn.synthesis.solve import best
from envbuild.learn.synthesis.task import Proposal, Task
from envbuild.names import words
from envbuild.rules.expressions import NOT_KNOWN, Concat, Const, Expr, Path, call, own
from envbuild.rules.scope import Scope
from envbuild.rules.values import UNKNOWN, Ref, as_text

_STAND_IN = call("base64", Concat((Const("offset:"), VALUE)))
_SHORTEST_OPAQUE = 12
_SIZE = Path("page", ("size",))


class Given(NamedTuple):
    cursor: str
    position: int
    page: Sample
    rows: tuple[Ref, Ref | None]  # on either side of it
    size: int  # of the page that gave it

    def value(self, rule: Expr, ahead: bool) -> Json:
        return rule.evaluate(
            Scope(self.page.scope.world, self.rows[ahead], {"value": self.position, "page": {"size": self.size}})
        )


def givers(samples: list[Sample], name: str) -> dict[Sample, tuple[Sample, int]]:
    """For each sample that sends the cursor, the latest page that gave it, and how many of its rows come before it.

    Where envelopes give cursors, one that none gave is no row's key, though it may look like one.
    """
    sent = {at: as_text(each.terms[name]) for at, each in enumerate(samples) if name in each.terms}
    for rows_before in (_before_the_envelopes, _before_a_rows):
        found = {}
        for at, text in (each for each in sent.items() if any(map(str.isalnum, each[1]))):
            # A link to the next page also repeats what its own call sent.
            others = (each for each in reversed(samples[:at]) if each.rows and as_text(each.terms.get(name)) != text)
            pages = ((each, rows_before(text, each)) for each in others)
            found[samples[at]] = next((each for each in pages if each[1]), None)
        if any(found.values()):
            return {sample: giver for sample, giver in found.items() if giver}
    return {}


def _before_the_envelopes(text: str, page: Sample) -> int:
    for place, value in page.envelope.items():
        linked = text in map(unquote, re.findall(r"[?&][^=&]+=([^&>]*)", as_text(value)))
        if linked or (as_text(value) == text and not (place.startswith("header/") and len(text) < 8)):
            return len(page.rows)
    return 0


def _before_a_rows(text: str, page: Sample) -> int:
    for each in page.exchange.sightings:
        if each.entity and each.entity.ref in page.shown:
            beside = each.holder.values() if type(each.holder) is dict else ()
            if text in (as_text(one) for one in (*each.entity.keys.values(), *beside) if type(one) in (str, int)):
                return page.rows.index(each.entity.ref) + 1
    return 0


def learn_cursor(fit: Fit) -> None:
    """The evidence is the cursors that were handed back or, failing that, those that envelopes are named for."""
    name = next((name for name, each in fit.listing.parameters.items() if each.role == "cursor"), None)
    given, pages = [], givers(fit.samples, name or "")
    for sample, value in fit.uses.get(name or "", ()):
        if (found := pages.get(sample)) and sample.offset is not None:
            rows = found[0].rows[found[1] - 1], next(iter(sample.rows), None)
            given.append(Given(as_text(value), sample.offset, sample, rows, len(found[0].rows)))
    given = given or [
        Given(value, each.offset + len(each.rows), each, (each.rows[-1], None), len(each.rows))
        for each in fit.samples
        for place, value in each.envelope.items()
        if each.rows and each.offset is not None and value and type(value) is str and states_fact(place, "cursor")
    ]
    meaning = best(Task(given, _proposals(fit, given[0]), _gives)) if given else None
    if name or meaning:
        # A call may send a null for the cursor of the first page, which names the parameter.
        blanks = (each for sample in fit.samples for each, value in sample.exchange.sent.items() if value is None)
        name = name or next((each for each in blanks if states_fact(each.rpartition(".")[2], "cursor")), "(cursor)")
        parameter = fit.listing.parameters.setdefault(name, Parameter(role="cursor"))
        opaque = all(len(each.cursor) >= _SHORTEST_OPAQUE for each in given)
        parameter.rule, parameter.ahead = meaning or (_STAND_IN if opaque else NOT_KNOWN, False)


def _gives(meaning: tuple[Expr, bool], given: Given) -> bool | None:
    made = given.value(*meaning)
    return None if made is UNKNOWN else as_text(made) == given.cursor


def _proposals(fit: Fit, given: Given) -> Iterator[Proposal[tuple[Expr, bool]]]:
    """The cursor, plain or in base64, with the position, the size or a row's fields in place of their values."""
    texts = [given.cursor]
    if re.fullmatch(r"[\w+/-]{4,}=*", given.cursor, re.ASCII) and len(given.cursor.rstrip("=")) % 4 != 1:
        texts.append(urlsafe_b64decode(given.cursor + "===").decode(errors="replace"))
    names = [name for name in fit.subjects.held if fit.subjects.varies(name) and not states_fact(name, "cursor")]
    fields: list[Expr] = [own(name) for name in reversed([*fit.type.keys, *names])]
    positions: list[Expr] = [VALUE, call("plus", VALUE, -1)]
    for parts, ahead in ((positions[:1], False), (positions[1:], False), (fields, False), (fields, True)):
        values = {str(value): part for part in parts if type(value := given.value(part, ahead)) in (str, int)}
        values = {str(given.size): _SIZE} | values if re.search("(?i)limit|size", texts[-1]) else values
        found = "|".join(map(re.escape, sorted(filter(None, values), key=len, reverse=True)))
        for coded, text in enumerate(texts if found else ()):
            pieces = re.split(rf"(?<![A-Za-z0-9])({found})(?![A-Za-z0-9])", text)
            sized = {at + 1 for at, each in enumerate(pieces) if states_fact("".join(words(each)[-1:]), "size")}
            parts_at = (
                (_SIZE if at in sized else values[each]) if at % 2 else Const(each) for at, each in enumerate(pieces)
            )
            built = tuple(each for each in parts_at if each != Const(""))
            rule, fixed = call("text", built[0]) if len(built) == 1 else Concat(built), "".join(pieces[::2])
            # Digits that are left over are a time or a signature, which the next cursor will not share.
            if len(pieces) > 1 and not re.search(r"\d{3}|\ufffd", fixed):
                yield Proposal((call("base64", rule) if coded else rule, ahead), len(fixed) / 2 + ahead)
