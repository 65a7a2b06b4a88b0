import pytest

from tests.review.library import learned


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    return learned(tmp_path_factory.mktemp("review"))[0]
