"""Keys, composed strings, slugs and templates of a create, and the evidence that must leave them withheld."""

import pytest

from tests.support.application import Refused, route, slugify
from tests.support.collection import CREATED, HELD, Folders, create, deriving, plain, session
from tests.support.twins import cases, learned


def addressed(address):
    def make(application, sent):
        uid = application.token(14)
        return {"uid": uid, "title": sent["title"], "url": address(uid, sent["title"])}

    return make


@cases(
    "key",
    {
        "sequence": lambda application, title: application.count,
        "sequence as text": lambda application, title: str(application.count),
        "prefixed sequence": lambda application, title: f"FLD-{application.count}",
        "uuid": lambda application, title: application.uuid(),
        "token": lambda application, title: application.token(24),
        "prefixed token": lambda application, title: f"fld_{application.token(16)}",
        "slug": lambda application, title: slugify(title),
    },
)
def test_a_created_entity_is_read_changed_and_deleted_by_its_key(key):
    folders = Folders(lambda application, sent: {"id": key(application, sent["title"]), **sent})
    item = "/api/folders/<id>"
    ending = [create("Spare Room"), (f"PATCH {item}", {"title": "Box Room"}), f"DELETE {item}", f"GET {item}"]
    twins = learned(folders, [*session(), *ending]).twins()
    twins.agree(create("Lamp Oil"), f"GET {item}", (f"PATCH {item}", {"title": "Wicks"}), "GET /api/folders")
    twins.agree(f"DELETE {item}", f"GET {item}", "GET /api/folders")


def test_a_key_that_the_client_chooses_is_kept():
    bodies = [{"code": f"{title[:3].upper()}{len(title)}", "title": title} for title in HELD + CREATED]
    folders = Folders(lambda application, sent: dict(sent), bodies[:6], key="code")
    twins = learned(folders, session(bodies[6:], "code")).twins()
    twins.agree(create("Lamp Oil", code="ZED9"), "GET /api/folders/ZED9")


def test_a_field_left_out_gets_its_default():
    folders = Folders(lambda application, sent: plain(application, {"colour": "grey", "pinned": False, **sent}))
    bodies = [{"title": "Tide Report", "colour": "red"}, "Floor Keys", {"title": "Blue Kettle", "pinned": True}]
    twins = learned(folders, session(bodies)).twins()
    twins.agree(create("Lamp Oil"), create("Wicks", colour="teal", pinned=True))


def test_a_value_that_varies_without_a_cause_is_not_a_constant():
    folders = Folders(deriving("weight", lambda title: sum(map(ord, title)) % 89))
    learned(folders, session()).twins().withhold(create("Lamp Oil"), "/weight")


@pytest.mark.parametrize("titles", [CREATED[:1], CREATED], ids=["one create", "three creates"])
def test_a_string_of_the_id_and_another_field_is_composed(titles):
    folders = Folders(addressed(lambda uid, title: f"/dashboards/f/{uid}/{slugify(title)}"), key="uid")
    learned(folders, session(titles, "uid")).twins().agree(create("Lamp Oil Stock"), "GET /api/folders/<uid>")


def test_a_string_of_the_id_alone_is_a_template_even_when_a_title_matches_its_text():
    folders = Folders(addressed(lambda uid, title: f"/dashboards/f/{uid}/overview"), key="uid")
    learned(folders, session(["Overview"], "uid")).twins().agree(create("Lamp Oil Stock"))


@pytest.mark.parametrize("spelling", ["and", ""], ids=["as a word", "dropped"])
@cases(
    ("held", "titles"),
    {"from a call": (HELD, ["Salt & Pepper", *CREATED]), "from a held entity": ([*HELD, "Nuts & Bolts"], CREATED)},
)
def test_a_slug_learns_how_an_ampersand_is_spelled(held, titles, spelling):
    folders = Folders(deriving("slug", lambda title: slugify(title, ampersand=spelling)), held)
    learned(folders, session(titles)).twins().agree(create("Fish & Chips"))


def test_an_ampersand_that_nothing_shows_is_withheld_for_that_title_only():
    twins = learned(Folders(deriving("slug", lambda title: slugify(title, ampersand="and"))), session()).twins()
    twins.withhold(create("Fish & Chips"), "/slug")
    twins.agree(create("Lamp Oil"))


def test_held_entities_that_spell_an_ampersand_both_ways_leave_no_rule_for_it():
    spell = deriving("slug", lambda title: slugify(title, ampersand="and" if "Nuts" in title else ""))
    twins = learned(Folders(spell, [*HELD, "Nuts & Bolts", "Pots & Pans"]), session()).twins()
    twins.withhold(create("Fish & Chips"), "/slug")


def keyed_by_slug(application, sent):
    return {"id": slugify(sent["title"]), "title": sent["title"]}


def keyed_by_handle(application, sent):
    return {"id": sent["handle"], "title": sent["title"]}


AMBIGUOUS = {"title": "Blue Kettle", "handle": "blue-kettle"}
TELLING = [{"title": title, "handle": f"box-{title[:3].lower()}"} for title in HELD]


@pytest.mark.parametrize("make", [keyed_by_slug, keyed_by_handle])
def test_an_id_that_equals_the_slug_is_told_apart_by_a_later_create(make):
    twins = learned(Folders(make, []), session([AMBIGUOUS, *TELLING[:2]])).twins()
    twins.agree(create("Lamp Oil", handle="fuel"))


@pytest.mark.parametrize("make", [keyed_by_slug, keyed_by_handle])
def test_an_id_that_equals_the_slug_is_told_apart_by_held_entities(make):
    learned(Folders(make, TELLING), session([AMBIGUOUS])).twins().agree(create("Lamp Oil", handle="fuel"))


@pytest.mark.parametrize("make", [keyed_by_slug, keyed_by_handle])
def test_an_id_that_equals_the_slug_is_withheld_until_it_is_told_apart(make):
    learned(Folders(make, []), session([AMBIGUOUS])).twins().withhold(create("Lamp Oil", handle="fuel"), "/id")


def test_an_id_that_equals_the_slug_in_one_create_is_the_slug_only_if_held_ids_are():
    recorded, asked = session(CREATED[:1]), create("Lamp Oil")
    learned(Folders(keyed_by_slug), recorded).twins().agree(asked)
    learned(Folders(keyed_by_slug, []), recorded).twins().withhold(asked, "/id")

    def keyed_by_chance(application, sent):
        return {"id": "bakelite" if sent["title"] == "Bakelite" else application.token(12), **sent}

    learned(Folders(keyed_by_chance), session(["Bakelite"])).twins().never_wrong(asked)


def shelved(shelf):
    return lambda application, sent: {
        **plain(application, sent),
        "path": f"/{shelf(sent['title'])}/{application.count}",
    }


def test_a_template_that_later_creates_bear_out_is_served():
    learned(Folders(shelved(lambda title: "shelf"), []), session()).twins().agree(create("Lamp Oil"))


@pytest.mark.parametrize("held", [[], HELD], ids=["nothing held", "held entities that fit it"])
def test_a_template_that_a_later_create_answers_otherwise_is_withheld(held):
    folders = Folders(shelved(lambda title: "annex" if title == CREATED[-1] else "shelf"), held)
    learned(folders, session()).twins().withhold(create("Lamp Oil"), "/path")


def test_a_slug_that_no_rename_showed_is_not_assumed_to_follow_the_title():
    twins = learned(
        Folders(deriving("slug", slugify)), [*session(), ("PATCH /api/folders/17", {"title": "Morning Tide Report!"})]
    ).twins()
    twins.never_wrong(("PATCH /api/folders/12", {"title": "Candle Wax"}))


def test_a_stored_slug_survives_a_rename():
    renames = [(f"PATCH /api/folders/{number}", {"title": title}) for number, title in [(17, "Dusk"), (12, "Thaw")]]
    twins = learned(Folders(deriving("slug", slugify)), [*session(), *renames]).twins()
    twins.agree(create("Lamp Oil"), ("PATCH /api/folders/<id>", {"title": "Candle Wax"}), "GET /api/folders/<id>")


def test_a_taken_slug_gets_the_next_suffix():
    def make(application, sent):
        slugs = (slugify(sent["title"]) + suffix for suffix in ("", "-2", "-3", "-4"))
        taken = [row["slug"] for row in application.rows]
        return {**plain(application, sent), "slug": next(slug for slug in slugs if slug not in taken)}

    twins = learned(Folders(make), session([*CREATED, "Blue Kettle"])).twins()
    twins.agree(create("North Tower"), create("North Tower"), create("Lamp Oil"))
    learned(Folders(make), session()).twins().never_wrong(create("Lamp Oil"), create("North Tower"))


@cases(
    ("kept", "held", "recorded", "asked"),
    {
        "padded": (lambda text: f"{float(text):.2f}", "2.50", ["4.50", "3.00", "7.25"], "19"),
        "as sent": (str, "1.2", ["1.10", "2.0", "3.14"], "7"),
    },
)
def test_an_amount_keeps_its_decimal_places(kept, held, recorded, asked):
    def make(application, sent):
        return {**plain(application, sent), "amount": kept(sent["amount"])}

    folders = Folders(make, [{"title": title, "amount": held} for title in HELD])
    bodies = [{"title": title, "amount": amount} for title, amount in zip(CREATED, recorded, strict=True)]
    learned(folders, session(bodies)).twins().agree(create("Lamp Oil", amount=asked))


def test_a_word_that_one_create_got_unasked_is_the_default():
    held = [{"title": title, "mode": ("fast", "slow")[at % 2]} for at, title in enumerate(HELD)]
    folders = Folders(lambda application, sent: plain(application, {"mode": "idle", **sent}), held)
    bodies = [{"title": "Tide Report", "mode": "fast"}, "Floor Keys", {"title": "Blue Kettle", "mode": "slow"}]
    learned(folders, session(bodies)).twins().agree(create("Lamp Oil"))


def test_a_post_to_a_collection_creates_though_it_sends_the_id_and_answers_200():
    class Quiet(Folders):
        @route("POST /api/folders")
        def create(self):
            return super().create().body

    bodies = [{"id": slugify(title)[::-1], "title": title} for title in HELD + CREATED]
    twins = learned(Quiet(lambda application, sent: dict(sent), bodies[:6]), session(bodies[6:])).twins()
    twins.agree(create("Lamp Oil", id="wick"), "GET /api/folders/wick", "GET /api/folders")


def test_a_view_that_leaves_out_nulls_does_not_make_them_absent_elsewhere():
    class Terse(Folders):
        @route("GET /api/folders")
        def index(self):
            return [{name: value for name, value in row.items() if value is not None} for row in self.rows]

    held = [{"title": title, "note": title.upper() if at % 2 else None} for at, title in enumerate(HELD)]
    calls = ["GET /api/folders", "GET /api/folders/11", "GET /api/folders/12"]
    learned(Terse(plain, held), calls).twins().agree("GET /api/folders/13", "GET /api/folders")


def test_a_credential_that_an_entity_held_is_withheld_rather_than_served_as_its_stand_in():
    folders = Folders(lambda application, sent: {**plain(application, sent), "share_token": application.token()})
    learned(folders, session()).twins().withhold("GET /api/folders/11", "/share_token")


def spelled_both_ways(field, derive):
    ways = iter(["and", "", "and", "", "and"])

    def make(application, sent):
        made = {"uid": application.token(14), **sent}
        return {**made, field: derive(made["uid"], slugify(sent["title"], ampersand=next(ways, "and")))}

    return Folders(make, ["Salt & Tar", "Rope & Sail", "Old Mill Road", "North Tower"], key="uid")


@pytest.mark.parametrize("recorded", ["Blue Kettle", "Nets & Lines"])
@cases(("field", "derive"), {"slug": ("slug", lambda uid, slug: slug), "address": ("url", "/f/{}/{}".format)})
def test_held_entities_that_spell_both_ways_leave_no_rule_from_the_sent_title(field, derive, recorded):
    twins = learned(spelled_both_ways(field, derive), session([recorded], "uid")).twins()
    twins.withhold(create("Oil & Wicks"), f"/{field}")


def test_an_address_is_composed_as_the_held_ones_are_when_one_title_was_created_twice():
    def make(application, sent):
        slug, taken = slugify(sent["title"]), [row["uid"] for row in application.rows]
        uid = f"{slug}-2" if slug in taken else slug
        return {"id": application.count, "uid": uid, **sent, "url": f"/f/{uid}/{slug}"}

    learned(Folders(make, key="uid"), session(["Blue Kettle"] * 2, "uid")).twins().agree(create("Lamp Oil"))


def test_a_value_that_a_create_refuses_is_withheld_in_an_update():
    def make(application, sent):
        if not sent["title"]:
            raise Refused(422, {"title": ["can't be blank"]})
        return plain(application, sent)

    calls = [*session(), create(""), ("PATCH /api/folders/12", {"title": "Thaw"}), "GET /api/folders/12"]
    sandbox = learned(Folders(make), calls).environment.sandbox()
    assert sandbox.call("PATCH", "/api/folders/13", json={"title": "Dusk"}).status == 200
    assert sandbox.call("PATCH", "/api/folders/13", json={"title": ""}).source == "withheld"


def test_a_toggle_that_was_recorded_once_also_turns_off():
    class Starred(Folders):
        @route("POST /api/folders/{key}/toggle")
        def toggle(self, key):
            row = next(row for row in self.rows if str(row["id"]) == key)
            row["starred"] = not row["starred"]
            return dict(row)

    folders = Starred(lambda application, sent: {**plain(application, sent), "starred": False})
    twins = learned(folders, [*session(), "POST /api/folders/12/toggle", "GET /api/folders/12"]).twins()
    twins.agree("POST /api/folders/13/toggle", "POST /api/folders/13/toggle")
