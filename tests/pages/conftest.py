import shutil

import pytest

import envbuild
from tests.support.lost_property import CAPTURE, SideBySide, recorded_session


@pytest.fixture(scope="session")
def recorded():
    return recorded_session()


@pytest.fixture(scope="session")
def capture(recorded, tmp_path_factory):
    return recorded.write_har(tmp_path_factory.mktemp("capture") / CAPTURE)


@pytest.fixture(scope="session")
def office(capture, tmp_path_factory):
    output = tmp_path_factory.mktemp("learned")
    envbuild.learn([capture], output, name="office")
    return envbuild.load(output / "office")


@pytest.fixture
def both(office):
    return SideBySide(office.sandbox())


@pytest.fixture
def folder(office, tmp_path):
    """A copy of the environment, to edit."""
    return shutil.copytree(office.path, tmp_path / "office")
