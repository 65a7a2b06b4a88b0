"""Pick a string or number out of JSON text, refusing numbers that a browser could not send back unchanged."""

import json
import math
import re
from dataclasses import dataclass
from decimal import Decimal
from typing import NoReturn, TypeAlias

from envbuild import pointers
from envbuild.capture.scenario.problems import StepFailed
from envbuild.jsontypes import Json

Scalar: TypeAlias = str | int | float


@dataclass(frozen=True, slots=True)
class Number:
    """A JSON number as it was written."""

    text: str


def parse_json(text: str, what: str) -> Json:
    def refuse(constant: str) -> NoReturn:
        raise ValueError(constant)

    try:
        return json.loads(text.removeprefix("\ufeff"), parse_int=Number, parse_float=Number, parse_constant=refuse)
    except (ValueError, RecursionError):
        raise StepFailed(f"{what} is not JSON") from None


def scalar_at(document: Json, pointer: str, what: str) -> Scalar:
    found = pointers.resolve(document, pointer)
    if isinstance(found, str):
        return found
    if not isinstance(found, Number):
        raise StepFailed(f'the pointer "{pointer}" names no string or number in {what}')
    number = float(found.text)
    if not math.isfinite(number):
        flaw = "a number that is not finite"
    elif abs(number) >= 2**53 and abs(Decimal(found.text)) > 2**53:
        flaw = "an integer past 2^53, which a browser would round"
    elif number == 0 and re.match("-|[0.]*[1-9]", found.text):
        flaw = "negative zero, or a number too small to tell from zero"
    else:
        return int(number) if number.is_integer() else number
    raise StepFailed(f'the pointer "{pointer}" names {flaw}')


def as_text(value: Scalar) -> str:
    return value if isinstance(value, str) else format(Decimal(repr(value)), "f")
