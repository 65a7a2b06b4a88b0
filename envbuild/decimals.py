"""Decimals with more digits than a float holds, which are kept as they were written from capture to answer."""

import json
import math
import operator
import os
import re
from collections.abc import Callable
from decimal import Decimal, InvalidOperation
from typing import Any, Self

import orjson

from envbuild.jsontypes import Json

_SAFE_LENGTH = 15  # a float holds any decimal of this many digits
_SMALLEST_EXPONENT = -1000  # anything smaller is zero, so that writing a number out in full stays cheap
_JSON_NUMBER = re.compile(r"-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?", re.ASCII)


def _exactly(compare: Callable[[Any, Any], bool]) -> Any:
    def compared(self: "LongDecimal", other: object) -> Any:
        if not isinstance(other, int | float):
            return NotImplemented
        return compare(Decimal(self.text), Decimal(repr(other) if isinstance(other, float) else other))

    return compared


class LongDecimal(float):
    """It prints and compares as its text. Rules copy it, and do no arithmetic on it, since that would round."""

    __slots__ = ("text",)
    text: str

    def __new__(cls, text: str) -> Self:
        number = super().__new__(cls, text)
        number.text = text
        return number

    def __repr__(self) -> str:
        return self.text

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return LongDecimal, (self.text,)

    def __hash__(self) -> int:
        return hash(Decimal(self.text))

    __eq__, __ne__ = _exactly(operator.eq), _exactly(operator.ne)
    __lt__, __le__, __gt__, __ge__ = map(_exactly, (operator.lt, operator.le, operator.gt, operator.ge))


def parse_decimal(text: str) -> float:
    """A plain float if one prints as the same number. Raises `ValueError` for what JSON cannot hold."""
    number = float(text)
    if not math.isfinite(number):
        raise ValueError("a number that JSON cannot hold")
    if (len(text) <= _SAFE_LENGTH and abs(number) > 1e-300) or repr(number) == text:
        return number
    try:
        exact = Decimal(text)
    except InvalidOperation:
        raise ValueError("a number that JSON cannot hold") from None
    if exact == Decimal(repr(number)) or exact.adjusted() < _SMALLEST_EXPONENT:
        return number
    # A form may spell it in ways that JSON does not, such as `+.5`.
    return LongDecimal(text if _JSON_NUMBER.fullmatch(text) else str(exact))


def loads(text: str | bytes) -> Json:
    """`json.loads` that rounds nothing."""
    return json.loads(text, parse_float=parse_decimal)


def dumps(data: Json, **options: Any) -> str:
    """`json.dumps` that rounds nothing."""
    try:
        orjson.dumps(data)  # It refuses a subclass of float, and is much faster than a walk that looks for one.
    except TypeError:
        # `json` cannot be given a number's text, so each is written as a marked string that then loses its quotes.
        mark = os.urandom(16).hex()
        return json.dumps(_marked(data, mark), **options).replace(f'"{mark}<', "").replace(f'>{mark}"', "")
    return json.dumps(data, **options)


def _marked(data: Json, mark: str) -> Json:
    if isinstance(data, dict):
        return {key: _marked(value, mark) for key, value in data.items()}
    if isinstance(data, list):
        return [_marked(item, mark) for item in data]
    return f"{mark}<{data.text}>{mark}" if isinstance(data, LongDecimal) else data
