"""Flask-Admin: the vessels and harbours of a ferry company."""

from playwright.sync_api import expect

ORIGIN = "http://127.0.0.1:18142"
VESSELS, HARBOURS = "/admin/vessel/", "/admin/harbour/"


def press(page, control):
    with page.expect_navigation():
        control.click()


def enter(page):
    page.goto("/admin/")
    page.fill("#login", "tamsin")
    page.fill("#password", "Rk7-bladderwrack-Skiff29")
    press(page, page.get_by_role("button", name="Sign in"))


def record_row(page, name):
    return page.locator(".model-list tbody tr").filter(has=page.get_by_role("cell", name=name, exact=True))


def pick(page, widget, text):
    """Choose from a Select2 box, which hides the real select."""
    widget.click()
    page.locator("#select2-drop .select2-result-label").get_by_text(text, exact=True).click()


def submit(page, values):
    for name, value in values.items():
        if name in ("harbour", "kind"):
            pick(page, page.locator(f"#s2id_{name}"), value)
        elif name == "sailing":
            page.set_checked("#sailing", value)
        else:
            page.fill(f"#{name}", value)
            if name == "launched":
                page.press("#launched", "Tab")  # closes the calendar
    press(page, page.get_by_role("button", name="Save", exact=True))


def start_record(page, table):
    page.goto(table)
    press(page, page.get_by_role("link", name="Create", exact=True))


def create(page, table, **values):
    start_record(page, table)
    submit(page, values)


def act(page, table, name, action):
    page.goto(table)
    press(page, record_row(page, name).get_by_title(f"{action} record"))


def change(page, table, current, **values):
    act(page, table, current, "Edit")
    submit(page, values)


def remove(page, table, name):
    page.once("dialog", lambda dialog: dialog.accept())
    act(page, table, name, "Delete")


def look_for(page, table, words):
    page.goto(table)
    page.fill("input[name=search][type=text]", words)
    press(page, page.get_by_role("button", name="Search"))


def filter_vessels(page, column, choice):
    page.goto(VESSELS)
    page.get_by_text("Add Filter").click()
    page.locator(".field-filters").get_by_text(column, exact=True).click()
    pick(page, page.locator("#filter_form .select2-container.filter-val"), choice)
    press(page, page.locator("#filter_form").get_by_role("button", name="Apply"))


def session(page):
    enter(page)
    for name in ("Morning Puffin", "Duchess of Tarnholm", "Limpet"):
        act(page, VESSELS, name, "View")
    for name in ("Pellow Quay", "Gannet Slip"):
        act(page, HARBOURS, name, "View")

    for values in [
        {"name": "Rope & Anchor Pier", "island": "Tarnholm", "berths": "4"},
        {"name": "Anse du Héron", "island": "Île Morvaine", "berths": "11"},
        {"name": "Low TIDE steps", "berths": "3"},
    ]:
        create(page, HARBOURS, **values)
        act(page, HARBOURS, values["name"], "View")
    create(page, HARBOURS, name="Pellow Quay", island="Skerrow", berths="5")  # refused: there is one of that name
    change(page, HARBOURS, "Low TIDE steps", name="Ebb Steps", island="Skerrow")
    change(page, HARBOURS, "Cockle Stairs", berths="7")
    look_for(page, HARBOURS, "ormsay")

    for values in [
        {
            "name": "Wind & Whistle",
            "pennant": "TH-412",
            "harbour": "Rope & Anchor Pier",
            "kind": "Steamer",
            "seats": "260",
            "launched": "1979-09-14",
            "remarks": "Has a tea room.",
        },
        {
            "name": "Belle Sirène",
            "pennant": "MV-078",
            "harbour": "Anse du Héron",
            "kind": "Catamaran",
            "seats": "95",
            "launched": "2021-01-26",
            "sailing": False,
        },
        {
            "name": "the <i>LITTLE</i> star",
            "pennant": "OR-533",
            "harbour": "Cockle Stairs",
            "kind": "Launch",
            "seats": "8",
            "launched": "2010-12-05",
            "remarks": "Carries the post.",
        },
    ]:
        create(page, VESSELS, **values)
        act(page, VESSELS, values["name"], "View")
    # refused: another vessel flies this pennant
    create(
        page,
        VESSELS,
        name="Second Limpet",
        pennant="OR-207",
        harbour="Gannet Slip",
        kind="Launch",
        seats="14",
        launched="2016-04-08",
    )
    change(page, VESSELS, "Wind & Whistle", name="Wind & Weather", kind="Catamaran", seats="245", sailing=False)
    act(page, VESSELS, "Wind & Weather", "View")
    change(page, VESSELS, "Belle Sirène", sailing=True, remarks="Trials are over.")
    change(page, VESSELS, "Evening Star", harbour="Anse du Héron")
    act(page, VESSELS, "Evening Star", "View")

    for words in ("star", "Weather", "iceberg"):
        look_for(page, VESSELS, words)
    filter_vessels(page, "Kind", "Launch")
    filter_vessels(page, "Kind", "Catamaran")
    filter_vessels(page, "Sailing", "No")

    remove(page, VESSELS, "the <i>LITTLE</i> star")
    remove(page, VESSELS, "Old Mackerel")
    remove(page, HARBOURS, "Ebb Steps")
    page.goto(VESSELS)


FLEET = ["Morning Puffin", "Duchess of Tarnholm", "Limpet", "Evening Star", "Old Mackerel", "Silver Eel"]
FIRST, SECOND, REMARK = "Bold Cormorant", "Patient Cormorant", "Room for ten bicycles."
TAGGED = "Net <b>Loft</b> & Jetty"


def check_names(page, wanted):
    expect(page.locator(".model-list td.col-name")).to_have_text(wanted)
    expect(page.locator(".nav-tabs .nav-link.active")).to_have_text(f"List ({len(wanted)})")


def check_cells(page, name, **cells):
    for column, text in cells.items():
        expect(record_row(page, name).locator(f".col-{column}")).to_have_text(text)


def check_flash(page, verb):
    expect(page.locator(".alert-success")).to_contain_text(f"Record was successfully {verb}.")


def sign_in(page):
    enter(page)
    expect(page.locator("h1")).to_have_text("Ferry office")
    expect(page.locator("#clerk")).to_have_text("Signed in as tamsin")


def see_seeded_vessels(page):
    page.goto(VESSELS)
    check_names(page, FLEET)
    check_cells(page, "Evening Star", pennant="TH-340", harbour="Windle Haven", kind="Catamaran", seats="210")


def create_vessel(page):
    create(
        page,
        VESSELS,
        name=FIRST,
        pennant="SK-618",
        harbour="Windle Haven",
        kind="Launch",
        seats="36",
        launched="2008-07-23",
        remarks=REMARK,
    )
    check_flash(page, "created")


def see_vessel_in_list(page):
    page.goto(VESSELS)
    check_names(page, [*FLEET, FIRST])
    check_cells(page, FIRST, pennant="SK-618", harbour="Windle Haven", kind="Launch", seats="36", launched="2008-07-23")


def read_vessel_and_its_form(page):
    act(page, VESSELS, FIRST, "View")
    expect(page.locator("table.searchable td:nth-child(2)")).to_have_text(
        [FIRST, "SK-618", "Windle Haven", "Launch", "36", "2008-07-23", "True", REMARK]
    )
    act(page, VESSELS, FIRST, "Edit")
    for name, value in {"name": FIRST, "seats": "36", "launched": "2008-07-23", "remarks": REMARK}.items():
        expect(page.locator(f"#{name}")).to_have_value(value)
    expect(page.locator("#harbour option:checked")).to_have_text("Windle Haven")
    expect(page.locator("#kind option:checked")).to_have_text("Launch")
    expect(page.locator("#sailing")).to_be_checked()


def refuse_duplicate_pennant(page):
    create(
        page,
        VESSELS,
        name="Dawn Petrel",
        pennant="TH-021",
        harbour="Pellow Quay",
        kind="Steamer",
        seats="150",
        launched="1995-10-11",
    )
    expect(page.locator(".form-group:has(#pennant) li")).to_have_text(["Already exists."])
    expect(page.locator("#name")).to_have_value("Dawn Petrel")
    expect(page.locator("#harbour option:checked")).to_have_text("Pellow Quay")


def edit_vessel(page):
    change(page, VESSELS, FIRST, name=SECOND, kind="Steamer", seats="52", sailing=False)
    check_flash(page, "saved")


def see_edit_in_list(page):
    page.goto(VESSELS)
    check_names(page, [*FLEET, SECOND])
    check_cells(page, SECOND, pennant="SK-618", kind="Steamer", seats="52")
    expect(record_row(page, SECOND).locator(".col-sailing .fa-minus-circle")).to_have_count(1)


def search_for_vessel(page):
    look_for(page, VESSELS, "cormorant")
    check_names(page, [SECOND])
    expect(page.locator("input[name=search][type=text]")).to_have_value("cormorant")


def filter_laid_up_vessels(page):
    filter_vessels(page, "Sailing", "No")
    check_names(page, ["Duchess of Tarnholm", "Old Mackerel", SECOND])


def create_harbour_with_markup(page):
    create(page, HARBOURS, name=TAGGED, island="Brackensay", berths="8")
    check_flash(page, "created")
    check_names(page, ["Cockle Stairs", "Gannet Slip", TAGGED, "Pellow Quay", "Windle Haven"])
    check_cells(page, TAGGED, island="Brackensay", berths="8")
    expect(page.locator(".model-list td b")).to_have_count(0)


def move_seeded_vessel_to_new_harbour(page):
    act(page, VESSELS, "Evening Star", "Edit")
    expect(page.locator("#harbour option")).to_have_text(
        ["Pellow Quay", "Cockle Stairs", "Windle Haven", "Gannet Slip", TAGGED]
    )
    submit(page, {"harbour": TAGGED})
    check_cells(page, "Evening Star", harbour=TAGGED)


def refuse_duplicate_harbour(page):
    create(page, HARBOURS, name="Windle Haven", island="Fulmar Rock", berths="2")
    expect(page.locator(".form-group:has(#name) li")).to_have_text(["Already exists."])
    expect(page.locator("#island")).to_have_value("Fulmar Rock")


def delete_vessel(page):
    remove(page, VESSELS, SECOND)
    check_flash(page, "deleted")


def see_vessel_gone(page):
    page.goto(VESSELS)
    check_names(page, FLEET)


STEPS = [
    sign_in,
    see_seeded_vessels,
    create_vessel,
    see_vessel_in_list,
    read_vessel_and_its_form,
    refuse_duplicate_pennant,
    edit_vessel,
    see_edit_in_list,
    search_for_vessel,
    filter_laid_up_vessels,
    create_harbour_with_markup,
    move_seeded_vessel_to_new_harbour,
    refuse_duplicate_harbour,
    delete_vessel,
    see_vessel_gone,
]
NEEDS = {
    see_vessel_in_list: [create_vessel],
    read_vessel_and_its_form: [create_vessel],
    edit_vessel: [create_vessel],
    see_edit_in_list: [edit_vessel],
    search_for_vessel: [edit_vessel],
    filter_laid_up_vessels: [edit_vessel],
    move_seeded_vessel_to_new_harbour: [create_harbour_with_markup],
    delete_vessel: [edit_vessel],
    see_vessel_gone: [delete_vessel],
}
