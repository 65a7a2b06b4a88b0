"""How a field gets its value: what few examples justify, what chance explains, and values that encode others."""

import base64
import hashlib
from datetime import datetime, timedelta

import pytest
from jsonpointer import JsonPointer

from envbuild.learn.fields import write_rules
from envbuild.rules.expressions import Const
from tests.support.application import Reply, one, route, slugify
from tests.support.collection import CREATED, HELD, Folders, create, deriving, plain, session
from tests.support.twins import cases, learned

ITEM = "/api/folders/<id>"


def rule_of(lesson, name):
    creating = next(each for each in lesson.environment.model.operations if each.kind == "create")
    return creating.effects[0].set[name]


def test_one_odd_example_does_not_destroy_a_default():
    def make(application, sent):
        usual = f"room {len(sent['title'])}" if sent["title"].startswith("#") else "public"
        return plain(application, {"audience": usual, **sent})

    bodies = [*CREATED, "#staff", {"title": "Spare Keys", "audience": "members"}]
    twins = learned(Folders(make), session(bodies)).twins()
    twins.agree(create("Lamp Oil"), create("Wicks", audience="nobody"))
    twins.withhold(create("#cellar"), "/audience")


def test_a_number_that_one_create_got_unasked_is_the_default():
    held = [{"title": title, "days": 3 + at} for at, title in enumerate(HELD)]
    folders = Folders(lambda application, sent: plain(application, {"days": 30, **sent}), held)
    learned(folders, session([{"title": "Tide Report", "days": 12}, "Floor Keys"])).twins().agree(create("Lamp Oil"))


@pytest.mark.parametrize("name", ["weight", "origin_id"])
def test_zeros_are_a_constant_and_not_a_sum(name):
    folders = Folders(lambda application, sent: plain(application, {"parent_id": None, name: 0, **sent}))
    lesson = learned(folders, session([{"title": title, "parent_id": 11 + at} for at, title in enumerate(CREATED)]))
    assert lesson.environment.model.types["folder"].fields["parent_id"].link == "folder"
    assert rule_of(lesson, name).rule == Const(0)


def test_a_copy_of_a_parents_field_is_not_served_as_the_parent_is_now():
    def make(application, sent):
        parent = next((row for row in application.rows if row["id"] == sent.get("parent_id")), {"title": None})
        return plain(application, {"parent_id": None, **sent, "parent_title": parent["title"]})

    bodies = [{"title": title, "parent_id": 11 + at} for at, title in enumerate(CREATED)]
    calls = [*session(bodies), ("PATCH /api/folders/11", {"title": "Dusk"}), "GET /api/folders"]
    twins = learned(Folders(make), calls).twins()
    twins.agree(create("Lamp Oil", parent_id=14), ("PATCH /api/folders/14", {"title": "Thaw"}), "GET /api/folders/17")


def test_an_address_that_a_key_and_a_slug_both_explain_is_answered_where_they_agree():
    folders = Folders(lambda application, sent: {**sent, "url": f"/f/{slugify(sent['title'])}"}, [], key="uid")
    twins = learned(folders, session([{"title": each, "uid": slugify(each)} for each in CREATED], "uid")).twins()
    twins.agree(create("Lamp Oil", uid="lamp-oil"))
    twins.withhold(create("Candle Wax", uid="fuel"), "/url")


def test_titles_that_equal_their_slugs_do_not_put_a_new_title_raw_into_an_address():
    folders = Folders(deriving("url", lambda title: f"/f/{slugify(title)}/view"), [])
    twins = learned(folders, session(["scratch-pad", "tide-table", "old-mill"])).twins()
    twins.agree(create("lamp-oil"))
    twins.withhold(create("Night Shift"), "/url")


def encoded(text):
    return base64.b64encode(text.encode()).decode()


@cases(
    "key",
    {
        "relay id": lambda number: encoded(f"Folder:{number}"),
        "padded number": lambda number: f"FLD-{number:05}",
    },
)
def test_a_key_that_dresses_up_a_counter_counts_on(key):
    twins = learned(Folders(lambda application, sent: {"id": key(application.count), **sent}), session()).twins()
    twins.agree(create("Lamp Oil"), f"GET {ITEM}", create("Wicks"), "GET /api/folders")


@cases(
    "derive",
    {
        "relay id of the id": lambda row: encoded(f"04:Folder{row['id']}"),
        "digest": lambda row: hashlib.sha256(row["title"].encode()).hexdigest(),
        "digest in an address": lambda row: f"https://pics.test/{hashlib.md5(row['title'].encode()).hexdigest()}?s=8",
        "padded id": lambda row: f"F-{row['id']:06}",
    },
)
def test_an_opaque_value_that_encodes_another_field_is_worked_out(derive):
    def make(application, sent):
        return {**plain(application, sent), "mark": derive(plain(application, sent))}

    learned(Folders(make), session()).twins().agree(create("Lamp Oil"))


def ulid(application):
    number = int(application.now.timestamp() * 1000) << 80 | int(application.token(20), 16)
    return "".join("0123456789ABCDEFGHJKMNPQRSTVWXYZ"[number >> shift & 31] for shift in range(125, -1, -5))


@cases("key", {"ulid": ulid, "object id": lambda each: f"{int(each.now.timestamp()):08x}{each.token(16)}"})
def test_ids_that_begin_with_the_time_sort_by_age(key):
    folders = Folders(lambda application, sent: {"id": key(application), **sent})
    sandbox = learned(folders, session()).environment.sandbox()
    made = [sandbox.call("POST", "/api/folders", json={"title": f"Box {at}"}).json()["id"] for at in range(8)]
    ids = [row["id"] for row in folders.rows] + made
    assert ids == sorted(ids)
    assert len(set(map(len, ids))) == 1


@cases(
    "revision",
    {"counted digest": "{number}-{token}", "weak etag": 'W/"{token}"', "counted etag": 'W/"{number}"'},
)
def test_a_revision_moves_on_with_each_update(revision):
    class Revised(Folders):
        @route("PATCH /api/folders/{key}")
        def change(self, key):
            row = one(self.rows, "id", key, None)
            self.edits = {**getattr(self, "edits", {}), key: getattr(self, "edits", {}).get(key, 1) + 1}
            row.update(self.body, rev=revision.format(number=self.edits[key], token=self.token()))
            return dict(row)

    folders = Revised(lambda each, sent: {**plain(each, sent), "rev": revision.format(number=1, token=each.token())})
    edits = [
        (f"PATCH /api/folders/{key}", {"title": title}) for key, title in [(17, "Dusk"), (17, "Dawn"), (12, "Ice")]
    ]
    twins = learned(folders, [*session(), *edits]).twins()
    twins.agree(
        create("Lamp Oil"), *[(f"PATCH {ITEM}", {"title": each}) for each in ("Tar", "Wax", "Oil")], f"GET {ITEM}"
    )


def test_an_address_is_the_parents_and_a_slug():
    def make(application, sent):
        parent = next((row for row in application.rows if row["id"] == sent.get("parent_id")), {"url": "/wiki"})
        return plain(application, {"parent_id": None, **sent, "url": f"{parent['url']}/{slugify(sent['title'])}"})

    bodies = [{"title": title, "parent_id": key} for title, key in zip(CREATED, (11, 17, 13), strict=True)]
    learned(Folders(make), session(bodies)).twins().agree(
        create("Lamp Oil", parent_id=14), create("Wicks", parent_id=17)
    )


def furnished(application, sent):
    return plain(application, {"note": None, "tags": ["new"], "options": {"lamp": "off"}, **sent})


def test_a_json_patch_sets_removes_and_appends():
    class Patched(Folders):
        @route("PATCH /api/folders/{key}")
        def change(self, key):
            row = one(self.rows, "id", key, None)
            for each in self.body:
                name, *rest = JsonPointer(each["path"]).parts
                row[name] = [*row[name], each["value"]] if rest else each.get("value")
            return Reply(200, dict(row))

    def patch(key, *operations):
        body = [dict(zip(("op", "path", "value"), each, strict=False)) for each in operations]
        return f"PATCH /api/folders/{key}", body

    calls = [
        patch(11, ("replace", "/title", "Dusk")),
        patch(12, ("add", "/note", "by the door"), ("add", "/tags/-", "brass")),
        patch(12, ("remove", "/note"), ("replace", "/title", "Thaw")),
        patch(13, ("add", "/tags/-", "oak")),
    ]
    twins = learned(Patched(furnished), [*session(), *calls]).twins()
    twins.agree(patch(14, ("add", "/tags/-", "tin"), ("replace", "/note", "dented"), ("replace", "/title", "Pans")))
    twins.agree(patch(14, ("remove", "/note")), "GET /api/folders/14")
    twins.withhold(patch(15, ("test", "/title", "North Tower")))


def test_a_merge_patch_merges_objects_and_removes_nulls():
    class Merged(Folders):
        @route("PATCH /api/folders/{key}")
        def change(self, key):
            row = one(self.rows, "id", key, None)
            merged = row["options"] | self.body["options"]
            row["options"] = {name: value for name, value in merged.items() if value is not None}
            return dict(row)

    def merge(key, **options):
        return f"PATCH /api/folders/{key}", {"options": options}

    calls = [*session(), merge(11, door="shut"), merge(11, lamp=None), merge(12, bell="loud", lamp="on")]
    learned(Merged(furnished), calls).twins().agree(merge(13, stove="lit"), merge(13, lamp=None, door="ajar"))


def test_a_put_that_restores_one_default_restores_the_others():
    defaults = {"mode": "auto", "limit": 0}

    class Replaced(Folders):
        @route("PUT /api/folders/{key}")
        def put(self, key):
            one(self.rows, "id", key, None).update(defaults | self.body)
            return self.show(key)

    held = [{"title": title, "mode": "fast", "limit": 16 * at} for at, title in enumerate(HELD)]
    bodies = [{"title": "Tide Report", "mode": "slow", "limit": 32}, *CREATED]
    folders = Replaced(lambda application, sent: plain(application, defaults | sent), held)
    twins = learned(folders, [*session(bodies), ("PUT /api/folders/11", {"title": "Dusk"})]).twins()
    twins.agree(("PUT /api/folders/13", {"title": "Thaw"}))


@pytest.mark.parametrize("has_a_rival", [True, False])
def test_a_rule_that_the_replay_contradicts_gives_way_to_the_next_or_is_withheld(has_a_rival, monkeypatch):
    fit = write_rules.fit

    def misled(task):
        rule = fit(task)
        if task.name != "colour":
            return rule
        task.rivals[:] = [Const("teal"), *([rule] if has_a_rival else [])]
        return Const("red")

    monkeypatch.setattr(write_rules, "fit", misled)
    lesson = learned(Folders(deriving("colour", lambda title: "grey")), session())
    assert rule_of(lesson, "colour").against
    if has_a_rival:
        lesson.twins().agree(create("Lamp Oil"))
    else:
        lesson.twins().withhold(create("Lamp Oil"), "/colour")


def test_a_time_is_the_present_plus_a_sent_lifetime():
    def make(application, sent):
        ends = application.now + timedelta(minutes=sent["minutes"])
        return {"id": application.count, "title": sent["title"], "ends": ends.strftime("%Y-%m-%dT%H:%M:%SZ")}

    bodies = [{"title": title, "minutes": minutes} for title, minutes in zip(CREATED, (5, 90, 20), strict=True)]
    sandbox = learned(Folders(make, []), session(bodies)).environment.sandbox()
    soon, late = (
        sandbox.call("POST", "/api/folders", json={"title": f"Box {n}", "minutes": n}).json() for n in (7, 67)
    )
    gap = datetime.fromisoformat(late["ends"]) - datetime.fromisoformat(soon["ends"])
    assert round(gap / timedelta(minutes=1)) == 60
