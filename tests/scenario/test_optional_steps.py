"""A run that goes on after a failure, without the steps that depended on it."""

import pytest

from envbuild.capture.scenario.evidence import unsuccessful_step
from envbuild.capture.scenario.parse import InvalidScenario, parse_scenario
from tests.scenario.building import request, save, scenario, steps


def optional(line, **more):
    return request(line, optional=True, **more)


def test_a_write_is_skipped_unless_its_key_is_the_one_that_was_made(play, site):
    site.answer("POST /made", {"id": 7, "name": "Kettle", "blank": ""}, status=201)
    site.answer("POST /refused", {"id": 1}, status=409)
    site.answer("POST /moved", "", status=303, headers={"Location": "/"})
    key = [save("id", "/id")]
    evidence = play(
        optional("POST /made", save=key, expected_text=["teapot", "KETTLE"]),
        optional("POST /refused", save=[save("id", "/id", keep=True)], expected_status=[201]),
        optional("DELETE /kept/{saved:id}", requires=["s1"]),
        optional("DELETE /by-name", requires=["s1", "s2"]),
        optional("DELETE /after-a-skip", requires=["s4"]),
        optional("POST /made", save=key, expected_text=["teapot"]),
        optional("DELETE /stale", json={"id": "{saved:id}"}),
        optional("POST /made", save=[save("blank", "/blank")]),
        optional("DELETE /all/{saved:blank}"),
        optional("POST /moved"),
        request("DELETE /last"),
    )
    assert [each.target for each in site.received if each.method == "DELETE"] == ["/kept/7", "/last"]
    assert unsuccessful_step(evidence) is None
    assert [(each["status"], each["error"]) for each in steps(evidence)[6:8]] == [
        ("failed", "the response holds none of the expected texts"),
        ("cancelled", 'skipped: "id" was not saved'),
    ]


def test_a_step_that_is_not_optional_ends_the_run_when_it_lacks_a_value(play, site):
    evidence = play(
        optional("POST /made", save=[save("id", "/id")]), request("DELETE /{saved:id}"), optional("DELETE /later")
    )
    assert (unsuccessful_step(evidence)["step_id"], unsuccessful_step(evidence)["error"]) == (
        "s2",
        '"id" was not saved',
    )
    assert [each for each in site.received if each.method == "DELETE"] == []


def test_only_an_earlier_step_can_be_required():
    with pytest.raises(InvalidScenario, match='no earlier step is "s1"'):
        parse_scenario(scenario("http://localhost:1", request("GET /", requires=["s1"])))
