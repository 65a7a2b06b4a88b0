import pytest

from tests.tasks.forum import forum


@pytest.fixture(scope="session")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("forum")
    (folder / "tasks").mkdir()
    return forum(folder)


@pytest.fixture
def write(environment):
    """Writes the only task, `job`."""

    def write(text, encoding="utf-8"):
        (environment.path / "tasks/job.yaml").write_bytes(text.encode(encoding))

    return write
