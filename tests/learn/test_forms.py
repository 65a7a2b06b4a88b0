"""Writes made by forms: their encodings, their redirects, and the type that they share with an API."""

import pytest

from tests.support.application import Application, Reply, one, route, slugify
from tests.support.recorder import Call
from tests.support.twins import cases, learned

FORGERY_GUARD = "Zk83hTq0LmW7vXc2RbN9yPd4"


class Cookbook(Application):
    def __init__(self, location):
        self.location, self.recipes, self.last = location, [], 60
        for name, serves in [("Leek Soup", 4), ("Plum Tart", 8), ("Rye Bread", 12), ("Bean Stew", 6)]:
            self.add(name, serves, serves > 6)

    def add(self, name, serves, public):
        self.last += 1
        self.recipes.append({"id": self.last, "name": name, "slug": slugify(name), "serves": serves, "public": public})
        return self.recipes[-1]

    @route("GET /api/recipes")
    def index(self):
        return self.recipes

    @route("GET /api/recipes/{id}")
    def show(self, key):
        return one(self.recipes, "id", key, {"error": "no such recipe"})

    @route("POST /api/recipes")
    def create(self):
        return Reply(201, self.add(**self.body))

    @route("POST /recipes/new")
    def submit(self):
        made = self.add(self.body["recipe[name]"], int(self.body["recipe[serves]"]), "recipe[public]" in self.body)
        return Reply(303, headers={"location": self.location.format(**made)})

    @route("POST /recipes/{id}/edit")
    def edit(self, key):
        self.show(key)["serves"] = int(self.body["recipe[serves]"])
        return Reply(303, headers={"location": self.location.format(**self.show(key))})

    @route("POST /recipes/{id}/delete")
    def delete(self, key):
        self.recipes.remove(self.show(key))
        return Reply(303, headers={"location": "/recipes"})


def form(path, encoding="form", **fields):
    named = {f"recipe[{name}]": str(value) for name, value in fields.items()}
    return Call(f"POST /recipes/{path}", {"csrf_token": FORGERY_GUARD, **named}, encoding)


def recorded(encoding):
    index = "GET /api/recipes"
    return [
        index,
        form("new", encoding, name="Pea Risotto", serves=2), index,
        form("new", encoding, name="Fig Roll", serves=10, public="on"), index,
        form("new", encoding, name="Oat Cakes", serves=3, public="on"), index,
        ("POST /api/recipes", {"name": "Nut Loaf", "serves": 5, "public": False}), "GET /api/recipes/68",
        form("65/edit", encoding, serves=7), "GET /api/recipes/65", form("62/edit", encoding, serves=9), index,
        form("66/delete", encoding), "GET /api/recipes/66", index,
    ]  # fmt: skip


@pytest.mark.parametrize("encoding", ["form", "multipart"])
@cases(
    "location", {"id": "/recipes/{id}", "id and slug": "/r/{id}-{slug}?saved=1", "id only in a later read": "/recipes"}
)
def test_a_form_creates_what_the_api_then_shows(location, encoding):
    twins = learned(Cookbook(location), recorded(encoding)).twins()
    twins.agree(form("new", encoding, name="Corn Chowder", serves=11, public="on"), "GET /api/recipes/65")
    twins.agree(form("new", encoding, name="Kale Crisps", serves=1), "GET /api/recipes")


@cases(
    "calls",
    {
        "one sequence": [
            ("POST /api/recipes", {"name": "Corn Chowder", "serves": 1, "public": True}),
            form("new", name="Kale Crisps", serves=2),
            "GET /api/recipes",
        ],
        "edit": [form("63/edit", serves=20), "GET /api/recipes/63"],
        "delete": [form("61/delete"), "GET /api/recipes/61", "GET /api/recipes"],
    },
)
def test_forms_and_the_api_share_a_type(calls):
    learned(Cookbook("/recipes/{id}"), recorded("form")).twins().agree(*calls)


def test_a_form_whose_effect_was_never_read_does_not_leave_the_list_wrong():
    calls = ["GET /api/recipes", "GET /api/recipes/61", form("new", name="Pea Risotto", serves=2)]
    twins = learned(Cookbook("/recipes"), calls).twins()
    twins.never_wrong("GET /api/recipes", form("new", name="Pea Risotto", serves=2), "GET /api/recipes")
