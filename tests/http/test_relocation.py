"""Digests and character sets of what is served from another origin."""

import base64
import hashlib

import pytest

from tests.support.application import ORIGIN
from tests.support.traffic import Traffic

CODE = f'fetch("{ORIGIN}/api/tools")'


def pin(text, algorithm="sha384"):
    return f"{algorithm}-{base64.b64encode(hashlib.new(algorithm, text.encode()).digest()).decode()}"


def site(folder, page, kind="text/html", **scripts):
    traffic = Traffic()
    traffic.add("GET /", page, kind=kind)
    for name, code in scripts.items():
        traffic.add(f"GET /{name}.js", code, kind="text/javascript")
    return traffic.client(folder)


def test_a_page_and_a_bundle_pin_the_files_as_they_are_served(tmp_path):
    main = f'load("/chunk.js", "{pin(CODE, "sha256")}")'
    client = site(tmp_path, f'<script src="{ORIGIN}/main.js" integrity="{pin(main)}"></script>', main=main, chunk=CODE)
    page, main, chunk = (client.get(path).text for path in ("/", "/main.js", "/chunk.js"))
    assert chunk == 'fetch("http://stand-in.test/api/tools")'
    assert pin(chunk, "sha256") in main
    assert f'integrity="{pin(main)}"' in page


@pytest.mark.parametrize(("address", "kept"), [("/main.js", False), ("https://cdn.example/main.js", True)])
def test_a_pin_that_fits_no_file_is_kept_only_for_another_site(tmp_path, address, kept):
    client = site(tmp_path, f'<script src="{address}" integrity="{pin("before redaction")}"></script>', main=CODE)
    assert ("integrity" in client.get("/").text) == kept


def test_a_policy_in_the_page_still_allows_its_inline_script(tmp_path):
    policy = f"""<meta http-equiv="Content-Security-Policy" content="script-src '{pin(CODE)}'">"""
    page = site(tmp_path, f"{policy}<script>{CODE}</script>").get("/").text
    assert pin('fetch("http://stand-in.test/api/tools")') in page


@pytest.mark.parametrize(
    ("meta", "encoding", "recorded", "served"),
    [
        pytest.param("shift_jis", "utf-8", "text/html", "text/html; charset=utf-8", id="decoded-by-the-capture"),
        pytest.param("utf-8", "utf-8", "text/html; charset=euc-jp", "text/html; charset=utf-8", id="in-the-header"),
        pytest.param("shift_jis", "shift_jis", "text/html", "text/html", id="its-own-bytes"),
        pytest.param("utf-8", "utf-8", "text/html", "text/html", id="as-declared"),
    ],
)
def test_a_page_is_labelled_with_the_character_set_of_its_bytes(tmp_path, meta, encoding, recorded, served):
    page = f'<meta charset="{meta}"><a href="{ORIGIN}/">日本語</a>'
    answer = site(tmp_path, page.encode(encoding), recorded).get("/")
    assert answer.headers["content-type"] == served
    assert answer.content.decode(encoding) == page.replace(ORIGIN, "http://stand-in.test")
