import json
from collections import Counter
from pathlib import Path

import pytest

import envbuild
from envbuild.environments.seeding.run import seed, seed_state
from tests.support.tracker import ticket
from tests.workflows.commands import envbuild as command

GITEA = Path(__file__).parents[2] / "environments/gitea"


def tickets(folder):
    return envbuild.load(folder).sandbox().call("GET", "/tickets").json()


def test_a_seed_is_served_at_once_and_its_relations_hold(folder):
    learned = (folder / "state.json").read_bytes()
    result = command("seed", folder, "--count", "ticket=60", "--count", "project=5", "--seed", "3")
    sandbox, listed = envbuild.load(folder).sandbox(), tickets(folder)
    projects = sandbox.call("GET", "/projects").json()

    assert (result.exit_code, (folder / "state.json").read_bytes()) == (0, learned)
    assert [each["id"] for each in listed] == list(range(1, 66))
    assert len({each["name"] for each in projects}) == 8
    for project in projects:
        numbers = [each["number"] for each in listed if each["project"]["id"] == project["id"]]
        assert numbers == list(range(1, project["ticketCount"] + 1))
    assert len({each["subject"] for each in listed}) > 55
    assert len({each["project"]["id"] for each in listed}) > 5
    assert len({label["id"] for each in listed[5:] for label in each["labels"]}) > 2
    assert sandbox.call("POST", "/projects/1/tickets", json=ticket("Tar")).json()["id"] == 66


def test_one_seed_gives_the_same_bytes(folder):
    def written(number):
        seed(folder, {"ticket": 10}, number)
        return (folder / "seed.json").read_bytes()

    assert written(1) == written(1) != written(2)


def test_a_real_application_gets_varied_states_and_times():
    environment = envbuild.load(GITEA)
    state = seed_state(environment, {"issue": 80, "label": 12}).state
    issues = [each["fields"] for each in state["entities"]["issue"][-80:]]
    owners = {each["id"]: each["fields"]["repo"] for each in state["entities"]["label"]}
    labelled = [(each["repository"], owners[label]) for each in issues for label in each["labels"]]
    times = [each["created_at"] for each in issues]

    assert set(Counter(each["state"] for each in issues)) == {"open", "closed"}
    assert {own == other for own, other in labelled} == {True}
    assert times == sorted(times)
    assert len({each[:10] for each in times}) > 30


def test_a_parent_is_made_where_there_is_none_and_the_tapes_are_not_needed(folder):
    state = json.loads((folder / "state.json").read_bytes())
    state["entities"] |= {"project": [], "ticket": []}
    (folder / "state.json").write_text(json.dumps(state))
    (folder / "replay.json").unlink()

    assert seed(folder, {"ticket": 4}).made == {"project": 1, "ticket": 4}


def test_a_capture_is_replayed_and_verified_without_the_seed(folder):
    def at_the_second():
        return envbuild.load(folder).sandbox(at="2.har").state()

    before, verified = at_the_second(), command("verify", folder, folder.parent / "captures", "--json").stdout
    seed(folder, {"ticket": 10})

    assert at_the_second() == before
    assert command("verify", folder, folder.parent / "captures", "--json").stdout == verified


def test_a_seed_survives_learning_again_and_an_edited_one_is_never_lost(folder):
    def learn_again():
        return [each.code for each in envbuild.learn(folder.parent / "captures", folder.parent, "tracker").warnings]

    seed(folder, {"ticket": 10})
    assert ("stale-seed" in learn_again(), len(tickets(folder))) == (False, 15)

    edited = (folder / "seed.json").read_text().replace("Sweep up", "Sweep down")
    (folder / "seed.json").write_text(edited)
    assert "stale-seed" in learn_again()
    assert [command("seed", folder, *each).exit_code for each in (["--count", "ticket=1"], ["--clear"])] == [2, 2]
    assert (folder / "seed.json").read_text() == edited

    assert command("seed", folder, "--clear", "--force").exit_code == 0
    assert len(tickets(folder)) == 5


def test_a_seed_for_one_sandbox_leaves_the_environment_be(folder, tmp_path):
    command("seed", folder, "--count", "ticket=2", "-o", tmp_path / "few.json")
    sandbox = envbuild.load(folder).sandbox()
    sandbox.load_state(json.loads((tmp_path / "few.json").read_bytes()))

    assert (len(sandbox.call("GET", "/tickets").json()), len(tickets(folder))) == (7, 5)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--count", "tickets=5"], "did you mean `ticket`?"),
        (["--count", "ticket=5", "--count", "label=5"], "cannot make a label: no recorded call creates one"),
        (["--count", "ticket"], "is not a type and a number"),
        (["--count", "ticket=2000000"], "up to 1,000,000"),
        ([], "project, ticket"),
    ],
)
def test_what_cannot_be_made_says_why_and_writes_nothing(folder, arguments, said):
    result = command("seed", folder, *arguments)
    assert (result.exit_code, said in result.stderr, (folder / "seed.json").exists()) == (2, True, False)
