"""Children that a write of their parent makes, and what the parent then shows of them."""

from tests.support.application import Application, Reply, one, route
from tests.support.twins import cases, learned

MISSING = {"message": "Not Found"}


class Albums(Application):
    def __init__(self):
        self.albums, self.prints = [], []
        for name in ("Harbour", "Orchard", "Moorland"):
            self.handle("POST", "/albums", {"name": name}, {})

    def album(self, key):
        return one(self.albums, "id", key, MISSING)

    def add(self, album, **fields):
        self.prints.append(
            {"id": 701 + len(self.prints), "album_id": album["id"], **fields, "created_at": self.stamp()}
        )
        return self.prints[-1]

    @route("POST /albums")
    def create(self):
        self.albums.append({"id": 41 + len(self.albums), "name": self.body["name"]})
        return Reply(201, self.show(self.albums[-1]["id"]))

    @route("GET /albums")
    def index(self):
        return [self.show(each["id"]) for each in self.albums]

    @route("GET /albums/{id}")
    def show(self, key):
        return dict(self.album(key))

    @route("GET /albums/{id}/prints")
    def prints_of(self, key):
        return [each for each in self.prints if each["album_id"] == self.album(key)["id"]]


class Columns(Albums):
    @route("POST /albums/{id}/add")
    def add_columns(self, key):
        for caption, width in zip(self.body["captions"], self.body["widths"], strict=True):
            self.add(self.album(key), caption=caption, width=width)
        return self.show(key)


def adding(key, **widths):
    sent = {"captions": [f"{each} at dusk" for each in widths], "widths": list(widths.values())}
    return [(f"POST /albums/{key}/add", sent), f"GET /albums/{key}/prints"]


def test_each_row_of_the_sent_lists_becomes_a_child():
    empty = [f"GET /albums/{key}/prints" for key in (41, 42, 43)]
    adds = [*adding(41, quay=130, mast=240), *adding(42, pear=310, plum=150, wall=420), *adding(43, tor=560)]
    twins = learned(Columns(), ["GET /albums", *empty, *adds]).twins()
    twins.agree(*adding(42, fig=220, vine=170, gate=90, well=330), *adding(42, hive=260))


class Covered(Albums):
    def __init__(self, choose):
        self.choose = choose
        super().__init__()

    @route("POST /albums/{id}/prints")
    def add_one(self, key):
        return Reply(201, self.add(self.album(key), **self.body))

    @route("DELETE /albums/{id}/prints/{id}")
    def remove(self, _, key):
        one(self.prints, "id", key, MISSING)["album_id"] = None
        return Reply(204)

    @route("GET /albums/{id}")
    def show(self, key):
        return self.album(key) | {
            "cover_print_id": self.choose((each["id"] for each in self.prints_of(key)), default=None)
        }


def printing(key, caption):
    return [(f"POST /albums/{key}/prints", {"caption": caption}), f"GET /albums/{key}"]


PRINTINGS = [
    "GET /albums", "GET /albums/41/prints", "GET /albums/42/prints", "GET /albums/43/prints",
    *printing(41, "Quay"), *printing(42, "Pear"), *printing(41, "Mast"), *printing(41, "Buoy"), *printing(42, "Plum"),
    "DELETE /albums/41/prints/704", "GET /albums/41", "GET /albums/41/prints", "GET /albums",
]  # fmt: skip


def test_a_parent_may_show_its_newest_child():
    twins = learned(Covered(max), PRINTINGS).twins()
    twins.agree(*printing(43, "Tor"), *printing(43, "Cairn"), "GET /albums")
    twins.agree("DELETE /albums/43/prints/702", "GET /albums/43")


def test_the_oldest_child_is_not_taken_for_the_newest():
    twins = learned(Covered(min), PRINTINGS).twins()
    twins.never_wrong(*printing(43, "Tor"), *printing(43, "Cairn"), answered=4)


@cases("choose", {"oldest": min, "newest": max})
def test_only_children_do_not_tell_the_oldest_from_the_newest(choose):
    twins = learned(Covered(choose), [*PRINTINGS[:8], "GET /albums"]).twins()
    twins.agree(*printing(43, "Tor"), printing(43, "Cairn")[0])
    twins.withhold("GET /albums/43", "/cover_print_id")


class Weekly(Albums):
    """A new album has a blank print for each day of the week."""

    @route("POST /albums")
    def create(self):
        reply = super().create()
        for day in ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"):
            self.add(reply.body, caption=day)
        return reply


def opening(name):
    return [("POST /albums", {"name": name}), "GET /albums/<id>/prints"]


def test_a_create_may_make_many_children_of_its_own_accord():
    calls = ["GET /albums", "GET /albums/43/prints", *opening("Estuary"), *opening("Market"), *opening("Quarry")]
    learned(Weekly(), calls).twins().agree(*opening("Lighthouse"))
