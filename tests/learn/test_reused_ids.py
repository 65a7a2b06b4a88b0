"""An id that is given again, after its first holder went in a way that no call to its address shows."""

from tests.support.application import Application, Reply, long_ago, one, route
from tests.support.twins import learned

MISSING = {"message": "Not Found"}


class Recipes(Application):
    """A step gets the id after the highest that is there, and goes with its recipe."""

    def __init__(self):
        self.recipes = [{"id": 21 + at, "name": name} for at, name in enumerate(["Broth", "Soda bread", "Kedgeree"])]
        texts = ["Roast the bones", "Sift the flour", "Poach the fish", "Skim the fat"]
        self.steps = [
            {"id": 61 + at, "recipe_id": 21 + at % 3, "text": text, "created_at": long_ago(at)}
            for at, text in enumerate(texts)
        ]
        self.last = 23

    @route("GET /recipes")
    def index(self):
        return self.recipes

    @route("POST /recipes")
    def create(self):
        self.last += 1
        self.recipes.append({"id": self.last, **self.body})
        return Reply(201, self.recipes[-1])

    @route("DELETE /recipes/{id}")
    def remove(self, key):
        self.recipes.remove(one(self.recipes, "id", key, MISSING))
        self.steps = [each for each in self.steps if each["recipe_id"] != int(key)]
        return Reply(204)

    @route("GET /steps")
    def all_steps(self):
        return self.steps

    @route("GET /recipes/{id}/steps")
    def steps_of(self, key):
        return [each for each in self.steps if each["recipe_id"] == int(key)]

    @route("POST /steps")
    def add_loose_step(self):
        return self.add_step(self.body["recipe_id"])

    @route("PATCH /steps/{id}")
    def change_step(self, key):
        self.step(key).update(self.body)
        return self.step(key)

    @route("POST /recipes/{id}/steps")
    def add_step(self, key):
        step = {"id": self.steps[-1]["id"] + 1, "recipe_id": int(key), **self.body, "created_at": self.stamp()}
        self.steps.append(step)
        return step

    @route("GET /steps/{id}")
    def step(self, key):
        return one(self.steps, "id", key, MISSING)


def cooking(name, *texts):
    steps = [
        ("POST /recipes/<recipe_id>/steps" if at else "POST /recipes/<id>/steps", {"text": each})
        for at, each in enumerate(texts)
    ]
    return [
        ("POST /recipes", {"name": name}),
        *steps,
        "GET /recipes/<recipe_id>/steps",
        "GET /steps/<id>",
        "GET /steps",
        "DELETE /recipes/<recipe_id>",
    ]


def moving(step, source, target):
    lists = [f"GET /recipes/{key}/steps" for key in (source, target)]
    return [*lists, (f"PATCH /steps/{step}", {"recipe_id": target}), *lists]


def test_a_child_that_went_with_its_parent_is_not_the_next_to_have_its_id():
    calls = [
        "GET /recipes",
        "GET /steps",
        *cooking("Chutney", "Peel apples", "Boil vinegar"),
        *cooking("Scones", "Rub in butter", "Cut rounds"),
        *cooking("Cordial", "Pick flowers"),
        *moving(61, 21, 22),
        "GET /steps",
    ]
    twins = learned(Recipes(), calls).twins()
    twins.agree(*cooking("Pickle", "Salt onions", "Fill jars"), *moving(63, 23, 21), "GET /steps")


def trying(name, text):
    made = [("POST /recipes", {"name": name}), ("POST /steps", {"recipe_id": "<id>", "text": text})]
    return [*made, "GET /steps", "DELETE /recipes/<recipe_id>"]


def test_a_later_time_of_creation_tells_a_new_entity_from_the_last_with_its_id():
    tries = [*trying("Chutney", "Peel apples"), *trying("Scones", "Rub in butter"), *trying("Cordial", "Pick flowers")]
    twins = learned(Recipes(), ["GET /recipes", "GET /steps", *tries, "GET /steps"]).twins()
    twins.agree(*trying("Pickle", "Salt onions"), *trying("Toffee", "Melt sugar"), "GET /steps")


class Refreshing(Recipes):
    """Steps have random ids. Rewriting one sets its time of creation anew."""

    def __init__(self):
        super().__init__()
        for step in self.steps:
            step["id"] = self.uuid()

    @route("PATCH /steps/{id}")
    def change_step(self, key):
        self.step(key).update(self.body, created_at=self.stamp())
        return self.step(key)


def test_a_random_id_is_never_taken_for_one_that_was_given_again():
    recipes = Refreshing()
    keys = [each["id"] for each in recipes.steps]
    spare = [("POST /recipes", {"name": "Spare"}), "DELETE /recipes/<id>"]
    calls = [
        call
        for key, text in zip(keys, ["Brown the bones", "Weigh the flour", "Flake the fish"], strict=False)
        for call in (f"GET /steps/{key}", *spare, (f"PATCH /steps/{key}", {"text": text}), f"GET /steps/{key}")
    ]
    twins = learned(recipes, ["GET /recipes", "GET /steps", *calls, "GET /steps"]).twins()
    twins.agree((f"PATCH /steps/{keys[3]}", {"text": "Strain it"}), "GET /steps")


class Lockers(Application):
    """A locker's id is made of its holder's name, and several are deleted in one call."""

    def __init__(self):
        self.lockers = []
        for holder in ("ada", "ben", "cy"):
            self.handle("POST", "/lockers", {"holder": holder, "floor": 1}, {})

    @route("GET /lockers")
    def index(self):
        return self.lockers

    @route("POST /lockers")
    def create(self):
        self.lockers.append({"id": f"{self.body['holder']}-box", **self.body})
        return self.lockers[-1]

    @route("GET /lockers/{id}")
    def show(self, key):
        return one(self.lockers, "id", key, MISSING)

    @route("POST /lockers/delete")
    def remove(self):
        self.lockers = [each for each in self.lockers if each["id"] not in self.body["ids"]]
        return Reply(204)


def renting(**floors):
    keys = [f"{holder}-box" for holder in floors]
    made = [("POST /lockers", {"holder": holder, "floor": floor}) for holder, floor in floors.items()]
    return [*made, f"GET /lockers/{keys[0]}", "GET /lockers", ("POST /lockers/delete", {"ids": keys})]


def test_an_id_that_was_sent_to_a_bulk_delete_is_free():
    twins = learned(Lockers(), ["GET /lockers", *renting(di=2, ed=3), *renting(di=4, ed=5), "GET /lockers"]).twins()
    twins.agree(*renting(flo=2, gus=6), *renting(flo=3), "GET /lockers")
