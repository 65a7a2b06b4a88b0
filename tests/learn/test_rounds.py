"""What happens when a round of learning goes wrong, and when files come in no order."""

import json
from collections import Counter

import pytest

import envbuild
from envbuild.learn import pipeline
from envbuild.learn.rounds import Round, learn_in_rounds
from envbuild.learn.structure import meanings
from tests.learn.test_structure import ActionAfterAColon
from tests.support.recorder import converse, record
from tests.support.shelf import RECORDED, Shelf


def learn(tmp_path, shelf):
    capture = record(tmp_path / "session.har", shelf, shelf.session())
    report = envbuild.learn([capture], tmp_path / "out", "app")
    return report, envbuild.load(tmp_path / "out/app")


def test_a_fault_in_learning_one_route_costs_only_that_route(tmp_path, monkeypatch):
    chosen = meanings.Meanings.chosen

    def breaking(self):
        route = self.route
        return chosen(self) if not route.template.endswith(":paint") else {}["a captured secret"]

    monkeypatch.setattr(meanings.Meanings, "chosen", breaking)
    report, environment = learn(tmp_path, ActionAfterAColon())

    (warning,) = [each for each in report.warnings if each.code == "learning-failed"]
    assert ":paint is served only as recorded" in warning.message
    assert "KeyError at test_rounds.py" in warning.message
    assert "secret" not in warning.message
    assert [each.route for each in environment.model.operations if each.withheld] == ["POST /books/{book}:paint"]


def test_a_fault_that_no_route_explains_still_leaves_the_recordings(tmp_path, monkeypatch):
    find_callers = pipeline.find_callers
    monkeypatch.setattr(pipeline, "find_callers", lambda history: 1 / 0 if history.types else find_callers(history))
    report, environment = learn(tmp_path, Shelf())

    assert "learning-failed" in [each.code for each in report.warnings]
    assert environment.sandbox().handle(envbuild.Request("GET", "/books/41", (), b"")).source == "recording"


@pytest.mark.parametrize("names", ["abcd", "dcba", "cadb"])
def test_undated_files_are_ordered_by_what_they_hold(tmp_path, names):
    shelf, kind = Shelf(), {"Content-Type": ["application/json"]}
    (tmp_path / "suite").mkdir()
    for name, book in zip(names, RECORDED, strict=True):
        steps = [
            {
                "request": {
                    "method": call.line.split()[0],
                    "uri": f"https://app.example.test{call.line.split()[1]}",
                    "body": call.body and json.dumps(call.body),
                    "headers": kind,
                },
                "response": {
                    "status": {"code": reply.status},
                    "headers": kind,
                    "body": {"string": json.dumps(reply.body)},
                },
            }
            for call, _, reply in converse(shelf, ["GET /books", shelf.making(*book), "GET /books/<id>"])
        ]
        (tmp_path / f"suite/{name}.json").write_text(json.dumps({"version": 1, "interactions": steps}))
    envbuild.learn(tmp_path / "suite", tmp_path / "out", "app")
    sandbox = envbuild.load(tmp_path / "out/app").sandbox()
    body = json.dumps({"title": "Gulls", "colour": "silver"}).encode()

    made = sandbox.handle(envbuild.Request("POST", "/books", (("content-type", "application/json"),), body))
    listed = sandbox.handle(envbuild.Request("GET", "/books", (), b""))
    assert made.json()["id"] == 44
    assert [each["title"] for each in listed.json()] == ["Tides", "Old Maps", "Knots", "Gulls"]


@pytest.mark.parametrize(("rival_misses", "kept"), [(0, "rival"), (2, "first"), (5, "first")])
def test_replay_takes_a_close_rival_only_if_it_misses_less(rival_misses, kept):
    def learn_once(choices):
        if choices.refuted == {"POST /books": {"update book"}}:
            return Round("rival", 10, lambda: Counter({"POST /books": rival_misses}), None)
        choices.open["POST /books"] = {"update book"}
        return Round("first", 10, lambda: Counter({"POST /books": 2}), None)

    assert learn_in_rounds(learn_once).environment == kept
