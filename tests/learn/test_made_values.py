"""Values that the application makes: counters, tokens and lists of children. Rules that rest on themselves."""

import re
from urllib.parse import quote

from envbuild.environments.model import Rule
from envbuild.learn.fields import computed
from envbuild.rules.expressions import own
from tests.support.application import Application, one, route
from tests.support.collection import CREATED, HELD, Folders, create, deriving, plain, session
from tests.support.twins import cases, learned


def test_a_count_that_other_writes_move_too_is_withheld():
    class Logged(Folders):
        index_of_write = 0

        def make_folder(self, sent):
            self.index_of_write += 20 if sent["title"] == CREATED[0] else 1
            return plain(self, {"note": "", **sent, "write_index": self.index_of_write})

    bodies = [{"title": CREATED[0], "note": "first"}, *CREATED[1:], "Oars", "Rope"]
    twins = learned(Logged(Logged.make_folder), session(bodies)).twins()
    twins.withhold(create("Lamp Oil"), "/write_index")


def test_a_token_keeps_its_fixed_end():
    folders = Folders(lambda application, sent: plain(application, {**sent, "schema": f"t_{application.token(12)}__"}))
    answer = learned(folders, session()).twins().compare(create("Lamp Oil")).actual["body"]
    assert re.fullmatch("t_[0-9a-f]{12}__", answer["schema"])


class Sheets(Application):
    """Rows are numbered within their sheet. A list of rows is taken too, and answered with their numbers."""

    def __init__(self):
        self.sheets = [{"id": key, "title": key.title()} for key in ("tools", "people")]
        self.rows = {each["id"]: [] for each in self.sheets}
        for at, title in enumerate(HELD):
            self.add("tools" if at < 4 else "people", {"title": title})

    def add(self, sheet, sent):
        self.rows[sheet].append({"id": len(self.rows[sheet]) + 1, **sent})
        return {"id": len(self.rows[sheet])}

    @route("GET /sheets")
    def index(self):
        return self.sheets

    @route("POST /sheets/{sheet}/rows")
    def create(self, sheet):
        return [self.add(sheet, each) for each in self.body] if type(self.body) is list else self.add(sheet, self.body)

    @route("GET /sheets/{sheet}/rows")
    def listed(self, sheet):
        return self.rows[sheet]

    @route("GET /sheets/{sheet}/rows/{id}")
    def show(self, sheet, key):
        return one(self.rows[sheet], "id", key, {"message": "no such row"})


def test_ids_count_within_a_parent_although_a_bulk_call_made_some():
    def add(sheet, title):
        return (f"POST /sheets/{sheet}/rows", {"title": title}), f"GET /sheets/{sheet}/rows/<id>"

    lists = ["GET /sheets/tools/rows", "GET /sheets/people/rows"]
    calls = ["GET /sheets", *lists, *(call for title in CREATED for call in add("tools", title))]
    calls += [("POST /sheets/tools/rows", [{"title": "Rake"}, {"title": "Spade"}]), lists[0]]
    calls += [*add("people", "Ansa Korvell"), *add("people", "Emrys Tolland"), *lists]
    learned(Sheets(), calls).twins().agree(*add("tools", "Lamp Oil"), *add("people", "Ida Brandt"))


class Pages(Folders):
    """A folder embeds its children, but for the one read that is cut short."""

    reads = 0

    @route("GET /api/folders/{key}")
    def show(self, key):
        self.reads += key == "11"
        arranged = sorted(self.rows, key=lambda row: (max(row["id"], 16), row["title"][::-1]))
        children = [row for row in arranged if str(row["parent_id"]) == key]
        return {**super().show(key), "children": children[:2] if self.reads == 5 else children}


def test_children_that_one_read_cut_short_still_follow_a_create():
    held = [{"title": title, "parent_id": 11 if at else None} for at, title in enumerate(HELD)]
    folders = Pages(lambda application, sent: plain(application, sent), held)
    read = "GET /api/folders/11"
    calls = ["GET /api/folders", read, *(call for title in CREATED for call in (create(title, parent_id=11), read))]
    twins = learned(folders, [*calls, read]).twins()
    twins.never_wrong(create("Lamp Oil", parent_id=11), read, answered=2)


def test_no_two_fields_are_worked_out_from_each_other(monkeypatch):
    others = {"label": "caption", "caption": "label"}
    monkeypatch.setattr(
        computed,
        "_learn_field",
        lambda held, task, live: Rule(rule=own(others[task.name])) if task.name in others else None,
    )
    folders = Folders(lambda application, sent: plain(application, {**sent, **dict.fromkeys(others, sent["title"])}))
    learned(folders, session()).twins().agree(create("Lamp Oil"), "GET /api/folders/12")


@cases("kept", {"none": "", "those of a path": "!$&'()*+,;=:@", "those of a component": "!'()*"})
def test_an_address_keeps_the_marks_that_the_recorded_ones_do(kept):
    folders = Folders(deriving("url", lambda title: f"https://files.example.test/open/{quote(title, safe=kept)}"))
    titles = ["Tides (spring)", "Oars & Pins!", "Knots, bends"]
    learned(folders, session(titles)).twins().agree(create("Salt & Rope (old), wet!"), create("Zoë's 50% share"))


@cases(
    ("titles", "shown", "unshown"),
    {
        "no mark": (["Tides spring", "Oars pins", "Knots old"], "Zoë 50% share", "Salt (old)"),
        "some marks": (["Tides (spring)", "Oars pins", "Knots (old)"], "Salt (wet)", "Salt & Rope, wet"),
    },
)
def test_a_mark_that_no_recorded_address_had_is_withheld(titles, shown, unshown):
    folders = Folders(deriving("url", lambda title: f"https://files.example.test/open/{quote(title, safe='!()*&,')}"))
    twins = learned(folders, session(titles)).twins()
    twins.agree(create(shown))
    twins.withhold(create(unshown), "/url")
