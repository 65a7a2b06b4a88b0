"""What a page's cursor is made of. Clients hand it back unread, so one that cannot be rebuilt is replaced."""

import re
from base64 import urlsafe_b64decode
from collections.abc import Iterator
from urllib.parse import unquote

from envbuild.environments.engine.queries import VALUE
from envbuild.jsontypes import Json
from envbuild.learn.lists.fit import Fit
from envbuild.learn.lists.samples import Sample
from envbuild.learn.synthesis.solve import best
from envbuild.learn.synthesis.task import Proposal, Task
from envbuild.rules.expressions import Concat, Const, Expr, call, own
from envbuild.rules.scope import Scope
from envbuild.rules.values import UNKNOWN, Ref, as_text

_OPAQUE = call("base64", Concat((Const("offset:"), VALUE)))
Given = tuple[str, int, Sample, Ref, Ref | None]  # a cursor, its position, its page, and the rows on either side of it


def giver_of(cursor: Json, earlier: list[Sample]) -> tuple[Sample, int] | None:
    """The latest page that gave a cursor, and how many of its rows come before it."""
    text = as_text(cursor)
    for sample in (each for each in reversed(earlier) if each.rows):
        for place, value in sample.envelope.items():
            linked = type(value) is str and text in map(unquote, re.findall(r"[?&][^=&]+=([^&>]*)", value))
            if linked or (as_text(value) == text and not (place.startswith("header/") and len(text) < 8)):
                return sample, len(sample.rows)
        for sighting in sample.exchange.sightings:
            if sighting.entity and sighting.entity.ref in sample.shown:
                beside = sighting.holder.values() if type(sighting.holder) is dict else ()
                if any(
                    as_text(each) == text
                    for each in (*sighting.entity.keys.values(), *beside)
                    if type(each) in (str, int)
                ):
                    return sample, sample.rows.index(sighting.entity.ref) + 1
    return None


def learn_cursor(fit: Fit) -> None:
    for name, parameter in (each for each in fit.listing.parameters.items() if each[1].role == "cursor"):
        given: list[Given] = []
        for sample, value in fit.uses[name]:
            found = giver_of(value, fit.samples[: fit.samples.index(sample)])
            if found and sample.offset is not None:
                last = found[0].rows[found[1] - 1]
                given.append((as_text(value), sample.offset, sample, last, next(iter(sample.rows), None)))
        proposals = _proposals(fit, given[0]) if given else ()
        meaning = best(Task(given, proposals, _gives))
        parameter.rule, parameter.ahead = meaning or (_OPAQUE, False)


def _made(rule: Expr, ahead: bool, given: Given) -> Json:
    _, position, sample, last, following = given
    return rule.evaluate(Scope(sample.scope.world, following if ahead else last, {"value": position}))


def _gives(meaning: tuple[Expr, bool], given: Given) -> bool | None:
    made = _made(*meaning, given)
    return None if made is UNKNOWN else as_text(made) == given[0]


def _proposals(fit: Fit, given: Given) -> Iterator[Proposal[tuple[Expr, bool]]]:
    """The cursor, plain or in base64, with the position or a row's fields in place of their values."""
    texts = [given[0]]
    if re.fullmatch(r"[\w+/-]{4,}=*", given[0], re.ASCII) and len(given[0].rstrip("=")) % 4 != 1:
        texts.append(urlsafe_b64decode(given[0] + "===").decode(errors="replace"))
    fields: list[Expr] = [own(name) for name in dict.fromkeys([*fit.type.keys, *fit.subjects.held])]
    positions: list[Expr] = [VALUE, call("plus", VALUE, -1)]
    sources = [(positions[:1], False), (positions[1:], False), (fields, False), (fields, True)]
    for coded, text in enumerate(texts):
        for parts, ahead in sources:
            values = {
                as_text(value): part
                for part in reversed(parts)
                if type(value := _made(part, ahead, given)) in (str, int)
            }
            found = "|".join(map(re.escape, sorted(filter(None, values), key=len, reverse=True)))
            pieces = re.split(rf"(?<![A-Za-z0-9])({found})(?![A-Za-z0-9])", text) if found else [text]
            built = tuple(values[each] if at % 2 else Const(each) for at, each in enumerate(pieces) if each)
            rule = call("text", built[0]) if len(built) == 1 else Concat(built)
            fixed = "".join(pieces[::2])
            # Digits that are left over are a time or a signature, which the next cursor will not share.
            if len(pieces) > 1 and not re.search(r"\d{3}|\ufffd", fixed):
                yield Proposal((call("base64", rule) if coded else rule, ahead), len(fixed) / 2 + ahead)
