"""One request that carries several calls."""

import pytest

from tests.support.application import Application, Reply, one, route
from tests.support.recorder import Call
from tests.support.twins import learned


class Pantry(Application):
    def __init__(self):
        self.jars = [{"id": 11 + at, "name": name} for at, name in enumerate(["Plum", "Quince", "Sloe", "Medlar"])]
        self.last = 14

    @route("GET /api/jars")
    def index(self):
        return self.jars

    @route("GET /api/jars/{id}")
    def show(self, key):
        return one(self.jars, "id", key, {"message": "No such jar"})

    @route("POST /api/jars")
    def create(self):
        self.last += 1
        self.jars.append({"id": self.last, "name": self.body["name"]})
        return Reply(201, dict(self.jars[-1]), {"location": f"/api/jars/{self.last}"})

    @route("DELETE /api/jars/{id}")
    def remove(self, key):
        self.jars.remove(self.show(key))
        return {}

    @route("POST /api/batch")
    def batch(self):
        return [{"success": self.carry_out(each, "").body} for each in self.body["requests"]]

    def carry_out(self, item, root):
        return self.handle(item["method"], root + item["path"], item.get("body"), {})


class Relative(Pantry):
    """Its calls are relative to the API's root, and each answer has the call's id and a status."""

    @route("POST /api/batch")
    def batch(self):
        replies = [(each["id"], self.carry_out(each, "/api")) for each in self.body["requests"]]
        return {"responses": [{"id": key, "body": each.body, "status": each.status} for key, each in replies]}


def batch(application, *calls):
    root = "/api" if application is Relative else ""
    items = []
    for at, call in enumerate(map(Call.of, calls)):
        method, path = call.line.split()
        items.append({"method": method, "path": path.removeprefix(root), "body": call.body or {}})
        items[-1] |= {"id": f"r{at}"} if root else {}
    return "POST /api/batch", {"requests": items}


def add(name):
    return "POST /api/jars", {"name": name}


def lesson(application, *more):
    mixed = batch(application, add("Damson"), "DELETE /api/jars/12", *more)
    reads = ["GET /api/jars", "GET /api/jars/11", "GET /api/jars/12"]
    return learned(application(), [*reads, add("Fig"), add("Rose hip"), mixed, *reads])


@pytest.mark.parametrize("application", [Pantry, Relative])
def test_the_calls_in_a_batch_teach_rules_and_are_answered_by_them(application):
    calls = batch(application, "DELETE /api/jars/13", add("Greengage"), add("Elder"))

    lesson(application).twins().agree(calls, "GET /api/jars", "GET /api/jars/13", add("Rowan"))


def test_a_batch_with_a_failing_call_is_withheld_whole_until_one_was_recorded():
    calls = batch(Relative, add("Elder"), "DELETE /api/jars/13", "GET /api/jars/13")
    twins = lesson(Relative).twins()

    twins.withhold(calls)

    assert twins.sandbox.changes() == {"created": [], "changed": [], "deleted": []}
    lesson(Relative, "GET /api/jars/12").twins().agree(calls, "GET /api/jars")


def test_a_call_that_was_only_seen_in_a_batch_is_withheld_by_itself():
    lesson(Pantry).twins().withhold("DELETE /api/jars/13")


def test_rows_that_merely_have_a_method_and_a_path_are_no_batch():
    class Rules(Pantry):
        @route("POST /api/rules")
        def add_rules(self):
            return [{"id": 70 + at, "owner": {"name": "Ada"}, "active": True} for at, _ in enumerate(self.body)]

    environment = learned(Rules(), [("POST /api/rules", [{"method": "GET", "path": "/api/jars"}])]).environment

    assert environment.model.http.batches == {}
