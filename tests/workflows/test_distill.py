import json

import pytest

from envbuild.workflows.yamlfile import parse_yaml
from tests.workflows.application import PASSWORD, USER
from tests.workflows.commands import distill, envbuild
from tests.workflows.recordings import START, entry, write_har

TOKEN, OTHER_TOKEN = "k3J9x0Qm7Zr2Lp8Vw4Ty6Nb1", "Hs5Dq8Xe2Rt7Yu1Io9Pa3Fg6"
UUID = "3f2b8c1e-7a44-4d0b-9c55-1e6f0a9d2b77"


@pytest.fixture
def workflow(tmp_path):
    def of(*entries, goal=None):
        last = entries[-1]["request"]
        goal = goal or f"{last['method']} {last['url'].partition('?')[0]}"
        path = distill(write_har(tmp_path / "shop.har", entries), goal, tmp_path / "tool.yaml")
        assert TOKEN not in path.read_text()
        return parse_yaml(path.read_bytes())

    return of


def requests(document):
    return [f"{step['method']} {step['path']}" for step in document["steps"]]


def test_the_writes_are_listed_and_nothing_is_written_without_a_goal(tools):
    result = envbuild("distill", tools / "api.har", "-o", tools / "new.yaml", "--json")
    assert [(write["goal"], write["calls"], write["sign_in"]) for write in json.loads(result.stdout)["writes"]] == [
        ("POST /api/session", 1, True),
        ("POST /api/items", 2, False),
        ("POST /api/drafts", 1, False),
        ("POST /api/drafts/{draft_id}/publish", 1, False),
    ]
    assert (result.exit_code, "--goal 'POST /api/items'" in result.stderr) == (0, True)
    assert not (tools / "new.yaml").exists()


def test_the_only_write_is_the_goal(tmp_path):
    reads = [entry("POST /orders/search", 200, [], send={}), entry("POST /orders", 422, {}, send={"name": ""})]
    capture = write_har(tmp_path / "shop.har", [*reads, entry("POST /lists", 200, {}, send={"name": "Tea"})])
    assert envbuild("distill", capture, "-o", tmp_path / "tool.yaml").exit_code == 0
    assert requests(parse_yaml((tmp_path / "tool.yaml").read_bytes())) == ["POST /lists"]


def test_a_form_becomes_a_short_file_with_a_separate_sign_in(tools):
    document = parse_yaml((tools / "site/add-note.yaml").read_bytes())
    assert document["parameters"] == {
        "title": {"type": "string", "example": "Tide times"},
        "text": {"type": "string", "example": "High water at six.", "default": ""},
    }
    assert requests(document) == ["GET /notes/new", "POST /notes"]
    assert document["steps"][0]["extract"] == {"csrf_token": {"field": "csrf_token", "secret": True}}
    assert sorted(path.name for path in (tools / "site").iterdir()) == [
        "add-note.yaml",
        "edit-note.yaml",
        "sign-in.yaml",
    ]


def test_no_credential_is_written(tools):
    steps = json.dumps([parse_yaml(path.read_bytes()) | {"origin": ""} for path in tools.glob("*/*.yaml")])
    assert not [word for word in (PASSWORD, USER, "redacted", "5ec2e7", "9999") if word in steps]


@pytest.mark.parametrize(
    ("answer", "extraction"),
    [
        ({"answer": {"data": {"csrf": TOKEN}}}, {"json": "/data/csrf"}),
        ({"answer": {}, "gives": {"x-csrf-token": TOKEN}}, {"header": "x-csrf-token"}),
        ({"answer": f'<meta name="csrf-token" content="{TOKEN}">'}, {"meta": "csrf-token"}),
        ({"answer": f'<input type="hidden" name="guard" value="{TOKEN}">'}, {"field": "guard"}),
        (
            {"answer": f"<script>go({{csrfToken: '{TOKEN}'}})</script>"},
            {"text": True, "after": "csrfToken: '", "before": "'"},
        ),
    ],
)
def test_a_token_is_extracted_from_where_it_was_given(workflow, answer, extraction):
    write = entry("POST /orders", 201, {}, send={"name": "Tea"}, headers={"x-csrf-token": TOKEN})
    document = workflow(entry("GET /start", **answer), entry("GET /news", 200, []), write)
    assert requests(document) == ["GET /start", "POST /orders"]
    assert document["steps"][0]["extract"] == {"csrf_token": {**extraction, "secret": True}}
    assert document["steps"][1]["headers"] == {"x-csrf-token": "${csrf_token}"}


def test_a_token_in_a_cookie_is_read_from_the_cookie(workflow):
    headers = {"x-xsrf-token": f"{TOKEN}=", "cookie": f"XSRF-TOKEN={TOKEN}%3D"}
    page = entry("GET /", 200, "<p>Shop</p>", gives={"set-cookie": f"XSRF-TOKEN={TOKEN}%3D; Path=/"})
    document = workflow(page, entry("POST /orders", 201, {}, send={"name": "Tea"}, headers=headers))
    assert (requests(document), document["values"]) == (
        ["GET /", "POST /orders"],
        {"xsrf_token": {"cookie": "XSRF-TOKEN"}},
    )


def test_each_rows_token_is_found_by_the_parameter(workflow):
    rows = "".join(f'<a href="/x?id={n}&amp;nonce={token}">Delete</a>' for n, token in [(4, OTHER_TOKEN), (5, TOKEN)])
    document = workflow(entry("GET /", 200, rows), entry("POST /delete", 200, {}, form={"id": 5, "nonce": TOKEN}))
    assert document["steps"][0]["extract"]["nonce"] == {"link": {"id": "${id}"}, "query": "nonce", "secret": True}


def test_a_token_that_another_task_renewed_does_not_bring_that_task_along(workflow):
    document = workflow(
        entry("GET /start", 200, {}, gives={"x-csrf-token": OTHER_TOKEN}),
        entry("DELETE /orders/3", 200, {}, headers={"x-csrf-token": OTHER_TOKEN}, gives={"x-csrf-token": TOKEN}),
        entry("POST /orders", 201, {}, send={"name": "Tea"}, headers={"x-csrf-token": TOKEN}),
    )
    assert requests(document) == ["GET /start", "POST /orders"]


MADE = entry("POST /carts", 201, {"id": 7}, send={"name": "Weekly shop"})
LISTED = entry("GET /carts", 200, [{"id": 6}, {"id": 7}])
PAID = entry("POST /carts/7/pay", 200, {}, send={})


@pytest.mark.parametrize(
    ("entries", "steps"),
    [
        pytest.param([MADE, PAID], 2, id="made-for-this"),
        pytest.param([entry("POST /carts", 201, send={}, gives={"location": "/carts/7"}), PAID], 2, id="location"),
        pytest.param([entry("GET /cart", 200, {"id": 7}), PAID], 2, id="the-only-one"),
        pytest.param([LISTED, PAID], 1, id="picked-from-a-list"),
        pytest.param([MADE, PAID, PAID], 1, id="made-once-used-twice"),
        pytest.param([MADE, entry("GET /carts/7", 200, {"id": 7})], 1, id="read"),
        pytest.param([MADE, entry("DELETE /carts/7", 204)], 1, id="deleted"),
        pytest.param([MADE, LISTED, entry("PUT /carts/7", 200, {}, send={})], 1, id="found-and-changed"),
        pytest.param([entry("POST /users", 201, {"id": 7}, send={}), PAID], 1, id="coincidence"),
        pytest.param([entry("GET /lines/2", 200, {"cart_id": 7}), PAID], 1, id="mentioned-by-another-thing"),
    ],
)
def test_an_id_is_extracted_only_when_the_person_did_not_choose_it(workflow, entries, steps):
    document = workflow(*entries)
    assert (len(document["steps"]), "cart_id" in document.get("parameters", {})) == (steps, steps == 1)
    assert document["steps"][-1]["path"].startswith("/carts/${cart_id}")


def test_ask_makes_a_parameter_of_what_would_be_extracted(tmp_path):
    arguments = ["distill", write_har(tmp_path / "shop.har", [MADE, PAID]), "--goal", "POST /carts/7/pay", "-o"]
    assert "add --ask cart_id" in envbuild(*arguments, tmp_path / "both.yaml").stderr
    envbuild(*arguments, tmp_path / "pay.yaml", "--ask", "cart_id")
    assert requests(parse_yaml((tmp_path / "pay.yaml").read_bytes())) == ["POST /carts/${cart_id}/pay"]
    assert "no such value" in envbuild(*arguments, tmp_path / "pay.yaml", "--ask", "basket").stderr


def test_a_second_recording_tells_what_was_typed_from_what_is_fixed(tmp_path):
    first = {"name": "Tea", "client": "web", "count": 1, "note": "Loose leaf"}
    captures = [
        write_har(tmp_path / f"{number}.har", [entry("POST /orders", 201, {}, send=sent)])
        for number, sent in enumerate([first, {"name": "Jam", "client": "web", "count": 2.5}])
    ]
    alone = parse_yaml(distill(captures[0], "POST /orders", tmp_path / "one.yaml").read_bytes())
    envbuild("distill", *captures, "-o", tmp_path / "two.yaml")
    assert list(alone["parameters"]) == ["name", "client", "count", "note"]
    assert parse_yaml((tmp_path / "two.yaml").read_bytes())["parameters"] == {
        "name": {"type": "string", "example": "Tea"},
        "count": {"type": "number", "example": 1},
        "note": {"type": "string", "example": "Loose leaf", "optional": True},
    }


def test_an_update_reads_the_version_and_the_values_to_keep(workflow):
    shown = {"labels": {"name": "Name", "note": "Note"}, "item": {"name": "Tea", "note": "Loose", "version": 1}}
    document = workflow(
        entry("GET /items/1", 200, shown),
        entry("PUT /items/1", 200, {}, send={"name": "Chai", "note": "Loose", "version": 1}),
    )
    pointers = {name: extraction["json"] for name, extraction in document["steps"][0]["extract"].items()}
    assert pointers == {"current_name": "/item/name", "current_note": "/item/note", "version": "/item/version"}
    assert requests(document) == ["GET /items/${item_id}", "PUT /items/${item_id}"]


@pytest.mark.parametrize(("method", "terms"), [("PUT", {}), ("PATCH", {"optional": True})])
def test_an_update_never_falls_back_on_another_objects_values(workflow, method, terms):
    document = workflow(entry(f"{method} /items/1", 200, {}, send={"count": 4}))
    assert document["parameters"]["count"] == {"type": "integer", "example": 4, **terms}


def test_what_a_script_made_up_is_made_up_again(workflow):
    sent = {"name": "Tea", "sent_at": int(START.timestamp() * 1000), "due": "2032-01-01T00:00:00Z"}
    document = workflow(entry("POST /orders", 201, {}, send=sent, headers={"idempotency-key": UUID}))
    assert document["values"] == {"sent_at": {"generate": "milliseconds"}, "idempotency_key": {"generate": "uuid"}}


def test_graphql_operations_are_told_apart_and_errors_fail_the_step(workflow):
    def call(query, **variables):
        return entry("POST /graphql", 200, {"data": {"x": 1}}, send={"query": query, "variables": variables})

    query = "mutation AddTag($name: String!) { addTag(name: $name) { id } }"
    calls = [call("query Tags { tags { id } }"), call(query, name="Tea"), call("mutation Clear { clear }")]
    [step] = workflow(*calls, goal="POST /graphql AddTag")["steps"]
    assert step["json"] == {"query": query, "variables": {"name": "${name}"}}
    assert step["expect"]["json"] == {"/errors": None}


def test_json_inside_a_form_field_stays_json(workflow):
    [step] = workflow(entry("POST /save", 200, {}, form={"payload": '{"title": "Tea time"}'}))["steps"]
    assert step["form"] == {"payload": {"$json": {"title": "${title}"}}}


def test_secrets_that_no_answer_gave_are_credentials(workflow):
    sent = {"name": "Ann Lee", "password": "Gull-41-anchor"}
    document = workflow(entry("POST /users", 201, {}, send=sent, headers={"authorization": f"Bearer {TOKEN}"}))
    assert document["credentials"] == {
        "new_password": {"env": "ENVBUILD_NEW_PASSWORD"},
        "token": {"env": "ENVBUILD_TOKEN"},
    }
    assert "sign_in" not in document


def test_a_recording_that_began_signed_in_takes_its_cookie_from_the_environment(workflow):
    [step] = workflow(entry("POST /orders", 201, {}, send={"name": "Tea"}, headers={"cookie": f"sid={TOKEN}"}))["steps"]
    assert step["headers"] == {"cookie": "${cookie}"}


def test_a_sign_in_is_shared_with_its_owners_changes_and_another_gets_its_own_file(tools):
    sign_in = tools / "site/sign-in.yaml"
    sign_in.write_text(changed := sign_in.read_text().replace("ENVBUILD_PASSWORD", "MY_PASSWORD"))
    same = distill(tools / "notebook.har", "POST /notes", tools / "site/again.yaml")
    other = distill(tools / "api.har", "POST /api/items", tools / "site/item.yaml")
    assert [parse_yaml(path.read_bytes())["sign_in"] for path in (same, other)] == ["sign-in.yaml", "sign-in-2.yaml"]
    assert sign_in.read_text() == changed


@pytest.mark.parametrize(
    ("goal", "output", "message"),
    [
        ("POST /api/itmes", "new.yaml", 'did you mean "POST /api/items"?'),
        ("items", "new.yaml", "is not a method and a path"),
        ("POST /api/items", "api.har", "exists and is not a workflow"),
        ("POST /api/items", "api/sign-in.yaml", "exists and is a sign-in"),
    ],
)
def test_a_bad_goal_or_output_changes_nothing(tools, goal, output, message):
    before = {path: path.read_bytes() for path in tools.rglob("*.*")}
    result = envbuild("distill", tools / "api.har", "--goal", goal, "-o", tools / output)
    assert (result.exit_code, message in result.stderr) == (2, True)
    assert {path: path.read_bytes() for path in tools.rglob("*.*")} == before


def sign_in_of(tmp_path, *entries):
    task = entry("POST /orders", 201, {}, send={"name": "Tea"}, headers={"authorization": f"Bearer {TOKEN}"})
    distill(write_har(tmp_path / "shop.har", [*entries, task]), "POST /orders", tmp_path / "tool.yaml")
    return parse_yaml((tmp_path / "sign-in.yaml").read_bytes())


def test_a_sign_in_of_several_steps_leaves_out_what_was_mistyped(tmp_path):
    def code(digits, status, answer):
        return entry("POST /auth/verify", status, answer, send={"mfa_token": OTHER_TOKEN, "code": digits})

    document = sign_in_of(
        tmp_path,
        entry("POST /auth/start", 200, {}, send={"email": "ann@example.com"}),
        entry("POST /auth/password", 401, {}, send={"email": "ann@example.com", "password": "Gull-14-anchor"}),
        entry(
            "POST /auth/password",
            200,
            {"mfa_token": OTHER_TOKEN},
            send={"email": "ann@example.com", "password": "Gull-41-anchor"},
        ),
        code("118204", 401, {}),
        code("118240", 200, {"data": {"token": TOKEN}}),
    )
    assert requests(document) == ["POST /auth/start", "POST /auth/password", "POST /auth/verify"]
    assert document["credentials"] == {
        "code": {"env": "ENVBUILD_CODE", "one_time": True},
        "email": {"env": "ENVBUILD_EMAIL", "secret": False},
        "password": {"env": "ENVBUILD_PASSWORD"},
    }
    assert (document["provides"], document["steps"][2]["json"]["mfa_token"]) == (["token"], "${mfa_token}")


def test_a_key_exchanged_for_a_token_is_a_sign_in(tmp_path):
    sent = {"grant_type": "client_credentials", "client_id": "till", "client_secret": OTHER_TOKEN}
    document = sign_in_of(tmp_path, entry("POST /oauth/token", 200, {"access_token": TOKEN}, form=sent))
    assert document["steps"][0]["form"] == sent | {"client_secret": "${client_secret}"}
    assert document["provides"] == ["access_token"]
