"""Updates that add to what an entity has, or take from it."""

import pytest

from tests.support.application import one, route
from tests.support.collection import Folders, plain
from tests.support.twins import cases, learned


class Tagged(Folders):
    """Tags are replaced by a list, or amended by `{"op": ..., "items": [...]}`."""

    @route("PATCH /api/folders/{key}")
    def change(self, key):
        folder, sent = one(self.rows, "id", key, {}), self.body.get("tags")
        if type(sent) is dict:
            kept = [each for each in folder["tags"] if each not in sent["items"]]
            sent = {"add": kept + sent["items"], "remove": kept}.get(sent["op"], sent["items"])
        folder.update(self.body, tags=folder["tags"] if sent is None else sent)
        return dict(folder)


def amend(key, op, *items):
    return f"PATCH /api/folders/{key}", {"tags": {"op": op, "items": list(items)}}


@pytest.fixture(scope="module")
def tagged():
    folders = Tagged(
        lambda application, sent: plain(application, {"tags": ["inbox", f"box{application.count}"], **sent})
    )
    changes = [
        amend(11, "add", "red", "round"), amend(12, "add", "tall"), amend(11, "remove", "inbox", "round"),
        amend(13, "remove", "box13"), amend(12, "set", "flat", "wide"), amend(14, "set", "grey"),
        amend(14, "add", "damp"), ("PATCH /api/folders/15", {"title": "South Tower"}),
    ]  # fmt: skip
    return learned(folders, ["GET /api/folders", *changes, "GET /api/folders"])


def test_an_operator_may_be_sent_inside_the_fields_own_input(tagged):
    twins = tagged.twins()
    twins.agree(amend(16, "add", "oak", "elm"), amend(16, "remove", "oak", "inbox"), amend(15, "set", "ash"))
    twins.agree(("PATCH /api/folders/16", {"title": "Tin Boats"}), "GET /api/folders")
    twins.withhold(amend(16, "reset", "yew"), "/tags")


class Filing(Folders):
    """A folder counts the sheets that were put in it, and shows them nowhere."""

    def __init__(self, count):
        self.counted = count
        super().__init__(
            lambda application, sent: plain(application, {"title": sent["title"], "size": 2 + len(sent["title"])})
        )

    @route("POST /api/folders/{key}/file")
    def file(self, key):
        folder = one(self.rows, "id", key, {})
        folder["size"] = self.counted(folder["size"], self.body["sheets"])
        return dict(folder)


def filing(key, sheets):
    return f"POST /api/folders/{key}/file", {"sheets": sheets.split()}


FILINGS = [filing(11, "map deed"), filing(12, "bill"), filing(11, "plan note card"), filing(13, "a b c d e")]


@cases("count", {"added": lambda size, sheets: size + len(sheets), "replaced": lambda size, sheets: len(sheets)})
def test_a_number_may_be_the_length_of_a_sent_list(count):
    twins = learned(Filing(count), ["GET /api/folders", *FILINGS, "GET /api/folders"]).twins()
    twins.agree(filing(14, "will lease permit chart"), filing(14, "memo"), "GET /api/folders")


@cases("kind", {"all": list, "distinct": set})
def test_only_a_repeated_item_tells_whether_it_counts_twice(kind):
    folders, calls = Filing(lambda size, sheets: size + len(kind(sheets))), ["GET /api/folders", *FILINGS]
    learned(folders, calls).twins().withhold(filing(14, "will will lease"), "/size")
    learned(folders, [*calls, filing(15, "map map bill")]).twins().agree(filing(14, "will will lease"))


def test_a_count_of_some_of_the_sent_items_is_not_their_number():
    folders = Filing(lambda size, sheets: size + sum(len(each) > 1 for each in sheets))
    twins = learned(folders, ["GET /api/folders", *FILINGS, "GET /api/folders"]).twins()
    twins.withhold(filing(14, "will x y chart"), "/size")
