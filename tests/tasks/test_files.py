import pytest

from envbuild import EnvbuildError

EXPECT = "expect:\n  created:\n  - type: post\n    fields: {title: Thé}\n"
TASK = f"instruction: Write about thé\n{EXPECT}"
SETUP = f"{TASK}setup:\n- {{method: POST, path: /tags, json: {{name: new}}}}\n- "
MISTAKES = {
    "a key": (TASK.replace("expect", "expects"), 2, "`expects` is not a key", "`expect`"),
    "a kind of change": (TASK.replace("created", "create"), 3, "`create` is not a key", "`created`"),
    "a type": (TASK.replace("post", "posts"), 4, "no type `posts`", "`post`"),
    "a field": (TASK.replace("title", "titel"), 5, "post has no field `titel`", "`title`"),
    "a field of a link": (TASK.replace("title: Thé", "board: {nam: x}"), 5, "board has no field", "`name`"),
    "a flag": (TASK.replace("title", "pinned"), 5, "true or false", ""),
    "no list": (TASK.replace("- type", "  type"), 3, "must be a list", "`- `"),
    "no instruction": (EXPECT, 1, "no `instruction`", ""),
    "an empty file": ("", 1, "no `instruction`", ""),
    "no change": ("instruction: Rest\nexpect: {created: []}", 2, "expects no change", "`deleted`"),
    "a repeated key": (f"{TASK}instruction: Again", 6, "stands twice", ""),
    "nobody": (TASK.replace("created", "deleted").replace("Thé", "Ones"), 4, "no such post", "`One`"),
    "nothing to do": (
        TASK.replace("created", "changed").replace("Thé", "One"),
        4,
        "before anything is done",
        "`where`",
    ),
    "a method": (SETUP + "{method: PSOT, path: /tags}", 8, "not a method", "`POST`"),
    "a whole address": (SETUP + "{method: POST, path: 'https://forum.example/tags'}", 8, "begin with /", "host"),
    "a withheld call": (SETUP + "{method: POST, path: /tag}", 8, "setup call POST /tag is withheld", "record"),
    "a refused call": (SETUP + "{method: POST, path: /boards/1/posts, json: {}}", 8, "refused with 422", ""),
}


@pytest.mark.parametrize("case", MISTAKES)
def test_a_mistake_is_told_with_its_line_and_changes_nothing(environment, write, case):
    text, line, cause, advice = MISTAKES[case]
    write(text)
    sandbox = environment.sandbox()
    sandbox.call("DELETE", "/posts/2")

    with pytest.raises(EnvbuildError) as raised:
        sandbox.reset(task="job")

    assert all(part in raised.value.message for part in ("job.yaml", f"line {line}", cause))
    assert advice in raised.value.help
    assert len(sandbox.changes()["deleted"]) == 1


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        pytest.param(TASK.replace("\n", "\r\n"), "utf-8-sig", id="windows"),
        pytest.param(TASK, "utf-16", id="utf-16"),
        pytest.param(f"---\n{TASK}  changed:\nsetup:\n", "utf-8", id="empty-parts"),
        pytest.param(TASK + "setup: [&a {method: post, path: /tags, form: {name: a}}, *a]", "utf-8", id="alias"),
    ],
)
def test_a_file_as_people_save_it(environment, write, text, encoding):
    write(text, encoding)
    sandbox = environment.sandbox(task="job")

    sandbox.call("POST", "/boards/1/posts", json={"title": "Thé"})

    assert sandbox.reward()["reward"] == 1
    assert repr(environment.tasks()) == "{'job': Task(name='job', instruction='Write about thé')}"


@pytest.mark.parametrize("name", ["jobs", "../tasks/job"])
def test_only_a_listed_name_is_a_task(environment, write, name):
    write(TASK)

    with pytest.raises(EnvbuildError, match="has no task"):
        environment.sandbox(task=name)
