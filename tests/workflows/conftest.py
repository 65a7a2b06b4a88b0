import shutil

import keyring
import pytest
from keyring.backend import KeyringBackend

from tests.workflows.application import PASSWORD, USER, Application
from tests.workflows.commands import distill
from tests.workflows.recordings import record_api, record_notebook


class MemoryKeyring(KeyringBackend):
    priority = 0

    def __init__(self):
        self.entries = {}

    def get_password(self, service, username):
        return self.entries.get((service, username))

    def set_password(self, service, username, password):
        self.entries[service, username] = password


@pytest.fixture(autouse=True)
def own_account(monkeypatch, tmp_path):
    """No test reads this machine's keyring or sessions."""
    monkeypatch.setattr(keyring.core, "_keyring_backend", MemoryKeyring())
    monkeypatch.setenv("ENVBUILD_SESSIONS", str(tmp_path / "sessions"))
    monkeypatch.setenv("ENVBUILD_USERNAME", USER)
    monkeypatch.setenv("ENVBUILD_EMAIL", f"{USER}@example.com")
    monkeypatch.setenv("ENVBUILD_PASSWORD", PASSWORD)


@pytest.fixture(scope="session")
def distilled(tmp_path_factory):
    """Recorded against other instances than the ones that the tests then run against."""
    folder = tmp_path_factory.mktemp("distilled")
    with Application() as app:
        notebook, api = record_notebook(app, folder / "notebook.har"), record_api(app, folder / "api.har")
    with Application(one_time_code=True) as app:
        guarded = record_notebook(app, folder / "guarded.har")
    distill(notebook, "POST /notes", folder / "site/add-note.yaml")
    distill(notebook, "POST /notes/1/edit", folder / "site/edit-note.yaml")
    distill(guarded, "POST /notes", folder / "guarded/add-note.yaml")
    distill(api, "POST /api/items", folder / "api/add-item.yaml")
    distill(api, "GET /api/items?q=Cork", folder / "api/find-items.yaml")
    distill(api, "POST /api/drafts/{draft_id}/publish", folder / "api/publish.yaml")
    return folder


@pytest.fixture
def tools(distilled, tmp_path):
    return shutil.copytree(distilled, tmp_path / "tools")


@pytest.fixture
def app():
    with Application() as running:
        yield running


@pytest.fixture
def guarded_app():
    with Application(one_time_code=True) as running:
        yield running
