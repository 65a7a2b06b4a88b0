import json
import re
import shutil
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

import envbuild
from envbuild.cli import main
from envbuild.environments.storage.writer import save
from envbuild.rules.expressions import Path as RulePath
from envbuild.rules.values import ABSENT
from envbuild.workflows.drafting.moves import Blank

GITEA = Path(__file__).parents[2] / "environments/gitea"


def run(folder, *options):
    return CliRunner().invoke(main, ["tasks", str(folder), *options], catch_exceptions=False)


@pytest.fixture(scope="module")
def drafted(tmp_path_factory):
    folder = shutil.copytree(GITEA, tmp_path_factory.mktemp("drafts") / "gitea")
    report = json.loads(run(folder, "--seed", "7", "--count", "100", "--json").stdout)
    return envbuild.load(folder), report


def documents(environment):
    return {path.stem: yaml.safe_load(path.read_bytes()) for path in sorted(environment.path.glob("tasks/*"))}


def test_each_step_of_each_draft_earns_more_until_all_is_earned(drafted):
    environment, report = drafted
    assert (report["written"], len(environment.tasks())) == (100, 100)
    assert report["shapes"] > 50
    for name, document in documents(environment).items():
        sandbox = environment.sandbox(task=name)
        rewards = [sandbox.reward()["reward"]]
        for call in document["solution"]:
            assert sandbox.call(call.pop("method"), call.pop("path"), **call).source == "state"
            rewards.append(sandbox.reward()["reward"])
        assert len(rewards) > 2
        assert (rewards[0], rewards[-1], rewards) == (0, 1, sorted(set(rewards)))


def test_an_instruction_holds_every_new_text_and_no_route(drafted):
    for document in documents(drafted[0]).values():
        said = document["instruction"]
        assert "/api/" not in said
        for entry in (*document["expect"].get("created", ()), *document["expect"].get("changed", ())):
            texts = (
                each for name, each in entry["fields"].items() if re.fullmatch("title|name|body|description", name)
            )
            assert [text for text in texts if f'"{text}"' not in said] == []


def test_a_seed_gives_the_same_tasks_and_no_file_is_replaced(drafted, tmp_path):
    environment, report = drafted
    folder, names = shutil.copytree(GITEA, tmp_path / "gitea"), [each["name"] for each in report["tasks"][:5]]
    (folder / "tasks").mkdir(exist_ok=True)
    (mine := folder / f"tasks/{names[0]}.yaml").write_text("instruction: Mine")

    assert "wrote 4 tasks" in run(folder, "--seed", "7", "--count", "5").stdout

    assert mine.read_text() == "instruction: Mine"
    for name in names[1:]:
        assert (folder / f"tasks/{name}.yaml").read_bytes() == (environment.path / f"tasks/{name}.yaml").read_bytes()


def test_check_names_each_task_that_fails(environment, tmp_path):
    save(environment, folder := tmp_path / "forum", {})
    assert "no write" in run(folder).stderr
    (folder / "tasks").mkdir()
    task = "instruction: Remove it\nexpect: {deleted: [{type: post, fields: {%s}}]}\nsolution: [%s]"
    (folder / "tasks/good.yaml").write_text(task % ("id: 1", "{method: DELETE, path: /posts/1}"))
    (folder / "tasks/vague.yaml").write_text(task % ("board: News", ""))
    (folder / "tasks/stuck.yaml").write_text(
        "instruction: Move it\nexpect: {changed: [{type: post, fields: {id: 1, board: 2}}]}"
    )
    passed = run(folder, "--check")
    (folder / "tasks/wrong.yaml").write_text(task % ("id: 1", "{method: DELETE, path: /posts/2}"))

    failed = run(folder, "--check")

    assert (passed.exit_code, failed.exit_code) == (0, 1)
    assert "stuck.yaml, line 2: no call changes post.board" in passed.stdout
    assert "vague.yaml, line 2: any of 2 entities would do" in passed.stdout
    assert "wrong.yaml, line 3: the solution earns 0.00 (missing: deleted post, unasked: deleted post)" in failed.stdout


def test_a_body_that_is_one_input_can_be_left_out(environment):
    blank = Blank(environment.model.operations[0], {"path": {}, "query": {}, "body": {"name": "News"}})

    blank.put(RulePath("body"), ABSENT)

    assert blank.call() == {"method": "POST", "path": "/boards"}
