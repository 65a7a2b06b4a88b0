"""What one field shows of an application's escaping holds for the others that it escapes."""

import html

from tests.support.collection import CREATED, Folders, create, plain, session
from tests.support.twins import learned

RECORDED = [
    *({"title": title, "note": f"Shelf {len(title)}"} for title in CREATED),
    {"title": "Salt & Pepper", "note": "Ann's desk"},
    {"title": "Oars & Pins", "note": "The cook's own"},
]


def escaping(application, sent):
    return plain(application, {name: html.escape(value) for name, value in sent.items()})


def test_each_field_learns_from_the_other():
    learned(Folders(escaping, []), session(RECORDED)).twins().agree(create("Bo's Lamp", note="Oil & wick"))
