"""What a call does besides its own entity: what it finds, makes and moves, and what polling brings about."""

import envbuild
from tests.support.application import ORIGIN, Application, Refused, Reply, long_ago, one, route
from tests.support.collection import Folders, create, plain, session
from tests.support.recorder import record_evidence
from tests.support.twins import cases, learned

MISSING = {"message": "Not Found"}


def test_a_create_finds_the_entity_that_has_the_name_and_leaves_it_as_it_is():
    class Finding(Folders):
        @route("POST /api/folders")
        def create(self):
            if type(self.body.get("note", "")) is not str:
                raise Refused(400, {"note": "must be text"})
            held = [row for row in self.rows if row["title"] == self.body["title"]]
            return dict(held[0]) if held else super().create()

    bodies = [{"title": title, "note": title[::-1]} for title in ("Tide Report", "Floor Keys", "Blue Kettle")]
    again = [
        create("Floor Keys", note="twice"),
        create("North Tower", note="again"),
        create("Oars", note=5),
        "GET /api/folders",
    ]
    folders = Finding(lambda application, sent: plain(application, {"note": "", **sent}))
    twins = learned(folders, [*session(bodies), *again]).twins()
    twins.agree(
        create("Lamp Oil", note="one"), create("Lamp Oil", note="two"), create("Paper Boats"), "GET /api/folders"
    )
    twins.agree(create("Lamp Oil", note=7))


def test_a_create_that_finds_its_entity_keeps_its_key_beside_one_that_lapsed_unseen():
    class Lapsing(Folders):
        @route("POST /api/folders")
        def create(self):
            self.rows = [row for row in self.rows if row["title"] != self.body["title"] or row["pings"] < 5]
            for row in (row for row in self.rows if row["title"] == self.body["title"]):
                row["pings"] += 1
                return dict(row)
            return super().create().body

    folders = Lapsing(lambda application, sent: plain(application, {**sent, "pings": 1}))
    titles = ["Tide Report", "Floor Keys", "Blue Kettle"] * 3 + ["Tide Report"] * 3
    twins = learned(folders, ["GET /api/folders", *map(create, titles)]).twins()
    twins.agree(create("Lamp Oil"), create("Lamp Oil"), create("Paper Boats"))


class Boards(Application):
    """A new board gets two lanes, each change of it is logged, and a tag comes about by being named."""

    def __init__(self, lanes=lambda name: ["To do", "Done"]):
        self.boards, self.lanes, self.events, self.tags, self.last, self.lanes_of = [], [], [], [], 200, lanes
        self.now = Application.now.replace(year=2025)
        for name in ("Garden", "Kitchen", "Attic"):
            self.handle("POST", "/boards", {"name": name, "tags": ["home"]}, {})
        self.now = Application.now

    def make(self, rows, **fields):
        self.last += 1
        rows.append({"id": self.uuid(), **fields, "created_at": self.stamp()})
        return rows[-1]

    def tag(self, name):
        return next((each for each in self.tags if each["name"] == name), None) or self.make(self.tags, name=name)

    @route("POST /boards")
    def create(self):
        board = self.make(self.boards, name=self.body["name"], tags=list(map(self.tag, self.body["tags"])))
        for title in self.lanes_of(board["name"]):
            self.make(self.lanes, board_id=board["id"], title=title)
        return Reply(201, board)

    @route("PATCH /boards/{id}")
    def rename(self, key):
        board = one(self.boards, "id", key, MISSING)
        board.update(self.body)
        self.make(self.events, board_id=key, kind="renamed", by="owner")
        return board

    @route("GET /(boards|tags)")
    def index(self, kind):
        return getattr(self, kind)

    @route("GET /boards/{id}/(lanes|events)")
    def children(self, key, kind):
        return [each for each in getattr(self, kind) if each["board_id"] == key]


def board(name, *tags):
    return [("POST /boards", {"name": name, "tags": list(tags)}), "GET /boards/<id>/lanes"]


def rename(name):
    return [("PATCH /boards/<id>", {"name": name}), "GET /boards/<id>/events"]


BOARDS = [
    "GET /boards", "GET /tags", *board("Shed", "home", "tools"), *rename("Tool shed"), *rename("Old shed"),
    *board("Cellar", "wine", "home", "damp"), *rename("Wine cellar"),
    *board("Porch", "home"), "GET /boards", "GET /tags",
]  # fmt: skip


@cases(
    "calls",
    {
        "default children": board("Barn", "home"),
        "an entry in a log for each update": [*board("Barn", "home"), *rename("Hay barn"), *rename("Byre")],
        "a tag that is named for the first time": [*board("Barn", "hay", "home"), *board("Loft", "hay"), "GET /tags"],
    },
)
def test_what_the_server_makes(calls):
    learned(Boards(), BOARDS).twins().agree(*calls)


def test_children_whose_number_varies_are_withheld_rather_than_left_out():
    twins = learned(Boards(lambda name: ["To do", "Done", "Later"][: len(name) % 3 + 1]), BOARDS).twins()
    create_barn, lanes = board("Barn", "home")
    twins.agree(create_barn)
    twins.withhold(lanes)


def test_choosing_one_unchooses_the_others():
    class Choosing(Folders):
        @route("POST /api/folders/{key}/choose")
        def choose(self, key):
            for row in self.rows:
                row["chosen"] = str(row["id"]) == key
            return self.show(key)

    folders = Choosing(lambda application, sent: plain(application, {**sent, "chosen": application.count == 11}))
    choices = [call for key in (12, 14, 13) for call in (f"POST /api/folders/{key}/choose", "GET /api/folders")]
    learned(folders, [*session(), *choices]).twins().agree("POST /api/folders/15/choose", "GET /api/folders")


class Imports(Application):
    """An import is pending for two polls, and the third shows the book that it made."""

    def __init__(self):
        self.jobs, self.sent = [], {}
        titles = ["Old Maps", "Sea Charts", "Star Lists"]
        self.books = [{"id": 71 + at, "title": title, "created_at": long_ago(at)} for at, title in enumerate(titles)]

    @route("POST /imports")
    def start(self):
        self.jobs.append({"id": self.uuid(), "status": "pending", "book_id": None})
        self.sent[self.jobs[-1]["id"]] = [self.body["title"]] * 3
        return Reply(202, dict(self.jobs[-1]))

    @route("GET /imports/{id}")
    def poll(self, key):
        job, left = one(self.jobs, "id", key, MISSING), self.sent[key]
        if left and (title := left.pop()) and not left:
            self.books.append({"id": 71 + len(self.books), "title": title, "created_at": self.stamp()})
            job.update(status="done", book_id=self.books[-1]["id"])
        return dict(job)

    @route("GET /books")
    def index(self):
        return list(self.books)

    @route("GET /books/{id}")
    def book(self, key):
        return one(self.books, "id", key, MISSING)


def importing(title, polls=3):
    return [("POST /imports", {"title": title}), *["GET /imports/<id>"] * polls, "GET /books/<book_id>"]


IMPORTS = ["GET /books", *importing("Tide Tables"), *importing("Knots"), *importing("Flags", 4), "GET /books"]


def test_each_job_stays_pending_for_as_many_polls_as_the_recorded_ones():
    sandbox = learned(Imports(), IMPORTS).environment.sandbox()
    for title in ("Lamp Oil", "Wicks"):
        job = sandbox.call("POST", "/imports", json={"title": title}).json()["id"]
        shown = [sandbox.call("GET", f"/imports/{job}").json()["status"] for _ in range(4)]
        assert shown == ["pending", "pending", "done", "done"]


def test_a_location_whose_value_was_not_kept_is_the_address_of_the_new_entity(tmp_path):
    class Locating(Folders):
        @route("POST /api/folders")
        def create(self):
            return Reply(201, super().create().body, {"location": f"{ORIGIN}/api/folders/{self.count}"})

    capture = record_evidence(tmp_path / "run.json", Locating(plain), session(), header_values=False)
    envbuild.learn([capture], tmp_path, "app")
    answer = envbuild.load(tmp_path / "app").sandbox().call("POST", "/api/folders", json={"title": "Lamp Oil"})
    assert answer.header("location") == f"{ORIGIN}/api/folders/17"


def test_a_job_ends_in_a_record_that_is_made_of_what_the_job_was_sent():
    twins = learned(Imports(), IMPORTS).twins()
    twins.agree("GET /books", *importing("Lamp Oil", 5), *importing("Wicks"), "GET /books")


def test_a_poll_is_accepted_until_its_job_is_done():
    class Accepting(Imports):
        @route("GET /imports/{id}")
        def poll(self, key):
            job = super().poll(key)
            return Reply(200 if job["status"] == "done" else 202, job)

    learned(Accepting(), IMPORTS).twins().agree(*importing("Lamp Oil", 4))


def test_progress_is_withheld_until_the_job_is_done():
    class Progressing(Imports):
        @route("GET /imports/{id}")
        def poll(self, key):
            return super().poll(key) | {"progress": 100 - 40 * len(self.sent[key])}

    twins, (start, poll, *_) = learned(Progressing(), IMPORTS).twins(), importing("Lamp Oil")
    twins.agree(start)
    twins.withhold(poll, "/progress")
    twins.withhold(poll, "/progress")
    twins.agree(poll, poll)
