import httpx
import pytest

from envbuild.environments.storage.writer import save
from envbuild.testing import Transport, serve
from tests.serving.notes import ORIGIN, TASK, notes


@pytest.fixture(scope="session")
def environment():
    return notes()


@pytest.fixture(scope="session")
def folder(environment, tmp_path_factory):
    path = tmp_path_factory.mktemp("environments") / "notes"
    save(environment, path, {})
    (path / "tasks").mkdir()
    (path / "tasks" / "shopping.yaml").write_text(TASK)
    return path


@pytest.fixture
def sandbox(environment):
    return environment.sandbox()


@pytest.fixture
def client(sandbox):
    with httpx.Client(transport=Transport(sandbox), base_url=ORIGIN) as client:
        yield client


@pytest.fixture(scope="session")
def shared_server(environment):
    with serve(environment.sandbox()) as url, httpx.Client(base_url=url, trust_env=False) as client:
        yield client


@pytest.fixture
def http(shared_server):
    """A client of a real server, in the starting state."""
    shared_server.post("/__envbuild/reset")
    return shared_server


@pytest.fixture
def url(http):
    return str(http.base_url)


@pytest.fixture
def anyio_backend():
    return "asyncio"
