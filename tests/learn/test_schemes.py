import json

import pytest
from openapi_spec_validator import OpenAPIV31SpecValidator

import envbuild
from envbuild.serving.exports.openapi import openapi_document

SECRET = "k7Qm2Xv9Lp4Rt8Wz3Nc6Hb1Jd5Fg0Ys"


@pytest.mark.parametrize(
    ("header", "value", "scheme"),
    [
        ("Authorization", f"Bearer {SECRET}", {"type": "http", "scheme": "bearer"}),
        ("Authorization", "Basic YWRhOmh1bnRlcjJodW50ZXIy", {"type": "http", "scheme": "basic"}),
        ("Authorization", f"Token {SECRET}", {"type": "apiKey", "in": "header", "name": "Authorization"}),
        ("X-Api-Key", SECRET, {"type": "apiKey", "in": "header", "name": "x-api-key"}),
        ("Cookie", f"lang=en; session={SECRET}", {"type": "apiKey", "in": "cookie", "name": "session"}),
    ],
)
def test_openapi_declares_the_scheme_that_was_recorded(tmp_path, header, value, scheme):
    request = {"method": "GET", "url": "http://app.test/api/notes", "headers": [{"name": header, "value": value}]}
    content = {"mimeType": "application/json", "text": '[{"id": 1, "title": "a"}]'}
    response = {"status": 200, "headers": [], "content": content}
    entry = {"startedDateTime": "2026-01-05T09:00:00Z", "request": request, "response": response}
    (tmp_path / "a.har").write_text(json.dumps({"log": {"entries": [entry]}}))
    envbuild.learn([tmp_path / "a.har"], tmp_path, name="app")
    document = openapi_document(envbuild.load(tmp_path / "app"))
    OpenAPIV31SpecValidator(document).validate()
    (declared,) = document["components"]["securitySchemes"].values()
    assert {key: each for key, each in declared.items() if key != "description"} == scheme
    assert SECRET not in json.dumps(document)
