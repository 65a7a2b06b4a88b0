"""Promises that do not hold yet. Each test moves to its topic's file once it passes."""

import pytest

import envbuild
from envbuild.codecs.pages.template import Template
from envbuild.limits import MAX_NESTING
from tests.support.lost_property import QUERIES, TUBA, SideBySide, texts


def test_a_count_and_its_plural_follow_the_list_down_to_nothing(both):
    for key, count in enumerate(["3 items", "2 items", "1 item", "0 items"], 1):
        both.delete(key)
        assert both.agreed(".count") == [count]


def test_a_count_of_children_follows_them(both):
    both.save("/items/new", **TUBA)
    both.open("/places/2")
    assert both.agreed(".count") == ["2 items found here"]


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


@pytest.mark.parametrize(("added", "query"), [(3, ""), (3, "?page=2")])
def test_the_pager_leads_to_the_other_page(both, added, query):
    both.add_items(added)
    both.open(f"/items{query}")
    both.assert_agree(".pager")


@pytest.mark.parametrize("chosen", ["2", ""])
def test_a_comparison_with_a_value_that_is_not_known_is_left_out_and_named(chosen):
    template, not_known = Template("[{{#v=other}}selected{{/v}}]"), object()
    assert template.filled({"v": chosen, "other": not_known}, lambda value: value is not not_known) == (
        "[]",
        ["/other"],
    )


def test_sections_that_are_nested_too_deeply_are_refused_for_that():
    with pytest.raises(ValueError, match=r"line 1: .*(deep|nest)"):
        Template("{{#a}}" * (MAX_NESTING + 1) + "{{/a}}" * (MAX_NESTING + 1))


def test_a_filter_that_finds_one_item_does_not_say_items(both):
    both.open("/items?q=&status=claimed")
    assert texts(both.real, ".count") == ["1 item"]
    assert "items" not in texts(both.stand_in, ".count")[0]


def test_a_section_that_is_never_closed_gives_file_line_and_cause(folder):
    (folder / "pages" / "places.html").write_text("<h1>Places</h1>\n<ul>\n{{#rows}}\n</ul>\n")
    with pytest.raises(envbuild.EnvbuildError, match=r"places\.html: line 3: .*never closed"):
        envbuild.load(folder)


@pytest.mark.parametrize(("place", "count"), [(1, "1 item found here"), (2, "2 items found here")])
def test_counts_of_children_follow_one_that_is_moved(both, place, count):
    both.save("/items/3/edit", place_id="2")
    both.open(f"/places/{place}")
    assert both.agreed(".count") == [count]


def test_with_auth_a_form_with_a_wrong_token_is_not_taken(office):
    both = SideBySide(office.sandbox(auth=True))
    both.save("/places/new", name="Signal box", csrf_token="expired")
    assert both.real.answer.status_code == 403
    assert both.stand_in.answer.status_code in (403, 501)
