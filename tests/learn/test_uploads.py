"""An uploaded file can be downloaded again, byte for byte, where the recordings show that."""

from dataclasses import replace

import pytest

import envbuild
from tests.support.application import ORIGIN, Application, Reply, route
from tests.support.twins import cases
from tests.support.uploads import Archive, Bucket, File, Follow, Send, Shelf, file_twins

MAP = File("map.png", "image/png", b"\x89PNG\r\n\x1a\n\x00\xff north by north")
LOG = File("log.txt", "text/plain", b"day one\r\nday two\n")
ROWS = File("rows.json", "application/json", b'[{"id": 1, "name": "Tea"},  {"id": 2, "name": "Jam"}]')
OLD = File("old.png", "image/png", b"\x89PNG\x00\xfe from before")
OLDER = File("older.json", "application/json", b'{"id": 3,  "name": "from before"}')
PLAN = File("plan.pdf", "application/pdf", b"%PDF\x00\xe9 brand new")
CONTENT = "GET /api/docs/<id>/content"
CONTENTS = {
    "every byte": File("all.bin", "application/octet-stream", bytes(range(256)) * 2000),
    "empty": File("none.txt", "text/plain", b""),
    "line ends": File("ends.txt", "text/plain", b"\r\n--fenc\r\n\n\r\r\n"),
    "JSON": File("call.json", "application/json", b'{"jsonrpc": "2.0",   "method": "a", "n": 1.50}'),
    "Latin-1": File("menu.txt", "text/plain", "caf\xe9".encode("latin-1")),
}


def form(file, line="POST /api/docs"):
    return Send(line, {"title": f"About {file.name[::-1]}", "file": file})


def raw(file):
    return Send(f"POST /api/docs?name={file.name}", file)


def put(file, folder=""):
    return Send(f"PUT /files/{folder}{file.name}", file)


def recorded(upload=form, download=CONTENT):
    trips = [call for file in (MAP, LOG, ROWS) for call in (upload(file), "GET /api/docs/<id>", download)]
    return ["GET /api/docs", *trips, "DELETE /api/docs/<id>", download, "GET /api/docs/<id>"]


@pytest.mark.parametrize("upload", [form, raw])
def test_any_bytes_come_back_with_their_type_name_size_and_digest(upload):
    twins = file_twins(Archive(), recorded(upload))
    for file in CONTENTS.values():
        twins.agree(upload(file), CONTENT, "GET /api/docs/<id>")
    twins.agree("GET /api/docs/11/content", "DELETE /api/docs/11", "GET /api/docs/11/content")


@cases(
    "address",
    {
        "a token and the name": "/media/{token}/{name}",
        "the id and the name": "/media/{id}/{name}",
        "the digest and the name": "/media/{md5}/{name}",
        "with the origin": ORIGIN + "/media/{token}/{name}",
        "a route of the entity": "/api/docs/{id}/content",
    },
)
def test_a_file_is_at_the_address_that_its_entity_gives(address):
    twins = file_twins(Archive(address), recorded(download=Follow("url")))
    twins.agree(form(PLAN), Follow("url"), form(replace(MAP, content=b"another map")), Follow("url"))
    twins.agree("DELETE /api/docs/<id>", Follow("url"))


@cases("download", {"the id in the query": "GET /download?id=<id>", "a switch": "GET /api/docs/<id>?download=1"})
def test_a_download_is_asked_for_in_the_query(download):
    file_twins(Archive(), recorded(download=download)).agree(form(PLAN), download, "GET /api/docs/<id>")


@cases("address", {"stored": "/media/{token}/{name}", "computed": "/media/{id}/{name}"})
def test_a_name_with_a_space_has_an_address_once_one_was_recorded(address):
    calls, spaced = recorded(download=Follow("url")), form(replace(PLAN, name="new plan.pdf"))
    file_twins(Archive(address), calls).withhold(spaced, "/url")
    twins = file_twins(Archive(address), [*calls, form(replace(OLD, name="old map.png")), Follow("url")])
    twins.agree(spaced, Follow("url"))


def test_an_upload_that_gives_only_an_address_can_be_fetched_there():
    calls = [call for file in (MAP, LOG, ROWS) for call in (Send("POST /upload", {"file": file}), Follow("url"))]
    file_twins(Bucket(), calls).agree(Send("POST /upload", {"file": PLAN}), Follow("url"))


def test_one_address_holds_the_last_file():
    calls = [call for file in (MAP, LOG) for call in (Send("PUT /files/avatar", file), "GET /files/avatar")]
    file_twins(Bucket(statuses=(204, 204)), calls).agree(Send("PUT /files/avatar", PLAN), "GET /files/avatar")


def test_a_put_that_answers_alike_makes_and_replaces():
    again = replace(MAP, content=b"\xff south")
    calls = [call for file in (MAP, LOG, again) for call in (put(file), f"GET /files/{file.name}")]
    twins = file_twins(Bucket(statuses=(200, 200)), calls)
    twins.agree(put(PLAN), "GET /files/plan.pdf", put(replace(PLAN, content=b"%PDF 2")), "GET /files/plan.pdf")


def test_a_list_shows_the_files_that_were_put():
    trips = [call for file in (MAP, LOG, ROWS) for call in (put(file), f"GET /files/{file.name}", "GET /files")]
    twins = file_twins(Bucket(held=[OLD]), ["GET /files", *trips])
    twins.agree(put(PLAN), "GET /files/plan.pdf", "GET /files")


def test_an_entity_has_two_files():
    cover = "GET /api/docs/<id>/cover"
    covers = [(form(file, f"POST /api/docs/{key}/cover"), cover) for key, file in ((11, OLD), (12, OLDER))]
    twins = file_twins(Shelf(), [*recorded(), *covers[0], *covers[1]])
    twins.agree(form(PLAN), form(MAP, "POST /api/docs/<id>/cover"), cover, CONTENT)


def test_a_file_sent_below_an_entity_may_have_replaced_its_own():
    versions = [form(OLD, "POST /api/docs/11/versions"), form(OLDER, "POST /api/docs/12/versions")]
    twins = file_twins(Shelf(), [*recorded(), *versions])
    twins.agree(form(PLAN), CONTENT, form(MAP, "POST /api/docs/<id>/versions"))
    twins.withhold(CONTENT)


def test_an_address_that_no_answer_gives_is_made_of_the_fields():
    twins = file_twins(Archive(), recorded(download="GET /media/<id>/<filename>"))
    twins.agree(form(PLAN), "GET /media/11/plan.pdf", form(OLD), "GET /media/12/old.png")
    twins.withhold("GET /media/11/other.pdf")


def test_a_recorded_upload_is_not_there_before_it_is_made():
    twins = file_twins(Archive("/media/{id}/{name}"), recorded(download=Follow("url")))
    twins.agree("GET /media/11/map.png")


def test_static_files_beside_the_uploads_stay_as_recorded():
    calls = ["GET /media/theme/logo.png", *recorded(download=Follow("url"))]
    twins = file_twins(Archive("/media/{token}/{name}"), calls)
    twins.agree(form(PLAN), Follow("url"), "GET /media/theme/logo.png")
    twins.withhold("GET /media/theme/other.png")


@pytest.mark.parametrize("tells", [False, True])
@cases("folders", {"flat": ("", "", "", ""), "in folders": ("a/", "b/c/", "", "x/y/z/")})
def test_a_file_is_where_it_was_put(folders, tells):
    trips = [
        (put(file, at), f"GET /files/{at}{file.name}") for file, at in zip((MAP, LOG, ROWS), folders, strict=False)
    ]
    again = [put(replace(MAP, content=b"\xff south"), folders[0]), trips[0][1]]
    calls = ["GET /files/old.png", *(call for trip in trips for call in trip), *again]
    twins = file_twins(Bucket(tells, [OLD]), [*calls, "DELETE /files/rows.json", "GET /files/rows.json"])
    for file in CONTENTS.values():
        twins.agree(put(file, folders[3]), f"GET /files/{folders[3]}{file.name}")
    twins.agree("GET /files/old.png", put(replace(OLD, content=b"newer")), "GET /files/old.png")
    twins.agree("DELETE /files/old.png", "GET /files/old.png")


@cases(
    "replacing",
    {
        "by a form": lambda file: form(file, "PATCH /api/docs/<id>"),
        "by its bytes": lambda file: Send("PUT /api/docs/<id>/content", file),
    },
)
def test_a_file_is_replaced(replacing):
    again = [replacing(replace(MAP, content=b"\xff south")), CONTENT, "GET /api/docs/<id>"]
    calls = [*recorded(), form(MAP), *again, form(OLD), replacing(replace(OLD, content=b"\xfe new")), *again[1:]]
    twins = file_twins(Archive(), calls)
    twins.agree(form(OLD), replacing(replace(OLD, content=b"newer")), CONTENT, "GET /api/docs/<id>")


def test_a_file_follows_its_entity_made_without_one():
    make, fill = ("POST /api/docs", {"title": "Plans"}), "PUT /api/docs/<id>/content"
    calls = [make, CONTENT, Send(fill, MAP), CONTENT, ("POST /api/docs", {"title": "Logs"}), Send(fill, LOG), CONTENT]
    twins = file_twins(Archive(), calls)
    twins.agree(("POST /api/docs", {"title": "Menus"}), Send(fill, PLAN))
    assert twins.compare(CONTENT).answer.body == PLAN.content
    twins.agree(make, CONTENT)


def test_a_size_that_was_never_read_after_a_replacement_is_withheld():
    twins = file_twins(Archive(), [*recorded(), form(MAP), Send("PUT /api/docs/<id>/content", OLD), CONTENT])
    twins.agree(form(MAP), Send("PUT /api/docs/<id>/content", replace(MAP, content=b"x")))
    assert twins.compare(CONTENT).answer.body == b"x"
    twins.withhold("GET /api/docs/<id>", "/size")


def test_each_of_several_files_in_one_call_comes_back():
    def several(*files):
        return Send("POST /api/docs", {"files": list(files)})

    calls = [several(MAP, LOG), several(ROWS, OLD), *(f"GET /api/docs/{key}/content" for key in range(11, 15))]
    twins = file_twins(Archive(), [*calls, "GET /api/docs"])
    twins.agree(several(PLAN, replace(PLAN, content=PLAN.content[::-1])))
    twins.agree("GET /api/docs/11/content", "GET /api/docs/12/content")


@cases("download", {"by its route": CONTENT, "by its address": Follow("url")})
def test_files_from_before_the_captures_are_served_while_they_last(download):
    rename = ("PATCH /api/docs/11", {"title": "Renamed"})
    earlier = ["GET /api/docs/11", rename, download, "GET /api/docs/12", download]
    twins = file_twins(Archive("/media/{token}/{name}", [PLAN, OLD, OLDER]), [*recorded(download=download), *earlier])
    twins.agree("GET /api/docs/12", download, "GET /api/docs/11", download, rename, download)
    twins.agree("DELETE /api/docs/11", download, "GET /api/docs/10")
    twins.withhold(download)


def shrink(file):
    return replace(file, content=file.content[:9]) if file.type == "image/png" else file


@cases("download", {"by its route": CONTENT, "by its address": Follow("url")})
@cases("store", {"pictures": shrink, "everything": lambda file: replace(file, content=file.content.upper())})
def test_an_application_that_changes_what_it_stores_is_withheld(store, download):
    twins = file_twins(Archive("/media/{id}/{name}", store=store), recorded(download=download))
    twins.never_wrong(form(replace(MAP, content=b"\x89PNG another picture")))
    twins.withhold(download)


@cases("after", {"seen to change it": [CONTENT], "never followed by a download": []})
def test_an_action_loses_the_file_unless_it_was_seen_to_keep_it(after):
    rotations = ["POST /api/docs/11/rotate", "POST /api/docs/12/rotate", "GET /api/docs/12"]
    twins = file_twins(Archive(), [*recorded(), *rotations, *after])
    twins.agree(form(PLAN), CONTENT)
    twins.never_wrong("POST /api/docs/<id>/rotate")
    twins.withhold(CONTENT)


@cases(
    "file",
    {
        "a name that could end the header": replace(PLAN, name="a%0d%0a;b\u00e9.pdf"),
        "a type that its extension contradicts": replace(PLAN, type="text/csv"),
    },
)
def test_a_header_that_the_recordings_leave_open_is_left_out(file):
    twins = file_twins(Archive(), recorded())
    twins.compare(form(file))
    comparison = twins.compare(CONTENT)
    assert (comparison.outcome, comparison.answer.body) == ("withheld", file.content)


def test_a_file_is_part_of_the_state():
    twins = file_twins(Archive(), recorded())
    link = replace(LOG, content=f"see {ORIGIN}/api".encode())
    twins.agree(form(link))
    sandbox, download = twins.sandbox, envbuild.Request("GET", "/api/docs/11/content", origin="http://localhost:1")
    state = sandbox.state()
    sandbox.reset()
    assert sandbox.handle(download).status == 404
    sandbox.load_state(state)
    assert sandbox.handle(download).body == link.content
    state["entities"]["doc"][-1]["fields"]["stored_file"]["base64"] = "not base64"
    sandbox.load_state(state)
    assert sandbox.handle(download).source == "withheld"


def test_the_last_state_holds_the_recorded_uploads():
    sandbox = file_twins(Archive(), recorded(), start="last").sandbox
    assert sandbox.call("GET", "/api/docs/11/content").body == MAP.content


class Pastes(Application):
    def __init__(self):
        self.texts = []

    @route("POST /pastes")
    def create(self):
        self.texts.append(self.body.content)
        return Reply(201, {"id": len(self.texts), "text": self.body.content.decode()})

    @route("GET /pastes/{id}/raw")
    def text(self, key):
        return Reply(200, self.texts[int(key) - 1], {"content-type": "text/plain"})


def test_a_text_that_the_entity_shows_stays_a_field():
    def paste(text):
        return Send("POST /pastes", replace(LOG, content=text))

    calls = [
        call for text in (b"tea for two", b"jam today", b"no scones") for call in (paste(text), "GET /pastes/<id>/raw")
    ]
    file_twins(Pastes(), calls).agree(paste(b"brand new words"))
