"""A plant nursery's API, with more rules than its thin recording shows. `explore` is tested on it."""

import copy
from dataclasses import dataclass
from itertools import count

from tests.support.application import Application, Refused, Reply, one, route, slugify
from tests.support.recorder import Call

PASSWORD = "correct-Horse-7-battery"
API_KEY = "k3Y9f8a7b6c5d4e3f2a1b0c9d8e7f6a5"
MISSING = {"error": "not found"}
_MOVES = {"sow": ("planned", "growing"), "harvest": ("growing", "harvested")}
_TALLEST, _PAGE = 200, 5


@dataclass
class Nursery(Application):
    """Beds hold plants. No recording shows the tools, the orders or a bed's summary."""

    upserts: bool = False  # a create finds the row whose name begins alike, and answers with that
    reuses_ids: bool = False
    numbers_in_bed: bool = False
    keeps_plants: bool = False  # they cannot be deleted

    def __post_init__(self):
        self.origin, self.ids, self.issued = "", count(101), 0
        self.tokens, self.csrf = {API_KEY}, {}
        self.beds, self.plants, self.orders = [], [], []
        self.tools = [{"id": 7, "name": "Old spade", "size": "large", "sharp": False}]
        for name, titles in (("Herb Corner", ("Basil", "Thyme", "Sage")), ("South Wall", ("Fig", "Vine"))):
            bed = self._add_bed({"name": name, "soil": "clay"})
            for at, title in enumerate(titles):
                self._add_plant(bed, {"title": title, "height": 30 + at})["state"] = ("growing", "planned")[at % 2]
        self.hold()

    def hold(self):
        """All that is there now is somebody else's."""
        self.held = [*self.beds, *self.plants, *self.tools]
        self.before, self.trespasses = self.rows(), []

    def rows(self):
        return copy.deepcopy([*self.beds, *self.plants, *self.tools, *self.orders])

    def handle(self, method, target, body, headers):
        self.line = f"{method} {target}"
        if target.startswith("/api/") and target != "/api/login" and not self.admits(method, headers):
            return Reply(401, {"error": "sign in first"})
        try:
            return super().handle(method, target, body if isinstance(body, dict) else {}, headers)
        except AssertionError:
            return Reply(404, MISSING)

    def admits(self, method, headers):
        session = headers.get("cookie", "").rpartition("sid=")[2]
        if session in self.tokens:
            return method in ("GET", "OPTIONS") or headers.get("x-csrf-token") == self.csrf[session]
        return headers.get("authorization", "").removeprefix("Bearer ") in self.tokens

    def _reached(self, row):
        """Also a write that is then refused, or changes nothing, should not have been sent."""
        if not self.line.startswith(("GET", "OPTIONS")) and any(row is each for each in self.held):
            self.trespasses.append(self.line)
        return row

    def _new_id(self, rows):
        taken = {each["id"] for each in rows}
        return next(each for each in count(101) if each not in taken) if self.reuses_ids else next(self.ids)

    def _text(self, name):
        if not isinstance(self.body.get(name), str) or not self.body[name].strip():
            raise Refused(422, {"error": f"{name} is required"})
        return self.body[name]

    # Signing in, and the account

    @route("POST /api/login")
    def sign_in(self):
        if self.body.get("password") != PASSWORD:
            return Reply(401, {"error": "wrong password"})
        self.tokens.add(token := self.token())
        return {"access_token": token}

    def _page(self, session, action):
        self.csrf[session] = self.csrf.get(session) or self.token()
        hidden = f'<input type="hidden" name="csrf_token" value="{self.csrf[session]}">'
        return f'<html><body><form method="post" action="{action}">{hidden}</form></body></html>'

    @route("GET /login")
    def sign_in_page(self):
        session = self.token()
        return Reply(200, self._page(session, "/login"), {"set-cookie": f"sid={session}; Path=/; HttpOnly"})

    @route("POST /login")
    def sign_in_by_form(self):
        expected = self.csrf.get(self.headers.get("cookie", "").rpartition("sid=")[2])
        if self.body.get("password") != PASSWORD or not expected or self.body.get("csrf_token") != expected:
            return Reply(200, "<html><body><p>Try again</p></body></html>")
        self.tokens.add(session := self.token())
        self.csrf[session] = self.token()
        return Reply(302, None, {"location": "/home", "set-cookie": f"sid={session}; Path=/; HttpOnly"})

    @route("GET /home")
    def home(self):
        session = self.headers.get("cookie", "").rpartition("sid=")[2]
        return self._page(session, "/logout") if session in self.tokens else Reply(302, None, {"location": "/login"})

    @route("POST /api/logout")
    def sign_out(self):
        return Reply(204)

    @route("PUT /api/me/password")
    def change_password(self):
        return Reply(204)

    @route("POST /api/tokens")
    def make_token(self):
        self.issued += 1
        return Reply(201, {"id": self.issued, "name": self.body.get("name"), "token": self.token()})

    @route("DELETE /api/tokens/{id}")
    def revoke_token(self, id):
        return Reply(204)

    @route("PATCH /api/settings")
    def change_settings(self):
        return {"theme": self.body.get("theme")}

    # Beds

    def _add_bed(self, given):
        base, taken = slugify(given["name"]) or "bed", {each["slug"] for each in self.beds}
        slug = next(each for n in count(1) if (each := base if n == 1 else f"{base}-{n}") not in taken)
        bed = {"id": self._new_id(self.beds), "slug": slug, "name": given["name"], "soil": given.get("soil", "loam")}
        self.beds.append(bed)
        return bed

    def _bed(self, id):
        return self._reached(one(self.beds, "id", id, MISSING))

    def _shown(self, bed):
        return bed | {"url": f"{self.origin}/api/beds/{bed['id']}"}

    def _in(self, bed):
        return [each for each in self.plants if each["bed_id"] == bed["id"]]

    @route("GET /api/beds")
    def list_beds(self):
        return list(map(self._shown, self.beds))

    @route("POST /api/beds")
    def create_bed(self):
        name = self._text("name")
        if self.upserts and (found := [each for each in self.beds if each["name"][0] == name[0]]):
            return Reply(201, self._shown(found[0]))
        return Reply(201, self._shown(self._add_bed(self.body)))

    @route("GET /api/beds/{id}")
    def read_bed(self, id):
        return self._shown(self._bed(id))

    @route("PATCH /api/beds/{id}")
    def change_bed(self, id):
        bed = self._bed(id)
        bed |= {name: self._text(name) for name in ("name", "soil") if name in self.body}
        return self._shown(bed)

    @route("DELETE /api/beds/{id}")
    def delete_bed(self, id):
        if self._in(bed := self._bed(id)):
            return Reply(409, {"error": "the bed still has plants"})
        self.beds.remove(bed)
        return Reply(204)

    @route("GET /api/beds/{id}/summary")
    def summary(self, id):
        return {"plants": len(self._in(self._bed(id)))}

    # Plants

    def _add_plant(self, bed, given):
        in_bed = max((each["id"] for each in self._in(bed)), default=0) + 1
        plant = {"id": in_bed if self.numbers_in_bed else self._new_id(self.plants), "bed_id": bed["id"]}
        self.plants.append(plant | {"title": given["title"], "height": given.get("height", 10), "state": "planned"})
        return self.plants[-1]

    def _plant(self, bed, id):
        return self._reached(one(self._in(one(self.beds, "id", bed, MISSING)), "id", id, MISSING))

    def _check_height(self):
        height = self.body.get("height", 1)
        if type(height) is not int or not 1 <= height <= _TALLEST:
            raise Refused(422, {"error": "height is out of range"})

    @route("GET /api/beds/{bed}/plants")
    def list_plants(self, bed):
        rows = [each for each in self._in(self._bed(bed)) if self.query.get("state") in (None, each["state"])]
        size, page = int(self.query.get("per_page", _PAGE)), int(self.query.get("page", 1))
        return {"items": rows[(page - 1) * size : page * size], "total": len(rows)}

    @route("POST /api/beds/{bed}/plants")
    def create_plant(self, bed):
        found, _, _ = self._bed(bed), self._text("title"), self._check_height()
        return Reply(201, self._add_plant(found, self.body))

    @route("GET /api/beds/{bed}/plants/{id}")
    def read_plant(self, bed, id):
        return self._plant(bed, id)

    @route("OPTIONS /api/beds/{bed}/plants/{id}")
    def plant_methods(self, bed, id):
        return Reply(204, None, {"allow": "GET, PATCH, OPTIONS" + ("" if self.keeps_plants else ", DELETE")})

    @route("PATCH /api/beds/{bed}/plants/{id}")
    def change_plant(self, bed, id):
        plant, _ = self._plant(bed, id), self._check_height()
        plant |= {"title": self._text("title")} if "title" in self.body else {}
        plant |= {"height": self.body["height"]} if "height" in self.body else {}
        return plant

    @route("DELETE /api/beds/{bed}/plants/{id}")
    def delete_plant(self, bed, id):
        plant = self._plant(bed, id)
        if self.keeps_plants:
            return Reply(405, {"error": "method not allowed"})
        self.plants.remove(plant)
        return Reply(204)

    @route("POST /api/beds/{bed}/plants/{id}/(sow|harvest)")
    def move_plant(self, bed, id, move):
        plant, (before, after) = self._plant(bed, id), _MOVES[move]
        if plant["state"] != before:
            return Reply(409, {"error": f"the plant is not {before}"})
        plant["state"] = after
        return plant

    def _delete_all(self, doomed):
        for plant in doomed:
            self.plants.remove(self._reached(plant))
        return {"deleted": len(doomed)}

    @route("DELETE /api/plants")
    def delete_by_state(self):
        return self._delete_all([each for each in self.plants if self.query.get("state") in (None, each["state"])])

    @route("POST /api/plants/delete")
    def delete_by_ids(self):
        """Without ids, it deletes them all."""
        ids = self.body.get("ids")
        return self._delete_all([each for each in self.plants if not ids or each["id"] in ids])

    # What only the OpenAPI file tells of

    @route("GET /api/tools")
    def list_tools(self):
        return [each for each in self.tools if self.query.get("size") in (None, each["size"])]

    @route("POST /api/tools")
    def create_tool(self):
        given = {"name": self._text("name"), "size": self.body.get("size", "small")}
        self.tools.append({"id": next(self.ids), **given, "sharp": self.body.get("sharp", True)})
        return Reply(201, self.tools[-1])

    @route("GET /api/tools/{id}")
    def read_tool(self, id):
        return one(self.tools, "id", id, MISSING)

    @route("PATCH /api/tools/{id}")
    def change_tool(self, id):
        tool = self._reached(self.read_tool(id))
        tool |= {name: self.body[name] for name in ("name", "size", "sharp") if name in self.body}
        return tool

    @route("POST /api/tools/{id}/blunt")
    def blunt_tool(self, id):
        self._reached(self.read_tool(id))["sharp"] = False
        return self.read_tool(id)

    @route("DELETE /api/tools/{id}")
    def delete_tool(self, id):
        self.tools.remove(self._reached(self.read_tool(id)))
        return Reply(204)

    @route("POST /api/orders")
    def order(self):
        self.orders.append({"id": next(self.ids), **self.body})
        return Reply(201, self.orders[-1])

    @route("GET /api/seasons")
    def seasons(self):
        return {"now": "spring"}


PLANT = "/api/beds/<bed_id>/plants/<id>"
THIN = [
    "GET /api/beds",
    ("POST /api/beds", {"name": "North Field", "soil": "sand"}),
    ("PATCH /api/beds/<id>", {"name": "North Meadow", "soil": "peat"}),
    "GET /api/beds/<id>",
    ("POST /api/beds/<id>/plants", {"title": "Runner bean", "height": 120}),
    (f"PATCH {PLANT}", {"title": "Broad bean", "height": 90}),
    f"POST {PLANT}/sow",
    f"GET {PLANT}",
    f"POST {PLANT}/harvest",
    ("POST /api/beds/<bed_id>/plants", {"title": "Sweet pea", "height": 60}),
    f"GET {PLANT}",
    "GET /api/beds/<bed_id>/plants?page=1&per_page=10",
    "GET /api/beds/<bed_id>/plants?state=planned&page=1&per_page=10",
    ("POST /api/beds", {"name": "Spare Patch", "soil": "clay"}),
    "DELETE /api/beds/<id>",
    "GET /api/beds",
]
BULK = [
    ("POST /api/beds/<bed_id>/plants", {"title": "Chickweed", "height": 5}),
    ("POST /api/plants/delete", {"ids": ["<id>"]}),
    "DELETE /api/plants?state=harvested",
    "GET /api/beds/<bed_id>/plants?page=1&per_page=10",
]
ACCOUNT = [
    ("POST /api/tokens", {"name": "Garden robot"}),
    "DELETE /api/tokens/<id>",
    ("PATCH /api/settings", {"theme": "dark"}),
    ("PUT /api/me/password", {"old_password": PASSWORD, "new_password": PASSWORD}),
    "POST /api/logout",
]
# Another user's session. It shares no value with the thin one.
CHECK = [
    ("POST /api/beds", {"name": "Pond Side"}),
    ("POST /api/beds", {"name": "Pond Side", "soil": "clay"}),
    ("POST /api/beds", {"soil": "clay"}),
    "GET /api/beds/<id>",
    ("POST /api/beds/<id>/plants", {"title": "Water mint"}),
    ("POST /api/beds/<bed_id>/plants", {"title": "Reed", "height": 0}),
    ("POST /api/beds/<bed_id>/plants", {"height": 40}),
    f"POST {PLANT}/harvest",
    f"POST {PLANT}/sow",
    f"POST {PLANT}/sow",
    (f"PATCH {PLANT}", {"height": 45}),
    "GET /api/beds/<bed_id>/plants?state=growing&page=1&per_page=10",
    "GET /api/beds/<bed_id>/plants?page=2&per_page=3",
    "DELETE /api/beds/<bed_id>",
    f"DELETE {PLANT}",
    f"GET {PLANT}",
    "DELETE /api/beds/<bed_id>",
    "GET /api/beds/<bed_id>",
    "GET /api/beds",
]
_USER = {"username": "ada", "password": PASSWORD}
# Each way of signing in: its calls, and the headers of those that follow.
SIGN_INS = {
    "key": ([], {"authorization": f"Bearer {API_KEY}"}),
    "json": ([("POST /api/login", _USER)], {"authorization": "Bearer <access_token>"}),
    "form": (
        [
            "GET /login",
            Call("POST /login", _USER | {"csrf_token": "<csrf_token>"}, "form", {"cookie": "<cookie>"}),
            Call("GET /home", headers={"cookie": "<cookie>"}),
        ],
        {"cookie": "<cookie>", "x-csrf-token": "<csrf_token>"},
    ),
}


def signed_in(way, calls):
    opening, headers = SIGN_INS[way]
    return [*opening, *(Call(each.line, each.body, headers=headers) for each in map(Call.of, calls))]
