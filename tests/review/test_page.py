import itertools
import json
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import envbuild
from envbuild.capture.browser import find_chromium
from envbuild.environments.model import EntityType, Field, Model, Rule
from envbuild.review.diagram import HEIGHT, WIDTH, lay_out
from envbuild.review.page import render_page
from tests.review.library import SESSION, Library, documented, learned, run
from tests.support.application import Reply, route

MARKUP = """</script></style><img src=x onerror="document.title='ran'"><script>document.title='ran'</script>"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium())


@pytest.fixture
def page(browser):
    """Fails if the page logs an error, breaks its policy or asks for anything but itself."""
    page, problems = browser.new_page(viewport={"width": 1280, "height": 720}, offline=True), []
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", problems.append)
    page.on("request", lambda request: None if request.is_navigation_request() else problems.append(request.url))
    yield page
    page.close()
    assert problems == []


def open_review(page, environment, tmp_path):
    assert run("review", environment, "-o", tmp_path / "review.html").exit_code == 0
    page.goto((tmp_path / "review.html").as_uri())


def test_the_first_screen_says_what_is_served_and_withheld(page, library, tmp_path):
    open_review(page, library, tmp_path)
    for text in ("Operations", "Withheld", "Record next", "Warnings"):
        expect(page.locator("#overview h2", has_text=text).first).to_be_in_viewport()
    page.locator("#overview").get_by_role("link", name="folder.code").click()
    expect(page.locator("details[open]")).to_contain_text("library.har#1")


def test_it_works_by_keyboard(page, library, tmp_path):
    open_review(page, library, tmp_path)
    page.keyboard.press("/")
    page.keyboard.type("folder.slug borne")
    expect(page.locator(".item:visible")).to_have_count(1)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.get_by_text("for text with `&`").last).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator("#overview")).to_be_visible()


def test_a_link_reaches_a_field_that_the_search_hides(page, library, tmp_path):
    open_review(page, library, tmp_path)
    page.get_by_role("searchbox").fill("create_folder")
    page.locator("summary:visible").click()
    page.get_by_role("link", name="folder.title =").click()
    expect(page.locator("#fields details[open] summary")).to_be_focused()


def test_a_flow_leads_from_the_create_to_its_reads(page, library, tmp_path):
    open_review(page, library, tmp_path)
    flow = page.locator("#flows .item", has_text="/api/folders/19").locator("li")
    expect(flow).to_contain_text(["POST /api/folders", "GET /api/folders/19", "PATCH /api/folders/19"])
    expect(page.locator("#flows summary").last).to_contain_text("folder 19 made by POST /api/folders")


def test_it_follows_the_colour_scheme_until_told_otherwise(page, library, tmp_path):
    def is_dark():
        return int(page.evaluate("getComputedStyle(document.body).backgroundColor")[4:].split(",")[0]) < 128

    open_review(page, library, tmp_path)
    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    page.get_by_role("button", name="Light / dark").click()
    assert not is_dark()


def test_captured_markup_stays_text(page, tmp_path):
    application = Library(lambda application, sent: {"id": application.count, **sent, MARKUP: MARKUP})
    open_review(page, learned(tmp_path, application=application)[0], tmp_path)
    expect(page.locator("#fields")).to_contain_text(f"folder.{MARKUP}")
    assert (page.title(), page.locator("img, script").count()) == ("library: envbuild review", 1)


class Copying(Library):
    """A second create, recorded once, and a route that sorts before the others."""

    @route("POST /api/drafts")
    def draft(self):
        return self.create()

    @route("GET /api/about")
    def about(self):
        return Reply(200, {"version": 3})


def show(page, environment, tmp_path, address=""):
    (tmp_path / "shown.html").write_text(render_page(environment), encoding="utf-8")
    page.goto((tmp_path / "shown.html").as_uri() + address)


def with_rule(library, field, **rule):
    environment = envbuild.load(library)
    create = next(each for each in environment.model.operations if each.kind == "create")
    environment.model.types["folder"].fields[field] = Field()
    create.effects[0].set[field] = Rule(**rule)
    return environment


def test_each_figure_says_what_it_counts_and_leads_to_that_many_rows(page, library, tmp_path):
    open_review(page, library, tmp_path)
    figures = page.locator(".figures li")
    counts = list(map(int, figures.locator("strong").all_inner_texts()))
    assert all(figures.locator(".dim").all_inner_texts())
    assert sum(counts[:3]) == len(envbuild.load(library).model.operations)
    assert counts[3:6] == [2, 1, 1]
    for number, count in enumerate(counts):
        figures.nth(number).get_by_role("link").click()
        expect(page.locator(".item:visible")).to_have_count(count)
        page.go_back()


def test_addresses_survive_learning_again(page, library, tmp_path):
    open_review(page, library, tmp_path)
    named = "rows => rows.map(row => [row.id, row.querySelector('.name, h4').textContent.replace(/{.*}/, '')])"
    rows = page.locator("#operations .item, #fields .item, .rule")
    before = dict(rows.evaluate_all(named))
    more = ["GET /api/about", *SESSION, ("POST /api/drafts", {"title": "Draft Two"}), "GET /api/folders"]
    show(page, envbuild.load(learned(tmp_path, more, Copying())[0]), tmp_path)
    after = dict(rows.evaluate_all(named))
    assert len(after) > len(before) > 8
    assert before.items() <= after.items()


def test_a_shared_address_opens_its_row(page, library, tmp_path):
    show(page, envbuild.load(library), tmp_path, "#field/folder.code")
    expect(page.locator(":focus")).to_contain_text("folder.code")
    for address, focused in {
        "operation/GET/api/folders/:key": "GET /api/folders/{",
        "rule/folder.title/POST/api/folders": "folder.title on POST /api/folders",
        "operation/POST/api/folders;create": "POST /api/folders",  # it was one of two behaviours
        "rule/folder.title/PUT/gone": "folder.title",
        "field/folder.gone": "This model has no field/folder.gone",
    }.items():
        page.evaluate("address => { location.hash = address }", address)
        expect(page.locator(":focus")).to_contain_text(focused)
        expect(page.locator(":focus")).to_be_in_viewport()


def test_back_restores_the_search_and_the_focus(page, library, tmp_path):
    open_review(page, library, tmp_path)
    page.get_by_role("searchbox").fill("create_folder")
    page.locator("summary:visible").click()
    link = page.get_by_role("link", name="folder.title =")
    link.click()
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("create_folder")
    expect(link).to_be_focused()
    page.reload()
    expect(page.locator(".item:visible")).to_have_count(1)


def test_an_exact_match_comes_first(page, library, tmp_path):
    open_review(page, library, tmp_path)
    order = page.locator(".item").evaluate_all("rows => rows.map(row => row.id)")
    firsts = {"folder.title": "folder.title", "slug": "folder.slug", "patch /api/folders/19": "PATCH /api/folders/{"}
    for sought, first in firsts.items():
        page.get_by_role("searchbox").fill(sought)
        expect(page.locator(".item:visible .name").first).to_contain_text(first)
        assert page.locator(".item:visible").count() > 1
    page.keyboard.press("Escape")
    assert page.locator(".item").evaluate_all("rows => rows.map(row => row.id)") == order


def test_the_diagram_leads_to_a_types_operations_and_the_focus_follows(page, library, tmp_path):
    open_review(page, library, tmp_path)
    page.locator(".diagram a").press("Enter")
    expect(page.locator(":focus .name").first).to_contain_text("/api/folders")
    page.get_by_role("link", name="Flows").press("Enter")
    page.keyboard.press("Tab")
    expect(page.locator("#flows summary").first).to_be_focused()


def test_nothing_is_wider_than_320_pixels(page, library, tmp_path):
    page.set_viewport_size({"width": 320, "height": 640})
    open_review(page, library, tmp_path)
    for control in page.locator("header a, header input, header button").all():
        expect(control).to_be_in_viewport(ratio=1)
    page.locator(".item").evaluate_all("rows => rows.forEach(row => row.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_older_flows_open_without_their_credentials(page, library, tmp_path):
    folder = shutil.copytree(library, tmp_path / "old")
    end = {"capture": "a.har", "entry": 0, "method": "GET", "status": 200, "path": "/", "name": "x"}
    kinds = [("redacted000002xxxx", "body"), ("en-US", "cookie"), ("4711", "body")]
    flows = [{"value": v, "producer": end | {"part": p}, "consumers": [end | {"part": p}]} for v, p in kinds]
    (folder / "flows.json").write_text(json.dumps({"envbuild": 1, "flows": {"flows": flows}}))
    open_review(page, folder, tmp_path)
    expect(page.locator("#flows .name")).to_have_text(["4711"])
    expect(page.locator("#flows")).to_contain_text("envbuild learn")


def test_rivals_are_no_reason_where_there_are_none(page, library, tmp_path):
    show(page, with_rule(library, "note", rule="{body.note if has(body.note) else unknown}", support=3), tmp_path)
    expect(page.locator("[id='field/folder.note'] summary")).to_contain_text("not known for a call without body.note")
    assert "rival rules" not in page.content()


def test_rivals_come_with_a_call_that_tells_them_apart(page, library, tmp_path):
    environment = with_rule(library, "note", rule="{agreed(body.title, text(body.title, 'trim'))}", support=3)
    show(page, environment, tmp_path, "#rule/folder.note/POST/api/folders")
    told = ['gives "  Wide  Gaps"', 'gives "Wide  Gaps"', 'send {"title": "  Wide  Gaps"}']
    expect(page.locator(":focus dd")).to_contain_text(told)


def test_evidence_from_another_route_is_labelled(page, library, tmp_path):
    environment = with_rule(
        library, "note", rule="{body.title}", support=2, evidence=["library.har#1", "library.har#8"]
    )
    show(page, environment, tmp_path, "#?show=field.borrowed")
    rule = page.locator("#results [id='rule/folder.note/POST/api/folders']")
    expect(rule.locator("dt:text-is('for') + dd code")).to_have_text("library.har#1")
    expect(rule.locator(".borrowed + dd")).to_contain_text("library.har#8 recorded on another route, PATCH")


def test_what_to_record_says_what_it_would_settle(page, library, tmp_path):
    open_review(page, library, tmp_path)
    page.locator("#overview li", has_text="would settle folder.code").first.get_by_role("link").click()
    page.locator("#record details[open]").get_by_role("link", name="folder.code").click()
    expect(page.locator(":focus")).to_contain_text("folder.code")


def test_it_shows_what_overrides_wrote(page, library, tmp_path):
    folder = shutil.copytree(library, tmp_path / "written")
    (folder / "overrides.yaml").write_text(f"# {MARKUP}\n{documented('Overrides')}")
    open_review(page, folder, tmp_path)
    written = ["adds to POST /api/folders", "gives POST /api/folders/{id}/archive", "sets folder.archived"]
    expect(page.locator("#overrides li")).to_have_text(written)
    expect(page.locator("#overrides pre")).to_contain_text(MARKUP)
    page.locator("#overrides a").first.click()
    expect(page.locator("details[open] dd", has_text="answers 422")).to_contain_text("Set in overrides.yaml")


def test_one_of_500_operations_is_found(page, library, tmp_path):
    environment = envbuild.load(library)
    create = next(each for each in environment.model.operations if each.kind == "create")
    environment.model.operations = [
        create.model_copy(update={"name": f"create_{number}_", "route": f"POST /api/{number}"}) for number in range(500)
    ]
    (tmp_path / "many.html").write_text(render_page(environment))
    page.goto((tmp_path / "many.html").as_uri())
    expect(page.locator("#operations .item")).to_have_count(500)
    page.get_by_role("searchbox").fill("create_437_")
    expect(page.locator(".item:visible")).to_contain_text(["POST /api/437"])


def test_the_diagram_keeps_boxes_apart_whatever_the_links():
    links = {"a": "", "b": "ab", "c": "abd", "d": "c", "e": "acd", "f": "", "g": "g"}
    types = {name: EntityType(fields={to: Field(link=to) for to in targets}) for name, targets in links.items()}
    diagram = lay_out(Model(name="x", types=types))
    boxes = {each.name: each for each in diagram.boxes}
    assert sorted(boxes) == sorted(links)
    assert len(diagram.arrows) == len("".join(links.values()))
    assert boxes["a"].x < boxes["b"].x < boxes["c"].x < boxes["e"].x
    assert all(abs(p.x - q.x) >= WIDTH or abs(p.y - q.y) >= HEIGHT for p, q in itertools.combinations(diagram.boxes, 2))
    assert all(each.x + WIDTH <= diagram.width and each.y + HEIGHT <= diagram.height for each in diagram.boxes)
