import shutil

import pytest

import envbuild
from tests.review.library import SESSION, learned


@pytest.fixture(scope="session")
def plain(tmp_path_factory):
    """The library, with a route that is served only as recorded."""
    return learned(tmp_path_factory.mktemp("overrides"), [*SESSION, "GET /api/themes/night"])[0]


@pytest.fixture
def folder(plain, tmp_path):
    return shutil.copytree(plain, tmp_path / "library")


@pytest.fixture
def written(folder):
    """Write the overrides, and give a sandbox of the environment as it is then loaded."""

    def load(text, **switches):
        (folder / "overrides.yaml").write_text(text, encoding="utf-8")
        return envbuild.load(folder).sandbox(**switches)

    return load
