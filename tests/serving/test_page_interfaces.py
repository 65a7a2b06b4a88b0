import pytest

import envbuild
from envbuild.serving.exports.agentenv import bundle_files
from envbuild.serving.exports.openapi import openapi_document
from envbuild.serving.mcp.catalog import build_catalog
from tests.support.pantry import Offering, correct, learned_pantry


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = learned_pantry(tmp_path_factory.mktemp("pantry"), Offering())[0]
    correct(folder, "<h1>", '<h1 id="top">')
    return envbuild.load(folder)


def test_a_list_that_only_pages_call_is_no_route_and_no_tool(environment):
    paths = {each.path for each in environment.model.operations}
    own = {"/jars", "/jars/new", "/jars/{jar}/edit"}
    assert paths > own
    assert set(openapi_document(environment)["paths"]) == own
    assert {each.operation.path for each in build_catalog(environment.model).values()} == own


def test_a_page_is_html_in_openapi(environment):
    document = openapi_document(environment)
    for path, method in [("/jars", "get"), ("/jars/new", "get"), ("/jars/new", "post")]:
        assert document["paths"][path][method]["responses"]["200"]["content"] == {
            "text/html": {"schema": {"type": "string"}}
        }
    assert "$response.body" not in str(document)


def test_a_bundle_carries_a_corrected_template(environment):
    assert b'id="top"' in bundle_files(environment)["envs/pantry/environment/overrides/pages/jars.html"]
