"""Name the places where an answer with guesses differs from the sure one."""

from collections.abc import Iterator
from dataclasses import replace

from jsonpointer import escape

from envbuild.codecs.bodies import decode_body
from envbuild.environments.engine import replies
from envbuild.environments.engine.messages import Answer
from envbuild.environments.engine.request_log import GUESSED, GUESSED_BECAUSE
from envbuild.jsontypes import Json
from envbuild.rules.values import ABSENT, same
from envbuild.wording import clipped

WHOLE = ("/*",)
_OF_THE_BODY = ("etag", replies.WITHHELD)
_LONGEST_REASON = 300


def differences(sure: Answer, best: Answer, hid_an_entity: bool) -> tuple[str, ...]:
    """JSON pointers, or `WHOLE` where the difference is not only in fields."""
    if sure.status != best.status or sure.source == "withheld" or _headers_differ(sure, best):
        return WHOLE
    filled = tuple(each for each in sure.withheld if each not in best.withheld)
    if sure.body == best.body:
        return filled
    known, guessed = (decode_body(each.body, each.header("content-type") or "") for each in (sure, best))
    if not known.kind == guessed.kind == "json":  # A page says only what it left out.
        return WHOLE if hid_an_entity or not filled else filled
    places = tuple(dict.fromkeys([*filled, *_unequal(known.data, guessed.data, "")]))
    return WHOLE if "" in places else tuple(each for each in places if each not in best.withheld or each in filled)


def named(best: Answer, sure: Answer, places: tuple[str, ...]) -> Answer:
    headers = best.headers
    if places == WHOLE:
        reason = sure.json()["reason"] if sure.source == "withheld" else "it rests on a guessed value or write"
        headers += ((GUESSED_BECAUSE, replies.header_text(clipped(reason, _LONGEST_REASON))),)
    else:  # A header that is not known stays withheld.
        kept = (pair for pair in sure.headers if pair[0] not in _OF_THE_BODY)
        headers = (*kept, *(pair for pair in headers if pair[0] in _OF_THE_BODY))
    return replace(best, headers=(*headers, (GUESSED, replies.pointer_header(places))))


def _headers_differ(sure: Answer, best: Answer) -> bool:
    withheld = (
        name for header, names in sure.headers if header == replies.WITHHELD_HEADERS for name in names.split(", ")
    )
    excused = {*_OF_THE_BODY, replies.WITHHELD_HEADERS, *withheld}
    return any(name not in excused for name, _ in set(sure.headers) ^ set(best.headers))


def _unequal(known: Json, guessed: Json, pointer: str) -> Iterator[str]:
    if type(known) is type(guessed) is dict:
        for name in known | guessed:
            yield from _unequal(known.get(name, ABSENT), guessed.get(name, ABSENT), f"{pointer}/{escape(name)}")
    elif type(known) is type(guessed) is list and len(known) == len(guessed):
        for at, pair in enumerate(zip(known, guessed, strict=True)):
            yield from _unequal(*pair, f"{pointer}/{at}")
    elif not same(known, guessed):
        yield pointer
