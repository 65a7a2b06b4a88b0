"""Test suites have replaced their secrets already. What stands in for them must not take ordinary data along."""

import pytest

from tests.secrets.traffic import call, redacted

ORDINARY = {
    "id": "xxx-17",
    "title": "test secret_... xxx",
    "state": "DUMMY",
    "count": 1234,
    "tag": "<REDACTED>",
}


@pytest.mark.parametrize("placeholder", ["<REDACTED>", "xxx", "secret_...", "DUMMY", "test", "1234"])
def test_a_placeholder_takes_no_ordinary_value_along(placeholder):
    headers = {"authorization": f"Bearer {placeholder}", "x-api-key": placeholder}
    [result] = redacted(call("/test/1234?tag=xxx", headers=headers, sent=ORDINARY, answer=ORDINARY))

    assert (result.path, result.query) == ("/test/1234", (("tag", "xxx"),))
    assert result.request_body.data == result.response_body.data == ORDINARY


@pytest.mark.parametrize("name", ["clientSecret", "private_key", "secretAccessKey"])
def test_a_credential_that_is_filled_with_its_name_keeps_the_name(name):
    [result] = redacted(call(f"/items?{name}={name}", sent={name: name}, answer={name: None}))

    assert list(result.request_body.data) == list(result.response_body.data) == list(dict(result.query)) == [name]
    assert result.request_body.data[name] != name
