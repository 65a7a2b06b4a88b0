"""Learn with corrections. A correction wins, but gets a warning if it is stale or the captures contradict it."""

from collections.abc import Callable, Mapping, Sequence

from envbuild.capture.applications import Application
from envbuild.diagnostic import Diagnostic
from envbuild.environments.corrections.checking import MOST_CITED, check_written, contradicted, newly_wrong
from envbuild.environments.corrections.edits import Edit, apply_edit, with_new_names
from envbuild.environments.corrections.reading import Corrections
from envbuild.environments.corrections.renaming import rename_type
from envbuild.environments.corrections.stale import STALE, Stale, stale_warning, warning_at
from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.lookup import route_shape
from envbuild.environments.model import Rule
from envbuild.environments.shown import Source, all_shown
from envbuild.environments.storage.overrides import OVERRIDES
from envbuild.environments.storage.templates import CORRECTED_PAGES
from envbuild.environments.verify.replay import Verdict, replay
from envbuild.learn.pipeline import Start, learn_application
from envbuild.wording import near_match


def learn_corrected(
    application: Application, name: str, start: Start, corrections: Corrections, progress: Callable[[str], None]
) -> tuple[Environment, list[Diagnostic]]:
    def learned(start: Start, templates: Sequence[str]) -> Environment:
        return learn_application(application, name, start, templates, progress)

    templates = [each.template for each in corrections.routes]
    environment = learned(start, templates)
    checked = corrections.routes or corrections.edits or corrections.templates or corrections.operations
    if not (checked or corrections.renames or corrections.types):
        return environment, []
    progress(f"{name}: checking the corrections against the captures")
    corrector = _Corrector(application, corrections)
    # The captures can be replayed only from the state before them.
    first = environment if start == "first" or not checked else learned("first", templates)
    if corrections.routes:
        corrector.check_routes(learned("first", ()), first)
    corrected = corrector.correct(first)
    corrector.check_templates(corrected)
    corrector.warnings += check_written(corrected, corrections, application.transactions)
    if first is not environment:
        corrected = corrector.repeat(environment)
    return corrected, sorted(corrector.warnings, key=lambda each: each.line or 0)


def with_templates(environment: Environment, templates: Mapping[str, str]) -> Environment:
    """The environment as it is loaded: a reviewer's templates stand in for the learned ones."""
    learned = environment.model.templates
    if learned.keys().isdisjoint(templates):
        return environment
    chosen = {name: templates.get(name, text) for name, text in learned.items()}
    model = environment.model.model_copy(update={"templates": chosen})
    return Environment(model, environment.start, environment.recordings, environment.path, environment.tapes)


class _Corrector:
    def __init__(self, application: Application, corrections: Corrections) -> None:
        self._transactions, self._corrections = application.transactions, corrections
        self._folder = corrections.path.parent
        self.warnings: list[Diagnostic] = []
        self._renamed: dict[str, str] = {}
        self._applied: list[tuple[Edit, list[str], list[str]]] = []  # each with the calls for and against it

    def check_routes(self, without: Environment, corrected: Environment) -> None:
        paths = {each.path for each in corrected.model.operations}
        broken = newly_wrong(replay(without, self._transactions), replay(corrected, self._transactions))
        for route in self._corrections.routes:
            shape = route_shape(route.template)
            if shape not in map(route_shape, paths):
                stale = Stale(f"no recorded path fits `{route.template}`", near_match(route.template, sorted(paths)))
                self._warn_stale(route.line, stale)
            else:
                own = [each for each in broken if each.operation and route_shape(each.operation.path) == shape]
                self._warn_contradicted(route.line, route.template, own)

    def correct(self, environment: Environment) -> Environment:
        for rename in self._corrections.renames:
            try:
                environment = rename_type(environment, rename.old, rename.new)
                self._renamed[rename.old] = rename.new
            except Stale as stale:
                self._warn_stale(rename.line, stale)
        before = replay(environment, self._transactions) if self._corrections.edits else []
        for edit in self._corrections.edits:
            edit = with_new_names(edit, self._renamed, environment)
            try:
                environment, rules = apply_edit(environment, edit)
            except Stale as stale:
                self._warn_stale(edit.line, stale)
                continue
            after = replay(environment, self._transactions)
            broken = newly_wrong(before, after)
            self._warn_contradicted(edit.line, edit.label, broken)
            mended = [new for old, new in zip(before, after, strict=True) if new.outcome == "agree" != old.outcome]
            self._applied.append((edit, _cites(mended), _cites(broken)))
            _cite(rules, *self._applied[-1][1:])
            before = after
        return environment

    def check_templates(self, environment: Environment) -> None:
        learned = environment.model.templates
        before = replay(environment, self._transactions) if learned.keys() & self._corrections.templates else []
        for name, text in self._corrections.templates.items():
            file = f"{CORRECTED_PAGES}/{name}.html"
            if name not in learned:
                self._warn_stale(1, Stale(f"there is no template `{name}`", near_match(name, learned)), file)
                continue
            corrected = with_templates(environment, {name: text})
            was, now = (_names_in(each, name) for each in (environment, corrected))
            for lost in (each for each in now.values() if each.kind == "missing" and each.name not in was):
                message = f"the page has no slot, field or list `{lost.name}`, so it is withheld there"
                self.warnings.append(
                    warning_at(STALE, self._folder / file, lost.line, message, near_match(lost.name, was))
                )
            self._warn_contradicted(1, name, newly_wrong(before, replay(corrected, self._transactions)), file)

    def repeat(self, environment: Environment) -> Environment:
        """Make the corrections that were checked, in an environment of another starting state."""
        for old, new in self._renamed.items():
            environment = rename_type(environment, old, new)
        for edit, evidence, against in self._applied:
            environment, rules = apply_edit(environment, edit)
            _cite(rules, evidence, against)
        return environment

    def _warn_stale(self, line: int, stale: Stale, file: str = OVERRIDES) -> None:
        self.warnings.append(stale_warning(self._folder / file, line, stale))

    def _warn_contradicted(self, line: int, subject: str, broken: list[Verdict], file: str = OVERRIDES) -> None:
        self.warnings += [contradicted(self._folder / file, line, subject, broken)] if broken else []


def _names_in(environment: Environment, template: str) -> dict[str, Source]:
    """A name is missing only if no use of the template has it."""
    sources = (
        each for shown in all_shown(environment.model) if shown.page.template == template for each in shown.sources
    )
    return {each.name: each for each in sorted(sources, key=lambda each: each.kind != "missing")}


def _cites(verdicts: list[Verdict]) -> list[str]:
    return [each.transaction.cite for each in verdicts[:MOST_CITED]]


def _cite(rules: list[Rule], evidence: list[str], against: list[str]) -> None:
    for rule in rules:
        rule.evidence, rule.against = evidence, against
