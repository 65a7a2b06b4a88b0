"""Put stand-ins where the detector's findings stand, in whatever spelling and wrapping."""

import base64
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from envbuild.capture.secrets.detector import Findings, Secret, identity
from envbuild.capture.secrets.names import Role, is_credential_name, role_of
from envbuild.capture.secrets.search import Needle, Search
from envbuild.capture.secrets.spellings import spelled_like, unescape_url
from envbuild.capture.secrets.standins import StandIns
from envbuild.capture.secrets.values import could_be_token, is_words
from envbuild.capture.secrets.wrappers import wrap_like

_SELF_EVIDENT = 10  # from this length on, a secret is also replaced inside a longer word
_WRAPPINGS = 4
_FORMAT_HEADERS = ("content-type", "content-encoding", "accept")
_NAMES_A_VALUE = re.compile(r'\w*(?:\\*"\s*:|=)')


class Substitute(NamedTuple):
    """What takes a value's place. It is made when first needed, so that numbers follow the order of appearance."""

    make: Callable[[], str]
    name: str = ""
    is_masked: bool = False


class Replacer:
    """Each method returns the very string it was given if that holds nothing to replace."""

    def __init__(self, findings: Findings, masks: Iterable[Needle[Substitute]] = ()) -> None:
        self._stand_ins = StandIns(findings.hidden)
        self._encoded: set[str] = set(findings.hidden)
        self._secrets = {identity(secret.value): secret for secret in findings.secrets}
        needles = [needle for secret in findings.secrets for needle in self._needles(secret)]
        for encoded, parts in findings.basic.items():
            needles.append(Needle(encoded, Substitute(partial(self._basic, *parts)), whole_word=len(encoded) < 12))
        self._search = Search([*needles, *masks])
        self._add_wrapped({run: text for run, text in findings.wrapped.items() if run not in findings.basic})
        self._texts: dict[str, str] = {}

    @property
    def stand_ins(self) -> frozenset[str]:
        """The credential stand-ins used so far, with those that were there before."""
        return frozenset(self._stand_ins.given.values()) | self._encoded

    @property
    def replaced(self) -> int:
        """How many different credentials have been replaced so far."""
        return len(self._stand_ins.given)

    def count_from(self, source: str) -> None:
        self._stand_ins.count_from(source)

    def field(self, name: str, value: str) -> str:
        """The value of a header, a cookie or a parameter, whose name shows where a weak secret is one."""
        if role_of(name) is not Role.NONE:
            secret = self._secrets.get(identity(value)) or self._secrets.get(identity(unescape_url(value)))
            if secret:
                return self._stand_in(secret)
        if name.lower() in _FORMAT_HEADERS:
            return value
        if name and len(value) < _SELF_EVIDENT:
            lead, _, replaced = self.text(f"{name}={value}").partition(f"{name}=")
            if not lead and replaced != value:
                return replaced
        return self.text(value)

    def name(self, name: str) -> str:
        """A key or a parameter's name. It may be a token or an address, but a plain word is only a name."""
        is_plain = re.fullmatch(r"[A-Za-z_-]{0,13}|[a-z]+(?:-[a-z]+)+", name) or _is_field_name(name)
        return name if is_plain else self.text(name)

    def names_in(self, text: str) -> list[str]:
        """What the secrets in a text were called."""
        return [name for each in self._search.find(text) if (name := each.needle.meaning.name)]

    def text(self, text: str) -> str:
        if text in self._texts:
            return self._texts[text]
        found = self._search.find(text)
        if not found:
            return text
        parts, position = [], 0
        for start, end, needle in found:
            if _may_be_a_name(needle) and _NAMES_A_VALUE.match(text, end):
                continue  # the user `admin` is not the field `"admin": true`
            parts += [text[position:start], spelled_like(needle.meaning.make(), needle.value, text[start:end])]
            position = end
        return self._texts.setdefault(text, "".join([*parts, text[position:]])) if parts else text

    def _needles(self, secret: Secret) -> Iterator[Needle[Substitute]]:
        substitute = Substitute(partial(self._stand_in, secret), secret.name)
        if secret.is_distinctive:
            yield Needle(secret.value, substitute, whole_word=len(secret.value) < _SELF_EVIDENT)
        else:
            for before, after in secret.contexts:
                yield Needle(secret.value, substitute, before, after, whole_word=True)

    def _stand_in(self, secret: Secret) -> str:
        return self._stand_ins.of(secret.value, keep_form=not secret.is_password)

    def _basic(self, user: str, password: str) -> str:
        if secret := self._secrets.get(identity(password)):
            pair = f"{user if user == password else self.text(user)}:{self._stand_in(secret)}"
        else:
            pair = f"{self.field('key', user)}:{password}"
        encoded = base64.b64encode(pair.encode()).decode()
        self._encoded.add(encoded)
        return encoded

    def _add_wrapped(self, wrapped: dict[str, str]) -> None:
        for _ in range(_WRAPPINGS):
            holding = [run for run, text in wrapped.items() if self._search.find(text)]
            if not holding:
                return
            self._search.add(Needle(run, Substitute(partial(self._rewrap, run, wrapped.pop(run)))) for run in holding)

    def _rewrap(self, run: str, text: str) -> str:
        return wrap_like(run, self.text(text))


def _may_be_a_name(needle: Needle[Substitute]) -> bool:
    return needle.value.isalpha() if needle.meaning.is_masked else _is_field_name(needle.value)


def _is_field_name(text: str) -> bool:
    """Test suites fill a credential with its own name, as in `"clientSecret": "clientSecret"`."""
    return is_words(text) and not could_be_token(text) and is_credential_name(text)
