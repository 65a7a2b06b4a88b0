"""The pytest plugin. It is loaded by every pytest run, so envbuild itself is imported only inside the fixtures."""

import re
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from concurrent.futures import Executor

    import httpx

    from envbuild.environments.engine.sandbox import Environment, Sandbox
    from envbuild.errors import EnvbuildError

_SANDBOX = pytest.StashKey["Sandbox"]()
_LOADED = pytest.StashKey["dict[Path, Environment]"]()
_MOST_LINES = 20


def pytest_addoption(parser: pytest.Parser) -> None:
    meaning = "the folder that `envbuild learn` wrote, for the envbuild_* fixtures"
    parser.getgroup("envbuild").addoption("--envbuild", metavar="ENV", help=meaning)
    parser.addini("envbuild_environment", meaning)
    parser.addini("envbuild_any_body", "a call follows its capture whatever body it sends", "bool", False)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "envbuild(ENV=None, strict=False, auth=False, at=None, any_body=False): the stand-in"
    )


@pytest.fixture
def envbuild_environment(request: pytest.FixtureRequest) -> "Environment":
    """The environment that the `envbuild` mark, --envbuild or `envbuild_environment` names. It is loaded once."""
    from envbuild.environments.storage.files import load
    from envbuild.errors import EnvbuildError

    folder, loaded = _folder(request), request.config.stash.setdefault(_LOADED, {})
    if folder not in loaded:
        try:
            loaded[folder] = load(folder)
        except EnvbuildError as error:
            raise _failure(error) from None
    return loaded[folder]


def _failure(error: "EnvbuildError") -> BaseException:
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
def envbuild_sandbox(request: pytest.FixtureRequest, envbuild_environment: "Environment") -> "Sandbox":
    """A fresh sandbox, which no other test shares."""
    from envbuild.errors import EnvbuildError

    try:
        sandbox = request.node.stash[_SANDBOX] = envbuild_environment.sandbox(**_options(request))
    except EnvbuildError as error:
        raise _failure(error) from None
    return sandbox


def _options(request: pytest.FixtureRequest) -> dict[str, Any]:
    farthest_first = reversed(list(request.node.iter_markers("envbuild")))
    marked = {name: value for mark in farthest_first for name, value in mark.kwargs.items()}
    return {"any_body": request.config.getini("envbuild_any_body"), **marked}


@pytest.fixture
def envbuild_replay(request: pytest.FixtureRequest, envbuild_sandbox: "Sandbox") -> "Iterator[Sandbox]":
    """The sandbox answers every httpx and requests client, starting at the test's own cassette if it has one."""
    from envbuild.testing.interception import intercept

    options = _options(request)
    # The name that pytest-vcr and pytest-recording give a cassette.
    name = re.sub(
        r"""[<>?%*:|"'/\\]""", "-", f"{request.cls.__name__}.{request.node.name}" if request.cls else request.node.name
    )
    cassette = f"{request.path.stem}/{name}"
    if "at" not in options and envbuild_sandbox.environment.tapes().fitting(cassette):
        envbuild_sandbox.reset(cassette, any_body=options["any_body"])
    with intercept(envbuild_sandbox):
        yield envbuild_sandbox


@pytest.fixture
def envbuild_client(envbuild_sandbox: "Sandbox") -> "Iterator[httpx.Client]":
    """An httpx client that the test's sandbox answers in process."""
    import httpx

    from envbuild.testing.transport import Transport

    origin = next(iter(envbuild_sandbox.environment.model.origins), "http://localhost")
    with httpx.Client(transport=Transport(envbuild_sandbox), base_url=origin) as client:
        yield client


@pytest.fixture
def envbuild_url(envbuild_sandbox: "Sandbox", _envbuild_closer: "Executor") -> Iterator[str]:
    """The address of a server for the test's sandbox. It has a port of its own, so a client needs no header."""
    from envbuild.testing.background import serve

    server = ExitStack()
    yield server.enter_context(serve(envbuild_sandbox))
    _envbuild_closer.submit(server.close)


@pytest.fixture(scope="session")
def _envbuild_closer() -> "Iterator[Executor]":
    """A server takes a fifth of a second to stop, which the next test need not wait for."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(32) as executor:
        yield executor


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    sandbox = item.stash.get(_SANDBOX, None)
    if sandbox and report.failed and (lines := list(dict.fromkeys(_gaps(sandbox)))):
        title, text = "envbuild withheld these answers", "\n".join(lines[-_MOST_LINES:])
        if add_to_traceback := getattr(report.longrepr, "addsection", None):
            add_to_traceback(title, text)
        else:
            report.sections.append((title, text))
    if sandbox and call.when == "teardown":  # pytest keeps every item to the end of the run.
        del item.stash[_SANDBOX]
    return report


def _gaps(sandbox: "Sandbox") -> Iterator[str]:
    from envbuild.wording import printable

    for entry in sandbox.requests():
        call = printable(f"{entry['method']} {entry['path']}")
        if entry["source"] == "withheld":
            yield f"{call}: {printable(entry['reason'])}\n  help: {printable(entry['record'])}"
        elif fields := ", ".join(entry.get("withheld", ())[:8]):
            yield f"{call}: null, because not known: {printable(fields)}\n  help: record a read that shows them"
