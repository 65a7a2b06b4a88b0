"""`envbuild verify`: generated values are mapped, drift shows, and what cannot be judged is withheld."""

import csv
import io
import json

import pytest
from click.testing import CliRunner

import envbuild
from envbuild.capture.transaction import Transaction
from envbuild.cli import main
from envbuild.environments.verify.replay import Verdict
from envbuild.review.verification import Verification
from tests.support.application import Reply, route, slugify
from tests.support.board import Board, CookieBoard, credentials, signed_in_session, visit
from tests.support.collection import CREATED, Folders, create, plain, session
from tests.support.recorder import Call, record
from tests.support.tracker import BUILD, LOOK, Tracker, ticket
from tests.support.twins import cases

LATER = session(["Lamp Oil", "Spare Wicks"])


def folder(application, sent):
    key = application.uuid()
    return {"id": key, **sent, "slug": slugify(sent["title"]), "url": f"/f/{key}", "made": application.stamp()}


@pytest.fixture
def verify(tmp_path):
    """Learn from one session, and verify a second."""

    def run(application, calls, *options, taught=None):
        first = record(tmp_path / "first.har", *(taught or (Folders(folder), session())))
        envbuild.learn([first], tmp_path, "app")
        second = record(tmp_path / "second.har", application, calls) if application else calls
        return CliRunner().invoke(
            main, ["verify", str(tmp_path / "app"), str(second), *options], catch_exceptions=False
        )

    return run


def counts(result):
    return tuple(json.loads(result.stdout)[name] for name in ("agree", "withheld", "wrong"))


def wrong_places(result):
    misses = (each for each in json.loads(result.stdout)["misses"] if each["outcome"] == "wrong")
    return {(miss["operation"], each["pointer"]) for miss in misses for each in miss["differences"]}


def test_other_uuids_and_times_agree(verify):
    result = verify(Folders(folder), LATER, "--json")
    assert (result.exit_code, counts(result)) == (0, (6, 0, 0))


def test_numbers_are_mapped_within_their_type(verify):
    later = Tracker()
    later.issued = {"project": 7, "ticket": 20}  # The stand-in gives its tickets the numbers that these projects get.
    calls = [("POST /projects", {"name": "Quay"}), ("POST /projects", {"name": "Pier"})]
    calls += [(f"POST /projects/{key}/tickets", ticket(name)) for key, name in [(9, "Tar"), (8, "Oars"), (9, "Nets")]]
    calls += ["GET /projects/9/tickets/2", "GET /projects/8", "GET /projects/9/tickets", "GET /projects/1/tickets/1"]
    assert counts(verify(later, calls, "--json", taught=(Tracker(), [*LOOK, *BUILD]))) == (9, 0, 0)


def test_a_mapped_id_does_not_excuse_a_count_of_the_same_value(verify):
    def sized(size):
        return lambda application, sent: {"id": application.count, **sent, "size": size}

    later = Folders(sized(40), [])
    later.count = 39
    result = verify(later, [create("Lamp Oil")], "--json", taught=(Folders(sized(11), []), session()))
    assert wrong_places(result) == {("POST /api/folders", "/body/size")}


class Lenient(Folders):
    @route("POST /api/folders")
    def create(self):
        return super().create().body


def drifted(change, kind=Folders):
    application = kind(folder)
    application.make = lambda application, sent: change(folder(application, sent))
    return application


DRIFTS = {
    "a slug rule": (lambda row: row | {"slug": slugify(row["title"], "_")}, "/body/slug"),
    "a new field": (lambda row: row | {"stars": 0}, "/body/stars"),
    "a missing field": (lambda row: {name: row[name] for name in row if name != "url"}, "/body/url"),
    "a template": (lambda row: row | {"url": f"/folders/{row['id']}"}, "/body/url"),
}


class Importing(Folders):
    @route("POST /api/folders/import")
    def import_one(self):
        self.rows.append(self.make(self, {"title": "Imported Things"}))
        return {"id": self.rows[-1]["id"]}


@pytest.mark.parametrize("before", [[], ["POST /api/folders/import"]], ids=["in step", "after a withheld write"])
@cases(("change", "place"), DRIFTS)
def test_drift_is_wrong_at_its_place(verify, change, place, before):
    result = verify(drifted(change, Importing), [*before, create("Lamp Oil")], "--format", "json")
    assert (result.exit_code, wrong_places(result)) == (1, {("POST /api/folders", place)})


def test_another_status_is_wrong_and_the_table_says_where(verify):
    result = verify(Lenient(folder), LATER)
    assert result.exit_code == 1
    assert "/status: the application answered 200, the stand-in 201 (second.har#1 and 1 more)" in result.stdout
    assert result.stdout.splitlines()[1].split() == ["0", "0", "2", "POST", "/api/folders"]
    assert result.stdout.endswith("6 calls: 4 agree, 0 withheld, 2 wrong\n")


def test_a_miss_after_a_withheld_write_is_withheld(verify):
    calls = ["GET /api/folders", "POST /api/folders/import", "GET /api/folders/<id>", "GET /api/folders"]
    result = verify(Importing(folder), calls, "--json")
    assert (result.exit_code, counts(result)) == (0, (1, 3, 0))
    assert "second.har#1" in json.loads(result.stdout)["misses"][-1]["reason"]


def test_a_write_that_the_application_refused_excuses_nothing(verify):
    later = Folders(folder)
    later.rows.pop()
    result = verify(later, ["DELETE /api/folders/none", "GET /api/folders"], "--json")
    assert counts(result) == (0, 1, 1)


class Guarded(Folders):
    @route("POST /login")
    def sign_in(self):
        return Reply(200, {"token": self.token()})


def test_other_credentials_agree_and_are_not_printed(verify):
    def calls(password, *more):
        return [*more, ("POST /login", {"user": "ines", "password": password}), *LATER]

    keyed = Call("GET /api/folders", headers={"x-api-key": "ak3Vb8Mx1Tq6Lr9Cz2Pw5Gh7"})
    later = calls("another-Horse-17", keyed, "GET /api/folders/none?access_token=tk9Qw3Zr7Lm2Xv8Bn4Hs6Jd1")
    result = verify(Guarded(folder), later, "--json", taught=(Guarded(folder), calls("correct-Horse-91")))
    assert counts(result) == (8, 1, 0)
    assert not any(secret in result.output for secret in ("Horse", "ak3Vb8", "tk9Qw3"))


@pytest.mark.parametrize("board", [Board, CookieBoard])
def test_the_caller_follows_a_new_token_or_cookie(verify, board):
    later = [credentials("bruno"), *visit(board), credentials("ines"), *visit(board)]
    assert counts(verify(board(), later, "--json", taught=(board(), signed_in_session(board)))) == (6, 0, 0)


class Redirecting(Folders):
    @route("POST /folders/new")
    def submit(self):
        self.create()
        return Reply(303, headers={"location": "/folders"})


def test_an_id_that_appears_only_in_a_later_read_is_mapped(verify):
    def calls(first_id, titles):
        forms = [Call("POST /folders/new", {"title": title}, "form") for title in titles]
        listed = [call for form in forms for call in (form, "GET /api/folders")]
        return ["GET /api/folders", *listed, f"GET /api/folders/{first_id}", "GET /api/folders/12"]

    later = Redirecting(plain)
    later.count = 50
    result = verify(later, calls(51, ["Oil", "Wax"]), "--json", taught=(Redirecting(plain), calls(17, CREATED)))
    assert counts(result) == (7, 0, 0)


def test_a_held_id_is_not_taken_for_a_new_one_when_a_list_is_reordered(verify):
    class Reversing(Redirecting):
        @route("GET /api/folders")
        def index(self):
            return {**super().index(), "folders": self.rows[::-1]}

    forms = [Call("POST /folders/new", {"title": title}, "form") for title in CREATED]
    taught = ["GET /api/folders", *forms, "GET /api/folders", "GET /api/folders/12", "GET /api/folders/18"]
    calls = [forms[0], "GET /api/folders", "GET /api/folders/11"]
    result = verify(Reversing(plain), calls, "--json", taught=(Redirecting(plain), taught))
    assert {operation for operation, _ in wrong_places(result)} == {"GET /api/folders"}


def test_csv_has_a_row_for_each_operation(verify):
    result = verify(drifted(DRIFTS["a new field"][0]), ["GET /api/folders", create("Lamp Oil")], "--format", "csv")
    assert list(csv.reader(io.StringIO(result.stdout))) == [
        ["operation", "calls", "agree", "withheld", "wrong", "differences"],
        ["POST /api/folders", "1", "0", "0", "1", "/body/stars"],
        ["GET /api/folders", "1", "1", "0", "0", ""],
    ]


@pytest.mark.parametrize("start", ["=", "+", "-", "@", "\t", " ="])
def test_csv_holds_no_formula(start):
    verdict = Verdict(Transaction("a.har", 0, f"{start}SUM", "https://a.test", "/", 200), None, "withheld")
    [_, row] = csv.reader(io.StringIO(Verification("app", [verdict], []).to_csv()))
    assert row[0] == f"'{start}SUM / (not learned)"


def test_an_application_that_moved_is_known_by_its_routes(verify, tmp_path):
    capture = record(tmp_path / "moved.har", Folders(folder), LATER)
    capture.write_text(capture.read_text().replace("app.example.test", "staging.test:8443"))
    assert counts(verify(None, capture, "--json")) == (6, 0, 0)


def test_a_recording_of_another_application_exits_2(verify):
    result = verify(Tracker(), LOOK)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "second.har is to a route of app" in result.stderr


def test_a_last_slash_that_only_some_calls_have_does_not_shift_the_keys(verify):
    class Lenient(Folders):
        @route("GET /api/folders/{key}/")
        def show_with_a_slash(self, key):
            return self.show(key)

    taught = Lenient(plain), [*session(), "GET /api/folders/11", "GET /api/folders/12", "GET /api/folders/13/"]
    result = verify(Lenient(plain), [create("Lamp Oil"), "GET /api/folders/<id>/"], "--json", taught=taught)

    assert json.loads(result.stdout)["misses"] == []
