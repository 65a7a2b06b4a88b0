"""What the envelope of a page says, and what that tells of the paging."""

from tests.support.application import route
from tests.support.collection import Folders, create, plain
from tests.support.twins import learned


class Capped(Folders):
    """A page has 10 rows at most, and says so."""

    @route("GET /api/folders")
    def index(self):
        size, page = min(int(self.query.get("per_page", 4)), 10), int(self.query.get("page", 1))
        return {
            "folders": self.rows[(page - 1) * size : page * size],
            "page": page,
            "per_page": size,
            "total": len(self.rows),
        }


def pages(*queries):
    return [f"GET /api/folders?{each}" for each in queries]


def test_a_size_that_is_smaller_than_was_asked_for_is_the_largest():
    calls = [
        *pages("per_page=50", "per_page=2", "per_page=2&page=2", "per_page=3&page=2"),
        create("Tide Report"),
        *pages("per_page=30"),
    ]
    twins = learned(Capped(plain), calls).twins()
    twins.agree(
        *(create(f"Chart {name}") for name in "ABCDEF"), *pages("per_page=40", "per_page=40&page=2", "per_page=8")
    )


class CountingOn(Folders):
    """Past the end, it takes the rows that it skipped for the total."""

    @route("GET /api/folders")
    def index(self):
        size, page = int(self.query.get("per_page", 20)), int(self.query.get("page", 1))
        rows = self.rows[(page - 1) * size : page * size]
        total = len(self.rows) if rows else (page - 1) * size
        return {"folders": rows, "total": len(self.rows), "total_pages": -(-total // size)}


def test_a_page_past_the_end_does_not_cost_what_the_others_state():
    within = pages("per_page=20&page=1", "per_page=2&page=1", "per_page=2&page=2", "per_page=4&page=2")
    calls = [*within, create("Tide Report"), *pages("per_page=3&page=1", "per_page=2&page=9")]
    twins = learned(CountingOn(plain), calls).twins()
    twins.agree(create("Lamp Oil"), create("Wicks"), *pages("per_page=3&page=2", "per_page=5&page=1"))
    twins.withhold("GET /api/folders?per_page=3&page=7", "/total_pages")


class Shelved(Folders):
    @route("GET /api/folders/{key}/sheets")
    def sheets(self, key):
        folder = self.show(key)
        rows = [{"id": folder["id"] * 10 + at, "name": f"Sheet {at} of {key}"} for at in (1, 2)]
        return {"folder_title": folder["title"], "sheets": rows}


def test_an_envelope_may_name_the_parent_of_its_rows():
    calls = ["GET /api/folders", *(f"GET /api/folders/{key}/sheets" for key in (11, 12, 13))]
    calls += [("PATCH /api/folders/11", {"title": "Harbour Bells"}), "GET /api/folders/11/sheets"]
    twins = learned(Shelved(plain), calls).twins()
    twins.agree(("PATCH /api/folders/12", {"title": "Spring Plans"}), "GET /api/folders/12/sheets")
