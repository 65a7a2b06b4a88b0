import pytest


def new(title, board=1, **fields):
    return "POST", f"/boards/{board}/posts", {"title": title, **fields}


def edit(post, **fields):
    return "PATCH", f"/posts/{post}", fields


def delete(path):
    return "DELETE", path, {}


def make(path, name):
    return "POST", path, {"name": name}


CREATE = "created: [{type: post, fields: {title: Tea}}]"
RENAME = "changed: [{type: post, fields: {id: 1, title: Uno}}]"
PIN = "changed: [{type: post, fields: {id: 1, pinned: yes}}]"
BOARD = "created: [{type: board, fields: {name: Chat}}]"
DROP = "deleted: [{type: post, fields: {title: One}}]"
TWICE = "created: [{type: post, fields: {board: News}}, {type: post, fields: {title: Tea}}]"
TAGS = "changed: [{type: post, fields: {id: 2, tags: [%s]}}]"
CASES = {
    "a create with its counters": (CREATE, [new("Tea", board=2)], 1),
    "fields that the task leaves open": (CREATE, [new("Tea", text="Hot")], 1),
    "a create by a detour": (CREATE, [new("Tee"), edit(3, title="Tea")], 1),
    "a wrong create": (CREATE, [new("Coffee")], 0),
    "many candidates": (CREATE, [new("Tea"), new("tea"), new("TEA"), new("Tea")], 1 / 4),
    "done and undone": (CREATE, [new("Tea"), delete("/posts/3")], 0),
    "a rename is no create": (CREATE, [edit(1, title="Tea")], 0),
    "a slip that is mended": (CREATE, [new("Tea"), edit(1, pinned=True), edit(1, pinned=False)], 1),
    "a counter that is the call's purpose": (CREATE, [new("Tea"), ("POST", "/posts/1/like", {})], 1 / 2),
    "one entity for two entries": (TWICE, [new("Tea")], 1 / 2),
    "the narrower entry gets its entity": (TWICE, [new("Tea"), new("Other")], 1),
    "what a create makes itself": (BOARD, [make("/boards", "Chat")], 1),
    "one more than it makes": (BOARD, [make("/boards", "Chat"), new("Hi", board=3)], 1 / 2),
    "a slug that follows": (RENAME, [edit(1, title="Uno")], 1),
    "a slug that was chosen": (PIN, [edit(1, pinned=True, slug="mine")], 1 / 2),
    "another field": (RENAME, [edit(1, title="Uno", text="More")], 1 / 2),
    "a form's empty control": (RENAME, [edit(1, title="Uno", text="")], 1),
    "another entity": (RENAME, [edit(2, title="Uno")], 0),
    "deleted and made again": (RENAME, [delete("/posts/1"), new("Uno")], 0),
    "named by a key that follows": (
        "changed: [{type: post, fields: {slug: one, title: Uno}}]",
        [edit(1, title="Uno")],
        1,
    ),
    "named by its title": ("changed: [{type: post, fields: {title: Two, pinned: true}}]", [edit(2, pinned=True)], 1),
    "a namesake": (
        "changed: [{type: post, fields: {title: Two, pinned: true}}]",
        [edit(1, title="Two", pinned=True)],
        0,
    ),
    "named apart": ("changed: [{type: post, where: {slug: one}, fields: {slug: uno}}]", [edit(1, slug="uno")], 1),
    "any one": ("changed: [{type: post, fields: {pinned: true}}]", [edit(1, pinned=True), edit(2, pinned=True)], 1 / 2),
    "half of the fields": ("changed: [{type: post, fields: {id: 1, title: Uno, text: x}}]", [edit(1, text="x")], 1 / 2),
    "a computed field": ("changed: [{type: post, fields: {id: 1, heading: '# Uno'}}]", [edit(1, title="Uno")], 1),
    "a day": ("changed: [{type: post, fields: {id: 1, due: 2031-05-06}}]", [edit(1, due="2031-05-06T23:59:59Z")], 1),
    "texts that look like more": (
        "created: [{type: post, fields: {title: no, text: 007}}]",
        [new("no", text="007")],
        1,
    ),
    "links by id and name": (TAGS % "2, red", [edit(2, tags=[1, 2])], 1),
    "a link too many": (TAGS % "red", [edit(2, tags=[1, 2])], 0),
    "a link to what is new": (
        "created: [{type: tag, fields: {name: new}}], " + TAGS % "{name: new}",
        [make("/tags", "new"), edit(2, tags=[3])],
        1,
    ),
    "a cascade": ("deleted: [{type: board, fields: {id: 1}}]", [delete("/boards/1")], 1),
    "an unlink": ("deleted: [{type: tag, fields: {name: red}}]", [delete("/tags/1")], 1),
    "deleted with its parent": (DROP, [delete("/boards/1")], 1 / 3),
    "back under its name": (DROP, [delete("/posts/1"), new("One")], 0),
    "renamed, not deleted": (DROP, [edit(1, title="Gone")], 0),
    "replaced as asked": (
        f"{DROP}, created: [{{type: post, fields: {{title: One}}}}]",
        [delete("/posts/1"), new("One")],
        1,
    ),
}


def played(environment, write, expect, calls):
    write(f"instruction: Do it\nexpect: {{{expect}}}")
    sandbox = environment.sandbox(task="job")
    assert sandbox.reward()["reward"] == 0
    for method, path, body in calls:
        assert sandbox.call(method, path, **({"json": body} if body else {})).status < 300
    return sandbox.reward()


@pytest.mark.parametrize("case", CASES)
def test_the_reward(environment, write, case):
    expect, calls, earned = CASES[case]

    judged = played(environment, write, expect, calls)

    assert (judged["reward"], judged["success"]) == (pytest.approx(earned), earned == 1)


def test_the_answer_says_what_is_missing_and_what_was_unasked(environment, write):
    judged = played(environment, write, f"{CREATE}, {RENAME}", [new("Tee"), edit(1, title="Uno"), edit(2, tags=[2])])

    assert judged["reward"] == 1 / 4
    assert judged["missing"] == [
        {"change": "created", "type": "post", "fields": {"title": "Tea"}, "found": {"title": "Tee"}}
    ]
    assert judged["unasked"] == [
        {"change": "created", "type": "post", "key": {"id": 3, "slug": "tee", "title": "Tee"}},
        {
            "change": "changed",
            "type": "post",
            "key": {"id": 2, "slug": "two", "title": "Two"},
            "before": {"tags": []},
            "after": {"tags": [2]},
        },
    ]
