"""Recognise e-mail addresses and phone numbers, and list the fields of a message for those who look for them."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from envbuild import pointers
from envbuild.codecs.xml.messages import read_message
from envbuild.codecs.xml.plain import TEXT
from envbuild.codecs.xml.tree import parse, xml_text
from envbuild.jsontypes import Json
from envbuild.names import words_as_written
from envbuild.pointers import Steps

if TYPE_CHECKING:
    from envbuild.capture.transaction import Transaction

MASK_DOMAIN = "masked.example"
MASK_DIALLING_CODE = "999"  # reserved: no country has it

_MAILBOX = re.compile(r"(?<![\w.%+-])[\w.%+-]{1,64}+\Z")
_DOMAIN = re.compile(r"@(?:[^\W_][\w-]*+\.){1,8}[^\W\d_]{2,24}+(?![\w-]|:[\w~/])")
EMAIL = re.compile(rf"[\w.%+'-]+{_DOMAIN.pattern}")
_IN_URL = re.compile(r"//[^\s/\"?]*\Z")
_NOT_MAIL = re.compile(r"git@.*|.*\.(?:png|jpe?g|gif|svg|webp|js|mjs|css|map)|no-?reply@.*", re.IGNORECASE)
_PHONE_WORDS = re.compile(r"phone|\A(?:mobile|cell|tel|fax|msisdn|whatsapp|sms)(?:number|no|num)?\Z")
_NATIONAL = re.compile(r"\+?\(?\d[\d ().-]{5,22}\d(?: ?(?:x|ext\.?) ?\d{1,6})?")
_SELF_EVIDENT = re.compile(
    r"(?<![\w+=/:.-])(?:\+[1-9](?:[ .-]?(?:\(\d{1,4}\)|\d)){7,14}"
    r"|\(\d{3}\) ?\d{3}-\d{4}|\d{3}-\d{3}-\d{4})(?![\w-]|\.\d)"
)
_NOT_A_NUMBER = re.compile(r"\d{4}-\d\d-\d\d|\+?\d+\.\d+")
_OPENS_JSON = ('{"', '[{"', "{\n", '["')


def emails_in(text: str) -> list[str]:
    found = []
    for domain in _DOMAIN.finditer(text):
        mailbox = _MAILBOX.search(text, max(0, domain.start() - 65), domain.start())
        # The user and password of a URL read like an address.
        if mailbox and not _IN_URL.search(text, max(0, mailbox.start() - 80), mailbox.start()):
            found.append(mailbox[0] + domain[0])
    return [each for each in found if not _NOT_MAIL.fullmatch(each) and not each.lower().endswith(MASK_DOMAIN)]


def phones_in(text: str, name: str = "") -> list[str]:
    """Numbers that start with `+` or have the North American form; under a name such as `phone`, any number."""
    whole = _NATIONAL.fullmatch(text) and any(_PHONE_WORDS.search(word) for word in words_as_written(name))
    is_about = words_as_written(name)[-1:] in (["id"], ["at"], ["count"], ["code"]) if whole else False
    numbers = [text] if whole and not is_about else _SELF_EVIDENT.findall(text)
    digits = {number: re.sub(r"\D", "", number) for number in numbers if not _NOT_A_NUMBER.fullmatch(number)}
    return [number for number, each in digits.items() if len(each) >= 7 and not each.startswith(MASK_DIALLING_CODE)]


def fields_of(transaction: "Transaction") -> Iterator[tuple[Steps, Json]]:
    """The parameters, and the scalars of both bodies."""
    for name, value in transaction.query:
        yield from scalars({name: value})
    for body in (transaction.request_body, transaction.response_body):
        if body.kind in ("json", "form", "multipart"):
            yield from scalars(body.data)
        elif message := read_message(parse(xml_text(body))):
            for steps, value in scalars(message.data):
                yield tuple(str(step).removeprefix("@") for step in steps if step != TEXT), value


def scalars(data: Json) -> Iterator[tuple[Steps, Json]]:
    """Like `pointers.leaves`, but it also goes into JSON that is held in a string."""
    for steps, value in pointers.leaves(data):
        inner = _parsed(value) if isinstance(value, str) and value.startswith(_OPENS_JSON) else None
        if inner is None:
            yield steps, value
        else:
            yield from (((*steps, *more), each) for more, each in scalars(inner))


def texts_where(data: Json, is_wanted: Callable[[str, str], object]) -> Iterator[tuple[Steps, str, str]]:
    """The texts among `scalars` that are wanted under their nearest name, with steps and name, in no order."""
    pending: list[tuple[Steps, str, Iterable[tuple[Json, Json]]]] = [((), "", [(None, data)])]
    while pending:
        way, outer, members = pending.pop()
        for step, value in members:
            name = step if type(step) is str else outer
            if isinstance(value, str):
                if value.startswith(_OPENS_JSON) and (inner := _parsed(value)) is not None:
                    value = inner
                elif is_wanted(name, value):
                    yield (*way, step)[1:], name, value
                else:
                    continue
            if isinstance(value, dict):
                pending.append(((*way, step), name, value.items()))
            elif isinstance(value, list):
                pending.append(((*way, step), name, enumerate(value)))


def _parsed(text: str) -> Json:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None
