"""A recording that only shares a word with a type outlasts that type's writes."""

import pytest

from tests.support.traffic import Traffic


@pytest.mark.parametrize(
    ("line", "answer", "read_again", "lasts"),
    [
        pytest.param("GET /api/tools", [], True, True, id="an-older-collection-of-that-name"),
        pytest.param("GET /api/settings", {"garden_fork": False}, True, True, id="a-member-named-like-an-entity"),
        pytest.param("GET /api/tools", [], False, False, id="not-read-after-the-writes"),
        pytest.param("GET /api/tools?q=spade", [], True, False, id="a-search"),
        pytest.param("GET /api/tools/overdue", [], True, False, id="a-selection"),
        pytest.param("GET /api/tools", [1], True, False, id="a-full-first-page"),
        pytest.param("GET /api/settings", {"favourite": "garden_fork"}, True, False, id="shows-an-entity"),
    ],
)
def test_a_recording_after_a_write(tmp_path, line, answer, read_again, lasts):
    traffic, tools = Traffic(), [{"id": 1, "name": "garden_fork"}, {"id": 2, "name": "hedge_shears"}]
    traffic.add(line, answer)
    traffic.add("GET /api/v2/tools", tools)
    for name in ("leaf_rake", "seed_drill"):
        tools.append({"id": len(tools) + 1, "name": name})
        traffic.add("POST /api/v2/tools", tools[-1], 201, sent={"name": name})
        traffic.add("GET /api/v2/tools", tools)
    if read_again:
        traffic.add(line, answer)
    sandbox = traffic.learned(tmp_path).sandbox()
    assert sandbox.call(*line.split()).json() == answer
    assert sandbox.call("POST", "/api/v2/tools", json={"name": "spade"}).status == 201
    assert sandbox.call(*line.split()).source == ("recording" if lasts else "withheld")
