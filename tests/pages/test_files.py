"""Templates as files, what else is written, and replay."""

import os
import re
import subprocess
import sys

import pytest

import envbuild
from envbuild.testing import Transport
from examples.lost_property.app import PASSWORD, USER
from examples.lost_property.recording import Visitor, sign_in, teach
from tests.support.lost_property import CAPTURE, signed_in, texts


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_an_edited_template_is_served(folder):
    path = folder / "pages" / "places.html"
    path.write_text(path.read_text().replace("<h1>Places</h1>", "<h1>{{#places}}[{{name}}]{{/places}}</h1>"))
    visitor = signed_in(Transport(envbuild.load(folder).sandbox()))
    visitor.open("/places")
    assert texts(visitor, "h1") == ["[Waiting room][Platform two][Ticket hall]"]


@pytest.mark.parametrize(
    ("flaw", "cause"),
    [("{{ name }}", "begins no tag"), ("{{/rows}}", "closes nothing")],
)
def test_a_broken_template_gives_file_line_and_cause(folder, flaw, cause):
    (folder / "pages" / "places.html").write_text(f"<h1>Places</h1>\n<ul>\n{flaw}\n</ul>\n")
    with pytest.raises(envbuild.EnvbuildError, match=rf"places\.html: line 3: .*{cause}"):
        envbuild.load(folder)


def test_a_missing_template_is_named(folder):
    (folder / "pages" / "places.html").unlink()
    with pytest.raises(envbuild.EnvbuildError, match=r"places\.html"):
        envbuild.load(folder)


@pytest.mark.parametrize("hash_seed", ["1", "2"])
def test_the_same_capture_gives_the_same_files(office, capture, tmp_path, hash_seed):
    command = [sys.executable, "-m", "envbuild", "learn", capture, "--output", tmp_path, "--name", "office"]
    subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": hash_seed}, check=True, capture_output=True)
    assert files_in(tmp_path / "office") == files_in(office.path)


def test_no_token_cookie_or_password_reaches_a_file(office, capture, recorded):
    token = re.search(r'name="csrf_token" value="(.+?)"', "".join(each.text for each in recorded.answers))[1]
    files = files_in(office.path)
    assert {"pages/login.html", "replay.json"} <= files.keys()
    for secret in (token, recorded.client.cookies["sessionid"], PASSWORD):
        assert secret in capture.read_text()
        assert [name for name, content in files.items() if secret.encode() in content] == []


def test_a_reset_at_the_capture_replays_its_pages_as_recorded(office, recorded):
    def pages(visitor):
        without_token = re.compile(r'(?<=name="csrf_token" value=")[^"]+')
        return [(each.status_code, str(each.url), without_token.sub("", each.text)) for each in visitor.answers]

    visitor = Visitor(Transport(office.sandbox()))
    visitor.client.post("/__envbuild/reset", params={"at": CAPTURE}).raise_for_status()
    sign_in(visitor, USER, PASSWORD)
    teach(visitor)
    assert pages(visitor) == pages(recorded)


def test_braces_in_a_captured_page_are_not_tags(capture, tmp_path):
    braces = "{{name}} {{#places}} {{{"
    changed = tmp_path / CAPTURE
    changed.write_text(capture.read_text().replace("Mossbank Halt lost property", braces))
    envbuild.learn([changed], tmp_path, name="braces")
    visitor = signed_in(Transport(envbuild.load(tmp_path / "braces").sandbox()))
    visitor.open("/places/new")
    visitor.submit("Save", name="Signal box")
    assert texts(visitor, "strong, h1") == [braces, "Signal box"]


def test_a_section_that_is_never_closed_gives_file_line_and_cause(folder):
    (folder / "pages" / "places.html").write_text("<h1>Places</h1>\n<ul>\n{{#rows}}\n</ul>\n")
    with pytest.raises(envbuild.EnvbuildError, match=r"places\.html: line 3: .*never closed"):
        envbuild.load(folder)
