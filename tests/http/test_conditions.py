"""Entity tags, preconditions, ranges and HEAD (RFC 9110, 8.8, 9.3.2, 13 and 14)."""

import hashlib
import json

import httpx
import pytest

from envbuild.review.verification import verify
from envbuild.testing import serve
from tests.support.traffic import Traffic, client_of

TAGS = {
    "digest": lambda row: f'"{hashlib.md5(json.dumps(row).encode()).hexdigest()}"',
    "weak": lambda row: f'W/"{hashlib.md5(json.dumps(row).encode()).hexdigest()[:12]}"',
    "revision": lambda row: f'"{row["revision"]}"',
}
TONE = bytes(range(256)) * 4


def trees(tag=TAGS["digest"], refusals=(412,), message=lambda key: "stale"):
    traffic, rows = (
        Traffic(),
        [{"id": key, "name": name, "revision": 4 + key} for key, name in enumerate(["Ash", "Elm", "Oak"], 1)],
    )
    traffic.add("GET /api/trees", rows)
    for row, name in zip(rows, ("Alder", "Elder", "Olive"), strict=True):
        path, old = f"/api/trees/{row['id']}", tag(row)
        traffic.add(f"GET {path}", row, told={"etag": old})
        row |= {"name": name, "revision": row["revision"] + 1}
        traffic.add(f"PATCH {path}", row, sent={"name": name}, asked={"if-match": old}, told={"etag": tag(row)})
        for status in refusals:
            error = {"error": "refused", "detail": message(row["id"])}
            traffic.add(
                f"PATCH {path}", error, status, sent={"name": "Yews"}, asked={"if-match": old} if status == 412 else {}
            )
        traffic.add(f"GET {path}", row, told={"etag": tag(row)})
    return traffic


def rename(client, name, tag):
    return client.patch("/api/trees/1", json={"name": name}, headers={"if-match": tag} if tag else {})


@pytest.mark.parametrize("kind", TAGS)
def test_a_tag_changes_with_its_entity_and_guards_a_write(tmp_path, kind):
    client = trees(TAGS[kind]).client(tmp_path)
    old = client.get("/api/trees/1").headers["etag"]
    held = client.get("/api/trees/1", headers={"if-none-match": f'"other", {old}'})
    assert (held.status_code, held.content, held.headers["etag"]) == (304, b"", old)
    assert old == '"5"' if kind == "revision" else old.startswith('W/"' if kind == "weak" else '"')

    new = rename(client, "Yews", old).headers["etag"]
    stale = rename(client, "Pines", old)
    again = client.get("/api/trees/1", headers={"if-none-match": old})

    assert (stale.status_code, stale.json()) == (412, {"error": "refused", "detail": "stale"})
    assert (again.json()["name"], again.headers["etag"]) == ("Yews", new)
    assert [rename(client, name, tag).status_code for name, tag in (("Firs", new), ("Limes", "*"))] == [200, 200]


def test_a_refusal_does_not_speak_of_another_entity(tmp_path):
    stale = rename(trees(message=lambda key: f"tree {key} has changed").client(tmp_path), "Yews", '"old"')
    assert (stale.status_code, stale.json(), stale.headers["x-envbuild-withheld"]) == (
        412,
        {"error": "refused", "detail": None},
        "/detail",
    )


def test_a_stale_write_is_withheld_if_none_was_recorded(tmp_path):
    client = trees(refusals=()).client(tmp_path)
    assert rename(client, "Yews", '"old"').status_code == 501
    assert client.get("/api/trees/1").json()["name"] == "Ash"


@pytest.mark.parametrize(("refusals", "status"), [((412, 428), 428), ((412,), 200)])
def test_a_tag_is_required_only_where_it_was(tmp_path, refusals, status):
    assert rename(trees(refusals=refusals).client(tmp_path), "Yews", None).status_code == status


def test_a_replayed_tag_is_good_until_its_entity_changes(tmp_path):
    client = trees().client(tmp_path, at="session.har")
    recorded = client.get("/api/trees/1").headers["etag"]
    assert recorded == TAGS["digest"]({"id": 1, "name": "Ash", "revision": 5})
    assert [rename(client, name, recorded).status_code for name in ("Pines", "Firs")] == [200, 412]


def test_verify_sends_the_stand_ins_own_tags(tmp_path):
    totals = verify(trees().learned(tmp_path), [tmp_path / "session.har"], by_rule=True).totals
    assert totals["agree"] == totals["calls"]


def test_an_application_that_ignores_if_none_match_is_answered_in_full(tmp_path):
    traffic = Traffic()
    traffic.add("GET /api/motto", {"text": "Ahoy"}, asked={"if-none-match": '"a"'}, told={"etag": '"a"'})
    assert traffic.client(tmp_path).get("/api/motto", headers={"if-none-match": '"a"'}).status_code == 200


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    traffic, told = (
        Traffic(),
        {"accept-ranges": "bytes", "etag": '"v1"', "last-modified": "Sun, 01 Mar 2026 10:00:00 GMT"},
    )
    traffic.add("GET /api/about", {"name": "tones"})
    traffic.add("GET /files/tone.mp3", TONE, kind="audio/mpeg", told=told)
    traffic.add("GET /files/plain.mp3", TONE, kind="audio/mpeg")
    for name, part in (("streamed", TONE), ("begun", TONE[:10])):
        span = f"0-{len(part) - 1}"
        traffic.add(
            f"GET /files/{name}.mp3",
            part,
            206,
            kind="audio/mpeg",
            asked={"range": f"bytes={span}"},
            told={"content-range": f"bytes {span}/1024"},
        )
    traffic.add("HEAD /files/atlas.pdf", kind="application/pdf", told={"content-length": "48213"})
    return traffic.learned(tmp_path_factory.mktemp("files"))


@pytest.mark.parametrize(
    ("name", "headers", "status", "content", "shown"),
    [
        ("tone", {"range": "bytes=10-19"}, 206, TONE[10:20], "bytes 10-19/1024"),
        ("tone", {"range": "bytes=1000-5000"}, 206, TONE[1000:], "bytes 1000-1023/1024"),
        ("tone", {"range": "bytes=1000-"}, 206, TONE[1000:], "bytes 1000-1023/1024"),
        ("tone", {"range": "bytes=-4"}, 206, TONE[-4:], "bytes 1020-1023/1024"),
        ("tone", {"range": "bytes=1024-"}, 416, b"", "bytes */1024"),
        ("tone", {"range": "bytes=-0"}, 416, b"", "bytes */1024"),
        ("tone", {"range": "bytes=9-3"}, 200, TONE, None),
        ("tone", {"range": "bytes=0-1,5-6"}, 200, TONE, None),
        ("tone", {"range": "bytes=0-1", "if-range": '"v1"'}, 206, TONE[:2], "bytes 0-1/1024"),
        ("tone", {"range": "bytes=0-1", "if-range": '"v0"'}, 200, TONE, None),
        ("tone", {"if-modified-since": "Sun, 01 Mar 2026 10:00:00 GMT"}, 304, b"", None),
        ("tone", {"if-modified-since": "Sat, 28 Feb 2026 10:00:00 GMT"}, 200, TONE, None),
        ("tone", {"if-modified-since": "soon"}, 200, TONE, None),
        ("plain", {"range": "bytes=0-1"}, 200, TONE, None),
        ("streamed", {"range": "bytes=5-6"}, 206, TONE[5:7], "bytes 5-6/1024"),
        ("streamed", {}, 200, TONE, None),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_a_part_of_a_file(files, name, headers, status, content, shown):
    answer = client_of(files.sandbox()).get(f"/files/{name}.mp3", headers=headers)
    assert (answer.status_code, answer.content, answer.headers.get("content-range")) == (status, content, shown)


def test_a_part_is_not_served_as_the_whole(files):
    assert client_of(files.sandbox()).get("/files/begun.mp3").status_code == 501


def test_head_states_the_length_of_what_get_would_give(files):
    with serve(files.sandbox()) as url, httpx.Client(base_url=url, trust_env=False) as client:
        lengths = [client.head(f"/files/{name}").headers["content-length"] for name in ("atlas.pdf", "tone.mp3") * 2]
        assert lengths == ["48213", "1024"] * 2
        assert client.get("/files/atlas.pdf").status_code == 501


def test_only_a_type_that_was_seen_to_check_tags_refuses_a_stale_one(tmp_path):
    traffic = trees()
    for key, label in enumerate(["Tall", "Bare"], 1):
        traffic.add(f"GET /api/tags/{key}", {"id": key, "label": label}, told={"etag": f'"a{label}"'})
        traffic.add(
            f"PATCH /api/tags/{key}",
            {"id": key, "label": f"{label}er"},
            sent={"label": f"{label}er"},
            asked={"if-match": f'"a{label}"'},
        )
    assert (
        traffic.client(tmp_path).patch("/api/tags/1", json={"label": "Old"}, headers={"if-match": '"x"'}).status_code
        == 501
    )
