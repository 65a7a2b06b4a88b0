"""`--mask FIELD`: a stand-in of the same form for each value of a field."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, timedelta
from functools import partial

from envbuild import pointers
from envbuild.capture.secrets.personal import EMAIL, MASK_DIALLING_CODE, MASK_DOMAIN, fields_of, phones_in
from envbuild.capture.secrets.replacer import Substitute
from envbuild.capture.secrets.search import Needle
from envbuild.capture.secrets.standins import UUID, is_stand_in
from envbuild.capture.transaction import Capture
from envbuild.jsontypes import Json
from envbuild.pointers import Steps

_WORD = re.compile(r"[^\W\d_]+|\d+")
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?=\Z|[T ]\d)")
_ADDRESS = re.compile(r"\d{1,3}(?:\.\d{1,3}){3}")
_UUID_MARK = "ffffffff-0000-4000-8000-"
# `|(?!)` never matches. In early Python 3.11 releases, a possessive group without it can match wrongly.
_MASKED = re.compile(
    rf"person\d+@{MASK_DOMAIN}|{_UUID_MARK}\w+|180\d-\d\d-\d\d.*|240\.[\d.]+|\W*9\W*9\W*9[\W\d]*(?:x|ext)?[\W\d]*"
    r"|(?:[\W_]|masked[a-z]++|999\d++(?:\.5)?|(?!))*+",
    re.IGNORECASE,
)
_SHORTEST_SHARED = 3  # a shorter value is masked in its own field only


class Fields:
    """Which fields `--mask` names: `email`, `author.email` or `/author/email`, in any case style."""

    def __init__(self, mask: Sequence[str]) -> None:
        self._wanted = {field: _route(re.split(r"[./\[\]]", field)) for field in mask}

    def naming(self, steps: Steps) -> list[str]:
        route = _route(part for name in pointers.names(steps) for part in re.split(r"[./\[\]]", name))
        return [field for field, wanted in self._wanted.items() if wanted and route[-len(wanted) :] == wanted]


def _route(names: Iterable[str]) -> list[str]:
    return [re.sub(r"[_ -]", "", name).lower() for name in names if name not in ("", "*") and not name.isdigit()]


class Masks:
    """The values of the masked fields in some captures, and the needles that replace them."""

    def __init__(self, captures: Iterable[Capture], mask: Sequence[str]) -> None:
        self.values: dict[str, dict[str, None]] = {}  # each value, with the names that it had
        self.unmatched = dict.fromkeys(mask)
        self._numbers: dict[tuple[str, str], int] = {}
        self._counts: dict[str, int] = {}
        fields, named = Fields(mask), dict[tuple[str, ...], list[str]]()
        for transaction in (each for capture in captures for each in capture.transactions) if mask else ():
            for steps, value in fields_of(transaction):
                route = tuple(pointers.names(steps))
                if route not in named:
                    named[route] = fields.naming(route)
                for field in named[route]:
                    self.unmatched.pop(field, None)
                    self._add(route[-1], value)

    def _add(self, name: str, value: Json) -> None:
        text = str(value).strip() if isinstance(value, str | int | float) and type(value) is not bool else ""
        if not _MASKED.fullmatch(text) and not is_stand_in(text):
            self.values.setdefault(text, {})[name] = None

    def needles(self) -> Iterator[Needle[Substitute]]:
        spellings: dict[str, Substitute] = {}
        for value, names in self.values.items():
            field = next(iter(names))
            substitute = Substitute(partial(self._stand_in, value, field), field, is_masked=True)
            is_number = re.fullmatch(r"-?[\d.]{1,6}", value)
            if is_number or len(value) < _SHORTEST_SHARED or value in ("true", "false", "null"):
                for before in (each for name in names for each in _leads(name)):
                    yield Needle(value, substitute, before, '"' if before.endswith('"') else "", whole_word=True)
                continue
            spellings[value] = substitute
            for compose in (str.lower, str.upper, _slug) if not value.isdigit() else ():
                if len(composed := compose(value)) > _SHORTEST_SHARED:
                    made = Substitute(partial(_then, substitute, compose), field, is_masked=True)
                    spellings.setdefault(composed, made)
        yield from (Needle(value, substitute, whole_word=True) for value, substitute in spellings.items())

    def _stand_in(self, value: str, name: str) -> str:
        if EMAIL.fullmatch(value):
            return f"person{self._number('email', value.lower())}@{MASK_DOMAIN}"
        if UUID.fullmatch(value):
            return f"{_UUID_MARK}{self._number('uuid', value.lower()):012x}"
        if _DATE.match(value):
            return f"{date(1800, 1, 1) + timedelta(self._number('date', value[:10]))}{value[10:]}"
        if _ADDRESS.fullmatch(value):
            return "240." + ".".join(map(str, self._number("address", value).to_bytes(3)))
        if phones_in(value, name) == [value]:
            return self._phone(value)
        if re.fullmatch(r"-?\d+(?:\.\d+|(?:\.\d+)?e[+-]\d+)", value):
            return self._word(re.sub(r"\D", "", value)) + ".5"
        return _WORD.sub(lambda word: self._word(word[0]), value)

    def _phone(self, value: str) -> str:
        old = re.sub(r"\D", "", value)
        new = iter(MASK_DIALLING_CODE + str(self._number("phone", old)).zfill(len(old) - len(MASK_DIALLING_CODE)))
        return re.sub(r"\d", lambda _: next(new), value) + "".join(new)

    def _word(self, word: str) -> str:
        """A word has one stand-in in every value, so a full name still starts with the first name."""
        if word.isdigit():
            return "999" + str(self._number("digits", word)).zfill(len(word) - 3)
        number, letters = self._number("word", word.lower()), ""
        while number:
            number, letter = divmod(number - 1, 26)
            letters = chr(ord("a") + letter) + letters
        masked = f"masked{letters}"
        return masked.upper() if word.isupper() and len(word) > 1 else masked.title() if word[0].isupper() else masked

    def _number(self, kind: str, value: str) -> int:
        if (kind, value) not in self._numbers:
            self._numbers[kind, value] = self._counts[kind] = self._counts.get(kind, 0) + 1
        return self._numbers[kind, value]


def _leads(name: str) -> list[str]:
    return [f'"{name}":{gap}{quote}' for gap in ("", " ") for quote in ("", '"')] + [f"{name}=", f'"{name}"\r\n\r\n']


def _slug(text: str) -> str:
    return re.sub(r"[\W_]+", "-", text.lower()).strip("-")


def _then(substitute: Substitute, compose: Callable[[str], str]) -> str:
    return compose(substitute.make())
