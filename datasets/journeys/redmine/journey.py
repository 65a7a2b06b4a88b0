"""Redmine: the issues and versions of one project."""

from playwright.sync_api import expect

ORIGIN = "http://127.0.0.1:18102"
PROJECT = "/projects/orchard-planner"
CHOICES = ("tracker_id", "status_id", "priority_id", "assigned_to_id", "fixed_version_id", "status")
REDRAWS = ("tracker_id", "status_id")  # choosing one of these fetches the issue form again


def press(page, control):
    with page.expect_navigation():
        control.click()


def link(scope, text):
    return scope.get_by_role("link", name=text, exact=True)


def enter(page):
    page.goto("/login")
    page.fill("#username", "odalys")
    page.fill("#password", "Hx4-quorvandel-Plim83")
    press(page, page.locator("#login-submit"))


def complete(page, kind, values):
    for name, value in values.items():
        control = page.locator(f"#{kind}_{name}")
        if name in REDRAWS:
            with page.expect_response(lambda response: response.request.method != "GET"):
                control.select_option(label=value)
            page.wait_for_function("jQuery.active === 0")
        elif name in CHOICES:
            control.select_option(label=value)
        else:
            control.fill(value)


def list_issues(page):
    page.goto(f"{PROJECT}/issues?set_filter=1")  # without set_filter, Redmine recalls the last filter


def open_issue(page, subject):
    list_issues(page)
    press(page, link(page.locator("table.issues"), subject))


def start_issue(page):
    list_issues(page)
    press(page, page.locator("#content a.new-issue"))


def file_issue(page, **values):
    start_issue(page)
    complete(page, "issue", values)
    press(page, page.locator("#issue-form input[name=commit]"))


def start_update(page, subject):
    open_issue(page, subject)
    link(page.locator("#content > .contextual").first, "Edit").click()


def update_issue(page, current, **values):
    start_update(page, current)
    complete(page, "issue", values)
    press(page, page.locator("#issue-form input[name=commit]"))


def remove_issue(page, subject):
    open_issue(page, subject)
    actions = page.locator("#content > .contextual").first
    actions.locator(".drdn-trigger").click()
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, actions.locator("a.icon-del"))


def filter_issues(page, field, choice):
    list_issues(page)
    page.select_option("#add_filter_select", field)
    page.select_option(f"#values_{field}_1", label=choice)
    press(page, link(page.locator("#query_form_with_buttons"), "Apply"))


def look_for(page, words):
    list_issues(page)
    page.fill("#q", words)
    with page.expect_navigation():
        page.press("#q", "Enter")


def list_versions(page):
    page.goto(f"{PROJECT}/settings/versions")


def version_row(page, name):
    return page.locator("table.versions tbody tr").filter(has=link(page, name))


def open_version(page, name):
    list_versions(page)
    press(page, link(page.locator("table.versions"), name))


def plan_version(page, **values):
    list_versions(page)
    press(page, link(page, "New version"))
    complete(page, "version", values)
    press(page, page.locator("#content input[name=commit]"))


def update_version(page, current, **values):
    list_versions(page)
    press(page, link(version_row(page, current), "Edit"))
    complete(page, "version", values)
    press(page, page.locator("#content input[name=commit]"))


def remove_version(page, name):
    list_versions(page)
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, link(version_row(page, name), "Delete"))


def session(page):
    enter(page)
    page.goto("/projects")
    press(page, link(page.locator("#content"), "Orchard Planner"))
    for subject in ("Frost dates are a week late", "Print a pruning calendar", "Map the north field"):
        open_issue(page, subject)
    for name in ("1.0", "Someday"):
        open_version(page, name)

    for values in [
        {"name": "Blossom & Bud", "description": "Spring reminders", "effective_date": "2031-05-12"},
        {"name": "Récolte 2", "description": "Picking <em>rotas</em>", "effective_date": "2032-01-20"},
        {"name": "winter SPARE"},
    ]:
        plan_version(page, **values)
        open_version(page, values["name"])
    plan_version(page, name="1.1", description="A second try")  # refused: the project has one of that name
    update_version(page, "winter SPARE", name="Winter store", description="Cold room logs")
    update_version(page, "Récolte 2", effective_date="2031-11-03")

    for values in [
        {
            "tracker_id": "Feature",
            "subject": "Label rows & trellises",
            "description": "Each row needs a printed tag.",
            "priority_id": "High",
            "assigned_to_id": "Pell Varnham",
            "fixed_version_id": "Blossom & Bud",
            "due_date": "2031-05-02",
        },
        {"subject": "Crème apples are missing from the map", "priority_id": "Low", "fixed_version_id": "1.1"},
        {
            "tracker_id": "Support",
            "subject": "why is <i>LADDER</i> hire listed twice",
            "description": "Seen on the March sheet.",
            "priority_id": "Urgent",
            "assigned_to_id": "Junia Achterberg",
            "due_date": "2031-08-19",
        },
    ]:
        file_issue(page, **values)
    file_issue(page, description="The gate code has changed.", priority_id="High")  # refused: no subject
    update_issue(
        page,
        "Label rows & trellises",
        status_id="In Progress",
        subject="Label rows & espaliers",
        assigned_to_id="Junia Achterberg",
        notes="The tags have arrived.",
    )
    update_issue(
        page,
        "Crème apples are missing from the map",
        subject="Crème pears are missing from the map",
        priority_id="Urgent",
        notes="It was the pears after all.",
    )
    update_issue(page, "Print a pruning calendar", fixed_version_id="Récolte 2")
    open_version(page, "Récolte 2")
    open_version(page, "Blossom & Bud")

    for words in ("map", "Espaliers", "walrus"):
        look_for(page, words)
    filter_issues(page, "tracker_id", "Feature")
    filter_issues(page, "tracker_id", "Bug")
    filter_issues(page, "priority_id", "Urgent")

    remove_issue(page, "why is <i>LADDER</i> hire listed twice")
    remove_issue(page, "Map the north field")
    remove_version(page, "Winter store")
    list_issues(page)


OLD_ISSUES = [
    "Map the north field",
    "Harvest totals count crates twice",
    "Print a pruning calendar",
    "Frost dates are a week late",
]
FIRST, SECOND, DETAIL = "Warn before the quince ripens", "Warn before the medlar ripens", "Send a note ten days ahead."
TAGGED = "Graft <b>week</b> & after"


def subjects(page):
    return page.locator("table.issues td.subject")


def issue_row(page, subject):
    return page.locator("table.issues tbody tr").filter(has=link(page, subject))


def check_issues(page, wanted):
    expect(subjects(page)).to_have_text(wanted)
    expect(page.locator(".pagination .items")).to_have_text(f"(1-{len(wanted)}/{len(wanted)})")


def check_cells(row, **cells):
    for column, text in cells.items():
        expect(row.locator(f"td.{column}")).to_have_text(text)


def check_attributes(page, attributes):
    for name, text in attributes.items():
        expect(page.locator(f".issue .attributes .{name} .value")).to_have_text(text)


def sign_in(page):
    enter(page)
    expect(page.locator("#loggedas")).to_have_text("Logged in as odalys")
    expect(page.locator("#content h2")).to_have_text("My page")


def see_seeded_issues(page):
    list_issues(page)
    check_issues(page, OLD_ISSUES)
    check_cells(
        issue_row(page, OLD_ISSUES[3]), tracker="Bug", status="In Progress", priority="High", assigned_to="Pell Varnham"
    )


def create_issue(page):
    file_issue(
        page,
        tracker_id="Feature",
        subject=FIRST,
        description=DETAIL,
        priority_id="Low",
        assigned_to_id="Junia Achterberg",
        fixed_version_id="1.0",
        due_date="2031-03-27",
    )
    expect(page.locator("#flash_notice")).to_have_text("Issue #11 created.")
    expect(page.locator("#content h2")).to_have_text("Feature #11")
    expect(page.locator(".issue .subject h3")).to_have_text(FIRST)


def see_issue_in_list(page):
    list_issues(page)
    check_issues(page, [FIRST, *OLD_ISSUES])
    check_cells(issue_row(page, FIRST), tracker="Feature", status="New", priority="Low", assigned_to="Junia Achterberg")


def read_issue_and_its_form(page):
    start_update(page, FIRST)
    expect(page.locator(".issue .description .wiki")).to_have_text(DETAIL)
    check_attributes(page, {"priority": "Low", "assigned-to": "Junia Achterberg", "fixed-version": "1.0"})
    expect(page.locator(".issue .attributes .due-date .value")).to_contain_text("03/27/2031")  # a countdown follows it
    expect(page.locator("#issue_subject")).to_have_value(FIRST)
    expect(page.locator("#issue_due_date")).to_have_value("2031-03-27")
    expect(page.locator("#issue_priority_id option:checked")).to_have_text("Low")
    expect(page.locator("#issue_fixed_version_id option:checked")).to_have_text("1.0")


def refuse_issue_without_subject(page):
    file_issue(page, description="The shed light flickers.", priority_id="Urgent")
    expect(page.locator("#errorExplanation li")).to_have_text(["Subject cannot be blank"])
    expect(page.locator("#issue_description")).to_have_value("The shed light flickers.")
    expect(page.locator("#issue_priority_id option:checked")).to_have_text("Urgent")


def edit_issue(page):
    update_issue(
        page, FIRST, subject=SECOND, priority_id="High", assigned_to_id="Pell Varnham", notes="We grow no quince."
    )
    expect(page.locator("#flash_notice")).to_have_text("Successful update.")
    expect(page.locator(".issue .subject h3")).to_have_text(SECOND)
    check_attributes(page, {"priority": "High", "assigned-to": "Pell Varnham"})
    expect(page.locator("#history .journal .wiki")).to_have_text(["We grow no quince."])


def see_edit_in_list(page):
    list_issues(page)
    check_issues(page, [SECOND, *OLD_ISSUES])
    check_cells(issue_row(page, SECOND), tracker="Feature", priority="High", assigned_to="Pell Varnham")


def search_for_issue(page):
    look_for(page, "medlar")
    expect(page.locator("#search-results dt a")).to_have_text([f"Feature #11 (New): {SECOND}"])
    expect(page.locator("#content h3")).to_have_text("Results (1)")


def filter_by_priority(page):
    filter_issues(page, "priority_id", "High")
    check_issues(page, [SECOND, OLD_ISSUES[3]])


def create_version_with_markup(page):
    plan_version(page, name=TAGGED, description="Scion records", effective_date="2031-06-16")
    expect(page.locator("#flash_notice")).to_have_text("Successful creation.")
    expect(page.locator("table.versions td.name")).to_have_text(["1.0", TAGGED, "1.1", "Someday"])
    check_cells(version_row(page, TAGGED), date="06/16/2031", description="Scion records", status="open")
    expect(page.locator("table.versions b")).to_have_count(0)


def move_seeded_issue_to_new_version(page):
    start_issue(page)
    expect(page.locator("#issue_fixed_version_id option")).to_have_text(["", "1.0", TAGGED, "1.1", "Someday"])
    update_issue(page, OLD_ISSUES[2], fixed_version_id=TAGGED)
    check_attributes(page, {"fixed-version": TAGGED})
    open_version(page, TAGGED)
    expect(page.locator("#content h2")).to_have_text(TAGGED)
    expect(page.locator("table.related-issues td.subject")).to_have_text([f"Feature #2: {OLD_ISSUES[2]}"])


def refuse_duplicate_version(page):
    plan_version(page, name="Someday", description="Ideas for later")
    expect(page.locator("#errorExplanation li")).to_have_text(["Name has already been taken"])
    expect(page.locator("#version_description")).to_have_value("Ideas for later")


def delete_issue(page):
    remove_issue(page, SECOND)
    expect(page.locator("#flash_notice")).to_have_text("Successful deletion.")
    expect(link(page, SECOND)).to_have_count(0)


def see_issue_gone(page):
    list_issues(page)
    check_issues(page, OLD_ISSUES)


STEPS = [
    sign_in,
    see_seeded_issues,
    create_issue,
    see_issue_in_list,
    read_issue_and_its_form,
    refuse_issue_without_subject,
    edit_issue,
    see_edit_in_list,
    search_for_issue,
    filter_by_priority,
    create_version_with_markup,
    move_seeded_issue_to_new_version,
    refuse_duplicate_version,
    delete_issue,
    see_issue_gone,
]
NEEDS = {
    see_issue_in_list: [create_issue],
    read_issue_and_its_form: [create_issue],
    edit_issue: [create_issue],
    see_edit_in_list: [edit_issue],
    search_for_issue: [edit_issue],
    filter_by_priority: [edit_issue],
    move_seeded_issue_to_new_version: [create_version_with_markup],
    delete_issue: [edit_issue],
    see_issue_gone: [delete_issue],
}
