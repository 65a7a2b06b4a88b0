"""The pytest plugin. It is loaded by every pytest run, so the engine is imported only inside the fixtures.

For the same reason it uses only what pytest 6.2 and pluggy 0.13 have: no stash, and no `wrapper=True`.
"""

from __future__ import annotations

import re
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from envbuild.testing.gaps import Gap, Gaps, sections
from envbuild.wording import near_match, some

if TYPE_CHECKING:
    from concurrent.futures import Executor

    import httpx
    from pluggy import Result

    from envbuild.environments.engine.sandbox import Environment, Sandbox
    from envbuild.errors import EnvbuildError

_MET: dict[pytest.Item, Gaps] = {}  # of the tests that are running
_REPORTED = "envbuild_gaps"
_MARK_ARGUMENTS = ("strict", "auth", "guess", "fail_withheld", "at", "any_body", "task")
_SWITCHES = {
    "guess": "give the best candidate where the rules withhold",
    "fail_withheld": "fail a test that met a withheld call or field",
}


def pytest_addoption(parser: pytest.Parser) -> None:
    meaning = "the folder that `envbuild learn` wrote, for the envbuild_* fixtures"
    parser.getgroup("envbuild").addoption("--envbuild", metavar="ENV", help=meaning)
    parser.addini("envbuild_environment", meaning)
    parser.addini("envbuild_any_body", "a call follows its capture whatever body it sends", "bool", False)
    for name, effect in _SWITCHES.items():
        parser.getgroup("envbuild").addoption(f"--envbuild-{name.replace('_', '-')}", action="store_true", help=effect)
        parser.addini(f"envbuild_{name}", effect, "bool", False)


def _is_set(config: pytest.Config, switch: str) -> bool:
    return bool(config.getoption(f"envbuild_{switch}") or config.getini(f"envbuild_{switch}"))


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", f"envbuild(ENV, {'=, '.join(_MARK_ARGUMENTS)}=): the stand-in; all are optional")
    try:
        for switch in _SWITCHES:
            _is_set(config, switch)
    except (TypeError, ValueError):
        raise pytest.UsageError(f"envbuild_{switch} must be true or false in pytest's settings") from None


@pytest.fixture
def envbuild_environment(request: pytest.FixtureRequest, _envbuild_loaded: dict[Path, Environment]) -> Environment:
    """The environment that the `envbuild` mark, --envbuild or `envbuild_environment` names. It is loaded once."""
    from envbuild.environments.storage.files import load
    from envbuild.errors import EnvbuildError

    folder, loaded = _folder(request), _envbuild_loaded
    if folder not in loaded:
        try:
            loaded[folder] = load(folder)
        except EnvbuildError as error:
            raise _failure(error) from None
    return loaded[folder]


@pytest.fixture(scope="session")
def _envbuild_loaded() -> dict[Path, Environment]:
    return {}


def _failure(error: EnvbuildError) -> BaseException:
    return pytest.fail.Exception(f"{error.message}\nhelp: {error.help}", pytrace=False)


def _folder(request: pytest.FixtureRequest) -> Path:
    config = request.config
    if marked := next((mark.args[0] for mark in request.node.iter_markers("envbuild") if mark.args), None):
        return Path(config.rootpath, marked)
    if given := config.getoption("--envbuild"):
        return Path(config.invocation_params.dir, given)
    if configured := config.getini("envbuild_environment"):
        return Path(config.inipath.parent if config.inipath else config.rootpath, configured)
    advice = "set `envbuild_environment` in pytest's settings, give --envbuild ENV, or use @pytest.mark.envbuild(ENV)"
    pytest.fail(f"no environment is named\nhelp: {advice}", pytrace=False)


@pytest.fixture
def envbuild_sandbox(request: pytest.FixtureRequest, envbuild_environment: Environment) -> Sandbox:
    """A fresh sandbox, which no other test shares."""
    from envbuild.errors import EnvbuildError

    try:
        return envbuild_environment.sandbox(**_options(request))
    except EnvbuildError as error:
        raise _failure(error) from None


def _options(request: pytest.FixtureRequest) -> dict[str, Any]:
    configured = {"any_body": request.config.getini("envbuild_any_body"), "guess": _is_set(request.config, "guess")}
    return configured | {name: value for name, value in _marked(request.node).items() if name != "fail_withheld"}


def _marked(item: pytest.Item) -> dict[str, Any]:
    farthest_first = reversed(list(item.iter_markers("envbuild")))
    return {name: value for mark in farthest_first for name, value in mark.kwargs.items()}


@pytest.fixture
def envbuild_replay(request: pytest.FixtureRequest, envbuild_sandbox: Sandbox) -> Iterator[Sandbox]:
    """The sandbox answers every httpx and requests client, starting at the test's own cassette if it has one."""
    from envbuild.testing.interception import intercept

    options = _options(request)
    # The name that pytest-vcr and pytest-recording give a cassette.
    name = re.sub(
        r"""[<>?%*:|"'/\\]""", "-", f"{request.cls.__name__}.{request.node.name}" if request.cls else request.node.name
    )
    module = Path(getattr(request, "path", None) or request.node.fspath)
    cassette = f"{module.stem}/{name}"
    if options.keys().isdisjoint(("at", "task")) and envbuild_sandbox.environment.tapes().fitting(cassette):
        envbuild_sandbox.reset(cassette, any_body=options["any_body"])
    with intercept(envbuild_sandbox):
        yield envbuild_sandbox


@pytest.fixture
def envbuild_client(envbuild_sandbox: Sandbox) -> Iterator[httpx.Client]:
    """An httpx client that the test's sandbox answers in process."""
    import httpx

    from envbuild.testing.transport import Transport

    origin = next(iter(envbuild_sandbox.environment.model.origins), "http://localhost")
    with httpx.Client(transport=Transport(envbuild_sandbox), base_url=origin) as client:
        yield client


@pytest.fixture
def envbuild_url(envbuild_sandbox: Sandbox, _envbuild_closer: Executor) -> Iterator[str]:
    """The address of a server for the test's sandbox. It has a port of its own, so a client needs no header."""
    from envbuild.testing.background import serve

    server = ExitStack()
    yield server.enter_context(serve(envbuild_sandbox))
    _envbuild_closer.submit(server.close)


@pytest.fixture(scope="session")
def _envbuild_closer() -> Iterator[Executor]:
    """A server takes a fifth of a second to stop, which the next test need not wait for."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(32) as executor:
        yield executor


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, object, None]:
    """Every sandbox of the process is watched, since a test may name, make or reset its own."""
    if not _uses_envbuild(item):
        yield
        return
    from envbuild.environments.engine.watching import watching

    met = _MET[item] = Gaps()
    try:
        with watching(met.add):
            yield
    finally:
        del _MET[item]


def _uses_envbuild(item: pytest.Item) -> bool:
    config = item.config
    return bool(
        any(name.startswith("envbuild_") for name in getattr(item, "fixturenames", ()))
        or item.get_closest_marker("envbuild")
        or config.getoption("--envbuild")
        or config.getini("envbuild_environment")
        or _is_set(config, "fail_withheld")
    )


def pytest_runtest_setup(item: pytest.Item) -> None:
    if strange := next((name for name in _marked(item) if name not in _MARK_ARGUMENTS), None):
        pytest.fail(f"the envbuild mark has no `{strange}`\nhelp: {near_match(strange, _MARK_ARGUMENTS)}", False)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, Result[None], None]:
    _fail_if_withheld(item, (yield))


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_teardown(item: pytest.Item) -> Generator[None, Result[None], None]:
    if met := _MET.get(item):
        met.take_withheld()  # A test that has failed or skipped does not fail again for these.
    _fail_if_withheld(item, (yield))


def _fail_if_withheld(item: pytest.Item, outcome: Result[None]) -> None:
    if outcome.excinfo:
        return
    met = _MET.get(item)
    calls = met.take_withheld() if met else []
    if calls and _marked(item).get("fail_withheld", _is_set(item.config, "fail_withheld")):
        failure = pytest.fail.Exception(f"envbuild withheld an answer, or part of one: {some(calls, 3)}", pytrace=False)
        if not hasattr(outcome, "force_exception"):  # before pluggy 1.1
            raise failure
        outcome.force_exception(failure)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, Result[pytest.TestReport], None]:
    outcome = yield
    if outcome.excinfo:
        return
    report = outcome.get_result()
    gaps = met.all() if (met := _MET.get(item)) else []
    for title, lines in sections({gap: [] for gap in gaps}, whole=False) if report.failed else ():
        if add_to_traceback := getattr(report.longrepr, "addsection", None):
            add_to_traceback(title, "\n".join(lines))
        else:
            report.sections.append((title, "\n".join(lines)))
    if gaps and call.when == "teardown":  # xdist sends a report's attributes along, if they are plain data.
        setattr(report, _REPORTED, [list(gap) for gap in gaps])


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter, config: pytest.Config) -> None:
    tests: dict[Gap, list[str]] = {}
    for report in (each for reports in terminalreporter.stats.values() for each in reports):
        for gap in getattr(report, _REPORTED, ()):
            tests.setdefault(Gap(*gap), []).append(report.nodeid)
    for title, lines in sections(dict(sorted(tests.items())), whole=config.getoption("verbose") > 0):
        terminalreporter.section(title, yellow=True)
        for line in lines:
            terminalreporter.line(line)
