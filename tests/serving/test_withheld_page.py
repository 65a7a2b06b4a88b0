"""What a withheld call looks like to a browser's tab, and to everyone else."""

import pytest

from envbuild.environments.engine.messages import Request
from envbuild.serving.http.service import Service

TAB = {"accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"}


def respond(sandbox, headers, method="GET"):
    return Service.in_process(sandbox).respond(Request.build(method, "/<img>{x}", headers=headers))[0]


@pytest.mark.parametrize(("method", "headers"), [("GET", TAB), ("POST", {"sec-fetch-mode": "navigate"})])
def test_a_navigation_gets_a_page_that_says_what_to_record(environment, method, headers):
    sandbox = environment.sandbox()
    answer = respond(sandbox, headers, method)
    assert (answer.status, answer.header("x-envbuild-source")) == (501, "withheld")
    assert answer.header("content-type") == "text/html; charset=utf-8"
    page = answer.body.decode()
    assert f"{method} /&lt;img&gt;{{x}}" in page
    assert "<img>" not in page
    assert sandbox.requests()[0]["record"] in page
    assert sandbox.call(method, "/<img>{x}", headers=headers).json()["error"] == "withheld"


@pytest.mark.parametrize(
    "headers",
    [
        pytest.param({}, id="no-wish"),
        pytest.param({**TAB, "sec-fetch-mode": "cors"}, id="a-script-that-fetches-html"),
        pytest.param({**TAB, "x-requested-with": "XMLHttpRequest"}, id="the-same-over-plain-http"),
        pytest.param({"accept": "text/html, image/gif, image/jpeg, */*; q=0.2"}, id="java"),
    ],
)
def test_any_other_client_gets_json(environment, headers):
    assert respond(environment.sandbox(), headers).json()["error"] == "withheld"
