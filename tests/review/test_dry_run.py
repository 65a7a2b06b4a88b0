import json

import envbuild
from envbuild.environments.survey import Survey
from envbuild.explore.dry_run import dry_run
from envbuild.explore.plan import plan
from envbuild.explore.repertoire import Repertoire
from envbuild.explore.scripted.recorded import recorded_calls
from envbuild.review.gaps import find_gaps
from tests.review.library import SESSION, Library, learned
from tests.support.application import route


class WithSettings(Library):
    @route("PUT /api/settings")
    def settings(self):
        return self.body


def test_it_lists_recorded_and_guessed_calls_and_what_is_left_alone(tmp_path):
    survey = Survey(envbuild.load(learned(tmp_path, [*SESSION, ("PUT /api/settings", {"dark": 1})], WithSettings())[0]))
    repertoire = Repertoire(survey.environment, recorded_calls(survey.environment), lambda example: True)
    examples = list(repertoire.examples)

    listed = dry_run(repertoire, plan(survey, repertoire, find_gaps(survey)))

    calls = {
        each["operation"].replace("{folder}", "{id}"): each
        for each in json.loads(json.dumps(listed.to_json()))["calls"]
    }
    assert {label: each["guessed"] for label, each in calls.items() if each["writes"]} == {
        "POST /api/folders": False,
        "PATCH /api/folders/{id}": False,
        "PUT /api/folders/{id}": True,
        "DELETE /api/folders/{id}": True,
    }
    assert "each input alone" in calls["PATCH /api/folders/{id}"]["trials"]
    assert "each input alone" not in calls["GET /api/folders"]["trials"]
    assert listed.lines()[-2:] == ["  PUT /api/settings", f"      {repertoire.left_alone['PUT /api/settings']}"]
    assert repertoire.examples == examples
