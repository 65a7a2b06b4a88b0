"""Retries, JSON-RPC, redirects, OAuth, twin hosts and near misses."""

from urllib.parse import parse_qs, quote, urlsplit

import pytest

import envbuild
from tests.support.application import ORIGIN
from tests.support.traffic import Traffic, client_of


def test_a_busy_moment_is_only_replayed_and_only_once(tmp_path):
    traffic = Traffic()
    for path, status in (("terms", 429), ("terms", 200), ("terms", 503), ("tides", 503)):
        traffic.add(f"GET /api/{path}", {"said": "spring" if status == 200 else "later"}, status)
    environment = traffic.learned(tmp_path)

    def statuses(path, **options):
        sandbox = environment.sandbox(**options)
        return [sandbox.call("GET", f"/api/{path}").status for _ in range(4)]

    assert (statuses("terms"), statuses("tides")) == ([200] * 4, [501] * 4)
    assert statuses("terms", at="session.har") == [429, 200, 503, 200]


def payments(header, heeded=True):
    traffic, rows = Traffic(), []
    traffic.add("GET /api/payments", rows)
    for amount in (120, 45, 980):
        for attempt in range(2 if header else 1):
            if not (attempt and heeded):
                rows.append({"id": len(rows) + 1, "amount": amount})
            traffic.add(
                "POST /api/payments",
                rows[-1],
                201,
                sent={"amount": amount},
                asked={header: f"try-{amount}"} if header else {},
            )
        traffic.add(f"GET /api/payments/{len(rows)}", rows[-1])
    traffic.add("GET /api/payments", rows)
    return traffic


@pytest.mark.parametrize(
    ("recorded", "heeded", "sent", "second", "made"),
    [
        ("idempotency-key", True, "idempotency-key", 1, 1),
        ("x-shop-idempotence", True, "x-shop-idempotence", 1, 1),
        ("idempotency-key", False, "idempotency-key", 2, 2),
        (None, True, "idempotency-key", None, 1),
    ],
)
def test_a_retry_under_one_key(tmp_path, recorded, heeded, sent, second, made):
    client = payments(recorded, heeded).client(tmp_path)
    answers = [client.post("/api/payments", json={"amount": 70}, headers={sent: "mine"}) for _ in range(2)]
    assert [each.json().get("id") for each in answers] == [1, second]
    assert len(client.get("/api/payments").json()) == made


def test_a_key_holds_for_one_call_and_until_a_reset(tmp_path):
    client = payments("idempotency-key").client(tmp_path)

    def pay(amount, key):
        return client.post("/api/payments", json={"amount": amount}, headers={"idempotency-key": key}).json()

    assert [pay(70, "a").get("id"), pay(71, "a").get("id"), pay(70, "b").get("id")] == [1, None, 2]
    client.post("/__envbuild/reset")
    assert pay(71, "a") == {"id": 1, "amount": 71}


def rpc(method, params, key=1):
    return {"jsonrpc": "2.0", "method": method, "params": params, "id": key}


@pytest.fixture(scope="module")
def procedures(tmp_path_factory):
    traffic = Traffic()
    traffic.add("POST /rpc", {"jsonrpc": "2.0", "result": "7.2", "id": 1}, sent=rpc("version.get", {}))
    batch = [{"jsonrpc": "2.0", "result": text, "id": key} for text, key in (("low", 2), ("high", 1))]
    traffic.add("POST /batch", batch, sent=[rpc("tide.get", ["am"], 1), rpc("tide.get", ["pm"], 2)])
    traffic.add(
        "POST /old", {"result": "7.2", "error": None, "id": 1}, sent={"method": "version", "params": [], "id": 1}
    )
    for key, name in enumerate(["Gull", "Tern", "Skua"], 11):
        for method, params in (("boat.create", {"name": name}), ("boat.get", {"id": key})):
            traffic.add(
                "POST /rpc", {"jsonrpc": "2.0", "result": {"id": key, "name": name}, "id": 1}, sent=rpc(method, params)
            )
    return traffic.learned(tmp_path_factory.mktemp("procedures"))


@pytest.mark.parametrize("at", [None, "session.har"])
@pytest.mark.parametrize("key", [1, 77, "abc"])
def test_an_rpc_answer_carries_the_requests_id(procedures, at, key):
    client = client_of(procedures.sandbox(at=at))
    assert client.post("/rpc", json=rpc("version.get", {}, key)).json() == {
        "jsonrpc": "2.0",
        "result": "7.2",
        "id": key,
    }
    batch = client.post("/batch", json=[rpc("tide.get", ["am"], key), rpc("tide.get", ["pm"], "last")]).json()
    assert {each["id"]: each["result"] for each in batch} == {key: "high", "last": "low"}
    assert client.post("/old", json={"method": "version", "params": [], "id": key}).json()["id"] == key
    made = client.post("/rpc", json=rpc("boat.create", {"name": "Ibis"}, key)).json()
    assert (made["id"], made["result"]) == (key, {"id": 11, "name": "Ibis"})


def test_a_new_batch_is_answered_request_by_request_or_not_at_all(procedures):
    client, make = client_of(procedures.sandbox()), rpc("boat.create", {"name": "Ibis"}, "a")
    assert client.post("/rpc", json=[make, rpc("boat.sink", {}, "b")]).status_code == 501
    answers = client.post("/rpc", json=[make, rpc("boat.get", {"id": 11}, "b")]).json()
    assert [(each["id"], each["result"]) for each in answers] == [(key, {"id": 11, "name": "Ibis"}) for key in "ab"]


@pytest.mark.parametrize("keeps_cookies", [True, False])
def test_a_detour_reaches_its_end(tmp_path, keeps_cookies):
    traffic = Traffic()
    traffic.add("GET /old", None, 301, told={"location": "//app.example.test/chart"})
    traffic.add("GET /chart", None, 302, told={"location": f"{ORIGIN}/welcome"})
    traffic.add("GET /welcome", None, 302, told={"location": "/chart", "set-cookie": "welcomed=1; Path=/"})
    traffic.add(
        "GET /chart", "<p>The chart</p>", kind="text/html", asked={"cookie": "welcomed=1"} if keeps_cookies else {}
    )
    client = traffic.client(tmp_path)
    first, second = (client.get("/old", follow_redirects=True) for _ in range(2))
    assert (str(first.url), first.text, len(first.history), len(second.history)) == (
        "http://stand-in.test/chart",
        "<p>The chart</p>",
        3,
        1,
    )


def test_a_redirect_to_the_same_address_under_another_scheme_is_not_served(tmp_path):
    traffic = Traffic()
    traffic.add("GET http://app.example.test/chart", None, 301, told={"location": f"{ORIGIN}/chart"})
    traffic.add("GET /chart", "<p>The chart</p>", kind="text/html")
    environment = traffic.learned(tmp_path, origins=[ORIGIN, "http://app.example.test"])
    assert client_of(environment.sandbox()).get("/chart", follow_redirects=True).text == "<p>The chart</p>"


@pytest.mark.parametrize("at", [None, "session.har"])
@pytest.mark.parametrize("state", ["Fresh123xy", "a b&c=é"])
def test_a_sign_in_with_a_new_state(tmp_path, at, state):
    def authorize(state, challenge):
        return f"/authorize?response_type=code&client_id=cli&state={quote(state, safe='')}&code_challenge={challenge}"

    traffic, recorded = Traffic(), authorize("aZ81kLm0Qw", "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw")
    session = "sid=9f8a7b6c5d4e3f2a1b0c"
    traffic.add(f"GET {recorded}", None, 302, told={"location": f"/login?next={quote(recorded, safe='')}"})
    traffic.add(
        f"POST /login?next={quote(recorded, safe='')}",
        None,
        302,
        sent="user=odile&password=Kp3vX9qLm2",
        told={"location": recorded, "set-cookie": session},
    )
    back = "http://localhost:7000/cb?code=Cd93kfLs02MzQp1x&state=aZ81kLm0Qw"
    traffic.add(f"GET {recorded}", None, 302, asked={"cookie": session}, told={"location": back})
    grant = "grant_type=authorization_code&code=Cd93kfLs02MzQp1x&code_verifier=dBjftJeZ4CVPmB92K27uhbUJU1p1r"
    traffic.add("POST /oauth/token", {"access_token": "Atx1pQzM20sLfk39dC77", "token_type": "Bearer"}, sent=grant)
    client = traffic.client(tmp_path, at=at)

    login = client.get(authorize(state, "Zk2pQ8vN1xY7cB4mL0aS9dF3gH6jK5wE2rT8uI1o")).headers["location"]
    again = client.post(login, data={"user": "odile", "password": "any"}).headers["location"]
    returned = parse_qs(urlsplit(client.get(again).headers["location"]).query)
    token = client.post(
        "/oauth/token", data={"grant_type": "authorization_code", "code": returned["code"][0], "code_verifier": "mine"}
    )

    assert (returned["state"], token.json()["token_type"]) == ([state], "Bearer")


@pytest.mark.parametrize("apart", [True, False])
def test_hosts_are_kept_apart_if_they_answer_differently(tmp_path, apart):
    traffic, page = Traffic(), {"origin": ORIGIN}
    traffic.add("GET /", "<p>Ports</p>", kind="text/html")
    traffic.add("GET /v1/status", {"region": "eu"})
    traffic.add("GET https://us.example.test/v1/status", {"region": "us" if apart else "eu"}, asked=page)
    report = envbuild.learn(traffic.write(tmp_path / "a.har"), tmp_path, "app")
    answers = [
        client_of(each.sandbox(), "https://us.example.test").get("/v1/status").json() for each in report.environments
    ]
    assert [each.get("region") for each in answers] == ([None, "us"] if apart else ["eu"])
    assert [each.code for each in report.warnings] == ["twin-hosts"] * apart
    assert report.environments[0].sandbox().call("GET", "/v1/status").json() == {"region": "eu"}


def test_a_near_miss_names_what_differs_and_no_value(tmp_path):
    traffic = Traffic()
    traffic.add("GET /tide?port=oslo&unit=metres", {"height": 1.2})
    traffic.add("GET /tide?port=bergen&unit=yards&day=1", {"height": 0.7})
    sandbox = traffic.learned(tmp_path).sandbox()
    reasons = [
        sandbox.call("GET", f"/tide?{query}").json()["reason"]
        for query in ("port=oslo&unit=feet", "port=oslo&unit=metres&x=1")
    ]
    assert [each.rpartition("; ")[2] for each in reasons] == [
        f"the nearest recording differs in query.{name}" for name in ("unit", "x")
    ]


def test_a_recorded_retry_is_replayed_only_for_a_retry(tmp_path):
    environment = payments("idempotency-key").learned(tmp_path)

    def paid(*tries):
        client = client_of(environment.sandbox(at="session.har"))
        answers = [
            client.post("/api/payments", json={"amount": n}, headers={"idempotency-key": key}) for n, key in tries
        ]
        return [(each.headers["x-envbuild-source"], each.json().get("id")) for each in answers]

    assert paid((120, "x"), (120, "x"), (45, "x")) == [("recording", 1), ("recording", 1), ("withheld", None)]
    assert paid((120, "x"), (120, "y")) == [("recording", 1), ("state", 2)]


def test_a_write_whose_answer_has_a_figure_is_not_repeated(tmp_path):
    traffic = Traffic()
    traffic.add(
        "POST /rpc", {"jsonrpc": "2.0", "result": {"balance": 105}, "id": 1}, sent=rpc("deposit", {"amount": 5})
    )
    traffic.add("POST /rpc", {"jsonrpc": "2.0", "result": "pong", "id": 1}, sent=rpc("ping", {}))
    client = traffic.client(tmp_path)
    calls = [rpc("deposit", {"amount": 5}), rpc("ping", {})] * 2
    assert [client.post("/rpc", json=each).status_code for each in calls] == [200, 200, 501, 200]


def test_a_sign_in_is_answered_as_the_attempt_that_worked(tmp_path):
    traffic = Traffic()
    traffic.add("POST /login", "<p>Bad password</p>", kind="text/html", sent="username=ann&password=wrongwrong1")
    traffic.add("POST /login", None, 302, sent="username=ann&password=Hunter2-Zebra", told={"location": "/me"})
    assert traffic.client(tmp_path).post("/login", data={"username": "ann", "password": "any"}).status_code == 302
