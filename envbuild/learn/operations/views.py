"""Write each type's views down as templates, one for all the places that show the same thing."""

from collections import Counter

from envbuild.jsontypes import Json
from envbuild.learn.exchanges import spread
from envbuild.learn.structure.flatten import Place
from envbuild.learn.structure.history import History, LearnedType, View
from envbuild.learn.structure.reconcile import optional_fields
from envbuild.rules.expressions import Array, Choice, Compare, Const, Expr, Logic, Object, call, own
from envbuild.rules.values import ABSENT, Marker

_AskedFor = set[tuple[View, View, str]]


class Views:
    def __init__(self, history: History) -> None:
        self.templates: dict[LearnedType, dict[str, Expr]] = {type_: {} for type_ in history.types.values()}
        self._mentioned: set[str] = set()  # the names that the templates may call a view by
        self._optional = {type_: optional_fields(type_) for type_ in history.types.values()}
        for type_ in history.types.values():
            shown = [view for key, view in type_.views.items() if len(key) == 3]
            asked_for = _shown_on_request(history, type_, self._optional[type_])
            for view in shown:
                self._add_what_was_absent(history, view, shown, asked_for)
        for type_ in history.types.values():
            items = (each for key, each in type_.views.items() if len(key) == 3 and each.label == "item")
            for view in sorted(items, key=lambda each: -len(each.samples)):
                self.name(view)

    def _add_what_was_absent(self, history: History, view: View, others: list[View], asked_for: _AskedFor) -> None:
        """A field that is left out when empty belongs to a view that only ever met it empty."""
        if view.samples[0][3]:
            return
        for other in others:
            missing = [name for name in other.places if name not in view.places and name in self._optional[view.type]]
            if (
                not missing
                or any(other.places.get(name, place) != place for name, place in view.places.items())
                # An embedded copy that lacks other fields too is a summary.
                or (1 + (view.label != "embedded")) * len(view.places.keys() & other.places.keys())
                < len(other.places) - len(missing)
            ):
                continue
            empty = [name for name in missing if _was_empty(history, view, name)]
            # So is a view that shows no optional field, though its entities had some.
            for name in empty if empty == missing or self._optional[view.type] & view.places.keys() else ():
                if other.places[name] not in view.places.values() and (view, other, name) not in asked_for:
                    view.places[name] = other.places[name]
                    view.inner |= _only(name, other.inner)
                    view.shown |= _only(name, other.shown)
                    view.blanks |= _only(name, other.blanks)

    def name(self, view: View) -> str:
        if not view.name:
            known = self.templates[view.type]
            taken = Counter(name.rstrip("0123456789") for name in known)
            view.name = f"{view.label}{taken[view.label] + 1 if taken[view.label] else ''}"
            known[view.name] = Const(None)  # reserved, in case the view embeds itself
            template = self.template(view)
            twin = next((name for name, other in known.items() if _alike(other, template)), None)
            nodes = template.walk() if template.calls("view") else ()
            mentioned = {str(node.value) for node in nodes if isinstance(node, Const)}
            if twin and view.name not in mentioned and view.name not in self._mentioned:
                del known[view.name]
                view.name = twin
            else:
                known[view.name] = template
                self._mentioned |= mentioned
        return view.name

    def leaves(self, view: View) -> dict[Place, Expr]:
        return {place: self._leaf(view, name) for name, place in view.places.items()}

    def template(self, view: View) -> Expr:
        optional = {place for name, place in view.places.items() if name in self._optional[view.type]}
        bare = (place for place in view.always if all(each[: len(place)] != place for each in view.places.values()))
        return _tree(self.leaves(view) | dict.fromkeys(bare, Const({})), (), optional, view.always)

    def _leaf(self, view: View, name: str) -> Expr:
        field_ = view.type.fields[name]
        if not field_.link:
            dropped = Choice(Compare("==", own(name), Const(None)), Const(ABSENT), own(name))
            return dropped if name in view.drops_null else own(name)
        inner = view.inner.get(name)
        shown = call("view", own(name), self.name(inner)) if inner else view.shown.get(name, own(name))
        if name in view.blank_fields:
            return Logic("or", (shown, own(view.blank_fields[name])))
        blanks = [each.blanks[name] for each in (view, *view.type.views.values()) if name in each.blanks]
        blanks = [ABSENT] if name in view.drops_null else blanks
        empty: Json = [] if field_.many else None
        if not blanks or (blanks[0] == empty and type(blanks[0]) is type(empty)):
            return shown
        return Logic("or", (shown, Const(blanks[0])))


def _shown_on_request(history: History, type_: LearnedType, optional: set[str]) -> _AskedFor:
    """A view, another, and a field that the other shows only under a parameter which the first was not sent."""
    whole = [(key[0], set(key[1]), view) for key, view in type_.views.items() if len(key) == 3 and not key[2]]
    return {
        (view, asking, name)
        for site, terms, asking in whole
        for their_site, fewer, plain in whole
        if their_site is site and not terms <= fewer
        for name in optional & (asking.places.keys() - plain.places.keys())
        if not _was_empty(history, plain, name)
        for _, sent, view in whole
        if not terms - fewer <= sent
    }


def _was_empty(history: History, view: View, name: str) -> bool:
    held = (history.value(entity, name, t) for entity, t, _, _ in spread(view.samples, 100))
    return all(isinstance(value, Marker) or (view.type.fields[name].link and not value) for value in held)


def _alike(one: Expr, other: Expr) -> bool:
    if isinstance(one, Object) and isinstance(other, Object):
        ours, theirs = dict(one.members), dict(other.members)
        same_members = one.optional == other.optional and ours.keys() == theirs.keys()
        return same_members and all(_alike(ours[key], theirs[key]) for key in ours)
    return one == other


def _tree(leaves: dict[Place, Expr], at: Place, optional: set[Place], always: set[Place]) -> Expr:
    if at in leaves:
        return leaves[at]
    below: dict[Json, dict[Place, Expr]] = {}
    for place, leaf in leaves.items():
        below.setdefault(place[len(at)], {})[place] = leaf
    children = {step: _tree(held, (*at, step), optional, always) for step, held in below.items()}
    if children and all(type(step) is int for step in children):
        return Array(tuple(children[step] for step in sorted(children)))
    inner = (step for step, held in below.items() if (*at, step) not in held and (*at, step) not in always)
    hollow = (step for step in inner if below[step].keys() <= optional)
    return Object(tuple((str(step), child) for step, child in children.items()), frozenset(map(str, hollow)))


def _only(name: str, members: dict[str, Json]) -> dict[str, Json]:
    return {name: members[name]} if name in members else {}
