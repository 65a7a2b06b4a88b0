"""Views share a field by its name, unless they show different values for it at one time."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from itertools import combinations, permutations
from math import ceil

from envbuild.environments.model import Rule
from envbuild.jsontypes import Json, JsonObject
from envbuild.learn.exchanges import spread
from envbuild.learn.priors.names import is_blank, is_id_like, is_plain_id, is_scalar_key, is_word
from envbuild.learn.structure.addresses import TREE_NAME, TREE_PATH
from envbuild.learn.structure.history import Entity, History, LearnedField, LearnedType, View
from envbuild.rules import clock
from envbuild.rules.expressions import THIS, Concat, Const, call, own
from envbuild.rules.values import ABSENT, Ref, as_key, as_list, kind_of

_COMPARED = 400
_WEIGHTS = {"item": 400, "row": 100, "written": 100}  # the views that a type's own routes show keep the plain name
_LABELS = ("item", "row", "written", "embedded", "part")
_Span = Callable[[Entity, float], int]


def reconcile_views(history: History) -> None:
    span = _spans(history)
    for type_ in history.types.values():
        views = sorted(type_.views.values(), key=lambda view: (_LABELS.index(view.label), -len(view.samples)))
        _split_disputed(history, type_, views, span)
        for view in views:
            _settle_links(view)
        samples = [sample for view in views for sample in view.samples]
        # In time order, each reading goes at the end of its line.
        for entity, t, values, _ in sorted(samples, key=lambda sample: sample[1]):
            for name, value in values.items():
                entity.observe(name, t, value)
        _observe_keys(type_)
        if TREE_PATH in type_.keys:
            _observe_tree_names(history, type_)
        for name, field_ in type_.fields.items():
            _classify(type_, name, field_)
            _begin_empty(history, type_, name)
            # A row may show its entity twice, as an edge does beside its node.
            if field_.link is type_ and all(ref == each.ref for each in type_.entities for ref in each.values(name)):
                field_.computed = Rule(rule=THIS)


def _spans(history: History) -> _Span:
    """How many writes that name an entity came before a moment. Across one, two readings may differ by its doing."""
    naming: dict[Json, list[int]] = defaultdict(list)
    latest: dict[Entity | None, JsonObject] = {}
    writes = set(history.write_times)
    for exchange in history.exchanges:
        if exchange.t in writes:
            # A write may reach the entity through a link of the one that it is about.
            shown = [latest.get(exchange.subject, {}), *(each.data for each in exchange.sightings)]
            links = (data[name] for data in shown for name in data if is_id_like(name) and not is_plain_id(name))
            named = (
                item for each in (*exchange.path.values(), *exchange.sent.values(), *links) for item in as_list(each)
            )
            for key in {as_key(each) for each in named if is_scalar_key(each)}:
                naming[key].append(exchange.t)
        latest.update((each.entity, each.data) for each in exchange.sightings if each.entity)
    return lambda entity, t: sum(bisect_right(naming.get(as_key(key), ()), t) for key in entity.keys.values())


def _split_disputed(history: History, type_: LearnedType, views: list[View], span: _Span) -> None:
    moments: dict[tuple[Entity, int], dict[View, dict[str, Json]]] = defaultdict(dict)
    for view in views:
        for entity, t, values, _ in spread(view.samples, _COMPARED):
            earlier = moments[entity, history.epoch(t)].setdefault(view, values)
            for name in earlier.keys() & values.keys() if earlier is not values else ():
                # What some answers leave out does not change by itself.
                type_.fields[name].volatile |= ABSENT is not earlier[name] != values[name] is not ABSENT
    disputes: dict[str, set[frozenset[View]]] = defaultdict(set)
    for shown in moments.values():
        for (one, ours), (other, theirs) in combinations(shown.items(), 2):
            for name in ours.keys() & theirs.keys():
                if (
                    ours[name] != theirs[name]
                    and not _is_relative(ours[name])
                    and (ours[name] or theirs[name] or name not in one.inner | other.inner)
                ):
                    disputes[name].add(frozenset((one, other)))
    for name, pairs in (*_alternations(type_, views, span).items(), *_unrepeated(history, views).items()):
        disputes[name] |= pairs
    for name in list(type_.fields):
        showing = [view for view in views if name in view.places]
        forms = {view: _forms(view, name) for view in showing}
        clashes = {
            frozenset(pair)
            for pair in combinations(showing, 2)
            if all(map(forms.get, pair))
            and forms[pair[0]].isdisjoint(forms[pair[1]])
            and "link" in forms[pair[0]] | forms[pair[1]]
        }
        clashes |= _never_agreeing(name, showing, span) if len(showing) > 1 and not type_.fields[name].clock else set()
        if clashes := clashes | (set() if type_.fields[name].volatile else disputes[name]):
            _split(type_, name, showing, clashes | _asked_otherwise(type_, clashes))


def _asked_otherwise(type_: LearnedType, clashes: set[frozenset[View]]) -> set[frozenset[View]]:
    """Two views that each differ from a third, under two values of one parameter, need not be alike."""
    shapes = {
        view: (key[0], dict(key[1]))
        for key, view in type_.views.items()
        if key[1] and any(view in each for each in clashes)
    }
    return {
        frozenset((one, other))
        for (one, (site, ours)), (other, (their_site, theirs)) in combinations(shapes.items(), 2)
        if site is their_site and ours.keys() == theirs.keys() and ours != theirs
    }


def _never_agreeing(name: str, views: list[View], span: _Span) -> set[frozenset[View]]:
    """Views that were never read at one time may still differ in the kind of value for every entity that both show.

    A word that no view of a read ever shows otherwise, as the name of a type, counts as a kind of its own,
    unless a write came between the words.
    """
    words = [{repr(values.get(name)) for _, _, values, _ in view.samples[:30]} for view in views]
    tagged = all(len(each) == 1 for each in words) and all(is_word(view.samples[0][2].get(name)) for view in views)
    read = {view.samples[0][2].get(name) for view in views if tagged and view.label != "written"}
    types = {
        view: {
            (entity, span(entity, t) if len(read) > 1 else 0): values[name] if len(read) > 1 else kind_of(values[name])
            for entity, t, values, _ in view.samples[:30]
            if values.get(name) not in (None, ABSENT)
        }
        for view in views
        if name not in view.inner
    }
    if len({each for held in types.values() for each in held.values()}) < 2:
        return set()
    pairs = ((one, other, types[one].keys() & types[other].keys()) for one, other in combinations(types, 2))
    return {
        frozenset((one, other))
        for one, other, both in pairs
        if both
        and {*types[one].values()}.isdisjoint(types[other].values())
        and max(len(types[one]), len(types[other])) > 1
    }


def _alternations(type_: LearnedType, views: list[View], span: _Span) -> dict[str, set[frozenset[View]]]:
    """Between an entity's writes, one view says a, then another says b, then the first says a again."""
    runs: dict[tuple[Entity, int], list[tuple[float, View, dict[str, Json]]]] = defaultdict(list)
    for view in views:
        for entity, t, values, _ in spread(view.samples, 100):
            runs[entity, bisect_right(entity.write_times, t)].append((t, view, values))
    unwritten = not any(entity.writes for entity in type_.entities)
    found: dict[str, set[frozenset[View]]] = defaultdict(set)
    for (entity, _), run in runs.items():
        first: dict[View, tuple[float, dict[str, Json]]] = {}
        last: dict[View, tuple[float, dict[str, Json]]] = {}
        for t, view, values in sorted(run, key=lambda each: each[0]):
            first.setdefault(view, (t, values))
            last[view] = (t, values)
        for one, other in permutations(first, 2):
            began, between, ended = first[one][0], first[other][0], last[one][0]
            untouched = span(entity, between) in (span(entity, began), span(entity, ended))
            if untouched and (unwritten or began <= between <= ended):
                ours, again, theirs = first[one][1], last[one][1], first[other][1]
                for name in ours.keys() & theirs.keys():
                    if (
                        ours[name] == again.get(name) != theirs[name]
                        and type(ours[name]) is type(theirs[name]) is str
                        and not _is_relative(ours[name])
                        and not clock.parse(ours[name])
                    ):
                        found[name].add(frozenset((one, other)))
    return found


def _unrepeated(history: History, views: list[View]) -> dict[str, set[frozenset[View]]]:
    """A write's answer may leave out what it was sent, though a later read shows that the entity has it."""
    left_out: dict[Entity, list[tuple[View, float, str, Json]]] = defaultdict(list)
    for view in (each for each in views if each.label == "written"):
        for entity, t, values, _ in spread(view.samples, 100):
            sent = {name.rpartition(".")[2]: value for name, value in history.exchanges[ceil(t)].sent.items()}
            absent = (name for name, value in values.items() if value is ABSENT and sent.get(name))
            left_out[entity] += [(view, t, name, sent[name]) for name in absent]
    found: dict[str, set[frozenset[View]]] = defaultdict(set)
    for other in (each for each in views if each.label != "written" and any(left_out.values())):
        for entity, later, values, _ in other.samples:
            for view, t, name, value in left_out.get(entity, ()):
                if later > t and values.get(name) == value:
                    found[name].add(frozenset((view, other)))
    return found


def _is_relative(value: Json) -> bool:
    return type(value) is str and len(value) < 30 and clock.parse_ago(value) is not None


def _forms(view: View, name: str) -> set[str]:
    if name in view.inner:
        return {"link"}
    return {kind_of(values[name]) for _, _, values, _ in view.samples[:50] if not is_blank(values.get(name))}


def _split(type_: LearnedType, name: str, views: list[View], clashes: set[frozenset[View]]) -> None:
    shown: dict[View, set[tuple[Entity | None, str]]] = {view: set() for view in views}
    for view in views:
        for entity, _, values, _ in spread(view.samples, _COMPARED):
            # Where views have no entity in common, the values alone tell which are alike.
            shown[view].update((each, repr(values[name])) for each in (entity, None) if name in values)
    groups: list[list[View]] = []
    for view in sorted(views, key=lambda each: not any(each in clash for clash in clashes)):
        open_to_it = [group for group in groups if not any(frozenset((view, other)) in clashes for other in group)]
        best = max(open_to_it, key=lambda group: len(shown[view] & set().union(*map(shown.get, group))), default=None)  # type: ignore[arg-type]
        if best is None:
            groups.append([view])
        else:
            best.append(view)
    # A view that shows only nulls may be asked often, but says nothing of the field.
    told = {view: sum(values.get(name) is not None for _, _, values, _ in view.samples) for view in views}
    groups.sort(key=lambda group: -max(told[view] * _WEIGHTS.get(view.label, 1) for view in group))
    for group in groups[1:]:
        variant = next(
            each
            for number in range(1, len(views) + 2)
            if (each := f"{name}_in_{group[0].label}{number if number > 1 else ''}") not in type_.fields
        )
        type_.fields[variant] = replace(type_.fields[name], variant_of=name)
        for view in group:
            view.places = {variant if each == name else each: place for each, place in view.places.items()}
            view.inner = {variant if each == name else each: inner for each, inner in view.inner.items()}
            for _, _, values, _ in view.samples:
                if name in values:
                    values[variant] = values.pop(name)


def _settle_links(view: View) -> None:
    """A link is null or an empty list when it points at nothing, however a view writes that."""
    type_ = view.type
    for name in view.places:
        source = next((each for each in (view, *type_.views.values()) if name in each.inner), None)
        if source is None:
            continue
        field_, view.inner[name] = type_.fields[name], source.inner[name]
        field_.link = source.inner[name].type
        field_.many |= any(type(values.get(name)) is list for _, _, values, _ in source.samples)
    for name in view.inner:
        empty = [values for _, _, values, _ in view.samples if name in values and is_blank(values[name])]
        # Where one view writes "none" in two ways, which of them an entity gets is a field like any other.
        if len({repr(values[name]) for values in empty}) > 1:
            view.blank_fields[name] = f"{name.replace('.', '_')}_when_empty"
            type_.fields.setdefault(view.blank_fields[name], LearnedField())
            for values in empty:
                values[view.blank_fields[name]] = values[name]
        empty_out(view, name, type_.fields[name])


def empty_out(view: View, name: str, field_: LearnedField) -> None:
    blanks: Counter[str] = Counter()
    for _, _, values, _ in view.samples:
        if name in values and is_blank(values[name]):
            blanks[repr(values[name])] += 1
            if blanks.most_common(1)[0][0] == repr(values[name]):
                view.blanks[name] = values[name]
            values[name] = [] if field_.many else None


def _observe_keys(type_: LearnedType) -> None:
    for name in type_.keys:
        type_.fields.setdefault(name, LearnedField(hidden=True))
    for name in type_.keys:
        numeric = any(type(value) is int for entity in type_.entities[:50] for value in entity.values(name))
        for entity in type_.entities:
            if name in entity.keys and name not in entity.lines:
                named = entity.keys[name]
                entity.observe(name, entity.first_seen, int(named) if numeric and str(named).isdecimal() else named)
            if name in entity.lines and (
                name in type_.ids or (numeric and len(set(map(repr, entity.values(name)))) == 1)
            ):
                entity.fixed[name] = entity.values(name)[-1]


def _observe_tree_names(history: History, type_: LearnedType) -> None:
    """Either the caller chooses the path and the name is its last part, or the name is made and the path follows."""
    put = any(each.birth and each in each.birth.addressed for each in type_.entities)
    last_part = call("first", call("reverse", call("split", own(TREE_PATH), "/")))
    type_.fields[TREE_NAME] = LearnedField(hidden=True, initial=last_part if put else None)
    above = next(
        (name for name, target in type_.links() if target is type_ and _is_above(history, type_, name)), type_.name
    )
    if not put:
        type_.fields[TREE_PATH].initial = Concat((own(f"{above}.{TREE_PATH}"), Const("/"), own(TREE_NAME)))
    placed = [each for each in type_.entities if TREE_PATH in each.keys]  # no answer showed the others
    for entity in placed:
        path = str(entity.keys[TREE_PATH])
        entity.fixed |= {TREE_PATH: path, TREE_NAME: path.rpartition("/")[2]}
        entity.observe(TREE_NAME, entity.first_seen, entity.fixed[TREE_NAME])
    for lead, part in [("", TREE_NAME), *((tree.lead, TREE_PATH) for tree in history.trees)]:
        for name in type_.fields.keys() - {TREE_NAME, *type_.keys}:
            shown = [value == lead + each.fixed[part] for each in placed for value in each.values(name)]
            if len(shown) > 2 and all(shown):
                rule = Concat((Const(lead), own(part))) if lead else own(part)
                type_.fields[name].computed = Rule(rule=rule, support=len(shown))


def _is_above(history: History, type_: LearnedType, link: str) -> bool:
    held = [(each, ref) for each in type_.entities for ref in each.values(link) if ref]
    return all(isinstance(ref, Ref) and history.entity(ref) in each.parents.get(type_, ()) for each, ref in held)


def _begin_empty(history: History, type_: LearnedType, name: str) -> None:
    """A new entity's list was empty at first, if all that it held when first read was put there by later writes."""
    made = [each for each in type_.entities if each.birth and name in each.lines] if type_.fields[name].many else []

    def was_added(entity: Entity, member: Json) -> bool:
        named = {as_key(value) for value in history.entity(member).keys.values()} if isinstance(member, Ref) else set()
        writes = (each for each in entity.writes[1:9] if each.t <= entity.lines[name][0][0])
        sent = (
            item for each in writes for value in (*each.path.values(), *each.sent.values()) for item in as_list(value)
        )
        return any(as_key(item) in named for item in sent if is_scalar_key(item))

    if all(was_added(each, member) for each in made for member in as_list(each.values(name)[0])):
        for entity in made:
            if entity.lines[name][0][0] > entity.write_times[0]:
                entity.observe(name, entity.write_times[0], [])


def _classify(type_: LearnedType, name: str, field_: LearnedField) -> None:
    values = [
        value for entity in spread(type_.entities, 100) for value in entity.values(name)[:4] if not is_blank(value)
    ]
    if not values or field_.link or name in type_.keys or any(type(value) not in (str, int, float) for value in values):
        return
    if all(map(_is_relative, values)):
        field_.volatile = True
    elif clock.parse(values[0]) and all(parsed := [clock.parse(value) for value in values]):
        # The zero time that stands for "never" has a format of its own.
        formats = [each[1] for each in parsed if each and each[0] > 0] or [parsed[0][1] if parsed[0] else ""]
        field_.clock = clock.common_format(formats) or Counter(formats).most_common(1)[0][0]


def optional_fields(type_: LearnedType) -> set[str]:
    absent = {name for view in type_.views.values() for name, blank in view.blanks.items() if blank is ABSENT}
    return absent | {
        name for entity in type_.entities for name, (_, values) in entity.lines.items() if ABSENT in values
    }
