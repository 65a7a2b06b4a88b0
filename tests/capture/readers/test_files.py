"""Files and folders as people save them, and bad ones."""

import gzip
import json

import pytest

from envbuild.capture.read import read_capture, read_captures
from envbuild.errors import EnvbuildError
from tests.capture.readers.fixtures import JSON, SESSIONS, entry, har, read, session_har, write, zipped

CLEAN = session_har(indent=1)


SAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "utf-16-without-bom": lambda text: text.encode("utf-16-le"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "gzip": lambda text: gzip.compress(text.encode("utf-16")),
    "zip": lambda text: zipped({"a/Capture": text, "README.md": "hi", "__MACOSX/a/._Capture.har": "\0"}),
}


@pytest.mark.parametrize("save", SAVED)
@pytest.mark.parametrize("name", ["har", "evidence", "imprint-stream", "vcrpy"])
def test_a_saved_file_equals_the_clean_one(tmp_path, name, save):
    text = CLEAN if name == "har" else SESSIONS[name]
    assert read(tmp_path, SAVED[save](text)) == read(tmp_path, text)


def test_a_file_saved_in_another_encoding_is_not_misread(tmp_path):
    content = har(entry(text='"thé"', content={"size": -1}), entry("/thé"), entry()).encode("cp1252")
    capture = read(tmp_path, content)
    assert [each.response_body.data for each in capture.transactions] == [None, {"id": 1}]
    assert [each.code for each in capture.warnings] == ["body-damaged", "malformed-entry"]


def test_a_folder_may_hold_other_things_and_copies(tmp_path):
    folder = tmp_path / "mes données"
    write(folder / "Café.HAR", CLEAN)
    write(folder / "Café (1).har.gz", gzip.compress(CLEAN.encode()))
    write(folder / "earlier export.har", har(json.loads(CLEAN)["log"]["entries"][0]))
    others = {"README.md": "# hi", ".DS_Store": "\0", "s.json": '{"start_url":1,"actions":[]}', "empty.txt": ""}
    for name, content in others.items():
        write(folder / name, content)
    captures, warnings = read_captures([folder, folder / "Café.HAR"])
    assert [(each.path.name, len(each.transactions)) for each in captures] == [("Café.HAR", 2)]
    assert [each.code for each in warnings] == ["duplicate-capture"] * 2


def test_names_depend_neither_on_argument_order_nor_on_location(tmp_path):
    def names(folders):
        for path, second in zip(folders, (0, 9), strict=True):
            write(tmp_path / path / "s.har", har(entry(f"/{second}", at=second)))
        paths = [tmp_path / path for path in folders]
        results = [[each.transactions for each in read_captures(order)[0]] for order in (paths, paths[::-1])]
        assert results[0] == results[1]
        return [(each.capture, each.path) for (each,) in results[0]]

    assert names(["a", "b"]) == names(["z/deep", "c"]) == [("s.har", "/0"), ("s.har~2", "/9")]


BAD = [
    ("", "is empty"),
    (" \n", "is empty"),
    ("<html>", "not a capture in any known format"),
    ("// saved on Monday\n" + CLEAN, "text stands before its JSON"),
    ('{"entries": []}', "no HAR `log`"),
    ('{"log": {}}', "no `entries`"),
    (har(), "has no entries"),
    (CLEAN[:120], "cut short at line"),
    (har(entry("data:,x")), "not HTTP: 1"),
    (har(entry(text=None), entry(text=None)), "none of its 2 responses has a body"),
    (har(entry(text="")), "has a body"),
    ('{"start_url": {}, "actions": []}', "a scenario, not a capture"),
    ('{"log": {"entries": [' + "[" * 100_000, "nests too deeply"),
    (b"\x1f\x8bnonsense", "gzip content is empty or damaged"),
    (zipped({"har.har": CLEAN})[:-30], "zip archive is damaged"),
    (zipped({"notes.txt": "hi"}), "holds no capture"),
    (None, "no such file"),
]


@pytest.mark.parametrize(("content", "cause"), BAD, ids=[cause for _, cause in BAD])
def test_a_bad_file_is_an_error_alone_and_a_warning_among_good_ones(tmp_path, content, cause):
    bad = tmp_path / "bad.har" if content is None else write(tmp_path / "bad.har", content)
    with pytest.raises(EnvbuildError) as raised:
        read_captures([bad])
    assert cause in raised.value.message
    assert str(bad) in raised.value.message
    assert raised.value.help
    good = write(tmp_path / "good.har", CLEAN)
    captures, warnings = read_captures([bad, good] if content is None else [tmp_path])
    assert [each for capture in captures for each in capture.transactions] == read_capture(good).transactions
    assert [(each.file, each.message) for each in warnings] == [(str(bad), raised.value.message)]


def test_a_broken_json_capture_in_a_folder_is_reported(tmp_path):
    write(tmp_path / "good.har", CLEAN)
    write(tmp_path / "run.json", '{"evidence_id": "ev_1", "opera')
    assert ["cut short" in each.message for each in read_captures([tmp_path])[1]] == [True]


def test_a_folder_without_captures_names_the_formats(tmp_path):
    with pytest.raises(EnvbuildError, match="found no capture") as raised:
        read_captures([write(tmp_path / "README.md", "hi").parent])
    assert "mitmproxy" in raised.value.help


def test_answers_known_to_be_empty_are_usable(tmp_path):
    captures, _ = read_captures([write(tmp_path / "a.har", har(entry(method="DELETE", status=204, text=None)))])
    assert len(captures[0].transactions) == 1


def test_reading_resumes_after_an_entry_that_is_not_json(tmp_path):
    headers = {"A": "1", "B": '},{"request":1,"response":1}'}
    content = har(entry("/a"), entry("/b", status=299, sent=headers), entry("/c")).replace("299", "two")
    capture = read(tmp_path, content)
    assert [(each.entry, each.path) for each in capture.transactions] == [(0, "/a"), (2, "/c")]
    assert capture.skipped == {"malformed entry": 1}


def test_a_gzip_file_cut_short_keeps_its_complete_entries(tmp_path):
    packed = gzip.compress(har(*(entry(f"/{number}", at=number) for number in range(500))).encode())
    capture = read(tmp_path, packed[: len(packed) // 2])
    assert 100 < len(capture.transactions) < 400
    assert "cut short" in capture.warnings[0].message


def attached(name):
    return har(
        entry(method="POST", text="", content={"_file": name}, post={"mimeType": JSON, "text": "", "_file": name})
    )


@pytest.mark.parametrize("packed", [False, True])
def test_attached_bodies_win_over_empty_text(tmp_path, packed):
    write(tmp_path / "b.json", "[1]")
    content = zipped({"in/har.har": attached("b.json"), "in/b.json": "[2]"}) if packed else attached("b.json")
    (transaction,) = read(tmp_path, content).transactions
    assert transaction.request_body.data == transaction.response_body.data == ([2] if packed else [1])


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("name", ["../outside.json", "..\\outside.json", "ABSOLUTE", "link.json", "gone.json", "a\0"])
def test_an_attached_body_is_never_read_from_outside(tmp_path, name, packed):
    outside = write(tmp_path / "outside.json", "[1]")
    content = attached(str(outside) if name == "ABSOLUTE" else name)
    path = write(tmp_path / "in" / "a.har", zipped({"har.har": content}) if packed else content)
    (tmp_path / "in" / "link.json").symlink_to(outside)
    capture = read_capture(path)
    assert capture.transactions[0].response_body.kind == "unknown"
    assert [each.code for each in capture.warnings] == ["body-file-missing"]


def test_a_trace_archive_finds_its_resources(tmp_path):
    line = json.dumps({"type": "resource-snapshot", "snapshot": entry(text=None, content={"_sha1": "ab.json"})})
    archive = zipped({"trace.trace": '{"type":"context-options"}', "trace.network": line, "resources/ab.json": "[1]"})
    assert [each.response_body.data for each in read(tmp_path, archive).transactions] == [[1]]
