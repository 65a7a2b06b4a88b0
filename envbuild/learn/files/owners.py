"""Make an entity for a file that belongs to none: its upload gives only an address, or it has one for good."""

from collections.abc import Iterator

from envbuild.jsontypes import Json
from envbuild.learn.exchanges import Binding, Exchange, Route
from envbuild.learn.files.routes import FileRoutes
from envbuild.learn.files.transfers import path_of, told_by
from envbuild.learn.structure.history import Entity, History, LearnedField, LearnedType
from envbuild.learn.structure.types import register
from envbuild.rules.values import as_key

_ADDRESS = "address"


def find_owners(history: History, files: FileRoutes) -> None:
    for download, upload in files.uploads.items():
        route = upload.route
        unexplained = not (route.type or route.failure) and download.route in files.downloading
        if unexplained and route.template == download.route.template and "{" not in route.template:
            _keep_one(history, route, download.route)
        elif unexplained and (places := list(_places_of(download, upload))):
            _keep_each(history, route, places[0])


def _places_of(download: Exchange, upload: Exchange) -> Iterator[Json]:
    wanted = as_key(download.transaction.path)
    return (place for place, value in told_by(upload.transaction).items() if path_of(value) == wanted)


def _keep_one(history: History, writing: Route, reading: Route) -> None:
    entity = history.new_entity(_new_type(history, writing), 0)
    for route in (writing, reading):
        route.bindings = [Binding(entity.type, [])]
        for exchange in route.exchanges:
            exchange.addressed = [entity]
    for upload in writing.successes:
        upload.action = "update"
        _enter(upload, entity)


def _keep_each(history: History, route: Route, place: Json) -> None:
    type_ = _new_type(history, route)
    type_.natural, type_.fields[_ADDRESS] = (_ADDRESS,), LearnedField(hidden=True)
    for upload in route.successes:
        if address := told_by(upload.transaction).get(place):
            entity = history.new_entity(type_, upload.t)
            entity.keys[_ADDRESS] = entity.fixed[_ADDRESS] = address
            upload.action, entity.born, entity.birth = "create", upload.t, upload
            _enter(upload, entity)


def _new_type(history: History, route: Route) -> LearnedType:
    route.type = LearnedType("", {"file"})
    route.type.name = register(history, route.type, "file")
    return route.type


def _enter(upload: Exchange, entity: Entity) -> None:
    upload.subject = entity
    entity.writes.append(upload)
    entity.write_times.append(upload.t)
