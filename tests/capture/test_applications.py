"""Real browsing is grouped into applications, and the user's options have the last word."""

import pytest

from envbuild.capture.applications import group_applications, is_asset
from envbuild.capture.read import read_captures
from envbuild.errors import EnvbuildError
from tests.capture.readers.fixtures import entry, har, read, write

APP, API, CDN = "https://app.shop.co.uk", "https://api.shop.co.uk", "https://static.shop.co.uk"
PAY, WIKI = "https://pay.other.co.uk", "https://wiki.example"


def page(origin, **more):
    return entry(f"{origin}/", mime="text/html", text="<p>", **more)


def fetch(url, method="GET", by=APP, **more):
    return entry(url, method, sent={"Referer": f"{by}/"} if by else {}, **more)


def api(origin, by=APP):
    return [fetch(f"{origin}/items", by=by), fetch(f"{origin}/items", "POST", by), fetch(f"{origin}/items/1", by=by)]


BROWSING = [
    entry("http://app.shop.co.uk/", status=301, text=""),
    page(APP),
    fetch(f"{CDN}/app.js", mime="text/javascript"),
    entry(f"{API}/items", "OPTIONS", 204, sent={"Access-Control-Request-Method": "POST"}),
    *api(API),
    *[fetch(f"{PAY}/config")] * 9,
    fetch("https://www.google-analytics.com/g/collect", "POST", status=204),
    fetch("https://stats.shop.co.uk/e", "POST", text="{}"),
    fetch(f"{APP}/log", "POST", _resourceType="ping"),
    page("https://ads.example", sent={"Referer": APP, "Sec-Fetch-Dest": "iframe"}),
]


def captures_of(tmp_path, *sessions):
    return read_captures([write(tmp_path / f"{n}.har", har(*each)) for n, each in enumerate(sessions)])[0]


def test_an_application_keeps_its_api_and_files_and_the_rest_is_counted(tmp_path):
    captures = captures_of(tmp_path, BROWSING)
    group_applications(captures)
    (application,) = group_applications(captures)
    assert (application.name, application.origins) == ("app-shop-co-uk", [APP, API, CDN])
    assert captures[0].skipped == {"preflight": 1, "beacon": 2, "third-party origin": 12}
    assert len(application.transactions) + captures[0].skipped.total() == captures[0].entries


LOCAL, LOCAL_API = "http://localhost:3000", "http://localhost:8000"


@pytest.mark.parametrize(
    ("sessions", "expected"),
    [
        pytest.param([[page(APP), *api(WIKI)]], [[APP, WIKI]], id="api-on-another-site"),
        pytest.param([[page(APP), *api(API, by="")]], [[APP, API]], id="no-header-values"),
        pytest.param([[page(LOCAL), *api(LOCAL_API, LOCAL)]], [[LOCAL, LOCAL_API]], id="api-on-another-port"),
        pytest.param([[*api(API), fetch(f"{PAY}/a"), fetch(f"{PAY}/b")]], [[API]], id="pages-left-out"),
        pytest.param([[page(APP), *api(API)], api(API, by="")], [[APP, API]], id="api-also-called-directly"),
        pytest.param([[page(WIKI), page(APP), *api(APP), fetch(f"{WIKI}/a", by=WIKI)]], [[APP], [WIKI]], id="tabs"),
        pytest.param(
            [[page(WIKI), page(APP, sent={"Referer": WIKI}), *api(API)]],
            [[APP, API], [WIKI]],
            id="after-a-sign-in-page",
        ),
        pytest.param([[page(APP), *api(APP), page(WIKI, sent={"Referer": APP})]], [[APP]], id="a-link-followed-out"),
        pytest.param([[entry(LOCAL)], api(LOCAL_API, by="")], [[LOCAL_API], [LOCAL]], id="two-local-applications"),
        pytest.param([api(API, by="") + api(WIKI, by="")], [[API], [WIKI]], id="script-calling-two-services"),
        pytest.param(
            [api(LOCAL, ""), [entry("http://127.0.0.1:3000")]], [[LOCAL, "http://127.0.0.1:3000"]], id="alias"
        ),
        pytest.param([api("https://mixpanel.com", by="")], [["https://mixpanel.com"]], id="a-collector-on-purpose"),
        pytest.param([[entry(WIKI)] * 50, api(API, by="")], [[API], [WIKI]], id="polling-is-not-main"),
    ],
)
def test_grouping(tmp_path, sessions, expected):
    captures = captures_of(tmp_path, *sessions)
    assert [each.origins for each in group_applications(captures)] == expected
    assert group_applications(captures[::-1]) == group_applications(captures)


def test_captures_are_merged_in_time_order(tmp_path):
    captures = captures_of(tmp_path, [entry("/b", at=2), entry("/d", at=86400)], [entry("/a"), entry("/c", at=3)])
    assert [each.path for each in group_applications(captures)[0].transactions] == ["/a", "/b", "/c", "/d"]


@pytest.mark.parametrize(
    ("options", "origins", "calls"),
    [
        ({"include": ["/items"]}, [API], 3),
        ({"include": ["/item"]}, None, 0),
        ({"include": ["*/items/*"]}, [API], 1),
        ({"include": ["post /items"]}, [API], 1),
        ({"include": ["/items"], "exclude": ["/items/*"]}, [API], 2),
        ({"include": ["/config"]}, None, 0),
        ({"include": ["pay.other.co.uk"]}, [PAY], 9),
        ({"include": ["/log"]}, [APP], 1),
        ({"exclude": ["*.js"]}, [APP, API], 4),
        ({"exclude": [f"{API}/"]}, [APP, CDN], 2),
        ({"origins": [f"{API}/", "pay.other.co.uk"]}, [API, PAY], 12),
    ],
)
def test_options(tmp_path, options, origins, calls):
    captures = captures_of(tmp_path, BROWSING)
    if origins is None:
        with pytest.raises(EnvbuildError, match="no call is left"):
            group_applications(captures, **options)
    else:
        assert [(a.origins, len(a.transactions)) for a in group_applications(captures, **options)] == [(origins, calls)]


def test_an_unknown_origin_lists_the_recorded_ones(tmp_path):
    with pytest.raises(EnvbuildError, match="no capture has a call") as raised:
        group_applications(captures_of(tmp_path, BROWSING), origins=["shop.com"])
    assert API in raised.value.help


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"url": "/load?x", "mime": "text/css"}, True),
        ({"url": "/a.woff2", "mime": "application/octet-stream"}, True),
        ({"url": "/a.js.map"}, True),
        ({"url": "/repos/chart.js"}, False),
        ({"url": "/files/a.png", "mime": "text/html"}, False),
        ({"url": "/avatar", "mime": "image/png", "method": "POST"}, False),
    ],
)
def test_is_asset(tmp_path, fields, expected):
    assert is_asset(read(tmp_path, har(entry(**fields))).transactions[0]) is expected
