"""The headers that all of an operation's recorded answers had: constant, mirrored, made up, or else withheld."""

import re
from collections import defaultdict
from dataclasses import dataclass

from envbuild.environments.model import Headers, Operation
from envbuild.learn.behaviours import Behaviour
from envbuild.learn.exchanges import Exchange, spread
from envbuild.learn.http.served import served_headers
from envbuild.learn.structure.history import History
from envbuild.rules import tokens
from envbuild.rules.expressions import Concat, Const, Expr, own
from envbuild.rules.values import as_text

_SAMPLE = 30
_OTHERS_JOB = re.compile(r"content-type|access-control-.*")
_TAG = re.compile(r'(W/)?(")?[^"]*"?')


@dataclass(slots=True)
class _Answer:
    exchange: Exchange
    headers: dict[str, str]  # empty for one that cannot be served

    @classmethod
    def of(cls, exchange: Exchange) -> "_Answer":
        served, withheld = served_headers(exchange.transaction)
        headers = dict.fromkeys(withheld, "")
        for name, value in served:
            headers[name] = f"{headers[name]}\n{value}" if name in headers else value
        return cls(exchange, {name: value for name, value in headers.items() if not _OTHERS_JOB.fullmatch(name)})


def learn_headers(history: History, operations: list[Operation], behaviours: dict[str, Behaviour]) -> Headers:
    """Give each served operation its own, and return those that all of them have."""
    served = [each for each in operations if each.reply and each.name in behaviours]
    answers = {each.name: list(map(_Answer.of, spread(behaviours[each.name].examples, _SAMPLE))) for each in served}
    evidence = _Evidence(list(answers.values()))
    for operation in served:
        assert operation.reply
        held, found = answers[operation.name], Headers()
        always = [name for name in held[0].headers if all(name in each.headers for each in held)]
        for name in dict.fromkeys([*always, *evidence.mirrored]):
            if name == "etag" and all(each.headers[name] for each in held):
                _learn_tag(history, operation, held, found)
            elif name not in operation.reply.headers:
                evidence.enter(name, held if name in always else [], found)
        operation.headers = found
    return _shared([each.headers for each in served])


class _Evidence:
    """What all the operations together show of each header."""

    def __init__(self, groups: list[list[_Answer]]) -> None:
        self._answers: dict[str, list[_Answer]] = defaultdict(list)
        self._varies: set[str] = set()  # within one operation
        self._paths: dict[tuple[str, str], set[str]] = defaultdict(set)  # where a header had a value
        for group in groups:
            for answer in group:
                for name, value in answer.headers.items():
                    self._answers[name].append(answer)
                    self._paths[name, value].add(answer.exchange.transaction.path)
                    self._varies |= {name} if value != group[0].headers.get(name, value) else set()
        self.mirrored = {name: source for name, held in self._answers.items() if (source := _source(name, held))}
        self._unasked = {
            name: [each for each in held if self.mirrored[name] not in _sent(each)] if name in self.mirrored else held
            for name, held in self._answers.items()
        }

    def enter(self, name: str, answers: list[_Answer], found: Headers) -> None:
        values = [each.headers[name] for each in answers]
        if name in self.mirrored:
            found.mirrored[name] = self.mirrored[name]
        if not values or not (unasked := self._unasked[name]):
            return
        if all(values) and len(set(values)) == 1 and name not in self.mirrored and self._is_constant(name, values[0]):
            found.fixed[name] = values[0]
        elif form := _form([each.headers[name] for each in spread(unasked, _SAMPLE)]):
            found.generated[name] = form
        else:
            found.withheld.append(name)

    def _is_constant(self, name: str, value: str) -> bool:
        """One answer cannot tell a constant from a duration, a count or an address, unless it has no digit."""
        telling = bool(re.search(r"[\d/]", value)) or tokens.looks_random(value)
        return len(self._paths[name, value]) > telling + (telling and name in self._varies)


def _sent(answer: _Answer) -> dict[str, str]:
    return dict(answer.exchange.transaction.request_headers)


def _source(name: str, answers: list[_Answer]) -> str | None:
    """The request header that the answer's has always repeated, by its own name or with several values."""
    pairs = [(_sent(each), each.headers[name]) for each in spread(answers, 200) if each.headers[name]]
    for source in dict.fromkeys(key for sent, value in pairs for key in sent if sent[key] == value):
        repeated = {sent[source] for sent, value in pairs if sent.get(source) == value}
        contradicted = any(sent.get(source, value) != value for sent, value in pairs)
        if not contradicted and (len(repeated) > 1 or (source == name and tokens.looks_random(min(repeated)))):
            return source
    return None


def _form(values: list[str]) -> str | None:
    """A value that is new in every answer, such as a request's id, can be made up."""
    found = tokens.form_of(values) if all(values) and len(set(values)) == len(values) > 2 else None
    return " ".join(found).strip() if found else None


def _learn_tag(history: History, operation: Operation, answers: list[_Answer], found: Headers) -> None:
    """A tag is a field of the entity, such as its revision, or else opaque; any digest then stands in for it."""
    assert operation.reply
    subject, tag = answers[0].exchange.subject, answers[0].headers["etag"]
    for name in subject.type.fields if subject else ():
        around = {_around(history, each, name) for each in answers}
        if subject and len(around) == 1 and (ends := around.pop()) and _moves(subject.type.name, name, history):
            pieces: tuple[Expr, ...] = (Const(ends[0]), own(name), Const(ends[1]))
            operation.reply.headers["etag"] = Concat(tuple(each for each in pieces if each != Const("")))
            return
    written = _TAG.match(tag)
    found.etag = f"{written[1] or ''}{written[2] or ''}*{written[2] or ''}" if written else '"*"'


def _around(history: History, answer: _Answer, name: str) -> tuple[str, str] | None:
    """The quotes around the field's value in the answer's tag, if the tag is just that."""
    exchange = answer.exchange
    value = history.value(exchange.subject, name, exchange.t) if exchange.subject else None
    before, found, after = answer.headers["etag"].partition(as_text(value) or " ")
    return (before, after) if type(value) in (str, int) and found and before + after in ("", '""', 'W/""') else None


def _moves(type_name: str, name: str, history: History) -> bool:
    """An id may equal a revision by chance, but never changes."""
    type_ = history.types[type_name]
    return name not in type_.keys and name not in type_.ids


def _shared(parts: list[Headers]) -> Headers:
    """Take out of each what all have."""
    shared = Headers()
    for kind in ("fixed", "mirrored", "generated"):
        held: list[dict[str, str]] = [getattr(each, kind) for each in parts]
        for name, value in list(held[0].items()) if held else ():
            if all(each.get(name) == value for each in held):
                getattr(shared, kind)[name] = value
                for each in held:
                    del each[name]
    shared.withheld = [
        name for each in parts[:1] for name in each.withheld if all(name in one.withheld for one in parts)
    ]
    for part in parts:
        part.withheld = [name for name in part.withheld if name not in shared.withheld]
    return shared
