"""Replacing and patching, soft deletes, actions, bulk writes, upserts, polling, and the starting state."""

import pytest

from tests.support.application import Application, Refused, Reply, one, route
from tests.support.collection import CREATED, Folders, create, plain, session
from tests.support.recorder import converse
from tests.support.twins import cases, learned

BLANK = {"note": "", "priority": 3}
MISSING = {"message": "Not Found"}


class Chores(Application):
    def __init__(self):
        self.tasks, self.last, self.exports = [], 40, []
        self.settings = [{"key": "theme", "value": "dark"}, {"key": "locale", "value": "pt"}]
        for at, summary in enumerate(["Wash up", "Feed the cat", "Mow the lawn", "Post letters", "Fix the gate"]):
            self.add({"summary": summary, "note": f"before {at + 5} o'clock", "priority": at % 2 + 1})

    def add(self, sent):
        self.last += 1
        self.tasks.append({"id": self.last, **BLANK, **sent, "status": "open", "trashed": False})
        return self.tasks[-1]

    def set(self, key, **changes):
        task = one(self.tasks, "id", key, MISSING)
        task.update(changes)
        return task

    @route("GET /tasks")
    def index(self):
        return [each for each in self.tasks if each["trashed"] == (self.query.get("trashed") == "true")]

    @route("GET /tasks/{id}")
    def show(self, key):
        return one(self.tasks, "id", key, MISSING)

    @route("POST /tasks")
    def create(self):
        return Reply(201, self.add(self.body))

    @route("PUT /tasks/{id}")
    def replace(self, key):
        return self.set(key, **BLANK | self.body)

    @route("PATCH /tasks/{id}")
    def patch(self, key):
        return self.set(key, **self.body)

    @route("DELETE /tasks/{id}")
    def trash(self, key):
        self.set(key, trashed=True)
        return Reply(204)

    @route("POST /tasks/{id}/restore")
    def restore(self, key):
        return self.set(key, trashed=False)

    @route("POST /tasks/{id}/complete")
    def complete(self, key):
        if self.show(key)["status"] == "done":
            raise Refused(409, {"message": "Already done"})
        return self.set(key, status="done")

    @route("POST /tasks/{id}/reopen")
    def reopen(self, key):
        self.set(key, status="open")
        return Reply(204)

    @route("POST /tasks/batch")
    def create_many(self):
        return Reply(201, {"created": list(map(self.add, self.body["tasks"]))})

    @route("POST /tasks/purge")
    def purge(self):
        self.tasks = [each for each in self.tasks if each["id"] not in self.body["ids"]]
        return {"deleted": len(self.body["ids"])}

    @route("POST /tasks/prioritise")
    def prioritise(self):
        return [self.set(key, priority=self.body["priority"]) for key in self.body["ids"]]

    @route("GET /settings")
    def list_settings(self):
        return sorted(self.settings, key=lambda each: each["key"])

    @route("PUT /settings/{key}")
    def upsert(self, key):
        others = [each for each in self.settings if each["key"] != key]
        status, self.settings = 200 + (others == self.settings), [*others, {"key": key, "value": self.body["value"]}]
        return Reply(status, self.settings[-1])

    @route("POST /exports")
    def start_export(self):
        self.exports.append({"id": self.uuid(), "format": self.body["format"], "state": "queued"})
        return Reply(202, self.exports[-1])

    @route("GET /exports/{id}")
    def poll(self, key):
        export = one(self.exports, "id", key, MISSING)
        export["state"] = "running" if export["state"] == "queued" else "finished"
        return export


def batch(*summaries):
    return "POST /tasks/batch", {"tasks": [{"summary": each} for each in summaries]}


def export(style, polls):
    return [("POST /exports", {"format": style}), *["GET /exports/<id>"] * polls]


LISTS = ["GET /tasks", "GET /tasks?trashed=true"]
BASICS = [
    *LISTS,
    ("POST /tasks", {"summary": "Buy stamps", "note": "second class", "priority": 1}),
    ("POST /tasks", {"summary": "Oil hinges"}),
    "GET /tasks/46",
    "GET /tasks/99",
]
RECORDED = [
    *BASICS,
    ("PUT /tasks/46", {"summary": "Buy envelopes"}),
    ("PUT /tasks/41", {"summary": "Dry up", "note": "with care", "priority": 2}),
    ("PATCH /tasks/42", {"summary": "Feed the dog"}),
    ("PATCH /tasks/43", {"note": "if dry", "priority": 2}),
    "DELETE /tasks/47", "GET /tasks/47", "DELETE /tasks/42", "GET /tasks/42", *LISTS,
    "POST /tasks/47/restore", "POST /tasks/42/restore", *LISTS,
    "POST /tasks/46/complete", "POST /tasks/43/complete", "POST /tasks/43/complete",
    "POST /tasks/46/reopen", "GET /tasks/46",
    batch("Sort socks", "Water ferns"), batch("Wind clocks", "Air beds", "Shell peas"), "GET /tasks",
    ("POST /tasks/prioritise", {"ids": [48, 49], "priority": 1}),
    ("POST /tasks/prioritise", {"ids": [50], "priority": 2}), "GET /tasks",
    ("POST /tasks/purge", {"ids": [48, 50]}), "GET /tasks", ("POST /tasks/purge", {"ids": [41]}), *LISTS,
    "GET /settings", ("PUT /settings/theme", {"value": "light"}), ("PUT /settings/font", {"value": "serif"}),
    ("PUT /settings/zoom", {"value": "large"}), ("PUT /settings/font", {"value": "mono"}), "GET /settings",
    *export("csv", 3), *export("pdf", 3),
]  # fmt: skip


@pytest.fixture(scope="module")
def chores():
    return learned(Chores(), RECORDED)


@cases(
    "calls",
    {
        "PUT resets what it leaves out": [("PUT /tasks/44", {"summary": "Post parcels"}), "GET /tasks/44"],
        "PATCH keeps what it leaves out": [("PATCH /tasks/44", {"summary": "Post parcels"}), "GET /tasks/44"],
        "a soft delete hides but keeps": ["DELETE /tasks/44", "GET /tasks/44", *LISTS],
        "a restore brings back": ["DELETE /tasks/44", "POST /tasks/44/restore", *LISTS],
        "an action changes a state": ["POST /tasks/45/complete", "GET /tasks/45"],
        "an action without an answer": ["POST /tasks/45/complete", "POST /tasks/45/reopen", "GET /tasks/45"],
        "an action is refused in the wrong state": ["POST /tasks/45/complete"] * 2,
        "a bulk create": [batch("Darn", "Dust", "Bake", "Mend"), "GET /tasks"],
        "a bulk update": [("POST /tasks/prioritise", {"ids": [41, 43, 45], "priority": 2}), "GET /tasks"],
        "a bulk delete": [("POST /tasks/purge", {"ids": [42, 44, 45]}), "GET /tasks", "GET /tasks/44"],
        "an upsert updates": [("PUT /settings/locale", {"value": "fi"}), "GET /settings"],
        "an upsert creates": [*(("PUT /settings/mode", {"value": each}) for each in ("calm", "loud")), "GET /settings"],
        "a status advances for each entity": [*export("pdf", 4), *export("csv", 2)],
    },
)
def test_life_cycle(chores, calls):
    chores.twins().agree(*calls)


class RevisedChores(Chores):
    def add(self, sent):
        return super().add({**sent, "revision": 1})

    def set(self, key, **changes):
        return super().set(key, **changes, revision=self.show(key)["revision"] + 1)


def test_a_revision_counts_every_kind_of_write():
    twins = learned(RevisedChores(), RECORDED).twins()
    twins.agree(("PATCH /tasks/45", {"note": "soon"}), "POST /tasks/45/complete", "DELETE /tasks/45", "GET /tasks/45")


def test_an_action_that_was_never_recorded_is_withheld_and_changes_nothing():
    twins = learned(Chores(), BASICS).twins()
    before = twins.sandbox.state()
    twins.withhold("POST /tasks/45/complete")
    assert twins.sandbox.state() == before


def test_a_put_that_always_sent_everything_does_not_say_what_leaving_out_does():
    puts = [
        (f"PUT /tasks/{key}", {"summary": f"Job {key}", "note": f"n{key}", "priority": key % 3}) for key in (41, 46)
    ]
    learned(Chores(), [*BASICS, *puts]).twins().never_wrong(("PUT /tasks/44", {"summary": "Post parcels"}))


def test_a_write_whose_effect_was_never_read_does_not_leave_reads_wrong():
    twins = learned(Chores(), [*BASICS, "POST /tasks/46/complete", "POST /tasks/46/reopen"]).twins()
    twins.never_wrong("POST /tasks/45/complete", "POST /tasks/45/reopen", "GET /tasks/45")


def test_the_recorded_calls_are_never_answered_wrongly(chores):
    chores.twins().never_wrong(*RECORDED, answered=len(RECORDED))


def test_the_starting_state_is_from_before_the_recorded_writes(chores):
    chores.twins().agree(*LISTS, "GET /tasks/41", "GET /tasks/42", "GET /tasks/46", "GET /settings")


@cases(
    ("application", "recorded", "asked"),
    {
        "filled from empty": (
            Folders(plain, []),
            session(),
            ["GET /api/folders/12", create("Oil"), "GET /api/folders"],
        ),
        "changed and deleted": (Chores(), RECORDED, [*LISTS, "GET /tasks/41", ("POST /tasks", {"summary": "Darn"})]),
    },
)
def test_start_last_begins_after_the_recorded_writes(application, recorded, asked):
    twins = learned(application, recorded, start="last").twins()
    list(converse(twins.application, recorded))
    twins.agree(*asked)


def test_a_list_that_was_only_ever_empty_is_withheld_once_it_would_have_rows():
    recorded = ["GET /api/folders", *map(create, CREATED)]
    twins = learned(Folders(plain, []), recorded, start="last").twins()
    list(converse(twins.application, recorded))
    twins.withhold("GET /api/folders")
