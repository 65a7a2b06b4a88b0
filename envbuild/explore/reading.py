"""Read entities out of an answer, by running the learned reply and its views backwards."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import unquote, urljoin, urlsplit

from selectolax.lexbor import LexborHTMLParser

from envbuild.capture.transaction import Transaction
from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.model import Locator, Operation
from envbuild.jsontypes import Json, JsonObject
from envbuild.learn.priors.names import is_id_like, is_scalar_key
from envbuild.rules.expressions import Array, Call, Choice, Concat, Const, Expr, Logic, Object, Path
from envbuild.rules.values import as_list, as_text
from envbuild.wire import first

# The functions whose result still shows their first argument.
_TRANSPARENT = frozenset({"pick", "merge", "number", "first", "only", "last", "beside", "reverse", "sort", "agreed"})


@dataclass
class Seen:
    type: str
    fields: JsonObject = field(default_factory=dict)


@dataclass
class Shown:
    """`top` is the entity or the rows that the answer is about; `inner` are those embedded in them."""

    top: list[Seen] = field(default_factory=list)
    inner: list[Seen] = field(default_factory=list)
    cursor: Json = None


class Reader:
    def __init__(self, environment: Environment) -> None:
        self._model, self._router = environment.model, environment.engine.router

    def read(self, operation: Operation, answered: Transaction) -> Shown:
        data, shown = answered.response_body.data, Shown()
        if answered.status >= 400 or operation.type is None:
            return shown
        this = Seen(operation.type)
        if operation.reply and answered.response_body.kind == "json":
            self._match(operation.reply.body, data, this, shown)
        shown.top = [each for each in [this, *shown.top] if each.fields]
        if not shown.top and answered.response_body.kind == "json":
            shown.top = self._by_any_view(operation.type, data)
        location = first(answered.response_headers, "location")
        if location and operation.kind == "create":
            shown.top = shown.top or [this]
            if operation.reply and "location" in operation.reply.headers:
                self._match(operation.reply.headers["location"], location, shown.top[0], Shown())
            shown.top[0].fields = self.keys_in(operation.type, urljoin(answered.path, location)) | shown.top[0].fields
        for seen in (*shown.top, *shown.inner):
            self._add_addressed_keys(seen)
        return shown

    def keys_in(self, type_name: str, address: str) -> JsonObject:
        """The keys of an entity of the type, if the address is one that the model reads it at."""
        segments = list(map(unquote, urlsplit(address).path.split("/")[1:]))
        operations, path = self._router.match("GET", segments, "")
        locators = (at for each in operations for at in each.find if at.name == "this" and at.type == type_name)
        return next((self.keys_by(each, path) for each in locators if each.by), {})

    @staticmethod
    def keys_by(locator: Locator, path: dict[str, str]) -> JsonObject:
        sources = ((name, each) for name, rule in locator.by[0].items() for each in rule.paths())
        return {name: path[each.name] for name, each in sources if each.root == "path" and each.name in path}

    def linked_beside(self, type_name: str, page: Transaction, mark: str) -> JsonObject:
        """The keys in the first link of a page whose text has the mark."""
        links = LexborHTMLParser(page.response_body.data).css("a[href]") if page.response_body.kind == "text" else []
        marked = (urljoin(page.path, each.attributes["href"] or "") for each in links if mark in each.text().lower())
        return next(filter(None, (self.keys_in(type_name, each) for each in marked)), {})

    def _add_addressed_keys(self, seen: Seen) -> None:
        """A key that no field shows may stand in the entity's own address."""
        keys = self._model.types[seen.type].keys if seen.type in self._model.types else []
        for name in sorted(seen.fields, key=lambda name: ("." in name, not is_id_like(name))):
            value = seen.fields[name]
            if (
                not seen.fields.keys() >= set(keys)
                and type(value) is str
                and re.match(r"https?://[^\[\]]*$|/\w", value)
            ):
                seen.fields = self.keys_in(seen.type, value) | seen.fields

    def _match(self, template: Expr, data: Json, this: Seen, shown: Shown) -> None:
        match template:
            case Path(root="this") if template.parts:
                this.fields.setdefault(template.name, data)
            case Path(root="page", parts=("cursor",)):
                shown.cursor = data
            case Path(root="page", parts=("rows", *names)) if names and not shown.top:
                shown.top += [Seen(this.type, {".".join(names): each}) for each in as_list(data)]
            case Call(name="view", arguments=(of, Const(value=view))):
                self._match_view(of, view, data, this, shown)
            case Call(name="text", arguments=(inner,)):
                self._match(inner, data, this, shown)
            case Call(name=name, arguments=(inner, *_)) if name in _TRANSPARENT:
                self._match(inner, data, this, shown)
            case Choice(then=then, otherwise=otherwise):
                self._match(then, data, this, shown)
                self._match(otherwise, data, this, shown)
            case Logic(operands=(inner, *_)):
                self._match(inner, data, this, shown)
            case Object(members=members) if type(data) is dict:
                # Those that show a field as it is go first.
                for key, member in sorted(members, key=lambda each: isinstance(each[1], Concat)):
                    if key in data:
                        self._match(member, data[key], this, shown)
            case Array(items=items) if type(data) is list:
                for item, value in zip(items, data, strict=False):
                    self._match(item, value, this, shown)
            case Concat(pieces=pieces) if type(data) is str and len(data) < 2000:
                pattern = "".join(
                    re.escape(as_text(each.value)) if isinstance(each, Const) else "([^/]*)" for each in pieces
                )
                found = re.fullmatch(pattern, data) if pattern.count("([^/]*)") < 4 else None
                variable = (each for each in pieces if not isinstance(each, Const))
                for piece, value in zip(variable, found.groups() if found else (), strict=False):
                    self._match(piece, value, this, shown)

    def _match_view(self, of: Expr, view: str, data: Json, this: Seen, shown: Shown) -> None:
        is_this, are_rows = of == Path("this"), Path("page", ("rows",)) in of.paths()
        type_ = self._model.types.get(name := this.type if is_this or are_rows else self._type_of(of, this.type))
        if type_ is None or view not in type_.views:
            return
        known = len(shown.top) if are_rows else 0  # the other branch of a choice has read these
        for at, item in enumerate([data] if is_this else as_list(data)):
            seen = this if is_this else shown.top[at] if at < known else Seen(name)
            self._match(type_.views[view], item, seen, shown)
            if seen.fields and not is_this and at >= known:
                (shown.top if are_rows else shown.inner).append(seen)

    def _type_of(self, entities: Expr, owner: str) -> str:
        fields = self._model.types[owner].fields
        links = (fields[each.name].link for each in entities.paths() if each.root == "this" and each.name in fields)
        named = (each.value for each in entities.walk() if isinstance(each, Const) and type(each.value) is str)
        return next((each for each in (*links, *named) if each and each in self._model.types), "")

    def _by_any_view(self, type_name: str, data: Json) -> list[Seen]:
        """For a call without a learned reply: the outermost objects that have the type's key."""
        type_, level = self._model.types.get(type_name), [data]
        keys = type_.keys[:1] if type_ else []
        while level:
            found = []
            for item in (each for each in level if type(each) is dict):
                seen = Seen(type_name)
                for view in type_.views.values() if type_ else ():
                    self._match(view, item, seen, Shown())
                seen.fields = seen.fields if type_ else dict(item)
                if any(
                    is_scalar_key(value)
                    for name, value in seen.fields.items()
                    if name in keys or (not keys and is_id_like(name))
                ):
                    found.append(seen)
            if found:
                return found
            level = list(_members(level))
        return []


def _members(level: list[Json]) -> Iterator[Json]:
    for each in level:
        yield from each.values() if type(each) is dict else each if type(each) is list else ()
