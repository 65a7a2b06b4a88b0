"""Give files their routes. A file's name is a value, and its bytes are no data, whatever they could be parsed as."""

from base64 import b64encode
from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import takewhile

from envbuild import pointers
from envbuild.codecs.files import as_file
from envbuild.environments.engine.calls import is_noise
from envbuild.environments.engine.router import Router, escape_segment
from envbuild.environments.engine.routing import take_choice
from envbuild.environments.lookup import route_shape
from envbuild.jsontypes import Json
from envbuild.learn.exchanges import Exchange, Route
from envbuild.learn.files.transfers import WORD, Transfer, find_transfers
from envbuild.learn.structure.history import History
from envbuild.rules.values import UNKNOWN
from envbuild.wire import Body

_NAME = "{file_name}"


@dataclass
class FileRoutes:
    uploads: dict[Exchange, Exchange] = field(default_factory=dict)  # by download: the upload that it is tied to
    downloading: list[Route] = field(default_factory=list)
    raw: list[Route] = field(default_factory=list)  # their whole body is a file
    deep: list[Route] = field(default_factory=list)  # a name there may have folders, which are no entities

    def raw_routes(self) -> list[str]:
        """Under the names that their parameters have by now."""
        return sorted(f"{each.method} {each.template}" for each in self.raw)


def find_file_routes(history: History) -> FileRoutes:
    """A route that only an entity's fields explain leaves the history's, so that no file's name is taken for a key."""
    found = find_transfers([each.transaction for each in history.exchanges if not each.route.failure])
    if not found:
        return FileRoutes()
    cited = {each.cite: each for each in history.exchanges}
    parsing = _parsing(history, {cited[each.upload.cite].route for each in found.values()})
    transfers = {cited[cite]: each for cite, each in found.items() if cited[each.upload.cite].route not in parsing}
    files = FileRoutes({download: cited[each.upload.cite] for download, each in transfers.items()})
    intact = {download: each for download, each in transfers.items() if each.intact}
    routes = dict.fromkeys(each.route for each in intact)
    mixed = [route for route in routes if not _part_from_data(history, route, files.uploads)]
    intact = {download: each for download, each in intact.items() if download.route not in mixed}
    stored = [download for download, each in intact.items() if each.upload.path == download.transaction.path]
    for template, deep in _stores(history, stored).items():
        gathered = _gather(history, template, transfers, deep=deep)
        files.deep += gathered if deep else []
    addresses = _addresses(history, {download: each for download, each in intact.items() if download not in stored})
    apart = [route for template in addresses for route in _gather(history, template, transfers, reads_only=True)]
    history.routes = [each for each in history.routes if each.exchanges and each not in apart]
    files.downloading = list(dict.fromkeys(each.route for each in intact))
    writing = dict.fromkeys(files.uploads[each].route for each in intact)
    files.raw = [each for each in writing if not (each.variant or _takes_forms(each))]
    _make_opaque(files)
    return files


def _takes_forms(route: Route) -> bool:
    return any(each.call.encoding == "multipart" for each in route.exchanges)


def _parsing(history: History, routes: set[Route]) -> set[Route]:
    """The routes whose bodies are data after all: answers in JSON show what they were sent."""
    calls = [each for route in routes if not _takes_forms(route) for each in route.successes]
    shown = {text for each in history.exchanges if calls for text in _texts(each.data)}

    def is_shown(write: Exchange) -> bool:
        if write.call.encoding == "text":
            return not shown.isdisjoint([write.call.body, b64encode(write.call.sent.raw).decode()])
        return write.call.encoding == "json" and not _texts(write.data).isdisjoint(_texts(write.call.body))

    return {each.route for each in calls if is_shown(each)}


def _texts(data: Json) -> set[str]:
    return {value for _, value in pointers.leaves(data) if type(value) is str and value}


def _make_opaque(files: FileRoutes) -> None:
    for exchange in (each for route in files.downloading for each in route.successes):
        if (body := exchange.transaction.response_body).raw:
            opaque = Body("binary", body.media_type, None, body.raw)
            exchange.transaction = replace(exchange.transaction, response_body=opaque)
    for exchange in (each for route in files.raw for each in route.exchanges if each.call.encoding != "unknown"):
        exchange.call.carry(as_file(exchange.call.sent.raw, exchange.transaction.request_headers))


def _part_from_data(history: History, route: Route, uploads: dict[Exchange, Exchange]) -> bool:
    """Whether the route's downloads stand alone, if need be as those that send a parameter such as `?download`."""
    downloads = [each for each in route.successes if each in uploads]
    told = uploads[downloads[0]].data
    data = [each for each in route.successes if each not in uploads and _is_like(each.data, told)]
    if not data:
        return True
    names = [name for name, value in downloads[0].call.query.items() if not is_noise(name, value)]
    names = [f"query.{name}" for name in names if all(name not in each.call.query for each in data)][:1]
    label = f"{route.method} {route.template}"
    if not names or label in history.routing.chosen_by:
        return False
    history.routing.chosen_by[label] = names
    variants = {"": route}
    exchanges, route.exchanges = route.exchanges, []
    for exchange in exchanges:
        take_choice(exchange.call, (), names)
        variant = exchange.call.variant
        exchange.route = variants.setdefault(variant, Route(route.method, route.template, variant, reads=True))
        exchange.route.exchanges.append(exchange)
    del route.successes
    history.routes += list(variants.values())[1:]
    return all(each.route is not route for each in downloads)


def _is_like(data: Json, told: Json) -> bool:
    """Whether an answer is an entity as its upload's answer showed it."""
    return type(data) is type(told) is dict and 2 * len(data.keys() & told.keys()) > len(told)


def _segments(route: Route) -> list[str]:
    return route.template.split("/")


def _shared_start(*paths: list[str]) -> list[str]:
    return [each[0] for each in takewhile(lambda each: len(set(each)) == 1, zip(*paths, strict=False))]


def _stores(history: History, downloads: list[Exchange]) -> dict[str, bool]:
    """The templates under which a client names its files, each with whether a name may have folders."""
    names: dict[str, set[str]] = defaultdict(set)
    for each in (each for each in downloads if not each.route.deep):
        names[each.route.template.rpartition("/")[0]].add(each.call.segments[-1])
    roots: dict[str, list[str]] = defaultdict(list)
    for folder, held in names.items():
        # `/books/7/cover` and `/books/7/text` are two routes.
        if any("." in each for each in held) or (len(held) > 1 and not folder.endswith("}")):
            roots["/".join(folder.split("/")[:2])].append(folder)
    stores: dict[str, bool] = {}
    for folders in roots.values():
        root = "/".join(_shared_start(*(each.split("/") for each in folders)))
        below = (each for each in history.routes if each.template.startswith(f"{root}/"))
        only_files = all(_is_about_a_file(one) or one.route.reads for each in below for one in each.successes)
        deep = len(folders) > 1 and only_files and "{" not in root
        stores |= {f"{each}/{_NAME}": deep for each in ([root] if deep else folders)}
    return stores


def _is_about_a_file(exchange: Exchange) -> bool:
    return "." in exchange.call.segments[-1] or exchange.call.encoding in ("text", "binary")


def _fetches_a_file(exchange: Exchange) -> bool:
    return exchange.route.reads and (exchange.data is UNKNOWN or "." in exchange.call.segments[-1])


def _addresses(history: History, transfers: dict[Exchange, Transfer]) -> list[str]:
    """The templates of the downloads that have values in their paths beyond the keys that other routes take."""
    downloading = {each.route for each in transfers}
    rest = (each for each in history.routes if each not in downloading and each.successes)
    others = [route_shape(each.template).split("/") for each in rest if not _fetches_a_file(each.successes[0])]
    groups: dict[tuple[str, ...], list[Exchange]] = defaultdict(list)
    for route in sorted(downloading, key=lambda each: each.exchanges[0].t):
        shape = route_shape(route.template).split("/")
        shared = max((len(_shared_start(shape, each)) for each in others), default=1)
        # Outside the other routes' paths, the first segment names the folder.
        start = _segments(route)[: shared + (shared == 1 and len(shape) > 2 and "{" not in shape[1])]
        if shared < len(shape) and start[-1].endswith("}") and WORD.fullmatch(shape[shared]):
            start.append(shape[shared])  # one of an entity's own routes
        groups["/".join(start), str(len(shape))] += [each for each in route.successes if each in transfers]
    templates = []
    for (prefix, _), group in groups.items():
        template = prefix.split("/")
        for at in range(len(template), len(_segments(group[0].route))):
            seen = {each.call.segments[at - len(_segments(each.route))] for each in group}
            named = any(transfers[each].filename in seen for each in group)
            repeated = len({each.call.path for each in group}) > 1 and not any(map(str.isdecimal, seen))
            fixed = len(seen) == 1 and not named and (repeated or all(map(WORD.fullmatch, seen)))
            template.append(escape_segment(*seen) if fixed else f"{{part{at}}}")
        if "{part" in "/".join(template):
            templates.append("/".join(template))
    return templates


def _gather(
    history: History, template: str, transfers: dict[Exchange, Transfer], deep: bool = False, reads_only: bool = False
) -> list[Route]:
    """Move the calls about files that fit the template to it, and give its routes."""
    router: Router[str] = Router(history.aliases, [template] * deep)
    router.add("", template, "", template)
    known = {each.route.template for each in transfers}
    fruitless = {each for each in history.routes if not any(one.ok for one in each.exchanges)}
    routes: dict[tuple[str, str], Route] = {}
    left: set[Route] = set()
    for exchange in history.exchanges:
        old, (fits, values) = exchange.route, router.match("", exchange.call.segments, "")
        likely = old.template in known or old in fruitless or _is_about_a_file(exchange)
        if fits and likely and (old.method in ("GET", "HEAD") or not reads_only):
            fresh = Route(old.method, template, old.variant, reads=old.method in ("GET", "HEAD", "OPTIONS"))
            exchange.route, exchange.path = routes.setdefault((old.method, old.variant), fresh), values
            exchange.route.exchanges.append(exchange)
            left.add(old)
    for route in left:
        route.exchanges = [each for each in route.exchanges if each.route is route]
        vars(route).pop("successes", None)
    for route in routes.values():
        route.failure = history.choices.failures.get(route.identity, "")
    history.routes += routes.values()
    return list(routes.values())
