"""The answer to a successful call: the views that it shows, and the envelope around them."""

from envbuild.environments.model import Listing, Reply
from envbuild.jsontypes import Json
from envbuild.learn.behaviours import Behaviour
from envbuild.learn.exchanges import source_of
from envbuild.learn.lists.samples import Sample, parents_of
from envbuild.learn.operations.link_header import link_header
from envbuild.learn.operations.pages import PageFacts
from envbuild.learn.operations.replies import ReplyFitter, address_of
from envbuild.learn.operations.views import Views
from envbuild.learn.structure.flatten import Place
from envbuild.learn.structure.history import History, View
from envbuild.learn.structure.observations import place_of
from envbuild.learn.structure.types import echoed_sources
from envbuild.learn.synthesis.atoms import entity_atoms, request_atoms
from envbuild.learn.synthesis.inputs import sent_paths
from envbuild.learn.synthesis.spellings import Spellings
from envbuild.learn.synthesis.values import Atom, Row
from envbuild.pointers import join, resolve
from envbuild.rules.expressions import THIS, Array, Choice, Const, Expr, Logic, Object, Path, any_of, call, follow, own
from envbuild.rules.values import ABSENT


def entity_reply(history: History, spellings: Spellings, views: Views, behaviour: Behaviour) -> Reply:
    exchanges = [each for each in behaviour.examples if not each.partial] or behaviour.examples
    rows = [Row(history.scope(each, each.subject), each, each.subject) for each in exchanges]
    atoms = [*request_atoms(exchanges), *(entity_atoms(behaviour.type, THIS, depth=1) if exchanges[0].subject else ())]
    if not exchanges[0].subject:
        for row in rows:
            row.scope.names["found"]["made"] = [each.ref for each in row.exchange.rows]
        atoms.append(Atom(call("length", behaviour.route.each), "count", True, sent=True))
    holes = _shown_entity(views, behaviour)
    if beside := next((each.view for each in exchanges if each.view), None):
        holes |= {(): views.template(beside)} if beside.label == "part" else views.leaves(beside)
    elif not holes and (part := _same_as_a_part(behaviour)):
        holes = {(): views.template(part)}
    reply = ReplyFitter(history, spellings, rows, atoms, holes).fit()
    if behaviour.action in ("create", "update") and not holes:
        reply.body = _echoing(reply.body, behaviour, [(each.data, each.call.body) for each in exchanges])
    reply.status_by = behaviour.status_by
    named_only = all(("location", "") in each.transaction.response_headers for each in exchanges)
    if named_only and reply.status == 201 and exchanges[0].subject:
        reply.headers["location"] = address_of(history, behaviour)
    return reply


def _selected(behaviour: Behaviour, shown: Expr) -> Expr:
    for name in (name for name in behaviour.route.selectors if name not in dict(behaviour.shape)):
        shown = call("pick", shown, source_of(name), *behaviour.route.always_shown)
    return shown


def _fullest(views: list[View]) -> View:
    """The view to select fields from: the plain one, unless selections showed all that it has and more."""
    return views[-1] if views[-1].places.keys() > views[0].places.keys() else views[0]


def _shown_entity(views: Views, behaviour: Behaviour) -> dict[Place, Expr]:
    """One route may answer in different shapes as it behaves differently, so look at this behaviour's own answers."""
    exchange = next((each for each in behaviour.examples if not each.partial and each.sightings), behaviour.examples[0])
    mine = exchange.rows or list(filter(None, [exchange.subject]))
    sighting = next((each for each in exchange.sightings if each.entity in mine and not each.owner()), None)
    if sighting is None or behaviour.route.mode == "part":
        return {} if behaviour.route.reads else _shown_member(views, behaviour)
    view = behaviour.type.views[sighting.site, exchange.shape, exchange.partial]
    place: Place = place_of(sighting.site)
    if "*" not in place:
        return {place: _selected(behaviour, call("view", THIS, views.name(view)))}
    if not sighting.site.listed:
        return {place[:-1]: Array((_selected(behaviour, call("view", THIS, views.name(view))),))}
    listed = Array((THIS,)) if exchange.subject else Path("found", ("made",))
    shown = ((one, {each.entity for each in one.sightings if each.site is sighting.site}) for one in behaviour.examples)
    several = any(len(entities) > max(len(one.rows), 1) for one, entities in shown)
    # The list may hold other things beside the entity.
    items = ((one, resolve(one.data, join(place[: place.index("*")]))) for one in behaviour.examples)
    several |= any(type(held) is list and len(held) > max(len(one.rows), 1) for one, held in items)
    return {} if several else {place[: place.index("*")]: call("view", listed, views.name(view))}


def _shown_member(views: Views, behaviour: Behaviour) -> dict[Place, Expr]:
    """A write may answer with another entity that it names, such as the member that it adds."""
    top = behaviour.route.top
    if top and top.type and "*" not in top.path and (view := top.type.views.get((top, behaviour.shape, False))):
        for source, fields in echoed_sources(top).items():
            if fields[0] in top.type.keys:
                return {place_of(top): call("view", call("find", top.type.name, fields[0], source), views.name(view))}
    return {}


def _same_as_a_part(behaviour: Behaviour) -> View | None:
    """A write to something that a route of its own shows often answers as that route does."""
    for (route, *_), view in behaviour.type.views.items():
        if view.label == "part" and behaviour.route.template.rstrip("/").startswith(route.template.rstrip("/")):
            for write in behaviour.examples:
                later = (each.data for each in route.successes if each.t > write.t and each.subject is write.subject)
                if write.data and next(later, None) == write.data:
                    return view
    return None


def _echoing(body: Expr, behaviour: Behaviour, calls: list[tuple[Json, Json]]) -> Expr:
    """Where an answer repeats just what was sent, it does so too for inputs that other calls showed."""
    if not isinstance(body, Object):
        return body
    pairs = [(answer, given) for answer, given in calls if type(answer) is type(given) is dict and given]
    if not pairs or not all(given.keys() <= answer.keys() for answer, given in pairs):
        inner = ((rule, [(answer.get(name), given) for answer, given in pairs]) for name, rule in body.members)
        return body.rebuilt(tuple(_echoing(rule, behaviour, shown) for rule, shown in inner))
    members = dict(body.members)
    unsent = {name for answer, given in pairs for name in answer.keys() - given.keys()}
    plain = {name for name, each in behaviour.type.fields.items() if not each.link} - set(behaviour.type.keys)
    for name, rule in behaviour.rules.items() if plain.isdisjoint(unsent) else ():
        for source in (path for path in sent_paths(rule.rule) if path.parts == (name,) and name not in unsent):
            shown = members.get(name, own(name) if not behaviour.type.fields[name].link else source)
            members[name] = shown if shown.calls("has") else Choice(call("has", source), shown, Const(ABSENT))
    return Object(tuple(members.items()), body.optional)


def list_reply(
    history: History, spellings: Spellings, views: Views, behaviour: Behaviour, samples: list[Sample]
) -> Reply:
    samples = [each for each in samples if not each.exchange.partial] or samples
    listing, top, holes = behaviour.listing or Listing(), behaviour.route.top, dict[Place, Expr]()
    facts = PageFacts(behaviour, listing, samples)
    shapes = (behaviour.type.views.get((top, behaviour.shape, partial)) for partial in (False, True))
    if top and (met := list(filter(None, shapes))):
        place = place_of(top)[: top.path.index("*")]
        plain, fuller = (call("view", Path("page", ("rows",)), views.name(each)) for each in (met[0], _fullest(met)))
        shown = _selected(behaviour, fuller)
        if plain != fuller:
            shown = Choice(any_of([call("has", source_of(name)) for name in behaviour.route.selectors]), shown, plain)
        shown = facts.with_cursors(shown)
        shown = call("keyed", shown, Path("page", ("rows", top.keyed_by))) if top.keyed_by else shown
        blanks = [follow(each.scope.world, each.exchange.data, place) for each in samples if not each.rows]
        blank = blanks[0] if blanks else {} if top.keyed_by else facts.usual_blank(history)
        holes[place] = shown if blank == [] else Logic("or", (shown, Const(blank)))
    rows = [Row(each.scope, each.exchange) for each in samples]
    atoms = [*request_atoms(each.exchange for each in samples), *facts.atoms]
    for parent in parents_of(behaviour.route, behaviour.type)[:1]:  # The envelope may say something of it.
        atoms += [each for each in entity_atoms(parent, own(parent.name, "found"), 1, 1) if each.identifying]
    reply = ReplyFitter(history, spellings, rows, atoms, holes, facts.rule).fit()
    if link := link_header(listing, samples):
        reply.headers["link"] = link
    return reply
