"""Keys that a call spells otherwise than the application, or that have another form."""

from tests.support.application import Application, Refused, Reply, one, route
from tests.support.collection import Folders, plain, session
from tests.support.twins import learned

MISSING = {"message": "Not Found"}


class Subscribers(Application):
    """A name is found in any case."""

    def __init__(self):
        towns = {"ada": "Leith", "ben": "Truro", "cy": "Whitby", "di": "Oban"}
        self.rows = [{"name": f"{name} marsh", "town": town} for name, town in towns.items()]

    @route("GET /subscribers")
    def index(self):
        return self.rows

    @route("GET /subscribers/{name}")
    def show(self, name):
        return one(self.rows, "name", name.lower(), MISSING)

    @route("PATCH /subscribers/{name}")
    def change(self, name):
        self.show(name).update(self.body)
        return Reply(204)

    @route("DELETE /subscribers/{name}")
    def remove(self, name):
        self.rows.remove(self.show(name))
        return Reply(204)


def at(name):
    return f"/subscribers/{name}%20marsh"


def test_a_write_under_another_spelling_of_a_key_reaches_the_same_entity():
    calls = [
        "GET /subscribers", f"GET {at('Ada')}", f"GET {at('ben')}",
        (f"PATCH {at('Ben')}", {"town": "Hove"}), f"GET {at('ben')}",
        (f"PATCH {at('ada')}", {"town": "Wick"}), f"GET {at('ada')}",
        f"DELETE {at('Cy')}", "GET /subscribers", f"DELETE {at('ada')}", "GET /subscribers",
    ]  # fmt: skip
    twins = learned(Subscribers(), calls).twins()
    twins.agree((f"PATCH {at('di')}", {"town": "Looe"}), f"DELETE {at('ben')}", "GET /subscribers")


class Builds(Application):
    """A build goes by its name and its variant, which may be empty."""

    def __init__(self):
        held = ["atlas/", "atlas/4.1", "kiln/4.1", "kiln/5.2", "loom/", "loom/6.3"]
        self.builds = [
            dict(zip(("name", "variant"), each.split("/"), strict=True), size=40 + at) for at, each in enumerate(held)
        ]

    @route("GET /builds")
    def index(self):
        return self.builds

    @route("GET /builds/{name}/{variant}")
    def show(self, name, variant):
        return one([each for each in self.builds if each["name"] == name], "variant", variant, MISSING)

    @route("DELETE /builds/{name}/{variant}")
    def remove(self, name, variant):
        self.builds.remove(self.show(name, variant))
        return Reply(204)


def test_both_parts_of_a_key_may_repeat_among_the_rows():
    reads = [f"GET /builds/{key}" for key in ("atlas/4.1", "kiln/4.1", "kiln/5.2", "loom/6.3")]
    calls = ["GET /builds", *reads, "DELETE /builds/kiln/5.2", "GET /builds/kiln/5.2", "GET /builds"]
    twins = learned(Builds(), calls).twins()
    twins.agree("GET /builds/atlas/5.2", "GET /builds/loom/4.1", "GET /builds/kiln/5.2")
    twins.agree("DELETE /builds/kiln/4.1", "GET /builds")


def test_the_answer_to_a_key_of_another_form_is_not_that_to_a_missing_one():
    class Routing(Folders):
        @route("GET /api/folders/{key}")
        def show(self, key):
            if not key.isdecimal():
                raise Refused(404, {"error": "no such route"})
            return super().show(key)

    calls = [*session(), "GET /api/folders/99", *(f"GET /api/folders/{key}" for key in ("1.5", "-3", "12x"))]
    twins = learned(Routing(plain), calls).twins()
    twins.agree("GET /api/folders/77")
    twins.withhold("GET /api/folders/tide")
