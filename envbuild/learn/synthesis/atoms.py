"""List the values that a rule may draw on: sent values, an entity's fields, and those of the entities it links to."""

from collections.abc import Iterable
from weakref import WeakKeyDictionary

from envbuild.codecs.files import described_files
from envbuild.environments.engine.calls import is_noise
from envbuild.environments.engine.inputs import is_positional
from envbuild.jsontypes import Json
from envbuild.learn.exchanges import Exchange, spread
from envbuild.learn.priors.names import is_blank, is_name_like
from envbuild.learn.structure.history import History, LearnedType
from envbuild.learn.synthesis.values import Atom
from envbuild.rules.expressions import Const, Logic, Path, call
from envbuild.rules.functions.files import DIGESTS

_MOST_INPUTS = 5000
_identifying: WeakKeyDictionary[LearnedType, dict[str, bool]] = WeakKeyDictionary()
_uploaded: WeakKeyDictionary[History, set[str]] = WeakKeyDictionary()


def uploaded_names(history: History) -> set[str]:
    if history not in _uploaded:
        files = (file for each in history.exchanges for file in described_files(each.call.sent))
        _uploaded[history] = {file["filename"] for file in files if file.get("filename")}
    return _uploaded[history]


def is_identifying(type_: LearnedType, name: str) -> bool:
    """Whether the field's values tell the type's entities apart, nearly always."""
    known = _identifying.setdefault(type_, {})
    if name not in known:
        values = [
            repr(each.values(name)[0])
            for each in spread(type_.without_copies(), 100)
            if each.values(name) and not is_blank(each.values(name)[0])
        ]
        named = name in type_.keys or is_name_like(name)
        distinct = len(set(values))
        known[name] = not type_.fields[name].clock and (
            (distinct > 0.6 * len(values) and (named or distinct > 2)) or name in type_.keys
        )
    return known[name]


def entity_atoms(
    type_: LearnedType, root: Path, cost: int = 0, depth: int = 2, came_from: LearnedType | None = None
) -> list[Atom]:
    """The fields of the entity at `root`. Beyond one link, only those that name or address an entity."""
    atoms = []
    for name, field_ in type_.fields.items():
        identifying = bool(field_.link) or is_identifying(type_, name)
        back = field_.link is not None and field_.link is came_from is not type_
        if field_.volatile or back or (cost > 1 and not identifying) or (cost and field_.part):
            continue
        path = Path(root.root, (*root.parts, *name.split(".")))
        atoms.append(Atom(path, name, identifying, name in type_.keys, False, cost, bool(field_.clock)))
        if field_.link and field_.many and not cost:
            names = [each for each in field_.link.fields if each in field_.link.keys or is_name_like(each)]
            atoms += [Atom(Path(path.root, (*path.parts, *each.split("."))), name, True, cost=1) for each in names]
        elif field_.link and not field_.many and depth and not (field_.variant_of or field_.computed):
            atoms += entity_atoms(field_.link, path, cost + 1, depth - 1, type_)
    return atoms


def request_atoms(exchanges: Iterable[Exchange], *, headers: bool = False, each: Path | None = None) -> list[Atom]:
    paths: dict[Path, None] = {}
    longer: set[tuple[str, ...]] = set()
    files: dict[Path, None] = {}

    def collect(root: str, parts: tuple[str, ...], value: Json) -> None:
        if parts or root == "value" or (root == "body" and type(value) in (dict, list, str)):
            paths[Path(root, parts)] = None
        if described and any(value is each for each in described):
            files[Path(root, parts)] = None
        if is_positional(value):
            for at, item in enumerate(value):
                collect(root, (*parts, str(at)), item)
        elif type(value) is list and len(value) > 1:
            longer.add(parts)
        members = [value] if type(value) is dict else value if type(value) is list else []
        for member in members[:5] if len(parts) < 7 else ():
            for name, held in member.items() if type(member) is dict else ():
                if type(value) is list and type(held) not in (dict, list):
                    paths[Path(root, (*parts, name))] = None
                elif type(value) is dict and not is_noise(name, held) and len(paths) < _MOST_INPUTS:
                    collect(root, (*parts, name), held)

    for exchange in exchanges:
        described = list(described_files(exchange.call.sent))
        for root, value in (("body", exchange.call.body), ("query", exchange.call.query), ("path", exchange.path)):
            collect(root, (), value)
        if each:
            collect("value", (), exchange.value(each))
    paths = {
        path: None
        for path in paths
        if not any(part == "0" and path.parts[:at] in longer for at, part in enumerate(path.parts))
    }
    paths = dict.fromkeys(sorted(paths, key=lambda path: len(path.parts) - ("0" in path.parts) * 1.5))
    if each:  # A rule sees one item at a time.
        paths = {path: None for path in paths if path.root != each.root or path.parts[: len(each.parts)] != each.parts}
    atoms = [Atom(path, path.parts[-1] if path.parts else "body", True, path.root == "path", True) for path in paths]
    atoms += [Atom(call("digest", file, name), name, True, sent=True) for file in files for name in DIGESTS]
    return (
        [*atoms, Atom(Logic("or", (Path("header", ("user-agent",)), Const(""))), "user_agent", True, cost=1)]
        if headers
        else atoms
    )
