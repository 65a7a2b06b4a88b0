"""Learn the reads whose answer is an entity's stored file."""

from collections.abc import Iterator
from dataclasses import replace

from envbuild.environments.engine.locating import located
from envbuild.environments.engine.messages import Refusal
from envbuild.environments.engine.router import parameter_names, unescape_segment
from envbuild.environments.model import Locator, Reply
from envbuild.learn.behaviours import Behaviour
from envbuild.learn.exchanges import Exchange, Route
from envbuild.learn.files.contents import Slot, admit_unread, is_whole, sources_of, written_by
from envbuild.learn.files.headers import download_headers
from envbuild.learn.files.routes import FileRoutes
from envbuild.learn.structure.history import Entity, History
from envbuild.rules.expressions import Concat, Const, Expr, Path, call, own
from envbuild.rules.values import Ref, as_key
from envbuild.wire import Body


def learn_downloads(history: History, behaviours: list[Behaviour], files: FileRoutes) -> list[Behaviour]:
    """Also gives the writes their rules for the file."""
    if not files.uploads:
        return []
    acting = {write: each for each in behaviours if each.action in ("create", "update") for write in each.exchanges}
    slots: list[Slot] = []
    for route in files.downloading:
        read = None if route.failure else _read(history, route, files)
        if read and (sources := dict.fromkeys(one for each in read.exchanges for one in sources_of(each, acting))):
            slot = Slot(history, read.type, sources, [read])
            for other in [each for each in slots if each.sources.keys() & sources]:
                slots.remove(other)
                slot.sources, slot.reads = other.sources | slot.sources, other.reads + slot.reads
            slots.append(slot)
    taken = {source for each in slots for source in each.sources}
    for slot in slots:
        writing = [each for each in dict.fromkeys(acting.values()) if each.type is slot.type]
        slot.learn(writing, taken)
        for behaviour in dict.fromkeys(acting.values()):
            slot.doubt(behaviour, taken)
        _settle(slot, writing)
    for route in files.deep:
        route.deep = True
    history.routes += [each for each in files.downloading if each not in history.routes]
    # No recording is kept of a file that is not there before its upload, and whose address another upload may take.
    for download in (each for each, upload in files.uploads.items() if upload in acting):
        download.transaction = replace(download.transaction, response_body=Body("unknown"))
    return [read for slot in slots for read in slot.reads]


def _settle(slot: Slot, writing: list[Behaviour]) -> None:
    for read in slot.reads:
        cites = [each.cite for each in read.exchanges[:2]]
        headers = download_headers(slot, read.exchanges)
        read.download = Reply(status=200, headers=headers, body=own(slot.name), file=True, evidence=cites)
        read.route.type = slot.type
    addresses = {name for read in slot.reads for locator in read.find for key in locator.by for name in key}
    for behaviour in dict.fromkeys(each for each, _ in slot.sources):
        if behaviour.withheld and behaviour.action == "update":
            admit_unread(behaviour, [each for each in writing if each.action == "create"], addresses)


def _read(history: History, route: Route, files: FileRoutes) -> Behaviour | None:
    """The route as a read of the entity whose upload it gives back; None if nothing in its calls finds that."""
    downloads = [each for each in route.successes if each in files.uploads]
    find = []
    if route.bindings and not route.has_unbound_parameter:
        subjects = {each: each.addressed[-1] for each in route.exchanges}
    else:
        owners = [(each, files.uploads[each]) for each in downloads[:5]]
        proposed = (
            locator
            for download, upload in owners
            for owner in written_by(upload)
            for locator in _locators(history, download, owner)
        )
        fitting = {repr(each): each for each in proposed}.values()
        found = [(each, {one: _found(history, each, one) for one in route.exchanges}) for each in fitting]
        if not found:
            return None
        locator, subjects = max(found, key=lambda each: sum(bool(each[1][one]) for one in downloads))
        find = [locator]
        _leave_strangers(route, subjects, files)
    exchanges = [each for each in route.successes if subjects[each]]
    for exchange in route.exchanges:
        exchange.subject, exchange.action = subjects[exchange], "read" if exchange.ok else "failed"
    for exchange in exchanges:  # A 404 for a file that was yet to come passed for the end of its entity.
        if (
            (entity := exchange.subject)
            and entity.died
            and entity.died + 0.5 in entity.missed
            and entity.died < exchange.t
        ):
            entity.died = None
    subject = next((each.subject for each in exchanges if is_whole(each)), None)
    return Behaviour(route, "read", subject.type, exchanges, find=find) if subject else None


def _leave_strangers(route: Route, subjects: dict[Exchange, Entity | None], files: FileRoutes) -> None:
    """Where files of no known entity lie beside the uploads, not finding one says nothing. They stay recordings."""
    if any(not subjects[each] for each in route.successes):
        aside = Route(route.method, route.template, route.variant, reads=True)
        for exchange in (each for each in route.exchanges if not subjects[each]):
            exchange.route = aside
            aside.exchanges.append(exchange)
        route.exchanges = [each for each in route.exchanges if subjects[each]]
        route.successes[:] = [each for each in route.successes if subjects[each]]


def _locators(history: History, download: Exchange, owner: Entity) -> Iterator[Locator]:
    """A field of the entity is the whole address, or each value in the address is a field of it."""
    scope, type_ = history.scope(download, owner), owner.type
    held = {name: own(name).evaluate(scope) for name in type_.fields}
    for address in _spellings(download):
        if names := [name for name, value in held.items() if as_key(value) == as_key(address.evaluate(scope))]:
            yield Locator(name="this", type=type_.name, by=[{names[0]: address}])
    wanted: dict[str, Expr] = {}
    keys = {as_key(held.get(name)) for name in type_.keys}
    asked = [Path("query", (name,)) for name, value in download.call.query.items() if as_key(value) in keys]
    for source in [*(Path("path", (name,)) for name in download.path), *asked[:1]]:
        rules = {name: _as_held(history, value, source) for name, value in held.items() if name not in wanted}
        order = sorted(rules, key=lambda name: name not in type_.keys)
        sent = as_key(source.evaluate(scope))
        if not (name := next((each for each in order if _key(history, held[each]) == sent), None)):
            return
        wanted[name] = rules[name]
    if wanted:
        ordered = sorted(wanted.items(), key=lambda item: (item[0] not in type_.keys, not isinstance(item[1], Path)))
        # The application may look at the key alone.
        rivals = [dict(ordered[:1])] if len(ordered) > 1 else []
        yield Locator(name="this", type=type_.name, by=[dict(ordered)], rivals=rivals)


def _key(history: History, value: object) -> object:
    if isinstance(value, Ref):
        target = history.entity(value)
        return next((as_key(target.keys.get(name)) for name in target.type.keys), None)
    return as_key(value)


def _as_held(history: History, value: object, source: Path) -> Expr:
    keys = history.types[value.type].keys if isinstance(value, Ref) else []
    return call("find", value.type, keys[0], source) if isinstance(value, Ref) and keys else source


def _spellings(download: Exchange) -> Iterator[Expr]:
    """The ways in which an answer may give the address: with its origin, from the root or relative, and its query."""
    pieces: list[Expr] = []
    for segment in download.route.template.split("/")[1:]:
        names = parameter_names(segment)
        rest = segment.partition("}")[2] if names else unescape_segment(segment)
        pieces += [Const("/"), *(Path("path", (name,)) for name in names), Const(rest)]
    query = [
        piece
        for at, name in enumerate(download.call.query)
        for piece in (Const(f"{'&' if at else '?'}{name}="), Path("query", (name,)))
    ]
    for path in ([Const(download.transaction.origin), *pieces], pieces, pieces[1:]):
        yield from (_joined([*path, *tail]) for tail in (query, []))


def _joined(pieces: list[Expr]) -> Expr:
    joined: list[Expr] = []
    for piece in (each for each in pieces if each != Const("")):
        if joined and isinstance(piece, Const) and isinstance(last := joined[-1], Const):
            joined[-1] = Const(last.value + piece.value)
        else:
            joined.append(piece)
    return Concat(tuple(joined)) if len(joined) > 1 else joined[0]


def _found(history: History, locator: Locator, exchange: Exchange) -> Entity | None:
    try:
        ref = located(locator, history.scope(exchange))
    except Refusal:
        return None
    return history.entity(ref) if ref else None
