"""A capture that is sent again gets its recorded answers, and the rules carry on from where it is left."""

import copy
import json
import shutil
import uuid
from contextlib import closing
from datetime import timedelta

import pytest

import envbuild
from envbuild.environments.engine.replay.player import Player
from envbuild.review.verification import verify
from envbuild.serving.http.journal import Journal
from envbuild.serving.http.sandboxes import Sandboxes
from tests.support.generated import generated
from tests.support.recorder import Call, converse, record
from tests.support.tracker import BUILD, CHANGE, FAIL, LOOK, Tracker
from tests.support.traffic import Traffic, client_of
from tests.support.twins import Twins, learned

AT = "session.har"
IDS = [str(uuid.uuid5(uuid.NAMESPACE_DNS, str(number))) for number in range(4)]


def send(sandbox, call):
    body, headers = call.encoded()
    return sandbox.handle(envbuild.Request(*call.line.split(" ", 1), tuple(headers.items()), body))


def boats():
    """Three creates with random ids, a figure that no rule explains, and a write that has no rules."""
    traffic, rows = Traffic(), [{"id": IDS[0], "name": "Gull", "moored": True}]
    traffic.add("GET /api/boats", rows)
    for at, name in enumerate(["Tern", "Skua", "Auk"], 1):
        traffic.add("GET /api/boats/stats", {"load": 17 * at + 3})
        rows.append({"id": IDS[at], "name": name, "moored": True})
        traffic.add("POST /api/boats", rows[-1], 201, sent={"name": name})
        traffic.add(f"GET /api/boats/{IDS[at]}", rows[-1])
    traffic.add("GET /api/boats", rows)
    traffic.add("GET /api/tide", {"height": 4})
    return traffic


@pytest.fixture(scope="module")
def harbour(tmp_path_factory):
    return boats().learned(tmp_path_factory.mktemp("harbour"))


def create(sandbox, name):
    return sandbox.call("POST", "/api/boats", json={"name": name})


@pytest.mark.parametrize("start", ["first", "last"])
def test_a_whole_session_gets_its_recorded_bytes(start):
    session = [*LOOK, *BUILD, *CHANGE, *FAIL]
    sandbox = learned(Tracker(), session, start=start).environment.sandbox(at=AT)
    for call, _, reply in converse(Tracker(), session):
        answer = send(sandbox, call)
        assert (answer.status, answer.body, answer.source) == (reply.status, reply.encoded()[0], "recording"), call


@pytest.mark.parametrize("start", ["first", "last"])
@pytest.mark.parametrize("seed", [0, 1, 2, 3, 4, 6, 7])  # the fifth cuts its slugs at a length that it never shows
def test_the_rules_carry_on_from_any_point(seed, start):
    application, session, other = generated(seed)
    environment = learned(application, session, start=start).environment
    for leave_at in range(0, len(session) + 1, 2):
        real, sandbox = copy.deepcopy(application), environment.sandbox(at=AT)
        for call, _, _ in converse(real, session[:leave_at]):
            send(sandbox, call)
        # Ids that the tape gave out are the application's own, and must be equal from here on.
        held = [f"GET /api/folders/{row['id']}" for row in real.rows]
        twins = Twins(real, sandbox)
        twins.never_wrong("GET /api/folders", *held, *other[:6], *held, answered=1 + len(held))


def test_only_a_sandbox_that_starts_at_the_capture_gives_its_ids(harbour):
    assert create(harbour.sandbox(at=AT), "Tern").json()["id"] == IDS[1]
    assert create(harbour.sandbox(), "Tern").json()["id"] != IDS[1]


def test_reads_may_be_left_out_repeated_or_added(harbour):
    sandbox = harbour.sandbox(at=AT)
    create(sandbox, "Tern")
    loads = [sandbox.call("GET", "/api/boats/stats").json() for _ in range(2)]
    listed = sandbox.call("GET", "/api/boats")
    assert loads == [{"load": 37}] * 2
    assert (listed.source, [each["id"] for each in listed.json()]) == ("state", IDS[:2])
    assert create(sandbox, "Skua").json()["id"] == IDS[2]


def test_after_another_write_only_what_it_cannot_change_is_replayed(harbour):
    sandbox = harbour.sandbox(at=AT)
    create(sandbox, "Tern")
    assert create(sandbox, "Ibis").source == "state"
    assert sandbox.call("GET", "/api/boats/stats").source == "withheld"
    assert sandbox.call("GET", "/api/tide").json() == {"height": 4}
    assert create(sandbox, "Skua").json()["id"] != IDS[2]
    assert [each["name"] for each in sandbox.call("GET", "/api/boats").json()] == ["Gull", "Tern", "Ibis", "Skua"]


def test_a_write_that_is_withheld_does_not_leave_the_capture(harbour):
    sandbox = harbour.sandbox(at=AT)
    assert sandbox.call("POST", "/api/boats", json={"name": "Tern", "sails": 2}).source == "withheld"
    assert create(sandbox, "Tern").json()["id"] == IDS[1]


def test_a_write_sent_twice_is_made_twice(harbour):
    sandbox = harbour.sandbox(at=AT)
    create(sandbox, "Tern")
    assert create(sandbox, "Tern").source != "recording"


def test_a_later_answer_is_not_given_before_its_write(harbour):
    assert harbour.sandbox(at=AT).call("GET", f"/api/boats/{IDS[1]}").status != 200


def test_with_any_body_the_address_is_enough(harbour):
    sandbox = harbour.sandbox(at=AT, any_body=True)
    assert [create(sandbox, "Made at 12:01").json()["id"] for _ in range(3)] == IDS[1:]


def test_a_saved_state_does_not_go_on_following(harbour):
    sandbox = harbour.sandbox(at=AT)
    create(sandbox, "Tern")
    sandbox.load_state(sandbox.state())
    assert sandbox.call("GET", "/api/boats/stats").source == "withheld"
    assert sandbox.call("GET", f"/api/boats/{IDS[1]}").json()["name"] == "Tern"


def test_a_restart_keeps_the_place_on_the_tape(harbour, tmp_path):
    made = []
    for name in ("Tern", "Skua", "Auk"):
        sandboxes = Sandboxes(harbour.sandbox())
        with closing(Journal(tmp_path / "state.jsonl", sandboxes)):
            if not made:
                sandboxes.default.reset(AT)
            made.append(create(sandboxes.default, name).json()["id"])
    assert made == IDS[1:]


def test_a_renamed_type_is_replayed_and_carried_on(tmp_path):
    (tmp_path / "out/app").mkdir(parents=True)
    (tmp_path / "out/app/overrides.yaml").write_text("types:\n  boat: vessel\n")
    sandbox = boats().learned(tmp_path).sandbox(at=AT)
    create(sandbox, "Tern")
    assert [(each["type"], each["key"]) for each in sandbox.changes()["created"]] == [("vessel", {"id": IDS[1]})]


def test_what_a_write_without_rules_may_have_changed_is_withheld(tmp_path):
    traffic = boats()
    traffic.add("POST /api/boats/cast-off", {"queued": "yes"}, 202, sent={"when": "now"})
    sandbox = traffic.learned(tmp_path).sandbox(at=AT)
    for name in ("Tern", "Skua", "Auk"):
        create(sandbox, name)
    assert sandbox.call("GET", f"/api/boats/{IDS[0]}").json()["moored"] is True
    assert sandbox.call("POST", "/api/boats/cast-off", json={"when": "now"}).status == 202
    assert "/moored" in sandbox.call("GET", f"/api/boats/{IDS[0]}").withheld
    assert sandbox.call("GET", "/api/boats").source == "withheld"


def test_a_write_that_changed_nothing_may_be_skipped(tmp_path):
    traffic = boats()
    traffic.now -= timedelta(seconds=23)
    traffic.add("POST /api/telemetry", {"seen": "yes"}, sent={"page": "boats"})
    assert create(traffic.learned(tmp_path).sandbox(at=AT), "Tern").json()["id"] == IDS[1]


def test_a_write_whose_answer_was_not_kept_is_answered_by_rule_with_the_recorded_id(tmp_path):
    traffic = boats()
    traffic.entries[2]["response"]["content"] = {"size": 70, "mimeType": "application/json"}
    report = envbuild.learn(traffic.write(tmp_path / AT), tmp_path, "app")
    assert create(envbuild.load(tmp_path / "app").sandbox(at=AT), "Tern").json()["id"] == IDS[1]
    found = report.to_json()["environments"][0]["reproduced"]
    assert [(each["call"], each["entry"]) for each in found["missed"]] == [("POST /api/boats", "session.har#2")]
    assert (found["calls"], found["by_rule"], found["by_recording"]) == (12, 7, 4)


def test_no_number_is_given_out_twice_after_a_gap(tmp_path):
    traffic = Traffic()
    for number, name in zip((1, 2, 3, 9), ("Gull", "Tern", "Skua", "Auk"), strict=True):
        traffic.add("POST /api/boats", {"id": number, "name": name}, 201, sent={"name": name})
        traffic.add(f"GET /api/boats/{number}", {"id": number, "name": name})
    sandbox = traffic.learned(tmp_path).sandbox(at=AT)
    assert [create(sandbox, name).json()["id"] for name in ("Gull", "Tern", "Skua", "Auk", "Ibis")] == [1, 2, 3, 9, 10]


def test_a_real_secret_matches_its_stand_in_and_reaches_no_file(tmp_path):
    secret, traffic = "k7Qm2xV9pL4sT8wZ1nB6", Traffic()
    traffic.add("POST /api/keys", {"api_key": secret}, 201, sent={"label": "deploy"}, asked={"cookie": "theme=Ab3dE9"})
    traffic.add(f"GET /api/audit/{secret}", {"uses": 3}, asked={"authorization": f"Bearer {secret}"})
    sandbox = traffic.learned(tmp_path).sandbox(at=AT)
    sandbox.call("POST", "/api/keys", json={"label": "deploy"})
    assert sandbox.call("GET", "/api/audit/7").source == "withheld"
    assert sandbox.call("GET", f"/api/audit/{secret}").json() == {"uses": 3}
    stored = b"".join(each.read_bytes() for each in (tmp_path / "out").rglob("*.*"))
    assert secret.encode() not in stored
    assert b"Ab3dE9" not in stored


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rows, now = tmp_path_factory.mktemp("suite"), [], Traffic().now
    for at, file in enumerate(["one/test_make.har", "two/test_make.har", "two/test_last.har"]):
        traffic = Traffic(now + timedelta(hours=at))
        rows.append({"id": IDS[at], "name": f"Boat {'ABC'[at]}"})
        traffic.add("POST /api/boats", rows[-1], 201, sent={"name": rows[-1]["name"]})
        traffic.add("GET /api/boats", rows)
        traffic.add(f"GET /api/boats/{IDS[at]}", rows[-1])
        traffic.write(folder / "captures" / file)
    shutil.copy(folder / "captures/two/test_last.har", folder / "captures/two/test_last_again.har")
    envbuild.learn(folder / "captures", folder, "app")
    return folder


@pytest.mark.parametrize(
    ("at", "held"),
    [
        ("one/test_make.har", 0),
        ("two/test_make", 1),
        ("tests\\captures\\two\\test_make.har", 1),
        ("test_last.har", 2),
        ("test_last_again", 2),
    ],
)
def test_each_starts_after_those_before_it(folder, at, held):
    with client_of(envbuild.load(folder / "app").sandbox()) as client:
        client.post("/__envbuild/reset", params={"at": at}).raise_for_status()
        assert [each["id"] for each in client.get("/api/boats").json()] == IDS[:held]


@pytest.mark.parametrize(
    ("at", "said"),
    [("test_make.har", "one/test_make.har, two/test_make.har"), ("test_lats.har", "did you mean `test_last.har`")],
)
def test_a_name_that_fits_none_or_several_changes_nothing(folder, at, said):
    sandbox = envbuild.load(folder / "app").sandbox(at="test_last")
    refusal = client_of(sandbox).post("/__envbuild/reset", params={"at": at})
    assert (refusal.status_code, said in refusal.json()["help"]) == (400, True)
    assert len(sandbox.call("GET", "/api/boats").json()) == 2


def test_verify_replays_its_own_captures_in_place(folder):
    environment, last = envbuild.load(folder / "app"), [folder / "captures/two/test_last.har"]
    assert verify(environment, [folder / "captures"]).totals["agree"] == 9
    assert verify(environment, last).totals["agree"] == 3
    assert verify(environment, last, by_rule=True).totals["agree"] < 3


@pytest.mark.parametrize("damage", ["{", json.dumps({"captures": [], "opening": {}, "calls": [{"call": "GET /"}]})])
def test_a_damaged_file_costs_only_the_replay(folder, tmp_path, damage):
    shutil.copytree(folder / "app", tmp_path / "app")
    (tmp_path / "app/replay.json").write_text(damage)
    environment = envbuild.load(tmp_path / "app")
    assert environment.sandbox().call("GET", "/api/boats").json() == []
    with pytest.raises(envbuild.EnvbuildError, match=r"replay\.json: it is damaged"):
        environment.sandbox(at="test_last")


def test_verify_does_not_take_a_new_recording_of_the_same_name_for_its_own(tmp_path):
    environment, later = learned(Tracker(), LOOK).environment, Tracker()
    later.now += timedelta(days=1)
    assert (
        not verify(environment, [record(tmp_path / AT, later, [Call.of(each) for each in LOOK])]).verdicts[0].replayed
    )


def test_a_write_without_rules_that_was_seen_to_change_entities(tmp_path):
    traffic = boats()
    traffic.add("POST /cast-off", {"said": "done"})
    traffic.add(f"GET /api/boats/{IDS[1]}", {"id": IDS[1], "name": "Tern", "moored": False})
    environment = traffic.learned(tmp_path)
    sandbox = environment.sandbox(at=AT)
    for name in ("Tern", "Skua", "Auk"):
        create(sandbox, name)
    assert [each.call("POST", "/cast-off").status for each in (environment.sandbox(), sandbox)] == [501, 200]
    assert "/moored" in sandbox.call("GET", f"/api/boats/{IDS[2]}").withheld


def test_an_entity_that_was_seeded_again_between_captures_was_deleted_all_the_same(tmp_path):
    rows, first = [{"id": 1, "name": "Gull"}, {"id": 2, "name": "Tern"}], Traffic()
    second = Traffic(first.now + timedelta(hours=1))
    for traffic in (first, second):
        traffic.add("GET /api/boats", rows)
        traffic.add("GET /api/boats/2", rows[1])
    first.add("DELETE /api/boats/2", None, 204)
    first.add("GET /api/boats/2", {"error": "not found"}, 404)
    envbuild.learn([first.write(tmp_path / "a.har"), second.write(tmp_path / "b.har")], tmp_path, "app")
    environment = envbuild.load(tmp_path / "app")
    sandbox = environment.sandbox()
    assert sandbox.call("GET", "/api/boats").json() == rows
    assert [sandbox.call(method, "/api/boats/1").status for method in ("DELETE", "GET")] == [204, 404]
    again = environment.sandbox(at="b.har")
    assert [again.call(method, "/api/boats/2").status for method in ("DELETE", "GET")] == [204, 404]


def test_a_download_is_on_the_tape_as_it_was_recorded(tmp_path):
    traffic = Traffic()
    for key, text in enumerate(["north by north", "day one", "soup and bread"], 1):
        upload = traffic.add("POST /api/docs", {"id": key, "size": len(text)}, 201)
        upload["request"]["postData"] = {"mimeType": "application/octet-stream", "text": f"\0{text}"[: len(text)]}
        traffic.add(f"GET /api/docs/{key}", {"id": key, "size": len(text)})
        traffic.add(f"GET /api/docs/{key}/content", f"\0{text}"[: len(text)], kind="application/octet-stream")
    report = envbuild.learn(traffic.write(tmp_path / AT), tmp_path, "app")
    assert any(each.reply and each.reply.file for each in report.environments[0].model.operations)
    assert report.reproduced["app"].missed == []


def test_a_failure_comes_before_its_success_whatever_each_varies_by(tmp_path):
    traffic, asked = Traffic(), {"accept": "application/json"}
    traffic.add("POST /api/resize", {"error": "busy"}, 400, asked=asked)
    traffic.add("POST /api/resize", {"said": "done"}, asked=asked, told={"vary": "X-Filter"})
    client = traffic.client(tmp_path, at=AT)
    assert [client.post("/api/resize").status_code for _ in range(2)] == [400, 200]


def test_rules_that_lead_in_a_circle_do_not_stop_a_replay(tmp_path):
    boats().learned(tmp_path)
    model = tmp_path / "out/app/model.yaml"
    edited = model.read_text().replace("moored: {kind: boolean}", "moored: {computed: {rule: '{moored}'}}")
    assert edited != model.read_text()
    model.write_text(edited)
    assert create(envbuild.load(model).sandbox(at=AT), "Tern").json()["id"] == IDS[1]


def test_a_call_that_a_long_tape_repeats_is_looked_for_near_the_sandboxs_place(tmp_path, monkeypatch):
    traffic, boat, turns = Traffic(), {"id": IDS[0], "name": "Gull", "moored": True}, 30
    for _ in range(turns):
        traffic.add(f"GET /api/boats/{IDS[0]}", boat)
        boat["moored"] = not boat["moored"]
        traffic.add(f"POST /api/boats/{IDS[0]}/toggle", boat)
    sandbox, weighed, may_pass = traffic.learned(tmp_path).sandbox(at=AT), [], Player._may_pass
    monkeypatch.setattr(Player, "_may_pass", lambda *given: weighed.append(given) or may_pass(*given))

    for turn in range(turns):
        read, write = sandbox.call("GET", f"/api/boats/{IDS[0]}"), sandbox.call("POST", f"/api/boats/{IDS[0]}/toggle")
        assert (read.source, write.source, write.json()["moored"]) == ("recording", "recording", turn % 2 == 1)
    assert 2 * turns <= len(weighed) <= 4 * turns
