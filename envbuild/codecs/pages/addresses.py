"""What an application's addresses say beside numbers: which words are keys, and which choose the kind of page."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, unquote

KEY = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[1-9]\d{0,17}"
_PARTS = re.compile(r"(?:https?://[^/]+)?([^?#]*)\??([^#]*)")


@dataclass(frozen=True, eq=False)
class Addresses:
    """A place is the path before a segment, with `#` for each key in it, or a parameter such as `?title=`."""

    named: Mapping[str, Collection[str]] = field(default_factory=dict)  # by place: the slugs and titles that are keys
    choosers: Mapping[str, list[str]] = field(default_factory=dict)  # by path: the parameters that say what it does
    kinds: Mapping[str, str] = field(default_factory=dict)  # by what those say: the noun of what it is about

    def is_key(self, place: str, value: str) -> bool:
        return value in self.named.get(place, ()) or bool(re.fullmatch(KEY, value))

    def is_named(self, value: str) -> bool:
        return any(value in each for each in self.named.values())

    def in_path(self, segments: list[str]) -> Iterator[tuple[str, str]]:
        place = "/"
        for segment in segments:
            yield place, segment
            place += "#/" if self.is_key(place, segment) else f"{segment}/"

    def words(self, address: str) -> Iterator[tuple[str, str]]:
        """Each segment and each parameter's value, decoded, after its place."""
        path, query = parts_of(address)
        yield from self.in_path(list(map(unquote, path.split("/")[1:]))) if path.startswith("/") else ()
        yield from ((f"?{name}=", value) for name, value in parse_qsl(query))

    def chosen(self, address: str) -> str:
        """The words that say which page it is. A link may leave out its folder, or its whole path."""
        path, query = parts_of(address)
        names = {name for own, held in self.choosers.items() if own.endswith(path.lstrip(".")) for name in held}
        return "/".join(value for name, value in sorted(parse_qsl(query)) if name in names)


def parts_of(address: str) -> tuple[str, str]:
    """The path and the query."""
    found = _PARTS.match(address)
    assert found
    return found[1], found[2]
