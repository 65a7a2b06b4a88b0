import itertools

import pytest
from playwright.sync_api import expect, sync_playwright

import envbuild
from envbuild.capture.browser import find_chromium
from envbuild.environments.model import EntityType, Field, Model
from envbuild.review.diagram import HEIGHT, WIDTH, lay_out
from envbuild.review.page import render_page
from tests.review.library import Library, learned, run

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
