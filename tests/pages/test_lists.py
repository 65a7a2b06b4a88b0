"""Searches, filters and paging."""

import pytest

from tests.support.lost_property import QUERIES, TUBA, texts


@pytest.mark.parametrize("query", QUERIES, ids=str)
def test_a_search_or_filter_finds_what_the_application_finds(both, query):
    both.save("/items/new", **TUBA)
    both.open("/items")
    both.submit("Search", **query)
    both.assert_agree("table, form")


def test_an_edit_moves_an_item_between_filters(both):
    both.save("/items/3/edit", status="claimed")
    for status, names in [
        ("claimed", ["Woollen scarf", "Brass compass"]),
        ("waiting", ["Toy giraffe", "Tartan umbrella"]),
    ]:
        both.open(f"/items?q=&status={status}")
        assert both.agreed("td:first-child") == names


@pytest.mark.parametrize("query", ["", "?page=1", "?page=2", "?page=3", "?page=4", "?q=club&status=claimed&page=2"])
def test_new_items_push_the_others_onto_later_pages(both, query):
    both.add_items(8)
    both.open(f"/items{query}")
    both.assert_agree("table")


def test_the_first_page_counts_the_items_of_all_pages(both):
    both.add_items(8)
    both.open("/items")
    assert both.agreed(".count") == ["12 items"]


def test_a_count_and_its_plural_follow_the_list_down_to_nothing(both):
    for key, count in enumerate(["3 items", "2 items", "1 item", "0 items"], 1):
        both.delete(key)
        assert both.agreed(".count") == [count]


@pytest.mark.parametrize("query", QUERIES, ids=str)
def test_a_search_or_filter_counts_what_it_finds(both, query):
    both.save("/items/new", **TUBA)
    both.open("/items")
    both.submit("Search", **query)
    both.assert_agree(".count")


def test_a_later_page_counts_the_items_of_all_pages(both):
    both.add_items(8)
    both.open("/items?page=2")
    assert both.agreed(".count") == ["12 items"]


@pytest.mark.parametrize(("added", "query"), [(3, ""), (3, "?page=2"), (9, "?page=2"), (9, "?q=a&status=")])
def test_the_pager_leads_to_the_other_page(both, added, query):
    both.add_items(added)
    both.open(f"/items{query}")
    both.assert_agree(".pager")


def test_a_filter_that_finds_one_item_does_not_say_items(both):
    both.open("/items?q=&status=claimed")
    assert texts(both.real, ".count") == ["1 item"]
    assert "items" not in texts(both.stand_in, ".count")[0]
