"""Entities that a slug or a title names, and one script that serves every page."""

import httpx
import pytest

import envbuild
from envbuild.testing import Transport
from tests.support.cookbook import MANNERS, Cook, Cookbook, Manner, recorded_session, teach
from tests.support.lost_property import texts, withheld


@pytest.fixture(scope="module", params=MANNERS)
def cookbook(request, tmp_path_factory):
    folder, manner = tmp_path_factory.mktemp("cookbook"), MANNERS[request.param]
    envbuild.learn([recorded_session(manner).write_har(folder / "session.har")], folder, name="cookbook")
    return manner, envbuild.load(folder / "cookbook")


JOBS = {
    "read": lambda cook: cook.look("Oat cakes"),
    "form": lambda cook: cook.look("Plum jam", link=1),
    "create": lambda cook: cook.create("Nettle Broth", "Wear <gloves>"),
    "create without a method": lambda cook: cook.create("Nettle Broth", ""),
    "rename": lambda cook: cook.edit("Pea soup", title="Bean stew"),
    "rename a new one": lambda cook: (cook.create("Nettle Broth", "Simmer"), cook.edit("Nettle Broth", title="Ale")),
    "delete": lambda cook: cook.delete("Pea soup"),
}


def seen(cook):
    addresses = [each.attributes.get("href") or each.attributes["action"] for each in cook.page.css("a, form")]
    return withheld(cook), cook.answer.status_code, str(cook.answer.url), texts(cook, "body"), addresses


@pytest.mark.parametrize("job", JOBS)
def test_a_job_and_the_list_after_it_are_the_applications_own(cookbook, job):
    manner, environment = cookbook
    both = [Cook(httpx.MockTransport(Cookbook(manner)), manner), Cook(Transport(environment.sandbox()), manner)]
    for step in (JOBS[job], Cook.look):
        for cook in both:
            step(cook)
        assert seen(both[1]) == seen(both[0])


def test_a_text_that_its_form_requires_may_not_be_empty(cookbook):
    manner, environment = cookbook
    cook = Cook(Transport(environment.sandbox()), manner)
    cook.create("", "Simmer")
    assert cook.answer.status_code == 501


def test_a_filter_and_a_search_choose_no_page(office):
    assert office.model.routing.chosen_by == {}


@pytest.mark.parametrize("address", ["/index.php?page={verb}_KIND", "/index.php?part=KIND&op={verb}"])
def test_one_script_keeps_two_kinds_with_the_same_numbers_apart(tmp_path, address):
    dish, drink = (
        Manner(f"{each}&id={{key}}", each) for each in (address.replace("KIND", one) for one in ("dish", "drink"))
    )
    books = {"dish": Cookbook(dish), "drink": Cookbook(drink, str.swapcase)}
    cook = Cook(
        httpx.MockTransport(lambda request: books["dish" if "dish" in str(request.url) else "drink"](request)), dish
    )
    teach(cook)
    cook.manner = drink
    teach(cook, str.swapcase)
    envbuild.learn([cook.write_har(tmp_path / "session.har")], tmp_path, name="app")
    cook = Cook(Transport(envbuild.load(tmp_path / "app").sandbox()), drink)
    cook.create("Ale", "Brew it")
    cook.edit("pEA SOUP", title="Cider")
    cook.look()
    assert texts(cook, "main li a:first-child") == ["Ale", "Cider", "oAT CAKES", "pLUM JAM"]
    cook.manner = dish
    cook.look()
    assert texts(cook, "main li a:first-child") == ["Oat cakes", "Pea soup", "Plum jam"]
