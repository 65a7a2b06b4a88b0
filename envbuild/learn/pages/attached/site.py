"""Give an environment that was learned from an API the pages that can follow its state."""

from dataclasses import replace

from envbuild.diagnostic import Diagnostic
from envbuild.environments.engine.recordings import ANY_WRITE
from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.model import Model, Operation
from envbuild.learn.behaviours import Behaviour
from envbuild.learn.exchanges import Exchange
from envbuild.learn.http.variants import Variants, limit_to_recorded_variants
from envbuild.learn.pages.attached.operations import Attacher
from envbuild.learn.pages.lifting import Lifted
from envbuild.learn.pages.replies import Dresser
from envbuild.learn.pages.site import Website
from envbuild.learn.snapshots import Snapshots
from envbuild.wording import some


def with_attached_pages(
    environment: Environment, snapshots: Snapshots, variants: Variants, site: Website
) -> Environment:
    history, old = snapshots.history, environment.model
    types = {name: each.model_copy(update={"views": dict(each.views)}) for name, each in old.types.items()}
    model = old.model_copy(update={"types": types, "operations": list(old.operations)})
    exchanges = {each.cite: each for each in history.exchanges}
    opaque = {(each.route, each.variant) for each in old.operations if each.kind == "other" and each.withheld}
    attached: dict[Lifted, tuple[Attacher, str]] = {}
    for lifted in site.lifted:
        own = [exchanges[cite] for each in lifted.layout.visits if (cite := each.real.cite) in exchanges]
        if (
            len(own) < len(lifted.layout.visits)
            or len({each.route for each in own}) > 1
            or _place(own[0]) not in opaque
        ):
            continue
        attacher = Attacher(model, history, lifted, own)
        if operations := attacher.operations():
            type_ = next(history.types[each.type] for each in operations if each.type)
            limit_to_recorded_variants(operations[0], Behaviour(own[0].route, "read", type_, own), variants)
            _add(model, operations)
            attached[lifted] = attacher, operations[0].name
    dresser = Dresser(model, site, history, snapshots)
    for lifted, (attacher, name) in attached.items():
        dresser.add_attached_page(lifted, attacher.exchanges, attacher.found, name)
    pages = [page for each in attached for page in each.layout.pages]
    for layout in site.layouts.messages:
        # A message must not wait past a page that is only recorded.
        if {page.after for page in pages}.issuperset(layout.visits):
            dresser.add_to_write(layout, "message")
    model = dresser.model
    if attached:
        dresser.add_relays()
    cites = {page.visit.real.cite for page in pages}
    model.warnings = [*model.warnings, *(each.to_json() for each in _left_as_recorded(site, cites))]
    recordings = [
        replace(each, depends=[ANY_WRITE]) if each.evidence in cites else each for each in environment.recordings
    ]
    return Environment(model, environment.start, recordings, tapes=environment.tapes)


def _place(exchange: Exchange) -> tuple[str, str]:
    return f"{exchange.route.method} {exchange.route.template}", exchange.route.variant


def _add(model: Model, operations: list[Operation]) -> None:
    """A page takes the place of the operation that only said why it is not served."""
    own = operations[0]
    for each in model.operations:
        if (each.route, each.variant) == (own.route, own.variant):
            # Of several pages on one route, one that does not find its entity gives way to the next.
            each.find = [one.model_copy(update={"optional": True}) for one in each.find] if each.reply else each.find
            own.open, own.denied = each.open, each.denied
    model.operations = [
        each for each in model.operations if (each.route, each.variant, each.reply) != (own.route, own.variant, None)
    ]
    model.operations += operations


def _left_as_recorded(site: Website, followed: set[str]) -> list[Diagnostic]:
    """The warning about pages that show what was typed, and do not follow the state."""
    left = [each for each in site.session.pages if each.visit.real.cite not in followed and site.shows_typed(each)]
    if not left:
        return []
    routes = some(list(dict.fromkeys(each.visit.template for each in left)))
    message = f"some pages are served only as recorded, since the API's answers do not explain them: {routes}"
    advice = "record each with two entities that the API shows too, or learn the browser's captures by themselves"
    return [Diagnostic("pages-as-recorded", message, left[0].visit.real.capture, (), advice)]
