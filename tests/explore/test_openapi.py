"""`--openapi`: reading the file, and trying its routes."""

import json
from pathlib import Path

import pytest
import yaml

from envbuild.errors import EnvbuildError
from envbuild.explore.openapi.reading import read_description
from tests.support.application import Reply

FILE = Path(__file__).parents[1] / "support/nursery.openapi.yaml"
GET = {"get": {"responses": {}}}
TOOLS = [
    "GET /api/tools",
    ("POST /api/tools", {"name": "rake", "size": "large", "sharp": True}),
    ("PATCH /api/tools/<id>", {"name": "hoe"}),
    "POST /api/tools/<id>/blunt",
    "GET /api/tools/<id>",
    "DELETE /api/tools/<id>",
    "GET /api/tools/<id>",
]


def described(tmp_path, document):
    (path := tmp_path / "api").write_bytes(document if type(document) is bytes else json.dumps(document).encode())
    return read_description(path)


def values(route):
    return {".".join(each.place[1:]): (each.role, each.value) for each in route.body if each.value != {}}


def test_a_whole_new_type_is_found_and_learned_and_nothing_else_is_written(scene):
    report = scene.report("--openapi", FILE, calls=400)

    scene.assert_as_it_was()
    assert scene.server.lines("orders|copy|settings|^DELETE /api/plants") == []
    assert {"POST /api/orders", "DELETE /api/plants", "GET /api/settings/mail"} < report["left_alone"].keys()
    assert {"GET /api/seasons", "GET /api/beds/{bed}/summary", "POST /api/tools"} < set(report["found"])
    assert len([each for each in report["found"] if each.startswith("DELETE /api/beds")]) == 1
    sent = {name for each in scene.server.log if "tools" in each.target for name in each.body or ()}
    assert sent == {"name", "size", "sharp"}
    [learned] = scene.outcomes(TOOLS, [scene.capture, scene.output])
    assert learned["agree"] >= len(TOOLS) - 1
    assert learned["wrong"] == 0


@pytest.mark.parametrize("shown", [Reply(200, {"id": 7, "name": "Old spade"}), Reply(404, {})], ids=["other", "none"])
@pytest.mark.usefixtures("learns_once")
def test_nothing_is_deleted_at_an_address_that_does_not_show_our_entity(scene, shown):
    scene.server.interfere = lambda received: shown if received.line.startswith("GET /api/tools/") else None
    report = scene.report("--openapi", FILE)

    assert scene.server.lines("^(?!GET).*tools") == ["POST /api/tools"]
    assert len(report["left_behind"]) == len(scene.made()) == 1


def test_a_bad_file_is_refused_before_anything_is_sent(scene):
    result = scene.run("--openapi", scene.capture)

    assert (result.exit_code, scene.server.log) == (2, [])
    assert "give an OpenAPI 3 or Swagger 2 file" in result.stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_and_yaml_are_read_alike(tmp_path, encoding):
    as_json = json.dumps(yaml.safe_load(FILE.read_text()), indent="\t")
    for text in (as_json, FILE.read_text().replace("\n", "\r\n")):
        assert described(tmp_path, text.encode(encoding)) == read_description(FILE)


@pytest.mark.parametrize(
    ("top", "recorded", "template"),
    [
        ({"swagger": "2.0", "host": "other.test", "basePath": "/v2/"}, [], "/v2/pets"),
        ({"servers": [{"url": "https://other.test:8443"}]}, [], "/pets"),
        ({"servers": [{"url": " /{at} ", "variables": {"at": {"default": " v1 "}}}]}, [], "/v1/pets"),
        ({"servers": [{"url": "//other.test/v1"}]}, [], "/v1/pets"),
        ({"servers": [{"url": "{scheme}://{host}/v1"}]}, [], "/v1/pets"),
        ({"servers": [{"url": "/v1/../admin"}]}, [], "/pets"),
        ({"servers": [{"url": "/v1"}, {"url": "/v2"}]}, ["/v2/pets"], "/v2/pets"),
        ({"servers": [{"url": "/gateway"}]}, ["/pets"], "/pets"),
    ],
)
def test_a_server_gives_only_a_path(tmp_path, top, recorded, template):
    paths = {
        "/pets": GET,
        "//other.test/pets": GET,
        "/pets/../admin": GET,
        "/%2e%2e/admin": GET,
        "http://other.test/": GET,
    }
    description = described(tmp_path, ({} if "swagger" in top else {"openapi": "3.1.0"}) | top | {"paths": paths})

    assert [each.template for each in description.beside(recorded)] == [template]


def test_a_body_has_what_is_required_and_what_is_harmless(tmp_path):
    text = {"type": "string"}
    fields = {"title": text, "notes": text, "owner": text, "is_default": {"type": "boolean"}, "password": text}
    fields |= {"legs": {"type": "integer", "minimum": 2}, "tags": {"type": "array"}, "callback_url": text}
    schema = {"properties": fields | {"kind": {"type": ["string", "null"], "enum": ["cat", None]}}}
    body = {"in": "body", "name": "pet", "schema": {"$ref": "#/definitions/A%20pet"}}
    document = {"swagger": "2.0", "paths": {"/pets": {"post": {"parameters": [body]}}}}
    document["definitions"] = {"A pet": schema | {"required": ["tags", "callback_url"]}}

    assert values(described(tmp_path, document).routes[0]) == {
        "title": ("name", "name"),
        "notes": ("prose", "Some text"),
        "legs": ("choice", 3),
        "tags": ("fixed", []),
        "callback_url": ("stray", ""),
        "kind": ("choice", "cat"),
    }


def test_on_and_off_are_texts(tmp_path):
    field = b"{in: formData, name: light, type: string, enum: [on, off]}"
    [route] = described(tmp_path, b"swagger: 2.0\npaths:\n  /a:\n    post: {parameters: [%s]}" % field).routes

    assert (values(route), route.media_type) == ({"light": ("choice", "on")}, "application/x-www-form-urlencoded")


@pytest.mark.parametrize(
    ("document", "said"),
    [
        (b"", "it has no `openapi: 3`"),
        (b"<html></html>", "it has no `openapi: 3`"),
        (b'{"openapi": "3.0.0",\n "paths": }', "line 2, column 11 is not valid JSON"),
        (b"openapi: 3.0.0\npaths: [\n", "line 3 is not valid YAML"),
        (b"openapi: 3.0.0 # caf\xe9", "not UTF-8"),
        ({"openapi": "3.0.0", "paths": ["/pets"]}, "list no route"),
        ({"openapi": "3.0.0", "paths": {"/pets": {"$ref": "pets.yaml"}}}, "points outside the file"),
        ({"openapi": "3.0.0", "paths": {"/pets": {"$ref": "#/gone"}}}, "#/gone points to nothing"),
        ({"openapi": "3.0.0", "paths": {"/pets": {"$ref": "#/paths/~1pets"}}}, "leads in a circle"),
    ],
)
def test_a_bad_file(tmp_path, document, said):
    with pytest.raises(EnvbuildError, match=said) as raised:
        described(tmp_path, document)

    assert str(tmp_path) in raised.value.message
    assert raised.value.help


def test_a_schema_that_the_file_lacks_costs_only_what_it_would_have_said(tmp_path):
    def posting(schema):
        return {"post": {"requestBody": {"content": {"application/json": {"schema": schema}}}}}

    gone = {"$ref": "#/components/schemas/Gone"}
    pet = {"properties": {"name": {"type": "string"}, "collar": {"anyOf": [gone]}}}
    paths = {"/pets": posting(pet), "/toys": posting(gone), "/beds": posting({})}
    pets, toys, beds = described(tmp_path, {"openapi": "3.0.0", "paths": paths}).routes

    assert values(pets)["name"][0] == "name"
    assert toys.body == beds.body
