"""Applications with random id, slug and composition rules, and random sessions of them."""

import random
from dataclasses import dataclass

from tests.support.application import slugify
from tests.support.collection import Folders, create

WORDS = [
    "Amber",
    "Brook",
    "cedar",
    "Dune",
    "elm",
    "Fjord",
    "Grove",
    "heath",
    "Isle",
    "Juniper",
    "knoll",
    "Larch",
    "Moor",
    "North",
    "oak",
    "Pine",
    "Quay",
    "Reed",
    "42",
]
IDS = {
    "sequence": lambda application: application.count,
    "text": lambda application: str(application.count + 900),
    "prefixed": lambda application: f"F-{application.count}",
    "uuid": lambda application: application.uuid(),
    "token": lambda application: application.token(20),
}
COMPOSITIONS = [
    "/f/{id}",
    "/f/{id}/{slug}",
    "{slug}.{id}",
    "{title} (#{id})",
    "{colour}/{slug}",
    "/all",
    "{id}:{colour}",
]


@dataclass(frozen=True)
class Design:
    key: str
    separator: str
    ampersand: str
    longest_slug: int
    composition: str

    @classmethod
    def drawn(cls, chance):
        options = (list(IDS), "-_", ["and", ""], [200, 200, 16], COMPOSITIONS)
        return cls(*map(chance.choice, options))

    def __call__(self, application, sent):
        row = {"id": IDS[self.key](application), "colour": "grey", **sent, "created": application.stamp()}
        row["slug"] = slugify(row["title"], self.separator, self.ampersand)[: self.longest_slug].rstrip("-_")
        return row | {"address": self.composition.format(**row)}


def _title(chance):
    return chance.choice([" ", " ", " ", " & ", ", "]).join(chance.sample(WORDS, chance.randint(2, 3)))


def random_session(chance):
    calls = ["GET /api/folders"]
    for _ in range(chance.randint(3, 6)):
        colour = chance.choice([{}, {"colour": "red"}, {"colour": "teal"}])
        calls.append(create(_title(chance), **colour))
        item = "/api/folders/<id>"
        steps = [
            f"GET {item}",
            (f"PATCH {item}", {"title": _title(chance)}),
            "GET /api/folders",
            f"DELETE {item}",
            f"GET {item}",
        ]
        calls += [step for step in steps if chance.random() < 0.45]
    return calls


def generated(seed):
    """An application and two sessions of it."""
    chance = random.Random(seed)
    application = Folders(Design.drawn(chance), [_title(chance) for _ in range(chance.randint(0, 6))])
    return application, random_session(chance), random_session(chance)
