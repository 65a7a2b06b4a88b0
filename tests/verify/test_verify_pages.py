import json

import pytest

import envbuild
from envbuild.environments.verify.agreement import Agreement, pointer
from envbuild.environments.verify.pages import page_differences, read_page
from envbuild.review.verification import verify
from tests.support.application import RECORDED_AT
from tests.support.pantry import Pantry, Weighed, learned_pantry, send
from tests.support.recorder import record

TEXT, FORM = ["/body/text/0/p"], ["/body/form/a"]
TOKEN = '<input type="hidden" name="csrf" value="redacted00000{}xxxx">'
SELECT = '<select name="a"><option value="1"{}>A<option value="2"{}>B</select>'


@pytest.mark.parametrize(
    ("theirs", "ours", "places"),
    [
        pytest.param('<p class="a">Plum\n <b>jam</b></p>', "<p>Plum jam</p><script>x</script>", [], id="markup"),
        pytest.param("<p>Plum jam</p>", "<p>Plum tea</p>", TEXT, id="text"),
        pytest.param("<p>Plum jam</p><p>End</p>", "<p>End</p>", TEXT, id="missing-block"),
        pytest.param("<p>A</p><p hidden>B</p>", "<p>A</p>", [], id="hidden"),
        pytest.param('<p><img alt="Yes"></p>', '<p><img alt="No"></p>', TEXT, id="icon"),
        pytest.param(TOKEN.format(1), TOKEN.format(2), [], id="credential"),
        pytest.param("<p>On March 2, 2026, 9:01 a.m.</p>", "<p>On March 3, 2026, 4 p.m.</p>", [], id="new-time"),
        pytest.param("<p>Made 2026-03-02 09:00</p>", "<p>Made 2026-03-02 11:30</p>", [], id="new-iso-time"),
        pytest.param("<p>Made 2 minutes ago</p>", "<p>Made just now</p>", [], id="relative-time"),
        pytest.param("<p>On Sept. 2, 2019</p>", "<p>On Sept. 3, 2019</p>", TEXT, id="old-date"),
        pytest.param('<input name="a" value="1">', '<input name="a" value="2">', FORM, id="value"),
        pytest.param('<input name="a" type="checkbox" checked>', '<input name="a" type="checkbox">', FORM, id="tick"),
        pytest.param('<textarea name="a">x</textarea>', '<textarea name="a">y</textarea>', FORM, id="textarea"),
        pytest.param(SELECT.format("", " selected"), SELECT.format("", ""), FORM, id="choice"),
        pytest.param(SELECT.format(" selected", ""), SELECT.format("", ""), [], id="first-is-chosen"),
        pytest.param('<input name="ann@x.test">', "", ["/body/form/0"], id="missing-control"),
        pytest.param("<div>" * 3000 + "<p>A", "<p>B", TEXT, id="deep"),
    ],
)
def test_what_counts_as_a_difference(theirs, ours, places):
    found = page_differences(read_page(theirs), read_page(ours), Agreement(RECORDED_AT.timestamp() - 86400))
    assert [pointer(place) for place, _ in found] == places


class Renamed(Pantry):
    heading = "Preserves"


@pytest.mark.parametrize(
    ("learned", "verified", "outcome"),
    [
        pytest.param(Pantry, Pantry, "agree", id="same"),
        pytest.param(Pantry, Renamed, "wrong", id="other-heading"),
        pytest.param(Weighed, Weighed, "withheld", id="withheld-slot"),
    ],
)
def test_a_page_is_judged_without_quoting_it(tmp_path, learned, verified, outcome):
    folder = learned_pantry(tmp_path, learned())[0]
    capture = record(tmp_path / "new.har", verified(), send("/jars/new", "Green beans", "Porch 8"))
    result = verify(envbuild.load(folder), [capture])
    assert [each.outcome for each in result.verdicts] == ["agree", "agree", outcome]
    report = json.dumps(result.to_json()) + "".join(result.lines())
    assert "Preserves" not in report
    assert "Green beans" not in report


def test_a_new_key_is_paired_through_its_link(tmp_path):
    folder = learned_pantry(tmp_path)[0]
    calls = [*send("/jars/new", "Green beans", "Porch 8"), *send("/jars/70/edit", "Broad beans", "Porch 9")]
    result = verify(envbuild.load(folder), [record(tmp_path / "new.har", Pantry(next_id=70), calls)])
    assert result.totals["agree"] == len(calls)


def test_learn_counts_pages_and_their_messages_as_reproduced_by_rule(tmp_path):
    found = learned_pantry(tmp_path)[1].reproduced["pantry"]
    assert found.by_rule == found.calls > 0
