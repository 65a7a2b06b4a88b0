"""Changes that the recording shows only late, from another side, or in few calls."""

from tests.support.application import ORIGIN, Application, Refused, Reply, one, only, route
from tests.support.recorder import Call
from tests.support.twins import learned


class Club(Application):
    """People are put in teams. Both show the link, and only a team is written."""

    def __init__(self):
        self.people = [{"id": 11 + at, "name": name} for at, name in enumerate(("Ines", "Bruno", "Chidi", "Dara"))]
        self.teams = [{"id": 1, "name": "Oars", "members": [11]}, {"id": 2, "name": "Sails", "members": []}]

    @route("GET /people")
    def everyone(self):
        return [self.person(each["id"]) for each in self.people]

    def person(self, key):
        held = one(self.people, "id", key, {})
        return held | {"teams": [each["id"] for each in self.teams if held["id"] in each["members"]]}

    @route("PATCH /people/{id}")
    def rename(self, key):
        one(self.people, "id", key, {}).update(self.body)
        return self.person(key)

    @route("GET /teams/{id}")
    def team(self, key):
        held = one(self.teams, "id", key, {})
        return held | {"members": [one(self.people, "id", each, {}) for each in held["members"]]}

    @route("GET /teams")
    def index(self):
        return [self.team(each["id"]) for each in self.teams]

    @route("PUT /teams/{team}/people/{person}")
    def join(self, team, person):
        one(self.teams, "id", team, {})["members"].append(int(person))
        return Reply(204)


def test_the_end_of_a_link_that_is_never_written_follows_the_other():
    joins = ["PUT /teams/2/people/12", "GET /teams", "PUT /teams/2/people/11", "GET /teams"]
    renames = [("PATCH /people/12", {"name": "Bru"}), ("PATCH /people/14", {"name": "Dee"})]
    twins = learned(Club(), ["GET /people", "GET /teams", *joins, *renames, "GET /people"]).twins()
    twins.agree("PUT /teams/1/people/13", ("PATCH /people/11", {"name": "Nes"}), "GET /people")


def test_a_key_in_a_path_is_added_to_a_list_that_was_empty_whenever_it_was_seen():
    calls = ["GET /people", "GET /teams", "PUT /teams/2/people/12", "GET /teams"]
    learned(Club(), calls).twins().agree("PUT /teams/1/people/14", "GET /teams")


class Drafts(Application):
    """A title is drafted, and shows once it is published."""

    def __init__(self):
        self.posts, self.drafts = [], {}

    @route("POST /posts")
    def create(self):
        self.posts.append({"id": len(self.posts) + 1, "title": "", "author": self.body["author"]})
        return Reply(201, self.posts[-1])

    @route("GET /posts/{id}")
    def show(self, key):
        return one(self.posts, "id", key, {})

    @route("POST /posts/{id}/draft")
    def draft(self, key):
        self.drafts[key] = self.body["text"]
        return Reply(204)

    @route("POST /posts/{id}/publish")
    def publish(self, key):
        self.show(key)["title"] = self.drafts[key]
        return Reply(204)


def test_a_change_behind_an_unread_write_is_not_taken_for_none():
    def drafted(author, text):
        return ("POST /posts", {"author": author}), ("POST /posts/<id>/draft", {"text": text})

    published = "POST /posts/<id>/publish", "GET /posts/<id>"
    calls = [*drafted("Ines", "Tides"), "GET /posts/<id>", *drafted("Bruno", "Fuel"), *published]
    twins = learned(Drafts(), [*calls, *drafted("Chidi", "Ropes"), *published]).twins()
    twins.agree(drafted("Dara", "Ice")[0])
    twins.never_wrong(drafted("Dara", "Ice")[1], *published, answered=3)


class Sites(Application):
    """A choice is sent as a word and shown as an object. A deleted tag leaves its sites."""

    def __init__(self):
        self.tags = [{"id": 1, "name": "Coastal"}, {"id": 2, "name": "Legacy"}, {"id": 3, "name": "Audited"}]
        self.sites = [
            {"id": at, "name": name, "size": size, "tags": [at]}
            for at, (name, size) in enumerate((("Quay", "small"), ("Mill", "large"), ("Weir", "small")), 1)
        ]

    def shown(self, site):
        size = {"value": site["size"], "label": site["size"].title()}
        return site | {"size": size, "tags": [each for each in self.tags if each["id"] in site["tags"]]}

    @route("GET /sites")
    def index(self):
        if "count_only" in self.query:
            return {"count": len(self.sites)}
        return {"sites": list(map(self.shown, self.sites)), "total": len(self.sites)}

    @route("GET /tags")
    def tag_list(self):
        return self.tags

    @route("POST /sites")
    def create(self):
        if not self.body["name"].endswith("."):
            raise Refused(422, {"error": f"'{self.body['name']}' is not canonical"})
        self.sites.append({"id": len(self.sites) + 1, "size": "small", "tags": [], **self.body})
        return Reply(201, self.shown(self.sites[-1]))

    @route("PATCH /sites/{id}")
    def update(self, key):
        if "if-match" in self.headers:
            raise Refused(412, {"error": "Changed meanwhile"})
        one(self.sites, "id", key, {}).update(self.body)
        return self.shown(one(self.sites, "id", key, {}))

    @route("DELETE /tags/{id}")
    def delete(self, key):
        if "if-match" in self.headers:
            raise Refused(412, {"error": "Changed meanwhile"})
        self.tags.remove(one(self.tags, "id", key, {}))
        return Reply(204)


def site(name):
    return "POST /sites", {"name": name}


def test_a_choice_that_one_update_set_is_not_what_every_update_sets():
    calls = ["GET /sites", ("PATCH /sites/1", {"size": "large"}), ("PATCH /sites/2", {"name": "Old mill"})]
    learned(Sites(), calls).twins().agree(
        ("PATCH /sites/3", {"name": "Low weir"}), ("PATCH /sites/2", {"size": "small"})
    )


def test_a_link_that_a_delete_broke_is_not_blamed_on_the_updates_before_it():
    updates = [("PATCH /sites/1", {"name": "New quay"}), ("PATCH /sites/3", {"name": "Low weir"})]
    twins = learned(Sites(), ["GET /sites", "GET /tags", *updates, "DELETE /tags/2", "GET /sites"]).twins()
    twins.agree(("PATCH /sites/1", {"name": "Far quay"}), "GET /sites")


def test_a_count_may_come_under_a_name_of_its_own():
    lists = ["GET /sites", "GET /sites?count_only=1"]
    twins = learned(Sites(), [*lists, site("Ford."), site("Dunes."), *lists]).twins()
    twins.agree(site("Moor."), "GET /sites?count_only=1")


def test_a_text_may_be_refused_for_a_mark_that_it_lacks():
    application = Sites()
    application.sites = []
    twins = learned(application, ["GET /sites", *map(site, ("ford.", "dunes.", "low-weir.", "moors"))]).twins()
    twins.agree(site("heath."), site("heath"))


def test_a_precondition_that_one_write_heeds_is_not_ignored_by_another():
    stale = {"if-match": '"1"'}
    calls = ["GET /tags", "GET /sites", ("PATCH /sites/1", {"name": "Ford"}), "DELETE /tags/2", "GET /tags"]
    twins = learned(Sites(), [*calls, Call("PATCH /sites/1", {"name": "Moor"}, headers=stale)]).twins()
    twins.agree("DELETE /tags/1")
    twins.withhold(Call("DELETE /tags/3", headers=stale))


class Stock(Application):
    """The way to the next page always states the size."""

    def __init__(self):
        self.items = [{"id": at, "name": f"Rope {at}"} for at in range(1, 6)]

    @route("GET /items")
    def index(self):
        limit, offset = int(self.query.get("limit", 5)), int(self.query.get("offset", 0))
        more = f"{ORIGIN}/items?limit={limit}&offset={offset + limit}" if offset + limit < len(self.items) else None
        rows = [only(each, "id", "name") for each in self.items[offset : offset + limit]]
        return {"count": len(self.items), "limit": limit, "next": more, "results": rows}

    @route("POST /items")
    def create(self):
        self.items.append({"id": len(self.items) + 1, **self.body})
        return Reply(201, self.items[-1])


def test_the_address_of_the_next_offset_holds_a_size_that_was_not_sent():
    application, made = Stock(), [("POST /items", {"name": each}) for each in ("Shackle", "Cleat", "Fender")]
    application.items = application.items[:3]
    pages = ["GET /items", "GET /items?limit=2", "GET /items?limit=2&offset=2"]
    learned(application, [*pages, *made[:2], "GET /items"]).twins().agree(*made, "GET /items")
