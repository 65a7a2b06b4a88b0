"""A write that nobody recorded shows wherever the application would show it."""

import pytest

from tests.support.lost_property import TUBA

WRITES = {
    "none": lambda both: None,
    "create": lambda both: both.save("/items/new", **TUBA),
    "edit": lambda both: both.save("/items/3/edit", **TUBA),
    "delete": lambda both: both.delete(1),
    "create a place": lambda both: both.save("/places/new", name="Signal box"),
    "rename a place": lambda both: both.save("/places/1/edit", name="Signal box"),
}


@pytest.mark.parametrize("write", WRITES)
@pytest.mark.parametrize(
    ("address", "part"),
    [
        ("/items", "table"),
        ("/items", ".count"),
        ("/items/3", "html"),
        ("/items/3/edit", "html"),
        ("/items/new", "html"),
        ("/places", "html"),
        ("/places/1", "h1, ul"),
        ("/places/2", "h1, ul"),
        ("/places/1/edit", "html"),
    ],
)
def test_a_page_is_the_applications_own_after_a_write(both, write, address, part):
    WRITES[write](both)
    both.open(address)
    both.assert_agree(part)


def test_a_new_item_has_a_page_and_a_form_of_its_own(both):
    both.save("/places/new", name="Signal box")
    both.save("/items/new", **TUBA | {"place_id": "4"})
    assert "Signal box" in both.agreed()[0]
    both.open("/items/5/edit")
    both.assert_agree()
    both.open("/places/4")
    assert both.agreed("li") == ["Dented tuba"]


def test_a_field_can_be_emptied(both):
    both.save("/items/3/edit", notes="")
    assert both.agreed(".notes") == [""]


def test_a_deleted_item_is_not_found(both):
    both.delete(3)
    both.open("/items/3")
    assert both.agreed("h1") == ["There is no such page"]


def test_a_reset_forgets_the_writes(both):
    both.save("/places/new", name="Signal box")
    both.sandbox.reset()
    both.stand_in.open("/places")
    both.real.open("/places")
    assert [len(each.page.css("li")) for each in (both.real, both.stand_in)] == [4, 3]


def test_a_count_of_children_follows_them(both):
    both.save("/items/new", **TUBA)
    both.open("/places/2")
    assert both.agreed(".count") == ["2 items found here"]


@pytest.mark.parametrize(("place", "count"), [(1, "1 item found here"), (2, "2 items found here")])
def test_counts_of_children_follow_one_that_is_moved(both, place, count):
    both.save("/items/3/edit", place_id="2")
    both.open(f"/places/{place}")
    assert both.agreed(".count") == [count]
