"""Tell a value that cannot match by chance from one that can, and find a second reason to believe the latter."""

import re

from envbuild.capture.transaction import Transaction
from envbuild.graph.places import Place
from envbuild.names import words

_ID_WORDS = frozenset({"id", "uid", "uuid", "guid", "gid", "pk", "number"})
_KEY_WORDS = _ID_WORDS | {"slug", "name", "key", "login", "username", "handle"}
_VERSION_WORDS = frozenset({"version", "revision", "rev", "etag", "sha"})


def is_distinctive(value: str) -> bool:
    """Whether one sighting is enough. Small numbers, plain words and route words such as `sign-in` recur by chance."""
    if value.isdecimal():
        return len(value.strip("0")) >= 5
    if re.fullmatch(r"[A-Z]?[a-z_.-]+|[A-Z_]+", value):
        return len(value) >= 24
    return len(value) >= 8


def label(transaction: Transaction, place: Place) -> tuple[str, ...]:
    """The words that name a place. A segment of a path goes by the segment before it."""
    if place.part == "path":
        return words(transaction.path.split("/")[int(place.name)])
    return next(filter(None, map(words, reversed(place.name.split("/")))), ())


def is_id_name(name: tuple[str, ...]) -> bool:
    return bool(name) and name[-1] in _ID_WORDS


def is_version_name(name: tuple[str, ...]) -> bool:
    return bool(name) and name[-1] in _VERSION_WORDS


def is_key_name(name: tuple[str, ...]) -> bool:
    return bool(name) and name[-1] in _KEY_WORDS


def subject(transaction: Transaction, place: Place) -> tuple[str, ...]:
    """The words that say what kind of thing a produced key belongs to: its own name, its parent's, or the route's."""
    *parents, own = [name for name in map(words, place.name.split("/")) if name] or [()]
    if len(own) > 1:
        return own[:-1]
    route = words(transaction.path)
    return route[-2:] + (parents[-1] if parents else ())


def names_agree(producer: Transaction, source: Place, consumer: Transaction, sink: Place) -> bool:
    """Whether the two places are named for the same thing, which is the second coincidence that a weak value needs."""
    if source.part == "cookie" or sink.part == "cookie":
        return source == sink
    if source.part == "location":
        # The address of what was just made, used as the start of a later path.
        return sink == Place("path", source.name) and _next_to_same_word(producer, consumer, int(sink.name))
    given, sent = label(producer, source), label(consumer, sink)
    if source.part == "field" and sink.part == "body":
        return given == sent
    if is_version_name(given):
        return given[-1:] == sent[-1:] and producer.path.startswith(consumer.path)
    if not is_key_name(given):
        return False
    owner = subject(producer, source)
    if sink.part == "path":
        return bool(sent) and sent[-1] in owner
    if len(sent) > 1:
        return sent[-1] == given[-1] and (sent == given or sent[-2] in owner)
    if sent == given:
        return any(word in owner for word in words(consumer.path)[-2:])
    return bool(sent) and sent[0] in owner


def _next_to_same_word(producer: Transaction, consumer: Transaction, index: int) -> bool:
    *_, before, segment = consumer.path.split("/")[: index + 2]
    address = dict(producer.response_headers).get("location", "").partition("?")[0]
    return segment.isdecimal() and f"/{before}/{segment}/" in f"{address}/"


def general_place(transaction: Transaction, place: Place) -> tuple[str, ...]:
    """A place with its ids and list positions taken out, so that the same link is recognised with another value."""
    segments = transaction.path.split("/")
    if place.part == "path":
        segments = segments[: int(place.name) + 1]  # what a segment stands for is said before it
    route = "/".join("*" if segment.isdecimal() or is_distinctive(segment) else segment for segment in segments)
    return route, place.part, re.sub(r"/\d+(?=/|$)", "/*", place.name)
