"""Searches, filters and paging."""

import pytest

from tests.support.lost_property import QUERIES, TUBA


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
