"""One application's transactions in, a checked environment out. Each pass adds to the history."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Literal

from envbuild.capture.applications import Application, is_asset
from envbuild.capture.transaction import Transaction
from envbuild.environments.engine.answering import Engine
from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.engine.state import State
from envbuild.environments.model import EntityType, Field, Model
from envbuild.errors import EnvbuildError
from envbuild.learn.access import learn_access
from envbuild.learn.behaviours import Behaviour, find_behaviours
from envbuild.learn.check import answer_to, check_model, differences
from envbuild.learn.exchanges import Exchange, spread
from envbuild.learn.fields.computed import learn_computed
from envbuild.learn.fields.conventions import share_conventions
from envbuild.learn.fields.disturbances import find_disturbances
from envbuild.learn.fields.held_values import HeldValues
from envbuild.learn.fields.inference import infer_gaps
from envbuild.learn.fields.sequences import join_sequences
from envbuild.learn.fields.side_effects import learn_side_effects
from envbuild.learn.fields.write_rules import learn_write_rules
from envbuild.learn.files.downloads import learn_downloads
from envbuild.learn.files.owners import find_owners
from envbuild.learn.files.routes import find_file_routes
from envbuild.learn.files.transfers import assets_among_files
from envbuild.learn.http.batches import Batches
from envbuild.learn.http.conduct import learn_http, repeat_rpc_ids
from envbuild.learn.http.retries import find_retries
from envbuild.learn.http.variants import limit_to_recorded_variants, minor_variants
from envbuild.learn.lists.learning import learn_lists
from envbuild.learn.operations.assembly import Assembler
from envbuild.learn.operations.link_header import share_link_headers
from envbuild.learn.operations.pages import share_page_addresses
from envbuild.learn.operations.views import Views
from envbuild.learn.pages.attached.site import with_attached_pages
from envbuild.learn.pages.replies import with_pages
from envbuild.learn.pages.site import Website, browser_session, is_outweighed
from envbuild.learn.recorded import Recorder
from envbuild.learn.replay.tapes import make_tapes
from envbuild.learn.rounds import EVERY_ROUTE, Round, cause_of, failure_warning, failure_warnings, learn_in_rounds
from envbuild.learn.snapshots import Snapshots
from envbuild.learn.structure.bindings import bind_routes
from envbuild.learn.structure.callers import find_callers
from envbuild.learn.structure.choices import Choices
from envbuild.learn.structure.eras import find_restores, join_eras
from envbuild.learn.structure.history import START, History, LearnedType
from envbuild.learn.structure.identity import resolve_identities
from envbuild.learn.structure.key_lists import find_key_lists
from envbuild.learn.structure.keys import find_ids
from envbuild.learn.structure.lifetimes import find_lifetimes
from envbuild.learn.structure.links import find_links
from envbuild.learn.structure.modes import find_modes
from envbuild.learn.structure.observations import collect_views
from envbuild.learn.structure.reconcile import reconcile_views
from envbuild.learn.structure.routes.grouping import group_routes, routing_of
from envbuild.learn.structure.sites import find_sites
from envbuild.learn.structure.timeline import in_order
from envbuild.learn.structure.types import find_types
from envbuild.learn.structure.writes import classify_writes, revise_routes
from envbuild.learn.synthesis.spellings import Spellings
from envbuild.progress import Progress
from envbuild.rules import clock
from envbuild.rules.values import UNKNOWN, kind_of

_REPLAYED = 8  # calls of each route, to compare two rounds by
_LOST = 3  # as many answers with a withheld field as one wrong or refused answer weighs
Start = Literal["first", "last"]
_TIMELESS = 1_767_225_600.0  # the clock of captures that hold no times: the start of 2026


def learn_application(
    application: Application,
    name: str,
    start: Start = "first",
    templates: Sequence[str] = (),
    progress: Callable[[str], None] = lambda message: None,
    inspect: Callable[[Round], None] = lambda learned: None,
) -> Environment:
    """`application` must be redacted. `templates` are routes that a reviewer gave, such as `/users/{id}`.

    `inspect` is shown the round that the rules come from.
    """
    retry_keys, retries = find_retries(application.transactions)
    minor, files = minor_variants(application.transactions), assets_among_files(application.transactions)
    # These say nothing sure of the state at their moment, so they are only served as recorded.
    aside = {
        each.cite for each in application.transactions if each.cached or (is_asset(each) and each.cite not in files)
    }
    aside |= minor | retries
    calls = in_order([each for each in application.transactions if not aside or each.cite not in aside])

    batches = Batches(calls)

    def learn_with(site: Website | None) -> Round:
        others = aside | site.aside(calls) if site else aside
        data = list(site.as_data([each for each in calls if each.cite not in others])) if site else calls
        data = batches.opened(data)
        routes = [*templates, *(site.templates if site else ())]
        recorder = partial(Recorder, transactions=application.transactions, others=others - retries, minor=minor)

        def learn(choices: Choices) -> Round:
            progress(Progress(f"{name}: finding routes in {len(calls):,} calls", 0.4))
            history = group_routes(data, routes, site.choosers if site else None)
            history.origins, history.choices = application.origins, choices
            history.start = START if start == "first" else len(history.exchanges)
            batches.quieten(history)
            for route in history.routes:
                route.failure = choices.failures.get(route.identity) or choices.failures.get(EVERY_ROUTE, "")
            learned = _learn_round(application, history, name, start, recorder, site, progress)
            batches.state(learned.environment.model, history)
            return learned

        inspect(learned := learn_in_rounds(learn))
        return learned

    environment = _with_or_without_pages(calls, learn_with)
    environment.model.http.retry_keys, environment.model.http.elsewhere = retry_keys, application.elsewhere
    return environment


def _with_or_without_pages(calls: list[Transaction], learn: Callable[[Website | None], Round]) -> Environment:
    plain = cache(lambda: learn(None))
    try:
        if session := browser_session(calls):
            site = Website(session, leads=not is_outweighed(session, calls))
            return learn(site).environment if site.leads else plain().attach(site)
    except (EnvbuildError, MemoryError, OSError):
        raise
    except Exception as error:
        plain().environment.model.warnings += [
            failure_warning("each page", cause_of(error), calls[0].capture).to_json()
        ]
    return plain().environment


def _learn_round(
    application: Application,
    history: History,
    name: str,
    start: Start,
    recorder_of: Callable[[History], Recorder],
    site: Website | None,
    progress: Callable[[str], None],
) -> Round:
    progress(Progress(f"{name}: finding entities", 0.45))
    files = find_file_routes(history)
    _find_entities(history)
    find_owners(history, files)
    progress(Progress(f"{name}: learning rules", 0.55))
    behaviours, spellings = find_behaviours(history), Spellings()
    _learn_fields(history, behaviours, spellings)
    behaviours += learn_downloads(history, behaviours, files)
    progress(Progress(f"{name}: learning lists and answers", 0.7))
    lists, views = learn_lists(history, behaviours), Views(history)
    assembler = Assembler(history, spellings, views, lists)
    operations = assembler.assemble(behaviours)
    share_page_addresses(operations)
    share_link_headers(operations)
    recorder = recorder_of(history)
    for operation in (each for each in operations if each.name in assembler.behaviours):
        repeat_rpc_ids(operation, assembler.behaviours[operation.name])
        limit_to_recorded_variants(operation, assembler.behaviours[operation.name], recorder.variants)
    model = Model(
        name=name,
        origins=application.origins,
        start=start,
        clock=_clock(history),
        aliases=history.aliases,
        json_patch=any(
            type(each.transaction.request_body.data) is list and type(each.call.body) is dict
            for each in history.exchanges
            if each.call.method == "PATCH"
        ),
        xml_namespaces=sorted({each.call.namespace for each in history.exchanges if each.call.namespace is not None}),
        routing=routing_of(history).model_copy(update={"files": files.raw_routes()}),
        access=learn_access(history, spellings, operations),
        http=learn_http(history, operations, assembler.behaviours),
        types={
            type_.name: _entity_type(type_, views)
            for type_ in sorted(history.types.values(), key=lambda each: each.name)
        },
        operations=operations,
        warnings=[each.to_json() for each in failure_warnings(history.routes)],
    )
    model.http.shells = recorder.shell_places
    progress(Progress(f"{name}: checking the rules against the captures", 0.8))
    snapshots = Snapshots(history, lists, operations)
    check_model(history, snapshots, model, assembler.behaviours)
    state, engine = snapshots.starting_state(history.start), Engine(model)

    def answered(exchange: Exchange) -> bool:
        answer = answer_to(engine, exchange, state)
        return answer.source == "state" and not answer.withheld

    def misses() -> Counter[str]:
        found: Counter[str] = Counter()
        for exchange in (each for route in history.routes for each in spread(route.successes, _REPLAYED)):
            answer = answer_to(engine, exchange, snapshots.before(exchange.t))
            # No meaning of a route would make a page of HTML known, and a withheld field is no case for a rival.
            refused = answer.source == "withheld" and exchange.data is not UNKNOWN
            if refused or differences(history, exchange, answer):
                found[exchange.route.identity] += _LOST
            else:
                found[""] += bool(answer.withheld)
        return found

    recordings = recorder.choose(start, answered)
    if site:
        model, recordings = with_pages(model, site, history, snapshots), list(site.recordings(recordings, start))
    tapes = partial(make_tapes, application, history, snapshots, recorder, model, state)
    environment = Environment(model, state, recordings, tapes=tapes)
    attach = partial(with_attached_pages, environment, snapshots, recorder.variants)

    def beginning() -> State:
        return (Snapshots(history, lists.first, operations) if lists.first else snapshots).starting_state(START)

    return Round(environment, len(history.exchanges), misses, attach, beginning)


def _find_entities(history: History) -> None:
    find_sites(history)
    find_ids(history)
    find_types(history)
    flows = bind_routes(history)
    find_key_lists(history, flows)
    resolve_identities(history)
    if revise_routes(history, flows):
        resolve_identities(history)
    if restores := find_restores(history):
        history.begin_eras_at(restores)
        resolve_identities(history)
    find_modes(history)
    classify_writes(history, flows)
    collect_views(history)
    reconcile_views(history)
    find_links(history)
    find_lifetimes(history)
    join_eras(history)
    find_callers(history)


def _learn_fields(history: History, behaviours: list[Behaviour], spellings: Spellings) -> None:
    held_values = {type_: HeldValues(history, spellings, type_) for type_ in history.types.values()}
    learn_computed(history, held_values)
    find_disturbances(history)
    learn_write_rules(history, behaviours, held_values)
    changes = find_disturbances(history)  # also those since a create, which only its rules tell
    share_conventions(history, behaviours, held_values)
    join_sequences(history, behaviours)
    learn_side_effects(history, behaviours, changes, held_values)
    computed = [
        field_.computed for type_ in history.types.values() for field_ in type_.fields.values() if field_.computed
    ]
    rules = [*computed, *(rule for each in behaviours for rule in each.rules.values())]
    spellings.pool([each.rule for each in rules])
    for rule in rules:
        rule.rule = spellings.respelled(rule.rule)
    infer_gaps(history, behaviours)


def _entity_type(type_: LearnedType, views: Views) -> EntityType:
    fields = {}
    for name, field_ in type_.fields.items():
        types = Counter(kind_of(value) for entity in spread(type_.entities, 50) for value in entity.values(name)[:2])
        usual = [each for each in types if each not in ("null", "absent", "unknown")]
        fields[name] = Field(
            kind="link" if field_.link else "time" if field_.clock else usual[0] if len(usual) == 1 else "any",
            link=field_.link.name if field_.link else None,
            many=field_.many,
            on_delete=field_.on_delete if field_.link else "unknown",  # type: ignore[arg-type]
            computed=field_.computed,
        )
    return EntityType(keys=type_.keys, fields=fields, views=views.templates[type_])


def _clock(history: History) -> float:
    """Just after the last capture, and after every time that a recorded write was given."""
    instants = [each.instant for each in history.exchanges[-200:] if each.instant is not None]
    for type_ in history.types.values() if not history.trusts_clock else ():
        names = [name for name, field_ in type_.fields.items() if field_.clock and ("creat" in name or "updat" in name)]
        values = (
            value for entity in type_.entities[-200:] for name in names for value in entity.values(name)[-1:] if value
        )
        instants += [parsed[0] for parsed in map(clock.parse, values) if parsed]
    return float(int(max(instants, default=_TIMELESS)) + 2)
