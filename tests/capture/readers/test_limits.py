"""Each limit refuses clearly and costs no more than what passes it. Most are lowered here to keep the files small."""

import gzip
import random
import tracemalloc

import brotli
import pytest

from envbuild import bodies, limits
from envbuild.capture.read import read_capture, read_captures
from envbuild.capture.readers import builder, cassettes, containers, jsonstream, tnetstring
from envbuild.errors import EnvbuildError
from tests.capture.readers import fixtures
from tests.capture.readers.fixtures import SESSIONS, b64, entry, har, read, write, zipped


@pytest.mark.parametrize(("coding", "pack"), [("gzip", gzip.compress), ("br", lambda raw: brotli.compress(raw, 0, 1))])
def test_a_body_that_decompresses_too_far_is_never_held(tmp_path, monkeypatch, coding, pack):
    monkeypatch.setattr(limits, "MAX_BODY_BYTES", 200_000)
    bomb = entry(
        text=b64(pack(bytes(30_000_000))), content={"encoding": "base64"}, answered={"Content-Encoding": coding}
    )
    path = write(tmp_path / "a.har", har(bomb, entry()))
    tracemalloc.start()
    capture = read_capture(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [each.response_body.kind for each in capture.transactions] == ["unknown", "json"]
    assert [each.code for each in capture.warnings] == ["body-too-large"]
    assert peak < 10_000_000


@pytest.mark.parametrize("pack", [gzip.compress, lambda raw: zipped({"a.har": raw})])
def test_a_file_that_decompresses_too_far_is_refused(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(containers, "EXPANSION_ALLOWANCE_BYTES", 1000)
    with pytest.raises(EnvbuildError, match="decompresses past the limit"):
        read(tmp_path, pack(b'{"log":' + b" " * 5_000_000))


def test_attachments_count_towards_decompression_each_time(tmp_path, monkeypatch):
    monkeypatch.setattr(containers, "EXPANSION_ALLOWANCE_BYTES", 3_000_000)
    entries = [entry(text="", mime=f"text/x-{number}", content={"_file": "b"}) for number in range(20)]
    capture = read(tmp_path, zipped({"a.har": har(*entries), "b": "x" * 1_000_000}))
    assert [each.response_body.kind for each in capture.transactions] == ["text"] * 3 + ["unknown"] * 17


def test_an_archive_with_too_many_members_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(containers, "MAX_ARCHIVE_MEMBERS", 2)
    with pytest.raises(EnvbuildError, match="3 members pass the limit of 2"):
        read(tmp_path, zipped({"a.har": har(entry()), "b": "", "c": ""}))


def test_a_cassette_that_is_too_large_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(cassettes, "MAX_CASSETTE_BYTES", 100)
    with pytest.raises(EnvbuildError, match="passes the limit"):
        read(tmp_path, SESSIONS["vcrpy"])


def test_an_entry_that_is_too_large_costs_only_itself(tmp_path, monkeypatch):
    monkeypatch.setattr(jsonstream, "MAX_ENTRY_BYTES", 50_000)
    monkeypatch.setattr(tnetstring, "MAX_ENTRY_BYTES", 50_000)
    flow = fixtures.tnetstring(fixtures.flows()[0])
    large = "x" * 300_000
    for content in (har(entry(), entry(text=large), entry()), flow + fixtures.tnetstring({"a": large}) + flow):
        capture = read(tmp_path, content)
        assert [each.entry for each in capture.transactions] == [0, 2]
        assert "over the limit" in capture.warnings[0].message


def test_json_with_too_many_values_is_never_built(tmp_path, monkeypatch):
    monkeypatch.setattr(bodies, "MAX_JSON_VALUES", 1000)
    wide = entry(text=b64(b"[" + b"[]," * 1000 + b"0]"), content={"encoding": "base64"})
    capture = read(tmp_path, har(wide, entry(comment=[[]] * 50_000), entry()))
    assert [(each.entry, each.response_body.kind) for each in capture.transactions] == [(0, "unknown"), (2, "json")]
    assert [each.code for each in capture.warnings] == ["damaged-capture", "body-too-large", "malformed-entry"]


def test_endless_junk_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr(builder, "MAX_MALFORMED_ENTRIES", 5)
    with pytest.raises(EnvbuildError, match="more than 5 entries are malformed"):
        read(tmp_path, har(*[0] * 6))
    monkeypatch.setattr(jsonstream, "MAX_HELD_ITEMS", 7)
    assert "passes the limit of 7 items" in read(tmp_path, SESSIONS["evidence"]).warnings[0].message


def test_the_asset_budget_prefers_code_and_counts_equal_bodies_once(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ASSET_BUDGET_BYTES", 5000)
    entries = [
        entry("/large.svg", text="l" * 900, mime="image/svg+xml"),
        entry("/small.svg", text="s" * 100, mime="image/svg+xml"),
        *(entry(f"/app.js?{number}", text="j" * 1000, mime="text/javascript") for number in range(5)),
        entry("/app.css", text="c" * 1000, mime="text/css"),
        entry("/", text="h" * 9000, mime="text/html"),
    ]
    for seed in range(8):
        random.Random(seed).shuffle(entries)
        paths = [write(tmp_path / "a.har", har(*entries[:4])), write(tmp_path / "b.har", har(*entries[4:]))]
        captures, _ = read_captures(paths)
        unknown = [t.path for each in captures for t in each.transactions if t.response_body.kind == "unknown"]
        assert unknown == ["/large.svg"]
        assert [warning.code for each in captures for warning in each.warnings] == ["asset-budget"]
